"""gm.compare."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from groupmodels.estimate import PointEstimate
from groupmodels.inference.requirements import require_fit, require_same_data

if TYPE_CHECKING:
    import pandas


def compare(fits: Mapping[Any, PointEstimate]) -> "pandas.DataFrame":
    """Rank fits of the same data by AIC = 2 k - 2 loglik, the best first.

    Parameters
    ----------
    fits
        Fits by name. They may differ in family, group and location.

    Returns
    -------
    pandas.DataFrame
        ``loglik``, ``n_params``, ``aic``, ``bic``, and the excess of each criterion over its least
        value as ``delta_aic`` and ``delta_bic``.

    Examples
    --------
    >>> import groupmodels as gm
    >>> returns = gm.datasets.fx_returns()
    >>> table = compare({name: gm.fit(returns, name) for name in ("gaussian", "laplace")})
    >>> table.index[0], float(table.delta_aic.iloc[0])
    ('laplace', 0.0)
    """
    import pandas

    if not isinstance(fits, Mapping):
        raise TypeError("gm.compare takes fits by name, as in {'full': fit, 'diagonal': other}.")
    if not fits:
        raise ValueError("gm.compare needs at least one fit.")
    for name, fit in fits.items():
        require_fit(fit, "gm.compare")
        if fit.prior:
            raise ValueError(
                f"{name!r} is a MAP, not a maximum of the likelihood, so AIC and BIC do not apply. "
                "Compare it on held-out data, with fit.distribution.logpdf."
            )
        if fit.question.mixing is not None:
            raise ValueError(
                f"{name!r} has a complete-data likelihood, which is also one of the mixing "
                "variables. Fit it without mixing=."
            )
    require_same_data({repr(name): fit for name, fit in fits.items()})
    columns = ["loglik", "n_params", "aic", "bic"]
    rows = [[getattr(fit, column) for column in columns] for fit in fits.values()]
    table = pandas.DataFrame(rows, pandas.Index(list(fits)), columns)
    for criterion in ("aic", "bic"):
        table[f"delta_{criterion}"] = table[criterion] - table[criterion].min()
    return table.sort_values("aic", kind="stable")
