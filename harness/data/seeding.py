"""Random orders that depend on what is ordered, and not on where it stood."""

import numpy as np


def random_keys(seed: int, *columns: np.ndarray) -> np.ndarray:
    """A well-mixed 64-bit number for each row of the columns (SplitMix64's finaliser)."""
    keys = np.full(len(columns[0]), seed, np.uint64)
    for column in columns:
        keys = (keys + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xD1342543DE82EF95)
        keys ^= column.astype(np.uint64)
        keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> np.uint64(31)
    return keys
