"""Finds pictures in a zip, a folder or a table's own cells, and gives each item its own.

Files are listed first, so a name in a table is never used as a path. A wrong picture misleads more than none, so a name
that fits two gets neither.
"""

import base64
import hashlib
import io
import math
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import parse_qs, unquote

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import SUFFIXES, Picture, Unreadable, is_picture_name
from mlabel_core.reading.cells import Cells, is_text
from mlabel_core.reading.result import Reading
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import counted, listed

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_LOCKED = 0x1
_UTF_8 = 0x800
_INLINE = r"data:image/[\w.+-]+(?:;[\w=.-]+)*;base64,"
_PIXEL = re.compile(r"pixel[ _]?\d+(?:_\d+)?", re.IGNORECASE)
_LEAST_SIDE = 8
_SIGNATURES = {
    "jpg": rb"\xff\xd8\xff", "png": rb"\x89PNG", "gif": rb"GIF8[79]a", "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0\0\0", "tif": rb"II\*\0|MM\0\*", "avif": rb"....ftypavif",
}  # fmt: skip

Parts: TypeAlias = tuple[str, ...]
# How loosely two names were compared, and minus the number of folders that they share.
Distance: TypeAlias = tuple[int, int]

_MOST_COPIES = 20
_NAMES_A_FILE = rf"(?i)\.(?:{'|'.join(SUFFIXES)})(?:$|[?#&])|[?&]fileuri="
_ABOUT_PICTURES = re.compile(r"image|img|picture|photo|file|path|url", re.IGNORECASE)
# Label Studio puts eight hexadecimal digits before an uploaded file's name, and older versions a whole UUID.
_UPLOAD_PREFIX = re.compile(r"^(?:[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}|[0-9a-f]{8})-")


class Archive(zipfile.ZipFile):
    """A zip of pictures, in memory or on disk. Threads may share it, and it can be pickled."""

    def __init__(self, source: bytes | Path, name: str) -> None:
        """Opens the zip. Raises an InputError that calls it `name`, if it is damaged."""
        self._arguments = source, name
        try:
            super().__init__(io.BytesIO(source) if isinstance(source, bytes) else source)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise InputError(f"{name} is not a zip, or is damaged or cut short. Zip the pictures again.") from error

    def __reduce__(self) -> tuple[Any, ...]:
        """Returns the class and the arguments with which pickle opens the zip again."""
        return Archive, self._arguments

    def pictures(self) -> list[Picture]:
        """Returns a `Picture` for each picture in the zip, without reading any yet."""
        files = [Picture(_path_in_zip(each), each.file_size, partial(self._bytes_of, each)) for each in self.infolist()]
        return [file for file in files if _is_wanted(file.name)]

    def _bytes_of(self, member: zipfile.ZipInfo) -> bytes:
        """Returns a member's bytes. Raises Unreadable for a locked or unusually compressed member."""
        # Only these methods unpack no more than is asked for, should a member lie about its size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & _LOCKED:
            raise Unreadable("is locked, or zipped in an unusual way")
        with self.open(member) as stream:
            return stream.read(member.file_size)


def pictures_in_folder(folder: Path) -> list[Picture]:
    """Returns a list with a `Picture` for each picture in a folder and its subfolders, sorted by path.

    A link that leads out is not followed.
    """

    def refuse(error: OSError) -> None:
        """Raises an InputError for a folder that cannot be listed."""
        raise InputError(f"Cannot list the pictures in {error.filename}: {error.strerror}. Check the path.")

    root, found = folder.resolve(), []
    for parent, _, names in os.walk(root, onerror=refuse):
        for path in (Path(parent, name) for name in names):
            name = path.relative_to(root).as_posix().encode(errors="replace").decode()
            if _is_wanted(name) and path.is_file() and (not path.is_symlink() or root in path.resolve().parents):
                found.append(Picture(name, path.stat().st_size, path.read_bytes))
    return sorted(found, key=lambda picture: picture.name)


def zipped(files: Iterable[tuple[str, str | bytes]]) -> bytes:
    """Returns the bytes of a zip that holds these files, each of which is a pair of a name and its content."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files:
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def _is_wanted(name: str) -> bool:
    """Returns whether a path is that of a picture, and of no hidden file."""
    return is_picture_name(name) and not _HIDDEN.search(name)


def _path_in_zip(member: zipfile.ZipInfo) -> str:
    """Returns a zip member's path. macOS writes UTF-8 without saying so, and old Windows tools write backslashes."""
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):
        return name if member.flag_bits & _UTF_8 else name.encode("cp437").decode()
    return name


