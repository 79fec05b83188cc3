"""What a dataset plugin declares and returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from harness.base import params
from harness.plugin.base import Plugin


@dataclass(frozen=True)
class File:
    """A file of a public dataset. It lies in the dataset's folder, a folder in that, or a zip."""

    name: str
    checksum: str | None = None  # "sha256:HEX" or "md5:HEX"; a download needs one
    url: str | None = None
    by_hand: str | None = None  # where to get it when it cannot be downloaded
    archive: File | None = None  # the published zip that holds it
    optional: bool = False  # read if it is on disk, and never downloaded
    folder: str | None = None  # under the data folder, in place of the dataset's name


@dataclass(frozen=True, eq=False)
class Tables:
    """A dataset as it was read. Ids are strings, or categories of strings.

    `events` has the columns `user` and `item`, and may have `time` (microseconds since 1970 UTC)
    and `session`. Without `time`, the rows' order is the events' order. Numbers in `order` settle
    that of equal times, or of a session with none. `users` and `items` are indexed by id. Any
    further column of the three becomes side data: `event_rating`, `item_category`, or
    `event_utc_offset` (seconds, by which the step `sessions` finds local days); columns `traits.a`
    and `traits.b` of `users` are one matrix, `user_traits`.
    Each of `relations` has the columns `item` and `other`.
    """

    events: pd.DataFrame
    users: pd.DataFrame | None = None
    items: pd.DataFrame | None = None
    relations: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    dated: bool = True  # false if `time` gives only an order
    notes: Sequence[str] = ()  # for under the table: what was guessed, or passed over
    dropped: Mapping[str, int] = field(default_factory=dict)  # rows, as in {"of guests": 12}

    @property
    def all_notes(self) -> list[str]:
        """The `notes`, then one for each reason that rows were dropped for."""
        counts = [f"dropped {n:,} row{'s' * (n > 1)} {why}" for why, n in self.dropped.items() if n]
        return [*dict.fromkeys(self.notes), *counts]


class Dataset(Plugin, ABC):
    """A source of events: the files that it needs, and how to read them."""

    kind = "dataset"
    credit: ClassVar[str] = ""
    recipe: ClassVar[Sequence[Any]] = ()  # the default `prepare`, written as in a suite

    def files(self) -> Sequence[File | Path]:
        """What `load` reads: public files, or paths."""
        return ()

    @abstractmethod
    def load(self, paths: Sequence[Path]) -> Tables:
        """Read `files`, which are now on disk and checked, less any optional one that is not."""


class PublicDataset(Dataset):
    """A dataset of one published file, or of another file in that format."""

    file: ClassVar[File]

    class Params(params.Params):
        path: Path | None = params.param(None, "read this file in place of the published one")

    def files(self) -> Sequence[File | Path]:
        return [self.params.path or self.file]
