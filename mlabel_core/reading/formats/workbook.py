"""Excel and OpenDocument workbooks.

Calamine reads the values. An Excel sheet's own XML tells what they do not: how far the sheet reaches, and which of its
formulas never ran.
"""

import html
import io
import re
import zipfile
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading import limits
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.grid import grid_of, sheet_from_grid
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing
from mlabel_core.reading.options import ALL_SHEETS, ReadOptions
from mlabel_core.support.wording import counted, listed, shortened

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,7})(\d{1,10})"[^<>/]*>')
# The groups are the cell's address, its other attributes, its formula and its stored value.
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]{1,7}\d{1,10})"([^<>/]*)>\s*'
    rb"<(?:\w+:)?f\b[^<>]*?(?:/>|>([^<]*)</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
# A formula that sums up or compares other cells is worked out from the votes, and is not one.
_FIGURE = re.compile(
    r"\b(COUNT|SUM|AVERAGE|MODE|MEDIAN|STDEV|EXACT)[A-Z.]*\(|[A-Z]\$?\d+\s*(=|<>|-|/)\s*\$?[A-Z]+\$?\d"
)


def is_ignored(table: str, options: ReadOptions) -> bool:
    """Returns whether the options or their mapping leave out the table of this name."""
    mapped = (each["role"] for each in (options.mapping or {}).get("tables", ()) if each["name"] == table)
    return bool(options.files.get(table, {}).get("role", next(mapped, None)) == "ignore")


