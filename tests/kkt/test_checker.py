"""Each condition rejects an answer that breaks it, and the optimum passes them all."""

import math

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

import svmqp
from svmqp import Classification, check_kkt

LINE = Classification([[-1], [1], [3]], [-1, 1, 1], C=10)  # α = (½, ½, 0), w = 1, b = 0


def failed(report):
    assert report.status == "not_optimal" and not report.ok and not report
    return {c.name for c in report.conditions if c.status == "failed"} - {"duality gap"}


def test_the_optimum_passes():
    report = check_kkt(LINE, alpha=[0.5, 0.5, 0], b=0, w=[1])
    assert report.ok and report.dual <= 0.5 + 1e-15 and report.primal >= 0.5
    assert check_kkt(LINE, alpha=[0.5, 0.5, 0])["stationarity"].status == "by construction"


def test_box():
    assert failed(check_kkt(LINE.replace(C=0.4), alpha=[0.5, 0.5, 0], b=0)) == {"box"}
    twins = Classification([[-1], [1], [1]], [-1, 1, 1])
    report = check_kkt(twins, alpha=[0.5, 0.6, -0.1], b=0)
    assert failed(report) == {"box"} and report["box"].row == 2


def test_a_row_of_zero_weight_has_no_multiplier():
    problem = LINE.replace(sample_weight=[1, 1, 0])
    assert failed(check_kkt(problem, alpha=[0.5, 0.5, 1e-3], b=0)) == {"box"}


def test_equality():
    assert failed(check_kkt(LINE, alpha=[0.6, 0.4, 0], b=0)) == {"equality"}


def test_budget():
    problem = svmqp.NuClassification([[-1], [1]], [-1, 1], nu=0.5)
    assert check_kkt(problem, alpha=[0.25, 0.25], b=0, rho=0.5).ok
    assert failed(check_kkt(problem, alpha=[0.2, 0.2], b=0, rho=0.4)) == {"budget"}


def test_each_side_of_the_margin():
    assert failed(check_kkt(LINE, alpha=[0.6, 0.6, 0], b=0)) == {"beyond margin ⇒ α = 0"}
    assert failed(check_kkt(LINE, alpha=[0.4, 0.4, 0], b=0)) == {"inside margin ⇒ α = C"}
    report = check_kkt(LINE, alpha=[0.5, 0.5, 0], b=1e-6)
    assert report["inside margin ⇒ α = C"].row == 0
    assert report["beyond margin ⇒ α = 0"].row == 1


def test_stationarity():
    assert failed(check_kkt(LINE, alpha=[0.4, 0.4, 0], b=0, w=[1])) == {"stationarity"}


@pytest.mark.parametrize("intercept", ["none", "penalized"])
def test_intercept(intercept):
    problem = LINE.replace(C=0.1, X=[[-1], [1], [30]], intercept=intercept)
    assert check_kkt(problem, alpha=[0.1, 0.1, 0], b=0).ok
    assert failed(check_kkt(problem, alpha=[0.1, 0.1, 0], b=0.1)) == {"intercept"}


def test_the_gap_holds_back_what_the_rows_let_through():
    problem = svmqp.Regression([[0], [1]], [0, 1], C=1e9, epsilon=0)
    answer = {"alpha": [0, 1], "alpha_star": [1, 0]}
    report = check_kkt(problem, **answer, b=1e-9)
    assert [c.name for c in report.conditions if c.status == "undecided"] == ["duality gap"]
    assert report.status == "undecided"


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_values_that_are_not_finite(bad):
    assert failed(check_kkt(LINE, alpha=[0.5, bad, 0], b=0))
    assert failed(check_kkt(LINE, alpha=[0.5, 0.5, 0], b=bad))
    assert failed(check_kkt(LINE, alpha=[0.5, 0.5, 0], b=0, w=[bad]))


def test_tiny_C_does_not_let_everything_pass():
    problem = Classification([[-1], [1], [2], [3]], [-1, 1, 1, 1], C=1e-10)
    assert check_kkt(problem, alpha=[1e-10, 1e-10, 0, 0]).ok
    assert failed(check_kkt(problem, alpha=[1e-10, 0, 0, 1e-10]))
    assert failed(check_kkt(problem, alpha=[0, 0, 0, 0], b=1))


