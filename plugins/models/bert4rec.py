import numpy as np
from torch import Tensor

from harness import Ragged, nn, param
from harness_plugins.common import transformer
from harness_plugins.common.transformer import Positions, Transformer


class Windows(nn.SequenceExamples):
    smallest_batch = 4

    @property
    def sequence_length(self) -> int:
        return int(self.params.length)


class Bert4RecNetwork(Transformer):
    extra_ids = 1  # the mask

    def encode(self, batch: nn.Batch) -> Tensor:
        mask = Ragged(np.full(len(batch), self.n_items), np.arange(len(batch) + 1))
        sequences = batch.sequence(self.params.length).lists.then(mask).last(self.params.length)
        return self.fill_in(sequences)

    def fill_in(self, sequences: Ragged) -> Tensor:
        """The state at each mask."""
        visible = sequences.holding(np.arange(len(sequences.values))).take(sequences.rows)
        return self.states(sequences, visible, np.flatnonzero(sequences.values == self.n_items))

    def batch_loss(self, step: nn.TrainingBatch, objective: nn.Objective) -> Tensor:
        sequences = step.batch.sequence(self.params.length).lists
        masked = objective.rng.random(len(sequences.values)) < self.params.mask
        masked[sequences.offsets[1:] - 1] |= sequences.sums(masked) == 0
        states = self.fill_in(sequences.holding(np.where(masked, self.n_items, sequences.values)))
        by_user = self.params.negatives_outside == "user"
        positives = (step.positives, sequences.rows[masked]) if by_user else (None, None)
        targets = sequences.values[masked]
        return objective.loss(lambda some: some.score(states, self.items), targets, *positives)


class Bert4Rec(nn.NeuralRanker):
    """BERT4Rec (Sun et al. 2019): SASRec's blocks, with attention in both directions.

    Training replaces a share of each sequence's items by a mask, and predicts them. To rank, one
    mask follows the user's last `length` - 1 items, and s(j) = x_mask . e_j.

    Where the draw masks nothing, the last item is masked. A sequence longer than `length` is
    trained on in pieces. The paper's dense layer and bias before the output are left out. The
    published recipe is that of Klenitskiy and Vasilev (2023), since re-runs have not reached the
    first paper's figures.
    """

    name = "bert4rec"
    architecture = Bert4RecNetwork
    examples = Windows

    class Params(transformer.AttentionParams):
        mask: float = param(0.4, "the share of items that training masks", gt=0, lt=1)
        positions: Positions = transformer.positions("end")
        dropout: float = nn.dropout(0.2)
        # An epoch predicts only what it masks, so more are needed.
        epochs: int = nn.epochs(200)
        patience: int | None = nn.patience(10)

        published = nn.FULL_SOFTMAX | {
            "heads": 2,
            "mask": 0.2,
            "positions": "start",
            "dropout": 0.1,
            "attention_dropout": 0.1,
            "batch_size": 128,
            "epochs": 200,
            "patience": 20,
        }
        search_space = nn.TrainingParams.search_space | {"mask": {"uniform": [0.1, 0.7]}}
