"""Timing, in the same way for every side: CPU seconds, which other work does not use up."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

TIMED_SECONDS = 5  # a longer epoch is timed for this long, and scaled by its share of the batches
WARM_UP = 2  # the first batches are slower, and are left out of such a sample


def peak_gigabytes() -> float:
    # Not getrusage, whose figure starts from that of the parent process.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kilobytes) * 1024 / 1e9


def quickest(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least time of up to five calls, and the last one's result."""
    times: list[float] = []
    # A short first call may have been mostly compiling, so it does not count towards the limit.
    while len(times) < 5 and sum(times[1:]) < TIMED_SECONDS / 2:
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
        if times[0] > TIMED_SECONDS:
            break
    return min(times), result


class Stopwatch:
    """Times epochs by their batches, and cuts a long one short."""

    def __init__(self) -> None:
        self.epochs: list[float] = []

    def over(self, batches: Iterable[Any], count: int) -> Iterator[Any]:
        ends = [time.process_time()]
        for batch in batches:
            yield batch
            ends.append(time.process_time())
            if len(ends) > count:
                self.epochs.append(ends[-1] - ends[0])
                return
            warm = ends[WARM_UP:]
            if warm and warm[-1] - warm[0] > TIMED_SECONDS:
                self.epochs.append((warm[-1] - warm[0]) * count / (len(warm) - 1))
                return

    def time(self, epoch: Callable[[], Any]) -> dict[str, float]:
        """`epoch` must take its batches through `over`."""
        quickest(epoch)
        return {"seconds": min(self.epochs)}


def neural_epoch(fit: Callable[[], Any]) -> float:
    """The seconds of an epoch of one of harness's neural models, given a call that trains one."""
    from harness.nn.examples import Examples

    watch, whole = Stopwatch(), Examples.epoch

    def watched(examples: Any, rng: Any) -> Iterator[Any]:
        return watch.over(whole(examples, rng), math.ceil(len(examples) / examples.batch_size))

    with patch.object(Examples, "epoch", watched):
        return watch.time(fit)["seconds"]
