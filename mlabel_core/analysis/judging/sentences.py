"""The results in plain sentences, for someone who has heard of neither method."""

import math
from collections.abc import Iterator, Sequence

from mlabel_core.analysis.disagreement.intervals import Coefficient, Estimate
from mlabel_core.analysis.judging.comparison import Comparison
from mlabel_core.analysis.judging.epsilon import STEPS
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.rates import Rate
from mlabel_core.analysis.judging.replacement import LEAST_ITEMS, PASS_MARK
from mlabel_core.analysis.judging.voices import EffectiveJudges
from mlabel_core.data.dataset import Note
from mlabel_core.support.wording import counted, listed, roughly

TEST_EXPLAINED = (
    "Each person is left out in turn. On each of their items, who is closer to the remaining people: that person or "
    "the judge? The judge beats a person if it clearly keeps up with them, given an allowance for being cheaper. "
    "Beating half of the people passes. This is the alternative annotator test (Calderon, Reichart and Dror 2025)."
)
RATE_EXPLAINED = (
    "The judge saw every item, but may be biased. The people saw only some, so their figure is rough. The items that "
    "both saw show the judge's bias, which is then taken out of its figure for all. This is prediction-powered "
    "inference, PPI++ (Angelopoulos, Duchi and Zrnic 2023)."
)


def number(value: float, *, share: bool) -> str:
    return f"{value:z.1%}" if share else f"{value:z,.2f}"


def interval(found: Estimate, *, share: bool) -> str:
    return f"{number(found.low, share=share)} to {number(found.high, share=share)}"


def spelled(found: Estimate, *, share: bool) -> str:
    """'71.2% (66.0% to 75.3%)'."""
    return f"{number(found.value, share=share)} ({interval(found, share=share)})"


def verdict(name: str, comparison: Comparison, epsilon: float) -> str:
    if (test := comparison.test) is None:
        return f"Whether {listed([name])} may replace the people cannot be tested yet. {comparison.reason}"
    beaten, tested = int(test.beaten(epsilon).sum()), len(test.people)
    count = f"{beaten:,} of the {tested:,} people" if beaten else f"none of the {tested:,} people"
    if beaten == tested:
        count = {1: "the one person tested", 2: "both people"}.get(tested, f"all {tested:,} people")
    elif tested == 1:
        count = "nobody"
    if test.passes(epsilon):
        return f"Yes, {listed([name])} may replace a person here: allowing for its lower cost, it beats {count}."
    return (
        f"No, {listed([name])} has not shown that it may replace a person here: even allowing for its lower cost, it "
        f"beats {'only ' * bool(beaten)}{count}, and it needs to beat {math.ceil(PASS_MARK * tested):,}."
    )


def turning_point(comparison: Comparison) -> str:
    """How the verdict moves with ε."""
    if comparison.test is None:
        return ""
    if (least := comparison.test.least_epsilon) is None:
        return f"It fails at every allowance up to ε = {STEPS[-1]:g}."
    return f"It passes at an allowance of ε = {least:g} or more." if least else "It passes even with no allowance."


def test_notes(comparison: Comparison, epsilon: float) -> Iterator[Note]:
    if (test := comparison.test) is None:
        return
    if test.passes(epsilon):
        if len(comparison.baseline.people) and comparison.baseline.passes(epsilon):
            yield Note(
                "easy-pass",
                f"Always answering {listed([comparison.commonest])} would pass too, so this pass says little. See how "
                "often the judge finds the rarer classes.",
            )
    elif growth := test.growth_to_pass(epsilon):
        yield Note(
            "more-items",
            f"More labels could change this: at the same scores, it would pass with {growth} times as many items "
            f"labelled by each person, about {roughly(growth * test.items.mean())} each.",
        )
    if len(test.people) < 3:
        tested = counted(len(test.people), "person", "people")
        yield Note("few-people", f"The verdict rests on only {tested}. With three or more it would be firmer.")
    if len(test.skipped):
        skipped = counted(len(test.skipped), "person", "people")
        yield Note("people-skipped", f"The test skips {skipped} with fewer than {LEAST_ITEMS} items to compare.")


