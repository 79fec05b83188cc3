"""A model's view of the cell in which it is trained."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from harness.base.errors import ModelError
from harness.data.interactions import Interactions

# A model's `score`, or in the rating task its `predict`; and the same for several at once.
Scorer = Callable[..., np.ndarray]
Scorers = Callable[..., Iterable[np.ndarray]]


def alone(scorer: Scorer) -> Scorers:
    return lambda *asked: [scorer(*asked)]


@dataclass(frozen=True)
class Epoch:
    """An epoch's `number` from 1, `of` how many at most, its mean loss and validation score."""

    number: int
    of: int
    loss: float
    validation: float | None


class Trainable(Protocol):
    """What `Run.train` asks of a model."""

    def scorer(self, task: str) -> Scorer: ...
    def state(self) -> dict[str, np.ndarray]: ...
    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


@dataclass
class Run:
    """What a model is given beside its data: its task, seed and device, and validation."""

    task: str = "session-completion"
    seed: int = 0
    device: str = "cpu"
    threads: int = 1
    validator: Callable[[Scorers], list[float]] | None = None
    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    # What the model decides on validation, as JSON data. Where a split refits on training and
    # validation data together, the second fit has no validator, and finds the first one's
    # decisions here.
    choices: dict[str, Any] = field(default_factory=dict)
    epochs: list[Epoch] = field(default_factory=list)

    @cached_property
    def rng(self) -> np.random.Generator:
        """The source of all the model's randomness."""
        return np.random.default_rng(self.seed)

    @property
    def can_validate(self) -> bool:
        return self.validator is not None

    def validate(self, scorer: Scorer) -> float:
        """The experiment's `select` metric on the validation data. Higher is always better."""
        return self.compare(alone(scorer))[0]

    def compare(self, scorers: Scorers) -> list[float]:
        """`validate` for several scorers that share their work: yield the scores of each."""
        if self.validator is None:
            raise ModelError("the model needs validation data, and the split sets none aside")
        return self.validator(scorers)

    def train(
        self,
        model: Trainable,
        epoch: Callable[[], float],
        epochs: int,
        patience: int | None,
        at_least: int = 1,
    ) -> None:
        """Call `epoch`, which returns its loss, until validation stops improving. Keep the best.

        It does not stop early before epoch `at_least`.
        """
        epochs = self.choices.get("epochs", epochs)
        patience = patience if self.can_validate else None
        best, best_state = -math.inf, None
        for number in range(1, epochs + 1):
            if not math.isfinite(loss := epoch()):
                raise ModelError(f"the loss became {loss} in epoch {number}; try a lower lr")
            value = self.validate(model.scorer(self.task)) if patience else None
            self.epochs.append(Epoch(number, epochs, loss, value))
            self.on_epoch(self.epochs[-1])
            if value is not None and (value > best or best_state is None):
                best, self.choices["epochs"] = value, number
                best_state = {name: array.copy() for name, array in model.state().items()}
            waited = number - self.choices.get("epochs", 0)
            if patience and waited >= patience and number >= at_least:
                break
        if best_state:
            model.restore(best_state)

    def fit_child(self, child: Any, train: Interactions) -> Any:
        """Train another model, exactly as it would be trained in a row of its own."""
        model, choices = child.build(), self.choices.setdefault(child.model_dump_json(), {})
        model.fit(model.view(train), replace(self, choices=choices, epochs=[]))
        return model
