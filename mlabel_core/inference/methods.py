"""Each method as a choice of parts for the one loop, with the steps that follow the loop and its warnings."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Note, Votes
from mlabel_core.data.scales import Scale, is_spelled, scale_for
from mlabel_core.inference import em, hyperpriors
from mlabel_core.inference.calibration import Calibration, design_effect, vote_correlation
from mlabel_core.inference.classifiers.choice import Learner, weight_argument
from mlabel_core.inference.classifiers.held_out import CrossFitted, FeatureCheck, c_for_em, check_features, trial_run
from mlabel_core.inference.dependence import dependent_pairs, independent_weights
from mlabel_core.inference.scoring import Z_95
from mlabel_core.inference.settings import HAVE_C, LEARN_ASSESSORS, LEARN_FEATURES, METHODS, Settings
from mlabel_core.inference.votes.confusion import Confusions, CrowdConfusions, OneCoin
from mlabel_core.inference.votes.priors import FixedPrior, crowd_of, pinned_prior, prior_from_counts
from mlabel_core.inference.votes.ratings import Ratings
from mlabel_core.support.arrays import Floats
from mlabel_core.support.progress import Progress
from mlabel_core.support.wording import counted, listed

# The crowd's accuracy counts as measured once it is known to within this.
MARGIN = 0.1


def method_for(data: Dataset, settings: Settings, report: Progress) -> "Method":
    """Returns the `Method` object that the settings call for on this data, which holds a vote model and a classifier
    that are ready for EM.
    """
    if settings.method != "auto":
        return Named(data, settings, report)
    if data.is_candidates or len(data.classes) == 1:
        return AutoWithoutAssessors(data, settings, report)
    scale = scale_of(data, settings)
    if scale and len(set(scale.values)) > 1:
        return AutoOnScale(data, settings, report, scale)
    return Auto(data, settings, report)


def scale_of(data: Dataset, settings: Settings) -> Scale | None:
    """Returns the `Scale` that the settings ask for, which holds the ordered classes and their numbers, or None at the
    nominal level. Steps in words count from 1.
    """
    if settings.level == "nominal":
        return None
    used = data.counts.any(axis=0) | np.isin(np.arange(len(data.classes)), () if data.trusted is None else data.trusted)
    scale = scale_for(data.classes, np.flatnonzero(used), settings.level, settings.order)
    return Scale(scale.level, scale.classes, scale.values if is_spelled(data.classes, scale) else scale.values + 1)


class Method:
    """The parts that a method hands to the loop. A subclass chooses them, and may add steps after the loop.

    Attributes:
        chosen, reason, C: as in `Result`.
        encode: turns other items' features into what the classifier takes; None if it uses no features.
        check: whether the features predict held-out votes, if the method had to know.
    """

    chosen: str
    reason: str
    votes: em.VoteModel
    classifier: em.Classifier | None = None
    C: float | None = None
    encode: Callable[[pd.DataFrame], Any] | None = None
    check: FeatureCheck | None = None

    def __init__(self, data: Dataset, settings: Settings, report: Progress) -> None:
        self.data = data
        self.settings = settings
        self.report = report
        self.scale = scale_of(data, settings)

    def iterations(self) -> Iterator[em.Iteration]:
        """Returns an iterator that runs EM with this method's vote model and classifier, and gives each `Iteration`
        from iteration 0.
        """
        # The objective never falls for the paper's methods and the 1979 model, so those take plain steps.
        hasten = self.chosen in ("auto", *LEARN_ASSESSORS) and self.settings.shrinkage > 0
        limits = self.settings
        has_e_step = self.chosen != "naive"
        return em.expectation_maximisation(
            self.votes, self.classifier, max_iter=limits.max_iter, tol=limits.tol, has_e_step=has_e_step, hasten=hasten
        )

    def calibrate(self, last: em.Iteration) -> tuple[Calibration | None, Floats]:
        """Returns a pair: None in place of a `Calibration`, since only "auto" calibrates, and the last posterior, items
        × classes, as the final probabilities.
        """
        return None, last.posterior

    def scores(self, posterior: Floats) -> pd.DataFrame | None:
        """Returns a table of each item's `score`, `score_low` and `score_high`, or None at the nominal level.

        A trusted item scores its class, and an item whose label is off the scale has no score.
        """
        if self.scale is None:
            return None
        label_value = pd.Series(self.scale.values, self.scale.classes).reindex(posterior.argmax(axis=1)).to_numpy()
        estimates = self._estimate_scores(posterior, self.scale)
        columns = np.where(self.data.pinned | np.isnan(label_value), label_value, estimates)
        return pd.DataFrame(columns.T, index=self.data.items, columns=["score", "score_low", "score_high"])

    def raters(self) -> pd.DataFrame | None:
        """Returns None, since only the ratings model has a table of raters."""
        return None

    def notes(self) -> Iterator[Note]:
        """Yields a `Note` if the classes are a rating scale, whose order this method ignores."""
        if self.scale:
            yield Note(
                "scale-not-modelled",
                f"{METHODS[self.chosen].title} treats the steps of the scale as unrelated classes, so each score and "
                "its interval only summarise the posterior. Auto knows which steps are near.",
            )

    def _estimate_scores(self, posterior: Floats, scale: Scale) -> Floats:
        """Returns an array of 3 × items: the posterior's mean rating, and the two ends of its middle 95%."""
        shares = posterior[:, scale.classes] + 1e-300
        shares /= shares.sum(axis=1, keepdims=True)
        mean, below = shares @ scale.values, shares.cumsum(axis=1)
        low, high = (scale.values[(below >= share).argmax(axis=1)] for share in (0.025, 0.975))
        return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])

    def _cross_fit(self, pseudo_items: Floats, heights: Floats | None = None) -> None:
        """Sets the classifier of `auto`: out-of-fold features if they help, and otherwise the class shares."""
        self.classifier = em.Prevalence(self.data.informed, pseudo_items)
        if self.check and self.check.helps:
            n_classes = len(self.data.classes) if heights is None else 2
            learner = Learner(self.data, self.settings.classifier, n_classes, self.report)
            if self.settings.classifier in HAVE_C:
                self.C = self.check.C if self.settings.C == "auto" else self.settings.C
            self.classifier = CrossFitted(learner, self.C, pseudo_items, self.check.proof, heights)
            self.encode = learner.encode

    def _on_features(self) -> str:
        """Returns a clause that says whether the features help, such as "there are no features"."""
        if self.check is None:
            return "there are no features"
        return f"the features {'predict' if self.check.helps else 'do not measurably predict'} {self.check.target}"


