import pytest

from tests.loopback.model import Say, call, refusal


def heard(model):
    return [turn["messages"][-1]["content"].splitlines()[-1] for turn in model.turns]


@pytest.mark.parametrize("word", ["exit", " QUIT ", "Q", "退出"])
def test_empty_lines_are_ignored_and_a_word_leaves(model, jiyi, word):
    assert jiyi("chat", stdin=f"\n  \none\n{word}\ntwo\n") == (0, "OK.\n", "")
    assert heard(model) == ["one"]
    assert model.turns[0]["stream"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_piped_lines_are_read_in_any_usual_encoding(model, jiyi, encoding):
    jiyi("chat", stdin="我住在上海。\r\n你好".encode(encoding))
    assert heard(model) == ["我住在上海。", "你好"]


def test_a_damaged_line_is_kept_and_a_huge_one_refused_whole(model, jiyi):
    stdin = "我住在郑州市".encode() + b"\xff" + "。\n".encode() + b"a" * 2_000_000 + b"\nby\0e\n"
    assert jiyi("chat", stdin=stdin).err.count("limit") == 1
    assert heard(model) == ["我住在郑州市\ufffd。", "bye"]


def test_the_chat_goes_on_after_the_model_fails(model, jiyi):
    model.script.extend([refusal(401, "No."), Say("Half an answer", break_after=2), "Fine."])
    code, out, err = jiyi("chat", stdin="one\ntwo\nthree\n")
    assert (code, out, len(err.splitlines())) == (0, "Half a\nFine.\n", 2)


def test_tool_calls_are_shown_in_the_locales_language(model, jiyi, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    model.script.append(call("get_weather", city="郑州"))
    assert jiyi("chat", stdin="hi\n") == (0, "OK.\n", '工具：get_weather(city="郑州")\n')


def test_control_codes_split_across_pieces_are_spelt_out(model, jiyi):
    model.script.append("ab\x1b]0;title\x07\x9b2J\r\nend\x08")
    assert jiyi("chat", stdin="hi\n").out == "ab\\x1b]0;title\\x07\\x9b2J\nend\\x08\n"
