"""Share work among the cores. ``NUMBA_NUM_THREADS`` sets how many; results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from time import perf_counter
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_PROCESSES = 4  # each holds its own copy of NumPy, pandas and numba
_FIRST_PROCESS = os.getpid()
_worker = threading.local()
processes_started = threading.Event()  # joblib keeps them for some minutes


def n_threads() -> int:
    """How many threads the caller may use.

    Only the main thread of the first process fans out: some of numba's thread pools end the
    process if two threads, or a forked child, enter them.
    """
    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or os.getpid() != _FIRST_PROCESS:
        return 1
    return numba.config.NUMBA_NUM_THREADS


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], worthwhile: bool = True
) -> Iterator[Result]:
    """Like ``map``, on threads, unless the job is too small to be ``worthwhile``."""
    if worthwhile and n_threads() > 1:
        return _on_threads(function, items, n_threads())
    return map(function, items)


def _on_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_workers: int
) -> Iterator[Result]:
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(n_workers, initializer=setattr, initargs=(_worker, "flag", cancelled))
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * n_workers:  # run only a little ahead, to bound memory
                yield _await(pending.popleft())
        while pending:
            yield _await(pending.popleft())
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _await(future: Future[Result]) -> Result:
    while not future.done():
        wait([future], timeout=0.2)  # on Windows, an interrupt cannot end a wait with no limit
    return future.result()


def stop_if_cancelled() -> None:
    """End a worker whose result nobody awaits. An interrupt reaches only the main thread."""
    cancelled = getattr(_worker, "flag", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


class Pace:
    """Runs a repeated job on numba's threads only while that proves quicker than running it alone.

    Those threads meet at every node. On a busy machine, such as a class's shared server, each
    meeting can wait for a turn on a core, and a fit would take twenty times as long.
    """

    next_trial = 0.0  # shared by all fits: the machine is busy for all of them

    def __init__(self, n_parts: int) -> None:
        numba.get_num_threads()  # starts the pool, which saved code needs even to load
        self.n_threads = min(n_threads(), n_parts)
        self.times_alone: deque[float] = deque(maxlen=2)  # two, as the first may include compiling
        self.threaded = False

    def run(self, job: Callable[[bool], Result]) -> Result:
        """Call `job(threaded)`, and time it."""
        if self.n_threads == 1 or n_threads() == 1:  # the second, if a worker is calling
            return job(False)
        started = perf_counter()
        self.threaded = len(self.times_alone) == 2 and started >= Pace.next_trial
        result = self.follow(job)
        seconds = perf_counter() - started
        if self.threaded:
            lost = seconds - min(self.times_alone)
            Pace.next_trial = perf_counter() + 10 * lost  # so trials waste a tenth at most
        else:
            self.times_alone.append(seconds)
        return result

    def follow(self, job: Callable[[bool], Result]) -> Result:
        """Call `job(threaded)`, on threads if the timed job last ran on them."""
        if not self.threaded or n_threads() == 1:
            return job(False)
        usual = numba.get_num_threads()
        numba.set_num_threads(self.n_threads)
        try:
            return job(True)
        finally:
            numba.set_num_threads(usual)


def in_processes(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `in_parallel`, for long work on small tables, where Python's own share of the time is
    so large that threads would only queue for the interpreter. Starting up takes a second or two.
    """
    import joblib

    processes_started.set()
    yield function(items[0])  # here first, so that any compiling or complaining is done once
    pool = joblib.Parallel(min(n_threads(), MOST_PROCESSES), return_as="generator")
    yield from pool(map(joblib.delayed(function), items[1:]))
