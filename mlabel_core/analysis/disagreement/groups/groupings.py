"""The ways to divide assessors into groups: the user's own, and one for each fact that the files give about them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.splits import categories
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import find_name, folded, plain_number
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key

OWN, CAMPS = "your groups", "camps found in the votes"
UNGROUPED = "everyone else"
CAMP_NAMES = ("camp 1", "camp 2")
MOST_GROUPS, LEAST_REPORTED = 12, 3

_MOST_NUMBERS, _BANDS = 5, 3


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of the assessors. `group` holds each one's position in `names`, or UNKNOWN.

    `hidden` counts the groups that were too small to report.
    """

    column: str
    names: tuple[str, ...]
    group: Ints
    hidden: int = 0

    @classmethod
    def of(cls, column: str, values: "pd.Series[str]") -> "Grouping":
        """Returns the grouping that gives each assessor the group in `values`. Only the 12 largest groups are kept."""
        largest = values.value_counts().index[:MOST_GROUPS]
        names = sorted(largest, key=lambda name: (name == UNGROUPED, natural_key(name)))
        return cls(column, tuple(names), pd.Index(names, dtype="str").get_indexer(pd.Index(values)))

    @property
    def sizes(self) -> Ints:
        """Returns an array of each group's number of assessors."""
        return np.bincount(self.group[self.group != UNKNOWN], minlength=len(self.names))

    @property
    def is_from_votes(self) -> bool:
        """Returns whether the groups are camps, as found in the votes or as the user has adopted them."""
        return self.column in (CAMPS, OWN) and set(CAMP_NAMES) <= set(self.names)

    @property
    def left_out(self) -> str:
        """Returns a sentence that counts the groups hidden for privacy, or "" if none is."""
        groups = counted(self.hidden, "group")
        return f"This leaves out {groups} of fewer than {LEAST_REPORTED}, for privacy." if self.hidden else ""

    def of_at_least(self, members: int) -> "Grouping":
        """Returns the grouping without the groups that have fewer members than this."""
        stays = self.sizes >= members
        renumbered = np.append(np.where(stays, np.cumsum(stays) - 1, UNKNOWN), UNKNOWN)
        names = tuple(name for name, kept in zip(self.names, stays, strict=True) if kept)
        return replace(self, names=names, group=renumbered[self.group], hidden=self.hidden + int((~stays).sum()))


def groupings(data: Dataset) -> dict[str, Grouping]:
    """Returns a dict with every way to divide the assessors, by name: the user's own groups, then each fact that
    divides them.

    A fact that is the same for all, or like a name differs for most, divides nobody.
    """
    if data.assessors is None:
        return {}
    found = {}
    if data.assessors.isin(list(data.groups)).any():
        found[OWN] = Grouping.of(OWN, pd.Series([data.groups.get(name, UNGROUPED) for name in data.assessors]))
    for column, values in _facts(data).items():
        if 2 <= values.nunique() <= max(2, values.count() * 2 / 3):
            found.setdefault(column, Grouping.of(column, values))
    return found


def grouping_by(data: Dataset, column: str) -> Grouping:
    """Returns the grouping by the fact that the user names, and refuses one that is missing or divides nobody."""
    found = groupings(data)
    if (name := find_name(column, list(found))) is not None:
        return found[name]
    if data.assessors is None:
        raise InputError(f"{data.name} does not say who gave each vote, so there are no groups to compare.")
    if (name := find_name(column, list(facts := _facts(data)))) is not None:
        n = facts[name].nunique()
        cause = "names none of the assessors" if not n else "has one value" if n == 1 else "differs for nearly everyone"
        raise InputError(f"The column {listed([name])} {cause}, so it does not divide them into groups.")
    known = f"Choose from {listed(list(found), most=20)}." if found else "Give a table of them with --assessors FILE."
    raise InputError(f"There is no fact {listed([column])} about the assessors to compare by. {known}")


def _facts(data: Dataset) -> dict[str, "pd.Series[str]"]:
    """Returns a dict with each fact about the assessors as a group name for each assessor, by the fact's name."""
    if data.assessor_facts is None or data.assessors is None:
        return {}
    facts = data.assessor_facts.reindex(data.assessors).reset_index(drop=True)
    return {str(column): _as_groups(values) for column, values in facts.items()}


def _as_groups(values: "pd.Series[str]") -> "pd.Series[str]":
    """Returns a Series of each assessor's group. Spellings of one name are joined, and many numbers are banded."""
    text = values.astype("str").str.strip().replace("", None)
    if np.isfinite(pd.to_numeric(text, errors="coerce")).sum() == text.count():
        numbers = text.map(plain_number, na_action="ignore").fillna(text)
        return pd.Series(categories(numbers, _MOST_NUMBERS, _BANDS)).astype("str")
    return text.groupby(text.map(folded, na_action="ignore")).transform(lambda alike: alike.value_counts().index[0])
