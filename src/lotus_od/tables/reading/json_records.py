"""JSON Lines, and a JSON array of objects."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from lotus_od.errors import LotusError
from lotus_od.tables.limits import check_size
from lotus_od.tables.options import ReadOptions
from lotus_od.tables.reading.delimited import read_block
from lotus_od.tables.reading.origin import Origin
from lotus_od.tables.reading.reader import Reader


class JsonLinesReader(Reader):
    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self._origin, self._encoding = origin, options.encoding
        names: dict[str, None] = {}
        for keys in self._parsed(_keys):  # A key may first appear on the last line.
            names |= dict.fromkeys(keys)
            check_size(0, len(names))
        if not names:
            raise LotusError(f"{origin.name} is empty.")
        self.columns = list(names)

    def chunks(self) -> Iterator[pl.DataFrame]:
        schema = dict.fromkeys(self.columns, pl.String)
        return self._parsed(lambda block: pl.read_ndjson(block, schema=schema))

    def _parsed(self, parse: Callable[[bytes], Any]) -> Iterator[Any]:
        with self._origin.open_text(self._encoding) as file:
            done = 0
            while block := read_block(file):
                try:
                    if not block.isspace():
                        yield parse(block.encode())
                except (pl.exceptions.PolarsError, json.JSONDecodeError):
                    yield parse("\n".join(self._strict_lines(block, done)).encode())
                done += block.count("\n")

    def _strict_lines(self, block: str, done: int) -> Iterator[str]:
        """Quote the NaN and Infinity that Python writes, or name the line that is at fault."""
        for number, line in enumerate(io.StringIO(block, newline=""), done + 1):
            if line.isspace():
                continue
            if (record := _record(line)) is None:
                raise LotusError(
                    f"Line {number:,} of {self._origin.name} is not a JSON object. "
                    "JSON Lines has one whole {...} on each line, and nothing else."
                )
            yield json.dumps(record)


def _record(line: str) -> dict[str, Any] | None:
    with suppress(json.JSONDecodeError):
        record = json.loads(line, parse_constant=str)
        return record if isinstance(record, dict) else None
    return None


def _keys(block: bytes) -> list[str]:
    """polars lists keys in any order, so the first line decides and the others are sorted."""
    keys = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
    return [*json.loads(block.lstrip().partition(b"\n")[0]), *sorted(keys)]


def read_json(origin: Origin, options: ReadOptions) -> Reader:
    """An array of objects, alone or as the only such array in an object; or else JSON Lines."""
    with origin.open_text(options.encoding) as file:
        lines = filter(str.strip, file)
        first, second = next(lines, ""), next(lines, "")
        if not first or (second and _record(first) is not None):
            return JsonLinesReader(origin, options)
        content = json.loads("".join([first, second, *lines]), parse_constant=str)
    if content == []:
        raise LotusError(f"{origin.name} is empty.")
    arrays = [
        each
        for each in (content.values() if isinstance(content, dict) else [content])
        if isinstance(each, list) and each and all(isinstance(row, dict) for row in each)
    ]
    if len(arrays) != 1:
        raise LotusError(
            f"{origin.name} is not one array of objects, such as [{{...}}, {{...}}]. "
            "From pandas, save it with orient='records'."
        )
    text = "\n".join(map(json.dumps, arrays[0])).encode()
    return JsonLinesReader(replace(origin, open=partial(io.BytesIO, text)), ReadOptions())
