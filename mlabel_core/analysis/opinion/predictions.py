"""What the features say of each item, learned from the other items alone."""

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.classifiers.features import Encoder
from mlabel_core.inference.classifiers.held_out import check_features
from mlabel_core.inference.classifiers.maxent import MaxEnt
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.progress import Progress


def log_predictions(data: Dataset, targets: Floats, voted: Bools, folds: Ints, report: Progress) -> Floats | None:
    """Shape (items, classes), as are `targets`; None if the features do not predict the votes."""
    if not data.has_features or not (check := check_features(data, report=report)).helps:
        return None
    encode = Encoder(data.features, report)
    design, predicted = encode.take_design(), np.empty(targets.shape)
    n_folds = int(folds.max()) + 1
    for fold in range(n_folds):
        report("Learning from the features", fold / n_folds)
        inside = folds == fold
        model = MaxEnt(design, voted & ~inside, n_classes=targets.shape[1], C=check.C)
        predicted[inside] = model.refit(targets).probabilities[inside]
    return np.log(np.maximum(predicted, 0.1 / len(predicted)))
