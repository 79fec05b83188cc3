import torch
from torch import Tensor

from harness import nn, param


class FossilNetwork(nn.Network):
    def build(self) -> None:
        self.inputs = nn.Embedding(self.n_items, self.params.dim)
        self.outputs = nn.Embedding(self.n_items, self.params.dim)
        self.bias = nn.Embedding.bias(self.n_items)
        self.eta = torch.nn.Parameter(torch.zeros(self.params.order))  # the latest item's is last
        self.user_eta = nn.Embedding(self.n_users, self.params.order, std=0.0)

    def forward(self, batch: nn.Batch, candidates: nn.Candidates) -> Tensor:
        history, context = batch.history(self.params.history), batch.context.lists
        new = nn.Bags(context.keep(~context.is_in(history.lists, batch.past_of)), batch.device)
        total = batch.per_example(history.sum(self.inputs(history.ids)))
        total = total + new.sum(self.inputs(new.ids))
        size = batch.per_example(history.lengths) + new.lengths
        weight, weight_inside = (n.clamp(min=1) ** -self.params.alpha for n in (size, size - 1))

        recent = batch.sequence(self.params.order)
        eta = batch.per_example(self.eta + self.user_eta(batch.past_users))
        short = (eta[:, :, None] * recent.padded(self.inputs(recent.ids), self.params.order)).sum(1)

        outputs, bias = candidates.rows(self.outputs), candidates.rows(self.bias)[:, 0]
        scores = candidates.dot(weight[:, None] * total + short, outputs, bias)

        # The few candidates that are themselves in H are taken out of the sum and of its count.
        inside = candidates.among(history.lists, batch.past_of) | candidates.among(new.lists)
        pairs, columns, items = candidates.pairs(inside)
        vectors = outputs.index_select(0, pairs.ids)
        own = pairs.spread((self.inputs(items) * vectors).sum(1))
        change = (weight_inside - weight)[pairs.owner] * pairs.dot(vectors, total)
        change = change - weight_inside[pairs.owner] * own
        return scores.index_put((pairs.owner, columns), change, accumulate=True)


class Fossil(nn.NeuralRanker):
    """Fossil: item similarity fused with a Markov chain (He and McAuley 2016).

        s(j) = beta_j + (|H - j|^-alpha sum over i in H - j of P_i
                         + sum over k of (eta_k + eta_uk) P_(k-th last item)) . Q_j

    H is the history and the context, and never holds later items. The published recipe has the
    paper's 10 factors and BPR by SGD; its rate and batch size are ours.
    """

    name = "fossil"
    architecture = FossilNetwork

    class Params(nn.TrainingParams):
        order: int = param(3, "how many last items the chain reads", ge=1, le=100)
        alpha: float = param(0.6, "how much a long history is scaled down", ge=0)
        history: int = nn.history()
        l2: float = nn.l2(1.0)

        published = nn.PairwiseParams.published | {"dim": 10, "alpha": 0.2, "order": 1}
