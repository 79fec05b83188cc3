import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness

LINE = re.compile(r"([0-9]+),([0-9]+(?:[:@][0-9]+)*)")


class TmallIjcai16(harness.PublicDataset):
    """Day sessions of Tmall purchases from IJCAI-16, as SHAN's authors published them.

    The thesis used IJCAI-15, so their figures cannot be compared. Sessions are in order but have no
    dates: split by `last-session`.
    """

    name = "tmall-ijcai16"
    credit = "Ying et al. 2018, from Tianchi's IJCAI-16 contest"
    file = harness.File(
        "tallM_dataset.csv",
        checksum="sha256:db124a429af3bbc0d244b8b5938600bc684728bedbdda1922f0616642c5796a6",
        url="https://raw.githubusercontent.com/uctoronto/SHAN/"
        "9c8a94a5778ce0e5e4e12bf26651fc8479dbb459/data/tallM_dataset.csv",
    )

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        with harness.open_text(paths[0]) as text:
            lines = [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()]
        events = []
        if len(lines) < 2 or not re.fullmatch("[0-9]+,[0-9]+", lines[0][1]):
            raise harness.InputError(f"{paths[0]} should have a line of two counts, then sessions")
        for number, line in lines[1:]:
            if not (match := LINE.fullmatch(line)):
                raise harness.InputError(f"{paths[0]}:{number}: expected user,item:item@item:item")
            for place, session in enumerate(match[2].split("@")):
                label = f"{number}.{place}"
                events += [(match[1], item, label) for item in session.split(":")]
        return harness.Tables(pd.DataFrame(events, columns=["user", "item", "session"]))
