"""All the agreement coefficients of a dataset, and what each means."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.intraclass import Intraclass, intraclass
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note, Votes
from mlabel_core.data.scales import Scale, numbers_in, numeric_order, scale_for
from mlabel_core.data.tally import NOMINAL, Absolute, Distance, Tally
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
MOST_STEPS, _BANDS = 30, 10
# A stray class has less than this much of an even share of the votes, and is noted if it lifts AC1 by the second.
_STRAY, _LIFT = 0.05, 0.02

# Each coefficient's title and meaning, in the order in which they are shown.
_TEXTS = {
    "krippendorff_alpha": ("Krippendorff's alpha", "Agreement beyond chance: 1 is perfect and 0 is guessing."),
    "percent_agreement": ("Percent agreement", "How often two votes on the same item match, lucky matches included."),
    "icc_single": ("ICC, single rating", "The share of a rating's variance that is due to the item: {model}."),
    "icc_average": ("ICC, average rating", "How reliable an item's mean of {ratings} ratings is."),
    "icc_consistency": ("Consistency ICC", "ICC(3,1): being harsh or lenient throughout costs nothing."),
    "icc_consistency_average": ("Consistency ICC, average", "ICC(3,k): the same for an item's mean."),
    "kappa_linear": ("Kappa, linear weights", "{kappa} kappa, with a miss counting by its distance."),
    "kappa_quadratic": ("Kappa, quadratic weights", "{kappa} kappa; a miss counts by its squared distance."),
    "ac2_linear": ("Gwet's AC2, linear weights", "AC1, with a miss counting by its distance."),
    "ac2_quadratic": ("Gwet's AC2, quadratic weights", "AC1, with a miss counting by its squared distance."),
    "fleiss_kappa": ("Fleiss's kappa", "Agreement beyond chance like alpha, with every item weighing the same."),
    "gwet_ac1": ("Gwet's AC1", "Agreement beyond chance that stays high when one class dominates."),
    "cohen_kappa": ("Cohen's kappa", "Beyond chance given each one's habits, on the items that both voted on."),
    "conger_kappa": ("Conger's kappa", "Cohen's kappa for any number of assessors."),
    "bp_kappa": ("Brennan and Prediger's kappa", "Agreement beyond picking a class at random."),
}
# A pair of coefficients that do not apply.
_ABSENT: tuple[Coefficient | None, ...] = (None, None)
_RARELY_ASKED = ("icc_consistency_average", "conger_kappa", "bp_kappa")

# Familiar worded scales. Each runs from low to high about its middle step. Words that share a step are joined by "/".
_SCALES = (
    "disagree neutral agree",
    "dissatisfied/unsatisfied neutral satisfied",
    "negative neutral positive",
    "unlikely neutral likely",
    "unimportant neutral important",
    "worse same better",
    "easy medium hard/difficult",
    "low medium/mid/moderate high",
    "weak medium/moderate strong",
    "terrible/awful poor/bad fair/ok/okay/average/neutral good excellent/great",
    "never rarely/seldom sometimes/occasionally often/frequently always",
    "none mild moderate severe extreme",
)
_DEGREES = {"slightly": -0.4, "somewhat": -0.3, "": 0, "very": 0.3, "strongly": 0.3, "highly": 0.3, "extremely": 0.4}
_OFF_THE_SCALE = re.compile(r"unsure|unclear|not sure|n/?a|not applicable|(don.?t|do not) know|can.?t tell|other|skip")
_LEAST_DISAGREEMENTS = 20
_NEAR = 0.85


@dataclass(frozen=True)
class CoefficientText:
    """A coefficient in words, as the page, the terminal and the report show it."""

    key: str
    title: str
    value: str
    interval: str
    meaning: str


class Agreement(Plotted):
    """The coefficients, each with `value`, `low`, `high`, `error` and `reason`.

    One that does not apply is None: `cohen_kappa` needs exactly two assessors, `conger_kappa` named ones, the weighted
    kappas and AC2 an ordered `level`, and the ICCs the interval or ratio level. `paired_items` counts the items with
    two or more single-class votes, on which the coefficients rest. `comparison` and `split` hold what was asked for.
    From the library, `summary` has the `findings`, `rounds`, `drift` and `sample_size`.
    """

    comparison: "GroupComparison | None" = None
    split: "Split | None" = None
    summary: "Summary | None" = None

    def __init__(self, scaled: "ScaledVotes", items: Ints | None = None) -> None:
        """Measures the votes on all the items or, with no notes, on those at these rising positions."""
        tally, votes = scaled.tally, scaled.data.single_votes
        if items is not None:
            tally = tally.rows(items)
            votes = votes.where(np.isin(votes.item, items))
            votes = replace(votes, item=np.searchsorted(items, votes.item))
        sides = []
        if scaled.data.assessors is not None and len(scaled.data.assessors) == 2:
            by_assessor = (votes.where(np.asarray(votes.assessor) == who) for who in (0, 1))
            sides = [Tally.of(own.item, own.choice, own.weight, tally.counts.shape) for own in by_assessor]
        self.level = scaled.level
        self.paired_items = len(tally.paired.size)
        self.krippendorff_alpha = chance.krippendorff_alpha(tally, scaled.scale)
        self.percent_agreement = chance.percent_agreement(tally)
        self.fleiss_kappa = chance.fleiss_kappa(tally)
        self.gwet_ac1 = chance.gwet_ac(tally, len(scaled.offered))
        self.cohen_kappa = chance.cohen_kappa(sides[0], sides[1]) if sides else None
        self.conger_kappa = None if votes.assessor is None else chance.conger_kappa(tally, votes)
        self.bp_kappa = chance.brennan_prediger_kappa(tally, len(scaled.offered))
        weighted = _ABSENT * 2 if self.level == "nominal" else chance.weighted(tally, sides, scaled.scale)
        self.kappa_linear, self.ac2_linear, self.kappa_quadratic, self.ac2_quadratic = weighted
        icc = None
        if self.level in ("interval", "ratio"):
            rated = scaled.on_scale(votes)
            icc = intraclass(rated.item, rated.assessor, scaled.scale.values[rated.choice], rated.weight)
        self.intraclass = icc
        self.icc_single, self.icc_average = icc.absolute if icc else _ABSENT
        self.icc_consistency, self.icc_consistency_average = (icc and icc.consistency) or _ABSENT
        self.notes = tuple(_notes(scaled, icc)) if items is None else ()

    def __repr__(self) -> str:
        """Returns text with a line for each usual coefficient: its title, value and interval."""
        return "\n".join(f"{line.title:<32}{line.value:>9}  {line.interval or line.meaning}" for line in self.readings)

    @property
    def coefficients(self) -> dict[str, Coefficient]:
        """Returns a dict from a name such as "fleiss_kappa" to its `Coefficient`, for those that apply to these votes,
        in the order in which they are shown.
        """
        return {key: found for key in _TEXTS if (found := getattr(self, key)) is not None}

    @property
    def readings(self) -> list[CoefficientText]:
        """Returns a list with a `CoefficientText` for each usual coefficient, which holds its title, value, interval
        and meaning as text.
        """
        return [self.reading(key) for key in self.coefficients if key not in _RARELY_ASKED]

    @property
    def further_readings(self) -> list[CoefficientText]:
        """Returns a list with a `CoefficientText` for each seldom wanted coefficient, such as Conger's kappa. It holds
        the title, value, interval and meaning as text.
        """
        return [self.reading(key) for key in self.coefficients if key in _RARELY_ASKED]

    def reading(self, key: str) -> CoefficientText:
        """Returns a `CoefficientText`, which holds one coefficient's title, value, interval and meaning as text, or why
        it is undefined.
        """
        found = self.coefficients[key]
        title = _TEXTS[key][0] + (f" ({self.level})" if key == "krippendorff_alpha" and self.level != "nominal" else "")
        if found.value is None:
            return CoefficientText(key, title, "undefined", "", str(found.reason))
        spell = ("{:z.1%}" if key == "percent_agreement" else "{:z.3f}").format
        interval = "" if found.low is None else f"95% interval {spell(found.low)} to {spell(found.high)}"
        meaning = _TEXTS[key][1].format(
            kappa="Cohen's" if self.cohen_kappa else "Fleiss's",
            model="ICC(2,1), absolute agreement" if self.icc_consistency else "ICC(1,1)",
            ratings=self.intraclass and f"{round(self.intraclass.ratings, 1):g}",
        )
        return CoefficientText(key, title, spell(found.value), interval, meaning)

    def to_frame(self) -> pd.DataFrame:
        """Returns a table with a row for each coefficient: `value`, `low`, `high`, `error` and `reason`."""
        return pd.DataFrame.from_dict({key: asdict(found) for key, found in self.coefficients.items()}, orient="index")

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the coefficients, level, number of items compared, notes and any comparison of groups."""
        found: dict[str, Any] = {key: each.to_json() for key, each in self.coefficients.items()}
        found |= {"level": self.level, "paired_items": self.paired_items, "notes": [*map(asdict, self.notes)]}
        return found | {"comparison": self.comparison.to_json()} if self.comparison else found


