"""What to do with a prompt: call tools, word their results, answer, or acknowledge."""

from jiyi.memory.facts.statements import read_statements
from jiyi.offline.answers import Answerer
from jiyi.offline.evidence import read_profile
from jiyi.offline.languages import Phrasebook, has
from jiyi.offline.prompt import FIND_TOOLS, Prompt, outcomes
from jiyi.offline.remembering import confirmation, is_proposed, noted, without_memory_calls
from jiyi.offline.tool_calls import read_requests
from jiyi.records import Statement
from jiyi.text import fold
from jiyi.text.requests.clauses import Clause
from jiyi.tools.wording import WEATHER, Request, word_results

_SET_REPLIES = ("about you", "how are you", "forget", "reminder", "style")
"""Clauses that get a set reply, even if they look like questions."""


def respond(prompt: Prompt, tools: frozenset[str]) -> str | list[Request]:
    """The reply's text, or the tools to call first."""
    proposed, profile = is_proposed(prompt), read_profile(prompt)
    facts = [] if proposed else noted(prompt, profile)
    prompt = without_memory_calls(prompt)
    say = Phrasebook.suiting([each.gist for each in (prompt.current, *reversed(prompt.window))])
    asked = read_requests(prompt, profile.get("city"))
    unseen = dict.fromkeys(request.tool for request in asked.requests if request.tool not in tools)
    if unseen and FIND_TOOLS in tools and not prompt.current.calls:
        return [Request(FIND_TOOLS, {"query": name}) for name in unseen]
    possible = [request for request in asked.requests if request.tool in tools]
    calls = [request for request in possible if request.args or request.tool != WEATHER]
    if calls and all(call["name"] == FIND_TOOLS for call in prompt.current.calls):
        return calls

    parts = word_results(outcomes(prompt.current), calls, say)
    if len(calls) < len(possible):
        parts.append(say("which city"))
    if len(possible) < len(asked.requests):
        parts.append(say("no tool"))
    kinds = {clause: next((kind for kind in _SET_REPLIES if has(kind, clause.plain)), None) for clause in asked.rest}
    others = [clause for clause, kind in kinds.items() if not kind]
    answers = [say(kind) for kind in dict.fromkeys(kinds.values()) if kind and not (proposed and kind == "forget")]
    if any(clause.mood == "question" for clause in others):
        found = Answerer(prompt, profile, say).answers(others)
        answers += (answer for answer in found if not (parts or answers) or answer != say("general"))
    parts += [say.joined(answers)] if answers else []
    if proposed:
        return "\n".join(parts) or say("not yet")
    if parts:
        return "\n".join(filter(None, [say.joined(confirmation(facts, say)), *parts]))
    return _acknowledgement(prompt, others, facts, profile, say)


def _acknowledgement(
    prompt: Prompt, said: list[Clause], facts: list[Statement], profile: dict[str, str], say: Phrasebook
) -> str:
    """The reply to a message that asks for no tool and no answer."""
    if has("unsaying", fold(prompt.current.gist)) and not read_statements(prompt.current.gist):
        return say("forget")  # "Got it" would sound as if it had been done.
    confirmed = confirmation(facts, say)
    if any(clause.mood == "task" for clause in said):
        return say.joined([*confirmed, say("style" if any(one.kind == "instruction" for one in facts) else "general")])
    if confirmed:
        return say.joined(confirmed)
    for kind in ("goodbye", "thanks", "greeting"):
        if any(has(kind, clause.plain) for clause in said):
            if kind == "greeting" and "name" in profile:
                return say("greeting by name", name=profile["name"])
            return say(kind)
    return say("assent" if all(has("assent", clause.plain) for clause in said) else "acknowledged")
