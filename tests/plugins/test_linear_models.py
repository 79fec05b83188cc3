"""The neighbour, linear and graph rankers against their equations, on dense matrices."""

import numpy as np
import pytest
from equations import fitted
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.linear_model import ElasticNet
from support import interactions

import harness
from harness_plugins.common import products
from harness_plugins.models.ials import Ials

USERS, ITEMS = 23, 14
_rng = np.random.default_rng(5)
X = (_rng.random((USERS, ITEMS)) < _rng.uniform(0.15, 0.6, ITEMS)).astype(float)
X[np.arange(USERS), np.arange(USERS) % ITEMS] = 1
# Each event twice, since a repeat must count once. Ids of two digits sort as numbers.
TRAIN = interactions([(10 + u, 10 + i, day) for u, i in np.argwhere(X).tolist() for day in (0, 1)])
N_U, N_I = X.sum(axis=1), X.sum(axis=0)
# What each user is asked about differs from what they were trained on.
ASKED = np.maximum(X, np.roll(np.eye(USERS, ITEMS), 3, axis=1))
QUERIES = harness.Queries.from_lists(
    range(USERS),
    [[np.flatnonzero(row)] for row in X],
    [np.flatnonzero(row) for row in ASKED - X],
    ITEMS,
)


def assert_scores(name, expected, within=1e-5, **params):
    found = fitted(name, TRAIN, "top-n", **params).score(QUERIES)
    np.testing.assert_allclose(found, expected, atol=within * np.abs(expected).max())


def top(rows, k):
    """The k largest of each row. Of equal ones, the first."""
    order = np.argsort(-rows.round(6), axis=1, kind="stable")
    return np.where(order.argsort(axis=1) < k, rows, 0)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(arrays(int, (3, 40), elements=st.integers(0, 9), fill=st.nothing()), st.integers(1, 45))
def test_the_largest_of_each_row_are_kept(rows, k):
    np.testing.assert_array_equal(
        products.largest(sparse.csr_array(rows), k).toarray(), top(rows, k)
    )


def weigh(x, weighting="none", **_):
    idf = np.log(ITEMS / (1 + x.sum(axis=1, keepdims=True)))
    bm25 = idf * 2.2 / (1 + 1.2 * (0.25 + 0.75 * N_I / N_I.mean()))
    return x * {"none": 1, "tfidf": idf, "bm25": bm25}[weighting]


def neighbours(rows, others, k, shrink, similarity="cosine", asymmetry=0.5, normalise=True, **_):
    def alike(a, b):
        if not normalise:
            return a @ b
        if similarity == "jaccard":
            return a @ b / (a @ a + b @ b - a @ b + shrink)
        return a @ b / ((a @ a) ** asymmetry * (b @ b) ** (1 - asymmetry) + shrink)

    table = np.array([[alike(a, b) for b in others] for a in rows])
    return top(table * (1 - np.eye(len(table))), k)


SIMILARITIES = [
    {"k": 4, "shrink": 2},
    {"k": 99, "shrink": 0, "weighting": "tfidf"},
    {"k": 5, "shrink": 1, "similarity": "jaccard"},
    {"k": 5, "shrink": 3, "similarity": "asymmetric", "asymmetry": 1.7, "weighting": "bm25"},
    {"k": 3, "shrink": 9, "normalise": False, "weighting": "tfidf"},
]


@pytest.mark.parametrize("params", SIMILARITIES)
def test_item_knn(params):
    y = weigh(X, **params)
    assert_scores("item-knn", weigh(ASKED, **params) @ neighbours(y.T, y.T, **params).T, **params)


def test_item_knn_as_a_mean_of_deviations():
    w, m = neighbours(X.T, X.T, 4, 1), X.mean(axis=0)
    expected = m + (ASKED - m) @ w.T / w.sum(axis=1)
    assert_scores("item-knn", expected, k=4, shrink=1, average=True)


@pytest.mark.parametrize("params", SIMILARITIES)
def test_user_knn(params):
    y = weigh(X, **params)
    assert_scores("user-knn", neighbours(weigh(ASKED, **params), y, **params) @ y, **params)
    assert_scores("user-knn", neighbours(y, y, **params).T @ y, reverse=True, **params)


