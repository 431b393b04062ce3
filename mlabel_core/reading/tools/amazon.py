"""Mechanical Turk and SageMaker Ground Truth, which share Amazon's Crowd HTML elements."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from mlabel_core.reading.cells import NO_TICKS, Cells, is_true, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_object, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.votes import no_classification, ticks_from_flags
from mlabel_core.support.wording import natural_key

_ROLES = {"WorkerId": "assessor", "SubmitTime": "time"}
_RESPONSE_PATH = re.compile(r"(.*?)/?(?:annotations/)?(?:worker-response/)?(?:iteration-\d+/)?(?<![^/])(\d+)/[^/]+")


def is_mturk(export: Export) -> bool:
    """Returns whether the table has the columns of Mechanical Turk's batch results."""
    return export.has("HITId", "WorkerId") and bool(export.prefixed("answer."))


def is_mturk_survey(export: Export) -> bool:
    """Returns whether the batch is one page for everybody, on which several answers share their classes."""
    if not is_mturk(export) or export.prefixed("input.") or export.cells("WorkerId").duplicated().mean() > 0.1:
        return False
    profiles = [Profile.of(cells) for cells in _answers(export, ReadOptions()).values()][:50]
    alike = sum(any(one.share_in(other) >= 0.5 for other in profiles if other is not one) for one in profiles)
    return alike >= (2 if export.cells("HITId").nunique() == 1 else 5)


def read_mturk_survey(export: Export, options: ReadOptions) -> Export:
    """Returns a one-page batch with a row for each worker and a column for each answer."""
    export = _accepted(export)
    answers = _answers(export, options)
    columns = {name: export.cells(name) for name in _ROLES} | {q: answers[q] for q in sorted(answers, key=natural_key)}
    return export.rebuilt(pd.DataFrame(columns), _ROLES)


