"""From the cells of a table to X, y and their names: find the header, and choose the columns."""

from collections import Counter
from dataclasses import replace

import numpy as np

from svmqp._util.arrays import Array
from svmqp.errors import InputError
from svmqp.files import plausibility
from svmqp.files.cells import HEAD, Cells, Delimited, filled
from svmqp.files.dataset import (
    Data,
    Layout,
    Wanted,
    find_columns,
    noted,
    numbered,
    pick_features,
    tidy,
)
from svmqp.files.titles import rows_above, skipped_note
from svmqp.files.values import MANY, MISSING, decimal_mark, is_number, labels, numbers
from svmqp.problems.frame import Columns

TEXT_ROWS = 1_000
"""Rows that are first read as text, to learn the decimal mark and whether float64 suffices."""

Choice = tuple[list[int], int | None]
"""The positions of the features, and that of the target if there is one."""


def read_delimited(
    text: Delimited, layout: Layout, wanted: Wanted, trained: Columns | None
) -> Data:
    """The data in CSV, TSV and the like. The arguments are those of `read_data`."""
    top = text.cells(0, layout.skip_rows + TEXT_ROWS)
    if above := rows_above(top, layout.header):
        layout = replace(layout, skip_rows=int(top.rows[above - 1]))
        below = Delimited(text.without_rows(layout.skip_rows), layout.separator)
        return noted(read_delimited(below, layout, wanted, trained), skipped_note(top, above))
    head = _take_header(top, layout, trained)
    if head.names and text.short_rows(top)[:1] == [top.rows[0]]:
        raise InputError(
            f"the header in row {top.rows[0]} has fewer cells than the rows. Add the missing name, "
            f"or for row names, as R writes them, pass --skip-rows {top.rows[0]} --ignore 1"
        )
    numeric = _numeric(head, *_choose_columns(head, layout, wanted, trained), wanted)
    mark = layout.decimal or decimal_mark(head, numeric)
    exact = numbers(head, numeric, mark).dtype == object
    cells = text.cells(head.rows[0] - 1, None, [] if exact else numeric, mark)
    data = _data(replace(cells, names=head.names), layout, mark, wanted, trained)
    if short := text.short_rows(cells):
        raise InputError(
            f"row {short[0]} has fewer cells than most, so they may lie in the wrong columns. "
            "Add the separator of each empty cell"
        )
    return data


def read_sheet(cells: Cells, layout: Layout, wanted: Wanted, trained: Columns | None) -> Data:
    """The data in the cells of a workbook. The arguments are those of `read_data`."""
    above = rows_above(cells, layout.header)
    data = read_table(cells.below(above), layout, wanted, trained)
    return noted(data, skipped_note(cells, above)) if above else data


def read_table(cells: Cells, layout: Layout, wanted: Wanted, trained: Columns | None) -> Data:
    """The data in `cells`. The arguments are those of `read_data`."""
    return _data(_take_header(cells, layout, trained), layout, layout.decimal, wanted, trained)


def _data(
    cells: Cells, layout: Layout, mark: str | None, wanted: Wanted, trained: Columns | None
) -> Data:
    features, target = _choose_columns(cells, layout, wanted, trained)
    used = features if target is None else [*features, target]
    if faults := [cells.faults[j] for j in used if j in cells.faults]:
        raise InputError(faults[0])
    numeric = _numeric(cells, features, target, wanted)
    if not trained and layout.features is None:
        plausibility.refuse_categories(cells, features)
        plausibility.refuse_dates(cells, numeric)
    values = numbers(cells, numeric, mark)
    X, y = values[:, : len(features)], None
    if target is not None and wanted != "nothing":
        y = labels(cells, target, layout) if wanted == "classes" else values[:, -1]
    if not trained:
        plausibility.refuse_totals(
            values.astype(float, copy=False), y if wanted == "classes" else None
        )
    if not trained and layout.features is None:
        plausibility.refuse_ids(cells, features)
        if wanted == "nothing" and layout.target is None:
            plausibility.refuse_labels(cells, features[-1], X[:, -1])
    picked = layout.features is not None or layout.ignore is not None
    if not cells.names and not picked and used == list(range(len(used))):
        return Data(X, y)
    names = cells.titles
    counts = Counter(names)
    if shared := [j for j in used if counts[names[j]] > 1]:
        raise InputError(f"{cells.column(shared[0])} shares its name with another. Rename one")
    return Data(X, y, tuple(names[j] for j in features), None if target is None else names[target])


