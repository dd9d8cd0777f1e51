"""Choosing the model, and calling it in a way that its provider accepts."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core import exceptions as langchain
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import SecretStr

from jiyi.agent.dialects import reason_in
from jiyi.agent.messages import spoken_text
from jiyi.agent.wrapped import innermost, with_tools_inside
from jiyi.errors import InputError, ModelError, PromptTooLongError
from jiyi.forks import unshared
from jiyi.memory.summary import Writer, Written
from jiyi.offline import OfflineModel
from jiyi.settings import PROVIDERS, Settings
from jiyi.text.catalogue import Phrase, joined
from jiyi.text.tokens import count_tokens

# Putting a model's failure into one line that says what to do.

_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|Range of input length should be|exceed_context_size"
    r"|exceeds the (?:available )?context|prompt is too long",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(r"(?:context length is |should be \[1, ?|n_ctx\W{1,4})(\d+)")
_BAD_KEY = re.compile("API key not valid|API_KEY_INVALID|pass a valid API key")  # Google answers these with 400.
_CLASSES = {"ChatAnthropic": "anthropic", "ChatGoogleGenerativeAI": "google_genai", "AzureChatOpenAI": "azure_openai"}
_KEY = re.compile(r"\bsk-[\w*-]{4,}")
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")


def name_of(model: BaseChatModel) -> str:
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


def is_overflow(error: BaseException) -> bool:
    """LangChain's own error misses the wording of DeepSeek, DashScope and llama.cpp."""
    known = any(isinstance(e, langchain.ContextOverflowError) for e in _chain(error))
    return known or bool(_OVERFLOW.search(full_text(error)))


def context_size(error: BaseException) -> int | None:
    """The model's limit in tokens, if its overflow error names it."""
    match = _CONTEXT_SIZE.search(full_text(error))
    return int(match[1]) if match else None


def full_text(error: BaseException) -> str:
    """All that the provider said: its message, and the codes and fields beside it."""
    return " ".join(f"{e} {getattr(e, 'body', '')}" for e in _chain(error))


