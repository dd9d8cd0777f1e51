"""OpenAI and Anthropic at one address, for examples that build the providers' own clients and name real models."""

from dataclasses import replace

from tests.loopback.model import KEY, NAME, Model, refusal
from tests.loopback.server import Response


class Providers(Model):
    @property
    def env(self):
        return {
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
        }

    def respond(self, request):
        if request.path != "/v1/messages":
            return super().respond(replace(request, body={**request.body, "model": NAME}))
        roles = [message["role"] for message in request.body["messages"]]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return refusal(400, "Roles must alternate, and the system prompt goes in `system`.")
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.body["model"]}
        ending = {"stop_reason": "end_turn", "usage": {"input_tokens": 111, "output_tokens": 7}}
        return Response({**message, "content": [{"type": "text", "text": self.default}], **ending})
