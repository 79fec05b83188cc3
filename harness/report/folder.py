"""The output folder. An experiment replaces its own rows and files there, and leaves the rest."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from harness.analysis.published import published_rows
from harness.analysis.report import Report
from harness.analysis.statistics import statistics_rows
from harness.base import csvfile
from harness.base.errors import printable
from harness.base.files import file_name, write
from harness.data.result import Facts
from harness.plugin.writer import Writer
from harness.report.owned import SHARED, Owned, Owner
from harness.report.stored import FORMAT, MANIFEST, TABLES, facts_in, read_manifest, record_of

Records = dict[str, Any]  # each experiment's entry in the manifest
_QUERIES = "queries/{slug}.parquet"
# A folder may have no list of its files: it is of the first release, or was copied without it.
_USUAL = [MANIFEST, "report.md", "report.html", *(f"{name}.csv" for name in TABLES)]
_USUAL_OF_EACH = [_QUERIES, *(f"tables/{{slug}}.{end}" for end in ("md", "html", "tex"))]
_USUAL_OF_EACH += ["figures/{slug}.png", "figures/{slug}+*.png", "figures/{slug}+*.pdf"]
_USUAL_OF_EACH += ["trec/{slug}/*/fold*/qrels.txt", "trec/{slug}/*/fold*/*.seed*.run"]


def frames_of(report: Report) -> dict[str, pd.DataFrame]:
    """An experiment's rows of each CSV file."""
    derived = {
        "statistics": statistics_rows(report.name, report.estimates),
        "published": published_rows(report.name, report.comparisons),
    }
    return {name: derived[name] if name in derived else getattr(report, name) for name in TABLES}


@dataclass
class Folder:
    path: Path
    suite: str
    source: Path | None  # the suite's file
    title: str
    order: Sequence[str]  # the suite's experiments
    writers: Sequence[Writer]
    skipped: Mapping[str, str] = field(default_factory=dict)  # experiments of this run, and why

    def __post_init__(self) -> None:
        self.owned = Owned(self.path, "results", self.suite, self.source, self._unlisted)

    def check(self, experiments: Sequence[str]) -> None:
        """Refuse now, and not after training, if writing these would lose anything."""
        patterns = [MANIFEST, _QUERIES, *(f"{name}.csv" for name in TABLES)]
        patterns += [pattern for writer in self.writers for pattern in writer.writes]
        for name in experiments:
            self.owned.check(name, [each.format(slug=file_name(name)) for each in patterns])
        read_manifest(self.path)
        for name, columns in TABLES.items():
            csvfile.read(self.path / f"{name}.csv", columns)

    def retire(self, has_other_data: Callable[[str, Facts], bool]) -> None:
        """Move the experiments that the suite no longer gives into `stale/`."""
        with self.owned.locked():
            for name, record in read_manifest(self.path)["experiments"].items():
                if self.owned.is_anothers(name):
                    continue
                if name not in self.order:
                    self._retire(name, record, "is no longer in the suite")
                elif has_other_data(name, facts_in(record)):
                    self._retire(name, record, "was run on other data")

    def add(self, report: Report) -> None:
        with self.owned.locked():
            self.owned.replace(report.name, self._files(report))
            self._update(report.name, record_of(report.facts), frames_of(report))

    def _files(self, report: Report) -> Iterator[tuple[str, str | bytes]]:
        slug = file_name(report.name)
        for writer in self.writers:
            yield from writer.files(report, slug)
        yield _QUERIES.format(slug=slug), report.queries.to_parquet()

    def _retire(self, name: str, record: Any, why: str) -> None:
        (self.path / "stale").mkdir(exist_ok=True)
        to = Path(tempfile.mkdtemp(prefix=f"{file_name(name)}-", dir=self.path / "stale"))
        to.chmod(to.parent.stat().st_mode)
        write(to / MANIFEST, self._manifest({name: record}, {}))
        for table, columns in TABLES.items():
            keys = _entries({name: record}) if table == "datasets" else [name]
            csvfile.write(
                to / f"{table}.csv", columns, [r for r in self._rows(table) if r[0] in keys]
            )
        self.owned.move(name, to)
        self._update(name, None, {})
        logging.getLogger("harness").warning(printable(f"'{name}' {why}: its results are in {to}"))

    def _update(self, name: str, record: Any, frames: Mapping[str, pd.DataFrame]) -> None:
        """Rewrite the files that all experiments share, with this one's new record or none."""
        manifest = read_manifest(self.path)
        found = manifest["experiments"] | {name: record}
        records = {each: found[each] for each in [*self.order, *found] if found.get(each)}
        reasons = manifest.get("skipped", {}) | dict(self.skipped)
        skipped = {e: reasons[e] for e in self.order if e in reasons and e not in records}
        for table, columns in TABLES.items():
            new = list(map(list, frames[table].itertuples(index=False))) if frames else []
            keys = _entries(records) if table == "datasets" else list(records)
            replaced = {row[0] for row in new} if table == "datasets" else {name}
            rows = new + [r for r in self._rows(table) if r[0] in keys and r[0] not in replaced]
            rows = _in_order(rows, keys)
            self.owned.add(SHARED, f"{table}.csv", csvfile.text(columns, rows))
        self.owned.add(SHARED, MANIFEST, self._manifest(records, skipped))
        titles = {file_name(each): records[each]["title"] for each in records}
        notes = _skipped_notes(skipped)
        for writer in self.writers:
            for file, content in writer.summary(self.title, notes, titles, self._text):
                self.owned.add(SHARED, file, content)

    def _rows(self, table: str) -> list[list[str]]:
        return [row for _, row in csvfile.read(self.path / f"{table}.csv", TABLES[table])]

    def _text(self, file: str) -> str:
        return (self.path / file).read_text("utf-8-sig") if (self.path / file).exists() else ""

    def _manifest(self, records: Records, skipped: Mapping[str, str]) -> str:
        manifest = {"format": FORMAT, "suite": self.suite, "experiments": records}
        manifest |= {"skipped": skipped} if skipped else {}
        return json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"

    def _unlisted(self) -> dict[str, Owner]:
        manifest = read_manifest(self.path)
        patterns = dict.fromkeys(manifest["experiments"], _USUAL_OF_EACH)
        owners = {}
        for name, own in (patterns | {SHARED: _USUAL}).items() if patterns else ():
            paths = (p for each in own for p in self.path.glob(each.format(slug=file_name(name))))
            files = [path.relative_to(self.path).as_posix() for path in paths]
            owners[name] = Owner(manifest.get("suite", ""), None, files)
        return owners


def _entries(records: Records) -> list[str]:
    entries = (data["entry"] for each in records.values() for data in each["datasets"].values())
    return list(dict.fromkeys(entries))


def _skipped_notes(skipped: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Skipped {', '.join(names)}: {reason}" for reason, names in by_reason.items()]


def _in_order(rows: list[list[Any]], keys: Sequence[str]) -> list[list[Any]]:
    place = {key: number for number, key in enumerate(keys)}
    return sorted(rows, key=lambda row: place[row[0]])
