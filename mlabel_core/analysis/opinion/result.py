"""Estimated shares of opinion, and how sure they are. Arrays have shape (items, classes) or (items,)."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, entr

from mlabel_core.data.dataset import Names, Note
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.memo import cached_property

# People agree on an item if at least this share of them would choose one class.
CONSENSUS = 0.75
# An item is called divided or agreed when that is this probable, or its top share is known to within this much.
SURE, CLOSE = 0.9, 0.1

DIVISIONS = {"divided": "People divide", "open": "Too few votes to say", "agreed": "People agree"}
DIVIDED, OPEN, AGREED = range(3)


@dataclass(frozen=True)
class OpinionModel:
    """Which additions to the plain Dirichlet-multinomial are used."""

    is_mixture: bool = False
    uses_features: bool = False
    uses_leanings: bool = False

    def describe(self) -> str:
        """Returns a sentence that names the model and what it uses."""
        name = "a mixture of Dirichlet-multinomials" if self.is_mixture else "a Dirichlet-multinomial"
        uses = {"the items' features": self.uses_features, "the assessors' leanings": self.uses_leanings}
        extras = [words for words, is_used in uses.items() if is_used]
        used = f", with {' and '.join(extras)}, which help to predict held-out votes" if extras else ""
        return f"Estimated by {name} fitted to the votes{used}."


@dataclass(frozen=True, eq=False)
class Opinions:
    """`counts` are the votes that were used, and `concentration` is that of the plain Dirichlet-multinomial.

    Intervals come from a Dirichlet around `shares` that is worth that many votes more than the item's own. A
    mixture's would be too narrow, since a few votes an item cannot show how tight its components are.
    """

    items: Names
    classes: Names
    counts: Floats
    shares: Floats
    concentration: float
    model: OpinionModel
    notes: tuple[Note, ...]

    @cached_property
    def votes(self) -> Floats:
        """Returns each item's number of votes."""
        votes: Floats = self.counts.sum(axis=1)
        return votes

    @cached_property
    def entropy(self) -> Floats:
        """Returns the entropy of each item's shares, in bits."""
        entropy: Floats = entr(self.shares).sum(axis=1) / np.log(2)
        return entropy

    def interval(self, items: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """Returns the low and the high ends, each items × classes, of these items' shares' 95% credible intervals.

        An interval is widened if need be to hold the estimate.
        """
        shares = self.shares[items]
        beta = self._beta(items)
        return np.minimum(betaincinv(*beta, 0.025), shares), np.maximum(betaincinv(*beta, 0.975), shares)

    @cached_property
    def division(self) -> Ints:
        """Returns DIVIDED, OPEN or AGREED for each item. One vote or none cannot show that people divide."""
        top = self.shares.max(axis=1)
        (chosen, others) = self._beta(slice(None))
        chance = 1 - betainc(others, chosen, 1 - CONSENSUS).sum(axis=1)  # That no class would have the share CONSENSUS.
        is_close = 1.96 * np.sqrt(top * (1 - top) / (self.votes + self.concentration + 1)) <= CLOSE
        is_known = (is_close | (np.maximum(chance, 1 - chance) >= SURE)) & (self.votes > 1)
        return np.where(is_known, np.where(chance > 0.5, DIVIDED, AGREED), OPEN)

    def table(self) -> pd.DataFrame:
        """Returns a table with a row per item: `item`, `votes`, `entropy`, then `p_<class>` for each class."""
        votes = self.votes.astype(np.int64) if (self.votes % 1 == 0).all() else self.votes
        shares = {f"p_{name}": self.shares[:, position] for position, name in enumerate(self.classes)}
        return pd.DataFrame({"item": self.items, "votes": votes, "entropy": self.entropy} | shares)

    def division_counts(self) -> dict[str, int]:
        """Returns how many items people divide on, agree on, or have voted on too little, by the keys of DIVISIONS."""
        return dict(zip(DIVISIONS, np.bincount(self.division, minlength=len(DIVISIONS)).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the model and of each item's shares with their intervals, as the command prints it."""
        classes = [str(name) for name in self.classes]
        divisions = list(DIVISIONS)
        by_item = {}
        ends = np.stack([self.shares, *self.interval()], axis=2).tolist()
        rows = zip(self.items, self.table()["votes"], self.entropy, self.division, ends, strict=True)
        for item, votes, entropy, division, of_classes in rows:
            estimates = ({"value": value, "low": low, "high": high} for value, low, high in of_classes)
            shares = dict(zip(classes, estimates, strict=True))
            by_item[str(item)] = {"votes": votes, "entropy": entropy, "division": divisions[division], "shares": shares}
        return {
            "items": len(self.items),
            "classes": classes,
            "method": self.model.describe(),
            **asdict(self.model),
            "division": self.division_counts(),
            "opinions": by_item,
        }

    def _beta(self, items: Ints | slice) -> tuple[Floats, Floats]:
        """Returns the two parameters, each items × classes, of the beta distributions of these items' shares."""
        shares = self.shares[items]
        worth = self.votes[items, None] + self.concentration
        return np.maximum(shares * worth, 1e-12), np.maximum((1 - shares) * worth, 1e-12)


def opinions_table(estimates: Mapping[str, Opinions]) -> pd.DataFrame:
    """Returns one table of all questions' opinions, with a row for each item."""
    if len(estimates) == 1:
        return next(iter(estimates.values())).table()
    tables = [estimate.table().set_index("item").add_prefix(f"{name}_") for name, estimate in estimates.items()]
    return pd.concat(tables, axis=1).reset_index()
