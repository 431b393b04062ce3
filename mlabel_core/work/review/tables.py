"""The tables that a review ends in: the labels to export, the decisions, and what those changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.content import with_content
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.work.log import DECISIONS, Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.labels import final_labels
from mlabel_core.work.review.queue import decided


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
    for name, log in (project.logs | project.orphans).items():
        for entry in (each for each in log.standing if each.action in DECISIONS):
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
    is_needed = {"question": project.has_several or project.orphans, "decided by": project.history.is_shared}
    return table.drop(columns=[name for name, needed in is_needed.items() if not needed])


def changed_by_decisions(project: Project, result: Result, before: Ints) -> pd.DataFrame:
    """Returns the undecided items whose label differs from `before`, a fit without the decisions."""
    data = result.data
    changed = np.flatnonzero((result.label_positions != before) & ~decided(project))
    columns = {"was": data.classes[before[changed]], "is now": data.classes[result.label_positions[changed]]}
    return pd.DataFrame({"item": data.items[changed], **columns})


def count_stranded(project: Project) -> int:
    """Returns how many decisions on this question name an item or a class that the present reading lacks."""
    return len(project.log.decisions) - int(decided(project).sum())
