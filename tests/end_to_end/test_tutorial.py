"""The tutorial, typed in as it stands."""

import os
import re
import subprocess
from pathlib import Path

from support import COMMAND, ROOT, write


def test_the_tutorial_does_what_it_says():
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    blocks = {
        language: "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))
        for language in ("python", "yaml", "sh")
    }
    write("follow.py", blocks["python"])
    write("paper.yaml", blocks["yaml"])
    path = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", blocks["sh"]], env=os.environ | path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    assert "follow tuned in 6 trials" in done.stdout
    assert "cooccurrence tuned in 6 trials" in done.stdout
    assert all(map(Path.exists, map(Path, re.findall(r"`(first/\S+)`", page))))
    assert r"\label{tab:main}" in Path("first/tables/main.tex").read_text()
    second_plan = done.stdout.split("Plan: ")[2].split("Next item")[0]
    assert "changed: the code of harness_file_follow" in second_plan
    assert "cooccurrence" not in second_plan
    assert "the pins have noticed" in done.stdout
    moved = done.stdout.split("the pins have noticed")[1]
    assert re.search(r"no-popularity +novelty@10 .* beyond noise", moved)
    assert "Changed: main: follow: its search, its code" in moved
    assert "cooccurrence" not in moved
