"""The final labels, which are the reviewers' decisions laid over a fit: of one question, and as a coding sheet.

Every output takes its labels from here.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.content import with_content
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.inference.methods import scale_of
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.work.log import DECISIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import positions_in_fit

NO_VOTE = "no vote"
SEPARATOR = " | "
_SCORES = ["score", "score_low", "score_high"]
_ABOUT_ITEMS = ("tied_questions", "unvoted_questions", "decided_questions", "decided_by", "unusable", "note", "method")


def final_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns a table of each item's label: the fit's, with the reviewers' decisions laid over it.

    It has the columns of `Result.to_frame`, `source`, `unusable` and `note`, and for shared work `decided_by`.
    A decision counts whether or not it was refitted, and scores its class.
    An unusable item keeps its row, with no label, confidence, score or posteriors.
    """
    data = result.data
    table = result.to_frame()
    posteriors = [f"p_{name}" for name in data.classes]
    unusable, by_reviewer = project.decisions.is_unusable, project.decisions.is_decided
    if rows := np.flatnonzero(project.decisions.classes != UNKNOWN).tolist():
        classes = project.decisions.classes[rows]
        if not data.classes.equals(project.as_read.classes):
            table["label"] = table["label"].astype("str")
        table.loc[rows, "label"] = project.as_read.classes[classes]
        table.loc[rows, "confidence"] = 1.0
        label_is = positions_in_fit(project, classes, result)[:, None] == np.arange(len(posteriors))
        table.loc[rows, posteriors] = label_is.astype(float)
        if scale := scale_of(project.data, result.settings):
            values = pd.Series(scale.values, scale.classes).reindex(classes).to_numpy()
            table.loc[rows, _SCORES] = np.repeat(values[:, None], len(_SCORES), axis=1)
    if unusable.any():
        table.loc[unusable, table.columns.difference(["item", "tied"])] = np.nan
    table["tied"] &= ~by_reviewer

    for_label = data.counts[np.arange(len(data.items)), result.label_positions]
    is_unanimous = (for_label >= 2) & np.isclose(for_label, data.counts.sum(axis=1), rtol=1e-12)
    reasons = [by_reviewer, data.pinned, data.votes_per_item == 0, is_unanimous]
    sources = pd.Index(["reviewer", "gold", NO_VOTE, "unanimous", "model"]).take(np.select(reasons, range(4), 4))
    review: dict[str, Any] = {"source": sources, "unusable": unusable, "note": _by_item(project, project.log.notes)}
    if project.history.is_shared:
        review["decided_by"] = _deciders(project).where(by_reviewer, "")
    return table.drop(columns=posteriors).assign(**review).join(table[posteriors])


def plain_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns the table of final labels that the landing page and `mlabel fit` write, with no column about review.

    It gains `no_vote` if excluding assessors has left an item without one.
    """
    table = final_labels(project, result)
    if ((table["source"] == NO_VOTE) & (project.as_read.votes_per_item > 0)).any():
        table["no_vote"] = table["source"] == NO_VOTE
    return table.drop(columns=["source", "unusable", "note"])


def _by_item(project: Project, texts: Mapping[str, str]) -> "pd.Series[str]":
    """Returns a series with each item's text, which `texts` gives by the item's id, or "" where it has none."""
    return pd.Series(project.as_read.items).map(texts).astype("str").fillna("")


def _deciders(project: Project) -> "pd.Series[str]":
    """Returns a series with the name of whoever decided each item on this question, or "" if nobody known did."""
    authors = project.history.authors
    return _by_item(project, {item: authors.get(entry.author, "") for item, entry in project.log.decisions.items()})


def exported_labels(project: Project, result: Result, cut_off: float = 0.0) -> pd.DataFrame:
    """Returns the table that Review exports of one question: the user's columns, the final labels and the method."""
    table = with_content(final_labels(project, result).assign(method=result.method), result.data.content)
    return table[_confident(table, cut_off)]


