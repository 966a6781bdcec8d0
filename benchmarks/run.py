"""Time svmqp beside its peers, and print the tables of docs/benchmarks.md.

    python -m benchmarks.run --data FOLDER [GROUP ...]

Our time includes validation and the final check. Peers run at their default tolerance.
"""

import argparse
import importlib.util
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import svm
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs
from sklearn.model_selection import GridSearchCV

import svmqp
from benchmarks import by_hand
from benchmarks.datasets import LARGE, clusters, generated, raw, read, sample, two_classes, wide
from benchmarks.measure import PATIENCE, measure
from svmqp import RBF, Classification, audit, estimators, prove, qp  # noqa: F401  (not timed)
from svmqp.problems.frame import scale_gamma

CACHE = {"cache_size": 2000}


def solving(X, y, route=svmqp.solve, **options):
    return lambda: route(Classification(X, y, **options))


def fitting(model, *data):
    return partial(model.fit, *data)


def beside_svc(name, X, y, intelex=False, **parameters):
    peers = {"SVC": fitting(svm.SVC(**parameters, **CACHE), X, y)}
    if intelex and importlib.util.find_spec("sklearnex"):
        from sklearnex.svm import SVC

        peers["intelex"] = fitting(SVC(**parameters, **CACHE), X, y)
    return name, X, fitting(estimators.SVC(**parameters), X, y), peers


def rbf_on_samples(folder, n):
    for name in ("banana", "svmguide1", "magic04", "letter", "spambase", "a9a"):
        yield beside_svc(name, *sample(*two_classes(folder, name), n))
    yield beside_svc("clusters, 30 columns", *clusters(n, 30))


def rbf_300(folder):
    return rbf_on_samples(folder, 300)


def rbf_1000(folder):
    return rbf_on_samples(folder, 1000)


def rbf_3000(folder):
    return rbf_on_samples(folder, 3000)


def rbf_large(folder):
    for name in LARGE:
        yield beside_svc(name, *two_classes(folder, name), intelex=True)
    yield beside_svc("clusters, 6,000 × 150", *clusters(6000, 150), intelex=True)


def classes(folder):
    yield beside_svc("clusters, 3,000 × 30, 6 classes", *clusters(3000, 30, classes=6))
    yield beside_svc("digits, 10 classes", *load_digits(return_X_y=True))
    for name, count in [("pendigits", 10), ("mnist_5k", 10), ("letter", 26)]:
        yield beside_svc(f"{name}, {count} classes", *read(folder, name))


def tiny_classes(folder):
    yield beside_svc("80 classes of 5 rows", *make_blobs(400, 10, centers=80, random_state=0))


def crowded(folder):
    for name, n, C, gamma in [
        ("spambase", 4601, 1, 0.5),
        ("german", 1000, 1, 0.3),
        ("letter", 3000, 10, 0.5),
        ("mnist_5k", 3000, 10, 0.05),
    ]:
        X, y = sample(*two_classes(folder, name), n)
        yield beside_svc(f"{name}, {n:,} rows, C = {C}, γ = {gamma}", X, y, C=C, gamma=gamma)


def grid(folder):
    X, y = raw(folder, "heart_scale")
    usual = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
    ours, theirs = (fitting(GridSearchCV(kind.SVC(), usual), X, y) for kind in (estimators, svm))
    yield "heart_scale", None, ours, {"SVC": theirs}


def beside_liblinear(name, X, y, loss):
    """Every contestant penalises b as it does w."""
    peers = {"LinearSVC": fitting(svm.LinearSVC(loss=loss, random_state=0), X, y)}
    if loss == "hinge" and importlib.util.find_spec("rehline"):
        from rehline import plq_Ridge_Classifier

        peers["ReHLine"] = fitting(plq_Ridge_Classifier({"name": "svm"}), X, y)
    if loss == "hinge" and importlib.util.find_spec("snapml"):
        from snapml import SupportVectorMachine

        peers["Snap ML"] = fitting(SupportVectorMachine(fit_intercept=True), X, y)
    return name, X, fitting(estimators.LinearSVC(loss=loss), X, y), peers


def narrow_sets(folder):
    return [(name, *two_classes(folder, name)) for name in LARGE if name != "mnist_5k"]


def wide_sets(folder):
    for n, d in [(10_000, 200), (8000, 400), (6000, 800)]:
        yield f"clusters, {n:,} × {d}", *clusters(n, d)
    yield "mnist_5k", *two_classes(folder, "mnist_5k")


def hinge(folder):
    return (beside_liblinear(*data, "hinge") for data in narrow_sets(folder))


def hinge_wide(folder):
    return (beside_liblinear(*data, "hinge") for data in wide_sets(folder))


def squared_hinge(folder):
    sets = [*narrow_sets(folder), *wide_sets(folder)]
    return (beside_liblinear(*data, "squared_hinge") for data in sets)


def family(folder):
    jobs = [("SVR", "abalone"), ("NuSVR", "abalone"), ("NuSVC", "spambase"), ("NuSVC", "magic04")]
    jobs += [("OneClassSVM", "pendigits")]
    for model, name in jobs:
        X, y = read(folder, name)
        ours, theirs = getattr(estimators, model)(), getattr(svm, model)(**CACHE)
        yield f"{model}, {name}", X, fitting(ours, X, y), {"scikit-learn": fitting(theirs, X, y)}


def sparse(folder):
    for name, (X, y) in [("basehock", read(folder, "basehock")), ("20,000 × 50,000", wide())]:
        for kernel in ["linear", "rbf"] if name == "basehock" else ["linear"]:
            ours, theirs = estimators.SVC(kernel=kernel), svm.SVC(kernel=kernel, **CACHE)
            yield f"{name}, {kernel}", X, fitting(ours, X, y), {"SVC": fitting(theirs, X, y)}


