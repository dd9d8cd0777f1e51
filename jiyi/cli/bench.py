"""`jiyi bench`: measure speed, recall and answers on this machine. The user's own store is never opened."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import open_memory
from jiyi.printing import localized
from jiyi.text.catalogue import Phrase

if TYPE_CHECKING:
    from jiyi.bench.recall import Answer
    from jiyi.bench.speed import Figure
    from jiyi.settings import Settings

group = typer.Typer(rich_markup_mode=None)

_File = Annotated[str, typer.Argument(metavar="FILE", help="A recall set: `.jsonl` or `.jsonl.gz`.")]
_VERDICTS = {True: Phrase("correct"), False: Phrase("wrong"), None: Phrase("no verdict")}


@group.callback(invoke_without_command=True)
def _bench(context: typer.Context) -> None:
    """Measure speed, recall or answers, on a scratch store. With no command, speed."""
    if context.invoked_subcommand is None:
        speed()


@group.command()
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

    figures = []
    for figure in measure(_settings(), read_set(file) if file else (), sizes or SIZES):
        figures.append(figure)
        if not as_json:
            terminal.say("".join(map(localized, _told(figure))))
    if as_json:
        terminal.say_json(figures)
    if not all(figure.met for figure in figures):
        raise typer.Exit(1)


@group.command()
def recall(file: _File, as_json: options.Json = False) -> None:
    """Score how much of a recall set's evidence is found. It needs no key."""
    from jiyi.bench.recall import score
    from jiyi.bench.sets import read_set

    scores = score(read_set(file), _settings())
    if as_json:
        terminal.say_json(scores)
        return
    found = Phrase(
        "{file}: {questions:,} questions, recall@10 {recall:.3f}, in the context {in_context:.3f}",
        file=file,
        questions=scores.questions,
        recall=scores.recall,
        in_context=scores.in_context,
    )
    terminal.say(found, end="")
    if scores.silent is not None:
        terminal.say(Phrase(", nothing recalled for {silent:.0%} of unrelated questions", silent=scores.silent), end="")
    terminal.say()
    terminal.say(Phrase("Recall@10, the share of all evidence that is in the prompt, and the prompt's mean tokens:"))
    rows = [(kind, value, scores.prompted_by_kind[kind]) for kind, value in scores.by_kind.items()]
    for kind, value, prompted in [*rows, (localized(Phrase("All")), scores.recall, scores.prompted)]:
        terminal.say(f"  {value:.3f}  {prompted.evidence:.3f}  {prompted.tokens:5,.0f}  {terminal.one_line(kind)}")


@group.command()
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

    given = []
    try:
        for each in answer(read_set(file), _settings(), limit):
            given.append(each)
            terminal.note(Phrase("Question {number}: {verdict}", number=len(given), verdict=_VERDICTS[each.correct]))
    except BaseException:
        if given:  # they were paid for
            terminal.note(Phrase("Stopped early. These figures are for the questions so far."))
            _show_answers(given, as_json)
        raise
    _show_answers(given, as_json)


def _told(figure: "Figure") -> Iterator[Phrase]:
    """The parts of a figure's line."""
    messages, value, target = figure.messages, figure.value, figure.target
    yield {
        "adding": Phrase(
            "Adding {messages:,} messages: {value:.0%} of the embedder's speed (at least {target:.0%})",
            messages=messages,
            value=value,
            target=target,
        ),
        "first_search": Phrase(
            "A new process's first search, {messages:,} messages:"
            " {value:.2f}x loading the embedder (at most {target}x)",
            messages=messages,
            value=value,
            target=target,
        ),
        "bytes": Phrase(
            "Memory, {messages:,} messages: {value:,.0f} bytes each (at most {target:,})",
            messages=messages,
            value=value,
            target=target,
        ),
        "search": Phrase(
            "A search, {messages:,} messages: {value:.2f}x embedding the query (at most {target}x)",
            messages=messages,
            value=value,
            target=target,
        ),
        "search_after_write": Phrase(
            "The same straight after a write: {value:.2f}x (at most {target}x)", value=value, target=target
        ),
    }[figure.name]
    if figure.ms:
        yield Phrase("; {ms:,.1f} ms against {floor_ms:,.1f} ms", ms=figure.ms, floor_ms=figure.floor_ms)
    if not figure.met:
        yield Phrase("  MISSED")


def _show_answers(given: Sequence["Answer"], as_json: bool) -> None:
    if as_json:
        terminal.say_json(given)
        return
    kinds = [(kind, [each for each in given if each.kind == kind]) for kind in sorted({each.kind for each in given})]
    for kind, own in [(Phrase("All"), given), *(kinds if len(kinds) > 1 else [])]:
        correct = sum(each.correct is True for each in own)
        terminal.say(
            Phrase(
                "{kind}: {correct} of {questions} correct ({share:.0%})",
                kind=kind,
                correct=correct,
                questions=len(own),
                share=correct / len(own),
            )
        )
    if count := sum(each.correct is None for each in given):
        terminal.say(Phrase("The model gave no verdict on {count}, which count as wrong.", count=count))


def _settings() -> "Settings":
    with open_memory(None) as memory:
        return memory.settings
