from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import harness
from harness import param


class Table(harness.Dataset):
    """Your own file, with a row for each event: delimited text (plain, .gz or .zip) or Parquet.

    The header line and the separator are found by looking for the named columns, in any letter
    case. Ids stay text. Times are read in the usual spellings; where day and month could be either
    way round, `time_format` must say. With no `time`, the order of the rows is the order of events.
    """

    name = "table"

    class Params(harness.Params):
        path: Path = param(help="relative to the suite that names it")
        user: str = param("user", "the column of user ids")
        item: str = param("item", "the column of item ids")
        time: str | None = param("time", "the column of times, or null for none")
        session: str | None = param(None, "the column of session ids")
        category: str | None = param(None, "the column of the item's category")
        time_format: str | None = param(
            None, "day-first, month-first, days, seconds, milliseconds, microseconds, or as %d%m%y"
        )
        encoding: str = param("utf-8", "such as cp1252, latin-1 or utf-16")

        def check(self) -> None:
            if self.item.casefold() == self.user.casefold():
                raise ValueError("'user' and 'item' name the same column")
            if self.time_format and not self.time:
                raise ValueError("'time_format' has no use without 'time'")

    def files(self) -> Sequence[Path]:
        return [self.params.path]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        params = self.params
        columns = [params.user, params.item, params.time, params.session, params.category]
        table = harness.read_table(paths[0], list(filter(None, columns)), encoding=params.encoding)
        events: dict[str, Any] = {"user": table.ids(params.user), "item": table.ids(params.item)}
        dated = False
        if params.time:
            events["time"], dated = table.times(params.time, params.time_format)
        if params.session:
            events["session"] = table.ids(params.session)
        items = (
            table.first_of_each(params.item, category=params.category) if params.category else None
        )
        return harness.Tables(pd.DataFrame(events), items=items, dated=dated)
