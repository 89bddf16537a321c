"""Threads over blocks of samples, in place of threads inside BLAS.

BLAS gains nothing from threads on a block that fits in cache. So a pass borrows the threads that
BLAS was allowed, and ``threadpoolctl`` or ``OMP_NUM_THREADS`` limits both.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Loan:
    """The thread limit of BLAS is global, so concurrent fits share one loan of it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._borrowers = 0
        self._threads = 1
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[int]:
        with self._lock:
            if not self._borrowers:
                self._threads = min((lib.num_threads for lib in _blas().lib_controllers), default=1)
                self._limiter = _blas().limit(limits=1)
            self._borrowers += 1
        try:
            yield self._threads
        finally:
            with self._lock:
                self._borrowers -= 1
                if not self._borrowers:
                    self._limiter.restore_original_limits()


borrow_threads = _Loan()
"""A context in which BLAS runs on one thread; it yields how many BLAS had."""


def map_in_order[T, R](function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Like ``map``, on as many threads as BLAS is allowed."""
    if len(items) < 2:
        yield from map(function, items)
        return
    with borrow_threads() as threads:
        if threads == 1:
            yield from map(function, items)
            return
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(function, items)
