"""Refuse the columns and rows that hold numbers, but no measurements: ids, dates, totals."""

import math
import re
from collections.abc import Sequence

import numpy as np

from svmqp._util.arrays import Array
from svmqp.errors import InputError
from svmqp.files.cells import Cells
from svmqp.files.values import MANY, is_number

_TOTALS_TOLERANCE = 1e-6
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MONTH, _YEAR = "(0?[1-9]|1[0-2])", r"(19|20)\d\d"
_DATE = re.compile(rf"{_MONTH}/(\d\d?|{_YEAR})|(\d\d?|{_YEAR})/{_MONTH}")


def refuse_ids(cells: Cells, features: list[int]) -> None:
    """Refuse a feature with the word "id" in its name, or the index as pandas and R write it."""
    if not cells.names or len(features) == 1:
        return
    ids = [j for j in features if "id" in map(str.lower, _WORD_BREAK.split(cells.names[j]))]
    if cells.names[features[0]].lower() in ("", "unnamed: 0"):
        ids.insert(0, features[0])
    if ids:
        raise InputError(
            f"{cells.column(ids[0])} looks like an id, not a feature. Leave it out with "
            f"--ignore {ids[0] + 1}, or list it in --features"
        )


def refuse_categories(cells: Cells, features: list[int]) -> None:
    """Refuse a feature of ARFF that is not numeric, unless it declares two numbers, as {0, 1}."""
    for j in (j for j in features if j in cells.declared):
        values = cells.declared[j]
        if len(values) not in (1, 2) or not all(map(is_number, values)):
            kind = "nominal" if values else "text or a date"
            raise InputError(
                f"{cells.column(j)} is declared {kind}, and a feature must be numeric. Convert it, "
                f"as Weka's NominalToBinary does, or pass --ignore {j + 1}. If its values are "
                "quantities, list it in --features"
            )


def refuse_dates(cells: Cells, columns: list[int]) -> None:
    """Refuse a column of cells such as 1/5 or 12/2020, if they are plainly dates."""
    for j in columns:
        if _are_dates(cells.columns[j], _WORD_BREAK.split(cells.names[j]) if cells.names else []):
            raise InputError(
                f"{cells.holds(0, j)}, and looks like dates. Leave it out with --ignore {j + 1}, "
                "or if these are fractions, list the features in --features"
            )


def refuse_labels(cells: Cells, j: int, values: Array) -> None:
    """Refuse a last feature of a few whole numbers."""
    if len(values) >= MANY and not (values % 1).any() and len(np.unique(values)) <= MANY:
        raise InputError(
            f"{cells.column(j)} looks like labels, which this model does not use. Pass "
            f"--target {j + 1} to set it aside, or --target none if it is a feature"
        )


def refuse_totals(values: Array, classes: Array | None) -> None:
    """Refuse a last row that sums many others in every column, and shares no class with them."""
    above, last = values[:-1], values[-1]
    if len(above) < MANY // 2 or (classes is not None and classes[-1] in classes[:-1]):
        return
    with np.errstate(all="ignore"):
        largest = np.maximum(above.max(axis=0), -above.min(axis=0))
        sums = np.isclose(above.sum(axis=0), last, _TOTALS_TOLERANCE, _TOTALS_TOLERANCE * largest)
    if sums.all() and (abs(last) > largest).any():
        raise InputError("the last row looks like totals. Delete it, or if it is data, move it up")


def _are_dates(column: Array, name: Sequence[str]) -> bool:
    """Whether every cell could be a date such as 1/5, and something says that these are.

    That is a word of the column's `name`, a year, a leading zero, or among many rows with several
    denominators a fraction such as 2/4 that is not in lowest terms.
    """
    if not all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in column):
        return False
    words = list(map(str.lower, name))
    if "date" in words or words in (["day"], ["month"]):
        return True
    if any(re.search(rf"{_YEAR}|\b0\d", cell) for cell in column):
        return True
    pairs = [tuple(map(int, cell.split("/"))) for cell in column]
    one_denominator = len({denominator for _, denominator in pairs}) == 1  # as tenths have
    return len(pairs) >= MANY and not one_denominator and any(math.gcd(*p) > 1 for p in pairs)
