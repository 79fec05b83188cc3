"""`pin` and `check`, each of which may need more seeds than the suite has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.analysis import regression
from harness.analysis.baseline import PLACE, Pin, pins_of, read_pins, write_pins
from harness.analysis.expect import Verdict
from harness.api.workspace import Workspace
from harness.base import csvfile
from harness.base.errors import InputError
from harness.data.result import CellName, Failure, Result
from harness.engine.jobs import ExperimentJobs
from harness.report.folder import Folder

Finished = Sequence[tuple[ExperimentJobs, Result]]


@dataclass
class Gates:
    work: Workspace
    chosen: list[str]  # the experiments of this run
    pins: list[Pin] = field(default_factory=list)
    failures: dict[CellName, Failure] = field(default_factory=dict)  # of the further seeds

    def read(self, *, check: bool, pin: bool) -> None:
        """Before any training, so that a damaged baseline costs none."""
        plan = self.work.plan
        if pin and not plan.baseline:
            raise InputError("only a suite that is a file can be pinned")
        if pin and plan.baseline and csvfile.header(plan.baseline)[: len(PLACE)] not in ([], PLACE):
            raise InputError(f"{plan.baseline} is not a baseline, and would be replaced; move it")
        keeps_some = pin and len(self.chosen) < len(plan.experiments)
        held_to = plan.baseline if plan.baseline and plan.baseline.exists() else plan.held_to
        if (check or keeps_some) and held_to and held_to.exists():
            self.pins = read_pins(held_to)

    def pin(self, finished: Finished, folder: Folder) -> Path | None:
        plan, pins = self.work.plan, list[Pin]()
        for planned, result in finished:
            found = self._pins(planned, result, regression.seeds_to_pin(result))
            pins += regression.with_spreads(found, result)
        if self.failures or not pins or not plan.baseline:
            return None
        order = list(plan.experiments)
        with folder.owned.locked():  # another run may have pinned other experiments meanwhile
            self.read(check=False, pin=True)
            pins += [p for p in self.pins if p.experiment in plan.experiments.keys() - self.chosen]
            write_pins(plan.baseline, sorted(pins, key=lambda pin: order.index(pin.experiment)))
        return plan.baseline

    def check(self, finished: Finished, *, expects: bool) -> tuple[list[Verdict], list[str]]:
        """The verdicts, and the results with no pin. `expects` is whether the suite tests any."""
        plan, results = self.work.plan, {result.name: result for _, result in finished}
        others = plan.experiments.keys() - self.chosen
        pins = [pin for pin in self.pins if pin.experiment not in others]
        found = [pin for _, result in finished for pin in pins_of(result)]
        pairs = regression.pairs_of(pins, found, results)
        wanted = {name: regression.seeds_to_check(pairs, name) for name in results}
        if any(seeds for each in wanted.values() for seeds in each.values()):
            found = [p for each, r in finished for p in self._pins(each, r, wanted[r.name])]
            pairs = regression.pairs_of(pins, found, results)
        verdicts = list(regression.hold_to(pins, pairs, str(plan.held_to)))

        pinned = {pin.place for pin in pins}
        if not pins and not expects:
            why = "there is nothing to hold the results to: run 'harness pin', or add 'expect'"
            verdicts += [Verdict(False, f"{name}: {why}", name) for name in self.chosen]
        # A file of format 1 does not say how long it is.
        elif pins and found and self.pins[-1].within is not None and found[-1].place not in pinned:
            why = "its last results have no pin, so it may be cut short; pin again"
            verdicts.append(Verdict(False, f"{plan.held_to}: {why}", found[-1].experiment))
        return verdicts, _named([pin for pin in found if pin.place not in pinned])

    def _pins(self, planned: ExperimentJobs, result: Result, seeds: regression.Seeds) -> list[Pin]:
        further = list(self.work.builder.with_seeds(planned, seeds))
        more = list(self.work.scheduler.measure(further)) if further else []
        self.failures |= {name: why for each in more for name, why in each.failures.items()}
        return list(pins_of(result, more))


def _named(pins: Sequence[Pin]) -> list[str]:
    rows: dict[str, list[str]] = {}
    for pin in pins:
        metric = pin.metric if pin.slice == "all" else f"{pin.metric} ({pin.slice})"
        rows.setdefault(f"{pin.experiment}: {pin.model} on {pin.dataset}", []).append(metric)
    return [f"{row}: {', '.join(metrics)}" for row, metrics in rows.items()]
