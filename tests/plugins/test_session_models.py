"""Each session model's scores against its equations, written out one query at a time."""

import numpy as np
import pytest
import torch
from equations import (
    CASES,
    DIM,
    N_ITEMS,
    QUERIES,
    SESSIONS,
    TRAIN,
    assert_scores,
    attend,
    fitted,
    long_term,
    pooled,
    relu,
    sigmoid,
    with_random_weights,
)
from support import interactions, plugin, suite

import harness
from harness.suite.planner import make_plan
from harness_plugins.models.hybrid import best_weights


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"activation": "sigmoid"},
        {"activation": "identity"},
        {"long_term": False},
        {"short_term": False},
        {"history": 2},
        {"tied": True},
        {"tied": True, "skip": True},
    ],
)
def test_das(params):
    model, w = with_random_weights("das", **params)
    activations = {"sigmoid": sigmoid, "identity": lambda x: x, None: lambda x: sigmoid(x) - 0.5}
    f = activations[params.get("activation")]

    def equation(user, sessions, context):
        h = f(w.table("items"))
        long = attend(h[long_term(sessions, params.get("history", 50))], w["long_query"].dot)
        short = attend(h[context], w["short_query"].dot)
        both = np.r_[long * params.get("long_term", 1), short * params.get("short_term", 1)]
        mix = relu(w.layer("mix", both)) + params.get("skip", 0) * (long + short)
        tables = [w.table("items")] * params.get("tied", 0) + [w.table("outputs")]
        return np.hstack(tables) @ np.r_[mix, f(w.table("users")[user])] + w.bias

    assert_scores(model, equation)


@pytest.mark.parametrize("item_bias", [True, False])
def test_shan(item_bias):
    model, w = with_random_weights("shan", item_bias=item_bias)

    def equation(user, sessions, context):
        u, v = w.table("users")[user], w.table("items")
        long = attend(v[long_term(sessions)], lambda x: u @ relu(w.layer("first", x)))
        members = [long, *v[context]] if sessions else v[context]
        return v @ attend(members, lambda x: u @ relu(w.layer("second", x))) + w.bias

    assert ("bias.weight" in w) == item_bias
    assert_scores(model, equation)


@pytest.mark.parametrize("f1", [np.max, np.mean])
@pytest.mark.parametrize("f2", [np.max, np.mean])
def test_hrm(f1, f2):
    model, w = with_random_weights("hrm", item_pooling=f1.__name__, user_pooling=f2.__name__)

    def equation(user, sessions, context):
        v = w.table("items")
        return v @ f2([w.table("users")[user], pooled(f1, v[context])], axis=0) + w.bias

    assert_scores(model, equation)


def test_bpr():
    model, w = with_random_weights("bpr", item_bias=True)
    assert_scores(model, lambda u, *_: w["item_vectors"] @ w["user_vectors"][u] + w["item_bias"])


def test_a_step_of_bpr_follows_the_gradient_of_its_objective():
    # With one event and two items, a pass either draws the only triple there is, or does nothing.
    train = interactions([(0, 0, 0), (0, 1, 0)]).keep(np.array([True, False]))
    lr, l2, moved = 0.5, 0.2, 0
    for seed in range(8):
        settings = {"dim": 3, "negatives": 1, "epochs": 1, "item_bias": True, "l2": l2}
        still, model = (plugin("model", "bpr")(lr=rate, **settings) for rate in (1e-30, lr))
        for each in (still, model):
            each.fit(train, harness.Run(seed=seed))
        if not model.item_bias.any():
            continue
        names, moved = ("user_vectors", "item_vectors", "item_bias"), moved + 1
        p, q, bias = start = [torch.tensor(getattr(still, n), requires_grad=True) for n in names]
        scores = q @ p[0] + bias
        penalty = l2 / 2 * sum(each.square().sum() for each in start)
        (torch.nn.functional.softplus(scores[1] - scores[0]) + penalty).backward()
        for name, each in zip(names, start, strict=True):
            expected = (each - lr * each.grad).detach()
            np.testing.assert_allclose(getattr(model, name), expected, atol=1e-7)
    assert 0 < moved < 8


def test_fpmc():
    model, w = with_random_weights("fpmc")
    q, a = np.hsplit(w.table("outputs"), 2)

    def equation(user, sessions, context):
        chain = sum(a @ w.table("previous")[item] / len(context) for item in context)
        return q @ w.table("users")[user] + chain

    assert_scores(model, equation)


@pytest.mark.parametrize("order", [1, 3])
def test_fossil(order):
    model, w = with_random_weights("fossil", order=order, alpha=0.3)
    p, q = w.table("inputs"), w.table("outputs")

    def equation(user, sessions, context):
        sequence = long_term(sessions) + context
        eta = w["eta"] + w.table("user_eta")[user]
        short = sum(e * p[item] for e, item in zip(eta[::-1], sequence[::-1], strict=False))
        scores = []
        for j in range(N_ITEMS):
            others = list(set(sequence) - {j})
            long = len(others) ** -0.3 * p[others].sum(axis=0) if others else np.zeros(DIM)
            scores.append(w.bias[j] + (long + short) @ q[j])
        return scores

    assert_scores(model, equation)


