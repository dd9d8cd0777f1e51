import itertools

import pytest

from jiyi.tools.results import ToolError
from jiyi.tools.web import Body, Web
from tests.loopback.server import Response, Server, dead_url


class Faulty(Server):
    def respond(self, request):
        if request.path == "/hangs":
            self.closing.wait()
        if request.path == "/floods":
            return Response(chunks=itertools.repeat(b" " * 65536))
        return Response(chunks=self._drips() if request.path == "/drips" else self._drops())

    def _drips(self):
        while not self.closing.wait(0.02):
            yield b" "

    def _drops(self):
        yield b"{"
        raise ConnectionError


@pytest.mark.parametrize(
    ("path", "patience", "words"),
    [
        ("/hangs", 0.2, "did not answer within 0.2 seconds"),
        ("/drips", 0.2, "did not answer within 0.2 seconds"),
        ("/floods", 30, "could not be read"),
        ("/drops", 30, "could not be reached"),
    ],
)
def test_a_reply_that_never_ends_is_given_up(client, path, patience, words):
    web = Web(client, patience)
    with Faulty() as server, pytest.raises(ToolError, match=words):
        web.get("Service", server.url + path, {}, Body, web.deadline())


def test_nothing_is_asked_once_the_time_is_spent(client, meteo):
    web = Web(client, 0)
    with pytest.raises(ToolError, match="did not answer"):
        web.get("Service", meteo.url, {}, Body, web.deadline())
    assert not meteo.requests


def test_a_proxy_setting_that_httpx_refuses_is_an_ordinary_failure(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", dead_url().replace("http", "socks"))
    web = Web()
    with pytest.raises(ToolError, match="network or proxy"):
        web.get("Service", dead_url(), {}, Body, web.deadline())
