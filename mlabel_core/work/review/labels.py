"""The final labels, which are the reviewers' decisions laid over a fit, and the list of those decisions.

Every output takes its labels from here.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.content import with_content
from mlabel_core.inference.result import Result
from mlabel_core.inference.scores import scale_of
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.work.export import SCORES
from mlabel_core.work.log import DECISIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import decided, in_fit

REVIEW_COLUMNS = ["source", "unusable", "note"]
NO_VOTE = "no vote"


def final_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns `Result.to_frame` with the decisions laid over it, and with REVIEW_COLUMNS.

    Shared work also has `decided_by`. A decision counts whether or not it was refitted, and scores its class.
    An unusable item keeps its row, with no label, confidence, score or posteriors.
    """
    table = result.to_frame()
    posteriors = [f"p_{name}" for name in result.data.classes]
    items, classes = project.positions.of_labels(project.log.labels)
    unusable, by_reviewer = project.unusable(), decided(project)
    if len(items):
        rows, steps = items.tolist(), in_fit(project, classes, result)
        if not result.data.classes.equals(project.as_read.classes):
            table["label"] = table["label"].astype("str")
        table.loc[rows, "label"] = project.as_read.classes[classes]
        table.loc[rows, "confidence"] = 1.0
        table.loc[rows, posteriors] = (steps[:, None] == np.arange(len(posteriors))).astype(float)
        if scale := scale_of(project.data, result.settings):
            values = pd.Series(scale.values, scale.classes).reindex(classes).to_numpy()
            table.loc[rows, list(SCORES)] = np.repeat(values[:, None], len(SCORES), axis=1)
    if unusable.any():
        table.loc[unusable, table.columns.difference(["item", "tied"])] = np.nan
    table["tied"] &= ~by_reviewer

    reasons = [by_reviewer, result.data.pinned, result.data.votes_per_item == 0, _unanimous(result)]
    sources = pd.Index(["reviewer", "gold", NO_VOTE, "unanimous", "model"])
    place = len(table.columns) - len(posteriors)
    table.insert(place, "source", sources.take(np.select(reasons, range(4), 4)))
    table.insert(place + 1, "unusable", unusable)
    table.insert(place + 2, "note", notes_of(project))
    if project.history.is_shared:
        table.insert(place + 3, "decided_by", deciders_of(project).where(by_reviewer, ""))
    return table


def plain_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns the final labels as the landing page and `mlabel fit` write them.

    They gain `no_vote` if excluding assessors has left an item without one.
    """
    table = final_labels(project, result)
    if ((table["source"] == NO_VOTE) & (project.as_read.votes_per_item > 0)).any():
        table["no_vote"] = table["source"] == NO_VOTE
    return table.drop(columns=REVIEW_COLUMNS)


def notes_of(project: Project) -> "pd.Series[str]":
    """Returns each item's note, or "" where it has none."""
    return pd.Series(project.as_read.items).map(project.log.notes).astype("str").fillna("")


def deciders_of(project: Project) -> "pd.Series[str]":
    """Returns the name of whoever decided each item on this question, or "" if nobody known did."""
    names = {item: project.history.authors.get(entry.author) for item, entry in project.log.decisions.items()}
    return pd.Series(project.as_read.items).map(names).astype("str").fillna("")


def _unanimous(result: Result) -> Bools:
    """Returns, for each item, whether it has two or more votes and they all name its label and nothing else."""
    data = result.data
    for_label = data.counts[np.arange(len(data.items)), result.label_positions]
    agreed: Bools = (for_label >= 2) & np.isclose(for_label, data.counts.sum(axis=1), rtol=1e-12)
    return agreed


@dataclass(frozen=True)
class Listed:
    """A line of the list of decisions. `entries` are those to take back with it, the latest last; none for a note."""

    item: str
    question: str
    entries: tuple[Entry, ...] = ()


def exported_labels(project: Project, result: Result) -> pd.DataFrame:
    """Returns what Review exports of one question: the user's columns, the final labels and the method."""
    return with_content(final_labels(project, result).assign(method=result.method), result.data.content)


def confident(table: pd.DataFrame, cut_off: float) -> Bools:
    """Returns, for each row of `final_labels`, whether the cut-off keeps it. At 0 even unusable items stay."""
    # Rounded, so that four votes in five pass a cut-off of 0.8.
    return (table["confidence"].fillna(0).round(9) >= cut_off).to_numpy()


def listed_decisions(project: Project) -> list[Listed]:
    """Returns every question's decisions, the latest first, and then the items that have only a note."""
    lines: dict[tuple[str, str], list[Entry]] = {}
    for name, log in (project.logs | project.logs.orphans).items():
        for entry in (each for each in log.active if each.action in DECISIONS):
            latest = log.decisions[entry.item]
            # An unusable mark holds for every question, so beside several it has a line of its own.
            if not project.has_several or entry.action == latest.action:
                line = lines.setdefault((entry.item, name if latest.action == "label" else ""), [])
                line += [] if entry in line else [entry]
    place = {entry.id: number for number, entry in enumerate(project.history.entries)}
    made = [Listed(item, question, tuple(entries)) for (item, question), entries in lines.items()]
    has_line = {line.item for line in made}
    noted = [Listed(item, "") for item, note in project.log.notes.items() if note and item not in has_line]
    return sorted(made, key=lambda line: -place[line.entries[-1].id]) + noted


def decisions_table(project: Project) -> pd.DataFrame:
    """Returns a row for each of `listed_decisions`, with its question and its author where there are several."""
    rows = []
    for line in listed_decisions(project):
        decision, made_in, author = "", "", ""
        for latest in line.entries[-1:]:
            decision, made_in = latest.value or "(unusable)", "audit" if latest.audit else "queue"
            author = project.history.authors.get(latest.author, "")
        rows.append((line.item, line.question, decision, made_in, author, project.log.notes.get(line.item, "")))
    table = pd.DataFrame(rows, columns=["item", "question", "decision", "made in", "decided by", "note"])
    is_needed = {"question": project.has_several or project.logs.orphans, "decided by": project.history.is_shared}
    return table.drop(columns=[name for name, needed in is_needed.items() if not needed])


def changed_by_decisions(project: Project, result: Result, before: Ints) -> pd.DataFrame:
    """Returns the undecided items whose label differs from `before`, a fit without the decisions."""
    data = result.data
    changed = np.flatnonzero((result.label_positions != before) & ~decided(project))
    columns = {"was": data.classes[before[changed]], "is now": data.classes[result.label_positions[changed]]}
    return pd.DataFrame({"item": data.items[changed], **columns})
