"""The shrinkage prior as a term of the objective."""

from dataclasses import dataclass
from math import prod

from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Element


@dataclass(frozen=True)
class Term:
    """One trace of the penalty at g: its weighted value, and its marginals scaled to trace 1."""

    value: float
    marginals: Element


@dataclass(frozen=True)
class Penalty:
    """A pull of the scatter S towards a diagonal target T.

    Minus the log-density of the prior is ``toward * KL(T, S) + back * KL(S, T)``, where KL is the
    Kullback-Leibler divergence between centred Gaussians. The density refers to the invariant
    measure. Both terms are geodesically convex.

    Attributes
    ----------
    target
        The diagonals of the Kronecker factors of T.
    """

    target: Element
    toward: float
    back: float

    def terms(self, g: Element) -> tuple[Term, Term]:
        """The traces ``toward * tr(S^-1 T)`` and ``back * tr(T^-1 S)`` at the precision g* g."""
        forward = _term(self.toward, g, self.target)
        if not self.back:
            return forward, Term(0.0, forward.marginals)
        dual = tuple(linalg.adjoint(linalg.inverse(part)) for part in g)
        return forward, _term(self.back, dual, tuple(1 / part for part in self.target))


def _term(weight: float, g: Element, target: Element) -> Term:
    images = tuple(map(linalg.congruence, g, target))
    traces = [float(linalg.diagonal(image).real.sum()) for image in images]
    return Term(weight * prod(traces), tuple(m / trace for m, trace in zip(images, traces)))
