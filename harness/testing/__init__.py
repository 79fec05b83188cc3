"""The conformance kit. Every model in harness passes it, and yours should:

    @pytest.mark.parametrize("check", harness.testing.CHECKS)
    def test_conforms(check):
        check(MyModel)

Each check takes a model's class, and any parameters as keywords.
"""

from harness.testing.by_hand import ranking_of as ranking_of
from harness.testing.checks import CHECKS as CHECKS
from harness.testing.checks import check_learns as check_learns
from harness.testing.checks import check_model as check_model
from harness.testing.planted import PATTERNS as PATTERNS
from harness.testing.planted import RATING_PATTERNS as RATING_PATTERNS
from harness.testing.planted import planted as planted
