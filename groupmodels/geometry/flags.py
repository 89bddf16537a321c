"""One-parameter subgroups, and what they do to the data in the limit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import linalg as scipy_linalg

from groupmodels.geometry.algebra import Algebra, combine, tangent
from groupmodels.groups import General
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

TIE = 1e-7
"""Weights of size about 1 that differ by less than this are equal."""
LSQR_STEPS = 1500


@dataclass(frozen=True)
class Flag:
    """The subgroup s -> U diag(exp(s w)) U*, with a unitary frame U and weights w per factor.

    In the frames, it multiplies each entry of an observation by exp(s W), where the entry's
    weight W sums the w of its indices. The weights of each factor sum to zero. A diagonal
    factor has the frame of all ones.
    """

    frames: Element
    weights: Element

    @cached_property
    def grid(self) -> Array:
        """The weight W of each raveled entry."""
        return linalg.outer_sum(self.weights).ravel()

    @property
    def generator(self) -> Element:
        """The Hermitian vector U diag(w) U* of the Lie algebra."""
        return tuple(map(linalg.congruence, self.frames, self.weights))

    def coordinates(self, stack: Array) -> Array:
        """Samples in the frames."""
        return stacks.act(tuple(map(linalg.adjoint, self.frames)), stack)

    def turned(self, vector: Element) -> "Flag":
        """The flag in whose frames the coordinates have moved by the rotation exp(N - N*)."""
        frames = tuple(
            frame if frame.ndim == 1 else frame @ scipy_linalg.expm(linalg.adjoint(n) - n)
            for frame, n in zip(self.frames, vector)
        )
        return replace(self, frames=frames)


def levels(flag: Flag, energy: Array, allowance: Array) -> Array:
    """The rate at which each sample grows: its highest weight, among entries above the noise.

    Both arrays are (samples, entries), in the frames.
    """
    order = np.argsort(-flag.grid)
    visible = np.cumsum((energy - allowance)[:, order], axis=1) > 0
    visible[:, :-1] &= np.diff(flag.grid[order]) < -TIE
    visible[:, -1] = True
    result: Array = flag.grid[order[visible.argmax(axis=1)]]
    return result


def slope(rates: Array, weights: Array, limits: tuple[float, float], size: int) -> float:
    """The final slope of the objective along a subgroup under which samples grow at these rates.

    The best scale holds the samples of one rate c in place. Faster ones feel the tail, and slower
    ones the pole. A negative slope means that the likelihood is unbounded.
    """
    at_pole, in_tail = limits
    distinct, which = np.unique(rates, return_inverse=True)
    shares = np.bincount(which, weights) / weights.sum()
    if in_tail == np.inf:
        return float(distinct[-1] - at_pole / size * (distinct[-1] - shares @ distinct))
    excess = distinct - distinct[:, None]
    pulls = np.where(excess > 0, in_tail, at_pole)
    return float((distinct + (pulls * excess) @ shares / size).min())


def best_shear(
    algebra: Algebra,
    flag: Flag,
    sign: int,
    stack: Array,
    keep: Callable[[Array], Array],
    target: Array,
    cutoff: float = 0.0,
) -> tuple[Element, float] | None:
    """Minimise |keep(N v + target)| over the N that raise (``sign`` 1) or lower (-1) weights.

    ``stack``, ``target`` and N are in the frames; ``keep`` is an orthogonal projection of raveled
    samples, on the last two axes. Returns N and the minimum, or None if iterations do not find it.
    A small problem leaves out the directions whose relative singular value is below ``cutoff``.
    """
    masks = [
        sign * np.subtract.outer(w, w) > TIE if frame.ndim == 2 else np.zeros(len(w), bool)
        for frame, w in zip(flag.frames, flag.weights)
    ]
    wanted = -keep(stacks.rows(target)).ravel()
    if algebra.is_small(stack):
        bases = []
        for basis, frame, mask in zip(algebra.bases(False), flag.frames, masks):
            turned = (linalg.adjoint(frame) @ basis @ frame if frame.ndim == 2 else basis) * mask
            bases.append(linalg.orthonormal_rows(turned, TIE))
        matrix = keep(tangent(tuple(bases), stack)).reshape(-1, len(wanted)).T
        x = np.linalg.lstsq(matrix, wanted, rcond=max(cutoff, 1e-11))[0]
        return combine(tuple(bases), x), float(np.linalg.norm(matrix @ x - wanted))

    from scipy.sparse.linalg import LinearOperator, lsqr

    def confine(vector: Element) -> Element:
        return tuple(
            mask
            * linalg.congruence(linalg.adjoint(u), factor.project(linalg.congruence(u, mask * n)))
            if not isinstance(factor, General)
            else mask * n
            for factor, u, mask, n in zip(algebra.group.factors, flag.frames, masks, vector)
        )

    def forward(flat: Array) -> Array:
        return keep(stacks.rows(stacks.push(confine(algebra.unpack(flat)), stack))).ravel()

    def backward(flat: Array) -> Array:
        image = stacks.view(keep(flat.reshape(stack.shape[1], -1)), algebra.group.shape)
        parts = confine(algebra.marginals(image, stack))
        return algebra.pack(tuple(part * len(part) for part in parts))

    operator = LinearOperator((len(wanted), algebra.length), forward, backward, dtype=stack.dtype)
    x, stop, _, least = lsqr(operator, wanted, atol=1e-10, btol=1e-10, iter_lim=LSQR_STEPS)[:4]
    return (confine(algebra.unpack(x)), float(least)) if stop in (0, 1, 2, 4, 5) else None


def obstructions(algebra: Algebra, flag: Flag, stack: Array) -> Iterator[float]:
    """Lower bounds on how far the limit of the samples (in the frames) is from their own orbit.

    If the limit is in the orbit, a shear that lowers weights takes the samples there (Bate, Martin,
    Roehrle and Tange, 2013). Then the generator plus such a shear fixes them up to scale, which is
    a linear condition. Along a long flag it is ill-conditioned, so its first level comes first.
    """
    stack = stack / np.sqrt(linalg.squared_norm(stack))
    falling = flag.grid[flag.grid < -TIE]
    for lowest in np.unique([falling.max(), falling.min()])[::-1] if falling.size else ():
        seen = flag.grid > lowest - TIE
        keep = partial(_across, stacks.rows(stack) * seen, seen)
        if found := best_shear(algebra, flag, -1, stack, keep, stacks.push(flag.weights, stack)):
            yield found[1]


def _across(samples: Array, seen: Array, images: Array) -> Array:
    """The entries that are ``seen``, less their part along the samples."""
    along = np.tensordot(images, samples.conj(), 2) / max(linalg.squared_norm(samples), linalg.TINY)
    result: Array = images * seen - np.multiply.outer(along, samples)
    return result
