"""What `auto` and the prior from agreement believe before they see any vote. docs/method.md gives the reasons."""

from typing import NamedTuple


class Prior(NamedTuple):
    """A value that is assumed, and the number of observations that the assumption counts for."""

    mean: float
    weight: float


# The share of items whose class an assessor recognises, guessing the rest, with its weight in pairs of votes.
COMPETENCE = Prior(0.6, 50.0)
LEAST_COMPETENCE = 0.2
# The Dirichlet concentration of an item's own chances of each vote around the crowd's.
ITEM_CONCENTRATION = 15.0
# The share of items whose votes, however many agree, say nothing about their class.
MISLEADING_SHARE = 0.08
