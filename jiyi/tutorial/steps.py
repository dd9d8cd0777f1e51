"""What `ask_agent` needs to hand a turn's history and profile around in the tutorial's shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import SystemMessage

from jiyi.agent.agent import Agent, memory_for, responder_of
from jiyi.agent.messages import spoken_text, to_archive
from jiyi.agent.run import AgentAnswer
from jiyi.memory.archive import Round, in_rounds, is_spoken
from jiyi.memory.checks import checked_count, checked_id
from jiyi.memory.context import Material
from jiyi.memory.facts.known import Known
from jiyi.memory.facts.profile import statements_of
from jiyi.memory.files.contents import history_entry
from jiyi.memory.notes import Note
from jiyi.memory.turn import Turn
from jiyi.memory.user import handle_of
from jiyi.records import Message
from jiyi.tutorial.messages import Entry, History, build_history_messages, is_summary, listed
from jiyi.tutorial.profiles import completed

EARLY_ROUNDS = 8
"""How many rounds are read beyond the window, for `trim_history` to drop or `summarize_early_history` to sum up."""


def begin_turn(agent: Agent, user: str | None, session: str, text: str, spaces: Sequence[str] | None = None) -> Turn:
    """Save what the user said, with the facts in it. A request to forget is met here."""
    responder, session = responder_of(agent), checked_id(session, "session")
    handle = handle_of(memory_for(agent.memory, user, session))
    return responder.begin(responder.question(handle, session, text, spaces=spaces))


def read_memory(turn: Turn, rounds: int) -> tuple[list[dict[str, str]], dict[str, Any]]:
    """The rounds before this one and the profile, as `load_chat_history` and `load_user_profile` give them."""
    material = turn.read(checked_count(rounds, "MAX_ROUNDS", 0) + EARLY_ROUNDS)
    spoken = (message for whole in material.rounds for message in whole if is_spoken(message))
    history: list[dict[str, str]] = [Entry.of(**history_entry(one), id=one.id) for one in spoken]
    return history, completed(material.facts.as_profile())


def call_agent(agent: Agent, turn: Turn, history: History, profile: Mapping[str, Any]) -> AgentAnswer:
    """Have the agent answer from this history and profile, and from what it recalls of older talk."""
    read = turn.material or Material()
    rounds, system = _rounds(listed(history), read, turn)
    facts, edits = _facts(profile, read.facts)
    summaries = [Note("summary", spoken_text(message)) for message in system if is_summary(message)]
    if turn.material:  # Else the store was down, and the turn tries it once more.
        turn.use(replace(read, facts=facts, rounds=rounds, notes=[*edits, *summaries]))
    instructions = "\n\n".join(spoken_text(message) for message in system if not is_summary(message))
    return responder_of(agent).answer(turn, agent.planning, instructions=instructions)


def _rounds(history: Sequence[Any], read: Material, turn: Turn) -> tuple[list[Round], list[SystemMessage]]:
    """A message that was read and has stayed as it was gets back its speaker, and the tool calls that led to it."""
    stored: dict[str, list[Message]] = {}
    for whole in read.rounds:
        steps: list[Message] = []
        for message in whole:
            steps.append(message)
            if is_spoken(message):
                stored[message.id], steps = steps, []
    messages: list[Message] = []
    system = []
    for item in history:
        number = str(getattr(item, "id", None)).partition("@")[0]  # `load_chat_history` adds more to an id.
        if number == turn.question.message.id:
            continue
        known = stored.get(number)
        if known and item == history_entry(known[-1]):
            messages += known
        elif isinstance(built := build_history_messages([item])[0], SystemMessage):
            system.append(built)
        elif known and spoken_text(built) == known[-1].text:
            messages += known
        else:
            for new in to_archive([built], turn.question.at):
                # Stored rounds count from 1, so a round that the caller made up gets a number below that.
                last = messages[-1].round if messages and new.role != "user" else -len(messages)
                messages.append(
                    replace(new, id=known[-1].id, round=known[-1].round) if known else replace(new, round=last)
                )
    return in_rounds(messages), system


def _facts(profile: Mapping[str, Any], facts: Known) -> tuple[Known, list[Note]]:
    """The facts less those that the caller has changed in the profile, and notes of the new values."""
    if profile == completed(read := facts.as_profile()):
        return facts, []
    old, new = ({one.key: one for one in statements_of(values)} for values in (read, profile))
    changed = {key for key in old | new if old.get(key) != new.get(key)}
    notes = [
        Note(key, str(one.value)) if key in ("name", "city") else Note(one.kind, one.text)
        for key, one in new.items()
        if key in changed
    ]
    return facts.without(changed), notes
