"""Crowdsourcing platforms: Mechanical Turk and SageMaker, which share their forms, Appen, Toloka and Zooniverse."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import NO_TICKS, Cells, is_true, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed, records
from mlabel_core.reading.tools.export import Export, VoteTable, ticks_from_flags
from mlabel_core.reading.tools.flattening import with_checkbox_questions
from mlabel_core.support.wording import natural_key

# Columns of cells, by name.
_Columns = dict[str, Cells]

MTURK = "HITId WorkerId answer.*"

_MTURK_ROLES = {"WorkerId": "assessor", "SubmitTime": "time"}
_SAGEMAKER_PATH = re.compile(r"(.*?)/?(?:annotations/)?(?:worker-response/)?(?:iteration-\d+/)?(?<![^/])(\d+)/[^/]+")
_APPEN_OWN = re.compile("golden|id|missed|started at|tainted|channel|trust|country|region|city|ip")
_ZOONIVERSE_MARK = {"tool", "x", "toolIndex", "toolType"}


def is_mturk_survey(export: Export) -> bool:
    """Returns whether the table is a batch of Mechanical Turk with one page for all, whose answers share classes."""
    if not export.has(MTURK) or export.has("input.*") or export.texts("WorkerId").duplicated().mean() > 0.1:
        return False
    profiles = [Profile.of(cells) for cells in _mturk_answers(export).values()][:50]
    alike = sum(any(one.share_in(other) >= 0.5 for other in profiles if other is not one) for one in profiles)
    return alike >= (2 if export.texts("HITId").nunique() == 1 else 5)


def read_mturk(export: Export) -> Export:
    """Returns Mechanical Turk's batch results as an `Export` with a row for each item of each assignment.

    A survey has a row for each worker instead, and a column for each answer.
    """
    export = export.without(export.texts("AssignmentStatus").str.lower() == "rejected", "rejected assignment")
    own = {name: export.texts(name) for name in _MTURK_ROLES}
    if not (answers := _mturk_answers(export)):
        raise export.no_classes_error()
    if export.layout == "survey":
        in_order = {question: answers[question] for question in sorted(answers, key=natural_key)}
        return export.rebuilt(pd.DataFrame(own | in_order), _MTURK_ROLES)
    inputs = {name: text_cells(export.frame[column]) for name, column in export.prefixed("input.").items()}
    hit = export.texts("HITId")
    parts, asked = [], dict[str, None]()
    for slot, (about, slot_answers) in _items_in_hit(inputs, answers).items():
        answered = {f"Answer.{name}" if name in about else name: each for name, each in slot_answers.items()}
        part = pd.DataFrame({"HITId": hit + f"#{slot}" if slot else hit, **own, **about, **answered})
        # The last HIT of a batch may have fewer items than slots.
        parts.append(part.dropna(how="all", subset=[*about, *answered]) if slot else part)
        asked |= dict.fromkeys(answered)
    export = export.rebuilt(pd.concat(parts).sort_index(kind="stable"), _MTURK_ROLES | {"HITId": "item"})
    export = export.asking([*asked])
    export = export.assign("gold", names.find_all(export.free, "gold"))
    if len(parts) == 1:
        return export
    return export.noting("items-per-hit", f"took each HIT as {len(parts)} items, pairing inputs and answers by name.")


def _mturk_answers(export: Export) -> _Columns:
    """Returns a dict of each question of a batch and its column of answers, from the Answer columns and any JSON."""
    columns = export.prefixed("answer.")
    packed = columns.pop(names.spelled(columns, "taskAnswers") or "", None)
    answers = {name: text_cells(export.frame[column]) for name, column in columns.items()}
    # Crowd HTML elements may send all their answers as one JSON cell.
    forms = [next(iter(objects(cell)), {}) for cell in export.frame[packed]] if packed else []
    return _form_answers(export, answers, forms)


def _items_in_hit(inputs: _Columns, answers: _Columns) -> dict[str, tuple[_Columns, _Columns]]:
    """Returns a dict with an entry for each item in a HIT: a pair of its input columns and its answer columns.

    They are paired by a number in their names, or by the name. A HIT of one item has the one key "".
    """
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


def _by_number(columns: _Columns) -> dict[str, _Columns]:
    """Returns a dict of dicts of the columns: by the number in their names, or "", and then by the rest."""
    slots: defaultdict[str, _Columns] = defaultdict(dict)
    for name, each in columns.items():
        found = re.fullmatch(r"(.*?)[_-]?(\d+)(\D*)", name)
        number, rest = (found[2], (found[1] + found[3]).strip("_-") or "value") if found else ("", name)
        slots[number][rest] = each
    return dict(slots)


def with_sagemaker_joined(exports: list[Export]) -> list[Export]:
    """Returns the exports with SageMaker's files of responses, and the manifest that has their texts, as one export."""
    files = (each for each in exports if "answers" in each.frame and len(each.frame) == 1)
    answers = {each: objects(each.frame["answers"].iloc[0]) for each in files if each.origin.role == "votes"}
    responses = {each: own for each, own in answers.items() if any("answerContent" in answer for answer in own)}
    if not responses:
        return exports
    first = next(iter(responses))
    manifests = [each for each in exports if each.origin.name.endswith(".manifest")]
    others = " and the files with it" if len({each.origin.file for each in responses}) > 1 else ""
    notes = tuple(note for each in (*responses, *manifests) for note in each.notes)
    whole = replace(first.moved(name=first.origin.file + others), tool="SageMaker Ground Truth", notes=notes)
    read = replace(_read_sagemaker(whole, responses, manifests), layout="long")
    return [read if e is first else e for e in exports if e is first or not (e in responses or e in manifests)]


