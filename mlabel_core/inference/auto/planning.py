"""`auto`: one model, whose parts count for as much as the data supports. It never sees gold unasked."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mlabel_core.dataset import Dataset, Note
from mlabel_core.dependence import dependent_pairs, independent_weights
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.auto.correlation import vote_correlation
from mlabel_core.inference.auto.cross_fitting import CrossFitted
from mlabel_core.inference.auto.crowd import ASSUMED_COMPETENCE, Crowd, CrowdConfusions
from mlabel_core.inference.auto.known_answers import with_known_answers
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.held_out import N_FOLDS, FeatureCheck, check_features
from mlabel_core.inference.classifiers.prevalence import Prevalence
from mlabel_core.inference.em import Classifier, Iteration
from mlabel_core.inference.methods import plan_named
from mlabel_core.inference.order import folds, shuffled
from mlabel_core.inference.plan import Choice, Plan
from mlabel_core.inference.scoring import Z_95
from mlabel_core.inference.settings import HAVE_C, METHODS, Settings
from mlabel_core.progress import Progress
from mlabel_core.wording import counted, listed

PSEUDO_ITEMS_PER_CLASS = 5.0
# Features that surely remove this share of the uncertainty about a vote count as one more vote.
EXPLAINED_BY_A_VOTE = 0.1
MOST_SLOPE_DEVIATION = 2.0
# With so many items a weight, half of them teach a classifier all that it can learn.
ITEMS_PER_WEIGHT_FOR_TWO_FOLDS = 1000
# The crowd's accuracy counts as measured once it is known to within this.
MARGIN = 0.1


def plan_auto(data: Dataset, settings: Settings, report: Progress) -> Plan:
    check = check_features(data, curved=settings.classifier == "kernel", report=report) if data.has_features else None
    if data.layout == "candidates" or len(data.classes) == 1:
        return _plan_without_assessors(data, settings, check, report)

    crowd, weights = Crowd.of(data), independent_weights(data)
    pseudo_items = PSEUDO_ITEMS_PER_CLASS * len(data.classes) * crowd.shares
    classifier: Classifier = Prevalence(data.informed, pseudo_items)
    C, encode, feature_votes = None, None, 0.0
    if check and check.helps:
        feature_votes = min(check.surely_explained / EXPLAINED_BY_A_VOTE, 1)
        learner = Learner(data.features, settings.classifier, len(data.classes), partial(shuffled, data), report)
        if settings.classifier in HAVE_C:
            C = check.C if settings.C == "auto" else settings.C
        is_ample = data.informed.sum() > ITEMS_PER_WEIGHT_FOR_TWO_FOLDS * learner.design.width
        fold = folds(data, 2 if is_ample else N_FOLDS)
        models, encode = learner.without_each_fold(data.informed, fold, C), learner.encode
        classifier = CrossFitted(models, fold, data.informed, pseudo_items, min(check.proof, MOST_SLOPE_DEVIATION))
    # One free matrix for everybody finds clusters of votes, not classes, so anonymous votes get a single accuracy.
    shrinkage = 1e9 if data.assessors is None else 2 * settings.shrinkage
    votes = CrowdConfusions(data, crowd, shrinkage=shrinkage, weights=weights, feature_votes=feature_votes)

    def calibrate(last: Iteration) -> Calibration:
        calibration = Calibration(*vote_correlation(data, last, weights), feature_votes)
        return with_known_answers(calibration, data, last, settings.trust_gold)

    assumed = tuple(_assumption(data, crowd))
    if assumed:
        on_votes = f"any vote may be wrong ({'few items have' if crowd.pairs else 'no item has'} two votes to compare)"
    elif data.assessors is None:
        on_votes = "the counts show how often a vote is wrong"
    else:
        on_votes = f"{'overlapping votes' if crowd.pairs > data.pinned.sum() else 'known answers'} show whom to trust"
    method = "em-assessors" if encode else "dawid-skene"
    choice = Choice(method, _reason(method, on_votes, check), C, bool(encode), (*assumed, *_dependence(data)))
    return Plan(choice, votes, classifier, encode, calibrate)


def _plan_without_assessors(data: Dataset, settings: Settings, check: FeatureCheck | None, report: Progress) -> Plan:
    """A file of candidates says that one of them is right, which is the paper's own case."""
    method = "em-prior" if check and check.helps else "majority"
    plan = plan_named(data, replace(settings, method=method), report)
    on_votes = "there is only one class" if len(data.classes) == 1 else "the file lists each item's candidates"
    choice = replace(plan.choice, reason=_reason(method, on_votes, check))
    return replace(plan, choice=choice, calibrate=lambda last: Calibration())


def _reason(method: str, on_votes: str, check: FeatureCheck | None) -> str:
    on_features = "there are no features"
    if check:
        on_features = f"the features {'predict' if check.helps else 'do not measurably predict'} {check.target}"
    return f"Auto chose {METHODS[method].title}, because {on_votes} and {on_features}."


def _assumption(data: Dataset, crowd: Crowd) -> Iterator[Note]:
    """Says so where neither agreement nor known answers measure the crowd's accuracy to within MARGIN."""
    assumed = replace(crowd, competence=ASSUMED_COMPETENCE)
    agreement = replace(crowd, competence=ASSUMED_COMPETENCE**2).accuracy
    answers_needed = (Z_95 / MARGIN) ** 2 * assumed.accuracy * (1 - assumed.accuracy)
    pairs_needed = (Z_95 / MARGIN) ** 2 * agreement * (1 - agreement) / (2 * ASSUMED_COMPETENCE) ** 2
    lacking = 1 - crowd.pairs / pairs_needed - (data.pinned & (data.votes_per_item > 0)).sum() / answers_needed
    if lacking > 0:
        yield Note(
            "assumed-accuracy",
            f"The data cannot show how good the assessors are, so the confidence rests on assuming that a vote is "
            f"right about {crowd.accuracy:.0%} of the time. {counted(math.ceil(lacking * pairs_needed), 'more item')} "
            f"with two votes, or {counted(math.ceil(lacking * answers_needed), 'more known answer')} drawn at random, "
            f"would measure that to within {100 * MARGIN:.0f} points.",
        )


def _dependence(data: Dataset) -> Iterator[Note]:
    if data.assessors is not None and (pairs := dependent_pairs(data)):
        names = sorted({str(data.assessors[at]) for pair in pairs for at in (pair.first, pair.second)})
        message = "agree more than their skill explains, so votes that they cast together count for less."
        yield Note("shared-mistakes", f"{listed(names)} {message}")
