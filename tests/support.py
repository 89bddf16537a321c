"""Data and oracles that several test files share. The oracles use nothing of the library's fits."""

import numpy as np
from scipy import linalg, special

from groupmodels.groups import (
    Block,
    Diagonal,
    General,
    Invariant,
    Isotropic,
    Kronecker,
    LieAlgebra,
    Torus,
)

ROTATION = linalg.block_diag([[0.0, -1], [1, 0]], [[0.0, -1], [1, 0]])
SPIN_ONE = [np.diag([1.0, 0, -1]), np.eye(3, k=1), np.eye(3, k=-1)]

GROUPS = [
    General(3),
    Diagonal(4),
    Isotropic(3),
    Block(General(2), Diagonal(2), Isotropic(2)),
    Block(Kronecker(General(2), General(2)), Torus([[0, 1, 3]])),
    Invariant([[1, 2, 3, 0]]),
    Invariant([ROTATION]),
    Torus([[0, 1, 2, 3], [1, 0, 0, 1]]),
    LieAlgebra(SPIN_ONE),
    Kronecker(General(2), General(3)),
    Kronecker(Diagonal(2), Diagonal(3)),
    Kronecker(General(2), Isotropic(2), Diagonal(2)),
    Kronecker(Invariant([[1, 0, 2]]), Torus([[0, 1, 2]])),
    Kronecker(LieAlgebra(SPIN_ONE), Block(General(2), General(1))),
]


def normal(rng, *shape, is_complex=False):
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if is_complex else values


def heavy(rng, n, *shape, is_complex=False):
    """Correlated samples with Laplace tails, from no model in particular."""
    size = int(np.prod(shape))
    mix = np.eye(size) + normal(rng, size, size, is_complex=is_complex) / (2 * size**0.5)
    values = normal(rng, n, size, is_complex=is_complex) @ mix
    return (values * np.sqrt(rng.exponential(size=(n, 1)))).reshape(n, *shape)


def positive_definite(rng, size, is_complex=False):
    root = normal(rng, size, 2 * size, is_complex=is_complex)
    return root @ root.conj().T / size


def dense_loglik(family, residuals, scatter, df=4.0):
    """The log-likelihood from the textbook densities and the full scatter."""
    y = np.reshape(residuals, (len(residuals), -1))
    if np.iscomplexobj(y):
        y = np.hstack([y.real, y.imag])
        scatter = np.block([[scatter.real, -scatter.imag], [scatter.imag, scatter.real]]) / 2
    d = y.shape[1]
    t = np.einsum("ni,ni->n", y, np.linalg.solve(scatter, y.T).T)
    if family == "gaussian":
        radial = -t / 2 - d / 2 * np.log(2 * np.pi)
    elif family == "laplace":
        order = 1 - d / 2
        bessel = special.kv(order, np.sqrt(2 * t))
        radial = np.log(2 * (2 * np.pi) ** (-d / 2) * (t / 2) ** (order / 2) * bessel)
    else:
        constant = special.gammaln((df + d) / 2) - special.gammaln(df / 2)
        radial = constant - d / 2 * np.log(df * np.pi) - (df + d) / 2 * np.log1p(t / df)
    return radial.sum() - len(y) * np.linalg.slogdet(scatter)[1] / 2


def steepest_slope(function, group, g, is_complex=False):
    """The largest derivative of function(scatter) along the group, by central differences."""
    matrices = [np.eye(group.dim), *group.lie_algebra()]
    matrices += [1j * x for x in matrices] if is_complex else []
    matrix, step = group.representation(g), 1e-5

    def at(x):
        moved = linalg.expm(x) @ matrix
        return function(np.linalg.inv(moved.conj().T @ moved))

    return max(abs(at(step * x) - at(-step * x)) / (2 * step) for x in matrices)


def relative_error(found, expected):
    """The largest error of a scatter, in the units of the expected one."""
    scale = np.sqrt(np.diag(expected).real)
    return np.abs((found - expected) / scale / scale[:, None]).max()
