from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness


class TaFeng(harness.PublicDataset):
    """817,741 grocery purchases, November 2000 to February 2001.

    The default preparation gives exactly the 12,095 users and 11,024 items of the thesis's
    table 4.1. It is inferred from those counts: the recipe that the thesis states gives others.
    """

    name = "tafeng"
    credit = "Ta-Feng grocery data"
    file = harness.File(
        "ta_feng_all_months_merged.csv",
        checksum="sha256:1d575e5d0b7207d7706d22ca56c7535886fff8175ca5537a310333a4ab7a7b67",
        url="https://paddlerec.bj.bcebos.com/datasets/tafeng/ta_feng_all_months_merged.csv",
        by_hand="https://www.kaggle.com/datasets/chiranjivdas09/ta-feng-grocery-dataset",
    )
    recipe = (
        {"min_item_users": 10},
        {"sessions": "day"},
        {"min_session_items": 2},
        {"min_user_sessions": 3},
    )

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        columns = ["CUSTOMER_ID", "PRODUCT_ID", "TRANSACTION_DT", "PRODUCT_SUBCLASS"]
        table = harness.read_table(paths[0], columns)
        times, _ = table.times("TRANSACTION_DT", "month-first")
        events = {"user": table.ids("CUSTOMER_ID"), "item": table.ids("PRODUCT_ID"), "time": times}
        items = table.first_of_each("PRODUCT_ID", category="PRODUCT_SUBCLASS")
        return harness.Tables(pd.DataFrame(events), items=items)
