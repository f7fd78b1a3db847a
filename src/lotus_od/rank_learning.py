"""Learning the ranker from labelled tables."""

from functools import partial

from lotus_od.compute import Workers, run_tasks
from lotus_od.corpus.held_out import is_held_out
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.suites import Suites
from lotus_od.detectors.members import Reference
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.model.ensemble import Ensemble
from lotus_od.model.ranking import RowFeatures
from lotus_od.selection import Recommendation
from lotus_od.weighing.ranker import Examples, Ranker

# The default's detectors are trimmed. Of the wide space, an untrimmed Mahalanobis distance adds
# most to them for its cost; further neighbour searches added nothing.
FURTHER = (PipelineSpec.of("mcd", {"scaling": "minmax", "trim": 0, "shrinkage": 0.01}),)
_MAX_ROWS = 2000


def learn_ranker(suites: Suites, detectors: Recommendation, seed: int, workers: Workers) -> Ranker:
    """From the development groups of the `suites`, as the `detectors` score them."""
    tasks = [
        (suite, table.sample(_MAX_ROWS, seed))
        for suite, tables in suites.items()
        for table in tables
        if not is_held_out(table.source_group)
    ]
    work = partial(_examples, detectors, seed)
    examples = run_tasks(work, [table for _, table in tasks], workers, "Scoring labelled tables")
    pairs = list(zip(tasks, examples, strict=True))
    by_suite = [[each for (name, _), each in pairs if name == suite] for suite in suites]
    return Ranker.fit(list(filter(None, by_suite)), RowFeatures.names(FURTHER), FURTHER)


def _examples(detectors: Recommendation, seed: int, table: LabelledTable) -> Examples:
    varying = (table.X[0] != table.X).any(axis=0)
    reference = Reference(table.X[:, varying], seed)
    _, _, oddness = Ensemble.fit(detectors, reference)
    features = RowFeatures.fit(FURTHER, reference, oddness).of(reference.rows, oddness)
    return Examples.of(table.source_group, features, table.y[reference.positions])
