"""How alike two tables are: feature maps, sketches and low-rank Gromov-Wasserstein transport."""

from lotus_od.similarity.couplings import Coupling
from lotus_od.similarity.features import FEATURE_MAPS, SAMPLINGS, featurize
from lotus_od.similarity.references import full_rank_cost, library_default_cost
from lotus_od.similarity.search import shell_costs, transport_costs
from lotus_od.similarity.sketches import Sketch, sketch
from lotus_od.similarity.solver import gw_lr, gw_lr_cost

__all__ = [
    "FEATURE_MAPS",
    "SAMPLINGS",
    "Coupling",
    "Sketch",
    "featurize",
    "full_rank_cost",
    "gw_lr",
    "gw_lr_cost",
    "library_default_cost",
    "shell_costs",
    "sketch",
    "transport_costs",
]
