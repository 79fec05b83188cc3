import numpy as np
import torch
from torch import Tensor

from harness import nn, param
from harness_plugins.common import transformer
from harness_plugins.common.transformer import S3REC, Outputs


class BsaBlock(transformer.AttentionBlock):
    low_pass: Tensor  # length x length

    def build(self) -> None:
        super().build()
        p = self.params
        spectra = np.fft.rfft(np.eye(p.length), axis=0)[: p.c // 2 + 1]
        low_pass = torch.tensor(np.fft.irfft(spectra, p.length, axis=0)).float()
        self.register_buffer("low_pass", low_pass, persistent=False)
        self.root_beta = torch.nn.Parameter(torch.randn(p.dim))
        self.filter_norm = torch.nn.LayerNorm(p.dim)

    def mix(self, x: Tensor, outputs: Outputs) -> Tensor:
        p, read = self.params, self.before(self.filter_norm, x)
        sequences = read.view(-1, p.length, p.dim)
        low_pass = self.low_pass if outputs.rows is None else self.low_pass[-1:]
        low = low_pass.expand(len(sequences), -1, -1).bmm(sequences).flatten(0, 1)
        change = low + self.root_beta.square() * (outputs.of(read) - low)
        filtered = self.residual(self.filter_norm, outputs.of(x), change)
        return super().mix(x, outputs).lerp(filtered, p.alpha)


class BsaRecNetwork(transformer.PaddedTransformer):
    block = BsaBlock


class BsaRec(nn.NeuralRanker):
    """BSARec (Shin et al. 2024): self-attention beside a filter that rescales high frequencies.

    L is a left-padded sequence x with only its lowest floor(c / 2) + 1 frequencies, and b is
    learned for each channel. In S3-Rec's trunk, before each feed-forward layer:

        f = norm(x + dropout(L + b^2 (x - L)));   a = norm(x + dropout(causal self-attention(x)))
        x <- alpha f + (1 - alpha) a

    and s(j) = x_last . e_j. The filter reads later places too, so each prefix is an example of its
    own, and an epoch costs many times SASRec's. Here a padded place attends to nothing, and every
    event is a target, where the paper trains on a user's last 50. The published recipe is for
    Beauty; LastFM's has `lr: 0.001`, `alpha: 0.9` and `c: 3`.
    """

    name = "bsarec"
    architecture = BsaRecNetwork
    examples = nn.PrefixExamples

    class Params(transformer.AttentionParams):
        alpha: float = param(0.7, "the filter's share, against attention's", ge=0, le=1)
        c: int = param(5, "sets how many frequencies count as low", ge=1)

        published = S3REC | nn.FULL_SOFTMAX | {"attention_dropout": 0.5, "lr": 0.0005}
        search_space = nn.TrainingParams.search_space | {
            "alpha": {"uniform": [0.1, 0.9]},
            "c": [1, 3, 5, 7, 9],
        }
