"""Other families and groups, against general optimisers and plain formulas."""

import warnings
from functools import partial

import numpy as np
import pymanopt
from scipy import linalg, optimize, stats
from statsmodels.stats.weightstats import DescrStatsW

import groupmodels as gm
from benchmarks.harness import compare, difference, heading, scatter_error, simulate
from groupmodels.groups import Block, Dag, General, Invariant, Torus
from groupmodels_student_t import StudentT


def by_pymanopt(x):
    """Riemannian conjugate gradients on the two precision factors, with exact gradients."""
    x = x - x.mean(0)
    n, p, q = x.shape
    cones = [pymanopt.manifolds.SymmetricPositiveDefinite(k) for k in (p, q)]
    manifold = pymanopt.manifolds.Product(cones)

    @pymanopt.function.numpy(manifold)
    def cost(a, b):
        return np.vdot(a @ x, x @ b) / n - q * np.linalg.slogdet(a)[1] - p * np.linalg.slogdet(b)[1]

    @pymanopt.function.numpy(manifold)
    def gradient(a, b):
        rows, columns = (
            np.tensordot(x @ b, x, ([0, 2], [0, 2])),
            np.tensordot(a @ x, x, ([0, 1], [0, 1])),
        )
        return [rows / n - q * np.linalg.inv(a), columns / n - p * np.linalg.inv(b)]

    optimizer = pymanopt.optimizers.ConjugateGradient(verbosity=0)
    problem = pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)
    return list(
        map(np.linalg.inv, optimizer.run(problem, initial_point=[np.eye(p), np.eye(q)]).point)
    )


def by_find_map(y):
    import pymc as pm
    import pytensor.tensor as pt

    p = y.shape[1]
    with pm.Model():
        entries = pm.Flat("entries", shape=(p, p))
        root = pt.tril(entries, -1) + pt.diag(pt.exp(pt.diag(entries)))
        pm.MvNormal("y", y.mean(0), chol=root, observed=y)
        found = pm.find_MAP(progressbar=False, return_inferencedata=True, jitter=False)
    entries = found.posterior["entries"].to_numpy()[0, 0]
    root = np.tril(entries, -1) + np.diag(np.exp(np.diag(entries)))
    return root @ root.T


def student_em(y, df):
    """The EM with the divisor of Kent, Tyler and Vardi, which is the fast one."""
    mean, scatter = y.mean(0), np.cov(y.T)
    while True:
        z = linalg.solve_triangular(np.linalg.cholesky(scatter), (y - mean).T, lower=True)
        w = 1 / (df + (z * z).sum(0))
        mean, previous = w @ y / w.sum(), scatter
        scatter = (y - mean).T * w @ (y - mean) / w.sum()
        if difference(scatter, previous) < 1e-7:
            return scatter


def torus_by_bfgs(y, weights):
    design, variances = np.vstack([np.ones(y.shape[1]), weights]), y.var(0)

    def objective(x):
        ratios = variances * np.exp(-x @ design)
        return (ratios + x @ design).sum(), design @ (1 - ratios)

    best = optimize.minimize(objective, np.zeros(len(design)), jac=True, tol=1e-8)
    return np.diag(np.exp(best.x @ design))


def dag_by_lstsq(y, group):
    y, g = y - y.mean(0), np.eye(y.shape[1])
    for child, parents in enumerate(group.parents):
        g[child, parents] = -np.linalg.lstsq(y[:, parents], y[:, child])[0]
        g[child] /= (y @ g[child]).std()
    return np.linalg.inv(g.T @ g)


def run(extra):
    returns, weeks = gm.datasets.fx_returns().to_numpy(), gm.datasets.fx_weeks().to_numpy()
    heading("Other optimisers, families and groups")
    for name, x in {"the weeks": weeks, "300 x 20 x 15": simulate("gaussian", 300, 20, 15)}.items():
        ours = partial(lambda x: gm.fit(x).factors, x)
        compare(
            f"matrix normal, {name}", ours, "pymanopt", partial(by_pymanopt, x), None, scatter_error
        )

    def row(work, rival, theirs, data, *arguments, **options):
        compare(
            work,
            lambda: gm.fit(data, *arguments, **options).scatter,
            rival,
            theirs,
            None,
            difference,
        )

    with warnings.catch_warnings(action="ignore"):
        row("Gaussian, the returns", "PyMC find_MAP", partial(by_find_map, returns), returns)
    row(
        "Student-t, df = 4, the returns",
        "PX-EM in NumPy",
        partial(student_em, returns, 4),
        returns,
        StudentT(df=4),
    )
    dollar = returns[:, 0]
    row(
        "Student-t, the dollar",
        "scipy.stats.t.fit",
        lambda: stats.t.fit(dollar)[2] ** 2,
        dollar,
        "student_t",
    )
    y = simulate("gaussian", 100_000, 12)
    w = np.random.default_rng(0).integers(1, 4, len(y))
    row("weights, 100,000 x 12", "statsmodels", lambda: DescrStatsW(y, w).cov, y, weights=w)
    row("diagonal, the same", "numpy.var", lambda: np.diag(y.var(0)), y, group="diagonal")
    row("isotropic", "numpy.var", lambda: y.var(0).mean() * np.eye(12), y, group="isotropic")

    def blocks():
        return linalg.block_diag(*(np.cov(part.T, bias=True) for part in np.split(y, 2, axis=1)))

    def mirrored():
        return ((sample := np.cov(y.T, bias=True)) + sample[::-1, ::-1]) / 2

    row("Block", "numpy.cov", blocks, y, group=Block(General(6), General(6)))
    row("Invariant", "numpy.cov", mirrored, y, group=Invariant([range(11, -1, -1)]))
    trend = np.linspace(-1, 1, 12)[None]
    row("Torus", "SciPy BFGS", partial(torus_by_bfgs, y, trend), y, group=Torus(trend))
    dag = Dag(12, [(parent, child) for parent in range(3) for child in range(3, 12)])
    row("Dag", "numpy lstsq", partial(dag_by_lstsq, y, dag), y, group=dag)
