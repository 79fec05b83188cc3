"""A spreadsheet's sheet as comma-separated text."""

import csv
import io
from functools import lru_cache
from pathlib import Path

from harness.base.errors import InputError, suggest
from harness.base.files import digest

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_spreadsheet(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_sheet(path: Path, sheet: str | None) -> tuple[str, list[str]]:
    """The text of the named sheet, or of the first visible one, and notes on that choice."""
    return _read(path, digest(path), sheet)


@lru_cache(maxsize=1)  # a header is sought before the rows are read, and parsing is slow
def _read(path: Path, content: str, sheet: str | None) -> tuple[str, list[str]]:
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(f"{path} needs python-calamine: install harness's extra 'xlsx'") from None
    try:
        book = calamine.load_workbook(path)
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets]
        visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        name = sheet or next(iter(visible), "")
        if name not in names:
            raise InputError(f"{path}: no sheet '{name}'; {suggest(name, names)}")
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except (calamine.CalamineError, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a spreadsheet ({error}); save it again as .xlsx or .csv"
        ) from error
    text = io.StringIO()
    # A spreadsheet holds the id 7 as 7.0.
    cells = (
        [int(v) if isinstance(v, float) and v.is_integer() else v for v in row] for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(cells)
    others = ", ".join(f"'{other}'" for other in names if other != name and not sheet)
    return text.getvalue(), [f"read the sheet '{name}', and not {others}"] if others else []
