"""The training kit: write a `Network`'s equations, and one trainer does the rest."""

from harness.nn.bags import Bags as Bags
from harness.nn.batch import Batch as Batch
from harness.nn.candidates import Candidates as Candidates
from harness.nn.device import tensor as tensor
from harness.nn.layers import Dropout as Dropout
from harness.nn.layers import Embedding as Embedding
from harness.nn.layers import Linear as Linear
from harness.nn.layers import tanh as tanh
from harness.nn.layers import uniform as uniform
from harness.nn.network import Network as Network
from harness.nn.products import linear as linear
from harness.nn.ranker import NeuralRanker as NeuralRanker
from harness.nn.settings import Loss as Loss
from harness.nn.settings import PairwiseParams as PairwiseParams
from harness.nn.settings import TrainingParams as TrainingParams
from harness.nn.settings import dropout as dropout
from harness.nn.settings import history as history
from harness.nn.settings import item_bias as item_bias
from harness.nn.settings import l2 as l2
from harness.nn.settings import lr as lr
