"""Reading the tables of model-labelled sentences, and judging the rules by them.

A line is `messages => expectations`. Messages are parted by ` >> ` and expectations by `; `:
`key=value` (a current fact), `kind~words` (a current fact of that kind holds the words), `!key` (no such fact),
`-words` (no fact holds them), `#2` (the number of facts) or `none`.
"""

from pathlib import Path

from jiyi.memory.facts.statements import read_statements
from jiyi.text import fold

TABLES = sorted((Path(__file__).parent / "sentences").glob("*.txt"))


def lines(table):
    return [line for line in table.read_text(encoding="utf-8").splitlines() if line and not line.startswith("# ")]


def facts_after(messages):
    """The current facts by key, as the memory layer would keep them."""
    facts = {}
    for previous, text in zip(["", *messages], messages, strict=False):
        for statement in read_statements(text, previous):
            if statement.guessed:
                facts.setdefault(statement.key, statement)
            elif not statement.retracts:
                facts[statement.key] = statement
            elif statement.key in facts and fold(statement.value) in ("", fold(facts[statement.key].value)):
                del facts[statement.key]
    return facts


def meets(facts, expectation):
    if expectation == "none":
        return not facts
    mark, rest = expectation[0], expectation[1:]
    if mark == "#":
        return len(facts) == int(rest)
    if mark == "!":
        return rest not in facts
    if mark == "-":
        return all(rest.lower() not in fact.text.lower() for fact in facts.values())
    if "=" in expectation:
        key, value = expectation.split("=")
        return key in facts and facts[key].value == value
    kind, words = expectation.split("~")
    return any(kind in ("", fact.kind) and words.lower() in fact.text.lower() for fact in facts.values())


def fault(line):
    """What is wrong with the facts that a line's messages leave, or None."""
    said, expected = line.split(" => ")
    facts = facts_after(said.replace("\\n", "\n").split(" >> "))
    unmet = [expectation for expectation in expected.split("; ") if not meets(facts, expectation)]
    return f"{unmet} of {[(fact.key, fact.value, fact.text) for fact in facts.values()]}" if unmet else None
