"""Which files in a folder harness wrote, and for which suite. No other is ever replaced."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from harness.base.errors import InputError
from harness.base.files import check_format, write
from harness.plugin.writer import Files

FORMAT = 1
SHARED = ""  # the owner of the files that are about all experiments


@dataclass
class Owner:
    """An experiment's files, as paths within the folder."""

    suite: str
    source: str | None = None  # the suite's file, from the folder; "" for a dict; None if unknown
    files: list[str] = field(default_factory=list)


class Owned:
    def __init__(
        self,
        folder: Path,
        kind: str,
        suite: str,
        source: Path | None,
        unlisted: Callable[[], dict[str, Owner]],
    ) -> None:
        """`unlisted` finds the files of a folder that has no list of them."""
        self.folder, self._list, self._unlisted = folder, folder / f".harness-{kind}.json", unlisted
        self._me = Owner(suite, os.path.relpath(source, folder.resolve()) if source else "")
        self.owners = self._read()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time changes the folder."""
        lock = FileLock(self.folder / ".harness.lock")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except OSError as error:
            raise InputError(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            self.owners = self._read()
            yield
        finally:
            lock.release()

    def is_anothers(self, name: str) -> bool:
        """Whether a suite that still exists, and is not this one, wrote the experiment."""
        owner = self.owners.get(name, self._me)
        if name == SHARED or owner.source == self._me.source:
            return False
        if owner.source is None:
            return owner.suite != self._me.suite
        return not owner.source or (self.folder / owner.source).exists()

    def check(self, name: str, patterns: Iterable[str] = ()) -> None:
        """Refuse if writing the experiment's files, which match these patterns, would lose any."""
        if self.is_anothers(name):
            owner = self.owners[name]
            other = os.path.normpath(self.folder / owner.source) if owner.source else owner.suite
            raise InputError(
                f"{self.folder} holds the experiment '{name}' of another suite ({other}); "
                "choose another folder"
            )
        found = [path for pattern in patterns for path in self.folder.glob(pattern)]
        if found and any(map(self._is_foreign, found)):
            self.owners = self._read()  # another run may have just written it
        for path in found:
            self._refuse_foreign(path)

    def replace(self, name: str, files: Files) -> None:
        """Write an experiment's files, and delete those of its old ones that are not among them."""
        self.check(name)
        old, new = self.owners.get(name, self._me).files, []
        for file, content in files:
            self.add(name, file, content)
            new.append(file)
        for file in set(old) - set(new):
            self._remove(file)
        self.owners[name] = replace(self._me, files=new)
        if not new:
            del self.owners[name]
        self._save()

    def add(self, name: str, file: str, content: str | bytes) -> None:
        files = self.owners.get(name, self._me).files
        if file not in files:  # listed first, so that a run that is killed leaves none unlisted
            self._refuse_foreign(self.folder / file)
            self.owners[name] = replace(self._me, files=[*files, file])
            self._save()
        write(self.folder / file, content)

    def move(self, name: str, to: Path) -> None:
        for file in self.owners.get(name, self._me).files:
            if (path := self.folder / file).is_file():
                write(to / file, path.read_bytes())
        self.replace(name, ())

    def _is_foreign(self, path: Path) -> bool:
        file = path.relative_to(self.folder).as_posix()
        return os.path.lexists(path) and all(file not in o.files for o in self.owners.values())

    def _refuse_foreign(self, path: Path) -> None:
        if self._is_foreign(path):
            raise InputError(
                f"{path} was not written by harness, and would be replaced; choose another folder"
            )

    def _remove(self, file: str) -> None:
        (self.folder / file).unlink(missing_ok=True)
        with suppress(OSError):  # at the first folder that is not empty
            for parent in Path(file).parents[:-1]:
                (self.folder / parent).rmdir()

    def _read(self) -> dict[str, Owner]:
        if not self._list.is_file():
            unlisted = self._unlisted()
            if not self._list.is_file():  # else another run has just begun
                return unlisted
        try:
            listed = json.loads(self._list.read_bytes())
            check_format(self._list, listed["format"], FORMAT)
            owners = {name: Owner(**each) for name, each in listed["experiments"].items()}
            paths = [Path(file) for owner in owners.values() for file in owner.files]
            if any(path.is_absolute() or ".." in path.parts for path in paths):
                raise ValueError("a path leaves the folder")
        except ValueError, KeyError, TypeError, AttributeError:
            raise InputError(f"{self._list} is damaged; choose another folder") from None
        return owners

    def _save(self) -> None:
        owners = {name: asdict(owner) for name, owner in sorted(self.owners.items())}
        write(self._list, json.dumps({"format": FORMAT, "experiments": owners}, indent=1) + "\n")
