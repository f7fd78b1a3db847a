"""A near-spelling of a commoner value of the column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lotus_od.checks.evidence import Check, Evidence, Wording, only_at
from lotus_od.checks.support.near_spellings import MAX_VOCABULARY, nearest_spellings
from lotus_od.tables.columns.hashing import GAP, places
from lotus_od.tables.columns.typed import TypedTable, Words

_SHORT, _FEW = 4, 15


@dataclass(frozen=True, eq=False)
class Spelling(Check):
    """`vocabulary` holds the commonest levels, tidied, and `spelt` as the user spells them.

    `keys` and `counts` are those of all levels that were seen more than once.
    """

    column: str
    vocabulary: tuple[str, ...]
    spelt: tuple[str, ...]
    frequencies: np.ndarray
    keys: np.ndarray
    counts: np.ndarray
    misspelt_share: float = 0.0
    lone_slips: float = 0.0

    @classmethod
    def fit(cls, table: TypedTable) -> Iterator[Self]:
        for column in table.words.values():
            if not column.is_private:
                yield from cls.of(column)

    @classmethod
    def of(cls, column: Words) -> Iterator[Self]:
        levels = column.levels
        repeated = np.flatnonzero(levels.counts > 1)
        repeated = repeated[np.argsort(levels.keys[repeated])]
        # A mark for no value, such as N/A, can be misspelt too.
        spelt = column.written(levels.first).str.strip_chars()
        words = column.words.zip_with(column.words != "", spelt.str.to_lowercase())
        frequencies = np.bincount(levels.codes) * (words != "").to_numpy()
        common = np.lexsort([levels.keys, -frequencies])[
            : min(np.count_nonzero(frequencies > 1), MAX_VOCABULARY)
        ]
        if not len(common):
            return
        vocabulary = tuple(words.gather(common)), tuple(column.shown(levels.first[common]))
        known = levels.keys[repeated], levels.counts[repeated]
        draft = cls(column.name, *vocabulary, frequencies[common], *known)
        rare, _, features = draft._compare(column)
        slips = levels.counts[rare[~np.isnan(features["strength"]) & (features["edits"] <= 2)]]
        share = float(slips.sum() / len(levels.codes))
        yield replace(draft, misspelt_share=share, lone_slips=float(np.count_nonzero(slips < 3)))

    def _compare(self, column: Words) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The levels that are rarer than some other, the nearest word to each, and features."""
        keys = column.levels.keys
        counts = np.append(self.counts, 1)[places(self.keys, keys)]
        rare = np.flatnonzero((keys != GAP) & (counts <= max(1, self.frequencies[0] / 5)))
        if not len(rare):
            return rare, rare, dict.fromkeys(["strength", "edits"], np.empty(0))
        words = column.words.gather(rare).to_list()
        return rare, *nearest_spellings(words, counts[rare], self.vocabulary, self.frequencies)

    def examine(self, table: TypedTable) -> Iterator[Evidence]:
        column = table.words[self.column]
        rare, nearest, features = self._compare(column)
        place = np.full(len(column.levels.keys), -1)
        near = np.flatnonzero(~np.isnan(features["strength"]))
        if len(near):
            # Short codes are near each other by chance, so a common one is no slip.
            is_meant = (features["length"] < _SHORT) & (
                features["count"] > _FEW * (1 + self.lone_slips)
            )
            # So are numbered codes that lie as close to each other.
            is_meant |= (
                features["in_digits"]
                & (features["crowding"] <= 1)
                & (self.lone_slips > len(self.vocabulary) / 2)
            )
            near = near[~is_meant[near]]
        place[rare[near]] = near
        of_row = place[column.levels.codes]
        suspects = np.flatnonzero(of_row >= 0)
        if not len(suspects):
            return
        measure = only_at(
            suspects,
            {name: values[of_row[suspects]] for name, values in features.items()}
            | {
                "misspelt_share": self.misspelt_share,
                "share": features["count"][of_row[suspects]] / max(self.counts.sum(), 1),
                "words": len(self.vocabulary),
                "lone_slips": self.lone_slips,
                # A frequent variant in a column with few other typos is probably intended.
                "over_lone_slips": features["count"][of_row[suspects]] / (1 + self.lone_slips),
            },
        )

        def describe(rows: np.ndarray) -> Wording:
            meant = [self.spelt[at] for at in nearest[of_row[rows]]]
            reasons = [
                f'{column.label} "{cell}" looks like a misspelling of "{word}"'
                for cell, word in zip(column.shown(rows), meant, strict=True)
            ]
            return Wording(meant, reasons, f"{column.label} is misspelt")

        yield Evidence("spelling", self.column, suspects, measure, describe)
