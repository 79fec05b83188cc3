"""The output folder. An experiment replaces its own rows there, and leaves the others'."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from harness import csvfile
from harness.archive import atomic_write, file_name
from harness.errors import InputError
from harness.judge.report import Report
from harness.judge.statistics import statistics_rows
from harness.measure import Measured
from harness.report import figures, html, latex, text, trec
from harness.report.manifest import record_of
from harness.suite.plan import Plan

FORMAT = 1
DATASETS = ["dataset", "step", "users", "items", "events", "sessions"]


def dataset_rows(measured: Measured) -> pd.DataFrame:
    counts = {data.data.entry: data.prepared.counts for data in measured.staged.datasets}
    rows = [{"dataset": entry, **row} for entry in counts for row in counts[entry]]
    return pd.DataFrame(rows, columns=DATASETS)


class Folder:
    def __init__(self, path: Path, plan: Plan, *, trec_files: bool = False) -> None:
        self.path, self.plan, self.trec_files = path, plan, trec_files
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write results to {path}: {error.strerror}") from error
        self._read_manifest()  # to refuse now, and not after training

    def add(self, report: Report) -> None:
        name = report.staged.experiment.name
        self._write_own_files(report, file_name(name))
        records = self._read_manifest() | {name: record_of(report)}
        # Those that the suite no longer has go last. They are never deleted.
        order = [
            each for each in dict.fromkeys([*self.plan.experiments, *records]) if each in records
        ]
        entries = [data["entry"] for each in order for data in records[each]["datasets"].values()]
        self._merge("results.csv", report.results, name, order)
        self._merge("timings.csv", report.timings, name, order)
        self._merge("statistics.csv", statistics_rows(name, report.estimates), name, order)
        self._merge("datasets.csv", dataset_rows(report), None, entries)
        manifest = {
            "format": FORMAT,
            "suite": self.plan.name,
            "experiments": {n: records[n] for n in order},
        }
        self._write("manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")

        def sections(suffix: str) -> list[str]:
            return [self._read(f"tables/{file_name(each)}.{suffix}") for each in order]

        title = self.plan.title
        contents = [(file_name(each), records[each]["title"]) for each in order]
        self._write("report.md", "\n".join([f"# {text.escape_markdown(title)}\n", *sections("md")]))
        self._write("report.html", html.page(title, contents, sections("html")))

    def _write_own_files(self, report: Report, slug: str) -> None:
        markdown = text.markdown(report)
        drawn = [figures.draw(report, axis) for axis in report.staged.experiment.figures]
        for number, figure in enumerate(drawn, 1):
            name = f"figures/{slug}{f'+{number}' if number > 1 else ''}.png"
            self._write(name, figure)
            markdown += f"\n![figure]({name})\n"
        self._write(f"tables/{slug}.md", markdown)
        self._write(f"tables/{slug}.tex", latex.latex(report))
        self._write(f"tables/{slug}.html", html.section(report, slug, drawn))
        self._write(f"queries/{slug}.parquet", report.queries.to_parquet())
        if self.trec_files:
            trec.export(report.staged, self.path / "trec" / slug)

    def _read_manifest(self) -> dict[str, Any]:
        if not (written := self._read("manifest.json")):
            return {}
        try:
            manifest = json.loads(written)
            newer, records = manifest["format"] > FORMAT, dict(manifest["experiments"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path / 'manifest.json'} is not harness's; choose another --out"
            ) from None
        if newer:
            raise InputError(f"{self.path} was written by a newer harness; choose another --out")
        return records

    def _merge(self, name: str, new: pd.DataFrame, owner: str | None, order: list[str]) -> None:
        """Replace the rows whose first column is `owner`, or occurs in the new rows."""
        columns, rows = list(new.columns), list(map(list, new.itertuples(index=False)))
        replaced = {owner, *(row[0] for row in rows)}
        rows += [
            row for _, row in csvfile.read(self.path / name, columns) if row[0] not in replaced
        ]
        place = {key: number for number, key in enumerate(dict.fromkeys(order))}
        csvfile.write(
            self.path / name, columns, sorted(rows, key=lambda row: place.get(row[0], len(place)))
        )

    def _read(self, name: str) -> str:
        return (self.path / name).read_text("utf-8-sig") if (self.path / name).exists() else ""

    def _write(self, name: str, content: str | bytes) -> None:
        with atomic_write(self.path / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
