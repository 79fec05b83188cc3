"""A practitioner's export, from `init` to `recommend`."""

import io
import json
import re
import tracemalloc
from datetime import datetime
from pathlib import Path

import jsonschema
import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SUITE, cli, events_of, lists, prepared, run, suite, write

import harness
from harness.base.folders import shipped_suites
from harness.suite.json_schema import json_schema
from harness.suite.planner import make_plan

EXPORT = """\
Event Type;Customer ID;SKU;Order Date;Order No
view;u;a;31.01.2017;1
Purchase;u;b;31.01.2017;1
purchase;;c;01.02.2017;2
return;;;;
purchase;;a;02.02.2017;3
"""
PURCHASES = {"event": "event_type", "keep": ["purchase"]}


def pairs(found):
    return [event[:2] for event in events_of(found.data)]


def test_usual_columns_are_found_and_named_and_what_is_dropped_is_counted():
    path = write("log.csv", EXPORT)
    found = prepared("table", path=path, guests="drop", **PURCHASES)
    assert pairs(found) == [("u", "b")]
    assert found.notes == [
        "took 'Customer ID' as the user, 'SKU' as the item, 'Order Date' as the time",
        "dropped 2 rows of other events",
        "dropped 2 rows of guests",
    ]
    assert prepared("table", path=path, guests="drop", **PURCHASES).notes == found.notes  # cached


def test_guests_and_logs_without_users():
    options = {"path": write("log.csv", EXPORT), "session": "order no", **PURCHASES}
    with pytest.raises(
        harness.InputError, match=r"log\.csv:4: .* is empty; .*'guests' to drop, or to session"
    ):
        prepared("table", **options)
    assert pairs(prepared("table", guests="session", **options)) == [
        (" guest 2", "c"),
        (" guest 3", "a"),
        ("u", "b"),
    ]
    assert pairs(prepared("table", user=None, **options)) == [("1", "b"), ("2", "c"), ("3", "a")]


@pytest.mark.parametrize(
    ("header", "params", "message"),
    [
        ("user_id,customer,sku,date", {}, "which column is the user, of user_id, customer"),
        (
            "user,thing,when,x",
            {"time": "when"},
            "which column is the item, of user, thing, when, x",
        ),
        ("user,item,time,x", {"item": "items"}, "no column 'items'; did you mean 'item'?"),
        (
            "user,item,time,x",
            {"event": "x", "keep": ["bye"]},
            "no event is 'bye'; did you mean 'buy'?",
        ),
    ],
)
def test_what_is_unclear_is_refused(header, params, message):
    with pytest.raises(harness.InputError, match=re.escape(message)):
        prepared("table", path=write("log.csv", f"{header}\n1,2,3,buy\n"), **params)


def test_a_spreadsheet():
    book = openpyxl.Workbook()
    for row in (
        ["Orders"],
        [],
        ["user", "item", "date"],
        [7, "007", datetime(1970, 1, 2)],
        [8, None, datetime(1970, 1, 3, 12)],
    ):
        book.active.append(row)
    book.save("bad.xlsx")
    with pytest.raises(harness.InputError, match=r"bad\.xlsx:5: column 'item' is empty"):
        prepared("table", path="bad.xlsx")
    book.active["B5"] = 1.5
    book.save("log.xlsx")
    assert events_of(prepared("table", path="log.xlsx").data) == [
        ("7", "007", harness.DAY),
        ("8", "1.5", 2.5 * harness.DAY),
    ]


def test_sessions_by_local_day_and_by_pause():
    times = ["14:00", "14:30", "15:01", "23:00"]  # Tokyo's day begins at 15:00 UTC
    write(
        "log.csv",
        "user,item,time\n" + "".join(f"u,{n},2020-01-01T{t}Z\n" for n, t in enumerate(times)),
    )
    for step, expected in [
        ("day", [[0, 1, 2, 3]]),
        ({"timezone": "Asia/Tokyo"}, [[0, 1], [2, 3]]),
        ("gap", [[0, 1], [2], [3]]),
        ({"by": "gap", "minutes": 45}, [[0, 1, 2], [3]]),
    ]:
        assert (
            lists(prepared("table", [{"sessions": step}], path="log.csv").data.sessions) == expected
        )
    with pytest.raises(harness.InputError, match="unknown time zone 'Mars'"):
        prepared("table", [{"sessions": {"timezone": "Mars"}}], path="log.csv")


def test_a_table_of_vectors_becomes_one_matrix():
    write("log.csv", "user,item,time\nu,a,1\nu,b,2\n")
    data = prepared(
        "table", path="log.csv", features=write("v.csv", "z,Item,y\n1,b,2\n3,gone,4\n")
    ).data
    np.testing.assert_equal(data.side["item_features"], [[np.nan, np.nan], [1, 2]])


ids = st.text(st.characters(exclude_categories=["Cc", "Cs", "Z"]), min_size=1, max_size=6)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(ids, ids), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_ids_come_back_as_they_were_saved(rows, separator, line_end):
    pd.DataFrame(rows, columns=["user", "item"]).to_csv(
        "log.csv", sep=separator, lineterminator=line_end, index=False
    )
    assert sorted(pairs(prepared("table", path="log.csv", time=None))) == sorted(rows)


junk = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.sampled_from(["top", "toy", "main", "use", "auc", 1.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["use", "with", "grid", "like", "x"]), inner, max_size=2),
    max_leaves=4,
)  # fmt: skip
PLACES = "title seeds groups replace datasets datasets/toy datasets/toy/split datasets/toy/prepare datasets/toy/with experiments/main"
KEYS = "models metrics datasets slices figure expect tune published candidates select like"


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(PLACES.split() + [f"experiments/main/{key}" for key in KEYS.split()]), junk)
def test_any_value_anywhere_in_a_suite_is_planned_or_refused_with_its_place(place, value):
    try:
        assert make_plan(write("s.yaml", SUITE), [f"{place}={json.dumps(value)}"]).experiments
    except harness.InputError as error:
        assert re.match(r"--set |s\.yaml:\d+: ", str(error))


