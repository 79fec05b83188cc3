import numpy as np
import pytest
import torch
from support import interactions, lists, plugin
from torch.nn.functional import softplus

import harness
from harness import Ragged, nn
from harness.nn import losses
from harness.nn.candidates import AllItems, OwnNegatives, SharedNegatives
from harness.nn.device import seeded, working
from harness.nn.optimizer import Optimizer
from harness.testing import planted

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def as_in_a_cell():
    with seeded(0, CPU), working(1, CPU):
        yield


def test_pooling_has_the_gradients_of_finite_differences():
    bags = nn.Bags(Ragged.from_lists([[4, 1, 9], [], [1], [9, 9, 2]]), CPU)
    vectors, queries = (torch.randn(4, 3, dtype=torch.double, requires_grad=True) for _ in range(2))

    def attention(vectors, queries):
        return bags.attend(vectors, bags.dot(vectors, queries)) + bags.mean(vectors)

    assert torch.autograd.gradcheck(attention, (vectors, queries))


def test_a_gram_matrix_has_the_gradient_of_finite_differences():
    assert torch.autograd.gradcheck(nn.gram, torch.randn(4, 3, dtype=torch.double).requires_grad_())


def test_softmax_survives_huge_logits():
    bags = nn.Bags(Ragged.from_lists([[0, 1], [0, 1]]), CPU)
    assert bags.softmax(torch.tensor([1e4, 1e4, -1e4, -2e4])).tolist() == [0.5, 0.5, 1, 0]


