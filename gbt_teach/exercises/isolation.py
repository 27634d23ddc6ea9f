"""Run a job in another process, which is killed if it takes too much time or memory.

Nothing can interrupt a call such as `list(permutations(range(27)))` from inside its own process.
The job works on a copy of its arguments, so it cannot change the notebook either.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import cloudpickle
import psutil

MOST_BYTES = 800_000_000  # The imports take about a quarter of this.
_LONGEST_WAIT = 10  # times the job's seconds, for one that sleeps or has a busy machine

Answer = TypeVar("Answer")


def isolated(seconds: float, job: Callable[..., Answer], *arguments: Any) -> Answer | None:
    """`job(*arguments)`, or None if it cannot be sent, fails, or passes a limit.

    The seconds are of the processor's time, so that a busy machine gets as far as an idle one.
    """
    try:
        request = sys.path, cloudpickle.dumps((job, arguments))
        worker = _idle.pop() if _idle else None
        worker = worker if worker and worker.process.is_running() else _Worker()
        answer = worker.run(request, seconds)
    except Exception:
        return None
    _idle.append(worker)
    return answer


class _Worker:
    """Starting one takes a second, so it waits for more jobs. It ends when this process does."""

    def __init__(self) -> None:
        child: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"},
        )
        self.requests, self.replies = child.stdin, child.stdout
        # A kernel that is restarted would wait for a dead child that nobody has collected.
        threading.Thread(target=child.wait, daemon=True).start()
        # On Windows, the child may be only a launcher of the process that does the work.
        self.process = psutil.Process(pickle.load(self.replies))

    def run(self, request: tuple, seconds: float) -> Any:
        most_time = sum(self.process.cpu_times()[:2]) + seconds
        deadline = time.monotonic() + _LONGEST_WAIT * seconds
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(self._ask, request)
            try:
                while not wait([reply], timeout=0.01).done:
                    if self.process.memory_info().rss > MOST_BYTES:
                        raise MemoryError
                    if sum(self.process.cpu_times()[:2]) > most_time or time.monotonic() > deadline:
                        raise TimeoutError
                return reply.result()
            except BaseException:  # the learner's interrupt too
                with contextlib.suppress(psutil.NoSuchProcess):
                    self.process.kill()
                raise

    def _ask(self, request: tuple) -> Any:
        pickle.dump(request, self.requests)
        self.requests.flush()
        return pickle.load(self.replies)


_idle: list[_Worker] = []


def serve() -> None:
    """The worker's side. It replies with its process number, and then with each job's answer."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing which a job prints is taken for a reply
    answer: Any = os.getpid()
    while True:
        pickle.dump(answer, replies)
        replies.flush()
        sys.path[:], request = pickle.load(sys.stdin.buffer)
        try:
            job, arguments = pickle.loads(request)
            answer = job(*arguments)
        except Exception:
            answer = None
