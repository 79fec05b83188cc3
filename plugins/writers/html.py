import base64
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import groupby

import jinja2

import harness
from harness.report import Report, Table, notes_of, published_tables_of, tables_of
from harness_plugins.writers.figures import figures_of


class Html(harness.Writer):
    """`report.html`: one page that needs nothing else, with no script and its figures inside."""

    name = "html"
    writes = ("tables/{slug}.html", "report.html")

    def files(self, report: Report, slug: str) -> harness.Files:
        section = _template("section.html").render(
            title=report.facts.title,
            anchor=slug,
            tables=list(tables_of(report)),
            published=list(published_tables_of(report)),
            spans=_spans,
            notes=list(notes_of(report, failures=True)),
            figures=[base64.b64encode(figure).decode() for figure in figures_of(report)],
        )
        yield f"tables/{slug}.html", section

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


def _spans(table: Table) -> list[tuple[str, int]]:
    groups = groupby(table.columns, lambda column: column.group)
    return [(name, len(list(members))) for name, members in groups]
