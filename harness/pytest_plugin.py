"""`pytest --harness SUITE` makes a test of each of a suite's expectations.

pytest loads this in every project that has harness installed, so it imports nothing until asked.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from harness.api.outcome import Outcome


def pytest_addoption(parser: pytest.Parser) -> None:
    add = partial(parser.getgroup("harness").addoption, action="append", default=[])
    add("--harness", metavar="SUITE", help="hold a suite to its expectations and its baseline")
    add("--harness-plugin", metavar="FILE.py", help="use this file's harness plugins too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    for suite in session.config.getoption("harness"):
        parent = SuiteTests.from_parent(session, name=suite, nodeid=suite)
        items.extend(parent.collect())


class SuiteTests(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        from pathlib import Path

        from harness.base.errors import HarnessError
        from harness.plugin import registry
        from harness.suite.planner import make_plan

        plugins = list(map(Path, self.config.getoption("harness_plugin")))
        try:
            with registry.including(plugins):
                plan = make_plan(self.name)
        except HarnessError as error:
            raise pytest.UsageError(str(error)) from None
        self.plugins = plugins
        for name, experiment in plan.experiments.items():
            tests: dict[str, int | None] = {"runs-as-pinned": None}
            tests |= {
                f"{n + 1}-{each.model}-{each.metric}": n for n, each in enumerate(experiment.expect)
            }
            for label, number in tests.items():
                yield SuiteTest.from_parent(
                    self, name=f"{name}::{label}", experiment=name, expectation=number
                )
        self.experiments = set(plan.experiments)

    @cached_property
    def outcome(self) -> Outcome:
        """One run of the selected experiments, so that their tests are corrected together."""
        from harness.api import runner

        own = [item for item in self.session.items if item.parent is self]
        only = [item.experiment for item in own if isinstance(item, SuiteTest)]
        return runner.run(self.name, only=only, plugins=self.plugins, check=True)


class SuiteTest(pytest.Item):
    parent: SuiteTests

    def __init__(self, *, experiment: str, expectation: int | None, **node: Any) -> None:
        super().__init__(**node)
        self.experiment, self.expectation = experiment, expectation

    def runtest(self) -> None:
        outcome, name = self.parent.outcome, self.experiment
        # The pins of an experiment that is gone count against all that remain.
        others = self.parent.experiments - {name}
        unmet = [
            each for each in outcome.verdicts if not each.met and each.experiment not in others
        ]
        faults = [each.text for each in unmet if each.expectation == self.expectation]
        if self.expectation is None:
            failures = (each for each in outcome.failures.items() if each[0].experiment == name)
            faults += [f"{cell} failed: {why.message}" for cell, why in failures]
            faults += [f"skipped {dataset}: {why}" for dataset, why in outcome.skipped.items()]
            unpinned = [f"no pin: {row}" for row in outcome.unpinned if row.startswith(f"{name}: ")]
            if not any(each.experiment == name for each in outcome.verdicts):
                faults += unpinned  # nothing at all holds this experiment
            for line in unpinned:
                self.warn(pytest.PytestWarning(line))
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
