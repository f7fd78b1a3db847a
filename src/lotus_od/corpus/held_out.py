"""The third of the source groups outside ADBench that no design choice has seen."""

from hashlib import sha256


def is_held_out(source_group: str) -> bool:
    """Whether a group is kept for the final check. Only its name decides."""
    return sha256(source_group.encode()).digest()[0] % 3 == 0
