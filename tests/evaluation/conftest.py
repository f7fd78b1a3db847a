import numpy as np
import pytest

from lotus_od.compute import ResultCache, Workers
from lotus_od.corpus.demo import demo_corpus
from lotus_od.evaluation.jobs import Runner
from lotus_od.knowledge import KnowledgeBase, KnownTable


@pytest.fixture
def runner(tmp_path):
    return Runner(ResultCache(tmp_path), Workers(1))


@pytest.fixture(scope="session")
def small_tables():
    """Five tables in four groups; the first two share one."""
    tables = demo_corpus()
    return [tables[at].sample(100, 0) for at in (0, 1, 2, 5, 7)]


@pytest.fixture
def made_up_knowledge():
    """Builds a knowledge base from {(table, group): {pipeline: ROC AUC}}, with no sketches."""

    def build(scores):
        return KnowledgeBase(
            KnownTable(*at, None, tuple(known), np.repeat([[*known.values()]], 3, axis=0).T, {})
            for at, known in scores.items()
        )

    return build
