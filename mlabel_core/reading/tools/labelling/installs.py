"""Several Label Studio exports as one table.

When each assessor runs an install of their own, every file says annotator 1 and numbers the tasks in its own way.
"""

from dataclasses import replace

import pandas as pd

from mlabel_core.reading.cells import Cells, joined, text_cells
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.tools.checkboxes import with_checkbox_questions
from mlabel_core.reading.tools.export import Export
from mlabel_core.reading.tools.labelling.label_studio import TOOL

_UPLOAD_PREFIX = r"^.*upload/\d+/(?:[0-9a-f]{8}-)?"


def join_installs(tables: list[Export]) -> list[Export]:
    """Flat exports' tick-all questions are found only now, since each install alone has one answer for an item."""
    whole = _as_one(tables)
    return [
        with_checkbox_questions(each) if each.tool == TOOL.name and not each.having("label") else each for each in whole
    ]


def _as_one(tables: list[Export]) -> list[Export]:
    exports = [
        table for table in tables if table.tool == TOOL.name and table.having("assessor") and table.having("item")
    ]
    # JSON exports have their label column already, and flat ones have yet to find it.
    if len(exports) < 2 or len({bool(table.having("label")) for table in exports}) > 1:
        return tables
    first = exports[0]
    item, assessor = first.having("item")[0], first.having("assessor")[0]
    renamed = (
        each.frame.rename(columns={each.having("item")[0]: item, each.having("assessor")[0]: assessor})
        for each in exports
    )
    frame = pd.concat(renamed, ignore_index=True)
    roles = {column: role for each in reversed(exports) for column, role in each.roles.items() if column in frame}
    whole = replace(
        first,
        origin=replace(first.origin, name=f"{first.origin.name} and the exports with it"),
        frame=frame,
        roles=roles,
        ticked=frozenset().union(*(each.ticked for each in exports)),
        judges=tuple(dict.fromkeys(judge for each in exports for judge in each.judges)),
        notes=tuple(note for each in exports for note in each.notes),
        doubts=tuple(doubt for each in exports for doubt in each.doubts),
    )
    file = pd.Series([number for number, each in enumerate(exports) for _ in range(len(each.frame))])

    if (content := _content(whole)) is not None:
        content = content.groupby([file, frame[item]]).transform("first")
        if _numbered_differently(pd.DataFrame({"file": file, "id": frame[item], "content": content})):
            frame[item] = content
            whole = whole.assign("content", [column for column in whole.free if Profile.of(frame[column]).is_address])
            whole = whole.noting(
                "separate-installs", "the files number their tasks differently, so matched them by content."
            )
    is_person = frame[assessor].notna() & ~frame[assessor].isin(whole.judges)
    if _share_a_login(frame[is_person], file[is_person], item, assessor):
        owners = [each.origin.owner for each in exports]
        if len(set(owners)) < len(owners):
            owners = [f"{owner} ({number})" for number, owner in enumerate(owners, 1)]
        frame[assessor] = file.map(owners.__getitem__).where(is_person, frame[assessor])
        whole = whole.noting(
            "separate-installs", "the files share one annotator, so took each file's name as the assessor."
        )
    return [whole if table is first else table for table in tables if table is first or table not in exports]


def _content(table: Export) -> "Cells | None":
    """What tells the tasks apart: the uploaded file's name, or else the text."""
    profiles = {column: Profile.of(table.frame[column]) for column in table.free}
    texts = [column for column, profile in profiles.items() if profile.words >= 4 and not names.says(column, "remark")]
    columns = (
        [c for c, profile in profiles.items() if profile.is_address] or names.find_all(table.free, "text") or texts
    )
    bare = [text_cells(table.frame[column]).str.replace(_UPLOAD_PREFIX, "", regex=True) for column in columns]
    return joined(bare) if bare else None


def _numbered_differently(tasks: pd.DataFrame) -> bool:
    tasks = tasks.dropna().drop_duplicates()
    # One project may hold the same text twice, and a few of its texts may be edited between exports.
    copies = tasks.groupby(["content", "file"]).size().groupby("content").max()
    reused = tasks.groupby("id")["content"].nunique() > 1
    return bool(reused.mean() > 0.2 or (tasks.groupby("content")["id"].nunique() > copies).any())


def _share_a_login(frame: pd.DataFrame, file: Cells, item: str, assessor: str) -> bool:
    votes = pd.DataFrame({"file": file, "item": frame[item], "who": frame[assessor]}).drop_duplicates()
    if (votes.groupby("file")["who"].nunique() > 1).any() or not votes.duplicated(["item", "who"]).any():
        return False
    # A file whose annotations are all in another, to the microsecond, is an earlier export of the same project.
    rows = frame.apply(text_cells).assign(_file=file).drop_duplicates()
    is_copied = rows.drop(columns="_file").duplicated(keep=False)
    return bool(is_copied.groupby(rows["_file"]).mean().max() < 0.9)
