"""Ratings, reviews and votes for `simulated`."""

from typing import Any

import numpy as np
import pandas as pd

from harness_plugins.common.open_lexicon import WORDS
from harness_plugins.common.yarkoni import CORRELATIONS

REVIEW_WORDS = 40
EXPRESSIVENESS = 2.0  # how strongly a trait moves the odds of a word category


def reviews(
    params: Any, users: np.ndarray, items: np.ndarray, traits: np.ndarray, rng: np.random.Generator
) -> dict[str, Any]:
    """A rating is biases, the user's taste for the category, personality and noise.

    Personality is what users whose strongest trait is the same think of this item. The traits
    also tilt the words of a review, by the published correlations.
    """
    categories = items % params.categories
    stars = 3.4 + rng.normal(0, 0.3, params.users)[users] + rng.normal(0, 0.3, params.items)[items]
    stars += rng.normal(0, 0.3, (params.users, params.categories))[users, categories]
    stars += params.personality * rng.normal(size=(5, params.items))[traits.argmax(1)[users], items]
    stars += rng.normal(0, 0.4, len(users))
    votes = rng.poisson(1.5, len(users))
    helpful = rng.binomial(votes, rng.beta(2, 2, params.users)[users])
    return {
        "rating": stars.round().clip(1, 5),
        "text": [
            f"{words} kind{c}"
            for words, c in zip(_words(users, traits, rng), categories, strict=True)
        ],
        "helpfulness": helpful / np.maximum(votes, 1),
    }


def _words(users: np.ndarray, traits: np.ndarray, rng: np.random.Generator) -> pd.Series[str]:
    odds = np.exp(EXPRESSIVENESS * traits @ np.array(list(CORRELATIONS.values())).T)
    # User u's cumulative shares run from u to u + 1, so that one search serves all users.
    edges = np.arange(len(odds))[:, None] + (odds / odds.sum(axis=1, keepdims=True)).cumsum(axis=1)
    draws = users[:, None] + rng.random((len(users), REVIEW_WORDS))
    kinds = np.searchsorted(edges.ravel(), draws) % len(CORRELATIONS)
    lists = [[word.rstrip("*") for word in WORDS[category]] for category in CORRELATIONS]
    sizes = np.array([len(words) for words in lists])
    vocabulary = np.array([word for words in lists for word in words], object)
    chosen = vocabulary[(sizes.cumsum() - sizes)[kinds] + rng.integers(sizes[kinds])]
    return pd.Series(map(" ".join, chosen))
