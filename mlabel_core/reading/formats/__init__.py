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

from mlabel_core.data.errors import InputError
from mlabel_core.data.picture import is_picture_name
from mlabel_core.reading import limits
from mlabel_core.reading.formats.delimited import read_delimited
from mlabel_core.reading.formats.markup import CVAT_FILE, is_markup, read_markup
from mlabel_core.reading.formats.parquet import read_parquet
from mlabel_core.reading.formats.records import is_json, read_json
from mlabel_core.reading.formats.sheet import Origin, Sheet
from mlabel_core.reading.formats.statistics import read_statistics, statistics_program
from mlabel_core.reading.formats.text import decode
from mlabel_core.reading.formats.workbook import is_workbook, read_workbook
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed

_PLAIN = ("csv", "tsv", "tab", "txt", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "json", "jsonl", "ndjson")
_STATISTICS = ("sav", "zsav", "dta")
SUFFIXES = (*_PLAIN, *_STATISTICS, "xml", "manifest")
ARCHIVES = ("zip", "gz")

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError, OverflowError)


def read_sheets(upload: Upload, options: ReadOptions, on_progress: Progress, *, lenient: bool = False) -> list[Sheet]:
    """Every table in a file: one, or a workbook's sheets, or an archive's files.

    Saved work is read `lenient`ly: what an earlier release accepted then raises a doubt instead of being refused.
    """
    limits.check_file(len(upload.content), upload.name)
    return _Loader(upload.name, options, on_progress, lenient).sheets(upload, depth=0)


@dataclass
class _Loader:
    name: str
    options: ReadOptions
    on_progress: Progress
    lenient: bool
    unpacked_bytes: int = 0
    unpacked_files: int = 0

    def sheets(self, upload: Upload, depth: int) -> list[Sheet]:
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
                sheets = read_workbook(origin, content, self.options, archive, lenient=self.lenient)
        elif content.startswith(b"\xd0\xcf\x11\xe0"):
            sheets = read_workbook(origin, content, self.options, None, lenient=self.lenient)
        elif content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
            sheets = [read_parquet(origin, content)]
        elif program := statistics_program(content):
            sheets = [read_statistics(origin, content, program, self.options)]
        else:
            sheets = self._text(origin, upload)
        return [sheet.moved(owner=sheet.origin.sheet) for sheet in sheets] if len(sheets) > 1 else sheets

    def _text(self, origin: Origin, upload: Upload) -> list[Sheet]:
        text, encoding = decode(upload, self.options.encoding)
        if is_markup(text):
            first, *others = [read_markup(origin, text)]
        elif is_json(upload.name, text):
            first, *others = read_json(origin, text, self.options)
        else:
            first, *others = [read_delimited(origin, text, self.options, self.on_progress)]
        if not (self.options.encoding or encoding.startswith(("utf", "ascii")) or text.isascii()):
            advice = "read as windows-1252 text. If letters look wrong, name another (--encoding)."
            first = first.noting(origin.note("encoding", advice))
        return [first, *others]

    def _gunzipped(self, upload: Upload) -> bytes:
        with _unpacking(upload.name), gzip.open(io.BytesIO(upload.content)) as stream:
            # The size in the file's trailer cannot be trusted, so it is measured before anything is kept.
            size = stream.seek(limits.UNPACKED_BYTES + 1)
            self._spend(size, 1)
            stream.seek(0)
            return stream.read(size)

    def _members(self, upload: Upload, archive: zipfile.ZipFile, depth: int) -> list[Sheet]:
        files = _visible(archive.infolist())
        wanted = _tables_among(files)
        if not wanted:
            raise InputError(f"{upload.name} holds no table. mlabel reads CSV, TSV, Excel, Parquet and JSON files.")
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
            for sheet in self.sheets(Upload(member.filename, content, upload.role), depth + 1):
                if path.name == CVAT_FILE:
                    owner = path.parent.name or stem(upload.name)
                    sheet = sheet.moved(name=f"{upload.name}/{path}", owner=owner)
                elif by_folder:
                    sheet = sheet.moved(owner=f"{path.parent.name}/{sheet.origin.owner}".lstrip("/"))
                sheets.append(sheet)
        if not sheets:
            raise InputError(f"The files in {upload.name} are empty. Export them again.")
        if others:
            skipped = f"skipped {counted(len(others), 'file')} of {upload.name} with no table: {listed(others)}."
            sheets[0] = sheets[0].noting(sheets[0].origin.note("skipped", skipped))
        return sheets

    def _spend(self, size: int, files: int) -> None:
        self.unpacked_bytes += size
        self.unpacked_files += files
        limits.check_unpacked(self.unpacked_bytes, self.name)
        limits.check(self.unpacked_files, limits.ARCHIVE_FILES, self.name, "files in an archive", "Join them first.")


def holds_tables(names: list[str]) -> bool:
    """Whether a zip of these files has any to read."""
    return bool(_tables_among(_visible([zipfile.ZipInfo(name) for name in names])))


def _visible(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Less folders, hidden files and pictures."""
    hidden = re.compile(r"(^|/)(\.[^./]|__MACOSX|~\$)|/$")
    return [each for each in members if not (hidden.search(each.filename) or is_picture_name(each.filename))]


def _tables_among(files: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    paths = {each: PurePosixPath(each.filename.lower()) for each in files}
    if responses := [each for each in files if "worker-response" in paths[each].parts]:
        # The other files of a SageMaker job repeat these votes, and only its manifest adds the items.
        return responses + [each for each in files if paths[each].match("output/output.manifest")]
    if potato := [each for each in files if paths[each].name in ("annotated_instances.jsonl", "user_state.json")]:
        return potato
    files = [each for each in files if paths[each].stem not in ("readme", "license", "licence", "notes")]
    plain = [each for each in files if paths[each].suffix[1:] in (*_PLAIN, *ARCHIVES, "")]
    # SPSS and Stata files beside plain ones are copies of them.
    return plain or [each for each in files if paths[each].suffix[1:] in _STATISTICS or paths[each].name == CVAT_FILE]


def stem(name: str) -> str:
    return re.sub(rf"(\.({'|'.join(SUFFIXES + ARCHIVES)}))+$", "", PurePosixPath(name).name, flags=re.IGNORECASE)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, cut short or locked ({error}). Save or download it again.") from error
