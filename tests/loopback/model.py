"""An OpenAI-compatible endpoint that plays a script, and refuses what real providers refuse."""

import itertools
import json
from collections import deque
from dataclasses import dataclass, field

from tests.loopback.server import Response, Server

KEY = "sk-loopback-0123456789"
NAME, CHEAP = "loopback-1", "loopback-mini"
SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}


@dataclass
class Say:
    """One reply. `calls` are (name, arguments) pairs. A stream breaks off after `break_after` pieces.

    `extra` is added to the message, and `signature` to its first call. `pieces` turns the calls into a stream's deltas.
    """

    text: str | None = ""
    calls: list = field(default_factory=list)
    extra: dict = field(default_factory=dict)
    break_after: int | None = None
    before_piece: object = None
    signature: dict = field(default_factory=dict)
    pieces: object = None
    reason: str | None = ""


def call(name, **arguments):
    return Say(None, [(name, arguments)])


def in_pieces(index):
    """Stream each call's name and then its arguments in halves. `index` gives a piece its place, from the call's."""

    def pieces(calls):
        for number, made in enumerate(calls):
            arguments = made["function"]["arguments"]
            yield {"tool_calls": [made | {"function": made["function"] | {"arguments": ""}} | index(number, made)]}
            for half in (arguments[:4], arguments[4:]):
                yield {"tool_calls": [{"function": {"arguments": half}} | index(number, made)]}

    return pieces


NUMBERINGS = {
    "counted": in_pieces(lambda number, _: {"index": number}),
    "from one": in_pieces(lambda number, _: {"index": number + 1}),
    "missing": in_pieces(lambda *_: {}),
    "null, with empty ids": lambda calls: (
        {"tool_calls": [{"id": "", **part["tool_calls"][0], "index": None}]} for part in in_pieces(lambda *_: {})(calls)
    ),
    "always 0": in_pieces(lambda *_: {"index": 0}),
    "ids alone": in_pieces(lambda _, made: {"id": made["id"]}),
    "interleaved": lambda calls: (
        parts[at] for parts in [[*in_pieces(lambda number, _: {"index": number})(calls)]] for at in (0, 3, 1, 4, 5, 2)
    ),
    "all at once": lambda calls: [{"tool_calls": calls}],
}
"""The ways in which providers stream two calls."""


def wants_reasoning(body):
    """DeepSeek's refusal."""
    lacks = any("tool_calls" in message and "reasoning_content" not in message for message in body["messages"])
    is_thinking = body.get("thinking") != {"type": "disabled"}
    return lacks and is_thinking and refusal(400, "The `reasoning_content` in the thinking mode must be passed back.")


def wants_signatures(body):
    """Gemini's, for the calls since the user last spoke."""
    steps = itertools.takewhile(lambda message: message["role"] != "user", reversed(body["messages"]))
    lacks = any("extra_content" not in step["tool_calls"][0] for step in steps if "tool_calls" in step)
    error = {"code": 400, "message": "Function call is missing a thought_signature.", "status": "INVALID_ARGUMENT"}
    return lacks and Response([{"error": error}], 400)


