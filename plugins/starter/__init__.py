"""`harness init`: a first suite for a data file, which has been seen to run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import harness
from harness_plugins.datasets.sequences import Sequences
from harness_plugins.datasets.table import Table
from harness_plugins.starter import shape
from harness_plugins.starter.cleaning import clean
from harness_plugins.starter.draft import Draft, flow, suite_text
from harness_plugins.starter.experiment import choose_experiment, possible_splits
from harness_plugins.starter.roles import find_roles

ROWS_SHOWN = 5


def starter_suite(paths: Sequence[Path], options: dict[str, Any]) -> tuple[str, list[str]]:
    """The suite, and lines that say what was understood. `options` are the dataset's parameters."""
    try:
        return _starter_suite(paths, options)
    except harness.InputError as error:
        raise harness.InputError(_with_flags(str(error))) from error


def _starter_suite(paths: Sequence[Path], options: dict[str, Any]) -> tuple[str, list[str]]:
    if len(paths) > 3:
        raise harness.InputError("give one file; or training and test; or those with validation")
    source = Draft({"path": list(map(str, paths)) if paths[1:] else str(paths[0]), **options})
    source.remarks["path"] = "relative to this file"
    dataset: harness.Dataset
    if shape.is_sequences(paths[0], source):
        for name in options.keys() - Sequences.Params.model_fields.keys():
            raise harness.InputError(f"{paths[0]} holds sequences, so {_flag(name)} has no use")
        dataset = Sequences(**source.values)
    else:
        clean(find_roles(paths[0], source), source)
        dataset = Table(**source.values)
    tables = dataset.load([file for file in dataset.files() if isinstance(file, Path)])
    if len(tables.events) > 1 and tables.events["user"].is_unique:
        raise harness.InputError(
            f"{paths[0]}: no user has two events, with items such as "
            f"{tables.events['item'].iloc[-1]!r:.60}; if a row lists several, set 'item_separator'"
        )
    entry, experiment = choose_experiment(tables, source, dataset.name)

    faults = []
    with TemporaryDirectory(prefix="harness-") as scratch:
        for split, remark in possible_splits(tables, experiment.values["task"], len(paths)):
            entry.set("split", split, remark)
            try:
                _try(dataset.name, source, entry, experiment, Path(scratch))
            except harness.InputError as error:
                faults.append(error)
            else:
                said = _understood(dataset.name, tables, source, entry, experiment)
                return suite_text(dataset.name, source, entry, experiment), list(said)
    raise harness.InputError(f"{paths[0]} has too little to train and test on: {faults[0]}")


def _try(use: str, source: Draft, entry: Draft, experiment: Draft, scratch: Path) -> None:
    """Run the suite with its simplest model, so that no rule of the protocol is written twice."""
    simplest = experiment.values | {"datasets": ["mine"], "models": experiment.values["models"][:1]}
    suite = {
        "datasets": {"mine": {"use": use, "with": source.values, **entry.values}},
        "experiments": {"main": simplest},
    }
    harness.run(suite, out=scratch / "out", cache_dir=scratch / "cache", jobs=1)


def _understood(
    use: str, tables: harness.Tables, source: Draft, entry: Draft, experiment: Draft
) -> Iterator[str]:
    events, given = tables.events, {**source.values, **entry.values, **experiment.values}
    roles = [role for role in ("user", "item", "time", "session", "rating") if role in events]
    users, items = events["user"].nunique(), events["item"].nunique()
    yield f"Read as `{use}`: {len(events):,} events of {users:,} users and {items:,} items."
    first = events[roles].head(ROWS_SHOWN).astype(str)
    if "time" in events and tables.dated:
        moments = pd.to_datetime(events["time"], unit="us")
        first["time"] = moments.head(ROWS_SHOWN).astype(str)
        yield f"Times run from {moments.min()} to {moments.max()}, in UTC."
    elif "time" in events:
        first["time"] = events["time"].head(ROWS_SHOWN).rank(method="dense").map("#{:.0f}".format)
    yield from (f"{note[0].upper()}{note[1:]}." for note in tables.all_notes)
    remarks = source.remarks | entry.remarks | experiment.remarks
    for key, value in given.items():
        if key not in ("path", "models", "metrics") and value != []:
            yield f"  {key}: {flow(value)}" + (f"  ({remarks[key]})" if key in remarks else "")
    yield "The first rows:"
    yield from (f"  {line}" for line in first.to_string(index=False, max_colwidth=40).splitlines())


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _with_flags(message: str) -> str:
    """The readers name a suite's parameters, and here there is no suite yet."""
    message = re.sub(r"set 'missing'(?= *$)", "give it with --missing", message)
    message = message.replace("set 'quotes' to false", "give --no-quotes")
    message = message.replace("or to true if it is one", "or --quotes if it is one")
    message = message.replace("leave out 'columns'", "leave out --columns")
    return re.sub(r"set '(\w+)'", lambda match: f"set {_flag(match[1])}", message)
