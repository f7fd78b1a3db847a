"""The folder of results: what goes into it, and what in it must not be replaced."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.model.file import holds_model, save_model
from lotus_od.results import Results
from lotus_od.storage.atomic import write_together
from lotus_od.tables import TableSource, check_output, open_table
from lotus_od.tables.columns.cells import TRUTH, level_keys
from lotus_od.tables.columns.set_aside import holds_verdicts
from lotus_od.tables.names import verdict_column


class Outputs(NamedTuple):
    scores: Path
    findings: Path
    summary: Path
    report: Path
    model: Path | None

    @property
    def written(self) -> list[Path]:
        return [path for path in self if path]


def output_paths(
    folder: Path,
    scores_format: str,
    tables: Sequence[TableSource],
    other_input: Path | None,
    with_model: bool,
) -> Outputs:
    """Where results will go. Refuses, before any work is done, to replace what is the user's.

    `tables` are the one to score, and then any verdicts.
    """
    folder = folder.expanduser()
    names = f"scores.{scores_format}", "findings.csv", "summary.json", "report.html"
    scores, findings, summary, report = (folder / name for name in names)
    outputs = Outputs(scores, findings, summary, report, folder / "model" if with_model else None)
    if folder.exists() and not folder.is_dir():
        raise LotusError(f"{folder} is a file. Name a folder for the results.")
    for table in tables:
        check_output(outputs.scores, table)
    for path in filter(Path.exists, outputs.written):
        is_other_input = other_input and path.samefile(other_input.expanduser())
        if is_other_input or any(table.is_at(path) for table in tables):
            raise LotusError(f"The results would overwrite {path}. Choose another folder.")
        if path.is_dir() or (path == outputs.model and not holds_model(path)):
            raise LotusError(f"{path} is in the way, and is not an earlier result. Move it.")
    if outputs.scores.is_file():
        refuse_to_erase_verdicts(outputs.scores, tables[0])
    return outputs


def refuse_to_erase_verdicts(scores: Path, source: TableSource) -> None:
    try:
        earlier = open_table(scores)
        typed_in = _has_verdicts(earlier, ignore_yes_no=verdict_column(source.columns) is not None)
    except LotusError:
        raise LotusError(f"{scores} has been changed, and is in the way: move it.") from None
    if typed_in and not _has_verdicts(source, ignore_yes_no=True):
        raise LotusError(
            f"{scores} holds verdicts that new scores would erase. "
            "Rename it, and pass it to --verdicts."
        )


def _has_verdicts(table: TableSource, ignore_yes_no: bool) -> bool:
    """A column that is full of yes and no may be the table's own, and not a review."""
    if (name := verdict_column(table.columns)) is None:
        return False
    cells = pl.concat([chunk.get_column(name) for chunk in table.chunks()])
    yes_or_no = set(level_keys(cells.unique())) <= {"", "0", "1", *TRUTH}
    return holds_verdicts(cells, table.columns) or (yes_or_no and not ignore_yes_no)


def write_results(results: Results, outputs: Outputs) -> None:
    """Replace all the outputs or, if anything goes wrong, none of them."""
    from lotus_od.report import report_page

    summary = json.dumps(results.summary(), indent=2)
    writers: dict[Path, Callable[[Path], object]] = {
        outputs.scores: results.write_scores,
        outputs.findings: results.write_findings,
        outputs.summary: lambda path: path.write_text(summary, "utf-8"),
        outputs.report: lambda path: path.write_text(report_page(results), "utf-8"),
    }
    if outputs.model:
        writers[outputs.model] = partial(save_model, results.model)
    write_together(writers)