class Named(Method):
    """A method that the user asked for by name."""

    def __init__(self, data: Dataset, settings: Settings, report: Progress) -> None:
        super().__init__(data, settings, report)
        method, kind = settings.method, settings.classifier
        self.chosen = method
        self.reason = METHODS[method].summary
        uses_agreement = method == "em-prior" and settings.prior == "agreement" and not data.is_candidates
        if method in LEARN_ASSESSORS:
            self.votes = Confusions(data, data.votes.weight, settings.shrinkage)
        elif uses_agreement:
            self.votes = FixedPrior(pinned_prior(data, crowd_of(data).prior(data.counts)))
            self.reason += f" {crowd_of(data).assumption}"
        else:
            shape = {"majority": (0, 1), "em-prior": (settings.smoothing, settings.sharpness)}.get(method, (0, 0))
            self.votes = FixedPrior(pinned_prior(data, prior_from_counts(data.counts, *shape)))

        if method in LEARN_FEATURES and data.has_features:
            report("Preparing the features", 0)
            learner = Learner(data, kind, len(data.classes), report)
            if kind in HAVE_C and settings.C != "auto":
                self.C = settings.C
            elif kind in HAVE_C:
                self.check = check_features(data, kind, report)
                is_blurred = method in ("em", "em-prior") and not uses_agreement
                self.C = c_for_em(data, kind, report) if is_blurred else self.check.C
            self.classifier = learner.classifier(data.informed, self.C)
            self.encode = learner.encode
        elif method != "majority":
            self.classifier = em.Prevalence(data.informed)

    def notes(self) -> Iterator[Note]:
        """Yields a `Note` for each way in which the data does not suit the method that the user asked for."""
        data = self.data
        method = self.chosen
        title = METHODS[method].title
        kind = self.settings.classifier
        if method in LEARN_FEATURES and not data.has_features:
            effect = "is Dawid-Skene" if method == "em-assessors" else "learns only how common each class is"
            risk = ", and can drift to the commonest class" if method in ("em", "em-prior") else ""
            yield Note("no-features", f"There are no features, so {title} {effect}{risk}.")
        if self.encode and not isinstance(kind, str) and not weight_argument(kind):
            yield Note("hard-labels", "The classifier takes no sample weights, so it learns from each top class alone.")
        if self.encode and self.check and not self.check.helps:
            yield Note("features-do-not-help", f"{self.check.message} {title} may then do worse than the majority.")
        if method in ("naive", "em") and has_every_candidate(data):
            yield Note(
                "every-class-a-candidate",
                f"{title} sees only which classes are candidates, and nearly every item has them all, so it has next "
                "to nothing to learn from. Choose EM+Prior, which uses the counts.",
            )
        if method in LEARN_ASSESSORS and data.assessors is None:
            yield Note("no-assessors", "The data does not say who voted, so all votes share one confusion matrix.")
        if method in LEARN_ASSESSORS and (sets := len(data.votes) - len(data.single_votes)):
            yield Note("set-votes", f"The confusion matrices leave out {counted(sets, 'vote')} for several classes.")
        yield from super().notes()


