"""Says in plain words what lies behind the disagreement: noise, carelessness, strictness or different views."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc

from mlabel_core.analysis.disagreement.assessors.panel import Panel
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.intraclass import Design
from mlabel_core.analysis.disagreement.groups.comparison import GroupDifference
from mlabel_core.analysis.disagreement.groups.groupings import CAMPS
from mlabel_core.analysis.disagreement.groups.perspectives import Perspectives
from mlabel_core.analysis.disagreement.groups.views import BinaryVotes
from mlabel_core.support.wording import counted, listed

# The shares of all disagreement that a cause must account for.
_LEAST_CARELESSNESS, _LEAST_STRICTNESS = 0.05, 0.12


@dataclass(frozen=True)
class Cause:
    """`unknown` where the votes are too few to tell noise from different views."""

    kind: Literal["noise", "careless", "strictness", "views", "classes", "unknown"]
    headline: str
    detail: str


def find_cause(perspectives: Perspectives, assessors: AssessorAgreement, classes: ClassAgreement) -> Cause | None:
    """Returns what best explains the disagreement, or None if the assessors may not be people."""
    if assessors.may_not_be_people:
        return None
    if perspectives.difference:
        return _between_groups(perspectives.difference)
    careless = [who for who, flag in assessors.flags.items() if flag.partner is None]
    by_carelessness = 1 - _disagreement(assessors.panel.without(careless)) / max(_disagreement(assessors.panel), 1e-9)
    answers = perspectives.answers
    by_strictness = _strictness(answers.by(np.setdiff1d(np.arange(answers.n_assessors), careless)))
    is_graded = answers.is_ordered or answers.yes.shape[1] == 1
    habit = "strictness" if is_graded else "the classes that they favour"
    leaning = f"Differences in {habit} account for {by_strictness:.0%} of the"
    camps = "No camps show beyond chance."
    if perspectives.camps.views is None:
        camps = "There are too few assessors, or shared items, to look for camps."
    if by_carelessness >= max(_LEAST_CARELESSNESS, by_strictness / 2):
        few = "One careless assessor adds" if len(careless) == 1 else f"{len(careless):,} careless assessors add"
        detail = f"Without those flagged as careless, two votes differ {by_carelessness:.0%} less often."
        rest = f" {leaning} rest." if by_strictness >= _LEAST_STRICTNESS else ""
        return Cause("careless", f"{few} to the disagreement", f"{detail}{rest} {camps}")
    if by_strictness >= _LEAST_STRICTNESS:
        detail = f"{leaning} disagreement. {camps}"
        return Cause("strictness", f"The assessors differ in {habit}", detail)
    little = f"Careless assessors and differences in {habit} explain little of it."
    if classes.has_dominant_pair and not classes.scaled.is_banded:
        return Cause("classes", "Much of the disagreement is between two classes", f"{little} {camps}")
    if (views := perspectives.camps.views) is None:
        detail = "Telling noise from different views needs groups, or six assessors who share many items."
    elif views.hints_at_a_difference:
        detail = f"{little} There is a hint of two camps, too slight to be sure of."
    elif assessors.strongest_leaning(perspectives.scaled.banded.ratings):
        detail = f"Some assessors lean one way, which explains little of it. {camps}"
    else:
        return Cause("noise", "The disagreement looks like scattered noise", f"{little} {camps}")
    return Cause("unknown", "The disagreement has no clear cause", detail)


def _who(difference: GroupDifference) -> str:
    grouping = difference.comparison.grouping
    if grouping.column == CAMPS:
        return f"Two camps, of {grouping.sizes[0]:,} and {counted(grouping.sizes[1], 'assessor')},"
    return f"The groups {listed([difference.pair.first, difference.pair.second])}"


def _between_groups(difference: GroupDifference) -> Cause:
    comparison, pair = difference.comparison, difference.pair
    names = pair.first, pair.second
    one, other = (comparison.within[name].beyond_chance.value for name in names)
    parts = [
        f"Agreement within each is {one:z.2f} and {other:z.2f} (alpha), and between them "
        f"{pair.beyond_chance.value:z.2f} (xRR)."
    ]
    if difference.position is not None:
        shares = (f"{comparison.shares[name].value[difference.position]:.0%}" for name in names)
        name = listed([comparison.scaled.banded.data.classes[difference.position]])
        parts.append(f"They choose {name} in {' and '.join(shares)} of their votes.")
    caveat = ["They are too few to show that this holds for other people like them."] if comparison.has_too_few else []
    if difference.kind == "views":
        parts.append("Strictness and noise do not explain the gap, so one true class per item may be the wrong model.")
        return Cause("views", f"{_who(difference)} see particular items differently", " ".join(parts + caveat))
    parts.append("Beyond that, no clear difference shows in how they see particular items.")
    return Cause("strictness", f"{_who(difference)} differ in strictness", " ".join(parts + caveat))


def _disagreement(panel: Panel) -> float:
    met = panel.others > 0
    return float(1 - (panel.allies[met] / panel.others[met]).mean()) if met.any() else 0


def _strictness(answers: BinaryVotes) -> float:
    """The assessors' own share of the variance within items, if it is beyond doubt."""
    if not len(answers.item) or not (design := Design.of(answers.item, answers.assessor)).is_crossed:
        return 0
    columns = [answers.yes.sum(axis=1)] if answers.is_ordered else answers.yes.T
    terms = [design.terms(column)[1:] for column in columns]
    between, noise = np.sum([[term.mean_square for term in pair] for pair in terms], axis=0)
    assessors, left = terms[0]
    if between < 1e-12 or fdtrc(assessors.freedom, left.freedom, between / max(noise, 1e-12)) > 0.001:
        return 0
    own = (between - noise) / assessors.multiplier
    return float(own / (own + noise))
