from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.columns import trait_table

SITE = "https://files.grouplens.org/datasets/personality-isf2018/personality-isf2018.zip"
TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "emotional_stability"]


class Personality2018(harness.Dataset):
    """MovieLens users' ratings, with Big Five scores from a questionnaire.

    No checksum is known for the zip, so it is fetched by hand. Of a user who is listed twice, the
    last scores count.
    """

    name = "personality2018"
    credit = "GroupLens; Nguyen et al. 2018"

    def files(self) -> Sequence[harness.File]:
        return [
            harness.File(name, by_hand=SITE) for name in ("ratings.csv", "personality-data.csv")
        ]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        names = harness.column_names(paths[0], ["movie_id", "rating"])[:4]
        if len(names) < 4:
            raise harness.InputError(f"{paths[0]} should have a user, a film, a rating and a time")
        user, item, rating, time = names  # known by their order
        table = harness.read_table(paths[0], names)
        events = {
            "user": table.ids(user),
            "item": table.ids(item),
            "time": table.times(time)[0],
            "rating": table.numbers(rating),
        }
        people = harness.read_table(paths[1], ["userid", *TRAITS])
        *scores, stability = (people.numbers(name, [""]) for name in TRAITS)
        traits = trait_table(people.ids("userid"), [*scores, 8 - stability])  # on a scale of 1 to 7
        return harness.Tables(pd.DataFrame(events), users=traits)
