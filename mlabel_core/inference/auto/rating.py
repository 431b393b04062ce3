"""`auto` on a scale: the ratings model, with features where they predict held-out items' mean ratings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import entr

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.scales import Scale
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.auto.calibration import Calibration, calibrate, vote_correlation
from mlabel_core.inference.auto.cross_fitting import as_two_ends
from mlabel_core.inference.auto.planning import cross_fitted, on_features
from mlabel_core.inference.classifiers.held_out import FeatureCheck, check_features
from mlabel_core.inference.dependence import independent_weights
from mlabel_core.inference.em import Classifier, Iteration, Prevalence
from mlabel_core.inference.methods import Choice, Plan
from mlabel_core.inference.scores import score_table
from mlabel_core.inference.scoring import Z_95
from mlabel_core.inference.settings import Settings
from mlabel_core.inference.votes.ratings import Ratings, wild_steps
from mlabel_core.support.arrays import Floats
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed


def plan_ratings(data: Dataset, settings: Settings, scale: Scale, report: Progress) -> Plan:
    """Returns the parts of `auto` for classes on a scale."""
    values, weights = scale.values / np.abs(scale.values).max(), independent_weights(data)
    is_wild, gaps = wild_steps(values, data.counts.sum(axis=0)[scale.classes]), np.diff(values)
    if scale.level == "ordinal":
        gaps = np.where(is_wild[1:] | is_wild[:-1], gaps, np.quantile(gaps[gaps > 0], 0.5, method="lower"))
    # From 0 to 1, so that no square of a huge or tiny rating leaves the range of floats.
    positions = np.append(0, gaps.cumsum()) / gaps.sum()
    votes = Ratings(data, scale.classes, positions, is_wild, weights)
    pseudo_items, normal = np.ones(len(data.classes)), np.exp(-((positions - votes.centre) ** 2) / votes.variance / 2)
    pseudo_items[scale.classes] = hyperpriors.PSEUDO_ITEMS_PER_CLASS * len(normal) * normal / normal.sum() + 1e-3

    classifier: Classifier = Prevalence(data.informed, pseudo_items)
    check, C, encode = None, None, None
    if data.has_features:
        heights = np.full(len(data.classes), votes.centre)
        heights[scale.classes] = positions
        heights = np.interp(heights, votes.ends, [0, 1])
        check = _check(as_two_ends(data, (votes.start @ heights).clip(0, 1), votes.per_item), settings, report)
        if check.helps:
            classifier, C, encode = cross_fitted(data, settings, check, pseudo_items, report, heights)

    def finish(last: Iteration) -> tuple[Calibration, Floats]:
        prediction, prior_mean = last.prediction[:, scale.classes], hyperpriors.RATING_CORRELATION
        correlation = vote_correlation(data, votes.of_steps, prediction, weights, prior_mean)
        temperature = 1 + votes.shared_error / float(np.median(votes.scores(last.posterior)[1]) + votes.rounding)
        # Where assessors are seen to repeat each other, the whole crowd shares more errors than its pairs can show.
        temperature *= float(data.votes.weight.sum() / weights.sum())
        calibration = Calibration(*correlation, temperature=temperature, on_scale=True)
        return calibrate(calibration, data, [last], settings.trust_gold)

    who = "one noise for all ratings" if data.assessors is None else "a leniency and a noise for each assessor"
    reason = f"Auto read the classes as a scale, with {who}, and {on_features(check)}."
    choice = Choice("auto", reason, C, bool(encode), tuple(_notes(data, votes)), check)
    return Plan(choice, votes, classifier, encode, finish, partial(_rated, data, scale, votes))


def _rated(data: Dataset, scale: Scale, model: Ratings, posterior: Floats) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Returns the scores and the raters. The intervals also allow for the mean leniency of so few assessors."""
    mean, variance = model.scores(posterior)
    reach = Z_95 * np.sqrt(variance + model.shared_error)
    ends = np.clip([mean - reach, mean + reach], np.minimum(mean, model.ends[0]), np.maximum(mean, model.ends[1]))
    scores = score_table(data, scale, posterior, np.interp([mean, *ends], model.positions, scale.values))
    if data.assessors is None:
        return scores, None
    unit, noise = np.ptp(scale.values), np.sqrt(model.noise + model.rounding)
    raters = pd.DataFrame({"leniency": unit * model.leniency, "noise": unit * noise, "guessing": model.guessing})
    return scores, raters.reindex(range(len(data.assessors))).set_axis(data.assessors)


def _check(two_ends: Dataset, settings: Settings, report: Progress) -> FeatureCheck:
    """Returns the feature check. The uncertainty to explain is the heights' own, less their entropy as shares."""
    check = check_features(two_ends, curved=settings.classifier == "kernel", report=report)
    shares = two_ends.counts[two_ends.informed]
    uncertainty = entr(shares.mean(axis=0)).sum() - entr(shares).sum(axis=1).mean()
    return replace(check, explained=min(check.gain / max(uncertainty, 1e-12), 1))


def _notes(data: Dataset, votes: Ratings) -> Iterator[Note]:
    """Yields notes that name wild ratings, and that say when the noise is mostly assumed."""
    if len(wild := votes.classes[votes.is_wild]):
        items = data.items[np.flatnonzero(data.counts[:, wild].any(axis=1))]
        yield Note(
            "wild-rating",
            f"Far from all other ratings: {listed(data.classes[wild].tolist())}, on {listed(items.tolist())}. Such a "
            "value counts as a slip unless the item's other ratings bear it out. Correct it if it is one, or remove "
            "it if it is a code for no answer.",
        )
    if (lacking := round(hyperpriors.COMPETENCE.weight - np.maximum(votes.per_item - ~data.pinned, 0).sum())) > 0:
        yield Note(
            "assumed-accuracy",
            "The data says too little of how noisy or lenient the assessors are, so the intervals rest partly on "
            f"assuming that about {hyperpriors.NOISE.mean:.0%} of the ratings' variance is noise. "
            f"{counted(lacking, 'more second rating')} or known answers would be enough to measure it.",
        )
