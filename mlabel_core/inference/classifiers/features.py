"""Numbers, categories and text, with gaps, turned into the matrix that a classifier learns from."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from mlabel_core.data.dataset import Names
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import class_key
from mlabel_core.inference.blocks import by_column
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.progress import Progress, silently
from mlabel_core.support.threads import in_threads
from mlabel_core.support.wording import counted, listed, shortened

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

# How often each text has each term, and those terms.
_TermCounts = tuple[sparse.csr_array, Names]


@dataclass(frozen=True, eq=False)
class Design:
    """Encoded features. The first column of `dense` is all ones, and the columns of `words` follow its last."""

    dense: Floats
    words: sparse.csr_array | None = None

    def __len__(self) -> int:
        """Returns the number of items."""
        return len(self.dense)

    def __getitem__(self, items: slice | Ints) -> "Design":
        """Returns a `Design`, the matrix of encoded features, with these items' rows alone."""
        return Design(self.dense[items], None if self.words is None else self.words[items])

    @property
    def width(self) -> int:
        """Returns the number of columns of encoded features, counting the intercept's and the sparse ones."""
        return int(self.dense.shape[1]) + (0 if self.words is None else self.words.shape[1])

    def scores(self, weights: Floats) -> Floats:
        """Returns an array of scores, items × classes: the encoded features times `weights`, which has shape (width,
        classes).
        """
        weights, split = weights.astype(self.dense.dtype, copy=False), self.dense.shape[1]
        scores = by_column(len(self), weights.shape[1], weights.dtype)
        np.matmul(self.dense, weights[:split], out=scores)
        if self.words is not None:
            scores += self.words @ weights[split:]
        return scores

    def moments(self, shares: Floats) -> Floats:
        """Returns an array, columns × classes, of each encoded feature summed over the items, weighted by their shares
        of each class.
        """
        shares = shares.astype(self.dense.dtype, copy=False)
        moments = (self.dense.T @ shares).astype(float)
        return moments if self.words is None else np.vstack([moments, self.words.T @ shares])

    def squared(self) -> "Design":
        """Returns a new `Design`, the matrix of encoded features, with every entry squared."""
        return Design(self.dense**2, None if self.words is None else self.words.power(2))

    def rows(self, columns: Ints | None = None) -> Floats | sparse.csr_array:
        """Returns the encoded features as scikit-learn takes them, a row for each item and no intercept column: whole
        and perhaps sparse, or only these `columns` and dense.
        """
        if self.words is None:
            return self.dense[:, 1:]
        rows = sparse.csr_array(sparse.hstack([sparse.csr_array(self.dense[:, 1:]), self.words], format="csr"))
        # scikit-learn's trees refuse 64-bit indices.
        rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
        return rows if columns is None else rows[:, columns].toarray()


class _Standardiser:
    """What is learned of one numeric column: its mean, its standard deviation and whether it has gaps."""

    def __init__(self, column: "pd.Series[Any]") -> None:
        values = column.to_numpy(float, na_value=np.nan)
        known = values if np.isfinite(values.sum()) else values[~np.isnan(values)]
        size = max(known.max(initial=0), -known.min(initial=0))
        if np.isinf(size):
            remedy = "Replace it with a number, or leave it empty."
            raise InputError(f'The feature "{column.name}" has an infinite value. {remedy}')
        self.has_gaps = 0 < len(known) < len(values)
        unit = known / size if size else np.zeros(1)  # No square of these leaves the range of floats.
        self._mean = unit.mean() * size
        spread = unit.std()
        # A constant column has only rounding for a spread, and must come out as zeros.
        self._spread = spread * size if spread > 1e-14 else np.inf

    def write(self, column: "pd.Series[Any]", out: Floats) -> None:
        """Writes the column's standardised values into `out`, with 0 for a gap."""
        np.divide(column.to_numpy(float, na_value=np.nan) - self._mean, self._spread, out=out, casting="same_kind")
        out[np.isnan(out)] = 0


