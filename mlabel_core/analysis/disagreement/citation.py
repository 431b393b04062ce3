"""What a paper needs to say about a measurement: the sentence for its methods, and which votes were measured."""

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.intervals import span
from mlabel_core.data.dataset import Dataset, Names
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, joined

if TYPE_CHECKING:
    from mlabel_core.analysis.disagreement.reliability import Reliability, SetAgreement
    from mlabel_core.analysis.disagreement.summary import Summary

_MOST_TICKS_NAMED = 12


def methods_sentence(summary: "Summary") -> str:
    """Returns one question's sentences for a paper's methods, or "" if there is no agreement to report."""
    data, found = summary.scaled.data, summary.agreement
    if not found.paired_items:
        return ""
    sizes = data.votes_per_item[data.votes_per_item > 0]
    each = f"{span(np.unique(sizes), ',.0f')} {'vote' if sizes.max() == 1 else 'votes'}"
    who, left_out = _assessors([summary])
    is_two_way = found.intraclass and found.intraclass.is_two_way
    icc, model = (2, "two-way random effects, absolute agreement") if is_two_way else (1, "one-way random effects")
    figures = {
        f"Krippendorff's alpha ({found.level})": found.krippendorff_alpha,
        "Cohen's kappa": found.cohen_kappa,
        f"ICC({icc},1) ({model})": found.icc_single,
        f"ICC({icc},k)": found.icc_average,
    }
    results = [f"{name} was {figure.spelled(interval='95% CI ')}" for name, figure in figures.items() if figure]
    if not summary.scaled.is_continuous:
        results.append(f"pairwise agreement was {found.percent_agreement.spelled(percent=True, interval='95% CI ')}")
    compared = "single-class votes" if data.votes.class_sets else "votes"
    basis = f"On the {counted(found.paired_items, 'item')} with at least two {compared}, "
    design = f"{who} labelled {counted(len(sizes), 'item')} with {each} per item{left_out}."
    outcome = f"{basis if found.paired_items < len(sizes) else ''}{joined(results)}."
    return " ".join([design, outcome, *summary.sentences_on_time])


def table_sentence(table: "Reliability") -> str:
    """Returns the sentences for a paper's methods on several questions, or "" if there is no agreement to report."""
    summaries = table.summaries.values()
    measured = {name: each.agreement for name, each in table.summaries.items() if each.agreement.paired_items}
    if not measured:
        return ""
    (who, left_out) = _assessors(summaries)
    sizes = [each.scaled.data.votes_per_item for each in summaries]
    items = int(np.count_nonzero(sum(sizes)))
    ticks = {tick for name in table.sets for tick in table.ticked[name].values()}
    variables = counted(len(summaries) - len(ticks) + len(table.sets), "variable")
    sentences = [f"{who} coded {counted(items, 'item')} on {variables}{left_out}."]
    if (paired := {found.paired_items for found in measured.values()}) != {items}:
        sentences.append(f"Reliability rests on the {span(paired, ',')} items that were coded at least twice.")
    if single := {name: found for name, found in measured.items() if name not in ticks}:
        sentences.append(f"Krippendorff's alpha {_alphas(single)}.")
    for name, whole in table.sets.items():
        classes = {tick: measured[tick] for tick in table.ticked[name].values() if tick in measured}
        sentences.append(_set_sentence(name, classes, whole))
    is_full = all((size[size > 0] == each.n_people).all() for size, each in zip(sizes, summaries, strict=True))
    shares = span([found.percent_agreement.value or 0 for found in measured.values()], ".1%")
    holsti = " (Holsti's coefficient)" if is_full else ""
    timed = (f'For "{name}": {said}' for name, each in table.summaries.items() for said in each.sentences_on_time)
    return " ".join([*sentences, f"Pairwise agreement{holsti} was {shares}.", *timed])


def _assessors(summaries: Collection["Summary"]) -> tuple[str, str]:
    """Returns a pair of phrases: a subject such as "A total of 4 assessors", and a clause on exclusions or ""."""
    named = [names for each in summaries if each.n_people and (names := each.scaled.data.assessors) is not None]
    total = f"A total of {counted(len({name for names in named for name in names}), 'assessor')}"
    n = len({name for each in summaries for name in excluded_from(each.scaled.data)})
    left_out = f", after {n:,} {'assessor was' if n == 1 else 'assessors were'} excluded" if n else ""
    return total if len(named) == len(summaries) else "Assessors", left_out


def _alphas(questions: Mapping[str, Agreement]) -> str:
    """Returns the part of a sentence that gives each question's alpha, as in '(nominal) was 0.71 (…) for "tone"'."""
    levels = {found.level for found in questions.values()}
    parts = []
    for name, found in questions.items():
        level = f" ({found.level})" if len(levels) > 1 else ""
        parts.append(f'{found.krippendorff_alpha.spelled(interval="95% CI ")} for "{name}"{level}')
    return f"({levels.pop()}) was {joined(parts)}" if len(levels) == 1 else f"was {joined(parts)}"


def _set_sentence(name: str, classes: Mapping[str, Agreement], whole: "SetAgreement") -> str:
    """Returns the methods sentences for one tick-all-that-apply question: over whole sets, then class by class."""
    masi, jaccard = (alpha.spelled(interval="95% CI ") for alpha in (whole.masi, whole.jaccard))
    sentence = f'For "{name}", where any of {whole.classes:,} classes could be ticked, Krippendorff\'s alpha over '
    sentence += f"whole sets was {masi} with the MASI distance and {jaccard} with Jaccard's."
    if 0 < len(classes) <= _MOST_TICKS_NAMED:
        return f"{sentence} Class by class, alpha {_alphas(classes)}."
    alphas = {alpha for found in classes.values() if (alpha := found.krippendorff_alpha.value) is not None}
    return f"{sentence} Class by class, it was {span(alphas, 'z.2f')}." if alphas else sentence


def excluded_from(data: Dataset) -> list[str]:
    """Returns a list of the names of the assessors whose votes were left out of this dataset."""
    everyone = (data.before_exclusion or data).assessors
    kept = data.assessors
    return [] if everyone is None or kept is None else [str(name) for name in everyone[~everyone.isin(kept)]]


def fingerprint(summary: "Summary") -> str:
    """Returns the SHA-256 of who voted for what on which item, whatever the order of rows or the file's format."""
    data, votes, digest = summary.data, summary.data.votes, hashlib.sha256(b"mlabel votes 1")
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
