from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness import param
from harness_plugins.common.columns import trait_table
from harness_plugins.datasets.simulated_reviews import reviews

START = pd.Timestamp("2020-01-01").value // 1000
FAVOURITES = 5  # a user's favourite items in each category


class Simulated(harness.Dataset):
    """Seeded sessions of any size, with planted structure, for tests and benchmarks.

    Items fall into categories, and some are more popular than others. A session keeps to one
    category, often one of the two that its user prefers, and often repeats the user's favourites.
    With `follows`, categories come in pairs, like phones and cases: a session follows on from the
    last by moving to the second of its pair (a complement), or by staying there (a substitute).

    With `ratings`, each event has a rating, a review and votes, and categories fall into domains.
    Users have Big Five traits, which show in their reviews and, by `personality`, in their ratings.
    """

    name = "simulated"
    credit = "synthetic data"

    class Params(harness.Params):
        users: int = param(500, ge=1, le=10**7)
        items: int = param(300, ge=2, le=10**7)
        categories: int = param(10, ge=1)
        sessions_per_user: float = param(8, "on average", ge=1)
        session_length: float = param(3.5, "on average, before repeats are dropped", ge=2)
        days: int = param(120, ge=1, le=10**5)
        taste: float = param(0.7, "the share of sessions in a preferred category", ge=0, le=1)
        repeats: float = param(0.3, "the share of events that are favourites", ge=0, le=1)
        noise: float = param(0.1, "the share of events that are any item at all", ge=0, le=1)
        follows: float = param(0.0, "the share of sessions that follow on", ge=0, lt=1)
        sessions: bool = param(True, "false makes each a single event, and the data a sequence")
        ratings: bool = False
        personality: float = param(0.7, "in stars, the spread of its effect on ratings", ge=0)
        questionnaire: bool = param(False, "give the true traits too")
        domains: int = param(1, ge=1)
        seed: int = param(0, ge=0)

        def check(self) -> None:
            if self.categories > self.items:
                raise ValueError("there are more 'categories' than 'items'")
            if self.users * self.sessions_per_user * self.session_length > 2e8:
                raise ValueError("that is more than the limit of 200 million events")

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        p, rng = self.params, np.random.default_rng(self.params.seed)
        owners = np.repeat(np.arange(p.users), 1 + rng.poisson(p.sessions_per_user - 1, p.users))
        n = len(owners)
        preferred = rng.integers(p.categories, size=(p.users, 2))[owners, rng.integers(2, size=n)]
        topics = np.where(rng.random(n) < p.taste, preferred, rng.integers(p.categories, size=n))
        began = START + rng.integers(p.days, size=n) * harness.DAY
        began += rng.integers(harness.DAY // 2, size=n)
        began = began[np.lexsort((began, owners))]
        if p.follows:
            is_fresh = (rng.random(n) >= p.follows) | (np.diff(owners, prepend=-1) > 0)
            fresh = np.maximum.accumulate(np.arange(n) * is_fresh)
            topics = np.where(is_fresh, topics, np.minimum(topics[fresh] | 1, p.categories - 1))

        sessions = np.repeat(
            np.arange(n), 2 + rng.poisson(p.session_length - 2, n) if p.sessions else 1
        )
        users, size = owners[sessions], len(sessions)
        favourite = rng.random((p.users, FAVOURITES))[users, rng.integers(FAVOURITES, size=size)]
        # How far down its category an item is. Squaring makes the first ones popular.
        depth = np.where(rng.random(size) < p.repeats, favourite, rng.random(size) ** 2)
        items = (depth * (p.items // p.categories)).astype(int) * p.categories + topics[sessions]
        items = np.where(rng.random(size) < p.noise, rng.integers(p.items, size=size), items)

        names = rng.permutation(p.items)  # so that an id tells nothing
        times = began[sessions] + rng.integers(harness.DAY // 24, size=size)
        events = {"user": users, "item": names[items], "time": times if p.sessions else began}
        if p.sessions:
            events["session"] = sessions
        categories = np.arange(p.items) % p.categories
        catalogue = pd.DataFrame({"category": categories.astype(str)}, index=names.astype(str))
        people, relations = None, {}
        if p.ratings:
            traits = rng.normal(size=(p.users, 5))
            events |= reviews(p, users, items, traits, rng)
            catalogue["domain"] = (categories % p.domains).astype(str)
            catalogue["text"] = [f"kind{category}" for category in categories]
            if p.questionnaire:
                people = trait_table(range(p.users), list(traits.T))
        if p.follows:
            # Item i + 1 is in the next category, and item i + categories in the same one.
            leads = np.flatnonzero((categories[:-1] % 2 == 0) & (np.diff(categories) == 1))
            ends = {
                "complement": (names[leads], names[leads + 1]),
                "substitute": (names[: -p.categories], names[p.categories :]),
            }
            for name, (item, other) in ends.items():
                relations[name] = pd.DataFrame({"item": item, "other": other}).astype(str)
        return harness.Tables(pd.DataFrame(events), people, catalogue, relations)
