"""The answers that Amazon's Crowd HTML elements send, on Mechanical Turk and in SageMaker."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from mlabel_core.reading.cells import NO_TICKS, Cells, is_true, text_cells, text_of
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.checkboxes import ticks_from_flags


def unpacked(forms: Sequence[dict[str, Any]], index: "pd.Index[Any]", file: str) -> dict[str, Cells]:
    """A column for each value, named by the path to it."""
    flat = frame_of([_dotted(form) for form in forms], file)
    return {str(name): text_cells(cells).set_axis(index) for name, cells in flat.items()}


def form_answers(fields: dict[str, Cells], options: ReadOptions) -> dict[str, Cells]:
    """A column for each question, less drawings."""
    filled = {name: cells.where(cells != "{}") for name, cells in fields.items()}  # An empty box is sent as {}.
    kept = {
        name: each for name, each in filled.items() if not each.str.match(r"\[?\{").any() and ".inputImage" not in name
    }
    answers = _one_column_each({re.sub(r"\.labels?$", "", name): each for name, each in kept.items() if each.count()})
    if options.ticks != "each":
        return answers
    is_ticked = {name for name, each in answers.items() if each.str.contains("|", regex=False).any()}
    return {name: each.fillna(NO_TICKS) if name in is_ticked else each for name, each in answers.items()}


def _dotted(answer: dict[str, Any], prefix: str = "") -> dict[str, str | None]:
    flat: dict[str, str | None] = {}
    for key, value in answer.items():
        flat |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: text_of(value)}
    return flat


def _one_column_each(answers: dict[str, Cells]) -> dict[str, Cells]:
    """A true/false column for each option becomes one column that names the option chosen."""
    groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, each in answers.items():
        if each.dropna().str.lower().isin(["true", "false"]).all():
            group, _, option = name.removesuffix(".on").partition(".")
            is_alone = not option or option == group
            groups["answer" if is_alone else group][name] = group if is_alone else option
    merged = dict(answers)
    for group, options in groups.items():
        if len(options) > 1:
            merged[group] = ticks_from_flags({option: is_true(merged.pop(name)) for name, option in options.items()})
    return merged
