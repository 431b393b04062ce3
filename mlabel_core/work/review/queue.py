"""Which item to decide next, in the queue or in the blind audit, what is shown of it, and which key decides it."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.inference.result import Result
from mlabel_core.inference.scoring import Score, wilson
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.work.project import Project

MOST_PAIRS = 200
MOST_KEYS = 20
MOST_CLASSES = 6
DIGITS = "1234567890"
# Streamlit keeps C and R for itself, and S, U and X skip, undo and mark as unusable.
_LETTERS = "ABDEFGHIJKLMNOPQTVWY"
_LEAST_POSTERIOR_SHOWN = 0.005
_LEAST_EMBEDDING = 32


def by_doubt(result: Result) -> Ints:
    """Returns an array of all the items' positions, starting with the item whose label is likeliest to be wrong.

    Among labels that are equally sure, as all unanimous ones are under some methods, fewer votes mean more doubt.
    """
    chosen = np.arange(len(result.data.items)), result.label_positions
    return np.lexsort((result.data.counts[chosen], result.probabilities[chosen].round(12)))


def matching(result: Result, label: int | None, pair: tuple[int, int] | None, assessor: int | None) -> Bools:
    """Returns, for each item, whether it has this label, votes for both classes of this pair, and a vote from this
    assessor. Each is given by position, and None asks nothing.
    """
    data = result.data
    keep = np.ones(len(data.items), bool) if label is None else result.label_positions == label
    if pair is not None:
        keep &= np.all(data.counts[:, list(pair)] > 0, axis=1)
    if assessor is not None:
        keep &= np.bincount(data.votes.item[data.votes.assessor == assessor], minlength=len(keep)) > 0
    return keep


def confused_pairs(data: Dataset) -> dict[tuple[int, int], int]:
    """Returns a dict from a pair of classes' positions to the number of items with votes for both. It holds the
    MOST_PAIRS commonest pairs, the commonest first.
    """
    has_vote = sparse.csr_array(data.counts > 0).astype(np.int64)
    both = sparse.coo_array(sparse.triu(has_vote.T @ has_vote, k=1))
    commonest = np.lexsort((both.col, both.row, -both.data))[:MOST_PAIRS]
    return {(int(both.row[at]), int(both.col[at])): int(both.data[at]) for at in commonest}


def waiting(order: Ints, project: Project) -> Ints:
    """Returns the positions of the undecided items in this order, with the skipped ones moved to the end."""
    return _skipped_last(order[~project.decisions.is_decided[order]], project)


def _skipped_last(items: Ints, project: Project) -> Ints:
    """Returns these items' positions with the skipped items moved to the end, the longest ago first."""
    skipped = project.positions.of_items(project.log.skipped)
    return np.concatenate([items[~np.isin(items, skipped)], skipped[np.isin(skipped, items)]])


def _is_contested(data: Dataset) -> Bools:
    """Returns, for each item, whether its votes name more than one class."""
    contested: Bools = kept_with(data, "contested", lambda: np.count_nonzero(data.counts, axis=1) > 1)
    return contested


def contested_questions(project: Project, item: int) -> list[str]:
    """Returns the names of the questions on which the item's votes differ."""
    return [name for name, each in project.by_question.items() if _is_contested(each.undecided)[item]]


def open_questions(project: Project, item: int) -> list[str]:
    """Returns the names of the item's contested questions that wait for a decision."""
    return [name for name in contested_questions(project, item) if not project.on(name).decisions.is_decided[item]]


def by_open_questions(project: Project, keep: Bools) -> Ints:
    """Returns an array of the positions of the items in `keep` that have an undecided question on which their votes
    differ: those with the most such questions first, and skipped items last.
    """
    is_open = [_is_contested(each.undecided) & ~each.decisions.is_decided for each in project.by_question.values()]
    order = np.argsort(-np.sum(is_open, axis=0), kind="stable")
    return _skipped_last(order[(keep & np.any(is_open, axis=0))[order]], project)


def class_keys(project: Project) -> dict[int, str]:
    """Returns the keyboard key of each class by its position, in the buttons' order, or {} if classes are too many.

    The class "3" has the key 3, so beside classes that are numbers no other class has a digit. Classes that came with
    a batch take their keys last, which leaves the others theirs.
    """
    names = {position: str(project.as_read.classes[position]) for position in project.ordering.class_order}
    if len(names) > MOST_KEYS:
        return {}
    keys: dict[int, str] = {}
    later = project.positions.of_known_classes(project.chosen.added)
    added = [position for position in later if position not in project.ordering.placed]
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
    """Returns an array of the items' positions in the random order in which the audit draws them. It sorts by a keyed
    hash of their ids, so that items added later fall in at random.
    """
    ids = data.items.to_numpy(dtype=object)
    return np.argsort(pd.util.hash_array(ids, hash_key=f"{seed:016d}", categorize=False))