def cvxpy(folder):
    for n in (10, 30, 100):
        X, y = generated(n, 5)
        yield f"linear, n = {n}", X, solving(X, y), {"cvxpy": partial(by_hand.primal, X, y)}
        ours = solving(X, y, kernel=RBF(0.2))
        yield f"RBF, n = {n}", X, ours, {"cvxpy": partial(by_hand.dual, X, y, 0.2)}
    for name in ("spambase", "magic04"):
        X, y = two_classes(folder, name)
        yield f"linear, {name}", X, solving(X, y), {"cvxpy": partial(by_hand.primal, X, y)}


def explicit(folder):
    for n in (300, 1000):
        X, y = generated(n, 20)
        ours = solving(X, y, svmqp.solve_primal)
        yield f"linear primal, n = {n}", X, ours, {"cvxpy": partial(by_hand.primal, X, y)}
        ours = solving(X, y, svmqp.solve_dual, kernel=RBF(0.05))
        yield f"RBF dual, n = {n}", X, ours, {"cvxpy": partial(by_hand.dual, X, y, 0.05)}


def checking(folder):
    for name in ("pendigits", "magic04", "letter"):
        X, y = two_classes(folder, name)
        best, model = solving(X, y, kernel=RBF(scale_gamma(X)))(), svm.SVC(**CACHE).fit(X, y)
        peers = {"SVC.decision_function": partial(model.decision_function, X)}
        check = partial(svmqp.check_kkt, best.problem, alpha=best.alpha, b=best.b)
        yield f"check_kkt, {name}", None, check, peers
        yield f"decision_function, {name}", None, partial(best.decision_function, X), peers
        yield f"audit, {name}", None, partial(audit, model, X, y), {"SVC.fit": fitting(model, X, y)}
    X, y = read(folder, "pendigits")
    model = svm.SVC(**CACHE).fit(X, y)
    peers = {"SVC.fit": fitting(model, X, y)}
    yield "audit, pendigits, 10 classes", None, partial(audit, model, X, y), peers


def alone(folder):
    X, y = generated(1_000_000, 50)
    yield "linear, 1,000,000 × 50 (381 MB)", X, solving(X, y), {}
    X, y = generated(100_000, 10, curved=True)
    yield "RBF, 100,000 × 10", X, solving(X, y, kernel=RBF(0.1)), {}
    for name, data in [("breast cancer", load_breast_cancer(return_X_y=True)),
                       ("5,000 × 50", generated(5000, 50))]:  # fmt: skip
        yield f"prove, {name}", None, partial(prove, solving(*data)()), {}


def startup(folder):
    def python(*arguments):
        return partial(subprocess.run, [sys.executable, *arguments], capture_output=True)

    peers = {"import numpy, scipy.linalg": python("-c", "import numpy, scipy.linalg")}
    yield "import svmqp", None, python("-c", "import svmqp"), peers
    yield "svmqp --help", None, python("-m", "svmqp", "--help"), peers


def outcome(X, result):
    """f on a sample of the rows, and the worst KKT residual if the answer is ours."""
    if X is None:
        return None, None
    if hasattr(result, "decision_function_shape"):
        result.decision_function_shape = "ovo"
    function = getattr(result, "decision_function", getattr(result, "predict", result))
    solutions = getattr(result, "solutions_", [result] if hasattr(result, "kkt") else [])
    residuals = [c.residual for s in solutions for c in s.kkt.conditions[:-1]]
    return function(X[:: X.shape[0] // 500 + 1]), max(residuals, default=None)


def report(group, folder):
    print(f"\n### {group.__name__}\n")
    print_row(*COLUMNS)
    print("|" + "---|" * len(COLUMNS))
    ratios = defaultdict(list)
    for name, X, work, peers in group(folder):
        ours = measure(work, partial(outcome, X))
        f, residual = ours.value
        first = [name, *cells(ours, residual)]
        for peer, their_work in peers.items():
            if (theirs := measure(their_work, partial(outcome, X))) is None:
                print_row(*first, peer, f"over {PATIENCE}")
            else:
                error = None if f is None else np.abs(np.ravel(theirs.value[0]) - f.ravel()).max()
                ratios[peer].append(theirs.seconds / ours.seconds)
                print_row(*first, peer, *cells(theirs, error), figure(ratios[peer][-1]))
            first = [""] * len(first)
        if not peers:
            print_row(*first)
    for peer, values in ratios.items():
        if len(values) > 1:
            mean = figure(np.exp(np.log(values).mean()))
            print_row("**Geometric mean**", "", "", "", peer, "", "", "", f"**{mean}**")


def cells(result, accuracy):
    shown = "" if accuracy is None else f"{accuracy:.0e}"
    return f"{result.seconds:.3g}", f"{result.megabytes:.0f}", shown


def figure(ratio):
    return f"{ratio:.2f}" if ratio > 0.1 else f"{ratio:.2g}"


def print_row(*texts):
    print("|", " | ".join([*texts, *[""] * (len(COLUMNS) - len(texts))]), "|")


COLUMNS = ["Work", "s", "MB", "Residual", "Peer", "Its s", "Its MB", "Its error in f", "Speed-up"]
GROUPS = [rbf_300, rbf_1000, rbf_3000, rbf_large, classes, tiny_classes, crowded, grid]
GROUPS += [family, sparse, cvxpy, explicit, checking, alone, startup, squared_hinge]
GROUPS += [hinge, hinge_wide]  # last, as importing Snap ML flushes tiny floats to 0 for everyone

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("groups", nargs="*", help=" ".join(group.__name__ for group in GROUPS))
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for group in GROUPS:
        if group.__name__ in arguments.groups or not arguments.groups:
            report(group, arguments.data)
