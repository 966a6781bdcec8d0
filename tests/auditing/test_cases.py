"""The conformance suite, in Python and through JSON files."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import assume, given, settings
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

from svmqp import InputError, solve
from svmqp.cli import app
from svmqp.problems.catalogue import KERNELS, MODELS
from svmqp.testing import assert_optimal, assert_solution_optimal, cases, problems
from tests.helpers.terminal import RUNNER


@pytest.mark.parametrize("case", cases())
def test_svmqp_gives_the_proved_answer(case, request):
    best = solve(case.problem)
    assert request.node.callspec.id == case.id
    assert best.objective == pytest.approx(float(case.answer.objective), rel=1e-8, abs=0)
    assert_solution_optimal(case.problem, best.alpha, best.w, best.b, alpha_star=best.alpha_star)


def test_filters():
    assert len({case.id for case in cases()}) == len(cases())
    assert len({case.model for case in cases(difficulty="ordinary")}) == 5
    chosen = cases(model=["svr", "svc"], kernel="poly", difficulty="hard")
    assert [case.id for case in chosen] == ["svc-poly-unscaled"]
    with pytest.raises(InputError, match="model must be one of"):
        cases(model="SVM")


def test_export_and_check(tmp_path):
    def check(answers):
        (tmp_path / "answers.json").write_text(json.dumps(answers))
        paths = [str(tmp_path), str(tmp_path / "answers.json")]
        result = RUNNER.invoke(app, ["cases", "check", *paths, "--json"])
        return result.exit_code, json.loads(result.stdout)

    assert RUNNER.invoke(app, ["cases", "export", str(tmp_path)]).exit_code == 0
    answers = {path.stem: json.loads(path.read_text())["answer"] for path in tmp_path.iterdir()}
    status, record = check(answers)
    assert (status, record["passed"]) == (0, len(cases()))
    status, record = check({"svc-two-points": {"alpha": [0.08, 0.08], "b": 0.2}})
    assert (status, record["passed"]) == (1, 0)
    assert record["cases"]["svc-two-points"]["findings"][0].startswith("b negated")
    record = check({"svc-two-points": {"alpha": [0.08, 0.08], "b": None}})[1]
    assert record["cases"]["svc-two-points"]["findings"][0].startswith("not finite")
    for bad in ([], {"typo": {}}, {"svc-wide": {"alphas": []}}, {"svc-wide": {"alpha": [[], 1]}}):
        assert check(bad)[0] == 2


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("intercept", ["penalized", "none"])
def test_linear_svc_passes_the_suite_of_its_own_formulation(loss, intercept):
    chosen = cases(kernel="linear", difficulty="ordinary", loss=loss, intercept=intercept)
    assert len(chosen) == 14
    for problem in (case.problem for case in chosen):
        model = LinearSVC(C=problem.C, loss=loss, fit_intercept=intercept != "none", random_state=0)
        model.set_params(tol=1e-9, max_iter=10**7).fit(problem.X, problem.y)
        assert_solution_optimal(problem, w=model.coef_, b=model.intercept_)


@pytest.mark.parametrize("loss", ["squared_hinge", "squared_epsilon_insensitive"])
def test_every_restated_case_has_a_proved_answer(loss):
    for case in cases(loss=loss, intercept="none"):
        assert solve(case.problem).objective == pytest.approx(float(case.answer.objective))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(problems())
def test_scikit_learn_passes_random_problems(problem):
    kinds = {"svc": SVC, "nu-svc": NuSVC, "svr": SVR, "nu-svr": NuSVR, "one-class": OneClassSVM}
    model, kernel = MODELS.of(type(problem)), KERNELS.of(type(problem.kernel))
    options = {name: getattr(problem, name) for name in model.parameters} | vars(problem.kernel)
    y = getattr(problem, "y", None)
    if model.name == "nu-svc":  # at the largest feasible ν, LIBSVM's ρ can be infinite
        assume(problem.nu < 2 * min(np.mean(y > 0), np.mean(y < 0)))
    fitted = kinds[model.name](kernel=kernel.name, tol=1e-6, **options).fit(problem.X, y)
    assert_optimal(fitted, problem.X, y)


def test_random_cases_with_skips_expected_failures_and_junit(tmp_path):
    def run(*words, status):
        result = RUNNER.invoke(app, ["cases", *map(str, words)])
        assert result.exit_code == status, result.output
        return result.stdout

    for name in "ab":
        run("export", tmp_path / name, "--random", 6, "--seed", 7, "--intercept", "none", status=0)
    first, second = ({p.stem: p.read_text() for p in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second and len(first) == 6
    answers = {name: json.loads(text)["answer"] for name, text in first.items()}
    del answers["random-7-0"]
    answers["random-7-1"]["b"] = 99
    (tmp_path / "answers").write_text(json.dumps(answers))
    check = ["check", tmp_path / "a", tmp_path / "answers"]
    run(*check, status=1)
    assert "4 of 4" in run(*check, "--only", "*-[2-5]", status=0)
    excuses = ["--skip", "*-0", "--xfail", "*-1=b <is> \x1b off", "--junit", tmp_path / "junit.xml"]
    assert "\x1b" not in run(*check, *excuses, status=0)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["6", "0", "2"]
    assert "b <is>" in suite[1][0].get("message")
    assert "unexpected pass" in run(*check, *excuses, "--xfail", "*-2=mended", status=1)
    for bad in (["--only", "typo"], ["--xfail", "*-1"], ["--skip", "*"]):
        run(*check, *bad, status=2)
