"""ADBench's 47 tabular sets (Han et al., 2022): their index, and a checked download."""

import csv
from dataclasses import dataclass
from hashlib import sha1
from importlib.resources import files
from pathlib import Path

from tqdm import tqdm

from lotus_od.corpus.fetching import fetch
from lotus_od.errors import LotusError
from lotus_od.storage.atomic import atomic_path

COMMIT = "3dac8221081e190f157d78e93bfa8867f90d0965"
BASE_URL = f"https://raw.githubusercontent.com/Minqi824/ADBench/{COMMIT}/adbench/datasets/Classical"


@dataclass(frozen=True)
class AdbenchFile:
    """A table of ADBench, with the hash that git gives its file at the pinned commit."""

    name: str
    source_group: str
    git_blob_sha1: str

    def matches(self, content: bytes) -> bool:
        return sha1(b"blob %d\0" % len(content) + content).hexdigest() == self.git_blob_sha1


def adbench_index() -> list[AdbenchFile]:
    text = files("lotus_od.corpus").joinpath("adbench_index.csv").read_text(encoding="utf-8")
    return [AdbenchFile(**row) for row in csv.DictReader(text.splitlines())]


def download_adbench(folder: Path | str, base_url: str = BASE_URL) -> list[Path]:
    """Fetch the tables that `folder` lacks and return the paths of all of them.

    A file appears only once its hash is right, so a broken run resumes where it stopped.
    """
    paths = []
    for entry in tqdm(adbench_index(), desc="Downloading ADBench"):
        path = Path(folder) / f"{entry.name}.npz"
        if not path.exists():
            content = _fetch(f"{base_url.rstrip('/')}/{path.name}", entry)
            with atomic_path(path) as scratch:
                scratch.write_bytes(content)
        elif not entry.matches(path.read_bytes()):
            raise LotusError(
                f"{path} differs from ADBench's file of that name. Move it away and run again."
            )
        paths.append(path)
    return paths


def _fetch(url: str, entry: AdbenchFile) -> bytes:
    if not entry.matches(content := fetch(url)):
        raise LotusError(f"{url} does not have the hash of ADBench's file, and was not saved.")
    return content
