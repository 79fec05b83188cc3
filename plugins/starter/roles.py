"""Decides which column is the user, the item, the time and so on, by names and by values."""

from pathlib import Path

import pandas as pd

import harness
from harness_plugins.datasets.table_times import spread_time
from harness_plugins.starter import names, shape, values
from harness_plugins.starter.draft import Draft, flow

MAX_KINDS = 20
MOSTLY_EMPTY = 0.2  # of the rows
MAX_COLUMNS = 200


def find_roles(path: Path, source: Draft) -> harness.TextTable:
    """Fill in `source` where the user has not, and return the columns that were looked at."""
    given = source.values
    header = given.get("columns") or shape.header_of(path, source)
    if "columns" not in given and shape.is_row(header):
        numbered = [f"column{number + 1}" for number in range(len(header))]
        header = _name_columns(_read(path, source, numbered, numbered))
        source.set("columns", header, "the file has no header, so these are guesses")
    stated = [name for role in ("user", "item", "session", "rating") if (name := given.get(role))]
    stated += given.get("time") or []
    stated = [next((n for n in header if _same(n, name)), name) for name in stated]
    free = [name for name in header if name and header.count(name) == 1 and name not in stated]
    within = _list_of((given.get("item") and stated) or names.named(free, "item")[:1])
    free = [name for name in free if _list_of([name]) in ("", within)]
    table = _read(path, source, [*stated, *free[:MAX_COLUMNS]], given.get("columns"))
    _Roles(table, source, free[:MAX_COLUMNS]).fill()
    return table


def _list_of(columns: list[str]) -> str:
    """In JSON, `events` for `events[].item`. Only the list that holds the items makes rows."""
    return next((name.partition("[].")[0] for name in columns if "[]." in name), "")


def _same(name: str, other: str) -> bool:
    return harness.fold_name(name) == harness.fold_name(other)


def _read(
    path: Path, source: Draft, columns: list[str], header: list[str] | None
) -> harness.TextTable:
    saved = {key: source.values.get(key) for key in ("separator", "quotes", "sheet")}
    saved |= {"encoding": source.values.get("encoding", "utf-8"), "names": header}
    try:
        return harness.read_table(path, columns, **saved)  # type: ignore[arg-type]
    except harness.InputError as error:
        if "set 'quotes'" not in str(error):
            raise
        with harness.open_text(path, str(saved["encoding"])) as text:
            if "\t" not in text.readline():
                raise
    # Tab-separated text is seldom quoted. A wrong guess here ends in a row of the wrong length.
    source.set("quotes", False, "its quotation marks are plain text")
    return _read(path, source, columns, header)


def _name_columns(table: harness.TextTable) -> list[str]:
    """A user, then an item, then a rating, with a time anywhere after the user."""
    found = dict.fromkeys(table.columns, "")
    for name, column in list(table.columns.items())[1:]:
        is_time = values.are_dates(column) or values.are_counted_times(column)
        if is_time and "time" not in found.values():
            found[name] = "time"
    # Coordinates and the like are no ids, and a column that never changes says nothing.
    rest = [name for name, role in found.items() if not role]
    if len(rest) == 3 and values.are_ratings(table.columns[rest[2]], 10):
        is_late = list(found).index(rest[2]) == 3 and list(found.values())[1] == "time"
        found[rest[2]] = "" if is_late else "rating"
    ids = [
        name
        for place, name in enumerate(rest)
        if not found[name]
        and not values.mostly(table.columns[name], r"-?[0-9]+\.[0-9]*[1-9][0-9]*")
        and (place < 2 or len(table.columns[name].categories) > 1)
    ]
    if len(ids) != 2 or values.mostly(table.columns[ids[0]], "B0[0-9A-Z]{8}"):  # Amazon's items
        row = ", ".join(str(column[0]) for column in table.columns.values())
        raise harness.InputError(
            f"{table.path} has no header, and cannot tell what its {len(found)} columns are, in "
            f"rows such as {row:.200}; set 'columns' to their names, as in user,item,other,time"
        )
    found |= {ids[0]: "user", ids[1]: "item"}
    return [role or name for name, role in found.items()]


