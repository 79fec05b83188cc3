"""The tasks `next-item` and `next-basket`, and sampled candidates."""

from dataclasses import replace

import numpy as np
import pytest
from support import (
    choice,
    eval_set,
    interactions,
    lists,
    prepared,
    run,
    split_with,
    suite,
    value,
    write,
)

import harness
from harness.engine.rank import rank_each
from harness.plugin.metric import Measure
from harness.protocol.rules import Protocol, Rules, Sampling
from harness.protocol.splitting import make_split


def spelt(data, ragged):
    return ["".join(row) for row in lists(ragged.pick(data.item_ids))]


def questions(data, paper):
    """Each query's history, context and targets."""
    parts = paper.queries.history, paper.queries.context, paper.targets
    return list(zip(*(spelt(data, part) for part in parts), strict=True))


def test_leave_last_out_where_there_are_no_sessions():
    data = prepared("sequences", path=write("s.txt", "u d b c a\nv a b\n\nw c\n")).data
    split_data = split_with(data, "last-item", "next-item", "history")
    assert spelt(data, split_data.train.by_user) == ["db", "a", "c"]
    assert questions(data, split_data.validation) == [("db", "b", "c")]
    assert questions(data, split_data.test) == [("dbc", "c", "a"), ("a", "a", "b")]
    assert spelt(data, split_data.test.excluded) == ["dbc", "a"]
    assert not split_data.test.queries.in_session


def test_under_a_time_cut_each_user_is_asked_once_for_their_last_event():
    write("log.csv", "user,item,time\nu,a,1\nu,b,2\nu,c,8\nu,d,9\nv,a,1\nw,b,9\n")
    data = prepared("table", path="log.csv", time_format="days").data
    split_data = split_with(data, "time", "next-item", last_days=2, validation=False)
    assert questions(data, split_data.test) == [("abc", "c", "d"), ("", "", "b")]
    assert spelt(data, split_data.train.by_user) == ["ab", "a", ""]


SESSIONS = interactions(
    [(0, item, day) for day, items in enumerate(["ab", "cd", "eaf"]) for item in items]
)


@pytest.mark.parametrize(
    ("split", "task", "expected"),
    [
        ("last-session", "next-item", ("abcd", "ea", "f")),
        ("last-item", "next-item", ("abcd", "ea", "f")),
        ("last-session", "next-basket", ("abcd", "cd", "eaf")),
    ],
)
def test_queries_in_data_with_sessions(split, task, expected):
    assert questions(SESSIONS, split_with(SESSIONS, split, task).test) == [expected]


def test_a_given_split_is_the_files():
    paths = [write(f"{n}.txt", text) for n, text in enumerate(["u c a\nv b", "u b", "v c\nu d"])]
    data = prepared("sequences", path=paths).data
    split_data = split_with(data, "given", "next-item")
    assert questions(data, split_data.validation) == [("ca", "a", "b")]
    assert questions(data, split_data.test) == [("cab", "b", "d"), ("b", "b", "c")]
    with pytest.raises(harness.InputError, match=r"\[train, validation, test\]"):
        split_with(data, "given", "next-item", validation=False)


def test_k_core_goes_on_until_nothing_is_too_rare():
    # Dropping "d" leaves w too short; dropping w leaves "c" too rare; then u loses it.
    path = write("s.txt", "u a b c\nv a b\nw c d\n")
    data = prepared("sequences", [{"k_core": 2}], path=path).data
    assert spelt(data, data.by_user) == ["ab", "ab"]


def sampled(data, **sampling):
    rules = Rules("next-item", "history", Sampling(**sampling))
    return make_split(data, Protocol(choice("split", "last-item"), 0, rules))


@pytest.mark.parametrize("by", ["uniform", "popularity"])
def test_sampled_candidates_are_distinct_eligible_and_drawn_as_asked(by):
    data = prepared("simulated", users=2000, items=200, sessions=False, sessions_per_user=4).data
    split_data = sampled(data, sample=10, by=by)
    test = split_data.test
    assert {len(set(row)) for row in lists(test.negatives)} == {10}
    assert not test.negatives.is_in(test.targets.then(test.excluded)).any()
    follows = np.corrcoef(np.bincount(test.negatives.values), split_data.train.item_counts())[0, 1]
    assert follows > 0.95 if by == "popularity" else abs(follows) < 0.3
    assert lists(sampled(data, sample=10, by=by).test.negatives) == lists(test.negatives)


def test_sampling_every_item_is_the_full_ranking_and_the_table_is_labelled():
    metrics = ["auc", "recall@5", "coverage@3"]
    dataset = {"with": {"users": 200, "items": 40, "sessions": False}, "split": "last-item"}
    outcomes = [
        run(
            suite(
                dataset, task="next-item", models=["random"], metrics=metrics, candidates=candidates
            )
        )
        for candidates in ("all", {"sample": 1000}, {"sample": 5})
    ]
    assert outcomes[0].results.equals(outcomes[1].results)
    assert value(outcomes[2], "random", "recall@5") > 3 * value(outcomes[0], "random", "recall@5")
    assert (
        "SAMPLED: ranked against 5 items (uniform)" in (outcomes[2].out / "report.md").read_text()
    )


def test_a_constant_scorer_gets_chance_although_the_target_is_the_first_candidate():
    paper = replace(
        eval_set([[7]] * 2000, 10), negatives=harness.Ragged.from_lists([[1, 2, 3]] * 2000)
    )
    [ranking] = rank_each(lambda queries: [np.zeros((len(queries), 10))], paper, 10)
    assert Measure.parse("hit@1").of(ranking) == pytest.approx(0.25, abs=0.03)
    assert Measure.parse("auc").of(ranking) == 0.5
    assert sorted(ranking.lists(10)[0]) == [1, 2, 3, 7]


def test_candidates_from_a_file():
    data = prepared("sequences", path=write("s.txt", "u a b c\nv d e f\n")).data
    test = sampled(data, file=write("n.txt", "v a b\nu f c a d\ngone a\n")).test
    assert spelt(data, test.negatives) == ["fd", "ab"]  # less the target and the history
    for text, message in [
        ("u f", "no candidates for the user 'v'"),
        ("u f\nv z", "n.txt:2: .* item 'z'"),
    ]:
        with pytest.raises(harness.InputError, match=message):
            sampled(data, file=write("n.txt", text))


def test_a_changed_file_of_candidates_computes_the_cell_again():
    dataset = {
        "use": "sequences",
        "with": {"path": write("s.txt", "u a b c\nv d e f\n")},
        "split": "last-item",
    }
    cached = []
    for text in ("u d\nv a", "u d\nv a", "u e\nv a"):
        experiment = {"task": "next-item", "candidates": {"file": write("n.txt", text)}}
        cached += run(suite(dataset, **experiment)).timings["cached"].tolist()
    assert cached == [False, True, False]
