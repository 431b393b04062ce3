"""The vote model of Dawid and Skene (1979): a confusion matrix for each assessor, shrunk where votes are few."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference.blocks import BlockedMatrix, blockwise, softmax_in_place
from mlabel_core.inference.em import VoteWeights
from mlabel_core.inference.votes.priors import pinned_prior
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_RATE = 1e-30
# An assessor's accuracy and guesses are themselves pulled towards the crowd's by this many votes.
CROWD_PSEUDO_VOTES = 5.0


class Cells:
    """The cells (assessor, class said) of the confusion matrices, and the sparse matrices that lead to them.

    Only those that somebody used are stored, so that many assessors with many classes cost no more than their votes.
    An answer is an assessor with a choice, which may be a set of classes. Votes with no assessor share one matrix.
    """

    def __init__(self, data: Dataset) -> None:
        votes, n_classes, n_choices = data.votes, len(data.classes), data.membership.shape[0]
        assessor = np.zeros(len(votes), np.int64) if votes.assessor is None else votes.assessor.astype(np.int64)
        self.answer_of_vote, answers = pd.factorize(assessor * n_choices + votes.choice, size_hint=1024)
        self.answer_assessor, self.answer_choice = np.divmod(answers, n_choices)

        members = data.membership[self.answer_choice].tocoo()
        cell_of_member, cells = pd.factorize(self.answer_assessor[members.row] * n_classes + members.col)
        self.assessor, self.said = np.divmod(cells, n_classes)
        self.of_answer = sparse.csr_array((members.data, (members.row, cell_of_member)))
        self.of_single_answer = sparse.csr_array(self.of_answer * (self.answer_choice < n_classes)[:, None])
        self.by_assessor = _summing(self.assessor, int(self.assessor.max()) + 1)
        self.by_said = _summing(self.said, n_classes)
        self._item, self._n_items = votes.item.astype(np.int32), len(data.items)
        self.votes = self.weighted(votes.weight)

    def weighted(self, weights: Floats) -> BlockedMatrix:
        """Returns the votes as a matrix of items × answers."""
        positions = self._item, self.answer_of_vote.astype(np.int32)
        matrix = sparse.coo_array((weights, positions), (self._n_items, self.of_answer.shape[0]))
        matrix.has_canonical_format = True  # Products need the entries neither sorted nor merged.
        return BlockedMatrix(matrix.tocsr(), self.by_said.shape[0])

    def count(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns how often each cell was said of each true class, and how many such items its assessor voted on."""
        seen = self.of_single_answer.T @ self.votes.sums(posterior)
        return seen, (self.by_assessor @ seen)[self.assessor]

    def one_coin_rates(self, seen: Floats, crowd: Floats) -> Floats:
        """Returns P(said | true) for assessors who are as accurate as these, and either know the class or guess.

        `crowd` holds the pseudo-votes with which everyone starts: a row a class said, and a column a true class.
        """
        own, met = self.assessor, self.by_assessor @ seen
        is_right = self.said[:, None] == np.arange(len(crowd))
        volume = met.sum(axis=1) + crowd.sum()
        accuracy = (self.by_assessor @ (seen * is_right).sum(axis=1) + np.trace(crowd)) / volume
        times_said, crowd_said = seen.sum(axis=1), crowd.sum(axis=1)
        guesses = (times_said + crowd_said[self.said]) / volume[own]
        prevalence = (met + crowd.sum(axis=0)) / volume[:, None]
        chance = (self.by_assessor @ (times_said * prevalence[own, self.said]) + prevalence @ crowd_said) / volume
        competence = np.clip((accuracy - chance) / np.maximum(1 - chance, 1e-12), 0, 1)[own, None]
        rates: Floats = competence * is_right + (1 - competence) * guesses[:, None]
        return rates


class Confusions:
    """w(i,y) is the product, over the item's votes, of P(the assessor says that | the class is y)."""

    def __init__(self, data: Dataset, shrinkage: float) -> None:
        self.start = pinned_prior(data)
        self._cells, self._weights, self._ruled_out = Cells(data), data.votes.weight, ruled_out(data, self.start)
        # Unshrunk, a row with no votes behind it is still needed for the assessor's votes on sets.
        self._shrinkage = max(shrinkage, LEAST_RATE)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns the items' vote weights, from confusion matrices estimated on these soft labels."""
        cells, n_classes = self._cells, posterior.shape[1]
        seen, met = cells.count(posterior)
        crowd = cells.by_said @ seen + np.eye(n_classes) + 1 / n_classes
        centre = cells.one_coin_rates(seen, CROWD_PSEUDO_VOTES * crowd / crowd.sum())
        rates = (seen + self._shrinkage * centre) / (met + self._shrinkage)
        log_rates = np.log(np.maximum(cells.of_answer @ rates, LEAST_RATE))
        prior = cells.votes.times(log_rates)
        log_total = sum(normalise(prior, self._ruled_out))
        return VoteWeights(prior, log_total, partial(of_votes, log_rates, cells.answer_of_vote, self._weights))


def ruled_out(data: Dataset, start: Floats) -> Bools:
    """Returns a mask of each item's classes that a trusted answer or a file of candidates excludes."""
    is_closed = data.pinned | data.is_candidates
    return (start == 0) & is_closed[:, None] if is_closed.any() else np.broadcast_to(False, start.shape)


@blockwise
def normalise(log_weights: Floats, excluded: Bools) -> float:
    """Turns log w into the prior, in place, and returns Σ log Σ_y w(i,y)."""
    if excluded.any():
        log_weights[excluded] = -np.inf
    return float(softmax_in_place(log_weights).sum())


def _summing(group: Ints, n_groups: int) -> sparse.csr_array:
    """Returns the matrix that adds up rows by their group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def of_votes(log_rates: Floats | sparse.csr_array, answer_of_vote: Ints, weights: Floats, votes: Ints) -> Floats:
    """Returns the log weights of these votes, given a row of log rates for each answer."""
    rows = log_rates[answer_of_vote[votes]]
    return (rows if isinstance(rows, np.ndarray) else rows.toarray()) * weights[votes, None]
