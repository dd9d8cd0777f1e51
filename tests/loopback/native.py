"""Providers' own APIs, which play a `Model`'s script. Each thinks before it calls a tool, and wants that back."""

import json
from dataclasses import replace

from tests.loopback.model import KEY, NAME, Model, refusal
from tests.loopback.server import Response

SIGNATURE = "c2lnbmVk"


def _stream(events, *, named=True):
    lines = ((f"event: {one['type']}\n" if named else "") + f"data: {json.dumps(one)}\n\n" for one in events)
    return Response(chunks=(line.encode() for line in lines))


class _Native(Model):
    """It takes chat completions too, at `COMPATIBLE`."""

    def respond(self, request):
        if request.path == f"{self.COMPATIBLE}/chat/completions":
            return super().respond(replace(request, path="/v1/chat/completions"))
        if fault := self.fault(request):
            return fault
        reply = self.next_reply(request.body)
        return reply if isinstance(reply, Response) else self.written(reply, request)

    def prompt(self, index=-1):
        return json.dumps(self.turns[index], ensure_ascii=False)


class Claude(_Native):
    COMPATIBLE = "/v1"

    @property
    def env(self):
        return {"MODEL_NAME": f"anthropic:{NAME}", "ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def fault(self, request):
        def error(status, kind, message):
            return Response({"type": "error", "error": {"type": kind, "message": message}}, status)

        body = request.body
        if (key := request.headers.get("x-api-key") or request.headers["authorization"].removeprefix("Bearer ")) != KEY:
            return error(401, "authentication_error", f"invalid x-api-key {key}")
        if (request.path, body["model"]) != ("/v1/messages", NAME):
            return error(404, "not_found_error", f"model: {body['model']}")
        if "temperature" in body:
            return error(400, "invalid_request_error", "`temperature` is deprecated for this model.")
        *earlier, last = body["messages"]
        if "tool_result" in str(last) and earlier[-1]["content"][0].get("signature") != SIGNATURE:
            return error(400, "invalid_request_error", "Expected `thinking`, but found `tool_use`.")
        return None

    def written(self, say, request):
        blocks = [{"type": "thinking", "thinking": "Private thoughts.", "signature": SIGNATURE}]
        blocks += [{"type": "text", "text": say.text}] if say.text else []
        blocks += ({"type": "tool_use", "id": f"toolu_{next(self._ids)}", "name": n, "input": a} for n, a in say.calls)
        ending = {"stop_reason": "tool_use" if say.calls else "end_turn"}
        usage = {"usage": {"input_tokens": 111, "output_tokens": 7}}
        message = {"id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant", "model": NAME} | usage
        if not request.body.get("stream"):
            return Response(message | ending | {"content": blocks})
        events = [{"type": "message_start", "message": message | {"content": []}}]
        for index, block in enumerate(blocks):
            texts = [name for name in ("thinking", "signature", "text") if name in block]
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
            start = block | (dict.fromkeys(texts, "") or {"input": {}})
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            for delta in deltas or [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]:
                events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        end = [{"type": "message_delta", "delta": ending} | usage, {"type": "message_stop"}]
        return _stream(events + end * (say.break_after is None))


class Gemini(_Native):
    COMPATIBLE = "/v1beta/openai"

    @property
    def env(self):
        return {"MODEL_NAME": f"google_genai:{NAME}", "GOOGLE_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url}

    def fault(self, request):
        def error(code, status, message):
            return Response({"error": {"code": code, "status": status, "message": message}}, code)

        if request.headers.get("x-goog-api-key") != KEY:
            return error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.")
        if not request.path.startswith(f"/v1beta/models/{NAME}:"):
            return error(404, "NOT_FOUND", "The model is not found for API version v1beta.")
        *earlier, last = request.body["contents"]
        if "functionResponse" in str(last) and SIGNATURE not in str(earlier[-1]):
            return error(400, "INVALID_ARGUMENT", "Function call is missing a thought_signature.")
        return None

    def written(self, say, request):
        calls = [{"functionCall": {"name": name, "args": args}} for name, args in say.calls]
        calls[:1] = [first | {"thoughtSignature": SIGNATURE} for first in calls[:1]]
        parts = [{"text": "Private thoughts.", "thought": True}, *([{"text": say.text}] if say.text else []), *calls]
        usage = {"usageMetadata": {"promptTokenCount": 111, "candidatesTokenCount": 7, "totalTokenCount": 118}}

        def reply(parts, **ending):
            return {"candidates": [{"content": {"role": "model", "parts": parts}, **ending}], "modelVersion": NAME}

        if ":stream" not in request.path:
            return Response(reply(parts, finishReason="STOP") | usage)
        end = [reply([{"text": ""}], finishReason="STOP") | usage] * (say.break_after is None)
        return _stream([*(reply([part]) for part in parts), *end], named=False)


class OpenAI(_Native):
    """The Responses API. It has stored nothing, so an item that it is only told the id of is not found."""

    COMPATIBLE = "/v1"

    @property
    def env(self):
        return super().env | {"JIYI_RESPONSES_API": "1"}

    def fault(self, request):
        body = request.body
        if (key := request.headers.get("api-key") or request.headers["authorization"].removeprefix("Bearer ")) != KEY:
            return refusal(401, f"Incorrect API key provided: {key}.")
        if not request.path.endswith("/responses") or body["model"] != NAME:
            return refusal(404, f"The model `{body['model']}` does not exist.")
        if "previous_response_id" in body or "messages" in body:
            return refusal(400, "Previous response not found.")
        called = set()
        for item in body["input"]:
            parts = item["content"] if isinstance(item.get("content"), list) else ()
            if any(part["type"] in ("text", "image_url") for part in parts):
                return refusal(400, "Invalid value: supported values are 'input_text' and 'input_image'.")
            if item.get("type") == "reasoning" and item.get("encrypted_content") != SIGNATURE:
                return refusal(404, "Item not found. Items are not persisted when `store` is set to false.")
            if item.get("type") == "function_call_output" and item["call_id"] not in called:
                return refusal(400, "No tool call found for function call output.")
            called.add(item.get("call_id"))
        return None

    def written(self, say, request):
        items = [{"type": "reasoning", "summary": [], "encrypted_content": SIGNATURE}, *say.extra.get("items", ())]
        part = {"type": "output_text", "text": say.text, "annotations": []}
        items += [{"type": "message", "role": "assistant", "content": [part]}] if say.text else []
        for name, args in say.calls:
            call = {"call_id": f"call_{next(self._ids)}", "name": name, "arguments": json.dumps(args)}
            items.append({"type": "function_call", **call})
        items = [item | {"id": f"item_{next(self._ids)}", "status": "completed"} for item in items]
        head = {"id": f"resp_{next(self._ids)}", "object": "response", "created_at": 0, "model": NAME, "error": None}
        usage = {"input_tokens": 111, "output_tokens": 7, "total_tokens": 118}
        response = head | {"status": "completed", "output": items, "usage": usage}
        if not request.body.get("stream"):
            return Response(response)
        events = [("created", {"response": head | {"status": "in_progress", "output": []}})]
        for index, item in enumerate(items):
            place = {"output_index": index, "item_id": item["id"]}
            emptied = {name: item[name][:0] for name in ("content", "arguments", "encrypted_content") if name in item}
            events.append(("output_item.added", {"output_index": index, "item": item | emptied}))
            if "content" in item:
                events.append(("content_part.added", place | {"content_index": 0, "part": part | {"text": ""}}))
                events.append(("output_text.delta", place | {"content_index": 0, "delta": say.text}))
            if "arguments" in item:
                events.append(("function_call_arguments.delta", place | {"delta": item["arguments"]}))
            events.append(("output_item.done", {"output_index": index, "item": item}))
        events += [("completed", {"response": response})] * (say.break_after is None)
        return _stream({"type": f"response.{kind}", "sequence_number": n, **e} for n, (kind, e) in enumerate(events))


class Azure(OpenAI):
    COMPATIBLE = "/openai/v1"

    @property
    def env(self):
        return {"MODEL_NAME": f"azure_openai:{NAME}", "AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": self.url}

    def respond(self, request):
        if not request.path.startswith("/openai/deployments/"):
            return super().respond(request)
        if request.path != f"/openai/deployments/{NAME}/chat/completions" or "api-version" not in request.query:
            return refusal(404, "The API deployment for this resource does not exist.")
        if "store" in request.body and request.query["api-version"] < "2024-10":
            return refusal(400, "Unrecognized request argument supplied: store")
        body = {name: value for name, value in request.body.items() if name != "store"}
        headers = {"authorization": request.headers["api-key"]}
        return super().respond(replace(request, path=f"{self.COMPATIBLE}/chat/completions", body=body, headers=headers))
