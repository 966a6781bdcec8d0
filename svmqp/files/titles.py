"""Which rows stand above a table: titles and comments, as opposed to its header and its data."""

from statistics import median_high

from svmqp.errors import InputError
from svmqp.files.cells import COMMENT_MARKS, Cells
from svmqp.files.values import MISSING, is_number

SAMPLED_ROWS = 9
"""Rows at the end of the cells that show what a row of data looks like."""

Row = list[str]
"""The filled cells of one row."""


def rows_above(cells: Cells, header: bool | None) -> int:
    """How many of the first rows are titles or comments. A row that might be data is neither."""
    n = len(cells.rows)
    usual = [_row(cells, i) for i in range(max(n // 2, n - SAMPLED_ROWS), n)]
    width, numbers = median_high(map(len, usual)), median_high(map(_numbers, usual))
    top: list[Row] = []  # the rows before the first row of data
    for i in range(n):
        row = _row(cells, i)
        if 2 * _numbers(row) > numbers and not _is_comment(row, cells.separator):
            break
        top.append(row)
    if len(top) in (0, n):
        return 0

    has_header = _holds_names(top[-1], width, cells.separator) if header is None else header
    for i, row in enumerate(top[:-1] if has_header else top):
        if _is_comment(row, cells.separator) or _is_title(cells, i, width):
            continue
        above_names = has_header and not _numbers(top[-1])  # under --header it may be a bad row
        like_data = len(row) >= width and 2 * _numbers(row) > len(row)
        if like_data or not above_names:
            return i
        if len(row) == width:
            raise InputError(
                f"rows {cells.rows[i]} and {cells.rows[len(top) - 1]} both look like a header. If "
                f"the first is a title, pass --skip-rows {cells.rows[i]}. If the second holds "
                "units, delete it"
            )
    return len(top) - has_header


def skipped_note(cells: Cells, count: int) -> str:
    """What a report says of the first `count` rows."""
    first, last = cells.rows[0], cells.rows[count - 1]
    rows = f"row {first}" if count == 1 else f"rows {first} to {last}"
    return f"skipped {rows} above the table: {' '.join(_row(cells, 0))[:60]!r}"


def _row(cells: Cells, i: int) -> Row:
    return [str(column[i]) for column in cells.columns if str(column[i])]


def _numbers(row: Row) -> int:
    return sum(map(is_number, row))


def _is_comment(row: Row, separator: str | None) -> bool:
    """Whether the row can only be a comment. A name or a label may start with a mark, as % fat."""
    if len(row) == 1 and row[0].casefold() not in MISSING:
        return row[0].startswith(COMMENT_MARKS)
    if separator == " ":
        return not row[0].strip("".join(COMMENT_MARKS))
    return row[0].startswith("# ") and 2 * _numbers(row) < len(row) - 1


def _holds_names(row: Row, width: int, separator: str | None) -> bool:
    """Whether the row names most of the `width` columns. A comment must name them all."""
    if _numbers(row) or all(cell.casefold() in MISSING for cell in row):
        return False
    if not _is_comment(row, separator):
        return 2 * len(row) > width
    if separator == " ":  # as np.savetxt writes a header
        return row[0] == "#" and len(row) == width + 1
    return len(row) == width


def _is_title(cells: Cells, i: int, width: int) -> bool:
    """Whether row i holds a few words, and none that could be a label or a missing value."""
    row = _row(cells, i)
    if 2 * len(row) > width or _numbers(row) or any(cell.casefold() in MISSING for cell in row):
        return False
    if str(cells.columns[-1][i]) and str(cells.columns[-1][-1]):  # where the labels usually are
        return False
    return not any(str(column[i]) and column[i] in column[i + 1 :] for column in cells.columns)
