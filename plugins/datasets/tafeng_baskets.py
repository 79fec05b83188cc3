import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness


class TaFengBaskets(harness.PublicDataset):
    """Ta-Feng as Li et al.'s next-basket study prepared it: each user's baskets, with no dates."""

    name = "tafeng-baskets"
    credit = "Li et al. 2023, from the Ta-Feng grocery data"
    file = harness.File(
        "tafeng_merged.json",
        checksum="sha256:a918a2afeb7f3541a28673fcbd22632c1554080d81ef18e2d6dc3c9cf8e6ae6f",
        url="https://raw.githubusercontent.com/liming-7/A-Next-Basket-Recommendation-Reality-Check/"
        "ca1a58e84189998f971c0b781541d9101ec094f1/mergeddataset/tafeng_merged.json",
    )

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        with harness.open_text(paths[0]) as text:
            content = text.read()
        try:
            events = [
                (user, item, number)
                for user, baskets in json.loads(content).items()
                for number, basket in enumerate(baskets)
                for item in basket
            ]
        except (ValueError, TypeError, AttributeError) as error:
            raise harness.InputError(
                f"{paths[0]} is not {{user: [basket, ...]}}: {error}"
            ) from None
        return harness.Tables(pd.DataFrame(events, columns=["user", "item", "session"]))
