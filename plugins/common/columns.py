"""Columns that several datasets build in the same way."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from harness_plugins.common.yarkoni import TRAITS


def helpfulness(helpful: np.ndarray, total: np.ndarray | None = None) -> np.ndarray:
    """The share of a review's votes that found it helpful, and 0 if it has none.

    Where only the helpful votes are recorded, one more is taken to be against.
    """
    total = helpful + 1 if total is None else total
    return np.asarray(np.clip(helpful / np.maximum(total, 1), 0, 1))


def trait_table(users: Iterable[object], scores: Sequence[np.ndarray]) -> pd.DataFrame:
    """From a column of scores for each of `TRAITS`. Of a user's complete rows the last counts."""
    columns = {f"traits.{name}": column for name, column in zip(TRAITS, scores, strict=True)}
    table = pd.DataFrame(columns, index=list(map(str, users))).dropna()
    return table[~table.index.duplicated(keep="last")]


def item_pairs(related: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    pairs = [(item, other) for item, others in related.items() for other in others]
    return pd.DataFrame(pairs, columns=["item", "other"], dtype=str)


def joined(files: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The events of several files. Each knows its file's number, which the split `given` reads."""
    if len(files) == 1:
        return files[0]
    return pd.concat(
        [each.assign(file=number) for number, each in enumerate(files)], ignore_index=True
    )