class ScaledVotes:
    """A dataset's votes on a scale, from which the agreement on all or some of its items is measured.

    It refuses a level that the classes do not fit. At the nominal level, many numbers with decimals whose misses are
    near ones are taken at the interval level: as classes they would hardly ever match.

    Attributes:
        offered: the positions of the classes that assessors could choose: those with a vote, or every column of counts.
        is_continuous: whether the votes are ratings with too many distinct values for two to be expected to match.
    """

    def __init__(
        self, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None, scale: Scale | None = None
    ) -> None:
        """Tallies the votes and places their classes on a scale, or takes the `scale` that is given."""
        self.data = data
        self.order = order
        self.tally = Tally.of_votes(data.single_votes, data)
        self.voted_classes = np.flatnonzero(self.tally.class_totals)
        self.offered = np.arange(len(data.classes)) if data.is_counts else self.voted_classes
        if scale is None and level == "nominal" and len(self.voted_classes) > MOST_STEPS:
            numbers = numbers_in(list(data.classes[self.voted_classes]))
            if numbers is not None and (numbers % 1).any() and self.likely_scale is not None:
                level = "interval"
        self.level = level
        self.scale = scale or scale_for(data.classes, self.voted_classes, level, order)
        self.is_continuous = level != "nominal" and len(self.scale.classes) > MOST_STEPS

    def with_data(self, data: Dataset) -> "ScaledVotes":
        """Returns the ScaledVotes of another dataset with the same classes, placed on this same scale."""
        return ScaledVotes(data, self.level, self.order, self.scale)

    def without(self, names: Collection[str]) -> "ScaledVotes":
        """Returns a `ScaledVotes` on the same scale, without the votes of the assessors whose names, as text, are in
        `names`.
        """
        everyone = () if self.data.assessors is None else self.data.assessors
        return self.with_data(self.data.without([each for each in everyone if str(each) in names]))

    @cached_property
    def rounds(self) -> dict[str, "ScaledVotes"]:
        """Returns a dict with the ScaledVotes of each round that has a vote, by the round's name."""
        rounds = self.data.rounds.items()
        return {name: ScaledVotes(data, self.level, self.order) for name, data in rounds if len(data.votes)}

    @cached_property
    def distance(self) -> Distance:
        """Returns the `Distance` object with which alpha measures how far apart two votes are at this level of
        measurement. It takes counts whose columns are only the scale's classes.
        """
        return self.scale.distance(self.scale.cut(self.tally))

    @property
    def steps(self) -> Ints | None:
        """Returns an array of the positions of the classes on the rating scale, lowest first. At the nominal level it
        is the scale that the names and votes suggest, or None if they suggest none.
        """
        return self.likely_scale if self.level == "nominal" else self.scale.classes

    @cached_property
    def ratings(self) -> Floats | None:
        """Returns an array of the number that each class stands for, or None unless the classes are like a scale.

        Words stand one step apart, from 1. A class that is off the scale has NaN.
        """
        if (steps := self.steps) is None:
            return None
        numbers, ratings = numbers_in(list(self.data.classes[steps])), np.full(len(self.data.classes), np.nan)
        places = np.arange(len(steps)) if self.level == "nominal" else self.scale.values
        in_order = numbers is not None and len(set(np.sign(np.diff(numbers))) - {0}) < 2
        ratings[steps] = numbers if in_order else places + 1
        return ratings

    @cached_property
    def banded(self) -> "ScaledVotes":
        """Returns the `ScaledVotes` in which to count exact matches: a new one with continuous ratings cut into up to
        ten bands of equal size, or else this one.
        """
        if not self.is_continuous or (ratings := self.ratings) is None:
            return self
        data, votes = self.data, self.on_scale(self.data.single_votes)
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
        banded.ratings = ends["mean"].to_numpy()
        return banded

    @cached_property
    def class_order(self) -> Ints:
        """Returns an array of every class's position in the order for charts and lists: the scale's classes first."""
        return np.array(self.data.order_with(() if self.level == "nominal" else self.scale.classes), np.intp)

    @cached_property
    def likely_scale(self) -> Ints | None:
        """Returns an array of class positions from lowest to highest, or None unless names and votes suggest a scale.

        A scale has three steps or more. Numbers may be mere codes, as digits are: on a scale, two votes that differ
        are nearer than chance would have them.
        """
        names = self.data.classes[self.voted_classes].astype("str")
        order = numeric_order(names) or _worded_order(list(names))
        if len(order) < 3:
            return None
        position = dict(zip(names, self.voted_classes, strict=True))
        steps = np.array([position[name] for name in order])
        paired = Tally(self.tally.counts[:, steps]).paired
        misses = NOMINAL.within(paired)
        if numbers_in(order) is None or np.count_nonzero(misses) < _LEAST_DISAGREEMENTS:
            return steps
        apart, shares = Absolute(np.arange(len(steps), dtype=float)), paired.class_totals / paired.size.sum()
        by_chance = shares @ apart.to(shares) / (1 - shares @ shares)
        # A miss is a step at the least, so only the distance beyond that says anything.
        return steps if apart.within(paired).sum() / misses.sum() - 1 <= _NEAR * (by_chance - 1) else None

    def on_scale(self, votes: Votes) -> Votes:
        """Returns a `Votes` with those of these single-class votes whose class is on the rating scale, each `choice` as
        a place on the scale. At the nominal level the votes are returned unchanged.
        """
        if self.level == "nominal":
            return votes
        place = pd.Index(self.scale.classes).get_indexer(pd.RangeIndex(len(self.data.classes)))[votes.choice]
        return replace(votes, choice=place).where(place >= 0)

    def measure(self) -> Agreement:
        """Returns an Agreement with every coefficient that applies to these votes."""
        return Agreement(self)

    def alpha_without(self, assessor: Hashable) -> float | None:
        """Returns Krippendorff's alpha, as a plain number, without one assessor's votes. It is None if that is
        undefined or nobody has that name.
        """
        if self.data.assessors is None or assessor not in self.data.assessors:
            return None
        return chance.krippendorff_alpha(self.without([str(assessor)]).tally, self.scale).value


