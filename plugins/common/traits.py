"""Big Five scores, for every model that needs them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

import harness
from harness import param
from harness_plugins.common.lexicon import open_lexicon, read_dic
from harness_plugins.common.yarkoni import CORRELATIONS, TRAITS


class TraitParams(harness.Params):
    traits: Literal["auto", "text"] = param(
        "auto", "auto takes questionnaire scores if the data has them, and otherwise reads reviews"
    )
    dictionary: Path | None = param(None, "a LIWC .dic file, in place of the open lexicon")
    trait_weights: Path | None = param(None, "a table of category, trait and r, for Yarkoni's")
    shuffled: bool = param(False, "a control: give each user someone else's traits")

    @property
    def reads_text(self) -> bool:
        return bool(self.traits == "text" or self.dictionary or self.trait_weights)

    @property
    def needs(self) -> set[str]:
        return {"event_text" if self.reads_text else "user_traits|event_text"}


def big_five(train: harness.Interactions, params: TraitParams, run: harness.Run) -> np.ndarray:
    """Users x `TRAITS`, standardised over training users. A row is NaN where nothing is known."""
    asked = "user_traits" in train.side and not params.reads_text
    scores = train.side["user_traits"] if asked else _from_reviews(train, params)
    known = ~np.isnan(scores).any(axis=1)
    trained = known & (train.by_user.lengths > 0)
    if not trained.any():
        raise harness.ModelError("no training user has trait scores, or any review text")
    scores = np.where(known[:, None], _standardised(scores, trained), np.nan)
    if params.shuffled:
        # Not from run.rng, so that the control differs from its model in the traits alone.
        scores[known] = np.random.default_rng([run.seed, 1]).permutation(scores[known])
    return scores


def _standardised(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    spread = values[rows].std(axis=0)
    return np.asarray((values - values[rows].mean(axis=0)) / np.where(spread > 1e-12, spread, 1))


def _from_reviews(train: harness.Interactions, params: TraitParams) -> np.ndarray:
    """Each category's share of a user's words, standardised, times its weights (eq. 5.2)."""
    lexicon = read_dic(params.dictionary) if params.dictionary else open_lexicon()
    weights = _read_weights(params.trait_weights) if params.trait_weights else CORRELATIONS
    if weights.keys().isdisjoint(lexicon.categories):
        raise harness.ModelError("the dictionary and the trait weights share no category")
    counts = np.zeros((train.n_users, len(lexicon.categories) + 1))
    for user, text in zip(train.users.tolist(), train.side["event_text"], strict=True):
        counts[user] += lexicon.counts(text)
    wrote = counts[:, -1] > 0
    shares = counts[:, :-1] / np.where(wrote, counts[:, -1], np.nan)[:, None]
    matrix = np.array([weights.get(category, [0] * len(TRAITS)) for category in lexicon.categories])
    return np.asarray((_standardised(shares, wrote) if wrote.any() else shares) @ matrix)


def _read_weights(path: Path) -> Mapping[str, Sequence[float]]:
    table = harness.read_table(path, ["category", "trait", "r"])
    weights: dict[str, list[float]] = {}
    rows = zip(table.ids("category"), table.ids("trait"), table.numbers("r"), strict=True)
    for category, trait, weight in rows:
        if trait.lower() not in TRAITS:
            raise table.error("trait", trait, f"is not one of {', '.join(TRAITS)}")
        weights.setdefault(category.lower(), [0] * len(TRAITS))[TRAITS.index(trait.lower())] = (
            weight
        )
    return weights
