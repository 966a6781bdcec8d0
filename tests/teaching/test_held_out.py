"""Leave-one-out, against solving again without every row."""

import math
from fractions import Fraction as F
from unittest import mock

import numpy as np
import pytest

import svmqp
from svmqp import Classification, leave_one_out, limits
from svmqp.teaching import held_out
from tests.helpers.ties import SEVEN, assert_leave_one_out_is_brute_force, tied


def test_the_seven_points(monkeypatch):
    solves = mock.Mock(wraps=held_out.find_optimum)
    monkeypatch.setattr(held_out, "find_optimum", solves)
    result = leave_one_out(SEVEN)
    assert (result.errors, result.undecided, result.rate) == ((1, 5), (), F(2, 7))
    assert solves.call_count == len(svmqp.prove(SEVEN).on_margin) == 4 and result.bound == F(3, 7)


@pytest.mark.parametrize("seed", range(24))
def test_skipping_rows_changes_nothing(seed):
    assert_leave_one_out_is_brute_force(tied(seed).replace(C=[0.02, 0.25, 1, 50][seed % 4]))


def test_a_row_on_the_boundary_is_undecided():
    result = leave_one_out(Classification([[0], [1], [2], [7]], [-1, -1, 1, 1], C=math.inf))
    assert (result.errors, result.undecided) == ((2,), (1,))
    assert (result.rate, result.worst_rate) == (F(1, 4), F(1, 2))
    assert "undecided" in repr(result)


def test_a_row_without_a_multiplier_can_be_undecided():
    problem = Classification([[0], [1], [2]], [-1, 1, 1], C=0.01, sample_weight=[2, 2, 1])
    assert svmqp.prove(problem).alpha[2] == 0  # yet this row alone holds b up
    assert 2 in leave_one_out(problem).undecided


def test_weights_are_copies():
    weights = [1, 2, 0, 3, 1, 1, 2]
    rows = np.repeat(np.arange(7), weights)
    for options in {"C": math.inf}, {"C": 0.2}, {"C": 0.2, "class_weight": "balanced"}:
        weighted = leave_one_out(SEVEN.replace(sample_weight=weights, **options))
        copied = leave_one_out(Classification(SEVEN.X[rows], SEVEN.y[rows], **options))
        assert (weighted.rate, weighted.worst_rate) == (copied.rate, copied.worst_rate)
        assert set(weighted.errors) == set(rows[list(copied.errors)])
    assert weighted.bound is None


def test_a_kernel_that_is_moved_once_a_row_is_gone_is_refused(monkeypatch):
    problem = SEVEN.replace(X=SEVEN.X @ SEVEN.X.T, kernel=svmqp.Precomputed())
    assert leave_one_out(problem).errors == (1, 5)
    repaired = property(lambda self: len(self.kept) < problem.n)
    monkeypatch.setattr(type(problem._data), "repaired", repaired)
    with pytest.raises(svmqp.NotVerifiedError, match="without row 1"):
        leave_one_out(problem)


def test_refusals(monkeypatch):
    with pytest.raises(svmqp.InputError, match="not whole at row 1"):
        leave_one_out(SEVEN.replace(sample_weight=[1, 1.5, 1, 1, 1, 1, 1]))
    with pytest.raises(svmqp.InputError, match="two rows of each class"):
        leave_one_out(SEVEN.replace(sample_weight=[1, 1, 1, 1, 1, 0, 0]))
    with pytest.raises(svmqp.NotSeparableError):
        leave_one_out(Classification([[0], [1], [2], [3]], [0, 1, 0, 1], C=math.inf))
    monkeypatch.setattr(limits, "EXACT_WORK", 100_000)
    with pytest.raises(svmqp.TooLargeError, match="steps of exact arithmetic"):
        leave_one_out(SEVEN)
