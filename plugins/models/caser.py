import torch
from torch import Tensor
from torch.nn.functional import pad

from harness import nn, param


class CaserNetwork(nn.Network):
    def build(self) -> None:
        p = self.params
        self.items = nn.Embedding(self.n_items, p.dim)
        self.users = nn.Embedding(self.n_users, p.dim)
        heights = range(1, p.length + 1)
        self.horizontal = torch.nn.ParameterList(
            nn.uniform(p.horizontal, h * p.dim) for h in heights
        )
        self.horizontal_bias = torch.nn.Parameter(torch.zeros(p.length, p.horizontal))
        self.vertical = nn.uniform(p.vertical, p.length)
        self.dropout = nn.Dropout(p.dropout)
        self.mix = nn.Linear(p.length * p.horizontal + p.vertical * p.dim, p.dim)
        self.outputs = nn.Embedding(self.n_items, 2 * p.dim)
        self.bias = nn.Embedding.bias(self.n_items)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        recent = batch.sequence(self.params.length)
        image = recent.padded(self.items(recent.ids), self.params.length).flatten(1)
        z = torch.relu(self.mix(self.dropout(self.convolve(image))))
        user = batch.per_example(self.users(batch.past_users))
        return candidates.score(torch.cat([z, user], dim=1), self.outputs, self.bias)

    def convolve(self, image: Tensor) -> Tensor:
        length, dim, count = self.params.length, self.params.dim, self.params.horizontal
        # Every horizontal filter at every position is one row of a matrix: one product does all.
        weights, biases, positions = [], [], range(length, 0, -1)
        for filters, bias, n in zip(self.horizontal, self.horizontal_bias, positions, strict=True):
            weights += [pad(filters, (at * dim, (n - 1 - at) * dim)) for at in range(n)]
            biases += [bias] * n
        maps = nn.linear(image, torch.cat(weights), torch.cat(biases)).view(len(image), -1, count)
        pooled = torch.cat([each.amax(1) for each in maps.split(list(positions), dim=1)], dim=1)
        rows = image.view(-1, length, dim).transpose(0, 1).reshape(length, -1)
        sums = (self.vertical @ rows).view(-1, len(image), dim).unbind()
        return torch.cat([torch.relu(pooled), *sums], dim=1)


class Caser(nn.NeuralRanker):
    """Caser: convolutions over the embeddings of the last items (Tang and Wang 2018).

    Horizontal filters of each height span the full width, pass through ReLU and are max-pooled over
    time. Vertical filters take weighted sums of the rows.

        s(j) = O_j . [ReLU(W dropout([horizontal; vertical]) + b); p_u] + o_j

    The sequence is the history and then the context, padded on the left with zeros. It predicts one
    target, where the paper predicts three.
    """

    name = "caser"
    architecture = CaserNetwork

    class Params(nn.TrainingParams):
        length: int = param(5, "how many last items it reads", ge=1, le=50)
        horizontal: int = param(16, "filters of each height", ge=1)
        vertical: int = param(4, "filters", ge=1)
        dropout: float = nn.dropout(0.5)
        lr: float = nn.lr(0.01)
        l2: float = nn.l2(1.0)

        published = {
            "dim": 50,
            "dropout": 0.5,
            "loss": "bce",
            "negatives": 3,
            "lr": 0.001,
            "weight_decay": 1e-6,
            "epochs": 50,
            "patience": None,
        }
