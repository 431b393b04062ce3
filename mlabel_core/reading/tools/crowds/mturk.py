"""Mechanical Turk's batch results: a row per assignment, with Input.* and Answer.* columns."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from mlabel_core.reading.cells import Cells, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.nested import objects
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import no_classification
from mlabel_core.reading.tools.crowds.crowd_forms import form_answers, unpacked
from mlabel_core.reading.tools.export import Export, Tool
from mlabel_core.support.wording import natural_key

_ROLES = {"WorkerId": "assessor", "SubmitTime": "time"}


def _matches(export: Export) -> bool:
    return export.has("HITId", "WorkerId") and bool(export.prefixed("answer."))


def _is_survey(export: Export) -> bool:
    """One page for everybody, perhaps posted several times, on which several answers share their classes."""
    if not _matches(export) or export.prefixed("input.") or export.cells("WorkerId").duplicated().mean() > 0.1:
        return False
    profiles = [Profile.of(cells) for cells in _answers(export, ReadOptions()).values()][:50]
    alike = sum(any(one.share_in(other) >= 0.5 for other in profiles if other is not one) for one in profiles)
    return alike >= (2 if export.cells("HITId").nunique() == 1 else 5)


def _read_survey(export: Export, options: ReadOptions) -> Export:
    export = _accepted(export)
    answers = _answers(export, options)
    columns = {name: export.cells(name) for name in _ROLES} | {q: answers[q] for q in sorted(answers, key=natural_key)}
    return export.rebuilt(pd.DataFrame(columns), _ROLES)


def _read(export: Export, options: ReadOptions) -> Export:
    export = _accepted(export)
    inputs = {name: text_cells(export.frame[column]) for name, column in export.prefixed("input.").items()}
    if not (answers := _answers(export, options)):
        raise no_classification(export, [])
    hit, own = export.cells("HITId"), {name: export.cells(name) for name in _ROLES}
    parts, roles = [], dict[str, str]()
    for slot, (about, slot_answers) in _slots(inputs, answers).items():
        answered = {f"Answer.{name}" if name in about else name: each for name, each in slot_answers.items()}
        part = pd.DataFrame({"HITId": hit + f"#{slot}" if slot else hit, **own, **about, **answered})
        # The last HIT of a batch may have fewer items than slots.
        parts.append(part.dropna(how="all", subset=[*about, *answered]) if slot else part)
        roles |= dict.fromkeys(answered, "label")
    export = export.rebuilt(pd.concat(parts).sort_index(kind="stable"), roles | {"HITId": "item"} | _ROLES)
    export = replace(export, questions={name: (name,) for name in roles} if len(roles) > 1 else {})
    export = export.assign("gold", names.find_all(export.free, "gold"))
    if len(parts) == 1:
        return export
    return export.noting("items-per-hit", f"took each HIT as {len(parts)} items, pairing inputs and answers by name.")


def _accepted(export: Export) -> Export:
    return export.without(export.cells("AssignmentStatus").str.lower() == "rejected", "rejected assignment")


def _answers(export: Export, options: ReadOptions) -> dict[str, Cells]:
    columns = export.prefixed("answer.")
    packed = columns.pop(names.spelled(columns, "taskAnswers") or "", None)
    answers = {name: text_cells(export.frame[column]) for name, column in columns.items()}
    if packed:  # Crowd HTML elements may send all their answers as one JSON cell.
        forms = [next(iter(objects(cell)), {}) for cell in export.frame[packed]]
        answers |= unpacked(forms, export.frame.index, export.origin.name)
    return form_answers(answers, options)


def _slots(inputs: dict[str, Cells], answers: dict[str, Cells]) -> dict[str, tuple[dict[str, Cells], dict[str, Cells]]]:
    """The inputs and answers of each item in a HIT. They pair up by a number in their names, or by the whole name."""
    by_input, by_answer = _by_number(inputs), _by_number(answers)
    numbers = [number for number in by_answer if number and number in by_input]
    if len(numbers) > 1 and len({tuple(by_answer[number]) for number in numbers}) < len(numbers):
        return {number: (by_input.get("", {}) | by_input[number], by_answer[number]) for number in numbers}
    paired = [name for name in answers if name in inputs and not answers[name].equals(inputs[name])]
    if len(paired) > 1:
        return {name: ({"input": inputs[name]}, {"answer": answers[name]}) for name in paired}
    # A form often echoes its inputs as hidden answers.
    echoes = {name for name in answers if name in inputs and name not in paired}
    return {"": (inputs, {name: each for name, each in answers.items() if name not in echoes} or answers)}


def _by_number(columns: dict[str, Cells]) -> dict[str, dict[str, Cells]]:
    slots: defaultdict[str, dict[str, Cells]] = defaultdict(dict)
    for name, each in columns.items():
        found = re.fullmatch(r"(.*?)[_-]?(\d+)(\D*)", name)
        slots[found[2] if found else ""][(found[1] + found[3]).strip("_-") or "value" if found else name] = each
    return dict(slots)


TOOL = Tool("Mechanical Turk", "long", _matches, _read)
SURVEY = Tool("Mechanical Turk", "survey", _is_survey, _read_survey)