def test_caser():
    length = 4
    model, w = with_random_weights("caser", length=length, horizontal=2, vertical=3)

    def equation(user, sessions, context):
        last = w.table("items")[(long_term(sessions) + context)[-length:]]
        image = np.vstack([np.zeros((length - len(last), DIM)), last])
        horizontal = [
            max(
                relu(kernel @ image[at : at + height].ravel() + bias)
                for at in range(length - height + 1)
            )
            for height in range(1, length + 1)
            for kernel, bias in zip(
                w[f"horizontal.{height - 1}"], w["horizontal_bias"][height - 1], strict=True
            )
        ]
        z = relu(w.layer("mix", np.r_[horizontal, (w["vertical"] @ image).ravel()]))
        return w.table("outputs") @ np.r_[z, w.table("users")[user]] + w.bias

    assert_scores(model, equation)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"literal": True},
        {"preference": False},
        {"purpose": False},
        {"attention": "vanilla"},
        {"attention": "none"},
    ],
)
def test_can(params):
    model, w = with_random_weights("can", filters=5, query_dim=4, **params)

    def query(personal, encoder):
        others = {"vanilla": w["vanilla_queries"][encoder], "none": np.zeros(5)}
        return others.get(params.get("attention"), personal)

    def equation(user, sessions, context):
        e = w.table("items")
        padded = np.vstack([np.zeros(DIM), e[long_term(sessions)], np.zeros(DIM)])
        c = [
            relu(w.layer("convolution", padded[i : i + 3].ravel())) for i in range(len(padded) - 2)
        ]
        q = np.tanh(w.layer("w2", relu(w.layer("w1", w.table("users")[user]))))
        m = attend(c, query(q, 0).dot, size=5)
        asker = query(m if params.get("purpose", True) else q, 1)
        session = attend(
            e[context], lambda x: asker @ np.tanh(w.layer("w4", relu(w.layer("w3", x))))
        )
        uses_session = params.get("preference", True) and not params.get("literal")
        return e @ (w.layer("wo", m) * params.get("purpose", 1) + session * uses_session) + w.bias

    assert_scores(model, equation)


def gru_states(w, inputs, size):
    h, states = np.zeros(size), []
    for x in inputs:
        wz, wr, wx = np.split(w.layer("gru.from_input", x), 3)
        uz, ur = np.split(w.layer("gru.to_gates", h), 2)
        z, r = sigmoid(wz + uz), sigmoid(wr + ur)
        h = (1 - z) * h + z * np.tanh(wx + w.layer("gru.to_proposal", r * h))
        states.append(h)
    return states, h


@pytest.mark.parametrize("length", [2, 10])
def test_gru4rec(length):
    model, w = with_random_weights("gru4rec", length=length)

    def equation(user, sessions, context):
        _, h = gru_states(w, w.table("items")[context[-length:]], DIM)
        return w.table("outputs") @ h + w.bias

    assert_scores(model, equation)


def test_narm():
    model, w = with_random_weights("narm", hidden=4)

    def equation(user, sessions, context):
        states, last = gru_states(w, w.table("items")[context], 4)
        local = attend(
            states, lambda h: w["v"] @ sigmoid(w.layer("a1", h) + w.layer("a2", last)), 4
        )
        return w.table("items") @ w.layer("b", np.r_[local, last]) + w.bias

    assert_scores(model, equation)


def test_means():
    model, w = with_random_weights("means", sessions=2)

    def equation(user, sessions, context):
        u, v, alpha = w.table("users")[user], w.table("items"), sigmoid(w["balance"])
        memory = [v[session].max(axis=0) for session in sessions[-2:]]
        m = attend(memory, lambda s: u @ relu(w.layer("keys", s)))
        return v @ (alpha * m + (1 - alpha) * pooled(np.max, v[context])) + w.bias

    assert_scores(model, equation)


def sessions_with(*items):
    return sum(session >= set(items) for session in SESSIONS)


def test_top():
    assert_scores(fitted("top"), lambda *_: [sessions_with(j) for j in range(N_ITEMS)])


def test_personal_top():
    for scores, (_, sessions, _) in zip(fitted("personal-top").score(QUERIES), CASES, strict=True):
        keys = [(sum(j in s for s in sessions), sessions_with(j)) for j in range(N_ITEMS)]
        assert [[a > b for b in keys] for a in keys] == (scores[:, None] > scores).tolist()


def test_random_is_uniform_and_follows_the_seed():
    queries = harness.Queries.from_lists(range(2000), [[]] * 2000, [[]] * 2000, N_ITEMS)
    scores, other = fitted("random").score(queries), plugin("model", "random")()
    other.fit(TRAIN, harness.Run(seed=1))
    assert np.abs(np.bincount(scores.argmax(axis=1)) / 2000 - 1 / N_ITEMS).max() < 0.03
    assert np.abs(np.quantile(scores, [0.1, 0.5, 0.9]) - [0.1, 0.5, 0.9]).max() < 0.02
    assert not np.array_equal(scores, other.score(queries))


