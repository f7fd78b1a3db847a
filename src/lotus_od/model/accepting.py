"""Taking a later table as the new normal, without forgetting the verdicts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lotus_od.checks.constants import Constant
from lotus_od.errors import LotusError
from lotus_od.knowledge import KnowledgeBase
from lotus_od.model.choice import choose_detectors
from lotus_od.model.decoding import decoded
from lotus_od.model.fitted import Model
from lotus_od.model.reviewed import Reviewed
from lotus_od.model.sample import FitSample
from lotus_od.model.scorers import DefaultScorer
from lotus_od.tables import ColumnOptions, Table, TableSource, find_column
from lotus_od.tables.frames import column_names, get_column
from lotus_od.tables.names import match_columns
from lotus_od.tables.sampling import count_rows, take_rows

_FEW_ROWS = 100


def accepted(
    model: Model,
    table: Table | TableSource,
    knowledge: KnowledgeBase | None,
    may_vary: Sequence[str] = (),
    spelling: ColumnOptions | None = None,
) -> Model:
    """A model of `table`, with the settings and the verdicts of `model`."""
    if knowledge is None and model.recommendation.matches:
        raise LotusError("The model knows your own incidents. Give their knowledge base again.")
    if (n_rows := count_rows(table)) < min(_FEW_ROWS, model.sample.n_rows / 2):
        raise LotusError(
            f"{n_rows:,} rows are too few to replace the {model.sample.n_rows:,} that the model "
            "has learnt from. Accept a longer table, or fit a new model."
        )
    first_row, spelling = take_rows(table, np.arange(1)), spelling or ColumnOptions()
    names, columns = column_names(first_row), model.settings.columns
    # A column that the settings name, such as a label, may be gone.
    columns = replace(
        columns,
        ignore=tuple(match_columns(columns.ignore, names)),
        kinds={name: columns.kinds[name] for name in match_columns(list(columns.kinds), names)},
        decimal=spelling.decimal or columns.decimal,
        date_order=spelling.date_order or columns.date_order,
    )
    varying = (*model.settings.may_vary, *(find_column(name, names) for name in may_vary))
    settings = replace(model.settings, columns=columns, may_vary=tuple(dict.fromkeys(varying)))
    sample, known = FitSample.of(table, columns, settings.seed), KnowledgeBase.of(knowledge)
    new, _ = Model.fit(table, sample, choose_detectors(sample, known, settings), known, settings)
    if not isinstance(new.scorer, DefaultScorer):
        return new
    examiner = new.scorer.examiner
    rules = tuple(
        rule
        for rule in examiner.checks.rules
        if not (isinstance(rule, Constant) and rule.column in varying)
    )
    examiner = replace(examiner, checks=replace(examiner.checks, rules=rules))
    new = replace(new, scorer=replace(new.scorer, examiner=examiner))
    reviewed = model.reviewable_scorer.reviewed
    return new if reviewed is None else new.with_reviewed(_carried(reviewed, model, new, first_row))


def _carried(reviewed: Reviewed, old: Model, new: Model, first_row: Table) -> Reviewed:
    """The reviewed rows in the new model's features. They keep the findings that they had."""
    examiner, encoder = old.reviewable_scorer.examiner, old.sample.encoder
    matrix = reviewed.judged.rows * examiner.units.unit + examiner.units.centre
    cells, everyone = decoded(encoder, matrix).to_dict(), np.zeros(len(matrix), int)
    columns = {
        name: cells[name] if name in cells else get_column(first_row, at).gather(everyone)
        for name, at in new.sample.encoder.positions(first_row).items()
    }
    matrix = new.sample.encoder.transform(pl.DataFrame(columns)).matrix
    rows = new.reviewable_scorer.examiner.units.apply(matrix)
    return replace(reviewed, judged=replace(reviewed.judged, rows=rows))
