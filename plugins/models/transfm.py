from torch import Tensor

from harness import nn


class TransFmNetwork(nn.Network):
    def build(self) -> None:
        dim = self.params.dim
        self.users = nn.Embedding(self.n_users, dim)
        self.previous = nn.Embedding(self.n_items, dim)
        self.items = nn.Embedding(self.n_items, dim)
        self.bias = nn.Embedding.bias(self.n_items)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        user, last = batch.per_example(self.users(batch.past_users)), batch.sequence(1)
        previous, items = last.sum(self.previous(last.ids)), candidates.rows(self.items)
        # Both squared distances, multiplied out, are one matrix product.
        offsets = candidates.rows(self.bias)[:, 0] + 2 * items.square().sum(1)
        lengths = (user.square() + previous.square()).sum(1, keepdim=True)
        return candidates.dot(-2 * (user + previous), items, offsets).add_(lengths)


class TransFm(nn.NeuralRanker):
    """TransFM (Pasricha and McAuley 2018), with the user, the last item and the candidate alone.

        s(j) = w_j + |a_u - v_j|^2 + |b_last - v_j|^2

    The distances are added, not subtracted. a and b each stand for the paper's embedding plus its
    translation, which occur only as that sum once the terms that cancel in ranking are dropped. The
    published recipe follows the authors' code: 10 dimensions, BPR, Adam and a penalty of 1.
    """

    name = "transfm"
    architecture = TransFmNetwork

    class Params(nn.PairwiseParams):
        published = {"dim": 10, "loss": "bpr", "negatives": 1, "l2": 1.0}
