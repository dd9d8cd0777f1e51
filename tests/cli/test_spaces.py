import json
from pathlib import Path

import pytest

HANDBOOK = "# 报销\n酒店每晚的上限是六百元。\n\n# Leave\nAnnual leave is 28 days.\n"


@pytest.fixture
def data(jiyi):
    def run(*arguments, **options):
        result = jiyi(*arguments, "--json", **options)
        assert result.code == 0, result.err
        return json.loads(result.out)

    return run


def test_a_document_is_added_asked_about_moved_and_erased(jiyi, data):
    Path("handbook.md").write_text(HANDBOOK, "utf-8")
    assert "Passages: 2" in jiyi("spaces", "add", "team", "handbook.md", "--metadata", "year=2026").out
    assert data("spaces", "list") == ["team"] and "handbook.md" in jiyi("spaces", "documents", "team").out
    assert "28 days" in jiyi("ask", "How long is annual leave?", "--space", "team").out
    assert "in the space team" in jiyi("trace").out
    assert "28 days" in jiyi("chat", "-u", "bo", "--space", "team", stdin="How long is annual leave?\n").out
    assert "28 days" not in jiyi("ask", "How long is annual leave?", "-u", "team").out
    assert "handbook.md" in jiyi("memory", "search", "酒店", "--space", "team", "--where", "year=2026").out
    assert jiyi("export", "--space", "team", "-o", "team.json").code == 0
    assert data("import", "team.json", "--space", "copy")["added"]["messages"] == 2
    assert data("memory", "forget", "--space", "team", "--session", "handbook.md")["messages"] == 2
    assert [len(data("spaces", "documents", name)) for name in ("team", "copy")] == [0, 1]


def test_a_document_reads_the_same_however_it_was_saved(data):
    def ids(saved):
        return data("spaces", "add", "team", "-", "--name", "a", stdin=saved)["ids"]

    clean = ids(HANDBOOK)
    for encoding in ("utf-8-sig", "utf-16", "gbk"):
        for line_end in ("\r\n", "\r"):
            assert ids(HANDBOOK.replace("\n", line_end).encode(encoding)) == clean


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["spaces", "add", "team", "missing.md"], b"", "missing.md"),
        (["spaces", "add", "team", "-"], b"Text", "--name"),
        (["spaces", "add", "team", "-", "--name", "a"], b"%PDF-1.4 text", "PDF"),
        (["spaces", "add", "team", "-", "--name", "a"], b"PK\3\4\0\0\0\0\xff\xfe", "not a text file"),
        (["spaces", "add", "team", "-", "--name", "a", "--metadata", "year"], b"Text", "NAME=VALUE"),
        (["memory", "add", "Likes tea", "--space", "team", "--user", "ada"], b"", "not both"),
        (["memory", "time-zone", "Paris"], b"", "time zone"),
    ],
)
def test_bad_input_is_told_and_stores_nothing(jiyi, data, arguments, stdin, cause):
    result = jiyi(*arguments, stdin=stdin)
    assert result.code == 1 and cause in result.err
    assert data("spaces", "list") == []


def test_a_keys_grants_are_given_changed_and_taken_away(jiyi, data):
    secret = data("keys", "create", "-u", "ada", "--read", "team", "--write", "docs")["key"]
    assert "team:read docs:write" in jiyi("keys", "list").out
    assert jiyi("keys", "grant", "k1", "team", "--write").code == jiyi("keys", "grant", secret, "new").code == 0
    assert jiyi("keys", "revoke", "k1", "--space", "docs").code == 0
    assert jiyi("keys", "revoke", "k1", "--space", "taem").code == jiyi("keys", "grant", "k2", "team").code == 1
    assert data("keys", "list")[0]["spaces"] == {"team": "write", "new": "read"}


def test_filters_narrow_the_lists_and_forgetting(jiyi, data):
    data("ask", "I live in Leeds.", "-s", "one", "--metadata", "app=support", "--metadata", "ticket=7")
    data("ask", "I like jazz.", "-s", "two", "--metadata", "app=shop")
    assert [fact["text"] for fact in data("memory", "list", "--where", "ticket=7")] == ["Lives in Leeds"]
    assert len(data("memory", "messages", "--where", "app=shop", "--where", "app=support")) == 4
    assert [one["id"] for one in data("sessions", "--where", "app=shop", "--since", "2020-01-01")] == ["two"]
    assert data("memory", "search", "Leeds", "--until", "2020-01-01") == []
    assert '"app": "shop"' in jiyi("memory", "show", "m3").out
    assert data("memory", "forget", "--where", "app=support")["facts"] == 1
    assert "jazz" in (shown := jiyi("memory", "messages").out) and "Leeds" not in shown


def test_a_time_zone_is_set_shown_and_used_for_dates(jiyi, data):
    assert data("memory", "time-zone", "etc/gmt+12") == {"time_zone": "Etc/GMT+12"}
    data("ask", "Hello")
    at = data("trace")[0]["at"]
    assert at.endswith("-12:00") and at[:10] in jiyi("memory", "messages").out
    assert "Asia/Shanghai" in jiyi("memory", "time-zone", "--reset").out


def test_a_name_that_is_given_twice_as_metadata_keeps_both_values(data):
    data("spaces", "add", "team", "-", "--name", "a", "--metadata", "tag=x", "--metadata", "tag=y", stdin="Text")
    assert data("spaces", "documents", "team")[0]["metadata"] == {"tag": ["x", "y"]}
