"""Whether a small model can read the prompt: plain messages, each with one recalled line or none.

In the two sets, `wanted` is a pattern that a right answer holds. Tune a wording on `tuning` alone.
"""

import csv
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from jiyi import Agent, Memory

NEEDED = 0.8

_EARLIER, _NOW = datetime(2026, 3, 2, 10, tzinfo=UTC), datetime(2026, 3, 18, 10, tzinfo=UTC)
_MARKUP = re.compile(r'</?\w+[ >]|\{"')
_DENIAL = re.compile(r"(?i)(n't|not) (know|have|remember|recall)")


@dataclass(frozen=True)
class Mark:
    is_right: bool
    is_echo: bool


def plain_messages(name: str) -> tuple[bool, str]:
    """Each message of the set is a new user's first in a new session. Every answer is printed."""
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", restval=""))
    marks = []
    with TemporaryDirectory() as store, Memory(store, clock=lambda: _NOW) as memory:
        agent = Agent(memory, tools=[])
        for number, case in enumerate(cases):
            user, message, earlier = memory.user(f"user-{number}"), case["message"], case["said before"]
            user.add([{"role": "user", "content": earlier, "at": _EARLIER}] if earlier else [], "earlier")
            added = user.context(message).recalled_block
            reply = agent.ask(message, user.id, incognito=True)
            assert [hit.text for hit in reply.recalled] == ([earlier] if earlier else []), message
            marks.append(found := mark(reply.text, case["wanted"], earlier, added))
            print("  echo " if found.is_echo else "  right" if found.is_right else "  wrong", message, repr(reply.text))
    right, echoes = sum(one.is_right for one in marks), sum(one.is_echo for one in marks)
    return right >= NEEDED * len(cases) and not echoes, f"{right} of {len(cases)} right, and {echoes} echoes"


def mark(answer: str, wanted: str, earlier: str, added: str) -> Mark:
    """An echo holds a tag, JSON, or a line that memory `added` to the message. It is never right.

    Nor is an answer that denies knowing what was said `earlier`, or that repeats the user's "I" or "my" as its own.
    """
    is_echo = bool(_MARKUP.search(answer)) or any(line.rstrip(":") in answer for line in added.splitlines() if line)
    is_parrot = answer.startswith(earlier.rstrip(".")) and re.search(r"(?i)\b(i|my|we|our)\b", earlier)
    is_spoilt = is_echo or (earlier and (is_parrot or _DENIAL.search(answer)))
    return Mark(bool(re.search(wanted, answer, re.IGNORECASE)) and not is_spoilt, is_echo)
