"""The study's figures. None of them touches pyplot's global state."""

from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lotus_od.errors import require_extra
from lotus_od.evaluation import statistics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, GREY, BLUE = "#222222", "#8a8a8a", "#1f5fa8"
# Where the draws for (first better, rope, second better) pull a point of the simplex.
CORNERS = np.array([[0, 0], [0.5, np.sqrt(3) / 2], [1, 0]])
SIMPLEX_COLUMNS = 5


def simplexes(results: pd.DataFrame, method: str, draws: int) -> "Figure":
    """The paper's Figures 3 and 5: the signed-rank posterior of `method` against each other."""
    folds = results["folds"].iloc[0]
    roc_auc = statistics.contest(results, folds)
    others = [name for name in roc_auc if name != method] if method in roc_auc else []
    rows = max(1, ceil(len(others) / SIMPLEX_COLUMNS))
    title = f"{method} against each method: rope 0.01, leaving one {folds} out"
    figure, axes = _canvas(title, (14, 0.5 + 2.7 * rows), rows, SIMPLEX_COLUMNS)
    for ax in axes:
        ax.set_axis_off()
    for ax, other in zip(axes, others, strict=False):
        _simplex(ax, statistics.signed_rank(roc_auc[method], roc_auc[other], draws), method)
        ax.set_title(other, fontsize=11, fontweight="bold")
    return figure


def _simplex(ax: Any, posterior: statistics.Posterior, method: str) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    ax.fill(*CORNERS.T, fill=False, edgecolor=GREY)
    for middle in (CORNERS + np.roll(CORNERS, 1, axis=0)) / 2:
        ax.plot(*np.transpose([CORNERS.mean(axis=0), middle]), color=GREY, linewidth=0.7)
    shades = ListedColormap(colormaps["Blues"](np.linspace(0.3, 1, 64)))
    points = posterior.draws @ CORNERS
    ax.hexbin(*points.T, gridsize=40, extent=(0, 1, 0, 1), mincnt=1, cmap=shades, linewidths=0.1)
    first, rope, second = posterior.probabilities
    ax.text(0.05, -0.05, f"p({method})\n{first:.3f}", ha="center", va="top", fontsize=9)
    ax.text(0.5, 0.9, f"p(rope) {rope:.3f}", ha="center", va="bottom", fontsize=9)
    ax.text(0.95, -0.05, f"p(other)\n{second:.3f}", ha="center", va="top", fontsize=9)
    ax.set(xlim=(-0.25, 1.25), ylim=(-0.25, 1), aspect="equal")


def calibration_curves(calibration: pd.DataFrame) -> "Figure":
    """On the diagonal, a finding's probability means what it says."""
    figure, [ax] = _canvas("Calibration of the findings", (5.5, 5), 1, 1)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for tables, bins in calibration[calibration["findings"] >= 10].groupby("tables"):
        ax.plot(bins["probability"], bins["planted"], marker="o", label=f"{tables} tables")
        ax.legend(frameon=False)
    ax.set(xlabel="Probability of the finding", ylabel="Share that were planted errors")
    return figure


def critical_difference_diagram(results: pd.DataFrame) -> "Figure":
    """The paper's Figure 4. A bar joins methods that Nemenyi's test cannot tell apart."""
    require_extra("scikit_posthocs", "study")
    import scikit_posthocs

    folds = results["folds"].iloc[0]
    roc_auc = statistics.contest(results, folds)
    ranks = statistics.mean_ranks(roc_auc)
    gap = statistics.critical_difference(len(ranks), len(roc_auc))
    title = (
        f"Mean rank by ROC AUC on {len(roc_auc)} tables, leaving one {folds} out (lower is better)"
        f"\nA bar joins methods within the critical difference, {gap:.2f}"
    )
    figure, (ax,) = _canvas(title, (12, 2.5 + 0.17 * len(ranks)))
    if len(ranks) < 2:
        ax.set_axis_off()
        figure.suptitle("One method has no rank")
        return figure
    scikit_posthocs.critical_difference_diagram(
        ranks,
        scikit_posthocs.posthoc_nemenyi_friedman(roc_auc.reset_index(drop=True)),
        alpha=statistics.ALPHA,
        ax=ax,
        label_fmt_left="{label} ({rank:.1f})  ",
        label_fmt_right="  ({rank:.1f}) {label}",
        color_palette={name: BLUE if name.startswith("LOTUS") else "#666666" for name in roc_auc},
        elbow_props={"linewidth": 0.9},
    )
    return figure


