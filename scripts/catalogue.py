"""Bring the Chinese catalogue into step with the source, and name what is left to do: `make catalogue`."""

import ast
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from jiyi.text.catalogue import CATALOGUE

ROOT = Path(__file__).parent.parent
HEADER = r"""# jiyi in Chinese. `make catalogue` adds and removes entries; you write each msgstr.
msgid ""
msgstr ""
"Language: zh_Hans\n"
"Content-Type: text/plain; charset=utf-8\n"

"""


def sources() -> list[Path]:
    return sorted([*ROOT.glob("*.py"), *ROOT.glob("jiyi/**/*.py")])


def phrases_in(paths: Iterable[Path]) -> Catalog:
    """Every `Phrase(...)`. Babel's own extractor cannot tell whether a call gives the values that it needs."""
    found = Catalog()
    for path in paths:
        source = path.read_text("utf-8")
        for node in ast.walk(ast.parse(source)) if "Phrase(" in source else ():
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "Phrase":
                template, context = _literals(node, f"{path}:{node.lineno}")
                found.add(template, context=context)
    return found


def problems(phrases: Catalog, catalogue: Catalog) -> Iterator[str]:
    wanted, entries = ({(one.context, str(one.id)): one for one in each if one.id} for each in (phrases, catalogue))
    yield from (f"Missing: {key[1]!r}" for key in wanted if key not in entries)
    for key, entry in entries.items():
        if key not in wanted:
            yield f"No longer in the source: {entry.id!r}"
        elif not entry.string:
            yield f"Not translated: {entry.id!r}"
        elif entry.fuzzy:
            yield f"Reworded, so check its translation and delete its `fuzzy` mark: {entry.id!r}"
        elif _placeholders(str(entry.id)) != _placeholders(str(entry.string)):
            yield f"Its translation has other placeholders: {entry.id!r}"


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def update(path: Path, phrases: Catalog) -> None:
    """Sorted, and with no dates or line numbers, so that the file changes only where a phrase does."""
    catalogue = read(path)
    catalogue.update(phrases, update_creation_date=False)
    for entry in catalogue:
        entry.flags &= {"fuzzy"}  # Babel guesses at `python-format` from any percent sign.
    with path.open("wb") as file:
        file.write(HEADER.encode())
        write_po(file, catalogue, width=0, no_location=True, omit_header=True, sort_output=True, ignore_obsolete=True)


def _literals(call: ast.Call, place: str) -> tuple[str, str | None]:
    texts = [one.value for one in call.args if isinstance(one, ast.Constant) and isinstance(one.value, str)]
    if not texts or len(texts) != len(call.args):
        raise ValueError(f"{place}: a Phrase takes literal text, not an f-string or a variable.")
    if {name for name, *_ in _placeholders(texts[0])} != {keyword.arg for keyword in call.keywords}:
        raise ValueError(f"{place}: a Phrase takes one keyword for each placeholder.")
    return texts[0], texts[1] if texts[1:] else None


def _placeholders(template: str) -> set[tuple[str, str, str | None]]:
    """Each with its format. A column's width does not count, since it differs between languages."""
    fields = ((name, spec or "", how) for _, name, spec, how in Formatter().parse(template) if name is not None)
    return {(name, "" if spec.startswith("<") else spec, how) for name, spec, how in fields}


def main() -> int:
    phrases = phrases_in(sources())
    update(CATALOGUE, phrases)
    left = list(problems(phrases, read(CATALOGUE)))
    print(*left, f"Entries of {CATALOGUE.relative_to(ROOT)} that need work: {len(left)}.", sep="\n")
    return int(bool(left))


if __name__ == "__main__":
    sys.exit(main())
