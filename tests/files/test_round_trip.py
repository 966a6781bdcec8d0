"""What is saved comes back, today and from the files of earlier releases."""

import json
import os
import signal
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmqp
from svmqp._util.arrays import dense
from svmqp.files.atomic import write_atomically
from svmqp.kkt import evaluate, judge
from svmqp.multiclass import solve_one_vs_one, with_columns
from svmqp.solving.assembly import checked
from tests.helpers.examples import NAMES, SIDE, X, example, queries

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def again(tmp_path):
    def again(result):
        result.save(tmp_path / "saved.json", data=True)
        return svmqp.load(tmp_path / "saved.json")

    return again


def assert_identical(loaded, saved):
    for name in ("alpha", "alpha_star", "w", "b", "b_interval", "rho", "epsilon", "objective"):
        assert np.array_equal(getattr(loaded, name), getattr(saved, name)), name
    assert np.array_equal(loaded._function.weights, saved._function.weights)
    assert (loaded.method, loaded.kkt.ok) == (saved.method, True)
    assert (loaded._training.exact_alpha is None) == (saved._training.exact_alpha is None)
    assert saved._training.exact_alpha is None or np.array_equal(
        loaded._training.exact_alpha, saved._training.exact_alpha
    )
    assert type(loaded.problem) is type(saved.problem)
    for name, value in saved.problem._given.items():
        if name != "class_weight":
            assert np.array_equal(dense(loaded.problem._given[name]), dense(value)), name
    assert np.array_equal(loaded.problem._constraints.cost, saved.problem._constraints.cost)


@pytest.mark.parametrize("name", NAMES)
def test_a_round_trip_is_exact(name, again, tmp_path):
    saved = example(name)
    loaded, first = again(saved), (tmp_path / "saved.json").read_bytes()
    for pair in zip(*(getattr(r, "solutions", [r]) for r in (loaded, saved)), strict=True):
        assert_identical(*pair)
    new = queries(saved)
    assert np.array_equal(loaded.decision_function(new), saved.decision_function(new))
    assert repr(loaded.columns) == repr(saved.columns)
    assert sparse.issparse(loaded.problem.X) == sparse.issparse(saved.problem.X)
    again(loaded)
    assert (tmp_path / "saved.json").read_bytes() == first


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", ["version_1", "version_2"])
def test_files_of_every_version_open(version, name):
    """These files are never written again: they stand for the ones that users have kept."""
    loaded, solved = svmqp.load(FIXTURES / version / f"{name}.json"), example(name)
    new = queries(solved)
    assert loaded.decision_function(new) == pytest.approx(solved.decision_function(new), abs=1e-8)
    assert loaded.predict(new).tolist() == pytest.approx(solved.predict(new).tolist())


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-3, 9], np.int8),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        np.array([0.1, 0.2], np.float32),
        np.array([0.1 + 0.2, 0.3]),
        np.array(["1", "1.0"]),
        np.array(["", '猫 "\n\ud800']),
        np.array(["1/2", "inf"], object),
        np.array([b"a", b"bc"]),
        np.array([1.5, 10**30], object),
        np.array(["2020-01-01", "2021-06-01"], "datetime64[D]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels, again):
    predicted = again(svmqp.solve(svmqp.Classification([[0], [2]], labels))).predict([[0], [2]])
    assert predicted.dtype == labels.dtype
    assert [(type(v), v) for v in predicted] == [(type(v), v) for v in labels]


@pytest.mark.parametrize(
    "labels",
    [[b"a", b"\xff"], [Fraction(1, 3), 2], [Decimal("1.5"), 2], ["a", "b" * 300]],
    ids=["bytes", "fraction", "decimal", "long"],
)
def test_labels_that_would_not_come_back_are_not_saved(labels, tmp_path):
    with pytest.raises(svmqp.InputError, match="label"):
        svmqp.solve(svmqp.Classification([[0], [2]], labels)).save(tmp_path / "saved.json")
    assert not list(tmp_path.iterdir())


def test_numbers_that_float64_would_round(again):
    x = [[2**70], [2**70 + 1], [2**70 + 3]]
    arguments = {"C": Decimal("0.7"), "sample_weight": [Fraction(1, 3), 1, 2**60 + 1]}
    saved = svmqp.solve(svmqp.Classification(x, [0, 1, 1], **arguments))
    assert_identical(again(saved), saved)


def test_multipliers_longer_than_python_will_print(again):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(16, 16)) * 10.0 ** rng.integers(-200, 0, size=(16, 16)) + np.eye(16)
    x = np.frompyfunc(Fraction, 1, 1)(x) / 3
    saved = svmqp.solve(svmqp.Classification(x, np.arange(16) % 2, C=1000))
    assert max(len(str(a.denominator)) for a in saved._training.exact_alpha) > 4300
    assert_identical(again(saved), saved)


def test_a_solvers_own_intercept_is_kept(again):
    solved = example("classification")
    found = evaluate(solved.problem, solved._multipliers, solved.w, solved.b + 1e-11)
    assert again(checked(found, judge(found), "by hand")).b == solved.b + 1e-11


def test_one_vs_one_with_absent_classes(again):
    y, weights = list("aabbccdd"), {"a": 2, "c": 0, "d": 1, "b": 1, "e": 3}
    saved = solve_one_vs_one(
        svmqp.NuClassification, X, y, class_weight=weights, kernel=svmqp.RBF(1)
    )
    assert np.array_equal(again(saved).decision_function(X), saved.decision_function(X))


def test_rows_of_zero_weight_may_hold_any_number_of_labels(again):
    problem = svmqp.Classification(
        np.arange(999)[:, None], range(999), sample_weight=np.arange(999) < 2
    )
    assert again(svmqp.solve(problem)).problem.classes.tolist() == [0, 1]


def test_the_documented_formula_gives_f(tmp_path):
    saved = example("offset")
    saved.save(tmp_path / "saved.json", data=True)
    (answer,) = json.loads((tmp_path / "saved.json").read_text())["answers"]
    f = (queries(saved) - answer["origin"]) @ answer["w"] + answer["intercept"]
    assert f == pytest.approx(saved.decision_function(queries(saved)), abs=1e-12)


def test_what_could_not_be_loaded_is_not_written(tmp_path):
    solved, path = example("classification"), tmp_path / "saved.json"
    found = evaluate(solved.problem, solved._multipliers / 2)
    with pytest.raises(svmqp.NotVerifiedError):
        checked(found, judge(found), "by hand").save(path)
    with pytest.raises(svmqp.InputError, match="target_name"):
        with_columns(solved, target_name=3).save(path)
    with pytest.raises(svmqp.TooLargeError, match="digits"):
        svmqp.solve(svmqp.Classification(X, SIDE, C=1 + Fraction(1, 10**5000))).save(path, True)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / "kept", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(svmqp.InputError, match="cannot write .*kept"):
            write_atomically(path, bytes(2 * 10**6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (os.listdir(tmp_path), path.read_text()) == (["kept"], "old")
    for bad in (tmp_path, tmp_path / "no" / "folder"):
        with pytest.raises(svmqp.InputError, match="cannot write"):
            write_atomically(bad, "new")


def test_a_rewrite_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_atomically(link, "né")
    assert link.is_symlink() and path.read_bytes() == "né".encode()
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name != "posix", reason="Windows ends a process without a signal")
def test_sigterm_during_a_save_leaves_no_temporary_file(tmp_path):
    code = """
import os, signal, svmqp
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)
svmqp.solve(svmqp.Classification([[0], [1]], [0, 1])).save("model.json")
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["model.json"] and svmqp.load(tmp_path / "model.json").kkt.ok
