"""A small labelled corpus that needs no download, for the demo study and for tests."""

import numpy as np

from lotus_od.corpus.labelled import LabelledTable

NORMAL_ROWS = 240
OUTLIER_SHARE = 0.08


def demo_corpus() -> list[LabelledTable]:
    """Eight tables in six source groups, from scikit-learn's bundled tables and generators."""
    from sklearn import datasets

    rng = np.random.default_rng(0)
    cells, diagnosis = datasets.load_breast_cancer(return_X_y=True)
    wines, cultivar = datasets.load_wine(return_X_y=True)
    images, digit = datasets.load_digits(return_X_y=True)
    images = images.reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16)
    blobs, _ = datasets.make_blobs(
        NORMAL_ROWS, n_features=5, cluster_std=[0.5, 1.0, 3.0], random_state=0
    )
    roll, _ = datasets.make_swiss_roll(NORMAL_ROWS, noise=0.3, random_state=0)
    factors = datasets.make_low_rank_matrix(
        NORMAL_ROWS, 8, effective_rank=2, tail_strength=0.05, random_state=0
    )
    recipes = [
        ("cancer_means", "cancer", cells[diagnosis == 1, :10], cells[diagnosis == 0, :10]),
        ("cancer_errors", "cancer", cells[diagnosis == 1, 10:20], cells[diagnosis == 0, 10:20]),
        ("wine", "wine", wines[cultivar != 0], wines[cultivar == 0]),
        ("digits_3_among_8_9", "digits", images[digit >= 8], images[digit == 3]),
        ("digits_7_among_1_4", "digits", images[np.isin(digit, (1, 4))], images[digit == 7]),
        # Shuffling each column keeps its values and breaks only the relations between columns.
        ("blobs", "blobs", blobs, rng.permuted(blobs, axis=0)),
        ("swiss_roll", "swiss_roll", roll, rng.permuted(roll, axis=0)),
        ("low_rank", "low_rank", factors, rng.permuted(factors, axis=0)),
    ]
    return [_mix(*recipe, rng) for recipe in recipes]


def _mix(
    name: str, group: str, normal: np.ndarray, odd: np.ndarray, rng: np.random.Generator
) -> LabelledTable:
    normal = rng.permutation(normal)[:NORMAL_ROWS]
    odd = rng.permutation(odd)[: round(OUTLIER_SHARE * len(normal))]
    y = np.repeat([0, 1], [len(normal), len(odd)])
    order = rng.permutation(len(y))
    return LabelledTable(name, group, np.vstack([normal, odd])[order], y[order])
