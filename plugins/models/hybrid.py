from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pydantic

import harness
from harness import param

FACTORS = (4, 2, 2, 1.5)  # each round of the search scales one weight by so much, up or down


class Hybrid(harness.Ranker, harness.RatingModel):
    """A weighted sum of other models' scores, with the weights that do best on validation.

    Raw scales differ, so each model's scores for a query are first standardised. (Percentile ranks
    flatten the top of a ranking: on validation they blended no better than the best part alone.)
    For ratings it takes the weighted mean of those models that have an estimate, so it switches to
    a content model for an item that no one has rated.

    The search starts from equal weights and from each model alone. Each part is trained exactly as
    it would be in a row of its own.
    """

    name = "hybrid"
    deterministic = True

    class Params(harness.Params):
        models: list[harness.Child] = param(
            ["shan", "cooccurrence", "personal-top"],
            "each a name, or {use: NAME, with: {...}}",
            min_length=2,
            validate_default=True,
        )
        weights: list[pydantic.NonNegativeFloat] | None = param(
            None, "fix them, one for each model"
        )

        def check(self) -> None:
            if self.weights is not None and len(self.weights) != len(self.models):
                raise ValueError("give one weight for each of the 'models'")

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
        alone = np.eye(len(self.parts))
        best, starts = np.ones(len(alone)), [alone]
        for factor in FACTORS:
            trials = np.vstack([best, best * factor**alone, best / factor**alone, *starts])
            best, starts = trials[np.argmax(run.compare(partial(blends, trials)))], []
        return np.asarray(best / best.sum())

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
        scores = [standardised(part.score(queries)) for part in self.parts]
        for weights in weightings.astype(np.float32):
            # Not a matrix product, whose rounding depends on an item's place and would break ties.
            blend = weights[0] * scores[0]
            for weight, part in zip(weights[1:], scores[1:], strict=True):
                blend += weight * part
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


def standardised(scores: np.ndarray) -> np.ndarray:
    centred = scores.astype(np.float32)
    centred -= centred.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / centred.shape[1])
    centred /= np.where(spread > 0, spread, 1)[:, None]
    return centred
