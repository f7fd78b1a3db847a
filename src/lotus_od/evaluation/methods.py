"""Every method of the study. To add one, write its function and give it a line here."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from lotus_od.compute import source_hash
from lotus_od.errors import require_known
from lotus_od.evaluation import baselines, learners
from lotus_od.evaluation.ablations import parts
from lotus_od.evaluation.baselines import pyod_version
from lotus_od.evaluation.learners import lotus_inputs, reference_inputs
from lotus_od.evaluation.protocol import Fold, Method

LOTUS = "LOTUS"
PAPER_RULE = "LOTUS (paper)"
META_OD = "MetaOD (retrained)"


def _part_inputs(fold: Fold) -> Any:
    return lotus_inputs(fold), source_hash("evaluation/ablations/parts.py")


def _pyod(name: str, **traits: bool) -> Method:
    return Method(partial(baselines.pyod_default, name), pyod_version, **traits)


METHODS = {
    LOTUS: Method(learners.lotus, lotus_inputs),
    PAPER_RULE: Method(learners.paper_rule, lotus_inputs),
    "IForest": _pyod("IForest"),
    "ABOD": _pyod("ABOD", deterministic=True),
    "OCSVM": _pyod("OCSVM", deterministic=True, first_seed_only=True),
    "LODA": _pyod("LODA"),
    "KNN": _pyod("KNN", deterministic=True),
    "HBOS": _pyod("HBOS", deterministic=True),
    "COF": _pyod("COF", deterministic=True, first_seed_only=True),
    "LOF": _pyod("LOF", deterministic=True),
    "ECOD": _pyod("ECOD", deterministic=True),
    "ADEngine.detect": Method(baselines.engine_detect, pyod_version),
    "ADEngine.investigate": Method(baselines.engine_investigate, pyod_version),
    META_OD: Method(
        learners.retrained_meta_od, learners.meta_od_depends_on, needs_meta_features=True
    ),
    "MetaOD (retrained, mended)": Method(
        partial(learners.retrained_meta_od, separate_target=True),
        learners.meta_od_depends_on,
        needs_meta_features=True,
        first_seed_only=True,
    ),
    **{
        f"LOTUS without {part}": Method(partial(parts.without, part), _part_inputs)
        for part in parts.PARTS
    },
    "Best single candidate": Method(parts.best_single_candidate, _part_inputs),
    "Best on average": Method(learners.best_on_average, reference_inputs),
    "Random neighbour": Method(learners.random_neighbour, reference_inputs),
    "Best per table (sees labels)": Method(
        learners.best_per_table, reference_inputs, sees_labels=True
    ),
}


def select(names: Sequence[str] | None) -> dict[str, Method]:
    """The named methods, or all of them."""
    for name in names or ():
        require_known("method", name, METHODS)
    return {name: METHODS[name] for name in names or METHODS}