def test_cooccurrence():
    def weight(i, j):
        return sessions_with(i, j) / (
            (sessions_with(i) + 5) ** 0.5 * (sessions_with(j) + 5) ** 0.25
        )

    assert_scores(
        fitted("cooccurrence", alpha=0.5, beta=0.25),
        lambda user, sessions, context: [
            sum(weight(i, j) for i in context) for j in range(N_ITEMS)
        ],
    )


@pytest.mark.parametrize(("k", "sample"), [(100, 100), (2, 100), (2, 3)])
def test_session_knn(k, sample):
    def equation(user, sessions, context):
        def cosine(session):
            return len(session & set(context)) / np.sqrt(len(session) * len(context))

        latest = [session for session in SESSIONS[::-1] if session & set(context)][:sample]
        nearest = sorted(latest, key=lambda session: -round(cosine(session), 9))[:k]
        return [sum(cosine(s) for s in nearest if j in s) for j in range(N_ITEMS)]

    assert_scores(fitted("session-knn", k=k, sample=sample), equation)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(monkeypatch):
    monkeypatch.setattr("harness_plugins.models.ease.BLOCK", 4)
    x = np.array([[j in session for j in range(N_ITEMS)] for session in SESSIONS], float)
    b = np.zeros((N_ITEMS, N_ITEMS))
    for j in range(N_ITEMS):
        others = np.arange(N_ITEMS) != j
        gram = x[:, others].T @ x[:, others] + 2 * np.eye(N_ITEMS - 1)
        b[others, j] = np.linalg.solve(gram, x[:, others].T @ x[:, j])

    def equation(user, sessions, context):
        known = np.zeros(N_ITEMS)
        known[long_term(sessions)] = 0.3
        known[context] = 1
        return known @ b

    assert_scores(fitted("ease", l2=2, history_weight=0.3), equation)


def test_ease_refuses_what_would_not_fit_unless_it_is_given_fewer_items():
    with pytest.raises(harness.ModelError, match=r"needs 3.24e-07 GB for 9 items"):
        fitted("ease", max_gb=1e-7)
    scores = fitted("ease", max_gb=1e-7, max_items=3).score(QUERIES)
    assert np.flatnonzero(scores.any(axis=0)).tolist() == [1, 2, 3]


def test_ease_takes_the_memory_that_is_free(monkeypatch):
    monkeypatch.setattr(harness, "free_memory", lambda: 300)
    with pytest.raises(harness.ModelError, match="this machine has too little free"):
        fitted("ease")
    assert fitted("ease", max_items=8).score(QUERIES).any()


def test_hybrid():
    def standard(name):
        scores = fitted(name).score(QUERIES)
        spread = scores.std(axis=1, keepdims=True)
        return (scores - scores.mean(axis=1, keepdims=True)) / np.where(spread, spread, 1)

    model = fitted("hybrid", models=["cooccurrence", "personal-top"], weights=[0.25, 0.75])
    expected = 0.25 * standard("cooccurrence") + 0.75 * standard("personal-top")
    np.testing.assert_allclose(model.score(QUERIES), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("task", "given", "first"),
    [
        ("session-completion", {}, "shan"),
        ("next-item", {}, "sasrec"),
        ("next-item", {"weights": [1, 1, 1]}, "shan"),
        ("next-item", {"models": ["top", "ease"]}, "top"),
        ("top-n", {}, "ials"),
        ("next-basket", {}, "personal-top"),
        ("rating", {}, "mf"),
    ],
)
def test_the_parts_of_hybrid_suit_the_task_unless_the_row_sets_them(task, given, first):
    metric, row = "mae" if task == "rating" else "auc", {"use": "hybrid", "with": given}
    plan = make_plan(suite(task=task, models=[row], metrics=[metric]))
    assert plan.experiments["main"].rows[0].model.params["models"][0]["use"] == first


def test_a_part_that_loses_the_first_round_can_come_back():
    weights = best_weights(2, lambda trials: -abs(trials[:, 1] / trials.sum(axis=1) - 0.1))
    assert weights == pytest.approx([0.9, 0.1], abs=0.02)


def order_of(model, context):
    queries = harness.Queries.from_lists([0], [[[0, 1, 2], [1, 3]]], [context], N_ITEMS)
    return model.score(queries)[0].argsort().tolist()


@pytest.mark.parametrize("literal", [False, True])
def test_the_session_moves_cans_ranking_unless_the_equations_are_literal(literal):
    model, _ = with_random_weights("can", filters=5, query_dim=4, literal=literal)
    orders = {tuple(order_of(model, [item])) for item in range(N_ITEMS)}
    assert (len(orders) == 1) == literal


@pytest.mark.parametrize(("name", "reads_order"), [("das", False), ("gru4rec", True)])
def test_shuffling_a_session_leaves_das_unchanged(name, reads_order):
    model, _ = with_random_weights(name)
    assert (order_of(model, [4, 5, 6, 8]) != order_of(model, [8, 6, 4, 5])) == reads_order
