"""Where the providers that speak OpenAI's chat completions depart from it. The agent and /v1 both read them here."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

Fields = dict[str, Any]

MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
"""What reading JSON of another shape raises."""
EXTRAS = "provider_extras"
"""The field under which an answer's `Extras` travel."""

_WANTED_BACK = ("reasoning", "thinking", "thought", "signature", "encrypted", "extra_content", "provider_specific")
"""Parts of the names of a message's fields. Any other may be one that its provider sends and then refuses to take."""
_CALL_FIELDS = ("index", "id", "type", "function", "custom")
_GROWING = ("text", "summary", "thinking", "signature")
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def reason_in(body: object, depth: int = 0) -> str:
    """A reason may lie in a list, or under `error` or `detail`. OpenAI's client looks only in OpenAI's place."""
    if isinstance(body, str):
        return body
    if isinstance(body, dict):
        # OpenRouter's own message says only that the provider failed.
        raw = body["metadata"].get("raw") if isinstance(body.get("metadata"), dict) else None
        body = [raw, *(body.get(name) for name in ("message", "msg", "error", "detail"))]
    reasons = (reason_in(part, depth + 1) for part in body) if isinstance(body, list) and depth < 5 else ()
    return next(filter(None, reasons), "")


class CallNumbers:
    """Which call each streamed piece belongs to. Its `index` may be missing or always 0, so a new id starts a call."""

    def __init__(self) -> None:
        self._calls: list[tuple[object, object]] = []

    def of(self, piece: Mapping[str, Any]) -> int:
        index, id = piece.get("index"), piece.get("id")
        is_named = bool((piece.get("function") or {}).get("name"))
        for number, (its_index, its_id) in reversed(list(enumerate(self._calls))):
            if index is None:
                is_same = id == its_id if id else not is_named
            else:  # Some give each piece of one call another id, but name the function only once.
                is_same = index == its_index and (not id or not its_id or id == its_id or not is_named)
            if is_same:
                return number
        self._calls.append((index, id))
        return len(self._calls) - 1


def wanted_back(message: Mapping[str, Any]) -> Fields:
    """The fields that a provider has added to its answer, and may want to see again, such as its reasoning."""
    named = ((name, value) for name, value in message.items() if any(part in name for part in _WANTED_BACK))
    return {name: value for name, value in named if value is not None}


class Extras:
    """Gathers those fields, and the ones on each tool call, from a whole message or from the pieces of a stream."""

    def __init__(self) -> None:
        self._message: Fields = {}
        self._calls: list[Fields] = []

    def add(self, part: Mapping[str, Any], numbers: Sequence[int] | None = None) -> "Extras":
        """`numbers` say which calls the pieces belong to. A whole message needs none."""
        for name, value in wanted_back(part).items():
            self._message[name] = _joined(self._message.get(name), value)
        pieces = part.get("tool_calls") or ()
        for number, piece in zip(numbers or range(len(pieces)), pieces, strict=True):
            self._calls += ({} for _ in range(len(self._calls), number + 1))
            self._calls[number] |= {name: value for name, value in piece.items() if value and name not in _CALL_FIELDS}
        return self

    @property
    def found(self) -> Fields:
        """For `with_extras`; empty if there are none."""
        return self._message | ({"tool_calls": self._calls} if any(self._calls) else {})


def with_extras(message: Fields, extras: Mapping[str, Any]) -> Fields:
    added = [*extras.get("tool_calls", ())]
    calls = [(added[n] if n < len(added) else {}) | call for n, call in enumerate(message.get("tool_calls") or ())]
    return wanted_back(extras) | message | ({"tool_calls": calls} if calls else {})


def signed(messages: Sequence[Fields]) -> list[Fields]:
    """Gemini refuses a call that it did not sign, such as a plan's, unless it bears the mark that Google names."""
    return [with_extras(message, {"tool_calls": [_UNSIGNED]}) for message in messages]


def _joined(earlier: Any, piece: Any) -> Any:
    if isinstance(earlier, str) and isinstance(piece, str):
        return earlier + piece
    if not isinstance(piece, list):
        return piece
    blocks = [*earlier] if isinstance(earlier, list) else []
    # OpenRouter streams one block of reasoning in pieces, and its signature is of the whole.
    if blocks and piece and _goes_on(blocks[-1], piece[0]):
        first, *piece = piece
        grown = {name: (blocks[-1].get(name) or "") + first[name] for name in _GROWING if first.get(name)}
        blocks[-1] = first | blocks[-1] | grown
    return blocks + piece


def _goes_on(block: Any, piece: Any) -> bool:
    if not (isinstance(block, dict) and isinstance(piece, dict)) or block.get("signature"):
        return False
    is_alike = all(block.get(name) == piece.get(name) for name in ("type", "index"))
    return is_alike and any(isinstance(piece.get(name), str) for name in _GROWING)


class StreamMender:
    """Rewrites a stream so that LangChain reads it rightly: calls are numbered, and a last event holds the extras."""

    def __init__(self) -> None:
        self._numbers, self._extras = CallNumbers(), Extras()
        self._rest = b""
        self._labels: set[tuple[int, object]] = set()
        self._has_reason = self._has_ended = False

    def feed(self, data: bytes) -> bytes:
        *lines, self._rest = (self._rest + data).split(b"\n")
        return b"".join(map(self._mended, lines))

    def end(self) -> bytes:
        """The last event may lack its blank line."""
        return self.feed(b"\n\n") + (self._last_event() if self._has_reason else b"")

    def _mended(self, line: bytes) -> bytes:
        data = line[5:].strip() if line.startswith(b"data:") else b""
        if data == b"[DONE]":
            return self._last_event() + line + b"\n"
        with suppress(*MISSHAPEN):  # The client says what is wrong with it.
            sent = json.loads(data)
            choice = sent["choices"][0]
            self._has_reason |= bool(choice.get("finish_reason"))
            pieces = choice["delta"].get("tool_calls") or ()
            numbers = [self._numbers.of(piece) for piece in pieces]
            self._extras.add(choice["delta"], numbers)
            for number, piece in zip(numbers, pieces, strict=True):
                self._renumber(piece, number)
            line = b"data: " + json.dumps(sent).encode() if pieces else line
        return line + b"\n"

    def _renumber(self, piece: Fields, number: int) -> None:
        """LangChain would take a second id for another call, and join a name that is given twice."""
        piece |= {"index": number, "function": piece.get("function") or {}}
        for holder, label in ((piece, "id"), (piece["function"], "name")):
            if (number, label) in self._labels:
                holder.pop(label, None)
            elif holder.get(label):
                self._labels.add((number, label))

    def _last_event(self) -> bytes:
        """`[DONE]` is an end, even if no reason for it was given."""
        if self._has_ended:
            return b""
        self._has_ended = True
        delta = {"role": "assistant", EXTRAS: self._extras.found}
        choice = {"index": 0, "delta": delta, "finish_reason": None if self._has_reason else "stop"}
        return b"data: " + json.dumps({"choices": [choice]}).encode() + b"\n\n"
