"""Which item to decide next, in the queue or in the blind audit, and which key decides for which class."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, wilson
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.work.log import Log
from mlabel_core.work.project import Project

MOST_PAIRS = 200
MOST_KEYS = 20
DIGITS = "1234567890"
# Streamlit keeps C and R for itself, and S, U and X skip, undo and mark as unusable.
_LETTERS = "ABDEFGHIJKLMNOPQTVWY"


@dataclass(frozen=True)
class Filter:
    """Positions of a class that is the label, of two classes that both have votes, and of an assessor who voted."""

    label: int | None = None
    pair: tuple[int, int] | None = None
    assessor: int | None = None


def by_doubt(result: Result) -> Ints:
    """Returns every item's position, the label that is likeliest to be wrong first.

    Among labels that are equally sure, as all unanimous ones are under some methods, fewer votes mean more doubt.
    """
    chosen = np.arange(len(result.data.items)), result.label_positions
    return np.lexsort((result.data.counts[chosen], result.probabilities[chosen].round(12)))


def matching(result: Result, wanted: Filter) -> Bools:
    """Returns, for each item, whether it passes the filter."""
    data = result.data
    keep = np.ones(len(data.items), bool)
    if wanted.label is not None:
        keep &= result.label_positions == wanted.label
    if wanted.pair is not None:
        keep &= np.all(data.counts[:, list(wanted.pair)] > 0, axis=1)
    if wanted.assessor is not None:
        voted_on = data.votes.item[data.votes.assessor == wanted.assessor]
        keep &= np.bincount(voted_on, minlength=len(keep)) > 0
    return keep


def confused_pairs(data: Dataset) -> dict[tuple[int, int], int]:
    """Returns the commonest pairs of classes, each with the number of items that have votes for both."""
    has_vote = sparse.csr_array(data.counts > 0).astype(np.int64)
    both = sparse.coo_array(sparse.triu(has_vote.T @ has_vote, k=1))
    commonest = np.lexsort((both.col, both.row, -both.data))[:MOST_PAIRS]
    return {(int(both.row[at]), int(both.col[at])): int(both.data[at]) for at in commonest}


def decided(project: Project) -> Bools:
    """Returns, for each item, whether it is decided. A decision for a class that the reading lacks does not count."""
    is_decided = project.unusable()
    is_decided[project.positions.of_labels(project.log.labels)[0]] = True
    return is_decided


def waiting(order: Ints, project: Project) -> Ints:
    """Returns the undecided items of `order`, with the skipped ones moved to the end."""
    return skipped_last(order[~decided(project)[order]], project.positions.of_items(project.log.skipped))


def skipped_last(items: Ints, skipped: Ints) -> Ints:
    """Returns the items with the skipped ones moved to the end."""
    return np.concatenate([items[~np.isin(items, skipped)], skipped[np.isin(skipped, items)]])


def is_contested(data: Dataset) -> Bools:
    """Returns, for each item, whether its votes name more than one class."""
    contested: Bools = kept_with(data, "contested", lambda: np.count_nonzero(data.counts, axis=1) > 1)
    return contested


def contested_questions(project: Project, item: int) -> list[str]:
    """Returns the questions on which the item's votes differ."""
    return [name for name, each in project.by_question.items() if is_contested(each.undecided)[item]]


def open_questions(project: Project, item: int) -> list[str]:
    """Returns the item's contested questions that wait for a decision."""
    return [name for name in contested_questions(project, item) if not decided(project.on(name))[item]]


def by_open_questions(project: Project, keep: Bools) -> Ints:
    """Returns the kept items that have an open question: those with the most first, and skipped ones last."""
    waiting = np.sum([is_contested(each.undecided) & ~decided(each) for each in project.by_question.values()], axis=0)
    order = np.argsort(-waiting, kind="stable")
    skips = Log(tuple(entry for entry in project.log.entries if entry.action == "skip"))
    return skipped_last(order[(keep & (waiting > 0))[order]], project.positions.of_items(skips.skipped))


def class_keys(project: Project) -> dict[int, str]:
    """Returns a key for each class by its position, in the buttons' order, or no keys if there are too many classes.

    The class "3" has the key 3, so beside classes that are numbers no other class has a digit. Classes that came with
    a batch take their keys last, which leaves the others theirs.
    """
    names = {position: str(project.as_read.classes[position]) for position in project.ordering.class_order}
    if len(names) > MOST_KEYS:
        return {}
    keys: dict[int, str] = {}
    placed = project.ordering.placed
    later = dict.fromkeys(project.positions.of_classes(project.chosen.added).tolist())
    added = [position for position in later if position in names and position not in placed]
    first = [position for position in names if position not in added]
    is_numeric = any(_digit(names[position]) for position in first)
    for arrived in (first, *([position] for position in added)):
        for position in arrived:
            if (digit := _digit(names[position])) and digit not in keys.values():
                keys[position] = digit
        free = (key for key in (_LETTERS if is_numeric else DIGITS + _LETTERS) if key not in keys.values())
        keys |= {position: next(free) for position in arrived if position not in keys}
    return {position: keys[position] for position in names}


def _digit(name: str) -> str | None:
    """Returns the digit of a name such as "3", "3.0", "+3" or "3 - neutral", or None."""
    found = re.fullmatch(r"\+?([0-9])(\.0+|\s*[-–=:.)]?\s+\D*)?", name)
    return found[1] if found else None


def draw_order(data: Dataset, seed: int) -> Ints:
    """Returns the items in the order of a keyed hash of their ids, so that a batch falls in at random."""
    ids = data.items.to_numpy(dtype=object)
    return np.argsort(pd.util.hash_array(ids, hash_key=f"{seed:016d}", categorize=False))


def still_to_draw(order: Ints, project: Project) -> Ints:
    """Returns the undecided items in the audit's order. Skips are ignored, or the hard items would go unaudited.

    An item whose answer was undone comes first, even where a batch has since put others before it.
    """
    undone = project.positions.of_items(project.history.undone_in_audit)
    order = np.concatenate([undone[undone != UNKNOWN], order])
    return order[~decided(project)[order]]


def in_fit(project: Project, classes: Ints, result: Result) -> Ints:
    """Returns these classes' positions among the fit's, which differ if the fit rounded many numbers to steps."""
    own, steps = project.as_read.classes, result.data.classes
    if steps.equals(own):
        return classes
    values, rounded = (pd.to_numeric(names.to_numpy(), errors="coerce") for names in (own[classes], steps))
    is_named = steps.to_numpy(str) == own[classes].to_numpy(str)[:, None]
    nearest: Ints = np.where(is_named, -1, np.nan_to_num(abs(rounded - values[:, None]), nan=np.inf)).argmin(axis=1)
    return nearest


def estimate(project: Project, labels: Ints, result: Result | None = None, *, corrected: bool = False) -> Score | None:
    """Returns the share of audited items on which `labels` agree with the reviewers, or None if none is audited.

    `labels` are positions among the classes of `result`, or else of the project.
    They must come from a fit that has seen no decision. Decisions from the queue are left out, and so are
    its changes to the audit's answers unless `corrected`.
    """
    items, answers = project.positions.of_labels(project.log.corrected_audit if corrected else project.log.audit)
    if not len(items):
        return None
    right = int((labels[items] == (in_fit(project, answers, result) if result else answers)).sum())
    return Score(right / len(items), *wilson(right, len(items)), len(items))
