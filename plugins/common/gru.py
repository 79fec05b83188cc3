"""A GRU over lists of different lengths, with no padding."""

import numpy as np
import torch
from torch import Tensor, nn

from harness.nn import Bags, Linear, tanh, tensor


class Gru(nn.Module):
    """Cho et al.'s unit. Unlike torch's, it resets the state before the product with U:

    z, r = sigmoid(Wzr x + Uzr h + b);   h <- (1 - z) h + z tanh(W x + U (r h) + c)
    """

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.from_input = Linear(inputs, 3 * size)  # z, r and the proposal, side by side
        self.to_gates = Linear(size, 2 * size, bias=False)
        self.to_proposal = Linear(size, size, bias=False)

    def forward(self, bags: Bags, vectors: Tensor) -> Tensor:
        """The state after each member, given a vector for each distinct id."""
        lists = bags.lists
        # By step, and within a step longest list first: those still going are always the first.
        order = np.lexsort((lists.rows, -lists.lengths[lists.rows], lists.places))
        index = bags.index.index_select(0, tensor(order, bags.device))
        inputs = self.from_input(vectors).index_select(0, index)
        states: list[Tensor] = []
        for step in inputs.split(np.bincount(lists.places, minlength=1).tolist()):
            gates, proposal = step.split([2 * self.size, self.size], dim=1)
            if not states:  # h = 0
                states.append(torch.sigmoid(gates[:, : self.size].contiguous()) * tanh(proposal))
                continue
            state = states[-1][: len(step)]
            update, reset = torch.sigmoid(gates + self.to_gates(state)).chunk(2, dim=1)
            states.append(state.lerp(tanh(proposal + self.to_proposal(reset * state)), update))
        return torch.cat(states).index_select(0, tensor(np.argsort(order), bags.device))
