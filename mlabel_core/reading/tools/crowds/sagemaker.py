"""SageMaker Ground Truth's worker responses: a JSON file for each item, in a folder numbered by its manifest line."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_object, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import no_classification
from mlabel_core.reading.tools.crowds.crowd_forms import form_answers, unpacked
from mlabel_core.reading.tools.export import Export


def join_responses(exports: Sequence[Export], options: ReadOptions) -> list[Export]:
    """All the files of responses, and the manifest that has their texts, as one table."""
    responses = [export for export in exports if _is_response(export)]
    if not responses:
        return list(exports)
    manifests = [export for export in exports if export.origin.name.endswith(".manifest")]
    first = responses[0]
    is_one_file = len({each.origin.file for each in responses}) == 1
    origin = replace(
        first.origin, name=first.origin.file if is_one_file else f"{first.origin.file} and the files with it"
    )
    notes = tuple(note for each in (*responses, *manifests) for note in each.notes)
    whole = replace(first, origin=origin, tool="SageMaker Ground Truth", layout="long", notes=notes)
    parts = {*responses, *manifests}
    read = _read(whole, responses, manifests, options)
    return [read if export is first else export for export in exports if export is first or export not in parts]


def _is_response(export: Export) -> bool:
    if "answers" not in export.frame or len(export.frame) != 1 or export.origin.role != "votes":
        return False
    return any("answerContent" in answer for answer in objects(export.frame["answers"].iloc[0]))


def _read(whole: Export, responses: list[Export], manifests: list[Export], options: ReadOptions) -> Export:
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
    asked = form_answers(unpacked(forms, frame.index, whole.origin.name), options)
    if not (asked := {name: cells for name, cells in asked.items() if name not in roles}):
        raise no_classification(whole, [])
    frame = pd.concat([frame, pd.DataFrame(asked)], axis=1)
    if len(manifests) == 1 and not several_jobs:
        lines = records(manifests[0].frame)
        for key, column in (("source", "text"), ("source-ref", "file")):
            if key in manifests[0].frame and column not in frame:
                frame[column] = frame["item"].map({str(n): line[key] for n, line in enumerate(lines)})
    questions = {name: (name,) for name in asked} if len(asked) > 1 else {}
    return replace(whole.rebuilt(frame, roles | dict.fromkeys(asked, "label")), questions=questions)


def _place(export: Export) -> tuple[str, str]:
    """The job and the manifest's line. A file without its folder is known by its own name."""
    found = re.fullmatch(
        r"(?:(.*?)/?(?:annotations/)?(?:worker-response/)?(?:iteration-\d+/)?)(?<![^/])(\d+)/[^/]+", export.origin.name
    )
    return (found[1], found[2]) if found else ("", export.origin.owner)
