"""What a paper needs to say about a measurement: the sentence for its methods, and which votes were measured."""

import hashlib
import json

import numpy as np

from mlabel_core.arrays import Ints
from mlabel_core.dataset import Dataset, Names
from mlabel_core.disagreement.coefficients.overall import Agreement
from mlabel_core.wording import counted


def methods_sentence(data: Dataset, found: Agreement, excluded: int, people: int | None) -> str:
    """Empty where there is no agreement to report. `people` is the number of assessors, if it is known."""
    if found.percent_agreement.value is None:
        return ""
    sizes = data.votes_per_item[data.votes_per_item > 0]
    each = (
        counted(sizes.max(), "vote")
        if sizes.min() == sizes.max()
        else f"{sizes.min():,.0f} to {sizes.max():,.0f} votes"
    )
    who = "Assessors" if people is None else f"A total of {counted(people, 'assessor')}"
    left_out = (
        f", after {excluded:,} {'assessor was' if excluded == 1 else 'assessors were'} excluded" if excluded else ""
    )
    results = [
        f"{name} was {coefficient.spelled(percent=percent, interval='95% CI ')}"
        for name, coefficient, percent in (
            (f"Krippendorff's alpha ({found.level})", found.krippendorff_alpha, False),
            ("Cohen's kappa", found.cohen_kappa, False),
            ("pairwise agreement", found.percent_agreement, True),
        )
        if coefficient is not None
    ]
    compared = "single-class votes" if data.votes.class_sets else "votes"
    basis = f"On the {counted(found.paired_items, 'item')} with at least two {compared}, "
    return (
        f"{who} labelled {counted(len(sizes), 'item')} with {each} per item{left_out}. "
        f"{basis if found.paired_items < len(sizes) else ''}{', '.join(results[:-1])} and {results[-1]}."
    )


def fingerprint(data: Dataset) -> str:
    """SHA-256 of who voted for what on which item. The order of rows and the file's format make no difference."""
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
