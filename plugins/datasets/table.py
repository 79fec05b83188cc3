from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

import harness
from harness import param
from harness_plugins.common.columns import helpfulness, joined
from harness_plugins.common.yarkoni import TRAITS
from harness_plugins.datasets import side_tables
from harness_plugins.datasets.usual_columns import usual_columns

AUTO = "auto"
GUESTS = "; for guests, set 'guests' to drop, or to session to make each session a user"


class Table(harness.Dataset):
    """Your own file, a row for each event: delimited text (plain, .gz or .zip), Parquet or xlsx.

    The header line and the separator are found by looking for the named columns, in any letter
    case. Ids stay text. Times are read in the usual spellings; where day and month could be either
    way round, `time_format` must say. With no `time`, the order of the rows is the order of events.
    The user, item and time are found by their usual names, and the table's note says which were
    taken. With `user: null`, each session is a user.

    Side tables name users and items by the same columns as the events do.
    """

    name = "table"

    class Params(harness.Params):
        path: Path | list[Path] = param(help="one file, or several for the split `given`")
        user: str | None = param(AUTO, "the column of user ids")
        item: str = param(AUTO, "the column of item ids")
        time: str | None = param(AUTO, "the column of times, or null for none")
        session: str | None = param(None, "the column of session ids")
        guests: Literal["refuse", "drop", "session"] = param("refuse", "rows with no user")
        event: str | None = param(None, "the column of the kind of event")
        keep: list[str] = param([], "the kinds of event that count")
        rating: str | None = param(None, "the column of ratings")
        text: str | None = param(None, "the column of review text")
        helpful: str | None = param(None, "the column of a review's helpful votes")
        votes: str | None = param(None, "the column of all of its votes")
        traits: Path | None = param(None, f"a table of users, with {', '.join(TRAITS)}")
        items: Path | None = param(None, "a table of items, which then has the next three columns")
        category: str | None = param(None, "the column of the item's category")
        domain: str | None = param(None, "the column of the item's domain")
        content: list[str] = param([], "the columns that describe the item in words")
        features: Path | None = param(None, "a table of items, whose other columns are numbers")
        relations: Path | None = param(
            None, "a table of items, with `other` and `relation` (complement or substitute)"
        )
        time_format: str | None = param(
            None,
            "day-first, month-first, spreadsheet, days, seconds, milliseconds, microseconds, "
            "or a pattern such as %d%m%y",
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

        def check(self) -> None:
            problems = {
                "'traits' needs 'user'": self.traits and not self.user,
                "'path' is empty": not self.paths,
                "'user' and 'item' name the same column": self.item == self.user != AUTO,
                "'event' and 'keep' go together": bool(self.event) != bool(self.keep),
                "to make each session a user, name the 'session' column": not self.session
                and (not self.user or self.guests == "session"),
                "'time_format' has no use without 'time'": self.time_format and not self.time,
                "'votes' has no use without 'helpful'": self.votes and not self.helpful,
                "'items' needs 'category', 'domain' or 'content'": self.items
                and not self.item_columns,
            }
            for problem in filter(problems.get, problems):
                raise ValueError(problem)

    def files(self) -> Sequence[Path]:
        p = self.params
        return [*p.paths, *filter(None, [p.traits, p.items, p.features, p.relations])]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        self.notes: list[str] = []
        self.params = p = self.with_usual_columns()
        columns = [p.event, p.user, p.item, p.time, p.session, p.rating, p.text, p.helpful, p.votes]
        columns += [] if p.items else p.item_columns.values()
        tables = [self.wanted_rows(self.read(path, *filter(None, columns))) for path in p.paths]
        frames, dated = zip(*map(self.events, tables), strict=True)
        if p.time and not all(dated):
            self.notes.append(f"'{p.time}' holds small numbers, taken as an order and not as dates")
        if p.items:
            tables = [self.read(p.items, p.item, *p.item_columns.values())]
        items = [side_tables.descriptions(tables, p.item, p.item_columns)] if p.item_columns else []
        items += [side_tables.features(p.features, p.item, p.encoding)] if p.features else []
        return harness.Tables(
            joined(frames),
            users=side_tables.traits(p.traits, p.user, p.encoding) if p.traits else None,
            items=pd.concat(items, axis=1) if items else None,
            relations=side_tables.relations(p.relations, p.item, p.encoding) if p.relations else {},
            dated=all(dated),
            notes=self.notes,
        )

    def with_usual_columns(self) -> Any:
        p, taken = self.params, {}
        roles = [role for role in ("user", "item", "time") if getattr(p, role) == AUTO]
        named = [name for name in (p.user, p.item, p.time, p.rating) if name and name != AUTO]
        found = usual_columns(p.paths[0], p.encoding, named) if roles else {}
        for role in roles:
            if len(found[role]) != 1:
                header = ", ".join(
                    found[role] or harness.column_names(p.paths[0], named or [role], p.encoding)
                )
                raise harness.InputError(
                    f"{p.paths[0]}: cannot tell which column is the {role}, of {header:.300}; "
                    f"name it with '{role}'" + (", or set that to null" if role != "item" else "")
                )
            taken[role] = found[role][0]
        if taken:
            self.notes.append(
                "took " + ", ".join(f"'{name}' as the {role}" for role, name in taken.items())
            )
        return p.model_copy(update=taken)

    def wanted_rows(self, table: harness.TextTable) -> harness.TextTable:
        p = self.params
        if p.event:
            kinds = pd.Index(table.columns[p.event]).str.casefold()
            for kind in set(p.keep):
                if kind.casefold() not in kinds:
                    hint = harness.suggest(kind, table.columns[p.event].categories[:50])
                    raise harness.InputError(f"{table.path}: no event is '{kind}'; {hint}")
            table = self.counted(
                table, kinds.isin([kind.casefold() for kind in p.keep]), "of other events"
            )
        if p.user and p.guests == "drop":
            table = self.counted(table, np.asarray(table.columns[p.user] != ""), "of guests")
        return table

    def counted(self, table: harness.TextTable, wanted: np.ndarray, what: str) -> harness.TextTable:
        if not wanted.any():
            raise harness.InputError(f"{table.path}: all rows are {what}")
        self.notes.append(f"dropped {np.count_nonzero(~wanted):,} rows {what}")
        return table.where(wanted)

    def user_ids(self, table: harness.TextTable) -> Any:
        p = self.params
        if not p.user:
            return table.ids(p.session)
        if p.guests != "session":
            return table.ids(p.user, GUESTS)
        # Spaces around an id are dropped, so no user's id begins with one.
        users, sessions = (
            pd.Series(each, dtype=str) for each in (table.columns[p.user], table.ids(p.session))
        )
        return users.where(users != "", " guest " + sessions)

    def read(self, path: Path, *columns: str) -> harness.TextTable:
        return harness.read_table(path, columns, encoding=self.params.encoding)

    def events(self, table: harness.TextTable) -> tuple[pd.DataFrame, bool]:
        p, dated = self.params, False
        events: dict[str, Any] = {"user": self.user_ids(table), "item": table.ids(p.item)}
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
