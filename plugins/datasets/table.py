from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import harness
from harness import param
from harness_plugins.common.columns import helpfulness, joined, trait_table
from harness_plugins.common.yarkoni import TRAITS

RECBOLE = {"user": "user_id", "item": "item_id", "time": "timestamp"}
RELATIONS = ("complement", "substitute")


class Table(harness.Dataset):
    """Your own file, with a row for each event: delimited text (plain, .gz or .zip) or Parquet.

    The header line and the separator are found by looking for the named columns, in any letter
    case. Ids stay text. Times are read in the usual spellings; where day and month could be either
    way round, `time_format` must say. With no `time`, the order of the rows is the order of events.
    RecBole's `.inter` files need no column names.

    Side tables name users and items by the same columns as the events do.
    """

    name = "table"

    class Params(harness.Params):
        path: Path | list[Path] = param(help="one file, or several for the split `given`")
        user: str = param("user", "the column of user ids")
        item: str = param("item", "the column of item ids")
        time: str | None = param("time", "the column of times, or null for none")
        session: str | None = param(None, "the column of session ids")
        rating: str | None = param(None, "the column of ratings")
        text: str | None = param(None, "the column of review text")
        helpful: str | None = param(None, "the column of a review's helpful votes")
        votes: str | None = param(None, "the column of all of its votes")
        traits: Path | None = param(None, f"a table of users, with {', '.join(TRAITS)}")
        items: Path | None = param(None, "a table of items, which then has the next three columns")
        category: str | None = param(None, "the column of the item's category")
        domain: str | None = param(None, "the column of the item's domain")
        content: list[str] = param([], "the columns that describe the item in words")
        relations: Path | None = param(
            None, "a table of items, with `other` and `relation` (complement or substitute)"
        )
        time_format: str | None = param(
            None, "day-first, month-first, days, seconds, milliseconds, microseconds, or as %d%m%y"
        )
        encoding: str = param("utf-8", "such as cp1252, latin-1 or utf-16")

        @property
        def paths(self) -> list[Path]:
            return self.path if isinstance(self.path, list) else [self.path]

        @property
        def item_columns(self) -> dict[str, str]:
            named = {"category": self.category, "domain": self.domain}
            content = {f"text{number}": column for number, column in enumerate(self.content)}
            return {name: column for name, column in named.items() if column} | content

        @classmethod
        def completed(cls, given: Any) -> Any:
            recbole = str(given.get("path")).rstrip("']").endswith(".inter")  # of a list, the last
            return given.with_defaults(RECBOLE) if recbole else given

        def check(self) -> None:
            problems = {
                "'path' is empty": not self.paths,
                "'user' and 'item' name the same column": self.item.lower() == self.user.lower(),
                "'time_format' has no use without 'time'": self.time_format and not self.time,
                "'votes' has no use without 'helpful'": self.votes and not self.helpful,
                "'items' needs 'category', 'domain' or 'content'": self.items
                and not self.item_columns,
            }
            for problem in filter(problems.get, problems):
                raise ValueError(problem)

    def files(self) -> Sequence[Path]:
        p = self.params
        return [*p.paths, *filter(None, [p.traits, p.items, p.relations])]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        p = self.params
        columns = [p.user, p.item, p.time, p.session, p.rating, p.text, p.helpful, p.votes]
        columns += [] if p.items else p.item_columns.values()
        tables = [self.read(path, *filter(None, columns)) for path in p.paths]
        frames, dated = zip(*map(self.events, tables), strict=True)
        if p.items:
            tables = [self.read(p.items, p.item, *p.item_columns.values())]
        return harness.Tables(
            joined(frames),
            users=self.users(p.traits) if p.traits else None,
            items=self.items(tables) if p.item_columns else None,
            relations=self.relations(p.relations) if p.relations else {},
            dated=all(dated),
        )

    def read(self, path: Path, *columns: str) -> harness.TextTable:
        return harness.read_table(path, columns, encoding=self.params.encoding)

    def events(self, table: harness.TextTable) -> tuple[pd.DataFrame, bool]:
        p, dated = self.params, False
        events: dict[str, Any] = {"user": table.ids(p.user), "item": table.ids(p.item)}
        if p.time:
            events["time"], dated = table.times(p.time, p.time_format)
        if p.session:
            events["session"] = table.ids(p.session)
        if p.rating:
            events["rating"] = table.numbers(p.rating)
        if p.text:
            events["text"] = table.columns[p.text]
        if p.helpful:
            counts = [np.nan_to_num(table.numbers(c, [""])) for c in (p.helpful, p.votes) if c]
            events["helpfulness"] = helpfulness(*counts)
        return pd.DataFrame(events), dated

    def users(self, path: Path) -> pd.DataFrame:
        table = self.read(path, self.params.user, *TRAITS)
        scores = [table.numbers(trait, ["", "NA", "NULL"]) for trait in TRAITS]
        return trait_table(table.ids(self.params.user), scores)

    def items(self, tables: Sequence[harness.TextTable]) -> pd.DataFrame:
        p = self.params
        items = pd.concat([t.first_of_each(p.item, **p.item_columns).astype(str) for t in tables])
        if words := [items.pop(name) for name in p.item_columns if name.startswith("text")]:
            items["text"] = list(map(" ".join, zip(*words, strict=True)))
        return items[~items.index.duplicated()]

    def relations(self, path: Path) -> dict[str, pd.DataFrame]:
        table = self.read(path, self.params.item, "other", "relation")
        kinds = table.ids("relation")
        for kind in kinds.categories:
            if kind.lower() not in RELATIONS:
                raise table.error("relation", kind, "is neither complement nor substitute")
        pairs = pd.DataFrame({"item": table.ids(self.params.item), "other": table.ids("other")})
        return {name: pairs[pd.Index(kinds).str.lower() == name].astype(str) for name in RELATIONS}
