"""The figures printed by Singh and Vanschoren, to set beside ours.

Source: "Meta-Learning for Unsupervised Outlier Detection with Optimal Transport" (arXiv
2211.00372). `roc_auc.csv` joins its Tables 2 and 3; `rope.csv` is its Table 1 and Figure 3.
"""

from importlib.resources import files

import pandas as pd


def printed(name: str) -> pd.DataFrame:
    """The paper's "roc_auc" by table or its "rope" by opponent; NaN where it gives nothing."""
    with files(__name__).joinpath(f"{name}.csv").open() as file:
        return pd.read_csv(file, index_col=0)
