"""Which picture is each item's. A wrong picture misleads more than none, so a name that fits two gets neither."""

import base64
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias
from urllib.parse import parse_qs, unquote

import pandas as pd

from mlabel_core.data.picture import SUFFIXES, Picture, Unreadable, is_picture_name

Parts: TypeAlias = tuple[str, ...]
# How loosely two names were compared, and minus the number of folders that they share.
Distance: TypeAlias = tuple[int, int]

_MOST_COPIES = 20
_NAMES_A_FILE = rf"(?i)\.(?:{'|'.join(SUFFIXES)})(?:$|[?#&])|[?&]fileuri="
_ABOUT_PICTURES = re.compile(r"image|img|picture|photo|file|path|url", re.IGNORECASE)
# Label Studio puts eight hexadecimal digits before an uploaded file's name, and older versions a whole UUID.
_UPLOAD_PREFIX = re.compile(r"^(?:[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}|[0-9a-f]{8})-")


@dataclass(frozen=True)
class Match:
    """Each item's picture.

    Attributes:
        column: the one that names the pictures; None for the item's id.
        unclear: the items whose name fits several pictures, or whose picture fits another item's name as well.
        other_columns: the other columns that name pictures among these.
    """

    pictures: dict[Hashable, Picture]
    column: Hashable | None = None
    unclear: tuple[Hashable, ...] = ()
    other_columns: tuple[Hashable, ...] = ()


def match(content: pd.DataFrame, pictures: Sequence[Picture]) -> Match:
    """Returns each item's picture by the column that finds most. Names come before ids, which may fit by chance."""
    index = _Index(pictures)
    whole: list[Match] = []
    bare: list[Match] = []
    for column, cells in _columns(content):
        if cells.str.contains(_NAMES_A_FILE).any():
            whole.append(index.match(cells, column))
        elif column is None or _ABOUT_PICTURES.search(str(column)):
            bare.append(index.match(cells, column))
    whole = [each for each in whole if each.pictures or each.unclear]
    best = max(whole or bare, key=lambda each: len(set(each.pictures.values())), default=Match({}))
    other_columns = tuple(
        each.column for each in whole if each.column and each.pictures.items() - best.pictures.items()
    )
    return Match(best.pictures, best.column, best.unclear, other_columns)


def _columns(content: pd.DataFrame) -> Iterator[tuple[Hashable | None, "pd.Series[Any]"]]:
    """Yields each column as text and the ids last, since a column of the user's is the likelier to be meant."""
    for name, cells in content.items():
        if cells.dtype.kind == "O" or _ABOUT_PICTURES.search(str(name)):
            texts = cells.dropna().astype("str")
            yield name, texts.str.removesuffix(".0") if cells.dtype.kind == "f" else texts
    yield None, pd.Series(content.index.astype("str"), content.index)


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
    """Returns a file's stem without leading zeros, if it is a number."""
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
    def __init__(self, pictures: Sequence[Picture]) -> None:
        # Of two files with one path, the later upload's stands.
        self._pictures = {_parts(picture.name): picture for picture in pictures}
        self._folders = {path[-2].casefold() for path in self._pictures if len(path) > 1}
        self._files = cache(self._files_by_ending)

    def match(self, cells: "pd.Series[Any]", column: Hashable | None) -> Match:
        """Returns the picture that each item's cell names, and the items whose name is shared or unclear."""
        wanted = {item: _parts(_path_in(text)) for item, text in cells.items()}
        fits = {path: fit for path in set(wanted.values()) if (fit := self._fit(path))}
        claims: dict[Parts, list[tuple[Distance, Parts]]] = defaultdict(list)
        for path, (distance, files) in fits.items():
            if len(files) == 1:
                claims[files[0]].append((distance, path))
        unclear = {path for path, (_, files) in fits.items() if len(files) > 1}
        found = {}
        for file, own in claims.items():
            least = min(own)[0]
            nearest = [path for distance, path in own if distance == least]
            if len(nearest) == 1:
                found[nearest[0]] = self._pictures[file]
            else:
                unclear.update(nearest)
        pictures = {item: found[path] for item, path in wanted.items() if path in found}
        return Match(pictures, column, tuple(item for item, path in wanted.items() if path in unclear))

    def _fit(self, path: Parts) -> tuple[Distance, list[Parts]] | None:
        """Returns the files whose name is most like this path's and which share most of its folders, and how near."""
        if path in self._pictures:
            return (-1, 0), [path]
        # Where dogs/1.jpg is missing from dogs, cats/1.jpg is not it.
        needs_folder = len(path) > 1 and path[-2].casefold() in self._folders
        endings = [folders for folders in _nearest_folders(path) if folders or not needs_folder]
        for way, (of_cell, _, of_both) in enumerate(_WAYS):
            name, files = of_both(of_cell(path[-1])), self._files(way)
            for folders in endings:
                if (name, folders) in files:
                    return (way, -len(folders)), self._distinct(files[name, folders])
        return None

    def _distinct(self, files: list[Parts]) -> list[Parts]:
        """Returns one file if all are copies, as when a later batch's zip holds the earlier pictures again."""
        pictures = [self._pictures[file] for file in files[: _MOST_COPIES + 1]]
        if 1 < len(files) <= _MOST_COPIES and len({each.size for each in pictures}) == 1:
            with suppress(Unreadable):
                return files[:1] if len({each.content() for each in pictures}) == 1 else files
        return files

    def _files_by_ending(self, way: int) -> dict[tuple[str, Parts], list[Parts]]:
        """Returns the files' paths by name and innermost folders, as one of _WAYS spells the name."""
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
    """Returns a path's folders and file name, whichever slashes and Unicode form it was written with."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path.strip()))
    return tuple(part for part in parts if part not in ("", ".")) or ("",)


def _path_in(cell: str) -> str:
    """Returns the path of an address's file, which Label Studio's local and cloud storage put in the query."""
    if not re.match(r"\w{2,}://|/data/|/tasks/", cell):
        return cell
    path, _, query = cell.partition("#")[0].partition("?")
    fields = parse_qs(query)
    if "fileuri" in fields:
        try:
            return base64.urlsafe_b64decode(fields["fileuri"][0].replace(" ", "+")).decode()
        except ValueError:
            return path
    named = [values[0] for values in fields.values() if is_picture_name(values[0])]
    return named[0] if named and not is_picture_name(path) else unquote(path)
