"""scikit-learn's own checks, and its model-selection tools on our estimators."""

import math
import pickle
from fractions import Fraction

import joblib
import numpy as np
import pytest
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmqp
from svmqp.estimators import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

ALL = [SVC, NuSVC, SVR, NuSVR, OneClassSVM, LinearSVC, LinearSVR]

# No multipliers exist once nu exceeds twice the lighter class's share of the weight.
INFEASIBLE = {
    "check_class_weight_classifiers": "weights of 1000 and 0.0001 allow nu up to 2.2e-7",
    "check_sample_weight_equivalence_on_dense_data": "one pair allows nu up to 6/17",
    "check_sample_weight_equivalence_on_sparse_data": "one pair allows nu up to 6/17",
}


@pytest.mark.parametrize("kind", ALL)
def test_check_estimator(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed.keys() <= (INFEASIBLE.keys() if kind is NuSVC else set()), failed
    assert all("is infeasible" in str(error) for error in failed.values())
    assert "check_sample_weight_equivalence_on_sparse_data" in {r["check_name"] for r in results}


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_weights_are_copies_where_nu_is_feasible(form):
    from sklearn.utils import estimator_checks

    check = getattr(estimator_checks, f"check_sample_weight_equivalence_on_{form}_data")
    check("NuSVC", NuSVC(nu=0.3))


@pytest.mark.parametrize("kind", ALL)
def test_parameters_and_defaults_are_scikit_learns(kind):
    ours = kind().get_params()
    ours.pop("n_jobs", None)
    theirs = getattr(svm, kind.__name__)().get_params()
    if "probability" in theirs:  # which was False before it was deprecated
        theirs["probability"] = "deprecated"
    assert ours == theirs


def test_solver_parameters_have_no_effect():
    X, y = load_iris(return_X_y=True)
    loose = SVC(tol=10, max_iter=1, shrinking=False, cache_size=1, verbose=True, random_state=3)
    assert np.array_equal(loose.fit(X, y).dual_coef_, SVC().fit(X, y).dual_coef_)


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    return X[:, 4:8], y


def test_four_columns_of_breast_cancer(cancer):
    X, y = cancer
    model = SVC(kernel="linear", C=4).fit(X, y)
    assert (model.predict(X) == y).sum() == 506
    assert model.solutions_[0].objective == pytest.approx(827.98520731, abs=1e-8)
    assert model.intercept_ == pytest.approx([1.98485094], abs=1e-8)
    assert model.n_support_.sum() == 243


def test_grid_search_scores_as_scikit_learn_does(cancer):
    grid = {"svc__C": [0.25, 4], "svc__gamma": [0.1, 1]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=3).fit(*cancer)
        for model in (SVC(), svm.SVC(tol=1e-9))
    )
    assert ours.best_params_ == theirs.best_params_
    assert np.array_equal(*(search.cv_results_["mean_test_score"] for search in (ours, theirs)))


def test_calibration_gives_scikit_learns_probabilities(cancer):
    ours, theirs = (
        CalibratedClassifierCV(kind(kernel="linear", C=4, tol=1e-9), ensemble=False)
        .fit(*cancer)
        .predict_proba(cancer[0])
        for kind in (SVC, svm.SVC)
    )
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_cross_validation_slices_a_precomputed_kernel():
    X, y = load_iris(return_X_y=True)
    through_gram = cross_val_score(SVC(kernel="precomputed"), svmqp.RBF(0.5)(X, X), y, cv=3)
    assert np.array_equal(through_gram, cross_val_score(SVC(gamma=0.5), X, y, cv=3))


@pytest.mark.parametrize("kernel", [svmqp.Linear(), svmqp.Polynomial(2), svmqp.RBF(0.5)])
def test_an_exact_solution_pickles(kernel):
    X = [[Fraction(1, 3)], [2], [5]]
    solution = svmqp.solve(svmqp.Classification(X, [0, 1, 1], kernel=kernel))
    copy = pickle.loads(pickle.dumps(solution))
    assert np.array_equal(copy.decision_function(X), solution.decision_function(X))


def test_workers_return_exact_solutions_and_witnesses():
    X, y = 2**60 + np.array([[0], [2], [6]]), [0, 1, 2]
    model = pickle.loads(pickle.dumps(SVC(kernel="linear", C=100, n_jobs=2).fit(X, y)))
    assert model.predict(X).tolist() == y
    with pytest.raises(svmqp.NotSeparableError, match=r"classes \(b, c\)") as caught:
        SVC(kernel="linear", C=math.inf, n_jobs=2).fit([[-9], [0], [1], [2]], list("abcb"))
    assert caught.value.witness.weights == {1: Fraction(1, 2), 2: 1, 3: Fraction(1, 2)}


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"kernel": "sigmoid"}, "not positive semidefinite"),
        ({"kernel": "cubic"}, "kernel"),
        ({"kernel": "poly", "coef0": -1}, "indefinite"),
        ({"kernel": "precomputed"}, "square"),
        ({"gamma": "large"}, "gamma"),
        ({"gamma": -1}, "gamma"),
        ({"C": 0}, "^C must"),
        ({"probability": True}, "CalibratedClassifierCV"),
        ({"class_weight": {"cat": 2}}, "'cat'"),
        ({"class_weight": {0: -1}}, "class_weight"),
        ({"class_weight": "even"}, "balanced"),
        ({"decision_function_shape": "all"}, "ovr"),
    ],
)
def test_a_bad_parameter_is_refused_and_leaves_no_stale_fit(parameters, message):
    X, y = [[0], [2], [6]], [0, 1, 2]
    model = SVC().fit(X, y).set_params(**parameters)
    with pytest.raises(svmqp.InputError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.decision_function(X)


@pytest.mark.parametrize("kind", ALL)
def test_bad_data_is_an_svm_error(kind):
    with pytest.raises(svmqp.InputError, match="NaN"):
        kind().fit([[0], [np.nan]], [0, 1])
    with pytest.raises(svmqp.InputError, match="negative at row 2"):
        kind().fit([[0], [1], [2]], [0, 1, 2], sample_weight=[1, 1, -1])


def test_solutions_know_the_column_names():
    X, y = load_iris(return_X_y=True, as_frame=True)
    model, backwards = SVC().fit(X, y), X[X.columns[::-1]]
    assert np.array_equal(model.one_vs_one_.predict(backwards), model.predict(X))
    assert np.array_equal(model.solutions_[2].predict(backwards), model.solutions_[2].predict(X))


def test_break_ties_under_ovo_is_refused_by_predict_alone():
    model = SVC(decision_function_shape="ovo", break_ties=True).fit([[0], [2], [6]], [0, 1, 2])
    with pytest.raises(svmqp.InputError, match="break_ties"):
        model.predict([[1]])


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading"])
def test_every_backend_of_joblib_gives_whole_solutions(backend):
    X, y = load_iris(return_X_y=True)
    with joblib.parallel_config(backend=backend, n_jobs=2):
        model = SVC().fit(X, y)
    for found, expected in zip(model.solutions_, SVC().fit(X, y).solutions_, strict=True):
        assert found.slack == pytest.approx(expected.slack, abs=1e-9)
        assert found.problem.n == 100 and found.kkt.textbook
