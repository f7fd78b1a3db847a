"""Misspellings in identifiers and text, whose cells a model may not keep."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lotus_od.checks.evidence import Evidence, Wording, only_at
from lotus_od.checks.spelling import Spelling
from lotus_od.checks.support.near_spellings import MAX_VOCABULARY, nearest_spellings
from lotus_od.checks.support.whole_table import WholeTable
from lotus_od.tables.columns.typed import Words

MAX_DISTINCT = 100_000


def misspelt_text(whole: WholeTable) -> Iterator[Evidence]:
    for column in whole.table.words.values():
        if column.kind != "identifier":
            if len(column.spellings.keys) > MAX_DISTINCT:
                whole.notes.append(
                    f"Spelling was not checked in {column.label}, "
                    f"which has over {MAX_DISTINCT:,} different values."
                )
                continue
            yield from _misspelt_words(column)
        if (
            column.is_private
            and column.spellings.repeated_share > 0.3
            and len(column.spellings.keys) <= MAX_DISTINCT
        ):
            for check in Spelling.of(column):
                yield from check.examine(whole.table)


def _misspelt_words(column: Words) -> Iterator[Evidence]:
    """Cells with a word that hardly occurs elsewhere, and is one or two edits from a common one."""
    levels = column.levels
    cells = pl.DataFrame(
        {"word": column.words.str.extract_all(r"\p{L}{3,}"), "rows": levels.counts}
    )
    words = cells.with_row_index("level").filter(pl.col("word").list.len() > 1).explode("word")
    counted = words.group_by("word").agg(pl.col("rows").sum(), pl.col("level"))
    counted = counted.sort("rows", "word", descending=[True, False])
    common, rare = (
        counted.filter(pl.col("rows") > 2).head(MAX_VOCABULARY),
        counted.filter(pl.col("rows") <= 3),
    )
    if common.is_empty() or rare.is_empty():
        return
    vocabulary, spelt = common["word"].to_list(), rare["word"].to_list()
    nearest, features = nearest_spellings(
        spelt, rare["rows"].to_numpy(), vocabulary, common["rows"].to_numpy()
    )
    near = np.flatnonzero(~np.isnan(features["strength"]) & (features["edits"] <= 2))
    near = near[np.lexsort([features["strength"][near], -features["edits"][near]])]
    if not len(near):
        return
    likeliest = np.full(len(levels.keys), -1)
    places = rare["level"].gather(near)
    likeliest[places.explode().drop_nulls().to_numpy()] = np.repeat(
        near, places.list.len().to_numpy()
    )
    of_row = likeliest[levels.codes]
    suspects = np.flatnonzero(of_row >= 0)
    shared = {
        "single_share": len(rare) / counted["rows"].sum(),
        "near_share": np.mean(features["edits"] == 1),
        "lone_slips": len(near),
    }
    measure = only_at(
        suspects, {name: values[of_row[suspects]] for name, values in features.items()} | shared
    )

    def describe(rows: np.ndarray) -> Wording:
        meant = [vocabulary[at] for at in nearest[of_row[rows]]]
        reasons = [
            f'"{spelt[at]}" in {column.label} looks like a misspelling of "{word}"'
            for at, word in zip(of_row[rows], meant, strict=True)
        ]
        return Wording(meant, reasons, f"{column.label} is misspelt")

    yield Evidence("spelling", column.name, suspects, measure, describe, variant="word")
