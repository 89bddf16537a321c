"""A progress line for long fits."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

DELAY = 1.0
"""Seconds before a fit counts as long."""


@contextmanager
def progress_line() -> Iterator[Callable[[float], None]]:
    """A callback for each iteration. It shows on a terminal or in a notebook, after a while."""
    due, steps = monotonic() + DELAY, 0
    line: Any = None

    def advance(error: float) -> None:
        nonlocal line, steps
        steps += 1
        if line is None and monotonic() >= due:
            from tqdm import tqdm

            # With None, tqdm shows on terminals only; a notebook's stream is not one.
            hidden = False if "ipykernel" in sys.modules else None
            line = tqdm(
                desc="Fitting", unit=" steps", initial=steps - 1, leave=False, disable=hidden
            )
        if line is not None:
            line.set_postfix_str(f"error {error:.1e}", refresh=False)
            line.update()

    try:
        yield advance
    finally:
        if line is not None:
            line.close()
