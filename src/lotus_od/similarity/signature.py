"""All that is kept of a table to compare it with others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lotus_od.similarity.columns import ColumnProfile, profile_columns
from lotus_od.similarity.features import featurize
from lotus_od.similarity.sketches import Sketch, sketch


@dataclass(frozen=True)
class SketchSettings:
    feature_maps: Sequence[str] = ("ica",)
    rank: int = 6
    max_rows: int = 2000
    sampling: str = "random"
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Signature:
    """A sketch for each feature map and a profile of the columns. It holds no rows."""

    n_features: int
    sketches: Mapping[str, Sketch]
    profile: ColumnProfile

    @classmethod
    def of(cls, X: np.ndarray, names: Sequence[str], settings: SketchSettings) -> "Signature":
        clouds = {
            name: featurize(
                X, name, max_rows=settings.max_rows, sampling=settings.sampling, seed=settings.seed
            )
            for name in settings.feature_maps
        }
        sketches = {name: sketch(cloud, settings.rank) for name, cloud in clouds.items()}
        return cls(X.shape[1], sketches, profile_columns(X, names, settings.seed))