def has_every_candidate(data: Dataset) -> bool:
    """Returns whether over 95% of the voted items have all the classes as candidates."""
    return len(data.classes) > 1 and bool((data.counts > 0).all(axis=1).sum() > 0.95 * data.informed.sum())


class AutoWithoutAssessors(Named):
    """`auto` for data that has no votes to weigh against each other: EM+Prior if the features help, or the majority."""

    def __init__(self, data: Dataset, settings: Settings, report: Progress) -> None:
        self.check = check_features(data, settings.classifier, report) if data.has_features else None
        method = "em-prior" if self.check and self.check.helps else "majority"
        super().__init__(data, replace(settings, method=method), report)
        on_votes = "there is only one class" if len(data.classes) == 1 else "the file lists each item's candidates"
        self.reason = f"Auto chose {METHODS[method].title}, because {on_votes} and {self._on_features()}."

    def calibrate(self, last: em.Iteration) -> tuple[Calibration, Floats]:
        """Returns a pair: a `Calibration` that takes the votes to be independent, and the calibrated probabilities as
        an array of items × classes.
        """
        return Calibration().corrected(self.data, [last], trusts_gold=False)


class Auto(Method):
    """`auto` for unordered classes: one model, whose parts count for as much as the data supports."""

    votes: CrowdConfusions

    def __init__(self, data: Dataset, settings: Settings, report: Progress) -> None:
        super().__init__(data, settings, report)
        self.crowd = crowd_of(data)
        self.feature_votes = 0.0
        if data.has_features:
            self.check = check_features(data, settings.classifier, report)
            self.feature_votes = min(self.check.surely_explained / hyperpriors.EXPLAINED_BY_A_VOTE, 1)
        n_lone = (data.informed & ~data.pinned) @ np.maximum(data.votes_per_item + self.feature_votes, 1) ** -3.0
        n_pseudo = hyperpriors.PSEUDO_ITEMS_PER_CLASS * len(data.classes)
        self._cross_fit((n_pseudo + hyperpriors.PSEUDO_ITEMS_PER_LONE_VOTE * n_lone) * self.crowd.shares)
        # One free matrix for everybody finds clusters of votes, not classes, so anonymous votes get a single accuracy.
        shrinkage = 1e9 if data.assessors is None else 2 * settings.shrinkage
        self.votes = CrowdConfusions(data, independent_weights(data), shrinkage, self.feature_votes)
        self.chosen = "em-assessors" if self.encode else "dawid-skene"
        self.reason = f"Auto chose {METHODS[self.chosen].title}, because {self._on_votes()} and {self._on_features()}."

    def calibrate(self, last: em.Iteration) -> tuple[Calibration, Floats]:
        """Returns a pair: the `Calibration`, which says how the posteriors were softened, and the final probabilities,
        items × classes. Those average the fitted model and two one-coin models.

        Confusion matrices take a mistake that assessors share for the truth, so they count by how independent the votes
        are.
        """
        data = self.data
        weights = self.votes.weights
        models = [last]
        trusts_gold = self.settings.trust_gold
        if last._of_votes is None:
            return Calibration(hyperpriors.MOST_CORRELATION / 2, False).corrected(data, models, trusts_gold)
        correlation, is_measured = vote_correlation(data, last._of_votes, last.prediction, weights)
        features = last.prediction / last.prediction.mean(axis=0)
        for shares in (self.crowd.shares, np.full(len(data.classes), 1 / len(data.classes))):
            prediction = features * shares
            classifier = em.Predictions(prediction / prediction.sum(axis=1, keepdims=True), 0.0, last.predict)
            models.append(trial_run(OneCoin(self.votes, shares), classifier))
        n_voted, n_votes = int(np.count_nonzero(data.votes_per_item)), data.votes.weight.sum()
        effect = design_effect(np.minimum(n_votes / n_voted, hyperpriors.ABSORBED_VOTES + 2), correlation)
        weight = float(weights.sum() / n_votes / effect * n_voted / (n_voted + hyperpriors.ITEMS_FOR_MATRICES))
        model_weights = weight, (1 - weight) / 2, (1 - weight) / 2
        calibration = Calibration(correlation, is_measured, self.feature_votes, model_weights=model_weights)
        return calibration.corrected(data, models, trusts_gold)

    def notes(self) -> Iterator[Note]:
        """Yields `Note`s if the crowd's accuracy is only assumed, the votes hardly agree, or some assessors copy."""
        pairs_lacking, answers_lacking = self._evidence_lacking()
        if pairs_lacking > 0:
            yield Note(
                "assumed-accuracy",
                f"The data cannot show how good the assessors are, so the confidence rests on assuming that a vote is "
                f"right about {self.crowd.accuracy:.0%} of the time. {counted(pairs_lacking, 'more item')} with two "
                f"votes, or {counted(answers_lacking, 'more known answer')} drawn at random, would measure that to "
                f"within {100 * MARGIN:.0f} points.",
            )
        if self.crowd.competence <= hyperpriors.LEAST_COMPETENCE:
            yield Note(
                "no-agreement",
                "The votes agree hardly more than chance, so the labels may be little better than guesses. Look for "
                "careless assessors or an unclear question, or add known answers.",
            )
        # A pair that shares few of the items changes little, and may only have been given the easy ones.
        least = hyperpriors.LEAST_DEPENDENCE * len(self.data.items)
        pairs = [pair for pair in dependent_pairs(self.data) if pair.dependence * pair.items > least]
        if self.data.assessors is not None and pairs:
            names = sorted({str(self.data.assessors[at]) for pair in pairs for at in (pair.first, pair.second)})
            message = "agree more than their skill explains, so votes that they cast together count for less."
            yield Note("shared-mistakes", f"{listed(names)} {message}")
        yield from super().notes()

    def _on_votes(self) -> str:
        """Returns a clause that says what the votes show of the assessors, such as whom to trust."""
        if self._evidence_lacking()[0] > 0:
            why = "there are too few pairs of votes to tell" if self.crowd.pairs else "no item has two votes to compare"
            return f"any vote may be wrong ({why})"
        if self.data.assessors is None:
            return "the counts show how often a vote is wrong"
        evidence = "overlapping votes" if self.crowd.pairs > self.data.pinned.sum() else "known answers"
        return f"{evidence} show whom to trust"

    def _evidence_lacking(self) -> tuple[int, int]:
        """Returns two numbers: the further pairs of votes, or else known answers, that would measure the crowd's
        accuracy to within MARGIN. Neither is above 0 once it is measured.
        """
        competence = hyperpriors.COMPETENCE.mean
        n_known = (self.data.pinned & (self.data.votes_per_item > 0)).sum()
        accuracy, agreement = (replace(self.crowd, competence=each).accuracy for each in (competence, competence**2))
        answers_needed = (Z_95 / MARGIN) ** 2 * accuracy * (1 - accuracy)
        pairs_needed = (Z_95 / MARGIN) ** 2 * agreement * (1 - agreement) / (2 * competence) ** 2
        lacking = 1 - self.crowd.pairs / pairs_needed - n_known / answers_needed
        return math.ceil(lacking * pairs_needed), math.ceil(lacking * answers_needed)


