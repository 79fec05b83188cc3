"""The nine rules that make a table trustworthy (docs/protocol.md)."""

import gc
import importlib
import json
import os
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
    posed,
    prepared,
    run,
    suite,
    value,
    write,
)

import harness
from harness import fingerprint
from harness.cells.cell import validate
from harness.data.queries import Exam
from harness.kinds.metric import Measure
from harness.tasks import pose_parts
from harness.tasks.protocol import Rules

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
    raggeds = [e.targets for e in things if isinstance(e, Exam)]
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
        problem, model = (
            pose_parts(each, parts, Rules("session-completion", "context")),
            plugin("model", name)(),
        )
        validator = partial(validate, problem.validation, Measure("ndcg", 10))
        model.fit(problem.train, harness.Run(validator=validator))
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
    problem = posed(prepared("simulated", users=400, items=500).data, "recent-sessions", days=40)
    counts = problem.train.item_counts()
    of_target = counts[problem.test.targets.values, None]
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


# 7. The cache is keyed on content

CACHED_MODEL = """
    from pathlib import Path
    import numpy as np
    import harness

    class Mine(harness.Ranker):
        name = "mine"

        class Params(harness.Params):
            notes: Path
            power: float = 1

        def fit(self, train, run):
            from my_helper import SIGN

            self.counts = SIGN * train.item_counts() ** self.params.power

        def score(self, queries):
            return np.tile(self.counts, (len(queries), 1))
"""
CACHED_SUITE = """
    datasets:
      log:
        use: table
        with: {path: log.csv, time_format: days}
        prepare: [sessions, {min_item_events: 1}]
        split: {use: last-session, with: {seed: 0}}
    experiments:
      main:
        datasets: [log]
        task: session-completion
        exclude: context
        select: ndcg@10
        seeds: [0]
        models:
          - {use: mine, label: Mine, with: {notes: notes.txt, power: 1}}
          - {use: hybrid, with: {models: [top, {use: mine, with: {notes: notes.txt, power: 1}}]}}
        metrics: [recall@5]
"""


@pytest.fixture
def was_cached(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    rows = "".join(
        f"{u},{(u + d + n) % 7},{d}\n" for u in range(9) for d in range(4) for n in (0, 1)
    )
    write("log.csv", "user,item,time\n" + rows)
    write("mine.py", CACHED_MODEL)
    write("my_helper.py", "SIGN = 1")
    write("notes.txt", "one")
    write("s.yaml", CACHED_SUITE)

    def again(**options):
        return run("s.yaml", plugins=["mine.py"], **options).timings["cached"].tolist()

    assert again() == [False, False]
    yield again
    sys.modules.pop("my_helper", None)


def edit(name, old, new):
    """Change a file, and leave its time of modification as it was."""
    path, before = Path(name), Path(name).stat()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("log.csv", "8,5,3", "8,6,3"),
        ("notes.txt", "one", "two"),
        ("mine.py", "SIGN * train", "SIGN + train"),
        ("my_helper.py", "1", "2"),
        ("s.yaml", "power: 1", "power: 2"),
        ("s.yaml", "min_item_events: 1", "min_item_events: 2"),
        ("s.yaml", "seed: 0", "seed: 1"),
        ("s.yaml", "seeds: [0]", "seeds: [1]"),
        ("s.yaml", "exclude: context", "exclude: none"),
        ("s.yaml", "select: ndcg@10", "select: ndcg@5"),
    ],
)
def test_a_change_to_anything_that_matters_computes_the_cell_again(was_cached, name, old, new):
    edit(name, old, new)
    del sys.modules["my_helper"]  # as in a new process
    assert was_cached() == [False, False]


def test_code_that_was_edited_since_its_import_is_not_run_under_the_new_key(was_cached):
    edit("my_helper.py", "1", "2")
    with pytest.raises(
        harness.InputError, match=r"my_helper\.py has changed since it was imported"
    ):
        was_cached()
    importlib.reload(sys.modules["my_helper"])
    assert was_cached() == [False, False]


def test_a_new_metric_label_or_file_name_retrains_nothing(was_cached):
    edit("s.yaml", "[recall@5]", "[mrr, coverage@50]")
    edit("s.yaml", "Mine", "Ours")
    edit("s.yaml", "log.csv", "moved.csv")
    Path("log.csv").rename("moved.csv")
    assert was_cached() == [True, True]


def test_library_versions_and_threads_are_part_of_the_key(was_cached, monkeypatch):
    assert was_cached(threads=2) == [False, False]
    monkeypatch.setattr(fingerprint, "versions", lambda: {"numpy": "0"})
    monkeypatch.setattr(fingerprint, "core_key", fingerprint.core_key.__wrapped__)
    assert was_cached() == [False, False]


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b[:200] + b"\xff" * 8 + b[208:]])
def test_a_damaged_cache_file_is_computed_again(was_cached, damage, caplog):
    for path in Path("cache").rglob("*.npz"):
        path.write_bytes(damage(path.read_bytes()))
    assert was_cached() == [False, False]
    assert caplog.text.count("is damaged, and will be computed again") == 3
    assert was_cached() == [True, True]


def test_a_write_that_fails_leaves_no_part_of_a_cell(monkeypatch):
    run(suite())
    before = set(Path("cache/cells").iterdir())

    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(harness.HarnessError, match=r"cannot write .*: No space left"):
        run(suite(models=["top", "random"]))
    assert set(Path("cache/cells").iterdir()) == before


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
