"""Random numbers seeded by a cell's counts, so that no cell's draws depend on another's.

NumPy's generators make one stream at a time. SplitMix64 (Steele, Lea and Flood 2014) is a function
of a key and a counter, so many streams can advance in one array operation.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.stats.arrays import Integers

Keys: TypeAlias = NDArray[np.uint64]

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def keys_of(seed: int, contents: Integers) -> Keys:
    """One key for each row of `contents`."""
    keys = np.full(len(contents), seed, dtype=np.uint64)
    for column in contents.T:
        keys = _mix((keys ^ column.astype(np.uint64)) + _INCREMENT)
    return keys


def uniform_words(keys: Keys, stream: int, start: int, stop: int) -> NDArray[np.uint32]:
    """Words `start` to `stop`, both even, of each key's numbered stream, as (keys, words)."""
    origins = _mix(keys + np.uint64(stream))
    counters = np.arange(start // 2 + 1, stop // 2 + 1, dtype=np.uint64) * _INCREMENT
    return _mix(origins[:, None] + counters).astype("<u8", copy=False).view("<u4")


def _mix(state: Keys) -> Keys:
    """Scramble in place."""
    state ^= state >> np.uint64(30)
    state *= np.uint64(0xBF58476D1CE4E5B9)
    state ^= state >> np.uint64(27)
    state *= np.uint64(0x94D049BB133111EB)
    state ^= state >> np.uint64(31)
    return state
