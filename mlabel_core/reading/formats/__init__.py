"""Bytes to tables. A file's kind is told by its content, since names are often wrong."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from msgspec import structs

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import is_picture_name
from mlabel_core.reading import limits
from mlabel_core.reading.formats.columnar import read_parquet, read_statistics, statistics_program
from mlabel_core.reading.formats.records import CVAT_FILE, is_json, is_markup, read_json, read_markup
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.formats.text import decode, read_delimited
from mlabel_core.reading.formats.workbook import is_ignored, is_workbook, read_workbook
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import listed

_PLAIN = ("csv", "tsv", "tab", "txt", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "json", "jsonl", "ndjson")
_CONLL = ("conll", "iob", "iob2", "bio")
_STATISTICS = ("sav", "zsav", "dta")
SUFFIXES = (*_PLAIN, *_CONLL, *_STATISTICS, "xml", "manifest")
ARCHIVES = ("zip", "gz")

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError, OverflowError)


def read_sheets(upload: Upload, options: ReadOptions, on_progress: Progress) -> list[Sheet]:
    """Returns every table in a file: its only one, a workbook's sheets or an archive's files."""
    limits.check_file(len(upload.content), upload.name)
    return _Loader(upload.name, options, on_progress).sheets(upload, depth=0)


@dataclass
class _Loader:
    """Reads one upload, and counts all that it unpacks against the limits."""

    name: str
    options: ReadOptions
    on_progress: Progress
    unpacked_bytes: int = 0
    unpacked_files: int = 0

    def sheets(self, upload: Upload, depth: int) -> list[Sheet]:
        """Returns the tables in a file, whose first bytes tell its kind. `depth` counts the archives around it."""
        limits.check(depth, limits.ARCHIVE_DEPTH, self.name, "archives inside one another", "Unpack it first.")
        name, content = upload.name, upload.content
        origin = Origin(name, file=self.name, owner=stem(name), role=upload.role)
        if content.startswith(b"\x1f\x8b"):
            return self.sheets(replace(upload, content=self._gunzipped(upload)), depth + 1)
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with _unpacking(name):
                archive = zipfile.ZipFile(io.BytesIO(content))
            is_book = is_workbook(archive)
            sizes = [each.file_size for each in archive.infolist() if is_book or not is_picture_name(each.filename)]
            self._spend(sum(sizes), len(sizes))
            if not is_book:
                return self._members(upload, archive, depth)
            with _unpacking(name):
                sheets = read_workbook(origin, content, self.options, archive)
        elif content.startswith(b"\xd0\xcf\x11\xe0"):
            sheets = read_workbook(origin, content, self.options, None)
        elif content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
            sheets = [read_parquet(origin, content)]
        elif program := statistics_program(content):
            sheets = [read_statistics(origin, content, program, self.options)]
        else:
            sheets = self._text(origin, upload)
        return [sheet.moved(owner=sheet.origin.sheet) for sheet in sheets] if len(sheets) > 1 else sheets

    def _text(self, origin: Origin, upload: Upload) -> list[Sheet]:
        """Returns the tables in a text file: marks, XML, JSON or separated cells."""
        from mlabel_core.reading.marks.files import marks_sheet  # It imports this package.

        stated = self.options.encoding or self.options.source_of(origin.name).encoding
        text, encoding = decode(upload, stated)
        if marked := marks_sheet(origin, text):
            sheets = [marked]
        elif is_markup(text):
            sheets = [read_markup(origin, text)]
        elif is_json(upload.name, text):
            sheets = read_json(origin, text, self.options)
        else:
            sheets = [read_delimited(origin, text, self.options, self.on_progress)]
        if encoding.startswith("utf") or text.isascii():
            return sheets
        guess = origin.note("encoding", f"read as {encoding} text. If letters look wrong, name another encoding.")
        sheets[0] = sheets[0] if stated else sheets[0].noting(guess)
        return [replace(sheet, source=structs.replace(sheet.source, encoding=encoding)) for sheet in sheets]

    def _gunzipped(self, upload: Upload) -> bytes:
        """Returns the bytes inside a gzip file, once their size is known to be within the limit."""
        with _unpacking(upload.name), gzip.open(io.BytesIO(upload.content)) as stream:
            # The size in the file's trailer cannot be trusted, so it is measured before anything is kept.
            size = stream.seek(limits.UNPACKED_BYTES + 1)
            self._spend(size, 1)
            stream.seek(0)
            return stream.read(size)

    def _members(self, upload: Upload, archive: zipfile.ZipFile, depth: int) -> list[Sheet]:
        """Returns the tables in a zip's files, each owned by its file's name or, if names repeat, its folder's."""
        from mlabel_core.reading.marks.files import brat_sheet

        files = _visible(archive.infolist())
        if any(each.filename.endswith(".ann") for each in files):
            with _unpacking(upload.name):
                texts = {each.filename: archive.read(each) for each in files}
            return [brat_sheet(Origin(upload.name, self.name, stem(upload.name), role=upload.role), texts)]
        wanted = _tables_among(files)
        names = [PurePosixPath(each.filename).name for each in wanted]
        by_folder = len(set(names)) < len(names)
        sheets: list[Sheet] = []
        others = sorted(each.filename for each in set(files) - set(wanted))
        for done, member in enumerate(wanted):
            self.on_progress(f"Unpacking {upload.name}", done / len(wanted))
            with _unpacking(upload.name), archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            if not content.strip() and len(wanted) > 1:
                others.append(member.filename)
                continue
            path = PurePosixPath(member.filename)
            try:
                found = self.sheets(Upload(member.filename, content, upload.role), depth + 1)
            except InputError:
                if not is_ignored(member.filename, self.options):
                    raise
                found = []
            for sheet in found:
                if path.name == CVAT_FILE:
                    owner = path.parent.name or stem(upload.name)
                    sheet = sheet.moved(name=f"{upload.name}/{path}", owner=owner)
                elif by_folder:
                    sheet = sheet.moved(owner=f"{path.parent.name}/{sheet.origin.owner}".lstrip("/"))
                sheets.append(sheet)
        if not sheets:
            raise InputError(f"{upload.name} holds no table, or only empty ones. Zip CSV, Excel, Parquet or JSON.")
        why = f"of {upload.name} with no table: {listed(others)}"
        return [sheets[0].noting(*sheets[0].origin.skipped(len(others), "file", why)), *sheets[1:]]

    def _spend(self, size: int, files: int) -> None:
        """Counts more unpacked bytes and files, and refuses the upload once either total passes its limit."""
        self.unpacked_bytes += size
        self.unpacked_files += files
        limits.check_unpacked(self.unpacked_bytes, self.name)
        limits.check(self.unpacked_files, limits.ARCHIVE_FILES, self.name, "files in an archive", "Join them first.")


