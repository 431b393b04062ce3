"""The speed of merging marks beside crowd-kit's Dawid-Skene on tokens, and how it grows.

python -m benchmarks.marks FOLDER, where FOLDER has votes.csv and items.csv of spans, such as the crowd's CoNLL-2003.
"""

import re
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from crowdkit.aggregation import DawidSkene

from benchmarks.measuring import print_heading, print_row, timed
from mlabel_core.analysis.marks import MarkAgreement
from mlabel_core.charts.marks import item_html
from mlabel_core.data.marks import marks_of
from mlabel_core.inference.marks import merge
from tests.inference.marks.simulation import dataset, simulate


def token_votes(votes: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Returns each assessor's IOB2 tag for each token that they saw."""
    tokens = {
        item: [word.start() for word in re.finditer(r"\S+", text)] for item, text in items[["item", "text"]].values
    }
    tags = {(item, at, who): "O" for item, who in votes[["item", "assessor"]].values for at in tokens[item]}
    for item, who, start, end, label in votes.dropna()[["item", "assessor", "start", "end", "label"]].values:
        tags |= {(item, at, who): "IB"[at == start] + label for at in tokens[item] if start <= at < end}
    return pd.DataFrame(
        [(f"{i} {at}", who, tag) for (i, at, who), tag in tags.items()], columns=["task", "worker", "label"]
    )


def repeated(table: pd.DataFrame, times: int) -> pd.DataFrame:
    """Returns the table several times over, with new ids for the items."""
    return pd.concat([table.assign(item=table["item"] + f"/{copy}") for copy in range(times)], ignore_index=True)


def main(folder: Path) -> None:
    """Prints the times. Both programs start from votes in memory, and cutting the tokens is not timed."""
    votes, items = (pd.read_csv(folder / f"{name}.csv", dtype={"item": str}) for name in ("votes", "items"))
    print_heading("Job", "Seconds")
    print_row(
        "crowd-kit's Dawid-Skene on tokens", f"{timed(partial(DawidSkene().fit, token_votes(votes, items)))[0]:.2f}"
    )
    for times in (1, 10):
        data = dataset(repeated(votes, times), items=repeated(items, times))
        print_row(f"Merge {len(marks_of(data)):,} spans", f"{timed(partial(merge, data), 3)[0]:.2f}")
    data = dataset(simulate("box", [1] * 10, items=1, things=500)[0])
    seconds, merged = timed(partial(merge, data))
    print_row("Merge a picture with 500 boxes from each of ten assessors", f"{seconds:.2f}")
    print_row("Measure it", f"{timed(MarkAgreement(data).to_json)[0]:.2f}")
    print_row("Draw it", f"{timed(partial(item_html, data, 0, merged.best))[0]:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
