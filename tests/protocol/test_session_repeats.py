"""A click stream comes back to its items, and a basket is a set."""

import numpy as np
import pytest
from support import choice, lists, plugin, run, split_with, suite, value, write

import harness
from harness.protocol.prepare import Source, prepare


def sessions(items, times, ties="random", **params):
    rows = [f"s,{item},{time},{n}" for n, (item, time) in enumerate(zip(items, times, strict=True))]
    path = write("log.csv", "\n".join(["session,item,time,step", *rows]))
    dataset = choice("dataset", "table", path=str(path), user=None, session="session", **params)
    return prepare(Source(dataset, (), ties, repeats=True), [path])[0]


@pytest.mark.parametrize(
    ("times", "params", "kept"),
    [
        ("1234", {}, "abba"),
        ("1223", {}, "aba"),
        ("1111", {}, "ab"),
        ("1111", {"ties": "file"}, "aba"),
        ("1111", {"order": "step"}, "abba"),
    ],
)
def test_a_repeat_stays_only_if_it_is_known_to_come_later(times, params, kept):
    data = sessions("abba", times, **params)
    found = "".join(data.item_ids[data.items])
    assert found == kept or (kept, found) == ("ab", "ba")  # whose order is drawn


def clicks(prepare):
    """Each session ends where it began, and its last new item is always z."""
    rows = [f"{s},{item},{n}" for s in range(10) for n, item in enumerate([s, "y", "z", s])]
    write("log.csv", "\n".join(["session,item,time", *rows]))
    entry = {"use": "table", "with": {"path": "log.csv", "user": None, "session": "session"}}
    return entry | {"prepare": prepare, "split": {"use": "random", "with": {"unit": "session"}}}


def test_only_next_item_sees_repeats():
    given = suite(clicks([]), task="next-item", exclude="none", metrics=["recall@2"])
    given["experiments"]["sets"] = {"like": "main", "task": "session-completion"}
    found = run(given).results.set_index("experiment")["value"]
    assert found["main"] == 0  # the target is the first item, and not the popular z
    as_sets = suite(clicks([{"drop_duplicates": "sessions"}]), **given["experiments"]["main"])
    assert value(run(as_sets), "top", "recall@2") == 1
    alone = suite(clicks([{"drop_duplicates": "sessions"}]), exclude="none", metrics=["recall@2"])
    assert found["sets"] == value(run(alone), "top", "recall@2")


def test_a_repeated_item_is_excluded_once():
    data = sessions("abaabc", "123456")
    test = split_with(data, "last-item", "next-item", "context").test
    assert (lists(test.queries.context), lists(test.excluded)) == ([[0, 1, 0, 0, 1]], [[0, 1]])


@pytest.mark.parametrize("name", ["cooccurrence", "session-knn", "ease"])
def test_a_model_of_sets_counts_a_repeated_item_once(name):
    scores = []
    for items, context in [("abc", [0, 1]), ("abac", [0, 1, 0])]:
        model = plugin("model", name)()
        model.fit(sessions(items, range(len(items))), harness.Run("next-item"))
        scores.append(model.score(harness.Queries.from_lists([0], [[]], [context], 3)))
    np.testing.assert_allclose(*scores, atol=1e-6)
