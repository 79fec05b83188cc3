import numpy as np
from numba import njit

import harness
from harness import param
from harness_plugins.common import matrices

Lists = tuple[np.ndarray, np.ndarray]  # offsets and values


class Vstan(harness.Ranker):
    """VSTAN (Ludewig et al. 2021): session kNN in which order and time count.

    An item that is d events from the end of the context weighs v = exp(-d / position). Of the
    `sample` latest training sessions n that share an item with it, take the k with the highest

        sim(n) = (sum of v over the shared items) / (|v| sqrt(|n|)) exp(-age of n / age_days)

    Each gives each of its items j

        sim(n) exp(-e / distance) exp(-d / shared) (1 + idf log(sessions / events of j))

    where j is e events from n's last shared item, and d belongs to the context's last shared item.
    Of a repeated item the last event counts, and null turns a decay off. With `shared: null` and
    `idf: 0` it is STAN (Garg et al. 2019). The published recipe has the defaults of the authors'
    code.

    Age counts from the newest of the sample, and is 0 in data without dates. Where data has no
    sessions, all of a user's events are one, and the history is the context.
    """

    name = "vstan"
    deterministic = True

    class Params(harness.Recipes):
        k: int = param(500, "neighbours", ge=1)
        sample: int = param(5000, "the latest sessions among which they are sought", ge=1)
        position: float | None = param(4.0, "the decay along the context, in events", gt=0)
        age_days: float | None = param(100.0, "the decay of a neighbour with its age", gt=0)
        distance: float | None = param(4.0, "the decay along a neighbour, in events", gt=0)
        shared: float | None = param(4.0, "the decay with the last shared item's age", gt=0)
        idf: float = param(1.0, "favours rare items", ge=0)

        published = {"position": 1.02, "age_days": 5, "distance": 2.05, "shared": 1.02, "idf": 5}
        search_space = {
            "k": [100, 500, 1500],
            "position": {"log": [0.3, 20]},
            "age_days": {"log": [2, 500]},
            "distance": {"log": [0.3, 20]},
            "shared": {"log": [0.3, 20]},
            "idf": [0, 1, 5],
        }

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        self.by_user = not train.has_sessions
        sessions = train.by_user if self.by_user else train.sessions
        ends = train.times[np.maximum(sessions.offsets[1:] - 1, 0)]
        latest_first = np.argsort(-ends, kind="stable")
        sessions = sessions.take(latest_first)
        self.days = ends[latest_first] / harness.DAY * train.dated
        self.offsets, self.items, self.places = _last_events(sessions)
        self.holders = matrices.binary(sessions, train.n_items).T.tocsr()
        rarity = np.count_nonzero(sessions.lengths) / np.maximum(train.item_counts(), 1)
        self.boosts = 1 + self.params.idf * np.log(np.maximum(rarity, 1))

    def score(self, queries: harness.Queries) -> np.ndarray:
        p, scores = self.params, np.zeros((len(queries), queries.n_items))
        rates = tuple(1 / (x or np.inf) for x in (p.position, p.age_days, p.distance, p.shared))
        contexts = _last_events(queries.sequence if self.by_user else queries.context)
        sessions = self.offsets, self.items, self.places
        holders = self.holders.indptr, self.holders.indices
        _vote(scores, contexts, sessions, holders, self.days, p.k, p.sample, rates)
        scores *= self.boosts
        return scores


def _last_events(lists: harness.Ragged) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, items and places of the last event of each item in each list."""
    is_last = lists.is_last()
    kept = lists.keep(is_last)
    return kept.offsets.copy(), kept.values.copy(), lists.places[is_last]


@njit(cache=True)
def _vote(
    scores: np.ndarray,
    contexts: tuple[np.ndarray, ...],
    sessions: tuple[np.ndarray, ...],
    holders: Lists,
    days: np.ndarray,
    k: int,
    sample: int,
    rates: tuple[float, ...],
) -> None:
    (offsets, items, places), (by_position, by_age, by_distance, by_shared) = sessions, rates
    overlap, gap = np.zeros(len(days)), np.full(len(days), -1)
    met, asked_by = np.empty(len(days), np.int64), np.full(scores.shape[1], -1)
    for query in range(len(scores)):
        first, end, count, norm = contexts[0][query], contexts[0][query + 1], 0, 0.0
        for at in range(end - 1, first - 1, -1):
            item, d = contexts[1][at], contexts[2][end - 1] - contexts[2][at]
            v, asked_by[item] = np.exp(-d * by_position), query
            norm += v * v
            # A sampled session is among the `sample` latest of each context item that it holds.
            for n in holders[1][holders[0][item] : holders[0][item + 1]][:sample]:
                if gap[n] < 0:
                    met[count], count, gap[n], overlap[n] = n, count + 1, d, 0
                overlap[n] += v
        latest = np.sort(met[:count])[:sample]
        if count:
            sim = overlap[latest] / np.sqrt(norm * (offsets[latest + 1] - offsets[latest]))
            sim *= np.exp((days[latest] - days[latest[0]]) * by_age)
            for at in np.argsort(-sim, kind="mergesort")[:k]:
                n = latest[at]
                weight, anchor = sim[at] * np.exp(-gap[n] * by_shared), offsets[n + 1] - 1
                while asked_by[items[anchor]] != query:
                    anchor -= 1
                for event in range(offsets[n], offsets[n + 1]):
                    e = abs(places[event] - places[anchor])
                    scores[query, items[event]] += weight * np.exp(-e * by_distance)
        gap[met[:count]] = -1
