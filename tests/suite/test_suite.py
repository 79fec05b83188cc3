import re
from pathlib import Path

import pytest
from support import SUITE, write

import harness
from harness.base.folders import shipped_suites
from harness.suite.planner import make_plan


def planned(text, *settings):
    return make_plan(write("s.yaml", text), settings)


def with_models(models):
    return SUITE.replace("[top, cooccurrence]", models)


def rows(plan, name="main"):
    return {row.label: row.model.params for row in plan.experiments[name].rows}


MISTAKES = [
    ("    metrics:", "    metrcs:", "11: unknown key 'metrcs'; did you mean 'metrics'?"),
    ("    metrics:", "metrics:", "11: unknown key 'metrics' at this level; it belongs inside 'experiments'"),
    ("    metrics: [recall@5, auc]\n", "", "8: 'metrics' is missing"),
    ("auc]", "auc]\n    task: x", "12: 'task' is given twice; first at s.yaml:9"),
    ("auc]", "auc]\nextend: x", "12: unknown key 'extend'; did you mean 'extends'?"),
    ("auc]", "auc]\nseeds: [1, 1]", "12: 'seeds' lists 1 twice"),
    ("auc]", "auc]\nseeds: 3", "12: 'seeds' should be a valid list; got 3"),
    ("auc]", "auc]\n    exclude: all", "12: 'exclude' should be 'none', 'context', 'history' or 'liked'"),
    ("auc]", "auc", "12: not valid YAML"),
    ("recall@5", "recall", "11: the metric 'recall' needs a cut-off, as in 'recall@10'"),
    ("recall@5", "recall@0", "11: the cut-off of 'recall@0' should be a whole number"),
    ("recall@5", "recal@5", "11: unknown metric 'recal'; did you mean 'recall'?"),
    ("auc", "auc@5", "11: the metric 'auc' takes no cut-off"),
    ("auc", "Recall@5", "11: 'metrics' lists recall@5 twice"),
    ("[toy]", "[toys]", "8: unknown dataset entry 'toys'; did you mean 'toy'?"),
    ("session-completion", "session_completion", "9: unknown task 'session_completion'; did you"),
    ("use: simulated", "use: simulate", "3: unknown dataset 'simulate'; did you mean 'simulated'?"),
    ("users: 120", "user: 120", "4: unknown key 'user'; did you mean 'users'?"),
    ("days: 40", "days: 40, share: 0.8", "5: 'share' can be at most 0.5"),
    ("with: {days: 40}", "days: 40", "5: unknown key 'days'; a plugin's parameters belong inside 'with'"),
    ("    split:", "    prepare: [{min_items: 2}]\n    split:", "5: unknown step 'min_items'; did you"),
    ("    split:", "    prepare: [last_days]\n    split:", "5: 'days' is missing"),
    ("    split:", "    prepare: [{last_days: 1, sessions: day}]\n    split:", "5: a step is one name"),
    ("    split:", "    prepare: {last_days: 1}\n    split:", "5: 'prepare' should be a list"),
    ("[top, cooccurrence]", "[]", "10: 'models' is empty"),
    ("cooccurrence", "top", "10: two rows are labelled 'top'"),
    ("cooccurrence", "DAS", "10: unknown model 'DAS'; did you mean 'das'?"),
    ("cooccurrence", "{use: das, with: {dim: big}}", "10: 'dim' should be a valid integer; got 'big'"),
    ("cooccurrence", "{use: das, with: {dim: true}}", "10: 'dim' should be a valid integer; got 'true'"),
    ("cooccurrence", "{use: das, with: {dim: 1.5}}", "10: 'dim' should be a valid integer"),
    ("cooccurrence", "{use: das, with: {long_term: 1}}", "10: 'long_term' should be true or false"),
    ("cooccurrence", "{use: das, with: {lr: -1}}", "10: 'lr' should be greater than 0"),
    ("cooccurrence", "{use: das, with: {lr: nan}}", "10: 'lr' should be a finite number"),
    ("cooccurrence", "{use: das, with: [dim]}", "10: 'with' should be a mapping"),
    ("cooccurrence", "{use: das, grid: {dim: 5}}", "10: 'dim' should be a list of values"),
    ("cooccurrence", "{use: das, grid: {dim: [5, 0]}}", "10: 'dim' should be greater than or equal"),
    ("cooccurrence", "{use: das, with: {dim: 1}, grid: {dim: [5]}}", "10: 'dim' is in both"),
    ("cooccurrence", "{use: hybrid, with: {models: [top, shaan]}}", "10: unknown model 'shaan'"),
    ("cooccurrence", "{use: hybrid, with: {models: [top, {use: das, with: {dims: 1}}]}}", "10: unknown key 'dims'"),
    ("cooccurrence", '{use: das, label: "a\\nb"}', "10: 'label' should be one line"),
    ("auc]", "auc]\n    slices: [context_length]", "12: say where to cut"),
    ("auc]", "auc]\n    slices: [{by: history_length, at: [5, 2]}]", "12: 'at' should be lengths in"),
    ("auc]", "auc]\n    figure: {x: dim}", "12: unknown axis 'dim'"),
    ("auc]", "auc]\n    expect: [{model: tip, metric: auc, at_least: 0}]", "12: unknown row 'tip'"),
    ("auc]", "auc]\n    expect: [{model: top, metric: mrr, at_least: 0}]", "12: 'mrr' is not among"),
    ("auc]", "auc]\n    expect: [{model: top, metric: auc, value: 1}]", "12: 'value' and 'within' go"),
    ("auc]", "auc]\n    expect: [{model: top, metric: auc}]", "12: give 'value'"),
    ("auc]", "auc]\n  b: {like: mian}", "12: 'like' names no entry 'mian'; did you mean 'main'?"),
    ("auc]", "auc]\n  b: {like: c}\n  c: {like: b}", "13: 'like' goes round in a cycle"),
    ("auc]", "auc]\ngroups: {top: [das]}", "12: the group 'top' has the name of a model"),
    ("auc]", "auc]\ngroups: {unused: [dass]}", "12: unknown model 'dass'"),
    ("auc]", "auc]\nreplace: {toy: [x]}", "12: 'replace' needs 'extends'"),
    ("auc]", "auc]\nextends: s.yaml", "12: 'extends' goes round in a cycle"),
    ("auc]", "auc]\nextends: gone.yaml", "12: there is no suite file gone.yaml"),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES)
