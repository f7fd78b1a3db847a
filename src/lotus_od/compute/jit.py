"""How loops are compiled: once for each installation, and free to run on any thread."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from zlib import crc32

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """A cache that is missing, read-only or damaged costs only the time to compile again.

    numba's own `cache=True` fails in each of those cases, and has no public way to mend that.
    """
    compiled: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder can be written to.
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first loads all that it takes to compile, which doubles a short run's wait.
        Machine code needs only the runtime, as long as no kernel calls BLAS."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)


class _CheckedFiles(IndexDataCacheFile):
    """Damaged machine code would end the process, so each file ends in a checksum."""

    def _dump(self, content: Any) -> bytes:
        data = super()._dump(content)
        return data + crc32(data).to_bytes(4)

    def _load_data(self, name: str) -> Any:
        with open(self._data_path(name), "rb") as file:  # noqa: PTH123
            data = file.read()
        is_whole = len(data) > 4 and crc32(data[:-4]).to_bytes(4) == data[-4:]
        return super()._load_data(name) if is_whole else None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):  # Unpickling damaged bytes may raise anything.
            return super()._load_index()
        return {}
