"""The columns that a reading leaves over: which are features, and which could be answers, assessors or ids."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import GAPS, Profile
from mlabel_core.reading.features import is_number
from mlabel_core.reading.guess.evidence import RELATED, Candidate, agreement
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.support.wording import listed

_NEVER_FEATURES = ("time", "bookkeeping", "private", "gold", "derived", "assessor", "candidates")
_NEVER_ANSWERS = ("time", "private", "gold", "total", "text", "count")
_MOST_COMPARED = 24


def possible_answers(sample: Sample) -> list[str]:
    """Returns the free columns that hold classes under a name that does not say that they are something else."""

    def is_other(column: str) -> bool:
        is_id = names.is_id(column) or names.rank(column, "item") in (0, 1, 2, 3, 5)
        is_kept = names.rank(column, "bookkeeping") == 0 or names.says(column, "remark", *_NEVER_ANSWERS)
        is_kept |= names.rank(column, "assessor") == 0 and names.voter_question(column) is None
        return is_id or is_kept or names.is_feature(column) or bool(names.verdict_word(column))

    def holds_answers(column: str) -> bool:
        profile = sample.profile(column)
        is_id = profile.size == sample.size > 2 and profile.variety == 1 and column == sample.columns[0]
        return sample.holds_classes(column) and not is_id

    named = set(sample.named("label"))
    return [c for c in sample.free if (not is_other(c) or c in named or names.is_model(c)) and holds_answers(c)]


def other_roles(sample: Sample, taken: Sequence[str], item: Sequence[str], *, has_rows: bool) -> dict[str, str]:
    """Returns a role for each free column that is not `taken`. With `has_rows`, an item may have several rows."""
    used, roles = set(taken), {}
    rows = np.unique(sample.groups(item), return_index=True)[1] if has_rows and item else None
    for column in (column for column in sample.free if column not in used):
        if rows is not None and not names.says(column, "text") and (sample.variation([column], item) or 0) > 0.2:
            roles[column] = "ignore"
        elif sample.whole[column].dtype.kind in "biuf" and names.is_feature(column):
            roles[column] = "number"
        else:
            is_index = column == "column 1" and len(sample.columns) > 1 and sample.counts_rows(column)
            roles[column] = (
                "content" if is_index else feature_kind(column, sample.whole[column], sample.profile(column, rows))
            )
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


def left_out(sample: Sample, candidate: Candidate, possible: Sequence[str]) -> Iterator[Doubt]:
    """Yields a doubt if a column that the reading leaves out could hold answers or name the assessor."""
    if sample.having("label") or candidate.layout in ("survey", "cross-table"):
        return
    columns, used = candidate.columns, {*candidate.columns, *candidate.roles}
    others = [column for column in possible if column not in used and not names.says(column, "derived")][
        :_MOST_COMPARED
    ]
    people = [c for c in sample.named("assessor") if c not in used and sample.distinct(c) > 1]
    found = (
        []
        if candidate.having("assessor")
        else [
            c
            for c in people
            if names.rank(c, "assessor") in (0, 1) or (not candidate.answers[0].assessor and not candidate.owners)
        ]
    )
    if candidate.layout == "wide":
        is_named = candidate.evidence["assessor_names"] >= 0.5
        found += [c for c in others if any(_could_join(sample, c, each, is_named) for each in columns[:_MOST_COMPARED])]
        found += [
            c
            for c in sample.free
            if c not in used and names.person_strength(c) == 1 and (c in possible or sample.profile(c).is_numeric)
        ]
    if candidate.layout in ("wide", "counts", "candidates") or candidate.evidence.get("no_overlap") == 1:
        groups = [group for group in sample.alike(others) if len(group) > 1]
        found += [
            c
            for group in groups
            if (agreement(sample, group) or 0) > RELATED or names.person_strength(group[0]) >= 0.4
            for c in group
        ]
    if candidate.layout == "long" and not candidate.having("assessor"):
        found += [
            c
            for c in sample.free
            if c not in used
            and (sample.variation([c], candidate.having("item")) or 0) > 0.9
            and sample.distinct(c) < sample.size / 2
        ]
    if found := list(dict.fromkeys(found)):
        said = f"{sample.name}: left out {listed(found)}, which could hold answers or name the assessors."
        can_join = candidate.layout == "wide" and not candidate.answers[0].question and set(found) <= set(possible)
        yield Doubt(
            "left-out-columns", said, {"columns": dict.fromkeys([*columns, *found], "label")} if can_join else {}
        )


def _could_join(sample: Sample, column: str, answer: str, is_named: bool) -> bool:
    """Returns whether a column has an answer column's classes. Beside named people, numbers must also agree."""
    profile = sample.profile(column)
    if not profile.is_like(sample.profile(answer)):
        return False
    alpha = agreement(sample, [column, answer])
    return (
        not (profile.is_numeric and is_named)
        or (alpha is not None and alpha > RELATED)
        or (profile.has_gaps and alpha is None)
    )


def labelled_columns(table: pd.DataFrame) -> tuple[str | None, list[str]]:
    """Returns, for a table of text cells with a row per example, its column of texts and its likely class columns.

    The class columns come best first: under a usual name, at an end of the table, in words and without gaps.
    """
    profiles = {
        str(column): Profile.of(
            table[column].where(~table[column].str.casefold().isin(GAPS - {"none", "unknown"} | {""}))
        )
        for column in table
    }
    ends, order = (table.columns[0], table.columns[-1]), {}
    for column, profile in reversed(profiles.items()):
        is_named = names.key(column) in ("label", "labels", "class", "target") or names.says(column, "gold")
        if is_named or 2 <= table[column].nunique() <= len(table) / 2:
            is_measure = profile.is_measured or (profile.is_numeric and len(profile.seen) > 20)
            is_time = names.says(column, "time") or profile.share(re.compile(r"(19|20)\d\d.*")) == 1
            order[column] = (
                not is_named,
                is_measure,
                is_time,
                column not in ends,
                profile.is_numeric,
                profile.has_gaps,
            )
    classes = sorted(order, key=order.__getitem__)
    texts = [column for column in profiles if column not in classes[:1] and not profiles[column].is_numeric]
    return max(texts, key=lambda c: (names.says(c, "text"), profiles[c].words), default=None), classes
