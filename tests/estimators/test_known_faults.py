"""Mistakes that SVM libraries have made, each on a small input with a known answer."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

import svmqp
from svmqp.estimators import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM
from svmqp.problems.frame import scale_gamma


def column(*x):
    return np.array(x, dtype=float)[:, None]


def linear(X, y, weights=None, kind=SVC, **parameters):
    return kind(kernel="linear", **parameters).fit(X, y, sample_weight=weights)


def test_signs_of_two_classes():
    model = linear(column(0, 2), [0, 1], C=100)
    assert model.dual_coef_ == approx(np.array([[-0.5, 0.5]]))
    assert (model.coef_.item(), model.intercept_.item()) == approx((1, -1))


def test_three_classes_are_packed_into_two_rows():
    model = linear(column(0, 2, 6), [0, 1, 2], C=100)
    assert [s.alpha[0] for s in model.solutions_] == approx([1 / 2, 1 / 18, 1 / 8])
    expected = [[1 / 2, -1 / 2, -1 / 18], [1 / 18, 1 / 8, -1 / 8]]
    assert model.dual_coef_ == approx(np.array(expected))


def test_indefinite_kernels_are_refused():
    with pytest.raises(svmqp.InputError, match="cᵀKc = -4"):
        SVC(kernel="precomputed").fit([[1, 5, 0], [5, 1, 0], [0, 0, 1]], [1, -1, 1])
    with pytest.raises(svmqp.InputError, match=r"cᵀKc = -0\.083"):
        SVC(kernel=lambda A, B: np.tanh(A @ B.T)).fit(column(1, 2), [0, 1])


@pytest.mark.parametrize("e", [1e-3, 1e-9])
def test_an_infinite_c_is_the_hard_margin(e):
    model = linear(column(-1, -e, e, 1), [0, 0, 1, 1], C=math.inf)
    assert (model.coef_.item(), model.intercept_.item()) == approx((1 / e, 0))
    with pytest.raises(svmqp.NotSeparableError):
        linear(column(0, 1, 2), [1, -1, 1], C=math.inf)


@pytest.mark.parametrize("offset", [1e4, 1e9])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_offset_changes_no_decision_value(offset, kernel):
    X, y = column(0, 1, 3, 4, 7, 9), [0, 0, 1, 1, 2, 2]
    model = SVC(kernel=kernel, C=10, decision_function_shape="ovo")
    expected = model.fit(X, y).decision_function(X)
    assert model.fit(X + offset, y).decision_function(X + offset) == approx(expected, abs=1e-9)


def test_an_interval_of_intercepts_gives_its_middle():
    model = linear(column(0, 1, 2), [0, 0, 0.6], kind=SVR, epsilon=1)
    assert model.solutions_[0].b_interval == approx((-0.4, 1))
    assert model.predict(column(5)) == approx([0.3])
    assert model.dual_coef_.shape == (1, 0)


def test_gamma_scale_uses_the_variance():
    X, y = column(0, 10, 20, 30), [0, 0, 1, 1]
    assert SVC().fit(X, y).solutions_[0].problem.kernel.gamma == approx(0.008)
    assert SVC(gamma="auto").fit(X, y).solutions_[0].problem.kernel.gamma == 1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_gamma_scale_counts_weights_as_copies(form):
    X, weights = np.array([[0, 1], [2, 0], [0, 0], [1e300, 4]]), [3, 1, 2, 0]
    assert scale_gamma(form(X), weights) == approx(1 / (2 * X.repeat(weights, axis=0).var()))
    assert scale_gamma(form(column(0, 1, 2, 3) + 1e9)) == approx(0.8)
    assert scale_gamma(form(np.full((7, 3), 0.1))) == 1
    with pytest.raises(svmqp.InputError, match="variance"):
        scale_gamma(form(X))


def test_a_row_of_zero_weight_does_not_move_gamma():
    model = SVC().fit(column(0, 1, 2, 3, 100), [0, 0, 1, 1, 1], sample_weight=[1, 1, 1, 1, 0])
    assert model.solutions_[0].problem.kernel.gamma == approx(0.8)
    assert model.decision_function(column(0)) == approx([-1])


def test_one_class_in_both_scalings():
    model = OneClassSVM(gamma=0.1, nu=0.5).fit(column(0, 1, 2, 3))
    assert model.solutions_[0].alpha == approx([0.5, 0, 0, 0.5])
    assert (model.support_.tolist(), model.dual_coef_[0]) == ([0, 3], approx([1, 1]))


@pytest.mark.parametrize("nu", [0.05, 0.3, 1])
def test_at_most_nu_of_the_rows_are_outliers(nu):
    X = np.random.default_rng(0).normal(size=(60, 5))
    assert (OneClassSVM(nu=nu).fit_predict(X) == -1).mean() <= nu


def test_an_infeasible_nu_is_refused_with_its_range():
    X, y = column(0, 1, 2, 3, 4, 9), [0, 0, 0, 0, 0, 1]
    with pytest.raises(svmqp.InputError, match=r"\(0, 0\.333333\]"):
        linear(X, y, kind=NuSVC, nu=0.34)
    assert linear(X, y, kind=NuSVC, nu=0.3).coef_.item() == approx(0.4)


@pytest.mark.parametrize("nu", [0.1, 0.5, 2 / 3])
def test_a_degenerate_nu_is_never_divided_through(nu):
    X, y = column(0, 1, 2, 3), [0, 1, 0, 1]
    with pytest.raises(svmqp.DegenerateError):
        linear(X, y, kind=NuSVC, nu=nu)
    assert linear(X, y, kind=NuSVC, nu=0.8).coef_.item() == approx(2 / 3)


def test_a_degenerate_nu_is_seen_through_a_rounded_gram_matrix():
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(svmqp.DegenerateError):
        NuSVC(kernel="precomputed").fit(X @ X.T, np.arange(20) % 2)


def test_nu_svr_has_its_parameters_in_the_right_slots():
    model = linear(column(0, 1, 2, 3), [0, 2, 4, 6], kind=NuSVR, nu=0.5, C=2)
    assert (model.coef_.item(), model.intercept_.item()) == approx((2, 0), abs=1e-9)


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_rows_does_not_choose_the_positive_class(step):
    model = linear(column(0, 2)[::step], [0, 1][::step], C=10)
    assert model.decision_function(column(3)) == approx([2])


def test_each_coefficient_belongs_to_its_feature():
    model = linear([[0, 0, 0], [1, 2, 3]], [0, 1], C=100)
    assert (model.coef_[0], model.intercept_[0]) == (approx(np.array([1, 2, 3]) / 7), approx(-1))


@pytest.mark.parametrize("kernel", ["linear", "precomputed", lambda A, B: A @ B.T])
def test_support_indexes_the_rows_as_given(kernel):
    X = column(5, -1, 1)
    X = X @ X.T if kernel == "precomputed" else X
    model = SVC(kernel=kernel, C=10).fit(X, [1, -1, 1], sample_weight=[0, 1, 1])
    assert model.support_.tolist() == [1, 2]
    assert model.decision_function(X) == approx([5, -1, 1])


def test_balanced_class_weights():
    model = linear(column(0, 1, 2, 3), [0, 0, 0, 1], class_weight="balanced", C=0.1)
    assert model.coef_.item() == approx(0.4)
    assert model.solutions_[0].b_interval == approx((-1, -0.2))


@pytest.mark.parametrize("kind", [SVC, NuSVC])
def test_balanced_counts_weights_as_copies(kind):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(30, 2)), np.arange(30) % 3, rng.integers(0, 4, 30)
    model = kind(class_weight="balanced")
    weighted = model.fit(X, y, sample_weight=weights).decision_function(X)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).decision_function(X)
    assert weighted == approx(repeated, abs=1e-8)


def test_nu_svc_heeds_class_weights():
    X, y = column(0, 1, 2, 4, 3, 5, 6, 7), np.repeat([0, 1], 4)
    weighted = NuSVC(class_weight={1: 2}).fit(X, y).decision_function(X)
    repeated = NuSVC(gamma=scale_gamma(X)).fit(X.repeat(y + 1, axis=0), y.repeat(y + 1))
    assert weighted == approx(repeated.decision_function(X), abs=1e-8)
    assert weighted != approx(NuSVC().fit(X, y).decision_function(X), abs=1e-2)


def test_a_class_without_weight_is_no_class():
    X, y = column(0, 2, 6), ["a", "b", "c"]
    for model in linear(X, y, [1, 0, 1]), linear(X, y, class_weight={"b": 0}):
        assert model.classes_.tolist() == ["a", "c"]
        assert model.predict(X).tolist() == ["a", "a", "c"]


def test_a_three_way_tie():
    X, y, query = [[0, 0], [0, 2], [4, 0], [3, 5]], [0, 0, 1, 2], [[2.2, 2.6]]
    model = linear(X, y, C=100, decision_function_shape="ovo")
    assert model.decision_function(query)[0] == approx([-0.1, 1 / 15, -9 / 65])
    assert model.predict(query) == [0]
    model.set_params(decision_function_shape="ovr", break_ties=True)
    assert model.predict(query) == model.decision_function(query).argmax() == 2


def test_duplicate_sparse_entries_add_up():
    X = sparse.csr_matrix(([1.0, 1, 4, 5], [0, 0, 0, 0], [0, 2, 2, 3, 4]))
    model = linear(X, [0, 0, 1, 1], C=10)
    assert (model.coef_[0, 0], model.intercept_[0]) == approx((1, -3))
    assert scale_gamma(X) == approx(scale_gamma(X.toarray()))
    assert X.nnz == 4


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_svr_with_an_infinite_C_is_the_flattest_f_in_the_tube(unit):
    model = SVR(kernel="linear", C=math.inf, epsilon=0.5)
    assert model.fit(unit * np.c_[[0, 1, 2]], [0, 2, 4]).coef_[0, 0] * unit == pytest.approx(1.5)
    with pytest.raises(svmqp.NotVerifiedError, match="within epsilon of every target"):
        model.fit(unit * np.c_[[0, 1, 2]], [0, 4, 0])


def test_a_kernel_function_of_the_wrong_shape_is_named():
    with pytest.raises(svmqp.InputError, match=r"kernel's result must have shape \(2, 2\)"):
        SVR(kernel=lambda A, B: np.ones((1, 1))).fit([[0], [1]], [0, 1])


def test_an_infinite_C_does_not_depend_on_weights_or_on_the_units_of_a_column():
    X, model = [[0, 0], [1e6, 0], [0, 1]], SVR(kernel="linear", C=math.inf)
    assert model.fit(X, [0, 1, 1], [1, 1e12, 1e-12]).predict(X) == approx([0.1, 0.9, 0.9])


@pytest.mark.parametrize("kind", [SVC, SVR, LinearSVC])
def test_rows_whose_weight_has_decayed_count_for_nothing(kind):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(1200, 3)), 0.9 ** np.arange(1200)
    y = X[:, 0] + rng.normal(size=1200) > 0
    whole, recent = (kind().fit(X[:n], y[:n], weights[:n]) for n in (1200, 250))
    f = "predict" if kind is SVR else "decision_function"
    assert getattr(whole, f)(X) == approx(getattr(recent, f)(X), abs=1e-7)


def test_svr_with_an_infinite_C_and_no_tube_interpolates():
    X, y = [[7], [3], [4]], [1, 0, 1]
    assert SVR(C=math.inf, epsilon=0, gamma=1e-3).fit(X, y).predict(X) == approx(y, abs=1e-8)
