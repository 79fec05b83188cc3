import base64
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import jinja2

import harness
from harness.report import Report, Table, file_name, notes_of, published_tables_of, tables_of
from harness_plugins.writers.figures import figures_of

PAGE_CHARACTERS = 150  # that a laptop's window holds


class Html(harness.Writer):
    """`report.html`: one page that needs nothing else, with no script and its figures inside."""

    name = "html"
    writes = ("tables/{slug}.html", "report.html")

    def files(self, report: Report, slug: str) -> harness.Files:
        yield f"tables/{slug}.html", _section(report, slug)

    def summary(
        self,
        title: str,
        notes: Sequence[str],
        titles: Mapping[str, str],
        read: Callable[[str], str],
    ) -> harness.Files:
        sections = [read(f"tables/{slug}.html") for slug in titles]
        page = _template("page.html")
        yield (
            "report.html",
            page.render(title=title, notes=notes, contents=titles.items(), sections=sections),
        )


@cache
def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("harness_plugins.writers")
    options = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return options.get_template(name)


def fragment(reports: Sequence[Report]) -> str:
    """For a notebook, which brings its own style."""
    return "".join(_section(report, file_name(report.name)) for report in reports)


def _section(report: Report, slug: str) -> str:
    return _template("section.html").render(
        title=report.facts.title,
        anchor=slug,
        tables=[panel for table in tables_of(report) for panel in table.panels(_fits)],
        published=list(published_tables_of(report)),
        notes=list(notes_of(report, failures=True)),
        figures=[(each.name, base64.b64encode(each.png).decode()) for each in figures_of(report)],
    )


def _fits(table: Table) -> bool:
    widths = (max(len(c.name), *(len(e.text) for e in c.entries)) + 4 for c in table.columns)
    return max(map(len, table.labels)) + sum(widths) <= PAGE_CHARACTERS
