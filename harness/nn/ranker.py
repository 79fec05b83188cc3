"""The one trainer."""

import math
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

import numpy as np
import torch

from harness.data.interactions import Interactions
from harness.data.queries import Queries
from harness.nn.averaging import Average
from harness.nn.batch import Batch
from harness.nn.candidates import AllItems
from harness.nn.device import seeded, working
from harness.nn.examples import EventExamples, Examples
from harness.nn.network import Network
from harness.nn.objective import Objective
from harness.nn.optimizer import Optimizer, TorchOptimizer
from harness.nn.products import one_blas_thread
from harness.nn.settings import DescentParams, TrainingParams
from harness.nn.weights import load_weights, weights_of
from harness.plugin.model import Ranker
from harness.plugin.run import Run

# A network first learns popularity, and can rest there for some epochs before it learns more.
LEAST_EPOCHS = 6


class NeuralRanker(Ranker):
    """A model that is a `Network`, trained by gradient descent and stopped on validation."""

    architecture: ClassVar[type[Network]]
    examples: ClassVar[type[Examples]] = EventExamples
    Params: ClassVar[type[DescentParams]] = TrainingParams

    device = torch.device("cpu")
    threads = 1

    def make_optimizer(self) -> torch.optim.Optimizer | None:
        """Override to give one of torch's, over `self.network.parameters()`. None is the kit's."""
        return None

    def lr_factor(self, step: int, steps_per_epoch: int) -> float:
        """The share of the learning rate at a step, counted from 0. Override for any schedule."""
        warmup = round(self.params.warmup * steps_per_epoch)
        if step < warmup:
            return float((step + 1) / warmup)
        done: float = (step - warmup) / max(self.params.epochs * steps_per_epoch - warmup, 1)
        shares = {"constant": 1.0, "linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2}
        return shares[self.params.schedule]

    def fit(self, train: Interactions, run: Run) -> None:
        p, self.device, self.threads = self.params, torch.device(run.device), run.threads
        with seeded(int(run.rng.integers(2**62)), self.device):
            self.network = self.architecture(p, train.n_users, train.n_items)
            self.network.prepare(train)
            self.network.to(self.device)
            examples = self.examples(train, run.task, p, self.device)
            own, penalised = self.make_optimizer(), (self.network, p, len(examples))
            optimizer = Optimizer(*penalised) if own is None else TorchOptimizer(own, *penalised)
            objective = Objective(p, train, run.rng, self.device)
            average = Average(self.network, p.average)
            epoch = partial(self._epoch, examples, objective, optimizer, average)
            run.train(
                self,
                epoch,
                p.epochs,
                p.patience,
                LEAST_EPOCHS,
                min_gain=p.min_gain,
                resume=[optimizer, average],
            )

    def score(self, queries: Queries) -> np.ndarray:
        self.network.eval()
        with working(self.threads, self.device), one_blas_thread(), torch.no_grad():
            everything = AllItems(self.network.n_items, self.device)
            scores: np.ndarray = (
                self.network(Batch.of(queries, self.device), everything).cpu().numpy()
            )
        return scores

    def state(self) -> dict[str, np.ndarray]:
        return weights_of(self.network) | {"sizes": np.array(self._sizes())}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        # A trained network is kept, with all that `prepare` gave it.
        if (sizes := state["sizes"].tolist()) != self._sizes():
            with seeded(0, self.device):  # making a network draws numbers
                self.network = self.architecture(self.params, *sizes).to(self.device)
        load_weights(self.network, {name: a for name, a in state.items() if name != "sizes"})

    def _sizes(self) -> list[int]:
        return [self.network.n_users, self.network.n_items] if hasattr(self, "network") else []

    def _epoch(
        self,
        examples: Examples,
        objective: Objective,
        optimizer: Optimizer | TorchOptimizer,
        average: Average,
    ) -> float:
        self.network.train()
        total, count, n_steps = torch.zeros((), device=self.device), 0, examples.n_steps
        with working(self.threads, self.device), one_blas_thread():
            with average.set_aside():
                for done, step in enumerate(examples.epoch(objective.rng), 1):
                    loss, size = self.network.batch_loss(step, objective), len(step.batch)
                    (loss + self.network.extra_loss(objective.rng)).backward()
                    optimizer.step(size, self.lr_factor(optimizer.steps, n_steps))
                    average.after_step(done, n_steps)
                    total, count = total + loss.detach() * size, count + size
            with torch.no_grad():
                self.network.eval().finish_epoch()
        return total.item() / count
