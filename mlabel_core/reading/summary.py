"""What was read, in the forms that `mlabel inspect` and the Data page show. None needs an items × classes array."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.reading.cells import distinct_names, text_cells
from mlabel_core.reading.options import LAYOUTS, OTHER_LAYOUTS
from mlabel_core.support.wording import counted, tallied

_PREVIEW_COLUMNS = 30
_PREVIEW_VOTES = 12


def how_read(data: Dataset) -> str:
    """Returns 'Label Studio export', or 'Wide layout: a row per item, a column per assessor'."""
    if data.origin.tool:
        return f"{data.origin.tool} export"
    return f"{data.origin.layout.capitalize()} layout: {(LAYOUTS | OTHER_LAYOUTS)[data.origin.layout]}"


def feature_kinds(data: Dataset) -> dict[str, str]:
    """Returns "number", "category" or "text" for each feature."""
    kinds = {"f": "number"}
    return {
        str(name): "category" if isinstance(dtype, pd.CategoricalDtype) else kinds.get(dtype.kind, "text")
        for name, dtype in data.features.dtypes.items()
    }


def describe_features(data: Dataset) -> str:
    """Returns the number of features of each kind in words, or "none"."""
    kinds = list(feature_kinds(data).values())
    plurals = {"number": "numbers", "category": "categories", "text": "texts"}
    return (
        ", ".join(counted(kinds.count(kind), kind, many) for kind, many in plurals.items() if kind in kinds) or "none"
    )


def gold_items(data: Dataset) -> int:
    """Returns the number of items that have gold."""
    if data.marks is not None:
        return 0 if data.marks.gold is None else len(data.marks.gold.seen)
    return int(np.count_nonzero(data.gold != UNKNOWN))


def votes_per_class(data: Dataset) -> dict[str, float]:
    """Returns each class's votes, in the order that pages use. A vote for a set counts for each of its classes."""
    totals = np.bincount(data.votes.choice, data.votes.weight, data.membership.shape[0]) @ data.membership
    if data.marks is not None:
        totals = np.bincount(data.marks.label, minlength=len(data.classes))
    names = data.classes.tolist()
    return {str(names[position]): _plain(totals[position]) for position in data.display_order}


def as_json(data: Dataset) -> dict[str, Any]:
    """Returns one question's counts, gold, features and notes as `inspect --json` prints them."""
    votes, items, classes = data.votes, [str(item) for item in data.items], [str(name) for name in data.classes]
    shape = len(items), data.membership.shape[0]
    counts = (sparse.csr_array((votes.weight, (votes.item, votes.choice)), shape=shape) @ data.membership).tocoo()
    by_item: dict[str, dict[str, float]] = {}
    for row, column, number in sorted(zip(counts.row.tolist(), counts.col.tolist(), counts.data.tolist(), strict=True)):
        by_item.setdefault(items[row], {})[classes[column]] = _plain(number)
    voted = len(by_item) if data.marks is None else len(np.unique(data.marks.seen[:, 0]))
    return {
        "items": voted,
        "unvoted_items": len(items) - voted,
        **({} if data.marks is None else {"marks": len(data.marks)}),
        "assessors": None if data.assessors is None else len(data.assessors),
        "votes": _plain(votes.weight.sum()),
        "classes": classes,
        "layout": data.origin.layout,
        "tool": data.origin.tool or None,
        "features": feature_kinds(data),
        "notes": [asdict(note) for note in data.notes],
        "counts": by_item,
        "gold": {item: classes[gold] for item, gold in zip(items, data.gold.tolist(), strict=True) if gold != UNKNOWN},
    }


def preview_items(data: Dataset, rows: int) -> pd.DataFrame:
    """Returns the first items, each with its counts in words, its gold and its own columns."""
    rows = min(rows, len(data.items))
    votes = data.votes.where(data.votes.item < rows)
    tally = (
        pd.Series(votes.weight).groupby([votes.item, votes.choice]).sum().sort_values(ascending=False, kind="stable")
    )
    said: list[list[tuple[str, float]]] = [[] for _ in range(rows)]
    for (item, choice), number in zip(tally.index.tolist(), tally.tolist(), strict=True):
        said[item].append((data.choice_name(choice), number))
    columns: list[tuple[Any, Any]] = [
        ("item", data.items[:rows].map(str)),
        ("votes", [tallied(each, most=_PREVIEW_VOTES) for each in said]),
    ]
    if data.has_gold:
        columns.append(("gold", ["" if gold == UNKNOWN else str(data.classes[gold]) for gold in data.gold[:rows]]))
    content = data.content.iloc[:rows, :_PREVIEW_COLUMNS]
    if len(data.picture_columns) == 1:  # A picture's file as text.
        content = content.drop(columns=data.picture_columns, errors="ignore")
    # A number is shown as it was understood, which its spelling may leave open.
    numbers = data.features.iloc[:rows].select_dtypes(float)
    columns += [(name, text_cells(numbers.get(name, cells)).fillna("").array) for name, cells in content.items()]
    names, _ = distinct_names(name for name, _ in columns)
    return pd.DataFrame({name: cells for name, (_, cells) in zip(names, columns, strict=True)})


def preview_votes(data: Dataset, rows: int) -> pd.DataFrame:
    """Returns the votes on the first items, a row each."""
    votes = data.votes.where(data.votes.item < rows)
    first = np.argsort(votes.item, kind="stable")[:rows]
    table = pd.DataFrame({"item": data.items[votes.item[first]].map(str)})
    if data.assessors is not None and votes.assessor is not None:
        table["assessor"] = data.assessors[votes.assessor[first]].map(str)
    table["label"] = [data.choice_name(choice) for choice in votes.choice[first]]
    return table if (votes.weight == 1).all() else table.assign(count=votes.weight[first])


def _plain(number: float) -> float:
    """Returns a whole number as an int, and any other as a float."""
    return int(number) if number % 1 == 0 else float(number)
