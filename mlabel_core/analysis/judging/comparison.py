"""One judge held against the people: the test, the rate and its mistakes. None of it depends on ε."""

from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.judging.mistakes import Mistakes, find_mistakes
from mlabel_core.analysis.judging.rates import Rate, Rates
from mlabel_core.analysis.judging.replacement import LEAST_ITEMS, AltTest, alt_test
from mlabel_core.data.dataset import UNKNOWN, Note
from mlabel_core.support.wording import counted, listed

# The share of a judge's answers that may be classes which no person used, before that looks like another spelling.
_STRAY_SHARE = 0.1
_DESIGN = "Have three people label the same 50 to 100 of the judge's items."


@dataclass(frozen=True, eq=False)
class Comparison:
    """`test` is None where `reason` says why. `baseline` is the test of always answering `commonest`."""

    test: AltTest | None
    reason: str | None
    baseline: AltTest
    commonest: str
    rate: Rate
    mistakes: Mistakes | None
    notes: tuple[Note, ...]


def compare(rates: Rates, judge: str) -> Comparison:
    answers, ratings = rates.answers, rates.ratings
    people, said, classes = answers.people, answers.judges[judge], answers.data.classes
    test, mistakes = alt_test(people, said, ratings), find_mistakes(answers.human, said, ratings)
    commonest = int(np.bincount(people.choice, minlength=1).argmax())
    baseline = alt_test(people, np.where(said == UNKNOWN, UNKNOWN, commonest), ratings)
    reason, notes = _why_untested(test, len(answers.people_names)), []

    if mistakes and ratings is None:
        stray = mistakes.said * (answers.human.counts.sum(axis=0) == 0)
        if stray.sum() > _STRAY_SHARE * mistakes.items:
            message = (
                f"On {stray.sum() / mistakes.items:.0%} of the labelled items the judge says "
                f"{listed(list(classes[stray > 0]))}, which no person does. If that is another spelling of the "
                "people's class, merge the two on the Data page or with --rename."
            )
            notes.append(Note("other-classes", message))
            reason = reason or (message if np.isclose(stray.sum(), mistakes.items) else None)
    if unanswered := int(((answers.human.per_item > 0) & (said == UNKNOWN)).sum()):
        message = f"The judge has no answer for {counted(unanswered, 'labelled item')}, which its figures leave out."
        notes.append(Note("unanswered-items", message))
    return Comparison(
        None if reason else test,
        reason,
        baseline,
        str(classes[commonest]),
        rates.overall(judge),
        mistakes,
        tuple(notes),
    )


def _why_untested(test: AltTest, n_people: int) -> str | None:
    if len(test.people):
        return None
    if n_people < 2:
        there_are = "there is only one" if n_people else "no person has voted"
        return f"The test needs at least two people who labelled the same items, and {there_are}. {_DESIGN}"
    if not len(test.skipped):
        return f"No item has answers from the judge and two people. {_DESIGN}"
    most = int(test.skipped.max())
    return (
        f"A person needs {LEAST_ITEMS} items that the judge and another person also answered, and the most that anyone "
        f"has is {most}. Have the same people label at least {LEAST_ITEMS - most} more; 50 to 100 in all is better."
    )
