"""PyMC distributions for any family, with one scatter matrix per axis of an observation."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, Literal

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable

from groupmodels import plugins
from groupmodels.families import Family
from groupmodels.freezing import ASYMMETRY
from groupmodels.pymc.density import as_double
from groupmodels.pymc.matrices import Tensor, invert_lower
from groupmodels.pymc.variable import Law, Whitened

type Form = Literal["cov", "chol", "tau"]
type Given = tuple[str, Form, Any]
"""The name of an argument, the form in which it gives a factor, and its value."""


class Elliptical(Whitened):
    """The law of any family, registered or not, for vectors, matrices or tensors.

    Parameters
    ----------
    family
        A registered name, or a `groupmodels.Family`.
    mu
        The location. It broadcasts against an observation, and may have batch axes.
    cov, chol, tau
        Exactly one of: the scatter, its lower Cholesky factor, and its inverse. Give one matrix
        for vectors, or a tuple with one Kronecker factor per axis. Each may have batch axes.
    parameters
        A value for each free parameter of the family, by name, such as ``{"df": variable}``. Each
        is a positive number, array or tensor, and its axes are batch axes.

    Examples
    --------
    >>> import pymc as pm
    >>> from groupmodels_student_t import StudentT
    >>> cauchy = Elliptical.dist(StudentT(df=1), cov=np.eye(1))
    >>> round(float(pm.logp(cauchy, [0.0]).eval(mode="FAST_COMPILE")), 6)
    -1.14473
    """

    @classmethod
    def dist(
        cls,
        family: Family | str,
        mu: Any = 0,
        cov: Any = None,
        *,
        chol: Any = None,
        tau: Any = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Tensor:
        name, form, value = _one_of(cov=("cov", cov), chol=("chol", chol), tau=("tau", tau))
        # A nested sequence of numbers is one matrix; a sequence of matrices is the factors.
        parts = value if isinstance(value, tuple) else ()
        several = parts and all(_as_array(part, name).ndim >= 2 for part in parts)
        factors = [(name, form, part) for part in (parts if several else [value])]
        return _dist("Elliptical", family, mu, factors, options, parameters)


class MvLaplace(Whitened):
    """The symmetric multivariate Laplace law: mu + sqrt(W) z, with W exponential and z Gaussian.

    Parameters
    ----------
    mu
        The mean. It broadcasts against an observation, and may have batch axes.
    cov, chol, tau
        Exactly one of: the covariance, its lower Cholesky factor, and its inverse. It may have
        batch axes.

    Examples
    --------
    >>> import pymc as pm
    >>> law = MvLaplace.dist(mu=0, cov=np.eye(10))
    >>> round(float(pm.logp(law, np.ones(10)).eval(mode="FAST_COMPILE")), 9)
    -15.172701863
    """

    @classmethod
    def dist(
        cls, mu: Any = 0, cov: Any = None, *, chol: Any = None, tau: Any = None, **options: Any
    ) -> Tensor:
        factor = _one_of(cov=("cov", cov), chol=("chol", chol), tau=("tau", tau))
        return _dist("MvLaplace", "laplace", mu, [factor], options)


class MatrixLaplace(Whitened):
    """The Laplace law of matrices X for which X.ravel() has the covariance kron(rowcov, colcov).

    Parameters
    ----------
    mu
        The mean. It broadcasts against a p x q matrix, and may have batch axes.
    rowcov, rowchol
        The p x p factor or its lower Cholesky factor, with any batch axes.
    colcov, colchol
        The q x q factor, likewise.

    Examples
    --------
    >>> MatrixLaplace.dist(rowcov=np.eye(2), colcov=np.eye(3), size=4).type.shape
    (4, 2, 3)
    """

    @classmethod
    def dist(
        cls,
        mu: Any = 0,
        rowcov: Any = None,
        rowchol: Any = None,
        colcov: Any = None,
        colchol: Any = None,
        **options: Any,
    ) -> Tensor:
        rows = _one_of(rowcov=("cov", rowcov), rowchol=("chol", rowchol))
        columns = _one_of(colcov=("cov", colcov), colchol=("chol", colchol))
        return _dist("MatrixLaplace", "laplace", mu, [rows, columns], options)


def _as_array(value: Any, name: str) -> Any:
    """A tensor if the value is one or has one among its nested parts, and else a NumPy array."""
    try:
        if isinstance(value, list | tuple):
            value = [_as_array(part, name) for part in value]
            if any(isinstance(part, Variable) for part in value):
                return pt.stack(value)
        return value if isinstance(value, Variable) else np.asarray(value)
    except ValueError:
        raise ValueError(
            f"The parts of {name} differ in shape. A list is one array; Elliptical takes Kronecker "
            "factors as a tuple."
        ) from None


def _one_of(**arguments: tuple[Form, Any]) -> Given:
    given = [(name, *pair) for name, pair in arguments.items() if pair[1] is not None]
    if len(given) != 1:
        raise ValueError(f"Give exactly one of {', '.join(arguments)}; got {len(given)}.")
    return given[0]


def _dist(
    name: str,
    family: Family | str,
    mu: Any,
    factors: Sequence[Given],
    options: dict[str, Any],
    parameters: Mapping[str, Any] | None = None,
) -> Tensor:
    family = plugins.lookup("families", family)() if isinstance(family, str) else family
    if not isinstance(family, Family):
        raise TypeError(f"family must be a name or a Family, got {family!r}.")
    free = _free_values(family, {} if parameters is None else parameters)
    element, log_dets = zip(*(_whitener(*factor) for factor in factors))
    sides = tuple(part.type.shape[-1] for part in element)
    log_det = sum(prod(sides) // side * term for side, term in zip(sides, log_dets))
    mu = _real(mu, "mu")
    if any(n not in (None, 1, side) for n, side in zip(mu.type.shape[::-1], sides[::-1])):
        raise ValueError(f"mu has shape {mu.type.shape}, but an observation has shape {sides}.")
    stated = options.get("shape")
    for n, side in zip(stated[::-1] if isinstance(stated, tuple) else (), sides[::-1]):
        if isinstance(n, int) and n != side:
            raise ValueError(f"The scatter is for observations of shape {sides}; got {stated}.")
    law = Law(name, family, sides, sides)
    return Whitened.dist([mu + np.zeros(sides), log_det, *element, *free], law=law, **options)


def _free_values(family: Family, given: Mapping[str, Any]) -> list[Tensor]:
    """The values of the family's free parameters, in its order."""
    if not isinstance(given, Mapping):
        raise TypeError(f"parameters must be a dict from names to values, got {given!r}.")
    for name, value in vars(family).items():
        if isinstance(value, Variable):
            raise TypeError(
                f"{name} is a tensor, but a family holds only numbers. Leave it free in the "
                f"family, and pass parameters={{{name!r}: ...}}."
            )
    free = family.free_parameters()
    if unknown := [name for name in given if name not in free]:
        raise ValueError(
            f"{unknown[0]} is not a free parameter of {family.name}, which has "
            f"{' and '.join(free) or 'none'}."
        )
    if missing := [name for name in free if name not in given]:
        raise ValueError(
            f"A distribution needs a value for {' and '.join(missing)}: pass "
            f"parameters={{{missing[0]!r}: ...}}."
        )
    values = [_real(given[name], name) for name in free]
    for name, value in zip(free, values):
        if isinstance(value, Constant) and not ((value.data > 0) & (value.data < np.inf)).all():
            raise ValueError(f"{name} must be finite and positive.")
    return values


