import json
from pathlib import Path

import pytest

from jiyi import JiyiError
from jiyi.tutorial.scenarios.format import built_in_cases, checked_scenarios, read_scenarios


def with_step(**fields):
    return json.dumps([{"name": "n", "session_id": "s", "steps": [{"input": "Hello"}, {"input": "Hi", **fields}]}])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "one or more"),
        ("{}", "one or more"),
        ("[7]", "scenario 1 is not valid: it must be an object"),
        ('[{"name": "n", "steps": [{"input": "x"}]}]', "lacks the key 'session_id'"),
        ('[{"name": "n", "session_id": "s", "step": []}]', "Did you mean 'steps'"),
        ('[{"name": "n", "session_id": "s", "steps": []}]', "steps is not valid"),
        (
            with_step(expect_keyword=["x"]),
            "step 2 has the unknown key 'expect_keyword'. Did you mean 'expect_keywords'",
        ),
        (with_step(expect_keyword=None), "unknown key"),
        (with_step(expect_keywords="x"), "step 2, expect_keywords is not valid"),
        (with_step(expect_keywords=["x", " "]), "expect_keywords 2 is not valid: it is empty"),
        (with_step(expect_tool={"name": "x", "arg": {}}), "Did you mean 'args'"),
        (with_step(expect_tool={"name": "x", "args": {"city": ""}}), "city is empty"),
        (with_step(filler_rounds=1001), "1000"),
        (with_step(input="x" * 200_001), "the limit is 200,000"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_bad_file_is_refused_in_one_line(text, cause):
    Path("cases.json").write_text(text)
    with pytest.raises(JiyiError, match=rf"\Acases\.json.*{cause}.*\Z"):
        read_scenarios(Path("cases.json"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    Path("cases.json").write_text(json.dumps(built_in_cases(), ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert read_scenarios(Path("cases.json")) == checked_scenarios(built_in_cases(), "built in")


def test_numbers_are_keywords_and_null_is_absent():
    (scenario,) = checked_scenarios(json.loads(with_step(expect_keywords=[42], expect_not_keywords=None)), "test")
    assert (scenario.steps[1].expect_keywords, scenario.steps[1].expect_not_keywords) == (["42"], [])