class _Roles:
    def __init__(self, table: harness.TextTable, source: Draft, free: list[str]) -> None:
        self.table, self.source = table, source
        self.free = [name for name in free if len(values.sample(table.columns[name]))]

    def fill(self) -> None:
        given = self.source.values
        for role in ("user", "item", "session", "rating"):  # as the file spells them
            if given.get(role):
                given[role] = next(n for n in self.table.columns if _same(n, given[role]))
        self.take("user", names.named(self.free, "user"))
        self.take("item", names.named(self.free, "item") or self.last_id())
        if "item" not in given and (baskets := self.lists(names.named(self.free, "session"))):
            self.take("item", baskets)
        if "item" not in given:
            raise self.unclear("item", self.free)
        if self.lists([given["item"]]) and "item_separator" not in given:
            self.source.set(
                "item_separator", self.separator(given["item"]), "a row lists several items"
            )
        self.take("session", filter(self.is_session, names.named(self.free, "session")))
        if "user" not in given:
            ids = [n for n in self.free if names.words(n)[-1:] == ["id"]]
            if not (given.get("session") or (given.get("item_separator") and not ids)):
                raise self.unclear("user", self.free)
            self.source.set("user", None, "each session is a user of its own")
        self.find_time()
        self.take("rating", filter(self.is_rating, names.named(self.free, "rating")))
        self.take("order", filter(self.is_order, names.named(self.free, "order")))
        self.take("event", filter(self.is_event, names.named(self.free, "event")))

    def take(self, role: str, candidates: list[str] | filter[str]) -> None:
        if role not in self.source.values and (found := list(candidates)):
            others = ", ".join(map(flow, found[1:4]))
            self.source.set(role, found[0], others and f"or {others}")
            self.free.remove(found[0])

    def unclear(self, role: str, columns: list[str]) -> harness.InputError:
        none = "" if role == "item" else ", or to none"
        return harness.InputError(
            f"{self.table.path}: cannot tell which column is the {role}, of "
            f"{', '.join(columns):.300}; set '{role}' to its name{none}"
        )

    def last_id(self) -> list[str]:
        """Beside a user, the only other id is the item."""
        ids = [name for name in self.free if harness.fold_name(name).endswith("id")]
        ids = [name for name in ids if not names.named([name], "session")]
        return ids if len(ids) == 1 and self.source.values.get("user") else []

    def separator(self, name: str) -> str | None:
        last = [*names.words(name)][-1:]
        plural = any(word.endswith("s") or word in ("list", "seq") for word in last)
        plural |= harness.fold_name(name) in ("history", "sequence", "basket", "cart")
        return values.list_separator(self.table.columns[name], plural or name.endswith("_seq"))

    def lists(self, columns: list[str]) -> list[str]:
        return [name for name in columns if self.separator(name)]

    def is_session(self, name: str) -> bool:
        column, given = self.table.columns[name], self.source.values
        if values.empty_share(column) > MOSTLY_EMPTY or given.get("item_separator"):
            return False
        # A transaction's number may be new in each row.
        return len(column) > 1.2 * len(column.categories) or not given.get("user")

    def is_rating(self, name: str) -> bool:
        column = self.table.columns[name]
        return values.are_ratings(column, 100) and values.empty_share(column) < 0.9

    def is_order(self, name: str) -> bool:
        column = self.table.columns[name]
        return values.are_numbers(column) and not values.empty_share(column)

    def is_event(self, name: str) -> bool:
        return 1 < len(self.table.columns[name].categories) <= MAX_KINDS

    def find_time(self) -> None:
        given = self.source.values
        if "time" not in given:
            spread = spread_time(self.free, lambda _: self.table)
            found = spread or self.best_time()
            self.source.set("time", found, "" if found else "the file has none")
            if not spread and found and values.empty_share(self.table.columns[found[0]]) > 0.2:
                raise harness.InputError(
                    f"{self.table.path}: many rows have no '{found[0]}'; set 'time' to it to drop "
                    "them, or to none to do without times"
                )
        columns = [next(n for n in self.table.columns if _same(n, c)) for c in given["time"] or ()]
        given["time"] = columns if len(columns) > 1 else next(iter(columns), None)

    def best_time(self) -> list[str]:
        columns = {n: self.table.columns[n] for n in self.free if not names.is_other_time(n)}
        usual = names.named(list(columns), "time")
        dated = [
            name
            for name, column in columns.items()
            if values.are_dates(column)
            or (names.suggests_time(name) and values.are_counted_times(column))
        ]
        # Such as 28122023, which only a name tells from a count.
        called_dates = [
            name
            for name, column in columns.items()
            if {"date", "timestamp"} & set(names.words(name)) and values.are_numbers(column)
        ]
        found = [n for n in usual if n in dated] or dated or usual or called_dates
        if not found:
            unnamed = [n for n, c in columns.items() if values.are_counted_times(c)]
            found = [name for name in unnamed if not harness.fold_name(name).endswith("id")]
        if len(found) > 1 and not self.agree(found):
            raise self.unclear("time", found)
        return sorted(found, key=lambda name: -len(columns[name].categories))[:1]

    def agree(self, columns: list[str]) -> bool:
        """Whether they are one time, written in several ways."""
        try:
            times = pd.DataFrame({name: self.table.times(name)[0] for name in columns})
        except harness.InputError:
            return False
        return bool((times.max(axis=1) - times.min(axis=1)).max() < 2 * harness.DAY)
