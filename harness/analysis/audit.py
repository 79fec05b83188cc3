"""Lists the published numbers that break their metrics' own rules."""

from collections.abc import Iterable

from harness.data.claims import Number


def audit(numbers: Iterable[Number]) -> tuple[list[str], int]:
    """A line for each impossible number, and how many distinct numbers there are."""
    distinct = {(n.source.source, n.source.file, str(n)): n for n in numbers}.values()
    lines = [f"{n.source.source}: {n}: {'; '.join(n.faults)}" for n in distinct if n.faults]
    return lines, len(distinct)
