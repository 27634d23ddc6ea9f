"""The process in which edited copies of a learner's code run."""

import os
import time
from itertools import count, permutations

import psutil
import pytest

from gbt_teach.exercises.isolation import isolated


def test_a_job_works_on_copies_in_one_other_process():
    values = [1]
    assert isolated(30, lambda: values.append(2) or values) == [1, 2]
    assert values == [1]
    assert isolated(30, os.getpid) == isolated(30, os.getpid) != os.getpid()


def test_what_a_job_prints_or_raises_does_no_harm():
    assert isolated(30, os.write, 1, b"text") == 4
    assert isolated(30, divmod, 1, 0) is None
    assert isolated(30, divmod, 7, 2) == (3, 1)


@pytest.mark.parametrize(
    ("seconds", "job"),
    [
        (60, lambda: len(list(permutations(range(12), 8)))),
        (0.2, lambda: sum(count())),
        (0.05, lambda: time.sleep(600)),
        (60, lambda: os._exit(1)),
    ],
    ids=["memory", "processor", "sleep", "crash"],
)
def test_a_job_that_runs_away_is_killed_and_the_next_one_runs(seconds, job):
    worker = psutil.Process(isolated(30, os.getpid))
    assert isolated(seconds, job) is None
    assert psutil.wait_procs([worker], timeout=30) == ([worker], [])
    assert isolated(30, abs, -1) == 1
