"""Each named method as a choice of parts for the one loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.inference.auto.calibration import Calibration
from mlabel_core.inference.classifiers.choice import Learner, weight_argument
from mlabel_core.inference.classifiers.held_out import FeatureCheck, c_for_em, check_features
from mlabel_core.inference.em import Classifier, Iteration, Prevalence, VoteModel
from mlabel_core.inference.settings import HAVE_C, LEARN_ASSESSORS, LEARN_FEATURES, METHODS, Settings
from mlabel_core.inference.votes.agreement import Crowd, agreement_assumption
from mlabel_core.inference.votes.confusion import Confusions
from mlabel_core.inference.votes.priors import FixedPrior, pin, pinned_prior
from mlabel_core.support.arrays import Floats
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted


@dataclass(frozen=True, eq=False)
class Choice:
    """What was run, and why.

    Attributes:
        chosen: the named method that is nearest to what ran. It is "auto" for the ratings model.
        reason: plain sentences that say what ran and why.
        C: the classifier's C, or None if no classifier with one was used.
    """

    chosen: str
    reason: str
    C: float | None = None
    uses_features: bool = False
    method_notes: tuple[Note, ...] = ()
    scale_check: FeatureCheck | None = None


@dataclass(frozen=True)
class Plan:
    """The parts that a method hands to the loop.

    `encode` turns other items' features into what the classifier takes. `calibrate` turns the last iteration into a
    calibration and the final probabilities, and `rate` turns its posterior into tables of scores and of raters.
    """

    choice: Choice
    votes: VoteModel
    classifier: Classifier | None
    encode: Callable[[pd.DataFrame], Any] | None = None
    calibrate: Callable[[Iteration], tuple[Calibration | None, Floats]] = lambda last: (None, last.posterior)
    rate: Callable[[Floats], tuple[pd.DataFrame, pd.DataFrame | None]] | None = None


def plan_named(data: Dataset, settings: Settings, report: Progress) -> Plan:
    """Returns the parts of a named method."""
    method, summary = settings.method, METHODS[settings.method].summary
    votes: VoteModel
    if method in LEARN_ASSESSORS:
        votes = Confusions(data, settings.shrinkage)
    elif _uses_agreement(data, settings):
        votes = FixedPrior(pin(Crowd.of(data).prior(data.counts), data))
        summary = f"{summary} {agreement_assumption(data)}"
    else:
        shape = {"majority": (0, 1), "em-prior": (settings.smoothing, settings.sharpness)}.get(method, (0, 0))
        votes = FixedPrior(pinned_prior(data, *shape))

    if method not in LEARN_FEATURES or not data.has_features:
        classifier = None if method == "majority" else Prevalence(data.informed)
        return Plan(Choice(method, summary, method_notes=tuple(_warnings(data, settings))), votes, classifier)
    report("Preparing the features", 0)
    learner = Learner(data, settings.classifier, len(data.classes), report)
    C = choose_c(data, settings, report)
    choice = Choice(method, summary, C, True, tuple(_warnings(data, settings)))
    return Plan(choice, votes, learner.classifier(data.informed, C), learner.encode)


def choose_c(data: Dataset, settings: Settings, report: Progress) -> float | None:
    """Returns the C that the settings give or that held-out items call for; None for a classifier without one."""
    if settings.classifier not in HAVE_C:
        return None
    if settings.C != "auto":
        return settings.C
    if settings.method in ("em", "em-prior") and not _uses_agreement(data, settings):
        return c_for_em(data, curved=settings.classifier == "kernel", report=report)
    return check_features(data, curved=settings.classifier == "kernel", report=report).C


def has_every_candidate(data: Dataset) -> bool:
    """Returns whether over 95% of the voted items have all the classes as candidates."""
    return len(data.classes) > 1 and bool((data.counts > 0).all(axis=1).sum() > 0.95 * data.informed.sum())


def _uses_agreement(data: Dataset, settings: Settings) -> bool:
    """Returns whether the fit takes its prior from the crowd's agreement, and not from vote shares."""
    return settings.method == "em-prior" and settings.prior == "agreement" and not data.is_candidates


def _warnings(data: Dataset, settings: Settings) -> Iterator[Note]:
    """Yields a note for each way in which the data does not suit the named method."""
    method, title = settings.method, METHODS[settings.method].title
    if method in LEARN_FEATURES and not data.has_features:
        effect = "is Dawid-Skene" if method == "em-assessors" else "learns only how common each class is"
        risk = ", and can drift to the commonest class" if method in ("em", "em-prior") else ""
        yield Note("no-features", f"There are no features, so {title} {effect}{risk}.")
    elif method in LEARN_FEATURES:
        kind = settings.classifier
        if not isinstance(kind, str) and not weight_argument(kind):
            yield Note("hard-labels", "The classifier takes no sample weights, so it learns from each top class alone.")
        if settings.C == "auto" and kind in HAVE_C:
            check = check_features(data, curved=kind == "kernel")
            if not check.helps:
                yield Note("features-do-not-help", f"{check.message} {title} may then do worse than the majority.")
    if method in ("naive", "em") and has_every_candidate(data):
        yield Note(
            "every-class-a-candidate",
            f"{title} sees only which classes are candidates, and nearly every item has them all, so it has next to "
            "nothing to learn from. Choose EM+Prior, which uses the counts.",
        )
    if method in LEARN_ASSESSORS and data.assessors is None:
        yield Note("no-assessors", "The data does not say who voted, so all votes share one confusion matrix.")
    if method in LEARN_ASSESSORS and (sets := len(data.votes) - len(data.single_votes)):
        yield Note("set-votes", f"The confusion matrices leave out {counted(sets, 'vote')} for several classes.")
