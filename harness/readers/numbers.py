"""Numbers as people write them. Where two readings are possible, the user chooses."""

import numpy as np
import pandas as pd

from harness.readers.values import fit, refuse

_UNITS = "[$€£¥₹%]"


def parse_numbers(texts: pd.Index, decimal: str | None, *, point_is_usual: bool) -> np.ndarray:
    """Numbers with a point or a comma for decimals, and perhaps the other for thousands.

    `1,234` is read as the column's other values are. Where they do not tell, it is refused, and so
    is `1.234` unless the `point_is_usual`.
    """
    numbers = _floats(texts)
    if (decimal == "." or (not decimal and point_is_usual)) and np.isfinite(numbers).all():
        return numbers
    plain = texts.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    plain = plain.str.replace(f" ?{_UNITS} ?", "", regex=True)
    plain = plain.str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)  # as accountants write
    point, comma = _read(plain, ".", ","), _read(plain, ",", ".")
    if decimal:
        numbers = point if decimal == "." else comma
    else:
        has_point, has_comma = np.isfinite(point), np.isfinite(comma)
        by_point, by_comma = (has_point & ~has_comma).any(), (has_comma & ~has_point).any()
        if by_point == by_comma:
            unclear = has_point & has_comma & (point != comma)
            unclear &= ~(np.isfinite(numbers) & point_is_usual)
            refuse(texts, unclear, "could be thousands or decimals; set 'decimal' to '.' or ','")
        numbers = np.where(has_comma & (~has_point | (by_comma and not by_point)), comma, point)
    refuse(texts, ~np.isfinite(numbers), "is not a number; if it stands for none, set 'missing'")
    return numbers


def _floats(texts: pd.Index) -> np.ndarray:
    return np.asarray(pd.to_numeric(texts.to_series(), errors="coerce"), float)


def _read(texts: pd.Index, decimal: str, thousands: str) -> np.ndarray:
    """NaN where a text is not a number in this notation."""
    gap = f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}]"
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    fits = fit(texts, f"[+-]?(?:{whole})(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?")
    bare = texts.str.replace(gap, "", regex=True).str.replace(decimal, ".")
    return np.where(fits, _floats(bare), np.nan)
