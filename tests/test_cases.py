import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["basics", "facts"])
def test_the_shared_conversations_have_their_right_results(shared, name):
    cases = shared / "cases"
    played = subprocess.run(
        [sys.executable, cases / "check.py", cases / f"{name}.jsonl"], capture_output=True, encoding="utf-8"
    )
    assert played.returncode == 0, played.stdout + played.stderr
