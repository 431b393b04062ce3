"""How long the Review page's work takes on a million simulated votes, without the browser.

python -m benchmarks.review_speed [--items 200000]
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.base_case import ITEMS, as_files, simulated
from benchmarks.measuring import print_heading, print_row, timed
from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.charts.theme import ACCENT, MUTED
from mlabel_core.inference.fitting import fit
from mlabel_core.inference.result import ledger
from mlabel_core.reading.options import DEFAULT_OPTIONS
from mlabel_core.work.export import table_bytes
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.record import pack, record_of
from mlabel_core.work.review.labels import exported_labels
from mlabel_core.work.review.queue import by_doubt, classes_to_show, content_of, draw_order, voters_for, waiting
from mlabel_core.work.store import Store
from mlabel_core.work.work import Work

EARLIER_DECISIONS = 5000


def report(job: str, run: Callable[[], object], *, repeats: int = 1) -> None:
    print_row(job, f"{timed(run, repeats)[0]:.3f}")


def measure(items: int, folder: Path) -> None:
    work = Work(Project.read(as_files(simulated(items), "parquet"), DEFAULT_OPTIONS), Store(folder))
    data = work.project.data
    result = fit(data, method="dawid-skene")
    order = by_doubt(result)

    def decide_and_show_the_next() -> None:
        item = int(waiting(order, work.latest())[0])
        content_of(data, item)
        classes_to_show(result, item)
        voters_for(data, item)
        ledger_figure(ledger(result, item).lines, favoured="A", rival="B", colours=(ACCENT, MUTED))
        work.record(Entry("label", data.items[item], data.classes[0]))

    print_heading(data.describe(), "Seconds")
    report("Save the upload", lambda: work.edit(lambda same: same, needs_saving=True))
    report("Open it again", lambda: Work.open(Store(folder), str(work.key)))
    report("Order the queue", lambda: by_doubt(result))
    report("Draw the audit's order", lambda: draw_order(data, 0))
    report("Save a decision and prepare the next item", decide_and_show_the_next, repeats=21)
    work.record(*(Entry("label", item, data.classes[0]) for item in data.items[:EARLIER_DECISIONS]))
    report(f"The same after {EARLIER_DECISIONS:,} decisions", decide_and_show_the_next, repeats=21)
    report("Build the export", lambda: exported_labels(work.project, result))
    for format in ("csv", "parquet", "jsonl"):
        report(f"Write it as {format}", partial(table_bytes, exported_labels(work.project, result), format))
    report("Pack the work file", lambda: pack(record_of(work.project)))
    if not work.is_saved:
        raise SystemExit(work.problem)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--items", type=int, default=ITEMS)
    with tempfile.TemporaryDirectory() as folder:
        measure(parser.parse_args().items, Path(folder))


if __name__ == "__main__":
    main()
