"""The classifier that has no features."""

from mlabel_core.inference.em import LEAST_PREDICTION, Predictions, same_for_all
from mlabel_core.support.arrays import Bools, Floats


class Prevalence:
    """Knows only how common each class is among the items in `learn_from` and the pseudo-items."""

    def __init__(self, learn_from: Bools, pseudo_items: Floats | float = LEAST_PREDICTION) -> None:
        self._learn_from, self._pseudo_items = learn_from.astype(float), pseudo_items

    def refit(self, posterior: Floats) -> Predictions:
        totals = self._learn_from @ posterior + self._pseudo_items
        return same_for_all(totals / totals.sum(), len(posterior))
