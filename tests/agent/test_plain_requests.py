import asyncio

from jiyi.agent.models import configured_model
from jiyi.agent.plain_requests import with_plain_requests
from jiyi.settings import Settings
from jiyi.tools import builtin_tools


def test_the_requests_are_the_same_as_the_clients_own(model, monkeypatch):
    monkeypatch.setenv("JIYI_EXTRA_BODY", '{"enable_thinking": false}')
    usual = configured_model(Settings.from_env())
    plain = with_plain_requests(usual)
    assert plain.client is not usual.client
    for chat in (usual, plain):
        bound = chat.bind_tools(builtin_tools(Settings()))
        bound.invoke("你好")
        list(bound.stream("你好"))
        asyncio.run(bound.ainvoke("你好"))
    assert model.turns[:3] == model.turns[3:] and len(model.turns[3]["tools"]) == 4
