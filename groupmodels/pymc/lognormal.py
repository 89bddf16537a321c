"""A generative prior on the scatters of a group, for a model of one's own."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from groupmodels.groups import Group
from groupmodels.pymc.charts import require_supported
from groupmodels.pymc.matrices import Tensor
from groupmodels.pymc.priors import diagonal_target


def lognormal_scatter(
    name: str, group: Group, *, median: Any = 1.0, sigma: float = 1.0, dims: Any = None
) -> Any:
    """Add to the current model a scatter of a group whose matrix logarithm is Gaussian.

    Each factor is ``sqrt(M) expm(X) sqrt(M)``, where M is the diagonal matrix of its medians and X
    is Gaussian on the group's symmetric matrices of trace zero. The first factor also carries a
    log-normal scale, so the factors are identified. The prior treats all coordinates alike, and can
    be drawn from.

    Parameters
    ----------
    name
        The model gains the standard normal ``{name}_raw``, and the factors ``{name}`` or, if there
        are several, ``{name}_0``, ``{name}_1``, ...
    group
        Any real self-adjoint group.
    median
        The centre: one variance for all entries, or the variances along each factor, as a tuple
        with one array per factor. The group must allow these variances.
    sigma
        The standard deviation of the log of the scale, and the root mean square of the
        eigenvalues of each X.
    dims
        The two dimensions of the scatter, or a pair for each factor.

    Returns
    -------
    tensor or tuple of tensors
        The scatter, or its Kronecker factors. Either serves as ``cov=`` of `Elliptical`.

    Examples
    --------
    >>> from groupmodels.groups import Invariant
    >>> with pm.Model() as model:
    ...     circulant = lognormal_scatter("cov", Invariant([[1, 2, 3, 0]]))
    >>> model["cov_raw"].type.shape
    (3,)
    """
    if not isinstance(group, Group):
        raise TypeError(f"group must be a Group, such as gm.groups.General(3); got {group!r}.")
    require_supported(group)
    if not 0 < sigma < np.inf:
        raise ValueError(f"sigma must be a positive number, got {sigma}.")
    factors, medians = group.factors, diagonal_target(median, group, "median")
    for factor, variances in zip(factors, medians):
        if not factor.admits(variances):
            raise ValueError(f"{factor} does not allow a scatter with the variances of median.")
    alone = len(factors) == 1
    dims = [None] * len(factors) if dims is None else [dims] if alone else dims
    if len(dims) != len(factors):
        raise ValueError(f"dims needs one pair for each of the {len(factors)} factors.")
    raw = np.float64(sigma) * pm.Normal(f"{name}_raw", shape=group.n_params())
    scatters, start = [], 1
    for j, (factor, variances) in enumerate(zip(factors, medians)):
        stop = start + factor.n_params() - 1
        shape = _exponential(factor, raw[start:stop]) * np.outer(*[np.sqrt(variances)] * 2)
        scatter = shape if j else pt.exp(raw[0]) * shape
        scatters.append(pm.Deterministic(name if alone else f"{name}_{j}", scatter, dims=dims[j]))
        start = stop
    return scatters[0] if alone else tuple(scatters)


def _exponential(factor: Group, x: Tensor) -> Tensor:
    basis, p = factor.hermitian_basis(), factor.dim
    if not len(basis):
        return pt.as_tensor(np.eye(p))
    vector = pt.dot(x, basis.reshape(len(basis), -1) * np.sqrt(p / len(basis)))
    if factor.diagonal:
        return pt.exp(vector) * np.eye(p)
    root = pt.linalg.expm(vector.reshape((p, p)) / 2)
    return pt.specify_shape(pt.dot(root, root.T), (p, p))
