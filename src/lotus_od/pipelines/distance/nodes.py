from collections.abc import Mapping, Sequence

import pandas as pd

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.knowledge import KnowledgeBase
from lotus_od.selection import distances_for, measure_distances
from lotus_od.similarity.signature import Signature


def table_distances(
    sketches: Mapping[str, Signature], knowledge: KnowledgeBase, method: str
) -> pd.DataFrame:
    """Low-rank Gromov-Wasserstein costs to the known tables, nearest first."""
    [(table, signature)] = sketches.items()
    distances = pd.DataFrame(distances_for(signature, knowledge, method)).assign(table=table)
    return distances.sort_values(["debiased", "shell_cost"], kind="stable")


def corpus_distances(corpus: Sequence[LabelledTable], knowledge: KnowledgeBase) -> pd.DataFrame:
    """The same costs between all labelled tables, under each feature map."""
    known = knowledge.select([table.name for table in corpus])
    return pd.DataFrame(
        {"feature_map": feature_map, "table": table.name, **vars(distance)}
        for table in known
        for feature_map in table.sketches
        for distance in measure_distances(table.signature, known, feature_map)
    )
