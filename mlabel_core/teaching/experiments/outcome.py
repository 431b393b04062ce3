"""The figures from a rerun of the paper's experiments, and the table and sentences that set them beside its own."""

import json
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.experiments.protocol import (
    CANDIDATE_MODELS,
    CONDITIONS,
    MODELS,
    PAPER_SETS,
    RANDOM_DISTRACTORS,
    PaperSet,
    Protocol,
)

RECORDED = SAMPLE_DATA / "paper" / "recorded.json"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Cell:
    """One model under one condition. `errors` has the percentage of test items wrong in each repeat."""

    condition: str
    model: str
    errors: Sequence[float]

    @property
    def error(self) -> float:
        """Returns the mean test error over the repeats, in percent."""
        return statistics.fmean(self.errors)

    @property
    def sd(self) -> float | None:
        """Returns the standard deviation of the error over the repeats, or None with only one."""
        return statistics.stdev(self.errors) if len(self.errors) > 1 else None

    def __str__(self) -> str:
        return f"{self.error:.1f}" if self.sd is None else f"{self.error:.1f} ± {self.sd:.1f}"


@dataclass(frozen=True)
class Outcome:
    """The experiments on one table. `naive_bayes_error` is the percentage of training items that it got wrong."""

    dataset: str
    is_paper_set: bool
    size: str
    protocol: Protocol
    naive_bayes_error: float
    cells: Sequence[Cell]
    notes: Sequence[str]
    label: str = "label"
    kept: Sequence[str] = ()

    @property
    def paper(self) -> PaperSet | None:
        """Returns the paper's own figures for this data set, or None for a user's table."""
        return PAPER_SETS[self.dataset] if self.is_paper_set else None

    @property
    def remark(self) -> str:
        """Returns how the data differs from the paper's, or what was left out of a user's table."""
        return self.paper.remark if self.paper else " ".join(self.notes)

    @property
    def conditions(self) -> list[str]:
        """Returns the names of the conditions that were run, in order."""
        return list(dict.fromkeys(cell.condition for cell in self.cells))

    def cell(self, condition: str, model: str) -> Cell:
        """Returns one model's errors under one condition."""
        return next(cell for cell in self.cells if (cell.condition, cell.model) == (condition, model))

    def published(self, cell: Cell) -> float | None:
        """Returns the paper's error for this cell's model and condition, or None for a user's table."""
        return self.paper.published(cell.condition, cell.model) if self.paper else None

    def command_line(self) -> str:
        """Returns the command that reruns these experiments."""
        usual = asdict(Protocol())
        changed = {name: value for name, value in asdict(self.protocol).items() if value != usual[name]}
        source = f"--set {self.dataset}" if self.paper else f"--data {shlex.quote(self.dataset)}"
        label = [] if self.label == "label" else [f"--label {shlex.quote(self.label)}"]
        flags = [f"--{name.replace('_', '-')} {value}" for name, value in changed.items()]
        kept = [f"--keep {shlex.quote(name)}" for name in self.kept]
        return " ".join(["mlabel paper", source, *label, *kept, *flags])

    def records(self) -> list[dict[str, Any]]:
        """Returns a plain record for each condition and model, with the measured and the published error."""
        return [
            {
                "dataset": self.dataset,
                "condition": cell.condition,
                "model": cell.model,
                "error": cell.error,
                "sd": cell.sd,
                "published": self.published(cell),
                "errors": list(cell.errors),
            }
            for cell in self.cells
        ]


def record(outcomes: Sequence[Outcome]) -> None:
    """Writes these outcomes to the file of recorded figures that ships with mlabel."""
    stored = {"version": _FORMAT_VERSION, "outcomes": [asdict(outcome) for outcome in outcomes]}
    RECORDED.write_text(json.dumps(stored, indent=1) + "\n")


def recorded() -> dict[str, Outcome]:
    """Returns the recorded outcomes by data set. scripts/record_paper.py rebuilds them."""
    return {
        stored["dataset"]: Outcome(
            **stored | {"protocol": Protocol(**stored["protocol"]), "cells": [Cell(**cell) for cell in stored["cells"]]}
        )
        for stored in json.loads(RECORDED.read_text())["outcomes"]
    }


# How far above a published error ours may be and still count as reproducing it, in points.
MARGIN = 2.0


def comparison_rows(outcome: Outcome) -> list[list[str]]:
    """Returns rows of text: a heading, then the errors under each condition, with the published in brackets."""
    rows = [["Trained on", *MODELS.values()]]
    for condition in outcome.conditions:
        cells = {cell.model: _worded(outcome, cell) for cell in outcome.cells if cell.condition == condition}
        rows.append([CONDITIONS[condition], *(cells.get(model, "") for model in MODELS)])
    return rows


def legend(outcome: Outcome) -> str:
    """Returns the sentence that explains the table's figures."""
    spread = ", ± one standard deviation over the repeats" if outcome.protocol.repeats > 1 else ""
    return f"Test error in percent{spread}." + (" The published figure is in brackets." if outcome.paper else "")


def findings(outcome: Outcome) -> list[str]:
    """Returns sentences on how often EM beats the naive model, and on how the errors compare with the paper's."""
    conditions = [condition for condition in outcome.conditions if condition != "clean"]
    wins = sum(outcome.cell(each, "em").error < outcome.cell(each, "naive").error for each in conditions)
    sentences = [f"EM beats the naive model in {_of(wins, len(conditions))} conditions with distractors."]
    naive_bayes = f"Naive Bayes is wrong on {outcome.naive_bayes_error:.1f}% of the training items"
    if outcome.paper is None:
        return [*sentences, f"{naive_bayes}."]
    excess = excesses(outcome)
    worse = sum(each > MARGIN for each in excess)
    sentences.append(
        f"{_of(worse, len(excess)).capitalize()} EM and perfect-prior errors {'is' if worse <= 1 else 'are'} more than "
        f"{MARGIN:g} points above the published figure."
    )
    published = outcome.paper.naive_bayes_error
    easier = ", so our naive Bayes row is the easier one" if outcome.naive_bayes_error < published - MARGIN else ""
    return [*sentences, f"{naive_bayes}, against the paper's {published:g}%{easier}."]


def excesses(outcome: Outcome) -> list[float]:
    """Returns by how many points each EM and perfect-prior error exceeds the published one."""
    return [
        cell.error - published
        for cell in outcome.cells
        if cell.model in ("em", "prior-perfect") and (published := outcome.published(cell)) is not None
    ]


def by_distractors(outcome: Outcome) -> dict[str, list[Cell]]:
    """Returns each model's cells with 0, 1, 2… random distractors. With none, every model is the supervised one."""
    conditions = [condition for condition in outcome.conditions if condition in RANDOM_DISTRACTORS]
    clean = outcome.cell("clean", "supervised")
    return {model: [clean, *(outcome.cell(each, model) for each in conditions)] for model in CANDIDATE_MODELS}


def _of(some: int, total: int) -> str:
    """Returns "both", "all 8", "none of the 8" or "3 of the 8"."""
    if some == total:
        return "both" if total == 2 else f"all {total}"
    return f"{some or 'none'} of the {total}"


def _worded(outcome: Outcome, cell: Cell) -> str:
    """Returns a cell's error as text, with any published error in brackets."""
    published = outcome.published(cell)
    return str(cell) if published is None else f"{cell} ({published:.1f})"
