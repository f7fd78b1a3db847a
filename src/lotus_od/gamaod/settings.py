"""What to search, how, and for how long."""

from dataclasses import dataclass
from math import inf
from numbers import Integral, Real

from lotus_od.detectors.spaces import SPACES, grid
from lotus_od.detectors.spec import MAX_ROWS, PipelineSpec
from lotus_od.errors import LotusError, require_known

SEARCHES = ("evolution", "random", "asha", "grid")
METRICS = ("roc_auc", "average_precision")
DEFAULT_EVALUATIONS = 100
ASHA_REDUCTION = 3  # A third of each rung goes on to the next, which has three times the rows.


@dataclass(frozen=True)
class SearchSettings:
    """The settings of a search. Budgets apply to each table, and the first to run out ends it.

    With neither budget, the grid runs to its end and the others make 100 evaluations. `timeout`
    bounds one evaluation, in seconds. `seed` drives the sample of at most `max_rows` rows, the
    search and the detectors.
    """

    search: str = "evolution"
    spaces: tuple[str, ...] = ("paper",)
    metric: str = "roc_auc"
    max_evaluations: int | None = None
    max_seconds: float | None = None
    timeout: float = 300.0
    max_rows: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        require_known("search", self.search, SEARCHES)
        require_known("metric", self.metric, METRICS)
        if not isinstance(self.spaces, tuple | list) or not self.spaces:
            raise LotusError(f"spaces must be a list such as ['paper'], not {self.spaces!r}.")
        object.__setattr__(self, "spaces", tuple(self.spaces))  # YAML gives a list.
        for space in self.spaces:
            require_known("search space", space, list(SPACES))
        if self.max_evaluations is not None:
            _require_whole("max_evaluations", self.max_evaluations, 1, 10**9)
        if self.max_seconds is not None:
            _require_seconds("max_seconds", self.max_seconds)
        _require_seconds("timeout", self.timeout)
        _require_whole("max_rows", self.max_rows, 10, MAX_ROWS)
        _require_whole("The seed", self.seed, 0, 2**32 - 1)

    @property
    def pipelines(self) -> list[PipelineSpec]:
        """Every pipeline of the chosen spaces, once."""
        return list(dict.fromkeys(spec for name in self.spaces for spec in grid(SPACES[name])))

    @property
    def evaluation_budget(self) -> float:
        if self.max_evaluations is not None:
            return self.max_evaluations
        return inf if self.search == "grid" or self.max_seconds else DEFAULT_EVALUATIONS


def _require_whole(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise LotusError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


def _require_seconds(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1e9:
        raise LotusError(f"{name} must be a positive, finite number of seconds, not {value!r}.")
