"""Bytes to text."""

import codecs
import re

import chardet

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload

# What spreadsheets and tools save. A few labels are too little text to tell the other code pages apart.
_USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_OPENING = 8192


def decode(upload: Upload, encoding: str | None) -> tuple[str, str]:
    """The text, less a code fence around it, and the encoding that it was in."""
    content = upload.content
    encoding = (
        encoding or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_USUAL_ENCODINGS)["encoding"]
    )
    encoding = _known(encoding or "utf-8")
    text = content.decode(encoding, "replace").replace("\0", "").replace("\ufeff", "")
    opening = text[:_OPENING]
    if len(_CONTROL.findall(opening)) > max(1, len(opening) // 100) or opening.startswith(("%PDF", "{\\rtf")):
        raise InputError(f"{upload.name} is a binary file, not a table. Save it as CSV, Excel, Parquet or JSON.")
    if fence := re.match(r"\s*```.*", opening):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if not text or text.isspace():
        raise InputError(f"{upload.name} is empty. Export or save it again.")
    return text, encoding


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InputError(f'"{encoding}" is not an encoding. Try utf-8, cp1250, cp1251, gbk or shift_jis.') from error
