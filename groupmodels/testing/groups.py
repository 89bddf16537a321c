"""Checking that all a group declares agrees with its Lie algebra."""

from collections.abc import Iterator

import numpy as np

from groupmodels.distributions import Seed
from groupmodels.fitter import fit
from groupmodels.groups import Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array
from groupmodels.testing.findings import Findings, differs

MAX_DIM = 32
"""The references are dense, with up to dim^4 entries."""
FIT_TOLERANCE = 1e-6
"""Ten times the accuracy that a fit promises."""


class _Bare(Group):
    """A group's Lie algebra, with everything else derived from it."""

    def __init__(self, group: Group) -> None:
        self.dim, self._spanning = group.dim, np.asarray(group.lie_algebra())

    def lie_algebra(self) -> Array:
        return self._spanning


def check_group(group: Group, rng: Seed = 0) -> None:
    """Check that a group's Lie algebra is one, and that all its other methods agree with it.

    That covers the flags, the bases and projections, the parameter count, the action, the
    log-determinant, the whitener and a Gaussian fit, over the reals and the complex numbers.

    Parameters
    ----------
    group
        An instance of dimension at most 32.
    rng
        The seed for the elements and the data that are tried.

    Raises
    ------
    AssertionError
        With one line for each fault.

    Examples
    --------
    >>> from groupmodels.groups import Diagonal
    >>> class Miscounted(Diagonal):
    ...     def n_params(self, is_complex=False):
    ...         return 2
    >>> check_group(Miscounted(3))
    Traceback (most recent call last):
    AssertionError: Miscounted(3) does not conform:
      - n_params returns 2, but the Lie algebra gives 3. [real; complex]
    """
    if not isinstance(group, Group):
        raise TypeError(f"Expected an instance of a Group, such as General(3); got {group!r}.")
    if group.dim > MAX_DIM:
        raise ValueError(f"Check an instance of dimension at most {MAX_DIM}, not {group.dim}.")
    findings, generator = Findings(repr(group)), np.random.default_rng(rng)
    for factor in group.factors:
        findings.run(repr(factor), _lie_algebra, factor, generator)
    # Everything else is derived from the Lie algebra, and would only repeat its faults.
    findings.conclude()
    for is_complex in (True,) if group.is_complex else (False, True):
        case = "complex" if is_complex else "real"
        for factor in group.factors:
            where = case if factor is group else f"{case}, {factor}"
            for check in (_bases, _projections, _whitener):
                findings.run(where, check, factor, is_complex, generator)
        for check in (_elements, _fitting):
            findings.run(case, check, group, is_complex, generator)
    findings.conclude()


def _noise(rng: np.random.Generator, shape: tuple[int, ...], is_complex: bool) -> Array:
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if is_complex else values


def _native(group: Group, matrix: Array) -> Array:
    """The matrix in the form that the group's methods take."""
    return linalg.diagonal(matrix) if group.diagonal else matrix


def _lie_algebra(group: Group, rng: np.random.Generator) -> Iterator[str]:
    spanning = np.asarray(group.lie_algebra())
    if spanning.shape[1:] != (group.dim, group.dim) or not np.isfinite(spanning).all():
        yield f"lie_algebra must return finite dim x dim matrices, got shape {spanning.shape}."
        return
    bare = _Bare(group)
    x, y = bare.generic_vector(rng), bare.generic_vector(rng)
    if not bare.spans(x @ y - y @ x + x):
        yield "lie_algebra is not closed under brackets: add the missing XY - YX."
    if group.diagonal and differs(x, np.diag(x.diagonal()), STRUCTURE_TOLERANCE):
        yield "diagonal is True, but the Lie algebra has entries off the diagonal."
    for flag, operation in {"self_adjoint": "adjoints", "linear": "products"}.items():
        if getattr(group, flag) and not getattr(bare, flag):
            yield f"{flag} is True, but the Lie algebra is not closed under {operation}."