def still_to_draw(order: Ints, project: Project) -> Ints:
    """Returns the positions of the undecided items, in the audit's order.

    Skips are ignored, or the hard items would go unaudited.
    An item whose answer was undone comes first, even where a batch has since put others before it.
    """
    undone = project.positions.of_items(project.history.undone_in_audit)
    order = np.concatenate([undone[undone != UNKNOWN], order])
    return order[~project.decisions.is_decided[order]]


def positions_in_fit(project: Project, classes: Ints, result: Result) -> Ints:
    """Returns an array of these classes' positions among the fit's classes, or those of the nearest steps if the fit
    has rounded many numbers to steps.
    """
    own, steps = project.as_read.classes, result.data.classes
    if steps.equals(own):
        return classes
    values, rounded = (pd.to_numeric(names.to_numpy(), errors="coerce") for names in (own[classes], steps))
    is_named = steps.to_numpy(str) == own[classes].to_numpy(str)[:, None]
    nearest: Ints = np.where(is_named, -1, np.nan_to_num(abs(rounded - values[:, None]), nan=np.inf)).argmin(axis=1)
    return nearest


def audit_accuracy(project: Project, labels: Ints, result: Result, *, corrected: bool = False) -> Score | None:
    """Returns the labels' accuracy on the audited items as a `Score` with its interval, or None if none is audited.

    `labels` are positions among the classes of `result`, and must come from a fit that has seen no decision.
    Decisions from the queue are left out, and so are its changes to the audit's answers unless `corrected`.
    """
    answers = project.positions.classes_by_item(project.log.corrected_audit if corrected else project.log.audit)
    if not len(items := np.flatnonzero(answers != UNKNOWN)):
        return None
    right = int((labels[items] == positions_in_fit(project, answers[items], result)).sum())
    return Score(right / len(items), *wilson(right, len(items)), len(items))


def content_of(data: Dataset, item: int) -> dict[str, str]:
    """Returns a dict of the text in each of the item's cells by column, less empty cells and its picture.

    The numbered columns of an embedding become one entry, which says how many they are.
    """
    cells, drawn = data.content.iloc[item : item + 1].to_numpy(object)[0], set(data.picture_columns)
    texts = {
        str(name): text
        for name, cell in zip(data.content.columns, cells, strict=True)
        if str(name) not in drawn and pd.isna(cell) is not True and (text := str(cell).strip())
    }
    stems = {name: found[1] for name in texts if (found := re.fullmatch(r"(\D+?)_?\d+", name))}
    sizes = {stem: size for stem, size in Counter(stems.values()).items() if size >= _LEAST_EMBEDDING}
    kept = {name: text for name, text in texts.items() if stems.get(name) not in sizes}
    return kept | {stem: f"{size:,} columns" for stem, size in sizes.items()}


def voters_for(data: Dataset, item: int) -> defaultdict[int, list[str]]:
    """Returns the names of those who voted for each class on this item, keyed by the class's position."""
    votes, voters = data.votes, defaultdict(list)
    if data.assessors is not None and votes.assessor is not None:
        for vote in np.flatnonzero(votes.item == item):
            choice, name = int(votes.choice[vote]), str(data.assessors[votes.assessor[vote]])
            members = [choice] if choice < len(data.classes) else votes.class_sets[choice - len(data.classes)]
            for position in members:
                voters[position].append(name if len(members) == 1 else f"{name} (one of {len(members)})")
    return voters


def classes_to_show(result: Result, item: int) -> list[int]:
    """Returns the positions of the classes that have a vote on the item or are likely, with its label first."""
    probabilities, counts = result.probabilities[item], result.data.counts[item]
    order = np.lexsort((-probabilities, np.arange(len(counts)) != result.label_positions[item]))
    ranks = np.arange(len(order))
    is_likely = (ranks == 0) | ((ranks < MOST_CLASSES) & (probabilities[order] >= _LEAST_POSTERIOR_SHOWN))
    return [int(position) for position in order[is_likely | (counts[order] > 0)]]
