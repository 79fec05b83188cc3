"""Marks, intervals, verdicts and pins are wrong no more often than they say. Each is seeded."""

import pytest
from error_rates import SEED_EFFECTS, alarms, marks, reproduced


@pytest.mark.parametrize(
    "design",
    [
        {"seeds": 1, "effect": SEED_EFFECTS["large"], "deterministic": 2},
        {"seeds": 3, "effect": SEED_EFFECTS["small"]},
        {"seeds": 3, "effect": SEED_EFFECTS["middling"], "rows": 8, "deterministic": 2},
        {"seeds": 3, "effect": SEED_EFFECTS["large"]},
        {"seeds": 5, "effect": SEED_EFFECTS["small"]},
        {"seeds": 5, "effect": SEED_EFFECTS["large"]},
        {"seeds": 3, "effect": SEED_EFFECTS["middling"], "folds": 3},
        {"seeds": 1, "effect": SEED_EFFECTS["middling"], "folds": 5, "deterministic": 4},
    ],
    ids=str,
)
def test_equal_rows_are_seldom_marked_and_their_intervals_cover(design):
    marked, _, covered = marks(200, **design)
    assert marked <= 0.085  # of 200 tables, a true 5% gives more once in a hundred times
    assert 0.925 <= covered <= 0.995


@pytest.mark.parametrize("seeds", [3, 5])
def test_a_real_gap_is_found(seeds):
    assert marks(50, seeds=seeds, effect=SEED_EFFECTS["small"], lead=0.12)[1] >= 0.9


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_model_two_margins_off_is_seldom_reproduced_and_the_right_one_mostly_is(seeds):
    assert max(reproduced(150, seeds, spread, 2) for spread in (0.3, 1, 2)) <= 0.05
    assert reproduced(100, seeds, 0.05, 0) > 0.9


def test_elsewhere_an_unchanged_suite_seldom_fails_and_a_large_drop_does():
    assert alarms(600, rows=20, seeds=3) <= 0.07
    assert alarms(200, rows=1, seeds=5, drop=3) > 0.95
