"""Opens a data file as text, whether plain, gzipped or alone in a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from harness.errors import InputError


@contextmanager
def unreadable(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a short error."""
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Lines end in a newline alone, and a byte-order mark is dropped."""
    with unreadable(path), ExitStack() as stack:
        raw: IO[bytes] | Any
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            raw = archive.open(_only_member(archive, path))
        else:
            raw = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        stack.enter_context(raw)
        codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        try:
            text = io.TextIOWrapper(raw, codec)
        except LookupError:
            raise InputError(f"'{encoding}' is not an encoding that Python knows") from None
        try:
            yield text
        except UnicodeError as error:
            raise wrong_encoding(path, encoding) from error


def wrong_encoding(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path} is not {encoding} text; set 'encoding' (such as cp1252, latin-1 or utf-16)"
    )


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files; it should hold the table alone")
    return names[0]


def read_sequences(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """The number, user and items of each `user item item ...` line."""
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if fields := line.split():
                if len(fields) == 1:
                    raise InputError(f"{path}:{number}: expected a user and items, between spaces")
                yield number, fields[0], fields[1:]