def suffix_of(content: bytes) -> str | None:
    """Returns the suffix of the picture format that a file's first bytes show, such as "png", or None."""
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, content[:16], re.DOTALL)), None)


def pictures_in_bytes(frame: pd.DataFrame, digests: dict[str, str]) -> tuple[dict[str, Cells], list[Picture]]:
    """Returns a pair: a dict of the columns of pictures' bytes, with file names in their place, and a list of Pictures.

    `digests` collects the digest of the first picture that had each path.
    """
    pictures = []

    def name_of(cell: Any) -> str | None:
        """Keeps the picture in a cell, and returns the file name that stands for the picture."""
        path = cell.get("path") if isinstance(cell, dict) else None
        if not (content := _bytes_in(cell)):
            return path if isinstance(path, str) else None
        # The same picture must get the same name in each of its votes, though paths may be missing or repeat.
        digest = hashlib.sha256(content).hexdigest()[:16]
        name = f"{digest}.{suffix_of(content) or 'jpg'}"
        if isinstance(path, str) and is_picture_name(path):
            name = path if digests.setdefault(path, digest) == digest else f"{digest}/{path}"
        pictures.append(Picture(name, len(content), partial(bytes, content)))
        return name

    objects = [column for column, kind in frame.dtypes.items() if kind == "object"]
    columns = [column for column in objects if any(suffix_of(_bytes_in(cell)) for cell in frame[column].iloc[:100])]
    return {str(column): pd.Series(map(name_of, frame[column]), frame.index, "str") for column in columns}, pictures


def _bytes_in(cell: Any) -> bytes:
    """Returns the bytes in a cell, bare or under the key "bytes", and empty bytes for any other cell."""
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else b""


