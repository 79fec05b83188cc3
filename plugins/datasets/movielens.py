from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

import harness

SITE = "https://files.grouplens.org/datasets/movielens"
# The zip's MD5, its ratings and their separator, and its films.
EDITIONS = {
    "100k": ("0e33842e24a9c977be4e0107933c0723", "u.data", "\t", "u.item"),
    "1m": ("c4d9eecfca2ab87c1945afe126590906", "ratings.dat", "::", "movies.dat"),
}
# Other editions have files of the same names.
MD5 = {
    "u.data": "md5:6e47046882bad158b0efbb84cd5cb987",
    "ratings.dat": "md5:a89aa3591bc97d6d4e0c89459ff39362",
    "movies.dat": "md5:ef9fd9ff8d1b33faf73e2122c371e910",
}
GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)


class MovieLens(harness.Dataset):
    """Ratings of films, from 1 to 5. A film's text is its title and genres."""

    name = "movielens"
    credit = "GroupLens; Harper and Konstan 2015"

    class Params(harness.Params):
        edition: Literal["100k", "1m"] = "100k"

    def files(self) -> Sequence[harness.File]:
        md5, ratings, _, films = EDITIONS[self.params.edition]
        name = f"ml-{self.params.edition}.zip"
        archive = harness.File(name, f"md5:{md5}", f"{SITE}/{name}")
        return [
            harness.File(ratings, MD5[ratings], archive=archive),
            harness.File(films, MD5.get(films), archive=archive, optional=True),
        ]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        names, separator = ["user", "item", "rating", "time"], EDITIONS[self.params.edition][2]
        table = harness.read_table(paths[0], names, names=names, separator=separator)
        events = {
            "user": table.ids("user"),
            "item": table.ids("item"),
            "time": table.times("time", "seconds")[0],
            "rating": table.numbers("rating"),
        }
        return harness.Tables(
            pd.DataFrame(events), items=self.films(paths[1]) if paths[1:] else None
        )

    def films(self, path: Path) -> pd.DataFrame:
        texts = {}
        with harness.open_text(path, "latin-1") as lines:
            for line in filter(None, map(str.strip, lines)):
                if self.params.edition == "1m":
                    film, *words = line.replace("|", " ").split("::")
                else:
                    film, title, *rest = line.split("|")
                    flags = zip(GENRES.split(), rest[3:], strict=False)
                    words = [title, *(genre for genre, flag in flags if flag == "1")]
                texts[film] = " ".join(words)
        return pd.DataFrame({"text": texts})