def read_mturk(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in batch results, with a row for each item of each assignment."""
    export = _accepted(export)
    inputs = {name: text_cells(export.frame[column]) for name, column in export.prefixed("input.").items()}
    if not (answers := _answers(export, options)):
        raise no_classification(export, [])
    hit, own = export.cells("HITId"), {name: export.cells(name) for name in _ROLES}
    parts, asked = [], dict[str, None]()
    for slot, (about, slot_answers) in _slots(inputs, answers).items():
        answered = {f"Answer.{name}" if name in about else name: each for name, each in slot_answers.items()}
        part = pd.DataFrame({"HITId": hit + f"#{slot}" if slot else hit, **own, **about, **answered})
        # The last HIT of a batch may have fewer items than slots.
        parts.append(part.dropna(how="all", subset=[*about, *answered]) if slot else part)
        asked |= dict.fromkeys(answered)
    export = export.rebuilt(pd.concat(parts).sort_index(kind="stable"), _ROLES | {"HITId": "item"}).asking([*asked])
    export = export.assign("gold", names.find_all(export.free, "gold"))
    if len(parts) == 1:
        return export
    return export.noting("items-per-hit", f"took each HIT as {len(parts)} items, pairing inputs and answers by name.")


def _accepted(export: Export) -> Export:
    """Returns the batch without its rejected assignments."""
    return export.without(export.cells("AssignmentStatus").str.lower() == "rejected", "rejected assignment")


def _answers(export: Export, options: ReadOptions) -> dict[str, Cells]:
    """Returns the cells of each question of a batch, from its Answer columns and any JSON of answers."""
    columns = export.prefixed("answer.")
    packed = columns.pop(names.spelled(columns, "taskAnswers") or "", None)
    answers = {name: text_cells(export.frame[column]) for name, column in columns.items()}
    if packed:  # Crowd HTML elements may send all their answers as one JSON cell.
        forms = [next(iter(objects(cell)), {}) for cell in export.frame[packed]]
        answers |= _unpacked(forms, export.frame.index, export.origin.name)
    return _form_answers(answers, options)


def _slots(inputs: dict[str, Cells], answers: dict[str, Cells]) -> dict[str, tuple[dict[str, Cells], dict[str, Cells]]]:
    """Returns the inputs and answers of each item in a HIT, paired by a number in their names or by the name."""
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
    """Returns the columns grouped by the number in their names, and keyed within a group by the rest."""
    slots: defaultdict[str, dict[str, Cells]] = defaultdict(dict)
    for name, each in columns.items():
        found = re.fullmatch(r"(.*?)[_-]?(\d+)(\D*)", name)
        slots[found[2] if found else ""][(found[1] + found[3]).strip("_-") or "value" if found else name] = each
    return dict(slots)


def join_sagemaker(exports: Sequence[Export], options: ReadOptions) -> list[Export]:
    """Returns the tables with SageMaker's files of responses, and the manifest that has their texts, as one."""
    responses = [export for export in exports if _is_response(export)]
    if not responses:
        return list(exports)
    manifests = [export for export in exports if export.origin.name.endswith(".manifest")]
    first = responses[0]
    others = " and the files with it" if len({each.origin.file for each in responses}) > 1 else ""
    origin = replace(first.origin, name=first.origin.file + others)
    notes = tuple(note for each in (*responses, *manifests) for note in each.notes)
    whole = replace(first, origin=origin, tool="SageMaker Ground Truth", layout="long", notes=notes)
    parts = {*responses, *manifests}
    read = _read_sagemaker(whole, responses, manifests, options)
    return [read if export is first else export for export in exports if export is first or export not in parts]


def _is_response(export: Export) -> bool:
    """Returns whether the table is SageMaker's file of workers' responses to one item."""
    if "answers" not in export.frame or len(export.frame) != 1 or export.origin.role != "votes":
        return False
    return any("answerContent" in answer for answer in objects(export.frame["answers"].iloc[0]))


def _read_sagemaker(whole: Export, responses: list[Export], manifests: list[Export], options: ReadOptions) -> Export:
    """Returns a row for each worker's response, with the item's text or file from the manifest."""
    places = [_place(export) for export in responses]
    several_jobs = len({job for job, _ in places}) > 1
    answers = [
        answer | {"item": f"{job}/{line}" if several_jobs else line}
        for (job, line), export in zip(places, responses, strict=True)
        for answer in objects(export.frame["answers"].iloc[0])
    ]
    roles = {"item": "item", "workerId": "assessor", "submissionTime": "time"}
    frame = frame_of([{key: answer.get(key) for key in roles} for answer in answers], whole.origin.name)
    forms = [as_object(answer.get("answerContent")) for answer in answers]
    asked = _form_answers(_unpacked(forms, frame.index, whole.origin.name), options)
    if not (asked := {name: cells for name, cells in asked.items() if name not in roles}):
        raise no_classification(whole, [])
    frame = pd.concat([frame, pd.DataFrame(asked)], axis=1)
    if len(manifests) == 1 and not several_jobs:
        lines = records(manifests[0].frame)
        for key, column in (("source", "text"), ("source-ref", "file")):
            if key in manifests[0].frame and column not in frame:
                frame[column] = frame["item"].map({str(n): line[key] for n, line in enumerate(lines)})
    return whole.rebuilt(frame, roles).asking([*asked])


def _place(export: Export) -> tuple[str, str]:
    """Returns a response's job and line of the manifest. A file without its folder is known by its own name."""
    found = _RESPONSE_PATH.fullmatch(export.origin.name)
    return (found[1], found[2]) if found else ("", export.origin.owner)


def _unpacked(forms: Sequence[dict[str, Any]], index: "pd.Index[Any]", file: str) -> dict[str, Cells]:
    """Returns a column for each value that Crowd HTML elements sent, named by the path to the value."""
    flat = frame_of([_dotted(form) for form in forms], file)
    return {str(name): text_cells(cells).set_axis(index) for name, cells in flat.items()}


def _form_answers(fields: dict[str, Cells], options: ReadOptions) -> dict[str, Cells]:
    """Returns a column for each question of a form, less drawings."""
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
    """Returns the values of a nested form, keyed by the path to each with dots between."""
    flat: dict[str, str | None] = {}
    for key, value in answer.items():
        flat |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: text_of(value)}
    return flat


def _one_column_each(answers: dict[str, Cells]) -> dict[str, Cells]:
    """Returns the answers with each group of true/false columns as one column that names the options chosen."""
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
