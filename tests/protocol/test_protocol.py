"""Steps, splits and tasks, against plain Python."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import choice, events_of, interactions, lists, prepared, split_with, write

import harness
from harness import DAY, Part
from harness.protocol.rules import Rules
from harness.protocol.splitting import split_by_parts

logs = st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=40)
seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)

# For each filter, what it counts for the event (u, i, t) among all events.
COUNTS = {
    "min_item_events": lambda u, i, t, events: sum(e[1] == i for e in events),
    "min_item_users": lambda u, i, t, events: len({e[0] for e in events if e[1] == i}),
    "min_user_events": lambda u, i, t, events: sum(e[0] == u for e in events),
    "min_session_items": lambda u, i, t, events: len({e[1] for e in events if e[::2] == (u, t)}),
    "min_user_sessions": lambda u, i, t, events: len({e[2] for e in events if e[0] == u}),
}


@seeded
@given(logs, st.sampled_from(list(COUNTS)), st.integers(1, 4))
def test_filters(rows, name, count):
    data = interactions(rows)
    events = events_of(data)
    kept = choice("step", name, count=count).build().apply(data).compact()
    assert events_of(kept) == [e for e in events if COUNTS[name](*e, events) >= count]
    assert kept.n_sessions == len({event[::2] for event in events_of(kept)})
    assert set(kept.item_ids) == {event[1] for event in events_of(kept)}


def test_day_sessions_drop_repeats_and_say_so():
    times = ["01T00:00", "01T12:00", "01T23:59", "02T00:00", "03T10:00"]
    rows = [f"u,{item},2020-01-{time}" for item, time in zip("abaca", times, strict=True)]
    write("log.csv", "\n".join(["user,item,time", *rows]))
    found = prepared("table", [{"sessions": "day"}], path="log.csv")
    assert lists(found.data.sessions) == [[0, 1], [2], [0]]
    assert [(row["step"], row["events"]) for row in found.counts][-1] == ("drop_session_repeats", 4)
    assert len(prepared("table", [{"last_days": 2}], path="log.csv").data) == 2


def test_a_step_or_split_that_leaves_nothing_is_named_with_its_counts():
    with pytest.raises(harness.InputError, match=r"'min_user_events' \(count: 999\).* of 20 users"):
        prepared("simulated", [{"min_user_events": 999}], users=20)
    with pytest.raises(harness.InputError, match=r"'time' leaves no test data \(events: \d+ train"):
        split_with(prepared("simulated", users=20).data, "time", at="2031-01-01", validation=False)


@pytest.fixture
def data():
    return prepared("simulated", users=200, sessions_per_user=4).data


def session_parts(data, split, **params):
    parts = choice("split", split, **params).build().assign(data, np.random.default_rng(0), 0)
    assert all(len(set(row)) == 1 for row in lists(data.sessions.holding(parts)))
    return parts[data.session_offsets[:-1]]


def test_recent_sessions(data):
    parts = session_parts(data, "recent-sessions", days=30, share=0.2)
    recent = data.session_times // DAY > data.times.max() // DAY - 30
    assert not parts[~recent].any()
    assert np.bincount(parts)[1:].tolist() == [round(0.2 * recent.sum())] * 2
    everything = session_parts(data, "recent-sessions", days=30, share=1, validation=False)
    assert np.array_equal(everything, recent * Part.TEST)


@pytest.mark.parametrize("share", [0.2, 1])
def test_last_session(data, share):
    parts = session_parts(data, "last-session", share=share)
    by_user = [
        "".join("TVX"[p] for p in parts[data.session_users == u]) for u in range(data.n_users)
    ]
    endings = Counter(pattern.lstrip("T") for pattern in by_user)
    eligible = sum(len(pattern) > 1 for pattern in by_user)
    assert all(pattern.startswith("T") for pattern in by_user)
    if share == 1:
        assert endings["VX"] == sum(len(pattern) > 2 for pattern in by_user)
        assert endings["VX"] + endings["X"] == eligible
    else:
        assert set(endings) == {"", "V", "X"}
        assert endings["X"] == endings["V"] == round(share * eligible)


@pytest.mark.parametrize(
    "cut",
    [{"last_days": 10}, {"at": "2020-04-20"}, {"at": 20200420}, {"at": "2020-04-20T02:00+02:00"}],
)
def test_the_time_split_never_trains_on_the_future(data, cut):
    split_data, day = split_with(data, "time", **cut), np.datetime64("2020-04-20", "D").astype(int)
    assert split_data.train.times.max() // DAY == day - 11
    assert set(split_data.validation.queries.times // DAY) == set(range(day - 10, day))
    assert set(split_data.test.queries.times // DAY) == set(range(day, day + 10))


@pytest.mark.parametrize("exclude", ["none", "context", "history"])
def test_a_query_holds_the_earlier_known_sessions_and_the_rest_of_its_own(data, exclude):
    parts = session_parts(data, "recent-sessions", days=60, share=0.4)
    split_data = split_by_parts(
        data, parts[data.sessions.rows], Rules("session-completion", exclude)
    )
    sessions, users = lists(data.sessions), data.session_users
    assert lists(split_data.train.sessions) == [
        sessions[s] for s in np.flatnonzero(parts == Part.TRAIN)
    ]
    for part, eval_set in ((Part.VALIDATION, split_data.validation), (Part.TEST, split_data.test)):
        assert len(eval_set) == np.count_nonzero(parts == part)
        for q, s in enumerate(np.flatnonzero(parts == part)):
            earlier = [e for e in range(s) if users[e] == users[s] and parts[e] < part]
            history = [
                data.items[event]
                for e in earlier
                for event in range(*data.session_offsets[e : e + 2])
                if data.times[event] <= data.session_times[s]
            ]
            [target] = eval_set.targets[q]
            context = [item for item in sessions[s] if item != target]
            assert len(context) == len(sessions[s]) - 1
            assert eval_set.queries.history[q].tolist() == history
            assert len(set(eval_set.queries.history_sessions[q])) == len(earlier)
            assert eval_set.queries.context[q].tolist() == context
            gone = {"none": [], "context": context, "history": history + context}[exclude]
            assert sorted(eval_set.excluded[q]) == sorted(set(gone))


def test_the_target_is_drawn_without_regard_to_place_and_survives_disordering():
    data = interactions(
        [(u, item, day) for u in range(900) for day in range(3) for item in range(3)]
    )
    shuffled = choice("step", "shuffle_sessions").build().apply(data)
    tidy, untidy = (split_with(each, "last-session").test for each in (data, shuffled))
    assert np.bincount(tidy.targets.values) / 900 == pytest.approx([1 / 3] * 3, abs=0.05)
    assert lists(untidy.targets) == lists(tidy.targets)
    assert lists(untidy.queries.context) != lists(tidy.queries.context)
    assert list(map(sorted, lists(untidy.queries.context))) == lists(tidy.queries.context)
