"""The output folder. An experiment replaces its own rows there, and leaves the others'."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pydantic

from harness.analysis.published import published_rows
from harness.analysis.report import Report
from harness.analysis.statistics import statistics_rows
from harness.base import csvfile
from harness.base.errors import InputError
from harness.base.files import check_format, file_name, write
from harness.data.result import CURVES, RESULTS, TIMINGS, CellName, Facts, Failure, Result
from harness.plugin.writer import Files, Writer

FORMAT = 1
_LABELS = ["experiment", "dataset", "model", "slice", "metric"]


@cache
def _facts() -> pydantic.TypeAdapter[Facts]:
    return pydantic.TypeAdapter(Facts)


class Folder:
    def __init__(
        self, path: Path, suite: str, title: str, order: Sequence[str], writers: Sequence[Writer]
    ) -> None:
        """`order` names the suite's experiments."""
        self.path, self.suite, self.title, self.order, self.writers = (
            path,
            suite,
            title,
            order,
            writers,
        )
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write results to {path}: {error.strerror}") from error
        _records(path)  # to refuse now, and not after training

    def add(self, report: Report) -> None:
        name, slug = report.name, file_name(report.name)
        for writer in self.writers:
            self._write(writer.files(report, slug))
        self._write([(f"queries/{slug}.parquet", report.queries.to_parquet())])
        record = _facts().dump_python(
            report.facts, mode="json", by_alias=True, exclude_defaults=True
        )
        records = _records(self.path) | {name: record}
        # Those that the suite no longer has go last. They are never deleted.
        order = [each for each in dict.fromkeys([*self.order, *records]) if each in records]
        entries = [data["entry"] for each in order for data in records[each]["datasets"].values()]
        self._merge("results.csv", report.results, name, order)
        self._merge("timings.csv", report.timings, name, order)
        self._merge("curves.csv", report.curves, name, order)
        self._merge("statistics.csv", statistics_rows(name, report.estimates), name, order)
        self._merge("published.csv", published_rows(name, report.comparisons), name, order)
        self._merge("datasets.csv", report.datasets, None, entries)
        experiments = {each: records[each] for each in order}
        manifest = {"format": FORMAT, "suite": self.suite, "experiments": experiments}
        self._write([("manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")])
        titles = {file_name(each): records[each]["title"] for each in order}
        for writer in self.writers:
            self._write(writer.summary(self.title, titles, lambda file: _text(self.path / file)))

    def _merge(self, name: str, new: pd.DataFrame, owner: str | None, order: list[str]) -> None:
        """Replace the rows whose first column is `owner`, or occurs in the new rows."""
        columns, rows = list(new.columns), list(map(list, new.itertuples(index=False)))
        replaced = {owner, *(row[0] for row in rows)}
        rows += [
            row for _, row in csvfile.read(self.path / name, columns) if row[0] not in replaced
        ]
        place = {key: number for number, key in enumerate(dict.fromkeys(order))}
        rows.sort(key=lambda row: place.get(row[0], len(place)))
        csvfile.write(self.path / name, columns, rows)

    def _write(self, files: Files) -> None:
        for name, content in files:
            write(self.path / name, content)


def read_results(path: Path) -> list[Result]:
    """Each experiment in an output folder, as the engine handed it on."""
    files = {"results.csv": RESULTS, "timings.csv": TIMINGS, "curves.csv": CURVES}
    tables, found = [_table(path / name, columns) for name, columns in files.items()], []
    for name, record in _records(path).items():
        facts = _facts().validate_python(record)
        results, timings, curves = (
            t[t["experiment"] == name].reset_index(drop=True) for t in tables
        )
        queries = pd.read_parquet(path / f"queries/{file_name(name)}.parquet")
        failures = {
            CellName(name, cell.dataset, cell.model, cell.seed, cell.fold): Failure(cell.error)
            for cell in facts.cells
            if cell.error
        }
        found.append(Result(name, facts, results, timings, curves, queries, failures))
    return found


def _table(path: Path, columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame([row for _, row in csvfile.read(path, columns)], columns=columns)
    for name in table.columns.difference(_LABELS):
        table[name] = [json.loads(text.lower() or "NaN") for text in table[name]]
    return table


def _records(path: Path) -> dict[str, Any]:
    if not (written := _text(path / "manifest.json")):
        return {}
    try:
        manifest = json.loads(written)
        check_format(path, manifest["format"], FORMAT)
        return dict(manifest["experiments"])
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path / 'manifest.json'} is not harness's; choose another --out"
        ) from None


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig") if path.exists() else ""
