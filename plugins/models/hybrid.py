from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from typing import Any

import numpy as np
import pydantic
from numba import njit

import harness
from harness import param

FACTORS = (4, 2, 2, 1.5)  # each round of the search scales one weight by so much, up or down
ENTRY = 1 / 8  # of the largest weight
# The default parts, where they are not those of session completion.
PARTS = {
    "next-item": ["sasrec", "ials", "sequential-rules"],
    "top-n": ["ials", "rp3beta", "item-knn", "gf-cf"],
    "next-basket": ["personal-top", "top", "tifu-knn"],
    "rating": ["mf", "item-knn"],
}


class Hybrid(harness.Ranker, harness.RatingModel):
    """A weighted sum of other models' scores, with the weights that do best on validation.

    Raw scales differ, so each model's scores for a query are first standardised. (Percentile ranks
    flatten the top of a ranking: on validation they blended no better than the best part alone.)
    For ratings it takes the weighted mean of those models that have an estimate, so it switches to
    a content model for an item that no one has rated.

    The search starts from equal weights and from each model alone. Each part is trained exactly as
    it would be in a row of its own, and a neural one that has been is not trained again.
    """

    name = "hybrid"
    deterministic = True

    class Params(harness.Params):
        models: list[harness.Child] = param(
            ["shan", "cooccurrence", "personal-top"],
            "each a name, or {use: NAME, with: {...}}; in a suite, the default depends on the task",
            min_length=2,
            validate_default=True,
        )
        weights: list[pydantic.NonNegativeFloat] | None = param(
            None, "fix them, one for each model"
        )

        def check(self) -> None:
            if self.weights is not None and len(self.weights) != len(self.models):
                raise ValueError("give one weight for each of the 'models'")

    @classmethod
    def defaults_for(cls, task: str, given: Set[str]) -> dict[str, Any]:
        # Weights alone were meant for the parts that `describe` shows.
        return {"models": PARTS[task]} if task in PARTS and not given else {}

    def serves(self, task: str) -> bool:
        on_scale = all(getattr(member, "on_scale", True) for member in self.family())
        return super().serves(task) and (on_scale or task != "rating")

    def fit(self, train: harness.Interactions, run: harness.Run) -> None:
        if self.params.weights is None and not run.can_validate and "weights" not in run.choices:
            raise harness.ModelError("with no validation data, hybrid needs its 'weights'")
        self.parts: list[Any] = [run.fit_child(child, train) for child in self.params.models]
        if self.params.weights is None and run.can_validate:
            run.choices["weights"] = self.search(run).tolist()
        self.weights = np.array(run.choices.get("weights", self.params.weights), np.float32)

    def search(self, run: harness.Run) -> np.ndarray:
        blends: Callable[..., Iterator[np.ndarray]] = (
            self.means if run.task == "rating" else self.blends
        )
        return best_weights(len(self.parts), lambda trials: run.compare(partial(blends, trials)))

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return next(self.means(self.weights[None], users, items))

    def means(
        self, weightings: np.ndarray, users: np.ndarray, items: np.ndarray
    ) -> Iterator[np.ndarray]:
        estimates = np.stack([part.predict(users, items) for part in self.parts])
        for weights in weightings:
            # Even a model with no weight is asked, where it alone has an estimate.
            shares = np.maximum(weights, 1e-9)[:, None] * ~np.isnan(estimates)
            totals = shares.sum(axis=0)
            yield np.nansum(shares * estimates, axis=0) / np.where(totals > 0, totals, np.nan)

    def score(self, queries: harness.Queries) -> np.ndarray:
        return next(self.blends(self.weights[None], queries))

    def blends(self, weightings: np.ndarray, queries: harness.Queries) -> Iterator[np.ndarray]:
        """Each blend overwrites the one before."""
        scores = np.stack([standardised(part.score(queries)) for part in self.parts], axis=1)
        blend = np.empty((len(queries), queries.n_items), np.float32)
        for weights in weightings.astype(np.float32):
            _weigh(scores, weights, blend)
            yield blend

    def state(self) -> dict[str, np.ndarray]:
        state = {"weights": self.weights}
        for number, part in enumerate(self.parts):
            state |= {f"{number}:{name}": array for name, array in part.state().items()}
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.weights, self.parts = state["weights"], self.children()
        for number, part in enumerate(self.parts):
            prefix = f"{number}:"
            part.restore(
                {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}
            )


def best_weights(count: int, merits: Callable[[np.ndarray], list[float]]) -> np.ndarray:
    """A coordinate search. `merits` tries several weightings at once."""
    alone = np.eye(count)
    best, starts = np.ones(count), [alone]
    for factor in FACTORS:
        # No factor moves a weight of 0, so a part that is out may enter with a little.
        entering = (best + alone * best.max() * ENTRY)[best == 0]
        trials = np.vstack([best, best * factor**alone, best / factor**alone, *starts, entering])
        trials = trials[np.sort(np.unique(trials, axis=0, return_index=True)[1])]
        best, starts = trials[np.argmax(merits(trials))], []
    return np.asarray(best / best.sum())


@njit(cache=True)
def _weigh(scores: np.ndarray, weights: np.ndarray, blend: np.ndarray) -> None:
    """Not a matrix product, whose rounding depends on an item's place and would break ties."""
    for query in range(len(blend)):
        blend[query] = 0
        for part in range(len(weights)):
            for item in range(blend.shape[1]):
                blend[query, item] += weights[part] * scores[query, part, item]


def standardised(scores: np.ndarray) -> np.ndarray:
    centred = scores.astype(np.float32)
    centred -= centred.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / centred.shape[1])
    centred /= np.where(spread > 0, spread, 1)[:, None]
    return centred
