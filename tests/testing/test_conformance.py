import numpy as np
import pytest
import torch
from support import plugin

import harness
from harness import nn
from harness.plugin import registry
from harness.testing import CHECKS, check_learns, check_model, checks

MODELS = [e.name for e in registry.current().entries("model") if e.provider == "recsys-harness"]
MODELS.remove("external")  # it answers from a file, and has tests of its own
LEARNS = {
    "": "random global-mean",
    "popularity": "top trending",
    "user": "personal-top bpr item-knn tfidf user-knn rp3beta ials slim gf-cf puresvd "
    "tifu-knn up-cf lightgcn mult-vae elsa",
    "context": "cooccurrence session-knn ease gru4rec narm sasrec sequential-rules transe vstan "
    "bert4rec fmlp bsarec duorec",
    "user context": "das shan hrm fpmc fossil caser can means hybrid transrec transfm hiertrans",
    "user-bias": "user-mean biases",
    "item-bias": "item-mean biases",
    "taste": "mf svdpp svdpp-integrated nmf apar ctr user-knn item-knn hu twin tfidf "
    "ipp-average ipp-proportion content-svm",
}
SMALL = {"dim": 8, "length": 8, "hidden": 16, "filters": 16, "query_dim": 8}
# At their full size these take minutes.
QUICKER = {name: {"dim": 16, "length": 4, "epochs": 3} for name in ("fmlp", "bsarec", "duorec")}
QUICKER["bert4rec"] = {
    "dim": 32,
    "length": 6,
    "dropout": 0,
    "lr": 0.01,
    "batch_size": 32,
    "epochs": 12,
}
LESSONS = [
    (n, p) for patterns, names in LEARNS.items() for n in names.split() for p in patterns.split()
]


def having(model, params):
    return {key: value for key, value in params.items() if key in model.Params.model_fields}


@pytest.mark.parametrize("name", MODELS)
def test_conforms(name, monkeypatch):
    model = plugin("model", name)
    params = having(model, {"epochs": 1, "batch_size": 1024})
    params |= having(model, SMALL) if issubclass(model, nn.NeuralRanker) else {}
    fits = checks._fits(model, params)
    monkeypatch.setattr(checks, "_fits", lambda *_: fits)  # the checks share them, to save time
    for check in CHECKS:
        if check is not check_learns:
            check(model, **params)


@pytest.mark.parametrize(("name", "pattern"), LESSONS)
def test_learns_with_its_defaults(name, pattern):
    model = plugin("model", name)
    brief = {"epochs": 4} if issubclass(model, nn.NeuralRanker) else {}
    check_learns(model, pattern, **brief | QUICKER.get(name, {}))


def test_every_model_has_a_learning_test():
    assert set(" ".join(LEARNS.values()).split()) == set(MODELS)


@pytest.mark.parametrize(
    ("name", "kept", "lost", "params"),
    [
        ("das", "user", "context", {"short_term": False}),
        ("can", "user", "context", {"literal": True}),
    ],
)
def test_an_ablation_loses_what_it_removes(name, kept, lost, params):
    check_learns(plugin("model", name), kept, epochs=3, **params)
    with pytest.raises(AssertionError, match="below"):
        check_learns(plugin("model", name), lost, epochs=3, **params)


@pytest.mark.parametrize(
    "name", [name for name in MODELS if getattr(plugin("model", name).Params, "published", None)]
)
def test_the_published_recipe_trains(name):
    model = plugin("model", name)
    short = having(model, SMALL | {"epochs": 1}) if issubclass(model, nn.NeuralRanker) else {}
    checks.check_save_and_load(model, recipe="published", **short)


class Sound(harness.Ranker):
    name = "sound"

    def fit(self, train, run):
        self.counts = train.item_counts().astype(float)

    def score(self, queries):
        return np.tile(self.counts, (len(queries), 1))


class Narrow(Sound):
    def score(self, queries):
        return super().score(queries)[:, 1:]


class NeedsHistory(Sound):
    def score(self, queries):
        return super().score(queries) * np.where(queries.history.lengths, 1, np.nan)[:, None]


class Unseeded(Sound):
    def fit(self, train, run):
        self.counts = np.random.default_rng().random(train.n_items)


class Seeded(Sound):
    deterministic = True

    def fit(self, train, run):
        self.counts = train.item_counts() + run.rng.random(train.n_items)


class Nosy(Sound):
    def score(self, queries):
        return super().score(queries) + len(queries)


class Forgetful(Sound):
    def restore(self, state):
        self.counts = np.zeros_like(state["counts"])


class Constant(Sound):
    def fit(self, train, run):
        self.counts = np.ones(train.n_items)


class NeedsASession(Sound):
    def score(self, queries):
        return super().score(queries) + (0 if queries.in_session else np.inf)


class OnlyInSessions(NeedsASession):
    tasks = {"session-completion"}


class OnlyTopN(Sound):
    tasks = {"top-n"}

    def fit(self, train, run):
        assert run.task == "top-n"
        super().fit(train, run)


class FromGlobals(Sound):
    def fit(self, train, run):
        self.counts = train.item_counts() + np.random.rand(train.n_items) + torch.rand(1).item()


class Unrated(harness.RatingModel):
    name = "unrated"

    def fit(self, train, run):
        self.means = np.bincount(train.items, train.ratings) / train.item_counts()

    def predict(self, users, items):
        return np.where(items == 0, np.nan, self.means[items])


def test_the_kit_asks_a_rating_model_with_gaps_to_rank_them_last():
    with pytest.raises(AssertionError, match="set unrated_last"):
        checks.check_shape_and_finite(Unrated)
    checks.check_shape_and_finite(type("Last", (Unrated,), {"unrated_last": True}))


class Detached(nn.NeuralRanker):
    name = "detached"

    class architecture(nn.Network):  # noqa: N801
        def build(self):
            self.inputs, self.outputs = (nn.Embedding(self.n_items, 4) for _ in range(2))

        def forward(self, batch, candidates):
            context = batch.context.mean(self.inputs(batch.context.ids))
            return candidates.score(context.detach(), self.outputs)


def test_the_kit_names_a_weight_that_never_learns():
    with pytest.raises(AssertionError, match=r"never changes network\.inputs\.weight;"):
        checks.check_weights_learn(Detached, epochs=1, l2=1)


@pytest.mark.parametrize("model", [Sound, FromGlobals, OnlyInSessions, OnlyTopN])
def test_the_kit_passes_a_sound_model(model):
    check_model(model)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Narrow, "shape"),
        (NeedsHistory, "not finite"),
        (NeedsASession, "next-basket.*not finite"),
        (Unseeded, "the same seed"),
        (Seeded, "declared deterministic"),
        (Nosy, "other queries"),
        (Forgetful, "saved and loaded"),
        (Constant, "planted patterns"),
    ],
)
def test_the_kit_catches_each_fault(model, reason):
    with pytest.raises(AssertionError, match=reason):
        check_model(model)
