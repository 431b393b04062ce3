"""The few plain statements with which the page, the command and the report open."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mlabel_core.analysis.disagreement.assessors.flags import LEAST_VOTES
from mlabel_core.analysis.disagreement.assessors.records import AssessorAgreement
from mlabel_core.analysis.disagreement.classes import ClassAgreement
from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.items import ItemAgreement
from mlabel_core.data.dataset import Names
from mlabel_core.support.wording import counted, listed, told_apart

# Krippendorff's own thresholds for alpha.
RELIABLE, TENTATIVE = 0.8, 0.667

_DOMINANT = 0.7

_FLAG_PHRASES = {
    "constant": "always voting the same",
    "swap": "swapping two classes",
    "random": "voting at random",
    "copy": "sharing mistakes",
}


@dataclass(frozen=True)
class Finding:
    """`view` is where the evidence is: questions, overall, classes, assessors, groups or items."""

    view: str
    headline: str
    detail: str


def overall_finding(found: Agreement, looks_like_a_scale: bool, leaves_out_judges: bool) -> Finding:
    alpha, percent = found.krippendorff_alpha, found.percent_agreement.value
    if percent is None:
        return Finding("overall", "Agreement cannot be measured", str(found.percent_agreement.reason))
    if alpha.value is None:
        return Finding("overall", f"Votes match {percent:.0%} of the time", f"Alpha is undefined. {alpha.reason}")
    if alpha.value >= RELIABLE:
        grade, advice = "high", f"above the {RELIABLE} usually asked of reliable labels"
    elif alpha.value >= TENTATIVE:
        grade, advice = "fairly high", f"short of the {RELIABLE} usually asked of reliable labels"
    else:
        grade = "moderate" if alpha.value >= 0.4 else "low"
        advice = f"below the {TENTATIVE} usually asked even for tentative conclusions"
    detail = f"That is {advice}. Two votes on an item match {percent:.0%} of the time."
    if found.level == "nominal" and looks_like_a_scale:
        detail += " If the classes are ratings, choose an ordered level."
    name = "alpha" if found.level == "nominal" else f"{found.level} alpha"
    among = " among the people" * leaves_out_judges
    return Finding("overall", f"Agreement{among} is {grade}: {name} {alpha.value:z.2f}", detail)


def paradox(found: Agreement, classes: ClassAgreement) -> str:
    """Why a high raw agreement comes with a low alpha; empty where it does not."""
    alpha, percent = found.krippendorff_alpha.value, found.percent_agreement.value
    if alpha is None or percent is None or percent < 0.7 or alpha >= TENTATIVE:
        return ""
    shares = classes.by_chance
    chance, commonest = shares @ shares, _short(classes.data.classes)[shares.argmax()]
    if found.level != "nominal" and (percent - chance) / (1 - chance) >= TENTATIVE:
        return (
            f"Votes match {percent:.0%} of the time, yet alpha is {alpha:z.2f}, because at the {found.level} level a "
            "far miss weighs heavily and the few disagreements are far apart."
        )
    opening = f"Votes match {percent:.0%} of the time, yet alpha is {alpha:z.2f}. Both are right:"
    closing = f"guessing alone would match {chance:.0%} of the time, and alpha credits only what is gained beyond that."
    if shares.max() < _DOMINANT:
        return f"{opening} with {counted(len(classes.compared), 'class', 'classes')}, {closing}"
    return (
        f"{opening} {shares.max():.0%} of the votes are for {listed([commonest])}, so {closing} "
        f"Gwet's AC1, which allows for that, is {found.gwet_ac1.value:z.2f}."
    )


def class_finding(classes: ClassAgreement) -> Finding | None:
    if not len(classes.compared):
        return None
    if not classes.pairs:
        return Finding("classes", "No classes are confused", "No item has votes for two different classes.")
    pair, names = classes.pairs[0], _short(classes.data.classes)
    both = listed([names[pair.first], names[pair.second]])
    if pair.share < 0.01:
        detail = f"Even the most confused, {both}, make up under 1% of all disagreement."
        return Finding("classes", "No pair of classes stands out", detail)
    if len(classes.compared) > 2:
        detail = f"They make up {pair.share:.0%} of all disagreement, on {counted(pair.items, 'item')}."
        return Finding("classes", f"{both} are confused most", detail)
    weak, strong = sorted((pair.first, pair.second), key=lambda position: classes.confirmed.value[position])
    return Finding(
        "classes",
        f"{both} are confused on {counted(pair.items, 'item')}",
        f"A second vote confirms {listed([names[weak]])} {classes.confirmed.value[weak]:.0%} of the time, and "
        f"{listed([names[strong]])} {classes.confirmed.value[strong]:.0%}.",
    )


def assessor_finding(assessors: AssessorAgreement | None, is_divided: bool) -> Finding | None:
    if assessors is None or not assessors.agreement.count.any():
        return None
    if assessors.may_not_be_people:
        return Finding("assessors", "The columns may not be people", assessors.flag_limits)
    flags, names, shares = list(assessors.flags.values()), _short(assessors.names), assessors.agreement
    if len(flags) == 1:
        headline = f"{listed([names[flags[0].assessor]])} seems to be {_FLAG_PHRASES[flags[0].kind]}"
        return Finding("assessors", headline, flags[0].evidence)
    if flags:
        kinds = ", ".join(
            f"{listed([names[flag.assessor] for flag in flags if flag.kind == kind]) if len(flags) <= 3 else n} for "
            f"{_FLAG_PHRASES[kind]}"
            for kind, n in Counter(flag.kind for flag in flags).items()
        )
        share = assessors.volume[list(assessors.flags)].sum() / assessors.volume.sum()
        return Finding(
            "assessors", f"{len(flags):,} assessors are flagged", f"{kinds}. They gave {share:.0%} of the votes."
        )
    if not len(assessors.judged):
        detail = f"Nobody has {LEAST_VOTES} votes on items that others voted on too."
        return Finding("assessors", "Too few votes to judge any assessor", detail)
    if len(names) == 2:
        return _leaning(assessors)
    lowest = assessors.judged[np.argmin(shares.high[assessors.judged])]
    if shares.high[lowest] < assessors.mean_agreement():
        detail = (
            f"Matches the others {shares.value[lowest]:.0%} of the time. The rest average "
            f"{assessors.mean_agreement(without=lowest):.0%}. Nobody is flagged"
            f"{', and since groups differ it may be a view, not a fault' * is_divided}."
        )
        return Finding("assessors", f"{listed([names[lowest]])} agrees least", detail)
    values = shares.value[assessors.judged]
    span = " to ".join(dict.fromkeys(f"{end:.0%}" for end in (values.min(), values.max())))
    who = "Each" if len(values) == len(names) else f"Each who has {LEAST_VOTES} votes to compare"
    return Finding("assessors", "No assessor stands out", f"{who} matches the others {span} of the time.")


def _short(names: Names) -> list[str]:
    return told_apart(names, 50)


def _leaning(assessors: AssessorAgreement) -> Finding:
    """Of two assessors neither can be blamed, but one may favour a class."""
    panel = assessors.panel
    shared = np.flatnonzero(panel.others > 0)
    votes = np.zeros(panel.shape[1:])
    np.add.at(votes, (panel.assessor[shared], panel.choice[shared]), 1)
    keener, position = map(int, np.unravel_index(np.argmax(votes - votes[::-1]), votes.shape))
    more, fewer = votes[keener, position], votes[1 - keener, position]
    alone = int(((panel.choice[shared] == position) & (panel.allies[shared] == 0)).sum())
    people, classes = _short(assessors.names), _short(assessors.data.classes)
    one, other, name = (listed([each]) for each in (people[keener], people[1 - keener], classes[position]))
    detail = f"On their shared items, {one} voted {name} {counted(more, 'time')} and {other} {counted(fewer, 'time')}."
    # McNemar's test, made stricter because the widest gap was picked.
    if more - fewer > 2.5 * np.sqrt(alone):
        return Finding("assessors", f"{one} leans towards {name}", detail)
    return Finding("assessors", "The two assessors use the classes alike", detail)


def item_finding(items: ItemAgreement, paired: int) -> Finding | None:
    if not paired:
        return None
    enough = "two or more single-class votes" if items.data.votes.class_sets else "two or more votes"
    among = "" if paired == len(items.data.items) else f" that have {enough}"
    if not items.disputed:
        return Finding("items", "No item is contested", "Wherever votes can be compared, they are unanimous.")
    detail = f"The votes are unanimous on {paired - items.disputed:,} of the {counted(paired, 'item')}{among}."
    if items.tied:
        headline = f"{counted(items.tied, 'item')} {'has' if items.tied == 1 else 'have'} a tied vote"
        return Finding("items", headline, detail)
    headline = f"{counted(items.disputed, 'item')} {'splits' if items.disputed == 1 else 'split'} the assessors"
    return Finding("items", headline, f"{detail} None is tied.")
