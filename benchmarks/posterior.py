"""gm.sample against a hand-written PyMC model of the matrix Laplace, under the same sampler.

Run ``python -m benchmarks.posterior`` on an idle machine. Each contender runs in a new process with
an empty compile cache. Its cold time runs from the launch of that process to the posterior, so it
holds imports and compiling. Its ESS per second is the least bulk ESS over the entries of the
Kronecker product, over the time that the sampler itself took, tuning included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import groupmodels as gm

SAMPLER = {"draws": 1000, "chains": 2, "cores": 2, "random_seed": 0, "progressbar": False}
ESS_GOAL = 10
COLD_GOAL = 0.5


def simulated():
    rng = np.random.default_rng(0)
    factors = [a @ a.T / 10 for a in rng.standard_normal((2, 5, 10))]
    return gm.distribution("matrix_laplace", *factors).rvs(300, rng=rng)


def weeks():
    return gm.datasets.fx_weeks().to_numpy()


def by_hand(data):
    import pymc as pm
    import pytensor.tensor as pt

    _, p, q = data.shape
    # In this layout each factor acts by one plain product, which is far quicker than a batched one.
    residuals = (data - data.mean(axis=0)).swapaxes(0, 1).reshape(p, -1)
    order = p * q / 2 - 1
    with pm.Model():
        rows, columns = (
            pm.LKJCholeskyCov(f"chol_{j}", n=side, eta=2, sd_dist=pm.Exponential.dist(1))[0]
            for j, side in enumerate((p, q))
        )
        whitened = (pt.linalg.inv(rows) @ residuals).reshape((-1, q)) @ pt.linalg.inv(columns).T
        x = pt.sqrt(2 * pt.sqr(whitened).reshape((p, -1, q)).sum((0, 2)))
        log_det = q * pt.log(pt.diag(rows)).sum() + p * pt.log(pt.diag(columns)).sum()
        pm.Potential("y", (pt.log(pt.kve(order, x)) - x - order * pt.log(x) - log_det).sum())
        pm.Deterministic("factor_0", rows @ rows.T)
        pm.Deterministic("factor_1", columns @ columns.T)
        return pm.sample(nuts_sampler="nutpie", **SAMPLER)


def by_groupmodels(data):
    return gm.sample(data, "matrix_laplace", nuts_sampler="nutpie", **SAMPLER)


CASES = {"5 x 5, N = 300": simulated, "weeks": weeks}
CONTENDERS = {"by hand": by_hand, "gm.sample": by_groupmodels}


def least_ess(posterior):
    import arviz as az

    rows, columns = (
        factor[(..., *np.tril_indices(factor.shape[-1]))]
        for factor in (posterior[f"factor_{j}"].to_numpy() for j in range(2))
    )
    product = rows[..., :, None] * columns[..., None, :]
    return float(az.ess(product, chain_axis=0, draw_axis=1).min())


def measure(case, contender):
    tree = CONTENDERS[contender](CASES[case]())
    finished, cpu = time.time(), time.process_time()
    return {
        "finished": finished,
        "cpu": cpu,
        "sampling": tree["posterior"].attrs["sampling_time"],
        "ess": least_ess(tree["posterior"]),
        "divergences": int(tree["sample_stats"]["diverging"].sum()),
    }


def measure_cold(case, contender):
    command = [sys.executable, "-m", "benchmarks.posterior", "--one", case, contender]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "PYTENSOR_FLAGS": f"base_compiledir={cache}",
            "NUMBA_CACHE_DIR": cache,
            "OMP_NUM_THREADS": "1",
        }
        launched = time.time()
        output = subprocess.check_output(command, env=environment, text=True)
    result = json.loads(output.splitlines()[-1])
    return result | {
        "cold": result["finished"] - launched,
        "rate": result["ess"] / result["sampling"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, help="run only this data set")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(*arguments.one)))
        return
    for case in [arguments.case] if arguments.case else CASES:
        results = {contender: measure_cold(case, contender) for contender in CONTENDERS}
        print(case)
        for contender, r in results.items():
            print(
                f"  {contender:10} cold {r['cold']:6.1f} s (CPU {r['cpu']:6.1f} s)  "
                f"sampling {r['sampling']:6.1f} s  ESS {r['ess']:6.0f}  "
                f"ESS/s {r['rate']:7.1f}  divergences {r['divergences']}"
            )
        hand, ours = results.values()
        print(f"  ESS per second: {ours['rate'] / hand['rate']:.1f}x (goal: at least {ESS_GOAL})")
        print(f"  cold time: {ours['cold'] / hand['cold']:.2f}x (goal: at most {COLD_GOAL})")


if __name__ == "__main__":
    main()
