"""Files: written whole or not at all, safely named, hashed, and held to their format."""

import hashlib
import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from harness.base.errors import InputError, StorageError


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write(path: Path, content: str | bytes) -> None:
    with atomic_write(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def unreadable(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a short error."""
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def digest(path: Path, algorithm: str = "sha256") -> str:
    with unreadable(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def files_in(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def check_format(path: Path, found: int, latest: int) -> None:
    if found > latest:
        raise InputError(f"{path} was written by a newer harness (format {found}); upgrade it")


def file_name(name: str) -> str:
    """A file name that steers no path, and that no other name gives."""
    if re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,80}", name):
        return name
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
