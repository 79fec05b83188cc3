"""Cuts training data into batches of examples."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.ragged import Ragged, run_offsets
from harness.nn.batch import Batch, Histories


@dataclass(frozen=True, eq=False)
class TrainingBatch:
    """What one step of training reads."""

    batch: Batch
    targets: np.ndarray | None  # each example's item; None for whole sequences and users
    positives: Ragged  # for each past, the items that must not count as its negatives


class Examples(ABC):
    """A way to cut training data into examples, which are numbered from 0."""

    # Where `batch_size` is not set, a batch is as large as these allow. With only a few steps in an
    # epoch, early stopping would give up before learning began.
    least_steps: ClassVar[int] = 50
    smallest_batch: ClassVar[int] = 32
    largest_batch: ClassVar[int] = 512

    def __init__(self, train: Interactions, task: str, params: Any, device: torch.device) -> None:
        self.train, self.task, self.params, self.device = train, task, params, device

    @abstractmethod
    def __len__(self) -> int:
        """How many an epoch has."""

    @abstractmethod
    def batch(self, numbers: np.ndarray, rng: np.random.Generator) -> TrainingBatch:
        """The examples with these numbers."""

    @cached_property
    def groups(self) -> np.ndarray:
        """The offsets of the runs of examples that are shuffled as one: by default, each alone."""
        return np.arange(len(self) + 1)

    @property
    def batch_size(self) -> int:
        """In examples, or in `groups` under `batch_unit: sequences`."""
        examples = min(max(len(self) // self.least_steps, self.smallest_batch), self.largest_batch)
        return self.params.batch_size or max(examples * self._n_units // len(self), 1)

    @property
    def sequence_length(self) -> int:
        """A user's events are cut into sequences this long."""
        return int(self.params.sequence_length)

    @property
    def n_steps(self) -> int:
        """How many batches an epoch has."""
        return -(-self._n_units // self.batch_size)

    @property
    def _n_units(self) -> int:
        return len(self.groups) - 1 if self.params.batch_unit == "sequences" else len(self)

    def shuffled(self, rng: np.random.Generator) -> Ragged:
        """The numbers of an epoch's examples, with a row for each group."""
        order = rng.permutation(len(self.groups) - 1)
        return Ragged.ranges(self.groups[order], self.groups[order + 1])

    def epoch(self, rng: np.random.Generator) -> Iterator[TrainingBatch]:
        """One pass, in a random order."""
        groups, starts = self.shuffled(rng), np.arange(0, self._n_units, self.batch_size)
        starts = groups.offsets[starts] if self.params.batch_unit == "sequences" else starts
        for start, end in pairwise([*starts.tolist(), len(groups.values)]):
            yield self.batch(groups.values[start:end], rng)

    @cached_property
    def _user_items(self) -> Ragged:
        return self.train.by_user.distinct()

    @cached_property
    def _sequences(self) -> np.ndarray:
        """The offsets that cut each user's events into pieces, from their end."""
        train = self.train
        from_end = train.by_user.offsets[train.users + 1] - 1 - np.arange(len(train))
        return run_offsets(train.users, from_end // self.sequence_length)


class EventExamples(Examples):
    """An example is one training event, with what a query for it would hold in this task.

    Its number is the event's. Those of a session, or else of a user's sequence, stay together,
    because they share work.
    """

    def __len__(self) -> int:
        return len(self.train) if self._all_items else self.train.n_sessions

    @property
    def _all_items(self) -> bool:
        return self.params.targets == "all" or not self.train.has_sessions

    @cached_property
    def groups(self) -> np.ndarray:
        return self.train.session_offsets if self.train.has_sessions else self._sequences

    def shuffled(self, rng: np.random.Generator) -> Ragged:
        groups = super().shuffled(rng)
        if self._all_items:
            return groups
        chosen = rng.integers(groups.firsts, groups.firsts + groups.lengths)
        return Ragged(chosen, np.arange(len(chosen) + 1))

    def batch(self, numbers: np.ndarray, rng: np.random.Generator) -> TrainingBatch:
        train = self.train
        session_of = train.sessions.rows[numbers]
        groups = Ragged(session_of, run_offsets(session_of))
        sessions = groups.firsts
        starts = train.session_offsets[sessions]
        users = train.users[starts]
        histories = Histories(
            users, train.by_user.offsets[users], starts, train.items, train.sessions.rows
        )

        context = self._context(numbers, session_of).pick(train.items)
        batch = Batch(histories, groups.rows, context, self._in_session, self.device)
        by_session = self.params.negatives_outside == "session"
        positives = train.sessions.take(sessions) if by_session else self._user_items.take(users)
        return TrainingBatch(batch, train.items[numbers], positives)

    @property
    def _in_session(self) -> bool:
        continues = self.task == "next-item" and self.train.has_sessions
        return continues or self.task == "session-completion"

    def _context(self, events: np.ndarray, sessions: np.ndarray) -> Ragged:
        offsets = self.train.session_offsets
        starts = offsets[sessions]
        if self.task == "session-completion":
            whole = Ragged.ranges(starts, offsets[sessions + 1])
            return whole.keep(whole.values != events[whole.rows])
        if self._in_session:
            return Ragged.ranges(starts, events)
        user_starts = self.train.by_user.offsets[self.train.users[events]]
        return Ragged.ranges(np.maximum(offsets[np.maximum(sessions - 1, 0)], user_starts), starts)


class PrefixExamples(EventExamples):
    """The same examples, each shuffled alone: for an encoder that must read each prefix anew."""

    @cached_property
    def groups(self) -> np.ndarray:
        return np.arange(len(self) + 1) if self._all_items else self.train.session_offsets


class SequenceExamples(Examples):
    """An example's past is up to `sequence_length` of a user's events, and it has no target."""

    @cached_property
    def _offsets(self) -> np.ndarray:
        return self._sequences

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def batch(self, numbers: np.ndarray, rng: np.random.Generator) -> TrainingBatch:
        train, starts, ends = self.train, self._offsets[numbers], self._offsets[numbers + 1]
        users, session_of = train.users[starts], train.sessions.rows
        histories = Histories(users, starts, ends, train.items, session_of)
        last_session = np.maximum(train.session_offsets[session_of[ends - 1]], starts)
        context = Ragged.ranges(last_session, ends).pick(train.items)
        batch = Batch(histories, np.arange(len(numbers)), context, False, self.device)
        return TrainingBatch(batch, None, self._user_items.take(users))


class UserExamples(SequenceExamples):
    """An example's past is all the events of a user who has any, and it has no target."""

    @cached_property
    def _offsets(self) -> np.ndarray:
        return run_offsets(self.train.users)
