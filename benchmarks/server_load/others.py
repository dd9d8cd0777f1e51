"""What the server is measured with: a model that takes a second, and a proxy that only forwards."""

import asyncio
import json
import os
import re
import socket

import httpx2
from fastapi import FastAPI, Request, Response

from jiyi.server import running

MODEL_SECONDS = 1.0
TAG = re.compile(r"#u(\d+)t(\d+)")
"""Each message carries its user's number and its turn's."""
TURNS = 1000
"""A conversation's turns are numbered from a multiple of this."""


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """An HTTP message's first line and body. The load is made without a library, to leave the cores to the server."""
    head = await reader.readuntil(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: *(\d+)", head)
    return head.partition(b"\r\n")[0], await reader.readexactly(int(length[1]) if length else 0)


def answer_to(tag: str) -> str:
    return f"Noted, {tag}. I will keep that in mind, and tell me if anything about it changes."


def _before(tag: re.Match[str]) -> str:
    return f"#u{tag[1]}t{int(tag[2]) - 1}"


def run_model(listener: socket.socket) -> None:
    """It answers with the question's tag, or with CROSSED if the prompt holds words of two users.

    It answers STALE if the prompt lacks its answer to the turn before.
    """

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                _, body = await read_message(reader)
                tags = list(TAG.finditer(json.dumps(json.loads(body)["messages"])))
                text = "CROSSED" if len({tag[1] for tag in tags}) > 1 else answer_to(tags[-1][0] if tags else "")
                if tags and int(tags[-1][2]) % TURNS and answer_to(_before(tags[-1])).encode() not in body:
                    text = "STALE"
                if b"running summary" in body:
                    text = json.dumps({"summary": text, "facts": []})
                choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
                usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
                reply = json.dumps({"id": "1", "created": 0, "model": "slow", "choices": [choice], "usage": usage})
                await asyncio.sleep(MODEL_SECONDS)
                head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(reply)}\r\n\r\n"
                writer.write((head + reply).encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def forever() -> None:
        await (await asyncio.start_server(serve, sock=listener, backlog=2048)).serve_forever()

    asyncio.run(forever())


def proxy() -> FastAPI:
    """On the same libraries as the server."""
    app = FastAPI()
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    client = httpx2.AsyncClient(base_url=os.environ["MODEL_BASE_URL"], limits=limits, timeout=60)

    @app.post("/v1/chat/completions")
    async def forward(request: Request) -> Response:
        reply = await client.post("chat/completions", content=await request.body())
        return Response(reply.content, reply.status_code, media_type="application/json")

    return app


def run_proxy(listener: socket.socket, workers: int) -> None:
    running.run(proxy, listener, workers)
