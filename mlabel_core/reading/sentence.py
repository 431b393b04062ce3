"""A reading in one sentence, for its owner to check against what they know."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.wording import counted, natural_key, told_apart

# In characters.
_LONGEST_LIST, _LONGEST_NAMES = 70, 40


def sentence(questions: Mapping[str, Dataset]) -> str:
    """Returns a sentence such as '24 items, each coded by A and B as 1, 2 or 3.'"""
    first = next(iter(questions.values()))
    if (marks := first.marks) is not None:
        n_seen = np.unique(marks.seen[:, 0], return_counts=True)[1]
        who, kinds = _who(questions, n_seen.min(), n_seen.max()), _joined(first.classes.tolist(), "or")
        return f"{counted(len(n_seen), 'item')}, seen {who}and marked with {marks.plural} of {kinds}."
    votes = np.array([data.votes_per_item for data in questions.values()])
    voted = int(votes.any(axis=0).sum())
    if len(questions) > 1:
        what = f"on {len(questions):,} questions: {_joined(list(questions), 'and')}"
    else:
        classes = [first.classes[position] for position in first.display_order if position not in first.gold_only]
        what = f"as {_joined(classes, 'or')}"
    who = _who(questions, votes[votes > 0].min(initial=np.inf), votes.max()) if voted else ""
    unvoted = len(first.items) - voted
    others = f" {counted(unvoted, 'more item has', 'more items have')} no vote." if unvoted else ""
    return f"{counted(voted, 'item')}, {'each ' * (voted > 1)}coded {who}{what}.{others}"


def _who(questions: Mapping[str, Dataset], fewest: float, most: float) -> str:
    """Returns a phrase such as "by 2 or 3 of 5 assessors ", given the fewest and most votes on an item."""
    number = f"{most:,.0f}" if fewest == most else f"{fewest:,.0f} {'or' if most - fewest == 1 else 'to'} {most:,.0f}"
    names = {name for data in questions.values() if data.assessors is not None for name in data.assessors}
    if not names:
        is_listed = all(data.is_candidates for data in questions.values())
        return "" if is_listed else "once " if most == 1 else f"{number} times "
    has_letters = all(any(map(str.isalpha, str(name))) for name in names)
    is_brief = has_letters and sum(len(str(name)) + 2 for name in names) <= _LONGEST_NAMES
    people = _joined(sorted(names, key=natural_key), "and") if is_brief else counted(len(names), "assessor")
    if most > len(names):
        return f"{number} times by {people} "
    return f"by {people} " if fewest == len(names) else f"by {number} of {people} "


def _joined(names: Sequence[object], word: str) -> str:
    """Returns as many of the names as fit in a short list, with `word` before the last."""
    parts = [f'"{name}"' if "," in name or f" {word} " in name else name for name in told_apart(names[:30], 40)]
    fitting = max(2, sum(length <= _LONGEST_LIST for length in accumulate(len(part) + 2 for part in parts)))
    if len(names) > fitting + 1:
        parts = [*parts[:fitting], f"{len(names) - fitting:,} others"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
