"""Precomputed kernels as people really make them."""

import math
import pickle
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn import svm
from sklearn.datasets import load_breast_cancer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

import svmqp
from svmqp import Classification, Precomputed, prove, solve
from svmqp.estimators import SVC

Z = np.random.default_rng(0).normal(size=(40, 3))
LABELS = Z[:, 0] > Z[:, 1] ** 2 - 0.5
ROUTES = [solve, svmqp.solve_primal, svmqp.solve_dual]


def given(K, y=LABELS, **options):
    return Classification(K, y, kernel=Precomputed(), **options)


def printed(K, digits="%g"):
    return np.char.mod(digits, K).astype(float)


@pytest.mark.parametrize("intercept", ["free", "none"])
@pytest.mark.parametrize(
    "K",
    [
        [[1, 5, 0], [5, 1, 0], [0, 0, 1]],
        np.float32([[1, 3.5, 0], [3.5, 1, 0], [0, 0, 1e6]]),
        np.tanh(np.outer([1, 2, 3], [1, 2, 3])) * 1e-20,
        Z @ Z.T - 1e-4 * np.eye(40),
    ],
)
def test_a_refusal_carries_its_evidence(K, intercept):
    with pytest.raises(svmqp.IndefiniteKernelError, match="Compute K in float64") as error:
        given(K, np.arange(len(K)) % 2, intercept=intercept)
    c = pickle.loads(pickle.dumps(error.value)).vector
    assert c @ np.array(K, float) @ c < 0 and (intercept == "none" or abs(c.sum()) < 1e-9)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("K", "kernel"),
    [
        (np.float32(Z) @ np.float32(Z).T, svmqp.Linear()),
        (printed(Z @ Z.T), svmqp.Linear()),
        (KernelCenterer().fit_transform((Z + 1e3) @ (Z + 1e3).T), svmqp.Linear()),
        (rbf_kernel(Z + 1e4, gamma=0.001), svmqp.RBF(0.001)),
        (KernelCenterer().fit_transform(rbf_kernel(np.float32(Z), gamma=0.003)), svmqp.RBF(0.003)),
    ],
)
def test_a_rounded_matrix_gives_the_optimum_of_the_true_kernel(K, kernel, route):
    solution, truth = route(given(K)), solve(Classification(Z, LABELS, kernel=kernel))
    assert solution.objective == approx(truth.objective, rel=1e-4)
    assert solution.decision_function(K) == approx(truth.decision_function(Z), abs=1e-3)


def test_large_float32_entries():
    x = np.float32([[200.1], [210.2], [300.3], [310.4]])
    assert solve(given(x @ x.T, [0, 0, 1, 1])).objective == approx(2 / 90.1**2, rel=1e-5)
    K = np.float32([[1608050, 1000000], [1000000.0625, 1608050]])
    assert solve(given(K, [0, 1])).alpha == approx(1 / 608050, rel=1e-6)


def test_a_moved_matrix_says_so_everywhere_and_is_not_called_proved():
    problem = given(printed(Z[:8] @ Z[:8].T), LABELS[:8])
    assert 0 < problem._data.gram.moved < 1e-5
    assert np.linalg.eigvalsh(problem._data.points).min() > -1e-12
    proof = prove(problem)
    assert proof.caveats and "Proved" not in repr(proof)
    for result in (solve(problem), proof, svmqp.check_answer(problem, b=0), svmqp.explain(problem)):
        assert f"{problem._data.gram.moved:.1e}" in repr(result)


@pytest.mark.parametrize("X", [np.round(10 * Z), np.eye(40) + 0.01 * np.round(Z @ Z.T)])
def test_a_matrix_that_is_exactly_semidefinite_is_proved(X):
    assert not prove(given(X @ X.T)).caveats


def test_a_matrix_that_is_indefinite_by_a_hair_is_not_proved():
    K = [[1, 1, 0], [1, 1 - Fraction(1, 10**30), 0], [0, 0, 1]]
    assert "not a proof" in repr(prove(given(K, [0, 0, 1])))


