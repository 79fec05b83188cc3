from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import harness
from harness_plugins.common.columns import helpfulness, joined
from harness_plugins.datasets import side_tables
from harness_plugins.datasets import table_rows as rows
from harness_plugins.datasets.address import files_of
from harness_plugins.datasets.table_params import AUTO, TableParams
from harness_plugins.datasets.table_times import read_times, spread_time
from harness_plugins.datasets.usual_columns import ALL_USUAL, USUAL, usual_columns

GUESTS = "; for guests, set 'guests' to drop, or to session to make each session a user"
INCOMPLETE = "; to drop such rows, set 'incomplete' to drop"


class Table(harness.Dataset):
    """Your own file, a row for each event: delimited text, JSON, a spreadsheet or Parquet.

    The header line and the separator are found by looking for the named columns, in any letter
    case. Ids stay text. Times are read in the usual spellings; where all of them have two readings,
    `time_format` must say which. With no `time`, the order of the rows is the order of events.
    The user, item and time are found by their usual names, and the table's note says which were
    taken. With `user: null`, each session is a user.

    Side tables name users and items by the same columns as the events do.
    """

    name = "table"
    Params = TableParams

    def files(self) -> Sequence[Path | harness.File]:
        p = self.params
        named = [*files_of(p.path), *filter(None, [p.traits, p.items, p.features, p.relations])]
        return [file for each in named for file in _parts(each)]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        self.notes: list[str] = []
        self.dropped = rows.Dropped()
        found = dict(zip(self.files(), paths, strict=True))
        self.paths = [f if isinstance(f, Path) else found[f] for f in files_of(self.params.path)]
        named = self.named_columns()
        header = self.params.columns or harness.column_names(
            self.paths[0],
            [*named, *ALL_USUAL] if self.unnamed_roles() else named,
            self.params.encoding,
            separator=self.params.separator,
            sheet=self.params.sheet,
        )
        self.refuse_headerless(header)
        self.params = p = self.with_usual_columns(header)
        quantities = usual_columns(header, "quantity") if p.where is None else []
        tables = [self.wanted_rows(path, quantities) for path in self.paths]
        frames, dated = zip(*map(self.events, tables), strict=True)
        if p.time and not all(dated) and p.time_format != "order":
            self.notes.append(
                f"'{p.time_columns[0]}' holds small numbers, taken as an order and not as dates"
            )
        events = joined(frames)
        if p.item_separator and not p.session:
            events = _rows_as_sessions(events, has_users=bool(p.user))
        if p.items:
            tables = [side_tables.read(p.items, [p.item, *p.item_columns.values()], p)]
        items = [side_tables.descriptions(tables, p.item, p.item_columns)] if p.item_columns else []
        items += [side_tables.features(p.features, p)] if p.features else []
        return harness.Tables(
            events,
            users=side_tables.traits(p.traits, p) if p.traits else None,
            items=pd.concat(items, axis=1) if items else None,
            relations=side_tables.relations(p.relations, p) if p.relations else {},
            dated=all(dated),
            notes=self.notes,
            dropped=self.dropped,
        )

    def unnamed_roles(self) -> list[str]:
        return [role for role in ("user", "item", "time") if getattr(self.params, role) == AUTO]

    def named_columns(self) -> list[str]:
        p = self.params
        names = [p.event, p.user, p.item, *p.time_columns, p.order, p.session, p.rating, p.text]
        names += [p.helpful, p.votes, *(test.column for test in p.conditions.values())]
        names += [] if p.items else p.item_columns.values()
        return [name for name in names if name and name != AUTO]

    def refuse_headerless(self, header: Sequence[str]) -> None:
        """A row of data could otherwise pass for the header, and those above it for a title."""
        by_number = list(header) == [str(number) for number in range(len(header))]  # from pandas
        has_values = 2 * sum(name[:1].isdigit() for name in header) >= len(header)
        has_names = self.params.item != AUTO and not self.params.item.isdigit()
        if has_values and not (by_number or has_names or usual_columns(header, "item")):
            raise harness.InputError(
                f"{self.paths[0]} seems to have no header, but rows such as "
                f"{', '.join(header):.100}; set 'columns' to a name for each, as in "
                "[user, item, rating, time], and call them by those names"
            )

    def with_usual_columns(self, header: Sequence[str]) -> Any:
        p, taken = self.params, {}
        named = set(map(harness.fold_name, self.named_columns()))
        free = [name for name in header if harness.fold_name(name) not in named]
        for role in self.unnamed_roles():
            found = usual_columns(free, role) or usual_columns(header, role)  # a day as a session
            spread = role == "time" and spread_time(free, lambda c: self.read(self.paths[0], c))
            if spread and set(found) <= set(spread):
                taken[role] = spread
            elif len(found) == 1 or (role == "time" and p.columns and not found):
                taken[role] = found
            else:
                raise harness.InputError(
                    f"{self.paths[0]}: cannot tell which column is the {role}, of "
                    f"{', '.join(found or header):.300}; name it with '{role}'"
                    + (", or set that to null" if role != "item" else "")
                )
        if said := [f"'{' + '.join(names)}' as the {r}" for r, names in taken.items() if names]:
            self.notes.append("took " + ", ".join(said))
        return p.model_copy(
            update={role: names if role == "time" else names[0] for role, names in taken.items()}
        )

    def read(self, path: Path, *columns: str) -> harness.TextTable:
        p = self.params
        saved = {name: getattr(p, name) for name in ("encoding", "separator", "quotes", "sheet")}
        return harness.read_table(path, list(dict.fromkeys(columns)), names=p.columns, **saved)

    def wanted_rows(self, path: Path, quantities: Sequence[str]) -> harness.TextTable:
        p, keep = self.params, self.dropped.unless
        table = self.read(path, *self.named_columns(), *quantities).emptied(p.missing or ())
        self.notes += table.notes
        if p.columns:
            _refuse_header(table, [p.item, p.user or p.session or p.item])
        if p.event:
            table = keep(table, rows.of_kinds(table, p.event, p.keep), "of other events")
        for text, test in p.conditions.items():
            table = keep(table, test.holds(table, p.decimal), f"without {text}")
        for column in quantities:
            rows.refuse_returns(table, column)
        for column in filter(None, [p.user, p.item, p.session] if p.missing is None else []):
            rows.refuse_markers(table, column)
        if p.user and p.guests == "drop":
            table = keep(table, rows.filled(table, p.user), "of guests")
        needed = [p.item, *p.time_columns, p.session] if p.incomplete == "drop" else []
        for column in filter(None, [*needed, p.rating]):
            if column == p.rating:  # a row with no item either, such as a total, is no unrated one
                self.ids(table)
            table = keep(table, rows.filled(table, column), f"with no '{column}'")
        if not p.item_separator:
            rows.refuse_lists(table, p.item)
            return table
        members = table.exploded(p.item, p.item_separator)
        keep(table, np.isin(table.rows, members.rows), "with no items")
        return members

    def ids(self, table: harness.TextTable) -> dict[str, Any]:
        p = self.params
        sessions: Any = table.ids(p.session, INCOMPLETE) if p.session else None
        if not p.session and p.item_separator:
            sessions = table.rows + 1
        if not p.user:
            users = sessions
        elif p.guests == "session":
            # Spaces around an id are dropped, so no user's id begins with one.
            users = pd.Series(table.columns[p.user], dtype=str)
            users = users.where(users != "", " guest " + pd.Series(sessions).astype(str))
        else:
            users = table.ids(p.user, GUESTS)
        items = table.columns[p.item] if p.item_separator else table.ids(p.item, INCOMPLETE)
        return {"user": users, "item": items} | ({} if sessions is None else {"session": sessions})

    def events(self, table: harness.TextTable) -> tuple[pd.DataFrame, bool]:
        p, dated, events = self.params, False, self.ids(table)
        if p.time:
            for column in p.time_columns:
                table.ids(column, INCOMPLETE)
            events["time"], dated = read_times(table, p.time_columns, p.time_format)
            if (offsets := table.utc_offsets(p.time_columns[0])).any():
                events["utc_offset"] = offsets
        if p.order or p.item_separator:  # a list is in order
            events["order"] = table.numbers(p.order, (), p.decimal) if p.order else table.rows
            if p.item_separator:
                events["order"] = events["order"].argsort(kind="stable").argsort()
        if p.rating:
            events["rating"] = table.numbers(p.rating, (), p.decimal)
        if p.text:
            events["text"] = table.columns[p.text]
        if p.helpful:
            votes = (table.numbers(c, [""], p.decimal) for c in (p.helpful, p.votes) if c)
            events["helpfulness"] = helpfulness(*map(np.nan_to_num, votes))
        return pd.DataFrame(events), dated


def _parts(file: Path | harness.File) -> Sequence[Path | harness.File]:
    if isinstance(file, Path) and file.is_dir():
        return [part for part in sorted(file.rglob("*")) if part.is_file()]
    return [file]


def _refuse_header(table: harness.TextTable, columns: Sequence[str]) -> None:
    names = {*USUAL["user"], *USUAL["item"], *USUAL["session"], *map(harness.fold_name, columns)}
    first = list(map(table.first, columns))
    if names.issuperset(map(harness.fold_name, first)):
        raise table.error(columns[0], first[0], "looks like a header; if so, leave out 'columns'")


def _rows_as_sessions(events: pd.DataFrame, *, has_users: bool) -> pd.DataFrame:
    """Each list is a session, unless each user has just one in a file: that is their history."""
    files = events["file"] if "file" in events else pd.Series(0, events.index)
    if has_users and events.groupby([files, "user"], observed=True)["session"].nunique().max() == 1:
        return events.drop(columns="session")
    if "file" in events:
        events["session"] = files.astype(str) + ":" + events["session"].astype(str)
    return events if has_users else events.assign(user=events["session"])
