"""`harness init` writes a suite that runs, or names the option that it needs."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from exports import made_up_log, pick, saved
from support import COMMAND, plugin, run, write

import harness
from harness_plugins.starter import starter_suite


def init(*paths, **options):
    """The suite's text, with its dataset's entry and its experiment."""
    text, _ = starter_suite(list(map(Path, paths)), options)
    written = yaml.safe_load(text)
    return text, written["datasets"]["mine"], written["experiments"]["main"]


def run_briefly(text):
    """With one seed and one epoch."""
    written = yaml.safe_load(text) | {"seeds": [0]}
    models = written["experiments"]["main"]["models"]
    for place, name in enumerate(models):
        if "epochs" in plugin("model", name).Params.model_fields:
            models[place] = {"use": name, "with": {"epochs": 1}}
    outcome = run(write("suite.yaml", json.dumps(written)))
    assert not outcome.failures
    assert outcome.results["model"].nunique() == len(models)


@pytest.mark.parametrize("seed", range(8))
def test_whatever_init_writes_runs(seed):
    rng = np.random.default_rng(seed)
    log = made_up_log(rng, users=pick(rng, [3, 8, 20]), items=pick(rng, [6, 40]))
    if rng.random() < 0.3:
        log = pd.concat([log, log[::5]], ignore_index=True)
    if rng.random() < 0.3:
        log.loc[log.index[::7], pick(rng, ["user", "item"])] = pick(rng, ["NA", "null"])
    left_out = pick(rng, [[], ["session"], ["time"], ["session", "time"], ["user"]])
    left_out += ["rating"] * (rng.random() < 0.7)
    path, _, settle = saved(log.drop(columns=left_out), rng)
    options = {}
    while True:
        try:
            text, *_ = init(path, **options)
            break
        except harness.InputError as error:
            asked = [flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", str(error))]
            if len(asked) != 1 or asked[0] in options or asked[0] not in settle:
                raise
            options[asked[0]] = settle[asked[0]]
    run_briefly(text)


LOG = made_up_log(np.random.default_rng(0))
SECONDS = LOG["time"].dt.as_unit("s").astype("int64")
FIRST = ~LOG["session"].duplicated()
ANY = np.resize(["view", "cart", "view", "remove_from_cart"], len(LOG))
U, I, T, S = (LOG[name] for name in ("user", "item", "time", "session"))  # noqa: E741
# Shapes of public datasets and of shops' exports, and what should be made of each.
SHAPES = {
    "dates under an odd name": (
        {"t_dat": T.dt.date, "customer_id": U, "article_id": I, "price": 0.5},
        {"time": "t_dat", "user": "customer_id", "item": "article_id"},
    ),
    "clicks with a sparse transaction id": (
        {"timestamp": SECONDS * 1000, "visitorid": U, "itemid": I, "transactionid": S[FIRST][::4]},
        {"user": "visitorid", "time": "timestamp", "session": None},
    ),
    "events that undo others": (
        {"event_time": T, "event_type": ANY, "product_id": I, "user_id": U, "user_session": S},
        {"session": "user_session", "keep": ["cart", "view"]},
    ),
    "invoices with returns": (
        {"InvoiceNo": S, "StockCode": I, "Quantity": 1 - 2 * (ANY == "cart"), "CustomerID": U},
        {"where": ["Quantity > 0"], "session": "InvoiceNo", "time": None},
    ),
    "impressions": (
        {"user_id": U, "item_id": I, "time": SECONDS, "label": 1 * (ANY == "view")},
        {"where": ["label > 0"]},
    ),
    "a web shop's orders": (
        {"Email": U + "@example.com", "Paid at": T[FIRST], "Created at": T, "Location": ""}
        | {"Lineitem sku": I},
        {"user": "Email", "item": "Lineitem sku", "time": "Created at"},
    ),
    "one time written twice": (
        {"user_id": U, "video_id": I, "date": T.dt.strftime("%Y%m%d.0"), "timestamp": SECONDS},
        {"item": "video_id", "time": "timestamp"},
    ),
    "books": (
        {"User-ID": U, "ISBN": I, "Book-Rating": LOG["rating"]},
        {"item": "ISBN", "rating": "Book-Rating"},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_roles_are_told_by_names_and_values(shape):
    columns, expected = SHAPES[shape]
    pd.DataFrame(columns).to_csv("log.csv", index=False)
    found = init("log.csv")[1]["with"]
    assert {key: found.get(key) for key in expected} == expected


def test_nested_sessions_keep_their_order_and_are_cut_in_time():
    records = [
        {"session": name, "ads": [{"id": 1}, {"id": 2}], "events": rows.to_dict("records")}
        for name, rows in pd.DataFrame({"aid": I, "ts": SECONDS * 1000}).groupby(S)
    ]
    text, entry, experiment = init(write("log.jsonl", "\n".join(map(json.dumps, records))))
    assert (entry["with"]["item"], entry["with"]["user"]) == ("events[].aid", None)
    assert (entry["split"]["use"], experiment["task"]) == ("time", "next-item")
    assert {"session-knn", "sasrec"} <= set(experiment["models"])
    assert yaml.safe_load(text)["seeds"] == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "use", "expected"),
    [
        ("0 1 2 3\n1 2 3 4\n2 1 4 5\n", "sequences", {"first": "user"}),
        ("2 5 6\n3 7 5 8\n2 6 8\n4 5 6 7 8\n", "sequences", {"first": "count"}),
        ("1 50\n1 20\n1 70\n2 20\n2 90\n2 50\n", "table", {"columns": ["user", "item"]}),
    ],
)
def test_sequences_and_pairs(text, use, expected):
    _, entry, _ = init(write("log.txt", text))
    assert (entry["use"], entry["with"]) == (use, entry["with"] | expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,item\n1,2\n", "set --user to its name, or to none"),
        ("1,5,70,pv,1511544070\n1,6,70,buy,1511544071\n", "set --columns to their names"),
        ("user,item,date\n1,2,01/02/2024\n", "set --time-format to day-first or month-first"),
        ("user,item,ordered,paid\n1,2,2024-01-01,2024-03-01\n", "set --time to its name"),
        ("8:\n14,3,2005-09-06\n15,4,2005-09-07\n", "has rows in blocks"),
        ("user,item\n1,4:5\n2,5:6\n", "no user has two events.*--item-separator"),
        ("user,item\n1,2\n", "too little to train and test on"),
    ],
)
def test_what_cannot_be_told_is_named(text, message):
    with pytest.raises(harness.InputError, match=message):
        init(write("log.csv", text))


@pytest.mark.parametrize(("items", "exclude"), [("abcd", "history"), ("abca", "none")])
def test_a_users_items_stay_in_the_ranking_if_users_come_back_to_them(items, exclude):
    rows = [f"{user},{item},2026-01-1{day}" for user in "uv" for day, item in enumerate(items)]
    _, _, experiment = init(write("log.csv", "\n".join(["user,item,time", *rows])))
    assert experiment["exclude"] == exclude
    assert ("personal-top" in experiment["models"]) == (exclude == "none")


def test_the_command_takes_options_writes_utf8_and_says_what_it_understood():
    pd.DataFrame({"顧客": U, "item": I, "time": T}).to_csv("my log.csv", index=False)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    asked, done = (
        subprocess.run([COMMAND, "init", "my log.csv", *more], capture_output=True, env=environment)
        for more in ([], ["--user", "顧客", "--time", "none"])
    )
    assert (asked.returncode, asked.stdout, done.returncode) == (2, b"", 0)
    written = yaml.safe_load(done.stdout.decode("utf-8"))["datasets"]["mine"]["with"]
    assert written == {"path": "my log.csv", "user": "顧客", "item": "item", "time": None}
    said = done.stderr.decode("cp1252")
    assert f"{len(LOG)} events of 12 users" in said
    assert re.search(f"The first rows:\n.*\n +000 +{I[0]}", said)
