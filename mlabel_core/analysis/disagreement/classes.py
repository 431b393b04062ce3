"""Which classes are confused with which. It needs no assessor ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.intervals import Shares, mean_shares
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.tally import ratio
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property

MOST_CLASSES_DRAWN = 50
MOST_PAIRS_LISTED = 100


@dataclass(frozen=True)
class ConfusedPair:
    """Two classes by position, their share of all disagreement, and the number of items with a vote for each."""

    first: int
    second: int
    share: float
    items: int


@dataclass(frozen=True, eq=False)
class ClassAgreement:
    """Which classes the votes on an item confuse, and how often a second vote confirms each class."""

    scaled: ScaledVotes

    @property
    def data(self) -> Dataset:
        """Returns the dataset whose classes the positions here refer to."""
        return self.scaled.data

    @cached_property
    def coincidences(self) -> sparse.csr_array:
        """Returns Krippendorff's class × class table, in which each vote is shared among the others on its item."""
        paired = self.scaled.tally.paired
        weighted = sparse.diags_array(1 / (paired.size - 1)) @ paired.counts
        return sparse.csr_array(paired.counts.T @ weighted - sparse.diags_array(weighted.sum(axis=0)))

    @cached_property
    def items_behind(self) -> sparse.csr_array:
        """Returns the number of items that have a pair of votes for each two classes, shape (classes, classes)."""
        counts = self.scaled.tally.counts
        voted = counts.sign()
        lone = np.bincount(counts.indices, counts.data < 2, counts.shape[1]).astype(float)
        return sparse.csr_array(voted.T @ voted - sparse.diags_array(lone))

    @cached_property
    def confirmed(self) -> Shares:
        """Returns for each class how often another vote on the same item names that class too."""
        paired = self.scaled.tally.paired
        cells = paired.counts.tocoo()
        shares = (cells.data - 1) / (paired.size[cells.row] - 1)
        return mean_shares(cells.col, shares, len(self.data.classes), cells.data)

    @cached_property
    def by_chance(self) -> Floats:
        """Returns each class's share of the compared votes, which is how often guessing would confirm the class."""
        totals = self.scaled.tally.paired.class_totals
        return ratio(totals, np.asarray(totals.sum()))

    @cached_property
    def pairs(self) -> list[ConfusedPair]:
        """Returns up to 100 pairs of classes that are confused, the most confused first."""
        cells = sparse.triu(self.coincidences[self.scaled.class_order][:, self.scaled.class_order], k=1, format="coo")
        top = np.lexsort((cells.col, cells.row, -cells.data.round(9)))[:MOST_PAIRS_LISTED]
        total = cells.data.sum()
        firsts = self.scaled.class_order[cells.row[top]]
        seconds = self.scaled.class_order[cells.col[top]]
        return [
            ConfusedPair(int(first), int(second), weight / total, int(self.items_behind[first, second]))
            for first, second, weight in zip(firsts, seconds, cells.data[top], strict=True)
        ]

    @cached_property
    def has_dominant_pair(self) -> bool:
        """Returns whether one pair makes half of the disagreement, or clearly far more than scattered slips would."""
        disputed, n_classes = np.count_nonzero(self.scaled.tally.paired.pair_agreement < 1), len(self.compared)
        if n_classes < 3 or disputed < 10:
            return False
        pair = self.pairs[0]
        scattered = self.by_chance[[pair.first, pair.second]].sum() / (n_classes - 1)
        is_clear = bdtrc(int(pair.share * disputed) - 1, disputed, scattered) < 0.05 / n_classes**2
        return bool(pair.share >= 0.5 or (is_clear and pair.share >= max(0.15, 2 * scattered)))

    @cached_property
    def compared(self) -> Ints:
        """Returns the positions of the classes that have a vote beside another vote, in display order."""
        return self.scaled.class_order[self.scaled.tally.paired.class_totals[self.scaled.class_order] > 0]

    @cached_property
    def drawn(self) -> Ints:
        """Returns the positions of the 50 most voted of the compared classes, in display order."""
        by_votes = np.argsort(-self.scaled.tally.paired.class_totals[self.compared], kind="stable")
        return self.compared[np.sort(by_votes[:MOST_CLASSES_DRAWN])]

    def matrix(self) -> tuple[Floats, Floats]:
        """R, for the drawn classes, the share of a row's second votes that go to each column, and
        the items behind it.
        """
        shares, items = (table[self.drawn][:, self.drawn].toarray() for table in (self.coincidences, self.items_behind))
        return np.maximum(shares, 0) / self.scaled.tally.paired.class_totals[self.drawn, None], items

    def items_with(self, first: int, second: int) -> Ints:
        """Returns the positions of the items with votes for both classes, those with the most such pairs first."""
        one, other = self.scaled.tally.counts[:, [first, second]].toarray().T
        pairs = one * (other - (first == second))
        found = np.flatnonzero(pairs > 0)
        return found[np.argsort(-pairs[found] / self.scaled.tally.size[found], kind="stable")]

    def pairs_table(self) -> pd.DataFrame:
        """Returns a table with a row for each confused pair of classes: its share of the
        disagreement, and its items.
        """
        names = self.data.classes.astype("str")
        return pd.DataFrame(
            [(names[pair.first], names[pair.second], round(pair.share, 3), pair.items) for pair in self.pairs],
            columns=["Class", "Confused with", "Share of disagreement", "Items"],
        )
