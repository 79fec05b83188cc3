"""The targets, splits and steps that a paper's protocol may need."""

import numpy as np
import pytest
from sklearn.model_selection import KFold
from support import choice, events_of, interactions, lists, prepared, run, suite, write

import harness
from harness.protocol.rules import Protocol, Rules, Sampling
from harness.protocol.splitting import is_drawn, make_split


def split(data, name, params, task="next-item", exclude="history", fold=0, **rules):
    protocol = Protocol(choice("split", name, **params), fold, Rules(task, exclude, **rules))
    return make_split(data, protocol)


def spelt(data, ragged):
    return ["".join(row) for row in lists(ragged.pick(data.item_ids))]


def asked(data, eval_set):
    """Each query's known items and targets, as `known>targets`."""
    parts = spelt(data, eval_set.queries.sequence), spelt(data, eval_set.targets)
    return [">".join(pair) for pair in zip(*parts, strict=True)]


def table(rows, header="user,item,time", steps=None, **params):
    write("log.csv", "\n".join([header, *rows.split()]))
    params = {"time_format": "days"} | params if "time" in header else {"time": None} | params
    return prepared("table", steps, path="log.csv", **params).data


LOG = "u,a,1 u,b,2 u,c,7 u,a,8 u,d,9 v,c,1 w,b,9"
LATE = {"last_days": 3, "validation": False}


def test_every_held_out_event_is_asked_for_with_what_came_before_it():
    data = table(LOG)
    assert asked(data, split(data, "time", LATE, targets="every").test) == [
        "ab>c",
        "abc>a",
        "abca>d",
        ">b",
    ]


def test_the_first_click_of_a_session_is_a_target_only_if_it_is_alone():
    clicks = [("u", "a", 0), *(("u", item, 1) for item in "bcd"), ("v", "a", 0), ("v", "e", 1)]
    data = interactions(clicks)
    test = split(data, "last-session", {"validation": False}, targets="every").test
    assert asked(data, test) == ["ab>c", "abc>d", "a>e"]


def test_a_random_target_is_any_of_them_and_counts_as_a_draw():
    data = table(LOG)
    draws = [split(data, "time", LATE | {"seed": n}, targets="random").test for n in range(20)]
    assert {tuple(asked(data, test)) for test in draws} == {
        (query, ">b") for query in ("ab>c", "abc>a", "abca>d")
    }
    rules = Rules("next-item", "none", targets="random")
    assert is_drawn(data, Protocol(choice("split", "time", **LATE), 0, rules))


@pytest.mark.parametrize("targets", ["every", "random"])
def test_a_copy_of_any_target_is_refused(targets):
    data = table("u,a,1 u,b,8 u,b,8 u,c,9")
    assert len(split(data, "time", LATE).test) == 1
    with pytest.raises(harness.InputError, match="drop_duplicates"):
        split(data, "time", LATE, targets=targets)


@pytest.mark.parametrize(
    ("drop", "left"),
    [
        (("cold-items",), ["ab>c", "abc>a", ">b"]),
        (("cold-users",), ["ab>c", "abc>a", "abca>d"]),
        (("cold-items", "excluded"), ["ab>c", ">b"]),
    ],
)
def test_dropped_targets(drop, left):
    data = table(LOG)
    found = split(data, "time", LATE, targets="every", drop_targets=drop)
    assert (asked(data, found.test), found.dropped) == (left, 4 - len(left))


def test_ratings_can_be_dropped_too_but_not_all_of_them():
    data = table("u,a,1,5 u,b,9,4 v,a,9,3", "user,item,time,stars", rating="stars")
    test = split(data, "time", LATE, "rating", drop_targets=("cold-items",)).test
    assert test.ratings.tolist() == [3]
    with pytest.raises(harness.InputError, match="leaves none of 2 test targets"):
        split(data, "time", LATE, "rating", drop_targets=("cold-items", "cold-users"))


def test_a_sample_of_users_keeps_their_queries_as_they_were():
    data, sampled = prepared("simulated", users=60, items=40).data, Sampling(sample=5)
    whole = split(data, "last-item", {}, sampling=sampled).test
    some = split(data, "last-item", {}, sampling=sampled, test_users=10).test
    rows = np.searchsorted(whole.queries.users, some.queries.users)
    assert len(rows) == 10
    assert rows.tolist() != list(range(10))
    assert asked(data, whole.take(rows)) == asked(data, some)
    assert lists(whole.negatives.take(rows)) == lists(some.negatives)


