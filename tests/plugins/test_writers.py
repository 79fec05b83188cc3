"""The report in a real browser, and the tables in real LaTeX."""

import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest
from support import run, suite, write

LABELS = [
    "<script>document.title='ran'</script>",
    "=1+1",
    "50%_a&b",
    "a|b",
    "[red]",
    r"\input{x}",
    "*$x^2$~#",
    "a--b",
]


@pytest.fixture
def out():
    rows = [{"use": "top", "label": label} for label in LABELS]
    write("p.csv", "dataset,model,setting,metric,value\ntoy,<b>Rival</b> & co,,auc,0.5\n")
    published = [{"source": "<i>P</i> 100%", "file": "p.csv"}]
    written = suite(
        models=[*rows, "cooccurrence"], title="<img src=x> 5%", figure="model", published=published
    )
    return run(written | {"title": "</title>A & B"}).out.resolve()


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("chromium")
def test_the_page_stands_alone_in_a_browser_and_users_text_stays_text(out, tmp_path):
    page = Path(shutil.copy(out / "report.html", tmp_path / "alone.html"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    command.append("--host-resolver-rules=MAP * ~NOTFOUND")
    dom = subprocess.run(
        [*command, page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout

    assert unescape(re.search("<title>(.*)</title>", dom)[1]) == "</title>A & B"
    headings = [unescape(text) for text in re.findall("<tr><th>([^<]*)</th>", dom)]
    assert set(headings) >= {*LABELS, "<b>Rival</b> & co (reported)"}
    assert "<script" not in dom
    assert [source[:22] for source in re.findall('<img[^>]* src="([^"]*)"', dom)] == [
        "data:image/png;base64,"
    ]


@needs("pdflatex")
@needs("pdftotext")
def test_the_latex_compiles_and_users_text_stays_text(out):
    shutil.copy(out / "tables/main.tex", "table.tex")
    write(
        "paper.tex",
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], capture_output=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.run(
        ["pdftotext", "-layout", "paper.pdf", "-"], capture_output=True, text=True
    ).stdout
    assert all(
        label in text
        for label in ["<script>", "=1+1", "a&b", "a|b", "[red]", r"\input{x}", "a--b", "5%"]
    )


@needs("pdflatex")
def test_wide_and_sliced_tables_fit_the_page_and_are_ready_for_a_paper():
    metrics = ["recall@5", "hit@10", "ndcg@10", "mrr", "auc", "parameters"]
    rows, slices = ["cooccurrence", "top", "random"], ["repeat", "popularity"]
    outcome = run(suite(models=rows, metrics=metrics, slices=slices, seeds=[0, 1, 2]))
    text = (outcome.out / "tables/main.tex").read_text()
    first, second = outcome.results.query("metric == 'auc' and slice == 'all'")["value"][::3][:2]
    assert rf"\underline{{{second:.4f}}}" in text
    assert f"{round(first, 4) / round(second, 4) - 1:+.1%}".replace("%", r"\%") in text
    assert all(words in text for words in ("HR@10", "NDCG@10", "significantly better or worse"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("paper.tex", preamble + text + r"\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, input=b""
    )
    assert done.returncode == 0
    assert not re.search(b"Overfull|too large", done.stdout)
    assert r"\newlabel{tab:main}" in Path("paper.aux").read_text()
