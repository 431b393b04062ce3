"""Which key decides for which class."""

import re

from mlabel_core.work.project import Project

DIGITS = "1234567890"
# Streamlit keeps C and R for itself, and S, U and X skip, undo and mark as unusable.
_LETTERS = "ABDEFGHIJKLMNOPQTVWY"
MOST_KEYS = 20


def class_keys(project: Project) -> dict[int, str]:
    """A key for each class by its position, in the order of the buttons; none if there are too many.

    The class "3" has the key 3, so beside classes that are numbers no other class has a digit. Classes that came with
    a batch take their keys last, which leaves the others theirs.
    """
    names = {position: str(project.as_read.classes[position]) for position in project.class_order}
    if len(names) > MOST_KEYS:
        return {}
    keys: dict[int, str] = {}
    added = [position for position in project.added_classes if position in names]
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
    """The 3 of "3", "3.0", "+3" or "3 - neutral"."""
    found = re.fullmatch(r"\+?([0-9])(\.0+|\s*[-–=:.)]?\s+\D*)?", name)
    return found[1] if found else None
