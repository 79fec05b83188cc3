from typing import Any, Literal

from harness import nn, param
from harness_plugins.common import transformer
from harness_plugins.common.transformer import S3REC, CausalTransformer, Positions, Trunk

_SOFTMAX = {"dim": 64, "loss": "softmax", "shared_negatives": True, "positions": "end"}
# How each differs from the published recipe.
VARIANTS: dict[str, dict[str, Any]] = {
    "s3rec": S3REC | {"heads": 2, "positions": "end"},
    "full-softmax": _SOFTMAX
    | nn.FULL_SOFTMAX
    | {"dropout": 0.1, "attention_dropout": 0.1, "positions": "start", "patience": 10},
    "sampled-softmax": _SOFTMAX
    | {"negatives": 256, "blocks": 1, "feed_forward": 4, "patience": 50}
    | {"dropout": 0.2, "attention_dropout": 0.2},
    "gsasrec": {"loss": "gbce", "negatives": 256, "shared_negatives": True},
}


class SasRec(nn.NeuralRanker):
    """SASRec, the self-attentive sequential recommender (Kang and McAuley 2018).

    Item embeddings times sqrt(dim), plus learned positions, pass through blocks of

        x <- x + dropout(causal self-attention(norm(x)));   x <- x + dropout(feed-forward(norm(x)))

    and s(j) = norm(x_last) . e_j. It knows no user. Positions count from the start of the window,
    so nothing is padded, and a sequence longer than the window is trained on in pieces. The paper
    has BCE with one negative, as the published recipe does, and ranks among 101 candidates: its
    figures cannot be compared with a full ranking's.

    `trunk: s3rec` normalises the embeddings and each residual sum instead, projects attention's
    output, and has GELU in place of ReLU. Other papers' SASRec is a `recipe`:

    - `s3rec` (Zhou et al. 2020): that trunk, with two heads.
    - `full-softmax`: SASRec+ (Klenitskiy and Vasilev 2023).
    - `sampled-softmax`: SASRec+SS (Tikhonovich et al. 2025) as for Beauty, with the 64 dimensions
      of its README, where its configuration files have 256. The batch size is ours.
    - `gsasrec`: the published recipe with gBCE (Petrov and Macdonald 2023).

    In the last two a batch shares its 256 negatives, where the papers draw them for each target.
    """

    name = "sasrec"
    architecture = CausalTransformer

    class Params(transformer.AttentionParams):
        recipe: Literal[
            "default", "published", "s3rec", "full-softmax", "sampled-softmax", "gsasrec"
        ] = param("default", "a paper's settings; an explicit parameter wins")  # type: ignore[assignment]
        trunk: Trunk = transformer.trunk("sasrec")
        feed_forward: int = transformer.feed_forward(1)
        positions: Positions = transformer.positions("start")

        published = {
            "dim": 50,
            "dropout": 0.5,
            "attention_dropout": 0.5,
            "loss": "bce",
            "negatives": 1,
            "batch_size": 128,
            "batch_unit": "sequences",
            "epochs": 200,
            "patience": 20,
        }

        @classmethod
        def completed(cls, given: Any) -> Any:
            if variant := VARIANTS.get(str(given.get("recipe"))):
                return given.with_defaults(cls.recipe_values() | variant)
            return super().completed(given)
