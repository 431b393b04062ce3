"""The items, the most contested first: a table of them, and who voted for what on each."""

from itertools import pairwise

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.names import folded
from mlabel_core.data.tally import Tally, ratio
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import shortened, tallied, told_apart

ORDERS = {
    "contested": "Most contested",
    "uncertain": "Least certain label",
    "overturned": "Overturned majorities",
    "votes": "Most votes",
    "file": "As in the file",
}
NEED_A_FIT = ("uncertain", "overturned")

_GRID_ITEMS, _GRID_ASSESSORS = 30, 40


class ItemAgreement:
    """How contested each item is, with the search and the table that show the items' votes.

    Attributes:
        tied: the number of items on which two or more classes share the most votes.
        disputed: the number of items whose votes are not all the same.
        choices: the item × choice table of all the votes, in which each set of classes has a column of its own.
    """

    def __init__(self, scaled: ScaledVotes) -> None:
        """Counts the tied and the disputed items, and tallies any votes for sets of classes."""
        self.scaled = scaled
        self.data = scaled.data
        self.choices = scaled.tally
        self.tied = int(np.count_nonzero(scaled.tally.leaders.sum(axis=1) > 1))
        self.disputed = int(np.count_nonzero(scaled.tally.paired.pair_agreement < 1))
        if (votes := self.data.votes).class_sets:
            shape = len(self.data.items), self.data.membership.shape[0]
            self.choices = Tally.of(votes.item, votes.choice, votes.weight, shape)

    @cached_property
    def contested(self) -> Floats:
        """Returns an array of how contested each item is, from 0 for unanimous to 1.

        For unordered classes it is the chance that two of the item's votes, drawn with replacement, differ. For
        ordered ones it is their mean squared distance, as a share of the largest.
        """
        scaled = self.scaled
        tally = scaled.scale.cut(scaled.tally)
        if scaled.level == "nominal" and self.data.votes.class_sets:
            tally = Tally(self.data.sparse_counts())
        found = ratio(scaled.distance.within(tally), tally.size**2, otherwise=0)
        return (found if scaled.level == "nominal" else found / (found.max(initial=0) or 1)).round(12)

    def find(self, search: str = "", order: str = "contested", result: Result | None = None) -> Ints:
        """Returns an array of the positions of the items whose id, text or voted class matches `search`. `order` is a
        key of ORDERS, and by default the most contested come first.
        """
        keys: list[Floats] = [-self.data.votes_per_item, -self.contested]
        keep = self._matching(search.strip()) if search.strip() else np.ones(len(self.data.items), bool)
        if order == "votes":
            keys.reverse()
        elif order in NEED_A_FIT and result is not None:
            confidence = result.confidence.to_numpy()
            keys.append(confidence if order == "uncertain" else -confidence)
            keep &= result.overturned if order == "overturned" else True
        ranked = np.arange(len(keep)) if order == "file" else np.lexsort(keys)
        return ranked[keep[ranked]]

    def _matching(self, search: str) -> Bools:
        """Returns an array that gives for each item whether its id or columns hold `search`, or it has a vote for a
        class of that name.
        """
        columns = [column for _, column in self.data.content.select_dtypes(exclude="number").items()]
        named = np.array([str(name).casefold() == search.casefold() for name in self.data.classes], dtype=float)
        found = self.choices.total(self.data.membership @ named) > 0
        for column in [self.data.items.to_series(), *columns]:
            found |= column.astype("str").str.contains(search, case=False, regex=False).to_numpy(bool, na_value=False)
        return found

    def table(self, positions: Ints, result: Result | None = None, final: pd.DataFrame | None = None) -> pd.DataFrame:
        """Returns a table with a row for each of these items: its text, votes and, with a fit, label and probabilities.

        `final` is the table of final labels, in which the reviewer's decisions replace the fit's.
        """
        data = self.data
        table = pd.DataFrame({"Item": data.items[positions].astype("str"), **item_texts(data, positions)})
        table["Votes"] = spelled_votes(self.choices.rows(positions), self._choice_names, most=6)
        table["Contested"] = self.contested[positions]
        if result is not None:
            labels, marks = result.label_positions[positions], np.where(result.is_tied[positions], " (tied)", "")
            posterior, unusable = result.probabilities[positions, labels], np.zeros(len(positions), bool)
            if final is not None:
                rows = final.iloc[positions]
                labels, unusable = result.data.classes.get_indexer(pd.Index(rows["label"])), rows["unusable"].to_numpy()
                marks = np.where(rows["source"] == "reviewer", " (decided)", marks)
                posterior = rows["confidence"].to_numpy()
            names = [f"{name}{mark}" for name, mark in zip(result.data.classes[labels], marks, strict=True)]
            table["Label"] = np.where(unusable, "(unusable)", names)
            table["Prior"] = np.where(unusable, np.nan, result.history[-1].prior[positions, labels])
            table["Posterior"] = posterior
            if (scores := result.scores if final is None else final) is not None and "score" in scores:
                ends = scores[["score", "score_low", "score_high"]].to_numpy(float)[positions]
                table["Score"] = ["" if np.isnan(row[0]) else Coefficient(*row).spelled() for row in ends]
        if data.has_gold:
            table["Gold"] = ["" if gold == UNKNOWN else str(data.classes[gold]) for gold in data.gold[positions]]
        return table

    @cached_property
    def _choice_names(self) -> list[str]:
        """Returns a list with a short and distinct name for each class, and then for each voted set of classes."""
        return told_apart(map(self.data.choice_name, range(self.data.membership.shape[0])), 30)


