"""A table to plant errors in, and which changes to it anyone could notice."""

import warnings
from functools import cached_property

import numpy as np
import polars as pl

from lotus_od.checks.support.series import Series
from lotus_od.checks.support.series_search import find_series
from lotus_od.tables import Encoder
from lotus_od.tables.columns.hashing import GAP
from lotus_od.tables.columns.typed import Column, Measured, TypedTable

_FEW_LEVELS = 30


class Canvas:
    """Extra trees, which no check uses, predict each column from the others. A change can be
    found if it takes a cell far from its out-of-bag prediction."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame, self.cells = frame, frame.to_dict(as_series=False)
        encoder = Encoder.fit(frame)
        self.table = TypedTable.of(frame, encoder, encoder.transform(frame))
        self._predictions: dict[tuple[str, bool], tuple[np.ndarray, float]] = {}
        self._keys: dict[str, list[np.ndarray]] = {}

    @cached_property
    def series(self) -> Series | None:
        series = find_series(self.table, None, None)
        return series if series and len(series.repeats) < 0.1 * len(series.order) else None

    def is_noticeable(self, column: Measured, row: int, value: float, plainness: float) -> bool:
        """`plainness` is the share of the predictions' reach by which `value` must miss."""
        predicted, reach = self._predicted(column)
        scaled = column.scale.apply(np.array([value]))
        reach = max(plainness * reach, 3 * column.scale.resolution(scaled)[0])
        return bool(
            min(abs(scaled[0] - predicted[row]), 2 * abs(scaled[0] - column.scaled[row])) > reach
        )

    def is_ruled_out(self, column: Column, row: int, other_row: int) -> bool:
        """Whether the other columns settle the level of `row`, and rule out that of `other_row`."""
        codes = column.levels.codes
        if codes[row] == codes[other_row] or column.levels.keys[codes[other_row]] == GAP:
            return False
        if any(_settles(key, codes, row, other_row) for key in self._settling(column)):
            return True
        if len(column.levels.keys) > _FEW_LEVELS:
            return False
        votes, accuracy = self._predicted(column, as_levels=True)
        return bool(
            accuracy > 0.9 and votes[row, codes[row]] > 0.8 and votes[row, codes[other_row]] < 0.02
        )

    def _settling(self, column: Column) -> list[np.ndarray]:
        """The codes of the columns whose levels each go with only a few of this one's."""
        if column.name not in self._keys:
            codes, self._keys[column.name] = column.levels.codes, []
            for other in self.table.columns.values():
                if other is not column and other.levels.repeated_share > 0.7:
                    pairs = np.unique(other.levels.codes * len(codes) + codes, return_counts=True)[
                        1
                    ]
                    lone = np.count_nonzero(pairs == 1) - np.count_nonzero(other.levels.counts == 1)
                    if lone <= 0.002 * len(codes) and pairs.size < 3.5 * len(other.levels.keys):
                        self._keys[column.name].append(other.levels.codes)
        return self._keys[column.name]

    def _group_means(self, column: Measured) -> list[np.ndarray]:
        """The mean of the other rows of each row's level, since trees split many levels badly."""
        values, means = np.nan_to_num(column.scaled).clip(-5, 5), []
        for words in self.table.words.values():
            codes = words.levels.codes
            if len(words.levels.keys) > 5 and words.levels.repeated_share > 0.5:
                others = np.bincount(codes)[codes] - 1
                means.append(
                    ((np.bincount(codes, values)[codes] - values) / others.clip(1)).round(1)
                )
        return means

    @cached_property
    def _features(self) -> dict[str, np.ndarray]:
        return {
            name: np.nan_to_num(column.scaled, nan=-9)
            if isinstance(column, Measured)
            else column.levels.codes
            for name, column in self.table.columns.items()
            if column.kind != "constant"
            and (isinstance(column, Measured) or column.levels.repeated_share > 0.5)
        }

    def _predicted(self, column: Column, as_levels: bool = False) -> tuple[np.ndarray, float]:
        """Predictions and the reach of their errors; or votes, and their accuracy beyond chance."""
        if (column.name, as_levels) in self._predictions:
            return self._predictions[column.name, as_levels]
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        others = [each for name, each in self._features.items() if name != column.name]
        X = np.column_stack(others or [np.zeros(self.table.n_rows)])
        settings = {"n_estimators": 16, "bootstrap": True, "oob_score": True, "random_state": 0}
        settings |= {"max_features": min(X.shape[1], 8), "max_samples": min(len(X), 3000)}
        with warnings.catch_warnings(action="ignore"):
            if isinstance(column, Measured) and not as_levels:
                X = np.column_stack([X, *self._group_means(column)])
                forest = ExtraTreesRegressor(min_samples_leaf=2, **settings)
                predicted = forest.fit(X, np.nan_to_num(column.scaled)).oob_prediction_
                bulk, tail = np.nanquantile(np.abs(column.scaled - predicted), [0.95, 0.995])
                found = predicted, float(max(2 * bulk, tail))
            else:
                codes = column.levels.codes
                votes = ExtraTreesClassifier(**settings).fit(X, codes).oob_decision_function_
                wrong, by_chance = (
                    np.mean(votes.argmax(axis=1) != codes),
                    1 - np.bincount(codes).max() / len(X),
                )
                found = (
                    votes.astype(np.float16),
                    float(1 - wrong / max(min(2 * by_chance, 1), 1e-9)),
                )
        self._predictions[column.name, as_levels] = found
        return found


def _settles(key: np.ndarray, codes: np.ndarray, row: int, other_row: int) -> bool:
    """Whether the level of `other_row` would be the only one of its kind in the group of `row`."""
    fellows = codes[key == key[row]]
    expected = len(fellows) * np.mean(codes == codes[other_row])
    is_plain = len(fellows) >= 5 and (fellows == codes[row]).all()
    return bool(
        codes[other_row] not in fellows
        and key[other_row] != key[row]
        and (is_plain or expected > 15)
    )