def read_workbook(origin: Origin, content: bytes, options: ReadOptions, archive: zipfile.ZipFile | None) -> list[Sheet]:
    """Returns a `Sheet` for each worksheet that holds a table. A hidden one is read only if the options name it."""
    files, is_stale = _sheet_files(archive) if archive else ({}, False)
    has_merges = archive is None or "content.xml" not in archive.namelist()  # Calamine knows only Excel's.
    sheets, unread, refusal = [], [], NoVotes(f"{origin.name} is empty. Export or save it again.")
    fault = f"{origin.name} is damaged, locked or not a workbook"
    with refusing((CalamineError,), fault, "Save it again with no password."):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        tabs = [tab for tab in workbook.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        for tab in tabs:
            if tab.visible != SheetVisibleEnum.Visible and tab.name != options.sheet:
                unread.append(tab.name)
                continue
            name = f'{origin.name}, sheet "{tab.name}"' if len(tabs) > 1 else origin.name
            xml = archive.read(files[tab.name]) if archive and tab.name in files else b""
            try:
                _check_extent(name, xml)
                rows = _rows(name, workbook.get_sheet_by_name(tab.name, load_merged_cells=has_merges), has_merges)
                unrun = _unrun_formulas(xml, is_stale=is_stale)
                sheets.append(_sheet(replace(origin, name=name, sheet=tab.name), rows, unrun, options))
            except NoVotes as empty:
                unread.append(tab.name)
                refusal = empty
            except InputError as error:
                if options.sheet in (None, ALL_SHEETS, tab.name) and not is_ignored(name, options):
                    advice = " Or name the sheet to read (--sheet NAME)." if len(tabs) > 1 else ""
                    raise InputError(f"{error}{advice}") from error
    if not sheets or (len(sheets) == 1 and sheets[0].fault):
        raise InputError(sheets[0].fault) if sheets else refusal
    sheets[0] = sheets[0].skipping(len(unread), "other sheet", f"with nothing in view: {listed(unread)}")
    return [sheet.moved(owner=sheet.origin.sheet) for sheet in sheets] if len(sheets) > 1 else sheets


def _rows(name: str, sheet: CalamineSheet, has_merges: bool) -> list[list[Any]]:
    """Returns a sheet's values and errors row by row, with cells merged down a column filled from the top one."""
    if sheet.start is None or sheet.end is None:
        return []
    limits.check_table(sheet.end[0] + 1, sheet.end[1] + 1, name, limits.SHEET_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # Cells merged down a column, as an item's id over its votes, hold their value only at the top.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        if left == right and top < len(rows) and left < len(rows[top]) and top > sheet.start[0]:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _sheet(origin: Origin, rows: list[list[Any]], unrun: dict[str, str], options: ReadOptions) -> Sheet:
    """Returns a `Sheet` of a worksheet's rows, in which formulas with no stored value are empty cells.

    If such a formula may be a vote, the Sheet's `fault` holds the error's message. Otherwise a note counts them.
    """
    for row, column in map(_position, unrun):
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = None
    try:
        sheet = sheet_from_grid(origin, grid_of(rows), options, rows)
    except NoVotes as empty:
        raise NoVotes(_unrun_message(origin, unrun)) if unrun else empty from None
    header = dict(enumerate(rows[sheet.header_rows[-1] - 1])) if sheet.header_rows else {}
    lost = {}
    for address, formula in unrun.items():
        row, column = _position(address)
        if row + 1 in sheet.frame.index and _may_be_vote(formula, str(header.get(column) or "")):
            lost[address] = formula
    # Work that an early release saved had been read without these cells, and says so.
    if lost and "formulas" not in options.accept:
        return replace(sheet, fault=_unrun_message(origin, lost))
    return sheet.skipping(len(unrun), "formula", "with no stored value")


def _position(address: str) -> tuple[int, int]:
    """Returns the row and the column of an address such as B7, counting from 0."""
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, sum((ord(each) - 64) * 26**n for n, each in enumerate(letters[::-1])) - 1


def _unrun_message(origin: Origin, formulas: dict[str, str]) -> str:
    """Returns the message that counts the formulas without a value, quotes one and gives the remedy."""
    address, formula = next(iter(formulas.items()))
    return (
        f"{origin.name} has {counted(len(formulas), 'formula')} with no stored value, such as ={shortened(formula, 40)}"
        f" in cell {address}, so votes may be missing. Open the workbook in a spreadsheet program and save it."
    )


def _may_be_vote(formula: str, heading: str) -> bool:
    """Returns whether a formula under this heading could give a vote, rather than a figure about the votes."""
    if names.says(heading, "derived", "total", "remark", "bookkeeping", "time") or formula.startswith("HYPERLINK("):
        return False
    is_summed = re.search(r"\d:\$?[A-Z]", formula) and _FIGURE.search(formula)
    return not is_summed and (names.voter_question(heading) is not None or not _FIGURE.search(formula))


def _unrun_formulas(xml: bytes, *, is_stale: bool) -> dict[str, str]:
    """Returns a dict of a sheet's formulas that have no stored value, by the address of their cell."""
    formulas = {}
    values = {}
    last = ""
    for address, attributes, formula, value in _FORMULA_CELL.findall(xml) if re.search(rb"[<:]f[ >]", xml) else ():
        if value or b't="str"' not in attributes:
            # Cells that share a formula hold it only in the first.
            formulas[address] = last = html.unescape(formula.decode(errors="replace")) or last
            values[address] = value
    # Some libraries store 0 for every formula, and ask the spreadsheet to work them out on opening.
    unrun = (b"", b"0") if is_stale and set(values.values()) <= {b"", b"0"} else (b"",)
    return {address.decode(): formula for address, formula in formulas.items() if values[address] in unrun}


def _sheet_files(archive: zipfile.ZipFile) -> tuple[dict[str, str], bool]:
    """Returns a pair: the path of each sheet's XML by its title, and whether the workbook asks to be recalculated."""
    try:
        book, links = (archive.read(name) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
        files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in ElementTree.fromstring(links)}
        sheets = ElementTree.fromstring(book).findall(".//{*}sheet")
    except (KeyError, ElementTree.ParseError):
        return {}, False
    paths = {PurePosixPath(path).name: path for path in archive.namelist() if path.startswith("xl/worksheets/")}
    linked = ((files.get(value), sheet) for sheet in sheets for key, value in sheet.items() if key.endswith("}id"))
    return {sheet.get("name", ""): paths[file] for file, sheet in linked if file in paths}, b'OnLoad="1"' in book


def _check_extent(name: str, xml: bytes) -> None:
    """Refuses a sheet with a stray cell in its far corner, for which calamine would ask for too much memory."""
    letters, rows = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    limits.check_table(rows, max(_position(f"{each.decode()}1")[1] + 1 for each in letters), name, limits.SHEET_CELLS)
