"""Bytes to tables. A file's kind is told by its content, since names are often wrong."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import PurePosixPath

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import is_picture_name
from mlabel_core.reading import limits
from mlabel_core.reading.formats.columnar import read_parquet, read_statistics, statistics_program
from mlabel_core.reading.formats.marks import CONLL_SUFFIXES, read_brat, read_conll
from mlabel_core.reading.formats.records import read_json, read_xml
from mlabel_core.reading.formats.sheet import Origin, Sheet, refusing
from mlabel_core.reading.formats.text import decode, read_delimited
from mlabel_core.reading.formats.workbook import is_ignored, read_workbook
from mlabel_core.reading.options import FileRole, ReadOptions, Upload
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import listed

_TABLES = ("csv", "tsv", "tab", "txt", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "json", "jsonl", "ndjson")
_PLAIN = (*_TABLES, *CONLL_SUFFIXES, "zip", "gz")
_STATISTICS = ("sav", "zsav", "dta")
_SUFFIXES = re.compile(rf"(\.({'|'.join(_PLAIN + _STATISTICS)}|xml|manifest))+$", re.IGNORECASE)
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX|~\$)|/$")
_CVAT_FILE = "annotations.xml"
_POTATO_FILES = ("annotated_instances.jsonl", "user_state.json")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError, OverflowError)


def read_sheets(upload: Upload, options: ReadOptions, on_progress: Progress) -> list[Sheet]:
    """Returns a `Sheet` for every table in a file: its only one, a workbook's sheets or an archive's files."""
    limits.check_file(len(upload.content), upload.name)
    return _Loader(upload.name, upload.role, options, on_progress).sheets(upload.name, upload.content, depth=0)


@dataclass
class _Loader:
    """Reads one upload, and counts all that it unpacks against the limits."""

    name: str
    role: FileRole
    options: ReadOptions
    on_progress: Progress
    unpacked_bytes: int = 0
    unpacked_files: int = 0

    def sheets(self, name: str, content: bytes, depth: int) -> list[Sheet]:
        """Returns a `Sheet` for each table in a file, whose first bytes tell its kind.

        `depth` counts the archives around it.
        """
        limits.check(depth, limits.ARCHIVE_DEPTH, self.name, "archives inside one another", "Unpack it first.")
        origin = Origin(name, self.name, _SUFFIXES.sub("", PurePosixPath(name).name), role=self.role)
        if content.startswith(b"\x1f\x8b"):
            with _unpacking(name), gzip.open(io.BytesIO(content)) as stream:
                # The size in the file's trailer cannot be trusted, so it is measured before anything is kept.
                self._spend([stream.seek(limits.UNPACKED_BYTES + 1)])
                stream.seek(0)
                content = stream.read()
            return self.sheets(name, content, depth + 1)
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return self._zip_sheets(origin, content, depth)
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            return read_workbook(origin, content, self.options, None)
        if content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
            return [read_parquet(origin, content)]
        if program := statistics_program(content):
            return [read_statistics(origin, content, program, self.options)]
        return self._text_sheets(origin, content)

    def _text_sheets(self, origin: Origin, content: bytes) -> list[Sheet]:
        """Returns a `Sheet` for each table in a text file: marks, XML, JSON or separated cells."""
        stated = self.options.encoding or self.options.source_of(origin.name).encoding
        text, encoding = decode(Upload(origin.name, content), stated)
        sheets = read_conll(origin, text) or read_xml(origin, text) or read_json(origin, text, self.options)
        sheets = sheets or [read_delimited(origin, text, self.options, self.on_progress)]
        if encoding.startswith("utf") or text.isascii():
            return sheets
        if not stated:
            said = f"read as {encoding} text. If letters look wrong, name another encoding."
            sheets[0] = sheets[0].noting("encoding", said)
        return [sheet.with_source(encoding=encoding) for sheet in sheets]

    def _zip_sheets(self, origin: Origin, content: bytes, depth: int) -> list[Sheet]:
        """Returns a `Sheet` for each table in a zip: a workbook, an archive of brat's files or one of tables."""
        with _unpacking(origin.name):
            archive = zipfile.ZipFile(io.BytesIO(content))
            paths = archive.namelist()
            is_book = any(path.startswith("xl/workbook.") or path == "META-INF/manifest.xml" for path in paths)
            self._spend([f.file_size for f in archive.infolist() if is_book or not is_picture_name(f.filename)])
            if is_book:
                return read_workbook(origin, content, self.options, archive)
            if any(path.endswith(".ann") for path in _visible(paths)):
                return [read_brat(origin, {path: archive.read(path) for path in _visible(paths)})]
        return self._member_sheets(origin, archive, depth)

    def _member_sheets(self, origin: Origin, archive: zipfile.ZipFile, depth: int) -> list[Sheet]:
        """Returns a `Sheet` for each table in a zip's files.

        Its `owner`, which may name an assessor, is its file's name or, if names repeat, its folder's too.
        """
        wanted = table_files(archive.namelist())
        members = [each for each in archive.infolist() if each.filename in wanted]
        others = sorted(set(_visible(archive.namelist())) - wanted)
        by_folder = len({PurePosixPath(each.filename).name for each in members}) < len(members)
        sheets: list[Sheet] = []
        for done, member in enumerate(members):
            self.on_progress(f"Unpacking {origin.name}", done / len(members))
            with _unpacking(origin.name), archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            if not content.strip() and len(members) > 1:
                others.append(member.filename)
                continue
            try:
                found = self.sheets(member.filename, content, depth + 1)
            except InputError:
                if is_ignored(member.filename, self.options):
                    continue
                raise
            path = PurePosixPath(member.filename)
            for sheet in found:
                if path.name == _CVAT_FILE:
                    sheet = sheet.moved(name=f"{origin.name}/{path}", owner=path.parent.name or origin.owner)
                elif by_folder:
                    sheet = sheet.moved(owner=f"{path.parent.name}/{sheet.origin.owner}".lstrip("/"))
                sheets.append(sheet)
        if not sheets:
            raise InputError(f"{origin.name} holds no table, or only empty ones. Zip CSV, Excel, Parquet or JSON.")
        sheets[0] = sheets[0].skipping(len(others), "file", f"of {origin.name} with no table: {listed(others)}")
        return sheets

    def _spend(self, sizes: list[int]) -> None:
        """Counts files of these sizes as unpacked, and refuses the upload once its bytes or files pass their limit."""
        self.unpacked_bytes += sum(sizes)
        self.unpacked_files += len(sizes)
        limits.check_unpacked(self.unpacked_bytes, self.name)
        limits.check(self.unpacked_files, limits.ARCHIVE_FILES, self.name, "files in an archive", "Join them first.")