class AutoOnScale(Method):
    """`auto` on a scale: the ratings model, with features where they predict held-out items' mean ratings."""

    chosen = "auto"
    votes: Ratings

    def __init__(self, data: Dataset, settings: Settings, report: Progress, scale: Scale) -> None:
        super().__init__(data, settings, report)
        self.votes = model = Ratings(data, independent_weights(data), scale)
        self._unit = np.ptp(scale.values)
        normal = np.exp(-((model.positions - model.centre) ** 2) / model.variance / 2)
        pseudo_items = np.ones(len(data.classes))
        pseudo_items[scale.classes] = hyperpriors.PSEUDO_ITEMS_PER_CLASS * len(normal) * normal / normal.sum() + 1e-3
        positions = np.full(len(data.classes), model.centre)
        positions[scale.classes] = model.positions
        heights = np.interp(positions, model.ends, [0, 1])
        if data.has_features:
            self.check = self._check_features((model.start @ heights).clip(0, 1))
        self._cross_fit(pseudo_items, heights)
        who = "one noise for all ratings" if data.assessors is None else "a leniency and a noise for each assessor"
        self.reason = f"Auto read the classes as a scale, with {who}, and {self._on_features()}."

    def calibrate(self, last: em.Iteration) -> tuple[Calibration, Floats]:
        """Returns a pair: a `Calibration` that allows for the error that all items' scores share, and the calibrated
        probabilities as an array of items × classes.
        """
        data = self.data
        model = self.votes
        prediction = last.prediction[:, self.votes.classes]
        correlation = vote_correlation(data, model.of_steps, prediction, model.weights, hyperpriors.RATING_CORRELATION)
        temperature = 1 + model.shared_error / float(np.median(model.scores(last.posterior)[1]) + model.rounding)
        # Where assessors are seen to repeat each other, the whole crowd shares more errors than its pairs can show.
        temperature *= float(data.votes.weight.sum() / model.weights.sum())
        calibration = Calibration(*correlation, temperature=temperature, on_scale=True)
        return calibration.corrected(data, [last], self.settings.trust_gold)

    def raters(self) -> pd.DataFrame | None:
        """Returns a table of each assessor's `leniency`, `noise` and `guessing`, or None if no assessor is named."""
        model = self.votes
        if self.data.assessors is None:
            return None
        noise = self._unit * np.sqrt(model.noise + model.rounding)
        table = pd.DataFrame({"leniency": self._unit * model.leniency, "noise": noise, "guessing": model.guessing})
        return table.reindex(range(len(self.data.assessors))).set_axis(self.data.assessors)

    def notes(self) -> Iterator[Note]:
        """Yields `Note`s that name ratings far from all others, and that say when the assessors' noise is mostly
        assumed.
        """
        data = self.data
        model = self.votes
        if len(wild := model.classes[model.is_wild]):
            items = data.items[np.flatnonzero(data.counts[:, wild].any(axis=1))]
            yield Note(
                "wild-rating",
                f"Far from all other ratings: {listed(data.classes[wild].tolist())}, on {listed(items.tolist())}. Such "
                "a value counts as a slip unless the item's other ratings bear it out. Correct it if it is one, or "
                "remove it if it is a code for no answer.",
            )
        if (lacking := round(hyperpriors.COMPETENCE.weight - np.maximum(model.per_item - ~data.pinned, 0).sum())) > 0:
            yield Note(
                "assumed-accuracy",
                "The data says too little of how noisy or lenient the assessors are, so the intervals rest partly on "
                f"assuming that about {hyperpriors.NOISE.mean:.0%} of the ratings' variance is noise. "
                f"{counted(lacking, 'more second rating')} or known answers would be enough to measure it.",
            )

    def _estimate_scores(self, posterior: Floats, scale: Scale) -> Floats:
        """Returns an array of 3 × items: the score in the scale's units, and the two ends of its 95% interval.

        The interval also allows for the mean leniency of so few assessors.
        """
        model = self.votes
        mean, variance = model.scores(posterior)
        reach = Z_95 * np.sqrt(variance + model.shared_error)
        ends = np.clip([mean - reach, mean + reach], np.minimum(mean, model.ends[0]), np.maximum(mean, model.ends[1]))
        return np.interp(np.array([mean, *ends]), model.positions, scale.values)

    def _check_features(self, height: Floats) -> FeatureCheck:
        """Returns the FeatureCheck of whether the features predict each item's mean rating, its `height` from 0 to 1.

        The height is taken as the item's share of a vote for the top, where the only other class is the bottom.
        """
        from scipy.special import entr

        item = np.flatnonzero(self.votes.per_item)
        no_gold = np.full(len(height), UNKNOWN)
        shares = np.column_stack([1 - height[item], height[item]])
        votes = Votes(item.repeat(2), None, np.tile([0, 1], len(item)), shares.ravel())
        two_ends = replace(self.data, classes=pd.RangeIndex(2), assessors=None, votes=votes, gold=no_gold, trusted=None)
        check = check_features(two_ends, self.settings.classifier, self.report)
        # The uncertainty to explain is the heights' own, less their entropy as shares.
        uncertainty = entr(shares.mean(axis=0)).sum() - entr(shares).sum(axis=1).mean()
        return replace(check, explained=min(check.gain / max(uncertainty, 1e-12), 1))
