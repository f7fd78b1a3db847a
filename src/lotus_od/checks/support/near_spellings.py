"""The common word that a rare one is nearly spelt as."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

MAX_VOCABULARY = 2000
_MAX_EDITS = 40
_BATCH = 2000
_NO_DIGITS = str.maketrans("", "", "0123456789")


def nearest_spellings(
    words: Sequence[str], counts: np.ndarray, vocabulary: Sequence[str], frequencies: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """For each word, the nearest commoner one of the `vocabulary`, and features of the two.

    The vocabulary comes commonest first. The strength is NaN where no word is near.
    """
    nearest, edits, rivals = np.zeros((3, len(words)), int)
    for start in range(0, len(words), _BATCH):
        here = slice(start, start + _BATCH)
        distances = _distances(words[here], vocabulary)
        distances[(frequencies < 2 * counts[here, None]) | (distances == 0)] = _MAX_EDITS + 1
        nearest[here], edits[here] = distances.argmin(axis=1), distances.min(axis=1)
        rivals[here] = (distances <= edits[here, None]).sum(axis=1)
    meant = [vocabulary[at] for at in nearest]
    lengths = np.array([max(map(len, pair)) for pair in zip(words, meant, strict=True)])
    one_key = np.array([_one_key_slipped(a, b) for a, b in zip(words, meant, strict=True)])
    near = (edits <= _MAX_EDITS) & (
        edits <= np.maximum(np.where(one_key, lengths / 2, (lengths + 3) / 4), 1)
    )
    # Among codes such as G41 and G42, being one edit from another means little.
    used, place = np.unique(nearest, return_inverse=True)
    among = _distances([vocabulary[at] for at in used], vocabulary)
    among[(among == 0) | (frequencies * 4 < frequencies[used, None])] = _MAX_EDITS + 1
    in_digits = [
        a.translate(_NO_DIGITS) == b.translate(_NO_DIGITS)
        for a, b in zip(words, meant, strict=True)
    ]
    ratio = frequencies[nearest] / counts
    return nearest, {
        "strength": np.where(near, (1 + np.log2(ratio.clip(1))) * (1.5 - edits / lengths), np.nan),
        "edits": edits,
        "edited_share": edits / lengths,
        "length": lengths,
        "count": counts,
        "ratio": ratio,
        "rivals": rivals,
        "one_key": one_key,
        "crowding": among.min(axis=1)[place] / edits.clip(1),
        "in_digits": np.array(in_digits),
        "at_the_end": np.array(
            [a.startswith(b) or b.startswith(a) for a, b in zip(words, meant, strict=True)]
        ),
    }


def _one_key_slipped(word: str, meant: str) -> bool:
    """Whether the two differ only in that one character stands for others."""
    return (
        len(word) == len(meant)
        and len({a for a, b in zip(word, meant, strict=True) if a != b}) == 1
    )


def _distances(words: Sequence[str], vocabulary: Sequence[str]) -> np.ndarray:
    return cdist(words, vocabulary, scorer=OSA.distance, score_cutoff=_MAX_EDITS, dtype=np.uint8)
