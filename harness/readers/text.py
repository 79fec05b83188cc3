"""Opens a data file as text, whether plain, compressed, alone in a zip, or a spreadsheet."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from harness.base.errors import InputError
from harness.base.files import unreadable
from harness.readers.lists import split_list
from harness.readers.sheets import is_spreadsheet, read_sheet

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def open_text(path: Path, encoding: str = "utf-8", sheet: str | None = None) -> Iterator[TextIO]:
    """Lines end in a newline alone, and a byte-order mark is dropped."""
    if is_spreadsheet(path):
        yield io.StringIO(read_sheet(path, sheet)[0], newline=None)
        return
    with unreadable(path), ExitStack() as stack:
        raw: IO[bytes] | Any
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            raw = archive.open(_only_member(archive, path))
        else:
            raw = _OPENERS.get(path.suffix.lower(), open)(path, "rb")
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
        except lzma.LZMAError as error:
            raise InputError(f"{path}: {error}") from error


def wrong_encoding(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path} is not {encoding} text; set 'encoding' (such as cp1252, latin-1 or utf-16)"
    )


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files; it should hold the table alone")
    return names[0]


def read_sequences(
    path: Path, encoding: str = "utf-8", separator: str | None = None
) -> Iterator[tuple[int, str, list[str]]]:
    """The number, user and items of each `user item item ...` line. It may have no items.

    Spaces, tabs, commas, semicolons and `|` separate, or else each character of `separator`.
    """
    between = separator or " \t,;|"
    head = re.compile(f'"?([^{re.escape(between)}]*?)"?(?:[{re.escape(between)}]+(.*))?')
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if "\0" in line:
                raise wrong_encoding(path, encoding)
            if match := head.fullmatch(line := line.strip().strip(between)):
                try:
                    items = _items(match[2] or "", between, bool(separator))
                except ValueError as error:
                    raise InputError(f"{path}:{number}: the line {error}") from None
                if line:
                    yield number, match[1].strip(), items


def _items(text: str, between: str, stated: bool) -> list[str]:
    if not stated and not re.search("[,;|\\[\"']", text):
        return text.split()
    if re.fullmatch('"[^"]*"', text) and not stated:  # a list in a quoted cell
        text = text[1:-1]
    if not stated and re.search("[,;|]", text) and re.search(r"[^\s,;|\[] +[^\s,;|\]]", text):
        raise ValueError("has both spaces and punctuation between its words; set 'separator'")
    return split_list(text, between)
