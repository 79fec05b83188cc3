"""`pytest --harness SUITE` makes a test of each of a suite's expectations.

pytest loads this in every project that has harness installed, so it imports nothing until asked.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from harness.api.runner import Outcome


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

        from harness.api import runner
        from harness.base.errors import HarnessError
        from harness.plugin import registry
        from harness.suite.planner import make_plan

        plugins = list(map(Path, self.config.getoption("harness_plugin")))
        try:
            with registry.including(plugins):
                plan = make_plan(self.name)
        except HarnessError as error:
            raise pytest.UsageError(str(error)) from None
        for name, experiment in plan.experiments.items():
            outcome = cache(partial(runner.run, self.name, only=name, plugins=plugins, check=True))
            yield SuiteTest.from_parent(self, name=f"{name}::runs-as-pinned", outcome=outcome)
            for number, each in enumerate(experiment.expect):
                label = f"{name}::{number + 1}-{each.model}-{each.metric}"
                yield SuiteTest.from_parent(self, name=label, outcome=outcome, expectation=number)


class SuiteTest(pytest.Item):
    def __init__(
        self, *, outcome: Callable[[], "Outcome"], expectation: int | None = None, **node: Any
    ) -> None:
        super().__init__(**node)
        self.outcome, self.expectation = outcome, expectation

    def runtest(self) -> None:
        outcome = self.outcome()
        faults = [
            v.text for v in outcome.verdicts if v.expectation == self.expectation and not v.met
        ]
        if self.expectation is None:
            faults += [f"{cell} failed: {why.message}" for cell, why in outcome.failures.items()]
            faults += [f"skipped {name}: {why}" for name, why in outcome.skipped.items()]
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path, None, self.name
