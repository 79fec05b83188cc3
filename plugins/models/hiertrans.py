from collections.abc import Set
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

import harness
from harness import nn, param
from harness_plugins.common.graph import RELATIONS, translation_gaps
from harness_plugins.models.transrec import TransRec, TransRecNetwork


class HierTransNetwork(TransRecNetwork):
    node_of: Tensor  # each item's node in the graph: its category, or itself
    joined: Tensor  # in order, the `_keys` of the pairs of nodes that each relation joins

    def build(self) -> None:
        super().build()
        dim = self.params.dim
        self.wh, self.wt = nn.Linear(dim, dim, bias=False), nn.Linear(dim, dim, bias=False)
        # The latest item is first, and starts with the most attention.
        self.positions = torch.nn.Parameter(-torch.arange(float(self.params.length)))
        self.rho = torch.nn.Parameter(torch.randn(len(RELATIONS), dim) * 0.01)
        self.rho_belongs = torch.nn.Parameter(torch.zeros(dim))
        self.kappa = torch.nn.Parameter(torch.ones(1))
        self.categories = nn.Embedding(0, dim)
        self.register_buffer("node_of", torch.arange(self.n_items))
        self.register_buffer("joined", torch.tensor([np.iinfo(np.int64).max]))

    def prepare(self, train: harness.Interactions) -> None:
        p, self.edges = self.params, []
        if p.graph == "none":
            return
        names, categories = np.unique(train.side["item_category"], return_inverse=True)
        if p.relations == "given":
            pairs = [train.side[f"relation_{name}"] for name in RELATIONS]
        else:
            first = np.flatnonzero(train.users[1:] == train.users[:-1])
            in_a_row = np.column_stack([train.items[first], train.items[first + 1]])
            same = np.equal(*categories[in_a_row].T)
            pairs = [in_a_row[~same], in_a_row[same]]
        if p.graph == "category":
            self.node_of = torch.from_numpy(categories)
            self.categories = nn.Embedding(len(names), p.dim, penalised=False, unit_ball=True)
            self.memberships = np.column_stack([np.arange(self.n_items), categories])
        # An edge stands once for each pair of items, so that edges are sampled by their count.
        self.edges = [self.node_of.cpu().numpy()[each] for each in pairs]
        keys = np.concatenate([self._keys(r, *edges.T) for r, edges in enumerate(self.edges)])
        distinct, counts = np.unique(keys, return_counts=True)
        least = p.min_edges if p.graph == "category" or p.relations == "events" else 1
        self.joined = torch.cat([torch.from_numpy(distinct[counts >= least]), self.joined.cpu()])

    def _keys(self, relation: int, heads: Any, tails: Any) -> Any:
        return (relation * self.n_items + heads) * self.n_items + tails

    def destination(self, batch: nn.Batch, translation: Tensor) -> Tensor:
        window = batch.sequence(self.params.length)
        vectors, lists = self.items(window.ids), window.lists
        ages = nn.tensor(lists.lengths[lists.rows] - 1 - lists.places, batch.device)
        logits = window.dot(vectors, self.wh(translation)) + self.positions.index_select(0, ages)
        head = window.attend(vectors, logits)
        if not self.params.adaptive:
            return head + translation
        # h . Wt (t_u + rho_r), less the part that is the same for every r; `none` comes first.
        rho = torch.cat([torch.zeros_like(self.rho[:1]), self.rho])
        logits = head @ self.wt(rho).T + self.kappa * self.shares(window)
        chosen: Tensor = logits.softmax(1) @ rho
        return head + translation + chosen

    def shares(self, window: nn.Bags) -> Tensor:
        """g: the shares of a window's adjacent pairs that no relation joins, and that each does."""
        nodes, lists = self.node_of[window.spread(window.ids)], window.lists
        pairs = lists.holding(np.arange(len(nodes))).keep(lists.places > 0)
        later, owner = (nn.tensor(each, window.device) for each in (pairs.values, pairs.rows))
        heads, tails = nodes[later - 1], nodes[later]
        keys = torch.stack([self._keys(r, heads, tails) for r in range(len(RELATIONS))], dim=1)
        found = self.joined[torch.searchsorted(self.joined, keys)] == keys
        kinds = torch.cat([~found.any(1, keepdim=True), found], dim=1).float()
        counts = kinds.new_zeros(len(window), kinds.shape[1]).index_add(0, owner, kinds)
        return counts / (window.lengths - 1).clamp(min=1)[:, None]

    def extra_loss(self, rng: np.random.Generator) -> Tensor | float:
        p, terms = self.params, []
        nodes = self.categories if p.graph == "category" else self.items
        for rho, edges in zip(self.rho, self.edges, strict=False):
            if len(edges):
                terms.append((p.relation_weight, translation_gaps(nodes, rho, nodes, edges, rng)))
        if p.graph == "category":
            gaps = translation_gaps(self.items, self.rho_belongs, nodes, self.memberships, rng)
            terms.append((p.belongs_weight, gaps))
        return sum(
            (weight * softplus(right - wrong).mean() for weight, (right, wrong) in terms), 0.0
        )


class HierTrans(nn.NeuralRanker):
    """A reconstruction of HierTrans (Zhang, He, Wang and Caverlee 2020) from its slides.

    The slides give no equation or setting, so all of this is ours. With the last T items x_k, and
    r one of none (rho = 0), complement and substitute:

        t_u  = t0 + delta_u
        h    = sum over k of softmax_k(x_k . Wh t_u + pos_k) x_k
        t    = t_u + sum over r of softmax_r(h . Wt (t_u + rho_r) + kappa g_r) rho_r
        s(j) = b_j - |h + t - x_j|^2

    g_r is the share of the window's adjacent pairs whose categories r joins. Two more losses ask
    that rho_r lead from a category to a related one, and rho_belongs from an item to its category,
    which is what lets a category's translation act on items.

    By default relations come from training events: items bought in a row are substitutes if they
    share a category, and complements if not. Amazon's own lists (`relations: given`) summarise the
    test period too, so the dataset entry must say `undated: true`, and the table is marked.

    The slides' ablations are `graph: item`, and `adaptive: false` with `length: 1`. With
    `graph: none` as well, the last is TransRec.
    """

    name = "hiertrans"
    architecture = HierTransNetwork

    class Params(TransRec.Params):
        length: int = param(5, "T", ge=1, le=1000)
        adaptive: bool = param(True, "choose among translations; false keeps t_u")
        graph: Literal["category", "item", "none"] = param("category", "what relations join")
        relations: Literal["events", "given"] = param("events", "where they come from")
        min_edges: int = param(2, "pairs of items that it takes to join two nodes, in g", ge=1)
        relation_weight: float = param(0.1, "lambda_C", ge=0)
        belongs_weight: float = param(0.1, "lambda_B", ge=0)
        l2: float = nn.l2(0.2)

        published = {}

    def needed(self) -> Set[str]:
        if self.params.graph == "none":
            return set()
        given = RELATIONS if self.params.relations == "given" else ()
        return {"item_category", *(f"relation_{name}" for name in given)}
