"""What a paper needs to say about a measurement: the sentence for its methods, and which votes were measured."""

import hashlib
import json
from collections.abc import Mapping, Sequence

import numpy as np

from mlabel_core.analysis.disagreement.assessors.exclusion import excluded_from
from mlabel_core.analysis.disagreement.assessors.records import count_people
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.sets import SetAgreement
from mlabel_core.data.dataset import Dataset, Names
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted

_MOST_TICKS_NAMED = 12


def methods_sentence(scaled: ScaledVotes, found: Agreement) -> str:
    """Returns one question's sentence for a paper's methods, or "" if there is no agreement to report."""
    data, people = scaled.data, count_people(scaled.data)
    if found.percent_agreement.value is None:
        return ""
    sizes = data.votes_per_item[data.votes_per_item > 0]
    each = f"{_span({sizes.min(), sizes.max()}, ',.0f')} {'vote' if sizes.max() == 1 else 'votes'}"
    who = "Assessors" if people is None else f"A total of {counted(people, 'assessor')}"
    results = [
        f"{name} was {coefficient.spelled(percent=percent, interval='95% CI ')}"
        for name, coefficient, percent in (
            (f"Krippendorff's alpha ({found.level})", found.krippendorff_alpha, False),
            ("Cohen's kappa", found.cohen_kappa, False),
            (_icc_name(found, "1"), found.icc_single, False),
            (_icc_name(found, "k"), found.icc_average, False),
            ("pairwise agreement", None if scaled.is_continuous else found.percent_agreement, True),
        )
        if coefficient is not None
    ]
    compared = "single-class votes" if data.votes.class_sets else "votes"
    basis = f"On the {counted(found.paired_items, 'item')} with at least two {compared}, "
    return (
        f"{who} labelled {counted(len(sizes), 'item')} with {each} per item{_left_out([data])}. "
        f"{basis if found.paired_items < len(sizes) else ''}{_joined(results)}."
    )


def table_sentence(
    questions: Mapping[str, tuple[Dataset, Agreement]], sets: Mapping[str, tuple[Sequence[str], SetAgreement]]
) -> str:
    """Returns the methods sentences for several questions. Each set comes with the yes/no questions that make it up."""
    datasets = [data for data, _ in questions.values()]
    measured = {name: found for name, (_, found) in questions.items() if found.paired_items}
    if not measured:
        return ""
    named = [data.assessors for data in datasets if count_people(data) and data.assessors is not None]
    people = counted(len({name for names in named for name in names}), "assessor")
    who = f"A total of {people}" if len(named) == len(questions) else "Assessors"
    items = int(np.count_nonzero(sum(data.votes_per_item for data in datasets)))
    ticks = {name for members, _ in sets.values() for name in members}
    variables = counted(len(questions) - len(ticks) + len(sets), "variable")
    sentences = [f"{who} coded {counted(items, 'item')} on {variables}{_left_out(datasets)}."]
    if (paired := {found.paired_items for found in measured.values()}) != {items}:
        sentences.append(f"Reliability rests on the {_span(paired, ',')} items that were coded at least twice.")
    if single := {name: found for name, found in measured.items() if name not in ticks}:
        sentences.append(f"Krippendorff's alpha {_alphas(single)}.")
    for name, (members, whole) in sets.items():
        sentences.append(_set_sentence(name, {each: measured[each] for each in members if each in measured}, whole))
    shares = {found.percent_agreement.value or 0 for found in measured.values()}
    is_full = all((data.votes_per_item[data.votes_per_item > 0] == count_people(data)).all() for data in datasets)
    holsti = " (Holsti's coefficient)" if is_full else ""
    return " ".join([*sentences, f"Pairwise agreement{holsti} was {_span(shares, '.1%')}."])


def _alphas(questions: Mapping[str, Agreement]) -> str:
    """Returns the part of a sentence that gives each question's alpha, as in '(nominal) was 0.71 (…) for "tone"'."""
    levels = {found.level for found in questions.values()}
    parts = []
    for name, found in questions.items():
        level = f" ({found.level})" if len(levels) > 1 else ""
        parts.append(f'{found.krippendorff_alpha.spelled(interval="95% CI ")} for "{name}"{level}')
    return f"({levels.pop()}) was {_joined(parts)}" if len(levels) == 1 else f"was {_joined(parts)}"


def _set_sentence(name: str, classes: Mapping[str, Agreement], whole: SetAgreement) -> str:
    """Returns the methods sentences for one tick-all-that-apply question: over whole sets, then class by class."""
    masi, jaccard = (alpha.spelled(interval="95% CI ") for alpha in (whole.masi, whole.jaccard))
    sentence = (
        f'For "{name}", where any of {whole.classes:,} classes could be ticked, Krippendorff\'s alpha over whole sets '
        f"was {masi} with the MASI distance and {jaccard} with Jaccard's."
    )
    if 0 < len(classes) <= _MOST_TICKS_NAMED:
        return f"{sentence} Class by class, alpha {_alphas(classes)}."
    alphas = {alpha for found in classes.values() if (alpha := found.krippendorff_alpha.value) is not None}
    return f"{sentence} Class by class, it was {_span(alphas, 'z.2f')}." if alphas else sentence


def _icc_name(found: Agreement, ratings: str) -> str:
    """Returns the ICC's name in Shrout and Fleiss's notation, for "1" rating or the mean of "k"."""
    is_two_way = found.intraclass is not None and found.intraclass.is_two_way
    model = "two-way random effects, absolute agreement" if is_two_way else "one-way random effects"
    return f"ICC({2 if is_two_way else 1},{ratings})" + (f" ({model})" if ratings == "1" else "")


def _left_out(datasets: Sequence[Dataset]) -> str:
    """Returns the clause that says how many assessors were excluded from these datasets, or "" if none was."""
    excluded = len({name for data in datasets for name in excluded_from(data)})
    return f", after {excluded:,} {'assessor was' if excluded == 1 else 'assessors were'} excluded" if excluded else ""


def _span(values: set[int] | set[float], spelling: str) -> str:
    """Returns the range of these values as text, such as "2 to 5", or one value if both ends read the same."""
    return " to ".join(dict.fromkeys(format(end, spelling) for end in (min(values), max(values))))


def _joined(parts: Sequence[str]) -> str:
    """Returns the parts as one list in words: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def fingerprint(data: Dataset) -> str:
    """Returns the SHA-256 of who voted for what on which item, whatever the order of rows or the file's format."""
    votes, digest = data.votes, hashlib.sha256(b"mlabel votes 1")
    choices = [data.choice_name(choice) for choice in range(data.membership.shape[0])]
    named: list[tuple[Names | list[str], Ints]] = [(data.items, votes.item), (choices, votes.choice)]
    if data.assessors is not None and votes.assessor is not None:
        named.append((data.assessors, votes.assessor))
    columns = [votes.weight]
    for names, positions in named:
        used = np.flatnonzero(np.bincount(positions))
        spelled = np.array([str(name) for name in list(names)], dtype=object)[used]
        order = np.argsort(spelled, kind="stable")
        rank = np.zeros(len(names))
        rank[used[order]] = np.arange(len(used))
        digest.update(json.dumps(spelled[order].tolist()).encode())
        columns.append(rank[positions])
    digest.update(np.column_stack(columns)[np.lexsort(columns)].astype("<f8").tobytes())
    return digest.hexdigest()
