"""The random variable behind every distribution here: its draws, its density and its start."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.distribution import Continuous, SymbolicRandomVariable, _support_point
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.logprob.abstract import _logprob
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.utils import normalize_size_param

from groupmodels.families import Family
from groupmodels.pymc.density import act, log_radial, squared_distance
from groupmodels.pymc.matrices import Tensor


@dataclass(frozen=True)
class Law:
    """What is fixed about a variable. It is kept here because ``dims=`` erases static shapes.

    Attributes
    ----------
    name
        How the variable prints.
    shape
        The shape of one observation.
    sides
        The dimension of each Kronecker factor.
    """

    name: str
    family: Family
    shape: tuple[int, ...]
    sides: tuple[int, ...]

    @property
    def dim(self) -> int:
        """The number of values in one observation."""
        return prod(self.sides)

    def regroup(self, values: Tensor, old: tuple[int, ...], new: tuple[int, ...]) -> Tensor:
        """Reshape the last axes, from `shape` to `sides` or back."""
        if old == new:
            return pt.specify_shape(values, (None,) * (values.ndim - len(old)) + old)
        return values.reshape((*tuple(values.shape)[: values.ndim - len(old)], *new))

    def colour(self, whitened: Tensor, element: tuple[Tensor, ...]) -> Tensor:
        """The residuals that the element maps to these."""
        roots = [1 / part if part.ndim == 1 else pt.linalg.inv(part) for part in element]
        return self.regroup(act(roots, whitened, self.sides), self.sides, self.shape)


class EllipticalRV(SymbolicRandomVariable):  # type: ignore[misc]
    """A variable whose parameters are the location, log |det g|, and one matrix of g per factor."""

    name = "elliptical"

    def __init__(self, *arguments: Any, law: Law, **options: Any) -> None:
        self.law = law
        self._print_name = (law.name, rf"\operatorname{{{law.name}}}")
        super().__init__(*arguments, **options)

    @classmethod
    def rv_op(
        cls,
        mu: Tensor,
        log_det: Tensor,
        *element: Tensor,
        law: Law,
        size: Any = None,
        rng: Any = None,
    ) -> Tensor:
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        parameters = (mu, log_det, *element)
        cores = [[f"n{axis}" for axis in range(len(law.shape))], []]
        cores += [[f"p{j}"] * min(part.ndim, 2) for j, part in enumerate(element)]
        # Fresh inputs keep a matrix that serves two factors from being one input twice.
        inner = [parameter.type() for parameter in parameters]
        batch = size
        if rv_size_is_none(size):
            batch = implicit_size_from_params(*inner, ndims_params=list(map(len, cores)))
        next_rng, whitened = _draw_whitened(law, tuple(batch), rng)
        draws = inner[0] + law.colour(whitened, tuple(inner[2:]))
        axes = [f"({','.join(core)})" for core in cores]
        op = cls(
            inputs=[rng, size, *inner],
            outputs=[next_rng, draws],
            extended_signature=f"[rng],[size],{','.join(axes)}->[rng],{axes[0]}",
            law=law,
        )
        return op(rng, size, *parameters)

    def rebuild_rv(self, *parameters: Tensor, **options: Any) -> Tensor:
        return self.rv_op(*parameters, law=self.law, **options)


def _draw_whitened(law: Law, batch: tuple[Any, ...], rng: Any) -> tuple[Any, Tensor]:
    """A uniform direction times a distance.

    The distance inverts the distribution function that `Family.distance_law` tabulates, which
    needs nothing but `Family.log_radial` and runs under every backend.
    """
    rng, normal = pt.random.normal(
        np.float64(0), np.float64(1), size=(*batch, *law.sides), rng=rng, return_next_rng=True
    )
    if law.family.quadratic:
        return rng, normal
    rng, level = pt.random.uniform(
        np.float64(0), np.float64(1), size=batch, rng=rng, return_next_rng=True
    )
    t, probabilities = law.family.distance_law(law.dim)
    levels, kept = np.unique(np.cumsum(probabilities) - probabilities / 2, return_index=True)
    distance = pt.exp(pt.interp(level, levels, np.log(t[kept]) / 2))
    length = pt.sqrt(pt.sqr(normal).sum(tuple(range(-len(law.sides), 0))))
    return rng, normal * pt.shape_padright(distance / length, len(law.sides))


@_logprob.register(EllipticalRV)  # type: ignore[untyped-decorator]
def _logp(op: EllipticalRV, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    (value,), (_rng, size, mu, log_det, *element), law = values, inputs, op.law
    residuals = law.regroup(value - mu, law.shape, law.sides)
    t = squared_distance(element, residuals, law.sides)
    logp = log_radial(law.family, t, law.dim) + log_det
    if not rv_size_is_none(size) and logp.ndim < size.type.shape[0]:
        logp = pt.broadcast_to(logp, size)
    return check_parameters(logp, abs(log_det) < np.inf, msg="the scatter is positive definite")


@_support_point.register(EllipticalRV)  # type: ignore[untyped-decorator]
def _start(op: EllipticalRV, rv: Tensor, *inputs: Tensor) -> Tensor:
    """A point at a typical distance: at the location itself, the density may be infinite."""
    _rng, _size, mu, _log_det, *element = inputs
    return pt.full_like(rv, mu + op.law.colour(pt.ones(op.law.sides), tuple(element)))


class Whitened(Continuous):  # type: ignore[misc]
    """The distribution of `EllipticalRV`, in that variable's own parameters."""

    rv_type = EllipticalRV
    rv_op = EllipticalRV.rv_op
