"""Stops a trial that trails earlier ones: successive halving, with its bars set beforehand.

The bars are part of the trial's cell. So what is pruned depends neither on `--jobs` nor on which
trial ends first.
"""

from collections.abc import Sequence

Curve = Sequence[float | None]  # validation after each epoch, where higher is better
Bars = tuple[tuple[int, float], ...]  # an epoch, and the score that a trial must have had by then

RUNGS = (0.15, 0.3, 0.6)  # as shares of the first trial's epochs
KEPT = 1 / 4  # of the trials that reach a rung


class Pruned(BaseException):
    """Not an `Exception`, which a model's own `fit` might catch."""


def best_of(curve: Curve) -> float:
    return max((score for score in curve if score is not None), default=float("-inf"))


def bars_from(earlier: Sequence[Curve]) -> Bars:
    """From the curves of earlier trials, in order. A model without epochs has none."""
    curves, bars = [curve for curve in earlier if any(curve)], []
    for epoch in sorted({max(round(share * len(c)), 1) for c in curves[:1] for share in RUNGS}):
        scores = sorted((best_of(c[:epoch]) for c in curves if len(c) >= epoch), reverse=True)
        bars.append((epoch, scores[max(int(KEPT * len(scores)), 1) - 1]))
    return tuple(bars)


def pruned_at(curve: Curve, bars: Bars) -> int | None:
    """The epoch of the first bar that it missed."""
    missed = (epoch for epoch, bar in bars if len(curve) >= epoch and best_of(curve[:epoch]) < bar)
    return next(missed, None)
