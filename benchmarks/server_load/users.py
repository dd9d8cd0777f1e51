"""The users: each has a connection and a conversation, and waits for one answer before saying more."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from benchmarks.server_load.others import answer_to, read_message

_LINES = (
    "我住在郑州，下周要去北京开会。",
    "My sister is visiting next month, and she likes hiking.",
    "我之前说过要去哪里开会？",
    "What did I tell you about my sister?",
    "最近在学做川菜，有点难。",
    "The report for the new project is due on Friday.",
)


def line(user: int, turn: int) -> tuple[str, str]:
    """The text, and the tag in it."""
    tag = f"#u{user}t{turn}"
    return f"{_LINES[(user + turn) % len(_LINES)]} {tag}", tag


@dataclass
class Tally:
    done: list[tuple[float, float]] = field(default_factory=list)
    """When each right answer came, and how long after it was due to be asked."""
    errors: int = 0
    crossed: int = 0


class User:
    def __init__(self, number: int, key: str, url: str, path: str, first: int = 0) -> None:
        self.number, self._key, self._url, self._path = number, key, urlsplit(url), path
        self._first = first
        self.messages: list[dict[str, str]] = []
        self._line: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def talk(self, first: float, every: float, until: float, tally: Tally) -> None:
        due = first
        while max(due, time.monotonic()) < until:
            await asyncio.sleep(due - time.monotonic())
            asked = due if every else time.monotonic()
            text, tag = line(self.number, self._first + len(self.messages) // 2)
            try:
                answer = await asyncio.wait_for(self._ask(text), 60)
            except (OSError, EOFError, ValueError):
                tally.errors += 1
                break
            self.messages += [{"role": "user", "content": text}, {"role": "assistant", "content": answer}]
            if answer == answer_to(tag):
                tally.done.append((time.monotonic(), time.monotonic() - asked))
            else:
                tally.crossed += 1
            due += every
        if self._line:
            self._line[1].close()
            self._line = None

    async def _ask(self, text: str) -> str:
        is_rest = self._path == "/api/chat"
        history = [*self.messages, {"role": "user", "content": text}]
        body = json.dumps({"text": text} if is_rest else {"model": "slow", "messages": history}).encode()
        reader, writer = self._line = self._line or await asyncio.open_connection(self._url.hostname, self._url.port)
        head = f"POST {self._path} HTTP/1.1\r\nHost: {self._url.netloc}\r\nAuthorization: Bearer {self._key}\r\n"
        writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        status, sent = await read_message(reader)
        if b" 200 " not in status:
            raise ValueError(status)
        reply = json.loads(sent)
        return str(reply["text"] if is_rest else reply["choices"][0]["message"]["content"])


async def load(users: list[User], rate: float | None, seconds: float) -> tuple[Tally, float]:
    """Offer `rate` requests a second, evenly, or with None as many as are taken. Return also when it began."""
    tally, start = Tally(), time.monotonic()
    every = len(users) / rate if rate else 0
    step = (every or 1) / len(users)
    await asyncio.gather(*(user.talk(start + i * step, every, start + seconds, tally) for i, user in enumerate(users)))
    return tally, start
