"""What a researcher's own model may do, in the kit and out of it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from equations import QUERIES, TRAIN
from support import interactions, lists, plugin

import harness
from harness import nn
from harness.nn.objective import Objective

CPU = torch.device("cpu")


def scripted(*verdicts, seen=None):
    """A run whose validation scores are these."""
    remaining = iter(verdicts)

    def validator(scorers):
        (seen if seen is not None else []).extend(scorers(QUERIES))
        return [next(remaining)]

    return harness.Run(validator=validator)


class Plain(harness.Ranker):
    name = "plain"

    def fit(self, train, run):
        self.net = torch.nn.Embedding(train.n_users, train.n_items)
        self.optimizer = torch.optim.SGD(self.net.parameters(), 0.1)
        run.train(self, self.epoch, 9, 2)

    def epoch(self):
        self.net.weight.sum().backward()
        self.optimizer.step()
        return 0.0

    def score(self, queries):
        return self.net.weight.detach().numpy()[queries.users]


def test_a_plain_module_is_stopped_at_its_best_whatever_else_the_model_holds():
    model, seen = Plain(), []
    model.loader, model.log = torch.utils.data.DataLoader([1, 2]), {"losses": []}
    model.fit(TRAIN, scripted(0.1, 0.3, 0.2, 0.2, seen=seen))
    assert np.array_equal(model.score(QUERIES), seen[1])
    assert not np.array_equal(seen[1], seen[3])


def test_weights_that_could_not_be_put_back_are_refused():
    model = Plain()
    model.layers = [torch.nn.Linear(2, 2)]
    with pytest.raises(harness.ModelError, match="ModuleList"):
        model.fit(TRAIN, scripted(0.1))


def test_a_plain_module_is_saved_only_once_it_says_how_it_is_built(tmp_path):
    model = Plain()
    model.fit(TRAIN, harness.Run())
    with pytest.raises(harness.ModelError, match="needs a method `build`"):
        model.save(tmp_path / "model.npz")


class Propagating(nn.Network):
    def build(self):
        self.items = nn.Embedding(self.n_items, 3, std=1)
        self.outputs = nn.Embedding(self.n_items, 3)
        self.register_buffer("graph", torch.empty(0))

    def prepare(self, train):
        self.graph = torch.tensor(train.by_user.matrix(self.n_items).toarray()).to_sparse()
        self.unsaved = "from prepare"

    def forward(self, batch, candidates):
        users = (self.graph @ self.items.weight)[batch.past_users]
        return candidates.score(batch.per_example(users), self.outputs)


class OnAGraph(nn.NeuralRanker):
    name = "on-a-graph"
    architecture = Propagating


def test_a_table_that_is_used_whole_learns():
    once, twice = OnAGraph(epochs=1), OnAGraph(epochs=2)
    for model in (once, twice):
        model.fit(TRAIN, harness.Run())
    assert (once.state()["items.weight"] != twice.state()["items.weight"]).all()


def test_what_prepare_made_survives_stopping_and_a_sparse_buffer_is_saved(tmp_path):
    model, seen = OnAGraph(epochs=2), []
    model.fit(TRAIN, scripted(0.2, 0.1, seen=seen))
    assert model.network.unsaved == "from prepare"
    model.save(tmp_path / "model.npz")
    assert np.array_equal(OnAGraph.load(tmp_path / "model.npz").score(QUERIES), seen[0])


def test_torchs_optimiser_follows_the_warm_up_and_the_schedule():
    rates = []

    class Watched(OnAGraph):
        def make_optimizer(self):
            optimizer = torch.optim.SGD(self.network.parameters(), 0.5)
            optimizer.register_step_pre_hook(lambda o, *_: rates.append(o.param_groups[0]["lr"]))
            return optimizer

    Watched(epochs=3, batch_size=12, warmup=1, schedule="linear").fit(TRAIN, harness.Run())
    assert rates == [0.25, 0.5, 0.5, 0.375, 0.25, 0.125]


SCORES = torch.linspace(-1, 2, TRAIN.n_items)


def loss_of_item_4(**params):
    objective = Objective(nn.TrainingParams(**params), TRAIN, np.random.default_rng(0), CPU)
    one = torch.ones(1, 1)
    return objective.loss(lambda some: some.score(one, SCORES[:, None]), np.array([4])).item()


@pytest.mark.parametrize(
    ("params", "within"),
    [
        ({"negatives": "all"}, 1e-6),
        ({"negatives": 10**5, "negatives_by": "popularity"}, 0.01),
        ({"negatives": 10**5, "negatives_by": "popularity", "shared_negatives": False}, 0.01),
    ],
)
def test_all_negatives_give_the_full_softmax_and_log_q_estimates_it(params, within):
    assert loss_of_item_4(**params) == pytest.approx(-SCORES.log_softmax(0)[4].item(), abs=within)


def test_without_log_q_each_negative_counts_as_often_as_it_is_drawn():
    weights = (TRAIN.item_counts() + 1) * SCORES.exp().numpy() / (len(TRAIN) + TRAIN.n_items)
    expected = np.log(10**5 * np.delete(weights, 4).sum()) - SCORES[4].item()
    found = loss_of_item_4(negatives=10**5, negatives_by="popularity", log_q=False)
    assert found == pytest.approx(expected, abs=0.01)


def test_gbce_lowers_the_targets_term_by_the_share_of_items_sampled():
    saved = loss_of_item_4(loss="bce", negatives=2) - loss_of_item_4(loss="gbce", negatives=2)
    assert saved == pytest.approx(0.75 * (1 - 2 / 8) * -SCORES[4].sigmoid().log().item(), abs=1e-5)


EVENTS = replace(
    interactions([(0, item, item) for item in range(5)] + [(1, 5, 0), (2, 6, 0), (2, 7, 1)]),
    has_sessions=False,
)


def batches(kind, **params):
    examples = kind(EVENTS, "next-item", nn.TrainingParams(sequence_length=3, **params), CPU)
    return list(examples.epoch(np.random.default_rng(0)))


def test_a_batch_can_count_sequences():
    steps = batches(nn.EventExamples, batch_size=1, batch_unit="sequences")
    assert sorted(step.targets.tolist() for step in steps) == [[0, 1], [2, 3, 4], [5], [6, 7]]


@pytest.mark.parametrize(
    ("kind", "pasts"),
    [
        (nn.PrefixExamples, [[], [], [], [0], [0, 1], [0, 1, 2], [0, 1, 2, 3], [6]]),
        (nn.SequenceExamples, [[0, 1], [2, 3, 4], [5], [6, 7]]),
        (nn.UserExamples, [[0, 1, 2, 3, 4], [5], [6, 7]]),
    ],
)
def test_each_kind_of_example_has_its_pasts(kind, pasts):
    steps = batches(kind, batch_size=3)
    assert sorted(row for step in steps for row in lists(step.batch.sequence(9).lists)) == pasts


def test_examples_without_targets_need_a_loss_of_their_own():
    model = type("ByUser", (plugin("model", "fpmc"),), {"examples": nn.UserExamples})()
    with pytest.raises(harness.ModelError, match="needs `batch_loss`"):
        model.fit(TRAIN, harness.Run())
