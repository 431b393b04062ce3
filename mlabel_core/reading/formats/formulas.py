"""What an Excel sheet's XML says and its values do not: how far it reaches, and which formulas failed or never ran."""

import html
import re
import zipfile
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeAlias
from xml.etree import ElementTree

from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.sheet import Sheet
from mlabel_core.support.wording import counted, shortened

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,7})(\d{1,10})"[^<>/]*>')
_COMPUTED_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]{1,7}\d{1,10})"([^<>/]*)>\s*'
    rb"(<(?:\w+:)?f\b[^<>]*?(?:/>|>([^<]*)</(?:\w+:)?f>))?\s*(?:<(?:\w+:)?v>([^<]*))?"
)
# It sums up or compares other cells, so it is worked out from the votes and is not one.
_FIGURE = re.compile(
    r"\b(COUNT|SUM|AVERAGE|MODE|MEDIAN|STDEV|EXACT)[A-Z.]*\(|[A-Z]\$?\d+\s*(=|<>|-|/)\s*\$?[A-Z]+\$?\d"
)

Address: TypeAlias = str


@dataclass(frozen=True)
class Formulas:
    """One sheet's formulas that have no value, and its errors such as #N/A."""

    unrun: dict[Address, str]
    errors: dict[Address, str]


def survey(name: str, archive: zipfile.ZipFile) -> dict[str, Formulas]:
    """By the sheet's name. It first refuses a sheet too large to unpack."""
    titles, is_stale = _sheet_titles(archive)
    found = {}
    for member in archive.infolist():
        if member.filename.startswith("xl/worksheets/") and member.filename.endswith(".xml"):
            with archive.open(member) as stream:
                xml = stream.read(member.file_size)
            _check_extent(name, xml)
            if re.search(rb'[<:]f[ >]|t="e"', xml):
                found[titles.get(PurePosixPath(member.filename).name, "")] = _formulas(xml, is_stale=is_stale)
    return found


def position(address: Address) -> tuple[int, int]:
    """The row and column, from 0."""
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, sum((ord(each) - 64) * 26**n for n, each in enumerate(letters[::-1])) - 1


def account_for(formulas: Formulas, sheet: Sheet, header: list[str], *, lenient: bool) -> Sheet:
    """Notes the cells that read as empty though they are not, and refuses if they may be votes."""
    origin = sheet.origin
    headings = {address: "".join(header[position(address)[1] :][:1]) for address in formulas.unrun}
    lost = [
        address
        for address, formula in formulas.unrun.items()
        if position(address)[0] + 1 in sheet.frame.index and _may_be_vote(formula, headings[address])
    ]
    if not lost:
        return sheet.noting(*origin.skipped(len(formulas.unrun), "formula", "with no stored value"))
    fault = unrun_message(formulas, lost)
    if lenient:
        return sheet.doubting(origin.doubt("formulas", f"it {fault}"))
    raise InputError(f"{origin.name} {fault}")


def unrun_message(formulas: Formulas, lost: list[Address]) -> str:
    return (
        f"has {counted(len(lost), 'formula')} with no stored value, such as ={shortened(formulas.unrun[lost[0]], 40)} "
        f"in cell {lost[0]}, so votes may be missing. Open the workbook in a spreadsheet program and save it."
    )


def _may_be_vote(formula: str, heading: str) -> bool:
    if names.says(heading, "derived", "total", "remark", "bookkeeping", "time") or formula.startswith("HYPERLINK("):
        return False
    is_summed = re.search(r"\d:\$?[A-Z]", formula) and _FIGURE.search(formula)
    return not is_summed and (names.voter_question(heading) is not None or not _FIGURE.search(formula))


def _formulas(xml: bytes, *, is_stale: bool) -> Formulas:
    formulas, values, errors, last = {}, {}, {}, ""
    for cell in _COMPUTED_CELL.finditer(xml):
        address, value = cell[1].decode(), (cell[5] or b"").decode(errors="replace")
        if b't="e"' in cell[2] and value:
            errors[address] = value
        elif cell[3] and (value or b't="str"' not in cell[2]):
            # Cells that share a formula hold it only in the first.
            formulas[address] = last = html.unescape((cell[4] or b"").decode(errors="replace")) or last
            values[address] = value
    # Some libraries store 0 for every formula, and ask the spreadsheet to work them out on opening.
    unrun = ("", "0") if is_stale and set(values.values()) <= {"", "0"} else ("",)
    return Formulas({address: formula for address, formula in formulas.items() if values[address] in unrun}, errors)


def _sheet_titles(archive: zipfile.ZipFile) -> tuple[dict[str, str], bool]:
    """Each sheet's title by its file's name, and whether the workbook asks to be recalculated."""
    try:
        book, links = (archive.read(name) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
        files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in ElementTree.fromstring(links)}
        sheets = ElementTree.fromstring(book).findall(".//{*}sheet")
    except (KeyError, ElementTree.ParseError):
        return {}, False
    linked = ((value, sheet) for sheet in sheets for key, value in sheet.items() if key.endswith("}id"))
    return {files.get(link, ""): sheet.get("name", "") for link, sheet in linked}, b'fullCalcOnLoad="1"' in book


def _check_extent(name: str, xml: bytes) -> None:
    """One stray cell in a sheet's far corner would have the library ask for more memory than there is."""
    letters, rows = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    columns = max(position(f"{each.decode()}1")[1] + 1 for each in letters)
    limits.check_table(rows, columns, name, limits.SHEET_CELLS)
