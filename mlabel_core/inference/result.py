"""What a fit returns: its labels and posteriors, the reasons for each posterior, and its warnings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.calibration import Calibration
from mlabel_core.inference.classifiers.features import as_learned
from mlabel_core.inference.classifiers.held_out import FeatureCheck, check_features
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.leaks import as_seen, leak_notes, padded, visible_classes
from mlabel_core.inference.scoring import Score, accuracy, top_classes
from mlabel_core.inference.settings import HAVE_NO_E_STEP, LEARN_ASSESSORS, LEARN_FEATURES, Settings
from mlabel_core.inference.votes.priors import crowd_of
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted, notebook
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.support.memo import cached_property

# How far, as a share of the items, the labels may stray from what the votes explain, and the fewest items that count.
MOST_GROWTH, MOST_UNEXPLAINED, LEAST_ITEMS = 0.2, 0.1, 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Plotted):
    """Labels and posteriors, with how they came about. The pandas attributes are indexed by the user's own ids.

    Attributes:
        chosen: the named method that is nearest to what ran. It is "auto" for the ratings model.
        reason: plain sentences that say what ran and why.
        C: the classifier's C, or None if no classifier with one was used.
        history: the iterations that fitted the memory budget, always with the first and the last.
        objective, changes: a number for every M-step.
        stopped: whether the user cut the fit short.
        probabilities: shape (items, classes), the last posterior, averaged and calibrated if the method does that.
        scores: on a scale, each item's `score` with its 95% interval, `score_low` to `score_high`.
        raters: from `auto` on a scale, each assessor's `leniency`, `noise` (a standard deviation) and `guessing`.
        more_notes: returns warnings from analyses of the data, for `notes` to include.
    """

    data: Dataset
    settings: Settings
    chosen: str
    reason: str
    C: float | None
    uses_features: bool
    history: tuple[Iteration, ...]
    objective: list[float]
    changes: list[float]
    stopped: bool
    calibration: Calibration | None
    probabilities: Floats
    scores: pd.DataFrame | None
    raters: pd.DataFrame | None
    more_notes: Callable[[], tuple[Note, ...]] = tuple
    _method_notes: tuple[Note, ...]
    _check: FeatureCheck | None

    def __repr__(self) -> str:
        """Returns a short text that names the method and the data, and says how the loop ended."""
        state = "converged" if self.converged else "not converged"
        return f"<Result of {self.chosen} on {self.data.name}: {state} at iteration {self.iterations}>"

    def play(self) -> object:
        """Returns an object that a notebook shows as the dashboard's player, an animation of the fit's iterations. It
        needs no server or network.
        """
        return notebook().player_of(self)

    @property
    def method(self) -> str:
        """Returns the name of the method that was asked for."""
        return self.settings.method

    @property
    def uses_assessors(self) -> bool:
        """Returns whether the method learned how the assessors err."""
        return self.chosen in (*LEARN_ASSESSORS, "auto")

    @property
    def iterations(self) -> int:
        """Returns the number of iterations that ran."""
        return self.history[-1].number

    @property
    def converged(self) -> bool:
        """Returns whether the loop ended because the posteriors had settled."""
        return self.history[-1].converged and not self.stopped

    @property
    def feature_check(self) -> FeatureCheck | None:
        """Returns a `FeatureCheck`, which says how well the features predict held-out votes, or None if there are no
        features.

        It is worked out on first use, unless the fit needed it.
        """
        seen = as_seen(self.data)
        return self._check or (check_features(seen, self.settings.classifier) if seen.has_features else None)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of `Note`s that warn about the fit, the gravest first. Those about reading the files are in
        `data.notes`.
        """
        posterior = self.history[-1].posterior[:, visible_classes(self.data)]
        notes = [
            # On a scale, a step between the votes is a sound label.
            *(() if self.chosen == "auto" else degeneracy(as_seen(self.data), posterior)),
            *self.more_notes(),
            *(leak_notes(self.data) if self.method in ("auto", *LEARN_FEATURES) else ()),
            *self._method_notes,
            *(Note("unused-setting", message) for message in self.settings.unused()),
            *(self.calibration.notes if self.calibration else ()),
        ]
        if self.stopped:
            notes.append(Note("stopped", f"The fit was stopped at iteration {self.iterations}, before it converged."))
        elif not self.converged:
            moved = f"A posterior still moved by {self.changes[-1]:.2g} at iteration {self.iterations}."
            notes.append(Note("not-converged", f"{moved} Allow more iterations, or a larger tolerance."))
        return tuple(notes)

    @cached_property
    def label_positions(self) -> Ints:
        """Returns an array of the position of each item's label among the classes. A tie takes its first class."""
        return np.asarray(top_classes(self.probabilities).argmax(axis=1))

    @cached_property
    def is_tied(self) -> Bools:
        """Returns a mask of the items whose top probability is shared by several classes."""
        return np.asarray(top_classes(self.probabilities).sum(axis=1) > 1)

    @cached_property
    def overturned(self) -> Bools:
        """Returns a mask of the items whose label is none of the most voted classes."""
        most_voted = self.data.counts == self.data.counts.max(axis=1, keepdims=True)
        return np.asarray(~np.any(most_voted & top_classes(self.probabilities), axis=1))

    @cached_property
    def accuracy(self) -> Score | None:
        """Returns a `Score`, which holds the share of labels that match the gold with its 95% interval. Items whose
        answer the fit was told do not count, and it is None if no other item has gold.
        """
        return accuracy(self.probabilities, self.data)

    @property
    def labels(self) -> "pd.Series[Any]":
        """Returns a Series of each item's most probable class."""
        return pd.Series(self.data.classes[self.label_positions], index=self.data.items, name="label")

    @property
    def confidence(self) -> "pd.Series[float]":
        """Returns a Series of the probability of each item's label."""
        return pd.Series(self.probabilities.max(axis=1), index=self.data.items, name="confidence")

    @property
    def tied(self) -> "pd.Series[bool]":
        """Returns a Series that says for each item whether several classes share its top probability."""
        return pd.Series(self.is_tied, index=self.data.items, name="tied")

    @property
    def posteriors(self) -> pd.DataFrame:
        """Returns a table of the final probabilities, with a row for each item and a column for each class."""
        return pd.DataFrame(self.probabilities, index=self.data.items, columns=self.data.classes)

    @property
    def priors(self) -> pd.DataFrame:
        """Returns a table of the last iteration's prior π, with a row for each item and a column for each class."""
        return pd.DataFrame(self.history[-1].prior, index=self.data.items, columns=self.data.classes)

    def to_frame(self) -> pd.DataFrame:
        """Returns a table with a row per item: `item`, `label`, `confidence`, `tied`, any scores, and `p_<class>`."""
        probabilities = np.array(self.probabilities, dtype=float, order="F")
        # Tied classes differ only by rounding, so they share their mean.
        tied = probabilities[self.is_tied]
        is_top = top_classes(tied)
        probabilities[self.is_tied] = np.where(is_top, tied.mean(axis=1, where=is_top, keepdims=True), tied)
        columns = {
            "item": self.data.items,
            "label": self.data.classes.take(self.label_positions),
            "confidence": probabilities[np.arange(len(probabilities)), self.label_positions],
            "tied": self.is_tied.copy(),
        }
        scores = None if self.scores is None else self.scores.reset_index(drop=True)
        posteriors = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in self.data.classes], copy=False)
        return pd.concat([pd.DataFrame(columns), scores, posteriors], axis=1)

    def predict(self, features: Any) -> pd.DataFrame:
        """Returns a table of the classifier's p(y|x), new items × classes, from a DataFrame or array of features."""
        features = as_learned(features, self.data.features)
        predicted = self.history[-1].predict(features)
        if self.calibration:
            predicted = self.calibration(predicted, np.zeros(len(features)))
        return pd.DataFrame(predicted, index=features.index, columns=self.data.classes)


