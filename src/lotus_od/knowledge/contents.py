"""What a knowledge base holds, as tables for people and other programs."""

from pathlib import Path

import numpy as np
import polars as pl

from lotus_od.errors import require_known
from lotus_od.knowledge.base import METRICS, KnowledgeBase, KnownTable
from lotus_od.storage.atomic import atomic_path
from lotus_od.tables import write_scores


def overview(knowledge: KnowledgeBase) -> pl.DataFrame:
    """A row for each table, with its best pipeline."""
    return pl.DataFrame([_describe(table) for table in knowledge.tables])


def listing(knowledge: KnowledgeBase) -> str:
    """The overview as text for a terminal."""
    whole = {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": -1, "fmt_str_lengths": 80}
    plain = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(tbl_formatting="NOTHING", **whole, **plain):  # type: ignore[arg-type]
        return f"{overview(knowledge)}\n{knowledge}"


def _describe(table: KnownTable) -> dict[str, object]:
    roc_auc = np.nan_to_num(table.results[:, 0])
    return {
        "table": table.name,
        "source_group": table.source_group,
        "features": table.signature.n_features,
        "rows_searched": table.provenance["rows_searched"],
        "incidents_kept": table.memory is not None,
        "pipelines": len(table.pipelines),
        "best_roc_auc": round(float(roc_auc.max()), 3),
        "best_pipeline": table.pipelines[roc_auc.argmax()],
    }


def evaluations(knowledge: KnowledgeBase) -> pl.DataFrame:
    """A row for each table and pipeline. A failed evaluation has no scores."""
    return pl.concat(
        pl.DataFrame(
            {"table": table.name, "source_group": table.source_group, "pipeline": table.pipelines}
            | dict(zip(METRICS, table.results.T, strict=True))
        ).fill_nan(None)
        for table in knowledge.tables
    )


def export(knowledge: KnowledgeBase, path: Path) -> None:
    """Write `evaluations` in the format of the path's suffix."""
    require_known("export format", path.suffix.lower(), (".csv", ".json", ".parquet"))
    if path.suffix.lower() == ".json":
        with atomic_path(path) as scratch:
            evaluations(knowledge).write_json(scratch)
    else:
        write_scores(path, [evaluations(knowledge)])