class Encoding:
    """Standardises numbers and marks their gaps, gives each category an indicator, and weighs words by TF-IDF.

    It learns from these features, whose text columns' terms are counted in `texts`.
    """

    def __init__(self, features: pd.DataFrame, texts: dict[Hashable, _TermCounts], n_classes: int) -> None:
        self._numbers: dict[Hashable, _Standardiser] = {}
        self._categories: dict[Hashable, Names] = {}
        for name, column in features.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                tally = column.value_counts(dropna=False)
                shared = tally.index[tally >= LEAST_ITEMS_PER_TERM]
                self._categories[name] = pd.Index(sorted(shared, key=str), dtype=object)
            elif name not in texts:
                self._numbers[name] = _Standardiser(column)
        most_terms = min(MOST_TERMS, MOST_TERM_WEIGHTS // n_classes)
        self._idf = {name: _vocabulary(*counts, most_terms) for name, counts in texts.items()}
        is_large = len(features) * max(len(self._numbers), 4 * n_classes) > SINGLE_PRECISION_CELLS
        self._dtype = np.float32 if is_large else np.float64

    def __call__(self, features: pd.DataFrame, texts: dict[Hashable, _TermCounts] | None = None) -> Design:
        """Returns a `Design`, which holds these items' features encoded as a matrix of numbers. `texts` holds their
        text columns' terms, if already counted.
        """
        if missing := [name for name in (*self._numbers, *self._categories, *self._idf) if name not in features]:
            raise InputError(f"The new items lack the features {listed(missing)}. Give them the same columns.")
        indicators = [_indicators(features[name], known) for name, known in self._categories.items()]
        extra = [features[name].isna().to_numpy() for name, each in self._numbers.items() if each.has_gaps]
        if sum(part.shape[1] for part in indicators) <= MOST_DENSE_INDICATORS:
            extra += [column for part in indicators for column in part.toarray().T]
            indicators = []

        dense = np.ones((len(features), 1 + len(self._numbers) + len(extra)), self._dtype, order="F")
        columns = [features[name] for name in self._numbers]
        in_threads(lambda at: self._numbers[columns[at].name].write(columns[at], dense[:, 1 + at]), range(len(columns)))
        for at, column in enumerate(extra, 1 + len(self._numbers)):
            dense[:, at] = column

        texts = texts or {name: _term_counts(features[name]) for name in self._idf}
        parts = indicators + [_tf_idf(*texts[name], terms) for name, terms in self._idf.items() if len(terms)]
        words: Any = sparse.hstack(parts, format="csr", dtype=self._dtype) if parts else None
        return Design(dense, words)


def encoded(features: pd.DataFrame, n_classes: int = 2, report: Progress = silently) -> tuple[Encoding, Design]:
    """Returns a pair: an `Encoding`, fitted to these features, which turns such a table into numbers, and the `Design`
    that holds these items' numbers.
    """
    text_columns = [name for name, kind in features.dtypes.items() if kind != "category" and not is_numeric_dtype(kind)]
    texts = {name: _term_counts(features[name], report) for name in text_columns}
    encode = Encoding(features, texts, n_classes)
    return encode, encode(features, texts)


def _indicators(column: "pd.Series[Any]", levels: Names) -> sparse.csr_array:
    """Returns a sparse matrix with a 1 in the column of each item's category, if it is among `levels`."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    positions = levels.get_indexer(pd.Index(values, dtype=object))[codes]
    rows = np.flatnonzero(positions >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, positions[rows])), shape=(len(column), len(levels)))


def _term_counts(column: "pd.Series[Any]", report: Progress = silently) -> _TermCounts:
    """Returns a pair: a sparse matrix of how often each text has each word or word pair, and those terms."""
    from mlabel_core.support.words import tokens

    code, codes, ends = defaultdict[str, int](count().__next__), list[int](), [0]
    for done, text in enumerate(column.astype(str).fillna("").tolist()):
        if not done % _TEXTS_PER_REPORT:
            report("Counting the words", done / len(column))
        words = tokens(text)
        codes += map(code.__getitem__, chain(words, map(" ".join, pairwise(words))))
        ends.append(len(codes))
    counts = sparse.csr_array((np.ones(len(codes)), codes, ends), (len(column), len(code)))
    counts.sum_duplicates()
    return counts, pd.Index(list(code), dtype=object)


def _vocabulary(counts: sparse.csr_array, terms: Names, most: int) -> "pd.Series[float]":
    """Returns a Series, by term, of the inverse document frequency of the commonest terms that several texts share."""
    n_texts = np.bincount(counts.indices, minlength=len(terms))
    table = pd.DataFrame({"texts": n_texts, "uses": counts.sum(axis=0)}, terms)
    kept = table[table["texts"] >= LEAST_ITEMS_PER_TERM].sort_index().nlargest(most, "uses")
    return pd.Series(1 + np.log((1 + counts.shape[0]) / (1 + kept["texts"])))


def _tf_idf(counts: sparse.csr_array, terms: Names, vocabulary: "pd.Series[float]") -> sparse.csr_array:
    """Returns a sparse matrix of texts × known terms: (1 + log count) × idf, in rows of length TEXT_SCALE."""
    place, cells = vocabulary.index.get_indexer(terms), counts.tocoo()
    known = place[cells.col] >= 0
    row, column = cells.row[known], place[cells.col[known]]
    weights = (1 + np.log(cells.data[known])) * vocabulary.to_numpy()[column]
    weights *= TEXT_SCALE / np.sqrt(np.bincount(row, weights**2))[row]
    return sparse.csr_array((weights, (row, column)), (counts.shape[0], len(vocabulary)))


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
        """Returns a `Design`, a matrix with a row for each item and a column for each radial basis function, from these
        items' raw features.
        """
        return self.expand(self._encode(features))

    def expand(self, design: Design) -> Design:
        """Returns a `Design`, a matrix with a row for each item and a column for each radial basis function, from these
        items' encoded features.
        """
        basis = np.exp(-self._squared_distances(design) / self._width) @ self._whiten
        return Design(np.asfortranarray(np.hstack([design.dense[:, :1], basis]), design.dense.dtype))

    def _squared_distances(self, design: Design) -> Floats:
        """Returns an array, items × landmarks, of squared distances. The landmarks are the items on which the basis
        functions are centred.
        """
        lengths = design.squared().scores(np.ones((design.width, 1)))
        distances: Floats = (self._centres**2).sum(axis=0) + lengths - 2 * design.scores(self._centres)
        return np.maximum(distances, 0)


def as_learned(given: Any, learned: pd.DataFrame) -> pd.DataFrame:
    """Returns new items' features as a DataFrame with the learned columns' types. Categories match by their text.

    They may be given as any library's table, an array or a list of rows.
    """
    if hasattr(given, "to_pandas"):
        given = given.to_pandas()
    elif not isinstance(given, pd.DataFrame):
        rows = given if isinstance(given, np.ndarray) else np.array(given, dtype=object)
        if rows.ndim != 2 or rows.shape[1] != learned.shape[1]:
            raise InputError(
                f"The new items have the shape {rows.shape}, and the fit had {counted(learned.shape[1], 'feature')}. "
                f"Give a DataFrame, or an array with a row for each item and the columns {listed(list(learned))}."
            )
        given = pd.DataFrame(rows, columns=learned.columns)
    features = pd.DataFrame(given).copy(deep=False)
    for name, kind in learned.dtypes.items():
        if name in features and isinstance(kind, pd.CategoricalDtype):
            features[name] = _categories(features[name], kind.categories)
        elif name in features and is_numeric_dtype(kind):
            features[name] = _numbers(features[name])
    return features


def _categories(cells: "pd.Series[Any]", known: Names) -> "pd.Series[Any]":
    """Returns a Series of the cells, respelled as the known categories that they match, and warns if none matches."""
    by_text = {class_key(each): each for each in known}
    matched = cells.astype(object).map(lambda cell: by_text.get(class_key(cell), cell), na_action="ignore")
    if matched.notna().any() and not matched.isin(known).any():
        warnings.warn(
            f'No new item\'s "{cells.name}" is a category that the fit saw ({listed(known.tolist())}), so it adds '
            "nothing to the predictions.",
            stacklevel=4,
        )
    return matched


def _numbers(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Returns a Series of the cells as numbers, or raises an InputError that names one which is not a number."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if len(wrong := cells[numbers.isna() & cells.notna() & (cells != "")]):
        raise InputError(
            f'The feature "{cells.name}" is a number, but a new item has "{shortened(str(wrong.iloc[0]), 40)}". '
            "Replace it with a number, or leave it empty."
        )
    return numbers