def _real(value: Any, name: str) -> Tensor:
    value = _as_array(value, name)
    if "complex" in str(value.dtype):
        raise TypeError(f"{name} is complex, and PyMC has no complex random variables.")
    return as_double(value)


def _whitener(name: str, form: Form, value: Any) -> tuple[Tensor, Tensor]:
    """The matrix g for which g' g is the inverse of a factor, and log det g."""
    matrix = _real(value, name)
    static = matrix.type.shape
    if matrix.ndim < 2 or len(set(static[-2:]) - {None}) > 1:
        raise ValueError(f"{name} must be a square matrix, got shape {static}.")
    if isinstance(matrix, Constant):
        _check_constant(name, form, matrix.data)
    # A family's formula takes the dimension as a number, so it cannot change later.
    side = static[-1] or static[-2] or int(matrix.shape[-1].eval(mode="FAST_COMPILE"))
    core = (None,) * (matrix.ndim - 2) + (side, side)
    matrix = pt.specify_shape(matrix, core)
    root = matrix if form == "chol" else pt.linalg.cholesky(matrix)
    log_det = pt.log(pt.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
    whitener, sign = (root.mT, 1) if form == "tau" else (invert_lower(root), -1)
    return pt.specify_shape(whitener, core), sign * log_det


def _check_constant(name: str, form: Form, matrix: Any) -> None:
    """Only one triangle is read, so a matrix in the wrong form would pass in silence."""
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} must be finite.")
    scales = np.sqrt(np.abs(matrix.diagonal(axis1=-2, axis2=-1)))
    if form == "chol":
        if np.triu(matrix, 1).any() or not (matrix.diagonal(axis1=-2, axis2=-1) > 0).all():
            raise ValueError(f"{name} must be lower triangular, with a positive diagonal.")
    elif (np.abs(matrix - matrix.mT) > ASYMMETRY * scales[..., None] * scales[..., None, :]).any():
        raise ValueError(f"{name} must be symmetric: a scatter, not its Cholesky factor.")
    else:
        try:
            np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise ValueError(f"{name} must be positive definite.") from None
