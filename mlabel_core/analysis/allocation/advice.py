"""The advice on the next votes, which the page, the command and the library all give."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.allocation.assessors import Assessors
from mlabel_core.analysis.allocation.gain import ASSUMPTIONS, Beliefs, Forecast, spend
from mlabel_core.analysis.disagreement.groups.labels import fit
from mlabel_core.data.content import CARRIED_ID, CARRIED_PREFIX, revealing_columns, with_content
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.inference.folds import shuffled
from mlabel_core.inference.result import Result
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.wording import counted, listed, roughly

# The most that an item gets in one round, and the most that a round holds.
MOST_ON_AN_ITEM, MOST_BUDGET = 100, 10_000_000
# Votes for a quarter of the items make a small round.
SMALL_ROUND = 0.25
# With less than half a point to gain, the labelling is done.
LEAST_REACH = 0.005
SEPARATOR = " | "
COLUMNS = ["item", "votes", "suggested_assessors", "expected_gain"]


class Advice(Plotted):
    """Which votes to buy next, and what they should bring, from each question's fit by "auto".

    `decided`, of shape (questions, items), holds the reviewer's labels, which count as right whether or not the fit has
    seen them. The `unusable` items do not count at all.

    Attributes:
        table: a row for each item that should get votes, the worthiest first: `item`, its own columns, `votes`,
            `suggested_assessors`, `expected_gain` and `mlabel_id`.
        accuracy, expected_accuracy: the share of labels expected to be right, now and with these votes.
        withheld: the items' own columns that `table` leaves out, since they give an answer away.
    """

    def __init__(
        self,
        results: Mapping[str, Result],
        budget: int,
        max_votes: int | None = None,
        decided: Bools | None = None,
        unusable: Bools | None = None,
    ) -> None:
        fits = list(results.values())
        data = fits[0].data
        refuse_marks(data, "Choosing the next votes")
        self.budget = int(budget)
        self._max_votes = max_votes
        self._n_items = len(data.items)
        held = np.array([each.data.votes_per_item for each in fits])
        # A question that those who voted on an item all left empty does not apply to it.
        applies = ((held > 0) | ~held.any(axis=0)) & (True if unusable is None else ~unusable)
        is_open = applies & ~np.array([each.data.pinned for each in fits]) & (True if decided is None else ~decided)
        n_labels = max(int(applies.sum()), 1)
        most = min(max_votes or MOST_BUDGET, MOST_BUDGET)
        room = np.floor(most - held.max(axis=0)).clip(0, MOST_ON_AN_ITEM).astype(int) * is_open.any(axis=0)

        named = [each for each in fits if each.data.assessors is not None]
        assessors = Assessors(named) if named else None
        beliefs = Beliefs.of(fits, assessors, is_open)
        chosen = _choose(beliefs, assessors, shuffled(data), room, budget)
        items, votes = chosen.index.to_numpy(), chosen["votes"].to_numpy()

        errors = (1 - np.array([each.probabilities.max(axis=1) for each in fits])) * is_open
        self.accuracy = 1 - float(errors.sum()) / n_labels
        self.expected_accuracy = min(self.accuracy + len(fits) * float(beliefs[items].gain(votes).sum()) / n_labels, 1)
        self.forecast = Forecast(beliefs, room, self.accuracy, int(votes.sum()), applies.size / n_labels)

        has_sides = any(note.code == "perspectives" for each in fits for note in each.notes)
        if assessors:
            suggested = [[]] * len(items) if has_sides else list(assessors.suggest(items, votes))
            chosen["suggested_assessors"] = pd.Series(map(SEPARATOR.join, suggested), items, dtype="str")
            chosen["lacking_names"] = 0 if has_sides else votes - np.array([len(names) for names in suggested])
        table = chosen.assign(item=data.items[items]).filter(COLUMNS).reset_index(drop=True)
        table[CARRIED_ID] = CARRIED_PREFIX + table["item"].astype("str")
        self.withheld = tuple(revealing_columns([each.data for each in fits]))
        is_shown = ~data.content.columns.astype("str").isin(self.withheld)
        self.table = with_content(table, data.content.iloc[items, is_shown])

        chosen["so_far"] = held.max(axis=0)[items]
        is_full = bool((is_open.any(axis=0) & (room == 0)).any())
        self.notes = (*self._list_notes(chosen, has_sides, is_full), *_fit_notes(results))

    def __repr__(self) -> str:
        """Returns a short text with the sentence that sums up the advice."""
        return f"<Advice: {self.summary}>"

    @property
    def votes(self) -> "pd.Series[int]":
        """Returns a Series, by item id, of how many more votes each listed item should get."""
        return self.table.set_index("item")["votes"]

    @property
    def is_done(self) -> bool:
        """Returns whether more votes would raise the share of right labels by less than half a point. That is never so
        while the assessors' accuracy is only assumed.
        """
        return self.forecast.reach < LEAST_REACH and all(note.code != "assumed-accuracy" for note in self.notes)

    @property
    def summary(self) -> str:
        """Returns a sentence on what the advised votes should do to the share of right labels."""
        if self.table.empty:
            return f"No votes are listed. About {self.accuracy:.1%} of the labels are expected to be right."
        spent = f"{counted(self.votes.sum(), 'vote')} on {counted(len(self.table), 'item')}"
        before, after = f"{self.accuracy:.1%}", f"{self.expected_accuracy:.1%}"
        effect = f"raise the share of right labels from about {before} to {after}"
        if before == after:
            effect = f"leave the share of right labels at about {before}"
        return f"{spent} should {effect}."

    @property
    def outlook(self) -> str:
        """Returns a sentence on how many more votes are worth buying, and in what steps."""
        found, everything = self.forecast, roughly(self.forecast.votes[-1])
        if self.is_done:
            if self._max_votes:
                limit = counted(self._max_votes, "vote")
                return f"With at most {limit} on an item, you are done: less than half a point is left to gain."
            return f"You are probably done: even {everything} more votes should gain less than half a point."
        if found.reach < LEAST_REACH:
            return "More votes seem to gain little, but too few overlap to tell. Buy a small round, and ask again."
        enough = found.votes_for(0.8)
        in_rounds, at_once = (np.interp(enough, found.votes, curve) for curve in (found.in_rounds, found.at_once))
        return (
            f"About {roughly(enough)} votes would reach {in_rounds:.1%} in small rounds, against {at_once:.1%} in one "
            f"large round; {everything} would reach {found.in_rounds[-1]:.1%}. So buy at most "
            f"{small_round(self._n_items):,} at a time, add them as a batch, and ask again."
        )

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the advice as the command prints it, without the items' own columns."""
        advice = self.table.filter(COLUMNS).astype({"item": "str"})
        return {
            "budget": self.budget,
            "votes": int(self.votes.sum()),
            "items": advice.to_dict("records"),
            "accuracy": self.accuracy,
            "expected_accuracy": self.expected_accuracy,
            "done": self.is_done,
            "forecast": {name: curve.tolist() for name, curve in vars(self.forecast).items()},
            "assumptions": list(ASSUMPTIONS),
            "notes": [asdict(note) for note in self.notes],
        }

    def _list_notes(self, chosen: pd.DataFrame, has_sides: bool, is_full: bool) -> Iterator[Note]:
        """Yields `Note`s on what the list of advised votes leaves out, and on the kinds of items in it."""
        if has_sides:
            why = "since those who look most reliable may all be on one side"
            yield Note("nobody-suggested", f"The list suggests nobody, {why}. Ask each side alike.")
        if self.withheld:
            yield Note("withheld", f"The list leaves out {listed(self.withheld)}, which could sway the assessors.")
        if unspent := self.budget - chosen["votes"].sum():
            why = "are settled, or already have the most votes allowed" if is_full else "are settled"
            yield Note("budget-left", f"The list leaves {counted(unspent, 'vote')} unspent: the labels {why}.")
        if "lacking_names" in chosen and (new := chosen["lacking_names"].sum()):
            why = "every reliable person has already voted on the item"
            yield Note("new-assessors", f"For {counted(new, 'vote')}, find a new assessor: {why}.")
        if checks := (chosen["is_check"] & (chosen["so_far"] == 1)).sum():
            why = "mainly to learn who is reliable"
            yield Note("learning", f"The assessors overlap little, so the list has {counted(checks, 'item')} {why}.")
        if unvoted := (chosen["so_far"] == 0).sum():
            yield Note("unvoted", f"The list has {counted(unvoted, 'item')} with no vote yet.")


