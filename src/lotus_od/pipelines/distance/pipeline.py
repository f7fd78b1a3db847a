from kedro.pipeline import Node, Pipeline

from lotus_od.pipelines.distance import nodes
from lotus_od.pipelines.groups import group


def create_pipeline() -> Pipeline:
    inputs = ["table_sketches", "knowledge", "params:method"]
    return group(
        "distance",
        [Node(nodes.table_distances, inputs, "table_distances", name="gw_lr_to_known_tables")],
    )


def within_corpus() -> Pipeline:
    inputs = ["corpus", "knowledge_base"]
    return group(
        "distance",
        [Node(nodes.corpus_distances, inputs, "corpus_distances", name="gw_lr_within_corpus")],
    )
