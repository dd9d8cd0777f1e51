from pathlib import Path

import pytest

from jiyi.plans.requests import is_multi_step, read_cue


def labelled(*headings):
    sections = (
        part.partition("]\n") for part in Path(__file__).with_name("wordings.txt").read_text("utf-8").split("\n[")
    )
    return [(text, name) for name, _, texts in sections if name in headings for text in texts.strip().splitlines()]


def misread(read, *headings):
    cases = labelled(*headings)
    assert {name for _, name in cases} == set(headings)
    return [text for text, name in cases if read(text) != name]


def test_work_in_stages_is_told_from_ordinary_messages():
    assert not misread(lambda text: "steps" if is_multi_step(text) else "simple", "steps", "simple")


def test_a_template_takes_only_the_requests_that_it_covers(agent):
    def read(text):
        return found.name if (found := agent._responder.plans.template_for(text)) else "no template"

    assert not misread(read, "compare_weather", "trip_budget", "no template")


def test_questions_about_a_plan_are_told_from_others():
    def read(text):
        return cue.kind if (cue := read_cue(text)) else "no cue"

    assert not misread(read, "progress", "resume", "cancel", "no cue")


@pytest.mark.parametrize("text", ["continue the story", "继续讲故事", "cancel my subscription", "How is my job going?"])
def test_a_cue_about_something_else_names_it_or_no_plan(text):
    cue = read_cue(text)
    assert cue is None or cue.topic
