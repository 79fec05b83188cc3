"""The parameters that every trained model shares."""

from typing import Any, Literal

import pydantic

from harness.base.params import Recipes, param

Loss = Literal["softmax", "bpr", "bce", "gbce", "hinge"]

# What the sources have in common, unless a model's `published` says otherwise.
_AS_IN_PAPERS = {
    "shared_negatives": False,
    "negatives_outside": "user",
    "dense_lr_ratio": 1.0,
    "lr": 0.001,
    "batch_size": 512,
    "average": 0.0,
    "min_gain": 0.0,
    "l2": 0.0,
    "weight_decay": 0.0,
}
# For a recipe: every item but the target is a negative.
FULL_SOFTMAX: dict[str, Any] = {
    "loss": "softmax",
    "negatives": "all",
    "shared_negatives": True,
    "negatives_outside": "session",
}


# Parameters that several models declare, each with a default of its own.


def lr(default: float) -> Any:
    return param(default, "the learning rate of embeddings", gt=0)


def l2(default: float) -> Any:
    return param(default, "lambda on embeddings, against the sum of all examples' losses", ge=0)


def epochs(default: int) -> Any:
    return param(default, "the most passes over the training data", ge=1)


def patience(default: int) -> Any:
    about = "from epoch 6, stop after so many with no gain on validation; null runs them all"
    return param(default, about, ge=1)


def dropout(default: float) -> Any:
    return param(default, "the share of entries zeroed in training", ge=0, lt=1)


def history(default: int = 50) -> Any:
    return param(default, "how many of the user's latest distinct items it reads", ge=1, le=10_000)


def item_bias(default: bool = True) -> Any:
    return param(default, "add a learned number to each item's score")


class DescentParams(Recipes):
    """Of a model with a loss of its own. A subclass gives its source's settings as `published`."""

    dim: int = param(100, "the size of an embedding", ge=1, le=10_000)
    optimizer: Literal["adam", "sgd", "adagrad"] = param("adam", "SGD's rate is for one example")
    lr: float = lr(0.025)
    dense_lr_ratio: float = param(0.3, "other weights learn at this share of lr", gt=0)
    schedule: Literal["constant", "linear", "cosine"] = param(
        "constant", "how the rate falls, to 0 at the end of `epochs`"
    )
    warmup: float = param(0.0, "epochs over which the rate first rises from 0", ge=0)
    average: float = param(
        0.3, "rank with the weights' mean over about this share of training; 0 is off", ge=0, le=1
    )
    batch_size: int | None = param(None, "of a step; by default it suits the data's size", ge=1)
    batch_unit: Literal["examples", "sequences"] = param(
        "examples", "what batch_size counts; in data with sessions, a sequence is one"
    )
    sequence_length: int = param(50, "a user's events are cut into sequences this long", ge=1)
    epochs: int = epochs(30)
    patience: int | None = patience(3)
    min_gain: float = param(0.01, "the share by which those epochs must raise the score", ge=0)
    l2: float = l2(0.0)
    weight_decay: float = param(0.0, "decay of all weights, against a batch's mean loss", ge=0)

    # `dropout` is searched in the models that have it.
    search_space = {
        "lr": {"log": [1e-3, 0.1]},
        "l2": {"log": [0.01, 10]},
        "dropout": {"uniform": [0, 0.7]},
    }

    @classmethod
    def recipe_values(cls) -> dict[str, Any]:
        return {k: v for k, v in _AS_IN_PAPERS.items() if k in cls.model_fields} | cls.published


class TrainingParams(DescentParams):
    """Of a model that scores a target against negatives, by any of the kit's losses."""

    loss: Loss = param("softmax", "the target against its negatives")
    calibration: float = param(0.75, "gbce's t, from 0 (plain bce) to 1", ge=0, le=1)
    negatives: pydantic.PositiveInt | Literal["all"] = param(512, "how many for each example")
    negatives_by: Literal["uniform", "popularity"] = param("uniform", "how they are drawn")
    log_q: bool = param(True, "correct softmax for negatives that are drawn by popularity")
    shared_negatives: bool = param(True, "draw them once for a whole batch")
    negatives_outside: Literal["session", "user"] = param(
        "session", "whose training items never count as negatives"
    )
    targets: Literal["all", "one"] = param("all", "how many of a session's items an epoch predicts")


class PairwiseParams(TrainingParams):
    """For a model whose pairwise loss is part of what it is."""

    loss: Loss = param("bpr", "the target against its negatives")

    published = {"loss": "bpr", "negatives": 1, "optimizer": "sgd", "lr": 0.05, "batch_size": 50}
