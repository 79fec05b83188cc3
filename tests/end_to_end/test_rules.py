"""The nine rules that make a table trustworthy (docs/protocol.md)."""

import gc
import json
import pickle
import sys
import types
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    SUITE,
    choice,
    events_of,
    lists,
    plugin,
    prepared,
    run,
    split_with,
    suite,
    value,
    write,
)

import harness
from harness.data.queries import EvalSet
from harness.engine.cell import validate
from harness.plugin.metric import Measure
from harness.protocol.rules import Rules
from harness.protocol.splitting import split_by_parts

PROBES = """
    import numpy as np
    import harness

    seen = {}

    class Constant(harness.Ranker):
        name = "constant"

        def fit(self, train, run):
            self.n_items = train.n_items

        def score(self, queries):
            return np.zeros((len(queries), self.n_items))

    class Spy(Constant):
        name = "spy"

        class Params(harness.Params):
            tag: str = "spy"

        def fit(self, train, run):
            super().fit(train, run)
            seen[self.params.tag] = {"train": train, "run": run, "queries": []}

        def score(self, queries):
            seen[self.params.tag]["queries"].append(queries)
            return super().score(queries)

    class Vandal(Constant):
        name = "vandal"

        def fit(self, train, run):
            train.items[:] = 0

    class Related(Spy):
        name = "related"
        needs = {"relation_complement"}

    class Echo(Constant):
        name = "echo"

        def score(self, queries):
            return queries.context.matrix(self.n_items).toarray()

    class Nan(Constant):
        name = "nan"

        def score(self, queries):
            scores = super().score(queries)
            scores[-1, -1] = np.nan
            return scores

    class NextBasketOnly(Constant):
        name = "next-basket-only"
        tasks = {"next-basket"}

    from harness_plugins.datasets.simulated import Simulated

    class WithRelations(Simulated):
        name = "with-relations"

        def load(self, paths):
            import pandas as pd

            pairs = pd.DataFrame({"item": ["1", "2"], "other": ["2", "unknown"]})
            return harness.Tables(super().load(paths).events, relations={"complement": pairs})
"""


def probed(suite, **options):
    outcome = run(suite, plugins=[write("probes.py", PROBES)], **options)
    return outcome, sys.modules["harness_file_probes"].seen


def reachable(root):
    """Every object that can be reached from this one, short of modules and classes."""
    found, queue = {}, [root]
    while queue:
        thing = queue.pop()
        if id(thing) in found or isinstance(thing, type | types.ModuleType):
            continue
        found[id(thing)] = thing
        if isinstance(thing, types.FunctionType):
            queue += thing.__closure__ or ()
        else:
            queue += [thing.base] if isinstance(thing, np.ndarray) else gc.get_referents(thing)
    return list(found.values())


# 1. The suite owns the protocol


def test_every_row_gets_the_same_data_and_none_can_change_it():
    spies = [{"use": "spy", "label": tag, "with": {"tag": tag}} for tag in "ab"]
    outcome, seen = probed(suite(models=[spies[0], "vandal", spies[1]], seeds=[3]))
    assert [cell.model for cell in outcome.failures] == ["vandal"]
    assert events_of(seen["a"]["train"]) == events_of(seen["b"]["train"])
    contexts = [[lists(queries.context) for queries in seen[tag]["queries"]] for tag in "ab"]
    assert contexts[0] == contexts[1]


def test_the_suite_and_not_the_model_decides_what_is_excluded():
    auc = {
        exclude: value(probed(suite(models=["echo"], exclude=exclude))[0], "echo", "auc")
        for exclude in ("none", "context")
    }
    assert auc["none"] < auc["context"] == 0.5  # it recommends the context, and nothing else


# 2. A model cannot reach the answers


def test_a_model_that_searches_all_it_is_given_finds_no_test_event():
    # Item "secret" is bought only on the last day, which is the test data.
    rows = [(u, item, day) for u in range(5) for day in range(9) for item in (day % 3, 3 + u % 2)]
    rows += [(u, "secret", 9) for u in range(5)]
    pd.DataFrame(rows, columns=["user", "item", "time"]).to_csv("log.csv", index=False)
    dataset = {"use": "table", "with": {"path": "log.csv", "time_format": "days"}}
    dataset |= {
        "prepare": [{"sessions": "day"}],
        "split": {"use": "time", "with": {"last_days": 1}},
    }
    outcome, seen = probed(suite(dataset, models=["spy"]))
    secret = list(seen["spy"]["train"].item_ids).index("secret")  # cold, and in the catalogue

    things = reachable(seen["spy"])
    raggeds = [e.targets for e in things if isinstance(e, EvalSet)]
    raggeds += [r for q in things if isinstance(q, harness.Queries) for r in (q.history, q.context)]
    raggeds += [data.sessions for data in things if isinstance(data, harness.Interactions)]
    assert len(raggeds) >= 6
    assert not any(secret in ragged.values for ragged in raggeds)
    assert not any(isinstance(thing, np.ndarray) and len(thing) == len(rows) for thing in things)
    assert "5 cold targets" in (outcome.out / "report.md").read_text()


