"""A table that measures little says so, and rows that would be shown their answers are refused."""

import numpy as np
import pandas as pd
import pytest
from support import run, suite, value

import harness


def log(items, users=30, days=6):
    rows = pd.MultiIndex.from_product([range(users), range(days)], names=["user", "day"]).to_frame()
    rows["item"] = items(rows["user"], rows["day"])
    rows["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.pop("day"), unit="D")
    return rows.reset_index(drop=True)


def ran(table, params=None, entry=None, **experiment):
    data = {"use": "table", "with": {"path": table} | (params or {}), "split": "last-item"}
    return run(suite(data | {"prepare": []} | (entry or {}), **{"task": "next-item"} | experiment))


def warnings(outcome):
    return [line for line in repr(outcome).splitlines() if line.startswith("Warning: ")]


FRESH, LOYAL = log(lambda user, day: (user + day) % 11), log(lambda user, day: user % 11)


def test_an_open_exclusion_follows_how_often_training_repeats():
    loyal, fresh = (
        ran(each, models=["personal-top"], metrics=["hit@1"]) for each in (LOYAL, FRESH)
    )
    assert value(loyal, "personal-top", "hit@1") == 1
    assert "'none' was chosen: 75.0% of the training events repeat" in repr(loyal)
    assert "'history' was chosen: 0.0%" in repr(fresh)
    assert not warnings(loyal) + warnings(fresh)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (LOYAL, {"exclude": "history"}, "100% of the targets are excluded"),
        (log(lambda user, day: 10 * user + day), {}, "100% of the targets are cold"),
        (
            FRESH.assign(user=np.arange(len(FRESH))),
            {"entry": {"split": "random"}},
            "users who are unseen",
        ),
        (
            FRESH.assign(rating=1),
            {"params": {"rating": "rating"}, "task": "rating", "metrics": ["rmse"]}
            | {"models": ["global-mean"]},
            "all ratings are equal (1)",
        ),
        (
            FRESH,
            {"params": {"items": pd.DataFrame({"item": [1, 99], "kind": "a"}), "category": "kind"}},
            "matches only 1 of the 11 items",
        ),
    ],
)
def test_a_table_that_measures_little_has_one_warning(table, options, words):
    [line] = warnings(ran(table, **options))
    assert words in line


def test_copied_rows_are_refused_until_they_are_dropped():
    twice = pd.concat([FRESH, FRESH])
    with pytest.raises(harness.InputError, match=r"same user, item and time.*'drop_duplicates'"):
        ran(twice)
    dropped = ran(twice, entry={"prepare": ["drop_duplicates"]})
    assert "180 of 360 events dropped by drop_duplicates" in repr(dropped)
    assert dropped.results.equals(ran(FRESH).results)


def test_given_files_of_pairs_must_not_overlap():
    pairs, given = FRESH[["user", "item"]], {"use": "given", "with": {"validation": False}}
    options = {"entry": {"split": given}, "task": "top-n", "params": {"time": None}}
    with pytest.raises(harness.InputError, match="'drop_duplicates: pairs'"):
        ran([pairs, pairs[::3]], **options)
    assert ran([pairs[pairs.index % 3 > 0], pairs[::3]], **options).passed