def _notes(scaled: ScaledVotes, icc: Intraclass | None) -> Iterator[Note]:
    """Yields a `Note`, which is a code and a message, for each caveat on what the agreement coefficients rest on and
    leave out.
    """
    data, paired = scaled.data, scaled.tally.paired
    if 0 < len(paired.size) < FEW_ITEMS:
        yield Note("few-items", f"The figures are rough: fewer than {FEW_ITEMS} items have two votes or more.")
    if scaled.level == "ordinal":
        yield Note("icc-needs-interval", "The ICC needs equal steps: choose the interval level to get it.")
    if scaled.is_continuous:
        message = f"These ratings are measured as numbers, at the {scaled.level} level. Classes and assessors count "
        yield Note("continuous", f"{message}two ratings as a match if they are in the same one of {_BANDS} bands.")
    if len(paired.size) and (single := (scaled.tally.size == 1).sum()):
        items = counted(single, "item")
        yield Note("single-vote-items", f"Alpha and percent agreement leave out {items} with a single vote.")
    if sets := data.votes.weight.sum() - data.single_votes.weight.sum():
        yield Note("set-votes", f"Agreement leaves out {counted(sets, 'vote')} naming several classes at once.")
    if len(unplaced := np.setdiff1d(scaled.voted_classes, scaled.scale.classes)):
        votes, names = counted(scaled.tally.class_totals[unplaced].sum(), "vote"), list(data.classes[unplaced])
        yield Note("classes-not-in-order", f"Alpha leaves out {votes} for {listed(names)}, which the order lacks.")
    if icc and icc.ratings and not icc.consistency:
        why = "too few ratings come from the same named assessors to tell their leniency from noise"
        yield Note("icc-one-way", f"The ICCs are one-way, ICC(1,1) and ICC(1,k), because {why}.")
    if icc and icc.has_gaps:
        so = "so they can differ from those of a program that drops incomplete items"
        yield Note("icc-gaps", f"Not everyone rated every item. The ICCs use all with two ratings or more, {so}.")
    yield from _stray_classes(scaled)


