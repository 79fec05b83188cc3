"""Prints docs/ledger.md, from the suites of the ledger and their committed results."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from harness.data.claims import Number, plain
from harness.suite.plan import Experiment
from harness.suite.planner import make_plan

ROOT = Path(__file__).resolve().parent.parent
KEY = ["source", "dataset", "model", "setting", "metric"]
RERUN = ["reproduced", "inconclusive", "differs"]
OUTCOMES = [*RERUN, "known discrepancy", "impossible", "not run", "reported only"]

INTRODUCTION = """\
# The ledger

The ledger re-runs other papers' tables on the authors' files, with their protocols and recipes. It
shows that a right number comes out right. `make docs` writes this page from
[the committed results](../results/reference/ledger).

    harness check suites/ledger                                # run it all, against its pins
    harness pin suites/ledger --out results/reference/ledger   # record it again

Each suite states its margins, set before it was run: usually 0.002 for an exact model, 0.005
for one with a random start, and 10% for a neural one or where the protocol leaves something open.
[The verdicts](regression-testing.md#published-numbers) count the seeds' noise and the printed
rounding, so a gap within the margin can still be inconclusive. To add a paper, see
[reproducing a table](reproducing.md). The downloads have not been tried from their real addresses.
"""


def numbers() -> pd.DataFrame:
    """Each published number once, with what became of it."""
    rows = []
    for path in sorted((ROOT / "suites/ledger").rglob("*.yaml")):
        results = ROOT / "results/reference/ledger" / path.stem / "published.csv"
        measured = {}
        if path.parent.name == "ledger":
            table = pd.read_csv(results, keep_default_na=False, na_values={"measured": [""]})
            measured = table.dropna().set_index(KEY).to_dict("index")
        for experiment in make_plan(path).experiments.values():
            for number in experiment.published:
                key = number.source.source, *(getattr(number, name) for name in KEY[1:])
                found = measured.get(key, {})
                facts = {"published": number.text, "suite": path.relative_to(ROOT).as_posix()}
                facts |= outcome(number, experiment, found.get("verdict", ""))
                rows.append(found | dict(zip(KEY, key, strict=True)) | facts)
    table = pd.DataFrame(rows).sort_values(
        "outcome", key=lambda column: column.map(OUTCOMES.index), kind="stable"
    )
    return table.drop_duplicates(KEY).sort_index()


def outcome(number: Number, experiment: Experiment, verdict: str) -> dict[str, str]:
    source, model = number.source, plain(number.model)
    if number.faults:
        return {"outcome": "impossible", "cause": "; ".join(number.faults)}
    if (kind := verdict.partition(" (")[0]) in OUTCOMES:
        known = [each.reason for each in source.discrepancies if plain(each.model) == model]
        return {"outcome": kind, "cause": "; ".join(known) or source.cause_of(number.model)}
    has_row = model in {plain(row.family) for row in experiment.rows}
    has_data = number.dataset in {data.entry for data in experiment.datasets}
    return {"outcome": "not run" if has_row and has_data and not verdict else "reported only"}


def markdown(table: pd.DataFrame) -> str:
    lines = tabulate(table, "keys", "github", showindex=False, disable_numparse=True)
    return re.sub("-{4,}", "---", re.sub(" +", " ", lines)) + "\n"


def summary(table: pd.DataFrame) -> Iterator[str]:
    rerun = table[table["outcome"].isin(RERUN)]
    papers = (each["source"].str.split(r",| \(").str[0].nunique() for each in (table, rerun))
    yield (
        "The ledger holds {:,} numbers from {} sources. **{} numbers from {} sources were re-run "
        "with the published\nrecipe, and {} are reproduced.** A secondary number was read from "
        "someone who quotes the paper.\n"
    ).format(
        len(table), next(papers), len(rerun), next(papers), sum(rerun["outcome"] == "reproduced")
    )
    counts = pd.crosstab(table["source"], table["outcome"]).reindex(columns=OUTCOMES, fill_value=0)
    yield markdown(counts.astype(str).replace("0", "").reset_index())
    yield "A number is reported only where we lack its model, or its source gives no recipe.\n"


def misses(table: pd.DataFrame) -> Iterator[str]:
    missed = table[table["outcome"].isin(["differs", "inconclusive"])]
    for source, rows in missed.groupby("source"):
        yield f"### {source}\n"
        shown = rows.assign(
            measured=rows["measured"].map("{:.4f}".format),
            margin=rows["margin"].map("{:.2g}".format),
        )
        yield markdown(
            shown[["dataset", "model", "metric", "published", "measured", "margin", "verdict"]]
        )
        causes = rows[rows["cause"] != ""].drop_duplicates("model")
        if len(causes):
            yield "".join(f"- {each.model}: {each.cause}.\n" for each in causes.itertuples())


def grouped(table: pd.DataFrame, outcome: str, by: list[str], listed: str) -> pd.DataFrame:
    groups = table[table["outcome"] == outcome].groupby(by)[listed]
    found = groups.agg(**{f"{listed}s": lambda each: ", ".join(each.unique()), "numbers": len})
    return found.reset_index()


def ledger() -> Iterator[str]:
    table = numbers()
    yield INTRODUCTION
    yield "## By source\n"
    yield from summary(table)
    yield "## Misses\n\nWhere no cause is given, none was found.\n"
    yield from misses(table)
    yield "## Known discrepancies\n"
    yield markdown(grouped(table, "known discrepancy", ["source", "model", "cause"], "dataset"))
    yield "## Impossible numbers\n"
    yield "These break [a rule of the audit](regression-testing.md#the-audit).\n"
    yield markdown(
        table.loc[table["outcome"] == "impossible", [*KEY[:3], "metric", "published", "cause"]]
    )
    yield "## Not run\n\nThese have a suite, and take from minutes to days on a CPU.\n"
    waiting = grouped(table, "not run", ["suite"], "model")
    waiting.insert(0, "command", waiting.pop("suite").map("`harness run {}`".format))
    yield markdown(waiting).rstrip()


if __name__ == "__main__":
    print("\n".join(ledger()))
