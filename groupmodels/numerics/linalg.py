"""Square matrices that act along one axis of an array.

Every function takes a square matrix in one of two forms: as a 2-D array, or, if it is diagonal,
as the 1-D array of its diagonal. That keeps a diagonal model linear in the dimension.
"""

from collections.abc import Callable
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from groupmodels.numerics import triangular as triangular_product
from groupmodels.numerics.triangular import is_lower

type Array = NDArray[Any]
type Element = tuple[Array, ...]
"""A group element, or a vector of the Lie algebra: one matrix per Kronecker factor."""

EPS = float(np.finfo(float).eps)
TINY = 1e-300
"""Stands in for a squared length of zero in a divisor."""

FOLDED = 32
"""Trailing axes this short are treated as one: many tiny products cost more than wasted zeros."""

MAX_DENSE = 20_000
"""The side of the largest dense matrix that is ever formed: 3.2 GB of doubles."""
MAX_FACTOR = 8_000
"""The side of the largest full factor that is fitted: a fit holds about a dozen of its size."""


def require_dense(side: int, what: str, remedy: str) -> None:
    """Refuse a square matrix that is too large to hold."""
    if side > MAX_DENSE:
        raise ValueError(
            f"{what} would be a {side:,} x {side:,} matrix ({8e-9 * side**2:,.0f} GB); "
            f"the limit is {MAX_DENSE:,} a side. {remedy}"
        )


def dense(matrix: Array) -> Array:
    """The matrix as a 2-D array."""
    return np.diag(matrix) if matrix.ndim == 1 else matrix


def diagonal(matrix: Array) -> Array:
    """The diagonal, as a 1-D array."""
    return matrix if matrix.ndim == 1 else matrix.diagonal()


def adjoint(matrix: Array) -> Array:
    """The conjugate transpose."""
    return matrix.conj().T


def hermitian_part(matrix: Array) -> Array:
    """(M + M*) / 2."""
    return matrix.real if matrix.ndim == 1 else (matrix + adjoint(matrix)) / 2


def shift(matrix: Array, amount: complex) -> Array:
    """M + amount * I."""
    if matrix.ndim == 1:
        return matrix + amount
    result = matrix.copy()
    result.reshape(-1)[:: len(matrix) + 1] += amount
    return result


def product(left: Array, right: Array) -> Array:
    """The matrix product."""
    if right.ndim == 1:
        return left * right
    return left[:, None] * right if left.ndim == 1 else left @ right


def congruence(outer: Array, inner: Array) -> Array:
    """G M G*."""
    return product(product(outer, inner), adjoint(outer))


def inverse(matrix: Array) -> Array:
    """The matrix inverse; for a stack of matrices, of each."""
    if matrix.ndim == 1:
        return 1 / matrix
    if matrix.ndim > 2 or not is_lower(matrix):
        return np.linalg.inv(matrix)
    return _invert_lower(matrix)


def _invert_lower(matrix: Array) -> Array:
    result: Array
    result, failed = (lapack.ztrtri if matrix.dtype.kind == "c" else lapack.dtrtri)(matrix, lower=1)
    if failed:
        raise np.linalg.LinAlgError("the matrix is singular")
    return result


def log_abs_det(matrix: Array) -> Any:
    """Log |det M|; for a stack of matrices, of each."""
    if matrix.ndim > 2 or not is_lower(matrix):
        return np.linalg.slogdet(matrix)[1]
    return np.log(np.abs(diagonal(matrix))).sum()


def abs2(array: Array) -> Array:
    """The squared modulus of each entry."""
    return array.real**2 + array.imag**2 if array.dtype.kind == "c" else array * array


def column_squares(matrix: Array) -> Array:
    """The squared length of each column."""
    return abs2(matrix) if matrix.ndim == 1 else np.asarray(abs2(matrix).sum(axis=0))


def double(array: Array) -> Array:
    """The array in double precision."""
    return array.astype(np.promote_types(array.dtype, float), copy=False)


def single(array: Array) -> Array:
    """The array in single precision."""
    return array.astype(np.complex64 if array.dtype.kind == "c" else np.float32)


def squared_norm(array: Array) -> float:
    """The squared Frobenius norm."""
    return float(np.vdot(array, array).real)


def eigenvalues(hermitian: Array) -> Array:
    """The eigenvalues, ascending."""
    return np.sort(hermitian.real) if hermitian.ndim == 1 else np.linalg.eigvalsh(hermitian)


def spectral(function: Callable[[Array], Array], hermitian: Array) -> Array:
    """A function of a Hermitian matrix, through its eigenvalues."""
    if hermitian.ndim == 1:
        return function(hermitian.real)
    values, vectors = np.linalg.eigh(hermitian)
    return congruence(vectors, function(values))


