"""The verdicts of a live review, and the file that keeps them."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from lotus_od.errors import LotusError
from lotus_od.results import Review
from lotus_od.review.attach import attach_verdicts
from lotus_od.review.rows import joined, own_columns, text_cells
from lotus_od.storage.atomic import atomic_path, unused_name
from lotus_od.tables import VERDICT_COLUMN, Encoder, TableSource, open_table, write_scores
from lotus_od.tables.columns.hashing import factorise
from lotus_od.tables.names import unique_names

UNREVIEWED, NORMAL, OUTLIER = -1, 0, 1
VERDICT_NAMES = {UNREVIEWED: None, NORMAL: "normal", OUTLIER: "outlier"}


class VerdictStore:
    """`verdicts` has one for each row of the table. Exact copies share theirs, and a line of the
    file. `order` lists the first of each such set, from the earliest verdict to the latest."""

    verdicts: np.ndarray
    order: np.ndarray

    def __init__(self, path: Path, source: TableSource, encoder: Encoder) -> None:
        self.path, self._source, self._encoder = path, source, encoder
        names = own_columns(source.columns)
        self._header = unique_names([*names, VERDICT_COLUMN])
        self._cells = text_cells(pl.concat(source.chunks(), rechunk=True), names)
        self.text = joined(self._cells)
        codes, first = factorise(self.text.hash().to_numpy())
        self.originals = first[codes]
        self.has_copies = np.bincount(codes)[codes] > 1
        self._read()

    def review(self) -> Review:
        """The file, as `--verdicts` reads it."""
        if not self.path.exists():
            return Review()
        try:
            return attach_verdicts(open_table(self.path), self._source, self._encoder)
        except LotusError as error:
            raise LotusError(
                f"{error} Mend or move {self.path}, or choose another folder."
            ) from None

    def refresh(self) -> bool:
        """Take in what another program has written to the file. Says whether one had."""
        is_changed = self._stamp != self._file_stamp()
        if is_changed:
            self._read()
        return is_changed

    def set(self, rows: np.ndarray, verdicts: np.ndarray | int) -> None:
        """Give these rows and their copies new verdicts: on the disk first, or else not at all."""
        rows, new = self.originals[rows], self.verdicts.copy()
        new[rows] = verdicts
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        order = np.concatenate([self.order[~np.isin(self.order, rows)], rows])
        order = order[new[order] != UNREVIEWED]
        self._write(order, new[order])
        self.order, self.verdicts = order, new[self.originals]

    def _read(self) -> None:
        stamp, review = self._file_stamp(), self.review()
        self.verdicts = np.full(len(self.originals), UNREVIEWED, np.int8)
        self.verdicts[review.rows] = review.is_outlier
        in_order = review.rows[np.argsort(review.places, kind="stable")]
        self.order = in_order[self.originals[in_order] == in_order]
        self._stamp, self._foreign, self._is_ours = stamp, [], True
        self.notes = review.notes[1:] if len(review.left_out) else ()
        if stamp and (file := open_table(self.path)).columns == self._header:
            if len(review.left_out):  # They may be about another month's rows, and so stay.
                self._foreign = [text_cells(file.take(review.left_out), file.columns)]
        elif stamp:
            self._is_ours = False

    def _write(self, rows: np.ndarray, verdicts: np.ndarray) -> None:
        if not self._is_ours:
            self._keep_a_copy()
        words = pl.Series(str(self._cells.width), ["normal", "outlier"]).gather(verdicts)
        lines = pl.concat([*self._foreign, self._cells[rows].with_columns(words)])
        lines.columns = self._header
        with atomic_path(self.path, durable=True) as scratch:
            write_scores(scratch, [lines], self._encoder.decimal)
        self._stamp = self._file_stamp()

    def _keep_a_copy(self) -> None:
        """A file with other columns may hold what ours has no place for, such as comments."""
        shutil.copy2(self.path, copy := unused_name(self.path))
        self._is_ours = True
        self.notes = (f"{self.path.name} had other columns, and is kept as {copy.name}.",)

    def _file_stamp(self) -> tuple[int, ...] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)