class Grid:
    """Who voted for what on the first 30 of some `items`, among the 40 `assessors` who voted on most of them.

    Vote n is `choice[n]`, at (`row[n]`, `column[n]`). `hidden_assessors` counts those who did not fit.
    """

    def __init__(self, scaled: ScaledVotes, items: Ints) -> None:
        """Finds the row and the column of each vote on the items at these positions."""
        self.scaled = scaled
        self.items = items[:_GRID_ITEMS]
        votes = scaled.data.votes.where(np.isin(scaled.data.votes.item, self.items))
        assert votes.assessor is not None
        voters, volume = np.unique(votes.assessor, return_counts=True)
        self.assessors = voters[np.argsort(-volume, kind="stable")[:_GRID_ASSESSORS]]
        shown = np.isin(votes.assessor, self.assessors)
        self.row = pd.Index(self.items).get_indexer(pd.Index(votes.item[shown]))
        self.column = pd.Index(self.assessors).get_indexer(pd.Index(votes.assessor[shown]))
        self.choice = votes.choice[shown]
        self.hidden_assessors = len(voters) - len(self.assessors)


def spelled_votes(tally: Tally, names: list[str], most: int) -> list[str]:
    """Returns a list of each item's votes as text, such as "finch ×2, robin ×1", cut short after `most` classes."""
    counts = tally.counts
    rows = (zip(-counts.data[a:b], counts.indices[a:b], strict=True) for a, b in pairwise(counts.indptr))
    return [tallied([(names[choice], -n) for n, choice in sorted(row) if n], most=most) for row in rows]


def text_column(data: Dataset) -> str | None:
    """Returns the name of the items' column called "text", or else of the wordiest, or None if none has words."""

    def wordiest() -> str | None:
        """Returns the name "text" as a column spells it, or else that of the column with the most letters, or None."""
        sample = data.content.iloc[:: max(len(data.items) // 500, 1), :200]
        sample = sample.drop(columns=data.picture_columns, errors="ignore").astype("str")
        letters = {str(name): column.str.count(r"[^0-9.,\s+-]").fillna(0).mean() for name, column in sample.items()}
        named = next((name for name in letters if folded(name) == "text"), None)
        return named or max((name for name in letters if letters[name] >= 2), key=letters.__getitem__, default=None)

    return kept_with(data, "text column", wordiest)


def item_texts(data: Dataset, positions: Ints) -> dict[str, list[str]]:
    """Returns a dict whose key "Text" lists these items' texts, or an empty dict if the items have no words."""
    if (name := text_column(data)) is None:
        return {}
    column = data.content.iloc[positions, [*map(str, data.content.columns)].index(name)]
    return {"Text": [shortened(text, 1000) for text in column.astype("str").fillna("")]}
