from dataclasses import asdict

import baycomp
import numpy as np
import pandas as pd
import pytest

from lotus_od.errors import LotusError
from lotus_od.evaluation import statistics, suites, summaries
from lotus_od.evaluation.published import printed
from lotus_od.evaluation.trials import Result


def results(roc_auc, tables=None, groups=None):
    return pd.DataFrame(
        asdict(
            Result(
                "group",
                method,
                tables[i] if tables else f"t{i}",
                groups[i] if groups else f"g{i}",
                *(0, 0, 0.1, value, value / 2),
            )
        )
        for method, values in roc_auc.items()
        for i, value in enumerate(values)
    )


def test_a_failure_is_shown_and_counts_as_chance():
    runs = results({"LOTUS": [0.9, 0.7], "ABOD": [0.8, np.nan]})
    assert summaries.per_table(runs, "roc_auc")["ABOD"].tolist() == ["0.8000", "failed"]
    abod = summaries.summary(runs).set_index("method").loc["ABOD"]
    assert (abod.roc_auc, abod.average_precision) == pytest.approx((0.65, 0.25))
    assert (abod.tables, abod.failed_tables) == (2, 1)


def test_a_group_weighs_as_one_table():
    runs = results({"LOTUS": [0.9, 0.9, 0.6]}, groups=["a", "a", "b"])
    (row,) = summaries.summary(runs).itertuples()
    assert (row.roc_auc, row.roc_auc_by_group) == pytest.approx((0.8, 0.75))


def test_the_rope_table_is_baycomps_and_faces_the_right_way():
    base = np.linspace(0.6, 0.8, 20)
    noisy = base + np.random.default_rng(0).normal(0, 0.03, 20)
    flaky = np.where(np.arange(20) < 14, np.nan, base + 0.1)
    others = {"worse": base - 0.05, "same": base + 0.002, "noisy": noisy, "flaky": flaky}
    ceiling = {"Best per table (sees labels)": base + 0.1}
    tables = [f"t{i:02}" for i in range(20)]

    rope = statistics.rope_table(results({"LOTUS": base} | others | ceiling, tables), 2000)

    rope = rope.set_index("other")
    assert list(rope.index) == list(others)
    assert rope.p_method["worse"] > 0.99
    assert rope.p_rope["same"] > 0.99
    expected = baycomp.two_on_multiple(base, noisy, rope=0.01, nsamples=2000, random_state=0)
    assert tuple(rope.loc["noisy", ["p_method", "p_rope", "p_other"]]) == expected
    assert rope.failed_tables["flaky"] == 14
    assert rope.p_method["flaky"] > 0.9 > 0.1 > rope.p_method_without_failures["flaky"]


def test_nan_never_reaches_the_test():
    with pytest.raises(LotusError, match="every table"):
        statistics.signed_rank(pd.Series([0.5, np.nan]), pd.Series([0.5, 0.6]), 10)


def test_ranks_and_the_critical_difference_match_demsars_example():
    assert statistics.critical_difference(4, 14) == pytest.approx(1.25, abs=0.01)
    ranks = statistics.mean_ranks(pd.DataFrame({"a": [0.9, 0.7], "b": [0.8, 0.7]}))
    assert ranks.tolist() == [1.25, 1.75]


def test_our_columns_are_matched_with_the_papers():
    paper = printed("roc_auc")
    assert paper.shape == (46, 9)
    assert paper["MetaOD"].count() == 42
    ours = {"IForest": paper["IForest"] - 0.01, "LOTUS (paper)": 1 - paper["LOTUS"]}
    pairs = summaries.beside_paper(results(ours, list(paper.index)))
    agreement = summaries.agreement_with_paper(pairs).set_index("method")
    assert agreement["correlation"].to_dict() == pytest.approx({"IForest": 1, "LOTUS (paper)": -1})
    assert agreement.at["LOTUS (paper)", "printed"] == pytest.approx(0.88, abs=0.01)


def test_a_lead_has_its_standard_error_over_groups():
    runs = results({"LOTUS": [0.9, 0.9, 0.7], "IForest": [0.6] * 3}, groups=list("aab"))
    summary = suites.summarise_suites(runs.assign(suite="rare")).set_index("method")
    lead = summary.loc["IForest", ["roc_auc_lead", "roc_auc_lead_error"]].tolist()
    assert lead == pytest.approx([0.2, 0.1])


def test_each_source_group_weighs_one_in_a_mean_and_its_error():
    assert statistics.mean_over_groups([1, 1, 1, 3], list("aaab")) == pytest.approx((2, 1))
