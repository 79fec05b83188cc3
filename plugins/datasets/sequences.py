from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

import harness
from harness import param
from harness_plugins.common.columns import joined
from harness_plugins.datasets.address import PATH_HELP, Paths, files_of

Line = tuple[int, str, list[str]]


def begins_with_counts(lines: Sequence[Line]) -> bool:
    firsts = [first for _, first, _ in lines]
    return len(set(firsts)) < len(firsts) and all(n == str(len(items)) for _, n, items in lines)


def read(
    paths: Sequence[Path],
    first: str | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
) -> harness.Tables:
    frames: list[pd.DataFrame] = []
    alone = 0
    for path in paths:
        lines = list(harness.read_sequences(path, encoding, separator))
        if not first and begins_with_counts(lines):
            raise harness.InputError(
                f"{path}: each line begins with its number of items; set 'first' to count or user"
            )
        if first == "item":  # a basket is no other file's
            prefix = f"{len(frames)}:" if len(paths) > 1 else ""
            lines = [(n, f"{prefix}{n}", [item, *items]) for n, item, items in lines]
        elif first == "count":
            for number, count, items in lines:
                if count != str(len(items)):
                    raise harness.InputError(
                        f"{path}:{number}: the line begins with {count!r:.40}, "
                        f"and has {len(items):,} items"
                    )
            lines = [(n, str(n - 1), items) for n, _, items in lines]
        events = [(user, item) for _, user, items in lines for item in items]
        if not events:
            raise harness.InputError(f"{path} has no line with a user and items")
        alone += sum(not items for _, _, items in lines)
        frame = pd.DataFrame(events, columns=["user", "item"])
        frames.append(frame.assign(session=frame["user"]) if first == "item" else frame)
    return harness.Tables(joined(frames), dropped={"with no items": alone})


class Sequences(harness.Dataset):
    """Your own file of `user item item ...` lines, each in order. There are no times.

    Spaces, tabs, commas, semicolons and `|` separate. With `first: item` each line is a basket: a
    session with a user of its own. With `first: count` a line's number, from 0, is its user.
    """

    name = "sequences"

    class Params(harness.Params):
        path: Paths = param(help=PATH_HELP)
        first: Literal["user", "item", "count"] | None = param(
            None, "what a line begins with; by default its user"
        )
        separator: str | None = param(None, "the only characters that separate", min_length=1)
        encoding: str = param("utf-8", "such as cp1252, latin-1 or utf-16")

    def files(self) -> Sequence[Path | harness.File]:
        return files_of(self.params.path)

    def load(self, paths: Sequence[Path]) -> harness.Tables:
        return read(paths, self.params.first, self.params.encoding, self.params.separator)
