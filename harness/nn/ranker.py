"""The one trainer."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.queries import Queries
from harness.nn.batch import Batch
from harness.nn.candidates import AllItems, Candidates, OwnNegatives, SharedNegatives
from harness.nn.device import seeded, tensor, working
from harness.nn.examples import Examples
from harness.nn.losses import mean_loss
from harness.nn.network import Network
from harness.nn.optimizer import Optimizer
from harness.nn.settings import TrainingParams
from harness.plugin.model import Ranker
from harness.plugin.run import Run

# A network first learns popularity, and can rest there for some epochs before it learns more.
LEAST_EPOCHS = 6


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
            self.network.prepare(train)
            self.network.to(self.device)
            examples = Examples(train, run.task, self.params, self.device)
            optimizer = Optimizer(self.network, self.params, len(examples))
            epoch = partial(self._epoch, examples, optimizer, run.rng)
            run.train(self, epoch, self.params.epochs, self.params.patience, LEAST_EPOCHS)

    def score(self, queries: Queries) -> np.ndarray:
        self.network.eval()
        with working(self.threads), torch.no_grad():
            everything = AllItems(self.network.n_items, self.device)
            scores: np.ndarray = (
                self.network(Batch.of(queries, self.device), everything).cpu().numpy()
            )
        return scores

    def state(self) -> dict[str, np.ndarray]:
        state = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        return state | {"sizes": np.array([self.network.n_users, self.network.n_items])}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        weights = {name: torch.tensor(array) for name, array in state.items() if name != "sizes"}
        with seeded(0, self.device):  # making a network draws numbers
            self.network = self.architecture(self.params, *state["sizes"].tolist())
        for name, buffer in self.network.named_buffers():  # `prepare` may have sized it by the data
            buffer.resize_(weights[name].shape)
        self.network.to(self.device).load_state_dict(weights)

    def _epoch(self, examples: Examples, optimizer: Optimizer, rng: np.random.Generator) -> float:
        self.network.train()
        total = torch.zeros((), device=self.device)
        with working(self.threads):
            for step in examples.epoch(rng):
                batch, candidates = step.batch, self._draw(step.targets, rng)
                ignored = candidates.among(step.positives, batch.past_of)
                ignored[:, 0] = False
                places = tensor(np.flatnonzero(ignored), self.device)
                loss = mean_loss(self.params.loss, self.network(batch, candidates), places)
                (loss + self.network.extra_loss(rng)).backward()
                optimizer.step(len(batch))
                total += loss.detach() * len(batch)
        return total.item() / len(examples)

    def _draw(self, targets: np.ndarray, rng: np.random.Generator) -> Candidates:
        n_items, count = self.network.n_items, self.params.negatives
        if self.params.shared_negatives:
            negatives = rng.choice(n_items, min(count, n_items), replace=False, shuffle=False)
            return SharedNegatives(targets, negatives, self.device)
        return OwnNegatives(targets, rng.integers(n_items, size=(len(targets), count)), self.device)
