"""Which rows of a user's own `table` count. Each row that is dropped is counted."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import harness

MARKERS = {"na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "(null)", "none", "nil", "\\n"}
MARKERS |= {"-", "?", "-1", "unknown", "undefined", "(not set)", "guest", "anonymous"}
MUCH = 0.05  # of the rows
_TESTS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne}
_TESTS |= {">": operator.gt, "<": operator.lt, "=": operator.eq}


@dataclass(frozen=True)
class Condition:
    """A test of a numeric column, such as `Quantity > 0`."""

    column: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> Condition:
        match = re.fullmatch(rf"(.+?) *({'|'.join(_TESTS)})=? *(-?[0-9]+(\.[0-9]+)?)", text)
        if not match:
            raise ValueError(f"'where' takes tests such as 'quantity > 0'; got '{text}'")
        return cls(match[1], match[2], float(match[3]))

    def holds(self, table: harness.TextTable, decimal: str | None) -> np.ndarray:
        numbers = table.numbers(self.column, [""], decimal)
        return np.asarray(_TESTS[self.sign](numbers, self.limit) & ~np.isnan(numbers))


class Dropped(Counter[str]):
    """How many rows were dropped, for each reason."""

    def unless(self, table: harness.TextTable, wanted: np.ndarray, why: str) -> harness.TextTable:
        """The wanted rows. The others are counted."""
        if wanted.all():
            return table
        if not wanted.any():
            raise harness.InputError(f"{table.path}: nothing is left after dropping the rows {why}")
        self[why] += int(np.count_nonzero(~wanted))
        return table.where(wanted)


def filled(table: harness.TextTable, column: str) -> np.ndarray:
    return np.asarray(table.columns[column] != "")


def of_kinds(table: harness.TextTable, column: str, keep: Sequence[str]) -> np.ndarray:
    values = table.columns[column]
    kinds = values.categories.str.casefold()
    for kind in keep:
        if kind.casefold() not in kinds:
            hint = harness.suggest(kind, values.categories[:50])
            raise harness.InputError(f"{table.path}: no event is '{kind}'; {hint}")
    return np.asarray(kinds.isin([kind.casefold() for kind in keep])[values.codes])


def markers_in(values: pd.Categorical) -> dict[str, int]:
    """The customary ways of writing "no value" that a column has, with their numbers of rows."""
    counts, texts = np.bincount(values.codes, minlength=len(values.categories)), values.categories
    is_marker = texts.str.lower().isin(MARKERS)
    return dict(zip(texts[is_marker], counts[is_marker].tolist(), strict=True))


def refuse_markers(table: harness.TextTable, column: str) -> None:
    """An `NA` may be someone's id, but not if it has far more rows than any id should."""
    values = table.columns[column]
    for marker, count in markers_in(values).items():
        is_most = count > max(len(values) / 2, 10)
        if is_most or count > max(MUCH * len(values), 10 * np.median(np.bincount(values.codes))):
            raise table.error(
                column,
                marker,
                f"is in {count / len(values):.0%} of the rows; set 'missing' to [\"{marker}\"] "
                "if it stands for no value, or to [] if it is an id",
            )


def is_negative(values: pd.Categorical) -> np.ndarray:
    below_zero = "[-(\N{MINUS SIGN}][0-9., ]*[1-9]|[0-9., ]*[1-9][0-9.,]*-$"
    return np.asarray(values.categories.str.match(below_zero)).take(values.codes)


def refuse_returns(table: harness.TextTable, column: str) -> None:
    if (returned := is_negative(table.columns[column])).any():
        raise table.error(
            column,
            table.where(returned).first(column),
            f"is one of {returned.sum():,} negative quantities, which are usually returns; "
            f"set 'where' to [\"{column} > 0\"] to drop them, or to [] to count them",
        )


def refuse_lists(table: harness.TextTable, column: str) -> None:
    texts = table.columns[column].categories
    if (is_list := texts.str.fullmatch(r"[\[{].*[, ].*[\]}]")).mean() > 0.5:
        problem = "is a list; set 'item_separator' to what stands between its items"
        raise table.error(column, texts[is_list][0], problem)
