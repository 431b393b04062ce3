"""Makes an object's keys columns, and a list of votes rows. Any other list is several ticks."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import pandas as pd

from mlabel_core.reading.cells import Cells, is_text, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_list, as_object, parsed
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.vectors import with_vectors

_SAMPLE = 1000


def flattened(export: Export) -> Export:
    if not export.tool:
        export = _with_lists_of_votes(export)
    export = with_vectors(export)
    for column in () if export.origin.typed else _nested(export):
        export = _spread(export, column)
    if votes := next((column for column in export.columns if not export.tool and _holds_votes(export, column)), None):
        export = _exploded(export, votes)
    if export.origin.typed:
        return export
    return export.with_cells({column: text_cells(export.frame[column]) for column in _nested(export)})


def _nested(export: Export) -> list[str]:
    return [column for column, dtype in zip(export.columns, export.frame.dtypes, strict=True) if dtype == "object"]


def _objects(cells: Iterable[Any], like: Cells) -> Cells:
    return pd.Series(list(cells), like.index, object)


def _with_lists_of_votes(export: Export) -> Export:
    """Votes come as parallel lists too: in one object, as Hugging Face saves them, or as two texts joined by commas."""
    nested = set(_nested(export))
    for column in export.columns:
        cells = export.frame[column]
        if (column in nested or _is_plural(column)) and _is_parallel(first := as_object(_first(cells))):
            kept = [*names.find_all(first, "label"), *names.find_all(first, "assessor"), *names.find_all(first, "time")]
            return export.with_cells({column: _objects((_transposed(cell, kept) for cell in cells), cells)})
    people, votes = _people(export), next(filter(_is_plural, names.find_all(export.columns, "label")), None)
    if not (people and votes and is_text(export.frame[people]) and is_text(export.frame[votes])):
        return export
    for mark in ",;|":
        who, what = (export.frame[column].str.split(mark, regex=False) for column in (people, votes))
        voters, labels = (each.map(len, na_action="ignore") for each in (who, what))
        if voters.max() > 1 and (voters == labels).mean() >= 0.9 and _first(who)[0][:1] != "[":
            return export.with_cells({people: _objects(who, who), votes: _objects(what, what)})
    return export


def _first(cells: Cells) -> Any:
    return next(iter(cells.iloc[:_SAMPLE].dropna()), None)


def _is_plural(column: str) -> bool:
    return column.endswith("s") and names.says(column[:-1], "assessor", "label")


def _is_parallel(value: dict[str, Any]) -> bool:
    is_lists = all(pd.api.types.is_list_like(each) and not isinstance(each, dict) for each in value.values())
    keys = [str(key) for key in value]
    return is_lists and bool(names.find(keys, "label") and names.find(map(_singular, keys), "assessor"))


def _singular(name: str) -> str:
    return name.removesuffix("s")


def _transposed(cell: Any, kept: list[str]) -> list[dict[str, Any]]:
    lists = {
        key if key in kept else _singular(key): as_list(each)
        for key, each in as_object(cell).items()
        if key in kept or names.says(_singular(key), "assessor")
    }
    return [dict(zip(lists, vote, strict=True)) for vote in zip_longest(*lists.values())]


def _spread(export: Export, column: str) -> Export:
    cells, name = export.frame[column], export.origin.name
    filled = cells.dropna()
    is_votes = names.says(column, "label") or _is_plural(column)
    if len(filled) and all(isinstance(cell, dict) for cell in filled):
        rows = [as_object(cell) for cell in cells]
        if is_votes and all(isinstance(each, dict) for row in rows for each in row.values()):
            return _spread_twice(export, column, rows)
        inner = frame_of(rows, name)
    else:
        return export
    inner = inner.set_axis(cells.index).rename(columns=lambda key: f"{column}.{key}" if key in export.frame else key)
    export = _replacing(export, column, inner)
    if names.says(column, "label") and inner.shape[1] > 1 and not names.find(inner.columns, "label"):
        return export.assign("label", inner.columns)  # {"alice": "cat", "bob": "dog"}
    if names.says(column, "label", "assessor") and (own := names.spelled(inner.columns, "name", "id", f"{column}.id")):
        return replace(export, frame=export.frame.rename(columns={own: column}))
    return export


def _spread_twice(export: Export, column: str, rows: list[dict[str, Any]]) -> Export:
    """{"alice": {"label": "cat"}} is a list of votes. Other keys, two deep, are as a header of two rows."""
    cells = export.frame[column]
    pairs = {f"{outer} {key}": (outer, key) for row in rows for outer, inner in row.items() for key in inner}
    if names.find({key for _, key in pairs.values()}, "label"):
        votes = ([{"assessor": who} | vote for who, vote in row.items()] for row in rows)
        return export.with_cells({column: _objects(votes, cells)})
    flat = [{f"{outer} {key}": each for outer, inner in row.items() for key, each in inner.items()} for row in rows]
    export = _replacing(export, column, frame_of(flat, export.origin.name).set_axis(cells.index))
    return replace(export, levels={**export.levels, **{name: pairs[name] for name in pairs if name in export.frame}})


def _replacing(export: Export, column: str, inner: pd.DataFrame) -> Export:
    parts = [export.frame.drop(columns=column), inner.drop(columns=export.columns, errors="ignore")]
    return replace(export, frame=pd.concat(parts, axis=1))


def _holds_votes(export: Export, column: str) -> bool:
    """A list of objects that have a label, or of one label from each assessor."""
    is_label = names.says(column, "label")
    if export.frame[column].dtype != object and not is_label:
        return False
    sample = map(parsed, export.frame[column].iloc[:_SAMPLE].tolist())
    if not (lists := [cell for cell in sample if isinstance(cell, list) and cell]):
        return False
    if all(isinstance(cell[0], dict) for cell in lists):
        keys = [str(key) for key in lists[0][0]]
        return is_label or bool(
            names.find(keys, "label") or names.rank(names.find(keys, "assessor") or "", "assessor") == 0
        )
    people = _people(export)
    if not is_label or names.find([each for each in export.columns if each != people], "assessor"):
        return False
    # The same class twice cannot be several ticks.
    repeats = any(len(set(map(str, cell))) < len(cell) for cell in lists)
    return repeats or bool(people) or (names.key(column).endswith("s") and names.key(column) != "labels")


def _names_people(column: str) -> bool:
    """As "annotators", "worker_ids" or "anon_raters" do, and "n_raters" does not."""
    first, _, rest = names.words(column).partition(" ")
    if first in ("n", "num", "number", "no", "total", "count"):
        return False
    return column.endswith("s") and any(names.says(each[:-1], "assessor") for each in (column, rest))


def _people(export: Export) -> str | None:
    plural = (each for each in export.columns if _names_people(each))
    return next((each for each in plural if "," in str(_first(export.frame[each])) or each[-3:].lower() != "ids"), None)


def _exploded(export: Export, column: str) -> Export:
    people = _people(export)
    lists = [as_list(cell) or [None] for cell in export.frame[column]]
    votes = [dict(vote) if isinstance(vote, dict) else {"label": vote} for cell in lists for vote in cell]
    if people and people != column:
        named = zip(lists, map(as_list, export.frame[people]), strict=True)
        voters = (who[n] if n < len(who) else None for cell, who in named for n in range(len(cell)))
        votes = [vote | {"assessor": who} for vote, who in zip(votes, voters, strict=True)]
    outer = export.frame.drop(columns=[column, people], errors="ignore")
    if not names.find(outer.columns, "item"):
        outer = outer.assign(item=outer.index)
    outer = outer.take([row for row, cell in enumerate(lists) for _ in cell])
    if export.origin.typed:
        inner = pd.DataFrame(votes, dtype=object).rename(columns=str)
    else:
        inner = frame_of(votes, export.origin.name)
    inner = inner.set_axis(outer.index).drop(columns=names.find_all(inner.columns, "item"))
    outer = outer.rename(columns=lambda name: f"{name} (of the item)" if name in inner else name)
    verdicts = [name for name in outer.columns if names.says(name.removesuffix(" (of the item)"), "label")]
    return replace(export, frame=pd.concat([outer, inner], axis=1), layout="long").assign("content", verdicts)
