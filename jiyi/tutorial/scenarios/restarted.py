"""The process after a restart: it reads steps on its standard input, and prints their results."""

import json
import sys

from jiyi.settings import Settings
from jiyi.tutorial.scenarios.format import Step
from jiyi.tutorial.scenarios.player import play

if __name__ == "__main__":
    job = json.load(sys.stdin)
    steps = [Step.model_validate(step) for step in job["steps"]]
    print("\n" + json.dumps(play(steps, job["folder"], Settings.model_validate(job["settings"]))))
