import pytest
from harness_example.als import ImplicitAls
from harness_example.stamp import Stamp

from harness.testing import check_model


@pytest.mark.parametrize("model", [Stamp, ImplicitAls])
def test_conforms(model):
    check_model(model, epochs=5)
