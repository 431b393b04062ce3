"""Which of the items' columns a classifier may learn from, and as what: numbers, categories or text."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import Cells, encode, is_text, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.numbers import decimal_mark, is_number, plain_numbers, to_numbers
from mlabel_core.reading.columns.profile import Profile, spelling
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed

_NEVER_BY_DEFAULT = ("time", "bookkeeping", "private", "gold", "derived", "assessor", "candidates")


class Features:
    """Types the columns of `content`. `roles` are the user's or a tool's, and `files` say where each came from."""

    def __init__(
        self, content: Mapping[str, Cells], roles: Mapping[str, str], files: Mapping[str, str], decimal: str
    ) -> None:
        self._content, self._files, self._decimal = content, files, decimal
        self.notes: list[Note] = []
        self.kinds = {name: roles.get(name) or self._guess(name) for name in content}
        typed = {"number": self._numbers, "category": self._categories, "text": self._text}
        self.columns = {name: typed[kind](name) for name, kind in self.kinds.items() if kind in typed}
        guessed = [name for name in content if name not in roles]
        for kind, said in (("number", "numbers"), ("category", "categories"), ("text", "text")):
            if found := [name for name in guessed if self.kinds[name] == kind]:
                self._note("features", f"Took {counted(len(found), 'column')} of {said} as features: {listed(found)}.")
        if shown := [name for name in guessed if self.kinds[name] == "content"]:
            self._note("not-features", f"Kept {listed(shown)} to show, not to learn from (--column NAME=ROLE).")

    def _guess(self, name: str) -> str:
        cells = self._content[name]
        is_label = (
            names.rank(name, "label") == 0 or names.key(name) == "class" or names.voter_question(name) is not None
        )
        is_id = names.is_id(name) or (names.rank(name, "item") in (0, 1, 2, 3, 5) and not names.says(name, "text"))
        is_index = (name == "column 1" and len(self._content) > 1 and _counts_up(cells)) or name.startswith("Unnamed: ")
        if (names.says(name, *_NEVER_BY_DEFAULT) and not names.is_feature(name)) or is_label or is_index:
            return "content"
        if cells.dtype.kind in "biuf":
            return "content" if is_id or (pd.isna(cells.iloc[:1]).all() and cells.isna().all()) else "number"
        top = text_cells(cells.iloc[:1000]).dropna()
        is_coded = top.str.fullmatch(r"0\d+").any()
        if len(top) > 100 and not (is_id or is_coded) and plain_numbers(top) is not None:
            return "number"
        profile = Profile.of(cells)
        if not profile.size or profile.is_address or profile.is_time or cells.dtype.kind in "mM":
            return "content"
        if names.says(name, "remark") and cells.isna().mean() > 0.5:
            return "content"
        if profile.words >= 3 and (profile.variety > 0.5 or profile.words >= 6) and not profile.is_numeric:
            return "text"
        numbers = sum(number for text, number in profile.seen.items() if is_number(text))
        if is_id:
            return "content"
        if numbers >= 0.8 * profile.size and not is_coded:
            return "number"
        if names.says(name, "text") or (profile.variety > 0.5 and profile.words >= 2):
            return "text"
        tells_nothing = (profile.variety > 0.9 and profile.size > 5) or (
            len(profile.seen) == 1 and not profile.has_gaps
        )
        return "content" if tells_nothing else "category"

    @cached_property
    def _shared_mark(self) -> str:
        return decimal_mark(
            self._content[n] for n, kind in self.kinds.items() if kind == "number" and is_text(self._content[n])
        )

    def _numbers(self, name: str) -> Cells:
        cells, where = self._content[name], f'{self._files[name]}, column "{name}"'
        decimal = self._decimal
        if decimal == "auto" and is_text(cells) and _may_be_grouped(cells) and decimal_mark([cells]) == "auto":
            decimal = self._shared_mark
        values = to_numbers(cells, decimal, where)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            if (infinite := np.isinf(values)).any():
                raise InputError(
                    f'{where}: the feature is infinite for item "{cells.index[infinite][0]}". Put a finite number '
                    "there, or leave the cell empty."
                )
            if len(strays := cells[~is_finite].dropna()):
                shown = listed(strays.unique().tolist(), most=3)
                self._note(
                    "feature-gaps", f"{where}: took {counted(len(strays), 'cell')} with no number as a gap: {shown}."
                )
        return cells if cells.dtype == np.float64 else pd.Series(values, cells.index, copy=False)

    def _text(self, name: str) -> Cells:
        texts = text_cells(self._content[name])
        return texts if texts.str.isascii().all() else texts.str.normalize("NFC").str.replace("\xa0", " ")

    def _categories(self, name: str) -> Cells:
        cells = self._content[name]
        coded = encode(cells)
        if is_text(coded.values):
            times = np.bincount(coded.codes + 1, minlength=len(coded.values) + 1)[1:].tolist()
            commonest = {spelling(text): text for _, text in sorted(zip(times, coded.values, strict=True))}
            coded = coded.mapped(pd.Index([commonest[spelling(text)] or None for text in coded.values], dtype="str"))
        return pd.Series(coded.values.array.take(coded.codes, allow_fill=True), cells.index).astype("category")

    def _note(self, code: str, message: str) -> None:
        self.notes.append(Note(code, message))


def _may_be_grouped(cells: Cells) -> bool:
    """Whether the cells are like 1.234 or 1,234, so that only other columns can tell the decimal mark."""
    top = cells.iloc[:1000].dropna().tolist()
    return all(re.fullmatch(r"-?\d{1,3}(?:[.,]\d{3})?", cell) for cell in top) and any(len(cell) > 4 for cell in top)


def _counts_up(cells: Cells) -> bool:
    return bool((pd.to_numeric(cells.iloc[:100], errors="coerce").diff().iloc[1:] == 1).all())
