import gzip
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("warm_python")


@pytest.mark.parametrize("name", ["basics", "facts"])
def test_the_shared_conversations_have_their_right_results(shared, name):
    cases = shared / "cases"
    played = subprocess.run(
        [sys.executable, cases / "check.py", cases / f"{name}.jsonl"], capture_output=True, encoding="utf-8"
    )
    assert played.returncode == 0, played.stdout + played.stderr


def test_a_fixed_slice_of_the_ordinary_messages_does_no_harm(shared, tmp_path):
    folder = shared / "cases" / "harmless"
    with gzip.open(folder / "requests.jsonl.gz", "rt", encoding="utf-8") as file:
        (sample := tmp_path / "slice.jsonl").write_text("".join(file.readlines()[::25]), encoding="utf-8")
    files = [folder / "bystanders.jsonl", folder / "ordinary.jsonl", sample]
    played = subprocess.run(
        [sys.executable, shared / "cases" / "harmless.py", *files], capture_output=True, encoding="utf-8"
    )
    assert played.returncode == 0, played.stdout + played.stderr
