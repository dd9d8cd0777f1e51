"""The real server, on a loopback port, in a thread of the test's process."""

import json
import threading
import time
from contextlib import contextmanager

import httpx
from uvicorn import Server

from jiyi.server import running
from jiyi.server.app import create_app
from jiyi.store.keys import Keys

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

    def key_of(self, user):
        services = self.memory._services
        return Keys(services.database).make(user, "", services.now())[1]

    def as_user(self, user):
        return self.client(self.key_of(user))


@contextmanager
def serving(agent, **options):
    app = create_app(agent, ADMIN, **options)
    with running.listening("127.0.0.1", 0) as listener:
        served = Served(agent, running.address(listener))
        server = Server(running.configured(lambda: app))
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
