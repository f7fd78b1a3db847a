"""850 tables of MacrOData's OddBench and OvRBench (arXiv 2602.09329): their index and download."""

import csv
import io
import re
import zlib
from importlib.resources import files
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from tqdm import tqdm

from lotus_od.corpus.fetching import fetch
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.errors import LotusError
from lotus_od.storage.atomic import atomic_path

COMMIT = "99aebce03692d1a21a4e9ccaac097fe2cc73eceb"
BASE_URL = f"https://raw.githubusercontent.com/psorus/Outformer/{COMMIT}"
_MAX_ROWS = 2000


def macrodata_index() -> dict[str, str]:
    """Each table's source group."""
    text = files("lotus_od.corpus").joinpath("macrodata_index.csv").read_text(encoding="utf-8")
    return {row["name"]: row["source_group"] for row in csv.DictReader(text.splitlines())}


def published_path(name: str) -> str:
    if batch := re.fullmatch(r"ovr_(\d+)_(\d+)_(.+)", name):
        return "benchmarks/ovrbench/batch-{}_part-{}_{}.npz".format(*batch.groups())
    return f"benchmarks/oddbench/{name.removeprefix('odd_')}.npz"


def download_macrodata(folder: Path | str, base_url: str = BASE_URL) -> list[Path]:
    """Fetch the tables that `folder` lacks, and return the paths of all of them.

    Each is saved as a sample of its training and test rows together.
    """
    paths = []
    for name, group in tqdm(macrodata_index().items(), desc="Downloading MacrOData"):
        paths.append(path := Path(folder) / f"{name}.npz")
        if not path.exists():
            X, y = _rows(f"{base_url.rstrip('/')}/{published_path(name)}")
            sample = LabelledTable(name, group, X, y).sample(_MAX_ROWS, seed=0)
            with atomic_path(path) as scratch:
                np.savez_compressed(scratch, X=sample.X, y=sample.y)
    return paths


def _rows(url: str) -> tuple[np.ndarray, np.ndarray]:
    content = io.BytesIO(fetch(url))
    try:
        with np.load(content, allow_pickle=False) as arrays:
            X = np.vstack([arrays["train"], arrays["test"]]).astype(np.float64)
            y = np.concatenate([arrays[f"{part}_labels"].ravel() for part in ("train", "test")])
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise LotusError(f"{url} is not a table of MacrOData, and was not saved.") from error
    return X, y.astype(np.int64)
