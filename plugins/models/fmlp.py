import numpy as np
import torch
from torch import Tensor

from harness import nn
from harness_plugins.common import transformer
from harness_plugins.common.transformer import S3REC, S3REC_STD, Outputs


class FilterBlock(transformer.Block):
    inverse: Tensor  # the inverse FFT, from real parts and then imaginary parts
    lags: Tensor  # from each place back to each other, around a circle

    def build(self) -> None:
        length, dim = self.params.length, self.params.dim
        units, places = np.eye(length // 2 + 1), torch.arange(length)
        inverse = np.fft.irfft(np.hstack([units, 1j * units]), length, axis=0)
        self.register_buffer("inverse", torch.tensor(inverse).float(), persistent=False)
        self.register_buffer("lags", (places[:, None] - places) % length, persistent=False)
        self.factors = torch.nn.Parameter(torch.randn(2 * len(units), dim) * S3REC_STD)
        self.filter_norm = torch.nn.LayerNorm(dim)

    def mix(self, x: Tensor, outputs: Outputs) -> Tensor:
        # A product of spectra is a circular convolution, which can be had for the last place alone.
        length, dim = self.params.length, self.params.dim
        lags = self.lags if outputs.rows is None else self.lags[-1:]
        kernels = (self.inverse @ self.factors).T.index_select(1, lags.flatten())
        channels = self.before(self.filter_norm, x).T.contiguous().view(dim, -1, length)
        filtered = channels @ kernels.view(dim, -1, length).mT
        return self.residual(self.filter_norm, outputs.of(x), filtered.view(dim, -1).T.contiguous())


class FmlpNetwork(transformer.PaddedTransformer):
    block = FilterBlock


class Fmlp(nn.NeuralRanker):
    """FMLP-Rec (Zhou et al. 2022): S3-Rec's trunk, with a learned filter in place of attention.

    Along the `length` places of a sequence that is padded on the left, and with a complex factor W
    for each frequency and channel:

        x <- norm(x + dropout(inverse FFT(W FFT(x))));   x <- norm(x + dropout(feed-forward(x)))

    and s(j) = x_last . e_j. The filter reads later places too, so each prefix is an example of its
    own, and an epoch costs many times SASRec's. The paper trains on a user's last 50 items only;
    here every event is a target.
    """

    name = "fmlp"
    architecture = FmlpNetwork
    examples = nn.PrefixExamples

    class Params(transformer.TrunkParams):
        published = S3REC
