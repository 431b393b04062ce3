"""The evidence from which a table's layout is guessed."""

import re
from collections.abc import Sequence

import pandas as pd

from mlabel_core.memo import cached_property
from mlabel_core.reading import names
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.profile import Profile
from mlabel_core.reading.table import Cells, Table

_NOT_ANSWERS = ("text", "remark", "bookkeeping", "derived", "private", "time", "gold")


class Shape:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self._profiles: dict[str, Profile] = {}
        self._repetition: dict[str, float] = {}

    def profile(self, column: str) -> Profile:
        if column not in self._profiles:
            self._profiles[column] = Profile.of(self.table.frame[column])
        return self._profiles[column]

    def named(self, kind: str) -> list[str]:
        """The columns that have this role already or, failing that, a usual name for it."""
        return self.table.having(kind) or names.find_all(self.table.free, kind)

    def plain(self, column: str) -> Cells:
        cells = self.table.frame[column]
        return cells.map(str, na_action="ignore") if cells.dtype == object else cells

    def repetition(self, column: str) -> float:
        """Rows for each distinct value."""
        if column not in self._repetition:
            cells = self.plain(column)
            self._repetition[column] = cells.count() / max(cells.nunique(), 1)
        return self._repetition[column]

    def varies(self, column: str, within: Sequence[str]) -> bool:
        """Whether rows that agree on `within` often differ on `column`."""
        frame = pd.DataFrame({name: self.plain(name) for name in (*within, column)}).dropna(subset=column)
        return bool((frame.groupby(list(within), observed=True)[column].nunique() > 1).any())

    def unnamed(self, column: str) -> bool:
        heading = self.table.heading(column)
        return heading == "" or bool(re.fullmatch(r"Unnamed: \d+|\.\.\.\d+", column))

    def may_answer(self, column: str) -> bool:
        """Whether nothing in its name says that this column holds something other than votes."""
        if names.is_feature(column):  # X, Y and Z may be people.
            return len(column) == 1 and not self.profile(column).is_numeric
        return not (names.says(column, *_NOT_ANSWERS) or names.is_id(column))

    @cached_property
    def voters(self) -> dict[str, list[str]]:
        """Columns named like `rater_1`, by the question that the rest of their name gives."""
        by_question: dict[str, list[str]] = {}
        for column in self.table.free:
            question = names.voter_question(column)
            if question is not None and not (question and (names.says(question, *_NOT_ANSWERS, "person", "item"))):
                by_question.setdefault(question, []).append(column)
        if all(len(columns) == 1 for columns in by_question.values()):  # rater_1_alice, rater_2_bob
            by_question = {"": [column for columns in by_question.values() for column in columns]}
        stems = {re.sub(r" \d+$", "", names.words(column)) for column in by_question.get("", [])}
        if len(stems) == 1 and not any(names.words(column).endswith(" 1") for column in by_question[""]):
            by_question[""] += [column for column in self.table.free if names.words(column) in stems]  # label, label 2
        return {question: columns for question, columns in by_question.items() if len(columns) > 1}

    @cached_property
    def row_id(self) -> list[str]:
        """The column that names each row of a table with a row per item, if there is one."""
        table = self.table
        if table.having("item"):
            return table.having("item")
        for column in names.find_all(table.free, "item"):
            if (self.profile(column).size and (names.rank(column, "item") or 0) < 4) or self._is_key(column):
                return [column]
        if table.typed and not isinstance(table.frame.index, pd.RangeIndex):
            return []
        first = table.free[:1] if table.free[:1] == table.columns[:1] else []
        for column in [*filter(names.is_id, table.free), *first]:
            if self._is_key(column) and not self._is_answer(column):
                return [column]
        return []

    def _is_key(self, column: str) -> bool:
        profile = self.profile(column)
        is_measured = profile.is_numeric and any("." in text or "," in text for text in profile.seen)
        is_whole = self.table.frame[column].count() >= 0.8 * len(self.table.frame)
        return is_whole and self.repetition(column) < 1.25 and not (is_measured or profile.is_prose)

    def _is_answer(self, column: str) -> bool:
        if names.voter_question(column) is not None or names.is_feature(column) or names.says(column, "label", "text"):
            return True
        if self.unnamed(column) and self.table.has_header:
            return False
        profile, frame = self.profile(column), self.table.frame
        if profile.is_numeric and self.repetition(column) == 1 and len(frame) > 5:
            steps = pd.to_numeric(frame[column], errors="coerce").diff().dropna()
            if (steps > 0).all():
                return False
        others = [self.profile(other) for other in self.table.free[:6] if other != column]
        if profile.is_numeric and len(frame) <= 5 and any(profile.share_in(other) >= 0.5 for other in others):
            return True
        if profile.is_numeric and any(other.is_numeric and other.variety > 0.8 for other in others):
            return not self.table.has_header or self.rate_alike([column, self.table.free[1]])
        return any(
            profile.share_in(other) > 0.7 or (other.share_in(profile) > 0.7 and not other.is_numeric)
            for other in others
        )

    def groups(self, columns: Sequence[str]) -> list[list[str]]:
        """The columns that draw on the same classes, the largest group first."""
        groups: list[tuple[Profile, list[str]]] = []
        for column in sorted(columns, key=lambda column: -self.profile(column).size):
            profile, members = self.profile(column), [column]
            for group in [group for group in groups[:50] if _alike(profile, group[0])]:
                groups.remove(group)
                profile = Profile(profile.seen + group[0].seen, profile.has_gaps)
                members = group[1] + members
            groups.insert(0, (profile, members))
        order = {column: position for position, column in enumerate(columns)}
        ordered = [sorted(members, key=order.__getitem__) for _, members in groups]
        return sorted(ordered, key=lambda members: (-len(members), order[members[0]]))

    def rate_alike(self, columns: Sequence[str]) -> bool:
        """Whether numeric columns rise and fall together on one scale, as ratings do and measurements do not."""
        texts = self.table.frame[list(columns[:20])].iloc[:2000].astype("str")
        values = texts.apply(lambda cells: pd.to_numeric(cells.str.replace(",", "."), errors="coerce"))
        if len(columns) < 2 or len(values) < 5 or (values.abs() > 1e100).any(axis=None):
            return False
        return bool(values.var(axis=1).mean() < 0.6 * values.var().median())


def _alike(one: Profile, other: Profile) -> bool:
    shares = one.share_in(other), other.share_in(one)
    if one.is_numeric and other.is_numeric:
        # Small numbers overlap by chance, so each must cover the other, unless one has had little to say.
        is_slight = any(each.size < 20 and (each.has_gaps or len(each.seen) < 3) for each in (one, other))
        is_narrow = max(len(one.seen), len(other.seen)) <= 7
        return min(shares) >= 0.5 or (max(shares) >= 0.6 and (is_slight or is_narrow))
    return max(shares) >= 0.5 or min(shares) >= 0.25


def group_name(columns: Sequence[str]) -> str:
    """The words that the columns' names share, or else the first of them."""
    first, *others = (names.words(column).split() for column in columns)
    shared = set(first).intersection(*others)
    return " ".join(word for word in first if word in shared) or columns[0]


def offer(table: Table, groups: Sequence[list[str]]) -> None:
    """Records groups of columns as the table's questions."""
    titles = [group_name(columns) for columns in groups]
    if len(set(titles)) < len(titles):
        titles = [columns[0] for columns in groups]
    table.questions = dict(zip(titles, groups, strict=True))
