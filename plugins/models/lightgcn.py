from functools import cached_property

import numpy as np
import torch
from torch import Tensor

import harness
from harness import Ragged, nn, param


class Edges(nn.PrefixExamples):
    # Every step passes over the whole graph, so there should be few.
    least_steps, largest_batch = 20, 1 << 15


class LightGcnNetwork(nn.Network):
    smoothed: Tensor  # what `propagate` last gave, so that ranking needs no graph

    def build(self) -> None:
        n_nodes, dim = self.n_items + self.n_users, self.params.dim
        self.nodes = nn.Embedding(n_nodes, dim, std=0.1)  # the items, and then the users
        self.register_buffer("smoothed", torch.zeros(n_nodes, dim))

    def prepare(self, train: harness.Interactions) -> None:
        edges = train.by_user.distinct()
        ends = edges.values, self.n_items + edges.rows
        heads, tails = np.concatenate(ends), np.concatenate(ends[::-1])
        order = np.argsort(heads, kind="stable")
        self.graph = Ragged.from_rows(heads[order], tails[order], len(self.smoothed))

    @cached_property
    def adjacency(self) -> tuple[nn.Bags, Tensor]:
        """Each node's neighbours, and their entries in the normalised matrix."""
        graph, device = self.graph, self.smoothed.device
        entries = (graph.lengths[graph.rows] * graph.lengths[graph.values]) ** -0.5
        return nn.Bags(graph, device), nn.tensor(entries.astype(np.float32), device)

    def propagate(self) -> Tensor:
        neighbours, entries = self.adjacency
        total: Tensor = self.nodes.weight
        layer = total
        for _ in range(self.params.layers):
            layer = neighbours.sum(layer.index_select(0, neighbours.ids), entries)
            total = total + layer
        return total / int(self.params.layers + 1)

    def finish_epoch(self) -> None:
        self.smoothed.copy_(self.propagate())

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        nodes = self.propagate() if self.training else self.smoothed
        return candidates.score(nodes.index_select(0, self.users(batch)), nodes)

    def users(self, batch: nn.Batch) -> Tensor:
        return self.n_items + batch.per_example(batch.past_users)

    def batch_loss(self, step: nn.TrainingBatch, objective: nn.Objective) -> Tensor:
        drawn = []

        def score(candidates: nn.Candidates) -> Tensor:
            drawn.append(candidates.ids)
            return self.forward(step.batch, candidates)

        assert step.targets is not None
        loss = objective.loss(score, step.targets, step.positives, step.batch.past_of)
        squares = self.nodes.weight.square().sum(1)
        users, items = (squares.index_select(0, ids) for ids in (self.users(step.batch), *drawn))
        return loss + float(self.params.batch_l2) * (users.mean() / 2 + items.mean())


class LightGcn(nn.NeuralRanker):
    """LightGCN (He et al. 2020): embeddings that are smoothed over the graph of users and items.

        E_(l+1) = D^-1/2 A D^-1/2 E_l;   e = the mean of E_0 to E_L;   s(j) = e_u . e_j

    A joins each user to the items that they met in training, and D holds the degrees. It reads
    neither a query's history nor its context. `batch_l2` is the authors' penalty: half the squared
    lengths, in E_0, of an example's user, target and negative. With more negatives than one, the
    last two each count as the mean of the batch's items.
    """

    name = "lightgcn"
    architecture = LightGcnNetwork
    examples = Edges

    class Params(nn.PairwiseParams):
        dim: int = param(64, "the size of an embedding", ge=1, le=10_000)
        layers: int = param(3, "L", ge=0, le=100)
        batch_l2: float = param(1e-4, "lambda on E_0, against a batch's mean loss", ge=0)
        lr: float = nn.lr(0.03)

        published = {"negatives": 1, "batch_size": 2048, "epochs": 1000, "patience": None}
        search_space = {
            "lr": {"log": [3e-3, 0.1]},
            "batch_l2": {"log": [1e-5, 1e-2]},
            "layers": {"int": [1, 4]},
        }
