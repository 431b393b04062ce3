"""Reruns all the paper's experiments, and rewrites the recorded figures and the tables in docs/paper.md."""

import re
from collections.abc import Iterable
from textwrap import fill

import msgspec

from mlabel_core.cli.terminal import progress_bar
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.teaching.experiments.labelled import paper_set
from mlabel_core.teaching.experiments.paper import CANDIDATE_MODELS, MODELS, PAPER_SETS, RECORDED, Outcome, Protocol
from mlabel_core.teaching.experiments.reproduction import reproduce

DOCS = APP_ROOT / "docs" / "paper.md"
_TABLES = re.compile(r"(?<=<!-- recorded -->\n).*(?=<!-- /recorded -->)", re.DOTALL)


def with_tables(page: str, outcomes: Iterable[Outcome]) -> str:
    """Returns the page with a table of these errors, and how each data set differs from the paper's."""
    rows = [["Data", "Distractors", *(MODELS[model] for model in CANDIDATE_MODELS)], ["---"] * 2 + ["---:"] * 4]
    remarks = []
    for outcome in outcomes:
        for condition in list(outcome.errors)[1:]:
            errors = [_error(outcome, condition, model) for model in CANDIDATE_MODELS]
            rows.append([outcome.dataset, condition, *errors])
        remark = f"- **{outcome.dataset}**, {_error(outcome, 'clean', 'supervised')} on clean labels. {outcome.remark}"
        remarks.append(fill(remark, 120, subsequent_indent="  "))
    table = [f"|{'|'.join(row)}|" if "---" in row else f"| {' | '.join(row)} |" for row in rows]
    return _TABLES.sub(lambda _: "\n".join([*table, "", *remarks, ""]), page)


def _error(outcome: Outcome, condition: str, model: str) -> str:
    """Returns one model's error under one condition, with the published error in brackets."""
    cell = outcome.cell(condition, model)
    return f"{cell.error:.1f} ({cell.published:.1f})"


def main() -> None:
    with progress_bar() as on_progress:
        outcomes = reproduce([paper_set(name) for name in PAPER_SETS], Protocol(), on_progress=on_progress)
    stored = msgspec.json.encode({outcome.dataset: outcome for outcome in outcomes})
    RECORDED.write_bytes(msgspec.json.format(stored, indent=1) + b"\n")
    DOCS.write_text(with_tables(DOCS.read_text("utf-8"), outcomes), "utf-8")


if __name__ == "__main__":
    main()
