from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness

DAY_ZERO = pd.Timestamp("2010-04-01").value // 1000


class GowallaSmall(harness.PublicDataset):
    """Day sessions of Gowalla, made by SHAN's recipe with a stricter filter: 206,296 check-ins.

    It is smaller and denser than the thesis's Gowalla, so their figures cannot be compared.
    """

    name = "gowalla-small"
    credit = "Ding et al.'s edition of Cho, Myers and Leskovec 2011"
    file = harness.File(
        "gowalla_data.csv",
        checksum="sha256:6ba6a6928abe62a2edbbee8cb6e6c69445e075b789f81aeda2d9912f58f7fabe",
        url="https://raw.githubusercontent.com/dingyuedydydy/DiTSR/"
        "27b573f10fdd3286cd3a81090cea913203939f9e/data/gowalla_data.csv",
    )
    recipe = ({"sessions": "day"},)

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        table = harness.read_table(paths[0], ["use_ID", "ite_ID", "time"])
        times, _ = table.times("time", "days")
        events = {
            "user": table.ids("use_ID"),
            "item": table.ids("ite_ID"),
            "time": DAY_ZERO + times,
        }
        return harness.Tables(pd.DataFrame(events))
