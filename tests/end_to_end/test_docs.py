"""The docs' examples work, and the docs name every plugin."""

import re
import runpy
import tomllib

import pytest
from support import ROOT, run, suite, write

from harness.plugin import registry
from harness.suite.planner import make_plan
from harness.testing import check_model

PAGES = {
    path.stem: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize(
    "text", [text for page in PAGES if page != "tutorial" for text in blocks(page, "yaml")]
)
def test_each_suite_is_valid(text):
    write("paper.csv", *blocks("reproducing", "csv"))
    assert make_plan(write("s.yaml", text)).experiments


def test_the_example_plugins_conform_and_run():
    path = write("mine.py", "\n".join(blocks("plugins", "python") + blocks("training", "python")))
    with registry.including([path]) as found:
        check_model(found.load("model", "recent"))
        check_model(found.load("model", "markov"))
        for name in ("simple", "contrastive"):
            check_model(found.load("model", name), epochs=3, batch_size=512, lr=0.03)
    assert run(suite(models=["recent", "markov", "simple", "contrastive"]), plugins=[path]).passed


@pytest.mark.parametrize("page", ["reference", "api", "ledger"])
def test_a_generated_page_is_what_the_source_declares(page):
    generated = "\n".join(runpy.run_path(ROOT / f"docs/make_{page}.py")[page]())
    assert PAGES[page] == generated + "\n", "run `make docs`"


def test_the_architecture_lists_the_core_in_the_order_of_its_import_layers():
    rows = re.findall(r"^\| (`.*?) \|", PAGES["architecture"], re.MULTILINE)
    listed = [re.findall(r"`(\w+)", row) for row in rows]
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    assert listed == [layer.split(" | ") for layer in reversed(layers)]
    on_disk = {path.stem for path in (ROOT / "harness").glob("[a-z]*")} - {"py"}
    assert {name for row in listed for name in row} == on_disk


def test_the_python_example_runs(capsys):
    exec(*blocks("command-line", "python"), {})
    assert "cooccurrence" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("kind", "page"),
    [
        ("model", "models"),
        ("dataset", "datasets"),
        ("step", "datasets"),
        ("split", "protocol"),
        ("metric", "metrics"),
        ("slice", "suites"),
    ],
)
def test_every_plugin_is_named(kind, page):
    named = set(re.findall(r"`([\w-]+)(?:@k)?`", PAGES[page]))
    assert named >= {
        e.name for e in registry.current().entries(kind) if e.provider == "recsys-harness"
    }
