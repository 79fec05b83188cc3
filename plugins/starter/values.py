"""What a column's values suggest."""

import numpy as np
import pandas as pd

from harness_plugins.datasets.table_rows import MARKERS

SAMPLE = 2000
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?:[0-9]{4}|[0-9]{1,2})[-/.年] ?[0-9]{1,2}[-/.月] ?(?:[0-9]{4}|[0-9]{1,2})(?:[ T,日.].*)?"
    rf"|(?:[A-Za-z]+,? )?(?:[0-9]{{1,2}}[-/. ]*{_MONTH}|{_MONTH} [0-9]{{1,2}})[-/., ]*[0-9]{{2}}.*"
    r"|[0-9]{8}T[0-9]{4}.*|[0-9]{2} [0-9]{1,2}, [0-9]{4}"
)
_PACKED = r"(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9](?:[0-9]{2}){0,3}(?:\.0)?"
_SINCE_1970 = r"(?:[89][0-9]{8}|1[0-9]{9})(?:[0-9]{3}){0,3}(?:\.[0-9]+)?"


def sample(values: pd.Categorical) -> pd.Index:
    """Some of a column's distinct values, less those that stand for none."""
    return _known(values.categories[:: len(values.categories) // SAMPLE + 1])


def _known(texts: pd.Index) -> pd.Index:
    return texts[(texts != "") & ~texts.str.lower().isin(MARKERS)]


def mostly(values: pd.Categorical, pattern: str) -> bool:
    """Whether it fits most rows that have a value."""
    texts = _known(values.categories[values.codes[:: len(values) // SAMPLE + 1]])
    return bool(len(texts) and np.mean(texts.str.fullmatch(f"(?:{pattern})")) > 0.8)


def are_dates(values: pd.Categorical) -> bool:
    return mostly(values, f"{_DATE}|{_PACKED}")


def are_counted_times(values: pd.Categorical) -> bool:
    """Whether they could be seconds to nanoseconds of the years 1995 to 2033. So could ids."""
    return mostly(values, _SINCE_1970)


def are_numbers(values: pd.Categorical) -> bool:
    return mostly(values, r"[-+]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?")


def floats(values: pd.Categorical) -> np.ndarray:
    """Roughly, for each row; NaN where it is no plain number."""
    texts = values.categories.str.replace(",", ".").to_series()
    return np.asarray(pd.to_numeric(texts, errors="coerce"), float).take(values.codes)


def are_ratings(values: pd.Categorical, most: float) -> bool:
    numbers = np.abs(floats(values))
    return are_numbers(values) and not (numbers[np.isfinite(numbers)] > most).any()


def empty_share(values: pd.Categorical) -> float:
    texts = values.categories
    return float(np.mean(((texts == "") | texts.str.lower().isin(MARKERS))[values.codes]))


def list_separator(values: pd.Categorical, named_as_list: bool) -> str | None:
    """What stands between the items, if each value is a list of them."""
    texts = sample(values)
    is_bracketed = mostly(values, r"[\[{].*[\]}]")
    for separator in ",;| ":
        members = pd.Index(texts.str.strip("[]{}").str.split(separator).to_series().explode())
        members = members.str.strip()
        if len(members) <= len(texts):
            continue
        # Titles have commas and spaces too, but a list's members come up again in other lists.
        recur = len(members) > 1.5 * len(texts) and members.nunique() < len(texts)
        are_ids = separator != " " or np.mean(members.str.contains("[0-9]")) > 0.9
        if is_bracketed or (named_as_list and (are_ids or recur)) or (recur and are_ids):
            return separator
    return "," if is_bracketed and named_as_list else None
