from kedro.pipeline import Node, Pipeline

from lotus_od.model.settings import Settings
from lotus_od.pipelines.featurization import nodes
from lotus_od.pipelines.groups import group
from lotus_od.tables.reading.source import source_of

_SETTINGS = (
    *("method", "contamination", "n_outliers", "clean", "entity", "time", "label", "seed"),
    *("ignore", "kinds", "decimal", "date_order"),
)


def create_pipeline() -> Pipeline:
    matrices = Node(nodes.table_matrices, "table_sample", "table_matrices", name="take_matrix")
    return sampling() + group("featurization", [matrices, sketching("table")])


def reading() -> Pipeline:
    """The input may be a file, or any dataset that loads a frame. It is loaded once."""
    return group("featurization", [Node(source_of, "input_table", "table", name="open_table")])


def sampling() -> Pipeline:
    """The rows to fit on. They are the user's data, so they are drawn again and never stored."""
    settings = {name: f"params:{name}" for name in _SETTINGS}
    return reading() + group(
        "featurization",
        [
            Node(Settings.of, settings, "settings", name="check_settings"),
            Node(
                nodes.sample_table,
                ["settings", "table"],
                "table_sample",
                name="sample_and_encode",
            ),
        ],
    )


def sketching(subject: str) -> Node:
    """ICA and sketches, for the `subject` "table" or "corpus"."""
    inputs = [f"{subject}_matrices", "params:featurization", "params:seed"]
    return Node(
        nodes.sketch_tables, inputs, f"{subject}_sketches", name=f"ica_and_sketch_{subject}"
    )
