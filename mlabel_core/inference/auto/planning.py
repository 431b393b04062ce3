"""`auto`: one model, whose parts count for as much as the data supports. It never sees gold unasked."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.auto.calibration import Calibration, calibrate, design_effect, vote_correlation
from mlabel_core.inference.auto.cross_fitting import CrossFitted, Ordered
from mlabel_core.inference.classifiers.choice import Learner
from mlabel_core.inference.classifiers.features import Design
from mlabel_core.inference.classifiers.held_out import (
    N_FOLDS,
    TRIAL_ITERATIONS,
    TRIAL_TOLERANCE,
    FeatureCheck,
    check_features,
)
from mlabel_core.inference.dependence import dependent_pairs, independent_weights
from mlabel_core.inference.em import Classifier, Iteration, Predictions, Prevalence, expectation_maximisation
from mlabel_core.inference.methods import Choice, Plan, plan_named
from mlabel_core.inference.order import folds
from mlabel_core.inference.scoring import Z_95
from mlabel_core.inference.settings import HAVE_C, METHODS, Settings
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.inference.votes.confusion import CrowdConfusions, OneCoin
from mlabel_core.support.arrays import Floats
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed

# With so many items a weight, half of them teach a classifier all that it can learn.
ITEMS_PER_WEIGHT_FOR_TWO_FOLDS = 1000
# The crowd's accuracy counts as measured once it is known to within this.
MARGIN = 0.1


def plan_auto(data: Dataset, settings: Settings, report: Progress) -> Plan:
    """Returns the parts of `auto` for unordered classes."""
    check = check_features(data, curved=settings.classifier == "kernel", report=report) if data.has_features else None
    if data.is_candidates or len(data.classes) == 1:
        return _plan_without_assessors(data, settings, check, report)

    crowd, weights = Crowd.of(data), independent_weights(data)
    feature_votes = min(check.surely_explained / hyperpriors.EXPLAINED_BY_A_VOTE, 1) if check else 0.0
    n_lone = (data.informed & ~data.pinned) @ np.maximum(data.votes_per_item + feature_votes, 1) ** -3.0
    n_pseudo = hyperpriors.PSEUDO_ITEMS_PER_CLASS * len(data.classes) + hyperpriors.PSEUDO_ITEMS_PER_LONE_VOTE * n_lone
    pseudo_items = n_pseudo * crowd.shares
    classifier: Classifier = Prevalence(data.informed, pseudo_items)
    C, encode = None, None
    if check and check.helps:
        classifier, C, encode = cross_fitted(data, settings, check, pseudo_items, report)
    # One free matrix for everybody finds clusters of votes, not classes, so anonymous votes get a single accuracy.
    shrinkage = 1e9 if data.assessors is None else 2 * settings.shrinkage
    votes = CrowdConfusions(data, crowd, shrinkage=shrinkage, weights=weights, feature_votes=feature_votes)

    assumed = tuple(_assumption(data, crowd))
    if assumed:
        scarce = "there are too few pairs of votes to tell" if crowd.pairs else "no item has two votes to compare"
        on_votes = f"any vote may be wrong ({scarce})"
    elif data.assessors is None:
        on_votes = "the counts show how often a vote is wrong"
    else:
        on_votes = f"{'overlapping votes' if crowd.pairs > data.pinned.sum() else 'known answers'} show whom to trust"
    method = "em-assessors" if encode else "dawid-skene"
    choice = Choice(method, _reason(method, on_votes, check), C, bool(encode), (*assumed, *_warnings(data, crowd)))
    return Plan(choice, votes, classifier, encode, partial(_average, votes, feature_votes, settings))


def _average(
    matrices: CrowdConfusions, feature_votes: float, settings: Settings, last: Iteration
) -> tuple[Calibration, Floats]:
    """Returns the calibration, and the mean of the confusion matrices' posteriors and two one-coin models'.

    Matrices take a mistake that assessors share for the truth, so they count by how independent the votes are.
    """
    data, models = matrices.data, [last]
    if last._of_votes is None:
        return calibrate(Calibration(hyperpriors.MOST_CORRELATION / 2, False), data, models, settings.trust_gold)
    correlation, is_measured = vote_correlation(data, last._of_votes, last.prediction, matrices.weights)
    features = last.prediction / last.prediction.mean(axis=0)
    for shares in (matrices.crowd.shares, np.full(len(data.classes), 1 / len(data.classes))):
        prediction = features * shares
        classifier = Predictions(prediction / prediction.sum(axis=1, keepdims=True), 0.0, last.predict)
        votes = OneCoin(matrices, shares)
        loop = expectation_maximisation(votes, classifier, max_iter=TRIAL_ITERATIONS, tol=TRIAL_TOLERANCE)
        models.extend(deque(loop, maxlen=1))
    n_voted, n_votes = int(np.count_nonzero(data.votes_per_item)), data.votes.weight.sum()
    effect = design_effect(np.minimum(n_votes / n_voted, hyperpriors.ABSORBED_VOTES + 2), correlation)
    weight = float(matrices.weights.sum() / n_votes / effect * n_voted / (n_voted + hyperpriors.ITEMS_FOR_MATRICES))
    weights = weight, (1 - weight) / 2, (1 - weight) / 2
    calibration = Calibration(correlation, is_measured, feature_votes, model_weights=weights)
    return calibrate(calibration, data, models, settings.trust_gold)


def cross_fitted(
    data: Dataset,
    settings: Settings,
    check: FeatureCheck,
    pseudo_items: Floats,
    report: Progress,
    heights: Floats | None = None,
) -> tuple[Classifier, float | None, Callable[[pd.DataFrame], Design]]:
    """Returns the classifier, its C and its encoding. `heights` place the classes on a scale."""
    n_learned = len(data.classes) if heights is None else 2
    learner = Learner(data, settings.classifier, n_learned, report)
    C = None if settings.classifier not in HAVE_C else check.C if settings.C == "auto" else settings.C
    is_ample = data.informed.sum() > ITEMS_PER_WEIGHT_FOR_TWO_FOLDS * learner.design.width
    fold = folds(data, 2 if is_ample else N_FOLDS)
    models = learner.without_each_fold(data.informed, fold, C)
    if heights is not None:
        known = data.informed
        models = [Ordered(each, heights, known & (fold != at), known & (fold == at)) for at, each in enumerate(models)]
    spread = min(check.proof, hyperpriors.MOST_SLOPE_DEVIATION)
    return CrossFitted(models, fold, data.informed, pseudo_items, spread), C, learner.encode


def _plan_without_assessors(data: Dataset, settings: Settings, check: FeatureCheck | None, report: Progress) -> Plan:
    """Returns EM+Prior or majority vote, for data that has no votes to weigh against each other."""
    method = "em-prior" if check and check.helps else "majority"
    plan = plan_named(data, replace(settings, method=method), report)
    on_votes = "there is only one class" if len(data.classes) == 1 else "the file lists each item's candidates"
    choice = replace(plan.choice, reason=_reason(method, on_votes, check))
    return replace(plan, choice=choice, calibrate=lambda last: calibrate(Calibration(), data, [last], False))


def _reason(method: str, on_votes: str, check: FeatureCheck | None) -> str:
    """Returns the sentence that says which method `auto` chose, and why."""
    return f"Auto chose {METHODS[method].title}, because {on_votes} and {on_features(check)}."


def on_features(check: FeatureCheck | None) -> str:
    """Returns a clause that says whether the features help."""
    if check is None:
        return "there are no features"
    return f"the features {'predict' if check.helps else 'do not measurably predict'} {check.target}"


def _assumption(data: Dataset, crowd: Crowd) -> Iterator[Note]:
    """Yields a note if neither agreement nor known answers measure the crowd's accuracy to within MARGIN."""
    assumed = replace(crowd, competence=hyperpriors.COMPETENCE.mean)
    agreement = replace(crowd, competence=hyperpriors.COMPETENCE.mean**2).accuracy
    answers_needed = (Z_95 / MARGIN) ** 2 * assumed.accuracy * (1 - assumed.accuracy)
    pairs_needed = (Z_95 / MARGIN) ** 2 * agreement * (1 - agreement) / (2 * hyperpriors.COMPETENCE.mean) ** 2
    lacking = 1 - crowd.pairs / pairs_needed - (data.pinned & (data.votes_per_item > 0)).sum() / answers_needed
    if lacking > 0:
        yield Note(
            "assumed-accuracy",
            f"The data cannot show how good the assessors are, so the confidence rests on assuming that a vote is "
            f"right about {crowd.accuracy:.0%} of the time. {counted(math.ceil(lacking * pairs_needed), 'more item')} "
            f"with two votes, or {counted(math.ceil(lacking * answers_needed), 'more known answer')} drawn at random, "
            f"would measure that to within {100 * MARGIN:.0f} points.",
        )


def _warnings(data: Dataset, crowd: Crowd) -> Iterator[Note]:
    """Yields notes if the votes hardly agree, or if some assessors repeat each other."""
    if crowd.competence <= hyperpriors.LEAST_COMPETENCE:
        message = "The votes agree hardly more than chance, so the labels may be little better than guesses."
        yield Note(
            "no-agreement", f"{message} Look for careless assessors or an unclear question, or add known answers."
        )
    # A pair that shares few of the items changes little, and may only have been given the easy ones.
    least = hyperpriors.LEAST_DEPENDENCE * len(data.items)
    pairs = [pair for pair in dependent_pairs(data) if pair.dependence * pair.items > least]
    if data.assessors is not None and pairs:
        names = sorted({str(data.assessors[at]) for pair in pairs for at in (pair.first, pair.second)})
        message = "agree more than their skill explains, so votes that they cast together count for less."
        yield Note("shared-mistakes", f"{listed(names)} {message}")
