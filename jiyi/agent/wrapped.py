"""Models that come wrapped, as by `bind`, `with_config`, `with_retry` and `with_fallbacks`."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase


def innermost(model: Any) -> Any:
    if isinstance(model, RunnableWithFallbacks):
        return innermost(model.runnable)
    return innermost(model.bound) if isinstance(model, RunnableBindingBase) else model


def can_call_tools(model: Any) -> bool:
    if isinstance(model, RunnableWithFallbacks):
        return all(map(can_call_tools, model.runnables))
    if isinstance(model, RunnableBindingBase):
        return can_call_tools(model.bound)
    binding = getattr(type(model), "bind_tools", BaseChatModel.bind_tools)
    return binding is not BaseChatModel.bind_tools


def with_tools_inside(model: Any, tools: Sequence[Any]) -> Any:
    """Binding tools to a wrapper drops what `bind` and `with_config` gave it, which a host with no tools relies on."""
    if isinstance(model, RunnableWithFallbacks):
        first, *others = (with_tools_inside(one, tools) for one in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, RunnableBindingBase):
        return model.model_copy(update={"bound": with_tools_inside(model.bound, tools)})
    return model.bind_tools(tools)