@pytest.mark.parametrize("route", ROUTES)
def test_a_kernel_that_is_definite_only_where_the_multipliers_balance(route, tmp_path):
    x = np.array([0, 7, 1, 2, 4, 5.0])
    K, y, weights = -abs(x[:, None] - x), [0, 0, 0, 1, 1, 0], [1, 0, 2, 1, 1, 1]
    solution = route(given(K, y, sample_weight=weights))
    truth = solve(given(2 * np.minimum.outer(x, x), y, sample_weight=weights))  # the same + x + z
    assert solution.alpha == approx(truth.alpha, abs=1e-9) and not solution.notes
    assert solution.decision_function(K) == approx(K @ solution.dual_coef + solution.b)
    assert float(prove(solution).b) == approx(solution.b) and not prove(solution).caveats
    assert svmqp.check_kkt(solution.problem, solution.alpha, solution.b).ok
    solution.save(tmp_path / "saved")
    assert svmqp.load(tmp_path / "saved").b == approx(solution.b)


@pytest.mark.parametrize("distance", [2, 4])
def test_two_points_under_minus_their_distance(distance):
    K = [[0, -distance], [-distance, 0]]
    proof = prove(given(K, [0, 1], C=math.inf))
    assert proof.alpha == (Fraction(1, distance),) * 2 and proof.alpha_unique
    for needs_more in (
        lambda: given(K, [0, 1], intercept="none"),
        lambda: svmqp.OneClass(K, kernel=Precomputed()),
    ):
        with pytest.raises(svmqp.IndefiniteKernelError):
            needs_more()


def float32_product(A, B):
    return np.float32(A) @ np.float32(B).T


@pytest.mark.filterwarnings("ignore:Solver terminated early")
def test_a_matrix_with_too_few_digits_is_refused_by_every_route():
    X, y = load_breast_cancer(return_X_y=True)
    K = float32_product(X, X)
    for use in [
        lambda: solve(given(K, y, C=100)),
        lambda: solve(given(printed(X @ X.T), y, C=100)),
        lambda: solve(Classification(X, y, C=100, kernel=float32_product)),
        lambda: svmqp.solve_dual(given(K[::4, ::4], y[::4], C=100)),
        lambda: svmqp.solve_primal(given(K[::4, ::4], y[::4], C=100), refine=False),
        lambda: SVC(kernel="precomputed", C=100).fit(K, y),
        lambda: SVC(kernel=float32_product, C=100).fit(X, y),
        lambda: svmqp.audit(svm.SVC(kernel="precomputed", max_iter=99).fit(K, y), K, y),
    ]:
        with pytest.raises(svmqp.InputError, match="too few digits.*float64.*standardize"):
            use()


@pytest.mark.parametrize("task", [solve, prove])
@pytest.mark.parametrize("seed", range(4))
def test_rounding_gives_inseparable_points_no_hard_margin(task, seed):
    X = np.random.default_rng(seed).normal(size=(40, 2))
    with pytest.raises(svmqp.SVMError, match="float64|not separable"):
        task(given(float32_product(X, X), np.arange(40) % 2, C=math.inf))


def test_the_note_states_the_effect_on_f():
    K = printed(Z @ Z.T)
    solution = solve(given(K))
    valid = solution.problem._data.gram.matrix
    effect = np.abs(solution.decision_function(K) - solution.decision_function(valid)).max()
    stated = re.search(r"f differs by up to (\S+)", *solution.notes)[1]
    assert float(stated) == approx(effect, rel=0.06)
    assert "Classes (0, 2): K as given" in repr(
        SVC(kernel="precomputed").fit(K, np.arange(40) % 3).one_vs_one_
    )


def test_a_saved_answer_that_is_now_refused_opens_but_is_not_called_optimal():
    loaded = svmqp.load(Path(__file__).parents[1] / "fixtures" / "float32_gram_version_2.json")
    assert loaded.kkt.status == "undecided" and "f differs by up to" in loaded.notes[0]
    report = svmqp.check_kkt(loaded.problem, loaded.alpha, tol=0.1)
    assert report["f on K as given"].status == "undecided" and report.holds_to is None
    for task in (solve, prove, svmqp.explain):
        with pytest.raises(svmqp.SVMError, match="float64|Round the data"):
            task(loaded.problem)


def test_the_note_states_how_far_an_asymmetric_matrix_was_moved():
    K = Z @ Z.T + np.eye(40)
    K[0, 1] += 1e-3
    moved = re.search(r"more than (\S+),", given(K).notes[0])[1]
    assert float(moved) == approx(5e-4 / np.sqrt(K[0, 0] * K[1, 1]), rel=0.06)
