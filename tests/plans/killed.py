"""Run with STORE, LEDGER, POINT and texts, it prints its process id and plays those turns until it gets killed."""

import os
import signal
import sys
from pathlib import Path

from jiyi import Agent, Memory


def tools(ledger, point=None):
    """Each writes its effect to the ledger. At `before KEY` or `after KEY` the process gets SIGKILL."""

    def work(key):
        for moment in ("before", "after"):
            if point == f"{moment} {key}":
                os.kill(os.getpid(), signal.SIGKILL)
            if moment == "before":
                with Path(ledger).open("a") as file:
                    file.write(key + "\n")
        return key.upper()

    def look_up(key: str) -> str:
        """Look a key up."""
        return work(key)

    def send(text: str) -> str:
        """Send a text."""
        return work(text)

    send.metadata = {"confirm": True}
    return [look_up, send]


if __name__ == "__main__":
    print(os.getpid(), flush=True)
    store, ledger, point, *texts = sys.argv[1:]
    agent = Agent(Memory(store), tools=tools(ledger, point))
    for text in texts:
        agent.ask(text, "ming", "first")
