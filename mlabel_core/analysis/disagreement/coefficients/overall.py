"""All the agreement coefficients of a dataset, and what each means."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.distances import kappa_weights, on_scale
from mlabel_core.analysis.disagreement.coefficients.intraclass import Intraclass, intraclass
from mlabel_core.analysis.disagreement.coefficients.likely_scale import likely_scale
from mlabel_core.analysis.disagreement.intervals import NO_PAIRS, ONE_CLASS, Coefficient
from mlabel_core.analysis.disagreement.tally import Tally
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note, Votes
from mlabel_core.data.scales import Scale, numbers_in, scale_for
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed

if TYPE_CHECKING:
    from mlabel_core.analysis.disagreement.coefficients.splits import Split
    from mlabel_core.analysis.disagreement.groups.comparison import GroupComparison
    from mlabel_core.analysis.disagreement.summary import Summary

# Krippendorff's own thresholds for alpha.
RELIABLE, TENTATIVE = 0.8, 0.667
FEW_ITEMS = 50
# Ratings with more distinct values than the first seldom match, so matches are counted within the second's many bands.
_MOST_STEPS, _BANDS = 30, 10
# A stray class has less than this much of an even share of the votes, and is noted if it lifts AC1 by the second.
_STRAY, _LIFT = 0.05, 0.02

TITLES = {
    "krippendorff_alpha": "Krippendorff's alpha",
    "percent_agreement": "Percent agreement",
    "icc_single": "ICC, single rating",
    "icc_average": "ICC, average rating",
    "icc_consistency": "Consistency ICC, single rating",
    "icc_consistency_average": "Consistency ICC, average rating",
    "kappa_linear": "Kappa, linear weights",
    "kappa_quadratic": "Kappa, quadratic weights",
    "ac2_linear": "Gwet's AC2, linear weights",
    "ac2_quadratic": "Gwet's AC2, quadratic weights",
    "fleiss_kappa": "Fleiss's kappa",
    "gwet_ac1": "Gwet's AC1",
    "cohen_kappa": "Cohen's kappa",
    "conger_kappa": "Conger's kappa",
    "bp_kappa": "Brennan and Prediger's kappa",
}
RARELY_ASKED = ("icc_consistency_average", "conger_kappa", "bp_kappa")
MEANINGS = {
    "krippendorff_alpha": "Agreement beyond chance: 1 is perfect and 0 is no better than guessing.",
    "percent_agreement": "How often two votes on the same item match, lucky matches included.",
    "fleiss_kappa": "Agreement beyond chance like alpha, with every item weighing the same.",
    "gwet_ac1": "Agreement beyond chance that stays high when one class dominates.",
    "cohen_kappa": "Agreement beyond chance given each one's own habits, on the items that both voted on.",
    "icc_single": "How reliable one assessor's rating is: the share of its variance that is due to the item. {model}.",
    "icc_average": "How reliable an item's mean of {ratings} ratings is.",
    "icc_consistency": "ICC(3,1): like the single rating's, but being harsh or lenient throughout costs nothing.",
    "icc_consistency_average": "ICC(3,k): the same for an item's mean of {ratings} ratings.",
    "kappa_linear": "{kappa} kappa, with a miss counting by its distance.",
    "kappa_quadratic": "{kappa} kappa, with a miss counting by its squared distance.",
    "ac2_linear": "AC1, with a miss counting by its distance.",
    "ac2_quadratic": "AC1, with a miss counting by its squared distance.",
    "conger_kappa": "Cohen's kappa for any number of assessors.",
    "bp_kappa": "Agreement beyond picking a class at random. Also called the free-marginal kappa.",
}


@dataclass(frozen=True)
class CoefficientText:
    """A coefficient in words, as the page, the terminal and the report show it."""

    key: str
    title: str
    value: str
    interval: str
    meaning: str


@dataclass(frozen=True, repr=False)
class Agreement(Plotted):
    """The coefficients, each with `value`, `low`, `high`, `error` and `reason`.

    One that does not apply is None: `cohen_kappa` needs exactly two assessors, `conger_kappa` named ones, the weighted
    kappas and AC2 an ordered `level`, and the ICCs the interval or ratio level. `paired_items` counts the items with
    two or more single-class votes, on which the coefficients rest. `comparison` and `split` hold what was asked for.
    From the library, `summary` has the `findings`, `rounds`, `drift` and `sample_size`.
    """

    krippendorff_alpha: Coefficient
    percent_agreement: Coefficient
    fleiss_kappa: Coefficient
    gwet_ac1: Coefficient
    cohen_kappa: Coefficient | None
    level: str
    paired_items: int
    notes: tuple[Note, ...] = ()
    conger_kappa: Coefficient | None = None
    bp_kappa: Coefficient | None = None
    kappa_linear: Coefficient | None = None
    kappa_quadratic: Coefficient | None = None
    ac2_linear: Coefficient | None = None
    ac2_quadratic: Coefficient | None = None
    icc_single: Coefficient | None = None
    icc_average: Coefficient | None = None
    icc_consistency: Coefficient | None = None
    icc_consistency_average: Coefficient | None = None
    intraclass: Intraclass | None = None
    comparison: "GroupComparison | None" = None
    split: "Split | None" = None
    summary: "Summary | None" = field(default=None, compare=False)

    def __repr__(self) -> str:
        return "\n".join(f"{line.title:<32}{line.value:>9}  {line.interval or line.meaning}" for line in self.readings)

    @property
    def coefficients(self) -> dict[str, Coefficient]:
        return {key: found for key in TITLES if (found := getattr(self, key)) is not None}

    @property
    def readings(self) -> list[CoefficientText]:
        return [self.reading(key) for key in self.coefficients if key not in RARELY_ASKED]

    @property
    def further_readings(self) -> list[CoefficientText]:
        return [self.reading(key) for key in self.coefficients if key in RARELY_ASKED]

    def reading(self, key: str) -> CoefficientText:
        found = self.coefficients[key]
        title = TITLES[key] + (f" ({self.level})" if key == "krippendorff_alpha" and self.level != "nominal" else "")
        if found.value is None:
            return CoefficientText(key, title, "undefined", "", str(found.reason))
        spell = ("{:z.1%}" if key == "percent_agreement" else "{:z.3f}").format
        interval = "" if found.low is None else f"95% interval {spell(found.low)} to {spell(found.high)}"
        meaning = MEANINGS[key].format(
            kappa="Cohen's" if self.cohen_kappa else "Fleiss's",
            model="ICC(2,1), absolute agreement" if self.intraclass and self.intraclass.is_two_way else "ICC(1,1)",
            ratings=self.intraclass and f"{round(self.intraclass.ratings, 1):g}",
        )
        return CoefficientText(key, title, spell(found.value), interval, meaning)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict({key: asdict(found) for key, found in self.coefficients.items()}, orient="index")

    def to_json(self) -> dict[str, Any]:
        return {
            **{key: found.to_json() for key, found in self.coefficients.items()},
            "level": self.level,
            "paired_items": self.paired_items,
            "notes": [asdict(note) for note in self.notes],
            **({"comparison": self.comparison.to_json()} if self.comparison else {}),
        }


class ScaledVotes:
    """A dataset's votes on a scale, from which the agreement on all or some of its items is measured.

    It refuses a level that the classes do not fit. At the nominal level, many numbers with decimals whose misses are
    near ones are taken at the interval level: as classes they would hardly ever match.

    Attributes:
        is_continuous: whether the votes are ratings with too many distinct values for two to be expected to match.
        is_banded: whether the classes are bands into which such ratings were cut.
    """

    def __init__(
        self, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None, scale: Scale | None = None
    ) -> None:
        self.data, self.order, self.is_banded = data, order, False
        self.tally = Tally.of_votes(data.single_votes, data)
        self.voted_classes = np.flatnonzero(self.tally.class_totals)
        if scale is None and level == "nominal" and len(self.voted_classes) > _MOST_STEPS:
            numbers = numbers_in(list(data.classes[self.voted_classes]))
            if numbers is not None and (numbers % 1).any() and self.likely_scale is not None:
                level = "interval"
        self.level, self.scale = level, scale or scale_for(data.classes, self.voted_classes, level, order)
        self.is_continuous = level != "nominal" and len(self.scale.classes) > _MOST_STEPS

    def with_data(self, data: Dataset) -> "ScaledVotes":
        """Returns other votes for the same classes, such as some assessors', on the same scale."""
        return ScaledVotes(data, self.level, self.order, self.scale)

    @cached_property
    def ratings(self) -> Floats | None:
        """Returns each class's number, shape (classes,), or None unless the classes are or look like a scale.

        Words stand one step apart, from 1. A class that is off the scale has NaN.
        """
        if (steps := self.likely_scale if self.level == "nominal" else self.scale.classes) is None:
            return None
        numbers, ratings = numbers_in(list(self.data.classes[steps])), np.full(len(self.data.classes), np.nan)
        places = np.arange(len(steps)) if self.level == "nominal" else self.scale.values
        in_order = numbers is not None and len(set(np.sign(np.diff(numbers))) - {0}) < 2
        ratings[steps] = numbers if in_order else places + 1
        return ratings

    @cached_property
    def banded(self) -> "ScaledVotes":
        """Returns the votes in which to count exact matches: these, or continuous ratings cut into ten bands."""
        if not self.is_continuous or (ratings := self.ratings) is None:
            return self
        data, votes = self.data, self.votes_on_scale
        values = ratings[self.scale.classes][votes.choice]
        edges = np.unique(np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="lower"))
        kept, band = np.unique(np.searchsorted(edges, values), return_inverse=True)
        ends = pd.Series(values).groupby(band).agg(["min", "max", "mean"])
        names = pd.Index([f"{low:.12g} to {high:.12g}" for low, high in ends[["min", "max"]].to_numpy()])
        gold = np.where(data.gold == UNKNOWN, np.nan, ratings[data.gold])
        gold = np.where(np.isnan(gold), UNKNOWN, np.searchsorted(kept[:-1], np.searchsorted(edges, gold)))
        votes = replace(votes, choice=band, class_sets=())
        data = replace(data, classes=names, votes=votes, gold=gold, trusted=None, gold_only=(), rounds={})
        banded = ScaledVotes(data, "ordinal", list(names))
        banded.is_banded, banded.ratings = True, ends["mean"].to_numpy()
        return banded

    @cached_property
    def class_order(self) -> Ints:
        """Every class's position, in the order for charts and lists."""
        return np.array(self.data.order_with(() if self.level == "nominal" else self.scale.classes), np.intp)

    @cached_property
    def likely_scale(self) -> Ints | None:
        """Class positions from lowest to highest, if the classes look like a scale."""
        return likely_scale(self.data.classes, self.tally)

    @cached_property
    def votes_on_scale(self) -> Votes:
        """The single-class votes that count at this level, with `choice` as a place on the scale."""
        votes, place = self.data.single_votes, np.full(len(self.data.classes), -1)
        if self.level == "nominal":
            return votes
        place[self.scale.classes] = np.arange(len(self.scale.classes))
        return replace(votes, choice=place[votes.choice]).where(place[votes.choice] >= 0)

    def measure(self, items: Ints | None = None) -> Agreement:
        """`items` are rising positions."""
        tally, *sides = (each if items is None else each.rows(items) for each in (self.tally, *self._two_assessors))
        votes = _on_items(self.data.single_votes, items)
        n_classes, icc = len(self._offered), None
        if self.level in ("interval", "ratio"):
            rated = _on_items(self.votes_on_scale, items)
            icc = intraclass(rated.item, rated.assessor, self.scale.values[rated.choice], rated.weight)
        return Agreement(
            krippendorff_alpha=chance.krippendorff_alpha(tally, self.scale),
            percent_agreement=chance.percent_agreement(tally),
            fleiss_kappa=chance.fleiss_kappa(tally),
            gwet_ac1=chance.gwet_ac(tally, n_classes),
            cohen_kappa=chance.cohen_kappa(sides[0], sides[1]) if sides else None,
            conger_kappa=None if votes.assessor is None else chance.conger_kappa(tally, votes),
            bp_kappa=chance.brennan_prediger_kappa(tally, n_classes),
            intraclass=icc,
            level=self.level,
            paired_items=len(tally.paired.size),
            notes=(*self._notes(), *_intraclass_notes(icc)) if items is None else (),
            **self._weighted(tally, sides),
            **(icc.coefficients if icc else {}),
        )

    def alpha_without(self, assessor: str) -> float | None:
        """None where it is undefined, or nobody of that name voted."""
        names, votes = self.data.assessors, self.data.single_votes
        if (
            names is None
            or votes.assessor is None
            or not (is_them := np.asarray(names.astype("str") == assessor)).any()
        ):
            return None
        rest = Tally.of_votes(votes.where(~is_them[votes.assessor]), self.data)
        return chance.krippendorff_alpha(rest, self.scale).value

    def _weighted(self, tally: Tally, sides: list[Tally]) -> dict[str, Any]:
        if self.level == "nominal":
            return {}
        if len(np.unique(self.scale.steps)) < 2 or not len(self.scale.values):
            undefined = Coefficient(reason=ONE_CLASS if len(tally.paired.size) else NO_PAIRS)
            return dict.fromkeys(("kappa_linear", "kappa_quadratic", "ac2_linear", "ac2_quadratic"), undefined)
        tally, *sides = (on_scale(each, self.scale) for each in (tally, *sides))
        found: dict[str, Coefficient] = {}
        for name, (distance, at_random) in kappa_weights(self.scale).items():
            kappa = chance.cohen_kappa(sides[0], sides[1], distance) if sides else chance.fleiss_kappa(tally, distance)
            found |= {
                f"kappa_{name}": kappa,
                f"ac2_{name}": chance.gwet_ac(tally, len(self.scale.steps), distance, at_random),
            }
        return found

    @property
    def _offered(self) -> Ints:
        """A class that only the gold names was never on offer, whereas an empty column of counts was."""
        return np.arange(len(self.data.classes)) if self.data.is_counts else self.voted_classes

    def _stray_classes(self) -> Iterator[Note]:
        offered, totals = self._offered, self.tally.class_totals
        stray = offered[totals[offered] * len(offered) < _STRAY * totals.sum()]
        if not len(stray):
            return
        lifted, plain = (chance.gwet_ac(self.tally, n).value for n in (len(offered), len(offered) - len(stray)))
        if lifted is not None and plain is not None and lifted - plain >= _LIFT:
            yield Note(
                "stray-class",
                f"Gwet's AC1 rises with the number of classes, however rare: {listed(list(self.data.classes[stray]))}, "
                f"with {totals[stray].sum():,.0f} of {counted(totals.sum(), 'vote')}, "
                f"{'lifts' if len(stray) == 1 else 'lift'} it from {plain:z.2f} to {lifted:z.2f}. If that is a slip, "
                "merge it or count it as no vote. Alpha is hardly affected.",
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
            items = counted(len(paired.size), "item")
            yield Note("few-items", f"The figures are rough: they rest on only {items} with two or more votes.")
        if self.level == "ordinal":
            yield Note("icc-needs-interval", "The ICC needs equal steps: choose the interval level to get it.")
        if self.is_continuous:
            message = f"These ratings are measured as numbers, at the {self.level} level. Classes and assessors count "
            yield Note("continuous", f"{message}two ratings as a match if they are in the same of {_BANDS} bands.")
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
        yield from self._stray_classes()


def _on_items(votes: Votes, items: Ints | None) -> Votes:
    """The votes on these items, which are numbered afresh."""
    if items is None:
        return votes
    votes = votes.where(np.isin(votes.item, items))
    return replace(votes, item=np.searchsorted(items, votes.item))


def _intraclass_notes(icc: Intraclass | None) -> Iterator[Note]:
    if icc is None or icc.coefficients["icc_single"].value is None:
        return
    if not icc.is_two_way:
        yield Note(
            "icc-one-way",
            "The ICCs are one-way, ICC(1,1) and ICC(1,k), because too few ratings come from the same named assessors "
            "to tell their leniency from noise.",
        )
    if icc.has_gaps:
        yield Note(
            "icc-gaps",
            "Not everyone rated every item. The ICCs use every item with two ratings or more and fill in nothing, so "
            "they can differ from those of a program that drops incomplete items.",
        )
