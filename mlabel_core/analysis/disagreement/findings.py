"""The few plain statements with which the page, the command and the report open, ranked by what the user should do."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mlabel_core.analysis.disagreement.assessors.records import KINDS, LEAST_VOTES, AssessorAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, ScaledVotes
from mlabel_core.analysis.disagreement.groups.comparison import DIFFERENCES, GroupComparison
from mlabel_core.analysis.disagreement.intervals import span
from mlabel_core.data.dataset import Names
from mlabel_core.support.wording import counted, listed, told_apart

if TYPE_CHECKING:
    from mlabel_core.analysis.disagreement.summary import Summary

# The order in which findings are acted on. Mending an earlier one changes the later ones.
_PRIORITIES = ("level", "groups", "flags", "classes", "assessor", "overall", "items", "background")
# The shares of all disagreement that a cause must account for.
_LEAST_CARELESSNESS, _LEAST_STRICTNESS = 0.05, 0.12


@dataclass(frozen=True)
class Finding:
    """One statement about the votes.

    Attributes:
        view: where the evidence is: questions, overall, classes, assessors, groups or items.
        advice: what to do about it, if anything.
        priority: one of _PRIORITIES.
        assessor: the one whom it is about, if any.
        shows_habits: whether the evidence is that assessor's use of the classes.
        kind: for the finding on the cause of the disagreement: views, strictness, careless, classes, noise or unknown.
    """

    view: str
    headline: str
    detail: str
    advice: str = ""
    priority: str = "background"
    assessor: str | None = None
    shows_habits: bool = False
    kind: str = ""

    def to_json(self) -> dict[str, str]:
        """Returns a dict of the finding's view, headline, detail and advice."""
        return {"view": self.view, "headline": self.headline, "detail": self.detail, "advice": self.advice}


def ranked_findings(summary: "Summary") -> list[Finding]:
    """Returns a list of `Finding`s about one question's disagreement, each a headline with detail and advice. The one
    to act on first is at the front.

    Confusions and leanings are mere background where alpha is high, and so is a leaning that explains little.
    """
    cause = summary.cause
    is_high = (summary.agreement.krippendorff_alpha.value or 0) >= RELIABLE

    def rank(finding: Finding) -> int:
        """Returns the finding's place among the priorities, in the light of alpha and of the cause."""
        is_slight = finding.shows_habits and cause is not None and cause.kind != "strictness"
        is_minor = is_high and finding.priority in ("classes", "assessor")
        return _PRIORITIES.index("background" if is_slight or is_minor else finding.priority)

    found = [_on_alpha(summary), _on_classes(summary), _on_assessors(summary)]
    if summary.rounds:
        detail = "Other figures use each assessor's latest vote."
        found.append(Finding("overall", summary.rounds.headline, detail, priority="overall"))
    found += [_on_drift(summary), _on_items(summary)]
    if cause and cause.kind not in ("unknown", "classes"):  # A dominant pair has a finding of its own.
        found.append(cause)
    return sorted(filter(None, found), key=rank)


def _on_alpha(summary: "Summary") -> Finding:
    """Returns a `Finding` whose headline grades the agreement from low to high by alpha, if alpha is defined."""
    found = summary.agreement
    priority = "overall"
    alpha, percent = found.krippendorff_alpha, found.percent_agreement.value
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
    if not summary.scaled.is_continuous:
        detail += f" Two votes on an item match {percent:.0%} of the time."
    if found.level == "nominal" and summary.scaled.likely_scale is not None:
        advice, priority = "If the classes are ratings, choose an ordered level.", "level"
    name = "alpha" if found.level == "nominal" else f"{found.level} alpha"
    among = " among the people" if summary.leaves_out_judges else ""
    return Finding("overall", f"Agreement{among} is {grade}: {name} {alpha.value:z.2f}", detail, advice, priority)


