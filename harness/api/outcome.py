"""What a run found, as it ends or from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import pandas as pd

from harness.analysis.expect import Verdict
from harness.analysis.report import Report
from harness.base.errors import InputError
from harness.data.result import CellName, Failure, Result
from harness.plugin import registry
from harness.protocol.rules import Exclude, Rules, Sampling
from harness.report.folder import frames_of
from harness.report.stored import MANIFEST, TABLES, read_manifest, read_results, read_table


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What a run found. The tables have the columns of the CSV files. A notebook shows it."""

    results: pd.DataFrame
    timings: pd.DataFrame
    curves: pd.DataFrame
    trials: pd.DataFrame
    datasets: pd.DataFrame
    statistics: pd.DataFrame
    published: pd.DataFrame
    reports: list[Report]  # of each experiment
    failures: dict[CellName, Failure]
    skipped: dict[str, str]  # each dataset that could not be had, and how to get it
    out: Path
    # Of `expect` and `require`, and with `check` of the baseline. A folder does not keep them.
    verdicts: list[Verdict] = field(default_factory=list)
    unpinned: list[str] = field(default_factory=list)  # with `check`, what the baseline lacks
    pinned: Path | None = None  # the baseline, if this run wrote it

    @property
    def passed(self) -> bool:
        """Whether everything ran, and every verdict is met."""
        return not self.failures and not self.skipped and all(v.met for v in self.verdicts)

    def __repr__(self) -> str:
        return str(registry.current().load("command", "as-text")(self.reports))

    def _repr_html_(self) -> str:
        return str(registry.current().load("command", "as-html")(self.reports))


def tables_of(reports: Sequence[Report]) -> dict[str, pd.DataFrame]:
    frames, tables = list(map(frames_of, reports)), {}
    for name, columns in TABLES.items():
        filled = [each[name] for each in frames if len(each[name])]
        table = pd.concat(filled) if filled else pd.DataFrame(columns=columns)
        tables[name] = table.drop_duplicates().reset_index(drop=True)
    return tables


def read(folder: str | Path) -> Outcome:
    """The outcome of the runs that wrote an output folder. It needs no suite, data or cache."""
    path = Path(folder)
    reports = list(map(Report.of, past_results(path)))
    skipped = {name: "it could not be had" for each in reports for name in each.facts.skipped}
    return Outcome(
        **{name: read_table(path, name) for name in TABLES},  # type: ignore[arg-type]
        reports=reports,
        failures={name: why for each in reports for name, why in each.failures.items()},
        skipped=skipped | read_manifest(path).get("skipped", {}),
        out=path,
    )


def past_results(path: Path) -> list[Result]:
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not an output folder: it has no {MANIFEST}")
    return list(map(_with_protocol, read_results(path)))


def _with_protocol(result: Result) -> Result:
    """The first manifests gave the rules, but not in words."""
    if (facts := result.facts).protocol:
        return result
    sampling = None if facts.candidates == "all" else Sampling(**facts.candidates)
    rules = Rules(facts.task, cast(Exclude, facts.exclude), sampling, facts.relevant)
    return replace(result, facts=replace(facts, protocol=str(rules)))
