"""A table's cells, and how pandas reads them from delimited text."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from typing import Self

import numpy as np

from svmqp._util.arrays import Array
from svmqp._util.numerals import LARGEST_WHOLE
from svmqp.errors import InputError

HEAD = 50
"""Rows that show a table's separator and header."""

SEPARATORS = {
    "\t": rb"(?<![,;])\t(?![,;])",
    ";": b";",
    "|": rb"\|",
    ",": rb"^(?!.*\d,\d+ +-?(?!\d{3}\b)\d).*,",  # but not in "1,5 2,5"
    " ": rb"\S\s+\S",
}
"""Each with its pattern. The comma comes late, as it may be a decimal mark."""

COMMENT_MARKS = ("#", "%")

_PADDING = 1_000_000  # empty cells that may be added to short rows, whatever the file's size


@dataclass(frozen=True)
class Cells:
    """The `columns` of a table, each of shape (n,), and the numbers of its `rows` in the file.

    A cell is a number or text, and "" if empty. `names` is the header, once it has been taken off.
    `faults` says, by position, why a column cannot be used. `declared` has an entry for each
    column of ARFF that is not numeric: its nominal values, or none if it holds strings or dates.
    """

    columns: list[Array]
    rows: Array
    names: tuple[str, ...] = ()
    separator: str | None = None
    faults: dict[int, str] = field(default_factory=dict)
    declared: dict[int, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Iterable[Array], first_row: int = 1) -> Self:
        """The cells of `columns`, without spaces around text, and without rows of "" or NaN."""
        columns = [_strip(column) if column.dtype.kind in "OU" else column for column in columns]
        held = [
            filled(column) if column.dtype == object else ~np.isnan(column) for column in columns
        ]
        kept = np.flatnonzero(np.any(held, axis=0))
        if not kept.size:
            raise InputError("there are no rows of data")
        return cls([column[kept] for column in columns], first_row + kept)

    def below(self, count: int) -> Self:
        """The cells without their first `count` rows."""
        columns = [column[count:] for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[count:])

    @property
    def positions(self) -> range:
        """The columns' numbers, from 1."""
        return range(1, len(self.columns) + 1)

    @property
    def titles(self) -> list[str]:
        """Each column's name in the header, or else "column 3" and so on."""
        return [name or f"column {j}" for j, name in zip_longest(self.positions, self.names)]

    def column(self, j: int) -> str:
        """How a message refers to the column at position j."""
        return f"column {j + 1}" + (f" ({self.names[j]})" if self.names and self.names[j] else "")

    def holds(self, i: int, j: int) -> str:
        """How a message refers to one cell and its content."""
        cell = str(self.columns[j][i])
        content = f"holds {cell[:40]!r}" if cell else "is empty"
        return f"row {self.rows[i]}, {self.column(j)} {content}"


def filled(column: Array) -> Array:
    """Which cells are not empty."""
    return np.asarray(column != "") if column.dtype == object else np.full(len(column), True)


def _strip(column: Array) -> Array:
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in column.tolist()]
    return np.array(cells, dtype=object)