def test_a_small_gap_does_not_excuse_a_wrong_w():
    problem = Classification([[-1], [1], [0], [0]], [-1, 1, 1, -1], C=1e12)
    assert failed(check_kkt(problem, alpha=[2.5, 2.5, 1e12, 1e12], b=0, w=[5]))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("place", [0, 5])
def test_huge_multipliers_that_cancel_do_not_excuse_a_wrong_w(loss, place):
    X = np.array([[-1, 0], [1, 0], [0, place], [0, place]])
    problem = Classification(X, [-1, 1, 1, -1], C=1e12, loss=loss)
    best = svmqp.solve(problem)
    assert not check_kkt(problem, best.alpha, best.b - 1e-3 * place, best.w + [0, 1e-3]).ok


def test_among_light_rows_an_imbalance_passes_only_if_a_free_row_absorbs_it_unnoticed():
    X, y = [[-1], [1], [-5], [-6], [7]], [-1, 1, -1, -1, 1]
    problem = Classification(X, y, sample_weight=[1, 1, 1e-30, 1e-30, 1e-30])
    assert check_kkt(problem, [0.5, 0.5 + 1e-15, 0, 0, 0], b=0).ok
    assert "equality" in failed(check_kkt(problem, [0.5, 0.5 + 1e-9, 0, 0, 0], b=0))
    bounded = problem.replace(C=0.5)
    assert "equality" in failed(check_kkt(bounded, [0.5, 0.5 - 1e-12, 0, 0, 0], b=0))


def test_heavy_rows_do_not_hide_the_faults_of_the_rest():
    rng = np.random.default_rng(0)
    X = np.vstack([np.zeros((2, 2)), rng.normal(size=(38, 2))])
    y = np.append([1, -1], np.sign(X[2:, 0] + 0.5 + 0.5 * rng.normal(size=38)))
    problem = Classification(X, y, sample_weight=[1e12] * 2 + [1] * 38)
    for name, other in [
        ("box", problem.replace(sample_weight=[1e12] * 2 + [3] * 38)),
        ("equality", problem.replace(intercept="none")),
    ]:
        wrong = svmqp.solve(other)
        assert name in failed(check_kkt(problem, wrong.alpha, wrong.b, wrong.w))


def test_an_outlying_target_does_not_set_the_scale():
    rng = np.random.default_rng(0)
    X = 100 * rng.normal(size=(400, 2))
    y = X @ [0.01, 0.02] + 0.3 * rng.normal(size=400)
    near, far = (svmqp.Regression(X, [first, *y[1:]], C=1e5) for first in (1e6, 1e13))
    best = svmqp.solve(near)
    assert svmqp.solve(far).predict(X) == pytest.approx(best.predict(X), abs=1e-9)
    assert failed(check_kkt(far, best.alpha, best.b + 1e-3, best.w, alpha_star=best.alpha_star))


def test_every_value_given_is_checked():
    best = svmqp.solve(svmqp.OneClass([[1], [2], [3]]))
    assert check_kkt(best.problem, best.alpha, best.b, rho=best.rho).ok
    assert failed(check_kkt(best.problem, best.alpha, best.b, rho=999)) == {"rho"}
    with pytest.raises(svmqp.InputError, match="has no epsilon"):
        check_kkt(best.problem, best.alpha, epsilon=0.1)
    best = svmqp.solve(svmqp.Regression([[0], [1], [2]], [0, 1, 3], epsilon=0.1))
    answer = {"alpha": best.alpha, "alpha_star": best.alpha_star, "b": best.b}
    assert check_kkt(best.problem, **answer, epsilon=0.1).ok
    assert failed(check_kkt(best.problem, **answer, epsilon=99)) == {"epsilon"}
    assert svmqp.audit_solution(best.problem, **answer, epsilon=99).causes == {"epsilon wrong"}


