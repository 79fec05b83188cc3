from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from harness import Ragged, nn, param
from harness_plugins.common import transformer
from harness_plugins.common.transformer import S3REC, Positions


@dataclass(frozen=True, eq=False)
class Pairs(nn.TrainingBatch):
    paired: np.ndarray  # the examples that have a partner: all but a user's first event
    partners: nn.Batch | None  # for each of those, another example with the same target


class PairedExamples(nn.EventExamples):
    @cached_property
    def _has_past(self) -> np.ndarray:
        return self.train.by_user.places > 0

    @cached_property
    def _events_of_item(self) -> Ragged:
        events = np.flatnonzero(self._has_past)
        events = events[np.argsort(self.train.items[events], kind="stable")]
        return Ragged.from_rows(self.train.items[events], events, self.train.n_items)

    def partners(self, events: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An event is its own partner only if no other has its item."""
        pool, items = self._events_of_item, self.train.items[events]
        first, last = pool.offsets[items], pool.offsets[items + 1] - 1
        drawn = pool.values[rng.integers(first, np.maximum(last, first + 1))]
        return np.asarray(np.where(drawn == events, pool.values[last], drawn))

    def batch(self, numbers: np.ndarray, rng: np.random.Generator) -> Pairs:
        own, paired = super().batch(numbers, rng), np.flatnonzero(self._has_past[numbers])
        others = self.partners(numbers[paired], rng)
        partners = super().batch(others, rng).batch if len(paired) else None
        return Pairs(own.batch, own.targets, own.positives, paired, partners)


def info_nce(one: Tensor, other: Tensor, temperature: float) -> Tensor:
    """The log loss of finding each view's counterpart among all the other views."""
    views = torch.cat([one, other])
    logits = nn.linear(views / temperature, views)
    logits.diagonal().fill_(-torch.inf)
    chances = logits.log_softmax(1)
    return -torch.cat([chances.diagonal(len(one)), chances.diagonal(-len(one))]).mean()


class DuoRecNetwork(transformer.CausalTransformer):
    def batch_loss(self, step: nn.TrainingBatch, objective: nn.Objective) -> Tensor:
        assert isinstance(step, Pairs)
        p, loss = self.params, super().batch_loss(step, objective)
        if step.partners is None or not p.contrast:
            return loss
        again = self.encode(step.batch).index_select(0, nn.tensor(step.paired, step.batch.device))
        contrast: Tensor = p.contrast * info_nce(again, self.encode(step.partners), p.temperature)
        return loss + contrast


class DuoRec(nn.NeuralRanker):
    """DuoRec (Qiu et al. 2022): SASRec on S3-Rec's trunk, with a contrastive loss.

    An example has two more views: a second pass with other dropout, and a pass over another prefix
    that has the same target. With v' the counterpart of a view v, and w any other view of the batch
    or v', each step adds

        contrast x the mean over v of -log softmax over w of (v . w / temperature), at w = v'

    This is `us_x` in the authors' code. By default a sequence's prefixes share a batch, and so
    their first two passes. The published recipe shuffles each alone, as the authors do.
    """

    name = "duorec"
    architecture = DuoRecNetwork
    examples = PairedExamples

    class Params(transformer.AttentionParams):
        contrast: float = param(0.1, "lambda, the weight of the contrastive loss", ge=0)
        temperature: float = param(1.0, "tau", gt=0)
        positions: Positions = transformer.positions("start")

        published = S3REC | nn.FULL_SOFTMAX
        published |= {"heads": 2, "attention_dropout": 0.5, "sequence_length": 1, "epochs": 50}
        search_space = nn.TrainingParams.search_space | {"contrast": {"log": [0.01, 0.5]}}
