"""Setting up each provider's model. Import this only when one is configured: it loads their libraries."""

import os
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from jiyi.agent.dialects import EXTRAS, Extras, signed, with_extras
from jiyi.agent.endpoints import OPENAI, Endpoint, endpoint_of
from jiyi.agent.http import PerLoopClient, client_for
from jiyi.errors import InputError
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase

TEMPERATURE = 0.2

_AZURE_VERSION = "2025-04-01-preview"
"""The last that is dated. The stable ones lack the Responses API."""
_EXTRAS = {"anthropic": "anthropic", "google_genai": "google"}


def chat_model(settings: Settings) -> BaseChatModel:
    endpoint = endpoint_of(settings)
    fields = _fields(endpoint, settings)
    if endpoint.provider == OPENAI:
        return CompatibleChat(model=endpoint.model, **fields)
    try:
        model: BaseChatModel = init_chat_model(endpoint.model, model_provider=endpoint.provider, **fields)
    except ImportError as error:
        raise InputError(
            Phrase(
                "The model {name} needs its provider's package. Install it with: pip install 'jiyi[{extra}]'",
                name=settings.model_name,
                extra=_EXTRAS[endpoint.provider],
            )
        ) from error
    return _with_own_connections(model, endpoint) if endpoint.provider == "google_genai" else model


def _fields(endpoint: Endpoint, settings: Settings) -> dict[str, Any]:
    """Claude and Gemini get no temperature: their current models refuse one, or do worse with it."""
    key = SecretStr(endpoint.key or "none")  # A local server needs no key, but the client wants one.
    fields: dict[str, Any] = {"api_key": key, "timeout": settings.model_timeout, "require_finish_signal": True}
    if endpoint.provider == "google_genai":
        return fields | {"base_url": endpoint.url, "max_retries": 2}  # It counts the first attempt.
    fields |= {"max_retries": 1, "http_client": client_for(endpoint.url), "http_async_client": PerLoopClient()}
    if endpoint.provider == "anthropic":
        return fields | {"base_url": endpoint.url}
    fields |= {
        "temperature": TEMPERATURE,
        "extra_body": settings.extra_body,
        "use_responses_api": settings.responses_api or None,
        "http_socket_options": (),  # With any, the client would ignore HTTPS_PROXY.
        "stream_usage": True,
    }
    if endpoint.provider == OPENAI:
        return fields | {"base_url": settings.base_url, "store": False}
    version = os.environ.get("OPENAI_API_VERSION", "").strip() or _AZURE_VERSION
    return fields | {"azure_endpoint": endpoint.url, "api_version": version, "base_url": None, "store": False}


def _with_own_connections(model: Any, endpoint: Endpoint) -> Any:
    """LangChain's Gemini takes no HTTP clients, and its own work neither in a second event loop nor after a fork."""
    from google.genai import Client
    from google.genai.types import HttpOptions

    clients = {"httpx_client": client_for(endpoint.url), "httpx_async_client": PerLoopClient()}
    options = HttpOptions.model_validate({"base_url": endpoint.url, "api_version": "v1beta", **clients})
    model.client = Client(api_key=endpoint.key, vertexai=False, http_options=options)
    return model


class CompatibleChat(ChatOpenAI):
    """`ChatOpenAI`, but what a provider adds to a tool call goes back to it, as Gemini and DeepSeek demand.

    That lives on the turn's messages alone, and is never stored.
    """

    signs_calls: bool = False

    def _get_request_payload(self, input_: LanguageModelInput, **kwargs: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **kwargs)
        if "messages" in payload:
            payload.pop("store", None)  # Only the Responses API stores by default, and Gemini refuses the field.
            pairs = zip(payload["messages"], self._convert_input(input_).to_messages(), strict=True)
            messages = [
                with_extras(sent, message.additional_kwargs.get(EXTRAS, {})) if sent.get("tool_calls") else sent
                for sent, message in pairs
            ]
            payload["messages"] = signed(messages) if self.signs_calls else messages
        return payload

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        for position, generation in enumerate(result.generations):
            if isinstance(answer := generation.message, AIMessage) and (answer.tool_calls or answer.invalid_tool_calls):
                whole = response if isinstance(response, dict) else response.model_dump(warnings=False)
                answer.additional_kwargs[EXTRAS] = Extras().add(whole["choices"][position]["message"]).found
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *args: Any) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args)
        if converted and chunk.get("choices") and (extras := chunk["choices"][0]["delta"].get(EXTRAS)):
            converted.message.additional_kwargs[EXTRAS] = extras
        return converted
