"""The wiring of the study."""

from kedro.pipeline import Node, Pipeline

from lotus_od.evaluation import (
    analyst,
    clean_fit,
    figures,
    guard,
    halves,
    statistics,
    suites,
    summaries,
)
from lotus_od.evaluation.ablations import (
    many_neighbours,
    neighbour_counts,
    recognition,
    searches,
    solvers,
)
from lotus_od.evaluation.cells import dirty, planted, stability
from lotus_od.pipelines.evaluation import nodes
from lotus_od.pipelines.groups import group
from lotus_od.pipelines.meta_data.pipeline import further_suites

ON_THE_PAGE = (
    *("results", "summary", "roc_auc", "average_precision", "cpu_seconds", "rope"),
    *("beside_paper", "paper_agreement", "suite_summary", "noise"),
    *("neighbours", "solvers", "searches", "review_summary", "halves_summary"),
    *("many_neighbours", "recognition", "guard_summary", "clean_fit"),
    *("simplex_default", "simplex_paper", "critical_difference", "distances_figure"),
    *("neighbours_figure", "solvers_figure", "searches_figure"),
    *(
        "planted_summary",
        "planted_kinds",
        "calibration_figure",
        "dirty",
        "stability",
        "shaped_noise",
    ),
)
RULES = ["study_protocol", "study_runner"]


def create_pipeline() -> Pipeline:
    set_up = Node(
        nodes.set_up,
        [*_params("protocol", "timeout"), "params:workers", "params:cache"],
        RULES,
        name="set_up_study",
    )
    page = Node(
        nodes.write_page,
        {name: f"study_{name}" for name in ON_THE_PAGE},
        "study_page",
        name="write_study_page",
    )
    parts = [
        group("comparison", _comparison()),
        group("cells", _cells()),
        group("ablations", _ablations()),
        group("experiments", _experiments()),
    ]
    return further_suites() + group("evaluation", [set_up, *parts, page])


def _params(*names: str) -> list[str]:
    return [f"params:evaluation.{name}" for name in names]


def _comparison() -> list[Node]:
    results, with_draws = "study_results", ["study_results", *_params("posterior_draws")]
    return [
        Node(
            nodes.run_methods,
            ["corpus", "knowledge_base", *_params("methods"), *RULES],
            results,
            name="run_methods",
        ),
        Node(summaries.summary, results, "study_summary", name="summarise_methods"),
        Node(
            nodes.tabulate,
            results,
            ["study_roc_auc", "study_average_precision", "study_cpu_seconds"],
            name="tabulate_results",
        ),
        Node(summaries.beside_paper, results, "study_beside_paper", name="set_beside_paper"),
        Node(
            summaries.agreement_with_paper,
            "study_beside_paper",
            "study_paper_agreement",
            name="correlate_with_paper",
        ),
        Node(statistics.rope_table, with_draws, "study_rope", name="test_with_rope"),
        Node(
            nodes.draw_simplexes,
            with_draws,
            ["study_simplex_default", "study_simplex_paper"],
            name="draw_simplexes",
        ),
        Node(
            figures.critical_difference_diagram,
            results,
            "study_critical_difference",
            name="draw_critical_difference",
        ),
        Node(
            figures.distance_heat_map,
            "corpus_distances",
            "study_distances_figure",
            name="draw_distances",
        ),
    ]