@pytest.mark.parametrize("name", ["das", "hybrid"])
def test_changing_the_test_data_changes_nothing_that_is_learned(name):
    data = prepared("simulated", users=60, items=40).data
    parts = choice("split", "recent-sessions").build().assign(data, np.random.default_rng(0), 0)
    other = replace(data, items=np.where(parts == harness.Part.TEST, 39 - data.items, data.items))
    states = []
    for each in (data, other):
        split_data, model = (
            split_by_parts(each, parts, Rules("session-completion", "context")),
            plugin("model", name)(),
        )
        validator = partial(validate, split_data.validation, Measure("ndcg", 10))
        model.fit(split_data.train, harness.Run(validator=validator))
        states.append(model.state())
    np.testing.assert_equal(*states)


def test_a_grids_winner_is_picked_on_validation():
    write(
        "knows.py",
        """
        import numpy as np
        import harness

        class Knows(harness.Ranker):
            "Good on only one of validation and test, which it tells apart by their order."
            name = "knows"

            class Params(harness.Params):
                turn: int = 0

            def fit(self, train, run):
                self.counts, self.calls = train.item_counts(), 0

            def score(self, queries):
                self.calls += 1
                sign = 1 if self.calls == self.params.turn else -1
                return sign * np.tile(self.counts, (len(queries), 1))
        """,
    )
    outcome = run(suite(models=[{"use": "knows", "grid": {"turn": [1, 2]}}]), plugins=["knows.py"])
    assert value(outcome, "knows[turn=2]", "auc") > value(outcome, "knows[turn=1]", "auc")
    assert "on validation is knows[turn=1]" in (outcome.out / "report.md").read_text()


def test_side_data_reaches_only_a_model_that_declares_it_and_undated_only_on_request():
    assert not probed(suite(models=["spy"]))[1]["spy"]["train"].side
    with pytest.raises(harness.InputError, match=r"needs relation_complement.*undated: true"):
        probed(suite({"use": "with-relations"}, models=["related"]))
    outcome, seen = probed(suite({"use": "with-relations", "undated": True}, models=["related"]))
    train = seen["spy"]["train"]
    assert train.item_ids[train.side["relation_complement"]].tolist() == [["1", "2"]]
    assert "undated side data" in (outcome.out / "report.md").read_text()


# 3. Rank against all items


def test_a_target_is_ranked_against_the_whole_catalogue():
    outcome = run(suite({"with": {"users": 400, "items": 500}}, metrics=["mrr"], exclude="none"))
    split_data = split_with(
        prepared("simulated", users=400, items=500).data, "recent-sessions", days=40
    )
    counts = split_data.train.item_counts()
    of_target = counts[split_data.test.targets.values, None]
    best, worst = 1 + (counts > of_target).sum(axis=1), (counts >= of_target).sum(axis=1)
    assert np.mean(1 / worst) <= value(outcome, "top", "mrr") <= np.mean(1 / best)
    assert np.mean(1 / best) < 1.2 * np.mean(1 / worst)


# 4. Ties


def test_a_constant_scorer_gets_chance_even_if_every_target_has_the_first_id():
    rows = [(user, "a", day) for user in range(1500) for day in range(3)]
    rows += [(0, f"z{number}", 0) for number in range(19)]
    pd.DataFrame(rows, columns=["user", "item", "time"]).to_csv("log.csv", index=False)
    dataset = {
        "use": "table",
        "with": {"path": "log.csv", "session": "time"},
        "split": "last-session",
    }
    outcome, _ = probed(suite(dataset, models=["constant", "spy"], seeds=[0, 1]))
    by_metric = outcome.results.groupby("metric")["value"]
    assert by_metric.nunique().tolist() == [1, 1]  # the same order for all models and seeds
    assert by_metric.first()["auc"] == 0.5
    assert by_metric.first()["recall@5"] == pytest.approx(5 / 20, abs=0.04)


def test_a_nan_score_fails_its_cell_alone():
    outcome, _ = probed(suite(models=["nan", "top"]))
    assert {cell.model: why.message for cell, why in outcome.failures.items()} == {
        "nan": "score returned NaN"
    }
    assert set(outcome.results["model"]) == {"top"}


