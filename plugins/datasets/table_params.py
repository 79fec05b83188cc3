"""The parameters of a user's own `table`."""

from pathlib import Path
from typing import Literal

import harness
from harness import param
from harness_plugins.common.yarkoni import TRAITS
from harness_plugins.datasets.address import PATH_HELP, Paths
from harness_plugins.datasets.table_rows import Condition

AUTO = "auto"


class TableParams(harness.Params):
    path: Paths = param(help=PATH_HELP)
    user: str | None = param(AUTO, "the column of user ids")
    item: str = param(AUTO, "the column of item ids")
    time: str | list[str] | None = param(
        AUTO, "the column of times, [date, time of day], [year, month, day, ...], or null"
    )
    order: str | None = param(None, "a column of numbers that orders events of equal time")
    session: str | None = param(None, "the column of session ids")
    guests: Literal["refuse", "drop", "session"] = param("refuse", "rows with no user")
    incomplete: Literal["refuse", "drop"] = param("refuse", "rows with no item, time or session")
    missing: list[str] | None = param(None, "texts that stand for no value, such as NA")
    item_separator: str | None = param(
        None, "where a row lists several items: what stands between them", min_length=1
    )
    event: str | None = param(None, "the column of the kind of event")
    keep: list[str] = param([], "the kinds of event that count")
    where: list[str] | None = param(None, "tests that a row must pass, such as quantity > 0")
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
        "day-first, month-first, year-first, spreadsheet, days, seconds, milliseconds, "
        "microseconds, order, or a pattern such as %d%m%y",
    )
    decimal: Literal[".", ","] | None = param(None, "for numbers such as 1,234")
    columns: list[str] | None = param(
        None, "for a file with no header: a name for each column", min_length=2
    )
    separator: str | None = param(
        None, "between columns, if it is not found", min_length=1, max_length=4
    )
    quotes: bool | None = param(None, "false if quotation marks are plain text")
    sheet: str | None = param(None, "of a spreadsheet; by default the first that is visible")
    encoding: str = param("utf-8", "such as cp1252, latin-1 or utf-16")

    @property
    def time_columns(self) -> list[str]:
        return self.time if isinstance(self.time, list) else [self.time] if self.time else []

    @property
    def conditions(self) -> dict[str, Condition]:
        return {text: Condition.parse(text) for text in self.where or ()}

    @property
    def item_columns(self) -> dict[str, str]:
        named = {"category": self.category, "domain": self.domain}
        content = {f"text{number}": column for number, column in enumerate(self.content)}
        return {name: column for name, column in named.items() if column} | content

    def check(self) -> None:
        problems = {
            "'traits' needs 'user'": self.traits and not self.user,
            "'path' is empty": self.path == [],
            "'user' and 'item' name the same column": self.item == self.user != AUTO,
            "'event' and 'keep' go together": bool(self.event) != bool(self.keep),
            "to make each session a user, name the 'session' column": not self.session
            and not self.item_separator
            and (not self.user or self.guests == "session"),
            "'time' has at most six columns, from year to second": len(self.time_columns) > 6,
            "'time_format' has no use without 'time'": self.time_format and not self.time,
            "'votes' has no use without 'helpful'": self.votes and not self.helpful,
            "'items' needs 'category', 'domain' or 'content'": self.items and not self.item_columns,
        }
        for text in self.where or ():
            Condition.parse(text)
        for problem in filter(problems.get, problems):
            raise ValueError(problem)
