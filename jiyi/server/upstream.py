"""The configured endpoint, as the OpenAI-compatible one calls it: bytes in, bytes out."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from starlette.exceptions import HTTPException

from jiyi.agent.dialects import Fields, reason_in, signed
from jiyi.agent.endpoints import endpoint_of
from jiyi.forks import unshared
from jiyi.server.wire import encoded
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase

CHAT = "chat/completions"

_PASSED_HEADERS = ("retry-after", "x-request-id", "x-ratelimit-", "x-should-retry", "openai-processing-ms")
_EVENT_END = re.compile(rb"\r?\n\r?\n")
_KEY = re.compile(rb"\bsk-[\w*-]{4,}")


@dataclass(frozen=True, slots=True)
class Received:
    """`parts` are whole events if it is a stream, and otherwise the body."""

    status: int
    headers: dict[str, str]
    is_stream: bool
    parts: AsyncIterator[bytes]


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self.endpoint = endpoint_of(settings)
        self.has_responses_api = settings.responses_api or self.endpoint.has_responses_api
        self._extra = settings.extra_body or {}
        # The first httpx looks at every pair of its connections on each request, which 200 users make felt.
        self._client = httpx2.AsyncClient(
            base_url=self.endpoint.compatible_url,
            headers={"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {},
            timeout=settings.model_timeout,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        )
        unshared(self._client)

    def complete(self, body: Fields, path: str = CHAT) -> AbstractAsyncContextManager[Received]:
        """Ask the model, with the fields that the settings add."""
        return self.post(path, self._extra | body)

    @asynccontextmanager
    async def post(self, path: str, body: Fields) -> AsyncIterator[Received]:
        with _explained():
            response = await self._send(path, body)
            try:
                while response.status_code == 400 and path == CHAT:
                    if (remedied := _remedied(body, await response.aread())) == body:
                        break
                    response = await self._send(path, body := remedied)
                is_stream = response.is_success and "event-stream" in response.headers.get("content-type", "")
                passed = {k: v for k, v in response.headers.items() if k.startswith(_PASSED_HEADERS) and v.isascii()}
                parts = _events(response) if is_stream else self._whole(response)
                yield Received(response.status_code, passed, is_stream, parts)
            finally:
                await response.aclose()

    async def models(self) -> list[dict[str, Any]]:
        """Those that the endpoint lists, if it does."""
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
            listed = (await self._client.get("models", timeout=5)).raise_for_status().json()["data"]
            return [model for model in listed if isinstance(model["id"], str)]
        return []

    def without_key(self, error: bytes) -> bytes:
        """Providers quote the key that they refuse, and it is not the client's to see."""
        key = (self.endpoint.key or "").encode()
        return _KEY.sub(b"***", error.replace(key, b"***") if len(key) >= 8 else error)

    async def close(self) -> None:
        await self._client.aclose()

    async def _send(self, path: str, body: Fields) -> httpx2.Response:
        headers = {"Content-Type": "application/json"}
        request = self._client.build_request("POST", path, content=encoded(body), headers=headers)
        return await self._client.send(request, stream=True)

    async def _whole(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        body = await response.aread()
        try:
            sent = json.loads(body)
        except ValueError:
            status = response.status_code
            message = Phrase(
                "The model's endpoint answered {status} with no JSON. Check MODEL_BASE_URL.", status=status
            )
            raise HTTPException(status if status >= 400 else 502, message) from None
        yield body if response.is_success else self.without_key(_in_openai_shape(sent) or body)


def _remedied(body: Fields, refusal: bytes) -> Fields:
    """A prompt that is built from the store may hold tool calls that lack what their provider added to them."""
    if b"reasoning_content" in refusal:
        return body | {"thinking": {"type": "disabled"}}
    if b"thought_signature" in refusal:
        return body | {"messages": signed(body["messages"])}
    return body


def _in_openai_shape(error: object) -> bytes | None:
    """For an error whose reason a client would not find where it is."""
    inner = error[0] if isinstance(error, list) and error else error
    if isinstance(inner, dict) and isinstance(inner.get("error"), dict):
        return None if inner is error else encoded(inner)
    reason = reason_in(error)
    return encoded((error if isinstance(error, dict) else {}) | {"error": {"message": reason}}) if reason else None


async def _events(response: httpx2.Response) -> AsyncIterator[bytes]:
    rest = b""
    with _explained():
        async for chunk in response.aiter_bytes():
            *whole, rest = _EVENT_END.split(rest + chunk)
            for event in whole:
                yield event + b"\n\n"
    if rest.strip():
        yield rest + b"\n\n"


def data_of(event: bytes) -> bytes:
    return b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx2.TimeoutException:
        raise HTTPException(
            504, Phrase("The model did not answer in time. Ask again, or raise JIYI_MODEL_TIMEOUT.")
        ) from None
    except (httpx2.ConnectError, httpx2.ProxyError):
        raise HTTPException(502, Phrase("The model cannot be reached. Check MODEL_BASE_URL and the network.")) from None
    except httpx2.HTTPError:
        raise HTTPException(502, Phrase("The model broke off before its answer ended. Ask again.")) from None
