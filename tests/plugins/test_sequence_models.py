"""The next-item models against their equations."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from equations import (
    DIM,
    N_ITEMS,
    QUERIES,
    TRAIN,
    TRAINING,
    assert_scores,
    attend,
    fitted,
    long_term,
    with_random_weights,
)
from support import lists, plugin, prepared, run, split_with, suite, value

import harness
from harness.nn.candidates import AllItems
from harness.nn.examples import EventExamples

CPU = torch.device("cpu")
CATEGORIES = [0, 0, 0, 1, 1, 1, 2, 2, 2]
COMPLEMENTS, SUBSTITUTES = [(0, 3), (5, 1), (4, 6)], [(1, 0), (6, 7)]
CATALOGUED = replace(
    TRAIN,
    side={
        "item_category": np.array(CATEGORIES).astype(str).astype(object),
        "relation_complement": np.array(COMPLEMENTS),
        "relation_substitute": np.array(SUBSTITUTES),
    },
)


def last_vector(table, sessions, context):
    return table[(long_term(sessions) + context)[-1:]].sum(axis=0)


def squared_distances(point, table):
    return ((point - table) ** 2).sum(axis=1)


def test_transrec():
    model, w = with_random_weights("transrec")

    def equation(user, *known):
        point = last_vector(w.table("items"), *known) + w["t0"] + w.table("deltas")[user]
        return w.bias - squared_distances(point, w.table("items"))

    assert_scores(model, equation)


def test_transe():
    model, w = with_random_weights("transe", train=CATALOGUED)

    def equation(user, *known):
        point = last_vector(w.table("items"), *known) + w["relations"][0]
        return -np.sqrt(squared_distances(point, w.table("items")))

    assert_scores(model, equation)


def test_transfm():
    model, w = with_random_weights("transfm")

    def equation(user, *known):
        points = w.table("users")[user], last_vector(w.table("previous"), *known)
        return w.bias + sum(squared_distances(point, w.table("items")) for point in points)

    assert_scores(model, equation)


def relations_in_training():
    pairs = []
    for user in range(4):
        items = [item for owner, session in TRAINING if owner == user for item in session]
        pairs += itertools.pairwise(items)
    return [
        [(a, b) for a, b in pairs if (CATEGORIES[a] == CATEGORIES[b]) == same] for same in (0, 1)
    ]


@pytest.mark.parametrize("relations", ["events", "given"])
@pytest.mark.parametrize("graph", ["category", "item"])
@pytest.mark.parametrize("adaptive", [True, False])
def test_hiertrans(relations, graph, adaptive):
    params = {"relations": relations, "graph": graph, "adaptive": adaptive}
    model, w = with_random_weights("hiertrans", train=CATALOGUED, length=4, min_edges=1, **params)
    node = CATEGORIES if graph == "category" else range(N_ITEMS)
    edges = (COMPLEMENTS, SUBSTITUTES) if relations == "given" else relations_in_training()
    joined = [{(node[a], node[b]) for a, b in pairs} for pairs in edges]

    def equation(user, sessions, context):
        x, window = w.table("items"), (long_term(sessions) + context)[-4:]
        t_u = w["t0"] + w.table("deltas")[user]
        logits = iter(x[window] @ w.layer("wh", t_u) + w["positions"][: len(window)][::-1])
        h = attend(x[window], lambda _: next(logits))
        pairs = [(node[a], node[b]) for a, b in itertools.pairwise(window)]
        counts = [sum(not any(p in each for each in joined) for p in pairs)]
        counts += [sum(p in each for p in pairs) for each in joined]
        g = iter(np.array(counts) / max(len(pairs), 1))
        rho = [np.zeros(DIM), *w["rho"]]
        choice = attend(rho, lambda r: h @ w.layer("wt", t_u + r) + w["kappa"][0] * next(g))
        return w.bias - squared_distances(h + t_u + adaptive * choice, x)

    assert_scores(model, equation)


def test_hiertrans_with_one_item_no_adaptation_and_no_graph_trains_to_transrec():
    shared = {"task": "next-item", "epochs": 5, "lr": 0.01, "l2": 1}
    bare = fitted("hiertrans", length=1, adaptive=False, graph="none", **shared)
    np.testing.assert_allclose(
        bare.score(QUERIES), fitted("transrec", **shared).score(QUERIES), atol=1e-5
    )


def test_hiertrans_beats_transrec_where_one_category_follows_another():
    planted = {"users": 800, "items": 1200, "categories": 20, "sessions": False, "follows": 0.8}
    dataset = {"with": planted | {"repeats": 0}, "split": "last-item"}
    models = [{"use": name, "with": {"dim": 32}} for name in ("hiertrans", "transrec")]
    outcome = run(suite(dataset, task="next-item", models=models, metrics=["recall@50"]))
    assert value(outcome, "hiertrans", "recall@50") > value(outcome, "transrec", "recall@50") + 0.05


def test_sequential_rules():
    def equation(user, sessions, context):
        scores, last = np.zeros(N_ITEMS), (long_term(sessions) + context)[-1:]
        for _, items in TRAINING:
            for at, item in enumerate(items):
                for distance, later in enumerate(items[at + 1 : at + 3], 1):
                    scores[later] += (item in last) / distance
        return scores

    assert_scores(fitted("sequential-rules", steps=2), equation)


def test_trending():
    ages = [
        [7 - day for day, (_, items) in enumerate(TRAINING) if j in items] for j in range(N_ITEMS)
    ]
    expected = [sum(0.5 ** (age / 2) for age in each) for each in ages]
    assert_scores(fitted("trending", half_life_days=2), lambda *_: expected)
    assert plugin("model", "trending")().lacks(replace(TRAIN, dated=False)) == ["dates"]


@pytest.fixture
def sequences():
    return prepared("simulated", users=12, items=40, sessions=False, sessions_per_user=9).data


@pytest.mark.parametrize(
    "name", ["sasrec", "gru4rec", "narm", "caser", "transrec", "das", "means", "fmlp"]
)
@pytest.mark.parametrize(
    ("task", "sessions"), [("next-item", 0), ("next-item", 1), ("next-basket", 1)]
)
def test_a_training_example_scores_as_its_query_would_so_it_sees_no_later_event(
    name, task, sessions
):
    data = prepared("simulated", users=12, items=40, sessions=bool(sessions)).data
    model = fitted(
        name, data, task, epochs=1, **({"length": 50} if name in ("gru4rec", "narm") else {})
    )
    test = split_with(
        data, "last-session" if sessions else "last-item", task, validation=False
    ).test
    last_events = data.by_user.offsets[test.queries.users + 1] - 1
    batch = EventExamples(data, task, model.params, CPU).batch(np.arange(len(data)), None).batch
    trained = model.network.eval()(batch, AllItems(data.n_items, CPU)).detach().numpy()
    np.testing.assert_allclose(trained[last_events], model.score(test.queries), atol=1e-4)


def test_one_pass_serves_a_whole_sequence_and_a_long_one_is_cut_from_its_end(sequences):
    examples = EventExamples(sequences, "next-item", plugin("model", "sasrec")().params, CPU)
    whole, readable = examples.batch(np.arange(len(sequences)), None).batch.prefixes(4)
    assert len(whole.lists.values) == len(sequences) - sequences.n_users
    for event, seen in enumerate(lists(readable.lists.pick(whole.lists.values))):
        start, end = sequences.by_user.offsets[sequences.users[event] :][:2]
        assert len(seen) == min(event - start, 4 - (end - 1 - event) % 4)
        assert seen == sequences.items[event - len(seen) : event].tolist()


@pytest.mark.parametrize("task", ["next-item", "next-basket", "top-n"])
def test_every_ranker_serves_every_ranking_task(task):
    kinds = {
        name: plugin("model", name) for name in harness.plugin.registry.current().names("model")
    }
    models = [
        {"use": name, "with": {"epochs": 1} if "epochs" in kind.Params.model_fields else {}}
        for name, kind in kinds.items()
        if issubclass(kind, harness.Ranker) and kind.validates
    ]
    world = {"users": 40, "items": 40, "ratings": True, "sessions": task == "next-basket"}
    split = {"next-item": "last-item", "next-basket": "last-session", "top-n": "random"}[task]
    outcome = run(suite({"with": world, "split": split}, task=task, models=models))
    assert not outcome.failures
    assert outcome.results["model"].nunique() == len(models) > 25
