"""Matrix products and triangular inverses that are quick to compile.

PyTensor's own are compiled anew for each memory layout that they meet, and for these small models
that takes far longer than the sampling. Here all uses share one kernel.
"""

from functools import cache
from hashlib import sha256
from typing import Any, ClassVar

import numpy as np
import pytensor.tensor as pt
from numba import types
from pytensor.compile import optdb
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.graph.replace import _vectorize_node, vectorize_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from scipy.linalg import solve_triangular

type Tensor = Any

MAX_SUBSTITUTED = 256
"""From this side on, LAPACK's speed is worth the time that it takes to compile."""


def _multiply(left: Any, right: Any, turn_left: bool, turn_right: bool) -> Any:
    if turn_left:
        return np.dot(left.T, right)
    return np.dot(left, right.T) if turn_right else np.dot(left, right)


def _substitute(lower: Any) -> Any:
    side = len(lower)
    inverse = np.zeros((side, side))
    for i in range(side):
        inverse[i, i] = 1.0
        for k in range(i):
            for j in range(k + 1):
                inverse[i, j] -= lower[i, k] * inverse[k, j]
        for j in range(i + 1):
            inverse[i, j] /= lower[i, i]
    return inverse


@cache
def _compiled(kernel: Any) -> Any:
    """One compiled form: numba passes any C-ordered matrix where a read-only one is declared."""
    matrix = types.Array(types.float64, 2, "C", readonly=True)
    signature = (matrix, matrix, types.boolean, types.boolean)[: kernel.__code__.co_argcount]
    return numba_njit(kernel, [signature], error_model="numpy")


def _key(*parts: Any) -> str:
    return sha256(repr(parts).encode()).hexdigest()


class Product(Op):  # type: ignore[misc]
    """A B, A' B or A B', as ``turned`` is None, 0 or 1."""

    __props__ = ("turned",)

    def __init__(self, turned: int | None = None) -> None:
        self.turned = turned

    def _outer(self, left: Any, right: Any) -> tuple[Any, Any]:
        return left[int(self.turned == 0)], right[int(self.turned != 1)]

    def make_node(self, left: Any, right: Any) -> Any:
        left, right = (pt.as_tensor(matrix).astype("float64") for matrix in (left, right))
        shape = self._outer(left.type.shape, right.type.shape)
        return Apply(self, [left, right], [pt.tensor(dtype="float64", shape=shape)])

    def infer_shape(self, node: Any, shapes: Any) -> list[Any]:
        return [self._outer(*shapes)]

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = _multiply(inputs[0], inputs[1], self.turned == 0, self.turned == 1)

    def pullback(self, inputs: Any, outputs: Any, gradients: Any) -> list[Tensor]:
        (left, right), (gradient,) = inputs, gradients
        if self.turned == 0:
            return [Product(1)(right, gradient), Product()(left, gradient)]
        if self.turned == 1:
            return [Product()(gradient, right), Product(0)(gradient, left)]
        return [Product(1)(gradient, right), Product(0)(left, gradient)]

    def plain(self, left: Tensor, right: Tensor) -> Tensor:
        """The same in PyTensor's own operations."""
        return pt.dot(left.T if self.turned == 0 else left, right.T if self.turned == 1 else right)


class LowerInverse(Op):  # type: ignore[misc]
    """The inverse of the lower triangle of a matrix."""

    __props__: ClassVar[tuple[str, ...]] = ()

    def make_node(self, lower: Tensor) -> Any:
        return Apply(self, [lower], [lower.type()])

    def infer_shape(self, node: Any, shapes: Any) -> Any:
        return shapes

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        (lower,) = inputs
        if lower.diagonal().all():
            identity = np.eye(len(lower))
            outputs[0][0] = solve_triangular(lower, identity, lower=True, check_finite=False)
        else:
            outputs[0][0] = np.full_like(lower, np.nan)

    def pullback(self, inputs: Any, outputs: Any, gradients: Any) -> list[Tensor]:
        (inverse,), (gradient,) = outputs, gradients
        mask = -np.tri(inverse.type.shape[-1])
        return [Product(1)(Product(0)(inverse, gradient), inverse) * mask]

    def plain(self, lower: Tensor) -> Tensor:
        """The same in PyTensor's own operations."""
        identity = np.eye(lower.type.shape[-1])
        return pt.linalg.solve_triangular(lower, identity, lower=True, b_ndim=2)


@register_funcify_and_cache_key(Product)  # type: ignore[untyped-decorator]
def _product_for_numba(op: Product, **_: Any) -> tuple[Any, str]:
    kernel, turns = _compiled(_multiply), (op.turned == 0, op.turned == 1)

    def multiply(left: Any, right: Any) -> Any:
        return kernel(np.ascontiguousarray(left), np.ascontiguousarray(right), turns[0], turns[1])

    return numba_njit(multiply), _key(op.turned, _multiply.__code__.co_code)


@register_funcify_and_cache_key(LowerInverse)  # type: ignore[untyped-decorator]
def _inverse_for_numba(op: LowerInverse, **_: Any) -> tuple[Any, str]:
    kernel = _compiled(_substitute)

    def invert(lower: Any) -> Any:
        return kernel(np.ascontiguousarray(lower))

    return numba_njit(invert), _key(_substitute.__code__.co_code)


@_vectorize_node.register(Product)  # type: ignore[untyped-decorator]
@_vectorize_node.register(LowerInverse)  # type: ignore[untyped-decorator]
def _batched(op: Product | LowerInverse, node: Any, *batched: Tensor) -> list[Tensor]:
    cores = [matrix.type() for matrix in node.inputs]
    return [vectorize_graph(op.plain(*cores), dict(zip(cores, batched)))]


@node_rewriter([Product, LowerInverse])  # type: ignore[untyped-decorator]
def _as_plain(_: Any, node: Any) -> list[Tensor]:
    return [pt.specify_shape(node.op.plain(*node.inputs), node.outputs[0].type.shape)]


optdb.register("groupmodels_plain_matrices", in2out(_as_plain), "jax", position=100)


def product(left: Tensor, right: Tensor) -> Tensor:
    """The product of two matrices, either of which may be a diagonal."""
    if right.ndim == 1:
        return left * right
    return left[:, None] * right if left.ndim == 1 else Product()(left, right)


def invert_lower(matrix: Tensor) -> Tensor:
    """The inverse of a diagonal, or of lower triangular matrices whose side is known."""
    if matrix.ndim == 1:
        return 1 / matrix
    is_small = matrix.ndim == 2 and matrix.type.shape[-1] < MAX_SUBSTITUTED
    return LowerInverse()(matrix) if is_small else LowerInverse().plain(matrix)
