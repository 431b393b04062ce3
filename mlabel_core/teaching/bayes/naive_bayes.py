"""Multinomial naive Bayes, which keeps each word's part in a verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

import numpy as np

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
        products: Floats = self.log_prior + self.log_likelihoods.sum(axis=0)
        return products

    @property
    def posterior(self) -> Floats | None:
        """None where every class is ruled out, which only a smoothing of 0 can do."""
        top = self.log_products.max()
        if top == -np.inf:
            return None
        products = np.exp(self.log_products - top)
        posterior: Floats = products / products.sum()
        return posterior

    @property
    def ranking(self) -> list[int]:
        """Class positions, the most probable first."""
        return [int(position) for position in np.argsort(-self.log_products, kind="stable")]

    def log_odds(self, favoured: int, rival: int) -> float:
        """Not a number where both classes are ruled out."""
        return float(self.log_products[favoured]) - float(self.log_products[rival])

    def log_odds_of(self, position: int) -> float:
        """One class against all the others together."""
        return float(self.log_products[position]) - float(np.logaddexp.reduce(np.delete(self.log_products, position)))

    def strongest(self, most: int) -> list[str]:
        """The words that best tell any two classes apart, in the text's order."""
        spread = self.log_likelihoods.max(axis=1) - self.log_likelihoods.min(axis=1)
        words = list(self.known)
        return [words[row] for row in sorted(np.argsort(-spread, kind="stable")[:most])]

    def lines(self, favoured: int, rival: int) -> list[LedgerLine]:
        lines = [LedgerLine("Prior", float(self.log_prior[favoured] - self.log_prior[rival]))]
        for (word, uses), row in zip(self.known.items(), self.log_likelihoods.tolist(), strict=True):
            lines.append(LedgerLine(word if uses == 1 else f"{word} ({uses:,} times)", row[favoured] - row[rival]))
        return lines

    def ruling_out(self, position: int) -> list[str]:
        """The words that this class never used in training."""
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
        """Shape (classes,): all the words that each class used."""
        totals: Ints = self.counts.sum(axis=0)
        return totals

    @property
    def prior(self) -> Floats:
        prior: Floats = self.texts / self.texts.sum()
        return prior

    def likelihoods(self, words: Iterable[str], smoothing: float) -> Floats:
        """Shape (words, classes): P(word | class)."""
        counts = self.counts[[self.vocabulary[word] for word in words]] + float(smoothing)
        totals = self.totals + smoothing * len(self.vocabulary)
        likelihoods: Floats = np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0)
        return likelihoods

    def judge(self, bag: Bag, smoothing: float) -> Verdict:
        known = {word: uses for word, uses in bag.items() if word in self.vocabulary}
        unknown = {word: uses for word, uses in bag.items() if word not in known}
        with np.errstate(divide="ignore"):
            per_use = np.log(self.likelihoods(known, smoothing))
        return Verdict(known, unknown, np.log(self.prior), per_use * np.array([*known.values()])[:, None])


def running_totals(lines: Iterable[LedgerLine]) -> list[float]:
    return list(accumulate(line.log_odds for line in lines))


def train(bags: Sequence[Bag], labels: Sequence[str], *, words: Iterable[str] | None = None) -> WordFilter:
    """Counts each class's words: all of them, or only those in `words`."""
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


def cross_validated_accuracy(bags: Sequence[Bag], labels: Sequence[str], smoothing: float, *, folds: int = 5) -> float:
    """The share of two or more texts that a filter trained without them gets right. No verdict counts as wrong."""
    # Dealing the texts out class by class gives each fold its share of every class.
    dealt = sorted(range(len(labels)), key=labels.__getitem__)
    right = 0
    for fold in range(folds):
        training = [text for turn, text in enumerate(dealt) if turn % folds != fold]
        trained = train([bags[text] for text in training], [labels[text] for text in training])
        for text in dealt[fold::folds]:
            products = trained.judge(bags[text], smoothing).log_products
            right += bool(products.max() > -np.inf and trained.classes[products.argmax()] == labels[text])
    return right / len(labels)
