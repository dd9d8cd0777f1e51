"""Recall sets: one history a line, each with questions whose evidence is known."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt, ValidationError, model_validator

from jiyi.errors import InputError
from jiyi.memory import Memory, UserMemory
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase, placed_reason, system_reason
from jiyi.text.decoding import decode

_MAX_BYTES = 500 * 2**20


class Said(BaseModel):
    session: str = Field(min_length=1)
    at: AwareDatetime
    role: Literal["user", "assistant"]
    name: str | None = None
    content: str


class Question(BaseModel):
    text: str
    kind: str = "all"
    at: AwareDatetime
    evidence: list[NonNegativeInt] = Field(min_length=1)
    """Positions in the history's messages."""
    answer: str | int | float | None = None


class History(BaseModel):
    messages: list[Said]
    questions: list[Question]

    @model_validator(mode="after")
    def _evidence_exists(self) -> Self:
        if any(max(question.evidence) >= len(self.messages) for question in self.questions):
            raise ValueError(Phrase("a question's evidence lies past the last message"))
        return self

    def store(self, user: UserMemory) -> list[str]:
        """Add it session by session, and return the messages' ids."""
        runs = groupby(self.messages, key=lambda message: message.session)
        return [key for session, run in runs for key in user.add(map(dict, run), session=session)]


def read_set(path: str | os.PathLike[str]) -> list[History]:
    """A `.jsonl` file, gzipped or not."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(_MAX_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(Phrase("{path} cannot be read: {reason}.", path=path, reason=system_reason(error))) from None
    if len(data) > _MAX_BYTES:
        raise InputError(Phrase("{path} holds more than {most} MB. Split it.", path=path, most=_MAX_BYTES // 2**20))
    histories = []
    for number, line in enumerate(io.StringIO(decode(data), newline=None), 1):
        try:
            histories += [History.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            reason = placed_reason(error.errors()[0])
            raise InputError(
                Phrase(
                    "Line {number} of {path} is not a history of a recall set ({reason}).",
                    number=number,
                    path=path,
                    reason=reason,
                )
            ) from None
    if not any(history.questions for history in histories):
        raise InputError(Phrase("{path} holds no question.", path=path))
    return histories


class Clock:
    """It stands where it is put."""

    def __init__(self) -> None:
        self.now = datetime.now(UTC)

    def __call__(self) -> datetime:
        return self.now


@contextmanager
def scratch_memory(settings: Settings, **options: Any) -> Iterator[Memory]:
    with (
        TemporaryDirectory() as folder,
        Memory(settings=settings.model_copy(update={"store": folder, "redis_url": None}), **options) as it,
    ):
        yield it
