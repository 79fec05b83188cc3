"""LightGCN, Mult-VAE and ELSA, against their equations on dense matrices."""

import numpy as np
import pytest
import torch
from equations import DIM, N_ITEMS, TRAIN, assert_scores, fitted, long_term, with_random_weights
from support import plugin, run, suite, value

import harness
from harness import nn
from harness.nn.device import seeded

CPU = torch.device("cpu")
X = (TRAIN.by_user.matrix(N_ITEMS).toarray() > 0).astype(float)


def row(sessions, context):
    return np.isin(np.arange(N_ITEMS), long_term(sessions) + context).astype(float)


def unit(x):
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12)


def ready(name, **params):
    model, weights = with_random_weights(name, **params)
    with torch.no_grad():
        model.network.finish_epoch()
    return model, weights


def batch_loss(model):
    """Of all the examples."""
    examples, rng = model.examples(TRAIN, "top-n", model.params, CPU), np.random.default_rng(0)
    step = examples.batch(np.arange(len(examples)), rng)
    with seeded(0, CPU):
        objective = nn.Objective(model.params, TRAIN, rng, CPU)
        return model.network.train().batch_loss(step, objective).item()


def smoothed(w):
    adjacency = np.block([[np.zeros((N_ITEMS, N_ITEMS)), X.T], [X, np.zeros((len(X), len(X)))]])
    adjacency /= np.sqrt(np.outer(adjacency.sum(0), adjacency.sum(0)))
    layers = [np.linalg.matrix_power(adjacency, n) @ w.table("nodes") for n in range(4)]
    return np.split(np.mean(layers, axis=0), [N_ITEMS])


def test_lightgcn():
    model, w = ready("lightgcn", layers=3)
    items, users = smoothed(w)
    assert_scores(model, lambda user, *_: items @ users[user])


def test_lightgcns_loss_is_bpr_with_a_penalty_on_the_batchs_first_layer():
    model, w = ready("lightgcn", recipe="published", batch_l2=0.3)
    (items, users), first = smoothed(w), (w.table("nodes") ** 2).sum(axis=1)
    negatives, total = np.random.default_rng(0).integers(N_ITEMS, size=len(TRAIN)), 0
    for u, i, j in zip(TRAIN.users, TRAIN.items, negatives, strict=True):
        total += (1 - X[u, j]) * np.log1p(np.exp(users[u] @ (items[j] - items[i])))
        total += 0.3 * (first[N_ITEMS + u] + first[i] + first[j]) / 2
    assert batch_loss(model) == pytest.approx(total / len(TRAIN), rel=1e-4)


def encoded(w, x):
    return np.split(w.layer("encoder", np.tanh(unit(x) @ w.table("inputs") + w["input_bias"])), 2)


def decoded(w, z):
    return w.table("outputs") @ np.tanh(w.layer("decoder", z)) + w.bias


def test_mult_vae():
    model, w = ready("mult-vae", hidden=5)
    assert_scores(model, lambda _, *known: decoded(w, encoded(w, row(*known))[0]))


@pytest.mark.parametrize(("anneal_steps", "beta"), [(1, 0.8), (4, 0.2)])
def test_mult_vaes_loss_is_the_annealed_bound(anneal_steps, beta):
    model, w = ready("mult-vae", hidden=5, dropout=0, beta=0.8, anneal_steps=anneal_steps)
    with seeded(0, CPU):
        noise, losses = torch.randn(len(X), DIM).numpy(), []
    for x, drawn in zip(X, noise, strict=True):
        mean, log_variance = encoded(w, x)
        sigma = np.exp(log_variance / 2)
        powers = np.exp(decoded(w, mean + sigma * drawn))
        kl = ((sigma**2 + mean**2) / 2 - np.log(sigma) - 0.5).sum()
        losses.append(beta * kl - x @ np.log(powers / powers.sum()))
    assert batch_loss(model) == pytest.approx(np.mean(losses), rel=1e-4)  # of its second step


def test_elsa():
    model, w = ready("elsa")
    b = unit(w.table("items")) @ unit(w.table("items")).T - np.eye(N_ITEMS)
    assert_scores(model, lambda _, *known: row(*known) @ b)
    distances = ((unit(X @ b) - unit(X)) ** 2).sum(axis=1)
    assert batch_loss(model) == pytest.approx(distances.mean(), rel=1e-4)


def test_elsa_ranks_about_as_well_as_ease():
    world = {"with": {"users": 600, "items": 150, "sessions": False}, "split": "random"}
    models = ["ease", "top", {"use": "elsa", "with": {"dim": 64, "lr": 0.03}}]
    outcome = run(suite(world, task="top-n", models=models, metrics=["ndcg@10"]))
    ease, top, elsa = (value(outcome, name, "ndcg@10") for name in ("ease", "top", "elsa"))
    assert elsa > 0.95 * ease > 1.2 * top


def test_a_model_with_a_loss_of_its_own_refuses_the_kits():
    with pytest.raises(harness.InputError, match="unknown key 'negatives'"):
        plugin("model", "mult-vae")(negatives=5)


def test_lightgcn_leaves_a_node_without_edges_alone():
    train = TRAIN.keep((TRAIN.items != 4) & (TRAIN.users != 1))
    state = fitted("lightgcn", train, "top-n", epochs=1, layers=3).state()
    alone = [4, N_ITEMS + 1]
    np.testing.assert_allclose(state["smoothed"][alone], state["nodes.weight"][alone] / 4)