class Delimited:
    """CSV, TSV and the like. `lengths` counts each row's cells, which pandas does not tell."""

    def __init__(self, text: str, separator: str | None) -> None:
        lines = text.encode().removesuffix(b"\n").split(b"\n")
        self.text, self.separator = text, _separator(lines, separator)
        rows = _rows(lines, self.separator)
        self.last_lines = [end for end, _ in rows]
        self.lengths = np.array([length for _, length in rows])
        self.width = int(self.lengths.max(initial=1))
        if self.width * len(rows) > _PADDING + 20 * len(text):
            raise InputError(f"one row has {self.width:,} cells, and most have far fewer")
        _refuse_swallowed_rows(lines, rows, self.separator)
        empty_cell = f'{self.separator}""'.encode()
        for end, length in rows:  # pandas 2 overruns a buffer when it pads many rows
            lines[end] += empty_cell * (self.width - max(length, 1))
        self.content = b"\n".join(lines)

    def cells(
        self, skip: int, count: int | None, numeric: Sequence[int] = (), mark: str | None = None
    ) -> Cells:
        """The `count` rows after the first `skip`, as text but for the columns `numeric`.

        Those are numbers where pandas converts them safely: whole numbers below 2^53, and decimals
        too if their `mark` is known.
        """
        import pandas as pd

        # Before 3.1, which deprecates this option, pandas loses a float's last digit without it.
        old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        every_digit = {"float_precision": "round_trip"} if old else {}
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                reader = pd.read_csv(
                    io.BytesIO(self.content),
                    sep=r"\s+" if self.separator == " " else self.separator,
                    names=range(self.width),
                    dtype=dict.fromkeys(set(range(self.width)) - set(numeric), object),
                    decimal=mark or ".",
                    na_values={j: [""] for j in numeric},
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    iterator=True,
                    **every_digit,
                )
                if skip:
                    reader.read(skip)  # `skiprows` has other rules for quotes
                frame = reader.read(count)
        except pd.errors.ParserError:  # as no row is wider than `names`
            raise InputError(f"row {len(self.lengths)} opens a quote that never closes") from None
        cells = Cells.of((column.to_numpy() for _, column in frame.items()), skip + 1)
        safe = [j for j in numeric if _is_safe(cells.columns[j], mark)]
        if len(safe) < len(numeric):
            return self.cells(skip, count, safe, mark)
        return replace(cells, separator=self.separator)

    def without_rows(self, count: int) -> str:
        """The text with its first `count` rows blank."""
        return blank_lines(self.text, self.last_lines[count - 1] + 1)

    def short_rows(self, cells: Cells) -> list[int]:
        """The rows that end before a filled column which most rows reach."""
        lengths = self.lengths[cells.rows - 1]
        last = max(j for j, column in enumerate(cells.columns) if filled(column).any())
        usual = np.quantile(lengths, 0.5, method="higher")
        return list(cells.rows[lengths < min(last + 1, usual)])


def blank_lines(text: str, count: int) -> str:
    """The text with its first `count` lines blank, which keeps the numbers of the others right."""
    *skipped, rest = text.split("\n", count)
    if len(skipped) < count or not rest or rest.isspace():
        raise InputError("there are no rows of data")
    return "\n" * count + rest


def _is_safe(column: Array, mark: str | None) -> bool:
    kinds = "if" if mark else "i"
    return column.dtype.kind in kinds and is_small(column)


def is_small(column: Array) -> bool:
    """Whether every number lies below 2^53, up to which float64 holds all whole numbers."""
    return bool((abs(column.astype(float)) < LARGEST_WHOLE).all())


def _rows(lines: list[bytes], separator: str) -> list[tuple[int, int]]:
    """For each row, the position of its last line and the number of its cells."""
    text: Iterable[str] = map(bytes.decode, lines)
    if separator == " ":
        text = (line.replace("\t", " ").strip(" ") for line in text)
    rows = csv.reader(text, delimiter=separator, skipinitialspace=True)
    try:
        return [(rows.line_num - 1, len(row)) for row in rows]
    except csv.Error as error:
        raise InputError(f"row {rows.line_num}: {error}. Is a quote above it left open?") from None


def _refuse_swallowed_rows(lines: list[bytes], rows: list[tuple[int, int]], separator: str) -> None:
    """Refuse a quoted cell that goes on over a line which looks like a row of its own."""
    start = 0
    for number, (end, length) in enumerate(rows, 1):
        inner = lines[start : end + 1] if end > start and separator != " " else []
        if length > 1 and sum(line.count(separator.encode()) >= length - 1 for line in inner) > 1:
            raise InputError(
                f"row {number} opens a quote that closes on line {end + 1}, and takes in lines "
                'that look like rows. Remove the quote, or write it as "" inside a quoted cell'
            )
        start = end + 1


def _separator(lines: list[bytes], given: str | None) -> str:
    """The separator that was given, or the first that most lines have outside quotes."""
    if given is not None:
        given = {"tab": "\t", r"\t": "\t", "space": " "}.get(given, given)
        if len(given.encode()) != 1 or given in '"\n\r':
            raise InputError(f"--separator must be an ASCII character, tab or space, got {given!r}")
        return given
    marks = tuple(mark.encode() for mark in COMMENT_MARKS)
    uncommented = (line for line in lines if line.strip() and not line.startswith(marks))
    head = list(islice(uncommented, HEAD)) or lines[-HEAD:]  # each row may start with an id, #3
    head = [re.sub(rb'"[^"]*"', b"x", line) for line in head]
    head = head[(len(head) - 1) // 2 :]  # the earlier lines may be titles
    for separator, pattern in SEPARATORS.items():
        if 2 * sum(bool(re.search(pattern, line)) for line in head) > len(head):
            return separator
    return ","
