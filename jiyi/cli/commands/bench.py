"""`jiyi bench`: measure speed, recall and answers on this machine. The user's own store is never opened."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_memory
from jiyi.cli.recall_labels import recall_labels

if TYPE_CHECKING:
    from jiyi.bench.recall import Answer
    from jiyi.settings import Settings

_File = Annotated[str, typer.Argument(metavar="FILE", help="A recall set: `.jsonl` or `.jsonl.gz`.")]


def _bench(context: typer.Context) -> None:
    """Measure speed, recall or answers, on a scratch store. With no command, speed."""
    if context.invoked_subcommand is None:
        speed()


def speed(
    file: Annotated[
        str | None, typer.Option("--set", metavar="FILE", help="A recall set whose texts to use, not made-up ones.")
    ] = None,
    sizes: Annotated[
        list[int] | None,
        typer.Option("--size", metavar="N", min=10, max=10**6, help="Messages to search; by default 10000 and 100000."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Time adding and searching against the embedder alone. Ends with status 1 if a target is missed."""
    from jiyi.bench.sets import read_set
    from jiyi.bench.speed import SIZES, measure

    words, figures = recall_labels(), []
    for figure in measure(_settings(), read_set(file) if file else (), sizes or SIZES):
        figures.append(figure)
        if not as_json:
            line = words[figure.name] + words["times"] * bool(figure.ms) + words["missed"] * (not figure.met)
            terminal.say(line.format_map(asdict(figure)))
    if as_json:
        terminal.say_json(figures)
    if not all(figure.met for figure in figures):
        raise typer.Exit(1)


def recall(file: _File, as_json: options.Json = False) -> None:
    """Score how much of a recall set's evidence is found. It needs no key."""
    from jiyi.bench.recall import score
    from jiyi.bench.sets import read_set

    words, scores = recall_labels(), score(read_set(file), _settings())
    if as_json:
        terminal.say_json(scores)
        return
    terminal.say((words["recall"] + words["silent"] * (scores.silent is not None)).format(file=file, **asdict(scores)))
    for kind, value in scores.by_kind.items():
        terminal.say(f"  {value:.3f}  {terminal.one_line(kind)}")


def answers(
    file: _File,
    limit: Annotated[
        int, typer.Option("--limit", metavar="N", min=1, help="Questions to ask, at two calls each.")
    ] = 50,
    as_json: options.Json = False,
) -> None:
    """Have your model answer a recall set from memory, and mark its answers against the evidence."""
    from jiyi.bench.recall import answer
    from jiyi.bench.sets import read_set

    words, given = recall_labels(), []
    try:
        for each in answer(read_set(file), _settings(), limit):
            given.append(each)
            terminal.note(words["progress"].format(number=len(given), verdict=words[str(each.correct)]))
    except BaseException:
        if given:  # they were paid for
            terminal.note(words["stopped"])
            _show_answers(given, as_json)
        raise
    _show_answers(given, as_json)


def _show_answers(given: Sequence["Answer"], as_json: bool) -> None:
    if as_json:
        terminal.say_json(given)
        return
    words = recall_labels()
    kinds = [(kind, [each for each in given if each.kind == kind]) for kind in sorted({each.kind for each in given})]
    for kind, own in [(words["all"], given), *(kinds if len(kinds) > 1 else [])]:
        correct = sum(each.correct is True for each in own)
        terminal.say(words["answers"].format(kind=kind, correct=correct, questions=len(own), share=correct / len(own)))
    if count := sum(each.correct is None for each in given):
        terminal.say(words["unjudged"].format(count=count))


def _settings() -> "Settings":
    with open_memory(None) as memory:
        return memory.settings


def register(app: typer.Typer) -> None:
    group = typer.Typer(rich_markup_mode=None)
    group.callback(invoke_without_command=True)(_bench)
    for command in (speed, recall, answers):
        group.command()(command)
    app.add_typer(group, name="bench")