def _read_sagemaker(whole: Export, responses: dict[Export, list[dict[str, Any]]], manifests: list[Export]) -> Export:
    """Returns an `Export` with a row for each worker's response, and the item's text or file from the manifest."""
    places = {each: _job_and_line(each) for each in responses}
    several_jobs = len({job for job, _ in places.values()}) > 1
    items = {each: f"{job}/{line}" if several_jobs else line for each, (job, line) in places.items()}
    answers = [answer | {"item": items[each]} for each, own in responses.items() for answer in own]
    roles = {"item": "item", "workerId": "assessor", "submissionTime": "time"}
    frame = frame_of([{key: answer.get(key) for key in roles} for answer in answers], whole.origin.name)
    whole = whole.rebuilt(frame, roles)
    asked = _form_answers(whole, {}, [as_object(answer.get("answerContent")) for answer in answers])
    if not (asked := {name: cells for name, cells in asked.items() if name not in roles}):
        raise whole.no_classes_error()
    whole = whole.with_cells(asked).asking([*asked])
    if len(manifests) == 1 and not several_jobs:
        lines = manifests[0].frame.reset_index(drop=True).rename(index=str)
        for key, column in (("source", "text"), ("source-ref", "file")):
            if key in lines and column not in asked:
                whole = whole.with_cells({column: frame["item"].map(lines[key])})
    return whole


def _job_and_line(export: Export) -> tuple[str, str]:
    """Returns a SageMaker response's job and its line of the manifest. A file without its folder has its own name."""
    found = _SAGEMAKER_PATH.fullmatch(export.origin.name)
    return (found[1], found[2]) if found else ("", export.origin.owner)


def _form_answers(export: Export, fields: _Columns, forms: Sequence[dict[str, Any]]) -> _Columns:
    """Returns a dict of each question of a Crowd HTML form and its column of answers, less drawings.

    `fields` are the answers that have a column already, and `forms` those sent as one object for each row.
    """
    if forms:
        packed = frame_of([_dotted(form) for form in forms], export.origin.name).set_axis(export.frame.index)
        fields = fields | {name: packed[name] for name in packed.columns}
    answers = {}
    for name, cells in fields.items():
        cells = cells.where(cells != "{}")  # An empty box is sent as {}.
        if cells.count() and not cells.str.match(r"\[?\{").any() and ".inputImage" not in name:
            answers[re.sub(r"\.labels?$", "", name)] = cells
    answers = _one_column_each(answers)
    if export.options.ticks == "each":
        answers |= {name: cells.fillna(NO_TICKS) for name, cells in answers.items() if cells.str.contains(r"\|").any()}
    return answers


def _dotted(answer: dict[str, Any], prefix: str = "") -> dict[str, str | None]:
    """Returns a flat dict of a nested form's values as text, keyed by the path to each with dots between."""
    flat: dict[str, str | None] = {}
    for key, value in answer.items():
        flat |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: text_of(value)}
    return flat


