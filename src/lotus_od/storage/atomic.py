"""Files appear whole or not at all.

Each is written in a private scratch folder beside its place. The writer holds a lock on that
folder, so a later writer can tell what a killed one has left behind, and delete it.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from lotus_od.errors import LotusError

_SCRATCH, _LOCK = ".partial-", ".lock"


@contextmanager
def atomic_path(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends without an error.

    A `durable` file has then reached the disk, and outlasts a power cut.
    """
    with _naming(path), _scratch_for(path) as scratch:
        yield scratch
        if durable:
            _sync(scratch, os.O_RDWR)
        _replace(scratch, path)
        if durable:
            with suppress(OSError):  # Windows cannot open a folder.
                _sync(path.resolve().parent, os.O_RDONLY)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_together(writers: Mapping[Path, Callable[[Path], object]]) -> None:
    """Call each writer with a scratch path; then replace all the files, or none."""
    with ExitStack() as cleanup, ExitStack() as undo:
        scratches = {}
        for path, write in writers.items():
            with _naming(path):
                scratches[path] = cleanup.enter_context(_scratch_for(path))
                write(scratches[path])
        for path, scratch in scratches.items():
            with _naming(path):
                restore = _kept(path, scratch.with_name(f"earlier-{scratch.name}"))
                _replace(scratch, path)
                undo.callback(restore)
        undo.pop_all()


@contextmanager
def locked(path: Path, refusal: str | None = None) -> Iterator[None]:
    """Wait until no other process is within such a block for `path`, or stop with `refusal`."""
    target = path.resolve()
    with _naming(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        # The empty lock file stays, and a colleague must be able to open it.
        lock = FileLock(target.with_name(f".{target.name}{_LOCK}"), mode=0o666)
        try:
            held = lock.acquire(blocking=refusal is None)
        except Timeout:
            raise LotusError(refusal) from None
    with held:
        yield


def unused_name(path: Path) -> Path:
    """`path` with the lowest number after its stem that no file has."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def sweep(folder: Path) -> None:
    """Delete the scratch files in `folder` whose writers have died."""
    names = {path.name.removesuffix(_LOCK) for path in folder.glob(f"{_SCRATCH}*")}
    for name in filter(re.compile(rf"{_SCRATCH}[0-9a-f]{{12}}").fullmatch, names):
        with suppress(OSError), _holding(folder / name):
            pass


@contextmanager
def _holding(scratch: Path) -> Iterator[None]:
    lock = scratch.with_name(scratch.name + _LOCK)
    with ExitStack() as stack:
        held = FileLock(lock, timeout=0).acquire()
        stack.callback(lock.unlink, missing_ok=True)
        stack.enter_context(held)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    parent = path.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    with _holding(folder := parent / f"{_SCRATCH}{uuid4().hex[:12]}"):
        folder.mkdir(mode=0o700)
        yield folder / path.name


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _replace(scratch: Path, path: Path) -> None:
    """The new file gets the old one's permissions, and a link to it stays a link."""
    target = path.resolve()
    if target.is_file():
        status = target.stat()
        with suppress(OSError, AttributeError):  # Not everyone may, and Windows has no groups.
            os.chown(scratch, -1, status.st_gid)
            os.chown(scratch, status.st_uid, -1)
        with suppress(OSError):  # Some file systems have no permissions.
            shutil.copymode(target, scratch)
    scratch.replace(target)


def _kept(path: Path, copy: Path) -> Callable[[], object]:
    """A function that puts `path` back as it is now."""
    target = path.resolve()
    if not target.exists():
        return target.unlink
    try:
        copy.hardlink_to(target)
    except OSError:
        shutil.copy2(target, copy)
    return lambda: copy.replace(target)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """An error names the file that the user knows, and not its scratch copy."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error.strerror or str(error)
        raise OSError(error.errno, cause, str(path)) from error
