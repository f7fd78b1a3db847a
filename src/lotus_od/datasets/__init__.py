"""Kedro dataset types for LOTUS's own files."""

from lotus_od.datasets.inputs import CorpusDataset, DemoCorpusDataset, TableDataset
from lotus_od.datasets.learnt import KnowledgeDataset, ModelDataset, SketchesDataset
from lotus_od.datasets.outputs import FigureDataset, PageDataset, ScoresDataset

__all__ = [
    "CorpusDataset",
    "DemoCorpusDataset",
    "FigureDataset",
    "KnowledgeDataset",
    "ModelDataset",
    "PageDataset",
    "ScoresDataset",
    "SketchesDataset",
    "TableDataset",
]
