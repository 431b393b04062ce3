"""From a reading of some tables to each table's whole mapping: other columns, empty cells, rounds and questions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.names import class_key
from mlabel_core.reading.apply.classes import split_ticks
from mlabel_core.reading.cells import NO_TICKS, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import MARKS, Profile
from mlabel_core.reading.guess.columns import other_roles
from mlabel_core.reading.guess.evidence import Candidate, by_role
from mlabel_core.reading.guess.long import rounds_in
from mlabel_core.reading.guess.sample import ROW, TABLE
from mlabel_core.reading.mapping import TableMapping
from mlabel_core.reading.options import ALL_SHEETS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import listed

_OPPOSITES = {"1": "0", "true": "false", "y": "n"}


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

    def add(self, candidate: Candidate, options: ReadOptions) -> None:
        """Adds a mapping for each of the candidate's tables, with the table's own names for the columns."""
        sample, answered = candidate.sample, set(candidate.columns)
        has_rows = candidate.layout in ("long", "per-assessor") or bool(candidate.having("question", "round"))
        roles = other_roles(sample, candidate.used, candidate.item if has_rows else ()) | _derived(candidate)
        roles |= sample.roles | candidate.roles | by_role(item=candidate.item)
        roles = {c: roles[c] for c in sample.columns if c not in answered and roles[c] != "paired"}
        blanks, rounds = self._blanks(candidate, options), [name for _, name in rounds_in(sample.titles)]
        # In gold that is read as votes after all, an item's answers are numbered after the file.
        is_numbered = (
            sample.export.origin.role == "gold" and candidate.layout == "long" and not candidate.having("assessor")
        )
        owners = candidate.owners or (sample.titles if is_numbered else [""] * len(rounds))
        for table, new, owner, round_name in zip(sample.tables, sample.renames, owners, rounds, strict=True):
            own = changed(table.mapping, layout=candidate.layout, columns=roles, answers=tuple(candidate.answers))
            own = own.renamed({new.get(column, column): column for column in table.export.columns})
            own = changed(own, role="votes" if own.answers else "ignore", assessor=owner, round=own.round or round_name)
            self.mappings[table] = changed(own, skip_rows=(*own.skip_rows, *_margins(candidate)), blanks=blanks)
        self.main = self.main or sample.export.default or candidate.main
        if candidate.main:
            self.others.append({"columns": by_role(label=candidate.questions[candidate.main])})
        if candidate.layout == "wide" and candidate.evidence["repeats"]:
            self.others.append({"columns": by_role(content=candidate.item)})
        if len(rounds) > 1 and not (candidate.owners or any(rounds) or sample.export.tool):
            self._tell_tables_apart(candidate, options)
        if has_rows and candidate.item and len(answered) == 1 and not (sample.export.tool or sample.having("time")):
            key = [*candidate.item, *candidate.having("assessor", "question", "round")]
            if sample.repeats(key) > sample.repeats([*key, *answered]) + 0.02 and not _has_ticks(candidate):
                self.others += [{"ticks": "each"}] if options.ticks == "ask" else []
                self.options |= {"repeats": "ticks"} if options.ticks != "ask" and options.repeats == "latest" else {}

    def name_questions(self, known: Sequence[Table]) -> None:
        """Gives one name to a lone question that unlike tables call differently, if its classes are shared."""
        tables = {table: table.mapping for table in known} | {t: own for t, own in self.mappings.items() if own.answers}
        first: dict[str, Profile] = {}
        for table, own in tables.items() if len({tuple(own.questions) for own in tables.values()}) > 1 else ():
            name, profile = own.questions[0], Profile.of(table.export.frame[own.answers[0].column])
            if len(own.questions) == 1 and not own.having("question") and name != table.export.origin.owner:
                alike = (other for other, held in first.items() if not (name and other) or profile.is_like(held))
                first.setdefault(name := self.main if self.main and not name else next(alike, name), profile)
                self._ask(table, name)

    def _ask(self, table: Table, name: str) -> None:
        """Gives this name to a table's lone question, or puts it before each of several."""
        if own := self.mappings.get(table):
            new = {old: f"{name}: {old}" if len(own.questions) > 1 else name for old in own.questions}
            answers = tuple(changed(answer, question=new[answer.question]) for answer in own.answers)
            self.mappings[table] = changed(
                own, answers=answers, blanks={new.get(q, q): b for q, b in own.blanks.items()}
            )

    def _blanks(self, candidate: Candidate, options: ReadOptions) -> dict[str, str]:
        """Returns the class that an empty cell stands for in each question whose only label is a mark such as x."""
        sample, blanks, unsure = candidate.sample, {}, set[str]()
        if options.empty == "no-vote" or candidate.layout in ("counts", "cross-table", "candidates"):
            return {}
        for question, columns in candidate.questions.items():
            key, profiles = "*" if candidate.having("question") else question, list(map(sample.profile, columns))
            labels = sorted({text for profile in profiles for text in profile.seen})
            opposite = next((_OPPOSITES[each] for each in labels if each in _OPPOSITES and len(labels) <= 2), "no")
            is_open = any(each.has_gaps for each in profiles) and not (sample.export.tool or sample.export.origin.typed)
            if options.empty == "no" or (is_open and len(labels) == 1 and labels[0] in MARKS):
                blanks[key] = opposite
                unsure.update(mark for mark in labels if options.empty == "auto" and mark.isalnum() and mark != "x")
            elif is_open and options.ticks == "each" and candidate.layout != "wide" and _has_ticks(candidate, question):
                blanks[key] = NO_TICKS
        if unsure:
            said = (
                f"{sample.name}: the only label is {listed(sorted(unsure))}, so an empty cell may be a no or no vote."
            )
            self.doubts.append(Doubt("empty-cells", said, {"empty": "no-vote"}))
        return blanks

    def _tell_tables_apart(self, candidate: Candidate, options: ReadOptions) -> None:
        """Makes a question of each table where they repeat each other, and doubts unclear sheets."""
        sample, who = candidate.sample, candidate.having("assessor")
        has_rounds = any(table.mapping.round for table in sample.tables)
        is_pooled = options.sheet == ALL_SHEETS or ONE_QUESTION in options.questions or has_rounds
        if is_pooled or (who and sample.distinct(*who) == sample.distinct(*who, TABLE)):
            return
        titles = dict(zip(sample.tables, sample.titles, strict=True))
        key = [*candidate.item, *who] or [ROW if sample.is_aligned else TABLE]
        is_repeated = sample.distinct(*key) < 0.7 * sample.distinct(*key, TABLE) and len(set(sample.titles)) == len(
            titles
        )
        sheets = [table.export.origin.sheet for table in sample.tables if table.export.origin.sheet]
        is_book = len(sheets) > len({table.export.origin.file for table in sample.tables})
        is_asked = any(names.spelled(sample.titles, name) for name in options.questions)
        is_clear = is_asked or (is_repeated and sample.has_own_classes(candidate.columns[0], TABLE))
        for table, title in titles.items() if is_clear or (is_repeated and is_book) else ():
            self._ask(table, title)
        if is_repeated:
            self.others.append({"files": {table.name: {"round": title} for table, title in titles.items()}})
        if is_book and not is_clear:
            said = f"{sample.name}: the sheets {listed(sheets)} may be one set of votes, questions, rounds or copies."
            self.doubts.append(Doubt("several-sheets", said, {"sheet": ALL_SHEETS if is_repeated else sheets[0]}))
            self.others.append({"sheet": sheets[-1]})