def explain_paradox(summary: "Summary") -> str:
    """Returns the sentences that say why a high raw agreement comes with a low alpha, or "" where it does not."""
    found = summary.agreement
    shares = summary.classes.by_chance
    alpha = found.krippendorff_alpha.value
    percent = found.percent_agreement.value
    chance = shares @ shares
    if alpha is None or percent is None or percent < 0.7 or alpha >= TENTATIVE:
        return ""
    opening = f"Votes match {percent:.0%} of the time, yet alpha is {alpha:z.2f}"
    if found.level != "nominal" and (percent - chance) / (1 - chance) >= TENTATIVE:
        reason = "a far miss weighs heavily and the few disagreements are far apart"
        return f"{opening}, because at the {found.level} level {reason}."
    closing = f"guessing alone would match {chance:.0%} of the time, and alpha credits only what is gained beyond that."
    if shares.max() < 0.7:
        classes = counted(len(summary.classes.compared), "class", "classes")
        return f"{opening}. Both are right: with {classes}, {closing}"
    dominant = f"{shares.max():.0%} of the votes are for {_quoted(summary.classes.data.classes, shares.argmax())}"
    remedy = f"Gwet's AC1, which allows for that, is {found.gwet_ac1.value:z.2f}."
    return f"{opening}. Both are right: {dominant}, so {closing} {remedy}"


def _on_classes(summary: "Summary") -> Finding | None:
    """Returns a `Finding` whose headline names the most confused pair of classes, or says that none stands out. It is
    None if no classes can be compared, or for continuous ratings.
    """
    classes = summary.classes
    if not len(classes.compared) or summary.scaled.is_continuous:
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
        return replace(found, advice=advice, priority="classes") if classes.has_dominant_pair else found
    weak, strong = sorted((pair.first, pair.second), key=lambda position: classes.confirmed.value[position])
    first, second = (f"{_quoted(names, at)} {classes.confirmed.value[at]:.0%}" for at in (weak, strong))
    detail = f"A second vote confirms {first} of the time, and {second}."
    return Finding("classes", f"{both} are confused on {counted(pair.items, 'item')}", detail)


def _on_assessors(summary: "Summary") -> Finding | None:
    """Returns a `Finding` whose headline says which assessor is flagged, leans one way or agrees least, or that none
    does. It is None if nobody can be compared.
    """
    if (assessors := summary.assessors) is None or not assessors.agreement.count.any():
        return None
    if assessors.may_not_be_people:
        return Finding("assessors", "The columns may not be people", assessors.flag_limits)
    if assessors.flags:
        return _on_flags(assessors)
    names = assessors.names
    shares = assessors.agreement
    judged = assessors.judged
    if not len(judged):
        detail = f"Nobody has {LEAST_VOTES} votes on items that others voted on too."
        return Finding("assessors", "Too few votes to judge any assessor", detail)
    if not summary.is_divided and (found := _on_leaning(assessors, summary.scaled.banded)):
        return found
    if len(names) == 2:
        return Finding("assessors", "The two assessors use the classes alike", "Neither leans one way beyond chance.")
    lowest = judged[np.argmin(shares.high[judged])]
    if shares.high[lowest] >= assessors.mean_agreement():
        who = "Each" if len(judged) == len(names) else f"Each who has {LEAST_VOTES} votes to compare"
        detail = f"{who} matches the others {span(shares.value[judged], '.0%')} of the time."
        return Finding("assessors", "No assessor stands out", detail)
    own = shares.value[lowest]
    rest = assessors.mean_agreement(without=lowest)
    caveat = ", and since groups differ it may be a view, not a fault" if summary.is_divided else ""
    detail = f"Matches the others {own:.0%} of the time. The rest average {rest:.0%}. Nobody is flagged{caveat}."
    found = Finding("assessors", f"{_quoted(names, lowest)} agrees least", detail, assessor=str(names[lowest]))
    advice = "Go through their votes with them, and see what excluding them changes."
    return found if summary.is_divided or own >= 0.9 * rest else replace(found, advice=advice, priority="assessor")


