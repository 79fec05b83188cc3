"""harness replaces only what it wrote, and leaves nothing stale unmarked."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import COMMAND, cli, run, suite, write

import harness

LOG = "user,item,date\n" + "".join(
    f"u{user},i{(user * day) % 7},2024-01-0{day}\n" for user in range(12) for day in range(1, 6)
)


def suite_file(path="s.yaml", names=("main",), **experiment):
    data = {"use": "table", "with": {"path": str(Path("log.csv").resolve())}, "split": "last-item"}
    written = suite(data, task="next-item", exclude="none", **experiment)
    written["experiments"] = dict.fromkeys(names, written["experiments"]["main"])
    return write(path, yaml.safe_dump(written))


@pytest.fixture(autouse=True)
def log(isolated):
    return write("log.csv", LOG)


@pytest.mark.parametrize(
    "name", ["report.md", "report.html", "results.csv", "tables/main.tex", "figures/main+x.pdf"]
)
def test_a_users_file_is_kept_and_the_run_is_refused_before_any_work(name):
    write(name, "mine")
    with pytest.raises(harness.InputError, match="was not written by harness"):
        run(suite_file(), out=".")
    assert Path(name).read_text() == "mine"
    assert not Path("cache").exists()


def test_other_files_in_the_folder_stay():
    write("tables/notes.tex", "mine")
    for _ in range(2):
        assert run(suite_file(), out=".").passed
    assert Path("tables/notes.tex").read_text() == "mine"


def test_a_folder_that_was_copied_without_its_hidden_files_is_still_ours():
    out = run(suite_file(figure="model")).out
    (out / ".harness-results.json").unlink()
    assert run("s.yaml").passed


def test_a_suite_of_the_same_name_does_not_replace_anothers_results():
    run(suite_file("a/s.yaml"))
    with pytest.raises(harness.InputError, match=r"of another suite \(a/s.yaml\)"):
        run(suite_file("b/s.yaml", models=["random"]))
    assert set(harness.read("results/s").results["model"]) == {"top"}


def test_two_runs_into_one_folder_lose_nothing():
    path = suite_file(names=["one", "two"])
    runs = [
        subprocess.Popen([COMMAND, "run", path, "--jobs=1", "--only", n]) for n in ("one", "two")
    ]
    assert [each.wait() for each in runs] == [0, 0]
    assert set(harness.read("results/s").results["experiment"]) == {"one", "two"}
    assert Path("results/s/report.md").read_text().count("\n## ") == 2


@pytest.mark.parametrize("cause", ["removed", "other data"])
def test_a_table_that_the_suite_no_longer_gives_is_moved_aside_whole(cause, log):
    before = run(suite_file(names=["main", "old"]), trec=True).results
    if cause == "removed":
        suite_file()
    else:
        write(log, LOG + "u1,i9,2024-01-09\n")
    run("s.yaml", only="main")
    assert set(pd.read_csv("results/s/results.csv")["experiment"]) == {"main"}
    assert not list(Path("results/s").glob("t*/*old*")) + list(Path("results/s").glob("trec"))
    [stale] = Path("results/s/stale").iterdir()
    kept = harness.read(stale).results
    pd.testing.assert_frame_equal(kept, before.query("experiment == 'old'").reset_index(drop=True))


def test_an_export_of_a_removed_experiment_is_deleted():
    harness.export(suite_file(names=["main", "old"]), "export")
    write("export/old/rival.run", "mine")
    harness.export(suite_file(), "export")
    assert [path.name for path in Path("export/old").rglob("*")] == ["rival.run"]


def test_recommend_keeps_a_users_data_and_prints_ids_as_text(log):
    write(log, LOG.replace("i0", "\x1b[2Ji0"))
    harness.fit(suite_file(), "top", "saved", jobs=1)
    done = cli("recommend", "saved", "--all-users", "--to", log)
    assert (done.returncode, "would be replaced" in done.stderr) == (2, True)
    assert log.read_text().startswith("user,item,date")
    for how in (["--all-users"], ["--user", "u1"]):
        printed = cli("recommend", "saved", *how).stdout
        assert "[2Ji0" in printed
        assert "\x1b" not in printed