@pytest.mark.parametrize("name", ["item-knn", "user-knn"])
def test_what_no_neighbour_reaches_follows_by_popularity_unless_ties_are_left(name):
    train, asked = (
        TRAIN.keep(TRAIN.items != 4),
        harness.Queries.from_lists([0], [[[4]]], [[]], ITEMS),
    )
    [scores], counts = fitted(name, train).score(asked), train.item_counts()
    np.testing.assert_array_equal(scores[:, None] > scores, counts[:, None] > counts)
    assert not fitted(name, train, ties="random").score(asked).any()


@pytest.mark.parametrize("normalise", [False, True])
def test_rp3beta(normalise):
    walk = (X.T / N_I[:, None]) ** 0.7 @ (X / N_U[:, None]) ** 0.7 / N_I**0.4
    w = top(walk * (1 - np.eye(ITEMS)), 5)
    w = top((w / w.sum(axis=1, keepdims=True) if normalise else w).T, 5).T
    assert_scores("rp3beta", ASKED @ w, k=5, alpha=0.7, beta=0.4, normalise=normalise)


def test_puresvd():
    v = np.linalg.svd(X)[2][:3].T
    assert_scores("puresvd", ASKED @ v @ v.T, 1e-4, dim=3)


def test_puresvd_takes_no_more_vectors_than_the_data_has():
    model = fitted("puresvd", TRAIN.keep(TRAIN.users < 2), dim=500)
    projection = np.linalg.pinv(X[:2]) @ X[:2]
    np.testing.assert_allclose(model.score(QUERIES), ASKED @ projection, atol=1e-5)


def test_gf_cf():
    r = np.diag(N_U**-0.5) @ X @ np.diag(N_I**-0.5)
    v = np.linalg.svd(r)[2][:3].T
    low_pass = np.diag(N_I**-0.5) @ v @ v.T @ np.diag(N_I**0.5)
    assert_scores("gf-cf", ASKED @ (r.T @ r + 0.4 * low_pass), 1e-4, dim=3, weight=0.4)


@pytest.mark.parametrize(("alpha", "l1_ratio", "k"), [(0.1, 0.5, 99), (0.01, 0.01, 3)])
def test_slim_is_scikit_learns_elastic_net_for_each_item(alpha, l1_ratio, k, monkeypatch):
    monkeypatch.setattr("harness_plugins.models.slim.BLOCK", 4)
    net = ElasticNet(alpha, l1_ratio=l1_ratio, positive=True, fit_intercept=False, tol=1e-9)
    w = [net.fit(X * (np.arange(ITEMS) != j), X[:, j]).coef_.copy() for j in range(ITEMS)]
    assert_scores("slim", ASKED @ top(np.array(w), k).T, 1e-3, alpha=alpha, l1_ratio=l1_ratio, k=k)


def weighted_ridge(x, vectors, extra, l2):
    solve = np.linalg.solve
    systems = [(vectors.T * (1 + extra * row), row) for row in x]
    return np.array([solve(a @ vectors + l2 * np.eye(4), a @ row) for a, row in systems])


@pytest.mark.parametrize(
    ("params", "extra"),
    [({"alpha": 5}, 5), ({"alpha": 2, "scaling": "log", "eps": 0.1}, 2 * np.log(11))],
)
def test_ials_alternates_between_weighted_ridge_regressions(params, extra):
    q = harness.Run().rng.random((ITEMS, 4), np.float32) / 2
    for _ in range(3):
        q = weighted_ridge(X.T, p := weighted_ridge(X, q, extra, 0.5), extra, 0.5)
    params = params | {"dim": 4, "l2": 0.5, "epochs": 3, "steps": None}
    assert_scores("ials", weighted_ridge(ASKED, q, extra, 0.5) @ q.T, 2e-3, **params)
    loss = ((1 + extra * X) * (X - p @ q.T) ** 2).sum() + 0.5 * ((p**2).sum() + (q**2).sum())
    assert ials_losses(**params)[-1] == pytest.approx(loss / X.sum(), rel=1e-3)


def ials_losses(**params):
    Ials(**params).fit(TRAIN, run := harness.Run("top-n"))
    return [epoch.loss for epoch in run.epochs]


def test_a_few_steps_of_conjugate_gradients_descend_to_the_same_loss():
    params = {"dim": 6, "alpha": 5, "l2": 2, "epochs": 60}
    quick, exact = ials_losses(steps=2, **params), ials_losses(steps=None, **params)
    assert quick[0] > exact[0] and (np.diff(quick) < 1e-5).all()
    assert quick[-1] == pytest.approx(exact[-1], rel=0.01)
