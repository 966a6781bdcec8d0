"""Make a Solution of an answer that has passed the checker, or the prover."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from svmqp import tolerances
from svmqp._util.arrays import Array, dense, frozen
from svmqp.errors import NotVerifiedError
from svmqp.kkt import Candidate, Condition, KKTReport
from svmqp.kkt.book import book_answer
from svmqp.kkt.conditions import MARGIN_CONDITIONS
from svmqp.kkt.given_gram import gram_condition, gram_notes, require_resolved_gram, with_condition
from svmqp.problems import OneClass, Problem
from svmqp.problems.answer import in_frame, resolution
from svmqp.problems.base import source_of
from svmqp.problems.decision import Terms, Vectors
from svmqp.problems.frame import Columns
from svmqp.problems.intercept import Offsets
from svmqp.solving.solution import SAMPLED_VECTORS, Description, Solution, Training

if TYPE_CHECKING:
    from svmqp.exact.optimum import Optimum


WIDE_BOUNDARY = 1e-4
"""The share of f's range from which the width of a one-class boundary deserves a note."""


def checked(candidate: Candidate, report: KKTReport, method: str) -> Solution:
    """The Solution for a float64 answer, with the checker's report on it."""
    problem, b = candidate.problem, candidate.b
    on_margin = candidate.slack <= tolerances.SHARP * problem._unit(b, candidate.shift)
    free = candidate.alpha < problem._constraints.upper
    return _solution(
        problem,
        alpha=candidate.alpha,
        coef=candidate.coef,
        slack=np.where(on_margin & free, 0, candidate.slack),
        offsets=Offsets(b, candidate.b_interval, candidate.shift),
        terms=Terms.of(candidate.function, b),
        spread=float(np.ptp(candidate.products)),
        noise=_noise(candidate, report),
        norm=candidate.norm,
        objective=candidate.objective,
        kkt=report,
        method=method,
    )


def _noise(candidate: Candidate, report: KKTReport) -> float:
    """How far from its margin f may put a row that lies on it."""
    unit = candidate.problem._unit(candidate.b, candidate.shift)
    residual = max(
        (c.residual for c in report.conditions if c.name in MARGIN_CONDITIONS), default=0
    )
    return float(
        residual * unit + candidate.product_error.max() + 2 * candidate.representation_error
    )


def proved(optimum: "Optimum", method: str) -> Solution:
    """The Solution for an exact optimum, with its values rounded to float64."""
    from svmqp._util.rationals import to_float
    from svmqp.exact.function import exact_terms

    problem, constraints = optimum.exact.problem, optimum.exact.constraints
    exact_alpha, coef = constraints.sign * optimum.beta, problem._data.per_row(optimum.beta)
    slack = constraints.sign * optimum.certificate.residual + constraints.ridge * exact_alpha
    at_bound, exact = exact_alpha == constraints.upper, optimum.offsets
    try:
        alpha = np.where(at_bound, problem._constraints.upper, to_float(exact_alpha))
        slack = np.where(slack > 2 * optimum.radius, to_float(slack), 0.0)
        low, high = map(float, exact.b_interval)
        offsets = Offsets(float(exact.b), (low, high), float(exact.shift))
        return _solution(
            problem,
            alpha=alpha,
            coef=to_float(coef),
            slack=slack,
            offsets=offsets,
            terms=exact_terms(optimum),
            spread=optimum.spread,
            noise=0,
            norm=math.sqrt(max(float(optimum.squared_norm), 0)),
            objective=float(optimum.certificate.objective),
            kkt=_report_of_proof(optimum, alpha, slack),
            method=method,
            exact_alpha=exact_alpha,
        )
    except OverflowError:
        raise NotVerifiedError("the optimum is too large for float64: rescale X") from None


