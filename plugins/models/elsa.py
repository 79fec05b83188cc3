import torch
from torch import Tensor

from harness import nn, param


class Users(nn.UserExamples):
    # A step's cost is mostly that of A'A, whatever its users.
    least_steps, largest_batch = 10, 1 << 13


class ElsaNetwork(nn.Network):
    lengths: Tensor  # of the table's rows, so that ranking need not work them out each time

    def build(self) -> None:
        std = (2 / (self.n_items + self.params.dim)) ** 0.5
        self.items = nn.Embedding(self.n_items, self.params.dim, std)
        self.register_buffer("lengths", torch.ones(self.n_items))

    def finish_epoch(self) -> None:
        self.lengths.copy_(self.items.weight.norm(dim=1))

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        x = batch.known_items()
        z = x.sum(self.items(x.ids) / self.lengths.index_select(0, x.ids)[:, None])
        scores = candidates.score(z, self.items).div_(candidates.rows(self.lengths))
        own = candidates.columns(x.lists)
        scores[nn.tensor(own.rows, x.device), nn.tensor(own.values, x.device)] -= 1
        return scores

    def batch_loss(self, step: nn.TrainingBatch, objective: nn.Objective) -> Tensor:
        # With z = xA, and n items in x, the scores s = zA' - x are never formed:
        # s . x = |z|^2 - n, and |s|^2 = z A'A z' - 2 |z|^2 + n.
        x, table = step.batch.known_items(), self.items.weight
        a = table * table.square().sum(1, keepdim=True).rsqrt()
        z, n = x.sum(a.index_select(0, x.ids)), x.lengths
        z_squared = z.square().sum(1)
        s_squared = (nn.linear(z, nn.gram(a)) * z).sum(1) - 2 * z_squared + n
        cosines = (z_squared - n) * (n * s_squared).clamp(min=1e-4).rsqrt()
        return 2 - 2 * cosines.mean()


class Elsa(nn.NeuralRanker):
    """ELSA (Vancura et al. 2022): EASE at a low rank, for a catalogue that is too large for `ease`.

        s = x (A A' - I)

    x marks the user's distinct items, and A has `dim` columns and rows of length 1, so that no item
    predicts itself. The loss is the squared distance between x and s, each scaled to length 1.

    The published recipe has the sizes that the authors give for MovieLens 20M, and the rate and
    epochs of their package, with Adam in place of its NAdam.
    """

    name = "elsa"
    architecture = ElsaNetwork
    examples = Users

    class Params(nn.DescentParams):
        dim: int = param(256, "the rank", ge=1, le=10_000)
        lr: float = nn.lr(0.1)
        epochs: int = nn.epochs(10)

        published = {"dim": 800, "lr": 0.1, "batch_size": 32, "epochs": 20}
        search_space = {"dim": [32, 64, 128, 256, 512, 1024], "lr": {"log": [0.01, 0.3]}}
