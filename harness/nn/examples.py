"""Cuts training data into batches of examples that look like the task's queries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.ragged import Ragged, run_offsets
from harness.nn.batch import Batch, Pasts
from harness.nn.settings import TrainingParams


@dataclass(frozen=True, eq=False)
class Lesson:
    batch: Batch
    targets: np.ndarray
    positives: Ragged  # for each past, the items that must not count as its negatives


class Examples:
    """An example is one item of a session. Its context is the rest of that session."""

    def __init__(self, train: Interactions, params: TrainingParams, device: torch.device) -> None:
        self.train, self.params, self.device = train, params, device

    def __len__(self) -> int:
        return len(self.train) if self.params.targets == "all" else self.train.n_sessions

    def epoch(self, rng: np.random.Generator) -> Iterator[Lesson]:
        order = rng.permutation(self.train.n_sessions)
        starts, ends = self.train.session_offsets[order], self.train.session_offsets[order + 1]
        all_items = self.params.targets == "all"
        events = Ragged.ranges(starts, ends).values if all_items else rng.integers(starts, ends)
        for first in range(0, len(events), self.params.batch_size):
            yield self._lesson(events[first : first + self.params.batch_size])

    def _lesson(self, events: np.ndarray) -> Lesson:
        train = self.train
        session_of = train.sessions.rows[events]
        groups = Ragged(session_of, run_offsets(session_of))
        sessions = session_of[groups.offsets[:-1]]
        starts = train.session_offsets[sessions]
        users = train.users[starts]
        pasts = Pasts(users, train.by_user.offsets[users], starts, train.items, train.sessions.rows)

        whole = Ragged.ranges(
            train.session_offsets[session_of], train.session_offsets[session_of + 1]
        )
        context = whole.keep(whole.values != events[whole.rows]).pick(train.items)
        by_session = self.params.negatives_outside == "session"
        positives = train.sessions.take(sessions) if by_session else self._user_items.take(users)
        return Lesson(
            Batch(pasts, groups.rows, context, self.device), train.items[events], positives
        )

    @cached_property
    def _user_items(self) -> Ragged:
        return self.train.by_user.distinct()
