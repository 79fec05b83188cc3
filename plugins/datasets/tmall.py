from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.thesis import THESIS_RECIPE

PURCHASE = "2"
# The file gives no year, so its days parse as 1900's. Any year without a 29 February would do.
TO_2014 = (pd.Timestamp("2014-01-01") - pd.Timestamp("1900-01-01")).days * harness.DAY


class Tmall(harness.PublicDataset):
    """The purchases in the IJCAI-15 Tmall log, May to November. Getting it needs a login.

    The default preparation is the thesis's: the last seven months, items with 20 or more purchases,
    and day sessions of two or more items. No checksum is known for the file.
    """

    name = "tmall"
    credit = "Tianchi, IJCAI-15 contest"
    file = harness.File(
        "user_log_format1.csv",
        by_hand="https://tianchi.aliyun.com/dataset/42 (data_format1.zip; it needs a login)",
    )
    recipe = THESIS_RECIPE

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        columns = ["user_id", "item_id", "cat_id", "time_stamp"]
        table = harness.read_table(paths[0], columns, keep={"action_type": [PURCHASE]})
        times, _ = table.times("time_stamp", "%m%d")
        events = {
            "user": table.ids("user_id"),
            "item": table.ids("item_id"),
            "time": times + TO_2014,
        }
        items = table.first_of_each("item_id", category="cat_id")
        return harness.Tables(pd.DataFrame(events), items=items)