def degeneracy(data: Dataset, probabilities: Floats) -> Iterator[Note]:
    """Yields a `Note` if one class has far more of the labels than of the votes, and one if too many labels are classes
    that nobody chose. Both arguments have the same classes.
    """
    judged = (data.votes_per_item > 0) & ~data.pinned
    if (n_items := int(judged.sum())) < LEAST_ITEMS:
        return
    remedy = "Do not rely on these labels before comparing them with majority vote, or with some known answers."
    counts, is_label = data.counts, top_classes(probabilities)
    # Each class's share of the labels, of the majority's labels and of the votes, with all items weighing the same.
    tables: tuple[Any, ...] = is_label, top_classes(counts), counts
    labels, majority, votes = (judged / np.maximum(each.sum(axis=1), 1e-300) @ each / n_items for each in tables)
    growth = labels - np.maximum(majority, votes)
    grown = int(growth.argmax())
    if growth[grown] > max(MOST_GROWTH, LEAST_ITEMS / n_items):
        yield Note(
            "one-class-grew",
            f'The class "{data.classes[grown]}" has {votes[grown]:.0%} of the votes but {labels[grown]:.0%} of the '
            f"labels, so the fit may have collapsed. {remedy}",
        )
    unvoted = (is_label * counts).sum(axis=1)[judged] == 0
    if unvoted.sum() > max(MOST_UNEXPLAINED * n_items, LEAST_ITEMS):
        all_wrong = ((1 - crowd_of(data).accuracy) ** data.votes_per_item[judged]).mean()
        if unvoted.mean() > all_wrong + MOST_UNEXPLAINED:
            message = f"On {unvoted.mean():.0%} of the items the label is a class that nobody chose. {remedy}"
            yield Note("unvoted-labels", message)


