"""Kedro finds files by patterns, in which a folder called `data [1]` would stand for `data 1`."""

import glob
import re
from pathlib import Path
from typing import Any

from fsspec.implementations.local import LocalFileSystem
from kedro.io import AbstractVersionedDataset, DataCatalog


class LiteralFolder(LocalFileSystem):
    """The local disk, with the path of `folder` taken as written in any pattern."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = Path(folder)

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        # To fsspec, a closing ** matches files too.
        pattern = Path(path).relative_to(self._folder).as_posix()
        pattern = re.sub(r"\*\*$", "**/*", pattern)
        return sorted(found.absolute().as_posix() for found in self._folder.glob(pattern))


class Catalog(DataCatalog):
    def get(self, key: str, *args: Any, **kwargs: Any) -> Any:
        dataset = super().get(key, *args, **kwargs)
        is_local = getattr(dataset, "_protocol", "file") == "file"
        if isinstance(dataset, AbstractVersionedDataset) and is_local:
            dataset._glob_function = _versions
        return dataset


def _versions(pattern: str) -> list[str]:
    """`pattern` is FOLDER/*/NAME."""
    folder, name = Path(pattern).parents[1], Path(pattern).name
    return [found.as_posix() for found in folder.glob(f"*/{glob.escape(name)}")]
