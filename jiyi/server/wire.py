"""What goes out: JSON, events, and errors in the shape that OpenAI's clients read."""

import json
import logging
import traceback
from collections.abc import AsyncIterator, Mapping
from contextvars import ContextVar
from functools import reduce
from pathlib import Path
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, StreamingResponse

from jiyi.errors import InputError, JiyiError, ModelError, StoreError
from jiyi.text import Language
from jiyi.text.catalogue import Phrase, joined, message_of, placed_reason, translated

log = logging.getLogger("jiyi")

STREAMED: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
"""For the OpenAPI document: a route that can answer with events."""

client_language: ContextVar[Language] = ContextVar("client_language", default="en")
"""The language of this request's errors. The gate sets it, and the tasks that a request starts inherit it."""

_ROUTERS_OWN: dict[str, str] = {phrase: phrase for phrase in (Phrase("Not Found"), Phrase("Method Not Allowed"))}
_STATUSES = {InputError: 400, ModelError: 502, StoreError: 503}
_CODES = {
    401: "invalid_api_key",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    429: "rate_limit_exceeded",
    500: "internal_error",
    502: "model_failed",
    503: "store_unavailable",
    504: "model_failed",
    507: "disk_full",
}


class Fault(BaseModel):
    message: str
    type: str
    code: str


class Error(BaseModel):
    error: Fault


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return encoded(content)


class Events(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, events: AsyncIterator[bytes], headers: Mapping[str, str] | None = None) -> None:
        super().__init__(events, headers={"X-Accel-Buffering": "no", **(headers or {})})  # or nginx holds them back


def encoded(data: Any) -> bytes:
    """JSON, even of an id with a lone surrogate or a tool's NaN."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        return encoded(json.loads(json.dumps(data), parse_constant=lambda _: None))
    return text.encode("utf-8", "backslashreplace")


def event(data: Any, name: str | None = None) -> bytes:
    line = encoded(data)
    for separator in "\x85\u2028\u2029":  # Some clients end a line at these.
        line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + line + b"\n\n"


def explained(error: BaseException) -> tuple[int, dict[str, Any]]:
    """The status and the body that an error is answered with. An unforeseen one is logged, and says nothing."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, _ROUTERS_OWN.get(error.detail, error.detail)
    elif isinstance(error, RequestValidationError):
        status, message = 422, reduce(joined, map(_complaint, error.errors()[:5]))
    elif isinstance(error, JiyiError):
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
        message = message_of(error)
    elif isinstance(error, ClientDisconnect):
        status, message = 400, Phrase("The request broke off.")
    else:
        frames = traceback.extract_tb(error.__traceback__)[-6:]
        places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        log.error("A request failed with %s at %s", type(error).__name__, places)
        status, message = 500, Phrase("The server failed. Its log says where.")
    message = translated(message, client_language.get())
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return status, {"error": {"message": message, "type": kind, "code": _CODES.get(status, "invalid_request")}}


def error_response(error: BaseException) -> Json:
    status, body = explained(error)
    return Json(body, status, error.headers if isinstance(error, HTTPException) else None)


def _complaint(fault: Mapping[str, Any]) -> str:
    """It names the field and never quotes its value, which may be huge or secret."""
    if fault["type"] == "json_invalid":
        return Phrase("The body is not valid JSON.")
    if fault["loc"] == ("body",):
        return Phrase("The body must be a JSON object, sent with Content-Type: application/json.")
    if fault["loc"] == ("body", "user"):
        return Phrase("The user goes in the query string, as ?user=ID.")
    return Phrase("{reason}.", reason=placed_reason(fault))
