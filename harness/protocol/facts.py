"""Facts about a split that change how its figures should be read."""

import numpy as np

from harness.data.queries import EvalSet
from harness.data.result import SplitFacts
from harness.protocol.rules import Rules
from harness.protocol.splitting import SplitData
from harness.protocol.tasks import TASKS


def facts_of(split_data: SplitData, rules: Rules) -> SplitFacts:
    train, test = split_data.final_train, split_data.test
    if isinstance(test, EvalSet):
        targets, times, users = test.targets.values, test.queries.times, test.queries.users
        repeats, excluded = (
            test.targets.is_in(each).sum() for each in (test.queries.history, test.excluded)
        )
    else:
        targets, times, users, repeats, excluded = test.items, test.times, test.users, 0, 0
    no_later = np.searchsorted(np.sort(train.times), times, "right")
    as_last = (np.diff(train.times) == 0) & (np.diff(train.users) == 0)
    rated = train.has_ratings and TASKS[rules.task].one_event_per_pair
    low, high = train.rating_scale if rated else (0, 1)
    return SplitFacts(
        training_users=int(np.count_nonzero(train.by_user.lengths)),
        training_events=len(train),
        test_queries=len(test),
        superseded=split_data.superseded,
        cold_targets=int(np.count_nonzero(train.item_counts()[targets] == 0)),
        targets=len(targets),
        repeat_targets=int(repeats),
        excluded_targets=int(excluded),
        later_training=float(1 - no_later.mean() / len(train)) if train.dated else None,
        tied_times=float(np.mean(np.r_[as_last, False] | np.r_[False, as_last])),
        dropped_targets=split_data.dropped,
        training_sessions=train.n_sessions if train.has_sessions else 0,
        divided=split_data.divided,
        unseen_users=int(np.count_nonzero(train.by_user.lengths[users] == 0)),
        least_like=train.least_like(rules.relevant) if rated else None,
        not_liked=split_data.test_events - split_data.dropped - len(targets) if rated else 0,
        only_rating=low if low == high else None,
    )
