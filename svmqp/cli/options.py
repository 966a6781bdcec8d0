"""The arguments and options that several commands take, each declared once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from svmqp.errors import InputError
from svmqp.files.data import read_data
from svmqp.files.dataset import Data, Layout, Wanted
from svmqp.problems.frame import Columns


def option(flag: str, metavar: str | None, text: str, **more: Any) -> Any:
    """A typer option with its help `text`."""
    return typer.Option(flag, metavar=metavar, help=text, show_default=False, **more)


Json = Annotated[bool, option("--json", None, "Print one JSON object.")]
Solver = Annotated[
    str | None, option("--solver", "NAME", "Go through this QP solver of cvxpy, such as OSQP.")
]
Plot = Annotated[
    Path | None, option("--plot", "FILE", "Draw one or two features, as .png, .svg or .pdf.")
]


@dataclass(frozen=True, kw_only=True)
class Source(Layout):
    """DATA, and the options that say how to read it."""

    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA",
            help="A CSV, TSV, xlsx, ARFF, .mat, .npy, .npz or LIBSVM file, or sample:NAME.",
        ),
    ]
    target: Annotated[
        str | None, option("--target", "COLUMN", "The labels: a name or number. Default: the last.")
    ] = None
    labels: Annotated[
        str | None, option("--labels", "FILE", "The labels, if they are in a file of their own.")
    ] = None
    arrays: Annotated[
        str | None, option("--arrays", "X,Y", "Which arrays of a .mat or .npz file to read.")
    ] = None
    features: Annotated[
        str | None, option("--features", "COLUMNS", "Use only these, as in age,3,5-9.")
    ] = None
    ignore: Annotated[str | None, option("--ignore", "COLUMNS", "Leave these out.")] = None
    header: Annotated[
        bool | None, option("--header/--no-header", None, "Whether the first row holds names.")
    ] = None
    skip_rows: Annotated[int, option("--skip-rows", "N", "Skip the first N rows.", min=0)] = 0
    separator: Annotated[
        str | None, option("--separator", "CHAR", "Between cells: a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, option("--decimal", "MARK", "The decimal mark: . or ,")] = None
    encoding: Annotated[
        str, option("--encoding", "NAME", "Such as cp1252 or utf-16. Default: UTF-8.")
    ] = Layout.encoding
    sheet: Annotated[str | None, option("--sheet", "NAME", "The sheet of a workbook.")] = None
    text_labels: Annotated[
        bool, option("--text-labels", None, "Each spelling of a label is a class of its own.")
    ] = False
    index_base: Annotated[
        int | None, option("--index-base", "0|1", "The first index in LIBSVM text.", min=0, max=1)
    ] = None

    @property
    def files(self) -> list[str]:
        """The files that are read."""
        return [self.data] if self.labels is None else [self.data, self.labels]

    def read(self, wanted: Wanted = "classes", trained: Columns | None = None) -> Data:
        """The data. The arguments are those of `read_data`."""
        return read_data(self.data, self, wanted, trained)


def check_outputs(outputs: list[Path | None], *inputs: str | Path) -> None:
    """Before any work, refuse an output that cannot be written or would replace another file."""
    taken = [Path(path) for path in inputs]
    for path in filter(None, outputs):
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: it is a folder, or its folder does not exist")
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise InputError(f"writing {path} would overwrite {other}, which this run uses")
        taken.append(path)
