"""Zooniverse's classification export: a row per classification, with the answers as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mlabel_core.data.errors import InputError
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.nested import as_list, as_object, dig, objects, parsed
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_MARK = {"tool", "x", "toolIndex", "toolType"}


@dataclass(frozen=True)
class _Answer:
    """`chosen` is None for a drawing, or an answer about one of its marks."""

    key: str
    wording: str
    chosen: list[Any] | None
    is_list: bool


def _matches(export: Export) -> bool:
    return export.has("subject_ids", "annotations") and bool(export.column("user_name", "classification_id"))


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, seen = Ballots(export, options), set()
    classifications = _with_shortcuts_merged(list(_classifications(export)))
    titles = _titles(classifications)
    wanted = ("subject_ids", "user_name", "subject_data", "created_at", "gold_standard")
    rows = zip(classifications, *(export.cells(name).fillna("") for name in wanted), strict=True)
    for answers, subject, who, about, time, is_gold in rows:
        facts = {} if subject in seen else as_object(dig(about, subject))
        seen.add(subject)
        ballots.item(subject, {key: value for key, value in facts.items() if key != "retired"})
        for answer in answers:
            question = titles.get((answer.key, answer.wording), answer.key)
            if answer.chosen is None:
                ballots.other_kind("drawings", "drawing")
            elif answer.chosen:
                gold = text_of(answer.chosen) if is_gold.lower() == "true" else None
                ballots.vote(who, answer.chosen, question, time=time, gold=gold)
            else:
                ballots.seen(who, question, time=time)
                ballots.skip("empty answer")
    wording = {key: text for (key, text), title in titles.items() if title == key and text}
    return replace(ballots.finish(), wording=wording)


def _classifications(export: Export) -> Iterator[list[_Answer]]:
    workflows = export.cells("workflow_id")
    several = workflows.nunique() > 1
    for row, cell, workflow in zip(export.frame.index, export.cells("annotations").fillna(""), workflows, strict=True):
        if isinstance(tasks := parsed(cell), str) and cell:
            raise InputError(
                f'{export.origin.name}, row {row}: "annotations" is not valid JSON. Export the file again.'
            )
        yield [_answer(task, f"{workflow} " if several else "") for task in _tasks(tasks)]


def _tasks(annotations: Any) -> Iterator[dict[str, Any]]:
    for task in objects(annotations):
        inner = [each for each in objects(task.get("value")) if "task" in each]  # A combo task holds others.
        yield from inner or [task]


def _answer(task: dict[str, Any], prefix: str) -> _Answer:
    value = task.get("value")
    values = as_list(value) if isinstance(value, list | dict) else [value]
    is_drawn = "markIndex" in task or any(isinstance(each, dict) and _MARK & each.keys() for each in values)
    chosen = None if is_drawn else list(filter(None, (text_of(_chosen(each)) for each in values)))
    is_list = isinstance(value, list) and not objects(value)
    return _Answer(f"{prefix}{task.get('task')}", text_of(task.get("task_label")) or "", chosen, is_list)


def _chosen(value: Any) -> Any:
    """A survey task's choice, a dropdown's option, or a question's answer."""
    return value.get("choice") or value.get("label") or value.get("value") if isinstance(value, dict) else value


def _with_shortcuts_merged(classifications: list[list[_Answer]]) -> list[list[_Answer]]:
    """A shortcut such as "Nothing here" is a task of its own, ticked instead of answering the main one."""
    given: Counter[str] = Counter()
    instead: Counter[tuple[str, str]] = Counter()
    for answers in classifications:
        given.update(answer.key for answer in answers if answer.chosen)
        lists = [answer.key for answer in answers if answer.chosen and answer.is_list]
        instead.update((key, other.key) for key in lists for other in answers if other.chosen == [])
    main = {
        key: other
        for (key, other), times in reversed(instead.most_common())
        if given[other] and times >= 0.8 * given[key]
    }
    # Two tasks that exclude each other are each other's shortcut, and the one answered more often is the main one.
    main = {
        key: other for key, other in main.items() if main.get(other) != key or (given[key], key) < (given[other], other)
    }
    if not main:
        return classifications

    def merged(answers: list[_Answer]) -> list[_Answer]:
        ticked = {main[answer.key]: answer.chosen for answer in answers if answer.key in main and answer.chosen}
        kept = (answer for answer in answers if answer.key not in main)
        return [replace(each, chosen=ticked.get(each.key, [])) if each.chosen == [] else each for each in kept]

    return [merged(answers) for answers in classifications]


def _titles(classifications: list[list[_Answer]]) -> dict[tuple[str, str], str]:
    """A question's name is its task's key, unless that key has asked several things: then it is its wording."""
    asked = dict.fromkeys((each.key, each.wording) for answers in classifications for each in answers if each.chosen)
    wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for key, wording in asked:
        if wording:
            wordings[key].setdefault(names.key(wording), wording)
    reworded = {gist: wording for own in wordings.values() if len(own) > 1 for gist, wording in own.items()}
    return {(key, wording): reworded.get(names.key(wording), key) for key, wording in asked}


TOOL = Tool("Zooniverse", "long", _matches, _read)