def refusal(status, message, code=None):
    return Response({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


def is_background(body):
    """Whether memory, not a turn, made this request."""
    instructions = body.get("system") or body.get("systemInstruction") or (body.get("messages") or body.get("input"))[0]
    return "running summary" in str(instructions)


class Model(Server):
    """Turns take replies from `script`, and memory's background calls from `background`, then a default each.

    A reply is text, a `Say`, a `Response`, or a function from the request's body to one of those.
    """

    def __init__(self):
        super().__init__()
        self.script, self.background = deque(), deque()
        self.default, self.default_background = "OK.", "A summary."
        self.key = KEY
        self.refuse = lambda body: None
        self._ids = itertools.count()

    @property
    def env(self):
        return {"OPENAI_API_KEY": KEY, "MODEL_NAME": NAME, "MODEL_BASE_URL": f"{self.url}/v1"}

    @property
    def turns(self):
        return [request.body for request in self.requests if not is_background(request.body)]

    @property
    def background_calls(self):
        return [request.body for request in self.requests if is_background(request.body)]

    def prompt(self, index=-1):
        """All that the model was shown in one call of a turn, as one text."""
        return "\n".join(str(message["content"] or "") for message in self.turns[index]["messages"])

    def respond(self, request):
        body = request.body
        if request.path != "/v1/chat/completions":
            return Response(b"404 page not found", 404)
        sent = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and sent != self.key:
            return refusal(401, f"Incorrect API key provided: {sent}.\nSee your account.", "invalid_api_key")
        if body["model"] not in (NAME, CHEAP):
            return refusal(404, f"The model `{body['model']}` does not exist.", "model_not_found")
        if fault := shape_fault(body):
            return refusal(400, fault)
        if refused := self.refuse(body):
            return refused
        reply = self.next_reply(body)
        return reply if isinstance(reply, Response) else self._completion(reply, body)

    def next_reply(self, body):
        queued, default = (
            (self.background, self.default_background) if is_background(body) else (self.script, self.default)
        )
        reply = queued.popleft() if queued else default
        reply = reply(body) if callable(reply) else reply
        return Say(reply) if isinstance(reply, str) else reply

    def _completion(self, say, body):
        calls = [
            {
                "id": f"call{next(self._ids):05d}",
                "type": "function",
                "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
            }
            for name, given in say.calls
        ]
        calls[:1] = [first | say.signature for first in calls[:1]]
        head = {"id": f"chatcmpl-{next(self._ids)}", "created": 0, "model": NAME}
        usage = {"prompt_tokens": 111, "completion_tokens": 7, "total_tokens": 118}
        reason = say.reason if say.reason != "" else "tool_calls" if calls else "stop"
        if body.get("stream"):
            return Response(chunks=_events(say, calls, head, reason, "stream_options" in body and usage))
        message = {"role": "assistant", "content": say.text, **say.extra, **({"tool_calls": calls} if calls else {})}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return Response({**head, "object": "chat.completion", "choices": [choice], "usage": usage})


def _events(say, calls, head, reason, usage):
    def event(choices, **fields):
        chunk = {**head, "object": "chat.completion.chunk", "choices": choices, **fields}
        return f"data: {json.dumps(chunk)}\n\n".encode()

    def delta(fields, finish=None):
        return event([{"index": 0, "delta": fields, "finish_reason": finish}])

    yield delta({"role": "assistant", "content": "", **say.extra})
    text = say.text or ""
    for count, start in enumerate(range(0, len(text), 3)):
        if count == say.break_after:
            return
        if say.before_piece:
            say.before_piece(count)
        yield delta({"content": text[start : start + 3]})
    whole = ({"tool_calls": [{"index": index, **made}]} for index, made in enumerate(calls))
    yield from map(delta, say.pieces(calls) if say.pieces else whole)
    yield delta({}, reason)
    if usage:
        yield event([], usage=usage)
    yield b"data: [DONE]\n\n"


def shape_fault(body):
    """Why the strictest chat templates and gateways would refuse this request, if they would."""
    messages = body["messages"]
    if any(message["role"] == "system" for message in messages[1:]):
        return "System message must be at the beginning."
    if "store" in body:
        return 'Invalid JSON payload received. Unknown name "store": Cannot find field.'
    if body.get("tool_choice") not in (None, "auto", "none"):
        return "tool_choice is not supported."
    if any(tool["function"]["name"] == "search" for tool in body.get("tools", [])):
        return "Tool names are not allowed to be [search]."
    last, unanswered = "assistant", []
    for message in messages[messages[0]["role"] == "system" :]:
        role = message["role"]
        if role == "tool":
            if message["tool_call_id"] not in unanswered:
                return "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            return "An assistant message with 'tool_calls' must be followed by tool messages."
        elif (role == "user") != (last == "assistant"):
            return "Conversation roles must alternate user/assistant/user/assistant."
        elif not (message["content"] or message.get("tool_calls")):
            return "Message content must not be empty."
        unanswered += [made["id"] for made in message.get("tool_calls", [])]
        if any(len(made) != 9 or not made.isalnum() for made in unanswered):
            return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
        last = role
    return None if last != "assistant" and not unanswered else "No user query found in messages."
