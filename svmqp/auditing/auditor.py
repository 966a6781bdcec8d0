"""An audit from end to end: adapt, find the optimum, judge, diagnose."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array, MatrixLike, NumberLike, VectorLike
from svmqp._util.inputs import as_tolerance
from svmqp.auditing.adapters import Adapter, claims_of
from svmqp.auditing.causes import diagnose, other_values, weightless_alpha, why_undecided
from svmqp.auditing.claim import Claim, Mismatch
from svmqp.auditing.distance import Distance
from svmqp.auditing.neighbours import explanation
from svmqp.auditing.report import Audit, Finding
from svmqp.auditing.verdicts import VERDICTS, Assessment, assess
from svmqp.errors import (
    DegenerateError,
    InputError,
    NotSeparableError,
    NotVerifiedError,
    SVMError,
    TooLargeError,
)
from svmqp.kkt.given_gram import require_enough_digits
from svmqp.problems import Problem
from svmqp.solving.routes import solve_from
from svmqp.solving.solution import Solution

OVERFLOWED = 1e100
"""A value this large comes from a solver that diverged."""


def audit(
    model: object,
    X: MatrixLike,
    y: VectorLike | None = None,
    sample_weight: VectorLike | None = None,
    *,
    tol: float = tolerances.DECISION,
    adapter: Adapter | None = None,
    **settings: Any,
) -> Audit:
    """Is a fitted model the optimum of its own problem, and if not, why?

    Parameters
    ----------
    model
        An SVM of scikit-learn, perhaps inside a Pipeline or another wrapper, or of LIBSVM,
        LIBLINEAR or OpenCV. Or the path of a model file from those, or from R's e1071.
    X, y, sample_weight : shapes (n, d), (n,) and (n,)
        What it was fitted on.
    tol : float
        The error in the decision values that passes, as a share of the margin.
    adapter : function, optional
        For any other model, `adapter(model, X, y, sample_weight, **settings)` yields its Claims.
    **settings
        What a model file lacks: `C`, `nu`, `epsilon`, `class_weight`, and e1071's `scale`.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, y = [[-2], [3], [4]], [0, 1, 1]
    >>> svmqp.audit(SVC().fit(X, y), X, y).ok
    True
    """
    tol = as_tolerance(tol)
    try:
        claims = list((adapter or claims_of)(model, X, y, sample_weight, **settings))
    except Mismatch as error:
        finding = Finding.of("fitted on other rows", f"{error}.")
        return Audit(type(model).__name__, "mismatch", (finding,))
    if not claims:
        raise InputError("the adapter made no claim to audit")
    return _examine(claims[0], tol)[0] if len(claims) == 1 else _examine_parts(claims, tol)


def audit_solution(
    problem: Problem,
    alpha: VectorLike | None = None,
    w: VectorLike | None = None,
    b: NumberLike | None = None,
    *,
    alpha_star: VectorLike | None = None,
    rho: float | None = None,
    epsilon: float | None = None,
    decision: VectorLike | None = None,
    tol: float = tolerances.DECISION,
) -> Audit:
    """Audit α, or w and b, or all three, in svmqp's conventions.

    Parameters
    ----------
    problem : Problem
    alpha, alpha_star : shape (n,)
        The multipliers. `alpha_star` belongs to regression.
    w : shape (d,)
    b, rho, epsilon : number
        `rho` and `epsilon` are a ν model's own.
    decision : shape (n,), optional
        The solver's own f on the training rows.
    tol : float
        The error in the decision values that passes, as a share of the margin.

    Returns
    -------
    Audit

    Examples
    --------
    >>> problem = svmqp.Classification([[-2], [3]], [-1, 1])
    >>> svmqp.audit_solution(problem, alpha=[0.08, 0.08], b=0.2).causes
    {'b negated'}
    """
    others: dict[str, Any] = {"alpha_star": alpha_star, "rho": rho, "epsilon": epsilon}
    claim = Claim(problem, alpha=alpha, w=w, b=b, decision=decision, **others)
    return _examine(claim, as_tolerance(tol))[0]


@np.errstate(all="ignore")
def _examine(claim: Claim, tol: float) -> tuple[Audit, Assessment | None]:
    subject, bare = repr(claim.problem), claim.alpha is None
    findings = [Finding.of(*note.partition(": ")[::2]) for note in claim.notes]
    overflowed = _not_finite(claim)
    best = _optimum(claim, warm=not (bare or overflowed))
    if isinstance(best, DegenerateError):
        findings.append(Finding.of("degenerate", f"no answer can be right, as {best}"))
        return Audit(subject, "degenerate", tuple(findings), bare), None
    if overflowed:
        return Audit(subject, "wrong", (overflowed,), bare), None
    result = assess(claim, None if isinstance(best, SVMError) else best, tol)
    if isinstance(best, SVMError):
        findings.append(Finding.of("no optimum to compare with", str(best)))

    verdict = "wrong" if isinstance(best, NotSeparableError) else result.verdict
    if result.verdict == "wrong":
        findings += diagnose(result)
    elif result.verdict == "undecided":
        findings += why_undecided(result)
    elif result.verdict == "converged" and (other_problem := explanation(result)):
        verdict, findings = "wrong", [*findings, other_problem]
    if fault := weightless_alpha(claim):
        verdict, findings = "wrong", [*findings, fault]
    elif name := claim.contradicted(tol):
        fault = Finding.of(f"{name} wrong", "the answer's b, or the problem itself, rules it out.")
        verdict, findings = "wrong", [*findings, fault]
    elif fault := other_values(result):
        verdict, findings = "mismatch", [*findings, fault]
    report = Audit(subject, verdict, tuple(findings), bare, kkt=result.kkt)
    if (near := result.near) is None:
        return report, None
    changed = claim.input_rows(near.changed(tol))
    return replace(report, distance=near.distance, changed=changed, optimum=near.best), result


def _not_finite(claim: Claim) -> Finding | None:
    for name in ("alpha", "alpha_star", "w", "b", "rho", "epsilon"):
        value = getattr(claim, name)
        if value is not None and not (np.abs(value) < OVERFLOWED).all():
            return Finding.of("not finite", f"{name} holds NaN, or has overflowed.")
    return None


def _optimum(claim: Claim, warm: bool) -> Solution | SVMError:
    """The optimum, or why there is none. If `warm`, an α within its box is where to start."""
    start = claim.multipliers if warm else None
    if start is not None and not (start <= 2 * claim.problem._constraints.upper).all():
        start = None
    try:
        best = solve_from(claim.problem, start)
    except (NotSeparableError, DegenerateError, NotVerifiedError, TooLargeError) as error:
        return error
    require_enough_digits(*best.kkt.conditions)
    return best


def _examine_parts(claims: list[Claim], tol: float) -> Audit:
    """An audit of each part, under one with the worst of their verdicts and distances."""
    audits, results = zip(*(_examine(claim, tol) for claim in claims))
    parts = tuple(replace(a, subject=claim.name or a.subject) for a, claim in zip(audits, claims))
    findings = [
        replace(finding, explanation=f"{finding.explanation} [{part.subject}]")
        for part in parts
        for finding in part._findings
    ]
    whole = Audit(
        f"{len(parts)} parts, the first {claims[0].problem!r}",
        max((part.verdict for part in parts), key=VERDICTS.index),
        tuple(findings),
        any(part.objective_only for part in parts),
        parts=parts,
    )
    if None in results:
        return whole
    worst = np.max([astuple(part.distance) for part in audits], axis=0).tolist()
    if all(claim.classes and not claim.part for claim in claims):
        changed = _changed_classes(results)
    else:
        changed = np.unique(np.concatenate([part.changed for part in audits]))
    return replace(whole, distance=Distance(*worst), changed=changed)


def _changed_classes(results: Sequence[Assessment]) -> Array:
    """The rows that a multi-class model and its optimum assign to different classes."""
    parts = [(r.claim, r.candidate, r.near) for r in results if r.near is not None]
    labels = list(dict.fromkeys(label for claim, *_ in parts for label in claim.classes))
    doubtful = []  # a row that is on its own side in every part keeps its class
    for claim, candidate, near in parts:
        sign = claim.problem._constraints.sign
        loses = np.minimum(sign * candidate.values, sign * near.values) <= 0
        doubtful.append(claim.input_rows(claim.problem._data.kept[loses]))
    rows, first = np.unique(np.concatenate(doubtful)), results[0].claim
    if not len(rows):
        return rows
    X = (first.problem.X if first.X is None else first.X)[rows]
    scores = np.zeros((2, len(rows), len(labels)))  # the model's, and the optimum's
    for claim, candidate, near in parts:
        Z = X[:, claim.rows] if claim.problem.kernel.precomputed and claim.rows is not None else X
        optimal = near.best.decision_function(Z) + near.slide
        for score, values in zip(scores, (candidate.function(Z), optimal)):
            for label in claim.classes:
                vote = near.best._about.predictions(values) == label
                score[:, labels.index(label)] += vote if len(claim.classes) == 2 else values
    return np.asarray(rows[scores[0].argmax(axis=1) != scores[1].argmax(axis=1)])
