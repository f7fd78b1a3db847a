"""Equation 6 of the paper: spend a budget on finding a table's best pipeline."""

from collections.abc import Callable, Generator, Sequence
from math import isnan

from lotus_od.corpus.labelled import LabelledTable
from lotus_od.detectors.spec import PipelineSpec
from lotus_od.errors import require_extra
from lotus_od.gamaod.evaluation import Evaluation
from lotus_od.gamaod.evaluator import Evaluator
from lotus_od.gamaod.ledger import Ledger
from lotus_od.gamaod.settings import ASHA_REDUCTION, SearchSettings

_ASHA_RUNGS = 3
_MIN_RUNG_ROWS = 100


def search_table(sample: LabelledTable, evaluator: Evaluator) -> list[Evaluation]:
    """Search on the rows of `sample`, and return the evaluations in the order made."""
    settings = evaluator.settings
    rungs = rung_samples(sample, settings)
    return _search(
        Ledger(
            settings,
            lambda specs, rows, time_left: evaluator.evaluate(specs, rungs[rows], time_left),
            rung_rows(len(sample.y), settings),
        )
    )


def replay_search(
    score: Callable[[PipelineSpec], float], settings: SearchSettings
) -> list[Evaluation]:
    """Search a known function, such as a look-up in a finished grid; NaN counts as a failure.

    The score fills the field of `settings.metric`. ASHA gets that same score on every rung, so
    here its cheap evaluations are more reliable than real ones.
    """

    def look_up(
        specs: Sequence[PipelineSpec], rows: int, _: object
    ) -> Generator[Evaluation, None, None]:
        for spec in specs:
            value = float(score(spec))
            error = "No score." if isnan(value) else None
            yield Evaluation(spec, rows, error=error, **{settings.metric: value})

    return _search(Ledger(settings, look_up, rung_rows(settings.max_rows, settings)))


def rung_rows(n_rows: int, settings: SearchSettings) -> list[int]:
    """The sample sizes of a search, ending in `n_rows`. Only ASHA has more than one."""
    n_rungs = _ASHA_RUNGS if settings.search == "asha" else 1
    sizes = [n_rows // ASHA_REDUCTION**step for step in reversed(range(n_rungs))]
    return [min(n_rows, max(size, _MIN_RUNG_ROWS)) for size in sizes]


def rung_samples(sample: LabelledTable, settings: SearchSettings) -> dict[int, LabelledTable]:
    return {
        rows: sample if rows == len(sample.y) else sample.sample(rows, settings.seed)
        for rows in rung_rows(len(sample.y), settings)
    }


def _search(ledger: Ledger) -> list[Evaluation]:
    if ledger.settings.search == "grid":
        ledger.spend(ledger.settings.pipelines, ledger.rungs[-1])
    else:
        require_extra("gama", "search")
        from lotus_od.gamaod.gama_search import GamaSearch

        GamaSearch(ledger).run()
    return list(ledger.entries.values())
