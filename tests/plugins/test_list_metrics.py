"""The metrics of whole lists, and the popularity slice, against their definitions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from support import eval_set, interactions, plugin

from harness.engine.rank import rank_each
from harness.plugin.run import alone


@pytest.mark.parametrize("seed", range(5))
def test_gini_novelty_and_diversity(seed):
    rng, n, k = np.random.default_rng(seed), 9, 4
    rows = [(rng.integers(6), item % n, day) for day, item in enumerate(range(30))]
    train = interactions(rows)
    train = train.keep(train.items != 0)  # a cold item
    owned = np.zeros((n, train.n_users))
    owned[train.items, train.users] = 1
    test = replace(eval_set([[0]] * 7, n), train=lambda: train)
    scores = rng.random((7, n))
    [ranking] = rank_each(alone(lambda queries: scores[queries.users]), test, k)
    tops = np.argsort(-scores)[:, :k]

    def measured(name):
        return plugin("metric", name)().per_query(ranking, k).mean()

    def distance(i, j):
        return cosine(owned[i], owned[j]) if i and j else 1

    shown = np.bincount(tops.ravel(), minlength=n)
    gaps = np.abs(shown[:, None] - shown).mean()
    assert measured("gini") == pytest.approx(gaps / (2 * shown.mean()))
    shares = np.maximum(owned.sum(axis=1), 1) / owned.any(axis=0).sum()
    assert measured("novelty") == pytest.approx(-np.log2(shares[tops]).mean())
    distances = [distance(*pair) for top in tops for pair in combinations(top, 2)]
    assert measured("diversity") == pytest.approx(np.mean(distances))


def test_the_head_is_the_most_popular_share_of_the_catalogue():
    train = interactions([(user, item, 0) for item in range(5) for user in range(item + 1)])
    test = eval_set([[4], [3], [2], [4, 3, 0], [4, 0]], 5)
    assert plugin("slice", "popularity")(head=0.4).assign(test, train).tolist() == [0, 0, 1, 0, 1]
