"""The user's own columns about the items, set beside mlabel's in a table that is written out."""

from collections.abc import Collection, Iterable

import pandas as pd

# A list of next votes carries each id behind a prefix, since tools that guess a column's type would make "036" 36.
CARRIED_ID, CARRIED_PREFIX = "mlabel_id", "id:"


def with_content(table: pd.DataFrame, content: pd.DataFrame) -> pd.DataFrame:
    """Returns `table` with the columns of `content`, which has the same rows, after its `item`."""
    own = content.reset_index(drop=True).set_axis(_input_names(map(str, content.columns), table.columns), axis=1)
    return pd.concat([table[["item"]], own, table.drop(columns="item")], axis=1)


def _input_names(names: Iterable[str], ours: Collection[str]) -> list[str]:
    """Returns the user's column names, with `input_` before any that could be taken for ours, even in another case."""
    names = list(names)
    reserved = {name.casefold() for name in ours}
    taken = reserved | {name.casefold() for name in names}
    renamed = []
    for name in names:
        if name.casefold() in reserved or name.startswith("p_"):
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        renamed.append(name)
    return renamed
