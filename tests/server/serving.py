"""The real server, on a loopback port, in a thread of the test's process."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx
import openai
from uvicorn import Server

from jiyi.server import running
from jiyi.server.app import create_app
from jiyi.store.keys import Keys
from tests.loopback.model import NAME

ADMIN = "admin-key-for-the-tests"


class Served:
    def __init__(self, agent, url):
        self.agent, self.memory, self.url = agent, agent.memory, url
        self.clients = []
        self.admin = self.client(ADMIN)

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=30, verify=False))
        return self.clients[-1]

    def openai(self, key):
        self.clients.append(openai.OpenAI(base_url=f"{self.url}/v1", api_key=key, max_retries=0, timeout=30))
        return self.clients[-1]

    def key_of(self, user):
        services = self.memory._services
        return Keys(services.database).make(user, "", services.now())[1]

    def as_user(self, user):
        return self.client(self.key_of(user))

    def take_turn(self, number):
        """In the default session: an odd one through `/v1`, and an even one through REST."""
        text = f"turn {number}"
        path, body = ("/v1/chat/completions", {"messages": said(text)}) if number % 2 else ("/api/chat", {"text": text})
        return self.admin.post(path, json=body, headers={"X-Jiyi-Session": "default"})


class Chat:
    """An OpenAI client's conversation, which it sends whole with each call."""

    def __init__(self, client, session=None, **fields):
        self.client, self.fields, self.messages, self.headers = client, fields, [], {}
        self.fields["extra_headers"] = {"X-Jiyi-Session": quote(session)} if session else {}

    def say(self, content):
        self.messages.append({"role": "user", "content": content})
        return self.send()

    def send(self):
        raw = self.client.chat.completions.with_raw_response.create(model=NAME, messages=self.messages, **self.fields)
        self.headers, reply = raw.headers, raw.parse()
        parts = [chunk.choices[0].delta for chunk in reply] if self.fields.get("stream") else [reply.choices[0].message]
        text = "".join(part.content or "" for part in parts)
        calls = [made.model_dump(exclude={"index"}) for part in parts for made in part.tool_calls or ()]
        self.messages.append({"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {}))
        return text


def everything_in(user):
    """The texts of each session, the most recently active first."""
    return [[message.text for message in user.messages(session)] for session in user.sessions()]


class _Server(Server):
    async def main_loop(self):
        """Uvicorn's own looks at `should_exit` only ten times a second."""
        while not await self.on_tick(0):
            await asyncio.sleep(0.01)


@contextmanager
def serving(agent, wrap=lambda app: app, **options):
    app = wrap(create_app(agent, ADMIN, **options))
    with running.listening("127.0.0.1", 0) as listener:
        served = Served(agent, running.address(listener))
        server = _Server(running.configured(lambda: app))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield served
        finally:
            for client in served.clients:
                client.close()
            server.should_exit = True
            thread.join(40)


def until(condition):
    deadline = time.monotonic() + 30
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return outcome


def events_of(response):
    """Each server-sent event's name and data."""
    blocks = [dict(line.split(": ", 1) for line in block.splitlines()) for block in response.text.split("\n\n")]
    return [(block.get("event"), json.loads(block["data"])) for block in blocks if "data" in block]


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]
