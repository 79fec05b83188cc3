import math

import torch
from torch import Tensor

from harness import nn, param


def xavier(inputs: int, outputs: int) -> float:
    return math.sqrt(2 / (inputs + outputs))


class MultVaeNetwork(nn.Network):
    def build(self) -> None:
        dim, hidden = self.params.dim, self.params.hidden
        self.inputs = nn.Embedding(self.n_items, hidden, xavier(self.n_items, hidden))
        self.input_bias = torch.nn.Parameter(torch.zeros(hidden))
        self.dropout = nn.Dropout(self.params.dropout)
        self.encoder = nn.Linear(hidden, 2 * dim, std=xavier(hidden, 2 * dim))
        self.decoder = nn.Linear(dim, hidden, std=xavier(dim, hidden))
        self.outputs = nn.Embedding(self.n_items, hidden, xavier(hidden, self.n_items))
        self.bias = nn.Embedding.bias(self.n_items)
        self.steps = 0

    def encode(self, items: nn.Bags) -> tuple[Tensor, ...]:
        """The mean of z, and the logarithm of its variance."""
        x = self.dropout(items.lengths.float().rsqrt().index_select(0, items.owner))
        hidden = nn.tanh(items.sum(self.inputs(items.ids), x) + self.input_bias)
        return tuple(self.encoder(hidden).chunk(2, dim=1))

    def decode(self, z: Tensor, candidates: nn.Candidates) -> Tensor:
        return candidates.score(nn.tanh(self.decoder(z)), self.outputs, self.bias)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        return self.decode(self.encode(batch.known_items())[0], candidates)

    def batch_loss(self, step: nn.TrainingBatch, objective: nn.Objective) -> Tensor:
        p, items = self.params, step.batch.known_items()
        mean, log_variance = self.encode(items)
        z = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        log_chances = self.decode(z, nn.AllItems(self.n_items, items.device)).log_softmax(1)
        own = nn.tensor(items.lists.rows * self.n_items + items.lists.values, items.device)
        kl = (log_variance.exp() + mean.square() - 1 - log_variance).sum() / 2
        beta: float = p.beta * min(self.steps / p.anneal_steps, 1)
        self.steps += 1
        return (beta * kl - log_chances.view(-1).index_select(0, own).sum()) / len(items)


class MultVae(nn.NeuralRanker):
    """Mult-VAE (Liang et al. 2018): a variational autoencoder with a multinomial likelihood.

    With x the user's distinct items, as a vector of length 1:

        [mu; log sigma^2] = W2 tanh(W1 dropout(x) + b1) + b2;   z ~ N(mu, sigma^2)
        s = W4 tanh(W3 z + b3) + b4

    A user's loss is the sum of -log softmax(s) over their items, plus beta times the KL divergence
    from N(0, 1). It ranks with z = mu, from all that a query knows, and so serves new users too.
    """

    name = "mult-vae"
    architecture = MultVaeNetwork
    examples = nn.UserExamples

    class Params(nn.DescentParams):
        dim: int = param(200, "the size of z", ge=1, le=10_000)
        hidden: int = param(600, "the units of each tanh layer", ge=1, le=10_000)
        dropout: float = nn.dropout(0.5)
        beta: float = param(0.2, "the weight of the KL divergence", ge=0)
        anneal_steps: int = param(200, "steps over which it rises to that from 0", ge=1)
        lr: float = nn.lr(0.003)

        published = {"batch_size": 500, "anneal_steps": 40_000, "epochs": 200, "patience": 200}
        search_space = {
            "lr": {"log": [3e-4, 1e-2]},
            "dropout": {"uniform": [0, 0.8]},
            "beta": {"uniform": [0, 1]},
        }
