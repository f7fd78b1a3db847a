"""Outlier tasks made from classification tables."""

from pathlib import Path

import numpy as np

from lotus_od.corpus.folder import checked_table, read_arrays
from lotus_od.corpus.labelled import LabelledTable

OUTLIER_SHARE = 0.05


def load_class_tasks(folder: Path | str) -> list[LabelledTable]:
    """For each .npz file, its largest class plus 5% of outliers drawn from the other classes."""
    tasks = []
    for name, group, X, classes in read_arrays(folder):
        values, counts = np.unique(classes, return_counts=True)
        is_outlier = classes != values[counts.argmax()]
        wanted = max(1, round(counts.max() * OUTLIER_SHARE / (1 - OUTLIER_SHARE)))
        drawn = np.random.default_rng(0).permutation(np.flatnonzero(is_outlier))[:wanted]
        rows = np.concatenate([np.flatnonzero(~is_outlier), drawn])
        tasks.append(checked_table(name, group, X[rows], is_outlier[rows]))
    return tasks
