"""Estimated shares of opinion, and how sure they are. Arrays have shape (items, classes) or (items,)."""

from dataclasses import dataclass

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
    is_mixture: bool = False
    uses_features: bool = False
    uses_leanings: bool = False

    def describe(self) -> str:
        """Returns a sentence that names the model and what it uses."""
        name = "a mixture of Dirichlet-multinomials" if self.is_mixture else "a Dirichlet-multinomial"
        extras = (["the items' features"] if self.uses_features else []) + (
            ["the assessors' leanings"] if self.uses_leanings else []
        )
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
    notes: tuple[Note, ...] = ()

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
        """Returns the ends of each share's 95% credible interval, widened if need be to hold the estimate."""
        shares = self.shares[items]
        chosen, others = _beta(shares, self.votes[items, None] + self.concentration)
        low, high = betaincinv(chosen, others, 0.025), betaincinv(chosen, others, 0.975)
        return np.minimum(low, shares), np.maximum(high, shares)

    @cached_property
    def chance_divided(self) -> Floats:
        """Returns, for each item, the probability that no class would have the share CONSENSUS."""
        chosen, others = _beta(self.shares, self.votes[:, None] + self.concentration)
        chance: Floats = np.clip(1 - betainc(others, chosen, 1 - CONSENSUS).sum(axis=1), 0, 1)
        return chance

    @cached_property
    def division(self) -> Ints:
        """Returns each item's position in DIVISIONS. One vote or none cannot show that people divide."""
        top, chance = self.shares.max(axis=1), self.chance_divided
        is_close = 1.96 * np.sqrt(top * (1 - top) / (self.votes + self.concentration + 1)) <= CLOSE
        is_known = (is_close | (np.maximum(chance, 1 - chance) >= SURE)) & (self.votes > 1)
        return np.where(is_known, np.where(chance > 0.5, DIVIDED, AGREED), OPEN)

    def table(self) -> pd.DataFrame:
        """Returns a row per item: `item`, `votes`, `entropy`, then `p_<class>` for each class."""
        votes = self.votes.astype(np.int64) if (self.votes % 1 == 0).all() else self.votes
        shares = {f"p_{name}": self.shares[:, position] for position, name in enumerate(self.classes)}
        return pd.DataFrame({"item": self.items, "votes": votes, "entropy": self.entropy} | shares)


def _beta(shares: Floats, worth: Floats) -> tuple[Floats, Floats]:
    """Returns the two parameters of each share's beta distribution."""
    return np.maximum(shares * worth, 1e-12), np.maximum((1 - shares) * worth, 1e-12)
