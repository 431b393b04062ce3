"""From a reading of some tables to each table's whole mapping: other columns, empty cells, rounds and questions."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.apply.classes import has_ticks
from mlabel_core.reading.cells import NO_TICKS
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import MARKS, Profile
from mlabel_core.reading.features import is_number
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role
from mlabel_core.reading.guess.long import rounds_in
from mlabel_core.reading.guess.sample import ROW, TABLE, Sample
from mlabel_core.reading.mapping import TableMapping
from mlabel_core.reading.options import ALL_SHEETS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import listed

_OPPOSITES = {"1": "0", "true": "false", "y": "n"}
_NEVER_FEATURES = ("time", "bookkeeping", "private", "gold", "derived", "assessor", "candidates")


@dataclass(eq=False)
class Guess:
    """A mapping for each table.

    Attributes:
        main: the question that the names single out.
        options: the reading options that go with these mappings.
        others: the options for further readings, besides those in the doubts.
    """

    mappings: dict[Table, TableMapping] = field(default_factory=dict)
    main: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    others: list[dict[str, Any]] = field(default_factory=list)

    def add(self, reading: Hypothesis, options: ReadOptions) -> None:
        """Adds a mapping for each of the reading's tables, with the table's own names for the columns."""
        sample = reading.sample
        answered = set(reading.columns)
        layout = reading.layout
        has_rows = layout in ("long", "per-assessor") or bool(reading.having("question", "round"))
        roles = other_roles(sample, reading.used, reading.item if has_rows else ()) | by_role(settled=_derived(reading))
        roles |= sample.roles | reading.roles | by_role(item=reading.item)
        roles = {c: roles[c] for c in sample.columns if c not in answered and roles[c] != "paired"}
        blanks, rounds = self._blanks(reading, options), [name for _, name in rounds_in(sample.titles)]
        # In gold that is read as votes after all, an item's answers are numbered after the file.
        is_numbered = sample.export.origin.role == "gold" and layout == "long" and not reading.having("assessor")
        owners = reading.owners or (sample.titles if is_numbered else [""] * len(rounds))
        for (table, new), owner, round_name in zip(sample.renames.items(), owners, rounds, strict=True):
            own = changed(table.mapping, layout=layout, columns=roles, answers=tuple(reading.answers), blanks=blanks)
            own = own.renamed({new.get(column, column): column for column in table.export.columns})
            own = changed(own, role="votes" if own.answers else "ignore", assessor=owner, round=own.round or round_name)
            self.mappings[table] = changed(own, skip_rows=(*own.skip_rows, *reading.skip_rows))
        self.main = self.main or sample.export.default or reading.main
        if reading.main:
            self.others.append({"columns": by_role(label=reading.questions[reading.main])})
        if layout == "wide" and reading.evidence["repeats"]:
            self.others.append({"columns": by_role(content=reading.item)})
        if len(rounds) > 1 and not (reading.owners or any(rounds) or sample.export.tool):
            self._tell_tables_apart(reading, options)
        if has_rows and reading.item and len(answered) == 1 and not (sample.export.tool or sample.having("time")):
            key = [*reading.item, *reading.having("assessor", "question", "round")]
            has_changes = sample.repeats(key) > sample.repeats([*key, *answered]) + 0.02
            if has_changes and not has_ticks(sample.profile(reading.columns[0])):
                self.others += [{"ticks": "each"}] if options.ticks == "ask" else []
                self.options |= {"repeats": "ticks"} if options.ticks != "ask" and options.repeats == "latest" else {}

    def name_questions(self, known: Sequence[Table]) -> None:
        """Gives one name to a lone question that unlike tables call differently, if its classes are shared."""
        tables = {table: table.mapping for table in known} | {t: own for t, own in self.mappings.items() if own.answers}
        first: dict[str, Profile] = {}
        for table, own in tables.items() if len({tuple(own.questions) for own in tables.values()}) > 1 else ():
            name, profile = own.questions[0], Profile.of(table.export.frame[own.answers[0].column])
            if len(own.questions) == 1 and not own.having("question") and name != table.origin.owner:
                alike = (other for other, held in first.items() if not (name and other) or profile.is_like(held))
                name = self.main if self.main and not name else next(alike, name)
                first.setdefault(name, profile)
                self._name_question(table, name)

    def _name_question(self, table: Table, name: str) -> None:
        """Gives this name to a table's lone question, or puts it before each of several."""
        if own := self.mappings.get(table):
            new = {old: f"{name}: {old}" if len(own.questions) > 1 else name for old in own.questions}
            answers = tuple(changed(answer, question=new[answer.question]) for answer in own.answers)
            blanks = {new.get(question, question): label for question, label in own.blanks.items()}
            self.mappings[table] = changed(own, answers=answers, blanks=blanks)

    def _blanks(self, reading: Hypothesis, options: ReadOptions) -> dict[str, str]:
        """Returns a dict from each question whose only label is a sign such as x to the class of an empty cell."""
        sample, blanks, unsure = reading.sample, {}, set[str]()
        if options.empty == "no-vote" or reading.layout in ("counts", "cross-table", "candidates"):
            return {}
        for question, columns in reading.questions.items():
            key, profiles = "*" if reading.having("question") else question, list(map(sample.profile, columns))
            labels = sorted({text for profile in profiles for text in profile.seen})
            is_open = any(each.has_gaps for each in profiles) and not (sample.export.tool or sample.export.origin.typed)
            if options.empty == "no" or (is_open and len(labels) == 1 and labels[0] in MARKS):
                blanks[key] = next((_OPPOSITES[x] for x in labels if x in _OPPOSITES and len(labels) <= 2), "no")
                unsure.update(mark for mark in labels if options.empty == "auto" and mark.isalnum() and mark != "x")
            elif is_open and options.ticks == "each" and reading.layout != "wide" and has_ticks(profiles[0]):
                blanks[key] = NO_TICKS
        if unsure:
            said = f"the only label is {listed(sorted(unsure))}, so an empty cell may be a no or no vote."
            self.doubts.append(sample.doubt("empty-cells", said, empty="no-vote"))
        return blanks

    def _tell_tables_apart(self, reading: Hypothesis, options: ReadOptions) -> None:
        """Makes a question of each table where they repeat each other, and doubts unclear sheets."""
        sample, who = reading.sample, reading.having("assessor")
        has_rounds = any(table.mapping.round for table in sample.tables)
        is_pooled = options.sheet == ALL_SHEETS or ONE_QUESTION in options.questions or has_rounds
        if is_pooled or (who and sample.distinct(*who) == sample.distinct(*who, TABLE)):
            return
        titles = dict(zip(sample.tables, sample.titles, strict=True))
        are_distinct = pd.Index(sample.titles).is_unique
        key = [*reading.item, *who] or [ROW if sample.is_aligned else TABLE]
        is_repeated = are_distinct and sample.distinct(*key) < 0.7 * sample.distinct(*key, TABLE)
        sheets = [table.origin.sheet for table in sample.tables if table.origin.sheet]
        is_book = len(sheets) > len({table.origin.file for table in sample.tables})
        is_asked = any(names.spelled(sample.titles, name) for name in options.questions)
        is_clear = is_asked or (is_repeated and sample.has_own_classes(reading.columns[0], TABLE))
        for table, title in titles.items() if is_clear or (is_repeated and is_book) else ():
            self._name_question(table, title)
        if is_repeated:
            self.others.append({"files": {table.name: {"round": title} for table, title in titles.items()}})
        if is_book and not is_clear:
            said = f"the sheets {listed(sheets)} may be one set of votes, questions, rounds or copies."
            self.doubts.append(sample.doubt("several-sheets", said, sheet=ALL_SHEETS if is_repeated else sheets[0]))
            self.others.append({"sheet": sheets[-1]})


