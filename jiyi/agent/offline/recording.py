"""Keeping facts by tool, where nothing else keeps them."""

from dataclasses import replace

from jiyi.agent.offline.prompt import Prompt
from jiyi.agent.offline.request import Request
from jiyi.language.statements import read_statements

RECORD = "record_to_memory"


def recordings(prompt: Prompt) -> list[Request]:
    """They come first in a round, and once."""
    stated = () if prompt.current.calls else read_statements(prompt.current.gist)
    return [Request(RECORD, {"content": statement.text}) for statement in stated if not statement.retracts]


def without_recordings(prompt: Prompt) -> Prompt:
    """Their results are nothing to tell the user."""
    calls = [call for call in prompt.current.calls if call["name"] != RECORD]
    return replace(prompt, current=replace(prompt.current, calls=calls))
