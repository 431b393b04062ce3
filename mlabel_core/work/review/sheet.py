"""The finished coding sheet: a row per item and a column per question."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.content import with_content
from mlabel_core.inference.result import Result
from mlabel_core.work.export import SCORES
from mlabel_core.work.project import Project
from mlabel_core.work.review.labels import NO_VOTE, confident, deciders_of, final_labels, notes_of, plain_labels

SEPARATOR = " | "
_ABOUT_ITEMS = ("tied_questions", "unvoted_questions", "decided_questions", "decided_by", "unusable", "note", "method")


def coding_sheet(project: Project, results: Mapping[str, Result], *, cut_off: float = 0.0) -> pd.DataFrame:
    """Returns the sheet that Review exports: the user's columns, the answers, and how the answers came about."""
    answers = {name: _answers(project.on(name), result, cut_off) for name, result in results.items()}
    methods = {name: result.method for name, result in results.items()}
    by_question = SEPARATOR.join(f"{name}: {method}" for name, method in methods.items())
    about = _flags(answers) | {
        "decided_questions": _names_where({name: each["source"] == "reviewer" for name, each in answers.items()}),
        "unusable": np.all([each["unusable"] for each in answers.values()], axis=0),
        "note": notes_of(project),
        "method": by_question if len(set(methods.values())) > 1 else next(iter(methods.values())),
    }
    if project.history.is_shared:
        deciders = zip(*(deciders_of(project.on(name)) for name in results), strict=True)
        about["decided_by"] = [SEPARATOR.join(dict.fromkeys(filter(None, names))) for names in deciders]
    columns = _columns(project, answers, ("item", *_ABOUT_ITEMS))
    return with_content(pd.DataFrame({"item": project.as_read.items} | columns | about), project.as_read.content)


def plain_sheet(project: Project, results: Mapping[str, Result]) -> pd.DataFrame:
    """Returns the sheet that `mlabel fit` writes. The primary question keeps the columns that it has alone."""
    answers = {name: _answers(project.on(name), result, 0.0) for name, result in results.items()}
    start = pd.DataFrame({"item": project.as_read.items})
    if project.reading.default is not None and project.reading.default in results:
        start = plain_labels(project.on(project.reading.default), results[project.reading.default])
    is_repeated = project.reading.default == "label" and "label" in start
    columns = _columns(project, answers, {*start.columns, *_ABOUT_ITEMS} - ({"label"} if is_repeated else set()))
    added = {name: cells for name, cells in (columns | _flags(answers)).items() if name not in start}
    return pd.concat([start, pd.DataFrame(added)], axis=1)


def _answers(project: Project, result: Result, cut_off: float) -> pd.DataFrame:
    """Returns one question's final labels, with none below the cut-off, or where there is nothing to go by."""
    table = final_labels(project, result).filter(["label", "confidence", *SCORES, "tied", "source", "unusable"])
    unvoted = table["source"] == NO_VOTE
    # A question may not apply to every item, and its commonest class would then be an invented answer.
    stays = confident(table, cut_off) & ~(unvoted & (not result.uses_features))
    answers = {name: cells.where(stays) for name, cells in table.filter(["label", "confidence", *SCORES]).items()}
    return pd.DataFrame({**dict(table.items()), **answers, "tied": table["tied"] & stays, "unvoted": unvoted})


def _columns(project: Project, answers: Mapping[str, pd.DataFrame], reserved: Collection[str]) -> dict[str, Any]:
    """Returns the sheet's columns: the sets of ticks and the labels, then their confidences, then any scores."""
    labelled = [
        (name, _label_sets({label: answers[question] for label, question in classes.items()}))
        for name, classes in project.reading.ticked.items()
        if all(question in answers for question in classes.values())
    ]
    labelled = [(f"{name}_set" if name in answers else name, each) for name, each in labelled] + [*answers.items()]
    # A question keeps its name unless one of our fixed columns has it; a confidence gives way to a question.
    taken = {*reserved, *(name for name, _ in labelled)}
    labels = {_free(f"{name}_label", taken) if name in reserved else name: each["label"] for name, each in labelled}
    figures = [(name, each, "confidence") for name, each in labelled]
    figures += [(name, each, score) for name, each in labelled for score in SCORES if score in each]
    return labels | {_free(f"{name}_{figure}", taken): each[figure] for name, each, figure in figures}


def _label_sets(by_class: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Returns each item's classes whose answer is yes, with the product of all the answers' confidences."""
    confidence = np.prod([each["confidence"] for each in by_class.values()], axis=0)
    ticked = _names_where({name: each["label"] == "yes" for name, each in by_class.items()})
    return pd.DataFrame({"label": ticked.where(~np.isnan(confidence)), "confidence": confidence})


def _flags(answers: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Returns the columns that name each item's tied questions and its questions without a vote."""
    return {
        f"{flag}_questions": _names_where({name: each[flag] for name, each in answers.items()})
        for flag in ("tied", "unvoted")
    }


def _names_where(marks: Mapping[str, "pd.Series[bool]"]) -> "pd.Series[str]":
    """Returns, for each item, the names whose series is true there, joined as one text."""
    names, rows = np.array(list(marks), dtype=object), np.column_stack(list(marks.values()))
    texts = np.full(len(rows), "", dtype=object)
    for row in np.flatnonzero(rows.any(axis=1)):
        texts[row] = SEPARATOR.join(names[rows[row]])
    return pd.Series(texts, dtype="str")


def _free(name: str, taken: set[str]) -> str:
    """Returns the name with as many underscores added as make it new, and adds that name to `taken`."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name
