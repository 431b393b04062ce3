"""Answers that name several classes."""

from collections.abc import Hashable, Sequence
from typing import Any

from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns.profile import NUMBER, spelling
from mlabel_core.reading.nested import parsed
from mlabel_core.support.wording import counted, shortened

# What joins ticks in our own files, Appen's, Google Forms', doccano's and Qualtrics'.
_SEPARATORS = ("|", "\n", ";", "#", ",")


def split_ticks(answers: Sequence[Any], *, expected: bool, commas: bool = True) -> list[tuple[Hashable, ...]]:
    """The classes in each answer.

    A separator other than | counts only where it joins classes that also stand alone, since "Yes, mostly" is one
    class. In a column of candidates, `expected`, any will do.
    """
    values = [_listed(answer) for answer in answers]
    texts = [value for value in values if isinstance(value, str)]
    alone = {spelling(text) for text in texts}
    separators = [
        mark
        for mark in _SEPARATORS
        if (commas or mark not in ",#")
        if any(_joins(text, mark, alone, expected) for text in texts if mark in text)
    ]
    if expected:
        separators = separators[:1]

    def split(value: Any) -> tuple[Hashable, ...]:
        if isinstance(value, tuple):
            return value
        for mark in separators if isinstance(value, str) else ():
            if mark in value and (mark != "," or _joins(value, mark, alone, expected)):
                return _parts(value, mark)
        return (value,)

    return [split(value) for value in values]


def _listed(answer: Any) -> Any:
    value = (
        parsed(answer)
        if (isinstance(answer, str) and answer.startswith(("['", '["', "[]"))) or _is_numbers(answer)
        else answer
    )
    is_flat = isinstance(value, list) and not any(isinstance(each, list | dict | set) for each in value)
    return tuple(map(text_of, value)) if is_flat else answer


def _is_numbers(answer: Any) -> bool:
    return (
        isinstance(answer, str) and answer.startswith("[") and answer[1:-1].replace(",", "").replace(" ", "").isdigit()
    )


def _parts(text: str, mark: str) -> tuple[str, ...]:
    return tuple(filter(None, (part.strip() for part in text.split(mark))))


def _joins(text: str, mark: str, alone: set[str], expected: bool) -> bool:
    parts = [spelling(part) for part in _parts(text, mark)]
    if expected or len(parts) < 2:
        return expected
    if mark == ",":
        # 2,5 among ratings of 2 and 5 is a decimal: ticks would not all end in 5 or 0.
        return alone.issuperset(parts) and not (NUMBER.fullmatch(text) and text[-1] in "05")
    return mark == "|" or not alone.isdisjoint(parts)


def several_ticks(file: str, number: int, example: object) -> AmbiguousInput:
    shown = shortened(str(text_of(example)), 60)
    return AmbiguousInput(
        f'{file} has {counted(number, "answer")} with several classes, such as "{shown}". If that means "one of '
        'these", read them as candidates (--ticks candidates). If it means "all of these", this is multi-label data: '
        "make a yes/no question of each class (--ticks each), or each combination a class of its own (--ticks whole).",
        option="ticks",
        choices={
            "candidates": "One of these: each answer lists candidates for the one true class",
            "each": "All of these: each class becomes a yes/no question",
            "whole": "Each combination is a class of its own",
        },
    )
