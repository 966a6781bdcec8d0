import csv
import ctypes
import doctest
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from libsvm import svmutil
from sklearn import datasets, svm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmqp
from svmqp.cli import app
from tests.helpers.terminal import RUNNER

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3)) * [1, 5, 0.2] + [0, 20, 0]
QUANTITY = X @ [1, 0.1, 3] + RNG.normal(size=40) / 2
CLASSES = np.where(QUANTITY > np.median(QUANTITY), 1, -1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, y in [("classes.csv", CLASSES), ("quantity.csv", QUANTITY)]:
        np.savetxt(name, np.c_[X, y], delimiter=",", header="a,b,c,y", comments="")


def run(line, status=0):
    result = RUNNER.invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def record(line, status=0):
    return json.loads(run(f"{line} --json", status).stdout, parse_constant=pytest.fail)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_compare_on_real_data():
    found = record("compare sample:breast_cancer")
    assert found["objective"] == pytest.approx(48.8757257145, abs=1e-10)
    assert found["b"] == pytest.approx(7.96029707, abs=1e-8)
    assert found["ok"] and len(found["w"]) == len(found["features"]) == 30
    assert found["primal"]["objective"] == pytest.approx(found["dual"]["objective"], rel=1e-6)


def test_compare_exits_with_1_when_the_raw_answers_disagree(monkeypatch):
    right = svmqp.qp.classification.costs
    monkeypatch.setattr(svmqp.qp.classification, "costs", lambda problem: right(problem) / 2)
    assert record("compare classes.csv --solver osqp", 1)["dual"]["solver"] == "OSQP"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--C 1/3 --solver scs", svmqp.Classification(X, CLASSES, C=Fraction(1, 3))),
        (
            "--kernel rbf --hard",
            svmqp.Classification(X, CLASSES, C=np.inf, kernel=svmqp.RBF(1 / (3 * X.var()))),
        ),
        (
            "--kernel poly --degree 2 --gamma 0.01 --coef0 3",
            svmqp.Classification(X, CLASSES, kernel=svmqp.Polynomial(2, 0.01, 3)),
        ),
        (
            "--loss squared_hinge --intercept none --features c,1",
            svmqp.Classification(X[:, [2, 0]], CLASSES, loss="squared_hinge", intercept="none"),
        ),
        ("--model nu-svc --nu 0.7", svmqp.NuClassification(X, CLASSES, nu=0.7)),
        ("--model svr --epsilon 0.3 --C 2", svmqp.Regression(X, CLASSES, C=2, epsilon=0.3)),
        ("--model nu-svr --nu 0.3", svmqp.NuRegression(X, CLASSES, nu=0.3)),
        ("--model one-class --target y", svmqp.OneClass(X)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_options_state_the_problem_and_predict_uses_it(options, problem):
    expected = svmqp.solve(problem)
    found = record(f"solve classes.csv {options} --save saved.json")
    assert found["objective"] == pytest.approx(expected.objective, rel=1e-9)
    predicted = record("predict saved.json classes.csv")
    values = expected.decision_function(problem.X)
    assert predicted["decision_values"] == pytest.approx(values, rel=1e-7, abs=1e-7)
    assert predicted["score"] == pytest.approx(found["training"])


def test_standardized_columns_are_found_by_name():
    run("solve quantity.csv --model svr --kernel rbf --standardize --save saved.json")
    np.savetxt("new.csv", X[:5, ::-1], delimiter=";", header="c;b;a", comments="")
    peer = make_pipeline(StandardScaler(), svm.SVR(tol=1e-9)).fit(X, QUANTITY)
    found = record("predict saved.json new.csv")
    assert found["predictions"] == pytest.approx(peer.predict(X[:5]), abs=1e-5)
    assert found["score"] is None


def test_standardizing_keeps_sparse_data_sparse():
    Path("wide").write_text("".join(f"{i % 2} {i + 1}:{i + 2} 100:1\n" for i in range(6)))
    run("solve wide --standardize --save saved.json --with-data")
    solution = svmqp.load("saved.json")
    assert solution.problem.X.nnz == 12 and not solution.columns.scaling.mean.any()
    assert solution.problem.X.toarray()[:, :6].std(axis=0) == pytest.approx(1)
    assert record("predict saved.json wide")["score"]["accuracy"] == 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 3])
