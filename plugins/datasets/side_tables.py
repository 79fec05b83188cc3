"""The tables of users, items and relations that can come with a user's own `table`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.columns import trait_table
from harness_plugins.common.yarkoni import TRAITS

RELATIONS = ("complement", "substitute")


def traits(path: Path, user: str, encoding: str) -> pd.DataFrame:
    table = harness.read_table(path, [user, *TRAITS], encoding=encoding)
    return trait_table(
        table.ids(user), [table.numbers(name, ["", "NA", "NULL"]) for name in TRAITS]
    )


def descriptions(
    tables: Sequence[harness.TextTable], item: str, columns: Mapping[str, str]
) -> pd.DataFrame:
    """The columns whose names start with `text` are joined into one."""
    items = pd.concat([table.first_of_each(item, **columns).astype(str) for table in tables])
    if words := [items.pop(name) for name in columns if name.startswith("text")]:
        items["text"] = list(map(" ".join, zip(*words, strict=True)))
    return items[~items.index.duplicated()]


def features(path: Path, item: str, encoding: str) -> pd.DataFrame:
    names = harness.column_names(path, [item], encoding)
    names = [name for name in names if harness.fold_name(name) != harness.fold_name(item)]
    table = harness.read_table(path, [item, *names], encoding=encoding)
    ids = pd.Index(table.ids(item)).astype(str)
    if ids.has_duplicates:
        raise table.error(item, ids[ids.duplicated()][0], "has more than one row")
    return pd.DataFrame({f"features.{name}": table.numbers(name) for name in names}, index=ids)


def relations(path: Path, item: str, encoding: str) -> dict[str, pd.DataFrame]:
    table = harness.read_table(path, [item, "other", "relation"], encoding=encoding)
    kinds = table.ids("relation")
    for kind in kinds.categories:
        if kind.lower() not in RELATIONS:
            raise table.error("relation", kind, "is neither complement nor substitute")
    pairs = pd.DataFrame({"item": table.ids(item), "other": table.ids("other")})
    return {name: pairs[pd.Index(kinds).str.lower() == name].astype(str) for name in RELATIONS}
