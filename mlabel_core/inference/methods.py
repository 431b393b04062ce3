"""Each named method as a choice of parts for the one loop."""

from collections.abc import Iterator

from mlabel_core.dataset import Dataset, Note
from mlabel_core.inference.auto import plan_auto
from mlabel_core.inference.classifiers import Prevalence, weight_argument
from mlabel_core.inference.confusion import Confusions, Tallies
from mlabel_core.inference.held_out import check_features
from mlabel_core.inference.loop import Classifier, VoteModel
from mlabel_core.inference.parts import Choice, Plan, feature_classifier
from mlabel_core.inference.priors import FixedPrior, pin, prior_from_counts
from mlabel_core.inference.settings import METHODS, Settings
from mlabel_core.progress import Progress
from mlabel_core.wording import counted

LEARN_ASSESSORS = ("dawid-skene", "em-assessors")
LEARN_FEATURES = ("naive", "em", "em-prior", "em-assessors")
HAVE_NO_E_STEP = ("majority", "naive")


def plan(data: Dataset, settings: Settings, report: Progress) -> Plan:
    method = settings.method
    if method == "auto":
        return plan_auto(data, settings, report)

    votes: VoteModel
    if method in LEARN_ASSESSORS:
        votes = Confusions(Tallies(data), shrinkage=settings.shrinkage)
    else:
        shape = {"majority": (0, 1), "em-prior": (settings.smoothing, settings.sharpness)}.get(method, (0, 0))
        votes = FixedPrior(pin(prior_from_counts(data.counts, *shape).T, data.trusted))

    classifier: Classifier | None = None if method == "majority" else Prevalence(data.informed)
    C, uses_features = None, method in LEARN_FEATURES and data.has_features
    if uses_features:
        classifier, C = feature_classifier(data, settings, report, on_counts=method in ("em", "em-prior"))
    notes = tuple(_warnings(data, settings))
    return Plan(Choice(method, METHODS[method].summary, C, uses_features, notes=notes), votes, classifier)


def _warnings(data: Dataset, settings: Settings) -> Iterator[Note]:
    method, title = settings.method, METHODS[settings.method].title
    if method in LEARN_FEATURES and not data.has_features:
        effect = "is Dawid-Skene" if method == "em-assessors" else "learns only how common each class is"
        risk = ", and can drift to the commonest class" if method in ("em", "em-prior") else ""
        yield Note("no-features", f"There are no features, so {title} {effect}{risk}.")
    elif method in LEARN_FEATURES:
        kind = settings.classifier
        if not isinstance(kind, str) and not weight_argument(kind):
            yield Note("hard-labels", "The classifier takes no sample weights, so it learns from each top class alone.")
        if settings.C == "auto" and kind in ("maxent", "kernel"):
            check = check_features(data, curved=kind == "kernel")
            if not check.helps:
                yield Note("features-do-not-help", f"{check.message} {title} may then do worse than the majority.")
    if method in LEARN_ASSESSORS and data.assessors is None:
        yield Note("no-assessors", "The data does not say who voted, so all votes share one confusion matrix.")
    if method in LEARN_ASSESSORS and (sets := len(data.votes) - len(data.single_votes)):
        yield Note("set-votes", f"The confusion matrices leave out {counted(sets, 'vote')} for several classes.")
