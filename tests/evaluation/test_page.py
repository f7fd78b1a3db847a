import re
from dataclasses import asdict
from io import BytesIO
from itertools import product

import numpy as np
import pandas as pd
import pytest

from lotus_od.evaluation import figures, summaries
from lotus_od.evaluation.page import study_page
from lotus_od.evaluation.trials import Result
from lotus_od.pipelines.evaluation.pipeline import ON_THE_PAGE


def results(methods, tables=("a", "b", "c")):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        asdict(Result("group", method, table, table, 0, 0, 0.1, rng.random(), rng.random()))
        for method, table in product(methods, tables)
    )


def labels(figure):
    figure.savefig(BytesIO())
    return " ".join(text.get_text() for ax in figure.axes for text in (ax.title, *ax.texts))


@pytest.mark.parametrize("methods", [["IForest"], ["LOTUS"], ["LOTUS", "KNN"]])
def test_figures_draw_whichever_methods_were_run(methods):
    runs = results(methods)
    for figure in (figures.simplexes(runs, "LOTUS", 50), figures.critical_difference_diagram(runs)):
        assert ("KNN" in labels(figure)) == ("KNN" in methods)


def test_twin_tables_do_not_flatten_the_heat_map():
    places = {"a": 0, "twin of a": 0, "b": 10, "c": 100}
    distances = pd.DataFrame(
        [("ica", x, y, abs(places[x] - places[y])) for x, y in product(places, repeat=2)],
        columns=["feature_map", "table", "other", "debiased"],
    )
    (image,) = figures.distance_heat_map(distances).axes[0].images
    assert image.get_clim() == pytest.approx((10, 100))


def test_the_page_needs_no_other_file_and_keeps_names_as_text():
    runs = results(["LOTUS"], ["<script>alert(1)</script>"])
    outputs = dict.fromkeys(ON_THE_PAGE, summaries.per_table(runs, "roc_auc")) | {"results": runs}
    outputs |= {name: b"png" for name in ON_THE_PAGE if re.search("figure|simplex|critical", name)}
    page = study_page(outputs)
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(data:|.)', page)) == {"data:", "#"}
