"""Conformance checks for plugin authors. Each raises an AssertionError that lists every fault."""

from groupmodels.testing.families import check_family
from groupmodels.testing.groups import check_group
from groupmodels.testing.solvers import check_solver

__all__ = ["check_family", "check_group", "check_solver"]