def _one_column_each(answers: _Columns) -> _Columns:
    """Returns the dict of answers with each group of true/false columns as one column of the options chosen."""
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


def is_appen(export: Export) -> bool:
    """Returns whether the table is Appen's full or aggregated report. Without underscores more columns must match."""
    own = {column.lower() for column in export.columns}
    is_report = "_unit_id" in own and bool(own & {"_worker_id", "_trusted_judgments", "_unit_state"})
    return is_report or export.has("_unit_id _worker_id _tainted")


def read_appen(export: Export) -> Export:
    """Returns the full report of Appen, formerly CrowdFlower, as an `Export` whose columns have their roles."""
    if not export.has("_worker_id"):
        fault = f"{export.origin.name} is Appen's aggregated report, which has each item's result but no votes."
        raise InputError(f"{fault} Download the full report instead.")
    export = export.without(is_true(export.texts("_tainted")), "tainted judgment")
    for role, name in (("item", "_unit_id"), ("assessor", "_worker_id"), ("time", "_created_at")):
        # The job's own data may have a column of the same name, less the underscore.
        exact = [column for column in export.columns if column.lower() == name]
        export = export.assign(role, exact or [export.column(name)])
    export = export.assign("gold", [column for column in export.free if names.words(column).endswith(" gold")])
    own = [column for column in export.free if column.startswith("_") or names.words(column).endswith(" gold reason")]
    if not any(column.startswith("_") for column in export.columns):
        own += [column for column in export.free if _APPEN_OWN.fullmatch(names.words(column))]
    return with_checkbox_questions(export.assign("ignore", own))


def read_appen_json(export: Export) -> Export:
    """Returns Appen's JSON report as an `Export` with a row for each judgment, as its full report has."""
    rows = [
        as_object(unit.get("data"))
        | as_object(judgment.get("data"))
        | {f"_{key}": judgment.get(key) for key in ("worker_id", "created_at", "tainted")}
        | {"_unit_id": unit.get("id")}
        for unit in records(export.frame)
        for judgment in objects(dig(unit, "results", "judgments"))
    ]
    return read_appen(export.rebuilt(frame_of(rows, export.origin.name), {}))


def read_toloka(export: Export) -> Export:
    """Returns Toloka's results as an `Export` whose INPUT:, OUTPUT:, GOLDEN: and ASSIGNMENT: columns have roles."""
    is_void = export.texts("ASSIGNMENT:status").str.upper().isin(["REJECTED", "SKIPPED", "EXPIRED"])
    export = export.without(is_void, "row", "of rejected, skipped or expired work")
    export = export.assign_first(item="ASSIGNMENT:task_id", assessor="ASSIGNMENT:worker_id")
    export = export.assign_first(time="ASSIGNMENT:submitted|ASSIGNMENT:started")
    export, outputs = _without_prefix(export, "output:")
    export, golden = _without_prefix(export, "golden:", "_gold")
    export, inputs = _without_prefix(export, "input:")
    export = export.assign("label", outputs).assign("gold", golden)
    export = export.assign("ignore", [column for column in export.free if column not in inputs])
    if export.having("item"):
        return export
    taken = "it has no task id, so took all the inputs together as the item."
    return export.assign("item", inputs).noting("guessed-role", taken)


def _without_prefix(export: Export, prefix: str, suffix: str = "") -> tuple[Export, list[str]]:
    """Returns a pair: the export with the prefix taken from its columns where the name is free, and those columns."""
    short = {column: name + suffix for name, column in export.prefixed(prefix).items()}
    new = {column: name if name and name not in export.frame else column for column, name in short.items()}
    return replace(export, frame=export.frame.rename(columns=new)), list(new.values())


@dataclass(frozen=True)
class _Answer:
    """The answer to one Zooniverse task. `chosen` is None for a drawing, or for an answer about one of its marks."""

    key: str
    wording: str
    chosen: list[Any] | None
    is_list: bool


