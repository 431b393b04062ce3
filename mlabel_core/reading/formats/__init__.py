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

from mlabel_core.errors import InputError
from mlabel_core.progress import Progress
from mlabel_core.reading import limits
from mlabel_core.reading.formats.delimited import read_delimited
from mlabel_core.reading.formats.records import is_json, read_json, read_parquet
from mlabel_core.reading.formats.text import decode
from mlabel_core.reading.formats.workbook import is_workbook, read_workbook
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.table import Table
from mlabel_core.wording import counted, listed

SUFFIXES = ("csv", "tsv", "tab", "txt", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "json", "jsonl", "ndjson")
ARCHIVES = ("zip", "gz")

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError, OverflowError)


def load(upload: Upload, options: ReadOptions, on_progress: Progress) -> list[Table]:
    """Every table in a file: one, or a workbook's sheets, or an archive's files."""
    limits.check_file(len(upload.content), upload.name)
    tables = _Loader(upload.name, options, on_progress).tables(upload, depth=0)
    for table in tables:
        table.file, table.role = upload.name, upload.role
    return tables


@dataclass
class _Loader:
    name: str
    options: ReadOptions
    on_progress: Progress
    unpacked_bytes: int = 0
    unpacked_files: int = 0

    def tables(self, upload: Upload, depth: int) -> list[Table]:
        limits.check(depth, limits.ARCHIVE_DEPTH, self.name, "archives inside one another", "Unpack it first.")
        name, content = upload.name, upload.content
        if content.startswith(b"\x1f\x8b"):
            return self.tables(replace(upload, content=self._gunzipped(upload)), depth + 1)
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with _unpacking(name):
                archive = zipfile.ZipFile(io.BytesIO(content))
            self._spend(sum(member.file_size for member in archive.infolist()), len(archive.infolist()))
            if not is_workbook(archive):
                return self._members(upload, archive, depth)
            with _unpacking(name):
                tables = read_workbook(upload, self.options, archive)
        elif content.startswith(b"\xd0\xcf\x11\xe0"):
            tables = read_workbook(upload, self.options, None)
        elif content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and content.endswith(b"PAR1")):
            tables = [read_parquet(upload)]
        else:
            tables = self._text(upload)
        for table in tables:
            table.owner = table.sheet if table.sheet and len(tables) > 1 else _stem(name)
        return tables

    def _text(self, upload: Upload) -> list[Table]:
        text, encoding = decode(upload, self.options.encoding)
        if is_json(upload.name, text):
            tables = read_json(upload.name, text, self.options)
        else:
            tables = [read_delimited(upload.name, text, self.options, self.on_progress)]
        if not (self.options.encoding or encoding.startswith(("utf", "ascii"))):
            tables[0].note("encoding", f"read as {encoding} text. If letters look wrong, name another (--encoding).")
        return tables

    def _gunzipped(self, upload: Upload) -> bytes:
        with _unpacking(upload.name), gzip.open(io.BytesIO(upload.content)) as stream:
            # The size in the file's trailer cannot be trusted, so it is measured before anything is kept.
            size = stream.seek(limits.UNPACKED_BYTES + 1)
            self._spend(size, 1)
            stream.seek(0)
            return stream.read(size)

    def _members(self, upload: Upload, archive: zipfile.ZipFile, depth: int) -> list[Table]:
        files = [each for each in archive.infolist() if not re.search(r"(^|/)(\.[^./]|__MACOSX|~\$)|/$", each.filename)]
        wanted = [each for each in files if _may_be_table(PurePosixPath(each.filename.lower()))]
        if not wanted:
            raise InputError(f"{upload.name} holds no table. mlabel reads CSV, TSV, Excel, Parquet and JSON files.")
        names = [PurePosixPath(each.filename).name for each in wanted]
        by_folder = len(set(names)) < len(names)
        tables: list[Table] = []
        others = sorted(each.filename for each in set(files) - set(wanted))
        for done, member in enumerate(wanted):
            self.on_progress(f"Unpacking {upload.name}", done / len(wanted))
            with _unpacking(upload.name), archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            if not content.strip() and len(wanted) > 1:
                others.append(member.filename)
                continue
            for table in self.tables(Upload(member.filename, content), depth + 1):
                if by_folder:
                    table.owner = f"{PurePosixPath(member.filename).parent.name}/{table.owner}".lstrip("/")
                tables.append(table)
        if not tables:
            raise InputError(f"The files in {upload.name} are empty. Export them again.")
        if others:
            skipped = f"skipped {counted(len(others), 'file')} of {upload.name} with no table: {listed(others)}."
            tables[0].note("skipped", skipped)
        return tables

    def _spend(self, size: int, files: int) -> None:
        self.unpacked_bytes += size
        self.unpacked_files += files
        limits.check_unpacked(self.unpacked_bytes, self.name)
        limits.check(self.unpacked_files, limits.ARCHIVE_FILES, self.name, "files in an archive", "Join them first.")


def _may_be_table(path: PurePosixPath) -> bool:
    return path.suffix[1:] in (*SUFFIXES, *ARCHIVES, "") and path.stem not in ("readme", "license", "licence", "notes")


def _stem(name: str) -> str:
    return re.sub(rf"(\.({'|'.join(SUFFIXES + ARCHIVES)}))+$", "", PurePosixPath(name).name, flags=re.IGNORECASE)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, cut short or locked ({error}). Save or download it again.") from error
