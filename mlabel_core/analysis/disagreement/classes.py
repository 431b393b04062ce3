"""Which classes are confused with which. It needs no assessor ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.intervals import mean_shares
from mlabel_core.data.tally import largest, ratio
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


class ClassAgreement:
    """Which classes the votes on an item confuse, and how often a second vote confirms each class.

    Attributes:
        by_chance: each class's share of the compared votes, which is how often guessing would confirm the class.
        compared: the positions of the classes that have a vote beside another vote, in display order.
        drawn: the positions of the 50 most voted of those.
        coincidences: Krippendorff's class × class table, in which each vote is shared among the others on its item.
        items_behind: for each two classes, the number of items that have a pair of votes for them.
        confirmed: for each class, how often another vote on the same item names that class too.
    """

    def __init__(self, scaled: ScaledVotes) -> None:
        """Counts the pairs of votes on an item for each two classes."""
        self.scaled = scaled
        self.data = scaled.data
        paired = scaled.tally.paired
        order = scaled.class_order
        self.by_chance = ratio(paired.class_totals, paired.size.sum())
        self.compared = order[paired.class_totals[order] > 0]
        self.drawn = largest(self.compared, paired.class_totals, MOST_CLASSES_DRAWN)
        counts = paired.counts
        weighted = sparse.diags_array(1 / (paired.size - 1)) @ counts
        self.coincidences = sparse.csr_array(counts.T @ weighted - sparse.diags_array(weighted.sum(axis=0)))
        voted = counts.sign()
        lone = np.bincount(counts.indices, counts.data < 2, counts.shape[1]).astype(float)
        self.items_behind = sparse.csr_array(voted.T @ voted - sparse.diags_array(lone))
        size = np.repeat(paired.size, np.diff(counts.indptr))
        self.confirmed = mean_shares(counts.indices, (counts.data - 1) / (size - 1), counts.shape[1], counts.data)

    @cached_property
    def pairs(self) -> list[ConfusedPair]:
        """Returns a list of up to 100 `ConfusedPair`s, the most confused first. Each holds two classes' positions,
        their share of all disagreement and the number of items with votes for both.
        """
        order = self.scaled.class_order
        cells = sparse.triu(self.coincidences[order][:, order], k=1, format="coo")
        top = np.lexsort((cells.col, cells.row, -cells.data.round(9)))[:MOST_PAIRS_LISTED]
        found = zip(order[cells.row[top]], order[cells.col[top]], cells.data[top] / cells.data.sum(), strict=True)
        return [ConfusedPair(int(a), int(b), share, int(self.items_behind[a, b])) for a, b, share in found]

    @property
    def has_dominant_pair(self) -> bool:
        """Returns whether one pair of classes makes half of the disagreement, or clearly far more than scattered slips
        would.
        """
        disputed, n_classes = np.count_nonzero(self.scaled.tally.paired.pair_agreement < 1), len(self.compared)
        if n_classes < 3 or disputed < 10:
            return False
        pair = self.pairs[0]
        scattered = self.by_chance[[pair.first, pair.second]].sum() / (n_classes - 1)
        is_clear = bdtrc(int(pair.share * disputed) - 1, disputed, scattered) < 0.05 / n_classes**2
        return bool(pair.share >= 0.5 or (is_clear and pair.share >= max(0.15, 2 * scattered)))

    def matrix(self) -> tuple[Floats, Floats]:
        """Returns a pair of class × class arrays, over the 50 most voted classes at most, which are those in `drawn`.

        The first has how often a vote for the row's class meets a vote for the column's on the same item, as a share of
        the row. The second has the number of items with such a pair of votes.
        """
        shares, items = (table[self.drawn][:, self.drawn].toarray() for table in (self.coincidences, self.items_behind))
        return np.maximum(shares, 0) / self.scaled.tally.paired.class_totals[self.drawn, None], items

    def items_with(self, first: int, second: int) -> Ints:
        """Returns an array of the positions of the items with votes for both classes, those with the most such pairs
        first.
        """
        one, other = self.scaled.tally.counts[:, [first, second]].toarray().T
        pairs = one * (other - (first == second))
        found = np.flatnonzero(pairs > 0)
        return found[np.argsort(-pairs[found] / self.scaled.tally.size[found], kind="stable")]

    def pairs_table(self) -> pd.DataFrame:
        """Returns a table with a row for each confused pair of classes: its share of the disagreement, its items."""
        names = self.data.classes.astype("str")
        rows = [(names[pair.first], names[pair.second], round(pair.share, 3), pair.items) for pair in self.pairs]
        return pd.DataFrame(rows, columns=["Class", "Confused with", "Share of disagreement", "Items"])
