"""Threads over blocks of samples, in place of threads inside BLAS.

BLAS gains nothing from threads on a block that fits in cache. So a pass borrows the threads that
BLAS was allowed, and ``threadpoolctl`` or ``OMP_NUM_THREADS`` limits both.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import cache, lru_cache
from threading import Lock
from typing import Any


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Loan:
    """The limit of BLAS is global, and only the thread that set it may restore it.

    So the first borrower sets and restores it, and others meanwhile use the count that it found.
    """

    def __init__(self) -> None:
        self._lock, self._threads = Lock(), 1

    @contextmanager
    def __call__(self) -> Iterator[int]:
        if not self._lock.acquire(blocking=False):
            yield self._threads
            return
        try:
            self._threads = min((lib.num_threads for lib in _blas().lib_controllers), default=1)
            with _blas().limit(limits=1) if self._threads > 1 else nullcontext():
                yield self._threads
        finally:
            self._lock.release()


borrow_threads = _Loan()
"""A context in which BLAS runs on one thread; it yields how many BLAS had."""


@lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Starting threads costs as much as a short pass. A forked process needs its own."""
    return ThreadPoolExecutor(threads, thread_name_prefix="groupmodels")


def map_in_order[T, R](function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Like ``map``, on as many threads as BLAS is allowed."""
    if len(items) < 2:
        yield from map(function, items)
        return
    with borrow_threads() as threads:
        if threads == 1:
            yield from map(function, items)
            return
        # NumPy keeps its handling of floating-point errors in the caller's context.
        context, pool = copy_context(), _pool(threads, os.getpid())
        try:
            results = pool.map(lambda item: context.copy().run(function, item), items)
        except RuntimeError:  # Pools take no work once the main thread has ended.
            results = map(function, items)
        yield from results
