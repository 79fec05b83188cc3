from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import harness
from harness_plugins.common.columns import joined


def read(paths: Sequence[Path]) -> harness.Tables:
    frames = []
    for path in paths:
        events = [(user, item) for _, user, items in harness.read_sequences(path) for item in items]
        if not events:
            raise harness.InputError(f"{path} is empty")
        frames.append(pd.DataFrame(events, columns=["user", "item"]))
    return harness.Tables(joined(frames))


class Sequences(harness.Dataset):
    """Your own file of `user item item ...` lines, each in order. There are no times."""

    name = "sequences"

    class Params(harness.Params):
        path: Path | list[Path] = harness.param(help="one file, or several for the split `given`")

    def files(self) -> Sequence[Path]:
        return self.params.path if isinstance(self.params.path, list) else [self.params.path]

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        return read(paths)
