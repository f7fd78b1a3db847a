"""What an analyst writes without LOTUS: python peer_script.py IN.csv OUT.csv"""

import sys

import pandas as pd


def as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The least that IForest needs: codes in place of text, and no gaps."""
    text = table.select_dtypes(exclude="number")
    return table.assign(**{name: text[name].factorize()[0] for name in text}).fillna(0)


if __name__ == "__main__":
    from pyod.models.iforest import IForest

    table = pd.read_csv(sys.argv[1])
    table["score"] = IForest(n_jobs=-1).fit(as_numbers(table).to_numpy(float)).decision_scores_
    table.to_csv(sys.argv[2], index=False)
