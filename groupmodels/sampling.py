"""gm.sample. PyMC is imported only when it is called."""

from typing import TYPE_CHECKING, Any

from groupmodels.model import GroupLike, ModelLike

if TYPE_CHECKING:
    import xarray

    from groupmodels.pymc.mode import PriorLike


def sample(
    data: Any,
    model: ModelLike = "gaussian",
    *,
    group: GroupLike = None,
    location: Any = None,
    prior: "PriorLike" = None,
    **arguments: Any,
) -> "xarray.DataTree":
    """Draw from the posterior with NUTS, in coordinates that are whitened at its mode.

    Parameters
    ----------
    data, model, group
        As for `fit`. The data must be real, and the group neither a ``Dag`` nor ``Finite``. Free
        parameters of the family, such as the Student-t's ``df``, are sampled, each with a
        log-uniform prior on its range.
    location
        A fixed number or array. With None it is sampled, unless the family uses the sample mean
        because of a pole, as the Laplace does.
    prior
        A `Shrinkage` or a `groupmodels.pymc.KLPrior`. The default is a proper ``KLPrior`` about the
        data's own variances that is worth at most one observation.
    **arguments
        Passed to ``pm.sample``: ``draws``, ``chains``, ``random_seed``, ...

    Returns
    -------
    xarray.DataTree
        ``posterior`` holds ``factor_0``, ``factor_1``, ... as in `Fit.factors`, less the entries
        that the group fixes; ``location`` if it is sampled; and each free parameter of the family
        under its own name. ``log_likelihood`` has one term per sample, and ``radius_check`` a
        predictive check on the Mahalanobis radius.

    Raises
    ------
    NoMLEError
        If no prior can help: the data does not vary, or a row is at a pole of the density.

    Examples
    --------
    >>> import groupmodels as gm
    >>> idata = gm.sample(gm.datasets.fx_weeks(), "matrix_laplace")  # doctest: +SKIP
    >>> idata.posterior["factor_1"].dims  # doctest: +SKIP
    ('chain', 'draw', 'currency', 'currency_bis')
    """
    from groupmodels.pymc.mode import Mode
    from groupmodels.pymc.posterior import check_arguments, draw_posterior

    check_arguments(arguments)
    return draw_posterior(data, Mode.find(data, model, group, location, prior), arguments)
