import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

from lotus_od.corpus.demo import demo_corpus
from lotus_od.evaluation.methods import METHODS


@pytest.fixture
def output(demo_study):
    def find(name):
        [path] = demo_study.glob(f"data/demo/*/study/{name}/*/{name}")
        return path

    return find


def test_every_method_scores_every_table(output):
    results = pd.read_csv(output("results.csv"))
    expected = product(["group", "table"], METHODS, [table.name for table in demo_corpus()])
    assert sorted(map(tuple, results[["folds", "method", "table"]].values)) == sorted(expected)
    assert results["error"].dropna().tolist() == []
    assert results[["roc_auc", "average_precision"]].stack().between(0, 1).all()
    assert results.query("method == 'LOTUS'")["roc_auc"].mean() > 0.7


def test_the_tests_give_probabilities(output):
    rope = pd.read_csv(output("rope.csv"))
    assert set(rope["method"]) == {"LOTUS", "LOTUS (paper)"}
    assert {"IForest", "MetaOD (retrained)", "ADEngine.detect"} <= set(rope["other"])
    probabilities = rope[["p_method", "p_rope", "p_other"]].to_numpy()
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=0.002)


@pytest.mark.parametrize(
    ("name", "may_be_empty"),
    [
        ("roc_auc", []),
        ("average_precision", []),
        ("cpu_seconds", []),
        ("summary", ["f1", "precision"]),
        ("planted_summary", ["right_cell"]),
        ("planted_kinds", []),
        ("stability", []),
        ("shaped_noise", []),
        ("neighbours", []),
        ("many_neighbours", []),
        ("recognition", []),
        ("solvers", ["rank", "error"]),
        ("searches", []),
        ("noise", []),
        ("review_summary", []),
        ("halves_summary", []),
        ("clean_fit", []),
    ],
)
def test_no_figure_is_missing(output, name, may_be_empty):
    table = pd.read_csv(output(f"{name}.csv")).drop(columns=may_be_empty)
    assert len(table) > 0
    assert table.columns[table.isna().any()].tolist() == []


def test_the_page_is_self_contained(output, browser):
    page = output("study.html")
    assert not re.search(r"\bnan\b", re.sub(r'src="data:[^"]*"', "", page.read_text()), re.I)
    with browser.new_context(offline=True) as context:
        tab, requests = context.new_page(), []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(page.as_uri())
        widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert requests == [page.as_uri()]
    assert len(widths) == len(list(page.parents[2].glob("*.png"))) > 0
    assert all(widths)
