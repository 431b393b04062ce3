"""Numbers, categories and text, with gaps, turned into the matrix that a classifier learns from."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.errors import InputError
from mlabel_core.inference.blocks import by_column
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import in_threads
from mlabel_core.support.wording import listed

# Past this many numbers, single precision halves the memory and the time, and costs less than the sampling error.
SINGLE_PRECISION_CELLS = 2_000_000
# So few indicator columns are quicker as dense ones.
MOST_DENSE_INDICATORS = 40
MOST_TERMS = 50_000
# With many classes only the commonest terms are kept, since each term has a weight for each class.
MOST_TERM_WEIGHTS = 500_000
# A word or category that only one item has can only memorise that item.
LEAST_ITEMS_PER_TERM = 2
# TF-IDF rows have length 1, which would let the same C hold words back far more than standardised numbers.
TEXT_SCALE = 3.0
_TEXTS_PER_REPORT = 500
N_LANDMARKS = 60
# Basis rows have length 1 at most; this puts them on the scale of a few standardised numbers, for which C is meant.
BASIS_SCALE = 3.0


@dataclass(frozen=True, eq=False)
class Design:
    """Encoded features. The first column of `dense` is all ones, and the columns of `words` follow its last."""

    dense: Floats
    words: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, items: slice | Ints) -> "Design":
        return Design(self.dense[items], None if self.words is None else self.words[items])

    @property
    def width(self) -> int:
        """Returns the number of columns."""
        return int(self.dense.shape[1]) + (0 if self.words is None else self.words.shape[1])

    def scores(self, weights: Floats) -> Floats:
        """Returns the design times `weights`, which has shape (width, classes)."""
        weights, split = weights.astype(self.dense.dtype, copy=False), self.dense.shape[1]
        scores: Floats = np.matmul(
            self.dense, weights[:split], out=by_column(len(self), weights.shape[1], weights.dtype)
        )
        if self.words is not None:
            scores += self.words @ weights[split:]
        return scores

    def moments(self, shares: Floats) -> Floats:
        """Returns each column summed over the items, weighted by their shares of each class: (width, classes)."""
        shares = shares.astype(self.dense.dtype, copy=False)
        moments = (self.dense.T @ shares).astype(float)
        return moments if self.words is None else np.vstack([moments, self.words.T @ shares])

    def squared(self) -> "Design":
        """Returns the design with every entry squared."""
        return Design(self.dense**2, None if self.words is None else self.words.power(2))

    def rows(self) -> Floats | sparse.csr_array:
        """Returns the matrix without its column of ones, as scikit-learn expects."""
        numbers = self.dense[:, 1:]
        if self.words is None:
            return numbers
        return sparse.csr_array(sparse.hstack([sparse.csr_array(numbers), self.words], format="csr"))


@dataclass(frozen=True)
class _Scale:
    column: Hashable
    mean: float
    spread: float
    has_gaps: bool


class Encoder:
    """Standardises numbers and marks their gaps, gives each category an indicator, and weighs words by TF-IDF."""

    def __init__(self, features: pd.DataFrame, report: Progress = silently, n_classes: int = 2) -> None:
        numbers = [name for name, kind in features.dtypes.items() if pd.api.types.is_numeric_dtype(kind)]
        self._columns = list(features.columns)
        self._scales = [_scale(name, features[name].to_numpy(float, na_value=np.nan)) for name in numbers]
        self._levels: dict[Hashable, pd.Index[Any]] = {}
        self._vocabularies: dict[Hashable, Any] = {}
        self._dtype = (
            np.float32 if len(features) * max(len(numbers), 4 * n_classes) > SINGLE_PRECISION_CELLS else np.float64
        )
        texts = []
        for name, column in features.drop(columns=numbers).items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                tally = column.value_counts(dropna=False)
                self._levels[name] = pd.Index(sorted(tally.index[tally >= LEAST_ITEMS_PER_TERM], key=str), dtype=object)
            elif fitted := _vocabulary(column, min(MOST_TERMS, MOST_TERM_WEIGHTS // n_classes), report):
                self._vocabularies[name] = fitted[0]
                texts.append(fitted[1])
        self._own = self._assemble(features, texts)

    def take_design(self) -> Design:
        """Returns the design of the items that the encoder was fitted to.

        It is handed over once, so as not to be kept.
        """
        design = self._own
        del self._own
        return design

    def __call__(self, features: pd.DataFrame) -> Design:
        if missing := [name for name in self._columns if name not in features.columns]:
            raise InputError(f"The new items lack the features {listed(missing)}. Give them the same columns.")
        texts = [words.transform(_texts(features[name])) for name, words in self._vocabularies.items()]
        return self._assemble(features, texts)

    def _assemble(self, features: pd.DataFrame, texts: list[Any]) -> Design:
        """Returns the design for these items, given their texts' TF-IDF rows."""
        gappy = [scale.column for scale in self._scales if scale.has_gaps]
        indicators = [_indicators(features[name], levels) for name, levels in self._levels.items()]
        extra = [features[name].isna().to_numpy()[:, None] for name in gappy]
        if sum(part.shape[1] for part in indicators) <= MOST_DENSE_INDICATORS:
            extra += [part.toarray() for part in indicators]
            indicators = []

        dense = by_column(len(features), 1 + len(self._scales) + sum(part.shape[1] for part in extra), self._dtype)
        dense[:, 0] = 1
        columns = [features[scale.column].to_numpy(float, na_value=np.nan) for scale in self._scales]
        in_threads(lambda at: _standardise(columns[at], self._scales[at], dense[:, at + 1]), range(len(columns)))
        if extra:
            dense[:, 1 + len(self._scales) :] = np.hstack(extra)

        parts = [*indicators, *(text * TEXT_SCALE for text in texts)]
        words: Any = sparse.hstack(parts, format="csr") if parts else None
        return Design(dense, sparse.csr_array(words.astype(self._dtype)) if parts else None)


