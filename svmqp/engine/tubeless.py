"""Regression whose tube has no width, in one variable for each row: α − α*, from −C to C.

At ε = 0, adding the same amount to α and α* changes nothing, and Newton's method would wander along
that direction. A ν-SVR has ε = 0 just when such an optimum leaves part of its budget unspent.
"""

import math
from dataclasses import replace

import numpy as np

from svmqp._util import compensated
from svmqp._util.compensated import Twofold
from svmqp.problems.form import StandardForm


def may_lack_a_tube(form: StandardForm, n: int) -> bool:
    """Whether the form is a regression on n rows whose ε is 0, or is not known."""
    if len(form.rows) != 2 * n:
        return False
    return len(form.totals) == 2 or bool((form.target[:n] == form.target[n:]).all())


def budget_of(form: StandardForm) -> float:
    """The most for Σ|α − α*|."""
    return float(2 * form.totals[0]) if len(form.totals) == 2 else math.inf


def merged(form: StandardForm) -> StandardForm:
    """The form at ε = 0, without its budget."""
    n, equalities = len(form.rows) // 2, min(len(form.totals), 1)
    return replace(
        form,
        rows=form.rows[:n],
        target=form.target[:n],
        ridge=form.ridge[:n],
        lower=form.lower[n:],
        upper=form.upper[:n],
        groups=np.ones((equalities, n)),
        totals=np.zeros(equalities),
    )


def split(form: StandardForm, beta: Twofold) -> Twofold:
    """α and −α* from their sum β. Budget that is left over goes to both alike, where it cancels."""
    own = np.array([beta.high > 0, beta.high < 0])
    sides = Twofold((beta.high * own).ravel(), (beta.low * own).ravel())
    if budget_of(form) == math.inf:
        return sides
    sizes = np.abs(beta.high)
    room = form.upper[: len(sizes)] - sizes
    overlap = room * min((budget_of(form) - math.fsum(sizes)) / 2 / (room.sum() or 1), 1)
    high, low = compensated.add(sides, Twofold(np.append(overlap, -overlap)))
    unmoved = np.tile(room == 0, 2)  # on a bound, from which adding up its two floats could take it
    return Twofold(np.where(unmoved, sides.high, high), np.where(unmoved, sides.low, low))
