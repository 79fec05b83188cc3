import numpy as np
import pytest
from support import plugin

import harness
from harness.plugin import registry
from harness.testing import CHECKS, check_learns, check_model, checks

MODELS = [e.name for e in registry.current().entries("model") if e.provider == "recsys-harness"]
MODELS.remove("external")  # it answers from a file, and has tests of its own
LEARNS = {
    "": "random global-mean",
    "popularity": "top trending",
    "user": "personal-top bpr item-knn tfidf user-knn rp3beta ials slim gf-cf puresvd "
    "tifu-knn up-cf",
    "context": "cooccurrence session-knn ease gru4rec narm sasrec sequential-rules transe vstan",
    "user context": "das shan hrm fpmc fossil caser can means hybrid transrec transfm hiertrans",
    "user-bias": "user-mean biases",
    "item-bias": "item-mean biases",
    "taste": "mf svdpp svdpp-integrated nmf apar ctr user-knn item-knn hu twin tfidf "
    "ipp-average ipp-proportion content-svm",
}
LESSONS = [
    (n, p) for patterns, names in LEARNS.items() for n in names.split() for p in patterns.split()
]


def is_trained(name):
    return "epochs" in plugin("model", name).Params.model_fields


@pytest.mark.parametrize("check", [check for check in CHECKS if check is not check_learns])
@pytest.mark.parametrize("name", MODELS)
def test_conforms(name, check):
    check(plugin("model", name), **({"epochs": 1} if is_trained(name) else {}))


@pytest.mark.parametrize(("name", "pattern"), LESSONS)
def test_learns_with_its_defaults(name, pattern):
    check_learns(plugin("model", name), pattern)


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
    check_learns(plugin("model", name), kept, **params)
    with pytest.raises(AssertionError, match="below"):
        check_learns(plugin("model", name), lost, **params)


@pytest.mark.parametrize(
    "name", [name for name in MODELS if getattr(plugin("model", name).Params, "published", None)]
)
def test_the_published_recipe_trains(name):
    short = {"epochs": 1} if is_trained(name) else {}
    checks.check_save_and_load(plugin("model", name), recipe="published", **short)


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


def test_the_kit_passes_a_sound_model():
    check_model(Sound)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Narrow, "shape"),
        (NeedsHistory, "not finite"),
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
