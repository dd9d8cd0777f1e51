"""A year of chat, with the recorded replies of a capable model. scripts/record_story.py makes such recordings."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from langchain_core.language_models.fake_chat_models import ParrotFakeChatModel
from langchain_core.messages import AIMessage

from jiyi import Memory, Settings


class Replayed(ParrotFakeChatModel):
    """Gives each recorded proposal when it is first shown the message that it quotes, so calls may fall otherwise."""

    left: list
    calls: int = 0

    def invoke(self, messages, *_, **__):
        request, self.calls = json.loads(messages[-1].content), self.calls + 1
        said = "\n".join(
            one.get("user", "") for name in ("other_rounds", "new_rounds") for one in request.get(name, [])
        )
        ids = {line.rpartition(" (")[0]: id for id, line in request.get("known_facts", {}).items()}
        facts = []
        while self.left and self.left[0]["quote"] in said:
            recorded = self.left.pop(0)
            facts.append(recorded | {"id": f"n{len(facts)}", "replaces": [*map(ids.get, recorded.get("replaces", ()))]})
            ids[recorded.get("fact")] = facts[-1]["id"]
        return AIMessage(json.dumps({"summary": "", "facts": facts}))


@pytest.mark.parametrize("file", sorted(Path(__file__).with_name("stories").glob("*.json")), ids=lambda file: file.stem)
def test_after_a_year_the_facts_are_those_that_hold_and_each_is_in_the_prompt(file, clock, tmp_path):
    story = json.loads(file.read_text(encoding="utf-8"))
    model = Replayed(left=[fact for reply in story["replies"] for fact in reply["facts"]])
    settings = Settings.from_env().model_copy(update={"time_zone": story["zone"]})
    with Memory(tmp_path, clock=clock, model=model, settings=settings) as memory:
        user = memory.user("u")
        for each in story["turns"]:
            clock.now = max(clock.now + timedelta(minutes=1), datetime.fromisoformat(f"{each['date']}T11:00Z"))
            with user.turn(each["user"], each["date"]) as turn:
                turn.finish(each["assistant"])
            memory.flush()
        clock.now = datetime.fromisoformat(f"{story['now']}T11:00Z")
        memory.flush()
        assert model.left == [] and model.calls < len(story["turns"]) / 2
        assert sorted(f"{fact.kind}: {fact.text}" for fact in user.facts()) == sorted(story["facts"])
        assert set(user.context("Hello").standing) == {fact.id for fact in user.facts()}
