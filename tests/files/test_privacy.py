"""A saved model, and a pickled estimator, predict as before and hold no more data than needed."""

import copy
import gc
import json
import pickle
import re

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp.estimators import SVC, SVR, LinearSVC, OneClassSVM
from svmqp.multiclass import solutions_of, solve_one_vs_one
from tests.helpers.examples import NAMES, example, queries

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(120) % 4
X = RANDOM.normal(size=(120, 4)) + 4 * np.eye(4)[CLASSES] + [0, 0, 0, 1e6]
TARGET = X[:, 0] + RANDOM.normal(size=120) / 9
RECORDED = ("alpha", "alpha_star", "dual_coef", "support", "bounded", "w", "b", "b_interval")
RECORDED += ("rho", "epsilon", "objective", "margin", "method", "classes", "notes")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.json"


def rows_in_text(path, values):
    """The rows of which the file has any value."""
    numbers = np.array(re.findall(r"\d+\.\d+(?:e[-+]?\d+)?", path.read_text()), dtype=float)
    return set(np.argwhere(np.isin(np.abs(values), numbers))[:, 0])


def rows_in_pickle(model, values):
    content = pickle.dumps(model)
    return {i for (i, *_), value in np.ndenumerate(values) if value.tobytes() in content}


@pytest.mark.parametrize("name", NAMES)
def test_everything_but_the_data_comes_back(name, path):
    saved = example(name)
    saved.save(path)
    loaded, first, new = svmqp.load(path), path.read_bytes(), queries(saved)
    assert np.array_equal(loaded.decision_function(new), saved.decision_function(new))
    assert np.array_equal(loaded.predict(new), saved.predict(new))
    assert repr(loaded.columns) == repr(saved.columns) and "as recorded" in repr(loaded)
    for own, original in zip(solutions_of(loaded), solutions_of(saved), strict=True):
        for attribute in RECORDED:
            assert np.array_equal(getattr(own, attribute), getattr(original, attribute)), attribute
        assert own.kkt.conditions == original.kkt.conditions and own.kkt.ok
    loaded.save(path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_linear_model_holds_no_row(form, path):
    for result in (
        svmqp.solve(svmqp.Regression(form(X), TARGET)),
        solve_one_vs_one(svmqp.Classification, form(X), CLASSES),
    ):
        result.save(path)
        assert not rows_in_text(path, X) and not rows_in_text(path, TARGET)
        result.save(path, data=True)
        assert len(rows_in_text(path, X)) == len(X)


def test_a_kernel_model_holds_each_support_vector_once(path):
    weights = np.arange(120) > 9
    model = SVC(gamma=0.1).fit(X, CLASSES, sample_weight=weights)
    model.one_vs_one_.save(path)
    assert rows_in_text(path, X) == set(model.support_) and len(model.support_) < 100
    assert json.loads(path.read_text())["model"]["vectors"]["shape"] == [len(model.support_), 4]


def test_a_precomputed_model_holds_no_kernel_value(path):
    K = -np.abs(TARGET[:, None] - TARGET) - 0.123456789  # which has to be centred on a row
    solution = svmqp.solve(svmqp.Classification(K, CLASSES > 0, kernel=svmqp.Precomputed()))
    solution.save(path)
    assert not rows_in_text(path, K)
    assert svmqp.load(path).decision_function(K) == pytest.approx(
        K @ solution.dual_coef + solution.b
    )


def test_what_needs_the_data_says_so(path):
    example("classification").save(path)
    loaded = svmqp.load(path)
    uses = [svmqp.prove, svmqp.plots.boundary, lambda s: s.slack, lambda s: s.save(path, data=True)]
    for use in uses:
        with pytest.raises(svmqp.NoDataError, match="data=True"):
            use(loaded)
    assert svmqp.solve(example("classification").problem, start=loaded).kkt.ok


def product(A, B):
    return A[:, :3] @ B[:, :3].T


@pytest.mark.parametrize("kernel", ["linear", "rbf", product])
@pytest.mark.parametrize("kind, y", [(SVC, CLASSES), (SVC, CLASSES > 0), (SVR, TARGET)])
def test_a_pickled_estimator_holds_only_its_support_vectors(kind, y, kernel):
    model = kind(kernel=kernel).fit(X, y)
    predicted = model.predict(X)
    assert rows_in_pickle(model, X) == set(model.support_) and not rows_in_pickle(model, TARGET)
    loaded = pickle.loads(pickle.dumps(model))
    assert np.array_equal(loaded.predict(X), predicted)
    assert np.array_equal(loaded.support_vectors_, model.support_vectors_)
    assert loaded.solutions_[0].objective == model.solutions_[0].objective
    assert model.solutions_[0].problem.n > 0  # pickling takes nothing from the original


@pytest.mark.parametrize("model", [SVC(), SVC(kernel="linear"), SVR(), OneClassSVM()], ids=repr)
@pytest.mark.parametrize("classes", [2, 4])
def test_a_fitted_estimator_holds_X_once(model, classes):
    wide = np.c_[X, RANDOM.normal(size=(120, 500))]
    seen, arrays, waiting = set(), {}, [vars(model.fit(wide, CLASSES % classes))]
    while waiting:
        held = waiting.pop()
        if isinstance(held, np.ndarray):
            owner = held if held.base is None else held.base
            arrays[id(owner)] = owner.nbytes
        elif id(held) not in seen and not isinstance(held, type | type(product) | type(np)):
            seen.add(id(held))
            waiting += gc.get_referents(held)
    assert wide.nbytes <= sum(arrays.values()) < 1.3 * wide.nbytes


@pytest.mark.parametrize(
    "kernel", [svmqp.Linear(), svmqp.RBF(0.1), product, svmqp.RBF(1) + product]
)
@pytest.mark.parametrize("route", [svmqp.solve, svmqp.solve_dual])
def test_a_pickled_solution_holds_what_a_saved_one_does(route, kernel):
    solution = route(svmqp.Classification(X, CLASSES > 0, kernel=kernel))
    needed = set() if kernel == svmqp.Linear() else set(solution.support)
    assert rows_in_pickle(solution, X) == needed
    loaded = pickle.loads(pickle.dumps(solution))
    assert np.array_equal(loaded.decision_function(X), solution.decision_function(X))
    assert np.array_equal(copy.deepcopy(solution).slack, solution.slack)


def test_the_parts_of_an_estimator_pickle_without_the_data():
    linear, rbf = SVC(kernel="linear").fit(X, CLASSES), SVC(gamma=0.1).fit(X, CLASSES)
    for part in (linear.solutions_[0], linear.one_vs_one_, LinearSVC().fit(X, CLASSES).solutions_):
        assert not rows_in_pickle(part, X)
    assert rows_in_pickle(rbf.one_vs_one_, X) == set(rbf.support_)
    assert len(rows_in_pickle(rbf.solutions_[0], X)) == len(rbf.solutions_[0].support)
    assert np.array_equal(pickle.loads(pickle.dumps(rbf.one_vs_one_)).predict(X), rbf.predict(X))
