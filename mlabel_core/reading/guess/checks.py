"""What a reading leaves unexplained, in its columns or its votes.

Each doubt has the options for another reading, if one is known.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Doubt
from mlabel_core.data.tally import largest
from mlabel_core.reading.apply import Applied
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import NUMBER, is_gap
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role
from mlabel_core.reading.guess.sample import MOST_COMPARED, RELATED, Sample
from mlabel_core.reading.table import Table, title_of
from mlabel_core.support.wording import counted, listed

_FIGURE = re.compile(r"[-+]?\d*[.,]\d+ ?%?|\d+ ?%")
_COEFFICIENT = re.compile(r"\b(kappa|κ|krippendorff|fleiss|icc|ac 1)\b")
_MOST_CLASSES, _MOST_ASSESSORS, _FEWEST_VOTES = 200, 60, 8


def doubt_left_out(reading: Hypothesis) -> None:
    """Adds a doubt to a reading if a column that the reading leaves out could hold answers or name the assessor."""
    sample = reading.sample
    layout = reading.layout
    if sample.having("label") or layout in ("survey", "cross-table"):
        return
    rest = sample.free_but(reading.used)
    possible = set(sample.class_columns)
    others = [column for column in rest if column in possible and not names.says(column, "derived")]
    near = sample.beside(reading.columns, others, MOST_COMPARED)
    found = [] if reading.having("assessor", "paired") else [c for c in sample.assessor_columns if c in rest]
    if layout == "wide":
        is_named = reading.evidence["assessor_names"] >= 0.5
        columns = reading.columns[:MOST_COMPARED]
        # Numbers are slow to compare, and a table may have thousands of them as features.
        tried = [column for column in others if column in near or not sample.profile(column).is_numeric]
        found += [column for column in tried if any(_could_join(sample, column, c, is_named) for c in columns)]
        named = [c for c in rest if names.person_strength(c) >= 0.8 and not names.says(c, "assessor")]
        found += [column for column in named if column in others or sample.profile(column).is_numeric]
    if layout in ("wide", "counts", "candidates") or reading.evidence.get("no_overlap") == 1:
        groups = [group for group in sample.alike(near) if len(group) > 1]
        found += [c for g in groups if sample.is_related(g) or names.person_strength(g[0]) >= 0.4 for c in g]
    if layout == "long" and not reading.having("assessor"):
        found += [c for c in rest if sample.variation(c, reading.item) > 0.9 and sample.repeats([c]) > 0.5]
    if found := list(dict.fromkeys(found)):
        can_join = layout == "wide" and len(reading.questions) == 1 and set(found) <= set(others)
        other = by_role(label=[*reading.columns, *found] if can_join else [])
        said = f"left out {listed(found)}, which could hold answers or names."
        reading.doubt("left-out-columns", said, columns=other)
        is_sure = reading.evidence.get("assessor_names") == 1 and not any(map(names.person_strength, found))
        reading.evidence["left_out"] = not is_sure


def _could_join(sample: Sample, column: str, answer: str, is_named: bool) -> bool:
    """Returns whether a column could be one more column of answers, since it has the classes of the column `answer`.

    If the answer columns are named after people, a column of numbers must also agree with `answer`.
    """
    profile = sample.profile(column)
    is_alike = sample.is_like_any(column, [answer])
    if not (is_alike and profile.is_numeric and is_named):
        return is_alike
    return profile.has_gaps if (alpha := sample.alpha([column, answer])) is None else alpha > RELATED


def check(applied: Applied, tables: Sequence[Table]) -> Iterator[Doubt]:
    """Yields a `Doubt` for each sign in the resulting Datasets that the tables were misread, such as odd classes."""
    file, first = title_of(tables), applied.reading.first
    yield from _repeats(applied, tables, file)
    if first.origin.tool or first.origin.layout in ("counts", "cross-table", "candidates"):
        return
    datasets = [data for data in applied.reading.questions.values() if len(data.classes) <= _MOST_CLASSES]
    if strays := list(dict.fromkeys(name for data in datasets for name in _strays(data))):
        said = f"{file}: the classes {listed(strays)} are unlike the others, and may be figures or remarks."
        yield Doubt("odd-classes", said, {"no_vote": strays})
    yield from [doubt for data in datasets for doubt in _other_classes(data, file)][:1]
    people = _busiest(first)
    settled = [name for name in people if names.mentions_verdict(name) or names.says(name, "gold")]
    settled = settled or (_never_alone(datasets, people) if first.origin.layout == "per-assessor" else [])
    if 0 < len(settled) < len(people):
        said = f"{file}: {listed(settled)} may have been made from the others' votes."
        yield Doubt("settled-answer", said, {"without": settled})
    for name in first.content.columns:
        if _COEFFICIENT.search(names.words(str(name))) and 2 * first.content[name].nunique() > len(first.items):
            said = f'{file}: every row has its own "{name}", as in a table of results and not of votes.'
            yield Doubt("results", said)


def _busiest(data: Dataset) -> list[str]:
    """Returns a list of the names of the assessors with the most votes.

    A consensus that was taken for an assessor would be among them.
    """
    if data.assessors is None or data.votes.assessor is None:
        return []
    votes = np.bincount(data.votes.assessor)
    return list(map(str, data.assessors[largest(np.arange(len(votes)), votes, _MOST_ASSESSORS)]))


def _repeats(applied: Applied, tables: Sequence[Table], file: str) -> Iterator[Doubt]:
    """Yields a doubt if many answers were left out, or a few that a left-out column might have told apart.

    A few changed answers are routine, and so is a later file of corrections or a second copy of a file.
    """
    worst = max(applied.repeats, key=lambda each: each.changed + each.within)
    dropped, first = worst.exact + worst.changed, applied.reading.first
    total = dropped + max(len(data.votes) for data in applied.reading.questions.values())
    said = f"{file}: left out {dropped:,} of {counted(total, 'vote')}, which repeat an item and an assessor."
    if first.origin.tool:
        most = max(5, 0.35 * total)
    elif first.origin.layout == "long":
        is_unexplained = tables[0].having("ignore") and not tables[0].having("time")
        most = max(3, 0.02 * total) if is_unexplained else max(5, 0.15 * total)
    else:
        most = 1
    if worst.within >= most and (worst.changed or (worst.within > 0.3 * total and first.origin.layout != "long")):
        other = {"layout": "long"} if first.origin.layout == "survey" else {"repeats": "all"}
        yield Doubt("many-repeats", f"{said} They may be repeated ratings, or the id may lack a column.", other)
    elif dropped - worst.within > 0.4 * total and worst.changed >= max(3, 0.1 * dropped):
        titles = [table.origin.owner for table in tables]
        yield Doubt("many-repeats", f"{said} Each file may be a question or a round of its own.", {"question": titles})
    if applied.incomplete > 0.02 * total and not first.origin.tool:
        said = f"{file}: left out {counted(applied.incomplete, 'answer')} with no item or no assessor."
        yield Doubt("incomplete-rows", said)


def _other_classes(data: Dataset, file: str) -> Iterator[Doubt]:
    """Yields a doubt about an assessor whose classes nobody else uses, with the renaming that the votes suggest."""
    votes, people, size = data.single_votes, data.assessors, len(data.classes)
    if people is None or votes.assessor is None or not 1 < len(people) <= _MOST_ASSESSORS:
        return
    used = np.bincount(votes.assessor * size + votes.choice, minlength=len(people) * size).reshape(-1, size)
    shared = (used * (used.sum(axis=0) > used)).sum(axis=1) / np.maximum(used.sum(axis=1), 1)
    kinds = (used > 0).sum(axis=1)
    apart = np.flatnonzero((shared < 0.25) & (used.sum(axis=1) >= np.maximum(_FEWEST_VOTES, 3 * kinds)) & (kinds > 1))
    if not len(apart) or (kinds[apart[-1]] > 7 and all(NUMBER.fullmatch(str(name)) for name in data.classes)):
        return
    person = str(people[apart[-1]])
    table = pd.DataFrame({"item": votes.item, "label": data.classes.astype("str")[votes.choice]})
    own = votes.assessor == apart[-1]
    pairs = table[own].merge(table[~own], on="item", suffixes=("", "_others"))
    rename = {str(name): str(each.mode()[0]) for name, each in pairs.groupby("label")["label_others"]}
    example = listed(table["label"][own].unique()[:2].tolist())
    said = f'{file}: "{person}" uses classes that no other assessor does, such as {example}.'
    if len(set(rename.values())) == len(rename) > 1:
        yield Doubt("other-classes", f"{said} They may be other names for the same classes.", {"rename": rename})
    else:
        yield Doubt("other-classes", f"{said} It may be no assessor.", {"without": [person]})


def _never_alone(datasets: Sequence[Dataset], people: Sequence[str]) -> list[str]:
    """Returns a list of the name of the one assessor, if any, whose votes look like a consensus of the others'.

    That assessor sides with somebody on nearly every item and has no person's name.
    """
    alone = Counter(dict.fromkeys(people, 0))
    for data in datasets:
        first = data.votes.where(np.arange(min(len(data.votes), 20_000)))
        votes = pd.DataFrame({"item": first.item, "choice": first.choice, "who": first.assessor})
        is_alone = ~votes.duplicated(["item", "choice"], keep=False) & (data.votes_per_item[votes["item"]] > 2)
        alone.update([] if data.assessors is None else data.assessors[votes["who"][is_alone]])
    never = [name for name in people if alone[name] <= 0.02 * alone.total() and names.person_strength(name) < 0.5]
    return never if len(never) == 1 and alone.total() >= 2 else []


def _strays(data: Dataset) -> list[str]:
    """Returns the classes, such as a percentage, that have a vote or two among classes of another form."""
    texts = [str(name) for name in data.classes]
    forms = np.array([_form(text) for text in texts])
    times = np.bincount(data.votes.choice, minlength=len(texts))[: len(texts)]
    usual = {form for form in forms if times[forms == form].sum() > 0.25 * times.sum()}
    if "whole" not in usual:
        usual |= {"whole"} if "figure" in usual else {"word", "whole"}
    elif all(text.endswith(".5") for text in np.compress(forms == "figure", texts)):
        usual.add("figure")
    is_stray = (times > 0) & (times <= 3) & ~np.isin(forms, [*usual, "gap"])
    return list(compress(texts, is_stray)) if times.sum() > 20 else []


def _form(text: str) -> str:
    """Returns the form in which a class is written: "gap", "figure", "whole" for a number, "sentence" or "word"."""
    if is_gap(text):
        return "gap"
    if _FIGURE.fullmatch(text):
        return "figure"
    return "whole" if NUMBER.fullmatch(text) else "sentence" if len(text.split()) > 6 else "word"
