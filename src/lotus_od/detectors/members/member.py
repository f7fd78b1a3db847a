"""One candidate of the wide space: trim the reference, scale the columns, detect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from lotus_od.detectors.members.families import FAMILIES
from lotus_od.detectors.members.reference import Reference
from lotus_od.detectors.members.scaling import State, apply_scaling
from lotus_od.detectors.spec import PipelineSpec

# Past this cost (in neighbour searches) a candidate is not worth evaluating on a table.
_COST_LIMIT = 2.5


@dataclass(frozen=True)
class Member:
    """A fitted candidate. It scores rows that are in the units of its reference."""

    spec: PipelineSpec
    scaling: State
    detector: State

    @classmethod
    def fit(cls, spec: PipelineSpec, reference: Reference) -> "Member":
        settings = spec.params
        trim = float(settings.pop("trim"))
        scaling = reference.scaling(str(settings.pop("scaling", "robust")), trim)
        # Each member draws its own rows, so an ensemble also averages out the sampling.
        rng = np.random.default_rng([reference.seed, crc32(spec.key.encode())])
        drawn = rng.permutation(reference.thinned(trim))[: reference.detector_rows]
        rows = apply_scaling(scaling, reference.rows[drawn])
        return cls(spec, scaling, FAMILIES[spec.detector].fit(rows, rng, **settings))

    def score(self, rows: np.ndarray) -> np.ndarray:
        return FAMILIES[self.spec.detector].score(self.detector, apply_scaling(self.scaling, rows))


def relative_cost(spec: PipelineSpec, n_features: int) -> float:
    """The time to score with a candidate, in neighbour searches.

    A formula, not a measurement, so that the same seed chooses the same members anywhere.
    """
    scaling = {"rank": 0.15, "whiten": n_features / 500}.get(str(spec.params.get("scaling")), 0)
    return FAMILIES[spec.detector].cost(n_features) + scaling


def score_members(
    specs: Iterable[PipelineSpec], X: np.ndarray, seed: int
) -> Iterator[tuple[PipelineSpec, np.ndarray | Exception]]:
    """Fit each candidate on `X` and score the same rows; a failure is a result too."""
    reference = Reference(X, seed)
    rows = reference.units.apply(X)
    for spec in specs:
        try:
            if relative_cost(spec, X.shape[1]) > _COST_LIMIT:
                raise ValueError(f"too slow for {X.shape[1]} columns")
            yield spec, Member.fit(spec, reference).score(rows)
        except Exception as error:
            yield spec, error
