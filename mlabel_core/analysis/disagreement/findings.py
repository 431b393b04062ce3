"""The few plain statements with which the page, the command and the report open, ranked by what the user should do."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from mlabel_core.analysis.disagreement.assessors.records import KINDS, LEAST_VOTES, AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, Agreement, ScaledVotes
from mlabel_core.analysis.disagreement.groups.perspectives import Cause
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.analysis.rounds.change import Rounds
from mlabel_core.analysis.rounds.drift import Drift
from mlabel_core.data.dataset import Names
from mlabel_core.support.wording import counted, listed, told_apart

_DOMINANT = 0.7


class Priority(IntEnum):
    """The order in which findings are acted on. Mending an earlier one changes the later ones."""

    LEVEL = 0
    GROUPS = 1
    FLAGS = 2
    CLASSES = 3
    ASSESSOR = 4
    OVERALL = 5
    ITEMS = 6
    BACKGROUND = 7


@dataclass(frozen=True)
class Finding:
    """One statement about the votes.

    Attributes:
        view: where the evidence is: questions, overall, classes, assessors, groups or items.
        advice: what to do about it, if anything.
        assessor: the one whom it is about, if any.
        shows_habits: whether the evidence is that assessor's use of the classes.
    """

    view: str
    headline: str
    detail: str
    advice: str = ""
    priority: Priority = Priority.BACKGROUND
    assessor: str | None = None
    shows_habits: bool = False

    def to_json(self) -> dict[str, str]:
        """Returns the finding as the command prints it."""
        return {"view": self.view, "headline": self.headline, "detail": self.detail, "advice": self.advice}


def ranked(found: list[Finding], agreement: Agreement, cause: Cause | None) -> list[Finding]:
    """Returns the findings by priority.

    Confusions and leanings are mere background where alpha is high, and so is a leaning that explains little.
    """
    is_high = (agreement.krippendorff_alpha.value or 0) >= RELIABLE

    def priority(finding: Finding) -> Priority:
        is_slight = finding.shows_habits and cause is not None and cause.kind != "strictness"
        is_minor = is_high and finding.priority in (Priority.CLASSES, Priority.ASSESSOR)
        return Priority.BACKGROUND if is_slight or is_minor else finding.priority

    return sorted(found, key=priority)


def overall_finding(found: Agreement, scaled: ScaledVotes, leaves_out_judges: bool) -> Finding:
    """Returns the finding that grades alpha."""
    alpha, percent = found.krippendorff_alpha, found.percent_agreement.value
    priority = Priority.OVERALL
    if percent is None:
        advice = "Have at least two assessors label some of the same items."
        return Finding("overall", "Agreement cannot be measured", str(found.percent_agreement.reason), advice, priority)
    if alpha.value is None:
        detail = f"Alpha is undefined. {alpha.reason}"
        return Finding("overall", f"Votes match {percent:.0%} of the time", detail, "", priority)
    advice = "Go through the most contested items together, and sharpen the guidelines."
    if alpha.value >= RELIABLE:
        grade, standard, advice = "high", f"above the {RELIABLE} usually asked of reliable labels", ""
    elif alpha.value >= TENTATIVE:
        grade, standard = "fairly high", f"short of the {RELIABLE} usually asked of reliable labels"
    else:
        grade = "moderate" if alpha.value >= 0.4 else "low"
        standard = f"below the {TENTATIVE} usually asked even for tentative conclusions"
    detail = f"That is {standard}."
    if not advice and alpha.low is not None and alpha.low < TENTATIVE:
        detail += f" Its interval reaches down to {alpha.low:z.2f}."
        advice = "Have more items labelled twice before you rely on it."
    if not scaled.is_continuous:
        detail += f" Two votes on an item match {percent:.0%} of the time."
    if found.level == "nominal" and scaled.likely_scale is not None:
        advice, priority = "If the classes are ratings, choose an ordered level.", Priority.LEVEL
    name = "alpha" if found.level == "nominal" else f"{found.level} alpha"
    among = " among the people" if leaves_out_judges else ""
    return Finding("overall", f"Agreement{among} is {grade}: {name} {alpha.value:z.2f}", detail, advice, priority)


def paradox(found: Agreement, classes: ClassAgreement) -> str:
    """Returns why a high raw agreement comes with a low alpha, or "" where it does not."""
    alpha, percent = found.krippendorff_alpha.value, found.percent_agreement.value
    if alpha is None or percent is None or percent < 0.7 or alpha >= TENTATIVE:
        return ""
    shares, opening = classes.by_chance, f"Votes match {percent:.0%} of the time, yet alpha is {alpha:z.2f}"
    chance, commonest = shares @ shares, _quoted(classes.data.classes, shares.argmax())
    if found.level != "nominal" and (percent - chance) / (1 - chance) >= TENTATIVE:
        return (
            f"{opening}, because at the {found.level} level a far miss weighs heavily and the few disagreements are "
            "far apart."
        )
    closing = f"guessing alone would match {chance:.0%} of the time, and alpha credits only what is gained beyond that."
    if shares.max() < _DOMINANT:
        return f"{opening}. Both are right: with {counted(len(classes.compared), 'class', 'classes')}, {closing}"
    return (
        f"{opening}. Both are right: {shares.max():.0%} of the votes are for {commonest}, so {closing} "
        f"Gwet's AC1, which allows for that, is {found.gwet_ac1.value:z.2f}."
    )


def class_finding(classes: ClassAgreement) -> Finding | None:
    """Returns the finding about the most confused pair of classes, or None if no classes can be compared."""
    if not len(classes.compared) or classes.scaled.is_banded:
        return None
    if not classes.pairs:
        return Finding("classes", "No classes are confused", "No item has votes for two different classes.")
    pair, names = classes.pairs[0], classes.data.classes
    both = _quoted(names, pair.first, pair.second)
    if pair.share < 0.01:
        detail = f"Even the most confused, {both}, make up under 1% of all disagreement."
        return Finding("classes", "No pair of classes stands out", detail)
    if len(classes.compared) > 2:
        detail = f"They make up {pair.share:.0%} of all disagreement, on {counted(pair.items, 'item')}."
        found = Finding("classes", f"{both} are confused most", detail)
        advice = "Say in the guidelines how to tell them apart, or merge them."
        return replace(found, advice=advice, priority=Priority.CLASSES) if classes.has_dominant_pair else found
    weak, strong = sorted((pair.first, pair.second), key=lambda position: classes.confirmed.value[position])
    first, second = (f"{_quoted(names, at)} {classes.confirmed.value[at]:.0%}" for at in (weak, strong))
    detail = f"A second vote confirms {first} of the time, and {second}."
    return Finding("classes", f"{both} are confused on {counted(pair.items, 'item')}", detail)


def assessor_finding(assessors: AssessorAgreement | None, scaled: ScaledVotes, is_divided: bool) -> Finding | None:
    """Returns the finding about who is flagged, leans one way or agrees least, or None if nobody can be compared."""
    if assessors is None or not assessors.agreement.count.any():
        return None
    if assessors.may_not_be_people:
        return Finding("assessors", "The columns may not be people", assessors.flag_limits)
    if assessors.flags:
        return _flag_finding(assessors)
    if not len(assessors.judged):
        detail = f"Nobody has {LEAST_VOTES} votes on items that others voted on too."
        return Finding("assessors", "Too few votes to judge any assessor", detail)
    if not is_divided and (found := _leaning_finding(assessors, scaled)):
        return found
    names, shares = assessors.names, assessors.agreement
    if len(names) == 2:
        return Finding("assessors", "The two assessors use the classes alike", "Neither leans one way beyond chance.")
    lowest = assessors.judged[np.argmin(shares.high[assessors.judged])]
    if shares.high[lowest] < assessors.mean_agreement():
        detail = (
            f"Matches the others {shares.value[lowest]:.0%} of the time. The rest average "
            f"{assessors.mean_agreement(without=lowest):.0%}. Nobody is flagged"
            f"{', and since groups differ it may be a view, not a fault' if is_divided else ''}."
        )
        found = Finding("assessors", f"{_quoted(names, lowest)} agrees least", detail, assessor=str(names[lowest]))
        is_far = not is_divided and shares.value[lowest] < 0.9 * assessors.mean_agreement(without=lowest)
        advice = "Go through their votes with them, and see what excluding them changes."
        return replace(found, advice=advice, priority=Priority.ASSESSOR) if is_far else found
    values = shares.value[assessors.judged]
    span = " to ".join(dict.fromkeys(f"{end:.0%}" for end in (values.min(), values.max())))
    who = "Each" if len(values) == len(names) else f"Each who has {LEAST_VOTES} votes to compare"
    return Finding("assessors", "No assessor stands out", f"{who} matches the others {span} of the time.")


def _flag_finding(assessors: AssessorAgreement) -> Finding:
    """Returns the finding that names the flagged assessor, or counts the flagged if there are several."""
    flags, names = list(assessors.flags.values()), assessors.names
    headline = f"{_quoted(names, flags[0].assessor)} seems to be {KINDS[flags[0].kind].lower()}"
    detail = flags[0].evidence
    if len(flags) > 1:
        kinds = ", ".join(
            f"{_quoted(names, *(flag.assessor for flag in flags if flag.kind == kind)) if len(flags) <= 3 else n} for "
            f"{KINDS[kind].lower()}"
            for kind, n in Counter(flag.kind for flag in flags).items()
        )
        share = assessors.volume[list(assessors.flags)].sum() / assessors.volume.sum()
        headline, detail = f"{len(flags):,} assessors are flagged", f"{kinds}. They gave {share:.0%} of the votes."
    advice = "Look at their votes, and see what excluding them changes."
    priority = Priority.FLAGS if assessors.suspects else Priority.ASSESSOR
    return Finding("assessors", headline, detail, advice, priority, str(names[flags[0].assessor]))


def _leaning_finding(assessors: AssessorAgreement, scaled: ScaledVotes) -> Finding | None:
    """Returns the finding that names the assessor who is harshest, most lenient or keenest on a class, if any is."""
    if (leaning := assessors.strongest_leaning(scaled.ratings)) is None:
        return None
    who, others = _quoted(assessors.names, leaning.assessor), "the others" if len(assessors.names) > 2 else "the other"
    if leaning.position is None:
        headline = f"{who} rates {'higher' if leaning.own > leaning.usual else 'lower'} than {others}"
        detail = f"Their mean rating is {leaning.own:z,.2f}, against {leaning.usual:z,.2f} on the same items."
    else:
        name = _quoted(assessors.data.classes, leaning.position)
        headline = f"{who} leans towards {name}"
        detail = f"They choose {name} for {leaning.own:.0%} of their items, and {others} for {leaning.usual:.0%}."
    advice = "Agree on shared examples of borderline items."
    name = str(assessors.names[leaning.assessor])
    return Finding("assessors", headline, detail, advice, Priority.ASSESSOR, name, shows_habits=True)


def rounds_finding(rounds: Rounds | None) -> Finding | None:
    """Returns the finding about how alpha changed over the rounds, or None without rounds."""
    if rounds is None:
        return None
    return Finding("overall", rounds.headline, "Other figures use each assessor's latest vote.", "", Priority.OVERALL)


def drift_finding(drift: list[Drift]) -> Finding | None:
    """Returns the finding about the assessors whose votes change over time, or None if nobody's do."""
    if not drift:
        return None
    headline = f"The votes of {listed([each.assessor for each in drift], most=3)} change over time"
    if not any(each.is_for_worse for each in drift):
        return Finding("assessors", headline, drift[0].message)
    advice = "Look at their later votes, and see what leaving those out changes."
    return Finding("assessors", headline, drift[0].message, advice, Priority.FLAGS, drift[0].assessor)


