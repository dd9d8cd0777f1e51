"""Taking out the `<think>` block that some models put ahead of their answer."""

_OPEN, _CLOSE = "<think>", "</think>"


def without_reasoning(text: str) -> str:
    """The answer alone. Some chat templates open the block themselves, so a closing tag is enough to end one."""
    before, closed, after = text.partition(_CLOSE)
    if closed and _OPEN not in before and (not before or before.endswith("\n") or after.startswith("\n")):
        text = after
    stream = ReasoningFilter()
    return (stream.feed(text) + stream.finish()).strip()


class ReasoningFilter:
    """Passes on a streamed answer, less its leading blocks. A tag later in the answer is the answer's own text."""

    def __init__(self) -> None:
        self._held = ""
        self._thinking = self._answering = False

    def feed(self, piece: str) -> str:
        if self._answering:
            return piece
        self._held += piece
        while True:
            if self._thinking:
                _, closed, after = self._held.partition(_CLOSE)
                if not closed:
                    self._held = self._held[-len(_CLOSE) :]
                    return ""
                self._held, self._thinking = after, False
            self._held = self._held.lstrip()
            if self._held.startswith(_OPEN):
                self._held, self._thinking = self._held[len(_OPEN) :], True
            elif _OPEN.startswith(self._held):
                return ""
            else:
                self._answering = True
                return self._held

    def finish(self) -> str:
        """What was held back because it might have become a tag."""
        return "" if self._thinking or self._answering else self._held
