"""One pass over a table: its rows' scores and, when asked, its findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from tqdm import tqdm

from lotus_od.checks import Evidence, WholeTable, examine_whole
from lotus_od.compute.blocks import in_threads
from lotus_od.model.clean import Ceilings
from lotus_od.model.examiner import Part
from lotus_od.model.findings import SCHEMA
from lotus_od.model.judgement import Judgement
from lotus_od.model.scorers import DefaultScorer
from lotus_od.tables import Encoder, Table, TableSource
from lotus_od.tables.columns.typed import TypedTable
from lotus_od.tables.sampling import chunks_of, count_rows

# Checks that compare rows hold the whole table in memory.
MAX_WHOLE_ROWS, MAX_WHOLE_CELLS = 2_000_000, 25_000_000
# Beyond this many rows, their scores need the memory that further chunks would take.
_ONE_CHUNK_AT_A_TIME = 10_000_000
NO_ROWS = np.empty(0, int)


@dataclass(frozen=True, eq=False)
class Scan:
    """`judged` has the rows that were asked for, each judged on its own. `in_table` has others that
    were asked for, judged also against the other rows of `whole`."""

    scores: np.ndarray
    judged: Judgement | None = None
    probabilities: np.ndarray | None = None
    findings: pl.DataFrame = field(default_factory=SCHEMA.to_frame)
    notes: tuple[str, ...] = ()
    in_table: Judgement | None = None
    whole: WholeTable | None = None
    strays: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    ceilings: Ceilings | None = None


def fits_in_memory(table: Table | TableSource, encoder: Encoder) -> bool:
    """Whether the rows of `table` can be compared with each other."""
    width = sum(each.kind != "ignored" for each in encoder.columns)
    return count_rows(table) <= min(MAX_WHOLE_ROWS, MAX_WHOLE_CELLS // width)


def scan_rows(
    scorer: DefaultScorer,
    encoder: Encoder,
    table: Table | TableSource,
    keep: np.ndarray = NO_ROWS,
    describe: bool = False,
    keep_in_table: np.ndarray = NO_ROWS,
) -> Scan:
    """Judge each row on its own. `keep` and `keep_in_table` have sorted positions."""

    def scan(placed: tuple[int, Table]) -> Scan:
        start, chunk = placed
        part = scorer.examiner.read(chunk, encoder)
        return _scan_part(scorer, start, part, [], keep, keep_in_table, describe)

    each = map if count_rows(table) > _ONE_CHUNK_AT_A_TIME else in_threads
    return _joined(list(each(scan, placed_chunks(table, "Scoring"))))


def scan_table(
    scorer: DefaultScorer,
    encoder: Encoder,
    table: Table | TableSource,
    entity: str | None,
    time: str | None,
    keep: np.ndarray = NO_ROWS,
    keep_in_table: np.ndarray = NO_ROWS,
) -> Scan:
    """Judge each row also against the other rows, unless the table is too large for that."""
    if not fits_in_memory(table, encoder):
        note = (
            "Duplicates, series, date formats and spelling in free text were not checked: "
            f"the limit for those is {MAX_WHOLE_ROWS:,} rows and {MAX_WHOLE_CELLS:,} cells."
        )
        return replace(scan_rows(scorer, encoder, table, keep, True, keep_in_table), notes=(note,))
    chunks = placed_chunks(table, "Reading")
    parts = list(in_threads(lambda each: (each[0], scorer.examiner.read(each[1], encoder)), chunks))
    whole = WholeTable(TypedTable.joined([part.table for _, part in parts]), entity, time)
    evidence = examine_whole(whole)
    if whole.series:
        whole.notes.append(f"Checked as {whole.series}.")

    def scan(placed: tuple[int, Part]) -> Scan:
        start, part = placed
        here = [each.within(start, start + len(part.rows)) for each in evidence]
        return _scan_part(scorer, start, part, here, keep, keep_in_table, describe=True)

    # Popped, so that each part's working arrays are freed as soon as it is done.
    scans = list(in_threads(scan, (parts.pop(0) for _ in range(len(parts)))))
    return replace(_joined(scans), notes=tuple(whole.notes), whole=whole)


def _scan_part(
    scorer: DefaultScorer,
    start: int,
    part: Part,
    across_rows: list[Evidence],
    keep: np.ndarray,
    keep_in_table: np.ndarray,
    describe: bool,
) -> Scan:
    evidence = scorer.examiner.checks.examine(part.table)
    judged, weighed = scorer.judge(part, evidence + across_rows)
    scan = Scan(scorer.score(judged), probabilities=judged.probability.astype(np.float16))
    if describe:
        findings = scorer.findings(part, weighed).with_columns(pl.col("row") + start)
        scan = replace(scan, findings=findings)
    kept, kept_in_table = (
        rows[slice(*np.searchsorted(rows, [start, start + len(judged)]))] - start
        for rows in (keep, keep_in_table)
    )
    scan = replace(
        scan, in_table=judged[kept_in_table], strays=part.strays, ceilings=Ceilings.of(judged)
    )
    if across_rows and len(kept):
        narrowed = [
            replace(each, suspects=np.intersect1d(each.suspects, kept, assume_unique=True))
            for each in evidence
        ]
        judged, _ = scorer.judge(part, narrowed)
    return replace(scan, judged=judged[kept])


def _joined(scans: list[Scan]) -> Scan:
    probabilities = [scan.probabilities for scan in scans if scan.probabilities is not None]
    return Scan(
        np.concatenate([scan.scores for scan in scans]),
        Judgement.joined([scan.judged for scan in scans if scan.judged is not None]),
        np.concatenate(probabilities) if probabilities else None,
        pl.concat(scan.findings for scan in scans),
        ceilings=Ceilings.highest([scan.ceilings for scan in scans if scan.ceilings]),
        strays=np.concatenate([scan.strays for scan in scans]),
        in_table=Judgement.joined([scan.in_table for scan in scans if scan.in_table is not None]),
    )


def placed_chunks(table: Table | TableSource, activity: str) -> Iterator[tuple[int, Table]]:
    """Each chunk with the position of its first row. A file that takes a while shows progress."""
    start, quiet = 0, not isinstance(table, TableSource)
    style = {"desc": activity, "unit": " rows", "unit_scale": True, "delay": 2, "disable": quiet}
    with tqdm(total=count_rows(table), **style) as bar:
        for chunk in chunks_of(table):
            yield start, chunk
            start += len(chunk)
            bar.update(len(chunk))
