"""A method's parts, and the classifier that the settings ask for."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from mlabel_core.dataset import Dataset, Note
from mlabel_core.inference.calibration import Calibration
from mlabel_core.inference.classifiers import Refitted, named_estimator
from mlabel_core.inference.design import Design
from mlabel_core.inference.features import Encoder
from mlabel_core.inference.folds import canonical_order
from mlabel_core.inference.held_out import c_for_em, check_features
from mlabel_core.inference.kernel import RadialBasis
from mlabel_core.inference.loop import Classifier, VoteModel
from mlabel_core.inference.maxent import MaxEnt
from mlabel_core.inference.settings import Settings
from mlabel_core.progress import Progress


@dataclass(frozen=True)
class Choice:
    """What was run, and why."""

    method: str
    reason: str
    C: float | None = None
    uses_features: bool = False
    calibration: Calibration | None = None
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Plan:
    choice: Choice
    votes: VoteModel
    classifier: Classifier | None


def feature_classifier(
    data: Dataset, settings: Settings, report: Progress, *, on_counts: bool, tightening: float = 1.0
) -> tuple[Classifier, float | None]:
    """The classifier, and its C if it has one.

    A C that is chosen here suits EM on a fixed prior if `on_counts`, and is otherwise divided by `tightening`.
    """
    report("Preparing the features", 0)
    encoder = Encoder(data.features, report)
    encode: Callable[[pd.DataFrame], Design] = encoder
    design, learn_from, kind = encoder.take_design(), data.informed, settings.classifier
    if kind not in ("maxent", "kernel"):
        order = canonical_order(data)
        estimator = named_estimator(kind) if isinstance(kind, str) else kind
        return Refitted(design, encode, order[learn_from[order]], estimator=estimator), None
    if kind == "kernel":
        encode = basis = RadialBasis(design, encode, canonical_order(data))
        design = basis.expand(design)
    C = settings.C
    if C == "auto" and on_counts:
        C = c_for_em(data, curved=kind == "kernel", report=report)
    elif C == "auto":
        C = float(f"{check_features(data, curved=kind == 'kernel', report=report).C / tightening:.2g}")
    return MaxEnt(design, encode, learn_from, n_classes=len(data.classes), C=C), C
