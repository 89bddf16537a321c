"""A verdict on one likelihood, and the evidence for it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from groupmodels.numerics.linalg import Element
from groupmodels.problem import Problem


class Certificate(ABC):
    """Evidence that can be rechecked without repeating the search for it."""

    @abstractmethod
    def holds(self, problem: Problem) -> bool:
        """Whether the claim is true of the problem's data, within its rounding."""

    def maximisers(self, problem: Problem, n: int, rng: np.random.Generator) -> list[Element]:
        """Elements that attain the maximum: n at random, or all if they are finitely many."""
        return []


@dataclass(frozen=True)
class Verdict:
    """What is known of a likelihood; None is unknown.

    Attributes
    ----------
    reason
        The cause, in the data's own terms, as one or more sentences.
    remedies
        What would help, beyond a smaller group or a prior.
    """

    bounded: bool | None
    exists: bool | None
    unique: bool | None
    stabilizer_dim: int | None = None
    certificate: Certificate | None = None
    reason: str = ""
    remedies: tuple[str, ...] = ()

    @classmethod
    def unbounded(
        cls,
        certificate: Certificate,
        reason: str,
        *remedies: str,
        stabilizer_dim: int | None = None,
    ) -> "Verdict":
        """The likelihood has no upper bound."""
        return cls(False, False, False, stabilizer_dim, certificate, reason, remedies)

    @classmethod
    def undecided(cls, reason: str, *remedies: str) -> "Verdict":
        """Nothing is known."""
        return cls(None, None, None, reason=reason, remedies=remedies)
