"""The methods that learn from other tables: LOTUS, MetaOD and the reference rules."""

from importlib.metadata import version
from typing import Any

import numpy as np

import lotus_od
from lotus_od.compute import source_hash
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.evaluation import meta_od
from lotus_od.evaluation.protocol import CHANCE, Detection, Fold


def lotus_inputs(fold: Fold) -> Any:
    parts = "tables", "similarity", "detectors", "knowledge", "selection", "model"
    libraries = [version(name) for name in ("numpy", "scikit-learn", "ott-jax")]
    return (
        source_hash(
            *parts, "checks", "weighing", "recognition", "estimator.py", "evaluation/learners.py"
        ),
        libraries,
        fold.knowledge.fingerprint,
    )


def lotus(X: np.ndarray, fold: Fold, seed: int) -> Detection:
    model = lotus_od.Lotus(knowledge=fold.knowledge, random_state=seed).fit(X)
    members = " + ".join(spec.key for spec in model.recommendation_.pipelines)
    return Detection(model.decision_scores_, model.labels_, members)


def paper_rule(X: np.ndarray, fold: Fold, seed: int) -> PipelineSpec:
    """What `Lotus("paper")` recommends. Fitting it apart lets the study share and keep the fit."""
    from lotus_od.model.choice import choose_detectors
    from lotus_od.model.sample import FitSample
    from lotus_od.model.settings import Settings

    settings = Settings("paper", seed=seed)
    sample = FitSample.of(X, settings.columns, seed)
    return choose_detectors(sample, fold.knowledge, settings).pipelines[0]


def paper_performance(fold: Fold) -> tuple[list[str], list[str], np.ndarray]:
    """Tables, the paper's pipelines, and their ROC AUC with failures at chance."""
    known = fold.knowledge.performance("paper")
    roc_auc = np.nan_to_num(known.roc_auc, nan=CHANCE)
    return list(known.tables), [str(pipeline) for pipeline in known.pipelines], roc_auc


def reference_inputs(fold: Fold) -> Any:
    """What the three reference rules below depend on."""
    groups = [(table.name, table.source_group) for table in fold.knowledge.tables]
    return fold.table, paper_performance(fold), groups, source_hash("evaluation/learners.py")


def best_on_average(_: np.ndarray, fold: Fold, seed: int) -> PipelineSpec:
    tables, pipelines, roc_auc = paper_performance(fold)
    group_of = {table.name: table.source_group for table in fold.knowledge.tables}
    groups = [group_of[name] for name in tables]
    weights = [1 / groups.count(group) for group in groups]
    return PipelineSpec.from_key(pipelines[np.average(roc_auc, axis=0, weights=weights).argmax()])


def random_neighbour(_: np.ndarray, fold: Fold, seed: int) -> PipelineSpec:
    tables, pipelines, roc_auc = paper_performance(fold)
    neighbour = np.random.default_rng([seed, *fold.table.encode()]).integers(len(tables))
    return PipelineSpec.from_key(pipelines[roc_auc[neighbour].argmax()])


def best_per_table(_: np.ndarray, fold: Fold, seed: int) -> PipelineSpec:
    tables, pipelines, roc_auc = paper_performance(fold)
    return PipelineSpec.from_key(pipelines[roc_auc[tables.index(fold.table)].argmax()])


def meta_od_inputs(fold: Fold) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table's meta-features, those of the fold's tables, and their performance."""
    tables, _, roc_auc = paper_performance(fold)
    described = [row for row, name in enumerate(tables) if name in fold.meta_features]
    known = np.array([fold.meta_features[tables[row]] for row in described])
    return fold.meta_features.get(fold.table, np.empty(0)), known, roc_auc[described]


def meta_od_depends_on(fold: Fold) -> Any:
    return meta_od_inputs(fold), meta_od.code_versions()


def retrained_meta_od(
    _: np.ndarray, fold: Fold, seed: int, separate_target: bool = False
) -> PipelineSpec:
    if fold.table not in fold.meta_features:
        raise ValueError("MetaOD could not compute this table's meta-features.")
    preference = meta_od.rank_pipelines(*meta_od_inputs(fold), seed, separate_target)
    return PipelineSpec.from_key(paper_performance(fold)[1][preference.argmax()])
