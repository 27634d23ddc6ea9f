"""Share work among the cores. ``NUMBA_NUM_THREADS`` sets how many; results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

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
    n_workers = n_threads()
    if n_workers == 1 or not worthwhile:
        yield from map(function, items)
        return
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(n_workers, initializer=setattr, initargs=(_worker, "flag", cancelled))
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * n_workers:  # run only a little ahead, to bound memory
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


def stop_if_cancelled() -> None:
    """End a worker whose result nobody awaits. An interrupt reaches only the main thread."""
    cancelled = getattr(_worker, "flag", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError
