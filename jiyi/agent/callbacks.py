"""A caller's LangChain config, carried to every model call and tool call that their turn leads to."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.runnables.config import set_config_context, var_child_runnable_config

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

P = ParamSpec("P")
T = TypeVar("T")

_OF_THE_GRAPH = ("__", "langgraph_", "checkpoint_")


def checked_config(config: RunnableConfig | None) -> RunnableConfig | None:
    if config is not None and not isinstance(config, Mapping):
        raise InputError(
            Phrase("config must be a dict such as {{'callbacks': [handler]}}, not {kind}.", kind=type(config).__name__)
        )
    return config


def as_one_run(turn: Callable[[], T], text: str, config: RunnableConfig | None) -> T:
    """A plan's calls are made outside the graph, so the whole turn becomes their parent. `text` is its input."""
    return turn() if config is None else RunnableLambda[str, T](lambda _: turn(), name="jiyi").invoke(text, config)


async def as_one_async_run(turn: Callable[[], Awaitable[T]], text: str, config: RunnableConfig | None) -> T:
    async def awaited(_: str) -> T:
        return await turn()

    return await (turn() if config is None else RunnableLambda(awaited, name="jiyi").ainvoke(text, config))


def for_background(writer: Callable[P, T] | None) -> Callable[P, T] | None:
    """The writer under the config of the run that is under way. It is called after that run, so as one of its own."""
    if writer is None or (current := var_child_runnable_config.get()) is None:
        return writer
    callbacks = current.get("callbacks") or []
    handlers = callbacks.inheritable_handlers if isinstance(callbacks, BaseCallbackManager) else callbacks
    config = RunnableConfig(
        # Those that feed a stream would show the user memory's notes as if they were the answer.
        callbacks=[handler for handler in handlers if not hasattr(handler, "tap_output_iter")],
        tags=[*current.get("tags", ()), "jiyi:background"],
        metadata=_callers_own(current.get("metadata", {})),
        configurable=_callers_own(current.get("configurable", {})),
    )

    def write(*args: P.args, **kwargs: P.kwargs) -> T:
        with set_config_context(config) as context:
            return context.run(writer, *args, **kwargs)

    return write


def _callers_own(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not str(name).startswith(_OF_THE_GRAPH)}