def _numeric(cells: Cells, features: list[int], target: int | None, wanted: Wanted) -> list[int]:
    """The columns that must hold numbers."""
    if target is None or wanted != "numbers":
        return features
    if not any(is_number(str(cell)) for cell in cells.columns[target]):
        raise InputError(f"{cells.holds(0, target)}, but regression needs a numeric --target")
    return [*features, target]


def _take_header(cells: Cells, layout: Layout, trained: Columns | None) -> Cells:
    """The cells with the header, if there is one, as their `names`."""
    head = np.array([list(map(str, column[:HEAD])) for column in cells.columns], dtype=object).T
    names, header = tuple(map(tidy, head[0])), layout.header
    if cells.separator == " " and header is not False and _is_savetxt_header(head):
        names, header = (*names[1:], ""), True
    if header is None and trained and trained.feature_names:
        header = set(trained.feature_names) <= set(names) or None
    if header is None:
        _refuse_title(cells, head)
        header = _is_header(cells, head)
        names = (names[0].removeprefix("# "), *names[1:])  # from np.savetxt(delimiter=",")
    if not header:
        return cells
    if len(head) == 1:
        raise InputError("there is a header, but no rows of data")
    if cells.separator == " " and not trained and names[-1] and not any(head[1:, -1]):
        raise InputError(
            f"the header in row {cells.rows[0]} has more words than the rows have cells. Put "
            f"quotes around names with spaces, or pass --skip-rows {cells.rows[0]}"
        )
    return replace(cells.below(1), names=names)


def _is_savetxt_header(head: Array) -> bool:
    """Whether the first row is "#" and then a name for each column, as np.savetxt writes it."""
    mark, *names = head[0]
    one_more = list((head[1:, -2:] != "").any(axis=0)) == [True, False]
    return mark == "#" and one_more and not any(map(is_number, names))


