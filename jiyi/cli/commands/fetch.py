"""`jiyi fetch`: get the local models ahead of time."""

import typer

from jiyi.cli import terminal
from jiyi.cli.opening import open_memory
from jiyi.text.catalogue import Phrase


def fetch() -> None:
    """Download the embedding model, and the reranker if one is set."""
    from jiyi.memory.recall import embeddings
    from jiyi.memory.recall.embeddings.bar import progress_bar
    from jiyi.memory.recall.models import local_name

    with open_memory(None) as memory:
        wanted = (memory.settings.embeddings, embeddings.load), (memory.settings.reranker, embeddings.load_reranker)
    models = [(name, load) for setting, load in wanted if (name := local_name(setting))]
    if not models:
        terminal.say(Phrase("The settings name no local model, so there is nothing to fetch."))
    for name, load in models:
        with progress_bar() as progress:
            load(name, progress=progress)
        terminal.say(Phrase("{model} is ready.", model=name))


def register(app: typer.Typer) -> None:
    app.command()(fetch)
