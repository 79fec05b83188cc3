import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.columns import item_pairs

SITE = (
    "https://raw.githubusercontent.com/floatSDSDS/GNNO/"
    "813921b2be1be70704866ac042fde9f8dc1ee485/data/Cell_Phones_and_Accessories"
)
SHA256 = {
    "train.csv": "3bee574beadf318f8831e32bfedb6cfbdb1db80c8d9a8ebd55fa69dd5af63877",
    "item_meta.csv": "a4a0e5e431436ba0df44de6b9f698e6e188f38154e8d5dfb44c8b3f1bf00d614",
}


class CellPhones(harness.Dataset):
    """Amazon Cell Phones and Accessories, with categories, complements and substitutes.

    This is another project's training file, so each user's last two events are missing, and figures
    cannot be compared with those on the whole 5-core data.
    """

    name = "cellphones"
    credit = "the GNNO project's edition of McAuley et al. 2015"

    def files(self) -> Sequence[harness.File]:
        return [
            harness.File(name, f"sha256:{sha}", f"{SITE}/{name}") for name, sha in SHA256.items()
        ]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        table = harness.read_table(paths[0], ["user_id", "item_id", "time"])
        times, _ = table.times("time", "seconds")
        events = {"user": table.ids("user_id"), "item": table.ids("item_id"), "time": times}
        meta = harness.read_table(
            paths[1], ["item_id", "i_category", "r_complement", "r_substitute"]
        )
        items = meta.first_of_each(
            "item_id", category="i_category", complement="r_complement", substitute="r_substitute"
        ).astype(str)
        relations = {
            name: item_pairs({str(k): re.findall(r"\d+", v) for k, v in items.pop(name).items()})
            for name in ("complement", "substitute")
        }
        return harness.Tables(
            pd.DataFrame(events), items=items.replace("0", ""), relations=relations
        )
