"""What a fit returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.classifiers.features import as_learned
from mlabel_core.inference.classifiers.held_out import FeatureCheck, check_features
from mlabel_core.inference.diagnostics import degeneracy, unused_settings
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.gold_only import visible_classes
from mlabel_core.inference.leaks import leak_notes
from mlabel_core.inference.methods import Choice
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import LEARN_ASSESSORS, LEARN_FEATURES, Settings
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted, notebook
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Plotted, Choice):
    """Labels and posteriors, with how they came about. The pandas attributes are indexed by the user's own ids.

    Attributes:
        history: the iterations that fitted the memory budget, always with the first and the last.
        objective, changes: a number for every M-step.
        stopped: whether the user cut the fit short.
        probabilities: shape (items, classes), the last posterior, averaged and calibrated if the method does that.
        scores: on a scale, each item's `score` with its 95% interval, `score_low` to `score_high`.
        raters: from `auto` on a scale, each assessor's `leniency`, `noise` (a standard deviation) and `guessing`.
        more_notes: returns warnings from analyses of the data, for `notes` to include.
        _seen: the data as the fit saw it, without the classes that only the gold names or the features that leak.
    """

    data: Dataset
    settings: Settings
    history: tuple[Iteration, ...]
    objective: list[float]
    changes: list[float]
    stopped: bool
    calibration: Calibration | None
    probabilities: Floats
    _seen: Dataset
    scores: pd.DataFrame | None
    raters: pd.DataFrame | None
    more_notes: Callable[[], tuple[Note, ...]] = tuple

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"<Result of {self.chosen} on {self.data.name}: {state} at iteration {self.iterations}>"

    def play(self) -> object:
        """Returns the dashboard's player, which a notebook shows without a server or a network."""
        return notebook().player_of(self)

    @property
    def method(self) -> str:
        """Returns the method as asked for."""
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
        """Returns whether the features predict held-out votes.

        It is worked out on first use, unless the fit needed it.
        """
        if self.scale_check:
            return self.scale_check
        curved = self.settings.classifier == "kernel"
        return check_features(self._seen, curved=curved) if self._seen.has_features else None

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Returns the warnings about the fit, the gravest first. Those about the reading are in `data.notes`."""
        posterior = self.history[-1].posterior[:, visible_classes(self.data)]
        notes = (
            # On a scale, a step between the votes is a sound label.
            *(() if self.chosen == "auto" else degeneracy(self._seen, posterior)),
            *self.more_notes(),
            *(leak_notes(self.data) if self.method in ("auto", *LEARN_FEATURES) else ()),
            *self.method_notes,
            *unused_settings(self.settings),
            *(self.calibration.notes if self.calibration else ()),
        )
        if self.converged:
            return notes
        if self.stopped:
            ending = Note("stopped", f"The fit was stopped at iteration {self.iterations}, before it converged.")
        else:
            ending = Note(
                "not-converged",
                f"A posterior still moved by {self.changes[-1]:.2g} at iteration {self.iterations}. "
                "Allow more iterations, or a larger tolerance.",
            )
        return (*notes, ending)

    @cached_property
    def label_positions(self) -> Ints:
        """Returns the position of each item's label among the classes. A tie takes its first class."""
        positions: Ints = top_classes(self.probabilities).argmax(axis=1)
        return positions

    @cached_property
    def is_tied(self) -> Bools:
        """Returns a mask of the items whose top probability is shared by several classes."""
        tied: Bools = top_classes(self.probabilities).sum(axis=1) > 1
        return tied

    @cached_property
    def overturned(self) -> Bools:
        """Returns a mask of the items whose label is none of the most voted classes."""
        counts = self.data.counts
        most_voted = counts == counts.max(axis=1, keepdims=True)
        overturned: Bools = ~np.any(most_voted & top_classes(self.probabilities), axis=1)
        return overturned

    @property
    def labels(self) -> "pd.Series[Any]":
        """Returns each item's most probable class."""
        return pd.Series(self.data.classes[self.label_positions], index=self.data.items, name="label")

    @property
    def confidence(self) -> "pd.Series[float]":
        """Returns the probability of each item's label."""
        return pd.Series(self.probabilities.max(axis=1), index=self.data.items, name="confidence")

    @property
    def tied(self) -> "pd.Series[bool]":
        """Returns for each item whether several classes share its top probability."""
        return pd.Series(self.is_tied, index=self.data.items, name="tied")

    @property
    def posteriors(self) -> pd.DataFrame:
        """Returns the final probabilities, with a row for each item and a column for each class."""
        return pd.DataFrame(self.probabilities, index=self.data.items, columns=self.data.classes)

    @property
    def priors(self) -> pd.DataFrame:
        """Returns the last iteration's prior π, with a row for each item and a column for each class."""
        return pd.DataFrame(self.history[-1].prior, index=self.data.items, columns=self.data.classes)

    def to_frame(self) -> pd.DataFrame:
        """Returns a row per item: `item`, `label`, `confidence`, `tied`, any scores, and `p_<class>` for each class."""
        probabilities = np.array(self.probabilities, dtype=float, order="F")
        # Tied classes differ only by rounding, so they share their mean.
        is_top = top_classes(tied := probabilities[self.is_tied])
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
        """Returns the learned classifier's p(y|x) for a DataFrame or array of other items' features."""
        features = as_learned(features, self.data.features)
        predicted = self.history[-1].predict(features)
        if self.calibration:
            predicted = self.calibration(predicted, np.zeros(len(features)))
        return pd.DataFrame(predicted, index=features.index, columns=self.data.classes)