def table_files(paths: list[str]) -> set[str]:
    """Returns the set of an archive's paths that should be read as tables, which leaves out notes and copies."""
    files = {each: PurePosixPath(each.lower()) for each in _visible(paths)}
    if responses := {each for each, path in files.items() if "worker-response" in path.parts}:
        # The other files of a SageMaker job repeat these votes, and only its manifest adds the items.
        return responses | {each for each, path in files.items() if path.match("output/output.manifest")}
    if potato := {each for each, path in files.items() if path.name in _POTATO_FILES}:
        return potato
    files = {each: path for each, path in files.items() if path.stem not in ("readme", "license", "licence", "notes")}
    plain = {each for each, path in files.items() if path.suffix[1:] in (*_PLAIN, "")}
    # SPSS and Stata files beside plain ones are copies of them.
    return plain or {each for each, path in files.items() if path.suffix[1:] in _STATISTICS or path.name == _CVAT_FILE}


def _visible(paths: list[str]) -> list[str]:
    """Returns those of an archive's paths that are not folders, hidden files or pictures."""
    return [path for path in paths if not (_HIDDEN.search(path) or is_picture_name(path))]


def _unpacking(name: str) -> AbstractContextManager[None]:
    """Returns a context that turns the errors of a damaged archive into an InputError that names the file."""
    return refusing(_DAMAGE, f"{name} is damaged, cut short or locked", "Save or download it again.")
