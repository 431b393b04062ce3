"""The shipped spam filter: word counts from the SpamAssassin public corpus, and its scores on held-out mail."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from mlabel_core.support.arrays import Bools, Floats
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.bayes.naive_bayes import WordFilter
from mlabel_core.teaching.bayes.table import log_odds

FILTER_FILE = SAMPLE_DATA / "spam" / "filter.json"

CLASSES = ("real mail", "spam")
REAL, SPAM = range(2)
SMOOTHINGS = (0.0, 0.01, 0.1, 1.0, 10.0, 100.0)


@dataclass(frozen=True)
class FilterErrors:
    """Numbers of held-out messages. A false positive is real mail that is taken for spam."""

    real: int
    spam: int
    false_positives: int
    missed_spam: int
    undecided: int

    @property
    def messages(self) -> int:
        """Returns how many messages were held out."""
        return self.real + self.spam

    @property
    def accuracy(self) -> float:
        """Returns the share of the held-out messages that the filter handles rightly."""
        return 1 - (self.false_positives + self.missed_spam) / self.messages


@dataclass(frozen=True, eq=False)
class SpamFilter:
    """`held_out` gives, for each smoothing, the log odds of spam for the real mail and for the spam."""

    words: WordFilter
    held_out: Mapping[float, list[Floats]]

    def mistakes(self, smoothing: float, threshold: float) -> FilterErrors:
        """Returns the filter's mistakes on the held-out mail, at this smoothing and threshold."""
        real, spam = self.held_out[smoothing]
        blocked, missed = is_blocked(real, threshold).sum(), (~is_blocked(spam, threshold)).sum()
        return FilterErrors(len(real), len(spam), int(blocked), int(missed), int(np.isnan(np.append(real, spam)).sum()))


def is_blocked(spam_log_odds: Floats | float, threshold: float) -> Bools:
    """Returns whether P(spam) is above the threshold. A message without a verdict is delivered."""
    return np.asarray(spam_log_odds) > log_odds(threshold, 1 - threshold)


@cache
def spam_filter() -> SpamFilter:
    """Returns the shipped filter, which is read from its file once."""
    stored = json.loads(FILTER_FILE.read_text(encoding="utf-8"))
    vocabulary = {word: row for row, word in enumerate(stored["counts"])}
    words = WordFilter(CLASSES, np.array(stored["messages"]), vocabulary, np.array([*stored["counts"].values()]))
    held_out = {float(key): [np.array(odds, float) for odds in both] for key, both in stored["held_out"].items()}
    return SpamFilter(words, held_out)
