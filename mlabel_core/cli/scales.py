"""--level and --order, for every question or for one by its name."""

import csv
from collections.abc import Sequence

from mlabel_core.data.errors import InputError
from mlabel_core.data.levels import check_level
from mlabel_core.data.scales import scale_for, voted_classes
from mlabel_core.support.wording import listed
from mlabel_core.work.project import Project


def scaled(project: Project, levels: Sequence[str], orders: Sequence[str]) -> Project:
    """Returns the Project with these levels and orders. A flag that names a question beats one that names none."""
    for flag in levels:
        if "=" in flag and _addressed(project, flag)[0] is None:
            asked = flag.rpartition("=")[0]
            known = listed(list(project.datasets), most=12)
            raise InputError(f'--level names the question "{asked}", but the questions are {known}.')
    level_of, order_of = (dict(_addressed(project, text) for text in given) for given in (levels, orders))
    scaled = project
    for name, each in project.by_question.items():
        text = level_of.get(name, level_of.get(None))
        level = each.chosen.level if text is None else text.strip().lower()
        # An order for all is meant for those questions that have a level.
        steps = order_of.get(name, None if project.has_several and level == "nominal" else order_of.get(None))
        if text is None and steps is None:
            continue
        order = None if level == "nominal" else each.ordering.present_order
        if steps is not None:
            order = next(csv.reader([" ".join(steps.splitlines())], skipinitialspace=True), [])
        try:
            scale_for(each.undecided.classes, voted_classes(each.undecided), level, order)
        except InputError as error:
            if not project.has_several:
                raise
            raise InputError(f'Question "{name}": {error} To give one question a level: --level NAME=LEVEL.') from error
        scaled = scaled.choosing(name, level=level, order=None if order is None else tuple(order))
    if all(each.chosen.level == "nominal" for each in scaled.by_question.values()):
        check_level("nominal", order_of.get(None))
    return scaled


def _addressed(project: Project, text: str) -> tuple[str | None, str]:
    """Returns a pair: the question that a flag's text names before "=", or None, and the value. Names may hold "="."""
    for at in reversed(range(len(text))):
        if text[at] == "=" and (name := project.find_question(text[:at])):
            return name, text[at + 1 :]
    return None, text
