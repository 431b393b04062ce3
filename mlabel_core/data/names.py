"""The one rule for when two spellings are the same name, be it an item's, an assessor's, a class's or a column's."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

_NUMBER = re.compile(r"-?\d+(?:\.0+|,00?)|-?\d\.\d+[eE][-+]0\d")


def folded(name: object) -> str:
    """Returns a name as text in lower case, with single spaces and one Unicode form, so that its spellings match."""
    text = str(name)
    if text.isascii() and text.isalnum():
        return text.lower()
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").split())


def class_key(name: object) -> str:
    """Returns the text by which spellings of a class are matched: its name in lower case, with single spaces and no
    closing full stop, and with "1.0" written as "1".
    """
    text = folded(name)
    return text if text.isalnum() else plain_number(text) or re.sub(r"(?<=[^\W\d])\.$", "", text)


def plain_number(text: str) -> str | None:
    """Returns "1" for "1.0" or "1,0", "3.5" for "3.5E+00", and None for any text that needs no such change."""
    if not _NUMBER.fullmatch(text):
        return None
    return f"{float(text):.15g}" if "e" in text.lower() else re.split("[.,]", text)[0]


def find_name(wanted: object, names: Iterable[T]) -> T | None:
    """Returns the name that is spelled as `wanted`, or else the only name that folds alike, or else None."""
    key = class_key(wanted)
    alike = [name for name in names if class_key(name) == key]
    exact = [name for name in alike if str(name) == str(wanted)]
    return next(iter(exact or (alike if len(alike) == 1 else ())), None)
