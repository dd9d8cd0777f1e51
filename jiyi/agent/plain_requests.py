"""Sparing OpenAI's client a walk through every message and tool schema, some 15% of its time in a call.

It looks for fields to rename or format. LangChain hands it plain JSON that has none, and `extra_body` goes unwalked.
"""

import sys
from typing import Any

from langchain_core.language_models import BaseChatModel


class _Completions:
    def __init__(self, completions: Any) -> None:
        self._completions = completions

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_completions"), name)
        return _Completions(found) if name == "with_raw_response" else found

    def create(self, **payload: Any) -> Any:
        plain = {name: payload.pop(name) for name in ("messages", "tools") if name in payload}
        extra = plain | (payload.pop("extra_body", None) or {})
        return self._completions.create(**payload, messages=[], extra_body=extra)


def with_plain_requests(model: BaseChatModel) -> BaseChatModel:
    """A copy that sends the same requests. Any model but a plain `ChatOpenAI` is left alone."""
    if type(model) is not getattr(sys.modules.get("langchain_openai"), "ChatOpenAI", None):
        return model
    clients = {name: getattr(model, name) for name in ("client", "async_client")}
    return model.model_copy(update={name: client and _Completions(client) for name, client in clients.items()})
