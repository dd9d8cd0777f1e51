"""Putting a model's failure into one line that says what to do."""

import re

from langchain_core import exceptions as langchain
from langchain_core.language_models import BaseChatModel

from jiyi.errors import ModelError, PromptTooLongError
from jiyi.text.catalogue import Phrase, joined

_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|Range of input length should be|exceed_context_size"
    r"|exceeds the (?:available )?context|prompt is too long",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(r"(?:context length is |should be \[1, ?|n_ctx\W{1,4})(\d+)")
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
    name, status = _without_key(name_of(model), model), getattr(error, "status_code", None)
    where, said = _without_key(where, model), _without_key(_said(error), model)
    who = Phrase("The model {name}", name=name)
    who = Phrase("The model {name} at {where}", name=name, where=where) if where else who
    kinds = " ".join(type(e).__name__ for e in _chain(error))
    if is_overflow(error):
        line = Phrase("{who} cannot take a prompt this long ({said}). Lower JIYI_BUDGET.", who=who, said=said)
        return PromptTooLongError(line)
    if status:
        return ModelError(_refusal(who, status, said))
    if "Timeout" in kinds:
        line = Phrase("{who} did not answer in time. Ask again, or raise JIYI_MODEL_TIMEOUT.", who=who)
    elif re.search("IncompleteStream|RemoteProtocol|ReadError", kinds):
        line = Phrase("{who} broke off before its answer ended. Ask again.", who=who)
    elif "Connect" in kinds:
        line = Phrase(
            "{who} cannot be reached. Check MODEL_BASE_URL and the network, and that the server is running.", who=who
        )
    else:
        line = Phrase("{who} gave no usable answer ({kind}: {said}).", who=who, kind=type(error).__name__, said=said)
        line = joined(line, Phrase("Check that MODEL_BASE_URL is an OpenAI-compatible endpoint.")) if where else line
    return ModelError(line)


def _refusal(who: Phrase, status: int, said: str) -> Phrase:
    why = f"{status}: {said}"
    if status in (401, 403):
        return Phrase("{who} refused the API key ({why}). Check OPENAI_API_KEY.", who=who, why=why)
    if status == 404 or (status == 400 and re.search(r"(?i)model.{0,60}not (?:exist|found)|invalid model", said)):
        return Phrase("{who} was not found ({why}). Check MODEL_NAME and MODEL_BASE_URL.", who=who, why=why)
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
    body = getattr(error, "body", None)
    message = body.get("message") if isinstance(body, dict) else None
    printable = "".join(c if c.isprintable() else " " for c in str(message or error)[:2000])
    return " ".join(printable.split())[:240].rstrip(".")


def _without_key(line: str, model: BaseChatModel) -> str:
    """Providers quote the key that they refuse, and a line like this gets pasted into bug reports."""
    key = str(getattr(getattr(model, "root_client", None), "api_key", ""))
    return _CREDENTIALS.sub("", _KEY.sub("***", line.replace(key, "***") if len(key) >= 8 else line))
