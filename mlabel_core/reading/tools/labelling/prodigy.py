"""Prodigy's `db-out`: JSON Lines with a record per answer."""

from collections import defaultdict
from typing import Any

from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns.profile import spelling
from mlabel_core.reading.nested import as_list, as_object, dig, objects, records
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.tools.ballots import Ballots
from mlabel_core.reading.tools.export import Export, Tool

_NOT_CONTENT = {"answer", "accept", "options", "label", "config", "spans", "tokens", "meta", "score", "priority"}
_NOT_CONTENT |= {"versions", "sessions", "view_id", "flagged", "relations", "user_input"}
_MARKING = ("ner_manual", "spans_manual", "image_manual", "pos_manual", "audio_manual", "relations", "text_input")


def _matches(export: Export) -> bool:
    return export.has("_input_hash", "answer")


def _read(export: Export, options: ReadOptions) -> Export:
    ballots, tasks = Ballots(export, options), records(export.frame)
    menus = defaultdict(set)
    for task in tasks:
        menus[text_of(task.get("_input_hash"))].add(_meaning(_options(task)))
    has_several_menus = any(len(held - {frozenset()}) > 1 for held in menus.values())
    questions: dict[frozenset[str], str] = {}
    for task in tasks:
        about = {key: value for key, value in task.items() if key not in _NOT_CONTENT and not key.startswith("_")}
        plain = {key: value for key, value in about.items() if not isinstance(value, dict | list)}
        ballots.item(task.get("_input_hash"), plain | {"meta": as_object(task.get("meta"))})
        answer = (text_of(task.get("answer")) or "").lower()
        is_choice = bool(task.get("options") or task.get("accept"))
        label = as_list(task.get("accept")) if is_choice else answer
        is_marking = task.get("_view_id") in _MARKING or (task.get("spans") is not None and not task.get("label"))
        if is_marking and not is_choice:
            ballots.other_kind("spans or regions", "answer", "about spans or regions")
            continue
        if answer != "accept" and (is_choice or answer != "reject"):
            ballots.skip("answer", "marked ignore or reject" if is_choice else "marked ignore")
            continue
        heading = text_of(task.get("label"))
        asked = [heading] if heading else _options(task) if has_several_menus else []
        question = questions.setdefault(_meaning(asked), "/".join(asked)) or "choice"
        who = task.get("_annotator_id") or task.get("_session_id") or export.origin.owner
        if dig(task, "config", "choice_style") == "multiple":
            ballots.checkboxes(question)
        if text_of(label):
            ballots.vote(who, label, question, time=task.get("_timestamp"))
        else:
            ballots.seen(who, question, time=task.get("_timestamp"))
            ballots.skip("answer", "with nothing chosen")
    return ballots.finish()


def _options(task: dict[str, Any]) -> list[str]:
    return sorted(str(option.get("id")) for option in objects(task.get("options")))


def _meaning(words: list[str]) -> frozenset[str]:
    """Spellings that would merge into one class do not make a second question."""
    return frozenset(map(spelling, words))


TOOL = Tool("Prodigy", "long", _matches, _read)
