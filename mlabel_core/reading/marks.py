"""Tables of spans or boxes as a Dataset. A labelling tool's export has by now been turned into such a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Doubt, Names, Note, Provenance, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import BOX, SPAN, Kind, Marks, area
from mlabel_core.data.names import class_key, folded
from mlabel_core.reading.cells import Cells, encode, lookup, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.features import to_numbers
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.arrays import Bools, Ints
from mlabel_core.support.wording import counted, listed

if TYPE_CHECKING:
    from mlabel_core.reading.table import Table

_START_TIMES = "start_time start_seconds onset"
# Each role's usual headings. Only a tool's export has "unconfirmed", for an item that its assessor may not have opened.
_HEADINGS = {
    "start": f"start begin start_offset start_char char_start span_start start_index start_pos {_START_TIMES}",
    "end": "end stop end_offset end_char char_end span_end end_index end_pos end_time end_seconds offset",
    "x": "x left x_min x1 x0 xtl bbox_x",
    "y": "y top y_min y1 y0 ytl bbox_y",
    "right": "right x_max x2 xbr",
    "bottom": "bottom y_max y2 ybr",
    "width": "width w bbox_width bbox_w",
    "height": "height h bbox_height bbox_h",
    "image_width": "image_width original_width img_width",
    "image_height": "image_height original_height img_height",
    "image": "image",
    "unconfirmed": "unconfirmed",
}
# Larger numbers are timestamps.
_LARGEST = 1e9
_ASKED = "Did that assessor see it? It was read as {}. To see an item and mark nothing counts against others' marks."
_CORNERS = ["x", "y", "right", "bottom"]
_FACTS = ["text", "image", "image_width", "image_height"]


def mark_roles(frame: pd.DataFrame) -> dict[str, str]:
    """Returns a dict from each role, such as "start", to the column with a usual heading for it, where there is one."""
    columns = frame.columns.tolist()
    found = {role: names.spelled(columns, *headings.split()) for role, headings in _HEADINGS.items()}
    found |= {role: names.find(columns, role) for role in ("item", "assessor", "label", "text")}
    found["label"] = found["label"] or names.spelled(columns, "type", "entity", "entity_type", "class_name")
    found["item"] = found["item"] or found["text"]
    return {role: column for role, column in found.items() if column}


def holds_marks(frame: pd.DataFrame) -> bool:
    """Returns whether the table's headings and cells are those of spans or boxes."""
    roles = mark_roles(frame)
    cells = frame[[roles[role] for role in _extent_roles(roles)]]
    if cells.columns.empty or "item" not in roles or not {"label", "assessor"} & roles.keys():
        return False
    if "unconfirmed" in roles:
        return True
    numbers = cells.apply(_numbers)
    if numbers.count().sum() <= 0.5 * cells.count().sum() or numbers.median().max() > _LARGEST:
        return False
    if "assessor" not in roles or frame.duplicated([roles["item"], roles["assessor"]]).any():
        return True
    # With one vote on each item, the extent may be a fact about the item, or say when the assessor worked on it.
    kinds = frame.groupby(roles["item"])[[*cells, roles.get("label", roles["item"])]].nunique().max()
    is_fact = numbers.notna().all(axis=None) and kinds.iloc[:-1].max() == 1 < kinds.iloc[-1]
    return not is_fact and "time" not in names.key(cells.columns[0])


