"""Check that the agent remembers what it should, and nothing else: `python verify_memory.py [FILE]`.

The scenarios play on a scratch store. docs/tutorial.md describes the scenario file and the report.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from jiyi.env_file import load_env_file
from jiyi.printing import one_line_errors
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase
from jiyi.tutorial.scenarios import publish, run_scenarios
from jiyi.tutorial.scenarios.format import built_in_cases, checked_scenarios, read_scenarios

__all__ = ["MEMORY_TEST_CASES", "run_memory_verification"]

MEMORY_TEST_CASES = built_in_cases()
REPORT_FILE = Path("agent_traces", "memory_verify_report.json")


def run_memory_verification(cases: list[dict[str, Any]] | str | Path | None = None) -> bool:
    """Play a list of scenarios, a JSON file of them, or `MEMORY_TEST_CASES`. Return whether every step passed."""
    load_env_file()
    if isinstance(cases, str | Path):
        scenarios = read_scenarios(Path(cases))
    else:
        scenarios = checked_scenarios(MEMORY_TEST_CASES if cases is None else cases, Phrase("The scenarios"))
    report = run_scenarios(scenarios, Settings.from_env())
    publish(report, Path(REPORT_FILE))
    return all(case["status"] == "PASS" for case in report)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Replay conversations, and check what the agent remembers.")
    parser.add_argument("file", nargs="?", metavar="FILE", help="scenarios in JSON; by default, the built-in ones")
    with one_line_errors(__name__):
        sys.exit(0 if run_memory_verification(parser.parse_args().file) else 1)
