"""The one trainer."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.queries import Queries
from harness.errors import ModelError
from harness.kinds.model import Ranker, Run
from harness.nn.batch import Batch
from harness.nn.candidates import AllItems, Candidates, OwnNegatives, SharedNegatives
from harness.nn.device import seeded, tensor, working
from harness.nn.examples import Examples
from harness.nn.losses import LOSSES
from harness.nn.network import Network
from harness.nn.optimizer import Optimizer
from harness.nn.settings import TrainingParams


class NeuralRanker(Ranker):
    """A model that is a `Network`, trained by gradient descent and stopped on validation."""

    architecture: ClassVar[type[Network]]
    Params: ClassVar[type[TrainingParams]] = TrainingParams

    device = torch.device("cpu")
    threads = 1

    def fit(self, train: Interactions, run: Run) -> None:
        self.device, self.threads = torch.device(run.device), run.threads
        with seeded(int(run.rng.integers(2**62)), self.device):
            self.network = self.architecture(self.params, train.n_users, train.n_items)
            self.network.to(self.device)
            self._train(Examples(train, self.params, self.device), run)

    def score(self, queries: Queries) -> np.ndarray:
        self.network.eval()
        with working(self.threads), torch.no_grad():
            everything = AllItems(self.network.n_items, self.device)
            scores: np.ndarray = (
                self.network(Batch.of(queries, self.device), everything).cpu().numpy()
            )
        return scores

    def state(self) -> dict[str, np.ndarray]:
        state = {
            name: value.cpu().numpy().copy() for name, value in self.network.state_dict().items()
        }
        return state | {"sizes": np.array([self.network.n_users, self.network.n_items])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        weights = {name: torch.tensor(array) for name, array in state.items() if name != "sizes"}
        with seeded(0, self.device):  # making a network draws numbers
            self.network = self.architecture(self.params, *state["sizes"].tolist())
        self.network.to(self.device).load_state_dict(weights)

    def _train(self, examples: Examples, run: Run) -> None:
        params = self.params
        optimizer = Optimizer(self.network, params, len(examples))
        best, best_epoch, best_state = -math.inf, 0, None
        for epoch in range(params.epochs):
            loss = self._epoch(examples, optimizer, run.rng)
            if not math.isfinite(loss):
                raise ModelError(f"the loss became {loss} in epoch {epoch + 1}; try a lower lr")
            value = run.validate(self.score) if run.can_validate and params.patience else None
            run.epoch_done(params.epochs, loss, value)
            if value is None:
                continue
            if value > best:
                best, best_epoch, best_state = value, epoch, self.state()
            elif epoch - best_epoch >= params.patience:
                break
        if best_state:
            self.restore(best_state)

    def _epoch(self, examples: Examples, optimizer: Optimizer, rng: np.random.Generator) -> float:
        self.network.train()
        total = torch.zeros((), device=self.device)
        with working(self.threads):
            for lesson in examples.epoch(rng):
                batch, candidates = lesson.batch, self._draw(lesson.targets, rng)
                ignored = candidates.among(lesson.positives, batch.past_of)
                ignored[:, 0] = False
                scores = self.network(batch, candidates)
                loss = LOSSES[self.params.loss](scores, tensor(ignored, self.device))
                loss.backward()
                optimizer.step(len(batch))
                total += loss.detach() * len(batch)
        return total.item() / len(examples)

    def _draw(self, targets: np.ndarray, rng: np.random.Generator) -> Candidates:
        n_items, count = self.network.n_items, self.params.negatives
        if self.params.shared_negatives:
            negatives = rng.choice(n_items, min(count, n_items), replace=False, shuffle=False)
            return SharedNegatives(targets, negatives, self.device)
        return OwnNegatives(targets, rng.integers(n_items, size=(len(targets), count)), self.device)
