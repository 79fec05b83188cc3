"""How far a mean would move with other users, other seeds and other folds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.data.result import Result

LEAST_SEEDS = 3  # with fewer, the spread between seeds is too uncertain to test against
CAUTION = 0.8  # the confidence of the upper bound on a variance between seeds or folds


@dataclass(frozen=True)
class Term:
    """One source of a mean's variance."""

    value: float = 0.0
    freedom: int = 1
    high: float = 0.0  # what it may well be

    @classmethod
    def excess(cls, between: float, within: float, freedom: int) -> Term:
        """How much more a few means differ than the noise within each explains."""
        from scipy.special import chdtri

        high = between * freedom / chdtri(freedom, CAUTION)
        return cls(max(float(between - within), 0), freedom, max(float(high - within), 0))


@dataclass(frozen=True)
class Variance:
    terms: list[Term]

    @property
    def total(self) -> float:
        return sum(term.value for term in self.terms)

    @property
    def freedom(self) -> float:
        """Satterthwaite's, from the high values: a few seeds that agree by luck prove little."""
        spread = sum(term.high**2 / term.freedom for term in self.terms)
        return sum(term.high for term in self.terms) ** 2 / spread if spread else np.inf


@dataclass(frozen=True, eq=False)
class Sample:
    """One row's values of one metric. A unit is a user in a fold, with all their queries."""

    totals: np.ndarray  # seeds x units. A deterministic row has one seed
    counts: np.ndarray  # of each unit's queries
    users: np.ndarray  # each unit's, numbered from 0
    folds: np.ndarray
    deterministic: bool

    @property
    def mean(self) -> float:
        return float(self.totals.mean(axis=0).sum() / self.counts.sum())

    @property
    def n_users(self) -> int:
        return int(self.users.max()) + 1

    @property
    def is_testable(self) -> bool:
        return self.n_users > 1 and (self.deterministic or len(self.totals) >= LEAST_SEEDS)

    def variance(self) -> Variance:
        centred = replace(self, totals=self.totals - self.mean * self.counts)
        return Variance([centred.of_users(), centred.of_folds(), self.of_seeds()])

    def gap(self, other: Sample) -> tuple[float, Variance]:
        """This row's lead over another. Users and folds are paired, and seeds are not."""
        gaps = replace(self, totals=(self.totals.mean(axis=0) - other.totals.mean(axis=0))[None])
        terms = [gaps.of_users(), gaps.of_folds(), self.of_seeds(), other.of_seeds()]
        return gaps.mean, Variance(terms)

    def of_users(self) -> Term:
        # The user is the unit, since one user's queries are not independent.
        by_user, n = np.bincount(self.users, self.totals.mean(axis=0)), self.n_users
        value = float(n * by_user.var(ddof=1) / self.counts.sum() ** 2)
        return Term(value, n - 1, value)

    def of_seeds(self) -> Term:
        """What all of a seed's users share. The rest of its noise is in `of_users` already."""
        if (seeds := len(self.totals)) == 1:
            return Term()
        deviations = self.totals - self.totals.mean(axis=0)
        by_user = np.stack([np.bincount(self.users, each) for each in deviations])
        between = (by_user.sum(axis=1) ** 2).sum()
        within = self.n_users * by_user.var(axis=1, ddof=1).sum()
        scale = seeds * (seeds - 1) * self.counts.sum() ** 2
        return Term.excess(between / scale, within / scale, seeds - 1)

    def of_folds(self) -> Term:
        """What all of a fold's users share, such as the luck of its training data."""
        if (folds := int(self.folds.max()) + 1) == 1:
            return Term()
        totals, sizes = self.totals.mean(axis=0), np.bincount(self.folds, self.counts)
        means = np.bincount(self.folds, totals) / sizes
        rest = totals - means[self.folds] * self.counts
        # What a user brings to each of their folds does not set the folds apart.
        own = (np.bincount(self.users, rest) / np.bincount(self.users, self.counts))[self.users]
        met = np.bincount(self.users)[self.users]
        squares = np.where(
            met > 1, (rest - own * self.counts) ** 2 * met / (met - 1).clip(1), rest**2
        )
        within = np.bincount(self.folds, squares) / sizes**2
        return Term.excess(means.var(ddof=1) / folds, within.mean() / folds, folds - 1)


def samples_of(result: Result, dataset: str) -> Iterator[tuple[str, dict[str, Sample]]]:
    """For each metric that is a mean over queries, the sample of each row that has it whole."""
    facts, queries = result.facts, result.queries
    failed = {name.model for name in result.failures if name.dataset == dataset}
    by_model = queries[queries["dataset"] == dataset].groupby("model", sort=False)
    tables = {str(model): table for model, table in by_model if model not in failed}
    if not tables:
        return
    # Every row and seed has the same queries, in the same order.
    first = next(iter(tables.values()))
    first = first.iloc[: len(first) // len(facts.seeds)]
    user_of, fold_of = pd.factorize(first["user"])[0], first["fold"].to_numpy(np.int64)
    _, at, unit_of = np.unique(fold_of << 32 | user_of, return_index=True, return_inverse=True)
    units = np.bincount(unit_of).astype(float), user_of[at], fold_of[at]
    for metric in (name for name, each in facts.metrics.items() if each.testable):
        samples = {}
        for model, table in tables.items() if metric in queries else ():
            values = table[metric].to_numpy(float).reshape(len(facts.seeds), -1)
            deterministic = facts.models[model].deterministic
            totals = [np.bincount(unit_of, each) for each in values[: 1 if deterministic else None]]
            if not np.isnan(values).any():
                samples[model] = Sample(np.stack(totals), *units, deterministic)
        yield metric, samples