def item_finding(items: ItemAgreement) -> Finding | None:
    """Returns the finding about tied and disputed items, or None without pairs of votes or for continuous ratings."""
    if not (paired := len(items.scaled.tally.paired.size)) or items.scaled.is_continuous:
        return None
    enough = "two or more single-class votes" if items.data.votes.class_sets else "two or more votes"
    among = "" if paired == len(items.data.items) else f" that have {enough}"
    if not items.disputed:
        return Finding("items", "No item is contested", "Wherever votes can be compared, they are unanimous.")
    detail = f"The votes are unanimous on {paired - items.disputed:,} of the {counted(paired, 'item')}{among}."
    if items.tied:
        headline = f"{counted(items.tied, 'item')} {'has' if items.tied == 1 else 'have'} a tied vote"
        return Finding("items", headline, detail, "Decide those in Review, or ask for another vote.", Priority.ITEMS)
    headline = f"{counted(items.disputed, 'item')} {'splits' if items.disputed == 1 else 'split'} the assessors"
    return Finding("items", headline, f"{detail} None is tied.")


def cause_finding(cause: Cause | None, is_divided: bool) -> Finding | None:
    """Returns the finding about the cause of the disagreement, or None if it is unknown or another finding gives it."""
    if cause is None or cause.kind in ("unknown", "classes"):
        return None
    if not is_divided:
        return Finding("assessors", cause.headline, cause.detail, shows_habits=cause.kind == "strictness")
    advice = {"views": "Consider labels for each group, or shares of opinion.", "strictness": "Agree on one threshold."}
    return Finding("groups", cause.headline, cause.detail, advice[cause.kind], Priority.GROUPS)


def _quoted(names: Names, *positions: int | np.intp) -> str:
    """Returns the names at these positions as a quoted list, shortened so that all of `names` stay distinct."""
    short = told_apart(names, 50)
    return listed([short[position] for position in positions])
