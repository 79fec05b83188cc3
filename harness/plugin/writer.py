from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from harness.plugin.base import Plugin

Files = Iterable[tuple[str, str | bytes]]  # each path within the output folder, and its content


class Writer(Plugin, ABC):
    """An output format. It says what the files hold, and the output folder writes them."""

    kind = "writer"
    on_request: ClassVar[bool] = False  # true if it writes only when a run names it

    @abstractmethod
    def files(self, report: Any, slug: str) -> Files:
        """One experiment's files, from its `harness.report.Report`. `slug` is safe in a path."""

    def summary(self, title: str, titles: Mapping[str, str], read: Callable[[str], str]) -> Files:
        """Files about the whole suite, from each experiment's title by slug, and its own files."""
        return ()
