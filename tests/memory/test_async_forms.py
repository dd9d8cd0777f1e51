import asyncio
import inspect
import threading
from datetime import UTC, datetime

import pytest

from jiyi import JiyiError, Memory
from jiyi.memory import UserMemory
from jiyi.memory.space import SpaceMemory


@pytest.mark.parametrize("kind", [UserMemory, SpaceMemory])
def test_each_method_has_an_async_form_with_its_arguments(kind):
    methods = {name: one for name, one in vars(kind).items() if callable(one) and not name.startswith("_")}
    plain = {name for name, one in methods.items() if not inspect.iscoroutinefunction(one)} - {"turn"}
    assert {f"a{name}" for name in plain} == methods.keys() - plain - {"turn"}
    assert all(inspect.signature(methods[name]) == inspect.signature(methods[f"a{name}"]) for name in plain)


def test_the_async_forms_do_the_work_off_the_loops_thread(tmp_path):
    def clock():
        threads.add(threading.current_thread())
        return datetime.now(UTC)

    async def use(user):
        await user.aadd([{"role": "user", "content": "I live in Leeds."}], session="s")
        (hit,) = await user.asearch("Leeds", kind="fact")
        assert (await user.aforget(hit.id)).facts == 1 and await user.aprofile() == {}
        with pytest.raises(JiyiError, match="k must be"):
            await user.asearch("Leeds", k=-1)

    threads = set()
    with Memory(tmp_path, clock=clock) as memory:
        threads.clear()
        asyncio.run(use(memory.user("u")))
        assert threads and threading.current_thread() not in threads
