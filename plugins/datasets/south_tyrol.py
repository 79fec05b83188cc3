from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.columns import trait_table

TRAITS = ["opennessToExperience", "conscientiousness", "extraversion", "agreeableness"]
NONE = ["NULL", ""]
CATEGORIES = ["category1", "category2", "category3"]


class SouthTyrol(harness.PublicDataset):
    """2,534 ratings of places, with Big Five scores from a questionnaire for some of the users.

    A user may rate a place in several contexts, and the last row counts. The file's `creationDate`
    is not used, since a third of the rows have none: events are in the order of the rows, undated.
    A place's first category, a number, is its domain, and its text is its categories.
    """

    name = "south-tyrol"
    credit = "Elahi et al. 2013"
    file = harness.File(
        "Data_STS.csv",
        archive=harness.File(
            "Travel_STS.zip",
            checksum="sha256:b74a9ebee758cddd307e7ce46a31f7ffad484ef57468b6ea3caa51a0d25c05e5",
            url="https://raw.githubusercontent.com/irecsys/CARSKit/"
            "0a1789fb0804b067cabd223c4b8fd8b4d2f6e881/context-aware_data_sets/Travel_STS.zip",
        ),
    )

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        columns = ["userID", "itemID", "rating", *TRAITS, "emotionalStability", *CATEGORIES]
        table = harness.read_table(paths[0], columns)
        users = table.ids("userID")
        events = {"user": users, "item": table.ids("itemID"), "rating": table.numbers("rating")}
        *scores, stability = (table.numbers(c, NONE) for c in (*TRAITS, "emotionalStability"))
        places = table.first_of_each("itemID", **{name: name for name in CATEGORIES}).astype(str)
        words = [
            " ".join(f"category{c}" for c in row if c not in NONE) for row in places.to_numpy()
        ]
        items = pd.DataFrame({"domain": places["category1"], "text": words})
        traits = trait_table(users, [*scores, 8 - stability])  # on a scale of 1 to 7
        has_dates = "creationDate" in table.layout.names
        notes = ["'creationDate' is not used, since some rows have none"] if has_dates else []
        return harness.Tables(pd.DataFrame(events), users=traits, items=items, notes=notes)