def pictures_in_cells(content: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns a dict from item id to Picture, made from the first column of `data:` addresses, which may be the ids."""
    for name, cells in (*content.items(), ("item", content.index.to_series())):
        if is_text(cells) and cells.iloc[:1000].str.startswith("data:image/").any():
            return {item: _inline(str(name), text) for item, text in cells[cells.str.match(_INLINE, na=False)].items()}
    return {}


def _inline(column: str, address: str) -> Picture:
    """Returns a `Picture` of the image in a cell's `data:` address, named after its column and a checksum."""
    return Picture(f"{column} {zlib.crc32(address.encode()):08x}", len(address), partial(_decoded, address), (column,))


def _decoded(address: str) -> bytes:
    """Returns the bytes in a base64 `data:` address."""
    return base64.b64decode(address.partition(",")[2])


def pictures_from_pixels(features: pd.DataFrame) -> dict[Hashable, Picture]:
    """Returns a dict from item id to a grey Picture, drawn from any features such as pixel_0_0 or pixel0."""
    names = tuple(str(name) for name, own in features.dtypes.items() if own.kind == "f" and _PIXEL.fullmatch(str(name)))
    side = math.isqrt(len(names))
    if side < _LEAST_SIDE or side * side != len(names):
        return {}
    ink = np.nan_to_num(features[list(names)].to_numpy(np.float32)).reshape(-1, side, side)
    squares = zip(features.index, (ink - ink.min()) / (np.ptp(ink) or 1), strict=True)
    return {item: Picture(str(item), len(names), partial(_drawn, square), names) for item, square in squares}


def _drawn(ink: Floats) -> bytes:
    """Returns the bytes of a PNG that shows a square of ink, in which 0 is white and 1 is black."""
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(np.rint(255 * (1 - ink)).astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()


@dataclass
class Match:
    """Each item's picture, by item id.

    Attributes:
        column: the one that names the pictures; None for the item's id.
        unclear: the items whose name fits several pictures, or whose picture fits another item's name as well.
        other_columns: the other columns that name pictures among these.
    """

    pictures: dict[Hashable, Picture]
    column: Hashable | None = None
    unclear: list[Hashable] = field(default_factory=list)
    other_columns: list[Hashable] = field(default_factory=list)


def with_pictures(reading: Reading, files: Sequence[Picture], required: Sequence[str]) -> Reading:
    """Returns the `Reading` with each item's picture, from these files or else from the items' cells, and a note.

    `required` names the sources that hold only pictures. If there are any, some file must match an item.
    """
    data = reading.first
    found = match(data.content, files) if files else Match({})
    if required and not found.pictures:
        raise InputError(f"No picture in {listed(required)} matches an item. {_why_none(data.items, files, found)}")
    found.pictures = found.pictures or pictures_in_cells(data.content) or pictures_from_pixels(data.features)
    if not found.pictures and not files:
        return reading
    said = " ".join(_describe(data.items, files, found)) if found.pictures else _why_none(data.items, files, found)
    return reading.changing(lambda each: replace(each, pictures=found.pictures).leading_with(Note("pictures", said)))


def _why_none(items: pd.Index, files: Sequence[Picture], found: Match) -> str:
    """Returns a sentence that says why no picture matched an item, and how to mend that."""
    if found.unclear:
        return f"Names such as that of {listed(found.unclear[:1])} are shared by several, so add each one's folder."
    names = listed([each.name for each in files[:2]])
    ids = listed(items[:2].tolist())
    remedy = "Name each picture after its item, or add a column of their file names."
    return f"The pictures are named like {names}, and the items like {ids}. {remedy}"


def _describe(items: pd.Index, files: Sequence[Picture], found: Match) -> Iterator[str]:
    """Yields the sentences of the note on how many items found a picture, and how."""
    how = "by their ids" if found.column is None else f'by the column "{found.column}"'
    if cells := next(iter(found.pictures.values())).cells:
        how = f"in the column {listed(cells)}" if len(cells) == 1 else f"in {len(cells):,} columns of pixels"
    yield f"Found pictures for {len(found.pictures):,} of {counted(len(items), 'item')}, {how}."
    if lacking := [item for item in items if item not in found.pictures]:
        yield f"There is none for {listed(lacking, most=3)}."
    if found.unclear:
        yield f"For {counted(len(found.unclear), 'item')} the name is shared by several, so add its folder."
    if unused := len({each.name for each in files} - {each.name for each in found.pictures.values()}):
        yield f"{counted(unused, 'picture')} went unused."
    if found.other_columns:
        yield f"An item shows one picture, so those of {listed(found.other_columns)} are not shown."


def match(content: pd.DataFrame, pictures: Sequence[Picture]) -> Match:
    """Returns a Match with each item's picture, as named by whichever of the items' columns or ids finds most.

    A column of whole file names comes before ids and bare names, which may fit by chance.
    """
    columns: dict[Hashable | None, Cells] = {}
    for name, cells in content.items():
        if cells.dtype.kind == "O" or _ABOUT_PICTURES.search(str(name)):
            texts = cells.dropna().astype("str")
            columns[name] = texts.str.removesuffix(".0") if cells.dtype.kind == "f" else texts
    # The ids come last, since a column of the user's is the likelier to be meant.
    columns[None] = pd.Series(content.index.astype("str"), content.index)
    index = _Index(pictures)
    of_files = [column for column, texts in columns.items() if texts.str.contains(_NAMES_A_FILE).any()]
    named = [each for column in of_files if (each := index.match(columns[column], column)).pictures or each.unclear]
    rest = [name for name in columns if name not in of_files and (name is None or _ABOUT_PICTURES.search(str(name)))]
    bare = (index.match(columns[column], column) for column in rest)
    best = max(named or bare, key=lambda each: len(set(each.pictures.values())), default=Match({}))
    best.other_columns = [one.column for one in named if one.column and one.pictures.items() - best.pictures.items()]
    return best


def _unprefixed(name: str) -> str:
    """Returns a file's name without the hexadecimal prefix that Label Studio gives an upload."""
    return _UPLOAD_PREFIX.sub("", name)


def _as_uploaded(name: str) -> str:
    """Returns the name as Label Studio stores it, with underscores for spaces and no other signs."""
    return re.sub(r"[^-\w.]", "", name.replace(" ", "_"))


def _stem(name: str) -> str:
    """Returns a file's name in lower case, without a picture's suffix."""
    return (name.rpartition(".")[0] if is_picture_name(name) else name).casefold()


def _unpadded(name: str) -> str:
    """Returns a file's name in lower case, without a picture's suffix and, if it is a number, leading zeros."""
    stem = _stem(name)
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


# Ever looser ways to compare: how a cell's name is spelled, how a file's is, and then both. The prefix is taken from
# one side only, since two names that differ in a date such as 20250101- are not one picture.
_WAYS: list[tuple[Callable[[str], str], ...]] = [
    (of_cell, of_file, of_both)
    for of_both in (str, _stem, _unpadded)
    for of_cell, of_file in ((str, str), (_unprefixed, _as_uploaded), (_as_uploaded, _unprefixed))
]


class _Index:
    """The pictures' files, ready to be looked up by a path that is spelled in any of the _WAYS."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        """Keeps the pictures by their paths. The index for each way is built when it is first needed."""
        # Of two files with one path, the later upload's stands.
        self._pictures = {_parts(picture.name): picture for picture in pictures}
        self._folders = {path[-2].casefold() for path in self._pictures if len(path) > 1}
        self._files = cache(self._files_by_ending)

    def match(self, cells: Cells, column: Hashable | None) -> Match:
        """Returns the Match of items to the pictures that one column names. Two equally near names get neither."""
        wanted = {item: _parts(_path_in(text)) for item, text in cells.items()}
        fits = {path: self._nearest_files(path) for path in set(wanted.values())}
        claims = Counter((files[0], distance) for distance, files in fits.values() if len(files) == 1)
        least = dict(sorted(claims, reverse=True))
        found = Match({}, column)
        for item, path in wanted.items():
            distance, files = fits[path]
            is_nearest = len(files) == 1 and least[files[0]] == distance
            if is_nearest and claims[files[0], distance] == 1:
                found.pictures[item] = self._pictures[files[0]]
            elif is_nearest or len(files) > 1:
                found.unclear.append(item)
        return found

    def _nearest_files(self, path: Parts) -> tuple[Distance, list[Parts]]:
        """Returns a pair: a distance, and a list of the paths of the files nearest to this path in name and folders.

        The distance is a pair of how loosely the names were compared and minus the number of folders that they share.
        """
        if path in self._pictures:
            return (-1, 0), [path]
        # Where dogs/1.jpg is missing from dogs, cats/1.jpg is not it.
        needs_folder = len(path) > 1 and path[-2].casefold() in self._folders
        endings = [folders for folders in _nearest_folders(path) if folders or not needs_folder]
        for way, (of_cell, _, of_both) in enumerate(_WAYS):
            name, files = of_both(of_cell(path[-1])), self._files(way)
            for folders in endings:
                if (name, folders) in files:
                    return (way, -len(folders)), self._without_copies(files[name, folders])
        return (len(_WAYS), 0), []

    def _without_copies(self, files: list[Parts]) -> list[Parts]:
        """Returns a list of the files' paths, cut to one if all are copies, as when a later zip repeats a picture."""
        pictures = [self._pictures[file] for file in files[: _MOST_COPIES + 1]]
        if 1 < len(files) <= _MOST_COPIES and len({each.size for each in pictures}) == 1:
            with suppress(Unreadable):
                return files[:1] if len({each.content() for each in pictures}) == 1 else files
        return files

    def _files_by_ending(self, way: int) -> dict[tuple[str, Parts], list[Parts]]:
        """Returns a dict from a pair of a file name and some innermost folders to the paths that end in those.

        `way` is the position in _WAYS of the rule by which the names are normalized.
        """
        _, of_file, of_both = _WAYS[way]
        files = defaultdict(list)
        for path in self._pictures:
            name = of_both(of_file(path[-1]))
            for folders in _nearest_folders(path):
                files[name, folders].append(path)
        return files


def _nearest_folders(path: Parts) -> Iterator[Parts]:
    """Yields a path's folders, then ever fewer of them from the innermost, down to none."""
    folders = tuple(map(str.casefold, path[:-1]))
    return (folders[start:] for start in range(len(folders) + 1))


def _parts(path: str) -> Parts:
    """Returns a tuple of a path's folders and file name, whichever slashes and Unicode form it was written with."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path.strip()))
    return tuple(part for part in parts if part not in ("", ".")) or ("",)


def _path_in(cell: str) -> str:
    """Returns the file's path in a cell that is an address, and any other cell as it is.

    Label Studio's local and cloud storage put the path in the query.
    """
    if not re.match(r"\w{2,}://|/data/|/tasks/", cell):
        return cell
    path, _, query = cell.partition("#")[0].partition("?")
    fields = parse_qs(query)
    if "fileuri" in fields:
        with suppress(ValueError):
            return base64.urlsafe_b64decode(fields["fileuri"][0].replace(" ", "+")).decode()
    named = [values[0] for values in fields.values() if is_picture_name(values[0])]
    return named[0] if named and not is_picture_name(path) else unquote(path)