def _derived(reading: Hypothesis) -> list[str]:
    """Returns the columns beside a wide table's votes that follow from the votes, and would give them away."""
    sample, asked = reading.sample, reading.questions.values()
    if reading.layout != "wide" or len(reading.answers) > 60:
        return []
    others = sample.beside(reading.columns, [c for c in sample.free_but(reading.used) if not names.is_feature(c)], 40)
    return [column for column in others if any(sample.follows_from(column, own) for own in asked)]


def other_roles(sample: Sample, taken: Collection[str], item: Sequence[str]) -> dict[str, str]:
    """Returns a dict from each column that has no role and is not `taken` to a kind of feature, "content" or "ignore".

    `item` has the id's columns if an item may have several rows.
    """
    roles, rows = {}, np.unique(sample.groups(item), return_index=True)[1] if item else None
    for column in sample.free_but(taken):
        cells = sample.whole[column]
        if item and not names.says(column, "text") and sample.variation(column, item) > 0.2:
            roles[column] = "ignore"
        elif cells.dtype.kind in "biuf" and names.is_feature(column):
            roles[column] = "number"
        else:
            is_index = column == "column 1" and len(sample.columns) > 1 and sample.counts_rows(column)
            roles[column] = "content" if is_index else feature_kind(column, cells, sample.profile(column, rows))
    return roles