def _scale(name: Hashable, values: Floats) -> _Scale:
    """Returns a numeric column's mean and standard deviation, and whether it has gaps."""
    known = values if np.isfinite(values.sum()) else values[~np.isnan(values)]
    if not len(known):
        return _Scale(name, 0.0, np.inf, False)
    size = max(known.max(), -known.min())
    if np.isinf(size):
        raise InputError(f'The feature "{name}" has an infinite value. Replace it with a number, or leave it empty.')
    unit = known / size if size > 1e100 else known
    mean = unit.mean()
    centred = unit - mean
    spread = np.sqrt(np.einsum("i,i", centred, centred) / len(unit))
    if size > 1e100:
        mean, spread = mean * size, spread * size
    # A constant column has only rounding for a spread, and must come out as zeros.
    return _Scale(name, float(mean), float(spread) if spread > 1e-14 * size else np.inf, len(known) < len(values))


def _standardise(values: Floats, scale: _Scale, out: Floats) -> None:
    """Writes the standardised values into `out`, with 0 for a gap."""
    np.multiply(values - scale.mean, 1 / scale.spread, out=out, casting="same_kind")
    out[np.isnan(out)] = 0


def _indicators(column: "pd.Series[Any]", levels: "pd.Index[Any]") -> sparse.csr_array:
    """Returns a sparse matrix with a 1 in the column of each item's category, if it is among `levels`."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    positions = levels.get_indexer(pd.Index(values, dtype=object))[codes]
    rows = np.flatnonzero(positions >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, positions[rows])), shape=(len(column), len(levels)))


def _vocabulary(column: "pd.Series[Any]", most_terms: int, report: Progress) -> tuple[Any, Any] | None:
    """Returns a fitted TF-IDF of words and pairs of words, and the column's own rows; None if no word is shared."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    from mlabel_core.support.words import tokens

    words = TfidfVectorizer(
        tokenizer=tokens,
        token_pattern=None,
        ngram_range=(1, 2),
        min_df=LEAST_ITEMS_PER_TERM,
        max_features=most_terms,
        sublinear_tf=True,
    )
    try:
        return words, words.fit_transform(_texts(column, report))
    except ValueError:
        return None


def _texts(column: "pd.Series[Any]", report: Progress = silently) -> Iterator[str]:
    """Yields each item's text, and reports progress on the way."""
    for done, text in enumerate(column.astype(str).fillna("").tolist()):
        if not done % _TEXTS_PER_REPORT:
            report("Counting the words", done / len(column))
        yield text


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
        self._whiten = BASIS_SCALE * (vectors / np.sqrt(np.maximum(values, 1e-6))) @ vectors.T

    def __call__(self, features: pd.DataFrame) -> Design:
        return self.expand(self._encode(features))

    def expand(self, design: Design) -> Design:
        """Returns the design whose columns are the basis functions of these encoded items."""
        basis = np.exp(-self._squared_distances(design) / self._width) @ self._whiten
        return Design(np.asfortranarray(np.hstack([design.dense[:, :1], basis]), design.dense.dtype))

    def _squared_distances(self, design: Design) -> Floats:
        """Returns the squared distance from each item to each landmark."""
        lengths = design.squared().scores(np.ones((design.width, 1)))
        distances: Floats = (self._centres**2).sum(axis=0) + lengths - 2 * design.scores(self._centres)
        return np.maximum(distances, 0)