def _cells() -> list[Node]:
    known, runner = "knowledge_base", "study_runner"
    planted_runs = ["study_planted", "study_planted_errors"]
    return [
        Node(
            planted.unseen_tables,
            ["records", known, *_params("generated_tables")],
            "study_unseen_tables",
            name="take_unseen_tables",
        ),
        Node(
            planted.find_planted,
            ["study_unseen_tables", known, *_params("protocol.seeds"), runner],
            [*planted_runs, "study_planted_findings"],
            name="find_planted_errors",
        ),
        Node(
            planted.summarise_planted,
            planted_runs,
            ["study_planted_summary", "study_planted_kinds"],
            name="summarise_planted",
        ),
        Node(
            planted.calibration,
            "study_planted_findings",
            "study_calibration",
            name="bin_probabilities",
        ),
        Node(
            figures.calibration_curves,
            "study_calibration",
            "study_calibration_figure",
            name="draw_calibration",
        ),
        Node(
            dirty.score_dirty_tables,
            [*_params("dirty"), known, runner],
            "study_dirty",
            name="score_dirty_tables",
        ),
        Node(
            stability.measure_stability,
            ["study_unseen_tables", known, runner],
            "study_stability",
            name="measure_stability",
        ),
        Node(
            stability.flag_shaped_noise,
            [known, *_params("noise.rows"), runner],
            "study_shaped_noise",
            name="flag_shaped_noise",
        ),
    ]


def _ablations() -> list[Node]:
    solver_params = _params("solvers.pairs", "solvers.rows", "solvers.ranks")
    curves = {
        "neighbours": figures.neighbour_curves,
        "solvers": figures.rank_curves,
        "searches": figures.search_curves,
    }
    return [
        Node(
            neighbour_counts.compare_neighbours,
            ["knowledge_base", "corpus_distances", *_params("neighbour_counts")],
            "study_neighbours",
            name="compare_neighbours",
        ),
        Node(
            many_neighbours.compare_many_neighbours,
            ["corpus", "suites", *_params("many_neighbour_counts"), "study_runner"],
            "study_many_neighbours",
            name="compare_many_neighbours",
        ),
        Node(
            recognition.recognise_halves,
            ["corpus", "suites", *_params("recognition_base"), "study_runner"],
            "study_recognition",
            name="recognise_halves",
        ),
        Node(
            solvers.compare_solvers,
            ["corpus", *solver_params, "study_runner"],
            "study_solvers",
            name="compare_solvers",
        ),
        Node(
            searches.compare_searches,
            ["knowledge_base", *_params("search_budgets", "protocol.seeds"), "study_runner"],
            "study_searches",
            name="compare_searches",
        ),
        *(
            Node(draw, f"study_{name}", f"study_{name}_figure", name=f"draw_{name}")
            for name, draw in curves.items()
        ),
    ]


def _experiments() -> list[Node]:
    analysts = _params("analyst.rounds", "analyst.rows_per_round", "analyst.wrong_shares")
    return [
        Node(
            suites.run_suites,
            ["suites", "knowledge_base", *RULES],
            "study_suite_results",
            name="run_suites",
        ),
        Node(
            suites.summarise_suites,
            "study_suite_results",
            "study_suite_summary",
            name="summarise_suites",
        ),
        Node(
            nodes.flag_noise,
            ["knowledge_base", *_params("noise.rows", "noise.columns"), *RULES],
            "study_noise",
            name="flag_noise",
        ),
        Node(
            nodes.simulate_analyst,
            ["corpus", "suites", "knowledge_base", *analysts, *RULES],
            "study_reviews",
            name="simulate_analyst",
        ),
        Node(
            analyst.summarise_reviews,
            "study_reviews",
            "study_review_summary",
            name="summarise_reviews",
        ),
        Node(
            guard.guard_exports,
            ["study_unseen_tables", "knowledge_base", *RULES],
            "study_guard",
            name="guard_exports",
        ),
        Node(guard.summarise_guard, "study_guard", "study_guard_summary", name="summarise_guard"),
        Node(
            clean_fit.fit_on_normal_rows,
            ["corpus", "knowledge_base", *RULES],
            "study_clean_fit",
            name="fit_on_normal_rows",
        ),
        Node(
            halves.score_other_halves,
            ["corpus", "suites", "knowledge_base", *RULES],
            "study_halves",
            name="score_half_tables",
        ),
        Node(
            halves.summarise_halves, "study_halves", "study_halves_summary", name="summarise_halves"
        ),
    ]
