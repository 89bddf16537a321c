import numpy as np
import pandas as pd
import pytest

import groupmodels as gm
from groupmodels.groups import Block, Finite, General, Invariant


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.standard_normal((40, 3)), columns=["a", "b", "c"])
    frame.iloc[3, 1] = np.nan
    return frame


def test_nan_without_the_option_names_the_cell_and_the_option(frame):
    with pytest.raises(ValueError, match=r"row 3 column 'b'.*missing='em'"):
        gm.fit(frame)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"missing": "drop"}, "None or 'em'"),
        ({"model": "laplace", "mixing": np.ones(40)}, "mixing="),
        ({"solver": "newton"}, "solver="),
        ({"prior": gm.Shrinkage("auto")}, "as a number"),
        ({"group": Finite([np.eye(3)[::-1]])}, "Finite"),
        ({"model": "laplace", "group": gm.groups.Dag(3, [(0, 1)])}, "No solver"),
    ],
)
def test_unsupported_arguments_are_named(frame, arguments, message):
    with pytest.raises(ValueError, match=message):
        gm.fit(frame, **{"missing": "em"} | arguments)


def test_infinite_values(frame):
    frame.iloc[5, 0] = np.inf
    with pytest.raises(ValueError, match="inf in row 5 column 'a'"):
        gm.fit(frame, missing="em")


def test_nothing_observed():
    with pytest.raises(ValueError, match="Every value is missing"):
        gm.fit(np.full((4, 2), np.nan), missing="em")


@pytest.mark.parametrize("location", [None, 0])
def test_a_column_that_is_never_observed(frame, location):
    with pytest.raises(ValueError, match="No sample has a value in column 'c'"):
        gm.fit(frame.assign(c=np.nan), location=location, missing="em")


def test_a_pair_that_is_never_observed(frame):
    frame.iloc[:20, 0] = frame.iloc[20:, 2] = np.nan
    for group in (None, Block(General(3))):
        with pytest.raises(ValueError, match=r"cannot identify.*columns 'a', 'c'"):
            gm.fit(frame, group=group, missing="em")
    for group in ("diagonal", Block(General(2), General(1)), Invariant([[1, 2, 0]])):
        gm.fit(frame, group=group, missing="em")
    gm.fit(frame, prior=gm.Shrinkage(1), missing="em")


def test_matrix_columns_that_are_never_observed_together(rng):
    y = rng.standard_normal((40, 2, 3))
    y[:20, :, 0] = y[20:, :, 2] = np.nan
    with pytest.raises(ValueError, match=r"cannot identify.*columns 0, 2"):
        gm.fit(y, missing="em")


def test_a_tied_parameter_that_no_pair_identifies(rng):
    y = rng.standard_normal((60, 4))
    for row, first in zip(y, rng.integers(4, size=60)):
        row[[first, first - 1]] = np.nan
    with pytest.raises(ValueError, match="cannot identify all the parameters"):
        gm.fit(y, group=Invariant([[1, 2, 3, 0]]), missing="em")


def test_a_constant_column(frame):
    frame = frame.assign(b=frame.b * 0 + 0.1)
    with pytest.raises(gm.NoMLEError, match="column 'b' are constant"):
        gm.fit(frame, missing="em")
    gm.fit(frame, group="isotropic", missing="em")


@pytest.mark.parametrize("model", ["gaussian", "laplace", "student_t"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_collinear_columns_collapse(frame, model, dtype):
    frame = (frame.assign(d=frame.a + frame.b) + 1000).astype(dtype)
    with pytest.raises(gm.ConvergenceError, match=r"collapses.*columns 'a', 'b', 'd'") as caught:
        gm.fit(frame, model, missing="em")
    assert caught.value.report.mle_exists is None


def test_a_column_seen_too_rarely_collapses(frame):
    frame.iloc[3:, 2] = np.nan
    with pytest.raises(gm.ConvergenceError, match=r"collapses.*'c'"):
        gm.fit(frame, missing="em")


def test_correlations_that_no_scatter_has_collapse(rng):
    """Each pair alone is regular, so the likelihood is bounded; its supremum is singular."""
    y = np.full((3, 50, 3), np.nan)
    for k in range(3):
        y[k][:, [k, k - 1]] = gm.distribution("gaussian", [[1, -0.9], [-0.9, 1]]).rvs(50, rng=rng)
    with pytest.raises(gm.ConvergenceError, match="collapses"):
        gm.fit(y.reshape(-1, 3), missing="em")


def test_observed_cells_at_the_pole(frame):
    frame.iloc[7] = [0, np.nan, 0]
    with pytest.raises(gm.NoMLEError, match="row 7"):
        gm.fit(frame, "laplace", location=0, missing="em")
    frame.iloc[7] = [0, np.nan, np.nan]
    assert np.isfinite(gm.fit(frame, "laplace", location=0, missing="em").loglik)


def test_a_row_at_the_estimated_mean(frame):
    y = np.r_[frame, -frame, np.zeros((1, 3))] + 0.3
    with pytest.raises(gm.NoMLEError, match="row 80"):
        gm.fit(y, "laplace", missing="em")


def test_ties_at_the_location_outweigh_student_tails(frame):
    frame.iloc[5:] = 0
    with pytest.raises(gm.ConvergenceError, match="collapses"):
        gm.fit(frame, "student_t", location=0, missing="em")


@pytest.mark.parametrize(
    ("shape", "gaps", "message"),
    [((3, 5), 1, "too few samples"), ((5, 50_000), 1, "limit"), ((9, 70, 70), 4500, "limit")],
)
def test_sizes_past_the_limits(rng, shape, gaps, message):
    y = rng.standard_normal(shape)
    y.flat[:gaps] = np.nan
    with pytest.raises(ValueError, match=message):
        gm.fit(y, missing="em")
