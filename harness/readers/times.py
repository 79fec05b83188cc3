"""Times as people write them. Where two readings are possible, the user chooses."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from harness.data.interactions import DAY
from harness.readers.values import BadValueError, fit, refuse

SECOND = 10**6
UNITS = {"days": DAY, "seconds": SECOND, "milliseconds": 10**3, "microseconds": 1}
LEAST_SECONDS = 10**8  # March 1973. Smaller counts are not taken to begin in 1970
MOST_SECONDS = 4_102_444_800  # 2100
SERIAL_DATES = 30_000, 55_000  # 1982 to 2050, as spreadsheets count days

_MISSING = np.iinfo(np.int64).min  # what pandas' NaT is as an integer
_NUMBER = r"-?[0-9]{1,19}([.,][0-9]+)?([eE]\+?[0-9]{1,2})?"
_CLOCKS = [
    clock + zone
    for zone in ("", " %z")
    for clock in ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
]
# `_tidy` has put slashes between the numbers of a date, and spaces around a month's name.
_ORDERS = {
    "day-first": ("%d/%m/%Y", "%d/%m/%y"),
    "month-first": ("%m/%d/%Y", "%m/%d/%y"),
    "year-first": ("%y/%m/%d",),
}
_PLAIN_DATES = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y", "%m %d %Y")
# Dates with nothing between their parts, by their length.
_PACKED = {
    6: {"year-first": "%y%m%d", "day-first": "%d%m%y", "month-first": "%m%d%y", "%Y%m": "%Y%m"},
    **{
        8 + len(clock): {
            "year-first": "%Y%m%d" + clock,
            "day-first": "%d%m%Y" + clock,
            "month-first": "%m%d%Y" + clock,
            **({f"%y%m%d{longer}": f"%y%m%d{longer}"} if longer else {}),
        }
        for clock, longer in (("", ""), ("%H", "%H%M"), ("%H%M", "%H%M%S"), ("%H%M%S", ""))
    },
}
_SHAPES = {"%Y": "(19|20)[0-9]{2}", "%y": "[0-9]{2}", "%m": "(0[1-9]|1[0-2])"}
_SHAPES |= {"%d": "(0[1-9]|[12][0-9]|3[01])", "%H": "([01][0-9]|2[0-3])"}
_SHAPES |= {"%M": "[0-5][0-9]", "%S": "[0-5][0-9]"}


def parse_times(texts: pd.Index, time_format: str | None) -> tuple[np.ndarray, bool]:
    """Microseconds since 1970, and whether they are dates or only an order.

    A time with no zone is taken to be UTC.
    """
    if time_format in UNITS:
        return _counted(texts, UNITS[time_format]), True
    if time_format == "spreadsheet":  # days since 30 December 1899
        return _counted(texts, DAY) - 25_569 * DAY, True
    if time_format == "order":
        return np.unique(_numbers(texts), return_inverse=True)[1].astype(np.int64), False
    if time_format and time_format not in _ORDERS:
        if "%d" in time_format and "%y" not in time_format.lower():  # Python wants a day's year
            times = _parse("1900 " + texts, f"%Y {time_format}")
        else:
            times = _parse(texts, time_format)
        return _complete(texts, times, f"does not fit '{time_format}'"), True
    if fit(texts, _NUMBER).mean() > 0.5:
        return _numeric(texts, time_format)
    return _spelt(texts, time_format), True


def _numbers(texts: pd.Index) -> np.ndarray:
    refuse(texts, ~fit(texts, _NUMBER), "is not a number, as the other times are")
    return np.asarray(pd.to_numeric(texts.str.replace(",", ".").to_series()))


def _counted(texts: pd.Index, unit: int) -> np.ndarray:
    numbers = _numbers(texts)
    refuse(texts, np.abs(numbers) > 2**62 // unit, "is too large for a time in this unit")
    return np.asarray(np.round(numbers * unit), np.int64)


def _numeric(texts: pd.Index, order: str | None) -> tuple[np.ndarray, bool]:
    numbers = _numbers(texts)
    if fit(texts, r"[0-9]([.,][0-9]{1,5})?E\+1[0-9]").all():
        raise BadValueError(texts[0], "has been rounded by a spreadsheet; export it in full")
    if readings := _packed(numbers, order):
        return _only_reading(texts, readings), True
    if order:
        raise BadValueError(texts[0], f"is not a {order} date")
    if SERIAL_DATES[0] <= numbers.min() and numbers.max() <= SERIAL_DATES[1]:
        problem = "could be a spreadsheet's serial date; set 'time_format' to spreadsheet or order"
        raise BadValueError(texts[0], problem)
    if numbers.max() < LEAST_SECONDS:
        return _counted(texts, SECOND), False
    # Each unit covers the years 1973 to 5138.
    scale = np.searchsorted([1e11, 1e14, 1e17], numbers)
    unlike = scale != np.bincount(scale).argmax()
    refuse(texts, unlike, "seems to be in another unit than the rest; set 'time_format'")
    if scale[0] == 3:
        return np.asarray(numbers // 1000, np.int64), True
    times = _counted(texts, 1000 ** (2 - int(scale[0])))
    if np.median(times) > MOST_SECONDS * SECOND:
        raise BadValueError(texts[0], "would be after 2100, counted from 1970; set 'time_format'")
    return times, True


def _packed(numbers: np.ndarray, order: str | None) -> dict[str, np.ndarray]:
    """The readings of numbers that have the shape of dates, such as 20240105.0 or 5012024."""
    length = len(str(int(numbers.max())))
    length += length % 2  # a leading zero may have been lost
    if length not in _PACKED or (numbers % 1).any() or (numbers.max() < 10**5 and not order):
        return {}
    sample = numbers[:: len(numbers) // 1000 + 1]

    def digits(values: np.ndarray) -> pd.Index:
        return pd.Index(values.astype(np.int64)).astype(str).str.zfill(length)

    readings = {
        name: _parse(digits(numbers), pattern)
        for name, pattern in _PACKED[length].items()
        if order in (None, name)
        and fit(digits(sample), re.sub("%.", lambda m: _SHAPES[m[0]], pattern)).mean() > 0.9
    }
    if readings and not order and length == 10 and numbers.max() < 1.9e9:
        # Unlike 2024010510, these would be seconds of years gone by too.
        readings["seconds"] = numbers.astype(np.int64) * SECOND
    return readings


def _spelt(texts: pd.Index, order: str | None) -> np.ndarray:
    iso = np.full(len(texts), _MISSING)
    is_iso = np.asarray(texts.str.match(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}"))
    iso[is_iso] = _parse(texts[is_iso].str.replace(" UTC", "Z"), "ISO8601")
    rest = iso == _MISSING
    if not rest.any():
        return iso
    tidy = _tidy(texts[rest])
    is_open = tidy.str.match(r"[0-9]{1,2}/[0-9]").any()
    readings = {}
    for name in [order] if order else _ORDERS if is_open else [""]:
        readings[name] = iso.copy()
        readings[name][rest] = _by_formats(tidy, [*_ORDERS.get(name, ()), *_PLAIN_DATES])
    if len(readings) > 1:
        return _only_reading(texts, readings)
    problem = f"is not a {order} date" if order else "is not a time that is known"
    [times] = readings.values()
    return _complete(texts, times, f"{problem}; set 'time_format'")


def _tidy(texts: pd.Index) -> pd.Index:
    """One spelling for what does not change a time's meaning."""
    for pattern, replacement in (
        (r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
        (r"^([A-Za-z]+ +[0-9]+) ([0-9:]{8}.*) ([0-9]{4})$", r"\1 \3 \2"),  # Apr 03 18:00:09 2012
        (r"^([0-9]+)[-./年] ?([0-9]+)[-./月] ?([0-9]+)[.日]?T?", r"\1/\2/\3 "),
        (r"^([0-9]+)[-./]? ?([A-Za-z]{3,})[-./]? ?([0-9]+):?", r"\1 \2 \3 "),
        (r"(:[0-9]{2}),([0-9])", r"\1.\2"),
        (r" ?(UTC|GMT|Z)$|UTC|GMT", ""),
        (r"(:[0-9.]+)([AaPp][Mm]|[+-][0-9])", r"\1 \2"),
        ("[, \N{NARROW NO-BREAK SPACE}]+", " "),
    ):
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts.str.strip()


def _only_reading(texts: pd.Index, readings: Mapping[str, np.ndarray]) -> np.ndarray:
    unread = {name: np.count_nonzero(times == _MISSING) for name, times in readings.items()}
    best = readings[min(unread, key=lambda name: unread[name])]
    _complete(texts, best, "is not a date of the same form as the rest; set 'time_format'")
    fitting = [name for name in readings if not unread[name]]
    differ = np.any([readings[name] != best for name in fitting], axis=0)
    refuse(texts, differ, f"has several readings; set 'time_format' to {' or '.join(fitting)}")
    return best


def _by_formats(texts: pd.Index, dates: Sequence[str]) -> np.ndarray:
    """Read each text by the first format that fits, until one fits none."""
    times = np.full(len(texts), _MISSING)
    while len(unread := np.flatnonzero(times == _MISSING)):
        sample = texts[unread[:: len(unread) // 20 + 1]]
        days = sample.str.replace(" [0-9]+:.*", "", regex=True)
        formats = (d + clock for d in dates if _fits_any(days, d) for clock in _CLOCKS)
        fitting = next((each for each in formats if _fits_any(sample, each)), None)
        if fitting is None:
            break
        times[unread] = _parse(texts[unread], fitting)
    return times


def _fits_any(texts: pd.Index, pattern: str) -> bool:
    return bool((_parse(texts, pattern) != _MISSING).any())


def _parse(texts: pd.Index, pattern: str) -> np.ndarray:
    # pandas would read "now" and "today" under any format.
    texts = texts.where(texts.str.contains("[0-9]"))
    try:
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise BadValueError(
            texts[0], f"cannot be read, since the format is wrong: {error}"
        ) from None
    return np.asarray(times.as_unit("us").tz_localize(None)).view(np.int64)


def _complete(texts: pd.Index, times: np.ndarray, problem: str) -> np.ndarray:
    refuse(texts, times == _MISSING, problem)
    return times
