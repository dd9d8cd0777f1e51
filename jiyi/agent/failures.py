"""Putting a model's failure into one line that says what to do."""

import re

from langchain_core import exceptions as langchain
from langchain_core.language_models import BaseChatModel

from jiyi.errors import ModelError, PromptTooLongError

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
    who = f"The model {name_of(model)}" + (f" at {where}" if where else "")
    status, said = getattr(error, "status_code", None), _said(error)
    kinds = " ".join(type(e).__name__ for e in _chain(error))
    if is_overflow(error):
        line = f"{who} cannot take a prompt this long ({said}). Lower JIYI_BUDGET."
        return PromptTooLongError(_without_key(line, model))
    if status in (401, 403):
        line = f"{who} refused the API key ({status}: {said}). Check OPENAI_API_KEY."
    elif status == 404 or (status == 400 and re.search(r"(?i)model.{0,60}not (?:exist|found)|invalid model", said)):
        line = f"{who} was not found ({status}: {said}). Check MODEL_NAME and MODEL_BASE_URL."
    elif status in (402, 429):
        line = f"{who} is over its rate limit or quota ({status}: {said}). Wait, or check the account."
    elif status and "responses" in said.lower():
        line = f"{who} refused the request ({status}: {said}). Try JIYI_RESPONSES_API=1."
    elif status:
        line = f"{who} {'failed' if status >= 500 else 'refused the request'} ({status}: {said})."
    elif "Timeout" in kinds:
        line = f"{who} did not answer in time. Ask again, or raise JIYI_MODEL_TIMEOUT."
    elif re.search("IncompleteStream|RemoteProtocol|ReadError", kinds):
        line = f"{who} broke off before its answer ended. Ask again."
    elif "Connect" in kinds:
        line = f"{who} cannot be reached. Check MODEL_BASE_URL and the network, and that the server is running."
    else:
        advice = " Check that MODEL_BASE_URL is an OpenAI-compatible endpoint." if where else ""
        line = f"{who} gave no usable answer ({type(error).__name__}: {said}).{advice}"
    return ModelError(_without_key(line, model))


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
