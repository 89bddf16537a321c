"""Timing two calls side by side, and the table that reports them."""

import time
from functools import reduce

import numpy as np

import groupmodels as gm

BUDGET = 1.0
"""Seconds of repetitions for each pair of calls."""
ACCURACY = 1e-7


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def race(ours, theirs, warm_rival=True):
    """The best times of two calls that take turns, after a warm-up, and their results."""
    ours()
    if warm_rival:
        theirs()
    times, results, deadline = [[], []], [None, None], time.perf_counter() + BUDGET
    while len(times[0]) < 3 or time.perf_counter() < deadline:
        for side, call in enumerate((ours, theirs)):
            if side == 0 or not times[1] or times[1][0] < BUDGET:
                seconds, results[side] = timed(call)
                times[side].append(seconds)
    return min(times[0]), min(times[1]), *results


def heading(title):
    print(f"\n### {title}\n")
    print("| work | ms | against | ms | ratio | target | errors |")
    print("| --- | ---: | --- | ---: | ---: | --- | --- |")


def report(work, ours, rival, theirs, target=None, errors=(), at_least=False):
    """One row. The ratio is the rival's time over ours, so that more is better."""
    ratio = theirs / ours
    goal = "" if target is None else f"{target:.3g}, {'met' if ratio >= target else '**missed**'}"
    sign = "> " * at_least
    cells = [
        work,
        number(1e3 * ours),
        rival,
        sign + number(1e3 * theirs),
        sign + number(ratio),
        goal,
    ]
    print("|", " | ".join([*cells, ", ".join(f"{error:.0e}" for error in errors)]), "|", flush=True)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def compare(work, ours, rival, theirs, target=None, error=None):
    """Race and report; ``error`` measures how far the two results are apart."""
    mine, other, found, expected = race(ours, theirs)
    report(work, mine, rival, other, target, [error(found, expected)] if error else [])


def difference(found, expected):
    return np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected)


def scatter_error(factors, exact):
    """The relative error of a Kronecker product, from its factors."""
    traces = [np.trace(a) / np.trace(b) for a, b in zip(factors, exact)]
    shapes = (difference(a / ratio, b) for a, b, ratio in zip(factors, exact, traces))
    return reduce(np.hypot, shapes, abs(np.prod(traces) - 1))


def random_factors(shape, rng):
    """Wishart matrices with a condition number of about 30."""
    return [(a := rng.standard_normal((p, 2 * p))) @ a.T / (2 * p) for p in shape]


def simulate(family, n, *shape):
    rng = np.random.default_rng([n, *shape])
    return gm.distribution(family, *random_factors(shape, rng)).rvs(n, rng)


def size(data):
    return " x ".join(f"{n:,}" for n in np.shape(data))
