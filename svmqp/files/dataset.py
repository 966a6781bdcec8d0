"""What a data file holds, and what a user can say about how it is laid out."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from svmqp import limits
from svmqp._util.arrays import Array, Matrix
from svmqp._util.display import show
from svmqp.errors import InputError
from svmqp.problems.frame import Columns

Wanted = Literal["classes", "numbers", "nothing"]
"""What the model needs of the target column."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What settles an ambiguous file. Each field is the command-line option of the same name."""

    target: str | None = None
    labels: str | Path | None = None
    arrays: str | None = None
    features: str | None = None
    ignore: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    text_labels: bool = False
    index_base: int | None = None


@dataclass(frozen=True)
class Data:
    """X, shape (n, d), dense or sparse, and y, shape (n,), if the file has a target.

    Without a header there are `feature_names` only if columns were picked: "column 3" in a table
    and "index 3" in LIBSVM text. `index_base` is the first index of LIBSVM text. `notes` say what
    was skipped, and which arrays were read.
    """

    X: Matrix
    y: Array | None
    feature_names: tuple[str, ...] | None = None
    target_name: str | None = None
    index_base: int | None = None
    notes: tuple[str, ...] = ()


def noted(data: Data, note: str) -> Data:
    """`data` with this note before its others."""
    return replace(data, notes=(note, *data.notes))


def numbered(trained: Columns, word: str) -> list[int] | None:
    """The features' numbers, if they have no names but "column 3" or "index 3", by `word`."""
    found = [re.fullmatch(rf"{word} (\d{{1,10}})", name) for name in trained.feature_names or ()]
    return [int(match[1]) for match in found if match] if found and all(found) else None


def tidy(text: str) -> str:
    """`text` without the differences that no reader sees: spacing, and how accents are coded."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def find_columns(option: str, listed: str, numbers: range, names: Sequence[str] = ()) -> list[int]:
    """The positions in `numbers` of the columns `listed`, as in "age,3,5-9".

    Names come first. Letter case counts only where it tells two columns apart.
    """
    found: list[int] = []
    folded = [name.casefold() for name in names]
    for item in map(tidy, [listed] if tidy(listed).casefold() in folded else listed.split(",")):
        ends = [int(end) for end in item.split("-")] if re.fullmatch(r"\d+(-\d+)?", item) else []
        if item in names:
            found.append(names.index(item))
        elif folded.count(item.casefold()) == 1:
            found.append(folded.index(item.casefold()))
        elif ends and numbers.start <= ends[0] <= ends[-1] < numbers.stop:
            size = len(found) + ends[-1] + 1 - ends[0]
            limits.require(size, limits.LISTED_COLUMNS, f"columns in {option}")
            found += range(ends[0] - numbers.start, ends[-1] + 1 - numbers.start)
        else:
            known = f"{numbers[0]} to {numbers[-1]}" + (f" {show(list(names))}" if names else "")
            raise InputError(f"{option} names {item!r}, but the columns are {known}")
    return list(dict.fromkeys(found))


def pick_features(
    layout: Layout, default: Sequence[int], numbers: range, names: Sequence[str] = ()
) -> list[int]:
    """The positions that --features names, or else `default`, less those that --ignore names."""
    if layout.features is not None:
        default = find_columns("--features", layout.features, numbers, names)
    ignored = set(find_columns("--ignore", layout.ignore, numbers, names) if layout.ignore else ())
    if not (kept := [j for j in default if j not in ignored]):
        raise InputError("--ignore leaves no column")
    return kept
