"""A model's view of the cell in which it is trained."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from harness.base.errors import ModelError
from harness.data.interactions import Interactions
from harness.data.seeding import seed_globals
from harness.plugin.checkpoint import Checkpoint
from harness.plugin.progress import Stateful, Trainable, capture, reinstate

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


@dataclass
class _Loop:
    """How far one call of `Run.train` has come."""

    epochs: list[Epoch] = field(default_factory=list)
    best: int = 0  # the number of the best epoch
    best_state: dict[str, np.ndarray] | None = None
    finished: bool = False
    started: float = field(default_factory=time.perf_counter)

    def add(self, epoch: Epoch, model: Trainable) -> None:
        self.epochs.append(epoch)
        to_beat = self.epochs[self.best - 1].validation if self.best else None
        if epoch.validation is not None and (to_beat is None or epoch.validation > to_beat):
            self.best = epoch.number
            self.best_state = {name: array.copy() for name, array in model.epoch_state().items()}

    def has_stalled(self, patience: int, min_gain: float) -> bool:
        """Whether the last `patience` epochs added no more than this share to the best score."""
        scores = [each.validation for each in self.epochs if each.validation is not None]
        if len(scores) <= patience:
            return False
        before = max(scores[:-patience])
        return not max(scores[-patience:]) > before + min_gain * abs(before)

    def record(self) -> tuple[Any, ...]:
        seconds = time.perf_counter() - self.started
        return list(map(astuple, self.epochs)), self.best, self.best_state, self.finished, seconds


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
    checkpoint: Checkpoint | None = None  # from which `train` goes on after an interruption
    # For a child and its data, the checkpoint that a row of its own would have, if it trains alike.
    shared: Callable[[Run, Any, Interactions], Checkpoint | None] = lambda *_: None
    resumed_seconds: float = 0.0  # how long the epochs took that were read from it
    still_rising: bool = False  # whether `train` ran out of epochs while validation still improved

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
        *,
        min_gain: float = 0.0,
        resume: Sequence[Stateful] | None = None,
    ) -> None:
        """Call `epoch`, which returns its loss, until validation stops improving. Keep the best.

        It stops after `epochs`, or after `patience` with no gain, but not before epoch `at_least`.
        A gain counts if it is over the share `min_gain` of the score.
        To let it go on after an interruption, give as `resume` all that `epoch` changes besides the
        model and the random generators: objects with `state_dict`, such as torch's optimisers.
        """
        epochs = self.choices.get("epochs", epochs)
        patience = patience if self.can_validate else None
        checkpoint, kept = None if resume is None else self.checkpoint, resume or ()
        name, record = checkpoint.begin() if checkpoint else ("", None)
        loop = self._resumed(record, model, kept) if record else _Loop()
        while not loop.finished and (number := len(loop.epochs) + 1) <= epochs:
            if not math.isfinite(loss := float(epoch())):
                raise ModelError(f"the loss became {loss} in epoch {number}; try a lower lr")
            value = self.validate(model.scorer(self.task)) if patience else None
            self.epochs.append(Epoch(number, epochs, loss, value))
            loop.add(self.epochs[-1], model)
            gives_up = patience and number >= at_least and loop.has_stalled(patience, min_gain)
            loop.finished = bool(gives_up or number == epochs)
            if checkpoint and checkpoint.is_due(name, finished=loop.finished):
                try:
                    checkpoint.write(name, (capture(model, kept, self.rng), *loop.record()))
                except ModelError as error:
                    logging.getLogger("harness").warning("training cannot be resumed: %s", error)
                    checkpoint = None
            self.on_epoch(self.epochs[-1])
        if patience and loop.best_state is not None:
            self.choices["epochs"] = loop.best
            # Scores are noisy, so the best epoch need not be the last: the last tenth counts.
            lately = min(patience, epochs // 10 + 1)
            self.still_rising |= loop.best > 1 and not loop.has_stalled(lately, min_gain)
            model.restore(loop.best_state)

    def _resumed(self, record: Any, model: Trainable, kept: Sequence[Stateful]) -> _Loop:
        captured, epochs, best, best_state, finished, seconds = record
        reinstate(captured, model, kept, self.rng)
        loop = _Loop([Epoch(*each) for each in epochs], best, best_state, finished)
        loop.started -= seconds
        self.epochs += loop.epochs
        self.resumed_seconds += seconds
        return loop

    def fit_child(self, child: Any, train: Interactions) -> Any:
        """Train another model, exactly as it would be trained in a row of its own."""
        model, choices = child.build(), self.choices.setdefault(child.model_dump_json(), {})
        run = replace(self, choices=choices, epochs=[])
        run.checkpoint = self.shared(self, child, train) or self.checkpoint
        with seed_globals(self.seed):
            model.fit(model.view(train), run)
        self.still_rising, self.resumed_seconds = run.still_rising, run.resumed_seconds
        return model
