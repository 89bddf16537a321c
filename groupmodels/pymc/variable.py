"""The random variable behind every distribution here: its draws, its density and its start."""

from collections.abc import Sequence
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
from groupmodels.families.symbolic import require_symbolic
from groupmodels.pymc.density import PYTENSOR, act, log_radial, squared_distance
from groupmodels.pymc.matrices import Tensor
from groupmodels.pymc.radii import radius_quantile


@dataclass(frozen=True)
class Law:
    """What is fixed about a variable. It is kept here because ``dims=`` erases static shapes.

    Attributes
    ----------
    name
        How the variable prints.
    family
        Its free parameters, if it has any, are parameters of the variable.
    shape
        The shape of one observation.
    sides
        The dimension of each Kronecker factor.
    """

    name: str
    family: Family
    shape: tuple[int, ...]
    sides: tuple[int, ...]

    def __post_init__(self) -> None:
        require_symbolic(self.family, self.dim, PYTENSOR, lambda x: pt.as_tensor(x).type())

    @property
    def dim(self) -> int:
        """The number of values in one observation."""
        return prod(self.sides)

    def split(self, inputs: Sequence[Tensor]) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
        """The matrices of g, and the values of the family's free parameters that follow them."""
        return inputs[: len(self.sides)], inputs[len(self.sides) :]

    def regroup(self, values: Tensor, old: tuple[int, ...], new: tuple[int, ...]) -> Tensor:
        """Reshape the last axes, from `shape` to `sides` or back."""
        if old == new:
            return pt.specify_shape(values, (None,) * (values.ndim - len(old)) + old)
        return values.reshape((*tuple(values.shape)[: values.ndim - len(old)], *new))

    def colour(self, whitened: Tensor, element: Sequence[Tensor]) -> Tensor:
        """The residuals that the element maps to these."""
        roots = [1 / part if part.ndim == 1 else pt.linalg.inv(part) for part in element]
        return self.regroup(act(roots, whitened, self.sides), self.sides, self.shape)


class EllipticalRV(SymbolicRandomVariable):  # type: ignore[misc]
    """A variable of the location, log |det g|, the matrices of g, and the family's parameters."""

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
        *rest: Tensor,
        law: Law,
        size: Any = None,
        rng: Any = None,
    ) -> Tensor:
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        parameters = (mu, log_det, *rest)
        element, free = law.split(rest)
        cores = [[f"n{axis}" for axis in range(len(law.shape))], []]
        cores += [[f"p{j}"] * min(part.ndim, 2) for j, part in enumerate(element)]
        cores += [[] for _ in free]
        # Fresh inputs keep a matrix that serves two factors from being one input twice.
        inner = [parameter.type() for parameter in parameters]
        batch = size
        if rv_size_is_none(size):
            batch = implicit_size_from_params(*inner, ndims_params=list(map(len, cores)))
        element, free = law.split(inner[2:])
        next_rng, whitened = _draw_whitened(law, free, tuple(batch), rng)
        draws = inner[0] + law.colour(whitened, element)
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


def _draw_whitened(
    law: Law, free: Sequence[Tensor], batch: tuple[Any, ...], rng: Any
) -> tuple[Any, Tensor]:
    """A uniform direction times a distance."""
    rng, normal = pt.random.normal(
        np.float64(0), np.float64(1), size=(*batch, *law.sides), rng=rng, return_next_rng=True
    )
    if law.family.quadratic:
        return rng, normal
    rng, level = pt.random.uniform(
        np.float64(0), np.float64(1), size=batch, rng=rng, return_next_rng=True
    )
    distance = radius_quantile(law.family, law.dim, level, free)
    length = pt.sqrt(pt.sqr(normal).sum(tuple(range(-len(law.sides), 0))))
    return rng, normal * pt.shape_padright(distance / length, len(law.sides))


@_logprob.register(EllipticalRV)  # type: ignore[untyped-decorator]
def _logp(op: EllipticalRV, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    (value,), (_rng, size, mu, log_det, *rest), law = values, inputs, op.law
    element, free = law.split(rest)
    residuals = law.regroup(value - mu, law.shape, law.sides)
    t = squared_distance(element, residuals, law.sides)
    logp = log_radial(law.family, t, law.dim, free) + log_det
    if not rv_size_is_none(size) and logp.ndim < size.type.shape[0]:
        logp = pt.broadcast_to(logp, size)
    for name, parameter in zip(law.family.free_parameters(), free):
        logp = check_parameters(logp, parameter > 0, msg=f"{name} > 0")
    return check_parameters(logp, abs(log_det) < np.inf, msg="the scatter is positive definite")


@_support_point.register(EllipticalRV)  # type: ignore[untyped-decorator]
def _start(op: EllipticalRV, rv: Tensor, *inputs: Tensor) -> Tensor:
    """A point at a typical distance: at the location itself, the density may be infinite."""
    _rng, _size, mu, _log_det, *rest = inputs
    element, _ = op.law.split(rest)
    return pt.full_like(rv, mu + op.law.colour(pt.ones(op.law.sides), element))


class Whitened(Continuous):  # type: ignore[misc]
    """The distribution of `EllipticalRV`, in that variable's own parameters."""

    rv_type = EllipticalRV
    rv_op = EllipticalRV.rv_op
