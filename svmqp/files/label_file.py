"""The labels or targets in a file of their own, which are matched to the rows of X by position."""

from dataclasses import replace

import numpy as np

from svmqp.errors import InputError
from svmqp.files.cells import Cells, filled
from svmqp.files.dataset import Data, Layout, Wanted, find_columns, tidy
from svmqp.files.titles import skipped_note
from svmqp.files.values import MANY, is_number, labels, numbers


def with_labels(data: Data, cells: Cells, layout: Layout, wanted: Wanted) -> Data:
    """`data` with the y in `cells`: one column or one row, or the column that --target names.

    As the number of rows of X is known, any rows too many must be a header or a title.
    """
    n = data.X.shape[0]
    if len(cells.rows) == 1 and n > 1:
        row = np.array([column[0] for column in cells.columns if filled(column)[0]], dtype=object)
        cells = Cells([row], np.repeat(cells.rows, len(row)))
    above = len(cells.rows) - n
    mismatch = InputError(f"it has {len(cells.rows)} labels, and the data have {n} rows")
    if above < 0:
        raise mismatch
    names = tuple(tidy(str(column[above - 1])) for column in cells.columns) if above else ()
    table = replace(cells.below(above), names=names)
    j = _label_column(table, layout)
    column = list(map(str, cells.columns[j].tolist()))
    if any(is_number(cell) or cell in column[above:] for cell in column[:above]):
        raise mismatch
    if not above and not layout.text_labels and _starts_with_a_name(column):
        raise InputError(
            f"{cells.holds(0, j)}, like a header, which leaves {n - 1} labels for {n} rows. If it "
            "is a label, pass --text-labels"
        )
    if j in table.faults:
        raise InputError(table.faults[j])
    if wanted == "classes":
        y = labels(table, j, layout)
    else:
        y = numbers(table, [j], layout.decimal)[:, 0]
    notes = [f"{layout.labels}: {skipped_note(cells, above)}"] if above else []
    return replace(data, y=y, notes=(*data.notes, *notes))


def _label_column(table: Cells, layout: Layout) -> int:
    if layout.target is not None:
        used = find_columns("--target", layout.target, table.positions, table.names)
    else:
        used = [j for j, column in enumerate(table.columns) if filled(column).any()]
    if len(used) != 1:
        raise InputError(
            f"it has {len(used)} columns. Name that of the labels with --target, or if there is "
            "only one, pass the --separator that the data have"
        )
    return used[0]


def _starts_with_a_name(column: list[str]) -> bool:
    """Whether the first of many labels is text that no other row has."""
    return len(column) >= MANY and not is_number(column[0]) and column[0] not in column[1:]