def rate(name: str, found: Rate, focus: str | None) -> str:
    if (correction := found.of(focus)) is None:
        return f"The true rate cannot be estimated yet. {found.reason or 'Too few of the labels are ratings.'}"
    share, items = focus is not None, counted(found.items, "item")
    value, raw = (number(each, share=share) for each in (correction.corrected.value, correction.raw))
    claim = f"label {value} of the {items} {listed([focus])}" if share else f"rate the {items} {value} on average"
    sentence = (
        f"People would {claim} (95% interval {interval(correction.corrected, share=share)}), where {listed([name])} "
        f"says {raw}"
    )
    return sentence + (
        "." if found.looks_random else ", but only if the labelled items are a fair sample, which they seem not to be."
    )


def precision(found: Rate, focus: str | None) -> str:
    """What the rate rests on, and what would halve its interval."""
    if (correction := found.of(focus)) is None:
        return ""
    more = f"About {roughly(correction.to_halve)} more labelled items would halve the interval"
    if found.labelled == found.items:
        return f"Every item has a human label, so the judge adds nothing here. {more}, if they are new items."
    rests = f"It rests on {counted(found.labelled, 'item')} with a human label, from {found.source}."
    if correction.to_halve > (left := found.items - found.labelled):
        return f"{rests} {more}, which is for all items like these. That takes new items too: only {left:,} are left."
    return f"{rests} {more}, if drawn at random."


def shares_caption(found: Rate, most: int) -> str:
    apart = " Each class is estimated on its own, so the shares may not add up to exactly 100%."
    cut = f" These are the commonest {most} of {len(found.shares):,} classes."
    return "In brackets are 95% intervals." + apart * (len(found.shares) > 2) + cut * (len(found.shares) > most)


def people(names: Sequence[str], alpha: Coefficient, percent: Coefficient) -> str:
    if not names:
        return "No person has voted."
    who = f"The people are {listed(names, most=4)}." if len(names) > 1 else f"The one person is {listed(names)}."
    if percent.value is None:
        return who
    alone = f"Two of them give the same answer {percent.value:.0%} of the time"
    return f"{who} {alone}" + ("." if alpha.value is None else f", and their alpha alone is {alpha.spelled()}.")


def voices(found: EffectiveJudges | None) -> str:
    if found is None or not found.pairs:
        return ""
    return (
        f"The {found.judges} judges count as only about {found.independent:.1f} independent voices, because "
        f"{listed(found.pairs[0])}{', among others,' * (len(found.pairs) > 1)} share mistakes. So their agreeing with "
        "each other proves less than it seems to."
    )


def dissents(found: Mistakes) -> str:
    people = found.dissents.people
    if not len(people):
        return "The judge never differs from people who all agree."
    lone = f" On the last {int((people == 1).sum()):,} there is only one human label." * bool(
        people[0] > people[-1] == 1
    )
    return f"On {counted(len(people), 'item')}, every human label names one class and the judge another.{lone}"


def mistakes(name: str, found: Mistakes | None, leniency: Estimate | None, focus: str | None) -> str:
    if found is None:
        return f"{listed([name])} and the people share too few items to compare."
    sentence = f"{listed([name])} gives the same answer as a person {found.matches:.0%} of the time"
    if leniency is None:
        return f"{sentence}."
    if leniency.low <= 0 <= leniency.high:
        lean = "rating higher or lower" if focus is None else f"or away from {listed([focus])}"
        return f"{sentence}, with no clear lean towards {lean}."
    if focus is None:
        return (
            f"{sentence}, and rates {abs(leniency.value):.2f} {'higher' if leniency.value > 0 else 'lower'} on average."
        )
    direction = "more" if leniency.value > 0 else "fewer"
    return f"{sentence}, and says {listed([focus])} on {100 * abs(leniency.value):.0f} {direction} items in 100."
