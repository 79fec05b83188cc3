"""What the cache holds, and how it is made smaller."""

import re
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from harness.base.errors import InputError
from harness.engine import cache

BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12}
BYTES |= {unit[0]: size for unit, size in BYTES.items()}
SECONDS = dict.fromkeys(["h", "hour", "hours"], 3600)
SECONDS |= dict.fromkeys(["", "d", "day", "days"], 86400)
SECONDS |= dict.fromkeys(["w", "week", "weeks"], 7 * 86400)


def prune(folder: Path, older_than: str | None, max_size: str | None) -> str:
    """Delete the files that were used longest ago."""
    age, room = _amount(older_than, SECONDS, "30d"), _amount(max_size, BYTES, "2GB")
    found, now = sorted(_entries(folder), key=lambda entry: -entry.used), time.time()
    totals = accumulate(entry.size for entry in found)
    gone = [e for e, total in zip(found, totals, strict=True) if total > room or now - e.used > age]
    for entry in gone:
        entry.path.unlink(missing_ok=True)
    return f"Deleted {len(gone):,} files, {_megabytes(sum(entry.size for entry in gone))} MB."


def describe_cache(folder: Path) -> Iterator[str]:
    rows = [[*_whose(entry), entry.size, entry.used] for entry in _entries(folder)]
    table = pd.DataFrame(rows, columns=["dataset", "model", "size", "used"])
    lines = [
        [*whose, len(own), _megabytes(own["size"].sum()), _day(own["used"].max())]
        for whose, own in table.groupby(["dataset", "model"])
    ]
    if lines:
        headers = ["dataset", "model", "files", "MB", "last used"]
        aligned = ["left", "left", "right", "right", "left"]
        yield tabulate(lines, headers, disable_numparse=True, colalign=aligned) + "\n"
    yield f"{folder}: {len(table):,} files, {_megabytes(table['size'].sum())} MB."


def _entries(folder: Path) -> list[cache.Entry]:
    return [entry for kind in ("datasets", "cells") for entry in cache.entries(folder / kind)]


def _whose(entry: cache.Entry) -> tuple[str, str]:
    if "key" not in entry.facts:
        return "", "(checkpoints, and cells of older releases)"
    if isinstance(name := entry.facts["name"], str):
        return name, "(prepared data)"
    return name["dataset"], re.sub(r"(\[.*\])?(, trial \d+)?$", "", name["model"])


def _amount(text: str | None, units: dict[str, int], example: str) -> float:
    if text is None:
        return float("inf")
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if found and float(found[1]) == 0:
        return 0
    if not found or found[2] not in units:
        raise InputError(f"'{text}' should be a number with its unit, as in '{example}'")
    return float(found[1]) * units[found[2]]


def _megabytes(size: float) -> str:
    return f"{size / BYTES['mb']:,.1f}"


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
