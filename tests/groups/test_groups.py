import pickle

import numpy as np
import pytest

import groupmodels as gm
from groupmodels.groups import (
    Block,
    Dag,
    Diagonal,
    Finite,
    General,
    Invariant,
    Kronecker,
    LieAlgebra,
    Torus,
)
from support import GROUPS, ROTATION, normal

ALL = [*GROUPS, Dag(3, [(0, 2), (1, 2)]), Finite([[[1, -1], [0, -1]]])]


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("group", ALL, ids=str)
def test_action_and_representation_agree(group, is_complex, rng):
    model = pickle.loads(pickle.dumps(gm.GroupModel("gaussian", group)))
    g, h = (group.random_element(rng, is_complex) for _ in range(2))
    y = normal(rng, 5, *group.shape, is_complex=is_complex)
    matrix = model.representation(g)
    np.testing.assert_allclose(model.action(g, y).reshape(5, -1), y.reshape(5, -1) @ matrix.T)
    product = model.representation(group.multiply(g, h))
    np.testing.assert_allclose(product, matrix @ model.representation(h), atol=1e-12)
    assert group.log_det(g) == pytest.approx(np.linalg.slogdet(matrix)[1], abs=1e-12)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("group", ALL, ids=str)
def test_parameters_count_the_dimension_of_the_model(group, is_complex):
    matrices = np.array([np.eye(group.dim), *group.lie_algebra()])
    matrices = np.concatenate([matrices, 1j * matrices]) if is_complex else matrices
    moves = (matrices + matrices.conj().mT).reshape(len(matrices), -1)
    assert group.n_params(is_complex) == np.linalg.matrix_rank(np.hstack([moves.real, moves.imag]))


def test_kronecker_acts_left_and_right(rng):
    a, b, x = normal(rng, 2, 2), normal(rng, 3, 3), normal(rng, 4, 2, 3)
    np.testing.assert_allclose(Kronecker(General(2), General(3)).action((a, b), x), a @ x @ b.T)


def test_permutations_and_their_matrices_give_one_group(rng):
    permutation, matrix = [2, 0, 1, 3], normal(rng, 4, 4)
    for symmetry in (np.eye(4)[permutation], -np.eye(4)[permutation]):
        np.testing.assert_allclose(
            Invariant([symmetry]).project(matrix), Invariant([permutation]).project(matrix)
        )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: General(0), "at least 1"),
        (lambda: Kronecker(2, 3), "takes one or more groups"),
        (lambda: Dag(3, [(0, 1), (1, 2)]), r"not the edge \(0, 2\)"),
        (lambda: Dag(2, [(0, 1), (1, 0)]), "cycle"),
        (lambda: Dag(2, [(0, 2)]), "leaves the variables"),
        (lambda: Kronecker(Dag(2, [(0, 1)]), General(2)), r"Dag\(2\) is not defined by a self"),
        (lambda: Block(Finite([-np.eye(2)]), General(2)), r"Finite\(2\) is not defined by a self"),
        (lambda: LieAlgebra([np.eye(2, k=1), np.eye(2, k=-1)]), "brackets"),
        (lambda: LieAlgebra([np.eye(2, k=1)]), "adjoints"),
        (lambda: Invariant([[0, 0, 1]]), "permutations"),
        (lambda: Invariant([2 * ROTATION]), "not an orthogonal"),
        (lambda: Torus([[1, np.nan]]), "finite"),
        (lambda: Finite([[[2, 0], [0, 1]]]), "Is the group finite"),
        (lambda: Finite([[[1, 1], [0, 1]]]), "Is the group finite"),
        (lambda: Finite([[[1, 1], [1, 1]]]), "singular"),
        (lambda: Diagonal(2).action(np.eye(3), np.ones(2)), "has shape 2 x 2"),
    ],
)
def test_bad_definitions(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


def test_a_plain_group_must_be_closed_too(rng):
    class Open(gm.Group):
        dim = 3

        def lie_algebra(self):
            return np.array([np.diag(d, 1) + np.diag(d, -1) for d in np.eye(2)])

    with pytest.raises(ValueError, match="not closed under brackets"):
        gm.fit(normal(rng, 9, 3), group=Open())
