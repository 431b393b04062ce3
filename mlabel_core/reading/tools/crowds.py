"""Crowdsourcing platforms: Appen, Toloka and Zooniverse."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import is_true, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.votes import VoteTable, with_checkbox_questions

_APPEN_OWN = re.compile("golden|id|missed|started at|tainted|channel|trust|country|region|city|ip")
_MARK = {"tool", "x", "toolIndex", "toolType"}


def is_appen(export: Export) -> bool:
    """Returns whether the table is one of Appen's reports: full, aggregated or JSON."""
    own = {column.lower() for column in export.columns}
    is_report = "_unit_id" in own and bool(own & {"_worker_id", "_trusted_judgments", "_unit_state"})
    return is_report or export.has("_unit_id", "_worker_id", "_tainted") or export.has("results", "data", "job_id")


def read_appen(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in the full or the JSON report of Appen, formerly CrowdFlower and Figure Eight."""
    if export.has("results", "job_id"):
        export = _unnested(export)
    if not export.has("_worker_id"):
        raise InputError(
            f"{export.origin.name} is Appen's aggregated report, which has each item's result but no votes. Download "
            "the full report instead."
        )
    export = export.without(is_true(export.cells("_tainted")), "tainted judgment")
    for role, name in (("item", "_unit_id"), ("assessor", "_worker_id"), ("time", "_created_at")):
        # The job's own data may have a column of the same name, less the underscore.
        exact = [column for column in export.columns if column.lower() == name]
        export = export.assign(role, exact or [export.column(name)])
    export = export.assign("gold", [column for column in export.free if names.words(column).endswith(" gold")])
    own = [column for column in export.free if column.startswith("_") or names.words(column).endswith(" gold reason")]
    if not any(column.startswith("_") for column in export.columns):
        own += [column for column in export.free if _APPEN_OWN.fullmatch(names.words(column))]
    return with_checkbox_questions(export.assign("ignore", own))


def _unnested(export: Export) -> Export:
    """Returns Appen's JSON report with a row for each judgment, as its full report has."""
    rows = [
        as_object(unit.get("data"))
        | as_object(judgment.get("data"))
        | {f"_{key}": judgment.get(key) for key in ("worker_id", "created_at", "tainted")}
        | {"_unit_id": unit.get("id")}
        for unit in records(export.frame)
        for judgment in objects(dig(unit, "results", "judgments"))
    ]
    return export.rebuilt(frame_of(rows, export.origin.name), {})


def is_toloka(export: Export) -> bool:
    """Returns whether the table has Toloka's OUTPUT: columns beside INPUT: or ASSIGNMENT: ones."""
    return bool(export.prefixed("output:") and (export.prefixed("input:") or export.prefixed("assignment:")))


def read_toloka(export: Export, options: ReadOptions) -> Export:
    """Returns a pool's results, which have INPUT:, OUTPUT:, GOLDEN: and ASSIGNMENT: columns."""
    is_void = export.cells("ASSIGNMENT:status").str.upper().isin(["REJECTED", "SKIPPED", "EXPIRED"])
    export = export.without(is_void, "row", "of rejected, skipped or expired work")
    export = export.assign_first(item="ASSIGNMENT:task_id", assessor="ASSIGNMENT:worker_id")
    export = export.assign_first(time=("ASSIGNMENT:submitted", "ASSIGNMENT:started"))
    export, outputs = _shortened(export, "output:")
    export, golden = _shortened(export, "golden:", "_gold")
    export, inputs = _shortened(export, "input:")
    export = export.assign("label", outputs).assign("gold", golden)
    export = export.assign("ignore", [column for column in export.free if column not in inputs])
    if export.having("item"):
        return export
    taken = "it has no task id, so took all the inputs together as the item."
    return export.assign("item", inputs).noting("guessed-role", taken)


def _shortened(export: Export, prefix: str, suffix: str = "") -> tuple[Export, list[str]]:
    """Returns the export with the prefix taken from its columns, where that name is free, and those columns."""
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


def is_zooniverse(export: Export) -> bool:
    """Returns whether the table has the columns of Zooniverse's classification export."""
    return export.has("subject_ids", "annotations") and bool(export.column("user_name", "classification_id"))


def read_zooniverse(export: Export, options: ReadOptions) -> Export:
    """Returns the votes in a classification export, which has the answers as JSON in one column."""
    table, seen = VoteTable(export, options), set()
    classifications = _with_shortcuts_merged(list(_classifications(export)))
    titles = _titles(classifications)
    wanted = ("subject_ids", "user_name", "subject_data", "created_at", "gold_standard")
    rows = zip(classifications, *(export.cells(name).fillna("") for name in wanted), strict=True)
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
    """Yields the answers of each Zooniverse classification, and refuses a row of broken JSON."""
    workflows = export.cells("workflow_id")
    several = workflows.nunique() > 1
    for row, cell, workflow in zip(export.frame.index, export.cells("annotations").fillna(""), workflows, strict=True):
        if isinstance(tasks := parsed(cell), str) and cell:
            raise InputError(f'{export.origin.name}, row {row}: "annotations" is not valid JSON. Export it again.')
        yield [_answer(task, f"{workflow} " if several else "") for task in _tasks(tasks)]


def _tasks(annotations: Any) -> Iterator[dict[str, Any]]:
    """Yields the tasks of one classification, with a combo task replaced by those inside it."""
    for task in objects(annotations):
        inner = [each for each in objects(task.get("value")) if "task" in each]  # A combo task holds others.
        yield from inner or [task]


def _answer(task: dict[str, Any], prefix: str) -> _Answer:
    """Returns what was chosen in one task. `prefix` names the workflow, where there are several."""
    value = task.get("value")
    values = as_list(value) if isinstance(value, list | dict) else [value]
    is_drawn = "markIndex" in task or any(isinstance(each, dict) and _MARK & each.keys() for each in values)
    chosen = None if is_drawn else list(filter(None, (text_of(_chosen(each)) for each in values)))
    is_list = isinstance(value, list) and not objects(value)
    return _Answer(f"{prefix}{task.get('task')}", text_of(task.get("task_label")) or "", chosen, is_list)


def _chosen(value: Any) -> Any:
    """Returns a survey task's choice, a dropdown's option, or a question's answer."""
    return value.get("choice") or value.get("label") or value.get("value") if isinstance(value, dict) else value


def _with_shortcuts_merged(classifications: list[list[_Answer]]) -> list[list[_Answer]]:
    """Returns the answers with each shortcut, such as "Nothing here", as a class of the task that it skips."""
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

    def merged(answers: list[_Answer]) -> list[_Answer]:
        ticked = {main[answer.key]: answer.chosen for answer in answers if answer.key in main and answer.chosen}
        kept = (answer for answer in answers if answer.key not in main)
        return [replace(each, chosen=ticked.get(each.key, [])) if each.chosen == [] else each for each in kept]

    return [merged(answers) for answers in classifications]


def _titles(classifications: list[list[_Answer]]) -> dict[tuple[str, str], str]:
    """Returns each question's name: its task's key or, if that key has asked several things, its wording."""
    asked = dict.fromkeys((each.key, each.wording) for answers in classifications for each in answers if each.chosen)
    wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for key, wording in asked:
        if wording:
            wordings[key].setdefault(names.key(wording), wording)
    reworded = {gist: wording for own in wordings.values() if len(own) > 1 for gist, wording in own.items()}
    return {(key, wording): reworded.get(names.key(wording), key) for key, wording in asked}
