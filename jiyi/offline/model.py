"""The offline model as LangChain sees it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call, tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from jiyi.offline.prompt import Prompt, read_prompt
from jiyi.offline.remembering import RECORD, memory_calls
from jiyi.offline.reply import respond
from jiyi.text.prompts import ONLY_WAY

_PIECE = re.compile(r".{1,12}", re.DOTALL)
_ID_LENGTH = 9  # the only length that Mistral accepts, should the conversation move there


class OfflineModel(BaseChatModel):
    """Calls tools for plain requests, and answers from what its prompt holds. It needs no key and no network."""

    model_name: str = "offline"

    @property
    def _llm_type(self) -> str:
        return "jiyi-offline"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Only the tools' names matter. `tool_choice="none"` is obeyed; a call cannot be forced."""
        schemas = [convert_to_openai_tool(tool) for tool in tools if tool_choice != "none"]
        functions = [schema.get("function", schema) for schema in schemas]
        needed = (one for one in functions if one.get("name") != RECORD or ONLY_WAY in one.get("description", ""))
        return self.bind(tool_names=[one.get("name") for one in needed])

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, kwargs.get("tool_names", ())))])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        reply = self._reply(messages, kwargs.get("tool_names", ()))
        for piece in _PIECE.findall(reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
        calls = [
            tool_call_chunk(name=call["name"], args=json.dumps(call["args"]), id=call["id"], index=index)
            for index, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(
            message=AIMessageChunk(
                content="", tool_call_chunks=calls, response_metadata=reply.response_metadata, chunk_position="last"
            )
        )

    def _reply(self, messages: list[BaseMessage], tool_names: Sequence[str]) -> AIMessage:
        prompt = read_prompt(messages)
        response = memory_calls(prompt, tool_names) or respond(prompt, frozenset(tool_names))
        metadata = {"model_name": self.model_name}
        if isinstance(response, str):
            return AIMessage(response, response_metadata=metadata)
        ids = _fresh_ids(prompt)
        calls = [tool_call(name=call.tool, args=call.args, id=next(ids)) for call in response]
        return AIMessage("", tool_calls=calls, response_metadata=metadata)


def _fresh_ids(prompt: Prompt) -> Iterator[str]:
    """A hash chain from the conversation so far: repeatable, yet different in every round."""
    rounds = [(each.said, [call["id"] for call in each.calls]) for each in (*prompt.window, prompt.current)]
    digest = hashlib.sha256(ascii((prompt.today, rounds)).encode())
    while True:
        yield digest.hexdigest()[:_ID_LENGTH]
        digest.update(b".")
