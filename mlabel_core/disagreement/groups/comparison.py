"""Agreement within and between the groups in which the user has put assessors."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mlabel_core.dataset import Dataset
from mlabel_core.disagreement.coefficients import chance as coefficients
from mlabel_core.disagreement.coefficients.estimate import Coefficient
from mlabel_core.disagreement.coefficients.overall import Gauge
from mlabel_core.disagreement.tally import Tally
from mlabel_core.wording import natural_key

UNGROUPED = "everyone else"
MOST_GROUPS = 12
GROUPS_EXPLAINED = (
    "Brackets hold 95% intervals. Beyond chance is nominal alpha within a group, and Cohen's kappa between two. "
    "A figure is undefined where no item has two such votes, or all name one class."
)


@dataclass(frozen=True)
class GroupAgreement:
    """Within one group if `first` and `second` are the same. Cohen's kappa takes each group as one assessor."""

    first: str
    second: str
    items: int
    percent: Coefficient
    beyond_chance: Coefficient

    @property
    def title(self) -> str:
        return f"Within {self.first}" if self.first == self.second else f"Between {self.first} and {self.second}"


def group_agreement(data: Dataset) -> list[GroupAgreement]:
    """Among the groups with the most votes. Every figure treats the classes as unordered, so that they compare."""
    votes = data.single_votes
    if data.assessors is None or votes.assessor is None or not data.assessors.isin(list(data.groups)).any():
        return []
    codes, names = pd.factorize(pd.Index([data.groups.get(name, UNGROUPED) for name in data.assessors]))
    group = codes[votes.assessor]
    largest = np.argsort(-np.bincount(group, minlength=len(names)), kind="stable")[:MOST_GROUPS]
    tallies = {
        str(names[code]): Tally.of_votes(votes.where(group == code), data)
        for code in sorted(largest, key=lambda code: (names[code] == UNGROUPED, natural_key(names[code])))
    }
    scale = Gauge(data).scale
    within = [
        GroupAgreement(
            name,
            name,
            len(tally.paired.size),
            coefficients.percent_agreement(tally),
            coefficients.krippendorff_alpha(tally, scale),
        )
        for name, tally in tallies.items()
    ]
    between = [
        GroupAgreement(
            first,
            second,
            int(np.count_nonzero(one.size * other.size)),
            coefficients.cross_agreement(one, other),
            coefficients.cohen_kappa(one, other),
        )
        for (first, one), (second, other) in combinations(tallies.items(), 2)
    ]
    return within + between


def groups_table(groups: list[GroupAgreement]) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (found.title, found.items, found.percent.spelled(percent=True), found.beyond_chance.spelled())
            for found in groups
        ],
        columns=["Compared", "Items", "Percent agreement", "Beyond chance"],
    )