def read_zooniverse(export: Export) -> Export:
    """Returns an `Export` with a row for each vote in Zooniverse's classifications, whose answers are JSON."""
    table, seen = VoteTable(export), set()
    classifications = list(_with_shortcuts_merged(list(_classifications(export))))
    titles = _titles(classifications)
    wanted = ("subject_ids", "user_name", "subject_data", "created_at", "gold_standard")
    rows = zip(classifications, *(export.texts(name).fillna("") for name in wanted), strict=True)
    for answers, subject, who, about, time, is_gold in rows:
        facts = {} if subject in seen else as_object(dig(about, subject))
        seen.add(subject)
        table.item(subject, {key: value for key, value in facts.items() if key != "retired"})
        for answer in answers:
            question = titles.get((answer.key, answer.wording), answer.key)
            if answer.chosen is None:
                table.skip("drawing", kind="drawings")
            elif answer.chosen:
                gold = text_of(answer.chosen) if is_gold.lower() == "true" else None
                table.vote(who, answer.chosen, question, time=time, gold=gold)
            else:
                table.seen(who, question, time=time)
                table.skip("empty answer")
    wording = {key: text for (key, text), title in titles.items() if title == key and text}
    return replace(table.finish(), wording=wording)


def _classifications(export: Export) -> Iterator[list[_Answer]]:
    """Yields a list of the `_Answer`s in each Zooniverse classification, and refuses a row of broken JSON."""
    workflows = export.texts("workflow_id")
    several = workflows.nunique() > 1
    for row, cell, workflow in zip(export.frame.index, export.texts("annotations").fillna(""), workflows, strict=True):
        if isinstance(tasks := parsed(cell), str) and cell:
            raise InputError(f'{export.origin.name}, row {row}: "annotations" is not valid JSON. Export it again.')
        yield [answer for task in objects(tasks) for answer in _task_answers(task, f"{workflow} " if several else "")]


def _task_answers(task: dict[str, Any], prefix: str) -> list[_Answer]:
    """Returns a list with an `_Answer` for a Zooniverse task, or for each task inside a combo task.

    `prefix` names the workflow.
    """
    value = task.get("value")
    if inner := [each for each in objects(value) if "task" in each]:
        return [answer for each in inner for answer in _task_answers(each, prefix)]
    values = as_list(value) if isinstance(value, list | dict) else [value]
    is_drawn = "markIndex" in task or any(isinstance(each, dict) and _ZOONIVERSE_MARK & each.keys() for each in values)
    chosen = None if is_drawn else list(filter(None, (text_of(_chosen(each)) for each in values)))
    is_list = isinstance(value, list) and not objects(value)
    return [_Answer(f"{prefix}{task.get('task')}", text_of(task.get("task_label")) or "", chosen, is_list)]


def _chosen(value: Any) -> Any:
    """Returns the class in one of Zooniverse's values: a survey task's choice, a dropdown's option, or the value
    itself.
    """
    return value.get("choice") or value.get("label") or value.get("value") if isinstance(value, dict) else value


def _with_shortcuts_merged(classifications: list[list[_Answer]]) -> Iterator[list[_Answer]]:
    """Yields each list of answers with any shortcut, such as "Nothing here", as a class of the task that it skips."""
    given: Counter[str] = Counter()
    instead: Counter[tuple[str, str]] = Counter()
    for answers in classifications:
        given.update(answer.key for answer in answers if answer.chosen)
        lists = [answer.key for answer in answers if answer.chosen and answer.is_list]
        instead.update((key, other.key) for key in lists for other in answers if other.chosen == [])
    pairs = [pair for pair, times in instead.most_common() if given[pair[1]] and times >= 0.8 * given[pair[0]]]
    main = dict(reversed(pairs))
    # Two tasks that exclude each other are each other's shortcut, and the one answered more often is the main one.
    main = {key: to for key, to in main.items() if main.get(to) != key or (given[key], key) < (given[to], to)}
    for answers in classifications:
        ticked = {main[answer.key]: answer.chosen for answer in answers if answer.key in main and answer.chosen}
        kept = (answer for answer in answers if answer.key not in main)
        yield [replace(each, chosen=ticked.get(each.key, [])) if each.chosen == [] else each for each in kept]


def _titles(classifications: list[list[_Answer]]) -> dict[tuple[str, str], str]:
    """Returns a dict from each task's key and wording to its question's name: the key, unless it was reworded."""
    asked = dict.fromkeys((each.key, each.wording) for answers in classifications for each in answers if each.chosen)
    wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for key, wording in asked:
        if wording:
            wordings[key].setdefault(names.key(wording), wording)
    reworded = {gist: wording for own in wordings.values() if len(own) > 1 for gist, wording in own.items()}
    return {(key, wording): reworded.get(names.key(wording), key) for key, wording in asked}
