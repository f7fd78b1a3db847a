"""Errors that the user can act on. The command line and Kedro print them as one line."""

from collections.abc import Collection
from difflib import get_close_matches
from importlib.util import find_spec

CHANGED_STATUS = 3
"""The exit status of a gated run on a file that has changed."""


class LotusError(ValueError):
    """Bad input or settings. The message names the cause and, where there is one, the fix."""


class NoRowsError(LotusError):
    """A file has a header and nothing else."""


def require_extra(module: str, extra: str) -> None:
    """Stop with the name of the extra that provides `module`, unless it is installed."""
    if find_spec(module) is None:
        raise LotusError(
            f"This needs {module}, which comes with the '{extra}' extra: "
            f"run pip install '.[{extra}]' in a clone of LOTUS."
        )


def require_known(what: str, name: object, known: Collection[str]) -> None:
    """Stop with the closest spelling, or the choices, unless `name` is one of `known`."""
    if name in known:
        return
    close = get_close_matches(str(name), list(known), n=1)
    choices = printable(", ".join(list(known)[:12])) + (", ..." if len(known) > 12 else "")
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {choices}."
    raise LotusError(f"Unknown {what} {name!r}. {hint}")


def describe_for_user(error: BaseException) -> str | None:
    """One line for an error that is not a fault in LOTUS: bad input, a full disk, Ctrl-C."""
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this table."
    if not isinstance(error, LotusError | OSError):
        return None
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        hint = " If another program has it open, close it." * isinstance(error, PermissionError)
        message = f"{error.filename}: {error.strerror}.{hint}"
    return printable(" ".join(message.split()))


def printable(text: str) -> str:
    """A cell, a header or a file's name must not be able to send commands to the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)
