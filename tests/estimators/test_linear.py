"""LinearSVC and LinearSVR beside scikit-learn's, run until they converge."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, svm
from sklearn.preprocessing import scale

import svmqp
from svmqp.estimators import SVC, LinearSVC, LinearSVR

X, CLASS = datasets.load_iris(return_X_y=True)
X, CLASS = scale(X)[::3], np.array(["c", "a", "b"])[CLASS[::3]]
WEIGHTS = 1 + np.arange(50) % 3
TIGHT = {"tol": 1e-8, "max_iter": 10**6, "random_state": 0}
INTERCEPTS = [{}, {"fit_intercept": False}, {"intercept_scaling": 3}]


def assert_agree(kind, A, y, **options):
    ours = kind(**options).fit(A, y, WEIGHTS)
    theirs = getattr(svm, kind.__name__)(**options, **TIGHT).fit(A, y, WEIGHTS)
    for name in ("coef_", "intercept_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-3)
    assert svmqp.audit(ours, A, y, WEIGHTS).ok
    theirs.coef_, theirs.intercept_ = ours.coef_, ours.intercept_
    return ours.predict(A * np.pi), theirs.predict(A * np.pi)  # training rows tie on their edges


@pytest.mark.parametrize("y", [CLASS, CLASS == "b"], ids=["three", "two"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("options", INTERCEPTS)
def test_classification(y, loss, options):
    ours, theirs = assert_agree(LinearSVC, X, y, loss=loss, class_weight={y[0]: 0.3}, **options)
    assert (ours == theirs).all()


@pytest.mark.parametrize("loss", ["epsilon_insensitive", "squared_epsilon_insensitive"])
@pytest.mark.parametrize("options", INTERCEPTS)
def test_regression_on_sparse_rows(loss, options):
    A = sparse.csr_matrix(X[:, 1:])
    ours, theirs = assert_agree(LinearSVR, A, X[:, 0] + 1, loss=loss, epsilon=0.1, **options)
    assert ours == pytest.approx(theirs)


def test_a_class_without_weight_is_no_part_of_the_rest():
    y = np.arange(50) % 4
    weighted = LinearSVC(class_weight={3: 0}).fit(X, y)
    assert weighted.coef_ == pytest.approx(LinearSVC().fit(X[y < 3], y[y < 3]).coef_)


def test_a_pickle_predicts_and_holds_no_row():
    model = LinearSVC().fit(X, CLASS)
    saved = pickle.dumps(model)
    assert (pickle.loads(saved).decision_function(X) == model.decision_function(X)).all()
    assert not any(value.tobytes() in saved for value in X.flat)


@pytest.mark.parametrize("options", [{"penalty": "l1"}, {"multi_class": "crammer_singer"}])
def test_another_problem_is_refused(options):
    with pytest.raises(svmqp.InputError, match=next(iter(options))):
        LinearSVC(**options).fit(X, CLASS)


@pytest.mark.parametrize("kind", [SVC, LinearSVC])
def test_a_whole_number_names_the_label_that_spells_it(kind):
    y = (CLASS == "b").astype(int)
    by_text = kind(class_weight={0: 5}).fit(X, y.astype(str))
    assert by_text.intercept_ == pytest.approx(kind(class_weight={0: 5}).fit(X, y).intercept_)


def test_the_sparse_attributes_of_svc_multiply_as_matrices():
    model = SVC(kernel="linear").fit(sparse.csr_matrix(X), CLASS == "b")
    w = model.dual_coef_ * model.support_vectors_
    assert w.toarray() == pytest.approx(model.coef_.toarray())


@pytest.mark.parametrize("y", [CLASS, CLASS == "b"], ids=["three", "two"])
@pytest.mark.parametrize("rows", [np.asarray, sparse.csr_array])
def test_predictions_follow_the_attributes_whether_sparse_or_changed(y, rows):
    model = LinearSVC().fit(X, y)
    expected = np.squeeze([solution.decision_function(X) for solution in model.solutions_]).T
    assert sparse.issparse(model.sparsify().coef_)
    assert model.decision_function(rows(X)) == pytest.approx(expected)
    model.densify().intercept_ += 2
    assert model.decision_function(rows(X)) == pytest.approx(expected + 2)


def test_the_classes_share_one_copy_of_x():
    A, y = np.random.default_rng(0).normal(size=(2000, 100)), np.arange(2000) % 8
    LinearSVC().fit(X, CLASS)  # imports are not counted
    tracemalloc.start()
    model = LinearSVC().fit(A, y)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * A.nbytes
    last = model.solutions_[7]
    assert (last.problem.signs > 0).tolist() == (y == 7).tolist()
    assert svmqp.check_kkt(last.problem, last.alpha, last.b, last.w).ok


def test_one_weight_for_all_rows_multiplies_C():
    weighted = LinearSVC().fit(X, CLASS, sample_weight=2.5)
    assert weighted.coef_ == pytest.approx(LinearSVC(C=2.5).fit(X, CLASS).coef_)


def test_attributes_that_were_set_by_hand_predict_until_a_fit_fails():
    model = LinearSVR(fit_intercept="False")
    model.coef_, model.intercept_ = np.array([2.0]), 1.0
    assert model.predict([[3]]).tolist() == [7]
    with pytest.raises(svmqp.InputError, match="fit_intercept must be True or False"):
        model.fit([[0], [1]], [0, 1])
    assert not hasattr(model, "coef_")
