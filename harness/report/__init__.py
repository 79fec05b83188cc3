"""Tables and notes in no format yet, for writers to build on, and the output folder."""

from harness.analysis.report import Report as Report
from harness.base.errors import printable as printable
from harness.base.files import file_name as file_name
from harness.report.notes import meaning_of_marks as meaning_of_marks
from harness.report.notes import notes_of as notes_of
from harness.report.tables import Column as Column
from harness.report.tables import Entry as Entry
from harness.report.tables import Table as Table
from harness.report.tables import grid_axes as grid_axes
from harness.report.tables import grids as grids
from harness.report.tables import published_tables_of as published_tables_of
from harness.report.tables import tables_of as tables_of
