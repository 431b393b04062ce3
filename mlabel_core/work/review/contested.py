"""Which of an item's questions the assessors answered differently. It takes the votes alone, and no fit."""

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.memo import kept_with
from mlabel_core.work.project import Project
from mlabel_core.work.review.ordering import decided, skipped_last


def is_contested(data: Dataset) -> Bools:
    """Shape (items,): where the votes name more than one class."""
    contested: Bools = kept_with(data, "contested", lambda: np.count_nonzero(data.counts, axis=1) > 1)
    return contested


def contested_questions(project: Project, item: int) -> list[str]:
    return [name for name, each in project.by_question.items() if is_contested(each.undecided)[item]]


def open_questions(project: Project, item: int) -> list[str]:
    """The item's contested questions that wait for a decision."""
    return [name for name in contested_questions(project, item) if not decided(project.on(name))[item]]


def agreed_answers(project: Project, item: int) -> dict[str, str]:
    """The class that all the item's votes name, for each question that has one. Classes left unticked are left out."""
    yes_or_no = {question for classes in project.ticked.values() for question in classes.values()}
    agreed = {}
    for name, each in project.by_question.items():
        voted = each.as_read.classes[each.undecided.counts[item] > 0]
        if len(voted) == 1 and not (name in yes_or_no and voted[0] == "no"):
            agreed[name] = str(voted[0])
    return agreed


def by_open_questions(project: Project, keep: Bools) -> Ints:
    """Those of the kept items that have an open question, the one with most first and the skipped ones last."""
    waiting = np.sum([is_contested(each.undecided) & ~decided(each) for each in project.by_question.values()], axis=0)
    order = np.argsort(-waiting, kind="stable")
    return skipped_last(order[(keep & (waiting > 0))[order]], project.item_positions(project.skipped))
