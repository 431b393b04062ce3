"""What a fit returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.classifiers.held_out import FeatureCheck, check_features
from mlabel_core.inference.classifiers.new_items import as_learned
from mlabel_core.inference.diagnostics import degeneracy, unused_settings
from mlabel_core.inference.em import Iteration
from mlabel_core.inference.gold_only import visible_classes
from mlabel_core.inference.leaks import leak_notes
from mlabel_core.inference.methods import Choice
from mlabel_core.inference.scores import Rated
from mlabel_core.inference.scoring import top_classes
from mlabel_core.inference.settings import LEARN_ASSESSORS, LEARN_FEATURES, Settings
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted, notebook
from mlabel_core.support.memo import cached_property


@dataclass(frozen=True, eq=False, repr=False)
class Result(Plotted):
    """Labels and posteriors, with how they came about. The pandas attributes are indexed by the user's own ids.

    Attributes:
        history: the iterations that fitted the memory budget, always with the first and the last.
        objective, changes: a number for every M-step.
        stopped: whether the user cut the fit short.
        probabilities: shape (items, classes), the last posterior, averaged and calibrated if the method does that.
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
    _choice: Choice
    _seen: Dataset
    _rated: Rated | None = None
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
    def chosen(self) -> str:
        """Returns the method as run. It stays "auto" for the ratings model."""
        return self._choice.method

    @property
    def reason(self) -> str:
        """Returns a plain sentence that says what was run and why."""
        return self._choice.reason

    @property
    def C(self) -> float | None:
        return self._choice.C

    @property
    def uses_features(self) -> bool:
        return self._choice.uses_features

    @property
    def uses_assessors(self) -> bool:
        return self.chosen in (*LEARN_ASSESSORS, "auto")

    @property
    def iterations(self) -> int:
        return self.history[-1].number

    @property
    def converged(self) -> bool:
        return self.history[-1].converged and not self.stopped

    @property
    def feature_check(self) -> FeatureCheck | None:
        """Returns whether the features predict held-out votes.

        It is worked out on first use, unless the fit needed it.
        """
        if self._choice.check:
            return self._choice.check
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
            *self._choice.notes,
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
        return pd.Series(self.data.classes[self.label_positions], index=self.data.items, name="label")

    @property
    def confidence(self) -> "pd.Series[float]":
        return pd.Series(self.probabilities.max(axis=1), index=self.data.items, name="confidence")

    @property
    def tied(self) -> "pd.Series[bool]":
        return pd.Series(self.is_tied, index=self.data.items, name="tied")

    @property
    def posteriors(self) -> pd.DataFrame:
        return pd.DataFrame(self.probabilities, index=self.data.items, columns=self.data.classes)

    @property
    def priors(self) -> pd.DataFrame:
        return pd.DataFrame(self.history[-1].prior, index=self.data.items, columns=self.data.classes)

    @property
    def scores(self) -> pd.DataFrame | None:
        """Returns each item's `score` on a scale, with its 95% interval `score_low` to `score_high`."""
        return self._rated.scores.copy() if self._rated else None

    @property
    def raters(self) -> pd.DataFrame | None:
        """Returns each assessor's `leniency`, `noise` (a standard deviation) and `guessing`, from `auto` on a scale."""
        return self._rated.raters if self._rated else None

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
        scores = (
            {} if self.scores is None else {name: column.to_numpy(copy=True) for name, column in self.scores.items()}
        )
        posteriors = {f"p_{name}": column for name, column in zip(self.data.classes, probabilities.T, strict=True)}
        return pd.DataFrame(columns | scores | posteriors, copy=False)

    def predict(self, features: Any) -> pd.DataFrame:
        """Returns the learned classifier's p(y|x) for a DataFrame or array of other items' features."""
        features = as_learned(features, self.data.features)
        predicted = self.history[-1].predict(features)
        if self.calibration:
            predicted = self.calibration(predicted, np.zeros(len(features)))
        return pd.DataFrame(predicted, index=features.index, columns=self.data.classes)
