from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from harness.plugin.base import Plugin

Files = Iterable[tuple[str, str | bytes]]  # each path within the output folder, and its content


class Writer(Plugin, ABC):
    """An output format. It says what the files hold, and the output folder writes them."""

    kind = "writer"
    on_request: ClassVar[bool] = False  # true if it writes only when a run names it
    # Patterns of its files, such as "tables/{slug}.md". A run is refused at once if one is in use.
    writes: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def files(self, report: Any, slug: str) -> Files:
        """One experiment's files, from its `harness.report.Report`. `slug` is safe in a path."""

    def summary(
        self,
        title: str,
        notes: Sequence[str],
        titles: Mapping[str, str],
        read: Callable[[str], str],
    ) -> Files:
        """Files about the whole suite, from each experiment's title by slug, and its own files.

        `notes` say what was skipped.
        """
        return ()
