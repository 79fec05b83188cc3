"""A saved model, which recommends in the data's own ids."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from harness.base.errors import InputError
from harness.base.files import check_format
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet, Queries
from harness.data.ragged import Ragged
from harness.data.seeding import random_keys
from harness.data.stored import read_prepared
from harness.engine.rank import best_items
from harness.plugin import registry
from harness.plugin.model import Model, RatingModel
from harness.plugin.run import Scorer
from harness.protocol.ranking import exclusions, last_sessions
from harness.protocol.rules import Exclude

FORMAT = 1
RECORD, MODEL, DATA = "model.json", "model.npz", "data.npz"
USERS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Recommendation:
    items: list[str]  # best first
    notes: list[str]  # what was done about anything that the model does not know
    scores: list[float]  # the model's own, one for each item


@dataclass(frozen=True, eq=False)
class Recommender:
    """A trained model with its data, as `load` gives it."""

    model: Model
    data: Interactions  # its last user is the stranger
    task: str
    exclude: Exclude

    def recommend(
        self, user: str | None = None, items: Sequence[str] = (), k: int = 10
    ) -> Recommendation:
        """For a user, for some items just met (oldest first), or for both."""
        data, notes, stranger = self.data, [], self.data.n_users - 1
        known_users = pd.Index(data.user_ids[:-1])
        [index] = [-1] if user is None else known_users.get_indexer(pd.Index([str(user)]))
        if user is not None and index < 0:
            notes.append(f"The user '{user}' is unknown, and is treated as new.")
        names = list(dict.fromkeys(map(str, items)))
        found = pd.Index(data.item_ids).get_indexer(pd.Index(names, dtype=object))
        if unknown := [name for name, at in zip(names, found, strict=True) if at < 0]:
            notes.append(f"Unknown items were left out: {', '.join(unknown)}.")
        users = np.array([index if index >= 0 else stranger])
        queries, scorer = self._queries(users, found[found >= 0]), self.model.score
        if index < 0 and np.array_equal(scorer(queries), scorer(self._queries(users))):
            notes.append("The model can make nothing of this, so these are the most popular items.")
            scorer = self._popularity
        top, scores = self._top(queries, scorer, k)
        return Recommendation(data.item_ids[top.values].tolist(), notes, scores.tolist())

    def recommend_all(self, k: int = 10) -> Iterator[pd.DataFrame]:
        """Tables of `user`, `rank`, `item` and `score`, for some thousands of users each."""
        known = np.arange(self.data.n_users - 1)
        for users in np.array_split(known, len(known) // USERS_AT_ONCE + 1):
            top, scores = self._top(self._queries(users), self.model.score, k)
            ids = self.data.user_ids[users[top.rows]], self.data.item_ids[top.values]
            yield pd.DataFrame(
                {"user": ids[0], "rank": top.places + 1, "item": ids[1], "score": scores}
            )

    def _popularity(self, queries: Queries) -> np.ndarray:
        return np.tile(self.data.item_counts(), (len(queries), 1))

    def _queries(self, users: np.ndarray, items: np.ndarray | None = None) -> Queries:
        """As the task would ask them. `items` are for a single user."""
        data, new = self.data, np.empty(0, np.int64) if items is None else items
        events = Ragged.ranges(data.by_user.offsets[users], data.by_user.offsets[users + 1])
        given = Ragged.from_rows(np.zeros(len(new), np.int64), new, len(users))
        times = np.full(len(users), data.times.max())
        history, sessions = events.pick(data.items), events.pick(data.sessions.rows)
        queries = Queries(users, times, history, sessions, given, data.n_items)
        if data.has_sessions and self.task in ("session-completion", "next-item"):
            return queries
        numbers = data.n_sessions + np.arange(len(new)) * (not data.has_sessions)
        history, sessions = history.then(given), sessions.then(given.holding(numbers))
        context = history.keep(last_sessions(sessions))
        return replace(
            queries, history=history, history_sessions=sessions, context=context, in_session=False
        )

    def _top(self, queries: Queries, scorer: Scorer, k: int) -> tuple[Ragged, np.ndarray]:
        """Each query's best items, and all their scores."""
        if k < 1:
            raise InputError("ask for at least one item")

        no_targets, ties = Ragged.from_lists([[]] * len(queries)), random_keys(0, queries.users)
        eval_set = EvalSet(queries, no_targets, exclusions(queries, self.exclude), ties)
        return best_items(scorer, eval_set, k)


def load(folder: str | Path, plugins: registry.Sources = ()) -> Recommender:
    """Open what `harness fit` saved. It holds no code, so a model from a file needs `plugins`."""
    folder = Path(folder)
    try:
        record = json.loads((folder / RECORD).read_text("utf-8"))
        version, name, task, exclude = (
            record[key] for key in ("format", "model", "task", "exclude")
        )
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"{folder} is not a model that 'harness fit' saved") from None
    check_format(folder, version, FORMAT)
    data, _ = read_prepared(folder / DATA)
    if data.fingerprint() != record.get("data"):
        raise InputError(f"{folder} was not saved whole; fit it again")
    with registry.including(plugins) as found:
        model = found.load("model", name).load(folder / MODEL)
    if isinstance(model, RatingModel):  # a new user need have no estimates
        model.unrated_last = True
    return Recommender(model, data, task, "history" if task == "rating" else exclude)