@pytest.mark.parametrize("shape", [(300, 100, 400), (256, 400, 100), (50, 100, 2000)])
def test_large_products_equal_torchs_own(shape):
    rows, inputs, outputs = shape
    sizes = (rows, inputs), (outputs, inputs), (outputs,)
    arguments = [torch.randn(size, requires_grad=True) for size in sizes]
    upstream = torch.randn(rows, outputs)
    ours, theirs = nn.linear(*arguments), torch.nn.functional.linear(*arguments)
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-4)
    grads = [torch.autograd.grad(result, arguments, upstream) for result in (ours, theirs)]
    torch.testing.assert_close(*grads, atol=1e-3, rtol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = nn.Dropout(0.3)(torch.ones(501, 199))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_dropout_masks_differ_from_step_to_step():
    dropout, ones = nn.Dropout(0.5), torch.ones(20, 10)
    kept = torch.stack([dropout(ones) > 0 for _ in range(400)]).flatten(1).float()
    assert len(kept.unique(dim=0)) > 395
    assert 0.38 < kept.mean(0).min() < kept.mean(0).max() < 0.62


# The loss of one example, from its target's score and those of the negatives that count.
FORMULAS = {
    "softmax": lambda target, others: torch.cat([target[None], others]).logsumexp(0) - target,
    "bpr": lambda target, others: softplus(others - target).sum() / 5,
    "hinge": lambda target, others: (1 + others - target).relu().sum() / 5,
    "bce": lambda target, others: softplus(-target) + softplus(others).sum(),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_loss_and_its_gradient_are_those_of_its_formula(name):
    scores, ignored = (3 * torch.randn(7, 6)).requires_grad_(), torch.rand(7, 6) < 0.3
    ignored[:, 0], before = False, scores.detach().clone()
    ours = losses.mean_loss(losses.LOSSES[name], scores, ignored.flatten().nonzero()[:, 0])
    rows = zip(scores, ignored, strict=True)
    theirs = sum(FORMULAS[name](row[0], row[~gone][1:]) for row, gone in rows) / 7
    torch.testing.assert_close(ours, theirs)
    for factor in (1, 0.1):
        grads = (
            torch.autograd.grad(factor * each, scores, retain_graph=True) for each in (ours, theirs)
        )
        torch.testing.assert_close(*grads)
    assert torch.equal(scores, before)


@pytest.mark.parametrize("size", [(5, 3, 4), (300, 64, 512)])
def test_shared_negatives_have_the_gradients_of_a_negative_for_each(size):
    count, dim, n_negatives = size
    shapes = (count, dim), (count + n_negatives, dim), (count + n_negatives,)
    queries, vectors, bias = given = [torch.randn(each, requires_grad=True) for each in shapes]
    ours = SharedNegatives(np.arange(count), np.arange(n_negatives), CPU).dot(*given)
    every = queries @ vectors.T + bias
    theirs = torch.cat([every.diagonal()[:, None], every[:, count:]], dim=1)
    upstream = torch.randn_like(ours)
    found = [(each, *torch.autograd.grad(each, given, upstream)) for each in (ours, theirs)]
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


class Toy(nn.Network):
    def build(self):
        self.table, self.layer = nn.Embedding(4, 3, std=1), nn.Linear(3, 2)

    def forward(self, ids):
        return self.layer(self.table(ids[:2]).sum(0, keepdim=True) * self.table(ids[2:]))

    def penalties(self):
        return [(self.layer.weight, 3.0)]


@pytest.mark.parametrize("name", ["Adam", "SGD", "Adagrad"])
def test_with_every_row_touched_the_optimizer_is_torchs_on_the_printed_objective(name):
    network, ids, n = Toy(None, 0, 0), torch.tensor([3, 0, 0, 1, 2, 1]), 20
    params = nn.TrainingParams(optimizer=name.lower(), lr=0.05, dense_lr_ratio=1, l2=2)
    ours = Optimizer(network, params, n)
    table, weight, bias = (w.detach().clone().requires_grad_() for w in network.parameters())
    theirs = getattr(torch.optim, name)([table, weight, bias], lr=0.05)
    for _ in range(5):
        network(ids).square().mean().backward()
        ours.step(batch_size=1)
        theirs.zero_grad()
        loss = (table[ids[:2]].sum(0) * table[ids[2:]] @ weight.T + bias).square().mean()
        (loss + (2 * table.square().sum() + 3 * weight.square().sum()) / n).backward()
        theirs.step()
    torch.testing.assert_close([network.table.weight, network.layer.weight], [table, weight])


def test_a_row_moves_only_when_touched_and_then_pays_the_penalty_that_it_owes():
    network = Toy(None, 0, 0)
    optimizer = Optimizer(network, nn.TrainingParams(optimizer="sgd", lr=0.1, l2=1), 100)
    before = network.table.weight.clone()
    for row in (0, 0, 3):
        (0 * network.table(torch.tensor([row])).sum()).backward()
        optimizer.step(batch_size=1)
    assert torch.equal(network.table.weight[1:3], before[1:3])
    torch.testing.assert_close(network.table.weight[3], before[3] * (1 - 3 * 0.1 * 2 / 100))


def examples_of(train, **params):
    found = []
    for step in nn.EventExamples(
        train, "session-completion", nn.TrainingParams(**params), CPU
    ).epoch(np.random.default_rng(0)):
        batch = step.batch
        histories, contexts = lists(batch.history(3).lists), lists(batch.context.lists)
        found += [
            (batch.histories.users[past], histories[past], context, target)
            for past, context, target in zip(batch.past_of, contexts, step.targets, strict=True)
        ]
    return sorted(found)


SMALL = interactions(
    [(0, 0, 0), (0, 1, 0), (0, 2, 1), (0, 3, 1), (0, 0, 1), (0, 4, 2), (0, 1, 2), (1, 4, 0)]
)


def test_an_example_has_the_rest_of_its_session_and_only_earlier_ones():
    assert examples_of(SMALL, batch_size=3) == [
        (0, [], [0], 1),
        (0, [], [1], 0),
        (0, [0, 1], [2, 0], 3),
        (0, [0, 1], [2, 3], 0),
        (0, [0, 1], [3, 0], 2),
        (0, [2, 3, 0], [1], 4),
        (0, [2, 3, 0], [4], 1),
        (1, [], [], 4),
    ]


def test_one_target_gives_one_example_for_each_session():
    found = examples_of(SMALL, targets="one")
    assert [history for _, history, _, _ in found] == [[], [0, 1], [2, 3, 0], []]
    assert all(example in examples_of(SMALL) for example in found)


@pytest.mark.parametrize("name", ["das", "fossil"])
def test_training_scores_are_the_ranking_scores_of_the_same_items(name):
    train, rng = planted("user").train, np.random.default_rng(0)
    model = plugin("model", name)(epochs=2)
    model.fit(train, harness.Run())
    step = next(nn.EventExamples(train, "session-completion", model.params, CPU).epoch(rng))
    batch, targets = step.batch, step.targets
    shared, own = np.arange(0, 80, 3), rng.integers(80, size=(len(targets), 4))
    everything = AllItems(train.n_items, CPU)
    full = model.network.eval()(batch, everything).detach().numpy()
    known = everything.among(step.positives, batch.past_of)
    for candidates, negatives in (
        (SharedNegatives(targets, shared, CPU), np.tile(shared, (len(targets), 1))),
        (OwnNegatives(targets, own, CPU), own),
    ):
        items = np.column_stack([targets, negatives])
        scores = model.network(batch, candidates).detach().numpy()
        np.testing.assert_allclose(scores, np.take_along_axis(full, items, 1), atol=1e-4)
        among = candidates.among(step.positives, batch.past_of)
        assert np.array_equal(among, np.take_along_axis(known, items, 1))


def test_training_outlasts_a_first_plateau_then_stops_and_keeps_the_best_epoch():
    problem, verdicts, seen = planted("user"), iter([0.2, 0.1, 0.1, 0.1, 0.5, 0.4, 0.5, 0.9]), []

    def validator(scorers):
        seen.extend(scorers(problem.test.queries))
        return [next(verdicts)]

    model = plugin("model", "fpmc")(patience=2)
    model.fit(problem.train, harness.Run(validator=validator))
    assert len(seen) == 7
    assert np.array_equal(model.score(problem.test.queries), seen[4])


@pytest.mark.parametrize(("min_gain", "epochs"), [(0.0, 9), (0.01, 7)])
def test_a_gain_that_is_too_small_does_not_keep_training_going(min_gain, epochs):
    verdicts = iter([1, 2, 3, 4, 5, 5.01, 5.02, 5, 5, 9])
    run = harness.Run(validator=lambda scorers: [next(verdicts)])
    plugin("model", "fpmc")(patience=2, min_gain=min_gain).fit(SMALL, run)
    assert (len(run.epochs), run.choices["epochs"], run.still_rising) == (epochs, 7, False)


def test_a_model_ranks_with_the_mean_of_its_weights_and_trains_on_from_the_last():
    def weights(**params):  # an epoch is one step
        model = plugin("model", "fpmc")(dim=2, **params)
        model.fit(SMALL, harness.Run())
        return model.state()["users.weight"]

    steps = [weights(epochs=epochs, average=0) for epochs in (1, 2, 3)]
    for average, shares in ((1, [1, 1, 1]), (0.5, [1, 2, 3])):
        expected = np.average(steps, axis=0, weights=shares)
        np.testing.assert_allclose(weights(epochs=3, average=average), expected, atol=1e-7)


def test_without_validation_every_declared_epoch_runs():
    run = harness.Run()
    plugin("model", "fpmc")(epochs=7).fit(SMALL, run)
    assert [epoch.number for epoch in run.epochs] == [1, 2, 3, 4, 5, 6, 7]


def test_a_diverging_model_says_so():
    with pytest.raises(harness.ModelError, match="lower lr"):
        plugin("model", "fpmc")(optimizer="sgd", lr=1e9).fit(planted("user").train, harness.Run())


def test_an_explicit_parameter_wins_over_the_recipe():
    params = plugin("model", "das")(recipe="published", lr=0.5).params
    assert (params.lr, params.optimizer, params.activation) == (0.5, "sgd", "sigmoid")
    with pytest.raises(harness.InputError, match="no published recipe"):
        plugin("model", "means")(recipe="published")
