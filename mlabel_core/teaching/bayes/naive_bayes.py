"""Multinomial naive Bayes, which keeps each word's part in a verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.memo import cached_property

Bag: TypeAlias = Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a filter makes of one text.

    Attributes:
        known, unknown: the text's words that the filter has and has not met, each with its number of uses.
        log_prior: shape (classes,).
        log_likelihoods: shape (known words, classes), each word counted as often as it is used.
    """

    known: Bag
    unknown: Bag
    log_prior: Floats
    log_likelihoods: Floats

    @cached_property
    def log_products(self) -> Floats:
        """Returns the logarithm of each class's prior × likelihood for the whole text."""
        return np.asarray(self.log_prior + self.log_likelihoods.sum(axis=0))

    @property
    def posterior(self) -> Floats | None:
        """Returns each class's posterior, or None where a smoothing of 0 has let the words rule out every class."""
        return None if self.log_products.max() == -np.inf else softmax(self.log_products)

    @property
    def ranking(self) -> list[int]:
        """Returns the classes' positions, the most probable first."""
        return [int(position) for position in np.argsort(-self.log_products, kind="stable")]

    def log_odds(self, favoured: int, other: int) -> float:
        """Returns the log odds of one class against another, which is not a number where both are ruled out."""
        return float(self.log_products[favoured]) - float(self.log_products[other])

    def log_odds_of(self, position: int) -> float:
        """Returns the log odds of one class against all the others together."""
        return float(self.log_products[position]) - float(np.logaddexp.reduce(np.delete(self.log_products, position)))

    def strongest(self, most: int) -> list[str]:
        """Returns the words that best tell any two classes apart, in the text's order."""
        spread = self.log_likelihoods.max(axis=1) - self.log_likelihoods.min(axis=1)
        words = list(self.known)
        return [words[row] for row in sorted(np.argsort(-spread, kind="stable")[:most])]

    def lines(self, favoured: int, other: int) -> list[LedgerLine]:
        """Returns the prior's and each known word's push on the log odds of one class against another."""
        lines = [LedgerLine("Prior", float(self.log_prior[favoured] - self.log_prior[other]))]
        for (word, uses), row in zip(self.known.items(), self.log_likelihoods.tolist(), strict=True):
            lines.append(LedgerLine(word if uses == 1 else f"{word} ({uses:,} times)", row[favoured] - row[other]))
        return lines

    def ruling_out(self, position: int) -> list[str]:
        """Returns the text's words that this class never used in training."""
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
        """Returns how many words each class used in all."""
        return np.asarray(self.counts.sum(axis=0))

    @property
    def prior(self) -> Floats:
        """Returns each class's share of the training texts."""
        return self.texts / int(self.texts.sum())

    def likelihoods(self, words: Iterable[str], smoothing: float) -> Floats:
        """Returns P(word | class), of shape (words, classes)."""
        counts = self.counts[[self.vocabulary[word] for word in words]] + float(smoothing)
        totals = self.totals + smoothing * len(self.vocabulary)
        likelihoods: Floats = np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0)
        return likelihoods

    def judge(self, bag: Bag, smoothing: float) -> Verdict:
        """Returns the filter's verdict on a text with these words."""
        known = {word: uses for word, uses in bag.items() if word in self.vocabulary}
        unknown = {word: uses for word, uses in bag.items() if word not in known}
        with np.errstate(divide="ignore"):
            per_use = np.log(self.likelihoods(known, smoothing))
        return Verdict(known, unknown, np.log(self.prior), per_use * np.array([*known.values()])[:, None])


def train(bags: Sequence[Bag], labels: Sequence[str], *, words: Iterable[str] | None = None) -> WordFilter:
    """Returns a filter that has counted each class's words: all of them, or only those in `words`."""
    texts = Counter(labels)
    used: dict[str, Counter[str]] = {label: Counter() for label in sorted(texts)}
    for bag, label in zip(bags, labels, strict=True):
        used[label].update(bag)
    kept = set().union(*used.values()) if words is None else words
    vocabulary = {word: row for row, word in enumerate(sorted(kept))}
    counts = np.zeros((len(vocabulary), len(used)), dtype=np.int64)
    for position, tally in enumerate(used.values()):
        seen = tally.keys() & vocabulary.keys()
        counts[[vocabulary[word] for word in seen], position] = [tally[word] for word in seen]
    return WordFilter(tuple(used), np.array([texts[label] for label in used]), vocabulary, counts)
