"""Use the memory with no agent and no model: store, recall for a prompt of your own, and forget."""

from datetime import UTC, datetime, timedelta

from jiyi import Memory

with Memory("agent_memory") as memory:
    ming = memory.user("ming")
    spring = datetime.now(UTC) - timedelta(days=200)
    ming.add([{"role": "user", "content": "我住在郑州。备用钥匙在蓝色花盆下面。", "at": spring}], session="spring")
    ming.add([{"role": "user", "content": "我搬到杭州了。"}], session="autumn")

    print(ming.context("备用钥匙在哪里？"))
    for fact in ming.facts(history=True):
        print(fact.text, f"{fact.since:%Y-%m-%d}", "to", f"{fact.until:%Y-%m-%d}" if fact.until else "now")

    ming.forget(about="郑州")
    print(ming.messages("spring")[-1].text)
