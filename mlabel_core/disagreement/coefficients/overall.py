"""All the agreement coefficients of a dataset, and what each means."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.arrays import Ints
from mlabel_core.dataset import Dataset, Note
from mlabel_core.disagreement.coefficients import chance as coefficients
from mlabel_core.disagreement.coefficients.chance import Coefficient
from mlabel_core.disagreement.scales import scale_for
from mlabel_core.disagreement.tally import Tally
from mlabel_core.errors import InputError
from mlabel_core.memo import cached_property
from mlabel_core.wording import counted, listed

FEW_ITEMS = 50

TITLES = {
    "krippendorff_alpha": "Krippendorff's alpha",
    "percent_agreement": "Percent agreement",
    "fleiss_kappa": "Fleiss's kappa",
    "gwet_ac1": "Gwet's AC1",
    "cohen_kappa": "Cohen's kappa",
}
MEANINGS = {
    "krippendorff_alpha": "Agreement beyond chance: 1 is perfect and 0 is no better than guessing.",
    "percent_agreement": "How often two votes on the same item match, lucky matches included.",
    "fleiss_kappa": "Agreement beyond chance like alpha, with every item weighing the same.",
    "gwet_ac1": "Agreement beyond chance that stays high when one class dominates.",
    "cohen_kappa": "Agreement beyond chance given each one's own habits, on the items that both voted on.",
}


@dataclass(frozen=True)
class Reading:
    """A coefficient in words, as the page, the terminal and the report show it."""

    key: str
    title: str
    value: str
    interval: str
    meaning: str


@dataclass(frozen=True, repr=False)
class Agreement:
    """The coefficients, each with `value`, `low`, `high`, `error` and `reason`.

    `level` applies to alpha alone. `cohen_kappa` is None unless there are exactly two assessors. `paired_items` counts
    the items with two or more single-class votes, on which the coefficients rest.
    """

    krippendorff_alpha: Coefficient
    percent_agreement: Coefficient
    fleiss_kappa: Coefficient
    gwet_ac1: Coefficient
    cohen_kappa: Coefficient | None
    level: str
    paired_items: int
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        return "\n".join(f"{line.title:<32}{line.value:>9}  {line.interval or line.meaning}" for line in self.readings)

    @property
    def coefficients(self) -> dict[str, Coefficient]:
        return {key: found for key in TITLES if (found := getattr(self, key)) is not None}

    @property
    def readings(self) -> list[Reading]:
        return [self.reading(key) for key in self.coefficients]

    def reading(self, key: str) -> Reading:
        found = self.coefficients[key]
        title = TITLES[key] + (f" ({self.level})" if key == "krippendorff_alpha" and self.level != "nominal" else "")
        if found.value is None:
            return Reading(key, title, "undefined", "", str(found.reason))
        spell = ("{:z.1%}" if key == "percent_agreement" else "{:z.3f}").format
        interval = "" if found.low is None else f"95% interval {spell(found.low)} to {spell(found.high)}"
        return Reading(key, title, spell(found.value), interval, MEANINGS[key])

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict({key: asdict(found) for key, found in self.coefficients.items()}, orient="index")

    def to_json(self) -> dict[str, Any]:
        return {
            **{key: found.to_json() for key, found in self.coefficients.items()},
            "level": self.level,
            "paired_items": self.paired_items,
            "notes": [asdict(note) for note in self.notes],
        }


class Gauge:
    """Measures the agreement of a dataset, or of some of its items on the same scale."""

    def __init__(self, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None) -> None:
        self.data, self.order = data, order
        self.tally = Tally.of_votes(data.single_votes, data)
        self.voted_classes = np.flatnonzero(self.tally.class_totals)
        self.scale = scale_for(data.classes, self.voted_classes, level, order)

    @cached_property
    def class_order(self) -> Ints:
        """Every class's position, in the order for charts and lists."""
        return np.array(self.data.order_with(() if self.scale.level == "nominal" else self.scale.classes), np.intp)

    def measure(self, items: Ints | None = None) -> Agreement:
        def part(tally: Tally) -> Tally:
            return tally if items is None else tally.rows(items)

        tally = part(self.tally)
        # A class that only the gold names was never on offer, whereas an empty column of counts was.
        n_classes = len(self.data.classes if self.data.layout == "counts" else self.voted_classes)
        return Agreement(
            krippendorff_alpha=coefficients.krippendorff_alpha(tally, self.scale),
            percent_agreement=coefficients.percent_agreement(tally),
            fleiss_kappa=coefficients.fleiss_kappa(tally),
            gwet_ac1=coefficients.gwet_ac1(tally, n_classes),
            cohen_kappa=coefficients.cohen_kappa(*map(part, self._two_assessors)) if self._two_assessors else None,
            level=self.scale.level,
            paired_items=len(tally.paired.size),
            notes=tuple(self._notes()) if items is None else (),
        )

    @cached_property
    def _two_assessors(self) -> list[Tally]:
        votes = self.data.single_votes
        if self.data.assessors is None or votes.assessor is None or len(self.data.assessors) != 2:
            return []
        return [Tally.of_votes(votes.where(votes.assessor == who), self.data) for who in (0, 1)]

    def _notes(self) -> Iterator[Note]:
        paired = self.tally.paired
        if 0 < len(paired.size) < FEW_ITEMS:
            yield Note(
                "few-items",
                f"The intervals are rough, because they rest on only {counted(len(paired.size), 'item')} with two or "
                "more votes.",
            )
        elif len(paired.size) and np.count_nonzero(paired.pair_agreement < 1) < 5:
            yield Note(
                "few-disagreements", "The intervals are rough, because fewer than five items have any disagreement."
            )
        if len(paired.size) and (single := (self.tally.size == 1).sum()):
            yield Note(
                "single-vote-items",
                f"Alpha and percent agreement leave out {counted(single, 'item')} with a single vote.",
            )
        if sets := self.data.votes.weight.sum() - self.data.single_votes.weight.sum():
            yield Note("set-votes", f"Agreement leaves out {counted(sets, 'vote')} naming several classes at once.")
        if len(unplaced := np.setdiff1d(self.voted_classes, self.scale.classes)):
            yield Note(
                "classes-not-in-order",
                f"Alpha leaves out {counted(self.tally.class_totals[unplaced].sum(), 'vote')} for "
                f"{listed(list(self.data.classes[unplaced]))}, which the order does not include.",
            )


def agreement(data: Dataset, level: str = "nominal", order: Sequence[object] | None = None) -> Agreement:
    """Krippendorff's alpha, percent agreement, Fleiss's kappa, Gwet's AC1 and Cohen's kappa, with 95% intervals.

    Args:
        data: what `read` returns.
        level: alpha's level of measurement: "nominal", "ordinal", "interval" or "ratio".
        order: the classes from lowest to highest. Labels that are numbers need none. At the interval level, other
            labels are one step apart. Votes for a class that is left out do not count towards alpha.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"agreement needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    return Gauge(data, level, order).measure()
