"""The Responses API, as a translation around the relay.

The relay sees a chat completion. An endpoint that has this API is sent the client's own request with the memory in it,
and any other is sent that completion.
"""

import base64
import secrets
from typing import Any

from pydantic import Field

from jiyi.agent.dialects import Fields
from jiyi.errors import InputError
from jiyi.memory import client_history, prompt
from jiyi.memory.services import Handle
from jiyi.server.compatible.messages import Asking, Completion, Overheard
from jiyi.server.compatible.relay import Api
from jiyi.server.compatible.responses.answers import OverheardResponse, Writer
from jiyi.server.compatible.responses.requests import InputItem, as_chat_fields, as_items, as_messages
from jiyi.text.catalogue import Phrase

_ID = "resp_jiyi_"
"""An id goes on with a random part and the session, which is all that is needed to go on from it."""


class ResponseRequest(Asking):
    input: str | list[InputItem] = Field(min_length=1)
    instructions: str | None = None
    previous_response_id: str | None = Field(default=None, description="Go on at the end of that response's session.")
    tool_choice: str | dict[str, Any] | None = None
    text: dict[str, Any] | None = None
    reasoning: dict[str, Any] | None = None

    @property
    def items(self) -> list[Fields]:
        if isinstance(self.input, str):
            return [{"role": "user", "content": self.input}]
        return [item.model_dump(exclude_unset=True) for item in self.input]

    @property
    def session(self) -> str | None:
        if not (id := self.previous_response_id):
            return None
        try:
            session = base64.urlsafe_b64decode(id.removeprefix(_ID).partition("_")[2] + "==").decode(errors="strict")
        except ValueError:
            session = ""
        if not (session and id.startswith(_ID)):
            raise InputError(_unknown_response())
        return session


class Responses(Api):
    def __init__(self, body: ResponseRequest, *, is_native: bool) -> None:
        self._body, self._is_native = body, is_native
        self._fields = body.model_dump(exclude_unset=True, exclude={"input"})
        for field in ("conversation", "background"):
            if self._fields.get(field):
                raise InputError(Phrase("`{field}` is not supported, since the provider would keep it.", field=field))

    def completion(self, user: Handle, session: str | None) -> Completion:
        """The request as the relay reads it."""
        body = self._body
        messages = as_messages(body.items, is_native=self._is_native)
        if body.previous_response_id and session and messages and messages[0]["role"] == "tool":
            if not (earlier := client_history.round_up_to_call(user, session, messages[0]["tool_call_id"])):
                raise InputError(_unknown_response())
            messages[:0] = map(prompt.as_openai, earlier)
        if not messages:
            raise InputError(Phrase("`input` holds no message."))
        if body.instructions:
            messages.insert(0, {"role": "system", "content": body.instructions})
        fields = (
            body.model_dump(include={"model", "stream", "tools"}) if self._is_native else as_chat_fields(self._fields)
        )
        if self._is_native:
            fields["response_format"] = (body.text or {}).get("format")
        usage = {"stream_options": {"include_usage": True}} if body.stream else {}
        return Completion.model_validate(fields | usage | {"messages": messages})

    def request(self, sent: Fields) -> tuple[Fields, str]:
        if not self._is_native:
            return super().request(sent)
        fields = {k: v for k, v in self._fields.items() if k not in ("instructions", "previous_response_id")}
        # Unless told not to, the provider keeps the prompt with its memory, where no forgetting reaches.
        kept = {"store": fields.get("store") or False}
        chosen = {name: sent[name] for name in ("model", "tool_choice") if name in sent}
        return fields | kept | chosen | {"input": as_items(sent["messages"])}, "responses"

    def listener(self) -> Overheard:
        return OverheardResponse()

    def begin(self, session: str | None, model: str) -> None:
        place = base64.urlsafe_b64encode((session or "").encode(errors="replace")).decode().rstrip("=")
        self._writer = Writer(f"{_ID}{secrets.token_hex(12)}_{place}", model, self._fields)

    def whole(self, body: bytes) -> bytes:
        return self._writer.whole(body)

    def event(self, part: bytes) -> bytes:
        return self._writer.event(part)

    def end(self) -> bytes:
        return self._writer.end()


def _unknown_response() -> Phrase:
    return Phrase("The previous response is not stored here. Send the whole conversation as `input`.")
