"""The cells of an xlsx workbook, and of the samples."""

import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from svmqp import limits
from svmqp._util.inputs import as_choice
from svmqp.errors import InputError
from svmqp.files.cells import Cells
from svmqp.files.dataset import Layout

Sheet = dict[tuple[int, int], Any]
"""openpyxl's filled cells, by the numbers of their row and column."""


def workbook_cells(content: bytes, layout: Layout) -> Cells:
    """The cells of an xlsx file's only filled sheet, or of the one that --sheet names."""
    sheets = _sheets(content)
    chosen = [name for name in sheets if layout.sheet in (None, name)]
    if sheets and len(chosen) != 1:
        raise InputError(f"choose a sheet with --sheet: {', '.join(map(repr, sheets))}")
    sheet = sheets[chosen[0]] if sheets else {}
    height, width = map(max, zip((0, 0), *sheet))
    what = f"cells, up to row {height} and column {width},"
    limits.require(height * width, limits.SHEET_CELLS, what, "Clear stray cells, or save as CSV")
    table = np.full((height, width), "", dtype=object)
    faults: dict[int, str] = {}
    for (i, j), cell in sheet.items():
        table[i - 1, j - 1] = cell.value if isinstance(cell.value, float) else str(cell.value)
        if cell.data_type in ("e", "f") and i > layout.skip_rows:
            error = f"the error {cell.value}. Correct it"
            formula = "a formula without its value. Open the workbook in a spreadsheet and save it"
            fault = error if cell.data_type == "e" else formula
            faults.setdefault(j - 1, f"cell {cell.coordinate} holds {fault}")
    return replace(Cells.of(table[layout.skip_rows :].T, layout.skip_rows + 1), faults=faults)


def _sheets(content: bytes) -> dict[str, Sheet]:
    """The filled sheets. pandas would take errors and uncalculated formulas for empty cells."""
    import openpyxl  # type: ignore[import-untyped]

    sheets: dict[str, Sheet] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which play no part
            for data_only in (False, True):  # the formulas, and over them their stored values
                book = openpyxl.load_workbook(io.BytesIO(content), True, data_only=data_only)
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # the stated size may be wrong
                    for cell in (cell for row in sheet.rows for cell in row):
                        if cell.value is not None:
                            sheets.setdefault(sheet.title, {})[cell.row, cell.column] = cell
                        elif cell.data_type == "str":  # a formula whose value is empty text
                            sheets.get(sheet.title, {}).pop((cell.row, cell.column), None)
                if not any(c.data_type == "f" for s in sheets.values() for c in s.values()):
                    break
    except MemoryError:
        raise
    except Exception as error:  # zipfile, XML and openpyxl each have their own
        raise InputError(
            f"this zip file is no readable xlsx workbook ({error}). If it is an archive of data "
            "files, unpack it first"
        ) from None
    return sheets


TEXTBOOK = {
    # Li Hang, Statistical Learning Methods, Example 7.1
    "three_points": "x1,x2,y 3,3,1 4,3,1 1,1,-1",
    # Abu-Mostafa, Magdon-Ismail and Lin, Learning From Data, Example 8.2
    "four_points": "x1,x2,y 0,0,-1 2,2,-1 2,0,1 3,0,1",
    # A lecture example on a line, which needs a kernel of degree 2
    "five_points": "x,y 1,1 2,1 4,-1 5,-1 6,1",
    # James, Witten, Hastie and Tibshirani, An Introduction to Statistical Learning, Exercise 9.3
    "seven_points": "x1,x2,y 3,4,1 2,2,1 4,4,1 1,4,1 2,1,-1 4,3,-1 4,1,-1",
    # Haykin, Neural Networks, section 6.5
    "xor": "x1,x2,y -1,-1,-1 -1,1,1 1,-1,1 1,1,-1",
}
SCIKIT_LEARN = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def sample_cells(name: str) -> Cells:
    """The sample as a table with a header, so that every option works as it does on a file."""
    as_choice("a sample's name", name, *SCIKIT_LEARN, *TEXTBOOK)
    if name in TEXTBOOK:
        return Cells.of(np.array([row.split(",") for row in TEXTBOOK[name].split()]).T)
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")()
    y = found.target_names[found.target] if name == "iris" else found.target
    rows = [[*x, label] for x, label in zip(found.data.tolist(), y.tolist())]
    return Cells.of(np.array([[*found.feature_names, "target"], *rows], dtype=object).T)
