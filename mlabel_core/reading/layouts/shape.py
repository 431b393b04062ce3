"""A table whose reading is being weighed: its cells, its names, and the roles that are already settled."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import like_names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.columns.structure import FILE, Structure
from mlabel_core.support.memo import cached_property

NOT_ANSWERS = ("text", "remark", "bookkeeping", "derived", "private", "time", "gold")


@dataclass(frozen=True, eq=False)
class Shape:
    """Files with the same columns are weighed as one, and `owners` has the assessor that each would be, by its name.

    Attributes:
        given: the roles that the user or a tool has settled.
        questions: the columns that a tool says answer each question.
        asked: the questions that the user has named.
        decided: the names of which the user has said whether they are assessors.
    """

    name: str
    cells: Structure
    given: Mapping[str, str]
    owners: Mapping[str, str]
    headings: Mapping[str, Hashable] = field(default_factory=dict)
    levels: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    wording: Mapping[str, str] = field(default_factory=dict)
    questions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    asked: tuple[str, ...] = ()
    decided: frozenset[str] = frozenset()
    has_header: bool = True
    typed: bool = False
    tool: str = ""

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.frame.columns.tolist()

    @cached_property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        return [column for column in self.columns if column not in self.given]

    @property
    def size(self) -> int:
        return self.cells.size

    @property
    def has_index(self) -> bool:
        """Whether it is a DataFrame whose index names its rows."""
        return self.typed and not isinstance(self.cells.frame.index, pd.RangeIndex)

    def having(self, role: str) -> list[str]:
        return [column for column in self.columns if self.given.get(column) == role]

    def named(self, kind: str) -> list[str]:
        """The columns that have this role already or, failing that, a usual name for it."""
        return self.having(kind) or (
            self.labels_among(self.free) if kind == "label" else names.find_all(self.free, kind)
        )

    def labels_among(self, columns: Sequence[str]) -> list[str]:
        """Those with a usual name for votes. Beside other classes, a `response` in prose is what was judged."""
        named = names.find_all(columns, "label")
        if len(self.columns) <= 3 or not (prose := [c for c in named[:5] if self._is_text(c)]):
            return named
        others = (c for c in columns if c not in prose and not names.says(c, "item", "assessor") and self.may_answer(c))
        return [c for c in named if c not in prose] if any(map(self.holds_classes, others)) else named

    def _is_text(self, column: str) -> bool:
        return self.profile(column).words >= 4 and not self.holds_classes(column)

    def files_are_questions(self, columns: Sequence[str]) -> bool:
        """Whether each file has classes of its own, or these columns are named more like people than the files are."""
        profiles = self.cells.profiles_by(columns[0], FILE)[:12] if self.holds_classes(columns[0]) else []
        is_apart = any(
            len(a.seen) > 1 < len(b.seen) and a.size >= 5 and not a.share_in(b) for a, b in pairwise(profiles)
        )
        across = like_names([self.heading(column) for column in columns[:20]])
        is_named = across > 1.0 + max(0.0, like_names(list(self.owners.values())[:20]))
        return (is_apart or is_named) and len(self.cells.alike(columns[:20])) == 1

    def values(self, column: str) -> list[str]:
        """Its first few different cells, as they are written."""
        return [text for value in self.cells.coded(column).values[:20].tolist() if (text := text_of(value))]

    def profile(self, column: str) -> Profile:
        return self.cells.profile(column)

    def heading(self, column: str) -> str:
        return str(self.headings.get(column, column)) or column

    def roles(self, **columns: Iterable[str | None]) -> dict[str, str]:
        """The given roles, and these."""
        chosen = {column: role.replace("_", "-") for role, each in columns.items() for column in each if column}
        return {column: role for column, role in {**self.given, **chosen}.items() if column in self.cells.frame}

    def note(self, code: str, message: str) -> Note:
        return Note(code, f"{self.name}: {message}")

    def doubt(self, code: str, message: str, other: str, **options: object) -> Doubt:
        return Doubt(code, f"{self.name}: {message}", options, other)

    def unnamed(self, column: str) -> bool:
        return self.headings.get(column) == "" or bool(re.fullmatch(r"Unnamed: \d+|\.\.\.\d+", column))

    def may_answer(self, column: str) -> bool:
        """Whether nothing in its name says that this column holds something other than votes."""
        if names.is_feature(column):  # X, Y and Z may be people.
            return len(column) == 1 and not self.profile(column).is_numeric
        return not (names.says(column, *NOT_ANSWERS) or names.is_id(column))

    def is_remark(self, column: str) -> bool:
        """A few words here and there, which a small table cannot tell from classes."""
        profile, is_sparse = self.profile(column), self.cells.fill(column) < 0.5
        if profile.is_numeric or profile.is_mark:
            return False
        if names.says(column, "remark"):
            return is_sparse or profile.variety > 0.5
        return is_sparse and profile.words >= 1.5 and not self.cells.holds_ticks(column)

    def holds_classes(self, column: str) -> bool:
        profile = self.profile(column)
        if profile.is_class_like:
            return not self.is_remark(column)
        return not (profile.is_numeric or profile.is_time or profile.is_address) and self.cells.holds_ticks(column)

    def share_classes(self, one: str, other: str) -> bool:
        profiles = self.profile(one), self.profile(other)
        return min(profiles[0].share_in(profiles[1]), profiles[1].share_in(profiles[0])) >= 0.5

    @cached_property
    def voters(self) -> dict[str, list[str]]:
        """Columns named like `rater_1`, by the question that the rest of their name gives."""
        by_question: dict[str, list[str]] = {}
        for column in self.free:
            question = names.voter_question(column)
            if question is not None and not (question and (names.says(question, *NOT_ANSWERS, "person", "item"))):
                by_question.setdefault(question, []).append(column)
        if all(len(columns) == 1 for columns in by_question.values()):  # rater_1_alice, rater_2_bob
            by_question = {"": [column for columns in by_question.values() for column in columns]}
        stems = {re.sub(r" \d+$", "", names.words(column)) for column in by_question.get("", [])}
        # As in label and label 2, the first may have no number.
        if len(stems) == 1 and not any(names.words(column).endswith(" 1") for column in by_question[""]):
            by_question[""] += [
                column for column in self.free if names.words(column) in stems and column not in by_question[""]
            ]
        return {question: columns for question, columns in by_question.items() if len(columns) > 1}

    @cached_property
    def row_id(self) -> list[str]:
        """The column that names each row of a table with a row per item, if there is one."""
        if self.having("item"):
            return self.having("item")
        for column in names.find_all(self.free, "item"):
            if (self.profile(column).size and (names.rank(column, "item") or 0) < 4) or self._is_key(column):
                return [column]
        if self.has_index:
            return []
        first = self.free[:1] if self.free[:1] == self.columns[:1] else []
        for column in [*filter(names.is_id, self.free), *first]:
            if self._is_key(column) and not self._is_answer(column):
                return [column]
        return []

    def _is_key(self, column: str) -> bool:
        profile = self.profile(column)
        if self.cells.fill(column) < 0.8 or profile.is_measured or profile.is_prose:
            return False
        return self.cells.repetition(column, FILE) < 1.25

    def _is_answer(self, column: str) -> bool:
        if names.voter_question(column) is not None or names.is_feature(column) or names.says(column, "label", "text"):
            return True
        if self.unnamed(column) and self.has_header:
            return False
        profile = self.profile(column)
        if profile.is_numeric and self.size > 5 and (np.diff(self.cells.numbers([column])[:, 0]) > 0).mean() > 0.9:
            return False
        others = [self.profile(other) for other in self.free[:6] if other != column]
        if profile.is_numeric and self.size <= 5 and any(profile.share_in(other) >= 0.5 for other in others):
            return True
        if profile.is_numeric and any(other.is_numeric and other.variety > 0.8 for other in others):
            return not self.has_header or self.cells.on_one_scale([column, self.free[1]])
        return any(
            profile.share_in(other) > 0.7 or (other.share_in(profile) > 0.7 and not other.is_numeric)
            for other in others
        )
