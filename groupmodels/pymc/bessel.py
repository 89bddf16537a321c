"""Log K in a PyTensor graph, with derivatives of any order and no overflow.

The order of K is known when a graph is built. So log K(x) and its slope are interpolated,
as piecewise polynomials in s = log x, from the NumPy routines. Every backend then evaluates the
same few multiplications, whatever the order, and needs no special function.
"""

from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.polynomial import chebyshev, polynomial
from pytensor.compile import optdb
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from pytensor.scalar.basic import UnaryScalarOp
from pytensor.tensor.elemwise import Elemwise

from groupmodels.numerics import bessel
from groupmodels.numerics.linalg import Array

REACH = 690.0
"""The table covers |log x| < REACH, that is 1e-299 to 1e299. Beyond, x counts as 0 or infinite."""
WIDTH = 0.5
DEGREE = 12
"""K has no zero within pi / 2 of the real s axis, so such panels are exact to about 1e-14."""


@lru_cache(maxsize=64)
def _table(order: float, derivative: int) -> Array:
    """One row of ascending coefficients per panel, in a variable that runs from -1 to 1."""
    if derivative > 1:
        slopes = polynomial.polyder(_table(order, derivative - 1), scl=2 / WIDTH, axis=1)
        return np.ascontiguousarray(slopes)
    nodes = chebyshev.chebpts1(DEGREE + 1)
    x = np.exp(np.arange(-REACH, REACH, WIDTH) + WIDTH / 2 * (1 + nodes[:, None]))
    if derivative:
        values = -bessel.bessel_k_ratio(order, x) - order
    else:
        values = bessel.log_bessel_k(order, x)
    # Fitting in Chebyshev's basis first keeps the coefficients accurate.
    powers = [
        np.pad(chebyshev.cheb2poly([0] * k + [1]), (0, DEGREE - k)) for k in range(DEGREE + 1)
    ]
    return np.ascontiguousarray(chebyshev.chebfit(nodes, values, DEGREE).T @ powers)


def _interpolant(table: Array) -> Callable[[float], float]:
    def evaluate(s: float) -> float:
        if not abs(s) < REACH:
            return -s * np.inf
        panel = min(int((s + REACH) / WIDTH), len(table) - 1)
        local = (s - (panel * WIDTH - REACH)) * (2 / WIDTH) - 1
        total = 0.0
        for power in range(table.shape[1] - 1, -1, -1):
            total = total * local + table[panel, power]
        return total

    return evaluate


class LogBesselK(UnaryScalarOp):  # type: ignore[misc]
    """A derivative, with respect to s, of log K_order(exp(s))."""

    __props__ = ("order", "derivative")

    def __init__(self, order: float, derivative: int) -> None:
        self.order, self.derivative = order, derivative

    def __str__(self) -> str:
        return f"log_bessel_k{{{self.order}, {self.derivative}}}"

    @property
    def table(self) -> Array:
        """The coefficients of the interpolant."""
        return _table(self.order, self.derivative)

    def resolve_dtypes(self, input_dtypes: Any) -> tuple[tuple[str], tuple[str]]:
        return ("float64",), ("float64",)

    def impl(self, s: float) -> float:
        return _interpolant(self.table)(s)

    def pullback(self, inputs: Any, outputs: Any, output_gradients: Any) -> list[Any]:
        return [output_gradients[0] * LogBesselK(self.order, self.derivative + 1)(*inputs)]


@register_funcify_and_cache_key(LogBesselK)  # type: ignore[untyped-decorator]
def _for_numba(op: LogBesselK, **_: Any) -> tuple[Any, str]:
    evaluate = _interpolant(op.table)
    key = sha256(op.table.tobytes() + evaluate.__code__.co_code).hexdigest()
    # Reassociating the sums would cost the local variable its last digits.
    return numba_njit(evaluate, fastmath={"contract"}), key


@node_rewriter([Elemwise])  # type: ignore[untyped-decorator]
def _as_gather(_: Any, node: Any) -> list[Any] | None:
    """Spell the interpolant out in plain operations: a dispatch for JAX would have to import it."""
    if not isinstance(node.op.scalar_op, LogBesselK):
        return None
    (s,), table = node.inputs, node.op.scalar_op.table
    inside = abs(s) < REACH
    panel = pt.minimum(pt.floor((pt.where(inside, s, 0) + REACH) / WIDTH), len(table) - 1)
    local = (s - (panel * WIDTH - REACH)) * (2 / WIDTH) - 1
    rows, total = pt.as_tensor(table)[panel.astype("int64")], 0.0
    for power in reversed(range(table.shape[1])):
        total = total * local + rows[..., power]
    return [pt.where(inside, total, pt.sign(s) * -np.inf)]


optdb.register("groupmodels_bessel_as_gather", in2out(_as_gather), "jax", position=100)


def log_bessel_k(order: float, x: Any) -> Any:
    """Log K_order(x) for a tensor x >= 0; the order is a Python number.

    Examples
    --------
    >>> round(float(log_bessel_k(1000, 1.0).eval(mode="FAST_COMPILE")), 6)
    6597.674206
    """
    return Elemwise(LogBesselK(abs(float(order)), 0))(pt.log(pt.cast(x, "float64")))
