import re
from collections.abc import Callable, Mapping, Sequence

import harness
from harness.report import (
    Report,
    Table,
    notes_of,
    printable,
    published_tables_of,
    tables_of,
)
from harness_plugins.writers.figures import figures_of
from harness_plugins.writers.text import as_text


class Markdown(harness.Writer):
    """`report.md`, and each experiment's part of it under `tables/`."""

    name = "markdown"
    writes = ("tables/{slug}.md", "report.md")

    def files(self, report: Report, slug: str) -> harness.Files:
        blocks = [
            f"## {escape(report.heading)}",
            *map(_table, tables_of(report)),
            "\n".join(f"- {escape(note)}" for note in notes_of(report, failures=True)),
            *map(_table, published_tables_of(report)),
            *(f"![{escape(each.name)}]({each.path(slug, 'png')})" for each in figures_of(report)),
        ]
        yield f"tables/{slug}.md", "\n\n".join(blocks) + "\n"

    def summary(
        self,
        title: str,
        notes: Sequence[str],
        titles: Mapping[str, str],
        read: Callable[[str], str],
    ) -> harness.Files:
        sections = [read(f"tables/{slug}.md") for slug in titles]
        yield (
            "report.md",
            "\n".join([f"# {escape(title)}\n", *(f"{escape(n)}\n" for n in notes), *sections]),
        )


def escape(text: str) -> str:
    text = re.sub(r"[\\`*|~$#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace("\n", " ")


def _table(table: Table) -> str:
    grouped = len({column.group for column in table.columns}) > 1
    names = [f"{c.group} {c.name}" if grouped else c.name for c in table.columns]
    headers = [escape(name) for name in (table.corner, *names)]
    text = as_text(table, headers, escape, "**{}**".format, "pipe")
    caption = table.caption or ("" if grouped else table.columns[0].group)
    return f"### {escape(caption)}\n\n{text}" if caption else text
