"""Finds the table in a grid of text cells: its header, less titles, empty rows and columns, and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import distinct_names, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS, NUMBER
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.mapping import Source
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted

# Google Forms heads the first column in the owner's language.
FORM_TIMESTAMPS = (
    "Timestamp", "Zeitstempel", "Horodateur", "Horodatage", "Marca temporal", "Marca de tiempo", "Carimbo de data/hora",
    "Informazioni cronologiche", "Tijdstempel", "Sygnatura czasowa", "Tidsstämpel", "Zaman damgası", "Отметка времени",
    "タイムスタンプ", "타임스탬프", "时间戳记", "時間戳記", "Tidsstempel", "Tidsmerke", "Aikaleima", "Časová značka",
    "Időbélyeg", "Позначка часу", "Χρονική σήμανση", "Marcaj de timp", "Cap waktu", "Dấu thời gian", "ประทับเวลา",
    "طابع زمني", "חותמת זמן", "Marca de temps",
)  # fmt: skip

_DIGITS = re.compile(r"\d{1,18}")
_TITLE_ROWS = 30
_SAMPLE_CELLS = 20_000
_TOTAL = re.compile(r"(grand |column )?totals?:?|sum|summe|gesamt|mean|average", re.IGNORECASE)
_RULE = re.compile(r":?-{3,}:?")


def grid_of(rows: Sequence[Sequence[Any]]) -> pd.DataFrame:
    """Returns a DataFrame of text, with gaps for empty cells, made from rows of cells of any type."""
    return pd.DataFrame([[text_of(cell) for cell in row] for row in rows], dtype="str")


def sheet_from_grid(
    origin: Origin, grid: pd.DataFrame, options: ReadOptions, rows: Iterable[Sequence[Any]], widths: Ints | None = None
) -> Sheet:
    """Returns a `Sheet` of a grid of text, with its header found and its titles, empty rows and totals left out.

    Args:
        rows: the grid's rows with their cells untrimmed. They are read only for a text that spans may point into.
        widths: the number of cells in each row of a text file.
    """
    filled = grid.notna().to_numpy()
    if not filled.any():
        raise NoVotes(f"{origin.name} is empty. Export or save it again.")
    grid = grid.set_axis(grid.index + 1).iloc[np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))]
    start, end, pairs = _header(origin.name, grid, options)
    headings = [f"{upper} {lower}".strip() for upper, lower in pairs]
    if end == start + 1 and widths is not None and end < len(grid):
        headings = _aligned(origin.name, headings, grid.iloc[end:], widths[grid.index[start] - 1], widths)
    columns, own = distinct_names(headings)
    cells = grid.set_axis(columns, axis=1)
    has_spans = any(re.search("start|begin|onset", names.key(each)) for each in columns)
    has_votes = any(names.says(each, "assessor", "label") or names.voter_question(each) == "" for each in columns)
    if (text := names.find(columns, "text")) and (has_spans or not has_votes or origin.role == "items"):
        at = int(grid.columns[columns.index(text)])
        exact = pd.Series({n: row[at] for n, row in enumerate(rows, 1) if at < len(row)}, grid.index, "str")
        cells[text] = exact.where(exact.str.strip() == cells[text], cells[text])
    source = Source(header_rows=tuple(cells.index[start:end].tolist()))
    levels = {column: pair for column, pair in zip(columns, pairs, strict=True) if pair[0]}
    empty_rows = int(np.ptp(cells.index[start:])) + 1 - (len(cells) - start)
    sheet = Sheet(origin, cells.iloc[end:], own, end > start, cells, source, levels)
    sheet = sheet.skipping(start, "row", "above the table").skipping(empty_rows, "empty row")
    if sheet.has_header:
        sheet = _without_decoration(sheet, headings)
    elif options.header == "auto":
        sheet = sheet.noting("no-header", "the first row looks like data, so it is not taken as a header.")
    if sheet.frame.empty:
        raise NoVotes(f"{origin.name} has a header but no rows. Export it again, or say it has none (--header no).")
    return sheet


def _header(name: str, grid: pd.DataFrame, options: ReadOptions) -> tuple[int, int, list[tuple[str, str]]]:
    """Returns a triple: the position of the header's first row, the position after its last, and the headings.

    The headings are a list with a pair of an upper and a lower heading for each column.
    """
    top, stated = _FirstRows(grid), options.source_of(name).header_rows if options.header == "auto" else None
    if stated:
        start = int(np.searchsorted(grid.index, stated[0]))
        if (end := start + len(stated)) > len(top.rows):
            raise InputError(f"{name} has no header in row {stated[-1]}, where the mapping has one. Read it afresh.")
    elif stated is not None or options.header == "no":
        start = end = top.start()
    elif (upper := top.two_rows(start := top.start())) is not None:
        # pandas names the index in a third row.
        start, end = upper, upper + (2 if any(top.rows[upper + 2][1:]) else 3)
    else:
        end = start + (options.header == "yes" or top.is_header(start))
    if end - start < 2:
        return start, end, [("", heading if end > start else "") for heading in top.rows[start]]
    pairs = top.levels(start)
    if end - start > 2:
        pairs[0] = ("", top.rows[end - 1][0])
    # One heading over them all, such as "Coder", only describes the names under it.
    is_named = len({each for each, _ in pairs if each}) == 1 and not any(_is_number(lower) for _, lower in pairs)
    return start, end, [("", lower) for _, lower in pairs] if is_named else pairs


def _aligned(name: str, headings: list[str], body: pd.DataFrame, named: int, widths: Ints) -> list[str]:
    """Returns the list of headings, moved one to the right if R wrote them with none for its row names.

    Any other row that is longer than the header is refused.
    """
    beyond = body.loc[:, np.asarray(body.columns) >= named].notna().any(axis=1)
    if not beyond.any():
        return headings
    if (widths[body.index - 1] == named + 1).all() and body.iloc[:, 0].is_unique:
        return ["", *headings[:-1]]  # R names every column but the row names.
    row = int(body.index[beyond][0])
    raise InputError(
        f"{name}, row {row}: {counted(widths[row - 1], 'cell')}, but the header has {named}. Put quotation marks "
        "around a cell that holds the separator, such as a decimal comma."
    )


def _without_decoration(sheet: Sheet, headings: list[str]) -> Sheet:
    """Returns the `Sheet` less a rule under the header, repeats of the header and a last row of totals."""
    if len(sheet.frame) and all(_RULE.fullmatch(cell) for cell in sheet.frame.iloc[0].dropna()):
        sheet = replace(sheet, frame=sheet.frame.iloc[1:])
    named = [(column, heading) for column, heading in zip(sheet.frame, headings, strict=True) if heading][:3]
    if len(named) > 1:
        is_repeat = np.all([sheet.frame[column] == heading for column, heading in named], axis=0)
        sheet = sheet.without(is_repeat, "repeat", "of the header")
    if len(sheet.frame) > 2:
        (column, first), *others = sheet.frame.iloc[-1].dropna().items()
        is_figures = _TOTAL.fullmatch(first) and all(_is_number(cell) for _, cell in others)
        if is_figures and (sheet.frame[column] == first).sum() == 1:
            return sheet.without(sheet.frame[column] == first, "row", f'headed "{first}"')
    return sheet


class _FirstRows:
    """A grid's first rows, among which the header is looked for. `at` is always a position among them."""

    def __init__(self, grid: pd.DataFrame) -> None:
        sample = grid.iloc[: max(_TITLE_ROWS + 10, min(1000, _SAMPLE_CELLS // grid.shape[1]))]
        self.rows: list[list[str]] = sample.to_numpy(object, na_value="").tolist()
        self.width, self._known = grid.shape[1], cache(self._usual_names)
        self.everywhere = Counter(cell.casefold() for row in self.rows for cell in row)

    def start(self) -> int:
        """Returns the position of the first row that is neither a title nor a figure above the table."""
        start = 0
        while start < min(_TITLE_ROWS, len(self.rows) - 1) and self._is_title(start):
            start += 1
        for later in range(start + 1, min(_TITLE_ROWS, len(self.rows) - 1)):
            narrow = self._filled(start) <= max(2, self._filled(later) // 2)
            wider = narrow and self._filled(later) > self._filled(start) + (not self.rows[start][0])
            named = self._filled(later) >= self._filled(start) and self._known(later) > 2 * self._known(start)
            if (named and self._known(later) > 1) or ((wider or (named and narrow)) and self._is_fresh(later)):
                start = later
        # A form's owner may keep counts and percentages above its header.
        forms = (at for at, row in enumerate(self.rows[:_TITLE_ROWS]) if at >= start and row[0] in FORM_TIMESTAMPS)
        return next(forms, start)

    def two_rows(self, start: int) -> int | None:
        """Returns the upper row's position if the row at `start` is half of a header of two rows, or else None."""
        return next((at for at in (start, start - 1) if 0 <= at < len(self.rows) - 2 and self._is_upper(at)), None)

    def levels(self, at: int) -> list[tuple[str, str]]:
        """Returns a list of each column's upper and lower heading. A merged cell stands only over its first column."""
        pairs: list[tuple[str, str]] = [("", "")]
        for upper, lower in zip(self.rows[at], self.rows[at + 1], strict=True):
            pairs.append(("", upper) if lower in ("", upper) else (upper or pairs[-1][0], lower))
        return pairs[1:]

    def is_header(self, at: int) -> bool:
        """Returns whether the row names the columns, rather than being the first row of data."""
        row, below = self.rows[at], [each for each in self.rows[at + 1 :] if not self._repeats(each, at)]
        if self._known(at) or not below:
            return True
        columns = [[cell for cell in column if cell] for column in zip(*below, strict=True)]
        numeric = [bool(column) and all(_is_number(cell) for cell in column) for column in columns]
        seen = {class_key(cell) for column in columns for cell in set(column) if len(cell) < 100}
        named = (cell and not _is_number(cell) and class_key(cell) not in seen for cell in row)
        if any(is_named and is_numeric for is_named, is_numeric in zip(named, numeric, strict=True)):
            return True
        first = columns[0]
        if len(row) > 2 and row[1:] == first and all(numeric[1:]) and not _is_number(row[0]):
            return True  # A cross-table.
        if not row[0] and all(row[1:]) and len(set(row)) == len(row) and len(set(first)) == len(first) == len(below):
            return len(first) > 1  # An index, as pandas writes it.
        cells = [cell for cell in row if cell]
        if len(cells) > 2 and any(cells == [str(n + low) for n in range(len(cells))] for low in (0, 1)):
            return not seen.issuperset(cells)
        # A survey's items by number count upwards, or stand above words.
        if len(set(numbers := row[1:])) == len(numbers) > 2 and all(map(_DIGITS.fullmatch, numbers)):
            counts_up = all(int(after) == int(before) + 1 for before, after in pairwise(numbers))
            if not seen.issuperset(numbers) and (counts_up or not any(map(_is_number, seen - GAPS))):
                return True
        # Assessors agree within a row, but only a form's questions repeat in a header.
        agreed = {cell for cell, times in Counter(cells).items() if times > 1 and len(cell.split()) < 3}
        if any(names.says(cell, "time", "person") for cell in cells[:3]) or any(cell.endswith("?") for cell in agreed):
            agreed = set()
        like_data = sum(_is_number(cell) or class_key(cell) in seen or cell in agreed for cell in cells)
        # t1 above t2 and t3 is one more id.
        patterns = {re.sub(r"\d+", "0", each) for each in (row[0], *first)}
        like_data += bool(re.search(r"\D\d", row[0])) and len(patterns) == 1
        return 2 * like_data < len(cells)

    def _is_upper(self, at: int) -> bool:
        """Returns whether this row's headings each stand over several of the next row's."""
        upper, lower, body = self.rows[at], self.rows[at + 1], self.rows[at + 2 :]
        pairs = self.levels(at)
        spans = Counter(top for top, _ in pairs if top)
        under = [(position, name) for position, (top, name) in enumerate(pairs) if spans[top] > 1]
        named = [pair for pair in pairs if pair[1]]
        if not under or len(set(named)) < len(named) or len(named) < self.width - 1 or any(map(_is_number, spans)):
            return False
        # Beside the merged cells, a column such as the id has its name in one row only, or the same in both.
        is_stepped = bool(upper[0]) and lower[0] in ("", upper[0]) and all(row[0] for row in body[:5])
        groups = [tuple(name for top, name in pairs if top == each) for each, width in spans.items() if width > 1]
        is_parallel = len(set(groups)) < len(groups)
        if any(row[position] == name for position, name in under for row in body):
            return is_parallel and (is_stepped or not upper[0]) and all(_is_number(name) for _, name in under)
        is_words = not any(_is_number(name) for _, name in under)
        is_sparse = "" in upper[1:] and is_words
        is_recurring = len({name for _, name in under}) < len(under)
        if is_stepped:
            return is_parallel or is_sparse
        return (is_parallel or is_recurring) and is_words and self._is_fresh(at + 1)

    def _is_title(self, at: int) -> bool:
        """Returns whether the row is a comment, or a lone text that no other cell repeats."""
        first = self.rows[at][0]
        is_comment = first.startswith("# ") and self._filled(at) < max(map(self._filled, range(len(self.rows))))
        alone = self._filled(at) == 1 < self.width and not _is_number(first or "x")
        return is_comment or (alone and self.everywhere[max(self.rows[at]).casefold()] == 1)

    def _repeats(self, row: list[str], at: int) -> bool:
        """Returns whether `row` is a copy of the row at `at`, whose cells all differ as a header's do."""
        return row == self.rows[at] and len(set(row)) == len(row) > 1

    def _filled(self, at: int) -> int:
        """Returns how many cells of the row are filled. A title merged across the first row counts once."""
        return len(set(self.rows[at]) - {""}) if at == 0 and self.width > 3 else self.width - self.rows[at].count("")

    def _usual_names(self, at: int) -> int:
        """Returns how many of a row's cells are the usual name of a column, and not also a value."""
        row = self.rows[at]
        copies = self.rows.count(row) if self._repeats(row, at) else 1
        return sum(
            names.says(cell, "item", "assessor", "label", "gold", "candidates", "parent", "text")
            or names.voter_question(cell) is not None
            for cell, number in Counter(row[:200]).items()
            if 0 < len(cell) < 30 and self.everywhere[cell.casefold()] == number * copies and not _is_number(cell)
            if number == 1 or names.says(cell, "label")
            if at == 0 or cell.casefold() != "no"
        )

    def _is_fresh(self, at: int) -> bool:
        """Returns whether a row could name columns: it holds no number and nothing that recurs."""
        cells = Counter(cell.casefold() for cell in self.rows[at] if cell)
        unseen = all(self.everywhere[cell] == number for cell, number in cells.items())
        return unseen and (bool(self._known(at)) or not any(map(_is_number, cells)))


def _is_number(cell: str) -> bool:
    """Returns whether a cell is a number, or a word for a gap such as NA."""
    return bool(NUMBER.fullmatch(cell)) or cell.casefold() in GAPS