def test_predictions_on_wider_rows_are_those_of_libsvm(kernel, classes):
    y = QUANTITY.argsort().argsort() * classes // 40
    datasets.dump_svmlight_file(X[:, ::2], y, "train", zero_based=False)
    datasets.dump_svmlight_file(np.c_[X[:, ::2], X[:, 0]], y, "test", zero_based=False)
    run(f"solve train --kernel {kernel} --save saved.json --export-libsvm model")
    model = svmutil.svm_load_model("model")
    labels, _, values = svmutil.svm_predict(*svmutil.svm_read_problem("test"), model, "-q")
    found = record("predict saved.json test")
    assert found["predictions"] == labels
    assert np.ravel(found["decision_values"]) == pytest.approx(-np.ravel(values), abs=1e-9)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("options", ["", "--kernel rbf", "--features 2,1 --kernel poly --degree 2"])
def test_an_exported_model_keeps_the_indices_of_libsvm_text(zero_based, options):
    datasets.dump_svmlight_file(X, CLASSES, "train", zero_based=zero_based)
    run(f"solve train {options} --save saved.json --export-libsvm model")
    model = svmutil.svm_load_model("model")
    _, rows = svmutil.svm_read_problem("train")
    nodes = [svmutil.gen_svm_nodearray(row, isKernel=True)[0] for row in rows]  # keeps index 0
    values = [ctypes.c_double() for _ in nodes]
    for row, value in zip(nodes, values):
        svmutil.libsvm.svm_predict_values(model, row, value)
    found = record("predict saved.json train")["decision_values"]
    assert found == pytest.approx([-value.value for value in values], abs=1e-7)
    run("solve train --kernel rbf --features 1,2 --export-libsvm other", 2)


def test_labels_that_the_font_lacks_get_one_line(recwarn):
    Path("pets.csv").write_text("a,y\n1,猫\n3,犬\n", encoding="utf-8")
    assert run("solve pets.csv --plot pets.png").stderr.count("\n") == 1
    assert not recwarn.list and Path("pets.png").exists()


def test_the_index_base_is_saved_with_the_solution():
    Path("train").write_text("1 0:1\n-1 2:1\n")
    Path("test").write_text("-1 2:1\n")
    assert record("solve train --save saved.json")["target"] is None
    assert svmqp.load("saved.json").columns.index_base == 0
    assert record("predict saved.json test")["decision_values"] == pytest.approx([-1])


def test_cross_validation_standardizes_inside_each_fold():
    found = record(
        "solve sample:wine --kernel rbf --standardize --cv 3 --C 0.1,3 --gamma 0.01 --gamma 1"
    )
    grid = {"svc__C": [0.1, 3], "svc__gamma": [0.01, 1]}
    peer = GridSearchCV(make_pipeline(StandardScaler(), svm.SVC(tol=1e-9)), grid, cv=3)
    peer.fit(*datasets.load_wine(return_X_y=True))
    means = [row["mean"] for row in found["cv"]["grid"]]
    assert means == pytest.approx(peer.cv_results_["mean_test_score"])
    assert "RBF(gamma=0.01)" in found["pairs"][0]["problem"]
    assert found["cv"]["best"]["C"] == peer.best_params_["svc__C"] == 3


def test_cross_validation_of_a_gram_matrix_is_that_of_its_kernel():
    np.savetxt("gram.csv", np.c_[X @ X.T, QUANTITY], delimiter=",")
    options = "--model svr --cv 4 --C 0.001,1"
    gram = record(f"solve gram.csv --kernel precomputed {options}")["cv"]["best"]
    assert gram == pytest.approx(record(f"solve quantity.csv {options}")["cv"]["best"])
    assert gram["C"] == 1


def test_exact_reads_the_decimals_of_the_file():
    Path("two.csv").write_text("0.1,a\n0.3,b\n")
    proof = record("solve two.csv --hard --exact")["proof"]
    assert (proof["w"], proof["b"], proof["objective"], proof["gap"]) == (["10"], "-2", "50", "0")


def test_explain_gives_the_path():
    assert "Breakpoints of w: 1/8, 1/3, 5/2." in run("explain sample:seven_points --path").stdout
    found = record("explain sample:seven_points --path")
    assert found["hard_margin_from"] == "5/2" and found["breakpoints"] == ["1/8", "1/3", "5/2"]
    assert "RBF" in run("explain sample:xor --path --kernel rbf", 2).stderr
    assert "--support" in run("explain sample:xor --path --support 0", 2).stderr


def test_json_holds_fractions_of_any_length():
    Path("long.csv").write_text(f"x,y\n0,0\n0.{'7' * 60},1\n")
    found = record("explain long.csv --path --kernel poly --degree 50 --gamma 1 --coef0 1")
    assert len(found["hard_margin_from"]) > 10_000


