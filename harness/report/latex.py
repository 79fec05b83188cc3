"""Tables for a paper. They need the package booktabs."""

import re
from itertools import groupby

from harness.errors import printable
from harness.judge.report import Report
from harness.report.notes import notes
from harness.report.tables import Entry, Table, tables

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


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(str.maketrans(_SPELT)))


def latex(report: Report) -> str:
    title = report.staged.experiment.title
    remarks = "".join(f"% {' '.join(printable(note).split())}\n" for note in notes(report))
    return "".join(_table(table, title) for table in tables(report)) + remarks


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
