"""`auto`: the loop with the parts that the data supports, decided without gold."""

from dataclasses import replace

import numpy as np

from mlabel_core.arrays import Floats
from mlabel_core.dataset import Dataset, Note
from mlabel_core.inference.calibration import Calibration, temperature
from mlabel_core.inference.classifiers import Prevalence
from mlabel_core.inference.confusion import Confusions, Tallies
from mlabel_core.inference.echoes import find_echoes
from mlabel_core.inference.emphasis import Emphasised
from mlabel_core.inference.folds import canonical_order
from mlabel_core.inference.held_out import check_features
from mlabel_core.inference.left_out_votes import study_crowd
from mlabel_core.inference.loop import Classifier, VoteModel
from mlabel_core.inference.parts import Choice, Plan, feature_classifier
from mlabel_core.inference.priors import FixedPrior, pin, prior_from_counts
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.progress import Progress
from mlabel_core.wording import listed

# The features gain say as the votes overstate theirs, up to what this many votes would: features have flaws too.
MOST_VOTES_TO_MATCH = 3
# One free matrix for everybody finds clusters of votes, not classes, so anonymous votes get a single accuracy.
ANONYMOUS_SHRINKAGE = 1e9


def plan_auto(data: Dataset, settings: Settings, report: Progress) -> Plan:
    check = check_features(data, curved=settings.classifier == "kernel", report=report) if data.has_features else None
    uses_features = check is not None and check.helps
    if check is None:
        on_features = "there are no features"
    else:
        on_features = f"the features {'predict' if uses_features else 'do not measurably predict'} {check.target}"

    votes: VoteModel
    notes: tuple[Note, ...] = ()
    calibration = Calibration(0.0)
    if data.layout == "candidates" or not _has_overlap(data):
        method, on_votes = "em-prior" if uses_features else "majority", "no item has two votes to compare"
        if len(data.classes) == 1:
            on_votes = "there is only one class"
        votes = FixedPrior(pin(prior_from_counts(data.counts, settings.smoothing, settings.sharpness).T, data.trusted))
    else:
        method = "em-assessors" if uses_features else "dawid-skene"
        on_votes = "overlapping votes show whom to trust"
        shrinkage = settings.shrinkage
        if data.assessors is None:
            on_votes, shrinkage = "the counts show how often a vote is wrong", ANONYMOUS_SHRINKAGE
        report("Studying the assessors", 0)
        tallies, echoes = Tallies(data, _credit(data)), find_echoes(data)
        say = echoes.say if echoes else None
        crowd = study_crowd(tallies, say, canonical_order(data), shrinkage, report)
        votes, calibration = Confusions(tallies, shrinkage=crowd.shrinkage, say=say), Calibration(crowd.correlation)
        if echoes and data.assessors is not None:
            names = listed(sorted(map(str, data.assessors[echoes.assessors])))
            on_votes += f" ({len(echoes.assessors)} assessors share their mistakes, and count for less)"
            message = f"{names} agree more than their skill explains, so votes that they cast together count for less."
            notes = (Note("shared-mistakes", message),)

    classifier: Classifier | None = None if method == "majority" else Prevalence(data.informed)
    C, emphasis = None, 1.0
    if uses_features:
        typical_votes = np.minimum(data.votes_per_item[data.informed], MOST_VOTES_TO_MATCH).mean()
        emphasis = float(temperature(typical_votes, calibration.correlation))
        # Raising predictions to a power multiplies the weights by it, so the penalty keeps pace.
        classifier, C = feature_classifier(
            data, settings, report, on_counts=method == "em-prior", tightening=emphasis**2
        )
        if emphasis > 1.01:
            classifier = Emphasised(classifier, data.informed, emphasis)

    reason = f"Auto chose {METHODS[method].title}, because {on_votes} and {on_features}."
    choice = Choice(method, reason, C, uses_features, replace(calibration, emphasis=emphasis), notes)
    return Plan(choice, votes, classifier)


def _credit(data: Dataset) -> Floats:
    """The share of each item's evidence that comes from others than the voter: a lone vote only confirms itself."""
    return np.where(data.pinned, 1, 1 - 1 / np.maximum(data.votes_per_item, 1))


def _has_overlap(data: Dataset) -> bool:
    """Whether anything shows how often a vote is wrong: a second vote on an item, or a trusted answer."""
    votes = data.single_votes
    per_item = np.bincount(votes.item, votes.weight, len(data.items))
    return len(data.classes) > 1 and bool((per_item + data.pinned > 1).any())
