"""Which rows of a table the verdicts are about, and a word on those that fit no one row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from lotus_od.errors import NoRowsError
from lotus_od.results import Review
from lotus_od.review.reading import Marked, read_marked
from lotus_od.review.respelt import RespeltMatcher
from lotus_od.review.rows import joined, own_columns, row_keys, text_cells
from lotus_od.tables import Encoder, TableSource

_ROWS_NAMED = 8
_PAIRS = pl.Schema({"verdict": pl.UInt32(), "row": pl.Int64(), "content": pl.UInt64()})


def attach_verdicts(verdicts: TableSource, source: TableSource, encoder: Encoder) -> Review:
    """Attach each verdict to the row of `source` that has its cells, and to that row's copies.

    `verdicts` is the report's download, or the scores file with a `verdict` column.
    """
    try:
        marked = read_marked(verdicts, source)
    except NoRowsError:  # As when the last mark has been taken off.
        return Review(notes=(f"{verdicts.path.name} holds no verdicts.",))
    pairs, standing = _matches(marked, source, encoder)
    rivals = pairs.group_by("verdict").agg(pl.col("content").n_unique())
    fitting = np.zeros(len(standing), int)
    fitting[rivals["verdict"].to_numpy()] = rivals["content"].to_numpy()
    certain = pairs.filter(fitting[pairs["verdict"].to_numpy()] == 1)
    last = certain.group_by("row").agg(pl.col("verdict").max()).sort("row")
    applied = last["verdict"].to_numpy()
    notes = _notes(marked, fitting[standing], np.unique(applied), verdicts.path.name, source)
    rows, places = last["row"].to_numpy().astype(np.intp), marked.numbers - 1
    left_out = places[fitting[standing] != 1]
    return Review(rows, marked.is_outlier[applied], notes, places[applied], left_out)


def _matches(
    marked: Marked, source: TableSource, encoder: Encoder
) -> tuple[pl.DataFrame, np.ndarray]:
    """The rows that each verdict fits; and for each verdict, the last one with the same cells."""
    written = marked.keys.fill_null(joined(marked.cells)) if marked.columns else marked.keys
    wanted = pl.DataFrame({"text": written, "keyed": marked.keys.is_not_null()})
    wanted = wanted.with_row_index("verdict")
    standing = wanted.select(pl.col("verdict").max().over("text")).to_series().to_numpy()
    wanted = wanted.unique("text", keep="last")
    keyed, spelt = wanted.filter("keyed"), wanted.filter(~pl.col("keyed"))

    def equal(to: pl.DataFrame, text_of: Callable[[pl.DataFrame], pl.Series]) -> pl.DataFrame:
        def pairs(chunk: pl.DataFrame) -> pl.DataFrame:
            return text_of(chunk).to_frame("text").with_row_index("row").join(to, on="text")

        return _scan(source, pairs) if len(to) else _PAIRS.to_frame()

    by_key = equal(keyed, row_keys)
    if not marked.columns:
        return by_key, standing
    by_cells = equal(spelt, lambda chunk: joined(text_cells(chunk, marked.columns)))
    if by_cells["verdict"].n_unique() < len(spelt):
        by_value = _by_value(marked, spelt["verdict"], source, encoder)
        # Once a file is seen to be respelt, the same text proves no more than the same value:
        # its `7` may have been `007`.
        if not by_value["verdict"].is_in(by_cells["verdict"].implode()).all():
            by_cells = pl.concat([by_cells, by_value])
    return pl.concat([by_key, by_cells]), standing


def _by_value(
    marked: Marked, verdicts: pl.Series, source: TableSource, encoder: Encoder
) -> pl.DataFrame:
    first_rows = text_cells(next(source.chunks()), marked.columns)
    matcher = RespeltMatcher(replace(marked, cells=marked.cells[verdicts]), first_rows, encoder)
    pairs = _scan(source, lambda chunk: matcher.pairs(text_cells(chunk, marked.columns)))
    return pairs.with_columns(verdict=verdicts.gather(pairs["verdict"]))


def _scan(source: TableSource, pairs_in: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """The pairs of verdict and row over all chunks, with a hash that copies of a row share."""
    found, start, columns = [_PAIRS.to_frame()], 0, own_columns(source.columns)
    for chunk in source.chunks():
        if len(pairs := pairs_in(chunk)):
            content = joined(text_cells(chunk[pairs["row"]], columns)).hash()
            found.append(
                pairs.select("verdict", pl.col("row") + start, content=content).cast(_PAIRS)
            )
        start += len(chunk)
    return pl.concat(found)


def _notes(
    marked: Marked, fitting: np.ndarray, applied: np.ndarray, name: str, source: TableSource
) -> tuple[str, ...]:
    """`fitting` counts, for each verdict, the different rows that it fits."""
    if not len(fitting):
        return (f"{name} holds no verdicts: its verdict column is empty.",)
    outliers, replaced = marked.is_outlier[applied].sum(), (fitting == 1).sum() - len(applied)
    notes = [
        f"Applied {len(applied):,} of the {_verdicts(len(fitting))} in {name}: "
        f"{outliers:,} outlier, {len(applied) - outliers:,} normal."
        + (f" {replaced:,} gave way to a later one on the same row." if replaced else "")
    ]
    for left_out, why in (
        (fitting == 0, f"matched no row of {source.path.name}"),
        (fitting > 1, "matched several different rows, so would be ambiguous"),
    ):
        if len(numbers := marked.numbers[left_out]):
            listed = ", ".join(map(str, numbers[:_ROWS_NAMED]))
            listed += ", ..." if len(numbers) > _ROWS_NAMED else ""
            rows = "row" if len(numbers) == 1 else "rows"
            notes.append(
                f"Left out {_verdicts(len(numbers))} that {why}: {rows} {listed} of {name}."
            )
    width = len(own_columns(source.columns))
    if len(marked.columns) < width and marked.keys.has_nulls():
        notes.append(
            f"Matched rows on the {len(marked.columns):,} of {width:,} columns that {name} has."
        )
    return tuple(notes)


def _verdicts(count: int) -> str:
    return f"{count:,} verdict{'' if count == 1 else 's'}"
