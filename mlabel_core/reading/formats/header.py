"""Finds the header among a grid's first rows."""

import re
from collections import Counter
from itertools import pairwise

import pandas as pd

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS, NUMBER, spelling

# Google Forms heads the first column in the owner's language.
FORM_TIMESTAMPS = (
    "Timestamp", "Zeitstempel", "Horodateur", "Horodatage", "Marca temporal", "Marca de tiempo", "Carimbo de data/hora",
    "Informazioni cronologiche", "Tijdstempel", "Sygnatura czasowa", "Tidsstämpel", "Zaman damgası", "Отметка времени",
    "タイムスタンプ", "타임스탬프", "时间戳记", "時間戳記", "Tidsstempel", "Tidsmerke", "Aikaleima",
    "Časová značka", "Időbélyeg",
    "Позначка часу", "Χρονική σήμανση", "Marcaj de timp", "Cap waktu", "Dấu thời gian", "ประทับเวลา", "طابع زمني",
    "חותמת זמן", "Marca de temps",
)  # fmt: skip

_DIGITS = re.compile(r"\d{1,18}")
_TITLE_ROWS = 30
_SAMPLE_CELLS = 20_000


class Top:
    """The first rows, in which the header is looked for."""

    def __init__(self, grid: pd.DataFrame) -> None:
        sample = grid.iloc[: max(_TITLE_ROWS + 10, min(1000, _SAMPLE_CELLS // grid.shape[1]))]
        self.rows: list[list[str]] = sample.to_numpy(object, na_value="").tolist()
        self.width = grid.shape[1]
        self.everywhere = Counter(cell.casefold() for row in self.rows for cell in row)

    def start(self) -> int:
        start = 0
        while start < min(_TITLE_ROWS, len(self.rows) - 1) and self._is_title(start):
            start += 1
        for later in range(start + 1, min(_TITLE_ROWS, len(self.rows) - 1)):
            narrow = self._filled(start) <= max(2, self._filled(later) // 2)
            wider = narrow and self._filled(later) > self._filled(start) + (not self.rows[start][0])
            named = self._filled(later) >= self._filled(start) and self._known(later) > 2 * self._known(start)
            if (named and self._known(later) > 1) or ((wider or (named and narrow)) and self._is_fresh(later)):
                start = later
        return self._under_figures(start)

    def two_rows(self, start: int) -> int | None:
        """The upper row, where the header at `start` is either half of a header of two rows."""
        return next((at for at in (start, start - 1) if 0 <= at < len(self.rows) - 2 and self._spans(at)), None)

    def levels(self, at: int) -> list[tuple[str, str]]:
        """Each column's upper and lower heading. A merged cell is written only over the first of its columns."""
        pairs: list[tuple[str, str]] = []
        for upper, lower in zip(self.rows[at], self.rows[at + 1], strict=True):
            if upper == lower or not lower:
                pairs.append(("", upper))
            else:
                pairs.append((upper or (pairs[-1][0] if pairs else ""), lower))
        return pairs

    def is_header(self, at: int) -> bool:
        row, below = self.rows[at], [each for each in self.rows[at + 1 :] if not self._repeats(each, at)]
        if self._known(at) or not below:
            return True
        columns = [[cell for cell in column if cell] for column in zip(*below, strict=True)]
        numeric = [bool(column) and all(is_number(cell) for cell in column) for column in columns]
        seen = {spelling(cell) for column in columns for cell in set(column) if len(cell) < 100}
        named = (cell and not is_number(cell) and spelling(cell) not in seen for cell in row)
        if any(is_named and is_numeric for is_named, is_numeric in zip(named, numeric, strict=True)):
            return True
        first = columns[0]
        if len(row) > 2 and row[1:] == first and all(numeric[1:]) and not is_number(row[0]):
            return True  # A cross-table.
        if not row[0] and all(row[1:]) and len(set(row)) == len(row) and len(set(first)) == len(first) == len(below):
            return len(first) > 1  # An index, as pandas writes it.
        cells = [cell for cell in row if cell]
        if len(cells) > 2 and any(cells == [str(n + low) for n in range(len(cells))] for low in (0, 1)):
            return not seen.issuperset(cells)
        numbers = row[1:]
        is_numbered = len(set(numbers)) == len(numbers) > 2 and all(map(_DIGITS.fullmatch, numbers))
        if is_numbered and not seen.issuperset(numbers):
            # A survey's items by number: they count upwards, or stand above words.
            counts_up = all(int(after) == int(before) + 1 for before, after in pairwise(numbers))
            if counts_up or not any(is_number(cell) for cell in seen - GAPS):
                return True
        # Assessors agree within a row, but only a form's questions repeat in a header.
        agreed = {cell for cell, times in Counter(cells).items() if times > 1 and len(cell.split()) < 3}
        if any(names.says(cell, "time", "person") for cell in cells[:3]) or any(cell.endswith("?") for cell in agreed):
            agreed = set()
        like_data = sum(is_number(cell) or spelling(cell) in seen or cell in agreed for cell in cells)
        # t1 above t2 and t3 is one more id.
        like_data += (
            bool(re.search(r"\D\d", row[0])) and len({re.sub(r"\d+", "0", each) for each in (row[0], *first)}) == 1
        )
        return 2 * like_data < len(cells)

    def _under_figures(self, start: int) -> int:
        """The owner of a form's responses may keep counts and percentages above the header."""
        for later in range(start + 1, min(_TITLE_ROWS, len(self.rows) - 1)):
            above = [cell for row in self.rows[start:later] for cell in row[1:] if cell]
            is_form = self.rows[later][0] in FORM_TIMESTAMPS and self.rows[start][0] not in FORM_TIMESTAMPS
            is_figures = any("%" in cell for cell in above) and all(is_number(cell.rstrip("% ")) for cell in above)
            if is_form or (is_figures and self._filled(later) == self.width and self._is_fresh(later)):
                return later
        return start

    def _spans(self, at: int) -> bool:
        """Whether this row's headings each stand over several of the next row's."""
        upper, lower, body = self.rows[at], self.rows[at + 1], self.rows[at + 2 :]
        pairs = self.levels(at)
        spans = Counter(top for top, _ in pairs if top)
        under = [(position, name) for position, (top, name) in enumerate(pairs) if spans[top] > 1]
        named = [pair for pair in pairs if pair[1]]
        if not under or len(set(named)) < len(named) or len(named) < self.width - 1 or any(map(is_number, spans)):
            return False
        # Beside the merged cells, a column such as the id has its name in one row only, or the same in both.
        is_stepped = bool(upper[0]) and lower[0] in ("", upper[0]) and all(row[0] for row in body[:5])
        groups = [tuple(name for top, name in pairs if top == each) for each, width in spans.items() if width > 1]
        is_parallel = len(set(groups)) < len(groups)
        if any(row[position] == name for position, name in under for row in body):
            return is_parallel and (is_stepped or not upper[0]) and all(is_number(name) for _, name in under)
        is_words = not any(is_number(name) for _, name in under)
        is_sparse = "" in upper[1:] and is_words
        is_recurring = len({name for _, name in under}) < len(under)
        if is_stepped:
            return is_parallel or is_sparse
        return (is_parallel or is_recurring) and is_words and self._is_fresh(at + 1)

    def _is_title(self, at: int) -> bool:
        first = self.rows[at][0]
        is_comment = first.startswith("# ") and self._filled(at) < max(map(self._filled, range(len(self.rows))))
        alone = self._filled(at) == 1 < self.width and not is_number(first or "x")
        return is_comment or (alone and self.everywhere[max(self.rows[at]).casefold()] == 1)

    def _repeats(self, row: list[str], at: int) -> bool:
        return row == self.rows[at] and len(set(row)) == len(row) > 1

    def _filled(self, at: int) -> int:
        return len(set(self.rows[at]) - {""}) if at == 0 and self.width > 3 else self.width - self.rows[at].count("")

    def _known(self, at: int) -> int:
        """How many of a row's cells are the usual name of a column, and not also a value."""
        row = self.rows[at]
        copies = self.rows.count(row) if self._repeats(row, at) else 1
        return sum(
            names.says(cell, "item", "assessor", "label", "gold", "candidates", "parent", "text")
            or names.voter_question(cell) is not None
            for cell, number in Counter(row[:200]).items()
            if 0 < len(cell) < 30 and self.everywhere[cell.casefold()] == number * copies and not is_number(cell)
            if number == 1 or names.says(cell, "label")
            if at == 0 or cell.casefold() != "no"
        )

    def _is_fresh(self, at: int) -> bool:
        """Whether a row could name columns: it holds no number and nothing that recurs."""
        cells = Counter(cell.casefold() for cell in self.rows[at] if cell)
        unseen = all(self.everywhere[cell] == number for cell, number in cells.items())
        return unseen and (bool(self._known(at)) or not any(map(is_number, cells)))


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.casefold() in GAPS
