"""Collecting the faults that checks find."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


class Findings:
    """The faults of one object. A check is a generator of sentences, one for each fault."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._faults: dict[str, list[str]] = {}

    def run(self, case: str, check: Callable[..., Iterator[str]], *arguments: Any) -> None:
        """Run a check on one case. An exception is a fault too."""
        faults: list[str] = []
        try:
            with np.errstate(all="ignore"):
                faults.extend(check(*arguments))
        except Exception as error:
            faults.append(f"The check of {check.__name__.strip('_')} raised {error!r}.")
        for fault in faults:
            self._faults.setdefault(fault, []).append(case)

    def conclude(self) -> None:
        """Raise an AssertionError if anything was found."""
        if self._faults:
            lines = (f"  - {fault} [{'; '.join(cases)}]" for fault, cases in self._faults.items())
            raise AssertionError("\n".join([f"{self._subject} does not conform:", *lines]))


def differs(found: Any, expected: Any, tolerance: float) -> bool:
    """Whether the shapes differ, or any value by more than ``tolerance * (1 + |expected|)``."""
    return np.shape(found) != np.shape(expected) or not np.allclose(
        found, expected, rtol=tolerance, atol=tolerance
    )
