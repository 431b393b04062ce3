"""What a user hands over, be it paths, file objects or DataFrames, sorted into tables, pictures and arrays."""

import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlabel_core.data.errors import InputError, NoTable
from mlabel_core.data.picture import Picture, is_picture_name
from mlabel_core.reading import limits
from mlabel_core.reading.cells import distinct_names
from mlabel_core.reading.formats import read_sheets, table_files
from mlabel_core.reading.formats.columnar import read_parquet
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.reading.pictures import Archive, pictures_in_bytes, pictures_in_folder, suffix_of, zipped
from mlabel_core.support.progress import Progress

# An upload, or a role with a path, a file object or data in memory.
Given: TypeAlias = Upload | tuple[FileRole, Any]

BESIDE_VOTES: tuple[FileRole, ...] = ("items", "gold", "hierarchy", "assessors", "pictures")


def by_role(votes: Iterable[Any], **beside: Any) -> list[tuple[FileRole, Any]]:
    """Returns a list of pairs such as ("gold", path), one for each source. Any argument may be a list of sources."""
    given: dict[FileRole, Any] = {"votes": votes, **{role: [beside.get(role)] for role in BESIDE_VOTES}}
    return [
        # Tables of polars, Arrow and Hugging Face.
        (role, source.to_pandas() if callable(getattr(type(source), "to_pandas", None)) else source)
        for role, groups in given.items()
        for group in groups
        for source in (group if isinstance(group, list | tuple) else [group])
        if source is not None
    ]


