"""Filling a store with COPY, with the rows that jiyi itself would have written."""

import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import numpy as np
import psycopg

from jiyi import Memory
from jiyi.memory.recall.cache import analysis_stamp
from jiyi.memory.recall.embeddings.embedding import ForeignEmbedder
from jiyi.memory.recall.models import Stamped
from jiyi.memory.recall.ranking.rows import analyse
from jiyi.records import Message
from jiyi.settings import Settings
from jiyi.store import Owner
from jiyi.store.columns import digest
from jiyi.store.transaction import batches

MESSAGES = 100
"""Of each user, in one session."""
START = datetime(2026, 1, 1, tzinfo=UTC)

_HISTORIES = 40
_WORDS = 20_000
_COLUMNS = {
    "users": "id, key, name, guest, version, epoch",
    "sessions": "id, user_id, key, name, rounds, last_message, summary, summarised",
    "messages": "id, user_id, session_id, round, role, text, at, utc_offset",
    "analyses": "message_id, user_id, stamp, data",
    "vectors": "id, user_id, message_id, stamp, data",
}


class InstantEmbeddings:
    """Vectors of the default model's size at no cost. A real model's time would be in both sides of a ratio."""

    def embed_query(self, text: str) -> list[float]:
        return list(np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384).tolist())

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


@dataclass(frozen=True, slots=True)
class Said:
    """A message, and the ends of its three rows in COPY's text format."""

    text: str
    message: bytes
    analysis: bytes
    vector: bytes


def opened(url: str, cache_mb: int = 512) -> Memory:
    return Memory(url, embeddings=InstantEmbeddings(), settings=Settings(cache_mb=cache_mb, time_zone="UTC"))


def histories() -> list[list[Said]]:
    """Made-up words with Zipf's frequencies, in Latin letters or in Chinese. Users have these histories in turn."""
    chance, embedder = random.Random(1), Stamped(ForeignEmbedder(InstantEmbeddings()))
    stamp = analysis_stamp(Settings(time_zone="UTC").zone)
    latin = ["".join(chance.choices("abcdeghilmnoprstu", k=chance.randint(3, 8))) + " " for _ in range(_WORDS)]
    chinese = ["".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(2)) for _ in range(_WORDS)]
    weights = list(accumulate(1 / rank for rank in range(1, _WORDS + 1)))

    def said(words: Sequence[str], position: int) -> Said:
        text = "".join(chance.choices(words, cum_weights=weights, k=45 if position % 2 else 15)).strip()
        message = Message("assistant" if position % 2 else "user", text, START + timedelta(hours=position))
        vector = embedder.embed_query(text)
        return Said(
            text,
            f"{position // 2 + 1}\t{message.role}\t{text}\t{int(message.at.timestamp()) * 10**6}\t0\n".encode(),
            f"{stamp}\t\\\\x{analyse(message, UTC).hex()}\n".encode(),
            f"{embedder.stamp}\t\\\\x{vector.to_bytes().hex()}\n".encode(),
        )

    return [[said((latin, chinese)[n % 2], position) for position in range(MESSAGES)] for n in range(_HISTORIES)]


def history_of(user: int, made: Sequence[Sequence[Said]]) -> Sequence[Said]:
    return made[user % len(made)]


def fill(database: str, schema: str, users: Sequence[int], made: Sequence[Sequence[Said]]) -> None:
    """The users take turns, so one user's rows are spread over the whole of each table, as in a store in use."""
    with opened(f"{database}?schema={schema}") as memory:
        memory.users()

    def stored() -> Iterator[tuple[int, int, Said]]:
        for first in range(0, MESSAGES, 2):
            for place, user in enumerate(users):
                for offset in (0, 1):
                    yield first * len(users) + 2 * place + offset + 1, user, history_of(user, made)[first + offset]

    last, key = (MESSAGES - 2) * len(users) + 2, digest("s")
    rows: dict[str, Iterable[bytes]] = {
        "users": (f"{n}\t{Owner(str(n)).key}\t{n}\tf\t1\t0\n".encode() for n in users),
        "sessions": (
            f"{n}\t{n}\t{key}\ts\t{MESSAGES // 2}\t{last + 2 * i}\t\t0\n".encode() for i, n in enumerate(users)
        ),
        "messages": (b"%d\t%d\t%d\t%s" % (number, n, n, said.message) for number, n, said in stored()),
        "analyses": (b"%d\t%d\t%s" % (number, n, said.analysis) for number, n, said in stored()),
        "vectors": (b"%d\t%d\t%d\t%s" % (number, n, number, said.vector) for number, n, said in stored()),
    }

    def load(table: str) -> None:
        with psycopg.connect(database, autocommit=True) as connection:
            with connection.cursor().copy(f"COPY {schema}.{table} ({_COLUMNS[table]}) FROM STDIN") as copy:
                for batch in batches(rows[table]):
                    copy.write(b"".join(batch))
            connection.execute(f"VACUUM ANALYZE {schema}.{table}")  # as autovacuum would have by now

    with ThreadPoolExecutor(len(rows)) as pool:
        list(pool.map(load, rows))
