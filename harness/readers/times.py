"""Times as people write them. Where two readings are possible, the user chooses."""

import numpy as np
import pandas as pd

from harness.data.interactions import DAY

UNITS = {"days": DAY, "seconds": 10**6, "milliseconds": 10**3, "microseconds": 1}

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_PLAIN_DATES = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_MISSING = np.iinfo(np.int64).min  # what pandas' NaT is as an integer


class BadTimeError(Exception):
    def __init__(self, value: str, problem: str) -> None:
        self.value, self.problem = value, problem


def parse_times(texts: pd.Index, time_format: str | None) -> tuple[np.ndarray, bool]:
    """Microseconds since 1970, and whether they are dates or only an order.

    A time with no zone is taken to be UTC.
    """
    if time_format in UNITS:
        return _counted(texts, UNITS[time_format]), True
    if time_format == "spreadsheet":  # days since 30 December 1899
        return _counted(texts, DAY) - 25_569 * DAY, True
    if time_format in ("day-first", "month-first"):
        times = _spelt(texts, _DAY_FIRST if time_format == "day-first" else _MONTH_FIRST)
        return _complete(texts, times, f"is not a {time_format} date"), True
    if time_format:
        return _complete(texts, _parse(texts, time_format), f"does not fit '{time_format}'"), True
    if _is_number(texts).mean() > 0.5:
        return _numeric(texts)
    return _either_way_round(texts), True


def _is_number(texts: pd.Index) -> np.ndarray:
    return np.asarray(texts.str.fullmatch(r"-?[0-9]{1,19}([.,][0-9]+)?"))


def _numbers(texts: pd.Index) -> np.ndarray:
    if not (is_number := _is_number(texts)).all():
        raise BadTimeError(texts[~is_number][0], "is not a number, as the other times are")
    return np.asarray(pd.to_numeric(texts.str.replace(",", ".").to_series()))


def _counted(texts: pd.Index, unit: int) -> np.ndarray:
    numbers = _numbers(texts)
    if (too_large := np.abs(numbers) > 2**62 // unit).any():
        raise BadTimeError(texts[too_large.argmax()], "is too large for a time in this unit")
    return np.asarray(np.round(numbers * unit), np.int64)


def _numeric(texts: pd.Index) -> tuple[np.ndarray, bool]:
    numbers = _numbers(texts)
    for digits, pattern in ((4, "%Y%m%d"), (10, "%Y%m%d%H%M%S")):
        if np.mean(texts.str.fullmatch(f"(19|20)[0-9]{{2}}[01][0-9]{{{digits - 1}}}")) > 0.9:
            problem = f"does not fit '{pattern}'; if the times are not dates, set 'time_format'"
            return _complete(texts, _parse(texts, pattern), problem), True
    if numbers.max() < DAY / UNITS["seconds"]:  # as seconds, all would fall on one day
        return _counted(texts, UNITS["seconds"]), False
    # Each unit covers the years 1973 to 5138.
    scale = np.searchsorted([1e11, 1e14, 1e17], numbers)
    if (scale != scale[0]).any():
        odd = texts[scale != np.bincount(scale).argmax()][0]
        raise BadTimeError(odd, "seems to be in another unit than the rest; set 'time_format'")
    if scale[0] == 3:
        return np.asarray(numbers // 1000, np.int64), True
    return _counted(texts, 1000 ** (2 - int(scale[0]))), True


def _either_way_round(texts: pd.Index) -> np.ndarray:
    day_first = _spelt(texts, _DAY_FIRST)
    if not texts.str.match(r"[0-9]{1,2}[/-][0-9]").any():
        return _complete(texts, day_first, "is not a time that is known; set 'time_format'")
    readings = [day_first, _spelt(texts, _MONTH_FIRST)]
    unread = [np.count_nonzero(times == _MISSING) for times in readings]
    if not any(unread) and (differ := readings[0] != readings[1]).any():
        raise BadTimeError(
            texts[differ.argmax()],
            "could be day/month or month/day; set 'time_format' to day-first or month-first",
        )
    best = readings[int(np.argmin(unread))]
    return _complete(texts, best, "is not a date of the same form as the rest; set 'time_format'")


def _spelt(texts: pd.Index, dates: tuple[str, ...]) -> np.ndarray:
    """Read each text by the first format that fits, until one fits none."""
    times = np.full(len(texts), _MISSING)
    is_iso = np.asarray(texts.str.match(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}"))
    times[is_iso] = _parse(texts[is_iso].str.replace(" UTC", "Z"), "ISO8601")
    formats = [date + clock for date in (*dates, *_PLAIN_DATES) for clock in _CLOCKS]
    while len(unread := np.flatnonzero(times == _MISSING)):
        sample = texts[unread[:: len(unread) // 20 + 1]]
        fitting = next((f for f in formats if (_parse(sample, f) != _MISSING).any()), None)
        if fitting is None:
            break
        times[unread] = _parse(texts[unread], fitting)
    return times


def _parse(texts: pd.Index, pattern: str) -> np.ndarray:
    # pandas would read "now" and "today" under any format.
    texts = texts.where(texts.str.contains("[0-9]"))
    try:
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except ValueError as error:
        raise BadTimeError(
            texts[0], f"cannot be read, since the format is wrong: {error}"
        ) from None
    return np.asarray(times.as_unit("us").tz_localize(None)).view(np.int64)


def _complete(texts: pd.Index, times: np.ndarray, problem: str) -> np.ndarray:
    if (missing := times == _MISSING).any():
        raise BadTimeError(texts[missing.argmax()], problem)
    return times