def upload_from(source: Any, role: FileRole = "votes") -> Upload:
    """Returns an `Upload`, with the name and bytes of a path or a file object. A folder of pictures becomes a zip."""
    path = _path_of(source)
    if not (path or hasattr(source, "read")):
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a file object or a pandas DataFrame.")
    where = str(source if path else getattr(source, "name", role))
    try:
        if not path:
            content = source.read()
        elif role == "pictures" and path.is_dir():
            files = ((picture.name, picture.read()) for picture in pictures_in_folder(path))
            return Upload(f"{path.resolve().name}.zip", zipped(files), role)
        else:
            limits.check_file(path.stat().st_size, where)
            with path.open("rb") as stream:
                content = stream.read(-1 if path.is_file() else limits.FILE_BYTES + 1)
    except IsADirectoryError as error:
        raise InputError(f"{where} is a folder. Name the files in it, or a zip of it.") from error
    except OSError as error:
        raise InputError(f"Cannot read {where}: {error.strerror or error}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{where} was opened in the wrong encoding. Open it with mode "rb".') from error
    return Upload(Path(where).name, content.encode() if isinstance(content, str) else bytes(content), role)


class Contents:
    """All that some sources hold.

    Attributes:
        only_pictures: the names of the sources that hold only pictures, of which some must therefore match an item.
        arrays: the NumPy files of features.
        embeddings: the file of features that mlabel computed from the pictures, if there is one.
    """

    def __init__(self) -> None:
        """Starts with no tables, pictures or arrays."""
        self.sheets: list[Sheet] = []
        self.pictures: list[Picture] = []
        self.only_pictures: list[str] = []
        self.arrays: list[Upload] = []
        self.embeddings: Upload | None = None
        self._digests: dict[str, str] = {}

    def add_sheet(self, sheet: Sheet) -> None:
        """Keeps a table, with a file's name in place of each picture whose bytes are in a cell."""
        named, pictures = pictures_in_bytes(sheet.frame, self._digests)
        self.pictures += pictures
        self.sheets.append(replace(sheet, frame=sheet.frame.assign(**named)) if named else sheet)

    def add_pictures(self, name: str, pictures: list[Picture]) -> None:
        """Keeps the pictures of a source that holds nothing else. Raises an InputError if there are none."""
        if not pictures:
            raise InputError(f"{name} holds no pictures. mlabel finds them by their suffix, such as .jpg or .png.")
        self.pictures += pictures
        self.only_pictures.append(name)

    def add_attachments(self, upload: Upload) -> bool:
        """Keeps a file's pictures or array, and returns True if the file holds no table besides."""
        name, content = upload.name, upload.content
        if upload.role == "embeddings":
            self.embeddings = upload
        elif content.startswith(b"\x93NUMPY"):
            self.arrays.append(upload)
        elif is_picture_name(name) and suffix_of(content):
            self.add_pictures(name, [Picture(name, len(content), partial(bytes, content))])
        elif upload.role == "pictures":
            self.add_pictures(name, Archive(content, name).pictures())
        else:
            return content.startswith(b"PK\x03\x04") and self._add_from_zip(upload)
        return True

    def _add_from_zip(self, upload: Upload) -> bool:
        """Keeps the pictures in a zip, and returns True if the zip holds pictures and no table."""
        with suppress(InputError):  # The reader of tables explains a damaged zip.
            archive = Archive(upload.content, upload.name)
            is_workbook = {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist())
            pictures = [] if is_workbook else archive.pictures()  # A workbook's logo is no item's.
            if pictures and not table_files(archive.namelist()):
                self.add_pictures(upload.name, pictures)
                return True
            self.pictures += pictures
        return False


def load(given: Sequence[Given], options: ReadOptions, report: Progress) -> Contents:
    """Returns the Contents of the sources: their tables, pictures and arrays. Raises NoTable if there is no table."""
    sources = [(each.role, each) if isinstance(each, Upload) else each for each in given]
    contents = Contents()
    namesakes = Counter(path.name for path in {_path_of(source) for _, source in sources} if path)
    for done, (role, source) in enumerate(sources):
        path = _path_of(source)
        # Pictures on disk are read where they lie, so they may be of any size.
        if role == "pictures" and path and os.path.isdir(path):  # noqa: PTH112
            contents.add_pictures(str(source), pictures_in_folder(path))
        elif role == "pictures" and path and zipfile.is_zipfile(path):
            contents.add_pictures(path.name, Archive(path, path.name).pictures())
        elif role != "pictures" and isinstance(source, pd.DataFrame | pd.Series | np.ndarray | Mapping):
            alike = [position for position, (other, _) in enumerate(sources) if other == role]
            contents.add_sheet(_sheet_from(source, role, alike.index(done) + 1 if len(alike) > 1 else None))
        else:
            upload = source if isinstance(source, Upload) else upload_from(source, role)
            loading = report_part(report, done / len(sources), 1 / len(sources))
            loading(f"Reading {upload.name}", 0.0)
            # As in alice/labels.csv and bob/labels.csv, only the folder may tell two files apart.
            folder = f"{path.absolute().parent.name}/" if path and namesakes[path.name] > 1 else ""
            if not contents.add_attachments(upload):
                for sheet in read_sheets(replace(upload, name=folder + upload.name), options, loading):
                    contents.add_sheet(sheet.moved(owner=folder + sheet.origin.owner))
    if not contents.sheets:
        raise NoTable(f"There is {'no table' if sources else 'nothing'} to read. Give a file of votes.")
    return contents


def pictures_in(uploads: Sequence[Upload]) -> list[Picture]:
    """Returns a `Picture` for every picture that these files hold, under the name that a reading gives it."""
    contents = Contents()
    for upload in uploads:
        if not contents.add_attachments(upload) and upload.content.startswith(b"PAR1"):
            contents.add_sheet(read_parquet(Origin(upload.name), upload.content))
    return contents.pictures


def report_part(report: Progress, start: float, length: float) -> Progress:
    """Returns a function that reports the progress of one part of a reading as its share of the whole."""
    return lambda stage, done: report(stage, start + length * done)


def _path_of(source: Any) -> Path | None:
    """Returns the source as a Path with any ~ expanded, or None if the source is not a path."""
    return Path(os.path.expanduser(source)) if isinstance(source, str | os.PathLike) else None  # noqa: PTH111


def _sheet_from(source: Any, role: FileRole, number: int | None) -> Sheet:
    """Returns data in memory as a Sheet, without editing the data. `number` tells several of one role apart."""
    name = f"the {role} table" if number is None else f"{role} table {number}"
    with refusing((ValueError,), f"{name.capitalize()} is not a table", "Give a DataFrame."):
        frame = _frame_from(source, role)
    if frame.empty:
        raise InputError(f"{name.capitalize()} is empty. Give one with a row for each vote or item.")
    limits.check(frame.shape[1], limits.COLUMNS, name, "columns", "Give it with a row per vote.")
    has_header = role != "votes" or not isinstance(frame.columns, pd.RangeIndex)
    is_named = all(level is not None and level not in frame.columns for level in frame.index.names)
    flat = frame.reset_index() if is_named else frame
    pairs = [(str(pair[0]), str(pair[1])) for pair in flat.columns] if flat.columns.nlevels == 2 else []
    columns, headings = distinct_names([" ".join(pair).strip() for pair in pairs] or flat.columns)
    levels = {column: pair for column, pair in zip(columns, pairs, strict=False) if all(pair)}
    index = columns[0] if is_named and frame.index.nlevels == 1 else None
    owner = str(source.name) if isinstance(source, pd.Series) and source.name else f"assessor {number or 1}"
    origin = Origin(name, owner=owner, role=role, typed=True)
    return Sheet(origin, flat.set_axis(columns, axis=1), headings, has_header=has_header, levels=levels, index=index)


def _frame_from(source: Any, role: FileRole) -> pd.DataFrame:
    """Returns a DataFrame, Series, array or dict as a DataFrame. Raises ValueError if pandas finds no table there."""
    if isinstance(source, Mapping) and role == "hierarchy":
        children = {key: value if isinstance(value, list | tuple | set) else [value] for key, value in source.items()}
        pairs = [(parent, child) for parent in children for child in children[parent]]
        return pd.DataFrame(pairs, columns=["parent", "child"])
    if (isinstance(source, Mapping) and role == "gold") or getattr(source, "ndim", 2) == 1:
        return pd.Series(source).to_frame("feature" if role == "items" else "label")
    return source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