def _report_of_proof(optimum: "Optimum", alpha: Array, slack: Array) -> KKTReport:
    """The residuals that the proof found. The textbook's are those of the rounded α and ξ."""
    problem, certificate, tol = optimum.exact.problem, optimum.certificate, tolerances.KKT
    objective, violation = float(certificate.objective), float(certificate.violation)
    gap = float(certificate.gap / (abs(certificate.objective) or 1))
    equalities = ["equality", "budget"][: len(optimum.exact.form.totals)]
    conditions = (
        *(Condition(name, "proved", 0.0, tol) for name in ["box", *equalities]),
        *(Condition(name, "proved", violation, tol) for name in MARGIN_CONDITIONS),
        Condition("stationarity", "by construction"),
        Condition("duality gap", "proved", gap, tolerances.GAP_FACTOR * tol),
    )
    w = None if optimum.w is None else in_frame(problem, optimum.w.astype(float))
    book = book_answer(problem, alpha, w, float(optimum.offsets.b), slack)
    return KKTReport(conditions, gap, objective + float(certificate.gap), objective, tol, book)


def _solution(
    problem: Problem,
    *,
    alpha: Array,
    coef: Array,
    slack: Array,
    offsets: Offsets,
    terms: Terms,
    spread: float,
    noise: float,
    norm: float,
    kkt: KKTReport,
    exact_alpha: Array | None = None,
    **fields: Any,
) -> Solution:
    """α and ξ have shape (m,), and `coef` an entry for each kept row.

    On those rows f varies by `spread`, and is known to within `noise`.
    """
    data, b, shift = problem._data, offsets.b, offsets.shift
    support, by_row = frozen(data.kept[coef != 0]), data.by_input_row(alpha).ravel()
    at_bound = data.per_row(alpha == problem._constraints.upper) > 0
    unit = problem._unit(b, shift)
    require_resolved_gram(problem, alpha, unit)
    size = min(unit, max(resolution(problem, alpha, unit), abs(terms.offset)))
    on_given_gram = gram_condition(problem, coef, unit)
    width, notes = 0.0, gram_notes(problem, on_given_gram, unit)
    if isinstance(problem, OneClass):
        # Free support vectors lie on the boundary, and rounding must not put them outside.
        size = min(size, spread)
        if on_given_gram:
            noise += on_given_gram.residual * unit
        width = max(noise, min(tolerances.SHARP * abs(b), tolerances.KKT * spread))
        if width >= WIDE_BOUNDARY * spread:
            notes.append(
                f"f varies by only {spread:.2g} on the training rows, beside ρ = {-b:.2g}. Rows "
                f"within {width:.2g} of the boundary count as inside. Try another kernel or scale."
            )
    about = Description(
        model=type(problem),
        kernel=problem.kernel,
        classes=getattr(problem, "classes", None),
        title=repr(problem),
        notes=tuple(notes),
        rows=problem.n,
        libsvm_scale=problem._libsvm_scale(shift),
        boundary_width=width,
        resolution=size,
        term_size=_term_size(problem, terms, coef),
    )
    slack = frozen(data.by_input_row(slack).sum(axis=0))
    return Solution(
        b=b,
        b_interval=offsets.b_interval,
        margin=problem._margin_level(b, shift) / norm if norm else math.inf,
        support=support,
        bounded=frozen(data.kept[at_bound & (coef != 0)]),
        columns=Columns(problem.X.shape[1], problem.feature_names),
        kkt=with_condition(kkt, on_given_gram),
        _about=about,
        norm=norm,
        _shift=shift,
        _active=np.flatnonzero(by_row),
        _alpha=by_row[by_row != 0],
        _coef=coef[coef != 0],
        _terms=terms,
        _vectors=Vectors(problem._given["X"]),
        _vector_rows=support,
        _training=Training(source_of(problem), slack, exact_alpha),
        **problem._named_offsets(b, shift),
        **fields,
    )


def _term_size(problem: Problem, terms: Terms, coef: Array) -> float:
    """Σ|wⱼxⱼ|, or a bound on Σ|coefᵢK(xᵢ, x)|, at support vectors x that are not centred."""
    support = problem._data.kept[coef != 0]
    if problem.linear:
        sample = problem.X[support[:: len(support) // SAMPLED_VECTORS + 1]]
        return float(dense(abs(sample) @ abs(terms.weights).T).max(initial=0))
    if problem._data.kernel.precomputed:
        lengths = np.sqrt(problem._data.kernel.diagonal(problem._data.X)[support])
    else:
        lengths = np.sqrt(problem._data.diagonal[coef != 0])
    return float(lengths.max(initial=0) * (np.abs(coef[coef != 0]) @ lengths))