def test_a_departure_is_printed_and_has_cells_of_its_own():
    run(suite())
    outcome = run(suite(drop_targets=["cold-items"], test_users=7))
    assert not outcome.timings["cached"].any()
    assert (
        "Departs from the default rules: targets that no training event holds are dropped; "
        "at most 7 users are scored"
    ) in (outcome.out / "report.md").read_text()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"targets": "every"}, "'targets' has no use in the task 'session-completion'"),
        ({"exclude": "liked"}, "is for the task 'top-n'"),
        ({"task": "rating", "metrics": ["mae"], "models": ["biases"], "drop_targets": ["excluded"]},
         "excludes nothing"),
    ],
)  # fmt: skip
def test_a_rule_with_no_use_is_refused(keys, message):
    with pytest.raises(harness.InputError, match=message):
        run(suite(**keys))


def test_only_liked_items_can_be_excluded():
    data = table("u,a,1,5 u,b,2,1 u,c,9,5", "user,item,time,stars", rating="stars")
    test = split(data, "time", LATE, "top-n", "liked").test
    assert (asked(data, test), spelt(data, test.excluded)) == (["ab>c"], ["a"])


ROWS = " ".join(f"{row * 7 % 5},i{row},{1 + row % 5}" for row in range(23))


def rows_in_the_test(data, name, params, fold=0):
    test = split(data, name, params | {"draw": "rows"}, "rating", fold=fold).test
    return sorted(int(item[1:]) for item in data.item_ids[test.items])


def test_rows_are_drawn_as_other_libraries_draw_them():
    data = table(ROWS, "user,item,stars", rating="stars")
    theirs = [test.tolist() for _, test in KFold(5, shuffle=True, random_state=3).split(range(23))]
    assert [rows_in_the_test(data, "folds", {"seed": 3}, fold) for fold in range(5)] == theirs
    last = np.random.RandomState(123).permutation(23)[-5:]
    assert rows_in_the_test(data, "random", {"seed": 123}) == sorted(last)
    with pytest.raises(harness.InputError, match="set 'time: null'"):
        split(table(LOG), "folds", {"draw": "rows"})


def test_a_share_of_each_users_events():
    data = prepared("sequences", path=write("s.txt", "u a b c d e f g h i j\nv a b\nw c\n")).data
    latest = split(data, "user-share", {"order": "time", "test": 0.3}, "top-n")
    assert asked(data, latest.test) == ["abcdefg>hij", "a>b"]
    assert asked(data, latest.validation) == ["abcdef>g"]
    assert spelt(data, latest.refit.by_user) == ["abcdefg", "a", "c"]
    draws = [split(data, "user-share", {"seed": seed}, "top-n").test for seed in range(30)]
    assert {tuple(test.targets.lengths) for test in draws} == {(2, 1)}
    assert {item for test in draws for item in spelt(data, test.targets)[0]} == set("abcdefghij")


def test_held_out_users_have_a_history_and_no_training_event():
    data = prepared("simulated", users=100, items=40).data
    last = {"users": 0.2, "unit": "session", "order": "time", "at_most": 1}
    found = split(data, "held-out-users", last, "next-basket", "none")
    tested, validated = found.test.queries.users, found.validation.queries.users
    assert (len(tested), len(validated)) == (20, 8)
    assert sorted([*tested, *validated, *np.unique(found.train.users)]) == list(range(100))
    assert lists(found.test.queries.history.then(found.test.targets)) == lists(
        data.by_user.take(tested)
    )
    with pytest.raises(harness.InputError, match="the task 'rating' has none"):
        split(table(ROWS, "user,item,stars", rating="stars"), "held-out-users", {}, "rating")


def test_a_skipped_session_is_seen_by_no_one():
    data = interactions([("u", item, day) for day, item in enumerate("abcd")] + [("v", "a", 0)])
    found = split(data, "last-session", {"skip": 1}, "next-basket")
    assert (asked(data, found.validation), asked(data, found.test)) == (["a>b"], ["ab>d"])


def test_minimums_in_one_pass_count_before_they_drop():
    steps = [{"min_counts": {"user_events": 2, "item_events": 2}}]
    data = table("u,a,1 u,b,2 v,a,1", steps=steps)
    assert [event[:2] for event in events_of(data)] == [("u", "a")]


def test_a_user_who_is_far_busier_than_the_rest_is_dropped():
    slow = " ".join(f"{user},a,1 {user},b,10" for user in "abcdefgh")
    data = table(f"{slow} x,a,5 x,b,5 y,a,1 y,b,4 y,c,8 y,d,20", steps=[{"max_user_rate": 2}])
    assert "".join(data.user_ids) == "abcdefghy"


def test_without_its_order_a_file_is_known_by_its_pairs():
    def content(text):
        return prepared("sequences", ["ignore_order"], path=write("s.txt", text)).content_hash

    assert content("u a b c\nv b c\n") == content("v c b\nu c a b\n") != content("u a b\nv a b c\n")
