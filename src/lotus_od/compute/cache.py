"""Results kept on disk under a hash of everything that went into them."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from lotus_od.storage.atomic import atomic_path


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
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        with atomic_path(self._path(key)) as scratch:
            scratch.write_text(json.dumps(value), encoding="utf-8")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
