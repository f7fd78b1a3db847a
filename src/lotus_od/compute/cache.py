"""Results kept on disk under a hash of everything that went into them."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from lotus_od.storage.atomic import atomic_path


def user_cache() -> Path:
    """Where results are kept between runs. It need not exist, nor be writable."""
    from platformdirs import user_cache_path

    with suppress(RuntimeError):
        if (folder := user_cache_path("lotus_od")).is_absolute():
            return folder
    return Path(os.devnull)  # The user has no home.


def content_key(*parts: Any) -> str:
    """A hash of any nesting of JSON values and numeric arrays, the same in every process."""
    return sha256(json.dumps(parts, sort_keys=True, default=_describe).encode()).hexdigest()


def _describe(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"A content key takes JSON values and numeric arrays, not {value!r}.")
    digest = sha256(value.tobytes()).hexdigest()
    return {"$array": digest, "dtype": value.dtype.str, "shape": value.shape}


class ResultCache:
    """One JSON file for each key. Any number of processes may read and write at once."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).absolute()

    def get(self, key: str) -> Any:
        """The stored value, or None where there is none or a power cut has damaged it."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        """A folder that is read-only or full costs only the time to work the value out again."""
        with suppress(OSError), atomic_path(self._path(key)) as scratch:
            scratch.write_text(json.dumps(value), encoding="utf-8")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