def feature_kind(name: str, cells: "pd.Series[str]", profile: Profile) -> str:
    """Returns "number", "category" or "text" for a column that a classifier may learn from, and otherwise "content"."""
    is_label = names.rank(name, "label") == 0 or names.key(name) == "class" or names.voter_question(name) is not None
    is_id = names.is_id(name) or (names.rank(name, "item") in (0, 1, 2, 3, 5) and not names.says(name, "text"))
    is_kept = (names.says(name, *_NEVER_FEATURES) and not names.is_feature(name)) or name.startswith("Unnamed: ")
    if is_kept or is_label or not profile.size or profile.is_address or profile.is_time or cells.dtype.kind in "mM":
        return "content"
    if cells.dtype.kind in "biuf":
        return "content" if is_id else "number"
    if names.says(name, "remark") and cells.isna().mean() > 0.5:
        return "content"
    if not profile.is_numeric and profile.words >= 3 and (profile.variety > 0.5 or profile.words >= 6):
        return "text"
    if is_id:
        return "content"
    is_coded = any(re.fullmatch(r"0\d+", text) for text in profile.seen)
    if not is_coded and sum(number for text, number in profile.seen.items() if is_number(text)) >= 0.8 * profile.size:
        return "number"
    if names.says(name, "text") or (profile.variety > 0.5 and profile.words >= 2):
        return "text"
    tells_nothing = (profile.variety > 0.9 and profile.size > 5) or (len(profile.seen) == 1 and not profile.has_gaps)
    return "content" if tells_nothing else "category"


def labelled_columns(table: pd.DataFrame) -> tuple[str | None, list[str]]:
    """Returns a pair of names in a table of examples: its column of texts or None, and a list of likely class columns.

    The table has cells of text and a row for each example.

    The class columns come best first: under a usual name, at an end of the table, in words and without gaps.
    """
    profiles = {str(column): Profile.of(cells[cells != ""]) for column, cells in table.items()}
    ends, order = (table.columns[0], table.columns[-1]), {}
    for column, profile in reversed(profiles.items()):
        is_named = names.key(column) in ("label", "labels", "class", "target") or names.says(column, "gold")
        if is_named or 2 <= table[column].nunique() <= len(table) / 2:
            is_measure = profile.is_measured or (profile.is_numeric and len(profile.seen) > 20)
            is_time = names.says(column, "time") or profile.share(re.compile(r"(19|20)\d\d.*")) == 1
            is_patchy = bool((table[column] == "").mean() > 0.1)
            order[column] = (not is_named, is_measure, is_time, column not in ends, profile.is_numeric, is_patchy)
    classes = sorted(order, key=order.__getitem__)
    texts = [column for column in profiles if column not in classes[:1] and not profiles[column].is_numeric]
    return max(texts, key=lambda c: (names.says(c, "text"), profiles[c].words), default=None), classes