def _on_flags(assessors: AssessorAgreement) -> Finding:
    """Returns a `Finding` whose headline names the assessor flagged for careless or copied votes, or counts them if
    there are several.
    """
    flags = assessors.flags
    names = assessors.names
    first = next(iter(flags))
    headline, detail = f"{_quoted(names, first)} seems to be {KINDS[flags[first].kind].lower()}", flags[first].evidence
    if len(flags) > 1:
        parts = []
        for kind, title in KINDS.items():
            if those := [who for who, flag in flags.items() if flag.kind == kind]:
                parts.append(f"{_quoted(names, *those) if len(flags) <= 3 else len(those)} for {title.lower()}")
        share = assessors.volume[list(flags)].sum() / assessors.volume.sum()
        headline = f"{len(flags):,} assessors are flagged"
        detail = f"{', '.join(parts)}. They gave {share:.0%} of the votes."
    advice = "Look at their votes, and see what excluding them changes."
    priority = "flags" if assessors.suspects else "assessor"
    return Finding("assessors", headline, detail, advice, priority, str(names[first]))


def _on_leaning(assessors: AssessorAgreement, scaled: ScaledVotes) -> Finding | None:
    """Returns a `Finding` whose headline names the assessor who is harshest, most lenient or keenest on a class, or
    None if nobody clearly is.
    """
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
    return Finding("assessors", headline, detail, advice, "assessor", name, shows_habits=True)


def _on_drift(summary: "Summary") -> Finding | None:
    """Returns a `Finding` whose headline names the assessors whose votes change over time, or None if nobody's do."""
    if not (drift := summary.drift):
        return None
    headline = f"The votes of {listed([each.assessor for each in drift], most=3)} change over time"
    if not any(each.is_for_worse for each in drift):
        return Finding("assessors", headline, drift[0].message)
    advice = "Look at their later votes, and see what leaving those out changes."
    return Finding("assessors", headline, drift[0].message, advice, "flags", drift[0].assessor)


def _on_items(summary: "Summary") -> Finding | None:
    """Returns a `Finding` whose headline counts the tied items or else the disputed ones. It is None if no item has two
    votes, or for continuous ratings.
    """
    items = summary.items
    paired = summary.agreement.paired_items
    if not paired or summary.scaled.is_continuous:
        return None
    enough = "two or more single-class votes" if items.data.votes.class_sets else "two or more votes"
    among = "" if paired == len(items.data.items) else f" that have {enough}"
    if not items.disputed:
        return Finding("items", "No item is contested", "Wherever votes can be compared, they are unanimous.")
    detail = f"The votes are unanimous on {paired - items.disputed:,} of the {counted(paired, 'item')}{among}."
    if items.tied:
        headline = f"{counted(items.tied, 'item')} {'has' if items.tied == 1 else 'have'} a tied vote"
        return Finding("items", headline, detail, "Decide those in Review, or ask for another vote.", "items")
    headline = f"{counted(items.disputed, 'item')} {'splits' if items.disputed == 1 else 'split'} the assessors"
    return Finding("items", headline, f"{detail} None is tied.")


