"""The docs' examples work, and the docs name every plugin."""

import re
import runpy
from pathlib import Path

import pytest
from support import run, suite, write

from harness import registry
from harness.suite.planner import make_plan
from harness.testing import check_model

ROOT = Path(__file__).parent.parent
PAGES = {
    path.stem: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize("text", [text for page in PAGES for text in blocks(page, "yaml")])
def test_each_suite_is_valid(text):
    assert make_plan(write("s.yaml", text)).experiments


def test_the_example_plugins_conform_and_run():
    path = write("mine.py", "\n".join(blocks("plugins", "python")))
    with registry.including([path]) as found:
        check_model(found.load("model", "recent"))
        check_model(found.load("model", "simple"), epochs=3)
    assert run(suite(models=["recent", "simple"]), plugins=[path]).passed


def test_the_reference_is_what_the_plugins_declare():
    generated = "\n".join(runpy.run_path(ROOT / "docs/make_reference.py")["reference"]())
    assert PAGES["reference"] == generated + "\n", "run `make docs`"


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
    ],
)
def test_every_plugin_is_named(kind, page):
    named = set(re.findall(r"`([\w-]+)(?:@k)?`", PAGES[page]))
    assert named >= {
        e.name for e in registry.current().entries(kind) if e.provider == "recsys-harness"
    }