def test_an_infinite_margin_is_null_in_json():
    Path("same.csv").write_text("1,a\n1,b\n")
    assert record("solve same.csv")["margin"] is None


def test_data_without_a_hard_margin_exit_with_1_and_a_witness():
    assert record("solve sample:xor --hard", 1)["witness"]["point"] == ["0", "0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve absent.csv", "absent.csv: No such file"),
        ("solve sample:absent", "breast_cancer"),
        ("solve classes.csv --C 0", "C must be greater than 0"),
        ("solve classes.csv --C 1/0", "--C must be a number"),
        ("solve classes.csv --C 1,2", "--cv"),
        ("solve classes.csv --C 1e999999999", "range of float64"),
        ("solve classes.csv --C 1 --hard", "--hard"),
        ("solve classes.csv --gamma 1", "--gamma does not apply to --kernel linear"),
        ("solve classes.csv --nu 0.5", "--nu does not apply to --model svc"),
        ("solve classes.csv --kernel sigmoid", "--kernel must be"),
        ("solve classes.csv --kernel poly --degree 1000000", "limit"),
        ("solve classes.csv --target z", "--target names 'z'"),
        ("solve classes.csv --features a,y", "includes the target"),
        ("solve classes.csv --cv 21", "has 20"),
        ("solve classes.csv --plot out.png", "--features"),
        ("solve sample:digits --features 3,4 --plot out.png", "10 classes under --plot"),
        ("solve sample:xor --plot out.txt", ".png"),
        ("solve classes.csv --save absent/out.json", "cannot write"),
        ("solve classes.csv --save out --export-libsvm ./out", "overwrite"),
        ("solve quantity.csv", "--model svr"),
        ("solve sample:diabetes", "--model svr"),
        ("solve sample:iris --model svr", "numeric --target"),
        ("compare sample:iris", "two classes"),
        ("predict classes.csv classes.csv", "not a saved solution"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(line, message):
    result = run(line, 2)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
    assert sorted(os.listdir()) == ["classes.csv", "quantity.csv"]


def test_no_output_replaces_an_input():
    run("solve classes.csv --save saved.json")
    os.link("classes.csv", "hard.csv")
    Path("soft.png").symlink_to("classes.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for line in [
        "solve classes.csv --save hard.csv",
        "compare classes.csv --features a --plot soft.png",
        "predict saved.json classes.csv --output saved.json",
    ]:
        assert "overwrite" in run(line, 2).stderr
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_labels_of_another_coding_are_not_scored():
    run("solve classes.csv --save saved.json")
    Path("new.csv").write_text("a,b,c,y\n1,2,3,1\n1,2,3,0\n")
    assert "label 0 of sample 2" in run("predict saved.json new.csv", 2).stderr
    assert record("predict saved.json new.csv --target none")["score"] is None


def test_labels_stay_text():
    labels = ["=1+1", "[red]", "<b>", "$x$", "\x1b[2J", "a,b"]
    Path("odd.csv").write_text("".join(f'{10 * i},"{label}"\n' for i, label in enumerate(labels)))
    shown = run("solve odd.csv --save saved.json").stdout
    assert all(repr(label)[1:-1] in shown for label in labels)
    run("predict saved.json odd.csv --output out.csv")
    written = Path("out.csv").read_text()
    assert written == run("predict saved.json odd.csv").stdout
    column = [row[0] for row in csv.reader(io.StringIO(written))]
    assert column == ["prediction", "'=1+1", "[red]", "<b>", "$x$", r"\x1b[2J", "a,b"]
    assert record("predict saved.json odd.csv")["predictions"] == labels


def test_a_plot_has_a_panel_for_each_pair():
    run("solve sample:iris --features 3-4 --plot iris.svg")
    assert Path("iris.svg").read_text().count('id="axes_') == 3


def test_only_what_is_needed_is_imported():
    found = python(
        "import sys; from svmqp.cli import app\n"
        "for line in (['--help'], ['solve', 'classes.csv']):\n"
        "    app(line, standalone_mode=False)\n"
        "    heavy = {'cvxpy', 'flint', 'matplotlib', 'pandas', 'sklearn'} & set(sys.modules)\n"
        "    print(*heavy, file=sys.stderr)"
    )
    assert found.stderr == "\npandas\n"


def test_a_usage_error_is_one_line():
    found = python("import sys, svmqp.cli; sys.argv[1:] = ['solve']; svmqp.cli.main()")
    assert (found.returncode, found.stderr) == (2, "svmqp: Missing argument 'DATA'.\n")


def test_a_usage_error_under_json_is_json():
    found = python("import sys, svmqp.cli; sys.argv[1:] = ['solve', '--json']; svmqp.cli.main()")
    assert json.loads(found.stdout) == {"ok": False, "error": "Missing argument 'DATA'."}


def test_poly_takes_gamma_from_the_scale_of_the_data():
    default = record("solve classes.csv --kernel poly")["problem"]
    assert default == record("solve classes.csv --kernel poly --gamma scale")["problem"]
    assert default != record("solve classes.csv --kernel poly --gamma 1")["problem"]


@pytest.mark.parametrize(
    ("line", "rows", "classes", "sign"),
    [
        ("solve --save saved.json", 20_000, 2, b"gap"),
        ("solve --save saved.json", 30_000, 3, b"gap"),
        ("compare", 3_000, 2, b"primal"),
    ],
)
def test_a_terminal_sees_progress_and_ctrl_c_stops_at_once(line, rows, classes, sign):
    pty = pytest.importorskip("pty")
    table = np.c_[np.random.default_rng(0).normal(size=(rows, 4)), np.arange(rows) % classes]
    np.savetxt("long.csv", table, fmt="%.4f", delimiter=",")
    terminal, stderr = pty.openpty()
    line = f"-m svmqp {line} long.csv --kernel rbf --C 100"
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, *line.split()], stderr=stderr, preexec_fn=default
    ) as job:
        os.close(stderr)
        seen = b""
        while sign not in seen:
            seen += os.read(terminal, 1000)
        job.send_signal(signal.SIGINT)
        job.wait(timeout=5)
    os.close(terminal)
    assert job.returncode == -signal.SIGINT and not Path("saved.json").exists()


