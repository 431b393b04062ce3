"""Sheets and exports as the mutable Table that the later stages still take."""

from dataclasses import dataclass, fields
from typing import Any

from mlabel_core.progress import Progress
from mlabel_core.reading.formats import read_sheets
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.reading.frames import sheet_from_frame
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.table import Table
from mlabel_core.reading.tools import read_exports
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.flattening import flattened


@dataclass(eq=False)
class _Loaded(Table):
    source: Any = None


def as_table(export: Export) -> Table:
    origin = {each.name: getattr(export.origin, each.name) for each in fields(export.origin)}
    return _Loaded(
        **origin,
        frame=export.frame,
        headings=dict(export.headings),
        has_header=export.sheet.has_header,
        tool=export.tool,
        layout=export.layout,
        roles=dict(export.roles),
        questions={name: list(columns) for name, columns in export.questions.items()},
        wording=dict(export.wording),
        classes=list(export.classes),
        notes=list(export.notes),
    )


def _loaded(sheet: Sheet) -> Table:
    table: Any = as_table(Export.of(sheet))
    table.source = sheet
    return table  # type: ignore[no-any-return]


def load(upload: Upload, options: ReadOptions, on_progress: Progress) -> list[Table]:
    return [_loaded(sheet) for sheet in read_sheets(upload, options, on_progress)]


def table_from_frame(source: Any, role: FileRole, number: int | None) -> Table:
    return _loaded(sheet_from_frame(source, role, number))


def convert_exports(tables: list[Any], options: ReadOptions) -> list[Table]:
    return [as_table(each) for each in read_exports([each.source.moved(owner=each.owner) for each in tables], options)]


def flatten(table: Any) -> None:
    if table.source:
        table.frame = flattened(Export.of(table.source)).frame
