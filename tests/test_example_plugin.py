"""The example plugin, installed as a stranger's would be, works everywhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[1] / "tutorials" / "example_plugin"

SETUP = """
import numpy as np
import groupmodels as gm

assert gm.plugins.installed()["families"]["hyperbolic"] == "groupmodels_example"
scatter = np.eye(3) + 1
data = gm.distribution("hyperbolic", scatter, location=2).rvs(400, rng=0)
fit = gm.fit(data, "hyperbolic", group="exchangeable")
errors = fit.standard_errors()
"""

ANALYSIS = """
from scipy import optimize, stats
from groupmodels.testing import check_family, check_group

check_family("hyperbolic")
check_group(fit.model.group)

line = np.linspace(-5, 5, 7)
expected = stats.genhyperbolic(1, 1, 0).logpdf(line)
np.testing.assert_allclose(gm.distribution("hyperbolic", 1.0).logpdf(line), expected)

def cost(x):
    inverse = np.linalg.inv(np.exp(x[3]) * np.eye(3) + x[4])
    t = ((data - x[:3]) @ inverse * (data - x[:3])).sum(axis=1)
    return np.sqrt(1 + t).sum() - len(data) / 2 * np.linalg.slogdet(inverse)[1]

best = optimize.minimize(cost, [2, 2, 2, 0, 1], jac="3-point").x
np.testing.assert_allclose(fit.location, best[:3], atol=1e-5)
np.testing.assert_allclose(fit.scatter, np.exp(best[3]) * np.eye(3) + best[4], atol=1e-5)

hessian = optimize.approx_fprime(best, lambda x: optimize.approx_fprime(x, cost, 1e-4), 1e-4)
observed = np.sqrt(np.linalg.inv(hessian).diagonal())
np.testing.assert_allclose(errors.location, observed[:3], rtol=0.1)
np.testing.assert_allclose(errors.factors[0][0, 1], observed[4], rtol=0.1)

report = gm.stability(data, "hyperbolic", group="exchangeable")
assert report.label == "stable" and report.mle_unique and report.verify(data)
equal = np.repeat(data[:, :1], 3, axis=1)
report = gm.stability(equal, "hyperbolic", group="exchangeable")
assert report.label == "unstable" and report.bounded is False and report.verify(equal)
"""

POSTERIOR = """
posterior = gm.sample(
    data, "hyperbolic", group="exchangeable",
    draws=400, tune=400, chains=1, cores=1, random_seed=0, progressbar=False,
).posterior
for name, estimate, error in [
    ("location", fit.location, errors.location), ("factor_0", fit.scatter, errors.factors[0])
]:
    draws = posterior[name].values[0]
    assert (np.abs(draws.mean(axis=0) - estimate) < 0.6 * error).all()
    np.testing.assert_allclose(draws.std(axis=0), error, rtol=0.3)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    uv = shutil.which("uv")
    pip = (
        [uv, "pip", "install", "--python", sys.executable]
        if uv
        else [sys.executable, "-m", "pip", "install"]
    )
    subprocess.run([*pip, "--no-deps", "--target", target, PLUGIN], check=True, cwd=PLUGIN)

    def run(script):
        environment = os.environ | {"PYTHONPATH": str(target)}
        subprocess.run([sys.executable, "-c", script], check=True, cwd=target, env=environment)

    return run


@pytest.mark.parametrize(("file", "lines"), [("hyperbolic.py", 40), ("exchangeable.py", 60)])
def test_it_is_short(file, lines):
    assert len((PLUGIN / "groupmodels_example" / file).read_text().splitlines()) <= lines


@pytest.mark.slow
def test_fit_stability_and_standard_errors(run):
    run(SETUP + ANALYSIS)


@pytest.mark.slow
def test_posterior(run):
    run(SETUP + POSTERIOR)