def distance_heat_map(distances: pd.DataFrame, feature_map: str = "ica") -> "Figure":
    """Debiased transport costs between the tables, with similar tables side by side."""
    from matplotlib.colors import LogNorm
    from scipy.cluster.hierarchy import leaves_list, linkage

    chosen = distances[distances["feature_map"] == feature_map]
    costs = chosen.pivot(index="table", columns="other", values="debiased")
    pairs = np.log1p(costs.fillna(0).to_numpy()[np.triu_indices(len(costs), k=1)])
    order = costs.index[leaves_list(linkage(pairs, "average", optimal_ordering=True))]
    shown = np.ma.masked_array(costs.loc[order, order], mask=np.eye(len(order), dtype=bool))
    # Two tables with the same rows are at zero, which a logarithmic scale cannot hold.
    floor = 1e-9 + np.quantile(shown.compressed()[shown.compressed() > 0], 0.01)
    side = 4.5 + 0.15 * len(order)
    figure, (ax,) = _canvas(f"Distances between tables ({feature_map})", (side + 1, side))
    image = ax.imshow(shown.clip(floor), norm=LogNorm(), cmap="viridis")
    ax.set_xticks(range(len(order)), order, rotation=90, fontsize=8, parse_math=False)
    ax.set_yticks(range(len(order)), order, fontsize=8, parse_math=False)
    figure.colorbar(image, shrink=0.7, extend="min", label="Debiased GW-LR cost")
    return figure


def neighbour_curves(ablation: pd.DataFrame) -> "Figure":
    """ROC AUC against the number of neighbours, for each space, feature map and distance."""
    spaces = ablation.groupby("space", sort=False)
    title = "The best pipeline over the nearest tables (looked up, leaving one group out)"
    figure, axes = _canvas(title, (12, 4.5), 1, spaces.ngroups, sharey=True)
    colours = {name: f"C{i}" for i, name in enumerate(ablation["feature_map"].unique())}
    for ax, (space, rows) in zip(axes, spaces, strict=True):
        for (feature_map, distance), line in rows.groupby(["feature_map", "distance"], sort=False):
            style = {"color": colours[feature_map], "label": f"{feature_map}, {distance}"}
            if distance == "random":
                style = {"color": INK, "label": "random neighbours"}
            dashes = "o--" if distance == "raw" else "o-"
            ax.plot(line["neighbours"], line["roc_auc"], dashes, markersize=4, **style)
        _log_ticks(ax, rows["neighbours"])
        ax.set(title=f"Search space: {space}", xlabel="Neighbours")
    axes[0].set_ylabel("Mean ROC AUC")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def rank_curves(ablation: pd.DataFrame) -> "Figure":
    """The price and the benefit of GW-LR's rank, beside the two reference solvers."""
    title = "GW-LR's rank, on small samples: the median over pairs of tables"
    figure, axes = _canvas(title, (12, 4), 1, 2)
    panels = {"cost_over_full_rank": "Cost / full-rank cost", "cpu_seconds": "CPU seconds a pair"}
    for ax, (column, label) in zip(axes, panels.items(), strict=True):
        for index, (solver, rows) in enumerate(ablation.groupby("solver", sort=False)):
            style = {"color": f"C{index}", "label": solver}
            if rows["rank"].isna().all():
                ax.axhline(rows[column].median(), linestyle="--", **style)
            else:
                ax.plot(rows.groupby("rank")[column].median(), "o-", **style)
        _log_ticks(ax, ablation["rank"].dropna())
        ax.set(xlabel="Rank", ylabel=label)
    axes[1].set_yscale("log")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def search_curves(ablation: pd.DataFrame) -> "Figure":
    """The best ROC AUC that each of GAMAOD's searches has found, against evaluations spent."""
    figure, (ax,) = _canvas("GAMAOD's searches, replayed on the performance table", (8, 4.5))
    for search, line in ablation.groupby("search", sort=False):
        ax.plot(line["evaluations"], line["best_roc_auc"], "o-", markersize=4, label=search)
    ax.axhline(ablation["grid_roc_auc"].iloc[0], color=GREY, linestyle="--", label="whole grid")
    _log_ticks(ax, ablation["evaluations"])
    ax.set(xlabel="Evaluations", ylabel="Best ROC AUC found, mean over tables")
    ax.legend(frameon=False, loc="lower right")
    return figure


def _canvas(
    title: str, size: tuple[float, float], rows: int = 1, columns: int = 1, sharey: bool = False
) -> tuple["Figure", list[Any]]:
    require_extra("matplotlib", "study")
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    figure = Figure(figsize=size, dpi=120, layout=ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.1))
    figure.suptitle(title, color=INK)
    return figure, list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)


def _log_ticks(ax: Any, values: pd.Series) -> None:
    ticks = sorted(int(value) for value in values.unique())
    ax.set_xscale("log")
    ax.set_xticks(ticks, map(str, ticks))
    ax.set_xticks([], minor=True)
    ax.grid(alpha=0.25)
