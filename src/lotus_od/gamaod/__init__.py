"""GAMAOD: the search for the pipeline that best finds a labelled table's outliers."""

from lotus_od.gamaod.collect import collect_meta_data
from lotus_od.gamaod.estimator import GamaOD
from lotus_od.gamaod.evaluation import Evaluation
from lotus_od.gamaod.search import replay_search
from lotus_od.gamaod.settings import SearchSettings

__all__ = ["Evaluation", "GamaOD", "SearchSettings", "collect_meta_data", "replay_search"]