def find_cause(summary: "Summary") -> Finding | None:
    """Returns a `Finding` on what best explains the disagreement, whose `kind` is "views", "strictness", "careless",
    "classes", "noise" or "unknown".

    It is None with fewer than ten disputed items, or if the assessors are unnamed or may not be people.
    """
    assessors = summary.assessors
    groups = summary.groups
    if assessors is None or assessors.may_not_be_people or summary.items.disputed < 10:
        return None
    if groups.dividing:
        return _on_groups(groups.dividing)

    def cause(kind: str, headline: str, *sentences: str) -> Finding:
        """Returns the finding for this kind of cause, with these sentences as its detail."""
        return Finding("assessors", headline, " ".join(sentences), shows_habits=kind == "strictness", kind=kind)

    panel = assessors.panel
    answers = groups.answers
    views = groups.camp_search[1]
    careless = [who for who, flag in assessors.flags.items() if flag.partner is None]
    by_carelessness = 1 - panel.where(~np.isin(panel.assessor, careless)).disagreement / max(panel.disagreement, 1e-9)
    by_strictness = answers.by(np.setdiff1d(np.arange(answers.n_assessors), careless)).strictness()
    habit = "strictness" if answers.is_ordered or answers.yes.shape[1] == 1 else "the classes that they favour"
    leaning = f"Differences in {habit} account for {by_strictness:.0%} of the"
    too_few = "There are too few assessors, or shared items, to look for camps."
    camps = "No camps show beyond chance." if views else too_few
    if by_carelessness >= max(_LEAST_CARELESSNESS, by_strictness / 2):
        few = "One careless assessor adds" if len(careless) == 1 else f"{len(careless):,} careless assessors add"
        detail = f"Without those flagged as careless, two votes differ {by_carelessness:.0%} less often."
        rest = f" {leaning} rest." if by_strictness >= _LEAST_STRICTNESS else ""
        return cause("careless", f"{few} to the disagreement", detail + rest, camps)
    if by_strictness >= _LEAST_STRICTNESS:
        return cause("strictness", f"The assessors differ in {habit}", f"{leaning} disagreement.", camps)
    little = f"Careless assessors and differences in {habit} explain little of it."
    if summary.classes.has_dominant_pair and not summary.scaled.is_continuous:
        return cause("classes", "Much of the disagreement is between two classes", little, camps)
    if views is None:
        detail = "Telling noise from different views needs groups, or six assessors who share many items."
    elif views.differ():
        detail = f"{little} There is a hint of two camps, too slight to be sure of."
    elif assessors.strongest_leaning(summary.scaled.banded.ratings):
        detail = f"Some assessors lean one way, which explains little of it. {camps}"
    else:
        return cause("noise", "The disagreement looks like scattered noise", little, camps)
    return cause("unknown", "The disagreement has no clear cause", detail)


def _on_groups(comparison: GroupComparison) -> Finding:
    """Returns a `Finding` whose headline says that two groups of assessors differ, in their views or in strictness."""
    pair = comparison.furthest_apart
    sizes = comparison.grouping.sizes
    kind = comparison.difference
    assert pair and kind
    names = pair.first, pair.second
    who = f"The groups {listed(names)}"
    if comparison.grouping.is_from_votes:
        who = f"Two camps, of {sizes[0]:,} and {counted(sizes[1], 'assessor')},"
    within = " and ".join(f"{comparison.within[name].beyond_chance.value:z.2f}" for name in names)
    detail = f"Agreement within each is {within} (alpha), and between them {pair.beyond_chance.value:z.2f} (xRR)."
    if (position := comparison.leaning(pair)) is not None:
        shares = " and ".join(f"{comparison.shares[name].value[position]:.0%}" for name in names)
        chosen = listed([comparison.scaled.banded.data.classes[position]])
        detail += f" They choose {chosen} in {shares} of their votes."
    if kind == "views":
        advice = "Consider labels for each group, or shares of opinion."
        detail += " Strictness and noise do not explain the gap, so one true class per item may be the wrong model."
    else:
        advice = "Agree on one threshold."
        detail += " Beyond that, no clear difference shows in how they see particular items."
    if comparison.has_too_few:
        detail += " They are too few to show that this holds for other people like them."
    return Finding("groups", f"{who} {DIFFERENCES[kind]}", detail, advice, "groups", kind=kind)


def _quoted(names: Names, *positions: int | np.intp) -> str:
    """Returns the names at these positions as quoted text, shortened so that all of `names` stay distinct."""
    short = told_apart(names, 50)
    return listed([short[position] for position in positions])
