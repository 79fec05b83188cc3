"""SASRec and its descendants, against their equations written one place at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from equations import (
    DIM,
    N_ITEMS,
    TRAIN,
    assert_scores,
    fitted,
    long_term,
    relu,
    with_random_weights,
)
from support import lists, plugin, prepared

from harness import nn
from harness_plugins.models.duorec import PairedExamples

CPU, LENGTH, EXTRA = torch.device("cpu"), 6, N_ITEMS  # the id of a mask, or of padding
EVENTS = replace(TRAIN, has_sessions=False, session_offsets=np.arange(len(TRAIN) + 1))


class Naive:
    def __init__(self, name, **params):
        self.model, self.w = with_random_weights(name, length=LENGTH, **params)
        self.p = self.model.params

    def norm(self, name, xs):
        standard = (xs - xs.mean(1, keepdims=True)) / np.sqrt(xs.var(1, keepdims=True) + 1e-5)
        return standard * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def layer(self, name, xs):
        return np.array([self.w.layer(name, x) for x in xs])

    def residual(self, norm, xs, change):
        if self.p.trunk == "s3rec":
            return self.norm(norm, xs + change(xs))
        return xs + change(self.norm(norm, xs))

    def attention(self, name, xs, sees):
        def change(xs):
            projected = self.layer(f"{name}.projections", xs)
            q, k, v = projected.reshape(len(xs), 3, self.p.heads, -1).swapaxes(0, 1)
            mixed = np.zeros_like(q)
            for t, head in np.ndindex(len(xs), self.p.heads):
                seen = [s for s in range(len(xs)) if sees(t, s)]
                weights = np.exp(k[seen, head] @ q[t, head] / np.sqrt(DIM / self.p.heads))
                mixed[t, head] = weights / weights.sum() @ v[seen, head]
            mixed = mixed.reshape(xs.shape)
            return self.layer(f"{name}.merge", mixed) if self.p.trunk == "s3rec" else mixed

        return self.residual(f"{name}.attention_norm", xs, change)

    def feed_forward(self, name, xs):
        gelu = np.vectorize(lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2)
        f = gelu if self.p.trunk == "s3rec" else relu

        def change(xs):
            return self.layer(f"{name}.outer", f(self.layer(f"{name}.inner", xs)))

        return self.residual(f"{name}.forward_norm", xs, change)

    def states(self, ids, mix):
        from_end = getattr(self.p, "positions", "start") == "end"
        where = self.w["positions"][-len(ids) :] if from_end else self.w["positions"][: len(ids)]
        xs, s3rec = self.w.table("items")[ids], self.p.trunk == "s3rec"
        xs = self.norm("norm", xs + where) if s3rec else xs * np.sqrt(DIM) + where
        for name in ("blocks.0", "blocks.1"):
            xs = self.feed_forward(name, mix(name, xs))
        return xs if s3rec else self.norm("norm", xs)

    def causal(self, ids):
        if not ids:
            return np.zeros(DIM)
        return self.states(ids, lambda *given: self.attention(*given, lambda t, s: s <= t))[-1]

    def both_ways(self, ids):
        return self.states(ids, lambda *given: self.attention(*given, lambda t, s: True))

    def scores(self, state):
        return self.w.table("items")[:N_ITEMS] @ state

    def log_loss(self, state, target):
        return np.log(np.exp(self.scores(state)).sum()) - self.scores(state)[target]

    def check(self, encode):
        assert_scores(self.model, lambda _, past, now: self.scores(encode(long_term(past) + now)))

    def batch_loss(self, examples, seed=0):
        """Of all the examples. The step and the objective each have a generator of this seed."""
        step = examples.batch(np.arange(len(examples)), np.random.default_rng(seed))
        objective = nn.Objective(self.p, EVENTS, np.random.default_rng(seed), CPU)
        return self.model.network.eval().batch_loss(step, objective).item()


def padded(ids):
    return ([EXTRA] * LENGTH + ids)[-LENGTH:]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("sasrec", {}),
        ("sasrec", {"heads": 3}),
        ("sasrec", {"recipe": "s3rec", "heads": 3}),
        ("duorec", {}),
    ],
)
def test_causal_attention(name, params):
    naive = Naive(name, **params)
    naive.check(lambda ids: naive.causal(ids[-LENGTH:]))


@pytest.mark.parametrize("positions", ["start", "end"])
def test_bert4rec(positions):
    naive = Naive("bert4rec", positions=positions)
    naive.check(lambda ids: naive.both_ways([*ids, EXTRA][-LENGTH:])[-1])


@pytest.mark.parametrize("trunk", ["s3rec", "sasrec"])
def test_fmlp(trunk):
    naive = Naive("fmlp", trunk=trunk)

    def mix(name, xs):
        real, imaginary = np.split(naive.w[f"{name}.factors"], 2)

        def change(xs):
            return np.fft.irfft(np.fft.rfft(xs, axis=0) * (real + 1j * imaginary), axis=0)

        return naive.residual(f"{name}.filter_norm", xs, change)

    naive.check(lambda ids: naive.states(padded(ids), mix)[-1])


def test_bsarec():
    naive = Naive("bsarec", alpha=0.6, c=3)

    def encode(ids):
        def mix(name, xs):
            spectrum = np.fft.rfft(xs, axis=0)
            spectrum[2:] = 0
            low = np.fft.irfft(spectrum, axis=0)
            change = low + naive.w[f"{name}.root_beta"] ** 2 * (xs - low)
            attended = naive.attention(name, xs, lambda t, s: LENGTH - len(ids) <= s <= t)
            return 0.6 * naive.norm(f"{name}.filter_norm", xs + change) + 0.4 * attended

        return naive.states(padded(ids), mix)[-1]

    naive.check(encode)


@pytest.mark.parametrize(("n_items", "count"), [(12_101, 878_208), (3_646, 337_088)])
def test_bsarec_has_its_published_numbers_of_weights(n_items, count):
    model = plugin("model", "bsarec")(recipe="published")
    assert (
        sum(w.numel() for w in model.architecture(model.params, 1, n_items).parameters()) == count
    )


def test_bert4rec_predicts_what_it_masks_from_sequences_that_no_longer_hold_it():
    naive = Naive("bert4rec", mask=0.1, negatives="all")
    windows = [each[:-LENGTH] for each in lists(EVENTS.by_user)[:1]]
    windows += [each[-LENGTH:] for each in lists(EVENTS.by_user)]
    draws, losses, forced = np.random.default_rng(0), [], 0
    for ids in windows:
        masked = draws.random(len(ids)) < 0.1
        if not masked.any():
            masked[-1], forced = True, forced + 1
        states = naive.both_ways(np.where(masked, EXTRA, ids))
        losses += [naive.log_loss(states[t], ids[t]) for t in np.flatnonzero(masked)]
    assert 0 < forced < len(windows)
    examples = naive.model.examples(EVENTS, "next-item", naive.p, CPU)
    assert naive.batch_loss(examples) == pytest.approx(np.mean(losses), rel=1e-4)


def test_duorec_adds_the_contrast_of_examples_with_the_same_target():
    model = {"negatives": "all", "contrast": 0.3, "temperature": 2}
    naive = Naive("duorec", **model)
    data = EVENTS.keep(EVENTS.by_user.places < LENGTH)  # so that no prefix is cut
    examples, places = PairedExamples(data, "next-item", naive.p, CPU), data.by_user.places
    states = np.array([naive.causal(data.items[e - n : e].tolist()) for e, n in enumerate(places)])
    events = np.flatnonzero(places)
    partners = examples.partners(events, np.random.default_rng(0))
    assert np.array_equal(data.items[partners], data.items[events])
    assert np.array_equal(
        partners == events, np.bincount(data.items[events])[data.items[events]] == 1
    )
    views, contrast = np.concatenate([states[events], states[partners]]), []
    for v, view in enumerate(views):
        powers = np.exp(views @ view / 2)
        contrast.append(-np.log(powers[v - len(events)] / np.delete(powers, v).sum()))
    expected = np.mean(list(map(naive.log_loss, states, data.items, strict=True))) + 0.3 * np.mean(
        contrast
    )
    assert naive.batch_loss(examples) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", ["fmlp", "bsarec", "duorec", "sasrec"])
def test_an_examples_scores_ignore_its_target_and_all_later_events(name):
    data = prepared("simulated", users=6, items=40, sessions=False).data
    model = fitted(name, data, "next-item", epochs=1, dim=8)

    def scores(data):
        examples = model.examples(data, "next-item", model.params, CPU)
        batch = examples.batch(np.arange(len(data)), np.random.default_rng(0)).batch
        return model.network.eval()(batch, nn.AllItems(data.n_items, CPU)).detach().numpy()

    places = data.by_user.places
    changed = replace(
        data, items=np.where(places >= 3, (data.items + 1) % data.n_items, data.items)
    )
    moved = np.abs(scores(data) - scores(changed)).max(axis=1) > 1e-6
    assert np.array_equal(moved, places > 3)


@pytest.mark.parametrize(
    ("recipe", "loss", "negatives"),
    [
        ("s3rec", "bce", 1),
        ("full-softmax", "softmax", "all"),
        ("sampled-softmax", "softmax", 256),
        ("gsasrec", "gbce", 256),
    ],
)
def test_a_variant_of_sasrec_trains_and_an_explicit_parameter_wins(recipe, loss, negatives):
    p = fitted("sasrec", EVENTS, "next-item", recipe=recipe, epochs=1).params
    assert (p.loss, p.negatives, p.batch_unit, p.epochs) == (loss, negatives, "sequences", 1)