def test_the_json_schema_takes_the_shipped_suites_and_marks_a_misspelt_key():
    for path in shipped_suites().values():
        jsonschema.validate(yaml.safe_load(path.read_text()), json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            yaml.safe_load(SUITE.replace("metrics", "metrcs")), json.loads(cli("schema").stdout)
        )


def shop(task, model, split, **rules):
    """Users 00 to 39 buy from one of two shelves, `=a` or `b`; most prefer `b`."""
    rng = np.random.default_rng(0)
    rows = [
        (f"{user:02}", f"{'b' if user % 4 else '=a'}{item}", day)
        for user in range(40)
        for day in range(4)
        for item in rng.permutation(12)[:2]
    ]
    pd.DataFrame(rows, columns=["user", "item", "time"]).to_csv("log.csv", index=False)
    columns = {"path": "log.csv"} | ({"session": "time"} if task == "session-completion" else {})
    entry = {"use": "table", "with": columns, "split": split}
    written = suite(entry, task=task, models=[model], **rules)
    return write("s.yaml", json.dumps(written)), rows


def shelves(items):
    return {item.rstrip("0123456789") for item in items}


def test_fit_and_recommend_on_the_command_line():
    path, rows = shop("next-item", "item-knn", "last-item", exclude="history")
    assert cli("fit", path, "--model", "item-knn", "--to", "saved").returncode == 0
    Path("log.csv").unlink()
    best = cli("recommend", "saved", "--user", "04", "-k", 3).stdout.split()
    assert (len(best), shelves(best)) == (3, {"=a"})
    assert {item for user, item, _ in rows if user == "04"}.isdisjoint(
        best
    )  # its held-out ones too

    stranger = cli("recommend", "saved", "--user", "4", "--items", "=a1, nope")
    assert shelves(stranger.stdout.split()) == {"=a"}
    assert stranger.stderr.splitlines() == [
        "The user '4' is unknown, and is treated as new.",
        "Unknown items were left out: nope.",
    ]

    everyone = pd.read_csv(
        io.StringIO(cli("recommend", "saved", "--all-users", "-k", 3).stdout), dtype=str
    )
    assert len(everyone) == 40 * 3
    assert everyone.query("user == '04'")["item"].tolist() == [f"'{item}" for item in best]
    assert cli("recommend", "saved").returncode == 2


@pytest.mark.parametrize(
    ("task", "model", "split", "reads_items"),
    [
        ("session-completion", "hybrid", "last-session", True),
        ("next-item", "sasrec", "last-item", True),
        ("top-n", "bpr", "random", False),
    ],
)
def test_a_stranger_gets_what_the_model_can_give(task, model, split, reads_items):
    saved = harness.load(harness.fit(shop(task, model, split)[0], model, "saved", jobs=1))
    assert shelves(saved.recommend("04", k=2).items) == {"=a"}
    found = saved.recommend(items=["=a1", "=a2"], k=3)
    assert shelves(found.items) == {"=a" if reads_items else "b"}
    assert ("most popular" in " ".join(found.notes)) != reads_items
    assert "=a1" not in found.items


def test_fit_uses_what_was_tuned_and_the_epochs_that_were_chosen():
    row = {"use": "mf", "tune": {"trials": 3, "space": {"l2": [0.001]}}, "with": {"lr": 0.05}}
    written = suite(
        {"with": {"users": 100, "ratings": True}, "split": "random"},
        task="rating",
        models=[row],
        metrics=["rmse"],
    )
    outcome = run(written)
    [cell] = json.loads((outcome.out / "manifest.json").read_text())["experiments"]["main"]["cells"]
    record = json.loads((harness.fit(written, "mf", "saved") / "model.json").read_text())
    assert record["with"]["l2"] == cell["tuned"]["l2"]
    assert record["chosen"] == {"epochs": outcome.timings["epochs"].item()}
    assert len(harness.load("saved").recommend("5").items) == 10


def test_fit_and_load_refuse_what_is_unclear_or_not_theirs():
    path = write("s.yaml", SUITE + "  other: {like: main}")
    with pytest.raises(harness.InputError, match="main on toy, other on toy; choose with --only"):
        harness.fit(path, "top", "saved")
    with pytest.raises(harness.InputError, match="in use"):
        harness.fit(path, "top", ".", only="main")
    theirs = write("theirs/model.json", "another program's")
    with pytest.raises(harness.InputError, match="in use"):
        harness.fit(path, "top", "theirs", only="main")
    assert theirs.read_text() == "another program's"
    with pytest.raises(harness.InputError, match="not a model that 'harness fit' saved"):
        harness.load(".")
    record = harness.fit(path, "top", "saved", only="main") / "model.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(harness.InputError, match="newer harness"):
        harness.load("saved")


def test_100000_users_by_100000_items_run_in_little_memory_and_a_quadratic_model_refuses():
    world = {
        "users": 100_000,
        "items": 100_000,
        "sessions_per_user": 2,
        "session_length": 2,
        "noise": 0.5,
    }
    dataset = {"with": world, "split": {"use": "last-session", "with": {"share": 0.01}}}
    tracemalloc.start()
    try:
        outcome = run(suite(dataset, models=["top", "cooccurrence", "ease"]))
        assert tracemalloc.get_traced_memory()[1] < 500e6
    finally:
        tracemalloc.stop()
    [failure] = outcome.failures.values()
    assert re.match(r"ease needs 3\d(\.\d)? GB for 9\d,\d+ items", failure.message)
