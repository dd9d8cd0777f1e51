"""Trying each part of a set-up for real. A part that fails says what to do."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from jiyi.errors import JiyiError, ModelError
from jiyi.memory import Memory
from jiyi.memory.recall import embeddings, models
from jiyi.settings import Settings

Part = Literal["store", "embedder", "key", "endpoint", "tools"]
State = Literal["ok", "warning", "failed", "skipped"]

_PATIENCE = 30


@dataclass(frozen=True, slots=True)
class Finding:
    part: Part
    state: State
    detail: str


def findings(memory: Memory, words: dict[str, str]) -> Iterator[Finding]:
    """The quick ones first. Nothing is stored, and nothing downloaded."""
    yield _store(memory, words)
    yield _embedder(memory.settings, words)
    yield from _model(memory.settings, words)


def _store(memory: Memory, words: dict[str, str]) -> Finding:
    database = memory._services.database
    try:
        if database.folder and database.is_new():
            nearest = next(folder for folder in (database.folder, *database.folder.parents) if folder.exists())
            with TemporaryDirectory(dir=nearest):
                return Finding("store", "ok", words["new_store"].format(store=database.name))
        database.check()
        return Finding("store", "ok", words["store_works"].format(store=database.name, users=len(memory.users())))
    except JiyiError as error:
        return Finding("store", "failed", str(error))
    except OSError as error:
        return Finding("store", "failed", words["no_folder"].format(store=database.name, reason=error.strerror))


def _embedder(settings: Settings, words: dict[str, str]) -> Finding:
    if not (standby := models.embedder_of(settings, None)):
        return Finding("embedder", "warning", words["no_embedder"])
    if (name := models.local_name(settings.embeddings)) and embeddings.must_download(name):
        return Finding("embedder", "warning", words["not_fetched"].format(name=name))
    try:
        standby.load().probe()
    except JiyiError as error:
        return Finding("embedder", "failed", words["bad_embedder"].format(error=error))
    return Finding("embedder", "ok", settings.embeddings)


def _model(settings: Settings, words: dict[str, str]) -> Iterator[Finding]:
    if settings.offline:
        yield Finding("key", "warning", words["offline"])
        yield from (Finding(part, "skipped", words["no_model"]) for part in ("endpoint", "tools"))
        return
    try:
        calls_tools = _calls_a_tool(settings)
    except ModelError as error:
        if getattr(error.__cause__, "status_code", None) in (401, 403):
            yield from (Finding("key", "failed", str(error)), Finding("endpoint", "ok", words["reached"]))
        else:
            yield from (Finding("key", "skipped", words["no_answer"]), Finding("endpoint", "failed", str(error)))
        yield Finding("tools", "skipped", words["no_answer"])
        return
    yield Finding("key", "ok", words["accepted" if settings.api_key else "no_key_needed"])
    yield Finding("endpoint", "ok", words["answers"].format(name=settings.model_name))
    yield Finding("tools", "ok", words["calls"]) if calls_tools else Finding("tools", "warning", words["no_calls"])


def _calls_a_tool(settings: Settings) -> bool:
    """Play one turn as the agent does, on a scratch store."""
    from jiyi.agent.agent import Agent

    def get_check_code() -> str:
        """Return today's check code."""
        return secrets.token_hex(3)

    timeout = min(settings.model_timeout, _PATIENCE)
    quick = settings.model_copy(update={"model_timeout": timeout, "embeddings": "none", "planning": "never"})
    with TemporaryDirectory() as folder, Memory(Path(folder), settings=quick) as scratch:
        reply = Agent(scratch, tools=[get_check_code], mode="auto").ask("Use your tool to get today's check code.")
    return any(call.name == get_check_code.__name__ for call in reply.tool_calls)
