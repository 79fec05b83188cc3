"""The time of each stage, on small and large generated data: `pytest benchmarks`."""

import subprocess
import sys

import generated
import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

import harness
from harness import nn
from harness.base.source_map import NOWHERE
from harness.engine.rank import rank_each
from harness.plugin import registry
from harness.plugin.base import choose
from harness.plugin.metric import Measure
from harness.protocol.index import index_tables
from harness.protocol.prepare import choose_steps
from harness.protocol.rules import Protocol, Rules
from harness.protocol.splitting import make_split

SIZES = {"small": (20_000, 1_000), "large": (300_000, 12_000)}  # events and items
METRICS = "recall@20 precision@20 hit@10 ndcg@10 map@10 mrr auc coverage@20 mcan@20"
MODELS = [name for name in registry.current().names("model") if name not in ("external", "hybrid")]
PROTOCOL = Protocol(
    choose("split", "last-session", None, NOWHERE), 0, Rules("session-completion", "context")
)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module", params=SIZES)
def data(request):
    return generated.events(*SIZES[request.param])


@pytest.fixture(scope="module")
def log(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    generated.write_log(path, 20 * len(data))
    return path


@pytest.fixture(scope="module")
def eval_set(data):
    return make_split(data, PROTOCOL).test


@pytest.fixture(scope="module")
def score(data):
    users, items = torch.randn(data.n_users, 64), torch.randn(data.n_items, 64)
    return lambda rows: nn.linear(users[rows.copy()], items).numpy()


def load(path):
    return index_tables(registry.current().load("dataset", "tmall")().load([path]))


def test_load(benchmark, log):
    assert len(benchmark(load, log))


def test_prepare(benchmark, log):
    loaded, steps = load(log), choose_steps(choose("dataset", "tmall", None, NOWHERE))

    def prepare():
        data = loaded
        for step in steps:
            data = step.build().apply(data)
        return data.compact()

    assert 0 < len(benchmark(prepare)) < len(loaded)


def test_split(benchmark, data):
    assert len(benchmark(make_split, data, PROTOCOL).test)


@pytest.mark.parametrize("name", MODELS)
def test_epoch(benchmark, data, name):
    """With the model's set-up. For a model that has no epochs, all of its training."""
    plugin = registry.current().load("model", name)
    epochs = {"epochs": 1} if "epochs" in plugin.Params.model_fields else {}
    task = "session-completion" if issubclass(plugin, harness.Ranker) else "rating"

    def fit():
        model = plugin(**epochs)
        model.fit(model.view(data), harness.Run(task))
        return model

    assert benchmark.pedantic(fit, rounds=2).state() is not None


def test_rank_bare_product(benchmark, eval_set, score):
    """What `test_rank` is held against: the scores alone, in blocks that suit the cache."""
    blocks = np.array_split(eval_set.queries.users, np.arange(128, len(eval_set), 128))
    assert benchmark(lambda: sum(len(score(block)) for block in blocks)) == len(eval_set)


def test_rank(benchmark, eval_set, score):
    measures = list(map(Measure.parse, METRICS.split()))

    def rank():
        [ranking] = rank_each(lambda queries: [score(queries.users)], eval_set, 100)
        return {each.name: each.of(ranking) for each in measures}

    assert benchmark(rank)["auc"] == pytest.approx(0.5, abs=0.05)


def test_report(benchmark, data, tmp_path):
    """A run in which every cell is cached."""
    dataset = {"use": "simulated", "with": {"users": data.n_users, "items": data.n_items}}
    experiment = {"datasets": ["d"], "task": "session-completion", "metrics": METRICS.split()}
    experiment |= {"models": ["top", "personal-top", "cooccurrence"], "figure": {"x": "model"}}
    suite = {
        "datasets": {"d": dataset | {"split": "last-session"}},
        "experiments": {"e": experiment},
    }
    options = {"out": tmp_path / "out", "cache_dir": tmp_path, "jobs": 1}
    harness.run(suite, **options)
    assert benchmark(harness.run, suite, **options).timings["cached"].all()


@pytest.mark.parametrize("arguments", ["--help", "list", "validate chapter6"])
def test_start_up(benchmark, arguments):
    command = [sys.executable, "-m", "harness", *arguments.split()]
    assert benchmark(subprocess.check_output, command)
