"""Multinomial naive Bayes that keeps each word's part in a verdict, and the spam filter that ships with mlabel."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.memo import cached_property
from mlabel_core.support.paths import SAMPLE_DATA
from mlabel_core.teaching.bayes.table import log_odds

Bag: TypeAlias = Mapping[str, int]

FILTER_FILE = SAMPLE_DATA / "spam" / "filter.json"
CLASSES = ("real mail", "spam")
REAL, SPAM = range(2)
SMOOTHINGS = (0.0, 0.01, 0.1, 1.0, 10.0, 100.0)


class Verdict:
    """What a filter makes of one text.

    Attributes:
        known, unknown: the text's words that the filter has and has not met, each with its number of uses.
        log_likelihoods: shape (known words, classes), each word counted as often as it is used.
        log_prior, log_products: by class, the logarithms of the prior and of prior × the whole text's likelihood.
    """

    def __init__(self, trained: "WordFilter", bag: Bag, smoothing: float) -> None:
        self.known = {word: uses for word, uses in bag.items() if word in trained.vocabulary}
        self.unknown = {word: uses for word, uses in bag.items() if word not in self.known}
        with np.errstate(divide="ignore"):
            per_use = np.log(trained.likelihoods(self.known, smoothing))
        self.log_likelihoods: Floats = per_use * np.array([*self.known.values()])[:, None]
        self.log_prior = np.log(trained.prior)
        self.log_products: Floats = self.log_prior + self.log_likelihoods.sum(axis=0)

    @property
    def posterior(self) -> Floats | None:
        """Returns an array of the classes' posteriors, or None where, unsmoothed, the words rule out every class."""
        return None if self.log_products.max() == -np.inf else softmax(self.log_products)

    @property
    def ranking(self) -> list[int]:
        """Returns a list of the classes' positions, the most probable first."""
        return [int(position) for position in np.argsort(-self.log_products, kind="stable")]

    def log_odds(self, favoured: int, other: int) -> float:
        """Returns the log odds of one class against another, which is not a number where both are ruled out."""
        return float(self.log_products[favoured]) - float(self.log_products[other])

    def log_odds_of(self, position: int) -> float:
        """Returns the log odds of one class against all the others together."""
        return float(self.log_products[position]) - float(np.logaddexp.reduce(np.delete(self.log_products, position)))

    def strongest(self, most: int) -> list[str]:
        """Returns a list of the text's known words that best tell any two classes apart, in the text's order."""
        spread = self.log_likelihoods.max(axis=1) - self.log_likelihoods.min(axis=1)
        words = list(self.known)
        return [words[row] for row in sorted(np.argsort(-spread, kind="stable")[:most])]

    def lines(self, favoured: int, other: int) -> list[LedgerLine]:
        """Returns a list of `LedgerLine`s: a name and the log odds of the class `favoured` against `other`, for the
        prior and for each of the text's words that was seen in training.
        """
        lines = [LedgerLine("Prior", float(self.log_prior[favoured] - self.log_prior[other]))]
        for (word, uses), row in zip(self.known.items(), self.log_likelihoods.tolist(), strict=True):
            lines.append(LedgerLine(word if uses == 1 else f"{word} ({uses:,} times)", row[favoured] - row[other]))
        return lines

    def ruling_out(self, position: int) -> list[str]:
        """Returns a list of the text's words that rule this class out, since no training text of the class has them."""
        return [word for word, row in zip(self.known, self.log_likelihoods, strict=True) if row[position] == -np.inf]


@dataclass(frozen=True, eq=False)
class WordFilter:
    """Everything that naive Bayes learns: it only counts.

    Attributes:
        texts: shape (classes,), the number of training texts.
        vocabulary: each word's row in `counts`.
        counts: shape (words, classes).
    """

    classes: tuple[str, ...]
    texts: Ints
    vocabulary: Mapping[str, int]
    counts: Ints

    @cached_property
    def totals(self) -> Ints:
        """Returns an array of how many words each class used in all."""
        return np.asarray(self.counts.sum(axis=0))

    @property
    def prior(self) -> Floats:
        """Returns an array of each class's share of the training texts."""
        return self.texts / int(self.texts.sum())

    def likelihoods(self, words: Iterable[str], smoothing: float) -> Floats:
        """Returns an array of P(word | class), of shape (words, classes)."""
        counts = self.counts[[self.vocabulary[word] for word in words]] + float(smoothing)
        totals = self.totals + smoothing * len(self.vocabulary)
        return np.asarray(np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0))

    def judge(self, bag: Bag, smoothing: float) -> Verdict:
        """Returns a `Verdict` on a text with these words, which holds the classes' prior, each word's likelihoods and
        the posterior.
        """
        return Verdict(self, bag, smoothing)


def train(bags: Sequence[Bag], labels: Sequence[str]) -> WordFilter:
    """Returns a `WordFilter`, a naive Bayes classifier that has counted the words of each class's texts."""
    texts = Counter(labels)
    used: dict[str, Counter[str]] = {label: Counter() for label in sorted(texts)}
    for bag, label in zip(bags, labels, strict=True):
        used[label].update(bag)
    vocabulary = {word: row for row, word in enumerate(sorted(set().union(*used.values())))}
    counts = np.zeros((len(vocabulary), len(used)), dtype=np.int64)
    for position, tally in enumerate(used.values()):
        counts[[vocabulary[word] for word in tally], position] = list(tally.values())
    return WordFilter(tuple(used), np.array([texts[label] for label in used]), vocabulary, counts)


class HeldOut:
    """The log odds of spam that the shipped filter gives to real mail and to spam that it did not learn from."""

    def __init__(self, real: Sequence[float | None], spam: Sequence[float | None]) -> None:
        self.real = np.array(real, float)
        self.spam = np.array(spam, float)

    def mistakes(self, threshold: float) -> tuple[int, int]:
        """Returns a pair: how many real messages are blocked at this threshold, and how much spam gets through."""
        return int(is_blocked(self.real, threshold).sum()), int((~is_blocked(self.spam, threshold)).sum())

    def accuracy(self, threshold: float) -> float:
        """Returns the share of the held-out messages that the filter handles rightly at this threshold."""
        return 1 - sum(self.mistakes(threshold)) / (len(self.real) + len(self.spam))

    @property
    def undecided(self) -> int:
        """Returns how many of the messages have no verdict, because their words rule out both classes."""
        return int(np.isnan(np.append(self.real, self.spam)).sum())


def is_blocked(spam_log_odds: Floats | float, threshold: float) -> Bools:
    """Returns a boolean array of whether each message's P(spam) is above the threshold. A message whose words rule out
    both classes is delivered.
    """
    return np.asarray(spam_log_odds) > log_odds(threshold, 1 - threshold)


@cache
def spam_filter() -> tuple[WordFilter, dict[float, HeldOut]]:
    """Returns a pair: the `WordFilter` trained on the SpamAssassin public corpus, and a dictionary from each smoothing
    to a `HeldOut`, which holds the log odds of spam for messages left out of training.
    """
    stored = json.loads(FILTER_FILE.read_text(encoding="utf-8"))
    vocabulary = {word: row for row, word in enumerate(stored["counts"])}
    trained = WordFilter(CLASSES, np.array(stored["messages"]), vocabulary, np.array([*stored["counts"].values()]))
    held_out = {float(smoothing): HeldOut(*both) for smoothing, both in stored["held_out"].items()}
    return trained, held_out
