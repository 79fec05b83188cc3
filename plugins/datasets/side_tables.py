"""The tables of users, items and relations that can come with a user's own `table`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import harness
from harness_plugins.common.columns import trait_table
from harness_plugins.common.yarkoni import TRAITS

RELATIONS = ("complement", "substitute")


def read(path: Path, columns: Sequence[str], params: Any) -> harness.TextTable:
    return harness.read_table(path, columns, encoding=params.encoding, quotes=params.quotes)


def traits(path: Path, params: Any) -> pd.DataFrame:
    table = read(path, [params.user, *TRAITS], params)
    missing = ["", "NA", "NULL", *(params.missing or ())]
    scores = [table.numbers(name, missing, params.decimal) for name in TRAITS]
    return trait_table(table.ids(params.user), scores)


def descriptions(
    tables: Sequence[harness.TextTable], item: str, columns: Mapping[str, str]
) -> pd.DataFrame:
    """The columns whose names start with `text` are joined into one."""
    items = pd.concat([table.first_of_each(item, **columns).astype(str) for table in tables])
    if words := [items.pop(name) for name in columns if name.startswith("text")]:
        items["text"] = list(map(" ".join, zip(*words, strict=True)))
    return items[~items.index.duplicated()]


def features(path: Path, params: Any) -> pd.DataFrame:
    item = params.item
    names = harness.column_names(path, [item], params.encoding)
    names = [name for name in names if harness.fold_name(name) != harness.fold_name(item)]
    table = read(path, [item, *names], params)
    ids = pd.Index(table.ids(item)).astype(str)
    if ids.has_duplicates:
        raise table.error(item, ids[ids.duplicated()][0], "has more than one row")
    numbers = {f"features.{name}": table.numbers(name, (), params.decimal) for name in names}
    return pd.DataFrame(numbers, index=ids)


def relations(path: Path, params: Any) -> dict[str, pd.DataFrame]:
    table = read(path, [params.item, "other", "relation"], params)
    kinds = table.ids("relation")
    for kind in kinds.categories:
        if kind.lower() not in RELATIONS:
            raise table.error("relation", kind, "is neither complement nor substitute")
    pairs = pd.DataFrame({"item": table.ids(params.item), "other": table.ids("other")})
    return {name: pairs[pd.Index(kinds).str.lower() == name].astype(str) for name in RELATIONS}
