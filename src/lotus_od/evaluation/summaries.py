"""From the long table of results to the tables that people read."""

import pandas as pd

from lotus_od.evaluation.methods import META_OD, PAPER_RULE
from lotus_od.evaluation.protocol import CHANCE
from lotus_od.evaluation.published import printed

OUR_NAMES = {"LOTUS": PAPER_RULE, "MetaOD": META_OD}


def over_seeds(results: pd.DataFrame) -> pd.DataFrame:
    """The mean for each kind of folds, method and table. A failed run counts as chance."""
    failed = results["roc_auc"].isna()
    filled = results.assign(
        failed=failed,
        roc_auc=results["roc_auc"].fillna(CHANCE),
        average_precision=results["average_precision"].fillna(results["outlier_share"]),
    )
    has_labels = results.groupby("method")["f1"].transform("count") > 0
    filled.loc[failed & has_labels, "f1"] = 0.0
    runs = filled.groupby(["folds", "method", "table", "source_group"], sort=False)
    means = runs[
        ["roc_auc", "average_precision", "f1", "precision", "cpu_seconds", "failed"]
    ].mean()
    return means.assign(seeds=runs["seed_run"].nunique()).reset_index()


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Each method's means over the tables, best first, with its failures and seeds."""
    tables = over_seeds(results)
    keys = ["folds", "method"]
    by_group = tables.groupby([*keys, "source_group"])["roc_auc"].mean().groupby(keys).mean()
    means = tables.groupby(keys).agg(
        roc_auc=("roc_auc", "mean"),
        average_precision=("average_precision", "mean"),
        f1=("f1", "mean"),
        precision=("precision", "mean"),
        cpu_seconds=("cpu_seconds", "mean"),
        tables=("table", "size"),
        failed_tables=("failed", lambda share: int((share > 0).sum())),
        seeds=("seeds", "max"),
    )
    means.insert(1, "roc_auc_by_group", by_group)
    return means.reset_index().sort_values(["folds", "roc_auc"], ascending=[True, False])


def per_table(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Tables down, methods across, as text: "failed" where any seed's run failed."""
    tables = over_seeds(results)
    text = tables[metric].map("{:.4f}".format).mask(tables["failed"] > 0, "failed")
    wide = tables.assign(text=text).pivot(index=["folds", "table"], columns="method", values="text")
    return wide[tables["method"].unique()].rename_axis(columns=None).reset_index()


def beside_paper(results: pd.DataFrame) -> pd.DataFrame:
    """Our ROC AUC next to the paper's, under its folds where we ran them; NaN where ours failed."""
    tables = over_seeds(results)
    folds = "table" if (tables["folds"] == "table").any() else "group"
    ours = tables[tables["folds"] == folds]
    ours = ours.assign(ours=ours["roc_auc"].mask(ours["failed"] > 0))
    theirs = printed("roc_auc").rename(columns=OUR_NAMES).reset_index()
    theirs = theirs.melt("table", var_name="method", value_name="printed").dropna()
    return ours[["folds", "method", "table", "ours"]].merge(theirs, on=["method", "table"])


def agreement_with_paper(pairs: pd.DataFrame) -> pd.DataFrame:
    """For each method, both means and Pearson's r over the tables that have both figures."""
    rows = [
        (method, len(both), both["ours"].mean(), both["printed"].mean(), _pearson(both))
        for method, both in pairs.dropna().groupby("method", sort=False)
    ]
    return pd.DataFrame(rows, columns=["method", "tables", "ours", "printed", "correlation"])


def _pearson(both: pd.DataFrame) -> float:
    return both["ours"].corr(both["printed"], min_periods=3)
