"""The conformance kit. Every model in harness passes it, and yours should:

    @pytest.mark.parametrize("check", harness.testing.CHECKS)
    def test_conforms(check):
        check(MyModel)

Each check takes a model's class, and any parameters as keywords.
"""

from harness.testing.by_hand import ranking_of
from harness.testing.checks import CHECKS, check_learns, check_model
from harness.testing.planted import PATTERNS, RATING_PATTERNS, planted

__all__ = [
    "CHECKS",
    "PATTERNS",
    "RATING_PATTERNS",
    "check_learns",
    "check_model",
    "planted",
    "ranking_of",
]
