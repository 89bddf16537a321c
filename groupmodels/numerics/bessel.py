"""The modified Bessel function K, free of overflow at any order and argument.

Large orders use the uniform expansion of Debye (DLMF 10.41), small ones the recurrence in the
order, which is stable upwards.
"""

from functools import cache, lru_cache

import numpy as np
from scipy import special

from groupmodels.numerics.linalg import EPS, Array

DEBYE_ORDER = 16
"""From this order on, DEBYE_TERMS terms of the expansion reach double precision."""
DEBYE_TERMS = 13

KVE_LIMIT = 1e9
"""scipy.special.kve is NaN beyond 2^30; two terms of Hankel's expansion are exact from here."""


@cache
def _debye_terms() -> Array:
    """Row k holds the coefficients of the polynomial U_k, by ascending power (DLMF 10.41.9)."""
    terms = np.zeros((DEBYE_TERMS + 1, 3 * DEBYE_TERMS + 1))
    terms[0, 0] = 1
    power = np.arange(terms.shape[1] - 3)
    for k in range(DEBYE_TERMS):
        terms[k + 1, 1:-2] += terms[k, :-3] * (power / 2 + 1 / (8 * (power + 1)))
        terms[k + 1, 3:] -= terms[k, :-3] * (power / 2 + 5 / (8 * (power + 3)))
    return terms


@lru_cache(maxsize=256)
def debye_series(order: float) -> Array:
    """The coefficients, highest power first, of S(w) = sum_k U_k(w) / (-order)^k."""
    count = min(DEBYE_TERMS, int(np.ceil(np.log(EPS) / -np.log(order))))
    series: Array = (-1 / order) ** np.arange(count + 1) @ _debye_terms()[: count + 1]
    return series[3 * count :: -1]


def _scaled_k(order: float, x: Array) -> Array:
    """exp(x) K(x) for orders in [0, 1]."""
    result: Array
    if order in (0, 1):
        result = special.k1e(x) if order else special.k0e(x)
    else:
        result = np.sqrt(np.pi / 2 / x)
        if order != 0.5:
            far = result * (1 + (4 * order**2 - 1) / (8 * x))
            result = np.where(x < KVE_LIMIT, special.kve(order, x), far)
    return result


def _climb(order: float, x: Array) -> tuple[Array, list[Array]]:
    """exp(x) K_v(x) at the fractional part v of the order, and x K_(u-1) / K_u for u = v..order."""
    start = order % 1
    base = _scaled_k(start, x)
    ratios = [x if start == 0.5 else x * (_scaled_k(1 - start, x) / base)]
    for step in range(int(order)):
        ratios.append(x * (x / (ratios[-1] + 2 * (start + step))))
    return base, ratios


def bessel_k_ratio(order: float, x: Array) -> Array:
    """The ratio x K_(order-1)(x) / K_order(x), for order >= 0 and x > 0."""
    if order < DEBYE_ORDER:
        return _climb(order, x)[1][-1]
    series = debye_series(order)
    r = np.hypot(order, x)
    w = order / r
    slope = w * np.polyval(np.polyder(series), w) / np.polyval(series, w)
    ratio: Array = x * (x / (r + order)) + (x / r) ** 2 * (0.5 + slope)
    return ratio


def log_bessel_k(order: float, x: Array) -> Array:
    """Log K_order(x), for x >= 0.

    Examples
    --------
    >>> round(float(log_bessel_k(1000, np.array(1.0))), 6)
    6597.674206
    """
    order, x = abs(order), np.asarray(x, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_x = np.log(x)
        if order < DEBYE_ORDER:
            base, ratios = _climb(order, x)
            value = np.log(base) - x - int(order) * log_x
            for step, ratio in enumerate(ratios[:-1]):
                value += np.log(ratio + 2 * (order % 1 + step))
        else:
            r = np.hypot(order, x)
            series = np.polyval(debye_series(order), order / r)
            value = np.log(series * np.sqrt(np.pi / 2 / r)) - r
            value += order * (np.log(order + r) - log_x)
    return np.where(x == 0, np.inf, np.where(x == np.inf, -np.inf, value))