def test_a_mistake_is_named_with_its_file_and_line(old, new, message):
    assert SUITE.count(old) == 1
    with pytest.raises(harness.InputError, match="^" + re.escape(f"s.yaml:{message}")):
        planned(SUITE.replace(old, new))


def test_limits():
    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)
    )
    values = list(range(1, 101))
    grid = f"[{{use: das, grid: {{dim: {values}, epochs: {values}, history: {values}}}}}]"
    for text, message in [
        (bomb, "more than 100,000 values"),
        ("a: &a [*a]", "nested more than 30"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested more than 30"),
        ("#" * 2_000_000, "at most 1,000,000 bytes"),
        (with_models(grid), "a grid may have 5,000 points; this has 1,000,000"),
        (SUITE + f"seeds: {list(range(60_000))}", "at most 100,000 cells"),
        ("", "should be a mapping"),
    ]:
        with pytest.raises(harness.InputError, match=message):
            planned(text)


def test_scalars_mean_what_was_typed():
    labels = ["no", "7.10", "007", "True", "1e3"]
    entries = [f"{{use: das, label: {x}, with: {{lr: 1e-3, long_term: no}}}}" for x in labels]
    found = rows(planned(with_models(f"[{', '.join(entries)}]").replace("toy", "2019")))
    assert list(found) == labels
    assert (found["no"]["lr"], found["no"]["long_term"]) == (0.001, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_as_windows_saves_it(encoding):
    Path("w.yaml").write_bytes(f"title: Café\n{SUITE}".replace("\n", "\r\n").encode(encoding))
    assert make_plan("w.yaml").title == "Café"


def test_groups_and_grids_expand_in_order():
    grid = "{use: das, label: D, with: {epochs: 3}, grid: {dim: [5, 6], lr: [1e-3]}}"
    found = rows(planned(with_models(f"[b, {grid}]") + "groups: {a: [top], b: [a, bpr]}"))
    assert list(found) == ["top", "bpr", "D[dim=5,lr=1e-3]", "D[dim=6,lr=1e-3]"]
    assert found["D[dim=6,lr=1e-3]"].items() >= {"dim": 6, "lr": 0.001, "epochs": 3}.items()


def test_like_and_set():
    text = SUITE + "    exclude: none\n  b: {like: main, seeds: [7], exclude: null, expect: null}\n"
    plan = planned(
        text, "seeds=[1, 2]", "experiments/main/models=[bpr]", "datasets/toy/with/users=9"
    )
    main, other = plan.experiments.values()
    assert (main.seeds, main.rules.exclude, other.seeds, other.rules.exclude) == (
        [1, 2],
        "none",
        [7],
        "context",
    )
    assert list(rows(plan, "b")) == ["bpr"]
    assert main.datasets[0].source.dataset.params.items() >= {"users": 9, "items": 60}.items()
    with pytest.raises(harness.InputError, match=r"^--set seed=\[1\]: unknown key 'seed'"):
        planned(SUITE, "seed=[1]")
    with pytest.raises(harness.InputError, match="no experiment 'man'; did you mean 'main'"):
        plan.only(["man"])


BASE = """
    datasets:
      toy: {use: simulated, with: {users: 5, items: 20}, split: {use: time, with: {last_days: 3}}}
      log: {use: table, with: {path: log.csv}, split: last-session}
    experiments:
      main:
        datasets: [toy, log]
        task: session-completion
        models: [top, bpr]
        metrics: [auc]
        expect: [{dataset: toy, model: top, metric: auc, at_least: 0}]
      extra: {like: main}
"""


def test_extends_merges_mappings_replaces_lists_and_deletes_on_null():
    write("base/base.yaml", BASE)
    plan = planned("""
        extends: base/base.yaml
        datasets:
          toy: {with: {users: 9}, split: {use: last-session}}
        experiments:
          main: {models: [top]}
          extra: null
    """)
    toy, log = plan.experiments["main"].datasets
    assert (list(plan.experiments), list(rows(plan))) == (["main"], ["top"])
    assert toy.source.dataset.params.items() >= {"users": 9, "items": 20}.items()
    assert toy.split.name == "last-session"
    assert log.source.dataset.params["path"] == str(Path("base/log.csv").resolve())


def test_replace_swaps_datasets_in_inherited_experiments_only():
    write("base.yaml", BASE)
    plan = planned("""
        extends: base.yaml
        replace: {toy: [a, b]}
        datasets: {a: {like: toy}, b: {like: toy}}
        experiments: {own: {like: main, datasets: [toy]}}
    """)
    labels = {name: [d.label for d in each.datasets] for name, each in plan.experiments.items()}
    assert labels == {"main": ["a", "b", "log"], "extra": ["a", "b", "log"], "own": ["toy"]}
    assert plan.experiments["main"].expect == []


def test_a_mistake_in_a_base_names_the_base():
    write("base.yaml", BASE.replace("users: 5", "users: five"))
    with pytest.raises(harness.InputError, match=r"^base\.yaml:3: 'users'"):
        planned("extends: base.yaml\ndatasets: {toy: {with: {items: 30}}}")


def test_default_stands_for_the_plugins_recipe():
    def steps(prepare):
        entry = f"datasets/toy={{use: gowalla-small, {prepare}}}"
        [data] = planned(SUITE, entry).experiments["main"].datasets
        return [step.name for step in data.source.steps]

    assert steps("") == ["sessions"]
    assert steps("prepare: []") == []
    assert steps("prepare: [{last_days: 9}, default]") == ["last_days", "sessions"]


@pytest.mark.parametrize("name", shipped_suites())
def test_shipped_suites_are_valid_and_open_ones_need_no_login(name):
    experiments = make_plan(name).experiments.values()
    used = {data.source.dataset.name for each in experiments for data in each.datasets}
    assert used
    assert not (name.endswith("-open") and used & {"tmall", "gowalla"})