def small_round(n_items: int) -> int:
    """Returns how many votes to buy before asking for advice again: a quarter of the number of items, to two
    significant figures and at least 1.
    """
    return max(int(float(f"{SMALL_ROUND * n_items:.2g}")), 1)


def next_votes(
    data: Dataset | Mapping[str, Dataset], budget: int, max_votes: int | None = None, **settings: Any
) -> Advice:
    """Returns the Advice: the items on which more votes should put the most labels right, and who should vote.

    Args:
        data: what `read` returns, or `read_questions`, for votes that each answer all of an item's questions.
        budget: the most votes to ask for in all.
        max_votes: the most that one item may have, with those that it has already.
        settings: those of `fit`, whose method here is always "auto".
    """
    check_limits(budget, max_votes)
    questions = dict(data) if isinstance(data, Mapping) else {"": data}
    if not questions or not all(isinstance(each, Dataset) for each in questions.values()):
        raise InputError(f"next_votes needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    first = next(iter(questions.values()))
    refuse_marks(first, "Choosing the next votes")
    if not all(each.items.equals(first.items) for each in questions.values()):
        raise InputError("These questions are not about the same items. Pass one, or what read_questions() returns.")
    if settings.pop("method", "auto") != "auto":
        raise InputError('The next votes rest on the calibrated posteriors of "auto". Leave out the method.')
    voted = {name: each for name, each in questions.items() if len(each.votes)} or questions
    return Advice({name: fit(each, **settings) for name, each in voted.items()}, budget, max_votes)


def check_limits(budget: object, max_votes: object) -> None:
    """Raises an InputError unless the budget and the limit on an item's votes are whole numbers in range."""
    if not (isinstance(budget, Integral) and 0 <= int(budget) <= MOST_BUDGET):
        raise InputError(f"The budget is {budget!r}. Give a whole number of votes from 0 to {MOST_BUDGET:,}.")
    if not (max_votes is None or (isinstance(max_votes, Integral) and int(max_votes) >= 1)):
        raise InputError(f"The most votes on an item is {max_votes!r}. Give a whole number that is 1 or more.")


def _choose(beliefs: Beliefs, assessors: Assessors | None, order: Ints, room: Ints, budget: int) -> pd.DataFrame:
    """Returns a table of the items that should get votes, the worthiest first and indexed by their positions.

    It has `votes`, `expected_gain` and `is_check`, which marks an item that is listed mainly to check the assessors.
    Ties fall by the shuffled `order`, so that neither the rows' order nor the ids' picks the items.
    """
    order = order[room[order] > 0]
    learning: Floats = np.zeros(len(room))
    if assessors and len(order):
        order = order[np.argsort(-beliefs[order].knowledge_gradient(0, room[order]).round(9), kind="stable")]
        learning = assessors.learning(beliefs.error.mean(axis=0), order, budget)
    bought = spend(beliefs[order], budget, room[order], learning[order])
    places = bought.item[bought.earlier == 0]
    worth = bought.worth[bought.earlier == 0]
    items, votes = order[places], bought.per_item(len(order))[places]
    is_check = 2 * learning[items] > worth
    return pd.DataFrame({"votes": votes, "expected_gain": worth.round(6), "is_check": is_check}, items)


def _fit_notes(results: Mapping[str, Result]) -> Iterator[Note]:
    """Yields the `Note`s of all the questions' fits, and one more where the gold contradicts a fit's confidence."""
    seen = set()
    for name, result in results.items():
        about = f"On {listed([name])}: " if len(results) > 1 else ""
        score, scored = result.accuracy, (result.data.gold >= 0) & ~result.data.pinned
        if score and not score.low <= (expected := result.probabilities[scored].max(axis=1).mean()) <= score.high:
            yield Note(
                "forecast-off",
                f"{about}On the {counted(score.items, 'item')} with gold, {score.value:.1%} of the labels are right "
                f"where the fit expects {expected:.1%}, so the forecast is too "
                f"{'high' if expected > score.high else 'low'}.",
            )
        for note in result.notes:
            if note.code not in seen:
                seen.add(note.code)
                yield Note(note.code, about + note.message)
