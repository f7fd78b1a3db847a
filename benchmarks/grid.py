"""The paper's 302 configurations with shared work, beside a loop that fits each in PyOD.

Both sides run on one thread and are timed in processor seconds, after a warm-up.
"""

from collections.abc import Callable
from importlib import import_module
from time import process_time
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lotus_od.detectors.scoring import score_batch
from lotus_od.detectors.spaces import PAPER, grid
from lotus_od.detectors.spec import PipelineSpec

ROWS, COLUMNS, SEED = 1000, 10, 0
Scores = list[Any]


def measure() -> list[dict[str, Any]]:
    """Time both, and fail unless every configuration has the same scores on both sides."""
    X = np.random.default_rng(SEED).lognormal(sigma=0.5, size=(ROWS, COLUMNS))
    specs = grid(PAPER)
    one_of_each = [grid({name: settings})[0] for name, settings in PAPER.items()]
    for score in (_shared, _pyod_loop):
        score(one_of_each, X[:50])
    ours, lotus_seconds = _timed(_shared, specs, X)
    theirs, peer_seconds = _timed(_pyod_loop, specs, X)
    for spec, actual, expected in zip(specs, ours, theirs, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9, err_msg=spec.key)
    return [
        {
            "case": f"{len(specs)} configurations on {ROWS:,} x {COLUMNS}",
            "lotus_seconds": lotus_seconds,
            "peer": "PyOD loop",
            "peer_seconds": peer_seconds,
        }
    ]


def _shared(specs: list[PipelineSpec], X: np.ndarray) -> Scores:
    return [scores for _, scores in score_batch(specs, X, SEED)]


def _pyod_loop(specs: list[PipelineSpec], X: np.ndarray) -> Scores:
    scores = []
    for spec in specs:
        detector = getattr(import_module(f"pyod.models.{spec.detector.lower()}"), spec.detector)
        seeded = {"random_state": SEED} if spec.detector in ("IForest", "LODA") else {}
        scores.append(detector(**spec.params, **seeded).fit(X).decision_scores_)
    return scores


def _timed(score: Callable[..., Scores], *args: Any) -> tuple[Scores, float]:
    with threadpool_limits(1):
        started = process_time()
        return score(*args), process_time() - started
