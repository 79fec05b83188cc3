"""Facts about a split that change how its figures should be read."""

from dataclasses import dataclass

import numpy as np

from harness.data.queries import Exam
from harness.tasks import Problem


@dataclass(frozen=True)
class SplitFacts:
    training_users: int
    training_events: int
    test_queries: int
    superseded: int  # events dropped for a later one of the same user and item
    cold_targets: int  # that no training event holds
    targets: int
    repeat_targets: int  # that are in their query's history
    excluded_targets: int
    later_training: float | None  # the mean share of training events that are later than a query
    tied_times: float  # the share of training events at the same time as another of the user's


def facts_of(problem: Problem) -> SplitFacts:
    train, test = problem.final_train, problem.test
    if isinstance(test, Exam):
        targets, times = test.targets.values, test.queries.times
        repeats, excluded = (
            test.targets.is_in(each).sum() for each in (test.queries.history, test.excluded)
        )
    else:
        targets, times, repeats, excluded = test.items, test.times, 0, 0
    no_later = np.searchsorted(np.sort(train.times), times, "right")
    as_last = (np.diff(train.times) == 0) & (np.diff(train.users) == 0)
    return SplitFacts(
        training_users=int(np.count_nonzero(train.by_user.lengths)),
        training_events=len(train),
        test_queries=len(test),
        superseded=problem.superseded,
        cold_targets=int(np.count_nonzero(train.item_counts()[targets] == 0)),
        targets=len(targets),
        repeat_targets=int(repeats),
        excluded_targets=int(excluded),
        later_training=float(1 - no_later.mean() / len(train)) if train.dated else None,
        tied_times=float(np.mean(np.r_[as_last, False] | np.r_[False, as_last])),
    )