def _confident(table: pd.DataFrame, cut_off: float) -> Bools:
    """Returns a boolean for each row of labels, true if its confidence reaches the cut-off. At 0 all are true."""
    # Rounded, so that four votes in five pass a cut-off of 0.8.
    return (table["confidence"].fillna(0).round(9) >= cut_off).to_numpy()


def listed_decisions(project: Project) -> dict[tuple[str, str], list[Entry]]:
    """Returns a dict with a list of the log's entries behind each decision, keyed by the pair of item id and question,
    with the latest decision first.

    A decision's entries are those to take back with it, the latest last. Items that have only a note follow, with none.
    """
    lines: dict[tuple[str, str], list[Entry]] = {}
    for name, log in (project.logs | project.logs.orphans).items():
        for entry in (each for each in log.active if each.action in DECISIONS):
            latest = log.decisions[entry.item]
            # An unusable mark holds for every question, so beside several it has a line of its own.
            if not project.has_several or entry.action == latest.action:
                lines.setdefault((entry.item, name if latest.action == "label" else ""), []).append(entry)
    place = {entry.id: number for number, entry in enumerate(project.history.entries)}
    has_line = {item for item, _ in lines}
    noted = [(item, "") for item, note in project.log.notes.items() if note and item not in has_line]
    return dict(sorted(lines.items(), key=lambda line: -place[line[1][-1].id])) | {key: [] for key in noted}


def decisions_table(project: Project) -> pd.DataFrame:
    """Returns a table with a row for each decision, the latest first, and then for each item that has only a note."""
    rows = []
    for (item, question), entries in listed_decisions(project).items():
        row = {"item": item, "question": question, "note": project.log.notes.get(item, "")}
        if entries:
            row["decision"] = entries[-1].value or "(unusable)"
            row["made in"] = "audit" if entries[-1].audit else "queue"
            row["decided by"] = project.history.authors.get(entries[-1].author, "")
        rows.append(row)
    table = pd.DataFrame(rows, columns=["item", "question", "decision", "made in", "decided by", "note"], dtype="str")
    is_needed = {"question": project.has_several or project.logs.orphans, "decided by": project.history.is_shared}
    return table.fillna("").drop(columns=[name for name, needed in is_needed.items() if not needed])


def changed_by_decisions(project: Project, result: Result, before: Ints) -> pd.DataFrame:
    """Returns a table of the undecided items whose label differs from that in a fit without the decisions."""
    data = result.data
    changed = np.flatnonzero((result.label_positions != before) & ~project.decisions.is_decided)
    columns = {"was": data.classes[before[changed]], "is now": data.classes[result.label_positions[changed]]}
    return pd.DataFrame({"item": data.items[changed], **columns})


# The coding sheet, which has a row for each item and a column for each question


def coding_sheet(project: Project, results: Mapping[str, Result], *, cut_off: float = 0.0) -> pd.DataFrame:
    """Returns the table that Review exports of all questions: the user's columns, the answers, and their sources."""
    answers = {name: _answers(project.on(name), result, cut_off) for name, result in results.items()}
    methods = {name: result.method for name, result in results.items()}
    by_question = SEPARATOR.join(f"{name}: {method}" for name, method in methods.items())
    about = _flags(answers, "tied", "unvoted", "decided") | {
        "unusable": np.all([project.on(name).decisions.is_unusable for name in results], axis=0),
        "note": _by_item(project, project.log.notes),
        "method": by_question if len(set(methods.values())) > 1 else next(iter(methods.values())),
    }
    if project.history.is_shared:
        deciders = zip(*(_deciders(project.on(name)) for name in results), strict=True)
        about["decided_by"] = [SEPARATOR.join(dict.fromkeys(filter(None, names))) for names in deciders]
    columns = _columns(project, answers, ("item", *_ABOUT_ITEMS))
    return with_content(pd.DataFrame({"item": project.as_read.items} | columns | about), project.as_read.content)


