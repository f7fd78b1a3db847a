"""Keys for cells that stay the same from one release to the next, and their numbering."""

import numpy as np
import polars as pl

from lotus_od.compute.jit import kernel

GAP = np.array(np.nan).view(np.uint64)[()]
"""The key of a cell without a value."""


def word_keys(
    words: pl.Series, alphabet: bytes | None = None, collapse_repeats: bool = False
) -> np.ndarray:
    """A hash of each string, after translating its bytes by `alphabet`; `GAP` for "".

    polars' own hash changes with its version.
    """
    text = words.str.join("").item().encode().translate(alphabet)
    ends = np.cumsum(words.str.len_bytes().to_numpy(), dtype=np.int64)
    return _fnv(np.frombuffer(text, np.uint8), ends, collapse_repeats)


def number_keys(values: np.ndarray) -> np.ndarray:
    # Adding zero turns -0.0 into 0.0.
    return np.where(np.isnan(values), GAP, (values + 0.0).view(np.uint64))


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of floats."""
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    bits = (rows + rows.dtype.type(0)).view(f"u{rows.itemsize}").astype(np.uint64, copy=False)
    # A double often ends in zeros, which would leave few bits of a product.
    return (mixed(bits) if rows.itemsize == 8 else bits) @ mixers


def mixed(keys: np.ndarray) -> np.ndarray:
    """Keys scrambled so that their sums seldom collide (SplitMix64's finaliser)."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def places(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key is among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    at = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[at] == keys, at, -1)


@kernel
def _fnv(text: np.ndarray, ends: np.ndarray, collapse_repeats: bool) -> np.ndarray:
    keys, start = np.empty(len(ends), np.uint64), 0
    for index in range(len(ends)):
        key = np.uint64(0xCBF29CE484222325)
        for at in range(start, ends[index]):
            if not collapse_repeats or at == start or text[at] != text[at - 1]:
                key = (key ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
        keys[index] = key if ends[index] > start else GAP
        start = ends[index]
    return keys


def factorise(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct keys as they appear: each key's number, and each number's first row."""
    slots = np.full(1 << (2 * len(keys)).bit_length(), -1, np.int32)
    codes, first = np.empty(len(keys), np.intp), np.empty(len(keys), np.intp)
    count = _number(np.require(keys, np.uint64, ["C", "W"]), slots, codes, first)
    return codes, first[:count].copy()


@kernel
def _number(keys: np.ndarray, slots: np.ndarray, codes: np.ndarray, first: np.ndarray) -> int:
    count, last = 0, len(slots) - 1
    for row in range(len(keys)):
        key = keys[row]
        spread = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(spread >> np.uint64(32)) & last
        while slots[slot] >= 0 and keys[first[slots[slot]]] != key:
            slot = (slot + 1) & last
        if slots[slot] < 0:
            slots[slot], first[count] = count, row
            count += 1
        codes[row] = slots[slot]
    return count
