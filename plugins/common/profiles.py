"""Item personality profiles (Alharthi 2015): an item is described by the users who like it."""

from typing import Literal

import numpy as np

import harness
from harness import param
from harness_plugins.common import matrices
from harness_plugins.common.traits import TraitParams, big_five

LEVEL = 0.5  # standard deviations from the mean beyond which a trait is low or high


class ProfileParams(TraitParams):
    like: float | None = param(None, "a fan's least rating; by default 4 on a scale of 1 to 5")
    pseudo_fans: float = param(0, "smooth each profile with so many average users", ge=0)


def item_profiles(
    train: harness.Interactions,
    params: ProfileParams,
    run: harness.Run,
    kind: Literal["average", "proportion"],
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's profile; and for each entry of `matrices.by_user`, its item's without that user.

    A user's own traits are in the profiles of the items that they liked, and not in a candidate's.
    The second array takes them out. An item with no fan has the profile of all training users.
    """
    traits = big_five(train, params, run)
    known = ~np.isnan(traits[:, 0])
    if kind == "proportion":
        levels = traits < -LEVEL, np.abs(traits) <= LEVEL, traits > LEVEL
        traits = np.stack(levels, axis=2).reshape(len(traits), -1)
    features = np.where(known[:, None], traits, 0.0)
    everyone = features[known & (train.by_user.lengths > 0)].mean(axis=0)

    def profile(totals: np.ndarray, fans: np.ndarray) -> np.ndarray:
        prior = np.where(fans > 0, params.pseudo_fans, 1)[:, None]
        return np.asarray(
            (totals * (fans > 0)[:, None] + prior * everyone) / (fans[:, None] + prior)
        )

    is_fan = matrices.by_user(train, matrices.likes(train, params.like) & known[train.users])
    totals, fans, entries = is_fan.T @ features, is_fan.sum(axis=0), matrices.rows_of(is_fan)
    own = is_fan.data[:, None] * features[entries.rows]
    others = profile(totals[entries.values] - own, fans[entries.values] - is_fan.data)
    return profile(totals, fans), others
