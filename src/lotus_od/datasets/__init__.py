"""Kedro dataset types for LOTUS's own files."""

from lotus_od.datasets.inputs import CorpusDataset, DemoCorpusDataset, RecordsDataset, TableDataset
from lotus_od.datasets.learnt import (
    KnowledgeDataset,
    ModelDataset,
    SavedModelDataset,
    SketchesDataset,
)
from lotus_od.datasets.outputs import FigureDataset, FindingsDataset, PageDataset, ScoresDataset

__all__ = [
    "CorpusDataset",
    "DemoCorpusDataset",
    "FigureDataset",
    "FindingsDataset",
    "KnowledgeDataset",
    "ModelDataset",
    "PageDataset",
    "RecordsDataset",
    "SavedModelDataset",
    "ScoresDataset",
    "SketchesDataset",
    "TableDataset",
]