def _refuse_title(cells: Cells, head: Array) -> None:
    """Refuse a first row that starts with a word, fills half of its cells, and may yet be data."""
    counts = (head != "").sum(axis=1)
    short = 2 * counts <= np.median(counts[len(counts) // 2 :])
    first = next(filter(None, head[0]))
    if short[0] and not is_number(first):
        start = min(max(1, int(short.argmin())), len(head) - 1)
        raise InputError(
            f"row {cells.rows[0]} ({first[:40]!r}) looks like a title above the table. Pass "
            f"--skip-rows {cells.rows[start] - 1}, or else --header"
        )


def _is_header(cells: Cells, head: Array) -> bool:
    """Each column votes on whether its first cell is like the others. They must agree."""
    if len(head) == 1:
        return not any(map(is_number, head[0]))
    named, unnamed = [], []
    for j, first in enumerate(head[0]):
        below = list(filter(None, head[1:, j])) if first else []
        numeric = 2 * sum(map(is_number, below)) > len(below)
        classes = len(below) >= max(MANY, 4 * len(set(below)))
        missing = first.casefold() in MISSING and first != "Na"  # sodium, in the UCI glass data
        if numeric and (is_number(first) or missing):
            unnamed.append(j)
        elif numeric or (classes and first not in cells.columns[j][1:]):
            named.append(j)
    choice = "Pass --header or --no-header"
    if named and unnamed:
        raise InputError(
            f"{cells.holds(0, named[0])}, like a header, but {cells.column(unnamed[0])} holds "
            f"{head[0, unnamed[0]]!r}, like data. {choice}"
        )
    names, counting = list(head[0]), [str(j) for j in range(head.shape[1] + 1)]
    named_target = len(names) > 2 and names[:-1] == counting[:-2] and names[-1] not in head[1:, -1]
    if named_target or names == counting[:-1] or (len(names) > 3 and names == counting[1:]):
        raise InputError(f"row {cells.rows[0]} counts the columns, as a header may. {choice}")
    return bool(named)


def _choose_columns(
    cells: Cells, layout: Layout, wanted: Wanted, trained: Columns | None
) -> Choice:
    """The columns that the options name, or else the training data's, or else all in order."""
    free, target = _usable_columns(cells, layout), None
    if layout.target not in (None, "none"):
        target, *more = find_columns("--target", layout.target, cells.positions, cells.names)
        if more:
            raise InputError(f"--target must name one column, got {layout.target!r}")
    if trained and layout.features is None:
        features, target = _matched(cells, [j for j in free if j != target], target, trained)
    else:
        features = pick_features(layout, free, cells.positions, cells.names)
        if layout.target is None and (trained or wanted != "nothing"):
            target = None if trained and free[-1] in features else free[-1]
        if target in features and layout.features is not None:
            raise InputError(f"--features includes the target, {cells.column(target)}")
        features = [j for j in features if j != target]
    if not features:
        raise InputError("there is no column left for the features. Is --separator right?")
    if trained and target is not None:
        blank = not filled(cells.columns[target]).any()
        target = None if blank or layout.target == "none" else target
    return features, target


def _usable_columns(cells: Cells, layout: Layout) -> list[int]:
    """The columns that are no margin, no spacer and not ignored. Stray cells are refused."""
    names = cells.names
    used = [j for j, c in enumerate(cells.columns) if filled(c).any() or (names and names[j])]
    used = used if names else list(range(used[0], used[-1] + 1))
    used = pick_features(replace(layout, features=None), used, cells.positions, names)
    j, last = used[-1], filled(cells.columns[used[-1]])
    if (not names[j]) if names else 2 * last.sum() < len(last):
        raise InputError(
            f"{cells.holds(int(last.argmax()), j)}, past the end of the "
            f"{'header' if names else 'other rows'}. Correct it, or pass --ignore {j + 1}"
        )
    return used


def _matched(cells: Cells, free: list[int], target: int | None, trained: Columns) -> Choice:
    """The training data's columns among those `free`: by name if both have names."""
    places = numbered(trained, "column")
    named = trained.feature_names and not places and not numbered(trained, "index")
    if named and cells.names:
        return _by_name(cells, target, trained)
    if len(free) == trained.width:
        return [free[k] for k in np.argsort(np.argsort(places))] if places else free, target
    if places and {place - 1 for place in places} <= set(free):
        was = [j for j in free if f"column {j + 1}" == trained.target_name]
        return [place - 1 for place in places], next(iter(was), None) if target is None else target
    if len(free) == trained.width + 1 and target is None and not places:
        if not named or not is_number(str(cells.columns[free[-1]][0])):
            return free[:-1], free[-1]
        raise InputError(
            f"there is no header to tell the solution's {trained.width} features from the target. "
            f"Name the target's column, as in --target {free[-1] + 1}"
        )
    raise InputError(
        f"the solution has {trained.width} features, but here are {len(free)} columns. "
        "List the features in order with --features"
    )


def _by_name(cells: Cells, target: int | None, trained: Columns) -> Choice:
    """Letter case counts only where it tells two columns apart."""
    here = cells.titles
    own = [tidy(name) for name in (*(trained.feature_names or ()), trained.target_name or "")]
    here, own = ([name.removeprefix("# ") for name in names] for names in (here, own))
    if all(len(set(map(str.casefold, names))) == len(set(names)) for names in (here, own)):
        here, own = ([name.casefold() for name in names] for names in (here, own))
    position = {name: j for j, name in enumerate(here)}
    if lost := [name for key, name in zip(own, trained.feature_names or ()) if key not in position]:
        raise InputError(
            f"the header lacks the solution's column {lost[0]!r}. Rename it, or list the "
            f"{trained.width} features in order with --features"
        )
    return [position[key] for key in own[:-1]], position.get(own[-1]) if target is None else target
