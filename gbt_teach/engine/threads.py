"""Share work among the cores. ``NUMBA_NUM_THREADS`` sets how many; results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from time import perf_counter
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # within one tree
_FIRST_PROCESS = os.getpid()
_worker = threading.local()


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


class ThreadTrial:
    """Runs a repeated job on numba's threads only while that proves quicker than running it alone.

    Those threads meet at every large node. On a busy machine, such as a class's shared server,
    each meeting can wait for a turn on a core, and a fit would take twenty times as long.
    """

    next_trial = 0.0  # shared by all fits: the machine is busy for all of them

    def __init__(self) -> None:
        numba.get_num_threads()  # starts the pool, which saved code needs even to load
        self.n_threads = min(n_threads(), MOST_THREADS)
        self.times_alone: deque[float] = deque(maxlen=2)  # two, as the first may include compiling

    def is_due(self) -> bool:
        return len(self.times_alone) == 2 and perf_counter() >= ThreadTrial.next_trial

    def run(self, job: Callable[[int], Result]) -> Result:
        """Call `job(n_threads)`, and time it."""
        threaded = min(self.n_threads, n_threads()) > 1 and self.is_due()  # a worker may be calling
        started = perf_counter()
        result = job(self.n_threads if threaded else 1)
        seconds = perf_counter() - started
        if threaded:
            lost = seconds - min(self.times_alone, default=seconds)
            ThreadTrial.next_trial = perf_counter() + 10 * lost  # so trials waste a tenth at most
        else:
            self.times_alone.append(seconds)
        return result
