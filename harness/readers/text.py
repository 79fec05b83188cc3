"""Opens a data file as text, whether plain, gzipped, alone in a zip, or a spreadsheet."""

import csv
import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from harness.base.errors import InputError
from harness.base.files import unreadable


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Lines end in a newline alone, and a byte-order mark is dropped."""
    if path.suffix.lower() == ".xlsx":
        yield _first_sheet(path)
        return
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


def _first_sheet(path: Path) -> TextIO:
    try:
        from python_calamine import CalamineError, load_workbook
    except ImportError:
        raise InputError(f"{path} needs python-calamine: install harness's extra 'xlsx'") from None
    try:
        sheet = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from error
    text = io.StringIO()
    # A spreadsheet holds the id 7 as 7.0.
    cells = (
        [int(v) if isinstance(v, float) and v.is_integer() else v for v in row] for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    text.seek(0)
    return text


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
