"""Leaves out targets and users, where a suite follows a paper that does."""

from dataclasses import replace

import numpy as np

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ratings import RatingEvalSet
from harness.data.seeding import random_keys
from harness.plugin.split import Part
from harness.protocol.rules import Rules


def n_targets(asked: EvalSet | RatingEvalSet) -> int:
    return len(asked.targets.values if isinstance(asked, EvalSet) else asked)


def narrowed(
    asked: EvalSet | RatingEvalSet, part: Part, train: Interactions, rules: Rules, seed: int
) -> EvalSet | RatingEvalSet:
    """Without the targets of `drop_targets`, and then with only `test_users` users."""
    if not rules.drop_targets and not rules.test_users:
        return asked
    if isinstance(asked, EvalSet):
        users, items = asked.queries.users[asked.targets.rows], asked.targets.values
    else:
        users, items = asked.users, asked.items
    kept = np.ones(len(items), bool)
    if "cold-items" in rules.drop_targets:
        kept &= train.item_counts()[items] > 0
    if "cold-users" in rules.drop_targets:
        kept &= train.by_user.lengths[users] > 0
    if "excluded" in rules.drop_targets and isinstance(asked, EvalSet):
        kept &= ~asked.targets.is_in(asked.excluded)
    if not kept.any():
        raise InputError(f"'drop_targets' leaves none of {len(kept):,} {part.name.lower()} targets")
    if rules.test_users:
        present = np.unique(users[kept])
        draws = random_keys(seed, np.full(len(present), part), present)
        kept &= np.isin(users, present[np.argsort(draws)[: rules.test_users]])
    if isinstance(asked, RatingEvalSet):
        return asked.take(np.flatnonzero(kept))
    targets = asked.targets.keep(kept)
    return replace(asked, targets=targets).take(np.flatnonzero(targets.lengths))
