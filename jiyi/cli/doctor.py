"""`jiyi doctor` and `jiyi fetch`: checking a set-up, and getting the models that it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_memory, services_of
from jiyi.errors import InputError, JiyiError, ModelError
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase, message_of, system_reason

if TYPE_CHECKING:
    from jiyi.memory import Memory
    from jiyi.settings import Settings


Part = Literal["store", "redis", "embedder", "key", "endpoint", "tools"]
State = Literal["ok", "warning", "failed", "skipped"]

_STATES = {"ok": Phrase("ok"), "warning": Phrase("warning"), "failed": Phrase("failed"), "skipped": Phrase("skipped")}
_PARTS = {
    "store": Phrase("store"),
    "redis": "redis",
    "embedder": Phrase("embedder"),
    "key": Phrase("key"),
    "endpoint": Phrase("endpoint"),
    "tools": Phrase("tools"),
}

_PATIENCE = 30


def doctor(store: options.Store = None, as_json: options.Json = False) -> None:
    """Check the store, Redis, the embedder, the key, the endpoint and tool calling. It asks the model one question."""
    found = []
    with open_memory(store) as memory:
        for finding in findings(memory):
            found.append(replace(finding, detail=localized(finding.detail)))
            if not as_json:
                state, part = _STATES[finding.state], _PARTS[finding.part]
                terminal.say(Phrase("{state:<8} {part:<9} {detail}", state=state, part=part, detail=finding.detail))
    if as_json:
        terminal.say_json(found)
    if any(finding.state == "failed" for finding in found):
        raise typer.Exit(1)


def fetch() -> None:
    """Download the embedding model, and the reranker if one is set."""
    from jiyi.memory.recall import embeddings
    from jiyi.memory.recall.models import local_name

    with open_memory(None) as memory:
        wanted = (memory.settings.embeddings, embeddings.load), (memory.settings.reranker, embeddings.load_reranker)
    models = [(name, load) for setting, load in wanted if (name := local_name(setting))]
    if not models:
        terminal.say(Phrase("The settings name no local model, so there is nothing to fetch."))
    for name, load in models:
        with embeddings.progress_bar() as progress:
            load(name, progress=progress)
        terminal.say(Phrase("{model} is ready.", model=name))


# Trying each part of a set-up for real. A part that fails says what to do.


@dataclass(frozen=True, slots=True)
class Finding:
    part: Part
    state: State
    detail: str


def findings(memory: "Memory") -> Iterator[Finding]:
    """The quick ones first. Nothing is stored, and nothing downloaded."""
    yield _store(memory)
    yield from _redis(memory)
    yield _embedder(memory.settings)
    yield from _model(memory.settings)


def _store(memory: "Memory") -> Finding:
    database = services_of(memory).database
    try:
        if database.folder and database.is_new():
            nearest = next(folder for folder in (database.folder, *database.folder.parents) if folder.exists())
            with TemporaryDirectory(dir=nearest):
                detail = Phrase("There is none at {store} yet. It can be made there.", store=database.name)
                return Finding("store", "ok", detail)
        database.check()
        users = len(memory.users())
        detail = Phrase("{store} is sound and can be written. Users: {users:,}.", store=database.name, users=users)
        return Finding("store", "ok", detail)
    except JiyiError as error:
        return Finding("store", "failed", message_of(error))
    except OSError as error:
        detail = Phrase(
            "{store} cannot be made ({reason}). Set JIYI_STORE to a folder that you can write to.",
            store=database.name,
            reason=system_reason(error),
        )
        return Finding("store", "failed", detail)


def _redis(memory: "Memory") -> Iterator[Finding]:
    if redis := services_of(memory).redis:
        try:
            redis.check()
        except JiyiError as error:
            yield Finding("redis", "failed", message_of(error))
        else:
            yield Finding("redis", "ok", Phrase("{redis} answers and can be written.", redis=redis.name))


def _embedder(settings: "Settings") -> Finding:
    from jiyi.memory.recall import embeddings, models

    if not (standby := models.embedder_of(settings, None)):
        detail = Phrase("It is off, so recall goes by keywords alone. Unset JIYI_EMBEDDINGS for better recall.")
        return Finding("embedder", "warning", detail)
    if (name := models.local_name(settings.embeddings)) and embeddings.must_download(name):
        detail = Phrase(
            "{name} has not been downloaded. Run `jiyi fetch`, or it comes by itself once it is needed.", name=name
        )
        return Finding("embedder", "warning", detail)
    try:
        standby.load().probe()
    except JiyiError as error:
        detail = Phrase("{error} Check JIYI_EMBEDDINGS. Until then, recall goes by keywords.", error=error)
        return Finding("embedder", "failed", detail)
    return Finding("embedder", "ok", settings.embeddings)


def _model(settings: "Settings") -> Iterator[Finding]:
    from jiyi.agent.endpoints import endpoint_of
    from jiyi.agent.models import refuses_key

    if settings.offline:
        detail = Phrase("None is set, so the offline model answers. Put OPENAI_API_KEY or MODEL_BASE_URL in .env.")
        yield Finding("key", "warning", detail)
        yield from (Finding(part, "skipped", Phrase("No model is configured.")) for part in ("endpoint", "tools"))
        return
    try:
        calls_tools = _calls_a_tool(settings)
    except (InputError, ModelError) as error:
        no_answer = Phrase("The model did not answer.")
        if refuses_key(error):
            yield Finding("key", "failed", message_of(error))
            yield Finding("endpoint", "ok", Phrase("It can be reached."))
        else:
            yield Finding("key", "skipped", no_answer)
            yield Finding("endpoint", "failed", message_of(error))
        yield Finding("tools", "skipped", no_answer)
        return
    has_key = endpoint_of(settings).key
    yield Finding("key", "ok", Phrase("It was accepted.") if has_key else Phrase("This endpoint needs none."))
    yield Finding("endpoint", "ok", Phrase("The model {name} answers.", name=settings.model_name))
    if calls_tools:
        yield Finding("tools", "ok", Phrase("The model calls tools."))
    else:
        detail = Phrase(
            "The model called no tool when asked to. Memory works without; for tools, choose another model."
        )
        yield Finding("tools", "warning", detail)


def _calls_a_tool(settings: "Settings") -> bool:
    """Play one turn as the agent does, on a scratch store."""
    import secrets

    from jiyi.agent.agent import Agent
    from jiyi.memory import Memory

    def get_check_code() -> str:
        """Return today's check code."""
        return secrets.token_hex(3)

    timeout = min(settings.model_timeout, _PATIENCE)
    plain = {"embeddings": "none", "planning": "never", "redis_url": None}
    quick = settings.model_copy(update={"model_timeout": timeout, **plain})
    with TemporaryDirectory() as folder, Memory(Path(folder), settings=quick) as scratch:
        reply = Agent(scratch, tools=[get_check_code], mode="auto").ask("Use your tool to get today's check code.")
    return any(call.name == get_check_code.__name__ for call in reply.tool_calls)
