"""What a column's name suggests. These guesses are bolder than `table`'s, since they are shown."""

import re
from collections.abc import Sequence

import harness
from harness_plugins.datasets.usual_columns import ALL_USUAL, STEMS, USUAL, usual_columns

_MORE = {
    "user": "uid cust buyer consumer person player listener viewer profile subscriber patron card",
    "item": "iid aid isbn ean upc gtin barcode prod goods artist album venue location loc poi "
    "business restaurant hotel anime game app video film show news recipe course content title",
    "session": "sid sess receipt ticket trip bill playlist",
    "rating": "rating star score",
    "event": "event action behavior behaviour interaction status",
    "quantity": "quantity qty",
}
WORDS = {role: {*STEMS.get(role, ()), *more.split()} for role, more in _MORE.items()}
_LABELS = {"name", "title", "description", "desc"}
_ENDINGS = {"id", "ids", "idx", "index", "no", "nr", "num", "number", "code", "key", "list", "seq"}
_WHOLE = {
    "user": {"email", "customeremail", "useremail"},
    "label": {"label", "click", "clicked", "isclick", "isclicked"},
    "item": {"history", "sequence", "description"},
    "event": {"type"},
    "order": {"timeframe", "addtocartorder", "position", "step", "seq", "linenumber", "lineno"},
}
LIKELY = [*ALL_USUAL, *(word + end for word in WORDS["item"] | WORDS["user"] for end in ("", "id"))]

_TIME = {"date", "time", "timestamp", "datetime", "dt", "dat", "ts", "at", "unix", "epoch", "day"}
_OTHER_TIME = "birth|dob|releas|publish|signup|regist|join|ship|deliver|expir|due|zone|duration"


def words(name: str) -> list[str]:
    name = re.sub(r":(token|float)(_seq)?$", "", name)
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)]


def named(header: Sequence[str], role: str) -> list[str]:
    """The columns whose names suit a role, the likeliest first."""
    ranks = {name: rank for name in header if (rank := _rank(name, role))}
    usual = usual_columns(header, role) if role in USUAL else []
    return list(dict.fromkeys([*usual, *sorted(ranks, key=lambda name: ranks[name])]))


def _rank(name: str, role: str) -> int:
    parts, stems = words(name), WORDS.get(role, set())
    if {"avg", "average", "mean", "total", "count", "n"} & set(parts):
        return 0
    endings = {"type"} if role == "event" else _ENDINGS if role in STEMS else set()
    while len(parts) > 1 and parts[-1] in endings:
        parts.pop()
    if parts and {parts[-1], re.sub("(id|s)$", "", parts[-1])} & stems:
        return 3 if parts[-1] in _LABELS else 1
    if role in ("user", "item") and len(parts) > 1 and parts[-1] in _LABELS and parts[-2] in stems:
        return 2
    return 4 if harness.fold_name(name) in _WHOLE.get(role, ()) else 0


def suggests_time(name: str) -> bool:
    return harness.fold_name(name) in USUAL["time"] or bool(_TIME & set(words(name)))


def is_other_time(name: str) -> bool:
    """Whether it names a time that is not the event's, such as a birthday."""
    return bool(re.search(_OTHER_TIME, name.lower()))