class Ledger(NamedTuple):
    """`favoured` and `rival` are class positions. The lines add up to the log odds of the one against the other."""

    favoured: int
    rival: int
    lines: tuple[LedgerLine, ...]


def ledger(result: Result, item: int, *, iteration: Iteration | None = None) -> Ledger:
    """Returns a `Ledger`, which holds one item's label, a rival class, and lines that say what the features and each
    vote add to the log odds between the two.

    The label is set against the most voted class, if that was overturned, or else against the runner-up. The log odds
    are those at one iteration or, by default, after calibration.
    """
    data = result.data
    state = iteration or result.history[-1]
    favoured = int(result.label_positions[item])
    strength = np.array((data.counts if result.overturned[item] else result.history[-1].posterior)[item])
    strength[result.history[-1].prediction[item] == 0] = strength[favoured] = -1
    rival = int(strength.argmax())

    def log_odds(weights: Floats) -> float:
        """Returns the logarithm of the favoured class's weight over the rival's, or 0 if the two are equal."""
        with np.errstate(divide="ignore"):
            for_label, against = np.log(weights[[favoured, rival]])
        return 0.0 if for_label == against else float(for_label - against)

    if data.pinned[item]:
        return Ledger(favoured, rival, (LedgerLine("Trusted answer", log_odds(state.posterior[item])),))
    lines = []
    source = "Features" if result.uses_features else "Class shares"
    if result.chosen not in HAVE_NO_E_STEP:
        lines.append(LedgerLine(source, log_odds(state.prediction[item])))
    if state._of_votes is None or data.is_candidates:
        lines.append(LedgerLine("Votes", log_odds(state.prior[item])))
    else:
        votes = np.flatnonzero(data.votes.item == item)
        for vote, log_weights in zip(votes, padded(state._of_votes(votes), visible_classes(data)), strict=True):
            lines.append(LedgerLine(_vote_name(data, int(vote)), float(log_weights[favoured] - log_weights[rival])))
    if iteration is None and result.calibration and np.isfinite(total := sum(line.log_odds for line in lines)):
        lines.append(LedgerLine("Calibration", log_odds(result.probabilities[item]) - total))
    return Ledger(favoured, rival, tuple(lines))


def _vote_name(data: Dataset, vote: int) -> str:
    """Returns the text that names one vote, such as "Ann: cat", or "3 × cat" if no assessor is named."""
    said = data.choice_name(int(data.votes.choice[vote]))
    if data.assessors is None or data.votes.assessor is None:
        return f"{data.votes.weight[vote]:g} × {said}"
    return f"{data.assessors[data.votes.assessor[vote]]}: {said}"
