from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.thesis import THESIS_RECIPE


class Gowalla(harness.PublicDataset):
    """6.4 million check-ins at places, February 2009 to October 2010.

    The default preparation is the thesis's: the last seven months, places with 20 or more
    check-ins, and day sessions of two or more places.
    """

    name = "gowalla"
    credit = "Cho, Myers and Leskovec 2011"
    file = harness.File(
        "loc-gowalla_totalCheckins.txt.gz",
        checksum="md5:8ebd5ed2dd376d8982987c49429cb9f9",
        url="https://snap.stanford.edu/data/loc-gowalla_totalCheckins.txt.gz",
    )
    recipe = THESIS_RECIPE

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        names = ["user", "time", "latitude", "longitude", "place"]
        table = harness.read_table(paths[0], ["user", "place", "time"], names=names, separator="\t")
        times, _ = table.times("time", "ISO8601")
        events = {"user": table.ids("user"), "item": table.ids("place"), "time": times}
        return harness.Tables(pd.DataFrame(events))