def test_rounding_is_not_blamed_on_the_answer():
    X = 1.7e12 + np.array([[0.0], [3]])
    problem = Classification(X, [-1, 1], C=10)
    best = svmqp.solve(problem)
    assert check_kkt(problem, alpha=best.alpha, b=best.b, w=best.w).status == "undecided"


@pytest.mark.parametrize("seed", range(10))
def test_the_bounds_enclose_the_optimum(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(12, 2)), np.arange(12) % 2
    problem = [
        Classification(X, y),
        Classification(X, y, loss="squared_hinge", intercept="penalized"),
        svmqp.NuClassification(X, y, kernel=svmqp.RBF(1)),
        svmqp.OneClass(X + 3),
        svmqp.NuRegression(X, X[:, 0] ** 2),
    ][seed % 5]
    best = svmqp.solve(problem)
    star = None if best.alpha_star is None else best.alpha_star + 0.02 * rng.normal(size=12)
    report = check_kkt(problem, best.alpha + 0.02 * rng.normal(size=12), alpha_star=star)
    assert failed(report) and report.dual < best.objective < report.primal


def test_scikit_learn_on_unscaled_data():
    X, y = load_breast_cancer(return_X_y=True)
    model, alpha = SVC(kernel="linear").fit(X, y), np.zeros(len(y))
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    assert failed(check_kkt(Classification(X, y), alpha=alpha, b=model.intercept_))


def test_the_report_is_escaped_in_html():
    assert "<td>box</td>" in check_kkt(LINE, alpha=[0.5, 0.5, 0])._repr_html_()
    problem = Classification([[0], [1]], ["<b>", "\x1b[31m"], class_weight={"<b>": 2})
    assert "<b>" not in svmqp.solve(problem)._repr_html_()


def test_given_slacks_must_be_the_least():
    problem = Classification([[0, 0], [0, 2], [1, 1]], [-1, -1, 1])
    assert check_kkt(problem, [0.5, 0.5, 1], xi=[0, 0, 1]).ok
    for xi in ([0, 0, 0.9], [0, 0, 1.1], [-1e-6, 0, 1], [0, math.nan, 1]):
        assert failed(check_kkt(problem, [0.5, 0.5, 1], xi=xi)) == {"slack"}


def test_a_near_miss_says_to_what_accuracy_it_holds():
    report = check_kkt(LINE, alpha=[0.5, 0.5, 0], b=3e-7)
    assert report.holds_to == 1e-6 and "hold to 1e-06" in repr(report)
    assert check_kkt(LINE, alpha=[0.5, 0.5, 0], b=3e-7, tol=report.holds_to).ok
    assert check_kkt(LINE, alpha=[0.5, 0.5, 0], b=0.1).holds_to is None


@pytest.mark.parametrize("gamma", [1e-9, 1e-14, 1e-40])
def test_one_class_under_a_nearly_constant_kernel_does_not_pass_everything(gamma):
    X = np.random.default_rng(0).normal(size=(50, 3))
    problem = svmqp.OneClass(X, nu=0.2, kernel=svmqp.RBF(gamma))
    assert not check_kkt(problem, np.full(50, 1 / 50)).ok


@pytest.mark.parametrize("kernel", [svmqp.Linear(), svmqp.RBF(0.1)], ids=repr)
def test_the_textbook_residuals_come_first_and_only_when_asked(kernel):
    best = svmqp.solve(LINE.replace(kernel=kernel))
    assert "residuals" not in vars(best.kkt.book)
    report = check_kkt(best.problem, best.alpha, best.b + 0.25, xi=[0, 0, 0])
    assert report.textbook["primal feasibility"]["yᵢf(xᵢ) ≥ 1 − ξᵢ"] == pytest.approx(0.25)
    assert repr(report).index("complementary slackness") < repr(report).index("box")
    assert check_kkt(LINE.replace(loss="squared_hinge"), [0, 0, 0]).textbook is None


def test_a_large_report_prints_without_the_textbook_residuals(monkeypatch):
    monkeypatch.setattr(svmqp.limits, "TEXTBOOK_WORK", 1)
    report = svmqp.solve(LINE.replace(kernel=svmqp.RBF(1))).kkt
    assert "Read `textbook`" in repr(report) and "residuals" not in vars(report.book)
