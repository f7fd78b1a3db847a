"""Where a table's bytes come from: a file, a compressed file, or standard input."""

import bz2
import gzip
import io
import lzma
import os
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, Self
from zipfile import ZipFile

from lotus_od.errors import LotusError

STANDARD_INPUT = "-"
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
# For input without a suffix to go by.
_FIRST_BYTES = {
    b"\x1f\x8b": ".gz",
    b"PK\x03\x04": ".zip",
    b"PAR1": ".parquet",
    b"ARROW1": ".feather",
    b"<stata_dta>": ".dta",
    b"{": ".json",
    b"[{": ".json",
}


@dataclass(frozen=True)
class Origin:
    """`open` gives the bytes from their start, and `suffix` their format."""

    path: Path
    status: os.stat_result
    suffix: str
    open: Callable[[], Any]

    @classmethod
    def at(cls, path: Path) -> Self:
        if str(path) == STANDARD_INPUT:
            if sys.stdin is None or sys.stdin.isatty():
                raise LotusError(
                    "There is nothing on standard input. Pipe a table in, or name one."
                )
            return cls._in_memory(Path("standard input"), sys.stdin.buffer)
        if not path.exists():
            raise LotusError(f"There is no file at {path}.")
        if path.is_char_device():
            raise LotusError(f"{path} is a device, not a table.")
        if path.is_fifo() or path.is_socket():
            with path.open("rb") as pipe:
                return cls._in_memory(path, pipe)
        suffix = ".parquet" if path.is_dir() else path.suffix.lower()
        return cls(path, path.stat(), suffix, partial(path.open, "rb"))

    @classmethod
    def _in_memory(cls, path: Path, stream: IO[bytes]) -> Self:
        """A stream can be read only once, and a copy on disk could outlive the run."""
        try:
            status = os.fstat(stream.fileno())
        except io.UnsupportedOperation:
            status = os.stat_result([0] * 10)
        return cls(path, status, path.suffix.lower(), partial(io.BytesIO, stream.read()))

    @property
    def name(self) -> str:
        return self.path.name

    def unpacked(self, formats: Collection[str]) -> Self:
        """The table inside any compression. `formats` are the suffixes of tables."""
        # pandas' own example calls a Parquet file df.parquet.gzip.
        origin = self._by_first_bytes() if self.suffix in ("", ".gzip") else self
        if module := _DECOMPRESSORS.get(origin.suffix):
            inner = PurePath(self.path.stem).suffix.lower()
            opener = partial(_within, origin.open, module.open)
            origin = replace(
                origin, suffix=inner if inner in (*formats, ".tar") else "", open=opener
            )
        elif origin.suffix == ".zip":
            origin = origin._only_member(formats)
        return origin if origin.suffix else origin._by_first_bytes()

    def _by_first_bytes(self) -> Self:
        with self.open() as file:
            start = b"".join(file.read(200).split())
        found = (suffix for first, suffix in _FIRST_BYTES.items() if start.startswith(first))
        return replace(self, suffix=next(found, ".csv"))

    def _only_member(self, formats: Collection[str]) -> Self:
        with self.open() as file, ZipFile(file) as archive:
            names = [each.filename for each in archive.infolist() if not each.is_dir()]
        if "xl/workbook.xml" in names:
            return replace(self, suffix=".xlsx")
        names = [name for name in names if not PurePath(name).name.startswith(".")]
        tables = [name for name in names if PurePath(name).suffix.lower() in formats]
        # A text file beside a table is its read-me.
        tables = [name for name in tables if not name.lower().endswith(".txt")] or tables or names
        if len(tables) != 1:
            raise LotusError(
                f"{self.name} holds {len(tables):,} tables, and not one: {tables[:5]}. "
                "Unpack it, and name the table."
            )
        opener = partial(_within, self.open, partial(_member, tables[0]))
        return replace(self, suffix=PurePath(tables[0]).suffix.lower(), open=opener)

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[IO[str]]:
        try:
            with self.open() as file:
                yield io.TextIOWrapper(file, encoding or "utf-8-sig", newline="")
        except UnicodeError:
            raise LotusError(
                f"{self.name} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or set the "
                "encoding option: cp1252 for Excel's plain CSV, utf-16 for its Unicode text."
            ) from None

    def seekable(self) -> Any:
        """For formats that are read in any order. Decompression can only go forwards."""
        with self.open() as file:
            if isinstance(file, io.BufferedReader | io.BytesIO):
                return self.open()
            return io.BytesIO(file.read())


def _member(name: str, archive: IO[bytes]) -> IO[bytes]:
    return ZipFile(archive).open(name)


@contextmanager
def _within(outer: Callable[[], Any], unpack: Callable[[Any], Any]) -> Iterator[IO[bytes]]:
    with outer() as packed, unpack(packed) as file:
        yield file
