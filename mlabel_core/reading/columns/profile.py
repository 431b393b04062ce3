"""What a column's cells look like, judged from a sample of them."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import Cells, text_of
from mlabel_core.support.memo import cached_property

_SAMPLE = 1000

# How people write a gap. Among labels they are real classes; they only say nothing about what a column is.
_ERRORS = "#n/a #div/0! #value! #ref! #num! #name? #null! #spill! #calc! #field! #blocked! #connect! #busy! #unknown!"
SPREADSHEET_ERRORS = (*_ERRORS.split(), "#python!", "#getting_data", "#error!", *(f"err:{n}" for n in range(501, 541)))
GAPS = frozenset((*"#-–—.?", "na", "n/a", "nan", "<na>", "null", "none", "missing", "unknown", *SPREADSHEET_ERRORS))
# The other two gaps are answers as often as not.
MISSING = GAPS - {"none", "unknown"}
MARKS = frozenset((*"x✓✔☑√*+1yjv", "✔️", "✅", "xx", "yes", "true", "ja", "oui", "si", "sí", "sim", "да", "是"))
NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_ADDRESS = re.compile(
    r"\w+://.*|/data/.*|data:\w+/.*|\S+@\S+\.\w+|\d{1,3}(?:\.\d{1,3}){3}|.*\.(?:jpe?g|png|gif|tiff?|wav|mp[34]|pdf|txt)",
    re.DOTALL,
)
_MOMENT = re.compile(r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\w{3} \w{3} \d\d? \d\d:).{0,30}|\d\d?:\d\d:\d\d.{0,10}")


def is_gap(text: str) -> bool:
    """Returns whether a cell's text is one of the ways in which people write a gap, such as "n/a"."""
    return text.casefold() in GAPS


class Profile:
    """What a sample of a column's cells looks like.

    Attributes:
        seen: how often each spelling occurs, less gaps.
        size: the number of sampled cells that are not gaps.
        variety: the share of those cells that are different, which is 1 where no value recurs.
    """

    def __init__(self, seen: Counter[str], has_gaps: bool = False) -> None:
        self.seen = seen
        self.has_gaps = has_gaps
        self.size = seen.total()
        self.variety = len(seen) / (self.size or 1)

    @classmethod
    def of(cls, cells: "Cells | np.ndarray[Any, Any]", most: int = _SAMPLE) -> "Profile":
        """Returns a `Profile`, which counts the values in a sample of about `most` of a column's cells.

        The sample is spread over the column, since files are often sorted.
        """
        filled = cells[np.asarray(pd.notna(cells))]
        sample = filled.take(np.arange(0, len(filled), max(1, len(filled) // most))).tolist()
        seen: Counter[str] = Counter()
        for text, number in Counter(cell if isinstance(cell, str) else text_of(cell) for cell in sample).items():
            if text and text.strip() and not is_gap(text):
                seen[class_key(text[:200])] += number
        return cls(seen, len(filled) < len(cells) or seen.total() < len(sample))

    def share(self, pattern: re.Pattern[str]) -> float:
        """Returns the share of the cells that match a pattern."""
        return sum(number for text, number in self.seen.items() if pattern.fullmatch(text)) / (self.size or 1)

    def share_in(self, other: "Profile") -> float:
        """Returns the share of the cells whose value the other column has too."""
        return sum(self.seen[text] for text in self.seen.keys() & other.seen.keys()) / (self.size or 1)

    def is_like(self, other: "Profile") -> bool:
        """Returns whether this column and the other draw on the same classes, or on the same range of numbers."""
        shares = self.share_in(other), other.share_in(self)
        if self.is_numeric and other.is_numeric and max(len(self.seen), len(other.seen)) > 12:
            (low, middle, high), (their_low, their_middle, their_high) = self.spread, other.spread
            return low <= their_middle <= high and their_low <= middle <= their_high
        if self.is_numeric and other.is_numeric:
            # Small numbers overlap by chance, so each must cover the other, unless one has had little to say.
            is_slight = any(each.size < 20 and (each.has_gaps or len(each.seen) < 3) for each in (self, other))
            is_narrow = max(len(self.seen), len(other.seen)) <= 7
            return min(shares) >= 0.5 or (max(shares) >= 0.6 and (is_slight or is_narrow))
        return max(shares) >= 0.5 or min(shares) >= 0.25

    @cached_property
    def spread(self) -> list[float]:
        """Returns a list of the 5th, 50th and 95th percentiles of a column of numbers."""
        numbers = [float(text.replace(",", ".")) for text in self.seen.elements() if NUMBER.fullmatch(text)]
        return list(np.quantile(np.clip(numbers, -1e100, 1e100), [0.05, 0.5, 0.95]))

    @cached_property
    def words(self) -> float:
        """Returns the mean number of words in a value. Two characters are a word in scripts without spaces."""
        texts = list(self.seen)[:100]
        wide = sum(unicodedata.east_asian_width(c) == "W" for text in texts if not text.isascii() for c in text[:12])
        return (sum(text.count(" ") + 1 for text in texts) + wide / 2) / (len(texts) or 1)

    @cached_property
    def is_numeric(self) -> bool:
        """Returns whether at least four cells in five are numbers."""
        return self.share(NUMBER) >= 0.8

    @cached_property
    def is_address(self) -> bool:
        """Returns whether most cells are links, file names, e-mail or IP addresses."""
        return self.share(_ADDRESS) > 0.5

    @cached_property
    def is_time(self) -> bool:
        """Returns whether most cells are dates or times."""
        return self.share(_MOMENT) > 0.5

    @property
    def is_measured(self) -> bool:
        """Returns whether the cells are numbers with decimals."""
        return self.is_numeric and any("." in text or "," in text for text in self.seen)

    @property
    def is_mark(self) -> bool:
        """Returns whether some cells hold one sign, such as x, and the rest nothing."""
        return self.has_gaps and len(self.seen) == 1 and MARKS.issuperset(self.seen)

    @property
    def is_prose(self) -> bool:
        """Returns whether the cells have several words and seldom recur."""
        return self.words >= 4 and self.variety > 0.8

    @cached_property
    def is_class_like(self) -> bool:
        """Returns whether the cells could be classes or ratings, and not texts, ids or measurements."""
        if self.is_numeric:
            return len(self.seen) <= 12 or (not self.is_measured and self.variety < 0.5)
        # An item's text recurs on each of its rows, but no question has so many classes of so many words.
        is_text = self.is_prose or (self.words >= 5 and len(self.seen) > 12)
        if not self.seen or is_text or self.is_address or self.is_time:
            return False
        return self.size < 30 or self.variety < (0.9 if len(self.seen) <= 100 else 0.3)
