"""Products with a lower triangular matrix, in place: half the work of a full product.

NumPy has no such product, and ``scipy.linalg.blas`` holds the interpreter lock, which would stop
threads from helping. So this calls the BLAS that ``scipy.linalg.cython_blas`` exports.
"""

import ctypes
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cython_blas

LEAST_SIDE = 16
LEAST_COPIED_SIDE = 48
LEAST_VALUES = 8192
"""Below these, the call costs more than it saves."""

_ROUTINES = {
    np.dtype(np.float32): "strmm",
    np.dtype(np.float64): "dtrmm",
    np.dtype(np.complex64): "ctrmm",
    np.dtype(np.complex128): "ztrmm",
}


@cache
def _routine(name: str) -> Any:
    capsule, api = cython_blas.__pyx_capi__[name], ctypes.pythonapi
    signature = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", api))(capsule, signature(capsule))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 11)(address)


@lru_cache(maxsize=8)
def _above_diagonal(side: int) -> NDArray[Any]:
    return ~np.tri(side, dtype=bool)


def is_lower(matrix: NDArray[Any]) -> bool:
    """Whether a matrix, or the diagonal that stands for one, is lower triangular."""
    return matrix.ndim == 1 or not np.count_nonzero(matrix[_above_diagonal(len(matrix))])


def suits(matrix: NDArray[Any], array: NDArray[Any], in_place: bool) -> bool:
    """Whether the matrix is lower triangular, and the product worth doing here."""
    return (
        len(matrix) >= (LEAST_SIDE if in_place else LEAST_COPIED_SIDE)
        and LEAST_VALUES <= array.size < 2**31
        and matrix.dtype == array.dtype
        and array.dtype in _ROUTINES
        and is_lower(matrix)
    )


def multiply(lower: NDArray[Any], array: NDArray[Any], *, on_first_axis: bool) -> None:
    """Overwrite a C-contiguous array by its product with ``lower`` on its first or last axis."""
    lower, one = np.ascontiguousarray(lower), np.ones(1, array.dtype)
    if lower.shape != (array.shape[0 if on_first_axis else -1],) * 2 or not array.flags.carray:
        raise ValueError("The array must be writeable, contiguous and of the matrix's size.")
    side, others = ctypes.c_int(len(lower)), ctypes.c_int(array.size // len(lower))
    # BLAS reads both arrays transposed, so it sees an upper triangle.
    options = (b"R", b"U", b"N", b"N") if on_first_axis else (b"L", b"U", b"T", b"N")
    rows, columns = map(ctypes.byref, (others, side) if on_first_axis else (side, others))
    operands = lower.ctypes.data, ctypes.byref(side), array.ctypes.data, rows
    _routine(_ROUTINES[array.dtype])(*options, rows, columns, one.ctypes.data, *operands)