def _has_ticks(candidate: Candidate, question: str | None = None) -> bool:
    """Returns whether a cell of the question, or else of the first answer column, names several classes."""
    column = candidate.columns[0] if question is None else candidate.questions[question][0]
    return any(len(each) > 1 for each in split_ticks(list(candidate.sample.profile(column).seen)))


def _derived(candidate: Candidate) -> dict[str, str]:
    """Returns a role for the columns beside a wide table's votes that would give the votes away as features."""
    sample, asked = candidate.sample, list(candidate.questions.values())
    if candidate.layout != "wide" or len(candidate.answers) > 60:
        return {}
    others = [column for column in sample.free_but(candidate.used)[:40] if not names.is_feature(column)]
    return by_role(settled=[column for column in others if any(sample.follows_from(column, own) for own in asked)])


def _margins(candidate: Candidate) -> list[dict[str, str]]:
    """Returns the rows of a cross-table that are no class's, such as totals."""
    side, classes = candidate.having("label"), set(map(class_key, candidate.columns))
    if candidate.layout != "cross-table" or candidate.sample.stated.layout != "auto" or not side:
        return []
    texts = (text_of(cell) or "" for cell in candidate.sample.cells(side[0]))
    return [{side[0]: text} for text in texts if class_key(text) not in classes]
