"""`svmqp solve`, `compare` and `explain`: the commands that solve a problem from DATA."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from svmqp import limits
from svmqp._util.display import Table
from svmqp._util.inputs import as_choice
from svmqp.cli.command import command, progress, report
from svmqp.cli.model import Model, labelled
from svmqp.cli.options import Json, Plot, Solver, Source, check_outputs, option
from svmqp.cli.records import (
    data_record,
    data_table,
    proof_record,
    result_record,
    score,
    weights_tables,
)
from svmqp.errors import InputError
from svmqp.files.atomic import write_atomically
from svmqp.files.dataset import Data
from svmqp.multiclass import solutions_of
from svmqp.solving import comparison
from svmqp.solving.assembly import proved
from svmqp.solving.routes import solve_dual, solve_primal
from svmqp.solving.solution import Solution


@command
def solve(
    *,
    model: Model,
    cv: Annotated[
        int | None,
        option("--cv", "K", "Choose among values, as in --C 1,10, by K-fold validation.", min=2),
    ] = None,
    exact: Annotated[bool, option("--exact", None, "Prove the optimum.")] = False,
    solver: Solver = None,
    save: Annotated[Path | None, option("--save", "FILE", "Save it for `predict`.")] = None,
    with_data: Annotated[
        bool, option("--with-data", None, "Save the training data too, to check on loading.")
    ] = False,
    export: Annotated[
        Path | None, option("--export-libsvm", "FILE", "Write it as a LIBSVM model.")
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
    source: Source,
) -> None:
    """Find the optimum and verify it. More than two classes go one against one."""
    check_outputs([save, export, plot], *source.files)
    if with_data and not save:
        raise InputError("--with-data applies only to --save FILE")
    data = model.read(source)
    check_plot(plot, data, len(model.classes(data)))
    if export and model.standardize and model.kernel != "linear":
        raise InputError("a LIBSVM model can take in --standardize only under the linear kernel")
    record: dict[str, Any] = {}
    shown: list[Any] = []
    if cv:
        from svmqp.cli.search import cross_validate

        with progress("cross-validating") as update:
            model, record["cv"], table = cross_validate(model, data, cv, update)
        shown.append(table)
    with progress("solving") as update:
        result = _through_cvxpy(model, data, solver) if solver else model.fit(data, update)
    record = result_record(result) | data_record(data, result.columns.scaling) | record
    shown = [data_table(data, model.wanted, result.columns.scaling), *shown, result]
    shown += weights_tables(result, data)
    solutions = solutions_of(result)
    shown += [result.kkt] if isinstance(result, Solution) else []
    if len(solutions) * data.X.shape[0] <= limits.SCORED_VALUES:
        record["training"], line = score(model.wanted, result.predict(data.X), data.y)
        shown.append(f"On the training rows: {line}")
    if exact:
        for own, solution in zip(record.get("pairs", [record]), solutions):
            own["proof"], proof = _proof(solution, decimal=not model.standardize)
            shown.append(proof)
    if export:
        record["libsvm_labels"] = labels = result.export_libsvm(export)
        if any(number != label for number, label in labels.items()):
            shown.append(Table("Labels in the LIBSVM model", list(labels.items())))
    if plot:
        draw(solutions, plot)
    if save:
        result.save(save, data=with_data)
    report(as_json, record, *shown, ok=all(solution.kkt.ok for solution in solutions))


def _through_cvxpy(model: Model, data: Data, solver: str) -> Solution:
    problem, scaling = model.stated(data)
    solution = (solve_primal if problem.linear else solve_dual)(problem, solver)
    return labelled(solution, data, scaling)


def _proof(solution: Solution, decimal: bool) -> tuple[dict[str, Any], Any]:
    """The proof, as a record and as itself. A number in a file means the decimal written there."""
    from svmqp.solving.proof import prove

    with progress("proving"):
        proof = prove(solution, decimal=decimal)
    return proof_record(proof), proof


@command
def compare(
    *, model: Model, solver: Solver = None, plot: Plot = None, as_json: Json = False, source: Source
) -> None:
    """Solve the primal and the dual QP with cvxpy, side by side."""
    check_outputs([plot], *source.files)
    data = model.read(source)
    check_plot(plot, data, len(model.classes(data)))
    problem, scaling = model.stated(data)
    sides = []
    for side, route in [("primal", solve_primal), ("dual", solve_dual)]:
        with progress(f"solving the {side} QP"):
            sides.append(route(problem, solver or "CLARABEL"))
    found = comparison.compare(*sides)
    best = labelled(found.optimum, data, scaling)
    if plot:
        draw([best], plot)
    record = result_record(best) | data_record(data, scaling) | {"distances": found.distances}
    for raw in filter(None, (side.raw for side in sides)):
        names = ("objective", "b", "w", "solver", "status", "seconds")
        record[raw.side] = {name: getattr(raw, name) for name in names}
    report(as_json, record, data_table(data, model.wanted, scaling), found, ok=found.ok)


Support = Annotated[
    str | None,
    option("--support", "ROWS", "Try these support vectors, as in 0,3. Rows count from 0."),
]
Markdown = Annotated[Path | None, option("--markdown", "FILE", "Write it as Markdown too.")]
Latex = Annotated[Path | None, option("--latex", "FILE", "Write it as a LaTeX document too.")]
EveryC = Annotated[bool, option("--path", None, "Instead give w and b at every C, as formulas.")]


@command
def explain(
    *,
    model: Model,
    support: Support = None,
    markdown: Markdown = None,
    latex: Latex = None,
    every_c: EveryC = False,
    as_json: Json = False,
    source: Source,
) -> None:
    """Work a small problem out step by step, in exact fractions."""
    from svmqp.solving.path import path as exact_path
    from svmqp.solving.proof import prove
    from svmqp.teaching import explanation

    check_outputs([markdown, latex], *source.files)
    if every_c and (support is not None or markdown or latex):
        raise InputError("--path does not go with --support, --markdown or --latex")
    try:
        rows = None if support is None else [int(row) for row in support.split(",")]
    except ValueError:
        raise InputError(f"--support takes row numbers such as 0,3, got {support!r}") from None
    data = model.read(source)
    problem, scaling = model.stated(data)
    if every_c:
        found, table = exact_path(problem), data_table(data, model.wanted, scaling)
        values = {"breakpoints": found.breakpoints, "hard_margin_from": found.hard_margin_from}
        return report(as_json, values | data_record(data, scaling), table, found)
    page = explanation.explain(problem, rows)
    markup, tex = page.markdown(), page.latex()
    record: dict[str, Any] = {"faults": page.faults, "markdown": markup, "latex": tex}
    if as_json:  # the values are the optimum's, also after a guess that fails
        solution = proved(page.optimum, "exact pivoting")
        proof = proof_record(prove(problem))
        record |= result_record(solution) | data_record(data, scaling) | {"proof": proof}
    for path, text in [(markdown, markup), (latex, tex)]:
        if path is not None:
            write_atomically(path, text)
    report(as_json, record, data_table(data, model.wanted, scaling), page, ok=page.ok)


def check_plot(path: Path | None, data: Data, classes: int) -> None:
    """Refuse, before the solve, what cannot be drawn."""
    if path is not None:
        as_choice("the extension of --plot", path.suffix.lower(), ".png", ".svg", ".pdf")
        if (d := data.X.shape[1]) > 2:
            raise InputError(f"--plot draws one or two features, not {d}. Pick with --features")
        limits.require(classes, limits.PLOTTED_CLASSES, "classes under --plot")


def draw(solutions: Sequence[Solution], path: Path) -> None:
    """Write a figure with the boundary of each solution."""
    from matplotlib.figure import Figure

    from svmqp.plots import boundary

    across = min(3, len(solutions))
    down = math.ceil(len(solutions) / across)
    figure = Figure(figsize=(6.4 * across, 5.4 * down), layout="constrained")
    for place, solution in enumerate(solutions, 1):
        boundary(solution, figure.add_subplot(down, across, place))
    image = io.BytesIO()
    with warnings.catch_warnings(record=True) as missing:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "Glyph")  # matplotlib warns of each character
        figure.savefig(image, format=path.suffix[1:].lower(), dpi=150, bbox_inches="tight")
    if missing:
        typer.echo("svmqp: the plot has boxes for characters that its font lacks", err=True)
    write_atomically(path, image.getvalue())
