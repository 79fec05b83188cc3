"""What takes a step: the kit's own optimiser, or one of torch's."""

from typing import Any

import torch
from torch import Tensor

from harness.nn import updates
from harness.nn.layers import Embedding
from harness.nn.network import Network
from harness.nn.settings import DescentParams

_TABLES = (Embedding, torch.nn.Embedding, torch.nn.EmbeddingBag)


def _decays(network: Network, params: DescentParams, n_examples: int) -> dict[Tensor, float]:
    """For each weight, the share of it that the penalties add to its gradient."""
    tables = [each for each in network.modules() if isinstance(each, _TABLES)]
    lambdas = {table.weight: params.l2 for table in tables if getattr(table, "penalised", True)}
    lambdas |= dict(network.penalties())
    # lambda |w|^2 against the sum of N losses is (lambda / N) |w|^2 against their mean.
    return {weight: 2 * lambdas.get(weight, 0) / n_examples for weight in network.parameters()}


class Optimizer:
    """Of an `Embedding`, it touches only the rows that a step has read."""

    def __init__(self, network: Network, params: DescentParams, n_examples: int) -> None:
        self.params, self.steps = params, 0
        self.tables = [each for each in network.modules() if isinstance(each, Embedding)]
        self.embeddings = {each.weight for each in network.modules() if isinstance(each, _TABLES)}
        self.reads: dict[Tensor, list[tuple[Tensor, Tensor]]] = {}
        for table in self.tables:
            table.reads = self.reads.setdefault(table.weight, [])
        self.unit_ball = {table.weight for table in self.tables if table.unit_ball}
        decays = _decays(network, params, n_examples)
        self.decays = {weight: params.weight_decay + decay for weight, decay in decays.items()}
        # Any other weight is updated as a table of one row.
        self.states = {
            weight: updates.State.of(
                weight, weight.shape if weight in self.reads else (1, weight.numel()), params
            )
            for weight in decays
        }

    @torch.no_grad()
    def step(self, batch_size: int, lr_factor: float = 1.0) -> None:
        self.steps += 1
        # The loss is a mean, and a paper's SGD rate is for one example at a time.
        lr = self.params.lr * lr_factor * (batch_size if self.params.optimizer == "sgd" else 1)
        for weight, state in self.states.items():
            ratio = 1 if weight in self.embeddings else self.params.dense_lr_ratio
            update = updates.Update(
                lr * ratio, self.decays[weight], self.steps, weight in self.unit_ball
            )
            if weight in self.reads:
                self._step_table(weight, state, update)
            elif weight.grad is not None:
                weight.data = weight.data.contiguous()
                grad = weight.grad.to_dense().reshape(1, -1)
                updates.apply_to_all(weight.data.view(1, -1), state, grad, update)
            weight.grad = None

    def _step_table(self, weight: Tensor, state: updates.State, update: updates.Update) -> None:
        reads = [(i, rows.grad) for i, rows in self.reads[weight] if rows.grad is not None]
        self.reads[weight].clear()
        if weight.grad is not None:  # the table was used whole
            reads.append((torch.arange(len(weight), device=weight.device), weight.grad.to_dense()))
        if reads := [(ids, grads) for ids, grads in reads if len(ids)]:
            ids, grads = reads[0] if len(reads) == 1 else map(torch.cat, zip(*reads, strict=True))
            updates.apply_to_rows(weight.data, state, ids, grads, update)

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self.steps, "states": [tuple(each) for each in self.states.values()]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        for weight, saved in zip(self.states, state["states"], strict=True):
            self.states[weight] = updates.State(*saved)


class TorchOptimizer:
    """One of torch's, under the kit's schedule, penalties and unit balls."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        network: Network,
        params: DescentParams,
        n_examples: int,
    ) -> None:
        self.optimizer, self.steps = optimizer, 0
        self.rates = [group["lr"] for group in optimizer.param_groups]
        self.decays = _decays(network, params, n_examples)
        self.in_ball = [t for t in network.modules() if isinstance(t, Embedding) and t.unit_ball]

    @torch.no_grad()
    def step(self, batch_size: int, lr_factor: float = 1.0) -> None:
        self.steps += 1
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * lr_factor
        for weight, decay in self.decays.items():
            if decay and weight.grad is not None:
                weight.grad = decay * weight + weight.grad
        self.optimizer.step()
        for weight in self.decays:
            weight.grad = None
        for table in self.in_ball:
            updates.shorten(table.weight)

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self.steps, "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.optimizer.load_state_dict(state["optimizer"])
