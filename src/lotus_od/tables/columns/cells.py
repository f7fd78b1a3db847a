"""What any cell may hold, whatever its column: nothing, or a value spelt in several ways."""

import json
from typing import Any

import polars as pl

# The ways of writing "no value" in R, pandas, SQL, spreadsheets and by hand, in lower case.
MISSING = ["", "?", "-", "--", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null"]
MISSING += ["none", "missing", r"\n", "\N{EN DASH}", "\N{EM DASH}"]
TRUTH = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
_PROBE_CELLS = 1_000
_PLAIN_NUMBER = r"^-?[0-9]+(?:\.[0-9]+)?$"


def safely_named(cells: pl.Series) -> pl.Series:
    """polars takes a name such as `^a$` for a pattern, even within a series' own methods."""
    return cells.alias(f"{cells.name} ") if cells.name.startswith("^") else cells


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as strings; lists and records as JSON."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [_spell(cell) for cell in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def _spell(cell: Any) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str, ensure_ascii=False)
    if isinstance(cell, bytes):
        return cell.hex()
    return None if cell is None else str(cell)


def tidy(cells: pl.Series) -> pl.Series:
    """Cells as plain lower-case text without stray spaces; null where there is no value."""
    if cells.dtype == pl.String and cells.str.contains(_PLAIN_NUMBER).all():
        return cells  # This test is several times quicker, which counts in a wide table.
    text = pl.first().str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace_all(r"[\s\x00\u200b\ufeff]+", " ").str.strip_chars()
    text = text.str.replace_all("\N{MINUS SIGN}", "-", literal=True)
    frame = as_text(cells).to_frame().select(text)
    return frame.select(pl.when(~pl.first().is_in(MISSING)).then(pl.first())).to_series()


def level_keys(cells: pl.Series) -> pl.Series:
    """One spelling for cells that mean the same: `DE` and ` de`, 7 and `7.0`. "" is no value."""
    # Most identifiers need no tidying but for their case, and there are very many of them.
    many = cells.dtype == pl.String and len(cells) > _PROBE_CELLS and not cells.has_nulls()
    if many and cells.str.contains(r"^(?:[1-9][0-9]*|[A-Za-z][!-~]*[0-9])$").all():
        return cells.str.to_lowercase()
    text = pl.first().str.replace(r"^(-?\d+)\.0+$", "${1}").str.replace(r"^0+(\d+)$", "${1}")
    return tidy(cells).to_frame().select(text.fill_null("")).to_series()


def probe(cells: pl.Series) -> pl.Series:
    """Enough tidy values, from all over the column, to tell how it is written."""
    cells = cells.drop_nulls()
    values = tidy(cells.gather_every(len(cells) // _PROBE_CELLS + 1)).drop_nulls()
    if len(cells) > _PROBE_CELLS > 10 * len(values):  # Mostly `?` or the like: look at them all.
        return tidy(cells).drop_nulls().head(_PROBE_CELLS)
    return values


def count_matches(text: pl.Series, pattern: str) -> int:
    return int(text.str.contains(pattern).sum())


def by_vote(votes: dict[str, int], known: str | None) -> str | None:
    """Which of two spellings a column uses. What is `known` holds unless several cells object."""
    (loser, fewer), (winner, more) = sorted(votes.items(), key=lambda item: item[1])
    if more == fewer or (known == loser and more < 3):
        return known
    return winner