def _stray_classes(scaled: ScaledVotes) -> Iterator[Note]:
    """Yields a `Note` that warns the user if classes with next to no votes have lifted Gwet's AC1."""
    offered, totals = scaled.offered, scaled.tally.class_totals
    if not len(stray := offered[totals[offered] * len(offered) < _STRAY * totals.sum()]):
        return
    lifted, plain = (chance.gwet_ac(scaled.tally, n).value for n in (len(offered), len(offered) - len(stray)))
    if lifted is not None and plain is not None and lifted - plain >= _LIFT:
        names = listed(list(scaled.data.classes[stray]))
        votes = f"{totals[stray].sum():,.0f}"
        rule = "Gwet's AC1 rises with the number of classes, however rare"
        subject = f"{names}, with {votes} of {counted(totals.sum(), 'vote')},"
        lift = f"{'lifts' if len(stray) == 1 else 'lift'} it from {plain:z.2f} to {lifted:z.2f}"
        advice = "If that is a slip, merge it or count it as no vote. Alpha is hardly affected."
        yield Note("stray-class", f"{rule}: {subject} {lift}. {advice}")


def _worded_order(names: list[str]) -> list[str]:
    """Returns a list of the class names from lowest to highest if they make a familiar worded scale, such as disagree,
    neutral, agree. Otherwise the list is empty.
    """
    words = {name: " ".join(re.split(r"[\s_-]+", name.strip().casefold())) for name in names}
    words = {name: text for name, text in words.items() if not _OFF_THE_SCALE.fullmatch(text)}
    for scale in _SCALES:
        steps = scale.split()
        rank = {word: place - len(steps) // 2 for place, step in enumerate(steps) for word in step.split("/")}
        scores = {name: score for name, text in words.items() if (score := _score(text, rank)) is not None}
        if len(set(scores.values())) == len(words):
            return sorted(scores, key=scores.__getitem__)
    return []


def _score(text: str, rank: dict[str, int]) -> float | None:
    """Returns a phrase's place on a worded scale as a number, such as 0 for "neutral" and 1.3 for "strongly agree", or
    None if it has no place there.
    """
    if text.startswith("neither"):
        return 0
    degree, _, word = text.rpartition(" ")
    if word not in rank or degree not in _DEGREES:
        return None
    return rank[word] + float(np.sign(rank[word])) * _DEGREES[degree]
