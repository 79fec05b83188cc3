"""An optimiser that touches only the embedding rows that a step has read."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam  # `torch.optim.Adam` would import the compiler: over a second

from harness.data.ragged import run_offsets, stable_order
from harness.nn.device import tensor
from harness.nn.layers import Embedding
from harness.nn.network import Network
from harness.nn.settings import TrainingParams


class Optimizer:
    def __init__(self, network: Network, params: TrainingParams, n_examples: int) -> None:
        self.params, self.steps = params, 0
        self.tables = [module for module in network.modules() if isinstance(module, Embedding)]
        self.dense: list[Tensor] = list(network.parameters())
        weights = [*self.dense, *(table.weight for table in self.tables)]
        # lambda |w|^2 against the sum of N losses is (lambda / N) |w|^2 against their mean.
        lambdas = dict(network.penalties()) | {
            t.weight: params.l2 for t in self.tables if t.penalised
        }
        self.decay = {w: params.weight_decay + 2 * lambdas.get(w, 0) / n_examples for w in weights}
        n_moments = {"sgd": 0, "adagrad": 1, "adam": 2}[params.optimizer]
        self.moments = {w: [torch.zeros_like(w) for _ in range(n_moments)] for w in weights}
        self.last_step = {table: np.zeros(len(table.weight), np.int64) for table in self.tables}

    @torch.no_grad()
    def step(self, batch_size: int) -> None:
        self.steps += 1
        # The loss is a mean, and a paper's SGD rate is for one example at a time.
        lr = self.params.lr * (batch_size if self.params.optimizer == "sgd" else 1)
        for table in self.tables:
            self._step_table(table, lr)
        weights, grads = [], []
        for weight in self.dense:
            if weight.grad is not None:
                if self.decay[weight]:
                    weight.grad.add_(weight, alpha=self.decay[weight])
                weights.append(weight)
                grads.append(weight.grad.contiguous())
                weight.grad = None
        moments = [self.moments[weight] for weight in weights]
        self._update(weights, grads, moments, lr * self.params.dense_lr_ratio)

    def _step_table(self, table: Embedding, lr: float) -> None:
        reads = [
            (ids, rows.grad) for ids, rows in table.reads if rows.grad is not None and len(ids)
        ]
        table.reads.clear()
        if not reads:
            return
        device = table.weight.device
        read_ids = torch.cat([ids for ids, _ in reads]).cpu().numpy()
        touched, grad = _total_by_id(read_ids, torch.cat([grad for _, grad in reads]))
        ids = tensor(touched, device)
        stored = [table.weight, *self.moments[table.weight]]
        rows, *moments = (whole.index_select(0, ids) for whole in stored)
        if decay := self.decay[table.weight]:
            # A row owes the penalty of every step since it was last touched.
            owed = decay * (self.steps - self.last_step[table][touched])
            grad.addcmul_(rows, tensor(owed.astype(np.float32), device)[:, None])
            self.last_step[table][touched] = self.steps
        self._update([rows], [grad], [moments], lr)
        if table.unit_ball:
            rows /= rows.norm(dim=1, keepdim=True).clamp(min=1)
        for whole, part in zip(stored, [rows, *moments], strict=True):
            whole.index_copy_(0, ids, part)

    def _update(
        self, weights: list[Tensor], grads: list[Tensor], moments: list[list[Tensor]], lr: float
    ) -> None:
        if self.params.optimizer == "sgd":
            for weight, grad in zip(weights, grads, strict=True):
                weight.sub_(grad, alpha=lr)
        elif self.params.optimizer == "adagrad":
            for weight, grad, (squares,) in zip(weights, grads, moments, strict=True):
                weight.addcdiv_(grad, squares.addcmul_(grad, grad).sqrt().add_(1e-10), value=-lr)
        elif weights:
            adam(
                weights,
                grads,
                [first for first, _ in moments],
                [second for _, second in moments],
                [],
                [weight.new_full((), self.steps - 1) for weight in weights],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=lr,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )


def _total_by_id(ids: np.ndarray, rows: Tensor) -> tuple[np.ndarray, Tensor]:
    order = stable_order(ids)
    starts = run_offsets(ids[order])[:-1]
    bags = tensor(order, rows.device), rows, tensor(starts, rows.device)
    return ids[order[starts]], functional.embedding_bag(*bags, mode="sum")
