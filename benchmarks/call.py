"""Time one call in a warm process, and print the seconds: call.py METHOD CALL KIND ROWS COLUMNS"""

import sys
from functools import partial
from importlib import import_module
from statistics import median
from timeit import repeat

import numpy as np

from benchmarks.tables import KINDS

ONE_ROW_CALLS = 100


def prepare(method, call, table):
    """The call to time, as a function of the table."""
    if method == "ADEngine.investigate":
        from pyod.utils.ad_engine import ADEngine

        return lambda X: ADEngine().investigate(X)
    home = "lotus_od" if method == "Lotus" else f"pyod.models.{method.lower()}"
    model = getattr(import_module(home), method)(**{"n_jobs": -1} if method == "IForest" else {})
    if call == "fit":
        if method == "Lotus" or isinstance(table, np.ndarray):
            return model.fit
        from benchmarks.peer_script import as_numbers

        return lambda frame: model.fit(as_numbers(frame.to_pandas()).to_numpy(float))
    model.fit(table if call == "feedback" else table[:10_000])
    if call == "feedback":
        top = np.argsort(-model.decision_scores_)[:30]
        return lambda _: model.feedback(table[top], np.arange(30) % 2)
    if call == "one row":
        return lambda X: [model.decision_function(X[at : at + 1]) for at in range(ONE_ROW_CALLS)]
    return model.decision_function


if __name__ == "__main__":
    method, call, kind, rows, columns = sys.argv[1:]
    table = KINDS[kind](int(rows), int(columns))
    timed = prepare(method, call, table)
    timed(table[:1000])
    print(median(repeat(partial(timed, table), number=1, repeat=3)))
