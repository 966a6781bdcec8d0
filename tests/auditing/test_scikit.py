"""Audits of real scikit-learn fits."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder, scale
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

from svmqp import InputError, audit, estimators
from svmqp.testing import assert_optimal

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, CLASS = datasets.load_iris(return_X_y=True)
X, CLASS = scale(X)[::2], np.array(["c", "a", "b"])[CLASS[::2]]
PAIR, TARGET = CLASS == "b", X[:, 0] * X[:, 1] + X[:, 2]
WEIGHTS = np.arange(75) % 4 / 2
TIGHT = {"tol": 1e-8, "max_iter": 100_000}


def healthy_fits():
    blobs = [datasets.make_blobs(40, 5, centers=2, cluster_std=4, random_state=s) for s in range(3)]
    lines = [datasets.make_regression(24, 30, noise=5, random_state=s) for s in range(2)]
    for kernel, C in product(["linear", "poly", "rbf"], 10.0 ** np.arange(-3, 5)):
        for A, y in blobs:
            yield SVC(kernel=kernel, C=C), scale(A), y
        for (A, y), kind in product(lines, [SVR, NuSVR]):
            yield kind(kernel=kernel, C=C), A, scale(y)
    for kernel, nu, (A, y) in product(["linear", "poly", "rbf"], [0.8, 0.9], blobs):
        yield NuSVC(kernel=kernel, nu=nu), scale(A), y
        yield OneClassSVM(kernel=kernel, nu=1 - nu), scale(A) + 1, None


def test_no_false_alarm_on_healthy_default_fits():
    fits, alarms = list(healthy_fits()), 0
    assert len(fits) >= 200
    for model, A, y in fits:
        report = audit(model.fit(A, y), A, y)
        if not report.ok:  # then svmqp's own estimator must show that the alarm is true
            exact = getattr(estimators, type(model).__name__)(**model.get_params()).fit(A, y)
            method = "predict" if "SVR" in repr(model) else "decision_function"
            assert np.abs(getattr(model, method)(A) - getattr(exact, method)(A)).max() > 0.01
            alarms += 1
    assert alarms <= 2


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SVC(class_weight="balanced"), PAIR),
        (SVC(kernel="linear", class_weight={"a": 3}), CLASS),
        (NuSVC(class_weight="balanced", nu=0.3), CLASS),
        (SVR(kernel="linear"), TARGET),
        (NuSVR(nu=1), TARGET),
        (OneClassSVM(), None),
        (LinearSVC(class_weight="balanced", intercept_scaling=3, **TIGHT), CLASS),
        (LinearSVC(loss="hinge", class_weight={True: 2}, fit_intercept=False, **TIGHT), PAIR),
        (LinearSVR(**TIGHT), TARGET),
    ],
    ids=str,
)
def test_each_model_passes_and_fails_once_its_intercept_moves(model, y, form, weights):
    A, model = form(X), clone(model)
    assert_optimal(model.fit(A, y, sample_weight=weights), A, y, weights)
    model.intercept_ = model.intercept_ + 0.5
    assert not audit(model, A, y, weights).ok


@pytest.mark.parametrize("y", [PAIR, CLASS])
def test_sgd_solves_the_svm_with_C_from_alpha(y):
    model = linear_model.SGDClassifier(alpha=0.1, class_weight="balanced", random_state=0, tol=None)
    assert_optimal(
        model.set_params(max_iter=20_000).fit(X, y, sample_weight=WEIGHTS), X, y, WEIGHTS
    )
    assert "stopped early" in audit(model.set_params(max_iter=1).fit(X, y), X, y).causes


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_svmqps_own_estimators_are_optimal(name, kernel):
    y, options = (CLASS, {"class_weight": "balanced"}) if "SVC" in name else (TARGET, {})
    model = getattr(estimators, name)(kernel=kernel, **options).fit(X + 1, y, sample_weight=WEIGHTS)
    assert audit(model, X + 1, y, WEIGHTS).verdict == "optimal"


def test_unscaled_breast_cancer_is_wrong_and_the_advice_fixes_it():
    A, y = datasets.load_breast_cancer(return_X_y=True)
    model, exact = SVC(kernel="linear").fit(A, y), estimators.SVC(kernel="linear").fit(A, y)
    report = audit(model, A, y)
    assert (report.verdict, report.causes) == ("wrong", {"precision lost"})
    assert report.changed.tolist() == np.flatnonzero(model.predict(A) != exact.predict(A)).tolist()
    assert len(report.changed) and audit(exact, A, y).verdict == "optimal"
    assert_optimal(make_pipeline(StandardScaler(), model).fit(A, y), A, y)


@pytest.mark.parametrize("gram", [False, True])
def test_multiclass_counts_changes_in_the_final_vote(gram):
    A, kernel = (X @ X.T, "precomputed") if gram else (X, "linear")
    model, best = SVC(kernel=kernel, max_iter=1).fit(A, CLASS), SVC(kernel=kernel).fit(A, CLASS)
    report = audit(model, A, CLASS)
    assert [part.subject for part in report.parts] == ["a vs b", "a vs c", "b vs c"]
    expected = np.flatnonzero(model.predict(A) != best.predict(A))
    assert len(expected) and report.changed.tolist() == expected.tolist()
    assert (report.verdict, report.causes) == ("wrong", {"stopped early"})


def test_pipelines_searches_frames_and_callable_kernels():
    frame = pd.DataFrame(X, columns=list("pqrs"), index=np.arange(75)[::-1])
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.1, 5]}, cv=2)
    assert_optimal(search.fit(frame, CLASS), frame, pd.Series(CLASS))
    assert_optimal(make_pipeline(SVC()).fit(frame, PAIR), frame, PAIR)
    assert_optimal(SVC().fit(X, PAIR), sparse.coo_array(X), PAIR)
    assert_optimal(SVC(kernel=lambda A, B: A @ B.T).fit(X, CLASS), X, CLASS)
    assert audit(search, frame[list("srqp")], CLASS).verdict == "mismatch"


def test_a_look_alike_is_held_to_its_own_values():
    model = SVC(kernel="linear").fit(X, PAIR)
    public = {name: value for name, value in vars(model).items() if name[0] != "_"}
    twin, order = SimpleNamespace(**public), np.argsort(model.support_)[::-1]
    twin.support_, twin.dual_coef_ = model.support_[order], model.dual_coef_[:, order]
    twin.support_vectors_ = X[twin.support_]
    assert audit(twin, X, PAIR).ok
    twin.coef_ = np.roll(model.coef_, 1)
    assert "w wrong" in audit(twin, X, PAIR).causes
    twin.coef_, twin.decision_function = model.coef_, lambda A: -model.decision_function(A)
    assert audit(twin, X, PAIR).verdict == "mismatch"


def test_other_rows_are_a_mismatch():
    model = SVC().fit(X, PAIR)
    for A, y in [(X[:-1], PAIR[:-1]), (X[:, :3], PAIR), (X * 1.01, PAIR), (X, ~PAIR), (X, CLASS)]:
        report = audit(model, A, y)
        assert (report.verdict, report.causes) == ("mismatch", {"fitted on other rows"})


def test_a_solver_that_met_its_tolerance_did_not_stop_early():
    assert audit(SVR().fit(X, TARGET), X, 2 * TARGET).causes == {"unexplained"}
    lighter = SVC().fit(X, PAIR, sample_weight=(1 + WEIGHTS) / 3)
    assert "sample_weight" in audit(lighter, X, PAIR).findings[0]
    assert audit(SVR(tol=0.5).fit(X, TARGET), X, TARGET).causes == {"stopped early"}


@pytest.mark.parametrize(
    "loss, remedy", [("hinge", "Raise max_iter"), ("squared_hinge", "Lower tol")]
)
def test_linear_svc_stops_early_under_a_large_C(loss, remedy):
    A, y = datasets.load_wine(return_X_y=True)
    model = LinearSVC(C=1000, loss=loss, max_iter=20 if loss == "hinge" else 1000, random_state=0)
    report = audit(model.fit(A := scale(A), y == 1), A, y == 1)
    assert report.causes == {"stopped early"} and remedy in report.findings[0]


@pytest.mark.parametrize(
    "model, y",
    [
        (OneVsRestClassifier(SVC()), CLASS),
        (OneVsRestClassifier(SVC()), PAIR),
        (OneVsRestClassifier(make_pipeline(StandardScaler(), LinearSVC(**TIGHT))), CLASS),
        (OneVsRestClassifier(SVC()), np.c_[PAIR, X[:, 0] > 0].astype(int)),
        (OneVsOneClassifier(NuSVC(nu=0.3)), CLASS),
        (CalibratedClassifierCV(SVC(), ensemble=False), CLASS),
        (CalibratedClassifierCV(SVC(), cv=3), CLASS),
        (CalibratedClassifierCV(OneVsOneClassifier(SVC(kernel="linear")), cv=2), CLASS),
        (TransformedTargetRegressor(SVR(), transformer=StandardScaler()), 100 * TARGET),
        (TransformedTargetRegressor(SVR(), func=np.log, inverse_func=np.exp), np.exp(TARGET)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_wrappers(model, y):
    assert assert_optimal(model.fit(X, y), X, y).distance.decision < 0.02
    assert not audit(model, X, y[::-1]).ok


def test_wrappers_on_a_precomputed_kernel_and_with_weights():
    K = X @ X.T
    assert_optimal(OneVsOneClassifier(SVC(kernel="precomputed")).fit(K, CLASS), K, CLASS)
    model = CalibratedClassifierCV(SVC(), cv=2).fit(X, PAIR, sample_weight=1 + WEIGHTS)
    assert_optimal(model, X, PAIR, 1 + WEIGHTS)
    assert "[fold 0]" in audit(model, X, PAIR).findings[0]
    assert_optimal(
        CalibratedClassifierCV(FrozenEstimator(SVC().fit(X, PAIR))).fit(X, PAIR), X, PAIR
    )


@pytest.mark.parametrize("weights", [None, 1 + WEIGHTS])
def test_sgd_one_class(weights):
    A, model = X / 10 + 0.4, linear_model.SGDOneClassSVM(nu=0.3, tol=None, random_state=0)
    assert_optimal(
        model.set_params(max_iter=30_000).fit(A, sample_weight=weights), A, None, weights
    )
    report = audit(model.set_params(max_iter=1).fit(A, sample_weight=weights), A, None, weights)
    assert report.verdict == "wrong" and "SGD" in report.findings[0]


def test_only_what_differs_from_the_stated_problem_is_named():
    A, y = datasets.load_breast_cancer(return_X_y=True)
    model = LinearSVC(C=0.1).fit(A := scale(A), y).set_params(loss="hinge")
    assert audit(model, A, y).causes == {"solves the squared hinge loss"}


def test_ignored_zero_weights_are_wrong_and_no_mismatch():
    report = audit(SVC().fit(X, PAIR), X, PAIR, WEIGHTS)
    assert report.verdict == "wrong" and "weights ignored" in report.causes


def test_a_pipeline_that_cannot_repeat_its_training_rows_says_so():
    codes = np.arange(75)[:, None] % 5
    report = audit(make_pipeline(TargetEncoder(), SVC()).fit(codes, PAIR), codes, PAIR)
    assert report.verdict == "mismatch" and "fit_transform" in report.findings[0]


def test_a_degenerate_nu_says_so():
    y = np.arange(75) % 2  # which X cannot predict
    report = audit(NuSVC(kernel="linear", nu=0.2).fit(X, y), X, y)
    assert report.verdict == "degenerate" and "w = 0" in report.findings[0]


@pytest.mark.parametrize(
    ("kernel", "offset", "cause"),
    [("linear", 1e4, "precision lost"), ("rbf", 1e8, "precision in doubt")],
)
def test_offset_features_cost_precision(kernel, offset, cause):
    model = SVC(kernel=kernel, gamma=0.5).fit(X + offset, PAIR)
    assert audit(model, X + offset, PAIR).causes == {cause}


def test_standardized_features_are_not_told_to_be_standardized():
    y = np.arange(75) % 2
    report = audit(SVR(kernel="linear", C=1e5).fit(X[:20], y[:20]), X[:20], y[:20])
    assert report.causes == {"precision lost"} and "A smaller C" in report.findings[0]


def test_zero_weights_break_scikit_learns_precomputed_kernel():
    model = SVC(kernel="precomputed").fit(X @ X.T, PAIR, sample_weight=WEIGHTS)
    assert not audit(model, X @ X.T, PAIR, WEIGHTS).ok


@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="sigmoid"),
        SVC(kernel="poly", coef0=-1),
        LinearSVC(penalty="l1"),
        LinearSVC(multi_class="crammer_singer"),
        linear_model.SGDClassifier(loss="log_loss"),
        linear_model.SGDClassifier(early_stopping=True),
        linear_model.LogisticRegression(),
        linear_model.Perceptron(),
        make_pipeline(StandardScaler(), linear_model.RidgeClassifier()),
    ],
    ids=str,
)
def test_unfitted_and_unsupported_models_are_refused(model):
    with pytest.raises(InputError, match="cannot audit"):
        audit(model, X, PAIR)
    with pytest.raises(InputError):
        audit(clone(model).fit(X, PAIR), X, PAIR)


@pytest.mark.parametrize(
    ("name", "asked", "used"),
    [
        ("class_weight", {True: 10}, None),
        ("class_weight", "balanced", None),
        ("gamma", "scale", "auto"),
    ],
)
def test_a_look_alike_is_held_to_its_parameters(name, asked, used):
    model = SVC(**{name: used}).fit(3 * X, PAIR)
    assert audit(model, 3 * X, PAIR).ok
    assert not audit(model.set_params(**{name: asked}), 3 * X, PAIR).ok


def test_a_step_that_works_in_place_leaves_the_data_alone():
    rows, targets = X + 5, TARGET + 5
    inner = make_pipeline(StandardScaler(copy=False), SVR(**TIGHT))
    model = TransformedTargetRegressor(inner, transformer=StandardScaler(copy=False))
    assert_optimal(model.fit(rows.copy(), targets.copy()), rows, targets)
    assert np.array_equal(rows, X + 5) and np.array_equal(targets, TARGET + 5)


@pytest.mark.parametrize("ensemble", [False, True])
def test_temperature_scaling_with_labels_of_text(ensemble):
    pytest.importorskip("sklearn", minversion="1.8")
    model = CalibratedClassifierCV(SVC(), method="temperature", ensemble=ensemble)
    assert_optimal(model.fit(X, CLASS), X, CLASS)


def test_a_frozen_pipeline():
    assert_optimal(FrozenEstimator(make_pipeline(StandardScaler(), SVC()).fit(X, PAIR)), X, PAIR)


@pytest.mark.filterwarnings("ignore:Since Pipeline does not appear")
def test_the_wrapper_that_drops_the_weights_is_named():
    model = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), ensemble=False)
    report = audit(model.fit(X, PAIR, sample_weight=WEIGHTS + 1), X, PAIR, WEIGHTS + 1)
    assert report.verdict == "wrong" and "CalibratedClassifierCV" in report.findings[0]


@pytest.mark.parametrize("kind", [LinearSVC, estimators.LinearSVC])
def test_balanced_classes_with_sample_weights_in_every_release(kind):
    rows, y, weights = np.c_[0:6], [0, 0, 1, 0, 1, 1], [1, 1, 5, 1, 5, 5]
    model = kind(class_weight="balanced", tol=1e-10).fit(rows, y, sample_weight=weights)
    assert_optimal(model, rows, y, weights)


def test_the_advice_for_sgd_one_class_works():
    rows = datasets.load_iris().data
    model = linear_model.SGDOneClassSVM(tol=None, random_state=0)
    assert "learning_rate='constant', eta0=1e-3" in audit(model.fit(rows), rows).findings[0]
    model.set_params(learning_rate="constant", eta0=1e-3, max_iter=20_000)
    assert_optimal(model.fit(rows), rows)
