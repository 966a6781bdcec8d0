"""The labels or targets in a file of their own, which are matched to the rows of X by position."""

from dataclasses import replace

import numpy as np

from svmqp.errors import InputError
from svmqp.files.cells import Cells, filled
from svmqp.files.dataset import Data, Layout, Wanted, tidy
from svmqp.files.titles import skipped_note
from svmqp.files.values import is_number, labels, numbers


def with_labels(data: Data, cells: Cells, layout: Layout, wanted: Wanted) -> Data:
    """`data` with the y in `cells`, which are one column or one row.

    As the number of rows of X is known, any rows too many must be a header or a title.
    """
    n = data.X.shape[0]
    if len(cells.rows) == 1 and n > 1:
        row = np.array([column[0] for column in cells.columns if filled(column)[0]], dtype=object)
        cells = Cells([row], np.repeat(cells.rows, len(row)))
    above = len(cells.rows) - n
    mismatch = f"it has {len(cells.rows)} labels, and the data have {n} rows"
    if above < 0:
        raise InputError(mismatch)
    table = cells.below(above)
    j = _label_column(table)
    column = list(map(str, cells.columns[j].tolist()))
    like_labels = any(is_number(cell) or cell in column[above:] for cell in column[:above])
    if like_labels and not (above == 1 and layout.header):  # pandas calls an unnamed column 0
        advice = ". If its first row is a header, pass --header" if above == 1 else ""
        raise InputError(mismatch + advice)
    if not above and not layout.text_labels and _starts_with_a_name(column):
        raise InputError(
            f"{cells.holds(0, j)}, like a header, which leaves {n - 1} labels for {n} rows. If it "
            "is a label, pass --text-labels"
        )
    if (
        above
        and not like_labels
        and (name := tidy(column[above - 1])) in (data.feature_names or ())
    ):
        raise InputError(f"its column {name!r} is in the data too. Leave that out with --ignore")
    if j in table.faults:
        raise InputError(table.faults[j])
    if wanted == "classes":
        y = labels(table, j, layout)
    else:
        y = numbers(table, [j], layout.decimal)[:, 0]
    notes = [f"{layout.labels}: {skipped_note(cells, above)}"] if above else []
    return replace(data, y=y, notes=(*data.notes, *notes))


def _label_column(table: Cells) -> int:
    """The only filled column, apart from the row numbers that pandas and R write before it."""
    used, n = [j for j, column in enumerate(table.columns) if filled(column).any()], len(table.rows)
    counting = list(map(str, range(n + 1)))
    if len(used) == 2 and list(table.columns[used[0]]) in (counting[:-1], counting[1:]):
        return used[1]
    if len(used) != 1:
        raise InputError(
            f"it has {len(used)} columns, and must have only the labels, as rows are matched by "
            "position and not by an id. If a label has a comma or a space, put it in quotes"
        )
    return used[0]


def _starts_with_a_name(column: list[str]) -> bool:
    """Whether the first row alone has its text, above two or more classes that repeat."""
    first, classes = column[0], set(column[1:])
    return not is_number(first) and first not in classes and 2 <= len(classes) < len(column) - 1
