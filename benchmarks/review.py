"""How long `lotus review` takes to start, and to answer a mark with its new list."""

import json
import re
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.request import ProxyHandler, build_opener

import polars as pl

from benchmarks.interfaces import LOTUS
from benchmarks.tables import KINDS

CASES = [("mixed", 5000, 20), ("mixed", 100_000, 20), ("numeric", 100_000, 100)]
MARKS = 150
VIEW = {"show": "unreviewed", "cause": None, "words": [], "limit": 30}


def measure() -> Iterator[dict]:
    for kind, rows, columns in CASES:
        with TemporaryDirectory() as folder:
            pl.DataFrame(KINDS[kind](rows, columns)).write_csv(file := Path(folder, "table.csv"))
            command, start = (
                [LOTUS, "review", file, "--out", folder, "--no-browser"],
                perf_counter(),
            )
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                address = next(filter(None, (re.search(r"http\S+", x) for x in server.stdout)))[0]
                record = {"case": f"{kind}, {rows:,} x {columns}"}
                try:
                    yield record | {"seconds to start": perf_counter() - start} | _marks(address)
                finally:
                    server.send_signal(signal.SIGINT)
                    server.communicate()


def _marks(address: str) -> dict:
    def ask(**change: object) -> tuple[dict, float]:
        change = change and {"was": None, "rows": [], "cause": None} | change
        body = json.dumps({"view": VIEW, "keep": [], "change": change or None}).encode()
        start = perf_counter()
        with build_opener(ProxyHandler({})).open(f"{address}rows", body) as answer:
            return json.load(answer), 1000 * (perf_counter() - start)

    (state, _), times = ask(), []
    for at in range(MARKS):
        state, taken = ask(rows=[state["rows"][0]["number"]], now="outlier" if at % 3 else "normal")
        times.append(taken)
    sizes = [cause["unreviewed"] for cause in state["causes"]]
    _, for_cause = ask(cause=1 + sizes.index(max(sizes)), now="normal")
    return {
        "ms for a mark": median(times),
        "the slowest": max(times),
        "ms for the largest cause": for_cause,
        "its rows": max(sizes),
    }
