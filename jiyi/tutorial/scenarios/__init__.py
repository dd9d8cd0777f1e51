"""Conversations with their expected results, and a runner that plays them on a scratch store."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import Any

from jiyi.agent.failures import name_of
from jiyi.agent.models import configured_model
from jiyi.memory.secrets import Masker
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase
from jiyi.text.reasons import system_reason
from jiyi.tutorial.scenarios.format import Scenario, Step
from jiyi.tutorial.scenarios.player import Result, play, unanswered

# Running scenarios on a scratch store, with a new process for each restart.

_NOT_PLAYED = Phrase("Not played, because an earlier step ended in an error.")


def run_scenarios(scenarios: Sequence[Scenario], settings: Settings) -> list[dict[str, Any]]:
    """The report. The scenarios share one store, so a later one can check what an earlier one left."""
    model, report = name_of(configured_model(settings)), []
    with TemporaryDirectory(prefix="jiyi-verify-", ignore_cleanup_errors=True) as folder:
        for scenario in scenarios:
            steps = _run(scenario.addressed_steps(), folder, settings)
            status = "PASS" if all(step["status"] == "PASS" for step in steps) else "FAIL"
            report.append({"name": scenario.name, "model": model, "status": status, "steps": steps})
    return [Masker(bool(settings.mask_secrets)).within(case) for case in report]


def _run(steps: list[Step], folder: str, settings: Settings) -> list[Result]:
    results: list[Result] = []
    starts = [at for at, step in enumerate(steps) if at == 0 or step.restart]
    for start, end in pairwise([*starts, len(steps)]):
        results += (_play_in_new_process if steps[start].restart else play)(steps[start:end], folder, settings)
        if results[-1]["error"]:
            break
    return results + [unanswered(step, _NOT_PLAYED) for step in steps[len(results) :]]


def _play_in_new_process(steps: Sequence[Step], folder: str, settings: Settings) -> list[Result]:
    # The settings hold the key, so they go by a pipe and not on the command line.
    job = {
        "steps": [step.model_dump() for step in steps],
        "folder": folder,
        "settings": settings.model_dump(mode="json"),
    }
    command = [sys.executable, "-P", "-m", "jiyi.tutorial.scenarios.restarted"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(command, input=json.dumps(job).encode(), capture_output=True, env=environment)
    except OSError as error:
        return [
            unanswered(steps[0], Phrase("The new process could not be started: {reason}.", reason=system_reason(error)))
        ]
    if done.returncode or not done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [
            unanswered(
                steps[0],
                Phrase(
                    "The new process ended with status {returncode}: {last_words}",
                    returncode=done.returncode,
                    last_words=last_words,
                ),
            )
        ]
    return list(json.loads(done.stdout.splitlines()[-1]))
