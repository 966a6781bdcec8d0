"""From cells to numbers and labels."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from svmqp._util.arrays import Array
from svmqp._util.numerals import LARGEST_WHOLE, nearest_float, read_numeral
from svmqp.errors import InputError
from svmqp.files.cells import Cells, is_small
from svmqp.files.dataset import Layout, tidy

MISSING = {"?", "na", "n/a", "nan", "null", "<na>", "#n/a", "#ref!", "#value!", "#div/0!", "#name?"}
"""Spellings of "no value", which would otherwise pass for a class."""

MANY = 10
"""Rows from which a pattern in a column is no longer taken for chance."""

_GAPS = " \u00a0\u202f'’"  # between thousands, as the mark that is not the decimal one may be
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][-+−]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {mark: str.maketrans(mark + "−", ".-", other + _GAPS) for mark, other in (".,", ",.")}
_FRACTION = re.compile(r"[-+−]?\d+/0*[1-9]\d*")
_SAFE_DIGITS = 15  # float64 prints every decimal of this many digits as it was written


def is_number(cell: str) -> bool:
    """Whether the text is a fraction, or a number under one decimal mark or the other."""
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _FRACTION))


def decimal_mark(cells: Cells, columns: Sequence[int]) -> str | None:
    """The first mark that a cell proves, as "0,5" does. "1,234" may be a thousand and more."""
    unclear: dict[str, tuple[int, int]] = {}
    text = [j for j in columns if cells.columns[j].dtype == object]
    for i, row in enumerate(zip(*(cells.columns[j] for j in text))):
        for j, cell in zip(text, row):
            if isinstance(cell, str) and ("." in cell or "," in cell):
                marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
                if len(marks) == 1:
                    return marks[0]
                if marks:
                    unclear.setdefault("," if "," in cell else ".", (i, j))
    if "," in unclear or (unclear and cells.separator == ";"):
        raise InputError(
            f"{cells.holds(*min(unclear.values()))}, where the mark may set off decimals or "
            "thousands. Pass --decimal . or --decimal ,"
        )
    return "." if unclear else None


def numbers(cells: Cells, columns: Sequence[int], mark: str | None) -> Array:
    """The cells of `columns`, shape (n, len(columns)): floats, and Fractions where those lose."""
    mark = mark or decimal_mark(cells, columns) or "."
    converted = []
    for j in columns:
        values = cells.columns[j]
        if values.dtype != float:
            values = _converted(values, mark)
        finite = np.isfinite(values.astype(float))
        if not finite.all():
            i = int(finite.argmin())
            advice = _advice(str(cells.columns[j][i]), j, mark, bool(finite.any()))
            raise InputError(f"{cells.holds(i, j)}, and a finite number is needed. {advice}")
        converted.append(values)
    return np.column_stack(converted)


def _converted(values: Array, mark: str) -> Array:
    """A column of text, or of another type of number, as `_number` reads each cell."""
    if values.dtype.kind in "iuf" and values.itemsize <= 8 and is_small(values):
        return values.astype(float)
    column = values.tolist()
    distinct = {cell: _number(cell, mark) for cell in set(column)}
    return np.array([distinct[cell] for cell in column])


def _number(cell: str | float, mark: str) -> float | Fraction:
    """The cell's value, or NaN. A float that a program printed to 17 digits or more stays one."""
    if isinstance(cell, float):
        return cell
    cell = str(cell)
    if not _NUMBER[mark].fullmatch(cell):
        value = read_numeral(cell) if _FRACTION.fullmatch(cell) else None
        if isinstance(value, Fraction) and math.isfinite(nearest_float(value)):
            return value
        return math.nan
    plain = cell.translate(_PLAIN[mark])
    nearest = float(plain)
    if math.isinf(nearest) or (nearest == 0 and re.match(r"[^eE]*[1-9]", plain)):
        return math.nan
    if nearest == 0 or len(plain) <= _SAFE_DIGITS:
        return nearest
    if plain == repr(nearest) and abs(nearest) < LARGEST_WHOLE:
        return nearest
    written = Decimal(plain)
    printed = Decimal(f"{nearest:.{len(written.as_tuple().digits) - 1}e}")
    return nearest if written == printed and abs(nearest) < LARGEST_WHOLE else Fraction(written)


def _advice(cell: str, j: int, mark: str, among_numbers: bool) -> str:
    if _NUMBER[mark].fullmatch(cell) or _FRACTION.fullmatch(cell):
        return "It lies outside the range of float64"
    if is_number(cell):
        return f"The decimal mark is taken to be {mark!r}. Correct it, or pass --decimal"
    if among_numbers:
        return f"Correct it, or leave the column out with --ignore {j + 1} or --features"
    return (
        f"Leave the column out with --ignore {j + 1}, or make it the labels with --target {j + 1}"
    )


def labels(cells: Cells, j: int, layout: Layout) -> Array:
    """The labels in column j, shape (n,): numbers if all of them are, and otherwise text."""
    column = list(map(str, cells.columns[j].tolist()))
    tidied = {cell: tidy(cell) for cell in dict.fromkeys(column)}
    if "" in tidied:
        raise InputError(
            f"{cells.holds(column.index(''), j)}, and a label is needed. Fill it in, or name "
            "another column with --target"
        )
    declared = cells.declared.get(j)  # then each value is a class, however it is spelled
    if not layout.text_labels and all(is_number(cell) and "/" not in cell for cell in tidied):
        y = whole(numbers(cells, [j], layout.decimal)[:, 0].astype(float))
        if not declared or len(np.unique(y)) == len(tidied):
            return y
    if declared:
        return np.array(column, dtype=object)
    if not layout.text_labels and (doubt := _doubt(column, tidied)):
        raise InputError(
            f"{cells.holds(column.index(doubt[0]), j)}, {doubt[1]}. Correct it, or pass "
            "--text-labels to take each spelling as a class"
        )
    return np.array([tidied[cell] for cell in column], dtype=object)


def _doubt(column: list[str], tidied: dict[str, str]) -> tuple[str, str] | None:
    """A label that is unlikely to be a class of its own, and why."""
    seen: dict[str, str] = {}
    for cell, label in tidied.items():
        if label.casefold() in MISSING:
            return cell, "which looks like a missing label"
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := seen.setdefault(key, label)) != label:
            return cell, f"which differs only in case or a full stop from {other!r}"
    if len(set(map(is_number, tidied))) > 1:
        mostly = 2 * sum(map(is_number, column)) > len(column)
        odd = next(cell for cell in tidied if is_number(cell) != mostly)
        return odd, f"but most labels are {'numbers' if mostly else 'text'}"
    return None


def whole(values: Array) -> Array:
    """Numeric labels as integers, if that is what they all are."""
    huge = np.abs(values) >= LARGEST_WHOLE
    if huge.any():
        raise InputError(
            f"the label of sample {huge.argmax() + 1} reaches 2^53, where float64 merges whole "
            "numbers. Renumber the classes, or for a table pass --text-labels"
        )
    return values if (values % 1).any() else values.astype(int)
