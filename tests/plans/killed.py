"""Plays turns in a child that gets killed. A line of input holds STORE, LEDGER, POINT and the texts, by tabs."""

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


def play(store, ledger, point, texts):
    agent = Agent(Memory(store), tools=tools(ledger, point))
    for text in texts:
        agent.ask(text, "ming", "first")


if __name__ == "__main__":
    import langchain_openai  # noqa: F401  (Loaded once, ahead of the forks.)

    for line in sys.stdin:
        store, ledger, point, *texts = line.rstrip("\n").split("\t")
        if not (child := os.fork()):
            try:
                play(store, ledger, point, texts)
            finally:
                os._exit(1)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
