"""What a column's cells look like, judged from a sample of them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from mlabel_core.reading.cells import Cells, is_text, text_of
from mlabel_core.support.memo import cached_property

_SAMPLE = 1000

# How people write a gap. Among labels they are real classes; they only say nothing about what a column is.
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
GAPS = frozenset((*"#-–—.?", "na", "n/a", "nan", "<na>", "null", "none", "missing", "unknown", *SPREADSHEET_ERRORS))
_MARKS = frozenset((*"x✓✔☑√*+1yjv", "✔️", "✅", "xx", "yes", "true", "ja", "oui", "si", "sí", "sim", "да", "是"))
NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_ADDRESS = re.compile(
    r"\w+://.*|/data/.*|data:\w+/.*|\S+@\S+\.\w+|\d{1,3}(?:\.\d{1,3}){3}|.*\.(?:jpe?g|png|gif|tiff?|wav|mp[34]|pdf|txt)",
    re.DOTALL,
)
_MOMENT = re.compile(r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\w{3} \w{3} \d\d? \d\d:).{0,30}|\d\d?:\d\d:\d\d.{0,10}")


def spelling(text: str) -> str:
    """What the spellings of one class share."""
    if text.isascii() and text.isalnum():
        return text.lower()
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").split())
    return whole_number(folded) or re.sub(r"(?<=[^\W\d])\.$", "", folded)


def is_mark(spelled: str) -> bool:
    return spelled in _MARKS


def whole_number(text: str) -> str | None:
    """'1' for '1.0', '1,0' and '1.000e+00'."""
    if found := re.fullmatch(r"(-?\d+)(?:\.0+|,00?)", text):
        return found[1]
    if re.fullmatch(r"-?\d\.\d+[eE][-+]0\d", text) and float(text).is_integer():
        return str(int(float(text)))
    return None


@dataclass(frozen=True)
class Profile:
    """`seen` counts the spellings of the sampled cells, less gaps."""

    seen: Counter[str]
    has_gaps: bool = False

    @classmethod
    def of(cls, cells: Cells) -> "Profile":
        filled = cells.dropna() if cells.hasnans else cells
        # Spread over the column, since a file is often sorted by item or by class.
        sample = filled.iloc[:: max(1, len(filled) // _SAMPLE)].tolist()
        seen: Counter[str] = Counter()
        for text, number in Counter(sample if is_text(cells) else map(text_of, sample)).items():
            if text and text.strip() and text.casefold() not in GAPS:
                seen[spelling(text[:200])] += number
        return cls(seen, len(filled) < len(cells) or seen.total() < len(sample))

    def share(self, pattern: re.Pattern[str]) -> float:
        return sum(number for text, number in self.seen.items() if pattern.fullmatch(text)) / (self.size or 1)

    def share_in(self, other: "Profile") -> float:
        return sum(self.seen[text] for text in self.seen.keys() & other.seen.keys()) / (self.size or 1)

    def is_like(self, other: "Profile") -> bool:
        """Whether the two draw on the same classes."""
        shares = self.share_in(other), other.share_in(self)
        if self.is_numeric and other.is_numeric:
            # Small numbers overlap by chance, so each must cover the other, unless one has had little to say.
            is_slight = any(each.size < 20 and (each.has_gaps or len(each.seen) < 3) for each in (self, other))
            is_narrow = max(len(self.seen), len(other.seen)) <= 7
            return min(shares) >= 0.5 or (max(shares) >= 0.6 and (is_slight or is_narrow))
        return max(shares) >= 0.5 or min(shares) >= 0.25

    def distance(self, other: "Profile") -> float:
        """The total variation distance between the two columns' shares of each value."""
        sizes = self.size or 1, other.size or 1
        return 1 - sum(min(number / sizes[0], other.seen[text] / sizes[1]) for text, number in self.seen.items())

    def lacks(self, other: "Profile") -> float:
        """The larger share of either's cells whose value the other never has, though it had cells enough to."""
        return max(
            sum(n / one.size for text, n in one.seen.items() if text not in two.seen and n * two.size > 3 * one.size)
            for one, two in ((self, other), (other, self))
        )

    @cached_property
    def size(self) -> int:
        return self.seen.total()

    @property
    def variety(self) -> float:
        """1 where no value recurs."""
        return len(self.seen) / (self.size or 1)

    @cached_property
    def words(self) -> float:
        """The mean number in a distinct value. Scripts that use no spaces count a word for two characters."""
        wide = sum(unicodedata.east_asian_width(letter) == "W" for text in self.seen for letter in text[:12])
        return (sum(text.count(" ") + 1 for text in self.seen) + wide / 2) / (len(self.seen) or 1)

    @cached_property
    def is_numeric(self) -> bool:
        return self.share(NUMBER) >= 0.8

    @cached_property
    def is_address(self) -> bool:
        """Links, file names, e-mail and IP addresses."""
        return self.share(_ADDRESS) > 0.5

    @cached_property
    def is_time(self) -> bool:
        return self.share(_MOMENT) > 0.5

    @property
    def is_measured(self) -> bool:
        """Numbers with decimals."""
        return self.is_numeric and any("." in text or "," in text for text in self.seen)

    @property
    def is_mark(self) -> bool:
        """One sign, such as x, in some cells and nothing in the rest."""
        return self.has_gaps and len(self.seen) == 1 and is_mark(next(iter(self.seen)))

    @property
    def is_prose(self) -> bool:
        return self.words >= 4 and self.variety > 0.8

    @cached_property
    def is_class_like(self) -> bool:
        # An item's text recurs on each of its rows, but no question has so many classes of so many words.
        is_text = self.is_prose or (self.words >= 5 and len(self.seen) > 12)
        if not self.seen or is_text or self.is_address or self.is_time:
            return False
        if self.is_numeric:
            return len(self.seen) <= 12 or (
                all(text.lstrip("-").isdigit() for text in self.seen) and self.variety < 0.5
            )
        return self.size < 30 or self.variety < 0.9
