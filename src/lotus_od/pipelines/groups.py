"""The boxes that kedro-viz folds nodes into."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline


def group(name: str, parts: Iterable[Node | Pipeline]) -> Pipeline:
    """Nodes in the namespace `name`. Their datasets and parameters keep their names."""
    return Pipeline(parts, namespace=name, prefix_datasets_with_namespace=False)
