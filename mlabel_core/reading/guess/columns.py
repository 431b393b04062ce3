"""The columns that a reading leaves over: which are features, and which could be answers, assessors or ids."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.features import is_number
from mlabel_core.reading.guess.evidence import MOST_COMPARED, Candidate, agreement, by_role, is_related
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.support.wording import listed

_NEVER_FEATURES = ("time", "bookkeeping", "private", "gold", "derived", "assessor", "candidates")


def name_usual_roles(sample: Sample) -> None:
    """Gives their roles to the columns of gold, times, rounds and questions that stand under usual names."""
    free = [column for column in sample.columns if column not in sample.roles]
    is_open = not (sample.export.tool or sample.stated.is_complete)
    times = [c for c in names.find_all(free, "time") if sample.profile(c).is_time or _counts_seconds(sample, c)]
    rounds = [c for c in names.find_all(free, "round") if 1 < sample.distinct(c) <= max(2, sample.size / 3)]
    asked = [column for column in names.find_all(free, "question") if _names_questions(sample, column)]
    gold = [] if sample.stated.layout == "survey" or sample.export.tool else names.find_all(free, "gold")
    found = by_role(gold=gold, time=times[:1], round=rounds[:is_open], question=asked[:is_open])
    sample.roles |= {column: role for column, role in found.items() if role not in sample.stated.roles.values()}


def _counts_seconds(sample: Sample, column: str) -> bool:
    """Returns whether a column of numbers holds timestamps, and not durations."""
    profile = sample.profile(column)
    return profile.is_numeric and ("stamp" in names.key(column) or min(map(len, profile.seen)) > 8)


def _names_questions(sample: Sample, column: str) -> bool:
    """Returns whether a column says what each row asks of an id. Alone, or as the id's text, it is the item itself."""
    ids = sample.having("item") or [c for c in sample.columns if c != column and names.id_strength(c)]
    ids = [each for each in ids if 2 * sample.distinct(each) >= sample.distinct(column) <= 60]
    return any((sample.variation([column], [each]) or 0) > 0.5 for each in ids if sample.distinct(column) <= 60)


def other_roles(sample: Sample, taken: Collection[str], item: Sequence[str]) -> dict[str, str]:
    """Returns a role for each free column that is not `taken`. `item` is given if an item may have several rows."""
    roles, rows = {}, np.unique(sample.groups(item), return_index=True)[1] if item else None
    for column in sample.free_but(taken):
        cells = sample.whole[column]
        if item and not names.says(column, "text") and (sample.variation([column], item) or 0) > 0.2:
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


def doubt_left_out(candidate: Candidate) -> None:
    """Adds a doubt if a column that the reading leaves out could hold answers or name the assessor."""
    sample, layout, columns = candidate.sample, candidate.layout, candidate.columns[:MOST_COMPARED]
    if sample.having("label") or layout in ("survey", "cross-table"):
        return
    rest = sample.free_but(candidate.used)
    others = [c for c in rest if c in set(sample.possible) and not names.says(c, "derived")][:MOST_COMPARED]
    found = [] if candidate.having("assessor", "paired") else [c for c in sample.people if c in rest]
    if layout == "wide":
        is_named = candidate.evidence["assessor_names"] >= 0.5
        found += [c for c in others if any(_could_join(sample, c, each, is_named) for each in columns)]
        named = [c for c in rest if names.person_strength(c) >= 0.8 and not names.says(c, "assessor")]
        found += [column for column in named if column in others or sample.profile(column).is_numeric]
    if layout in ("wide", "counts", "candidates") or candidate.evidence.get("no_overlap") == 1:
        groups = [group for group in sample.alike(others) if len(group) > 1]
        found += [c for g in groups if is_related(sample, g) or names.person_strength(g[0]) >= 0.4 for c in g]
    if layout == "long" and not candidate.having("assessor"):
        found += [c for c in rest if (sample.variation([c], candidate.item) or 0) > 0.9 and sample.repeats([c]) > 0.5]
    if found := list(dict.fromkeys(found)):
        can_join = layout == "wide" and len(candidate.questions) == 1 and set(found) <= set(others)
        other = {"columns": by_role(label=[*candidate.columns, *found])} if can_join else {}
        candidate.doubt("left-out-columns", f"left out {listed(found)}, which could hold answers or names.", **other)
        candidate.evidence["left_out"] = candidate.evidence.get("assessor_names") != 1 or any(
            map(names.person_strength, found)
        )


def _could_join(sample: Sample, column: str, answer: str, is_named: bool) -> bool:
    """Returns whether a column has an answer column's classes. Beside named people, numbers must also agree."""
    profile = sample.profile(column)
    if not profile.is_like(sample.profile(answer)):
        return False
    is_sparse = profile.has_gaps and agreement(sample, [column, answer]) is None
    return not (profile.is_numeric and is_named) or is_sparse or is_related(sample, [column, answer])


def labelled_columns(table: pd.DataFrame) -> tuple[str | None, list[str]]:
    """Returns, for a table of text cells with a row per example, its column of texts and its likely class columns.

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
