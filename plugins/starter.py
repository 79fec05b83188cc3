"""`harness init`: a first suite for a data file."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.datasets.usual_columns import usual_columns

MANY_REPEATS = 0.05  # of the rows
EXPERIMENTS = {
    "rating": (
        "[]",
        "{use: folds, with: {k: 5}}",
        "[global-mean, biases, item-knn, mf, svdpp]",
        "[rmse, mae]",
    ),
    "session-completion": (
        "[min_session_items: 2]",
        "{use: last-session, with: {share: 0.5}}",
        "[top, personal-top, cooccurrence, shan, hybrid]",
        "[recall@10, ndcg@10, coverage@10]",
    ),
    "next-item": (
        "[]",
        "last-item",
        "[top, item-knn, sequential-rules, bpr, sasrec]",
        "[recall@10, ndcg@10, coverage@10]",
    ),
}


def starter_suite(path: Path, encoding: str) -> Iterator[str]:
    found = usual_columns(path, encoding)
    columns = {role: names[0] for role, names in found.items() if names}
    if "item" not in columns or not columns.keys() & {"user", "session"}:
        header = ", ".join(harness.column_names(path, ["user", "item"], encoding))
        raise harness.InputError(
            f"{path}: none of {header:.200} has a usual name for the user and the item; "
            "write the suite by hand, with `use: table`"
        )
    table = harness.read_table(path, list(columns.values()), encoding=encoding)
    task = (
        "rating"
        if "rating" in columns
        else "session-completion"
        if "session" in columns
        else "next-item"
    )
    prepare, split, models, metrics = EXPERIMENTS[task]
    if "user" not in columns:  # each session is then a user, who has no earlier one
        split = "{use: random, with: {unit: session}}" if task != "rating" else split
        models = models.replace("personal-top, ", "session-knn, ").replace(
            "shan, hybrid", "gru4rec"
        )

    yield "# Run it with `harness run THIS-FILE`. `harness describe NAME` explains any plugin."
    yield "seeds: [0]  # take three or more before you report a result"
    yield "datasets:\n  mine:\n    use: table\n    with:"
    yield f"      path: {_quoted(str(path))}  # relative to this file"
    if encoding != "utf-8":
        yield f"      encoding: {_quoted(encoding)}"
    for role in ("user", "item", "time", *columns.keys() - {"user", "item", "time"}):
        if role == "session" and task == "rating" and "user" in columns:
            continue
        others = ", ".join(map(_quoted, found[role][1:]))
        yield f"      {role}: {_quoted(columns.get(role))}" + (f"  # or {others}" if others else "")
    if "event" in columns:
        kinds = ", ".join(map(_quoted, sorted(table.columns[columns["event"]].categories)))
        yield f"      keep: [{kinds}]  # take out those that should not count, such as returns"
    if "user" in columns and "" in table.columns[columns["user"]].categories:
        yield "      guests: drop  # some rows have no user; `session` makes each session a user"
    yield f"    prepare: {prepare}  # such as min_item_users: 5; see `harness list steps`"
    yield f"    split: {split}  # only the split `time` never trains on the future"
    yield f"experiments:\n  main:\n    datasets: [mine]\n    task: {task}"
    if task == "next-item":
        pairs = pd.DataFrame({role: table.columns[columns[role]] for role in ("user", "item")})
        repeats = pairs.duplicated().mean()
        # A repeated target that is excluded is a miss for every model.
        exclude = "none" if repeats > MANY_REPEATS else "history"
        yield f"    exclude: {exclude}  # {repeats:.0%} of rows repeat a user's item"
        if exclude == "none":
            models = models.replace("[top, ", "[top, personal-top, ")
    yield f"    models: {models}\n    metrics: {metrics}"


def _quoted(text: str | None) -> str:
    return json.dumps(text, ensure_ascii=False)  # which is YAML too
