import math
import re
from collections.abc import Iterator, Sequence
from itertools import batched, islice

import harness
from harness.report import (
    Column,
    Entry,
    Report,
    Table,
    meaning_of_marks,
    notes_of,
    printable,
    tables_of,
)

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
_PRINTED = {"hit": "HR", "mcan-history": "MCAN-history", "roc-auc": "ROC-AUC", "gini": "Gini"}
_PRINTED |= {"fit-seconds": "Fit (s)", "score-seconds": "Score (s)", "memory": "Memory (MB)"}
# What fits the text of the class `article` in its small type: digits across, and lines down.
WIDTH, HEIGHT = 74, 42


class Latex(harness.Writer):
    """Each experiment's tables for a paper, under `tables/`. They need the package booktabs."""

    name = "latex"
    writes = ("tables/{slug}.tex",)

    def files(self, report: Report, slug: str) -> harness.Files:
        floats = [panels for table in tables_of(report) for panels in _floats(report, table)]
        label = "tab:" + re.sub(r"[^\w.-]", "-", slug, flags=re.ASCII)
        tables = [
            _float(report, panels, label + f":{number}" * (number > 1))
            for number, panels in enumerate(floats, 1)
        ]
        remarks = [f"% {' '.join(printable(note).split())}\n" for note in notes_of(report)]
        yield f"tables/{slug}.tex", "".join(tables + remarks)


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(str.maketrans(_SPELT)))


def printed(metric: str) -> str:
    """Its name as papers print it."""
    name, at, k = metric.partition("@")
    first, dash, rest = name.partition("-")
    usual = (first.upper() if len(first) <= 4 else first.capitalize()) + dash + rest
    return _PRINTED.get(name, usual) + at + k


def _floats(report: Report, table: Table) -> Iterator[tuple[Table, ...]]:
    """A table that is too wide is cut into panels, of which a float holds as many as a page."""
    panels = table.panels(lambda part: _width(part, _has_gains(report, part)) <= WIDTH)
    return batched(panels, max(HEIGHT // (len(table.labels) + 5), 1), strict=False)


def _width(table: Table, gains: bool) -> float:
    def of(column: Column) -> float:
        parts = [each.text.partition(" ± ") for each in column.entries]
        digits = max(len(mean) + 0.75 * len(spread) + bool(spread) for mean, _, spread in parts)
        return max(1.25 * len(printed(column.name)), digits + 1) + 1.8

    columns, total = iter(table.columns), 0.0
    for name, span in table.spans():
        total += max(len(name) + 1.8, sum(map(of, islice(columns, span))))
    return total + max(map(len, [*table.labels, "Gain" * gains])) + 1.8


def _leaders(column: Column) -> list[float]:
    """The two best merits, which are equal if two rows tie."""
    return sorted((e.merit for e in column.entries if not math.isnan(e.merit)), reverse=True)[:2]


def _has_gains(report: Report, table: Table) -> bool:
    return table.compares and len(report.facts.models) > 1


def _gain(report: Report, column: Column) -> str:
    leaders = _leaders(column)
    if len(leaders) < 2 or not leaders[1] or report.facts.metrics[column.name].is_cost:
        return ""
    return escape(f"{(leaders[0] - leaders[1]) / abs(leaders[1]):+.1%}")


def _entry(entry: Entry, underlined: bool) -> str:
    mean, _, spread = map(escape, entry.text.partition(" ± "))
    mean = rf"\textbf{{{mean}}}" if entry.bold else rf"\underline{{{mean}}}" if underlined else mean
    return mean + rf"{{\scriptsize$\pm${spread}}}" * bool(spread) + escape(entry.mark)


def _caption(report: Report, panels: Sequence[Table]) -> str:
    facts, table = report.facts, panels[0]
    entries = [each for panel in panels for column in panel.columns for each in column.entries]
    sentences = [": ".join(filter(None, [facts.title, table.caption])).removesuffix(".")]
    if facts.candidates != "all":
        sentences.append("Targets are ranked against sampled items")
    if any("±" in each.text for each in entries):
        sentences.append("Mean ± standard deviation over seeds and folds")
    if _has_gains(report, table):
        sentences.append("The best is in bold and the runner-up is underlined")
        sentences.append("The last row is the gain of the best over the runner-up")
    if any(each.mark for each in entries):
        sentences.append(f"▲ and ▼: significantly {meaning_of_marks(report)}")
    return escape(". ".join(sentences) + ".")


def _float(report: Report, panels: Sequence[Table], label: str) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{6pt}",
        rf"\caption{{{_caption(report, panels)}}}",
        rf"\label{{{label}}}",
        "\n\\par\\medskip\n".join(_tabular(report, panel) for panel in panels),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(report: Report, table: Table) -> str:
    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    head, rules, start = [], [], 2
    for name, width in table.spans():
        head.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(name)}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    has_gains = _has_gains(report, table)
    names = [printed(c.name) if table.compares else c.name for c in table.columns]
    seconds = [_leaders(column)[1:] * has_gains for column in table.columns]
    rows = [
        line(escape(label), *map(lambda e, s: _entry(e, e.merit in s), row, seconds, strict=True))
        for label, row in table.rows()
    ]
    if has_gains and any(gains := [_gain(report, column) for column in table.columns]):
        rows += [r"\midrule", line("Gain", *gains)]
    lines = [
        rf"\begin{{tabular}}{{l{'l' * len(table.columns)}}}",
        r"\toprule",
        *([line("", *head), " ".join(rules)] if any(each.group for each in table.columns) else []),
        line(*map(escape, [table.corner.capitalize() if table.compares else table.corner, *names])),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)
