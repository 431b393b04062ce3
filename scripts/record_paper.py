"""Reruns all the paper's experiments, and rewrites the recorded figures and the tables in docs/paper.md."""

import re
from collections.abc import Iterable
from textwrap import fill

from mlabel_core.cli.terminal import progress_bar
from mlabel_core.support.paths import APP_ROOT
from mlabel_core.teaching.experiments.labelled import paper_set
from mlabel_core.teaching.experiments.outcome import Outcome, comparison_rows, findings, record
from mlabel_core.teaching.experiments.protocol import PAPER_SETS, Protocol
from mlabel_core.teaching.experiments.reproduction import reproduce

DOCS = APP_ROOT / "docs" / "paper.md"
_TABLES = re.compile(r"(?<=<!-- recorded -->\n).*(?=<!-- /recorded -->)", re.DOTALL)


def with_tables(page: str, outcomes: Iterable[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        heading, *rows = comparison_rows(outcome)
        table = [f"| {' | '.join(row)} |" for row in [heading, ["---", *["---:"] * (len(heading) - 1)], *rows]]
        lines += [f"### {outcome.dataset}", "", fill(f"{outcome.size}. {outcome.remark}", 120), "", *table, ""]
        lines += [fill(" ".join(findings(outcome)), 120), ""]
    return _TABLES.sub(lambda _: "\n".join(lines), page)


def main() -> None:
    with progress_bar() as on_progress:
        outcomes = reproduce([paper_set(name) for name in PAPER_SETS], Protocol(), on_progress=on_progress)
    record(outcomes)
    DOCS.write_text(with_tables(DOCS.read_text("utf-8"), outcomes), "utf-8")


if __name__ == "__main__":
    main()
