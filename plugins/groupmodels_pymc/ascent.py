"""Rounds of ``pm.find_MAP``, each in coordinates that are whitened where the last one ended.

A single run stops short on small units or correlated columns, and reports success. Whitening
again restores the conditioning, and the gradient, not the optimiser, says when to stop.
"""

import warnings
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from groupmodels.kit import Array, Element, Problem, Solution, equalize, linalg, stacks
from groupmodels.pymc import Chart, log_prior, log_radial, squared_distance

MAX_ROUNDS = 25
STEPS = 300
"""The iterations of one round. A run that needs more gains from being whitened again."""
SETTLED = 1e-7
"""Line searches compare values of the objective, so rounding stops them near this gradient."""
NEAR = 0.1
"""After a round that moved g by less than this, the coordinates were as good as they can be."""


def maximize(problem: Problem, start: Element | None) -> Solution:
    """Maximise the likelihood, or the posterior density relative to the invariant measure."""
    samples, group = problem.samples, problem.group
    batch = samples.take(samples.n_rows)
    g = start or equalize(group, samples.variation)
    chart = Chart(problem, 2 * problem.objective.mass)
    model, n_iter, previous = None, 0, np.inf
    for _ in range(MAX_ROUNDS):
        t = stacks.lengths(stacks.act(g, batch.stack))
        scale = problem.objective.best_scale(t, batch.weights, g)
        base = chart.turn((g[0] * np.sqrt(scale), *g[1:]))
        data = _whitened(problem, base, batch.stack)
        model = model or _model(problem, chart, data, batch.weights)
        pm.set_data(data, model=model)
        step, iterations = _find_step(model, len(g))
        g, n_iter = chart.turn_back(tuple(map(linalg.product, step, base))), n_iter + iterations
        residual = problem.residual(g)
        problem.progress(residual)
        moved = max(np.abs(linalg.shift(part, -1)).max() for part in step)
        if residual < SETTLED or (moved < NEAR and residual > previous / 2):
            break
        previous = residual
    return Solution(g, n_iter)


def _whitened(problem: Problem, base: Element, stack: Array) -> dict[str, Array]:
    """All that changes between rounds. As ``pm.Data`` it lets them share the compiled code."""
    data = {"samples": np.ascontiguousarray(stacks.act(base, stack).swapaxes(0, 1))}
    for j, target in enumerate(problem.penalty.target if problem.penalty else ()):
        root = linalg.product(base[j], np.sqrt(target))
        data |= {f"root_{j}": root, f"inverse_root_{j}": linalg.inverse(root)}
    return data


def _model(problem: Problem, chart: Chart, data: dict[str, Array], weights: Array) -> Any:
    group = problem.group
    with pm.Model(model=None) as model:
        shared = {
            name: pt.specify_shape(pm.Data(name, value), value.shape)
            for name, value in data.items()
        }
        # Leaving the chart's volume out is what makes the mode that of the invariant measure.
        log_scale, triangles, _ = chart.at(pm.Flat("coordinates", shape=chart.size))
        step = [triangles[0] * pt.exp(log_scale), *triangles[1:]]
        for j, part in enumerate(step):
            pm.Deterministic(f"step_{j}", part)
        t = squared_distance(step, shared["samples"], group.shape)
        terms = log_radial(problem.radial.family, t, group.dim) + group.dim * log_scale
        pm.Potential("likelihood", (weights * terms).sum())
        if problem.penalty:
            roots, inverses = (
                [shared[f"{name}_{j}"] for j in range(len(step))]
                for name in ("root", "inverse_root")
            )
            pm.Potential("prior", log_prior(problem.penalty, log_scale, triangles, roots, inverses))
    return model


def _find_step(model: Any, n_factors: int) -> tuple[Element, int]:
    with warnings.catch_warnings():
        # With no tolerance a round ends at rounding or after STEPS, and PyMC calls both failures.
        warnings.filterwarnings("ignore", "The optimizer did not converge")
        found = pm.find_MAP(
            model=model,
            jitter=False,
            progressbar=False,
            return_inferencedata=True,
            maxiter=STEPS,
            ftol=0.0,
            gtol=0.0,
        )
    step = tuple(found["posterior"][f"step_{j}"].values[0, 0] for j in range(n_factors))
    return step, int(found["optimizer_result"]["nit"])