def inverse_cholesky(scatter: Array) -> Array:
    """The lower triangular G with G S G* = I. Raises LinAlgError unless S is positive definite."""
    if scatter.ndim == 1:
        if not scatter.real.min() > 0:
            raise np.linalg.LinAlgError("the scatter is not positive definite")
        return np.reciprocal(np.sqrt(scatter.real))
    is_complex = scatter.dtype.kind == "c"
    factor, failed = (lapack.zpotrf if is_complex else lapack.dpotrf)(scatter, lower=1)
    if failed:
        raise np.linalg.LinAlgError("the scatter is not positive definite")
    return _invert_lower(factor)


def triangular(matrix: Array) -> Array:
    """The lower triangular G with a positive diagonal and G* G = M* M."""
    if matrix.ndim == 1:
        return np.abs(matrix)
    lower = matrix if is_lower(matrix) else np.linalg.qr(matrix[:, ::-1], mode="r")[::-1, ::-1]
    return product(np.sign(lower.diagonal()).conj(), lower)


def kron(matrices: Element) -> Array:
    """The dense Kronecker product."""
    require_dense(prod(map(len, matrices)), "The result", "Work with the factors instead.")
    return reduce(np.kron, map(dense, matrices))


def outer_sum(vectors: Element) -> Array:
    """The array with entries v0[i] + v1[j] + ..."""
    return reduce(np.add.outer, vectors)


def apply(matrix: Array, array: Array, axis: int, *, consume: bool = False) -> Array:
    """Multiply every fibre of ``array`` along ``axis`` by the matrix.

    With ``consume``, a writeable array may be overwritten.
    """
    size, after = array.shape[axis], prod(array.shape[axis:][1:])
    in_place = consume and array.flags.carray
    result: Array
    if matrix.ndim == 1:
        result = array.reshape(-1, size, after) * matrix[:, None]
    elif after in (1, array.size // size) and triangular_product.suits(matrix, array, in_place):
        result = array if in_place else array.copy()
        result = result.reshape(-1, size) if after == 1 else result.reshape(size, after)
        triangular_product.multiply(matrix, result, on_first_axis=after > 1)
    elif after == 1:
        result = array.reshape(-1, size) @ matrix.T
    elif size * after <= FOLDED < array.size // (size * after):
        spread = matrix.T[:, None, :, None] * np.eye(after, dtype=matrix.dtype)[:, None]
        result = array.reshape(-1, size * after) @ spread.reshape(size * after, -1)
    else:
        result = matrix @ array.reshape(-1, size, after)
    return result.reshape(array.shape)


def contract(left: Array, right: Array, axis: int, *, only_diagonal: bool = False) -> Array:
    """Sum the outer products l r* of matching fibres along ``axis``."""
    size, after = left.shape[axis], prod(left.shape[axis:][1:])
    left, right = left.reshape(-1, size, after), right.reshape(-1, size, after).conj()
    result: Array
    if only_diagonal:
        result = np.einsum("aib,aib->i", left, right)
    elif after == 1:
        # Unlike matmul, dot releases the interpreter lock however small its result.
        result = np.dot(left[..., 0].T, right[..., 0])
    elif len(left) == 1:
        result = np.dot(left[0], right[0].T)
    elif size * after <= FOLDED:
        folded = np.dot(left.reshape(len(left), -1).T, right.reshape(len(right), -1))
        result = folded.reshape(size, after, size, after).trace(axis1=1, axis2=3)
    elif after >= size:
        result = (left @ right.mT).sum(axis=0)
    else:
        result = np.tensordot(left, right, ([0, 2], [0, 2]))
    return result


def orthonormal_rows(rows: Array, tolerance: float = 1e-9) -> Array:
    """An orthonormal basis for the span of arrays stacked on axis 0, each of norm about 1 or 0."""
    flat = rows.reshape(len(rows), prod(rows.shape[1:]))
    _, values, basis = np.linalg.svd(flat, full_matrices=False)
    result: Array = basis[values > tolerance].reshape(-1, *rows.shape[1:])
    return result


def subtract_row(rows: Array, row: Array) -> Array:
    """``rows - row``. Many short rows go side by side, which gives NumPy a long inner loop."""
    if len(rows) < 512 or len(rows) % 16 or not rows.flags.c_contiguous:
        return rows - row
    result: Array = rows.reshape(len(rows) // 16, -1) - np.tile(row, 16)
    return result.reshape(rows.shape)


def median(values: Array, weights: Array | None) -> Array:
    """The median along axis 0, with each row counted as often as its weight says."""
    if weights is None:
        return np.asarray(np.median(values, axis=0))
    lower, upper = (
        sign * np.quantile(sign * values, 0.5, axis=0, weights=weights, method="inverted_cdf")
        for sign in (1, -1)
    )
    return np.asarray((lower + upper) / 2)


def as_real(array: Array) -> Array:
    """Complex entries as pairs of reals along the last axis; a real array as it is."""
    if array.dtype.kind != "c":
        return array
    return np.ascontiguousarray(array).view(array.real.dtype)