def holds_tables(names: list[str]) -> bool:
    """Returns whether a zip of files with these names has a table to read."""
    return bool(_tables_among(_visible([zipfile.ZipInfo(name) for name in names])))


def _visible(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Returns the members that are not folders, hidden files or pictures."""
    hidden = re.compile(r"(^|/)(\.[^./]|__MACOSX|~\$)|/$")
    return [each for each in members if not (hidden.search(each.filename) or is_picture_name(each.filename))]


def _tables_among(files: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Returns the members of an archive that should be read as tables, leaving out notes and copies."""
    paths = {each: PurePosixPath(each.filename.lower()) for each in files}
    if responses := [each for each in files if "worker-response" in paths[each].parts]:
        # The other files of a SageMaker job repeat these votes, and only its manifest adds the items.
        return responses + [each for each in files if paths[each].match("output/output.manifest")]
    if potato := [each for each in files if paths[each].name in ("annotated_instances.jsonl", "user_state.json")]:
        return potato
    files = [each for each in files if paths[each].stem not in ("readme", "license", "licence", "notes")]
    plain = [each for each in files if paths[each].suffix[1:] in (*_PLAIN, *_CONLL, *ARCHIVES, "")]
    # SPSS and Stata files beside plain ones are copies of them.
    return plain or [each for each in files if paths[each].suffix[1:] in _STATISTICS or paths[each].name == CVAT_FILE]


def stem(name: str) -> str:
    """Returns a file's name without its folders or the suffixes of tables and archives."""
    return re.sub(rf"(\.({'|'.join(SUFFIXES + ARCHIVES)}))+$", "", PurePosixPath(name).name, flags=re.IGNORECASE)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    """Turns the errors of a damaged archive into an InputError that names the file."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, cut short or locked ({error}). Save or download it again.") from error
