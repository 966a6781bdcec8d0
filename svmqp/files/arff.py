"""Weka's ARFF: declared attributes, and then dense or sparse rows.

SciPy's reader misreads quotes, and liac-arff refuses tabs and comments after a row.
"""

import re
from dataclasses import dataclass

import numpy as np

from svmqp import limits
from svmqp._util.display import show
from svmqp.errors import InputError
from svmqp.files.cells import Cells
from svmqp.files.dataset import tidy

_START = re.compile(r"(?i)(\s*%.*\n)*+\s*@relation\s")
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}'"]|[^\s,{}%'"]+""")
"""Quoted text, a comment, a brace, a quote that never closes, or a word."""

_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")
_LEFT_OUT = ""  # stands for a value that a sparse row leaves out, as no token is empty


@dataclass(frozen=True)
class _Attribute:
    """A column. `values` are those that a nominal attribute declares, in order."""

    name: str
    kind: str
    values: dict[str, None]

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving the attribute out. For text, Weka does not say."""
        return "0" if self.kind in _NUMERIC else next(iter(self.values), "")


def is_arff(text: str) -> bool:
    """Whether the first line that is no comment declares a relation."""
    return bool(_START.match(text))


def arff_cells(text: str) -> Cells:
    """The attributes as named columns."""
    attributes: list[_Attribute] = []
    rows: dict[int, list[str]] = {}
    in_data = False
    for number, line in enumerate(text.split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
        try:
            if "'" in tokens or '"' in tokens:
                raise InputError("opens a quote that never closes")
            if tokens and in_data:
                rows[number] = _row(tokens, attributes)
            elif tokens and tokens[0].lower() == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif tokens and not tokens[0].startswith("@"):
                raise InputError("stands above @data, and is no declaration")
            elif tokens:
                in_data = tokens[0].lower() == "@data"
        except InputError as error:
            raise error.with_message(f"row {number} {error}") from None
        limits.require(len(rows) * len(attributes), limits.SHEET_CELLS, "cells of ARFF")
    if not rows or not attributes:
        raise InputError("there are no rows of data")
    columns = list(np.array(list(rows.values()), dtype=object).T)
    names = tuple(attribute.name for attribute in attributes)
    declared = {j: tuple(a.values) for j, a in enumerate(attributes) if a.kind not in _NUMERIC}
    cells = Cells(columns, np.array(list(rows)), names, declared=declared)
    for j, attribute in enumerate(attributes):
        _decode_column(cells, j, attribute)
    return cells


def _attribute(tokens: list[str]) -> _Attribute:
    """From `name type`, or from `name { value … }`."""
    if len(tokens) < 2:
        raise InputError("must give an attribute's name and type. Quote a name that has a %")
    name, kind = tidy(_unquoted(tokens[0])), tokens[1].lower()
    if kind == "{" and tokens[-1] != "}":
        raise InputError("does not close its list of values. Quote a value that has a %")
    if kind == "{":
        return _Attribute(name, "nominal", dict.fromkeys(map(_unquoted, tokens[2:-1])))
    if not kind.startswith((*_NUMERIC, "string", "date")):
        raise InputError(f"gives {name!r} the type {tokens[1]!r}, which is not read")
    return _Attribute(name, kind.partition("[")[0], {})  # KEEL writes real[0, 1]


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    """A token for each attribute, from `value …` or from `{ index value … }`."""
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
            raise InputError(f"has the weight {tokens[-2]}, and weights are not read from files")
        tokens = tokens[:-3]
    if tokens[0] == "{" and tokens[-1] == "}":
        return _sparse_row(tokens[1:-1], attributes)
    if len(tokens) != len(attributes):
        raise InputError(
            f"does not have one value for each of the {len(attributes)} attributes. "
            "Quote a value that has a space"
        )
    return tokens


def _sparse_row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    indices = [int(index) if index.isdecimal() else -1 for index in tokens[::2]]
    rising = all(i < j for i, j in zip([-1, *indices], [*indices, len(attributes)]))
    if len(tokens) % 2 or not rising:
        last = len(attributes) - 1
        raise InputError(f"must hold pairs `index value`, whose indices rise from 0 to {last}")
    row = [_LEFT_OUT] * len(attributes)
    for index, value in zip(indices, tokens[1::2]):
        row[index] = value
    return row


def _decode_column(cells: Cells, j: int, attribute: _Attribute) -> None:
    """Replace the tokens of column j by their values, and note any that is missing."""
    tokens = cells.columns[j].tolist()
    values = {t: attribute.zero if t == _LEFT_OUT else _unquoted(t) for t in dict.fromkeys(tokens)}
    for token, value in values.items():
        if attribute.kind == "nominal" and token != "?" and value not in attribute.values:
            raise InputError(
                f"{cells.holds(tokens.index(token), j)}, which is not among its declared values "
                f"{show(list(attribute.values))}"
            )
    if list(values) == ["?"]:  # as the class is in a file of rows to predict
        values["?"] = ""
    elif "?" in values:
        cells.faults[j] = (
            f"{cells.holds(tokens.index('?'), j)}, which marks a missing label or value. Fill it "
            f"in, delete the row, or leave the column out with --ignore {j + 1}"
        )
    cells.columns[j][:] = [values[token] for token in tokens]


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
