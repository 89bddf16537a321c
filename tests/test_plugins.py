import io
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import groupmodels as gm
from groupmodels.fitting import progress
from groupmodels.kit import Solution
from groupmodels_laplace import Laplace
from support import heavy


def plugin(kind, **factories):
    return SimpleNamespace(**{f"groupmodels_{kind}": gm.plugins.hookimpl(lambda: factories)})


def run(script, **environment):
    options = {"capture_output": True, "text": True, "check": True, "env": os.environ | environment}
    return subprocess.run([sys.executable, "-c", script], **options)


def test_a_registered_family_has_a_name(rng):
    y, mine = heavy(rng, 20, 2), plugin("families", mine=Laplace)
    gm.plugins.register(mine, "my_plugin")
    try:
        assert gm.plugins.installed()["families"]["mine"] == "my_plugin"
        assert gm.fit(y, "mine").loglik == gm.fit(y, "laplace").loglik
    finally:
        gm.plugins.unregister(mine)
    with pytest.raises(ValueError, match="not one of the known"):
        gm.fit(y, "mine")


def test_a_duplicate_names_both_plugins_and_changes_nothing():
    before = gm.plugins.installed()
    with pytest.raises(gm.plugins.PluginError, match="'groupmodels_laplace' and 'rival'"):
        gm.plugins.register(plugin("families", laplace=Laplace), "rival")
    assert gm.plugins.installed() == before


def test_a_broken_plugin_is_named_and_skipped(tmp_path):
    (tmp_path / "faulty.py").write_text("raise RuntimeError('no luck')")
    info = tmp_path / "faulty-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[groupmodels]\nfaulty = faulty\n")
    done = run("import groupmodels as gm; print(gm.fit([1, 3]).scatter)", PYTHONPATH=str(tmp_path))
    assert done.stdout == "[[1.]]\n"
    assert "faulty" in done.stderr
    assert "no luck" in done.stderr


def test_a_broken_solver_does_not_take_the_others_down():
    broken = plugin("solvers", broken=lambda: 1 / 0)
    gm.plugins.register(broken, "careless")
    try:
        with pytest.warns(UserWarning, match="careless.*ZeroDivisionError"):
            assert gm.fit([1, 3]).scatter == 1
    finally:
        gm.plugins.unregister(broken)


def test_auto_goes_by_priority_and_a_solver_may_pass(rng):
    calls = []

    class Passing(gm.Solver):
        def __init__(self, priority):
            self.priority = priority

        def solve(self, problem, start=None):
            calls.append(self.priority)
            return Solution(None)

    extra = plugin("solvers", a=lambda: Passing(1), b=lambda: Passing(50), c=lambda: Passing(99))
    gm.plugins.register(extra)
    try:
        assert gm.fit(heavy(rng, 20, 2)).stability.mle_unique
    finally:
        gm.plugins.unregister(extra)
    assert calls == [99, 50]


def test_a_solver_that_stops_short_is_caught(rng):
    class Lazy(gm.Solver):
        def solve(self, problem, start=None):
            return Solution((np.eye(2),))

    with pytest.raises(gm.ConvergenceError, match="stopped short") as caught:
        gm.fit(heavy(rng, 20, 2), solver=Lazy())
    assert caught.value.report.mle_exists
    np.testing.assert_array_equal(caught.value.last_iterate, [np.eye(2)])


def test_a_fit_loads_nothing_heavy():
    script = """
import sys, numpy as np, groupmodels as gm
print(gm.fit(np.random.default_rng(0).normal(size=(50, 3, 4)), "matrix_laplace"), file=sys.stderr)
heavy = "pymc pytensor numba pandas xarray dask sklearn matplotlib scipy.stats scipy.optimize"
heavy += " scipy.sparse groupmodels.inference groupmodels.missing"
print([name for name in heavy.split() if name in sys.modules])
"""
    assert run(script).stdout == "[]\n"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_on_terminals_only(is_terminal, monkeypatch, rng):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY", 0)
    gm.fit(heavy(rng, 20, 2), "laplace")
    assert ("Fitting" in stream.getvalue()) == is_terminal