def explain(error: Exception, model: BaseChatModel) -> ModelError:
    if isinstance(error, ModelError):
        return error
    where = str(getattr(getattr(model, "root_client", None), "base_url", "")).rstrip("/")
    key, url = _variables_of(model)
    name, status = _without_key(name_of(model), model), status_of(error)
    where, said = _without_key(where, model), _without_key(_said(error), model)
    who = Phrase("The model {name}", name=name)
    who = Phrase("The model {name} at {where}", name=name, where=where) if where else who
    kinds = " ".join(type(e).__name__ for e in _chain(error))
    if is_overflow(error):
        line = Phrase("{who} cannot take a prompt this long ({said}). Lower JIYI_BUDGET.", who=who, said=said)
        return PromptTooLongError(line)
    if status:
        return ModelError(_refusal(who, error, said, key, url))
    if "Timeout" in kinds:
        line = Phrase("{who} did not answer in time. Ask again, or raise JIYI_MODEL_TIMEOUT.", who=who)
    elif re.search("IncompleteStream|RemoteProtocol|ReadError", kinds):
        line = Phrase("{who} broke off before its answer ended. Ask again.", who=who)
    elif "Connect" in kinds:
        line = Phrase(
            "{who} cannot be reached. Check {url} and the network, and that the server is running.", who=who, url=url
        )
    else:
        line = Phrase("{who} gave no usable answer ({kind}: {said}).", who=who, kind=type(error).__name__, said=said)
        line = joined(line, Phrase("Check that MODEL_BASE_URL is an OpenAI-compatible endpoint.")) if where else line
    return ModelError(line)


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status of a provider's refusal. Google's client calls it `code`."""
    given = (getattr(e, name, None) for e in _chain(error) for name in ("status_code", "code"))
    return next((status for status in given if isinstance(status, int) and 300 <= status < 600), None)


def refuses_key(error: BaseException) -> bool:
    return status_of(error) in (401, 403) or bool(_BAD_KEY.search(full_text(error)))


def _variables_of(model: BaseChatModel) -> tuple[str, str]:
    """Those that give this model its key and its address."""
    if provider := PROVIDERS.get(_CLASSES.get(type(model).__name__, "")):
        return provider.keys[0], provider.urls[0]
    return "OPENAI_API_KEY", "MODEL_BASE_URL"


def _refusal(who: Phrase, error: Exception, said: str, key: str, url: str) -> Phrase:
    status = status_of(error) or 0
    why = f"{status}: {said}"
    if refuses_key(error):
        return Phrase("{who} refused the API key ({why}). Check {key}.", who=who, why=why, key=key)
    if status == 404 or (status == 400 and re.search(r"(?i)model.{0,60}not (?:exist|found)|invalid model", said)):
        return Phrase("{who} was not found ({why}). Check MODEL_NAME and {url}.", who=who, why=why, url=url)
    if status in (402, 429):
        return Phrase("{who} is over its rate limit or quota ({why}). Wait, or check the account.", who=who, why=why)
    if "responses" in said.lower():
        return Phrase("{who} refused the request ({why}). Try JIYI_RESPONSES_API=1.", who=who, why=why)
    if status >= 500:
        return Phrase("{who} failed ({why}).", who=who, why=why)
    return Phrase("{who} refused the request ({why}).", who=who, why=why)


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__
    return chain


def _said(error: Exception) -> str:
    bodies = [getattr(e, name, None) for e in _chain(error) for name in ("body", "details")]
    message = next(filter(None, [*map(reason_in, bodies), *bodies]), None)
    printable = "".join(c if c.isprintable() else " " for c in str(message or error)[:2000])
    return " ".join(printable.split())[:240].rstrip(".")


def _without_key(line: str, model: BaseChatModel) -> str:
    """Providers quote the key that they refuse, and a line like this gets pasted into bug reports."""
    keys = [value.get_secret_value() for value in vars(model).values() if isinstance(value, SecretStr)]
    for key in (*keys, str(getattr(getattr(model, "root_client", None), "api_key", ""))):
        line = line.replace(key, "***") if len(key) >= 8 else line
    return _CREDENTIALS.sub("", _KEY.sub("***", line))


# Setting the model up, and calling it.

log = logging.getLogger("jiyi")

_NO_TOOLS = re.compile(r"does not support tools|tool choice requires|tools param requires", re.IGNORECASE)


def configured_model(settings: Settings, name: str | None = None) -> BaseChatModel:
    """The model of that name, or else the one that the settings name. If they name none, it is the offline one."""
    if name is not None:
        settings = settings.model_copy(update={"model_name": name})
        if settings.offline:
            raise InputError(
                Phrase("The model {model} needs an endpoint. Set OPENAI_API_KEY or MODEL_BASE_URL.", model=name)
            )
    if settings.offline:
        _announce_offline()
        return OfflineModel()
    from jiyi.agent.providers import chat_model

    return chat_model(settings)


@cache
def _announce_offline() -> None:
    log.warning(
        "No model is configured, so a small rule-based offline model answers. Set OPENAI_API_KEY or MODEL_BASE_URL"
        " for a real one. / 未配置模型，改由离线规则模型回答。"
    )


class ModelGuard(AgentMiddleware):
    """Turns every failure of the model into a `ModelError`, after trying what the provider's refusal suggests.

    What a provider has refused once is not sent to it again.
    """

    def __init__(self, model: BaseChatModel, tools: Sequence[BaseTool | Callable[..., Any]] = ()) -> None:
        self._model = model
        # OpenAI's client would work out the same schemas again for every call.
        self._tools = list(tools) if hasattr(model, "root_client") else []
        self._schemas = {id(tool): convert_to_openai_tool(tool) for tool in self._tools if isinstance(tool, BaseTool)}
        self._takes_tools = True
        for name in ("root_client", "root_async_client"):
            unshared(getattr(model, name, None))

    @property
    def writer(self) -> Writer | None:
        """The model as memory's background work calls it. The offline model writes nothing that extracts would not."""
        return None if isinstance(innermost(self._model), OfflineModel) else self._write

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        while True:
            model, had_tools = self._model, self._takes_tools and bool(request.tools)
            sent = self._adapted(request)
            try:
                return self._checked(handler(sent))
            except Exception as error:
                self._adapt_or_raise(error, model, had_tools=had_tools)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        while True:
            model, had_tools = self._model, self._takes_tools and bool(request.tools)
            sent = self._adapted(request)
            try:
                return self._checked(await handler(sent))
            except Exception as error:
                self._adapt_or_raise(error, model, had_tools=had_tools)

    def _write(self, instructions: str, data: str) -> str:
        while True:
            model = self._model
            try:
                answer = model.invoke([SystemMessage(instructions), HumanMessage(data)])
                return _with_cost(answer, name_of(model), instructions + data)
            except Exception as error:
                self._adapt_or_raise(error, model, had_tools=False)

    def _adapted(self, request: ModelRequest) -> ModelRequest:
        tools = [self._schemas.get(id(tool), tool) for tool in request.tools] if self._takes_tools else []
        if tools and innermost(self._model) is not self._model:
            return request.override(model=with_tools_inside(self._model, tools), tools=[])
        return request.override(model=self._model, tools=tools)

    def _checked(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        answer = response.result[0]
        if isinstance(answer, AIMessage) and not (
            spoken_text(answer) or answer.tool_calls or answer.invalid_tool_calls
        ):
            refusal = " ".join(str(answer.additional_kwargs.get("refusal") or "").split())[:240]
            name = name_of(self._model)
            if refusal:
                raise ModelError(Phrase("The model {name} refused to answer: {refusal}", name=name, refusal=refusal))
            raise ModelError(Phrase("The model {name} gave an empty answer. Ask again.", name=name))
        return response

    def _adapt_or_raise(self, error: Exception, model: BaseChatModel, *, had_tools: bool) -> None:
        if status_of(error) in (400, 422, 500):  # llama.cpp refuses tools with 500
            if changes := _remedy(full_text(error), model):
                self._model = model.model_copy(update=changes)
                return
            if had_tools and _NO_TOOLS.search(full_text(error)):
                log.warning(
                    Phrase("The model {name} cannot call tools, so it answers without them.", name=name_of(model))
                )
                self._takes_tools = False
                return
        failure = explain(error, model)
        raise failure from (None if failure is error else error)


def background_writer(model: object, settings: Settings) -> Writer:
    """For `Memory(model=...)`: a LangChain chat model, or the name of one at the configured provider."""
    chosen = configured_model(settings.model_copy(update={"model_name": model})) if isinstance(model, str) else model
    if not (writer := ModelGuard(cast(BaseChatModel, chosen)).writer):
        raise ModelError(Phrase("The background model {name} needs OPENAI_API_KEY or MODEL_BASE_URL.", name=model))
    return writer


def _with_cost(answer: AIMessage, model: str, asked: str) -> Written:
    written, usage = Written(spoken_text(answer)), answer.usage_metadata
    written.model, written.is_estimated = model, not usage
    written.tokens = (
        (usage["input_tokens"], usage["output_tokens"]) if usage else (count_tokens(asked), count_tokens(written))
    )
    return written


def _remedy(refusal: str, model: BaseChatModel) -> dict[str, Any]:
    """The change of the model's fields that a refusal asks for, unless it has been made already."""
    extra = getattr(model, "extra_body", None) or {}
    if "temperature" in refusal and getattr(model, "temperature", None) is not None:
        return {"temperature": None}  # OpenAI's reasoning models
    if "stream_options" in refusal and getattr(model, "stream_usage", False):
        return {"stream_usage": False}
    if "reasoning_content" in refusal and "thinking" not in extra:
        # DeepSeek wants the reasoning of earlier turns' tool calls too, and reasoning is never stored.
        return {"extra_body": {**extra, "thinking": {"type": "disabled"}}}
    if "enable_thinking" in refusal and "enable_thinking" not in extra:
        return {"extra_body": {**extra, "enable_thinking": False}}  # DashScope, when not streaming
    if "thought_signature" in refusal and getattr(model, "signs_calls", None) is False:
        return {"signs_calls": True}
    if "/v1/responses" in refusal and getattr(model, "use_responses_api", False) is None:
        return {"use_responses_api": True}  # OpenAI's newer models call tools only there.
    if "argument supplied: store" in refusal and getattr(model, "store", None) is False:
        return {"store": None}  # Azure's older versions, which have no Responses API
    return {}
