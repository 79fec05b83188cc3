"""The times of a user's own `table`, which may be spread over several columns."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

import harness
from harness_plugins.datasets.usual_columns import USUAL

PARTS = ("year", "month", "day", "hour", "minute", "second")


def read_times(
    table: harness.TextTable, columns: Sequence[str], time_format: str | None
) -> tuple[np.ndarray, bool]:
    """From one column, from a date and a time of day, or from a year, month, day and so on."""
    if len(columns) > 2:
        parts = {part: table.numbers(name) for part, name in zip(PARTS, columns, strict=False)}
        moments = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        if (bad := moments.isna().to_numpy()).any():
            row = table.where(bad)
            problem = "makes no date with its year and month"
            raise row.error(columns[2], row.first(columns[2]), problem)
        return moments.dt.as_unit("us").to_numpy().view(np.int64), True
    times, dated = table.times(columns[0], time_format)
    if len(columns) == 1:
        return times, dated
    if not dated:
        first = table.first(columns[0])
        raise table.error(columns[0], first, "should be a date; set 'time_format'")
    local = times + np.round(table.utc_offsets(columns[0]) * 10**6).astype(np.int64)
    return times - local % harness.DAY + table.clocks(columns[1]), True


def spread_time(header: Sequence[str], read: Callable[[str], harness.TextTable]) -> list[str]:
    """The columns that together hold a time, if their names and values say so."""
    by_name = {harness.fold_name(name): name for name in header}
    whole = [name for name in by_name if name in USUAL["time"] and name != "day"]
    if by_name.keys() >= set(PARTS[:3]) and not whole:
        count = next((n for n, part in enumerate(PARTS) if part not in by_name), len(PARTS))
        return [by_name[part] for part in PARTS[:count]]
    for folded, date in by_name.items():
        if re.search("date|^day$", folded) and not re.search("birth|ship|update", folded):
            stem = re.sub("date|^day$", "", folded)
            for clock in (f"{stem}time", "time", "timeofday", "hour"):
                if clock in by_name and _is_clock(read(by_name[clock]), by_name[clock]):
                    return [date, by_name[clock]]
    return []


def _is_clock(table: harness.TextTable, column: str) -> bool:
    texts = table.columns[column].categories
    texts = texts[texts.str.contains("[0-9]")][:1000]
    return bool(len(texts) and texts.str.fullmatch(r"[0-9]{1,6}(\.0)?|[0-9]{1,2}:.*").all())
