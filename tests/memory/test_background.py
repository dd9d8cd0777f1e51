import threading

from jiyi.memory.background import Lane


def test_jobs_with_one_key_run_once_and_waiting_skips_the_delay():
    lane, ran = Lane("test", delay=3600), []
    for number in range(5):
        lane.submit("key", lambda number=number: ran.append(number))
    assert lane.wait(30)
    assert ran == [4]


def test_a_job_submitted_while_its_twin_runs_runs_after_it():
    lane, started, go, ran = Lane("test", threads=2), threading.Event(), threading.Event(), []
    lane.submit("key", lambda: (started.set(), go.wait(), ran.append("first")))
    started.wait()
    lane.submit("key", lambda: ran.append("second"))
    assert not lane.wait(0.05)
    go.set()
    assert lane.wait(30)
    assert ran == ["first", "second"]


def test_a_failure_is_logged_once_and_can_be_retried(caplog):
    lane, tries = Lane("test"), []
    lane.submit("key", lambda: tries.append(1) or 1 / (len(tries) > 2))
    for _ in range(4):
        lane.wait()
        lane.retry()
    assert (len(tries), len(caplog.records)) == (3, 1)