def marks_dataset(tables: Sequence["Table"], options: ReadOptions) -> Dataset:
    """Returns the Dataset of the marks in these tables of votes, gold and items, with its notes and doubts."""
    roles = {each: mark_roles(each.frame) | {r: c for c, r in each.mapping.columns.items()} for each in tables}
    first = next((table for table in tables if table.role == "votes" and table.mapping.layout), tables[0])
    extent = _extent_roles(roles[first])
    parts = [_rows(table, roles[table], extent, options).assign(file=number) for number, table in enumerate(tables)]
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.reindex(columns=["item", "assessor", "label", "text", *_HEADINGS, "file", "role", "owner"])
    notes = list(_tell_installs_apart(rows))
    rows = rows[~rows["assessor"].isin(options.unwanted(rows["assessor"].dropna().unique()))]
    is_vote, is_gold = ((rows["role"] == role).to_numpy() for role in ("votes", "gold"))
    item, items = _coded(rows["item"], folded)
    assessor, assessors = _coded(rows["assessor"].where(is_vote), folded)
    label, classes = _coded(rows["label"], class_key, sort=True)
    corners = rows[SPAN if extent == SPAN else _CORNERS].to_numpy(float)
    is_mark = label != UNKNOWN
    if not (is_mark & is_vote).any():
        raise InputError(f"{first.name} has no spans or boxes. Export it again once some are marked.")

    latest = (rows["file"] == rows["file"].where(is_vote).groupby([item, assessor]).transform("max")).to_numpy()
    if (is_vote & ~latest).any():
        notes.append(Note("repeats", "Where several files hold an assessor's marks on an item, the last file counts."))
    votes = is_vote & latest
    unconfirmed = votes & rows["unconfirmed"].notna().to_numpy() & np.isin(item, item[votes & is_mark])
    starts = [each.get("start", "") for each in roles.values()]
    is_time = (corners % 1 > 0).any() or names.spelled(starts, *_START_TIMES.split())
    kind: Kind = "box" if extent != SPAN else "time" if is_time else "text"

    def marks_in(chosen: Bools, who: Ints) -> Marks:
        """Returns the Marks in the chosen rows. Each row, with or without a mark, says that `who` saw its item."""
        keys, made = np.unique(item[chosen] * len(assessors) + who[chosen]), chosen & is_mark
        return Marks(kind, item[made], who[made], label[made], corners[made], np.c_[np.divmod(keys, len(assessors))])

    facts = rows[_FACTS].groupby(item).first()
    marks = replace(
        marks_in(votes & ~unconfirmed if options.empty == "no-vote" else votes, assessor),
        texts=tuple(facts["text"].astype("str").fillna("")) if kind == "text" else (),
        sizes=facts[["image_width", "image_height"]].apply(_numbers).to_numpy(float) if kind == "box" else None,
        gold=marks_in(is_gold, np.zeros_like(item)) if is_gold.any() else None,
    )
    is_export = any("unconfirmed" in each for each in roles.values())
    asks = options.empty == "auto" and (unconfirmed.any() or not is_export)
    doubts = tuple(_doubts(first.name, marks, int(unconfirmed.sum()), len(assessors))) if asks else ()
    if options.empty == "no" and not is_export:
        everyone = np.meshgrid(np.unique(marks.seen[:, 0]), np.arange(len(assessors)), indexing="ij")
        marks = replace(marks, seen=np.stack(everyone, -1).reshape(-1, 2))
    content = facts[["text", "image"]].dropna(axis=1, how="all").astype("str").set_axis(items)
    origin = Provenance(first.name, "marks", notes=(*notes, *_faults(marks, items)), doubts=doubts)
    no_votes = Votes(item[:0], item[:0], item[:0], np.zeros(0))
    no_gold = np.full(len(items), UNKNOWN)
    return Dataset(items, classes, assessors, no_votes, content[[]], content, no_gold, origin=origin, marks=marks)


def _extent_roles(roles: Mapping[str, str]) -> list[str]:
    """Returns a list of the roles, such as "start" and "end", of the columns that say where a mark lies.

    They are a box's two corners, its corner and size, or a span's two ends. The list is empty if no set is complete.
    """
    return next((extent for extent in (_CORNERS, BOX, SPAN) if roles.keys() >= set(extent)), [])


def _numbers(cells: Cells, table: "Table | None" = None) -> Cells:
    """Returns a Series of the cells as numbers, with NaN for any other. A decimal comma and h:mm:ss are understood.

    A cell such as 1,234 is read as its `table` says, and without a table it is a whole number.
    """
    codes, distinct = pd.factorize(text_cells(cells), use_na_sentinel=False)
    texts = pd.Series(distinct, name=cells.name)
    numbers = table.numbers(texts) if table else pd.Series(to_numbers(texts, "point", ""))
    if (is_clock := texts.str.fullmatch(r"\d+:\d\d:\d\d([.,]\d+)?")).any():
        numbers[is_clock] = pd.to_timedelta(texts[is_clock].str.replace(",", ".")).dt.total_seconds()
    return numbers.where(numbers.abs() < 1e3 * _LARGEST).iloc[codes].set_axis(cells.index)


def _rows(table: "Table", roles: dict[str, str], extent: list[str], options: ReadOptions) -> pd.DataFrame:
    """Returns a DataFrame of a table of marks, with its columns named after their roles and coordinates as numbers.

    Only the rows that hold a mark have a class.
    """
    name = table.name
    frame = table.frame
    own = _extent_roles(roles)
    if "item" not in roles or (table.role != "items" and (not own or len(own) != len(extent))):
        wanted = listed(["item", *(SPAN if extent == SPAN else BOX)])
        raise InputError(f"{name} stands beside a table of marks, but lacks one of the columns {wanted}. Add it.")
    for column in filter(None, (names.find(frame.columns, "question"), names.spelled(frame.columns, "round"))):
        if frame[column].nunique() > 1:
            raise InputError(f'{name} has marks of more than one "{column}", which cannot be pooled. Split the file.')
    rows = pd.DataFrame({role: frame[column] for role, column in roles.items()})
    if table.role == "items":
        rows = rows.rename(columns={"width": "image_width", "height": "image_height"})
        return rows.filter(["item", *_FACTS]).dropna(subset="item")
    rows = rows.dropna(how="all").assign(role=table.role, owner=table.export.origin.owner.removesuffix("/annotations"))
    cells = rows[own]
    rows[own] = cells.apply(_numbers, table=table)
    is_mark = rows[own].notna().any(axis=1)
    label = rows.get("label", pd.Series("mark", rows.index))
    is_bad = rows.filter(["item", "assessor"]).isna().any(axis=1)
    is_bad |= is_mark & (rows[own].isna().any(axis=1) | label.isna())
    is_bad |= ~is_mark & (cells.notna() & ~cells.isin(["NA", "NaN", "null", "-"])).any(axis=1)
    if is_bad.any():
        raise InputError(
            f"{name}, row {is_bad.idxmax()}: a mark needs an item, an assessor, a class and a number in each of "
            f"{listed([roles[key] for key in own])}. Fill the row in, or leave its extent empty if nothing was marked."
        )
    if own == BOX:
        rows["right"], rows["bottom"] = rows["x"] + rows["width"], rows["y"] + rows["height"]
    may_quote = "text" in rows and own == SPAN and "unconfirmed" not in rows and roles["item"] != roles["text"]
    if may_quote and (rows["text"].str.len() == rows["end"] - rows["start"])[is_mark].mean() > 0.5:
        rows = rows.drop(columns="text")  # It holds the marked words, and not the item's text.
    new = {class_key(old): own for old, own in options.rename.items()} | dict.fromkeys(map(class_key, options.no_vote))
    label = label.map({each: new.get(class_key(each), each) for each in label.dropna().unique()}).where(is_mark)
    return rows.assign(label=label, assessor=rows.get("assessor", rows["owner"]))


