"""Cuts training data into batches of examples that look like the task's queries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.ragged import Ragged, run_offsets
from harness.nn.batch import Batch, Histories
from harness.nn.settings import TrainingParams

RUN_LENGTH = 50
BATCH, MIN_BATCH, MIN_STEPS = 512, 32, 50


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    batch: Batch
    targets: np.ndarray
    positives: Ragged  # for each past, the items that must not count as its negatives


class Examples:
    """An example is one training event, with what a query for it would hold in this task."""

    def __init__(
        self, train: Interactions, task: str, params: TrainingParams, device: torch.device
    ) -> None:
        self.train, self.params, self.device = train, params, device
        self.completes = task == "session-completion"
        self.in_session = self.completes or (task == "next-item" and train.has_sessions)
        # Events that are shuffled as one, because they share work: a session, or a user's run.
        self.units = train.session_offsets
        if not train.has_sessions:
            from_end = train.by_user.offsets[train.users + 1] - 1 - np.arange(len(train))
            self.units = run_offsets(train.users, from_end // RUN_LENGTH)

    @property
    def _all_items(self) -> bool:
        return self.params.targets == "all" or not self.train.has_sessions

    def __len__(self) -> int:
        return len(self.train) if self._all_items else self.train.n_sessions

    @property
    def batch_size(self) -> int:
        # With only a few steps in an epoch, early stopping would give up before learning began.
        return self.params.batch_size or min(max(len(self) // MIN_STEPS, MIN_BATCH), BATCH)

    def epoch(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        order = rng.permutation(len(self.units) - 1)
        starts, ends = self.units[order], self.units[order + 1]
        events = (
            Ragged.ranges(starts, ends).values if self._all_items else rng.integers(starts, ends)
        )
        for first in range(0, len(events), self.batch_size):
            yield self._batch(events[first : first + self.batch_size])

    def _batch(self, events: np.ndarray) -> TrainingBatch:
        train = self.train
        session_of = train.sessions.rows[events]
        groups = Ragged(session_of, run_offsets(session_of))
        sessions = groups.firsts
        starts = train.session_offsets[sessions]
        users = train.users[starts]
        histories = Histories(
            users, train.by_user.offsets[users], starts, train.items, train.sessions.rows
        )

        context = self._context(events, session_of).pick(train.items)
        batch = Batch(histories, groups.rows, context, self.in_session, self.device)
        by_session = self.params.negatives_outside == "session"
        positives = train.sessions.take(sessions) if by_session else self._user_items.take(users)
        return TrainingBatch(batch, train.items[events], positives)

    def _context(self, events: np.ndarray, sessions: np.ndarray) -> Ragged:
        offsets = self.train.session_offsets
        starts = offsets[sessions]
        if self.completes:
            whole = Ragged.ranges(starts, offsets[sessions + 1])
            return whole.keep(whole.values != events[whole.rows])
        if self.in_session:
            return Ragged.ranges(starts, events)
        user_starts = self.train.by_user.offsets[self.train.users[events]]
        return Ragged.ranges(np.maximum(offsets[np.maximum(sessions - 1, 0)], user_starts), starts)

    @cached_property
    def _user_items(self) -> Ragged:
        return self.train.by_user.distinct()
