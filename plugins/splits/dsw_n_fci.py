import numpy as np

import harness
from harness import Part, param

Kept = dict[int, list[int]]  # each accepted user's training items


class DswNFci(harness.Split):
    """Data in which a given share of users have no item in common with anyone (Yakhchi, eq. 5.14).

    The thesis says that a random division gave its degrees, which it cannot. Here test and
    validation ratings are set aside at random. Then users with a test rating are accepted in turn,
    each keeping the same number of training ratings, so that size does not change with the degree:
    isolated users claim their least popular free items, and the others each join a pool of popular
    ones. The test is the accepted users' held-out ratings of items that are still in training.

    Where the data cannot give the degree with that many users, fewer are taken; the note under the
    table says how many. Traits are inferred from the reviews that are kept.
    """

    name = "dsw-n-fci"
    tasks = ("rating",)  # only items in training are tested, which would flatter popular ones

    class Params(harness.Split.Params):
        degree: float = param(help="the share of users who are isolated", ge=0, le=1)
        users: int = param(250, "the most users to take", ge=2)
        ratings: int = param(3, "training ratings of each user", ge=1)
        test: float = param(
            0.2, "the share of ratings set aside; validation takes 0.1", gt=0, lt=0.9
        )
        repeats: int = param(1, "independent splits, shown as folds", ge=1, le=1000)

    @property
    def n_folds(self) -> int:
        return int(self.params.repeats)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        p, rng = self.params, rng.spawn(fold + 1)[fold]
        draws = rng.random(len(data))
        held = [draws < p.test, p.validation & (draws < p.test + 0.1)]
        parts = np.select(held, [Part.TEST, Part.VALIDATION], Part.TRAIN)
        train = data.keep(parts == Part.TRAIN)
        popularity = train.item_counts() + rng.random(data.n_items)  # ties fall at random
        items_of = {
            user: sorted(set(train.by_user[user].tolist()), key=popularity.__getitem__)
            for user in rng.permutation(np.unique(data.users[parts == Part.TEST])).tolist()
        }
        kept = self.largest(items_of, popularity)

        chosen = harness.Ragged.from_lists(kept.get(user, []) for user in range(data.n_users))
        is_training = (parts == Part.TRAIN) & data.by_user.is_in(chosen)
        is_asked = (parts != Part.TRAIN) & (chosen.lengths > 0)[data.users]
        return np.where(
            is_training | is_asked & np.isin(data.items, chosen.values), parts, Part.UNUSED
        )

    def largest(self, items_of: Kept, popularity: np.ndarray) -> Kept:
        p = self.params
        for size in range(min(p.users, len(items_of)), 1, -1):
            # Only sizes at which the degree is a whole number of users, or very nearly.
            n_isolated = round(p.degree * size)
            if abs(n_isolated / size - p.degree) > 0.001 or n_isolated == size - 1:
                continue
            kept = isolated(items_of, n_isolated, p.ratings)
            if len(kept) == n_isolated:
                kept |= pooled(items_of, kept, size - n_isolated, p.ratings, popularity)
                if len(kept) == size:
                    return kept
        raise harness.InputError(f"this data cannot give the degree {p.degree} at any size")


def isolated(items_of: Kept, count: int, ratings: int) -> Kept:
    kept: Kept = {}
    claimed: set[int] = set()
    for user, items in items_of.items():
        if len(kept) == count:
            break
        if len(free := [item for item in items if item not in claimed]) >= ratings:
            kept[user] = free[:ratings]
            claimed.update(kept[user])
    return kept


def pooled(items_of: Kept, alone: Kept, count: int, ratings: int, popularity: np.ndarray) -> Kept:
    claimed = {item for items in alone.values() for item in items}
    free = {u: [i for i in items[::-1] if i not in claimed] for u, items in items_of.items()}
    waiting = {u: items for u, items in free.items() if u not in alone and len(items) >= ratings}
    if not waiting:
        return {}
    pool = {max((items[0] for items in waiting.values()), key=popularity.__getitem__)}
    kept: Kept = {}
    while len(kept) < count:
        user = next((u for u, items in waiting.items() if not pool.isdisjoint(items)), None)
        if user is None:
            break
        items = waiting.pop(user)
        link = next(item for item in items if item in pool)
        kept[user] = [link, *(item for item in items if item != link)][:ratings]
        pool.update(kept[user])
    return kept
