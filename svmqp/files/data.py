"""Read DATA in any of its formats. What is ambiguous is refused, never guessed."""

import bz2
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from svmqp._util.inputs import as_choice
from svmqp.errors import InputError
from svmqp.files.arff import arff_cells, is_arff
from svmqp.files.arrays import ONLY_ARRAY, array_cells, is_array_file, vector_cells
from svmqp.files.cells import Cells, Delimited, blank_lines
from svmqp.files.dataset import Data, Layout, Wanted, noted
from svmqp.files.formats import sample_cells, workbook_cells
from svmqp.files.label_file import with_labels
from svmqp.files.libsvm_data import is_libsvm, read_libsvm
from svmqp.files.tables import read_delimited, read_sheet, read_table
from svmqp.problems.frame import Columns

GZIP, BZIP2, ZIP, XLS = b"\x1f\x8b", b"BZh", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_EXCEL_SEPARATOR = re.compile(r'(?i)\n*"?sep=(.)"?\n')


def read_data(
    source: str | Path,
    layout: Layout | None = None,
    wanted: Wanted = "classes",
    trained: Columns | None = None,
) -> Data:
    """The rows of a CSV, TSV, xlsx, ARFF, MATLAB, NumPy or LIBSVM file, or of "sample:NAME".

    The content decides the format, not the extension. With `trained` the columns are matched to
    those of the training data, and the target may be absent.
    """
    layout = layout or Layout()
    as_choice("--decimal", layout.decimal or ".", ".", ",")
    arrays = [] if layout.arrays is None else [name.strip() for name in layout.arrays.split(",")]
    if len(arrays) > 2:
        raise InputError(f"--arrays names X, or X and y, got {layout.arrays!r}")
    if layout.labels is None:
        with _naming(source):
            return _read_source(source, arrays, layout, wanted, trained)
    if wanted == "nothing" or layout.target is not None:
        raise InputError("--labels does not go with --target, or with a model that has no labels")
    with _naming(source):
        data = _read_source(source, arrays, replace(layout, target="none"), wanted, trained)
    with _naming(layout.labels):
        return with_labels(data, _label_cells(arrays[1:], layout), layout, wanted)


@contextmanager
def _naming(source: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.with_message(f"{source}: {error}") from None


def _read_source(
    source: str | Path, arrays: list[str], layout: Layout, wanted: Wanted, trained: Columns | None
) -> Data:
    is_sample = str(source).startswith("sample:")
    content = b"" if is_sample else _decompressed(Path(source))
    if is_array_file(content):
        named = arrays if layout.labels is None else arrays[:1]
        return _read_arrays(content, named, layout, wanted, trained)
    old_matlab = str(source).endswith(".mat") and b"\0" in content
    if old_matlab or (content.startswith(b"# Created by Octave") and content.count(b"# name:") > 1):
        raise InputError(
            "Octave's own formats and MATLAB's version 4 are not read. Save it with -v7"
        )
    names_the_labels = layout.labels is not None and len(arrays) == 2
    if arrays and not names_the_labels:
        raise InputError("--arrays names X first, and this is no .mat or .npz file")
    if is_sample:
        return read_table(
            sample_cells(str(source).removeprefix("sample:")), layout, wanted, trained
        )
    if content.startswith(XLS):
        raise InputError("this is an .xls file, or has a password. Save it as plain .xlsx or CSV")
    if content.startswith(ZIP):
        return read_sheet(workbook_cells(content, layout), layout, wanted, trained)
    text = _decoded(content, layout)
    del content  # which may be long
    if is_arff(text):
        return read_table(arff_cells(text), replace(layout, header=False), wanted, trained)
    if is_libsvm(text):
        return read_libsvm(text, layout, wanted, trained)
    if line := _EXCEL_SEPARATOR.match(text):
        layout = replace(layout, separator=layout.separator or line[1])
        table = Delimited(blank_lines(text, line[0].count("\n")), layout.separator)
        note = f"took the separator from {line[0].strip()!r}, and skipped that row"
        return noted(read_delimited(table, layout, wanted, trained), note)
    return read_delimited(Delimited(text, layout.separator), layout, wanted, trained)


def _read_arrays(
    content: bytes, named: list[str], layout: Layout, wanted: Wanted, trained: Columns | None
) -> Data:
    """X and y, or one matrix, which is a table without a header."""
    cells, names = array_cells(content, named, with_y=layout.labels is None)
    target = layout.target or (str(len(cells.columns)) if len(names) == 2 else None)
    data = read_table(cells, replace(layout, header=False, target=target), wanted, trained)
    if len(names) == 1 and data.y is not None and layout.target is None and not trained:
        return noted(data, "read one matrix as a table, with the target in its last column")
    return data if names == [ONLY_ARRAY] else noted(data, f"read {' and '.join(names)}")


def _label_cells(named: list[str], layout: Layout) -> Cells:
    """The cells of the file that --labels names."""
    content = _decompressed(Path(layout.labels or ""))
    if is_array_file(content):
        return vector_cells(content, named)
    layout = replace(layout, skip_rows=0, sheet=None)
    if content.startswith(ZIP):
        return workbook_cells(content, layout)
    text = _decoded(content, layout)
    table = Delimited(text, None)
    of_words = table.separator == " " and len(table.lengths) > 1 and not re.search(r"\d", text)
    if of_words or table.separator == layout.decimal:  # as in "not spam", or in 0,5
        table = Delimited(text, ";")
    return table.cells(0, None)


def _decompressed(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    try:
        content = gzip.decompress(content) if content.startswith(GZIP) else content
        return bz2.decompress(content) if content.startswith(BZIP2) else content
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"the compressed file is damaged: {error}") from None


def _decoded(content: bytes, layout: Layout) -> str:
    """The text that follows the skipped rows."""
    advice = "Name its encoding, as in --encoding cp1252 or --encoding utf-16"
    try:
        text = content.decode(layout.encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"row {row} is not {error.encoding} text. {advice}") from None
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding {layout.encoding} cannot decode it") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"row {row} holds a zero byte, which text does not. {advice}")
    return blank_lines(text, layout.skip_rows)
