"""The rules of the study: which rows a method sees, what it may know, and how it is marked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.spaces import PAPER, grid
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.errors import LotusError, require_known
from lotus_od.weighing.ranker import Ranker

if TYPE_CHECKING:
    from lotus_od.knowledge import KnowledgeBase

CHANCE = 0.5  # the ROC AUC that stands in for a failure
FOLDS = ("group", "table")


@dataclass(frozen=True)
class Protocol:
    """`folds` leave out a table's whole source "group" or, as the paper does, the "table" alone."""

    seeds: Sequence[int] = (0, 1, 2)
    max_rows: int = 10_000
    folds: Sequence[str] = FOLDS

    def __post_init__(self) -> None:
        for name in ("seeds", "folds"):
            if not isinstance(getattr(self, name), list | tuple) or not getattr(self, name):
                raise LotusError(f"The study's {name} must be a list with at least one entry.")
        if type(self.max_rows) is not int or self.max_rows < 2:
            raise LotusError(f"max_rows must be a whole number from 2 up, not {self.max_rows!r}.")
        for folds in self.folds:
            require_known("kind of folds", folds, FOLDS)

    def seed_needed(self, table: LabelledTable, seed: int, deterministic: bool) -> int:
        """The first seed where `seed` would only shuffle the rows of a deterministic method."""
        return self.seeds[0] if deterministic and len(table.y) <= self.max_rows else seed


@dataclass(frozen=True, eq=False)
class Fold:
    """What a method may know about the `table` that it scores, beyond its rows.

    `meta_features` are MetaOD's, by table; they involve no labels.
    """

    table: str
    knowledge: "KnowledgeBase"
    meta_features: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Detection:
    """A score for each row, higher for odder, with 0/1 labels if the method has a threshold."""

    scores: np.ndarray
    labels: np.ndarray | None = None
    pipeline: str = ""


@dataclass(frozen=True)
class Method:
    """A competitor. `run(X, fold, seed)` scores the rows, or names one of the paper's pipelines.

    Its results are kept under its name, the rows, the seed and `depends_on(fold)`, which must
    cover whatever else can change them.
    """

    run: Callable[[np.ndarray, Fold, int], Detection | PipelineSpec]
    depends_on: Callable[[Fold], Any]
    deterministic: bool = False
    first_seed_only: bool = False
    needs_meta_features: bool = False
    sees_labels: bool = False  # a ceiling for reference: nothing is left out of its fold


def leave_out(knowledge: "KnowledgeBase", table: LabelledTable, folds: str) -> "KnowledgeBase":
    """`knowledge` without what a method scored on `table` may not see."""
    if table.source_group in knowledge.ranker.groups:
        knowledge = knowledge.with_ranker(Ranker())
    if folds == "table":
        names = [known.name for known in knowledge.tables if known.name == table.name]
        return knowledge.without_tables(*names)
    groups = {
        known.source_group
        for known in knowledge.tables
        if known.source_group == table.source_group or known.name == table.name
    }
    return knowledge.without(*groups)


def mark(detection: Detection, y: np.ndarray) -> dict[str, Any]:
    """The metrics of a detection. Scores that are not all finite are a failure."""
    from sklearn.metrics import average_precision_score, f1_score, precision_score, roc_auc_score

    if invalid := np.count_nonzero(~np.isfinite(detection.scores)):
        raise LotusError(f"{invalid} of {len(y)} scores are NaN or infinite.")
    return {
        "roc_auc": float(roc_auc_score(y, detection.scores)),
        "average_precision": float(average_precision_score(y, detection.scores)),
        "f1": np.nan if detection.labels is None else float(f1_score(y, detection.labels)),
        "precision": np.nan
        if detection.labels is None
        else float(precision_score(y, detection.labels, zero_division=np.nan)),
        "pipeline": detection.pipeline,
    }


def require_full_grids(knowledge: "KnowledgeBase", tables: Sequence[LabelledTable]) -> None:
    """MetaOD and the ablations would take a pipeline that was never tried for one that failed."""
    wanted = {spec.key for spec in grid(PAPER)}
    for known in knowledge.select([table.name for table in tables]):
        if missing := wanted - set(known.pipelines):
            raise LotusError(
                f"The study needs every pipeline's score, and {known.name} lacks {len(missing)}. "
                "Run it with --env full, which searches the whole grid."
            )
