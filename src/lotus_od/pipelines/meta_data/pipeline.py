from kedro.pipeline import Node, Pipeline

from lotus_od.corpus.suites import load_suites
from lotus_od.pipelines.featurization.nodes import corpus_matrices
from lotus_od.pipelines.featurization.pipeline import sketching
from lotus_od.pipelines.groups import group
from lotus_od.pipelines.meta_data import nodes


def create_pipeline() -> Pipeline:
    return further_suites() + group(
        "meta_data",
        [
            Node(
                nodes.find_new_tables,
                [
                    "corpus",
                    "suites",
                    "earlier_knowledge",
                    "params:search",
                    "params:corpus.keep_incidents",
                    "params:seed",
                ],
                ["assignments", "new_tables"],
                name="find_new_tables",
            ),
            Node(
                nodes.search,
                ["assignments", "params:workers", "params:cache"],
                "performance_table",
                name="gamaod_search",
            ),
            Node(corpus_matrices, "new_tables", "corpus_matrices", name="drop_labels"),
            sketching("corpus"),
            Node(
                nodes.add_tables,
                ["earlier_knowledge", "assignments", "performance_table", "corpus_sketches"],
                "known_tables",
                name="build_knowledge_base",
            ),
            Node(
                nodes.learn_ranking,
                ["known_tables", "suites", "params:seed", "params:workers"],
                "ranking_knowledge",
                name="learn_ranker",
            ),
            Node(
                nodes.learn_weigher,
                [
                    "ranking_knowledge",
                    "records",
                    "suites",
                    "params:planting",
                    "params:seed",
                    "params:workers",
                ],
                "knowledge_base",
                name="learn_weigher",
            ),
        ],
    )


def further_suites() -> Pipeline:
    """The evaluation needs these tables too, and they are never stored."""
    return group("meta_data", [Node(load_suites, "params:suites", "suites", name="load_suites")])


def download_pipeline() -> Pipeline:
    """The only step that uses the network."""
    return Pipeline(
        [
            Node(
                nodes.download,
                ["params:corpus.folder", "params:suites.macrodata"],
                "downloaded",
                name="download_tables",
            )
        ]
    )
