"""Times of day, and the offsets from UTC that follow them."""

import numpy as np
import pandas as pd

from harness.readers.values import fit, refuse

_OFFSET = r"^.*(?::|T[0-9]{4})[0-9]{2}(?:[.,][0-9]+)? ?(?:[AP]M|GMT|UTC)? ?([+-][0-9:]{2,5}).*$"
_CLOCK = r"^([0-9]{1,2})(?::([0-9]{2}))?(?::([0-9]{2}(?:\.[0-9]+)?))? ?([AP]M)? ?(?:Z|UTC)?$"


def parse_clocks(texts: pd.Index) -> np.ndarray:
    """Microseconds since midnight, from 9:30, 9:30:15 PM, 093015, 930 or the hour alone."""
    spelt = texts.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True).str.upper()
    if fit(spelt, "[0-9]{1,6}").all():  # leading zeros may have been lost
        length = max(spelt.str.len())
        spelt = spelt.str.zfill(length + length % 2)
        spelt = spelt.str.replace("([0-9]{2})", r"\1:", regex=True).str.rstrip(":")
    parts = spelt.str.extract(_CLOCK)
    hours, minutes, seconds = (parts[number].astype(float).to_numpy() for number in range(3))
    minutes, seconds, half = np.nan_to_num(minutes), np.nan_to_num(seconds), parts[3]
    is_clock = (hours < np.where(half.isna(), 24, 13)) & (minutes < 60) & (seconds < 60)
    refuse(texts, ~is_clock, "is not a time of day")
    hours = np.where(half.isna(), hours, hours % 12 + 12 * (half == "PM"))
    return np.asarray(np.round((hours * 3600 + minutes * 60 + seconds) * 10**6), np.int64)


def parse_offsets(texts: pd.Index) -> np.ndarray:
    """The seconds by which each time's own clock is ahead of UTC, or 0 if it names no offset."""
    seconds, has_one = np.zeros(len(texts)), fit(texts, _OFFSET)
    written = texts[has_one].str.replace(_OFFSET, r"\1", regex=True).str.replace(":", "")
    numbers = np.asarray(written.str.ljust(5, "0").astype(float))  # -0830, or +0100 for +01
    hours, minutes = np.divmod(np.abs(numbers), 100)
    seconds[has_one] = np.sign(numbers) * (hours * 3600 + minutes * 60)
    return seconds
