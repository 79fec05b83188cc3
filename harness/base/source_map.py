"""Mappings and lists that remember where each entry was written, and how it was spelt."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.base.errors import InputError


@dataclass(frozen=True)
class Where:
    """A place in a suite."""

    source: str
    line: int | None = None
    folder: Path = Path()  # what a relative path written here is relative to

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}" if self.source else message)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this place before any input error raised inside."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from error


NOWHERE = Where("")


@dataclass(frozen=True)
class Spot:
    """Where an entry stands, and its text if it is a scalar: the label `7.10` is not 7.1."""

    where: Where
    text: str | None = None


class Section(dict[str, Any]):
    def __init__(self, where: Where = NOWHERE) -> None:
        super().__init__()
        self.where = where
        self.spots: dict[str, Spot] = {}

    def put(self, key: str, value: Any, spot: Spot) -> Section:
        self[key] = value
        self.spots[key] = spot
        return self

    def with_defaults(self, defaults: dict[str, Any]) -> Section:
        completed = self.copy()
        for key, value in defaults.items():
            if key not in self:
                completed.put(key, value, Spot(self.where))
        return completed

    def copy(self) -> Section:
        twin = Section(self.where)
        twin.update(self)
        twin.spots.update(self.spots)
        return twin


class Items(list[Any]):
    def __init__(self) -> None:
        super().__init__()
        self.spots: list[Spot] = []

    def add(self, value: Any, spot: Spot) -> None:
        self.append(value)
        self.spots.append(spot)

    def located(self) -> Iterator[tuple[Any, Spot]]:
        return zip(self, self.spots, strict=True)


def locate(value: Any, where: Where) -> Any:
    """Plain Python data, as if all of it had been written at `where`."""
    if isinstance(value, Section | Items):
        return value
    if isinstance(value, dict):
        section = Section(where)
        for key, entry in value.items():
            section.put(str(key), locate(entry, where), Spot(where))
        return section
    if isinstance(value, list | tuple):
        items = Items()
        for entry in value:
            items.add(locate(entry, where), Spot(where))
        return items
    return value
