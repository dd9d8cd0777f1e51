"""`jiyi doctor`: what works, and what to do about the rest."""

from dataclasses import replace

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_memory
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

_STATES = {"ok": Phrase("ok"), "warning": Phrase("warning"), "failed": Phrase("failed"), "skipped": Phrase("skipped")}
_PARTS = {
    "store": Phrase("store"),
    "embedder": Phrase("embedder"),
    "key": Phrase("key"),
    "endpoint": Phrase("endpoint"),
    "tools": Phrase("tools"),
}


def doctor(store: options.Store = None, as_json: options.Json = False) -> None:
    """Check the store, the embedder, the key, the endpoint and tool calling. It asks the model one question."""
    from jiyi.cli.checkup import findings

    found = []
    with open_memory(store) as memory:
        for finding in findings(memory):
            found.append(replace(finding, detail=localized(finding.detail)))
            if not as_json:
                state, part = _STATES[finding.state], _PARTS[finding.part]
                terminal.say(Phrase("{state:<8} {part:<9} {detail}", state=state, part=part, detail=finding.detail))
    if as_json:
        terminal.say_json(found)
    if any(finding.state == "failed" for finding in found):
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(doctor)
