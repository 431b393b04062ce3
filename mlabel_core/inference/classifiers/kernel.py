"""Radial basis functions of the features, on which maximum entropy draws curved boundaries."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mlabel_core.inference.classifiers.design import Design
from mlabel_core.support.arrays import Floats, Ints

N_LANDMARKS = 60
# Basis rows have length 1 at most; this puts them on the scale of a few standardised numbers, for which C is meant.
SCALE = 3.0


class RadialBasis:
    """Nyström's approximation to a Gaussian kernel, around the first items in `order`."""

    def __init__(self, design: Design, encode: Callable[[pd.DataFrame], Design], order: Ints) -> None:
        self._encode = encode
        landmarks = design[order[:N_LANDMARKS]]
        self._centres = landmarks.moments(np.eye(len(landmarks)))
        distances = self._squared_distances(landmarks)
        # Two typical items are then about two and a half bandwidths apart, in any number of dimensions.
        self._width = max(distances.mean(), 1e-12) / 3
        values, vectors = np.linalg.eigh(np.exp(-distances / self._width))
        self._whiten = SCALE * (vectors / np.sqrt(np.maximum(values, 1e-6))) @ vectors.T

    def __call__(self, features: pd.DataFrame) -> Design:
        return self.expand(self._encode(features))

    def expand(self, design: Design) -> Design:
        basis = np.exp(-self._squared_distances(design) / self._width) @ self._whiten
        return Design(np.asfortranarray(np.hstack([design.dense[:, :1], basis]), design.dense.dtype))

    def _squared_distances(self, design: Design) -> Floats:
        lengths = design.squared().scores(np.ones((design.width, 1)))
        distances: Floats = (self._centres**2).sum(axis=0) + lengths - 2 * design.scores(self._centres)
        return np.maximum(distances, 0)
