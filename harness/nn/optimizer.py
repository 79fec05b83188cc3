"""An optimiser that touches only the embedding rows that a step has read."""

import numpy as np
import torch
from torch import Tensor

from harness.data.ragged import Ragged
from harness.nn.layers import Embedding
from harness.nn.network import Network
from harness.nn.settings import TrainingParams
from harness.nn.updates import MOMENTS, Update, apply

_FIRST_ROW, _READ_ONCE = np.zeros(1, np.int64), Ragged.from_lists([[0]])


class Optimizer:
    def __init__(self, network: Network, params: TrainingParams, n_examples: int) -> None:
        self.params, self.steps = params, 0
        self.tables = [module for module in network.modules() if isinstance(module, Embedding)]
        self.dense: list[Tensor] = list(network.parameters())
        # Any other weight is updated as a table of one row.
        shapes = {weight: (1, weight.numel()) for weight in self.dense}
        shapes |= {t.weight: (len(t.weight), t.weight.shape[1]) for t in self.tables}
        self.moments = {
            weight: weight.new_zeros(rows, MOMENTS[params.optimizer], dim)
            for weight, (rows, dim) in shapes.items()
        }
        # lambda |w|^2 against the sum of N losses is (lambda / N) |w|^2 against their mean.
        lambdas = {table.weight: params.l2 for table in self.tables if table.penalised}
        lambdas |= dict(network.penalties())
        self.decay = {w: params.weight_decay + 2 * lambdas.get(w, 0) / n_examples for w in shapes}
        self.last_step = {table: np.zeros(len(table.weight), np.int64) for table in self.tables}

    @torch.no_grad()
    def step(self, batch_size: int) -> None:
        self.steps += 1
        # The loss is a mean, and a paper's SGD rate is for one example at a time.
        lr = self.params.lr * (batch_size if self.params.optimizer == "sgd" else 1)
        for table in self.tables:
            self._step_table(table, lr)
        for weight in self.dense:
            self._step_dense(weight, lr * self.params.dense_lr_ratio)

    def _step_dense(self, weight: Tensor, lr: float) -> None:
        if weight.grad is None:
            return
        weight.data = weight.data.contiguous()
        update = Update(_FIRST_ROW, _READ_ONCE, np.array([self.decay[weight]]), lr, self.steps)
        apply(weight.data.view(1, -1), self.moments[weight], weight.grad.reshape(1, -1), update)
        weight.grad = None

    def _step_table(self, table: Embedding, lr: float) -> None:
        reads = [(i, rows.grad) for i, rows in table.reads if rows.grad is not None and len(i)]
        table.reads.clear()
        if not reads:
            return
        read_ids, grads = reads[0] if len(reads) == 1 else map(torch.cat, zip(*reads, strict=True))
        ids = read_ids.cpu().numpy()
        by_row = Ragged.places_by_value(ids)
        rows = ids[by_row.firsts]
        # A row owes the penalty of every step since it was last touched.
        owed = self.decay[table.weight] * (self.steps - self.last_step[table][rows])
        self.last_step[table][rows] = self.steps
        update = Update(rows, by_row, owed, lr, self.steps, table.unit_ball)
        apply(table.weight, self.moments[table.weight], grads, update)
