"""Signs that votes were misread. A doubt has the options for the other reading, where one is known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mlabel_core.data.dataset import Dataset, Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.computed import MOST_ASSESSORS
from mlabel_core.reading.columns.names import words
from mlabel_core.reading.columns.profile import GAPS, NUMBER
from mlabel_core.reading.doubts.chance import is_at_chance
from mlabel_core.reading.layouts.plan import Plan, Rival
from mlabel_core.reading.layouts.verdicts import sift
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.votes.repeats import Repeats
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, listed, shortened

_FIGURE = re.compile(r"[-+]?\d*[.,]\d+ ?%?|\d+ ?%")
_COEFFICIENT = re.compile(r"\b(kappa|κ|krippendorff|fleiss|icc|ac 1)\b")
_MOST_CLASSES, _MOST_COMPARED, _MOST_ITEMS = 200, 60, 2_000
_FEWEST_VOTES = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """A reading's result. `table_titles` name the tables, if they repeat each other's items and assessors."""

    file: str
    questions: Mapping[str, Dataset]
    repeats: Mapping[str, Repeats]
    plans: Sequence[Plan]
    table_titles: Sequence[str]
    options: ReadOptions
    has_second_round: bool = False

    @property
    def first(self) -> Dataset:
        return next(iter(self.questions.values()))

    @property
    def rivals(self) -> list[Rival]:
        return [rival for plan in self.plans for rival in plan.rivals]

    @property
    def is_guessed(self) -> bool:
        return any(plan.guessed for plan in self.plans)

    def doubt(self, code: str, reason: str) -> Doubt:
        """One that offers the likeliest other reading of the tables."""
        reason = f"{self.file}: {reason}"
        if self.rivals:
            return self.rivals[0].doubt(code, reason)
        return Doubt(code, f"{reason} Check the role of each column (--column NAME=ROLE).")


def check(evidence: Evidence) -> list[Doubt]:
    checks = (_many_repeats, _only_one, _no_overlap, _at_chance, _settled_answers, _other_classes, _figures)
    return [doubt for each in (*checks, _results, _figure_as_id) for doubt in each(evidence)]


def _many_repeats(evidence: Evidence) -> Iterator[Doubt]:
    """A few changed answers are routine, and so is a later file of corrections or a second copy of a file."""
    worst = max(evidence.repeats.values(), key=lambda each: each.changed + each.within)
    dropped = worst.exact + worst.changed
    said = f"left out {dropped:,} of {counted(worst.answers, 'vote')}, which repeat an item and an assessor."
    if evidence.table_titles and worst.changed >= max(3, 0.1 * dropped):
        said = f"{evidence.file}: {said} Each file may answer a question of its own."
        yield Doubt("many-repeats", said, {"question": list(evidence.table_titles)}, "Read a question from each file")
    elif worst.within >= max(5, (0.35 if evidence.first.source else 0.15) * worst.answers) and worst.changed > 1:
        if evidence.rivals:
            yield evidence.doubt("many-repeats", said)
        else:
            said += " They may be repeated ratings, or the item's id may take another column too."
            yield Doubt("many-repeats", f"{evidence.file}: {said}", {"repeats": "all"}, "Count every vote")


def _figure_as_id(evidence: Evidence) -> Iterator[Doubt]:
    """A number such as a length tells nearly all items apart, and two that share it look like changed answers."""
    if evidence.first.source or not any(each.changed and each.within for each in evidence.repeats.values()):
        return
    ids = [column for plan in evidence.plans for column in plan.having("item")]
    unnamed = [column for column in ids if not names.says(column, "item") and column not in evidence.options.columns]
    if unnamed and all(NUMBER.fullmatch(str(item)) for item in evidence.first.items[:_MOST_ITEMS]):
        said = f'took "{unnamed[0]}" as the item, but some of its numbers repeat with other answers.'
        said += " If it is not the id, say which columns are (--column NAME=item), or leave it out."
        yield Doubt("figure-as-id", f"{evidence.file}: {said}", {"columns": {unnamed[0]: "ignore"}}, "Leave it out")


def _only_one(evidence: Evidence) -> Iterator[Doubt]:
    datasets, first = evidence.questions.values(), evidence.first
    if len(first.items) == 1:
        yield evidence.doubt("one-item", f'there is only one item, "{shortened(str(first.items[0]), 60)}".')
    elif all(len(data.classes) == 1 for data in datasets):
        said = f'every vote is for "{shortened(str(first.classes[0]), 60)}".'
        people = 0 if first.assessors is None else len(first.assessors)
        if len(first.votes) < people * len(first.items) and evidence.options.empty == "auto" and not first.source:
            said = f'{evidence.file}: {said} An empty cell may mean "no".'
            yield Doubt("one-class", said, {"empty": "no"}, 'An empty cell means "no"')
        else:
            yield evidence.doubt("one-class", said)
    elif not (first.source or first.has_gold) and all(
        data.assessors is not None and len(data.assessors) == 1 for data in datasets
    ):
        assert first.assessors is not None
        said = f'there is only one assessor, "{shortened(str(first.assessors[0]), 60)}".'
        if evidence.rivals:
            yield evidence.doubt("one-assessor", said)
        else:
            remedy = "Add the others' files, or say which columns hold their votes (--column NAME=label)."
            yield Doubt("one-assessor", f"{evidence.file}: {said} {remedy}")


def _no_overlap(evidence: Evidence) -> Iterator[Doubt]:
    """Where the ids were a guess, or are in several files, they may not name the same things."""
    first = evidence.first
    is_unsure = evidence.is_guessed or first.layout == "per-assessor"
    is_unsure &= first.assessors is not None and len(first.assessors) > 1 and len(first.votes) >= _FEWEST_VOTES
    if is_unsure and all(data.votes_per_item.max() <= 1 for data in evidence.questions.values()):
        yield evidence.doubt("no-overlap", "no item has two votes, so the ids may not name the items.")


def _at_chance(evidence: Evidence) -> Iterator[Doubt]:
    if evidence.rivals or (evidence.is_guessed and evidence.first.assessors is not None):
        found = [is_at_chance(data) for data in list(evidence.questions.values())[:20]]
        if 2 * found.count(True) > len(found) - found.count(None):
            yield evidence.doubt("chance-agreement", "as it was read, the assessors agree no more than by chance.")


def _settled_answers(evidence: Evidence) -> Iterator[Doubt]:
    """Where assessors are named in cells. Among columns and files, the plan has looked for these."""
    first = evidence.first
    if first.layout not in ("long", "survey") or first.assessors is None or len(first.assessors) > MOST_ASSESSORS:
        return
    people = first.assessors
    alike = [
        data for data in evidence.questions.values() if data.assessors is not None and data.assessors.equals(people)
    ]
    for verdict in sift(list(map(str, people)), lambda: np.vstack([*map(_matrix, alike[:20])]), in_order=False):
        # On a scale, whoever is neither strict nor lenient always sides with somebody.
        is_scale = len(first.classes) > 2 and all(NUMBER.fullmatch(str(name)) for name in first.classes)
        # The next votes are meant to go where the others disagree.
        is_explained = is_scale or evidence.has_second_round
        if verdict.name not in first.models and (names.verdict_word(verdict.name) or not is_explained):
            yield verdict.counted().doubt(evidence.file, {"without": [verdict.name]})


def _matrix(data: Dataset) -> Ints:
    """Shape (first items, assessors), with -1 for no vote."""
    votes = data.votes.where(data.votes.item < _MOST_ITEMS)
    assert data.assessors is not None
    matrix = np.full((min(len(data.items), _MOST_ITEMS), len(data.assessors)), -1)
    matrix[votes.item, votes.assessor] = votes.choice
    return matrix


def _other_classes(evidence: Evidence) -> Iterator[Doubt]:
    for name, data in evidence.questions.items():
        if data.assessors is None or data.source or data.votes.class_sets or len(data.classes) > _MOST_CLASSES:
            continue
        if not 1 < len(data.assessors) <= _MOST_COMPARED:
            continue
        used = _classes_used(data)
        shared = (used * (used.sum(axis=0) > used)).sum(axis=1) / used.sum(axis=1)
        is_varied = (used.sum(axis=1) >= np.maximum(_FEWEST_VOTES, 3 * (used > 0).sum(axis=1))) & (
            (used > 0).sum(axis=1) > 1
        )
        if len(apart := np.flatnonzero((shared < 0.25) & is_varied)):
            person = str(data.assessors[apart[-1]])
            own = listed(data.classes[np.argsort(-used[apart[-1]])[:2]].tolist())
            where = f' for "{name}"' if len(evidence.questions) > 1 else ""
            said = (
                f'{evidence.file}: "{person}" uses classes{where} that no other assessor does, such as {own}. It may '
                "be no assessor, or have other names for the same classes (--rename OLD=NEW)."
            )
            yield Doubt("other-classes", said, {"without": [person]}, f'Leave out "{person}"')
            return


def _classes_used(data: Dataset) -> Floats:
    """Shape (assessors, classes)."""
    assert data.assessors is not None and data.votes.assessor is not None
    shape = len(data.assessors), len(data.classes)
    cells = data.votes.assessor.astype(np.int64) * shape[1] + data.votes.choice
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def _figures(evidence: Evidence) -> Iterator[Doubt]:
    """A percentage, a total or a remark that has a vote or two among classes of another form."""
    strays: list[str] = []
    for data in evidence.questions.values():
        if len(data.classes) <= _MOST_CLASSES and data.layout not in ("counts", "cross-table") and not data.source:
            strays += _strays(data)
    if strays := list(dict.fromkeys(strays)):
        said = f"{evidence.file}: {listed(strays)} {'is' if len(strays) == 1 else 'are'} unlike the other classes, and"
        said += " may be from a row of figures or instructions."
        yield Doubt("odd-classes", said, {"no_vote": strays}, "Take as no vote")


def _results(evidence: Evidence) -> Iterator[Doubt]:
    """A row of votes has no coefficient of its own, but a row of results does."""
    for name, cells in evidence.first.content.items():
        if _COEFFICIENT.search(words(str(name))) and cells.notna().all() and 2 * cells.nunique() > len(cells):
            said = f'every row has its own "{name}", as in a table of results. Give the file of the votes themselves.'
            yield Doubt("results", f"{evidence.file}: {said}")
            return


def _strays(data: Dataset) -> list[str]:
    texts = [str(name) for name in data.classes]
    forms = [_form(text) for text in texts]
    if len(set(forms)) == 1 and forms[0] != "whole":
        return []
    times = np.bincount(data.votes.choice, minlength=len(texts))[: len(texts)]
    usual = {
        form
        for form in forms
        if sum(n for n, own in zip(times, forms, strict=True) if own == form) > 0.25 * times.sum()
    }
    common = [float(text) for text, form, n in zip(texts, forms, times, strict=True) if form == "whole" and n > 2]
    common += sorted(float(text) for text, form in zip(texts, forms, strict=True) if form == "whole")[:-3]
    top = max(common, default=np.inf) if len(common) <= 7 and times.sum() >= 8 * len(common) else np.inf

    def is_stray(text: str, form: str) -> bool:
        if form == "whole" and form in usual:
            return float(text) > 2 * top + 3
        is_half = "whole" in usual and text.endswith(".5") and float(text) < top
        is_word = form == "word" and "whole" not in usual
        return (
            form not in usual and form != "gap" and not (is_half or is_word or (form == "whole" and "figure" in usual))
        )

    return [text for text, form, n in zip(texts, forms, times, strict=True) if 0 < n <= 3 and is_stray(text, form)]


def _form(text: str) -> str:
    if text.casefold() in GAPS:
        return "gap"
    if _FIGURE.fullmatch(text):
        return "figure"
    return "whole" if NUMBER.fullmatch(text) and "," not in text else "sentence" if len(text.split()) > 6 else "word"
