"""LOTUS through Python, the command line and Kedro. Each side runs in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.tables import KINDS, numeric

PROJECT = Path(__file__).parents[1]
LOTUS = Path(sys.executable).with_name("lotus")
MILLION = 1_000_000

CALLS = [
    ("fit", "numeric", 1000, 20, ["IForest"]),
    ("fit", "numeric", 5000, 20, ["IForest", "ADEngine.investigate"]),
    ("fit", "numeric", 100_000, 20, ["IForest"]),
    ("fit", "numeric", MILLION, 20, ["IForest", "ECOD", "HBOS"]),
    ("decision_function", "numeric", MILLION, 20, ["IForest"]),
    ("fit", "numeric", 100_000, 300, ["IForest"]),
    ("fit", "duplicates", MILLION, 20, ["IForest"]),
    ("fit", "mixed", MILLION, 20, ["IForest"]),
    ("one row", "numeric", 10_000, 20, ["IForest"]),
    ("feedback", "numeric", 100_000, 20, []),
]
FILES = [("mixed", 5000, 20), ("numeric", 2000, 1000), ("mixed", MILLION, 20)]


def in_python() -> Iterator[dict]:
    for call, kind, rows, columns, peers in CALLS:
        runs = {
            method: _run(sys.executable, "-m", "benchmarks.call", method, call, kind, rows, columns)
            for method in ("Lotus", *peers)
        }
        ours, *theirs = ((float(said.split()[-1]), peak) for _, peak, said in runs.values())
        case = f"`{call}`, {kind}, {rows:,} x {columns}"
        for peer, their in zip(peers or [""], theirs or [None], strict=True):
            yield _record(case, ours, peer, their)


def whole_process() -> Iterator[dict]:
    yield _record("`lotus --help`", _typical(5, LOTUS, "--help"))
    for kind, rows, columns in FILES:
        with TemporaryDirectory() as folder:
            file, small = Path(folder, "table.csv"), rows < MILLION
            pl.DataFrame(KINDS[kind](rows, columns)).write_csv(file)
            script = sys.executable, "-m", "benchmarks.peer_script", file
            peer, times = "pandas, IForest, `to_csv`", 3 if small else 1
            theirs = _typical(times, *script, Path(folder, "out.csv"))
            kedro = sys.executable, "-m", "kedro", "run", "--params"
            commands = {
                "lotus detect": (LOTUS, "detect", file, "--out", folder),
                "kedro run": (*kedro, f"input={file},data={folder}"),
            }
            for name, command in commands.items():
                case = f"`{name}`, {kind} CSV, {rows:,} x {columns}"
                yield _record(case, _typical(times, *command), peer, theirs)


def streaming(parts: int = 20, columns: int = 10) -> Iterator[dict]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "parts").mkdir()
        with (folder / "table.csv").open("wb") as file:
            for part in range(parts):
                rows = pl.DataFrame(numeric(MILLION, columns, seed=part))
                rows.write_parquet(folder / "parts" / f"{part:02}.parquet")
                rows.write_csv(file, include_header=part == 0)
        for source, kind in [("table.csv", "csv"), ("parts", "parquet")]:
            run = _run(LOTUS, "detect", folder / source, "--out", folder / "out", "--format", kind)
            yield _record(f"`lotus detect`, {kind}, {parts * MILLION:,} x {columns}", run[:2])


def _record(case: str, ours: tuple, peer: str = "", theirs: tuple | None = None) -> dict:
    record = {"case": case, "seconds": ours[0], "peak MB": ours[1]}
    if theirs is None:
        return record
    ratio = theirs[0] / ours[0]
    return record | {"peer": peer, "its seconds": theirs[0], "its MB": theirs[1], "ratio": ratio}


def _typical(times: int, *command: object) -> tuple[float, int]:
    seconds, peaks, _ = zip(*(_run(*command) for _ in range(times)), strict=True)
    return median(seconds), max(peaks)


def _run(*command: object) -> tuple[float, int, str]:
    """A command's wall-clock seconds, peak resident megabytes, and output."""
    # A child's peak starts at its parent's size, so a small process stands in between.
    launcher = [sys.executable, "-S", str(Path(__file__).with_name("measured.py"))]
    done = subprocess.run(
        [*launcher, *map(str, command)], cwd=PROJECT, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    said, seconds, peak = f" {done.stdout}".rsplit("\t", 2)
    return float(seconds), int(peak), said
