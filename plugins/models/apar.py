from collections.abc import Set
from typing import Literal

import numpy as np
from scipy import sparse

import harness
from harness import param
from harness_plugins.common.matrices import pair_dots
from harness_plugins.common.nonnegative import Factorisation, Peers
from harness_plugins.common.traits import TraitParams, big_five


class Apar(harness.RatingModel):
    """APAR (Yakhchi 2020, chapter 5): a user's factors are blended with their personality type's.

        rhat = (gamma_u p_u + (1 - gamma_u) mean of p over the others of u's type) . q_i

    with P and Q non-negative, and a penalty lambda on the distance between peers. A user has other
    factors, peers and knowledge in each domain; the domains stop training together.

    Departures from the text:

    - Eq. 5.4 sums the peers, so that with 2,000 users first predictions are near 94 stars. They are
      averaged; `sum_peers` is the printed form.
    - Eq. 5.5 has no personality term, and eq. 5.6-5.7 multiply a user-user weight by a user-item
      distance. The penalty is on P alone, with weights 1 / peers; `unweighted_penalty` has 0 or 1.
    - The updates of eq. 5.10-5.13 do not conform and lose the mask of observed cells. They are
      derived again from the objective.
    - Knowledge (eq. 5.3) is votes per review, which is unbounded and gives NaN. Here it is the mean
      share of helpful votes, kl, and gamma_u = gamma + (1 - gamma) kl. The thesis's experiments fix
      gamma at 0.5, which removes knowledge; so does the published recipe.
    - No rule turns five scores into a type, and the weights of eq. 5.2 are not printed. A type is
      the strongest standardised trait, and the weights are Yarkoni's (2010).

    Pooling over any group shrinks estimates. Only a gain over `shuffled: true` is evidence for
    personality.
    """

    name = "apar"
    unrated_last = True
    wants = {"event_helpfulness", "item_domain"}

    class Params(TraitParams, harness.Recipes):
        dim: int = param(100, "factors", ge=1, le=10_000)
        l2: float = param(0.1, "alpha1 and alpha2", ge=0)
        peer_penalty: float = param(0.9, "lambda", ge=0)
        gamma: float = param(0.5, "a user's own weight, before knowledge", ge=0, le=1)
        knowledge: bool = param(True, "raise gamma for users with helpful reviews")
        types: Literal["strongest", "medians", "one"] = param(
            "strongest", "5 types by the strongest trait, 32 by each trait's median, or one for all"
        )
        sum_peers: bool = param(False, "eq. 5.4 as printed")
        unweighted_penalty: bool = param(False, "eq. 5.6 as printed")
        epochs: int = param(200, "the most passes", ge=1)
        patience: int | None = param(
            40, "stop after so many with no gain; null runs them all", ge=1
        )

        search_space = {
            "l2": {"log": [0.01, 2]},
            "peer_penalty": {"log": [0.01, 10]},
            "gamma": {"uniform": [0, 1]},
        }

        published = {"dim": 100, "l2": 0.1, "peer_penalty": 0.9, "gamma": 0.5, "knowledge": False}

    def needed(self) -> Set[str]:
        return set() if self.params.types == "one" else set(self.params.needs)

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        p, train = self.params, train.keep(train.by_user.is_last())
        names = train.side.get("item_domain", np.zeros(train.n_items))
        self.domains = np.unique(names, return_inverse=True)[1]
        self.has_item = train.item_counts() > 0
        # A row of the factorisation is one user in one domain.
        self.rows, row_of = np.unique(self.keys(train.users, train.items), return_inverse=True)
        ratings = sparse.csr_array(
            (train.ratings, (row_of, train.items)), (len(self.rows), train.n_items)
        )

        types = self.personality_types(train, run)[self.rows >> 32]
        groups = np.unique(types << 32 | self.rows & 0xFFFFFFFF, return_inverse=True)[1]
        gamma = np.full(len(self.rows), p.gamma)
        if p.knowledge and "event_helpfulness" in train.side:
            helpful = harness.mean_by(row_of, train.side["event_helpfulness"], len(self.rows))
            gamma += (1 - gamma) * helpful
        peers = Peers(
            np.where(types < 0, -1, groups),
            gamma,
            p.peer_penalty,
            p.sum_peers,
            p.unweighted_penalty,
        )
        solver = Factorisation(ratings, peers, p.dim, p.l2, run.rng)

        def epoch() -> float:
            objective = solver.step()
            self.user_vectors, self.item_vectors = solver.u, solver.q
            return objective

        run.train(self, epoch, p.epochs, p.patience)

    def personality_types(self, train: harness.Interactions, run: harness.Run) -> np.ndarray:
        """Each user's type, or -1 for one whose traits are unknown."""
        if self.params.types == "one":
            return np.zeros(train.n_users, np.int64)
        traits = big_five(train, self.params, run)
        if self.params.types == "strongest":
            types = traits.argmax(axis=1)
        else:
            medians = np.nanmedian(traits[train.by_user.lengths > 0], axis=0)
            types = (traits > medians) @ (1 << np.arange(5))
        return np.where(np.isnan(traits[:, 0]), -1, types)

    def keys(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.asarray(users << 32 | self.domains[items])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        keys = self.keys(users, items)
        rows = np.searchsorted(self.rows, keys).clip(max=len(self.rows) - 1)
        estimates = pair_dots(self.user_vectors, self.item_vectors, rows, items)
        return np.where((self.rows[rows] == keys) & self.has_item[items], estimates, np.nan)