def plain_sheet(project: Project, results: Mapping[str, Result]) -> pd.DataFrame:
    """Returns the table that `mlabel fit` writes of several questions, with a row for each item and columns for each
    question's labels. A main question keeps its usual columns.
    """
    answers = {name: _answers(project.on(name), result, 0.0) for name, result in results.items()}
    start = pd.DataFrame({"item": project.as_read.items})
    if project.reading.default is not None and project.reading.default in results:
        start = plain_labels(project.on(project.reading.default), results[project.reading.default])
    is_repeated = project.reading.default == "label" and "label" in start
    columns = _columns(project, answers, {*start.columns, *_ABOUT_ITEMS} - ({"label"} if is_repeated else set()))
    added = {name: cells for name, cells in (columns | _flags(answers, "tied", "unvoted")).items() if name not in start}
    return pd.concat([start, pd.DataFrame(added)], axis=1)


def _answers(project: Project, result: Result, cut_off: float) -> pd.DataFrame:
    """Returns a table of one question's final labels, which are empty below the cut-off or with nothing to go by.

    Its boolean columns say whether each item is `tied`, `unvoted` or `decided`.
    """
    table = final_labels(project, result)
    unvoted = table["source"] == NO_VOTE
    # A question may not apply to every item, and its commonest class would then be an invented answer.
    stays = _confident(table, cut_off) & ~(unvoted & (not result.uses_features))
    answers = {name: cells.where(stays) for name, cells in table.filter(["label", "confidence", *_SCORES]).items()}
    flags = {"tied": table["tied"] & stays, "unvoted": unvoted, "decided": project.decisions.is_decided}
    return pd.DataFrame(answers | flags)


def _columns(project: Project, answers: Mapping[str, pd.DataFrame], reserved: Collection[str]) -> dict[str, Any]:
    """Returns a dict of the coding sheet's columns by name: each question's labels, then confidences, then scores."""
    labelled = [
        (name, _label_sets({label: answers[question] for label, question in classes.items()}))
        for name, classes in project.reading.ticked.items()
        if all(question in answers for question in classes.values())
    ]
    labelled = [(f"{name}_set" if name in answers else name, each) for name, each in labelled] + [*answers.items()]
    # A question keeps its name unless one of our fixed columns has it; a confidence gives way to a question.
    taken = {*reserved, *(name for name, _ in labelled)}
    labels = {_unused(f"{name}_label", taken) if name in reserved else name: each["label"] for name, each in labelled}
    figures = [(name, each, "confidence") for name, each in labelled]
    figures += [(name, each, score) for name, each in labelled for score in _SCORES if score in each]
    return labels | {_unused(f"{name}_{figure}", taken): each[figure] for name, each, figure in figures}


def _label_sets(by_class: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Returns a table of each item's classes whose answer is yes, and the product of all its answers' confidences."""
    confidence = np.prod([each["confidence"] for each in by_class.values()], axis=0)
    ticked = _names_where({name: each["label"] == "yes" for name, each in by_class.items()})
    return pd.DataFrame({"label": ticked.where(~np.isnan(confidence)), "confidence": confidence})


def _flags(answers: Mapping[str, pd.DataFrame], *flags: str) -> dict[str, Any]:
    """Returns a dict with a column for each flag, by a name such as "tied_questions". The column is a series of texts,
    each of which lists the questions on which that item has the flag.
    """
    return {f"{flag}_questions": _names_where({name: each[flag] for name, each in answers.items()}) for flag in flags}


def _names_where(marks: Mapping[str, "pd.Series[bool]"]) -> "pd.Series[str]":
    """Returns a series of texts, each of which joins the names whose boolean series is true for that item."""
    names, rows = np.array(list(marks), dtype=object), np.column_stack(list(marks.values()))
    texts = np.full(len(rows), "", dtype=object)
    for row in np.flatnonzero(rows.any(axis=1)):
        texts[row] = SEPARATOR.join(names[rows[row]])
    return pd.Series(texts, dtype="str")


def _unused(name: str, taken: set[str]) -> str:
    """Returns the name with as many underscores added as make it new, and adds that name to `taken`."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name