def test_the_manual_shows_real_output():
    examples = re.findall(r"(?ms)^\$ svmqp ([^\n]*)\n(.*?)(?=^\$ |^```)", MANUAL.read_text("utf-8"))
    assert examples
    for line, shown in examples:
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        result = run(line)
        assert doctest.OutputChecker().check_output(shown, result.stdout + result.stderr, flags), (
            line
        )


def test_every_command_takes_labels_from_a_second_file_and_named_arrays():
    rows = X[:12].round(1)
    np.savetxt("X.txt", rows, "%g", header="made by hand today")
    np.savetxt("y.txt", CLASSES[:12])
    np.savez("both.npz", X_train=rows, y_train=CLASSES[:12], X_test=X, y_test=CLASSES)
    expected = svmqp.solve(svmqp.Classification(rows, CLASSES[:12])).objective
    for data in ("X.txt --labels y.txt", "both.npz --arrays X_train,y_train"):
        for name in ("solve --save m.json --export-libsvm m.svm", "compare", "explain"):
            record = json.loads(run(f"{name} {data} --json").stdout)
            assert record["objective"] == pytest.approx(expected) and record["data_notes"]
        for line in (f"predict m.json {data}", f"audit m.svm {data} --C 1", f"solve {data}"):
            result = run(line)
            assert re.search(
                "skipped row 1|read X_train and y_train", result.stdout + result.stderr
            )
    assert "of 40 right" in run("predict m.json both.npz --arrays X_test,y_test").stderr
    assert "would overwrite" in run("solve X.txt --labels y.txt --save y.txt", 2).stderr


def test_solve_lists_w_by_name():
    cancer = datasets.load_breast_cancer()
    w = svmqp.solve(svmqp.Classification(cancer.data, cancer.target)).w
    text = run("solve sample:breast_cancer").stdout
    printed = [float(re.search(rf"\n  {name} +(\S+)\n", text)[1]) for name in cancer.feature_names]
    assert printed == pytest.approx(w)
    assert "setosa vs virginica" in run("solve sample:iris").stdout
    assert "by feature" not in run("solve sample:iris --kernel rbf").stdout


def test_a_gram_matrix_with_too_few_digits_is_bad_input():
    rows, y = datasets.load_breast_cancer(return_X_y=True)
    np.savetxt("K.txt", np.c_[rows[::3] @ rows[::3].T, y[::3]], "%g")
    assert "too few digits" in run("solve K.txt --kernel precomputed --C 100", 2).stderr


def test_a_name_for_each_row_is_no_target():
    np.savez("cars.npz", data=X, names=[f"car {i}" for i in range(len(X))])
    assert "look like names" in run("solve cars.npz", 2).stderr
