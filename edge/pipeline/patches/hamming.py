"""Exact search among binary codes."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled

NEIGHBOURS = 5
"""As in the pod borer study: enough that one wrong label is outvoted."""

_BLOCK = 512
"""Codes measured in one vectorised sweep. Few blocks hold a new best, so few are looked at twice."""


def pack(code: Floats) -> Array:
    """(n, words) uint64 from a network's (n, bits) output: a bit is set where it is positive."""
    bits = np.pad(code > 0, ((0, 0), (0, -code.shape[1] % 64)))
    return np.packbits(bits, axis=1, bitorder="little").view("<u8")


def nearest(codes: Array, query: Array, count: int = NEIGHBOURS) -> tuple[Ints, Ints]:
    """The rows of (m, words) `codes` nearest to (words,) `query`, and their distances in bits.

    Nearest first; of equals, the earlier row.
    """
    if codes.shape[1:] != query.shape:
        raise ValueError(f"codes of shape {codes.shape} cannot be compared with a query of shape {query.shape}")
    rows, distances = np.zeros((2, min(count, len(codes))), np.int64)
    if rows.size:
        _search(np.ascontiguousarray(codes, np.uint64).ravel(), np.array(query, np.uint64), rows, distances)
    return rows, distances


@intrinsic  # type: ignore[untyped-decorator]
def _set_bits(_: object, word: Any) -> Any:
    """The processor's own population count."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@compiled
def _measure(block: Array, query: Array, distances: Array) -> int:
    """Fills `distances` for a flat block of codes, and gives the least."""
    words, least = len(query), np.uint64(64 * len(query))
    if words == 1:  # The usual length, apart so that the compiler sees consecutive words.
        only = query[0]
        for row in range(len(block)):
            distances[row] = distance = _set_bits(block[row] ^ only)
            least = min(least, distance)
    else:
        for row in range(len(block) // words):
            distance = np.uint64(0)
            for word in range(words):
                distance += _set_bits(block[row * words + word] ^ query[word])
            distances[row] = distance
            least = min(least, distance)
    return int(least)


@compiled
def _search(codes: Array, query: Array, rows: Array, distances: Array) -> None:
    words, measured = len(query), np.empty(_BLOCK, np.uint32)
    distances[:] = 64 * words + 1
    for start in range(0, len(codes) // words, _BLOCK):
        block = codes[start * words : (start + _BLOCK) * words]
        if _measure(block, query, measured) >= distances[-1]:
            continue
        for row in range(len(block) // words):
            if measured[row] < distances[-1]:
                place = len(rows) - 1
                while place and distances[place - 1] > measured[row]:
                    rows[place], distances[place] = rows[place - 1], distances[place - 1]
                    place -= 1
                rows[place], distances[place] = start + row, measured[row]
