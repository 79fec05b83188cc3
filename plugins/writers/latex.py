import re
from itertools import groupby

import harness
from harness.report import Entry, Report, Table, notes_of, printable, tables_of

_SPELT = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, a bracket or a star would be read as an option of it.
    **{character: f"{{{character}}}" for character in "[]*"},
    "±": r"$\pm$",
    "▲": r"$^\uparrow$",
    "▼": r"$^\downarrow$",
    "\n": " ",
}


class Latex(harness.Writer):
    """Each experiment's tables for a paper, under `tables/`. They need the package booktabs."""

    name = "latex"
    writes = ("tables/{slug}.tex",)

    def files(self, report: Report, slug: str) -> harness.Files:
        tables = [_table(table, report.facts.title) for table in tables_of(report)]
        remarks = [f"% {' '.join(printable(note).split())}\n" for note in notes_of(report)]
        yield f"tables/{slug}.tex", "".join(tables + remarks)


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(str.maketrans(_SPELT)))


def _entry(entry: Entry) -> str:
    text = rf"\textbf{{{escape(entry.text)}}}" if entry.bold else escape(entry.text)
    return text + escape(entry.mark)


def _table(table: Table, title: str) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    head, rules, start = [], [], 2
    for name, members in groupby(table.columns, lambda column: column.group):
        width = len(list(members))
        head.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(name)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{escape(': '.join(filter(None, [title, table.caption])))}}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
        r"\toprule",
        *([line("", *head), " ".join(rules)] if any(each.group for each in table.columns) else []),
        line(escape(table.corner), *(escape(column.name) for column in table.columns)),
        r"\midrule",
        *(line(escape(label), *map(_entry, entries)) for label, entries in table.rows()),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
