from kedro.pipeline import Node, Pipeline

from lotus_od.pipelines.detection.pipeline import publishing
from lotus_od.pipelines.featurization.pipeline import reading
from lotus_od.pipelines.groups import group
from lotus_od.pipelines.scoring import nodes


def create_pipeline() -> Pipeline:
    inputs = ["saved_model", "table", "params:label", "params:decimal", "params:date_order"]
    return reading() + group(
        "scoring",
        [
            Node(nodes.compare_and_score, inputs, "results", name="compare_and_score"),
            Node(nodes.stops, ["results", "params:gate"], "is_stopped", name="check_gate"),
            *publishing(),
        ],
    )
