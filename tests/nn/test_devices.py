"""Training away from the CPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from equations import QUERIES, TRAIN
from second_device import DEVICE, SecondDevice
from support import plugin

import harness
from harness import nn
from harness.plugin import registry

OURS = [e.name for e in registry.current().entries("model") if e.provider == "recsys-harness"]
NEURAL = [name for name in OURS if issubclass(plugin("model", name), nn.NeuralRanker)]
CATEGORIES = {"item_category": np.array(list("aaabbbccc"), object)}


def trained(name, device, **params):
    model = plugin("model", name)(dim=4, epochs=1, batch_size=8, **params)
    model.fit(replace(TRAIN, side=CATEGORIES), harness.Run(device=str(device)))
    return model


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *((name, {}) for name in NEURAL),
        ("hrm", {"optimizer": "sgd", "negatives_by": "popularity", "shared_negatives": False}),
        ("transrec", {"optimizer": "adagrad", "lr": 0.5, "l2": 1}),
    ],
)
def test_a_second_device_trains_to_the_cpus_scores_and_no_step_waits_for_it(name, params):
    with SecondDevice() as device:
        model = trained(name, DEVICE, **params)
        assert device.waits == 1  # for the epoch's loss
        scores = model.score(QUERIES)
        model.restore(model.state())
        assert np.array_equal(model.score(QUERIES), scores)
    np.testing.assert_allclose(scores, trained(name, "cpu", **params).score(QUERIES), atol=2e-3)


def test_the_second_device_refuses_a_tensor_that_was_left_behind():
    with SecondDevice(), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device=DEVICE) + torch.ones(2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", NEURAL)
def test_cuda_is_deterministic_and_its_model_scores_the_same_on_the_cpu(name):
    on_cuda, on_cpu = trained(name, "cuda"), plugin("model", name)(dim=4)
    assert np.array_equal(on_cuda.score(QUERIES), trained(name, "cuda").score(QUERIES))
    on_cpu.restore(on_cuda.state())
    np.testing.assert_allclose(on_cuda.score(QUERIES), on_cpu.score(QUERIES), atol=1e-3)
