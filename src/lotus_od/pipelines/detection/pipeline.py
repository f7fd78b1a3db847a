from kedro.pipeline import Node, Pipeline

from lotus_od.pipelines.detection import nodes
from lotus_od.pipelines.featurization.pipeline import sampling
from lotus_od.pipelines.groups import group
from lotus_od.report import report_page
from lotus_od.report.terminal import summary


def create_pipeline() -> Pipeline:
    to_choose = ["table_distances", "table_sample", "knowledge", "params:method"]
    to_fit = ["table", "table_sample", "recommendation", "knowledge", "settings"]
    return sampling() + group(
        "detection",
        [
            Node(nodes.choose, to_choose, "recommendation", name="recommend_detectors"),
            Node(
                nodes.fit_and_score,
                [*to_fit, "params:label", "verdicts"],
                ["results", "model"],
                name="fit_and_score",
            ),
            *publishing(),
        ],
    )


def publishing() -> list[Node]:
    return [
        Node(nodes.publish, "results", ["scores", "findings", "summary"], name="explain_rows"),
        Node(report_page, "results", "report", name="write_report"),
        Node(summary, "results", "terminal_summary", name="summarise"),
    ]
