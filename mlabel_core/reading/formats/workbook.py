"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.formats.formulas import Formulas, account_for, position, survey, unrun_message
from mlabel_core.reading.formats.grid import grid_of, sheet_from_grid
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.wording import counted, listed

_ODS_CELLS = "content.xml"


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith("xl/workbook.") or name == "META-INF/manifest.xml" for name in archive.namelist())


def read_workbook(
    origin: Origin, content: bytes, options: ReadOptions, archive: zipfile.ZipFile | None, *, lenient: bool
) -> list[Sheet]:
    """A table for each sheet that has one. Hidden sheets are read only by name."""
    formulas = survey(origin.name, archive) if archive else {}
    is_open_document = archive is not None and _ODS_CELLS in archive.namelist()
    content = _with_errors_as_text(content, archive) if archive and is_open_document else content
    sheets, unread, refusal = [], [], NoVotes(f"{origin.name} is empty. Export or save it again.")
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        tabs = [tab for tab in workbook.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        for tab in tabs:
            if tab.visible != SheetVisibleEnum.Visible and tab.name != options.sheet:
                unread.append(tab.name)
                continue
            name = f'{origin.name}, sheet "{tab.name}"' if len(tabs) > 1 else origin.name
            # Calamine knows the merged cells of Excel's formats only.
            rows = _rows(name, workbook, tab.name, with_merges=not is_open_document)
            own = formulas.get(tab.name, Formulas({}, {}))
            is_wanted = options.sheet in (None, "*", tab.name)
            try:
                sheets.append(
                    _sheet(replace(origin, name=name, sheet=tab.name), rows, own, options, lenient or not is_wanted)
                )
            except NoVotes as empty:
                unread.append(tab.name)
                refusal = NoVotes(f"{name} {unrun_message(own, list(own.unrun))}") if own.unrun else empty
    except CalamineError as error:
        raise InputError(
            f"{origin.name} is damaged, locked or not a workbook ({error}). Save it again with no password."
        ) from error
    if not sheets:
        raise refusal
    if unread:
        skipped = f"skipped {counted(len(unread), 'other sheet')}, hidden or empty: {listed(unread)}."
        sheets[0] = sheets[0].noting(sheets[0].origin.note("skipped", skipped))
    return sheets


def _with_errors_as_text(content: bytes, archive: zipfile.ZipFile) -> bytes:
    """An OpenDocument cell with an error stores an empty value beside the text that it shows, such as #N/A."""
    cells, found = re.subn(rb'(office:string-value="" )?calcext:value-type="error"', b"", archive.read(_ODS_CELLS))
    if not found:
        return content
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, cells if name == _ODS_CELLS else archive.read(name))
    return stream.getvalue()


def _sheet(origin: Origin, rows: list[list[Any]], formulas: Formulas, options: ReadOptions, lenient: bool) -> Sheet:
    for address, text in (dict.fromkeys(formulas.unrun) | formulas.errors).items():
        row, column = position(address)
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    sheet = sheet_from_grid(origin, grid_of(rows), options)
    header = [str(cell or "") for cell in rows[sheet.header_rows[-1] - 1]] if sheet.header_rows else []
    return account_for(formulas, sheet, header, lenient=lenient)


def _rows(name: str, workbook: CalamineWorkbook, tab: str, *, with_merges: bool) -> list[list[Any]]:
    sheet = workbook.get_sheet_by_name(tab, load_merged_cells=with_merges)
    if sheet.end is None:
        return []
    limits.check_table(sheet.end[0] + 1, sheet.end[1] + 1, name, limits.SHEET_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # Cells merged down a column, as an item's id over its votes, hold their value only at the top.
    for (top, left), (bottom, right) in (with_merges and sheet.merged_cell_ranges) or ():
        if left == right and top < len(rows) and left < len(rows[top]) and top > sheet.start[0]:  # type: ignore[index]
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows
