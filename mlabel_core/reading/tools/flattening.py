"""Lists and objects as plain rows and columns: lists of votes, ticks, embeddings, and JSON of objects of objects."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.reading import limits
from mlabel_core.reading.cells import TICKS, Cells, encode, is_text, joined, text_cells, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.formats.grid import grid_of
from mlabel_core.reading.formats.records import frame_of
from mlabel_core.reading.nested import as_list, as_object, parsed
from mlabel_core.reading.tools.export import Export, VoteTable
from mlabel_core.support.wording import listed

_SAMPLE = 1000
_SHORTEST = 16
# As JSON, Python or NumPy prints one.
_PRINTED = re.compile(r"\[\s*-?\d[-+\d.eE,\s]*\]")
# Items for each assessor, from which their numbers alone tell the two apart.
_CLEAR_RATIO = 4
_SAMPLE_KEYS = 200
_ASSESSOR = re.compile(r"[wrua]_?\d+|\S+@\S+|A[0-9A-Z]{11,13}|(?i:(gpt|claude|gemini|llama|mistral|qwen)\W?.*)")
_ITEM = re.compile(r"(?i)[itq]_?\d+|.+\.(jpe?g|png|txt|wav|mp[34])")
# The share of items on which a column's cells must differ for it to be answers, and not the items' own text.
_DIFFERING = 0.25


def flattened(export: Export) -> Export:
    """Returns the `Export` with each object's keys as columns, a list of votes as rows, and other lists as ticks."""
    if not export.tool:
        export = _with_lists_of_votes(_without_keys(export))
    export = _with_vectors(export)
    for column in _nested(export):
        export = _spread(export, column)
    listing = {*_nested(export, typed=True), *names.find_all(export.columns, "label")} if not export.tool else set()
    if votes := next((column for column in export.columns if column in listing and _holds_votes(export, column)), None):
        export = _exploded(export, votes)
    return export.with_cells({column: text_cells(export.frame[column]) for column in _nested(export)})


def _nested(export: Export, *, typed: bool = False) -> list[str]:
    """Returns the names of the columns that may hold lists or objects. A DataFrame has none, unless `typed`."""
    kinds = export.frame.dtypes.items() if typed or not export.origin.typed else ()
    return [str(column) for column, kind in kinds if kind == "object"]


def _objects(cells: Iterable[Any], like: Cells) -> Cells:
    """Returns the values as a Series of dtype object, with the row numbers of `like`."""
    return pd.Series(list(cells), like.index, object)


def _names_assessor(record: Any) -> bool:
    """Returns whether the value is an object with a key such as "worker_id"."""
    return isinstance(record, dict) and any(names.rank(str(key), "assessor") == 0 for key in record)


def _without_keys(export: Export) -> Export:
    """Returns the `Export` with a row for each object that lists votes, if objects of objects lead down to such lists.

    The keys on the way, such as a step and a model, become part of the item's id.
    """
    for column in _nested(export):
        if not any(keys for cell in export.frame[column][:20] for keys, _ in _objects_with_votes(cell)):
            continue
        found = [(row, *each) for row, cell in enumerate(export.frame[column]) for each in _objects_with_votes(cell)]
        keys = grid_of([keys for _, keys, _ in found])
        inner = frame_of([each for *_, each in found], export.origin.name).set_axis(keys.index)
        inner = inner.drop(columns="item", errors="ignore")
        outer = replace(export, frame=export.frame.take([row for row, *_ in found]))
        ids = [each for each in export.columns if names.says(each, "item") or names.is_id(each)][:1]
        record = outer.frame[ids[0]] if ids else outer.frame.index.to_series()
        item = joined([record.set_axis(keys.index), *(cells for _, cells in keys.items())]).rename("item")
        outer = replace(outer, frame=outer.frame.set_axis(keys.index + 1).drop(columns=[*ids, "item"], errors="ignore"))
        read = _replacing(outer, column, pd.concat([item, inner], axis=1).set_axis(keys.index + 1))
        said = f'took each object under the keys of "{column}" as one item, such as "{item[0]}".'
        return read.assign("item", ["item"]).doubting("nested-keys", said)
    return export


def _objects_with_votes(cell: Any, *keys: str) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Yields a pair for each object inside the cell that lists votes: the keys that lead to it, and the object."""
    values = cell if isinstance(cell, dict) else {}
    if any(isinstance(each, list) and each and _names_assessor(each[0]) for each in values.values()):
        yield keys, values
    else:
        yield from (found for key, each in values.items() for found in _objects_with_votes(each, *keys, key))


def _with_lists_of_votes(export: Export) -> Export:
    """Returns the `Export` with parallel lists of votes, in one object or in two joined texts, as plain lists."""
    nested = set(_nested(export, typed=True))
    for column in export.columns:
        cells = export.frame[column]
        if (column in nested or _is_plural(column)) and _is_parallel(as_object(_first(cells))):
            return export.with_cells({column: _objects(map(_transposed, cells), cells)})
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
    """Returns the first filled cell among a column's opening rows, or None."""
    return next(iter(cells.iloc[:_SAMPLE].dropna()), None)


def _is_plural(column: str) -> bool:
    """Returns whether the name is the plural of a word for an assessor or a label."""
    return column.endswith("s") and names.says(column[:-1], "assessor", "label")


def _is_parallel(value: dict[str, Any]) -> bool:
    """Returns whether the object holds only lists, among them one of labels and one of assessors."""
    is_lists = all(pd.api.types.is_list_like(each) and not isinstance(each, dict) for each in value.values())
    has_people = any(names.says(str(key).removesuffix("s"), "assessor") for key in value)
    return is_lists and has_people and any(names.says(str(key), "label") for key in value)


def _transposed(cell: Any) -> list[dict[str, Any]]:
    """Returns an object of parallel lists as a list of votes, with their labels, assessors and times."""
    lists = {key if names.says(key, "label") else key.removesuffix("s"): each for key, each in as_object(cell).items()}
    kept = {key: as_list(each) for key, each in lists.items() if names.says(key, "label", "assessor", "time")}
    return [dict(zip(kept, vote, strict=True)) for vote in zip_longest(*kept.values())]


def _spread(export: Export, column: str) -> Export:
    """Returns the `Export` with a column for each key of this column's objects."""
    cells = export.frame[column]
    if {*map(type, cells.dropna())} != {dict}:
        return export
    rows, is_votes = [as_object(cell) for cell in cells], names.says(column, "label") or _is_plural(column)
    if is_votes and all(isinstance(each, dict) for row in rows for each in row.values()):
        return _spread_twice(export, column, rows)
    inner = frame_of(rows, export.origin.name)
    inner = inner.set_axis(cells.index).rename(columns=lambda key: f"{column}.{key}" if key in export.frame else key)
    export = _replacing(export, column, inner)
    if names.says(column, "label") and inner.shape[1] > 1 and not names.find(inner.columns, "label"):
        return export.assign("label", inner.columns)  # {"alice": "cat", "bob": "dog"}
    if names.says(column, "label", "assessor") and (own := names.spelled(inner.columns, "name", "id", f"{column}.id")):
        return replace(export, frame=export.frame.rename(columns={own: column}))
    return export


def _spread_twice(export: Export, column: str, rows: list[dict[str, Any]]) -> Export:
    """Returns the `Export` with a column of objects of objects made into lists of votes, or else into columns.

    They are votes if like {"alice": {"label": "cat"}}. The columns have a header of two rows.
    """
    cells = export.frame[column]
    pairs = {f"{outer} {key}": (outer, key) for row in rows for outer, inner in row.items() for key in inner}
    if names.find({key for _, key in pairs.values()}, "label"):
        votes = ([{"assessor": who} | vote for who, vote in row.items()] for row in rows)
        return export.with_cells({column: _objects(votes, cells)})
    flat = [{f"{outer} {key}": each for outer, inner in row.items() for key, each in inner.items()} for row in rows]
    export = _replacing(export, column, frame_of(flat, export.origin.name).set_axis(cells.index))
    return replace(export, levels={**export.levels, **{name: pairs[name] for name in pairs if name in export.frame}})


def _replacing(export: Export, column: str, inner: pd.DataFrame) -> Export:
    """Returns the `Export` with the columns of `inner` in place of one column, except those that it has already."""
    parts = [export.frame.drop(columns=column), inner.drop(columns=export.columns, errors="ignore")]
    return replace(export, frame=pd.concat(parts, axis=1))


def _holds_votes(export: Export, column: str) -> bool:
    """Returns whether the column has lists of objects with a label, or of one label from each assessor."""
    is_label = names.says(column, "label")
    sample = map(parsed, export.frame[column].iloc[:_SAMPLE].tolist())
    if not (lists := [cell for cell in sample if isinstance(cell, list) and cell]):
        return False
    if all(isinstance(cell[0], dict) for cell in lists):
        keys = [str(key) for key in lists[0][0]]
        return is_label or bool(names.find(keys, "label")) or _names_assessor(lists[0][0])
    people = _people(export)
    if not is_label or names.find([each for each in export.columns if each != people], "assessor"):
        return False
    # The same class twice cannot be several ticks.
    repeats = any(len(set(map(str, cell))) < len(cell) for cell in lists)
    return repeats or bool(people) or (names.key(column).endswith("s") and names.key(column) != "labels")


def _names_people(column: str) -> bool:
    """Returns whether the name is a plural of people, as "worker_ids" is and "n_raters" is not."""
    first, _, rest = names.words(column).partition(" ")
    if first in ("n", "num", "number", "no", "total", "count"):
        return False
    return column.endswith("s") and any(names.says(each[:-1], "assessor") for each in (column, rest))


def _people(export: Export) -> str | None:
    """Returns the name of the column that lists each item's assessors, or None."""
    plural = (each for each in export.columns if _names_people(each))
    return next((each for each in plural if "," in str(_first(export.frame[each])) or each[-3:].lower() != "ids"), None)


def _exploded(export: Export, column: str) -> Export:
    """Returns the `Export` with a row for each vote in this column's lists."""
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
    is_typed = export.origin.typed
    inner = pd.DataFrame(votes, dtype=object).rename(columns=str) if is_typed else frame_of(votes, export.origin.name)
    inner = inner.set_axis(outer.index).drop(columns=names.find_all(inner.columns, "item"))
    outer = outer.rename(columns=lambda name: f"{name} (of the item)" if name in inner else name)
    verdicts = [name for name in outer.columns if names.says(name.removesuffix(" (of the item)"), "label")]
    return replace(export, frame=pd.concat([outer, inner], axis=1), layout="long").assign("content", verdicts)


def _with_vectors(export: Export) -> Export:
    """Returns the `Export` with each column of embeddings, as lists or their text, as a column for each number."""
    top = export.frame.iloc[:20].to_numpy(object).T.tolist()
    for column, kind, cells in zip(export.columns, export.frame.dtypes, top, strict=True):
        if kind == "object" or any(isinstance(cell, str) and _PRINTED.fullmatch(cell) for cell in cells):
            export = _vector_columns(export, column) if _holds_vectors(export, column) else export
    return export


def _as_vector(cell: Any) -> list[Any] | None:
    """Returns the elements of a list, an array or their printed form, and None for any other cell."""
    if isinstance(cell, str):
        return cell[1:-1].replace(",", " ").split() if cell[:1] + cell[-1:] == "[]" and "'" not in cell else None
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else None


def _is_shortened(cell: Any) -> bool:
    """Returns whether the cell is an array that NumPy printed with "..." for its middle."""
    return isinstance(cell, str) and "..." in cell and bool(_PRINTED.fullmatch(cell))


def _holds_vectors(export: Export, column: str) -> bool:
    """Returns whether the column holds embeddings. Ratings and shares come in lists too, but in shorter ones."""
    cells = export.frame[column].iloc[:_SAMPLE].dropna().tolist()
    sample = [each for each in map(_as_vector, cells) if each is not None]
    if not sample or len(sample) < len(cells):
        return False
    if names.key(column) in ("embedding", "embeddings", "vector", "features", "x") or _is_shortened(cells[0]):
        return True
    is_votes = names.says(column, "label", "derived") or names.says(column.removesuffix("s"), "assessor", "label")
    if len(set(map(len, sample))) > 1 or is_votes:
        return False
    numbers = pd.to_numeric(text_cells(pd.Series(sample[0], dtype=object)), errors="coerce")
    is_long = len(numbers) >= (2 if export.origin.role == "items" else _SHORTEST)
    return bool(is_long and numbers.notna().all() and (numbers % 1).any())


def _vector_columns(export: Export, column: str) -> Export:
    """Returns the `Export` with a column for each number of this column's vectors."""
    cells, name = export.frame[column].dropna(), export.origin.name
    if _is_shortened(cells.iloc[0]):
        said = f'the arrays in "{column}" were shortened with "..." when saved, so they are no features. Save Parquet.'
        return export.assign("ignore", [column]).noting("shortened-arrays", said)
    inner = _numbers(cells, name, column).set_axis(np.flatnonzero(export.frame[column].notna()))
    inner = inner.reindex(range(len(export.frame))).set_axis(export.frame.index).add_prefix(f"{column}_")
    return _replacing(export, column, inner)


def _numbers(cells: "pd.Series[Any]", file: str, column: str) -> pd.DataFrame:
    """Returns the vectors as a DataFrame of floats, or of text if they are ragged or not all numbers."""
    width = max(len(_as_vector(cell) or ()) for cell in cells.iloc[:_SAMPLE])
    limits.check(width, limits.COLUMNS, file, f'numbers in a cell of "{column}"', "Give fewer.")
    limits.check_table(len(cells), width, file)
    with suppress(ValueError, TypeError):
        rows = [np.asarray(_as_vector(cell) if isinstance(cell, str) else cell, float) for cell in cells]
        return pd.DataFrame(np.stack(rows).reshape(len(rows), width), copy=False)
    # Of several lengths, or not all numbers.
    return grid_of([(_as_vector(cell) or [])[: limits.COLUMNS] for cell in cells])


def oriented(exports: list[Export]) -> list[Export]:
    """Returns the list of exports, with each JSON object of objects turned into a row for each item or each vote.

    Such a file is {assessor: {item: label}} or the reverse. The clearest one says which keys are items in all of them.
    """
    keyed = {each: dict(each.frame.fillna("").to_numpy().tolist()) for each in exports if each.keyed}
    if not keyed:
        return exports
    inner = {each: list({key: None for own in keyed[each].values() for key in own}) for each in keyed}
    voting = [each for each in keyed if each.origin.role == "votes"]
    scores = {each: _evidence(list(keyed[each]), inner[each]) for each in voting or keyed}
    clearest = max(scores, key=lambda each: abs(scores[each]))
    items = set(inner[clearest] if scores[clearest] > 0 else keyed[clearest])
    # Files that each hold other inner keys have their own assessors, and not the same questions.
    is_split = len(voting) > 1 and not set.intersection(*(set(inner[each]) for each in voting))
    read = {}
    for export, objects in keyed.items():
        lead = len(items.intersection(inner[export])) - len(items.intersection(objects))
        is_sure = abs(scores[clearest]) >= 1 or export is not clearest
        read[export] = _unkeyed(export, objects, (lead or scores[clearest]) > 0, is_sure, is_split)
    return [read.get(export, export) for export in exports]


def _unkeyed(export: Export, objects: dict[str, Any], is_by_assessor: bool, is_sure: bool, is_split: bool) -> Export:
    """Returns an object of objects as an `Export` with a row for each item or, where that might mislead, for each vote.

    `is_by_assessor` says that the outer keys seem to be the assessors, and `is_sure` that this needs no asking.
    `is_split` says that the upload's other files have other inner keys.
    """
    options = export.options
    inner = list({key: None for own in objects.values() for key in own})
    chosen = {*options.columns, *options.files.get(export.origin.name, {}).get("columns", {})}
    is_stated = options.layout not in ("auto", "long") or not chosen.isdisjoint(inner)
    is_wide = is_sure and not is_by_assessor and not is_split
    if is_stated or is_wide or export.origin.role != "votes" or _has_texts(objects):
        if is_by_assessor and not is_stated:
            objects = {item: {who: own.get(item) for who, own in objects.items()} for item in inner}
        return export.rebuilt(frame_of([{"item": key, **own} for key, own in objects.items()], export.origin.name), {})
    table = VoteTable(replace(export, layout="long"))
    for outer, own in objects.items():
        for key, answer in own.items():
            table.item(key if is_by_assessor else outer)
            for question, label in answer.items() if isinstance(answer, dict) else [(None, answer)]:
                table.vote(outer if is_by_assessor else key, label, question)
    said = f"took the keys {listed([*objects] if is_by_assessor else inner, most=3)} as the assessors."
    if is_sure or "assessor" in chosen:
        return table.finish() if "assessor" in chosen else table.finish().noting("guessed-role", said)
    swapped = {"item": "assessor", "assessor": "item"}
    return table.finish().doubting("nesting", f"{said} They may be the items.", columns=swapped)


def _evidence(outer: list[str], inner: list[str]) -> float:
    """Returns a score that is positive if the outer keys seem to be the assessors, and negative if the inner ones do.

    From 1 or −1 on it is sure.

    The keys' names count first, and then which level has the fewer.
    """

    def outside(test: Callable[[str], object]) -> int:
        """Returns 1 if only most outer keys pass the test, −1 if only most inner keys do, and otherwise 0."""
        shares = [np.mean([bool(test(key)) for key in keys[:_SAMPLE_KEYS]]) for keys in (outer, inner)]
        return int(shares[0] > 0.5) - int(shares[1] > 0.5)

    people = outside(lambda key: names.voter_question(key) is not None or _ASSESSOR.fullmatch(key))
    if named := people - outside(lambda key: names.is_numbered_item(key) or _ITEM.fullmatch(key)):
        return 4 * named
    is_clear = max(len(inner), len(outer)) >= _CLEAR_RATIO * min(len(inner), len(outer))
    fewer = (1 if len(outer) < len(inner) else -1) * (2 if is_clear else 0.4)
    return fewer - 0.6 * outside(re.compile(r"\d|\s.*\s").search)


def _has_texts(objects: dict[str, dict[str, Any]]) -> bool:
    """Returns whether some key holds texts and not answers, as a table that pandas saved by column may."""
    sample = [*objects.values()][:_SAMPLE_KEYS]
    columns = ([each for each in own.values() if not isinstance(each, dict)] for own in sample)
    profiles = (Profile.of(pd.Series(cells, dtype=object)) for cells in columns)
    return any(each.size and not (each.is_class_like or each.is_numeric) for each in profiles)


def with_checkbox_questions(export: Export) -> Export:
    """Returns the `Export` with its columns of ticks as questions, though their many combinations may pass for text."""
    if not (item := export.having("item")):
        return export
    by_item = encode(export.frame[item[0]]).codes

    def differing(cells: Cells) -> float:
        """Returns the share of the items with several filled cells on which those cells differ."""
        groups = cells.groupby(by_item)
        return float((groups.nunique()[groups.count() > 1] > 1).mean())

    ticks, texts = {}, {c: text_cells(export.frame[c]) for c in export.free if not names.says(c, "remark")}
    for column, cells in texts.items():
        if cells.str.contains(r"\n| \| |^\[").any() and differing(cells) > _DIFFERING:
            ticked = cells.map(_joined, na_action="ignore").astype("str")
            options = ticked.dropna().str.split(TICKS, regex=False).explode()
            if len(options) > ticked.count() and options.nunique() <= len(options) / 2:
                ticks[column] = ticked
    if not ticks:
        return export
    plain = [column for column, cells in texts.items() if differing(cells) > 0 and Profile.of(cells).is_class_like]
    plain = [column for column in plain if not names.says(column, "bookkeeping", "private", "derived", "time")]
    export = export.with_cells(ticks).asking([column for column in texts if column in ticks or column in plain])
    return replace(export, default=plain[0] if len(plain) == 1 else None, ticked=frozenset(ticks))


def _joined(cell: str) -> str | None:
    """Returns one text of the ticks that a cell gives as lines or as a JSON list, or None if there are none."""
    value = parsed(cell)
    return text_of(value if isinstance(value, list) else cell.splitlines())
