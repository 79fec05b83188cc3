"""The training kit: write a `Network`'s equations, and one trainer does the rest."""

from harness.nn.bags import Bags
from harness.nn.batch import Batch
from harness.nn.candidates import Candidates
from harness.nn.gru import Gru
from harness.nn.layers import Dropout, Embedding, Linear, tanh, uniform
from harness.nn.network import Network
from harness.nn.products import linear
from harness.nn.ranker import NeuralRanker
from harness.nn.settings import (
    Loss,
    PairwiseParams,
    TrainingParams,
    dropout,
    history,
    item_bias,
    l2,
    lr,
)

__all__ = [
    "Bags",
    "Batch",
    "Candidates",
    "Dropout",
    "Embedding",
    "Gru",
    "Linear",
    "Loss",
    "Network",
    "NeuralRanker",
    "PairwiseParams",
    "TrainingParams",
    "dropout",
    "history",
    "item_bias",
    "l2",
    "linear",
    "lr",
    "tanh",
    "uniform",
]
