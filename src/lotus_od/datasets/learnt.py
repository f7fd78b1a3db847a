"""Sketches, knowledge bases and models."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from kedro.io import DatasetError, Version
from kedro_datasets._typing import TablePreview

from lotus_od.datasets.base import LocalFile, table_preview
from lotus_od.estimator import Lotus
from lotus_od.knowledge import KnowledgeBase
from lotus_od.knowledge.base import SHIPPED
from lotus_od.knowledge.contents import overview
from lotus_od.model.file import load_model
from lotus_od.model.fitted import Model
from lotus_od.similarity.signature import Signature
from lotus_od.storage.archive import read_archive, write_archive
from lotus_od.storage.codec import decode, encode

Signatures = dict[str, Signature]


class SketchesDataset(LocalFile[Signatures, Signatures]):
    def load(self) -> Signatures:
        return read_archive(self.load_path, "sketches", {1: partial(decode, Signatures)})

    def save(self, data: Signatures) -> None:
        write_archive(self.save_path, "sketches", 1, encode(data))

    def preview(self) -> TablePreview:
        rows = [
            (name, signature.n_features, feature_map, sketch.rank, round(sketch.self_cost, 1))
            for name, signature in self.load().items()
            for feature_map, sketch in signature.sketches.items()
        ]
        header = ["table", "features", "feature_map", "rank", "cost_to_itself"]
        return table_preview(pl.DataFrame(rows, header, orient="row"))


class KnowledgeDataset(LocalFile[KnowledgeBase, KnowledgeBase]):
    """A knowledge base: a file, a folder of Kedro's versions of one, "shipped" or "empty"."""

    def __init__(
        self,
        filepath: str | None,
        if_unset: str = "shipped",
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        # Kedro has already put the project's folder before a relative path.
        named = Path(filepath).name if filepath and not Path(filepath).exists() else filepath
        self._empty = (named or if_unset) == "empty"
        path = SHIPPED if not filepath or named == "shipped" else Path(filepath)
        super().__init__(
            str(path), version or (Version(None, None) if path.is_dir() else None), metadata
        )

    def load(self) -> KnowledgeBase:
        return KnowledgeBase() if self._empty else KnowledgeBase.load(self.load_path)

    def save(self, data: KnowledgeBase) -> None:
        data.save(self.save_path)

    def preview(self) -> TablePreview:
        return table_preview(overview(self.load()))


class ModelDataset(LocalFile[Lotus, Lotus]):
    def load(self) -> Lotus:
        return Lotus.load(self.load_path)

    def save(self, data: Lotus) -> None:
        data.save(self.save_path)

    def preview(self) -> TablePreview:
        """How each column was treated."""
        rows = [(each.name, each.kind, each.why) for each in self.load().columns_]
        return table_preview(pl.DataFrame(rows, ["column", "kind", "why"], orient="row"))


class SavedModelDataset(LocalFile[None, Model]):
    """A model to score with: a file, or a folder of Kedro's versions of one."""

    def __init__(
        self,
        filepath: str | None,
        if_unset: str,
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        path = Path(filepath or if_unset)
        is_versioned = path.is_dir() or not filepath
        super().__init__(
            str(path), version or (Version(None, None) if is_versioned else None), metadata
        )

    def load(self) -> Model:
        return load_model(self.load_path)

    def save(self, data: None) -> None:
        raise DatasetError(f"{self} is an input, which is never written.")
