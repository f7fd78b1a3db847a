"""A corpus: a folder of labelled tables."""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lotus_od.corpus.adbench import adbench_index
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.corpus.macrodata import macrodata_index
from lotus_od.errors import LotusError

GROUPS_FILE = "groups.csv"


def load_corpus(folder: Path | str, label: str | None = None) -> list[LabelledTable]:
    """Read every .npz file of `folder` (arrays `X` and `y`), in order of name.

    With `label`, read files of any format instead, and take that column as their labels.

    A table's source group comes from the first of these to name it: `groups.csv` in the folder,
    any CSV file in the parent folder with the same columns (`name`, `source_group`), and the
    indexes of ADBench and MacrOData. Failing those, the table is a group of its own.
    """
    if label is None:
        return [checked_table(*arrays) for arrays in read_arrays(folder)]
    from lotus_od.corpus.files import read_labelled

    return [read_labelled(path, label, source_group=group) for path, group in _files(folder, "*")]


def read_arrays(folder: Path | str) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """The name, source group, `X` and `y` of each .npz file."""
    for path, group in _files(folder, "*.npz"):
        try:
            with np.load(path, allow_pickle=False) as arrays:
                X, y = arrays["X"].astype(np.float64), arrays["y"]
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise LotusError(f"{path} must be an .npz file with numeric arrays X and y.") from error
        yield path.stem, group, X, y


def _files(folder: Path | str, pattern: str) -> list[tuple[Path, str]]:
    folder = Path(folder)
    if not folder.is_dir():
        raise LotusError(f"There is no folder of labelled tables at {folder}.")
    paths = sorted(p for p in folder.glob(pattern) if p.name[0] != "." and p.name != GROUPS_FILE)
    if not paths:
        raise LotusError(
            f"{folder} holds no labelled tables (.npz files with arrays X and y). "
            "For files of other formats, name their label column."
        )
    groups = _source_groups(folder)
    return [(path, groups.get(path.stem, path.stem)) for path in paths]


def checked_table(name: str, source_group: str, X: np.ndarray, y: np.ndarray) -> LabelledTable:
    """A table from float rows that are yet to be checked, and labels of any numeric type."""
    if not np.isfinite(X).all():
        raise LotusError(f"Table {name!r} has missing or infinite values; fill them in first.")
    table = LabelledTable(name, source_group, X, y.ravel())
    if X.shape[1] == 0:
        raise LotusError(f"Table {name!r} has no columns.")
    return replace(table, y=table.y.astype(np.int64))


def _source_groups(folder: Path) -> dict[str, str]:
    groups = {entry.name: entry.source_group for entry in adbench_index()} | macrodata_index()
    for index in sorted(folder.resolve().parent.glob("*.csv")):
        if index.is_file():
            groups |= _read_groups(index) or {}
    if (folder / GROUPS_FILE).is_file():
        own = _read_groups(folder / GROUPS_FILE)
        if own is None:
            raise LotusError(f"{folder / GROUPS_FILE} needs the header line: name,source_group")
        groups |= own
    return groups


def _read_groups(path: Path) -> dict[str, str] | None:
    """The groups that a CSV file gives, or None if it is about something else."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = [name.strip(' "\r\n') for name in file.readline().split(",")]
        if not {"name", "source_group"} <= set(header):
            return None
        return {
            row["name"].strip().removesuffix(".npz"): row["source_group"].strip()
            for row in csv.DictReader(file, header, restval="")
            if row["source_group"].strip()
        }