def _bases(group: Group, is_complex: bool, rng: np.random.Generator) -> Iterator[str]:
    bare = _Bare(group)
    pairs = {
        "basis": (group.basis, bare.basis),
        "hermitian_basis": (group.hermitian_basis(is_complex), bare.hermitian_basis(is_complex)),
    }
    for name, bases in pairs.items():
        # Two bases of one space, both orthonormal, give the same projector.
        found, expected = (
            np.reshape([linalg.dense(x) for x in basis], (-1, group.dim**2)) for basis in bases
        )
        if differs(found.conj().T @ found, expected.conj().T @ expected, STRUCTURE_TOLERANCE):
            yield f"{name} is not an orthonormal basis of the right traceless matrices."


def _projections(group: Group, is_complex: bool, rng: np.random.Generator) -> Iterator[str]:
    bare, matrix = _Bare(group), _noise(rng, (group.dim, group.dim), is_complex)
    found = linalg.dense(group.project(_native(group, matrix)))
    if differs(found, bare.project(matrix), STRUCTURE_TOLERANCE):
        yield "project is not the orthogonal projection onto the Lie algebra."
    scales = rng.standard_normal(group.dim)
    if differs(group.project_units(scales), bare.project_units(scales), STRUCTURE_TOLERANCE):
        yield "project_units is not the projection onto the Lie algebra's diagonal matrices."


def _whitener(group: Group, is_complex: bool, rng: np.random.Generator) -> Iterator[str]:
    bare, root = _Bare(group), _noise(rng, (group.dim, 3 * group.dim), is_complex)
    scatter = root @ linalg.adjoint(root)
    g = linalg.dense(group.whitener(_native(group, scatter)))
    if differs(bare.project(linalg.congruence(g, scatter)), np.eye(group.dim), FIT_TOLERANCE):
        yield "whitener does not maximise 2 log |det g| - tr(g S g*)."
    elif bare.self_adjoint and not bare.admits(np.linalg.inv(linalg.adjoint(g) @ g)):
        yield "whitener returns a matrix outside the group."


def _elements(group: Group, is_complex: bool, rng: np.random.Generator) -> Iterator[str]:
    found, expected = group.n_params(is_complex), _Bare(group).n_params(is_complex)
    if found != expected:
        yield f"n_params returns {found}, but the Lie algebra gives {expected}."
    g, h = (group.random_element(rng, is_complex) for _ in range(2))
    matrix, data = group.representation(g), _noise(rng, (3, group.dim), is_complex)
    if differs(group.action(g, data), data @ matrix.T, STRUCTURE_TOLERANCE):
        yield "action is not multiplication by the matrix of representation."
    product = group.representation(group.multiply(g, h))
    if differs(product, matrix @ group.representation(h), STRUCTURE_TOLERANCE):
        yield "The representation of multiply(g, h) is not the product of theirs."
    if differs(
        log_det := group.log_det(g), actual := linalg.log_abs_det(matrix), STRUCTURE_TOLERANCE
    ):
        yield f"log_det returns {log_det:.6g}, but log |det representation(g)| is {actual:.6g}."
    for factor, part in zip(group.factors, group.split(g)):
        if not factor.admits(linalg.inverse(linalg.product(linalg.adjoint(part), part))):
            yield "admits rejects the scatter of random_element, so one of them is wrong."


def _fitting(group: Group, is_complex: bool, rng: np.random.Generator) -> Iterator[str]:
    data = _noise(rng, (10 * group.dim, group.dim), is_complex) * np.linspace(1, 2, group.dim)
    result = fit(data, group=group, location=0)
    whitened = data @ linalg.kron(result.element).T
    moment = _Bare(group).project(whitened.T @ whitened.conj() / len(data))
    if differs(moment, np.eye(group.dim), FIT_TOLERANCE):
        yield "The Gaussian fit is not a stationary point of the likelihood."
