"""One log, saved in the many ways in which people save it."""

import csv
import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from support import choice

from harness.protocol.index import index_tables

NAMES = {
    "user": ["user", "CustomerID", "user_id", "Member No"],
    "item": ["item", "SKU", "product_id", "StockCode"],
    "time": ["time", "InvoiceDate", "created_at"],
    "rating": ["rating", "Stars"],
    "session": ["session_id", "InvoiceNo"],
}
# Each with the `time_format` that settles it, if it can have two readings.
TIMES = {
    "%Y-%m-%d %H:%M:%S": None,
    "%Y-%m-%dT%H:%M:00.000Z": None,
    "%a %b %d %H:%M:%S +0000 %Y": None,
    "%d-%b-%Y %H:%M": None,
    "%d.%m.%Y %H:%M": "day-first",
    "%d/%m/%y %H:%M": "day-first",
    "%m.%d.%Y %H:%M": "month-first",
    "%m/%d/%Y %I:%M %p": "month-first",
    "%y/%m/%d %H:%M": "year-first",
    "%Y%m%d%H%M": "year-first",
    "%Y%m%d%H%M.0": "year-first",
    "%d%m%Y%H%M": "day-first",
}


def loaded(use="table", **params):
    """The tables and the data, with no cache in between."""
    dataset = choice("dataset", use, **params).build()
    tables = dataset.load(dataset.files())
    return tables, index_tables(tables)


def made_up_log(rng, users=12, items=30):
    """Each user has three sessions. Half of all logs have no day after a month's 12th."""
    rows, last_day = [], rng.choice([12, 28])
    for user in range(users):
        for number, month in enumerate(np.sort(rng.choice(12, 3, replace=False))):
            began = pd.Timestamp(2023, month + 1, rng.integers(last_day) + 1, rng.integers(23))
            for place, item in enumerate(rng.choice(items, rng.integers(2, 5), replace=False)):
                time, rating = began + pd.Timedelta(minutes=7 * place), rng.integers(2, 11) / 2
                rows.append((f"{user:03}", f"é{item}", time, rating, str(user * 10 + number)))
    return pd.DataFrame(rows, columns=list(NAMES))


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


def saved(log, rng):
    """The file, the names of its columns, and the parameters that settle what it leaves open."""
    log, settle = log.copy(), {}
    names = {role: pick(rng, NAMES[role]) for role in log}
    kind = pick(rng, ["text"] * 5 + ["spaces", "json", "nested", "parquet", "parts", "xlsx"])
    if "time" in log and not (kind in ("parquet", "parts", "xlsx") and rng.random() < 0.5):
        _spell_times(log, names, settle, rng, with_spaces=kind != "spaces")
    frame = log.rename(columns=names)
    frame["remark"] = "ok" if kind == "spaces" else pick(rng, ["", "fine, really", 'a 12" pan'])
    frame = frame[rng.permutation(frame.columns)]
    if kind == "text":
        path = _as_text(frame, names, settle, rng)
    elif kind == "spaces":
        path = Path("log.txt")
        frame.rename(columns=lambda name: name.replace(" ", "_")).pipe(_aligned, path)
    elif kind == "json":
        lines = rng.random() < 0.5
        frame.to_json(path := Path("log.json"), orient="records", lines=lines, indent=2 - 2 * lines)
    elif kind == "nested":
        records = [{"v": 2, "events": part.to_dict("records")} for part in _thirds(frame)]
        (path := Path("log.jsonl")).write_text("\n".join(map(json.dumps, records)))
        names = {role: f"events[].{name}" for role, name in names.items()}
        settle |= {role: name for role, name in names.items() if role in ("user", "item")}
        settle |= {"time": [names[c] for c in ("time", "clock") if c in names] or None}
    elif kind == "parquet":
        frame.to_parquet(path := Path("log.parquet"))
    elif kind == "parts":
        (path := Path("parts")).mkdir()
        (path / "_SUCCESS").touch()
        for number, part in zip((9, 10, 11), _thirds(frame), strict=True):
            part.to_parquet(path / f"part-{number}.parquet", index=False)
    else:
        frame.to_excel(path := Path("log.xlsx"), index=False, startrow=rng.integers(3))
    return path, names, settle


def _thirds(frame):
    return [frame.iloc[rows] for rows in np.array_split(np.arange(len(frame)), 3)]


def _aligned(frame, path):
    path.write_text(frame.to_string(index=False), encoding="utf-8")


def _spell_times(log, names, settle, rng, with_spaces):
    times, way = log["time"], pick(rng, ["pattern"] * 4 + ["count", "offset", "two columns"])
    if way == "pattern":
        pattern = pick(rng, [each for each in TIMES if with_spaces or " " not in each])
        log["time"] = times.dt.strftime(pattern)
        settle |= {"time_format": TIMES[pattern]} if TIMES[pattern] else {}
    elif way == "count":
        log["time"] = times.dt.as_unit(pick(rng, ["s", "ms", "us", "ns"])).astype("int64")
    elif way == "offset":
        log["time"] = (times - pd.Timedelta(hours=8)).dt.strftime("%Y-%m-%dT%H:%M-08:00")
    else:
        log["time"] = times.dt.strftime("%Y-%m-%d")
        log["clock"] = times.dt.strftime(pick(rng, ["%H:%M", "%H%M%S", "%I:%M%p"]))
        names |= {"time": "Date", "clock": "Time"}


def _as_text(frame, names, settle, rng):
    separator = pick(rng, ",;\t|")
    options = {"sep": separator, "index": False, "lineterminator": pick(rng, ["\n", "\r\n"])}
    options["decimal"] = pick(rng, ".,") if separator == ";" else "."
    options["quoting"] = pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    if rng.random() < 0.2:
        text = frame.to_csv(header=False, **options)
        settle["columns"] = list(frame.columns)
    else:
        text = pick(rng, ["", "", "Exported today\n\n"]) + frame.to_csv(**options)
    encoding = pick(rng, ["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"])
    settle |= {} if encoding.startswith("utf-8") else {"encoding": encoding}
    content, path = text.encode(encoding), Path(pick(rng, ["log.csv", "log.csv.gz", "log.zip"]))
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("log.csv", content)
    else:
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path
