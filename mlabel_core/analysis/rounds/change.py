"""Agreement round by round: how alpha changed, which confusions went away, and who agrees with themselves."""

from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.assessors.panel import VotePanel
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.chance import alpha_with_influence, krippendorff_alpha
from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import ROUND, Split, split_by
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.scales import scale_for
from mlabel_core.data.tally import Tally
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed

_MOST_PAIRS = 8


class Rounds:
    """One question's rounds, at the level of `latest`, which holds each assessor's latest vote on each item.

    Attributes:
        agreements: each round's coefficients, by the round's name.
        measured: the names of the rounds in which alpha is defined.
        change: the last measured round's alpha less the first's.
    """

    def __init__(self, latest: ScaledVotes) -> None:
        """Measures each round, and the change in alpha from the first to the last."""
        self.latest = latest
        self.agreements = split_by(latest, ROUND).parts
        self.measured = [name for name, each in self.agreements.items() if each.krippendorff_alpha.value is not None]
        self.change = Coefficient(reason="Alpha is defined in fewer than two rounds.")
        self._turnover = ""
        if len(self.measured) > 1:
            first, last = (latest.rounds[self.measured[end]] for end in (0, -1))
            self.change = _change_in_alpha(first, last)
            before, after = first.data.votes.assessor, last.data.votes.assessor
            if before is not None and after is not None and np.setxor1d(before, after).size:
                self._turnover = ", with a change of assessors"  # That can itself move alpha.
        self._spelled_change = self.change.spelled(interval="95% CI ") + self._turnover

    @cached_property
    def self_agreement(self) -> dict[str, Coefficient]:
        """Returns a dictionary from an assessor's name to the alpha between that assessor's own rounds, as a
        `Coefficient`, for each who voted on an item in two rounds.
        """
        data, found = self.latest.data, {}
        if data.assessors is None:
            return {}
        panels = [VotePanel.of(each.data) for each in self.latest.rounds.values()]
        votes = pd.concat(pd.DataFrame({"who": p.assessor, "item": p.item, "choice": p.choice}) for p in panels)
        scale = scale_for(data.classes, np.unique(votes["choice"]), self.latest.level, self.latest.order)
        repeated = votes[votes.duplicated(["who", "item"], keep=False)]
        for name, own in repeated.groupby(data.assessors[repeated["who"]]):
            item, items = pd.factorize(own["item"])
            tally = Tally.of(item, own["choice"].to_numpy(), None, (len(items), len(data.classes)))
            found[str(name)] = krippendorff_alpha(tally, scale)
        return found

    @cached_property
    def confusions(self) -> pd.DataFrame:
        """Returns a table with a row for each of the most confused pairs of classes and a column for each round,
        holding the share of items with votes for both classes.
        """
        if self.latest.is_continuous:
            return pd.DataFrame()
        names, shares = self.latest.data.classes, {}
        for name in self.measured:
            pairs, items = ClassAgreement(self.latest.rounds[name]).pairs, self.agreements[name].paired_items
            shares[name] = {listed(list(names[[pair.first, pair.second]])): pair.items / items for pair in pairs}
        table = pd.DataFrame(shares, dtype=float).fillna(0)
        return table.loc[table.max(axis=1).nlargest(_MOST_PAIRS).index]

    @property
    def headline(self) -> str:
        """Returns a sentence on whether alpha rose, fell or did not clearly change, with its first and last values."""
        if self.change.value is None:
            return "The rounds cannot be compared"
        first, last = (self.agreements[self.measured[end]].krippendorff_alpha.value for end in (0, -1))
        course = f"from {first:z.2f} to {last:z.2f} over the rounds{self._turnover}"
        if (self.change.low or 0) > 0 or (self.change.high or 0) < 0:
            return f"Alpha {'rose' if self.change.value > 0 else 'fell'} {course}"
        return f"Alpha went {course}, which could be chance"

    @property
    def detail(self) -> str:
        """Returns sentences that give the change in alpha with its interval, and which confusions went, remain or are
        new.
        """
        if self.change.value is None:
            return str(self.change.reason)
        first, last = self.measured[0], self.measured[-1]
        parts = [f"From round {listed([first])} to {listed([last])} it changed by {self._spelled_change}."]
        if len(table := self.confusions):
            was, still = table[first] > 0, table[last] > 0
            kinds = {"No longer confused": was & ~still, "Still confused": was & still, "Newly confused": ~was & still}
            parts += [f"{kind}: {'; '.join(table.index[rows][:3])}." for kind, rows in kinds.items() if rows.any()]
        return " ".join(parts)

    @property
    def methods_sentence(self) -> str:
        """Returns text for a paper's methods section, with each round's alpha and the change from the first to the
        last.
        """
        alphas = "; ".join(
            f'"{name}", {found.krippendorff_alpha.spelled(interval="95% CI ")} on {counted(found.paired_items, "item")}'
            for name, found in self.agreements.items()
        )
        change = "" if self.change.value is None else f" From first to last it changed by {self._spelled_change}."
        return f"These figures use each assessor's latest vote on an item. By round, alpha was: {alphas}.{change}"

    def table(self) -> pd.DataFrame:
        """Returns a table of text with a row for each round: its items, alpha and percent agreement."""
        return Split(ROUND, self.agreements).table("Round")

    def tables(self) -> dict[str, pd.DataFrame]:
        """Returns a dictionary from title to table, for the rounds, their confusions and each assessor's agreement with
        themselves. Empty tables are left out.
        """
        own = [(name, alpha.spelled()) for name, alpha in self.self_agreement.items()]
        confused = self.confusions.map("{:.0%}".format).add_prefix("Round ").rename_axis("Classes").reset_index()
        tables = {
            "Round by round": self.table(),
            "Items with votes for both classes": confused,
            "Each assessor's agreement with themselves": pd.DataFrame(own, columns=["Assessor", "Alpha"]),
        }
        return {title: table for title, table in tables.items() if len(table)}

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of the coefficients of the `rounds`, the `change` in alpha from first to last, and each
        assessor's `self_agreement` across rounds.
        """
        return {
            "rounds": {name: found.to_json() for name, found in self.agreements.items()},
            "change": self.change.to_json(),
            "self_agreement": {name: alpha.to_json() for name, alpha in self.self_agreement.items()},
        }


def _change_in_alpha(first: ScaledVotes, last: ScaledVotes) -> Coefficient:
    """Returns, as a Coefficient with its interval, the alpha of the `last` round less that of the `first`.

    The interval is built from those of the two alphas (Zou 2007). Items that recur make the two correlated.
    """
    (before, on_first), (after, on_last) = (alpha_with_influence(each.tally, each.scale) for each in (first, last))
    (a, a_low, a_high), (b, b_low, b_high) = np.array([(x.value, x.low, x.high) for x in (before, after)], float)
    if np.isnan(a_low + b_low):
        return Coefficient(b - a)
    x, y = (np.nan_to_num(influence - np.nanmean(influence)) for influence in (on_first, on_last))
    correlation = x @ y / max(np.sqrt((x @ x) * (y @ y)), 1e-300)
    # Shrunk by one unrelated item, since two small rounds can be alike item for item by chance.
    correlation *= 1 - 1 / max(int(np.isfinite(on_first + on_last).sum()), 1)
    reaches = (b - b_low, a_high - a), (b_high - b, a - a_low)
    down, up = (np.sqrt(p**2 + q**2 - 2 * correlation * p * q) for p, q in reaches)
    return Coefficient(float(b - a), float(b - a - down), float(b - a + up))
