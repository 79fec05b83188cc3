"""The rating models against their equations, written out one pair at a time."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.svm import SVC
from support import plugin

import harness
from harness.protocol.index import index_tables
from harness_plugins.common import content, factors, neighbours, sgd
from harness_plugins.common.nonnegative import Factorisation, Peers, pulls

USERS, ITEMS = 10, 9
_rng = np.random.default_rng(0)
R = np.where(_rng.random((USERS, ITEMS)) < 0.65, _rng.uniform(1, 5, (USERS, ITEMS)), np.nan)
RATED, MEAN = ~np.isnan(R), np.nanmean(R)
LIKED = np.nan_to_num(R) >= 3
SCORES, HELPFUL = _rng.normal(4, 1.5, (USERS, 5)), _rng.random((USERS, ITEMS))
TRAITS = (SCORES - SCORES.mean(axis=0)) / SCORES.std(axis=0)
VOCABULARY = ["drum", "flute", "harp", "viola", "oboe"]
COUNTS = _rng.integers(0, 3, (ITEMS, 5)) + np.eye(ITEMS, 5, dtype=int)
_weights = COUNTS * (np.log((1 + ITEMS) / (1 + (COUNTS > 0).sum(axis=0))) + 1)
TFIDF = _weights / np.linalg.norm(_weights, axis=1, keepdims=True)


def training_data():
    users, items = np.nonzero(RATED)
    events = {"user": users, "item": items, "rating": R[RATED], "helpfulness": HELPFUL[RATED]}
    people = pd.DataFrame(SCORES, map(str, range(USERS)), [f"traits.{n}" for n in range(5)])
    texts = ["The " + " ".join(np.repeat(VOCABULARY, counts)).upper() for counts in COUNTS]
    things = pd.DataFrame({"text": texts}, map(str, range(ITEMS)))
    return index_tables(harness.Tables(pd.DataFrame(events), people, things))


TRAIN = training_data()
UNRATED = np.nonzero(~RATED)
EVERYONE = harness.Queries.from_lists(
    range(USERS), [[np.flatnonzero(row)] for row in RATED], [[]] * USERS, ITEMS
)


def fitted(name, train=TRAIN, **params):
    model = plugin("model", name)(**params)
    model.fit(train, harness.Run("rating"))
    return model


def assert_predicts(model, equation, within=1e-7):
    expected = [equation(user, item) for user, item in zip(*UNRATED, strict=True)]
    assert np.isfinite(expected).sum() > 5
    np.testing.assert_allclose(model.predict(*UNRATED), expected, atol=within)


def nearest(similarities, values, k, weighted=True):
    """Those tied for the last places share them."""
    alike, values = np.round(similarities, 9), np.asarray(values)
    if weighted:
        alike, values = alike[alike > 0], values[alike > 0]
    places = [np.clip((k - sum(alike > s)) / sum(alike == s), 0, 1) for s in alike]
    return (
        np.average(values, weights=places * (alike if weighted else np.ones(len(alike))))
        if places
        else np.nan
    )


def pearson(a, b, shrink=0):
    both = ~np.isnan(a + b)
    return (
        np.corrcoef(a[both], b[both])[0, 1] * both.sum() / (both.sum() + shrink)
        if both.sum() > 1
        else 0
    )


def test_means():
    assert_predicts(fitted("global-mean"), lambda u, i: MEAN)
    assert_predicts(fitted("user-mean"), lambda u, i: np.nanmean(R[u]))
    assert_predicts(fitted("item-mean"), lambda u, i: np.nanmean(R[:, i]))


def test_random_draws_from_the_scale():
    drawn = fitted("random").predict(*np.divmod(np.arange(10_000), 100))
    quantiles = np.nanmin(R) + np.array([0, 0.5, 1]) * (np.nanmax(R) - np.nanmin(R))
    assert np.quantile(drawn, [0, 0.5, 1]) == pytest.approx(quantiles, abs=0.06)


def test_biases_solve_the_penalised_least_squares():
    users, items = np.nonzero(RATED)
    x = np.hstack([np.eye(USERS)[users], np.eye(ITEMS)[items]])
    b = np.linalg.solve(x.T @ x + np.diag([15] * USERS + [10] * ITEMS), x.T @ (R[RATED] - MEAN))
    assert_predicts(fitted("biases"), lambda u, i: MEAN + b[u] + b[USERS + i])


@pytest.mark.parametrize(("name", "params"), [("user-knn", {"shrink": 10}), ("hu", {"alpha": 0.3})])
def test_user_neighbours(name, params, monkeypatch):
    monkeypatch.setattr(neighbours, "CHUNK", 20)
    alpha, means = params.get("alpha", 1), np.nanmean(R, axis=1)

    def equation(u, i):
        raters = np.flatnonzero(RATED[:, i])
        alike = [
            alpha * pearson(R[u], R[v], params.get("shrink", 0))
            + (1 - alpha) * pearson(TRAITS[u], TRAITS[v])
            for v in raters
        ]
        return means[u] + nearest(alike, R[raters, i] - means[raters], 2)

    assert_predicts(fitted(name, k=2, **params), equation)


@pytest.mark.parametrize("centre", ["none", "biases"])
def test_user_knn_by_mean_squared_difference(centre):
    pairs = np.divmod(np.arange(USERS * ITEMS), ITEMS)
    b = fitted("biases").predict(*pairs).reshape(R.shape) * (centre == "biases")

    def equation(u, i):
        raters = np.flatnonzero(RATED[:, i] & (RATED @ RATED[u]))
        alike = [1 / (1 + np.nanmean((R[u] - R[v]) ** 2)) for v in raters]
        return b[u, i] + nearest(alike, (R - b)[raters, i], 3)

    assert_predicts(fitted("user-knn", k=3, shrink=0, agreement="msd", centre=centre), equation)


def test_neighbours_tied_for_the_last_place_share_it():
    row = sparse.csr_array([[1.0, 2, 6, 100]])
    alike = np.array([0.9, 0.5, 0.5, 0.1])
    [mean] = neighbours.nearest_mean(
        row, np.array([0]), np.array([9]), lambda *_: alike, 2, weighted=False
    )
    assert mean == (1 + (2 + 6) / 2) / 2


def test_twin():
    def equation(u, i):
        distances = np.linalg.norm(TRAITS[RATED[:, i]] - TRAITS[u], axis=1)
        return nearest(-distances, R[RATED[:, i], i], 3, weighted=False)

    assert_predicts(fitted("twin", k=3), equation)


def adjusted_cosine(i, j):
    both = RATED[:, i] & RATED[:, j]
    a, b = (R - np.nanmean(R, axis=1, keepdims=True))[both][:, [i, j]].T
    return a @ b / np.sqrt((a @ a) * (b @ b)) * len(a) / (len(a) + 10) if len(a) else 0


@pytest.mark.parametrize(
    ("name", "params", "alike"),
    [
        ("item-knn", {"shrink": 10}, adjusted_cosine),
        ("tfidf", {}, lambda i, j: TFIDF[i] @ TFIDF[j]),
    ],
)
def test_item_neighbours(name, params, alike):
    def equation(u, i):
        rated, means = np.flatnonzero(RATED[u]), np.nanmean(R, axis=0)
        return means[i] + nearest([alike(i, j) for j in rated], (R[u] - means)[rated], 3)

    assert_predicts(fitted(name, k=3, **params), equation)


def test_ranking_by_tfidf():
    tastes = LIKED @ TFIDF
    tastes /= np.maximum(np.linalg.norm(tastes, axis=1, keepdims=True), 1e-9)
    np.testing.assert_allclose(fitted("tfidf", like=3).score(EVERYONE), tastes @ TFIDF.T)


def test_a_rating_model_ranks_by_its_predictions_and_puts_the_unknown_last():
    model = fitted("item-mean", TRAIN.keep(TRAIN.items != 4))
    means = np.nanmean(R, axis=0)
    assert model.score(EVERYONE)[0].argsort().tolist() == [
        4,
        *(i for i in means.argsort() if i != 4),
    ]


def profile(item, without, kind):
    levels = np.stack([TRAITS < -0.5, abs(TRAITS) <= 0.5, TRAITS > 0.5], axis=2).reshape(USERS, -1)
    features = TRAITS if kind == "average" else levels
    fans = [user for user in np.flatnonzero(LIKED[:, item]) if user != without]
    return features[fans or slice(None)].mean(axis=0)


@pytest.mark.parametrize("kind", ["average", "proportion"])
def test_ipp(kind):
    def distances(u, i, items):
        return np.array([np.linalg.norm(profile(i, u, kind) - profile(j, u, kind)) for j in items])

    def equation(u, i):
        rated = np.flatnonzero(RATED[u])
        return nearest(-distances(u, i, rated), R[u, rated], 4, False) if len(rated) > 4 else np.nan

    model = fitted(f"ipp-{kind}", k=4, like=3)
    assert_predicts(model, equation)
    scores = model.score(EVERYONE)
    for u, i in zip(*UNRATED, strict=True):
        if LIKED[u].any():
            assert scores[u, i] == pytest.approx(
                -np.sort(distances(u, i, np.flatnonzero(LIKED[u])))[:4].mean()
            )


@pytest.mark.parametrize("profiles", [False, True])
def test_content_svm(profiles):
    def equation(u, i):
        def features(j):
            return np.r_[TFIDF[j], profile(j, u, "proportion") if profiles else []]

        rated = np.flatnonzero(RATED[u])
        if len(set(LIKED[u, rated])) == 1:
            total = TFIDF[rated].sum(axis=0)
            return (1 if LIKED[u].any() else -1) * TFIDF[i] @ total / np.linalg.norm(total)
        svm = SVC(kernel="linear", class_weight="balanced").fit(
            list(map(features, rated)), LIKED[u, rated]
        )
        return svm.decision_function([features(i)])[0]

    assert_predicts(fitted("content-svm", like=3, profiles=profiles), equation, within=2e-3)


def never_rises(values):
    return all(later <= earlier * (1 + 1e-10) for earlier, later in itertools.pairwise(values))


def test_als_never_raises_the_objective_and_ends_where_its_gradient_is_zero():
    def objective(m):
        sizes = [
            (v**2).sum(axis=1) + b**2
            for v, b in ((m.user_vectors, m.user_bias), (m.item_vectors, m.item_bias))
        ]
        errors = R - MEAN - m.user_bias[:, None] - m.item_bias - m.user_vectors @ m.item_vectors.T
        return np.nansum(errors**2 + 0.1 * (sizes[0][:, None] + sizes[1])), np.nan_to_num(errors)

    models = [fitted("mf", solver="als", dim=6, l2=0.1, epochs=n) for n in (1, 2, 3, 5, 200)]
    assert never_rises([objective(model)[0] for model in models])
    last, errors = models[-1], objective(models[-1])[1]
    pull = 0.1 * RATED.sum(axis=1, keepdims=True) * last.user_vectors
    np.testing.assert_allclose(errors @ last.item_vectors, pull, atol=1e-4)


@pytest.mark.parametrize("name", ["mf", "svdpp", "svdpp-integrated"])
def test_sgd_is_the_update_of_the_papers_one_rating_at_a_time(name):
    lr, l2, dim, integrated = 0.05, 0.1, 3, name == "svdpp-integrated"
    own = {"k": 3, "l2_bias": l2, "neighbour_lr": lr} if integrated else {}
    model = fitted(name, dim=dim, lr=lr, l2=l2, init_std=0.3, epochs=2, **own)

    rng = harness.Run().rng
    p, q = (0.3 * rng.standard_normal((n, dim), "f").astype(float) for n in (USERS, ITEMS))
    y = np.zeros((ITEMS, dim))
    y += 0 if name == "mf" else 0.3 * rng.standard_normal((ITEMS, dim), "f")
    bu, bi, w, c = (
        np.zeros(USERS),
        np.zeros(ITEMS),
        np.zeros((ITEMS, ITEMS)),
        np.zeros((ITEMS, ITEMS)),
    )
    _, fixed_u, fixed_i = factors.baseline(TRAIN)
    residuals = R - MEAN - fixed_u[:, None] - fixed_i
    alike = np.array([[pearson(a, b, 100) for b in R.T] for a in R.T]) - np.eye(ITEMS)
    near = [[j for j in np.argsort(-row)[:3] if row[j] > 0 and integrated] for row in alike]

    def parts(u, i):
        known = [j for j in near[i] if RATED[u, j]]
        norm, weight = RATED[u].sum() ** -0.5, max(len(known), 1) ** -0.5
        user = p[u] + norm * y[RATED[u]].sum(axis=0)
        neighbourhood = weight * (residuals[u, known] * w[i, known] + c[i, known]).sum()
        return MEAN + bu[u] + bi[i] + q[i] @ user + neighbourhood, user, norm, known, weight

    for _ in range(2):
        order, offsets = rng.permutation(USERS), np.r_[0, RATED.sum(axis=1).cumsum()]
        shuffled = np.nonzero(RATED)[1][sgd.shuffled_rows(offsets, rng.random(RATED.sum(), "f"))]
        steps = [(u, i) for u in order for i in shuffled[offsets[u] : offsets[u + 1]]]
        for u, i in steps:
            estimate, user, norm, known, weight = parts(u, i)
            error, old_q = R[u, i] - estimate, q[i].copy()
            bu[u] += lr * (error - l2 * bu[u])
            bi[i] += lr * (error - l2 * bi[i])
            q[i] += lr * (error * user - l2 * q[i])
            p[u] += lr * (error * old_q - l2 * p[u])
            y[RATED[u]] += (name != "mf") * lr * (error * norm * old_q - l2 * y[RATED[u]])
            w[i, known] += lr * (weight * error * residuals[u, known] - l2 * w[i, known])
            c[i, known] += lr * (weight * error - l2 * c[i, known])
    assert_predicts(model, lambda u, i: parts(u, i)[0], within=1e-5)


def test_each_order_of_a_users_ratings_is_as_likely():
    draws = np.random.default_rng(0).random(18_000, "f")
    orders = sgd.shuffled_rows(np.arange(0, 18_001, 3), draws).reshape(-1, 3)
    assert np.array_equal(np.sort(orders).ravel(), np.arange(18_000))
    counts = np.unique(orders % 3, axis=0, return_counts=True)[1]
    assert counts == pytest.approx([1000] * 6, rel=0.1)


def test_ctr_ends_at_its_normal_equations_and_a_new_item_is_its_topics():
    model = fitted("ctr", TRAIN.keep(TRAIN.items != 4), dim=3, l2_users=0.5, l2_items=2, epochs=300)
    p, q, theta = model.user_vectors, model.item_vectors, model.topics
    errors = np.nan_to_num(R - model.mean - p @ q.T) * (np.arange(ITEMS) != 4)
    np.testing.assert_allclose(errors @ q, 0.5 * p, atol=1e-5)
    np.testing.assert_allclose(errors.T @ p, 2 * (q - theta), atol=1e-5)
    np.testing.assert_allclose(theta.sum(axis=1), 1)
    assert np.array_equal(q[4], theta[4])


def test_an_items_text_is_its_description_or_else_its_reviews():
    side = {
        "item_text": np.array(["own", *[""] * 8], object),
        "event_text": np.full(len(TRAIN), "said", object),
    }
    train = replace(TRAIN, side=side)
    assert [text[:4] for text in content.documents(train)[:2]] == ["own", "said"]
    assert content.documents(train, reviews_first=True)[0].startswith("said")


def dense_apar(groups, gamma, penalty, summed=False, unweighted=False):
    """The blend S and the Laplacian, as the users x users matrices that the model never builds."""
    peers = (groups[:, None] == groups) & (groups >= 0) & ~np.eye(len(groups), dtype=bool)
    mean = peers / np.maximum(peers.sum(axis=1, keepdims=True), 1)
    gamma = np.where(peers.any(axis=1), gamma, 1)
    links = penalty * (peers if unweighted else mean)
    return np.diag(gamma) + (1 - gamma)[:, None] * (peers if summed else mean), links


@pytest.mark.parametrize(
    ("seed", "summed", "unweighted"), list(itertools.product(range(4), (0, 1), (0, 1)))
)
def test_apars_objective_is_as_written_and_never_rises(seed, summed, unweighted):
    rng = np.random.default_rng(seed)
    settings = rng.integers(-1, 4, USERS), rng.random(USERS), rng.uniform(0, 5), summed, unweighted
    solver = Factorisation(sparse.csr_array(np.nan_to_num(R)), Peers(*settings), 4, 0.1, rng)
    assert never_rises([solver.objective(), *(solver.step() for _ in range(100))])
    (blend, links), p, q = dense_apar(*settings), solver.p, solver.q
    apart = (links * ((p[:, None] - p) ** 2).sum(axis=2)).sum() / 2
    written = (
        np.nansum((R - blend @ p @ q.T) ** 2) / 2 + 0.1 * ((p**2).sum() + (q**2).sum()) + apart
    )
    assert solver.objective() == pytest.approx(written)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("nmf", {}),
        ("apar", {}),
        ("apar", {"knowledge": False, "types": "one"}),
        ("apar", {"types": "medians"}),
    ],
)
def test_apar_and_nmf(name, params):
    own = {"peer_penalty": 0.9} if name == "apar" else {}
    model = fitted(name, dim=3, l2=0.1, epochs=4, **own, **params)
    groups = {
        None: TRAITS.argmax(axis=1) if name == "apar" else np.full(USERS, -1),
        "one": np.zeros(USERS),
        "medians": (np.median(TRAITS, axis=0) < TRAITS) @ [1, 2, 4, 8, 16],
    }[params.get("types")]
    knowledge = params.get("knowledge", True) * (HELPFUL * RATED).sum(axis=1) / RATED.sum(axis=1)
    s, links = dense_apar(groups, 0.5 + 0.5 * knowledge, 0.9)
    rng, r = harness.Run().rng, np.nan_to_num(R)
    p, q = (rng.uniform(0.5, 1.5, (n, 3)) * np.sqrt(MEAN / 3) for n in R.shape)
    for _ in range(4):
        given = s.T @ (RATED * (s @ p @ q.T)) @ q + 0.2 * p + 2 * links.sum(axis=1)[:, None] * p
        p = p * np.sqrt((s.T @ r @ q + 2 * links @ p) / given)
        q = q * np.sqrt((r.T @ s @ p) / ((RATED * (s @ p @ q.T)).T @ s @ p + 0.2 * q))
    assert_predicts(model, lambda u, i: (s @ p @ q.T)[u, i])


def test_the_joint_updates_of_nmf():
    model, r = fitted("nmf", recipe="published", dim=3, epochs=4), np.nan_to_num(R)
    rng = harness.Run().rng
    p, q = (rng.random((n, 3)) for n in R.shape)
    for _ in range(4):
        fit = RATED * (p @ q.T)
        p, q = (
            p * (r @ q) / (fit @ q + 0.06 * RATED.sum(axis=1)[:, None] * p),
            q * (r.T @ p) / (fit.T @ p + 0.06 * RATED.sum(axis=0)[:, None] * q),
        )
    assert_predicts(model, lambda u, i: (p @ q.T)[u, i])


@pytest.mark.parametrize("length", range(1, 10))
def test_the_sums_over_a_row_of_any_length(length):
    rng = np.random.default_rng(0)
    r, p, q = rng.random((2, length)), rng.random((2, 3)), rng.random((length, 3))
    expected = r @ q, p @ q.T @ q, ((r - p @ q.T) ** 2).sum()
    for found, right in zip(pulls(sparse.csr_array(r), p, q), expected, strict=True):
        np.testing.assert_allclose(found, right)


def test_apar_fits_each_domain_apart():
    in_first = TRAIN.items < 5
    side = {**TRAIN.side, "item_domain": np.array(list("aaaaabbbb"), object)}
    mirrored = np.where(
        in_first, TRAIN.ratings, 2 * TRAIN.ratings[~in_first].mean() - TRAIN.ratings
    ).clip(0)
    mirrored[~in_first] *= (
        TRAIN.ratings[~in_first].sum() / mirrored[~in_first].sum()
    )  # the same start
    first, second = (
        fitted("apar", replace(TRAIN, side=side | {"event_rating": ratings}), epochs=5).predict(
            *UNRATED
        )
        for ratings in (TRAIN.ratings, mirrored)
    )
    assert np.isclose(first, second).tolist() == (UNRATED[1] < 5).tolist()


def test_hybrid_takes_the_weighted_mean_of_those_that_have_an_estimate():
    train = TRAIN.keep(TRAIN.items != 4)
    model = fitted("hybrid", train, models=["item-mean", "global-mean"], weights=[3, 1])
    mean = train.ratings.mean()
    assert_predicts(
        model, lambda u, i: mean if i == 4 else 0.75 * np.nanmean(R[:, i]) + 0.25 * mean
    )