# 5. Same input, same numbers


def test_numbers_depend_on_neither_the_order_of_models_nor_the_jobs():
    models = [{"use": "das", "with": {"epochs": 2, "dropout": 0.5}}, "random", "bpr"]
    serial = run(suite(models=models, seeds=[0, 1]), no_cache=True).results
    parallel = run(suite(models=models[::-1], seeds=[1, 0]), no_cache=True, jobs=2).results
    assert sorted(map(tuple, serial.to_numpy())) == sorted(map(tuple, parallel.to_numpy()))
    assert serial.query("metric == 'auc'")["value"].nunique() == 6


def test_seeds_vary_the_models_and_only_the_splits_own_seed_varies_the_split():
    assert run(suite(seeds=[0, 1])).results.query("metric == 'auc'")["value"].nunique() == 1
    split = {"use": "recent-sessions", "grid": {"seed": [0, 1]}}
    results = run(suite({"split": split})).results.query("metric == 'auc'")
    assert results["dataset"].tolist() == ["toy[seed=0]", "toy[seed=1]"]
    assert results["value"].nunique() == 2


# 6. Nothing is silently ignored or replaced (test_suite.py has every kind of mistake)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{use: das, with: {dimm: 5}}", "s.yaml:12: unknown key 'dimm'; did you mean 'dim'"),
        ("next-basket-only", "s.yaml:12: 'next-basket-only' cannot do the task"),
        ("{use: hybrid, with: {models: [top, next-basket-only]}}", "'hybrid' cannot do the task"),
    ],
)
def test_a_mistake_in_the_last_experiment_stops_the_first_from_training(row, message):
    with pytest.raises(harness.InputError, match=message):
        probed(write("s.yaml", SUITE + f"  last: {{like: main, models: [{row}]}}\n"))
    assert not Path("cache/cells").exists()


def test_one_dataset_is_not_shown_under_anothers_name():
    outcome = run(write("s.yaml", SUITE.replace("toy", "tmall")))
    assert "### tmall (simulated)" in (outcome.out / "report.md").read_text()


# 7. The cache is keyed on content: see engine/test_cache.py


# 8. A suite is data


class Bomb:
    def __reduce__(self):
        return Path.touch, (Path("exploded"),)


def test_neither_a_suite_nor_a_saved_model_runs_code():
    write("s.yaml", "title: !!python/object/apply:os.mkdir [exploded]\n" + SUITE)
    with pytest.raises(harness.InputError, match=r"s\.yaml:1: a suite is plain data"):
        run("s.yaml")
    header = json.dumps({"format": 1, "facts": {"model": "top", "params": {}}, "strings": {}})
    np.savez(
        "a.npz", counts=np.array([Bomb()]), __header__=np.frombuffer(header.encode(), np.uint8)
    )
    Path("b.npz").write_bytes(pickle.dumps(Bomb()))
    for name in ("a.npz", "b.npz"):
        with pytest.raises(harness.InputError, match="not written by harness"):
            plugin("model", "top").load(Path(name))
    assert not Path("exploded").exists()


# 9. Ids and times


def test_ids_are_opaque_and_times_exact():
    ids = [
        "007",
        "7",
        "NA",
        "null",
        "1e3",
        "1000",
        "顧客",
        "12345678901234567890",
        "12345678901234567891",
    ]
    rows = [f"{id},{id},978300760\n{id},earlier,978300740\n" for id in ids]
    write("log.csv", "user,item,time\n" + "".join(rows))
    for _ in ("read", "cached"):
        assert events_of(prepared("table", path="log.csv").data) == [
            event
            for id in sorted(ids)
            for event in [(id, "earlier", 978300740 * 10**6), (id, id, 978300760 * 10**6)]
        ]


@pytest.mark.parametrize(("ties", "share"), [("random", 0.25), ("file", 1)])
def test_equal_times_do_not_keep_the_order_of_a_file_sorted_by_item(ties, share):
    rows = [f"{user},{item},{day}\n" for item in "abcd" for user in range(400) for day in (1, 2, 3)]
    write("log.csv", "user,item,time\n" + "".join(rows))
    dataset = {"use": "table", "with": {"path": "log.csv", "session": "time"}, "time_ties": ties}
    train = probed(suite(dataset | {"split": "last-session"}, models=["spy"]))[1]["spy"]["train"]
    last = train.item_ids[train.sessions.last(1).values]
    assert np.mean(last == "d") == pytest.approx(share, abs=0.07)
