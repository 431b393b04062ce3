"""Where a judge and the people differ: its confusions, its leanings, and the items on which it dissents."""

from dataclasses import asdict, astuple
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.disagreement.intervals import Estimate, bounded_mean, proportions
from mlabel_core.analysis.disagreement.items import item_texts
from mlabel_core.analysis.judging.votes import JudgedVotes
from mlabel_core.data.tally import largest
from mlabel_core.support.arrays import Ints

MOST_CLASSES = 20


class Mistakes:
    """How a judge that `said` these classes differs from the human labels, on two or more items that have both.

    Attributes:
        confusion: by the people's class and then the judge's, numbers of items that add up to `items`.
        labelled, said: how many of the items the people give each class, and how many the judge does.
        matches: how often the judge's answer is the same as a person's.
        sensitivity: for each class, how often the judge names it where a person does.
        specificity: for each class, how often the judge does not name it where a person does not.
        dissents: a row for each `item` whose human labels all name one class, its `label`, while the judge `said`
            another. Those with the most `people` come first.
        rating_leniency, mean_distance: at an ordered level, the judge's mean rating less the people's, and how far its
            rating is from theirs on an average item.
    """

    def __init__(self, votes: JudgedVotes, said: Ints, items: Ints) -> None:
        """Counts the confusions on these items, and finds the leanings and the dissents."""
        shares, n_classes = votes.human.shares(items), len(votes.data.classes)
        self.data = votes.data
        self.classes = votes.classes
        self.items = len(items)
        item = items[shares.row]
        judged = said[items][shares.row]
        self.confusion = sparse.csr_array((shares.data, (shares.col, judged)), shape=(n_classes, n_classes))
        self.labelled = self.confusion.sum(axis=1)
        self.said = self.confusion.sum(axis=0)
        same = self.confusion.diagonal()
        others = np.maximum(self.items - self.labelled, 0).round(9)
        self.matches = float(same.sum() / self.items)
        self.sensitivity = proportions(same, self.labelled)
        self.specificity = proportions(np.clip(others - self.said + same, 0, others), others)
        self._squared_gaps = self.said - 2 * same + np.bincount(shares.col, shares.data**2, n_classes)
        rows = pd.DataFrame({"item": item, "label": shares.col, "people": votes.human.per_item[item], "said": judged})
        against = rows[(shares.data == 1) & (shares.col != judged)]
        self.dissents = against.sort_values("people", ascending=False, kind="stable")

        self.rating_leniency: Estimate | None = None
        self.mean_distance = 0.0
        if (ratings := votes.ratings) is not None:
            rated, means = votes.human.mean_ratings(items[np.isfinite(ratings[said[items]])], ratings)
            gaps = ratings[said[rated]] - means
            if len(gaps) > 1 and (span := float(np.nanmax(ratings) - np.nanmin(ratings))):
                # As shares of the scale, the squares of huge or tiny ratings neither overflow nor vanish.
                shares_of_span = gaps / span
                found = bounded_mean(shares_of_span.mean(), shares_of_span.var() / len(gaps), len(gaps), (-1, 1))
                self.rating_leniency = Estimate(*(span * each for each in astuple(found)))
                self.mean_distance = np.abs(gaps).mean()

    def leniency(self, position: int) -> Estimate:
        """Returns an `Estimate`, a value with its interval, of how much more often the judge gives the class at this
        position than the people do, as a share of the items that both labelled.
        """
        gap = (self.said[position] - self.labelled[position]) / self.items
        variance = max(self._squared_gaps[position] / self.items - gap**2, 0)
        return bounded_mean(gap, variance / self.items, self.items, (-1, 1))

    @property
    def shown_classes(self) -> Ints:
        """Returns an array of the positions of the 20 classes most used on the items that both the judge and the people
        labelled, in the classes' usual order.
        """
        used = self.labelled + self.said
        return largest(np.array([at for at in self.classes.values() if used[at]], int), used, MOST_CLASSES)

    def classes_table(self) -> pd.DataFrame:
        """Returns a table of text with a row for each common class: its sensitivity, specificity and leniency."""
        rows = []
        for at in self.shown_classes:
            lean = self.leniency(at)
            points = f"{100 * lean.value:+z.0f} ({100 * lean.low:+z.0f} to {100 * lean.high:+z.0f})"
            rows.append(
                (str(self.data.classes[at]), self.sensitivity.spelled(at), self.specificity.spelled(at), points)
            )
        return pd.DataFrame(rows, columns=["Class", "Sensitivity", "Specificity", "Leniency"])

    def dissents_table(self, most: int) -> pd.DataFrame:
        """Returns a table with a row for each of the first `most` items on which the people agree and the judge not."""
        item, label, people, said = self.dissents.head(most).to_numpy().T
        names = self.data.classes.astype("str")
        columns = {"Item": self.data.items[item].astype("str"), "People say": names[label], "People": people}
        return pd.DataFrame({**columns, "Judge says": names[said], **item_texts(self.data, item)})

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of how the judge's answers differ from the people's, as the command prints it."""
        names = list(map(str, self.data.classes))
        cells = self.confusion.tocoo()
        confusion: dict[str, dict[str, float]] = {}
        for row, column, items in zip(cells.row, cells.col, cells.data.tolist(), strict=True) if self.classes else ():
            confusion.setdefault(names[row], {})[names[column]] = items
        return {
            "items": self.items,
            "matches": self.matches,
            "confusion": confusion,
            "sensitivity": self.sensitivity.to_json(self.classes),
            "specificity": self.specificity.to_json(self.classes),
            "leniency": {name: asdict(self.leniency(at)) for name, at in self.classes.items()},
            "rating_leniency": self.rating_leniency and asdict(self.rating_leniency),
            "dissents": list(map(str, self.data.items[self.dissents["item"]])) if self.classes else [],
        }
