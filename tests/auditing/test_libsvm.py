"""Audits of the real LIBSVM and LIBLINEAR: objects, files, and the command line."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from liblinear import liblinearutil as liblinear
from libsvm import svmutil as libsvm
from sklearn.datasets import dump_svmlight_file

from svmqp import InputError, SVMError, audit
from svmqp.cli import app
from svmqp.testing import assert_optimal
from tests.helpers.terminal import RUNNER

RANDOM = np.random.RandomState(0)
X = np.tile(RANDOM.normal(size=(20, 3)) + 1, (3, 1))  # each row three times, with its own y
TARGET = X @ [1, -1, 0.5] + RANDOM.normal(size=60) / 2
CLASS = np.array([7, -2, 3])[np.digitize(TARGET, [0, 1])]
PAIR = (TARGET > 0.5).astype(int)


def dicts(A):
    return [dict(enumerate(row, 1)) for row in A.tolist()]


def saved(folder, library, y, options, rows=None):
    train = libsvm.svm_train if library is libsvm else liblinear.train
    model = train(y.tolist(), rows or dicts(X), f"{options} -q")
    save = libsvm.svm_save_model if library is libsvm else liblinear.save_model
    save(str(folder / "model"), model)
    return model, folder / "model"


@pytest.mark.parametrize(
    ("library", "y", "options", "known"),
    [
        (libsvm, PAIR, "-c 3", {"C": 3}),
        (libsvm, 1 - PAIR, "-t 0", {"C": 1}),
        (libsvm, CLASS, "-t 1 -r 1 -d 2 -b 1", {"C": 1}),
        (libsvm, CLASS, "-w7 3", {"C": 1, "class_weight": {7: 3}}),
        (libsvm, CLASS, "-s 1 -n 0.6", {"nu": 0.6}),
        (libsvm, PAIR, "-s 2 -n 0.3", {"nu": 0.3}),
        (libsvm, TARGET, "-s 3 -p 0.2", {"C": 1, "epsilon": 0.2}),
        (libsvm, TARGET, "-s 4 -t 0", {"C": 1, "nu": 0.5}),
        (liblinear, PAIR, "-s 1 -e 1e-6", {"C": 1}),
        (liblinear, 1 - PAIR, "-s 3 -c 0.1 -B 2 -e 1e-6", {"C": 0.1}),
        (liblinear, CLASS, "-s 2 -B 1 -w3 2 -e 1e-6", {"C": 1, "class_weight": {3: 2}}),
        (liblinear, PAIR, "-s 2 -B 1 -R -e 1e-6", {"C": 1, "intercept": "free"}),
        (liblinear, TARGET, "-s 11 -B 1", {"C": 1, "epsilon": 0.1}),
        (liblinear, TARGET, "-s 13 -c 0.1 -e 1e-6", {"C": 0.1, "epsilon": 0.1}),
        (liblinear, PAIR, "-s 21 -e 1e-6", {"nu": 0.5}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_objects_and_files(tmp_path, library, y, options, known):
    model, path = saved(tmp_path, library, y, options)
    loaded = (libsvm.svm_load_model if library is libsvm else liblinear.load_model)(str(path))
    assert_optimal(model, dicts(X), y.tolist(), class_weight=known.get("class_weight"))
    assert_optimal(loaded, X, y, **known)
    assert_optimal(path, X[::-1], y[::-1], **known)
    name = next(iter(known))
    assert audit(path, X, y, **known | {name: known[name] / 10}).verdict == "wrong"
    for forgetful in (path, loaded):
        with pytest.raises(InputError, match="does not record"):
            audit(forgetful, X, y)


def test_a_precomputed_kernel(tmp_path):
    K = X @ X.T
    rows = [{0: k, **row} for k, row in enumerate(dicts(K), 1)]
    model, path = saved(tmp_path, libsvm, CLASS, "-t 4", rows)
    assert_optimal(model, rows, CLASS)
    assert_optimal(path, K, CLASS, C=1)


def test_a_model_without_support_vectors(tmp_path):
    model, path = saved(tmp_path, libsvm, TARGET, "-s 3 -p 50")
    assert audit(model, X, TARGET).ok and audit(path, X, TARGET, C=1, epsilon=50).ok


def test_other_rows_are_a_mismatch(tmp_path):
    model, path = saved(tmp_path, libsvm, PAIR, "")
    for A, y in [
        (X + 1e-5, PAIR),
        (X[:30], PAIR[:30]),
        (X[:, :2], PAIR),
        (X, 1 - PAIR),
        (X, CLASS),
    ]:
        assert audit(model, A, y).verdict == audit(path, A, y, C=1).verdict == "mismatch"


@pytest.mark.parametrize(
    ("library", "options"),
    [(libsvm, "-t 3"), (libsvm, "-w1 2"), (liblinear, "-s 0"), (liblinear, "-s 4")],
)
def test_what_cannot_be_known_is_refused(tmp_path, library, options):
    with pytest.raises(InputError):
        audit(saved(tmp_path, library, PAIR, options)[0], X, PAIR)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    made = [(libsvm, CLASS, ""), (libsvm, TARGET, "-s 3 -t 1"), (liblinear, CLASS, "-B 1")]
    return folder, [(saved(folder, *args)[1].read_text(), args[1]) for args in made]


WORDS = ["", "\n", "0", "-1", "nan", "1e300", "9" * 12, "9" * 5000, "9999999999:1", ":", "é", "SV"]


@settings(max_examples=250, derandomize=True, deadline=None)
@given(st.integers(0, 2), st.integers(0, 45), st.sampled_from(WORDS), st.booleans())
def test_a_damaged_file_gives_a_verdict_or_an_svmerror(texts, which, at, word, cut):
    (text, y), path = texts[1][which], texts[0] / "damaged"
    words = text.replace("\n", " \n ").split(" ")
    words[at : None if cut else at + 1] = [word]
    path.write_text(" ".join(words), encoding="utf-8")
    try:
        report = audit(path, X, y, C=1, epsilon=0.1)
        assert report.findings or report.ok
        assert not report.ok or report.distance.decision < 0.1
    except SVMError as error:
        assert len(str(error)) < 400


def test_the_command(tmp_path):
    _, path = saved(tmp_path, libsvm, CLASS, "-c 2 -w7 3")
    dump_svmlight_file(X, CLASS, data := str(tmp_path / "data"), zero_based=False)

    def run(*options):
        return RUNNER.invoke(app, ["audit", str(path), data, *options])

    right = run("--C", "2", "--class-weight", "7=3", "--json")
    assert right.exit_code == 0 and len(json.loads(right.stdout)["parts"]) == 3
    wrong = run("--C", "1", "--class-weight", "7=3")
    assert wrong.exit_code == 1 and "C = 2, not 1" in wrong.stdout
    assert run().exit_code == run("--C", "2", "--class-weight", "7").exit_code == 2
    path.write_bytes(pickle.dumps(print))
    refused = run("--C", "1")
    assert refused.exit_code == 2 and "not a LIBSVM or LIBLINEAR model" in refused.stderr


def test_an_index_0_that_no_support_vector_has(tmp_path):
    rows = [{1: 1, 2: 1}, {1: -1, 2: -1}, {0: 1, 1: 5, 2: 5}, {1: -4, 2: -5}]
    y = np.array([1, -1, 1, -1])
    model, path = saved(tmp_path, libsvm, y, "-t 0", rows)
    assert audit(model, rows, y).ok and audit(path, rows, y, C=1).ok


def test_a_precomputed_file_with_some_rows_in_any_order(tmp_path):
    order = np.random.RandomState(1).permutation(60)[:45]
    rows = [{0: int(k) + 1, **dicts(X @ X.T)[k]} for k in order]
    assert_optimal(saved(tmp_path, libsvm, CLASS[order], "-t 4", rows)[1], rows, CLASS[order], C=1)


@pytest.mark.parametrize("features", ["1,3", "3,2"])
def test_an_export_of_some_features(tmp_path, features):
    dump_svmlight_file(X, PAIR, data := str(tmp_path / "data"), zero_based=False)
    model, options = str(tmp_path / "model"), [data, "--features", features]
    assert RUNNER.invoke(app, ["solve", *options, "--export-libsvm", model]).exit_code == 0
    assert RUNNER.invoke(app, ["audit", model, *options, "--C", "1"]).exit_code == 0


@pytest.mark.parametrize("name", ["scaled", "unscaled", "partly", "regression"])
def test_files_of_e1071(name):
    """`tests/fixtures/e1071/make.R` wrote these."""
    folder = Path(__file__).parents[1] / "fixtures" / "e1071"
    table = pd.read_csv(folder / "data.csv")
    A, y = table[["u", "v"]], table["target" if name == "regression" else "kind"]
    report = assert_optimal(folder / f"{name}.svm", A, y, C=1, epsilon=0.1)
    assert ("labels numbered" in report.causes) == (name != "regression")
    assert not audit(folder / f"{name}.svm", A, y[::-1], C=1, epsilon=0.1).ok


def test_a_scale_file_elsewhere(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures" / "e1071"
    table, model = pd.read_csv(folder / "data.csv"), shutil.copy(folder / "scaled.svm", tmp_path)
    data = model, table[["u", "v"]], table["kind"]
    assert audit(*data, C=1).verdict == "mismatch"
    assert audit(*data, C=1, scale=folder / "scaled.scale").ok


E1071 = Path(__file__).parents[1] / "fixtures" / "e1071"


def two_kinds():
    table = pd.read_csv(E1071 / "data.csv").query("kind != 'high'")
    return table[["u", "v"]], table["kind"]


def test_e1071_numbers_levels_that_are_unused_or_out_of_order():
    A, kind = two_kinds()
    assert_optimal(E1071 / "unused_level.svm", A, kind, C=1, class_weight={"low": 3})
    report = assert_optimal(E1071 / "reversed_levels.svm", A, np.where(kind == "low", 1, 2), C=1)
    assert "labels numbered" in report.causes


def test_shuffled_labels_are_not_blamed_on_the_features():
    A, kind = two_kinds()
    report = audit(E1071 / "reversed_levels.svm", A, np.sort(kind), C=1)
    assert report.verdict == "mismatch" and "labels" in report.findings[0]


def test_the_command_takes_class_weights_by_the_labels_in_the_data(tmp_path):
    pd.concat(two_kinds(), axis=1).to_csv(data := tmp_path / "two.csv", index=False)
    line = ["audit", str(E1071 / "unused_level.svm"), str(data), "--C", "1", "--class-weight"]
    assert [RUNNER.invoke(app, [*line, w]).exit_code for w in ("low=3", "low=1", "x=3")] == [
        0,
        1,
        2,
    ]


def test_a_regression_of_e1071_needs_the_scale_of_its_targets(tmp_path):
    table = pd.read_csv(E1071 / "data.csv")
    shutil.copy(E1071 / "regression.scale", tmp_path)
    model = shutil.copy(E1071 / "regression.svm", tmp_path)
    with pytest.raises(InputError, match=r"regression\.yscale does not exist.*Rdata\.yscale"):
        audit(model, table[["u", "v"]], table["target"], C=1, epsilon=0.1)


def test_a_model_of_svmlight_is_refused_by_name(tmp_path):
    (tmp_path / "model").write_text("SVM-light Version V6.02\n0 # kernel type\n")
    with pytest.raises(InputError, match="SVMlight"):
        audit(tmp_path / "model", X, PAIR, C=1)


def test_the_default_names_of_e1071s_scale_files(tmp_path):
    table, model = pd.read_csv(E1071 / "data.csv"), shutil.copy(E1071 / "regression.svm", tmp_path)
    for suffix in ("scale", "yscale"):
        shutil.copy(E1071 / f"regression.{suffix}", tmp_path / f"Rdata.{suffix}")
    assert_optimal(model, table[["u", "v"]], table["target"], C=1, epsilon=0.1)