def _tell_installs_apart(rows: pd.DataFrame) -> Iterator[Note]:
    """Mends the rows of files that come from separate installs of a tool, and yields a note on each change."""
    votes = rows[rows["role"] == "votes"]
    if votes["file"].nunique() < 2:
        return
    image = rows["image"].astype("str").str.replace(r"^.*upload/\d+/(?:[0-9a-f]{8}-)?", "", regex=True)
    content = rows["text"].astype("str").fillna(image).groupby([rows["file"], rows["item"]]).transform("first")
    held = content[votes.index]
    is_one_login = votes["assessor"].nunique() == 1
    is_repeated = 0 < held.nunique() < 0.8 * votes["item"].nunique()
    if (held.groupby(votes["item"]).nunique() > 1).any() or (is_one_login and is_repeated):
        rows["item"] = content.fillna(rows["item"].astype("str"))
        yield Note("separate-installs", "The files number their items differently, so matched them by content.")
    if is_one_login and (votes["file"].groupby(rows["item"]).nunique() > 1).any():
        rows["assessor"] = rows["owner"]
        yield Note("separate-installs", "The files share one annotator, so took each file's name as the assessor.")


def _coded(cells: Cells, key: Callable[[object], str], *, sort: bool = False) -> tuple[Ints, Names]:
    """Returns a pair: each cell's position among the distinct names, or UNKNOWN, and the names as first spelled."""
    coded = encode(cells).merged(key)
    positions, found = pd.factorize(coded.values, sort=sort)
    return lookup(positions, coded.codes), found


def _doubts(name: str, marks: Marks, unconfirmed: int, n_assessors: int) -> Iterator[Doubt]:
    """Yields a doubt if the files cannot say whether an assessor with no marks on an item saw it."""
    n_seen, n_marks = np.bincount(marks.seen[:, 0]), np.bincount(marks.item, minlength=marks.seen[-1, 0] + 1)
    partly = (n_seen > 0) & (n_seen < n_assessors)
    has_empty_rows = len(np.unique(marks.item * n_assessors + marks.assessor)) < len(marks.seen)
    is_nearly_full = partly.any() and n_seen[n_seen > 0].mean() > n_assessors / 2
    if unconfirmed:
        said = f"In {counted(unconfirmed, 'case')} a file lists an item without marks that another has marked"
        yield Doubt("unmarked-items", f"{said}. {_ASKED.format('seen')}", {"empty": "no-vote"})
    # Where people make many marks on an item, one who made none hardly saw it.
    elif is_nearly_full and not has_empty_rows and np.median(n_marks[partly] / n_seen[partly]) <= 2:
        said = f"on {counted(partly.sum(), 'item')} an assessor has no row"
        yield Doubt("unmarked-items", f"{name}: {said}. {_ASKED.format('unseen')}", {"empty": "no"})


def _faults(marks: Marks, items: Names) -> Iterator[Note]:
    """Yields a note on marks that cover nothing, and one on spans that reach outside their text."""
    size = "area" if marks.kind == "box" else "length"
    faults = {"empty-marks": (area(marks.extent) == 0, f"with no {size}, which are never kept")}
    if marks.texts:
        ends = np.array([len(text) or np.inf for text in marks.texts])[marks.item]
        outside = (marks.extent[:, 0] < 0) | (marks.extent[:, 1] > ends)
        faults["outside-text"] = outside, "reaching past the text. Check that offsets count its characters from 0"
    for code, (faulty, what) in faults.items():
        if faulty.any():
            where = listed(items[np.unique(marks.item[faulty])].tolist(), most=3)
            yield Note(code, f"Found {counted(faulty.sum(), marks.noun, marks.plural)} {what}. See {where}.")
