"""The report as one page that needs nothing else: no script, and its figures inside it."""

import base64
from collections.abc import Sequence
from functools import cache
from itertools import groupby

import jinja2

from harness.judge.report import Report
from harness.report.notes import notes
from harness.report.tables import Table, published_tables, tables


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("harness.report")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def section(report: Report, anchor: str, figures: Sequence[bytes]) -> str:
    def spans(table: Table) -> list[tuple[str, int]]:
        groups = groupby(table.columns, lambda column: column.group)
        return [(name, len(list(members))) for name, members in groups]

    return (
        _templates()
        .get_template("section.html")
        .render(
            title=report.staged.experiment.title,
            anchor=anchor,
            tables=list(tables(report)),
            published=list(published_tables(report)),
            spans=spans,
            notes=list(notes(report, failures=True)),
            figures=[base64.b64encode(figure).decode() for figure in figures],
        )
    )


def page(title: str, contents: Sequence[tuple[str, str]], sections: Sequence[str]) -> str:
    """`contents` holds the anchor and title of each section."""
    return (
        _templates()
        .get_template("page.html")
        .render(title=title, contents=contents, sections=sections)
    )
