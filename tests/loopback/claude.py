"""Anthropic's endpoint, as far as it signs its thinking together with all that came before it."""

import hashlib
import json

from tests.loopback.model import refusal
from tests.loopback.server import Response, Server


def signature(body, count):
    before = [body.get("system"), body.get("tools"), body["messages"][:count]]
    return hashlib.sha256(json.dumps(before).encode()).hexdigest()


class Claude(Server):
    """Each reply thinks first. `script` holds texts, and (tool, arguments) pairs."""

    def __init__(self):
        super().__init__()
        self.script, self.refused = [], 0

    def respond(self, request):
        body = request.body
        for at, message in enumerate(body["messages"]):
            blocks = message["content"] if isinstance(message["content"], list) else []
            if any(block["type"] == "thinking" and block["signature"] != signature(body, at) for block in blocks):
                self.refused += 1
                return refusal(
                    400, "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                )
        reply = self.script.pop(0) if self.script else "OK."
        thought = {"type": "thinking", "thinking": "Hm.", "signature": signature(body, len(body["messages"]))}
        if isinstance(reply, str):
            said, reason = {"type": "text", "text": reply}, "end_turn"
        else:
            said = {"type": "tool_use", "id": f"toolu_{len(self.requests)}", "name": reply[0], "input": reply[1]}
            reason = "tool_use"
        message = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant", "model": body["model"]}
        ending = {"stop_reason": reason, "usage": {"input_tokens": 111, "output_tokens": 7}}
        return Response({**message, "content": [thought, said], **ending})
