"""The outcome of the scenarios, as a file and as a table."""

import io
import json
import shutil
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jiyi.errors import JiyiError
from jiyi.printing import encodable, localized, plain, say
from jiyi.text.catalogue import Phrase
from jiyi.text.reasons import system_reason
from jiyi.tutorial.console import explain_escapes

_CELL = 200


def publish(report: list[dict[str, Any]], path: Path) -> None:
    """Neither a closed pipe nor a folder that cannot be written costs both."""
    text = json.dumps(report, ensure_ascii=False, indent=2) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise JiyiError(
            Phrase("The report cannot be written to {path}: {reason}.", path=path, reason=system_reason(error))
        ) from error
    finally:
        explain_escapes(text)
        _show(report)
    say(Phrase("Report: {path}", path=path))


def _show(report: list[dict[str, Any]]) -> None:
    table = Table(box=box.ASCII2)
    for title in (Phrase("Scenario"), Phrase("Input"), Phrase("Output")):
        table.add_column(localized(title), overflow="fold")
    table.add_column(localized(Phrase("Status")), no_wrap=True, min_width=6)
    failures: dict[str, list[str]] = {}
    for case in report:
        for number, step in enumerate(case["steps"], 1):
            cells = (case["name"] if number == 1 else "", step["input"], step["output"], step["status"])
            table.add_row(*map(_cell, cells), end_section=number == len(case["steps"]))
            for failure in step["failures"]:
                place = Phrase("{name}, step {number}", name=case["name"], number=number)
                failures.setdefault(failure, []).append(place)
    drawn = io.StringIO()
    width = max(shutil.get_terminal_size((120, 24)).columns - 1, 40)
    Console(file=drawn, width=width, color_system=None, force_jupyter=False, legacy_windows=False).print(table)
    say(drawn.getvalue().rstrip())
    for failure, (first, *others) in failures.items():
        more = Phrase(" and {count} more", count=len(others)) if others else ""
        say(Phrase("FAIL {place}{more}: {failure}", place=first, more=more, failure=failure))
    passed = sum(case["status"] == "PASS" for case in report)
    total, model = len(report), report[0]["model"]
    say(Phrase("{passed} of {total} scenarios passed. Model: {model}", passed=passed, total=total, model=model))


def _cell(text: str) -> Text:
    return Text(encodable(plain(text if len(text) <= _CELL else text[:_CELL] + "...")))
