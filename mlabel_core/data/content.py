"""The user's own columns about the items: set beside mlabel's in a table, or kept from those who must judge blind."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.names import class_key

# A list of next votes carries each id behind a prefix, since tools that guess a column's type would make "036" 36.
CARRIED_ID, CARRIED_PREFIX = "mlabel_id", "id:"
_ROWS_SEEN = 2000
_ANSWER_WORDS = {
    *("majority", "consensus", "aggregate", "aggregated", "adjudicated", "vote", "votes", "agreement"),
    *("prediction", "predictions", "predicted", "pred", "guess", "suggestion", "suggested", "verdict"),
    *("label", "labels", "gold", "truth", "confidence", "posterior", "probability", "prob", "proba", "logit"),
}


def with_content(table: pd.DataFrame, content: pd.DataFrame) -> pd.DataFrame:
    """Returns `table` with the columns of `content`, which has the same rows, inserted after its column `item`."""
    own = content.reset_index(drop=True).set_axis(list(input_names(content, table.columns)), axis=1)
    return pd.concat([table[["item"]], own, table.drop(columns="item")], axis=1)


def input_names(content: pd.DataFrame, ours: Iterable[str]) -> Iterator[str]:
    """Yields each column's name, with `input_` before a name that clashes, in any letter case, with one of `ours`, the
    columns that mlabel adds. A name that starts with "p_" gets the prefix too.
    """
    reserved = {name.casefold() for name in ours}
    taken = reserved | {str(name).casefold() for name in content.columns}
    for name in map(str, content.columns):
        if name.casefold() in reserved or name.startswith("p_"):
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        yield name


def revealing_columns(questions: Collection[Dataset]) -> list[str]:
    """Returns the names of the items' columns that would give an answer away, as a majority or a prediction would.

    Such a column is known by its name, by holding classes in words, or by numbers that follow the votes. Prose is
    what is being judged, whatever it is called.
    """
    keys = {class_key(name) for data in questions for name in data.classes}
    words = {key for key in keys if not re.fullmatch(r"[-+0-9.]+", key)}
    revealing = []
    for name, column in next(iter(questions)).content.iloc[:_ROWS_SEEN].items():
        cells = column.astype("str").fillna("").reset_index(drop=True)
        cells = cells.map({cell: class_key(cell) for cell in cells.unique()})
        given = cells[cells != ""]
        holds_classes = given.isin(words).mean() >= 0.8
        in_name = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))
        is_named = bool(in_name & _ANSWER_WORDS or (column.dtype.kind in "fiu" and in_name & words))
        is_prose = given.str.count(" ").mean() >= 3
        if holds_classes or (not is_prose and (is_named or any(_follows_votes(given, data) for data in questions))):
            revealing.append(str(name))
    return revealing


def _follows_votes(cells: "pd.Series[str]", data: Dataset) -> bool:
    """Returns whether these cells, indexed by item position, name classes and match the votes beyond chance."""
    said = cells.map({class_key(name): position for position, name in enumerate(data.classes)})
    if not said.notna().mean() >= 0.8:
        return False
    said = said.dropna().astype(int)
    counts = data.counts[said.index]
    matches, votes = counts[np.arange(len(said)), said].sum(), counts.sum()
    by_chance = counts.sum(axis=0)[said].mean()
    return bool(matches - by_chance > 0.2 * (votes - by_chance))
