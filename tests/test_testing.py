"""The built-in plugins conform, and planted faults are caught and named."""

from dataclasses import replace

import numpy as np
import pytest

import groupmodels as gm
from groupmodels import groups
from groupmodels.kit import Solution, Verdict
from groupmodels.testing import check_family, check_group, check_solver
from groupmodels_closed_form import ClosedForm
from groupmodels_laplace import Laplace
from groupmodels_student_t import StudentT


@pytest.mark.parametrize("name", ["gaussian", "laplace", "student_t"])
def test_built_in_families(name):
    check_family(name)


@pytest.mark.parametrize(
    "group",
    [
        groups.General(1),
        groups.General(3),
        groups.Diagonal(3),
        groups.Isotropic(3),
        groups.Kronecker(groups.General(2), groups.Diagonal(3)),
        groups.Block(groups.General(2), groups.Isotropic(2)),
        groups.Invariant([[1, 2, 3, 0]]),
        groups.Invariant([[[0, -1], [1, 0]]]),
        groups.Torus([[0, 1, 2]]),
        groups.Dag(3, [(0, 2), (1, 2)]),
        groups.LieAlgebra([[[0, 1, 0], [1, 0, 0], [0, 0, 0]]]),
        groups.LieAlgebra([[[0, 1j], [-1j, 0]]]),
        groups.Finite([[[1, -1], [0, -1]]]),
    ],
    ids=repr,
)
def test_built_in_groups(group):
    check_group(group)


@pytest.mark.parametrize(
    "name", ["closed_form", "flip_flop", "newton", "regression", "enumeration"]
)
def test_built_in_solvers(name):
    check_solver(name)


@pytest.mark.slow
def test_pymc_solver():
    check_solver("pymc", [groups.Kronecker(groups.General(2), groups.Diagonal(2))], ["laplace"])


def planted(base, **members):
    return type("Planted", (base,), members)


def laplace(t, dim, xp):
    return Laplace().log_radial(t, dim, xp)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"log_radial": lambda _, *a: laplace(*a) + 0.001}, "add -0.001 to log_radial"),
        ({"log_radial": lambda _, t, *a: laplace(np.abs(t), *a)}, "only arithmetic and xp"),
        ({"log_radial": lambda _, *a: 1 / 0}, "ZeroDivisionError"),
        ({"draw_mixing": lambda _, n, rng: rng.exponential(1.1, n)}, "draw_mixing disagrees"),
        ({"draw_distance": lambda _, n, d, rng: rng.chisquare(d, n)}, "draw_distance disagrees"),
        (
            {"draw_mixing": lambda _, n, rng: np.random.default_rng().exponential(1, n)},
            "Equal seeds",
        ),
        ({"log_mixing": lambda _, w: -2 * w + np.log(2)}, "log_mixing does not give"),
        ({"slopes": lambda _, t, dim: (t, t)}, "slopes does not return u"),
        ({"pole": lambda _, dim: 0}, "pole returns 0, but the density implies 0.5"),
        ({"tail": lambda _, dim: 4}, "tail returns 4"),
        ({"covariance_ratio": lambda _, dim: 2}, "covariance_ratio returns 2"),
        ({"location_rule": lambda _, dim: "joint"}, "must be 'mean'"),
        ({"quadratic": True}, "quadratic is True"),
    ],
)
def test_faults_of_a_family(members, message):
    with pytest.raises(AssertionError, match=message):
        check_family(planted(Laplace, **members)(), dims=[3])


def test_a_free_parameter_that_pymc_could_not_vary():
    def log_radial(self, t, dim, xp):
        return StudentT(float(self.df)).log_radial(t, dim, xp)

    with pytest.raises(AssertionError, match="df of student_t cannot vary in PyMC"):
        check_family(planted(StudentT, log_radial=log_radial)(), dims=[3])


class Mirror(gm.Group):
    dim = 3

    def lie_algebra(self):
        return np.eye(3)[None, ::-1]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"log_det": lambda self, g: 2 * Mirror().log_det(g)}, "log_det returns"),
        ({"n_params": lambda self, is_complex=False: 3}, "n_params returns 3"),
        ({"project": lambda self, matrix: matrix}, "project is not"),
        ({"project_units": lambda self, scales: scales}, "project_units is not"),
        ({"whitener": lambda self, scatter: np.eye(3)}, "whitener does not"),
        ({"whitener": lambda self, s: groups.General(3).whitener(s)}, "outside the group"),
        ({"action": lambda self, g, data: data}, "action is not"),
        ({"diagonal": True}, "diagonal is True"),
        ({"lie_algebra": lambda self: np.eye(2)[None]}, "got shape"),
        ({"lie_algebra": lambda self: np.eye(9)[[1, 3]].reshape(2, 3, 3)}, "brackets"),
        ({"lie_algebra": lambda self: np.eye(3, k=1)[None]}, "No solver fits"),
        ({"lie_algebra": lambda self: np.diag([0, 1, 2])[None], "linear": True}, "products"),
    ],
)
def test_faults_of_a_group(members, message):
    with pytest.raises(AssertionError, match=message):
        check_group(planted(Mirror, **members)())


def changed(**changes):
    def solve(self, problem, start=None):
        solution = ClosedForm().solve(problem)
        return replace(solution, **{key: change(solution) for key, change in changes.items()})

    return {"solve": solve}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (changed(element=lambda s: s.element and (1.001 * s.element[0],)), "not the maximum"),
        (changed(element=lambda s: (np.eye(3) + 1,)), "outside the group"),
        (changed(capacity=lambda s: 1.0), "capacity"),
        (changed(verdict=lambda s: Verdict(True, True, True)), "claims a maximum"),
        (changed(verdict=lambda s: Verdict(False, False, False)), "denies"),
        ({"solve": lambda self, problem, start=None: Solution(None)}, "no element"),
        ({"refusal": lambda self, problem: None}, "not the maximum.*laplace"),
        ({"refusal": lambda self, problem: "never"}, "refuses every problem"),
    ],
)
def test_faults_of_a_solver(members, message):
    with pytest.raises(AssertionError, match=message):
        check_solver(planted(ClosedForm, **members)(), [groups.Diagonal(3)])


@pytest.mark.parametrize(
    ("check", "kind"),
    [(check_family, Laplace), (check_group, Mirror), (check_solver, ClosedForm)],
)
def test_a_class_is_not_an_instance(check, kind):
    with pytest.raises(TypeError, match="instance"):
        check(kind)
