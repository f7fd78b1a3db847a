"""Kedro dataset types for LOTUS's own files."""

from lotus_od.datasets.inputs import CorpusDataset, DemoCorpusDataset, TableDataset
from lotus_od.datasets.learnt import KnowledgeDataset, ModelDataset, SketchesDataset
from lotus_od.datasets.outputs import PageDataset, ScoresDataset

__all__ = [
    "CorpusDataset",
    "DemoCorpusDataset",
    "KnowledgeDataset",
    "ModelDataset",
    "PageDataset",
    "ScoresDataset",
    "SketchesDataset",
    "TableDataset",
]
