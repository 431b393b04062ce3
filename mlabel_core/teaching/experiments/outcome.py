"""The figures from a rerun of the paper's experiments, and the recorded ones that ship with mlabel."""

import json
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.experiments.protocol import Protocol
from mlabel_core.teaching.experiments.published import PAPER_SETS, PaperSet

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
        return statistics.fmean(self.errors)

    @property
    def sd(self) -> float | None:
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
        return PAPER_SETS[self.dataset] if self.is_paper_set else None

    @property
    def remark(self) -> str:
        """How the data differs from the paper's, or what was left out of a user's table."""
        return self.paper.remark if self.paper else " ".join(self.notes)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(cell.condition for cell in self.cells))

    def cell(self, condition: str, model: str) -> Cell:
        return next(cell for cell in self.cells if (cell.condition, cell.model) == (condition, model))

    def published(self, cell: Cell) -> float | None:
        return self.paper.published(cell.condition, cell.model) if self.paper else None

    def command_line(self) -> str:
        """The command that reruns this."""
        usual = asdict(Protocol())
        changed = {name: value for name, value in asdict(self.protocol).items() if value != usual[name]}
        source = f"--set {self.dataset}" if self.paper else f"--data {shlex.quote(self.dataset)}"
        label = [] if self.label == "label" else [f"--label {shlex.quote(self.label)}"]
        flags = [f"--{name.replace('_', '-')} {value}" for name, value in changed.items()]
        kept = [f"--keep {shlex.quote(name)}" for name in self.kept]
        return " ".join(["mlabel paper", source, *label, *kept, *flags])

    def records(self) -> list[dict[str, Any]]:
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
    stored = {"version": _FORMAT_VERSION, "outcomes": [asdict(outcome) for outcome in outcomes]}
    RECORDED.write_text(json.dumps(stored, indent=1) + "\n")


def recorded() -> dict[str, Outcome]:
    """By data set. scripts/record_paper.py rebuilds them."""
    return {
        stored["dataset"]: Outcome(
            **stored | {"protocol": Protocol(**stored["protocol"]), "cells": [Cell(**cell) for cell in stored["cells"]]}
        )
        for stored in json.loads(RECORDED.read_text())["outcomes"]
    }
