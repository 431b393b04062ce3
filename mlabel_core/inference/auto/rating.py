"""`auto` on a scale: the ratings model, with features where they predict held-out items' mean ratings."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import entr

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.scales import Scale
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.auto.known_answers import with_known_answers
from mlabel_core.inference.auto.planning import PSEUDO_ITEMS_PER_CLASS, cross_fitted, on_features
from mlabel_core.inference.classifiers.held_out import FeatureCheck, check_features
from mlabel_core.inference.classifiers.ordered import as_two_ends
from mlabel_core.inference.classifiers.prevalence import Prevalence
from mlabel_core.inference.dependence import independent_weights
from mlabel_core.inference.em import Classifier, Iteration
from mlabel_core.inference.plan import Choice, Plan
from mlabel_core.inference.scores import from_ratings
from mlabel_core.inference.settings import Settings
from mlabel_core.inference.votes.ratings import ASSUMED_NOISE, Ratings, Steps
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted

# So many second ratings measure the noise's standard deviation to within a fifth.
ENOUGH_SECOND_RATINGS = 50


def plan_ratings(data: Dataset, settings: Settings, scale: Scale, report: Progress) -> Plan:
    positions = np.arange(len(scale.values), dtype=float) if scale.level == "ordinal" else scale.values
    steps = Steps.at(scale.classes, positions)
    votes = Ratings(data, steps, independent_weights(data))
    pseudo_items = np.ones(len(data.classes))
    normal = steps.mass(np.array([votes.centre]), np.array([votes.variance]))[0]
    pseudo_items[steps.classes] = PSEUDO_ITEMS_PER_CLASS * len(normal) * normal / normal.sum() + 1e-3

    classifier: Classifier = Prevalence(data.informed, pseudo_items)
    check, C, encode = None, None, None
    if data.has_features:
        lowest, span = positions[0], positions[-1] - positions[0]
        height = ((votes.mean - lowest) / span).clip(0, 1)
        check = _check(as_two_ends(data, height, votes.per_item), settings, report)
        if check.helps:
            heights = np.full(len(data.classes), (votes.centre - lowest) / span)
            heights[steps.classes] = (positions - lowest) / span
            classifier, C, encode = cross_fitted(data, settings, check, pseudo_items, report, heights)

    def calibrate(last: Iteration) -> Calibration:
        temperature = 1 + votes.shared_error / float(np.median(votes.scores(last.posterior)[1]))
        return with_known_answers(Calibration(temperature=temperature, on_scale=True), data, last, settings.trust_gold)

    who = "one noise for all ratings" if data.assessors is None else "a leniency and a noise for each assessor"
    reason = f"Auto read the classes as a scale, with {who}, and {on_features(check)}."
    choice = Choice("auto", reason, C, bool(encode), _assumption(data, votes), check)
    return Plan(choice, votes, classifier, encode, calibrate, partial(from_ratings, data, scale, votes))


def _check(two_ends: Dataset, settings: Settings, report: Progress) -> FeatureCheck:
    """The uncertainty to explain is that of the heights, without the entropy that they have as shares."""
    check = check_features(two_ends, curved=settings.classifier == "kernel", report=report)
    shares = two_ends.counts[two_ends.informed]
    uncertainty = entr(shares.mean(axis=0)).sum() - entr(shares).sum(axis=1).mean()
    return replace(check, explained=min(check.gain / max(uncertainty, 1e-12), 1))


def _assumption(data: Dataset, votes: Ratings) -> tuple[Note, ...]:
    lacking = ENOUGH_SECOND_RATINGS - int(np.maximum(votes.per_item - ~data.pinned, 0).sum())
    message = (
        "The data says too little of how noisy or lenient the assessors are, so the intervals rest partly on assuming "
        f"that about {ASSUMED_NOISE:.0%} of the ratings' variance is noise. "
        f"{counted(lacking, 'more second rating')} or known answers would be enough to measure it."
    )
    return (Note("assumed-accuracy", message),) if lacking > 0 else ()
