"""The vote model of Dawid and Skene (1979): a confusion matrix for each assessor, shrunk where votes are few."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.arrays import Floats, Ints
from mlabel_core.dataset import UNKNOWN, Dataset
from mlabel_core.inference.blocks import class_blocks, item_blocks, softmax_in_place
from mlabel_core.inference.loop import VoteWeights
from mlabel_core.inference.priors import pin, prior_from_counts
from mlabel_core.threads import in_threads

LEAST_RATE = 1e-30
# An assessor's accuracy and habits are themselves pulled towards the crowd's by this many votes.
NEWCOMER_VOTES = 5.0


@dataclass(frozen=True)
class Evidence:
    """What is known about P(said | true). Each has a row for each cell or vote, and a column for each true class.

    `seen` is how often the assessor said that, `chances` how often they could have, and `usual` the rate to expect
    from their accuracy and their favourite answers.
    """

    seen: Floats
    chances: Floats
    usual: Floats

    def rates(self, shrinkage: float) -> Floats:
        # Unshrunk, a row with no votes behind it is still needed for the assessor's votes on sets.
        pull = max(shrinkage, LEAST_RATE)
        rates: Floats = (self.seen + pull * self.usual) / (self.chances + pull)
        return rates


class Tallies:
    """The votes as a sparse items × answers matrix, where an answer is an assessor with a choice.

    Only the cells (assessor, class said) that somebody used are stored, so that many assessors with many classes cost
    no more than their votes. Votes with no assessor share one confusion matrix.

    `credit`, of shape (items,), is how much each item teaches about its assessors; by default all teach fully.
    """

    def __init__(self, data: Dataset, credit: Floats | None = None) -> None:
        votes, n_classes = data.votes, len(data.classes)
        self.data = data
        assessor = np.zeros(len(votes), np.int64) if votes.assessor is None else votes.assessor.astype(np.int64)
        n_choices = data.membership.shape[0]
        self.answer_of_vote, answers = pd.factorize(assessor * n_choices + votes.choice, size_hint=1024)
        answer_assessor, answer_choice = np.divmod(answers, n_choices)

        members = data.membership[answer_choice].tocoo()
        cell_of_member, cells = pd.factorize(answer_assessor[members.row] * n_classes + members.col)
        self._assessor, self._said = np.divmod(cells, n_classes)
        self.cells_of_answer = sparse.csr_array((members.data, (members.row, cell_of_member)))
        self._singles_by_cell = sparse.csr_array(self.cells_of_answer.T * (answer_choice < n_classes))
        self._by_assessor = _summing(self._assessor, int(self._assessor.max()) + 1)
        self._by_said = _summing(self._said, n_classes)
        self.credit = credit
        self.matrix = self.weighted(votes.weight)
        self._by_answer = self.matrix.T

    def weighted(self, weights: Floats) -> sparse.csr_array:
        cells = self.data.votes.item.astype(np.int32), self.answer_of_vote.astype(np.int32)
        return sparse.csr_array((weights, cells), (len(self.data.items), self.cells_of_answer.shape[0]))

    def evidence(self, posterior: Floats) -> Evidence:
        """For each cell, given a posterior of shape (classes, items)."""
        taught = posterior if self.credit is None else posterior * self.credit
        seen = self._singles_by_cell @ _times(self._by_answer, taught).T
        chances = self._by_assessor @ seen
        return Evidence(seen, chances[self._assessor], self._usual(seen, chances))

    def _usual(self, seen: Floats, chances: Floats) -> Floats:
        """The rates of an assessor who, with this one's accuracy, either knows or says what they usually say."""
        own, n_classes = self._assessor, seen.shape[1]
        is_right = self._said[:, None] == np.arange(n_classes)
        crowd = self._by_said @ seen + np.eye(n_classes) + 1 / n_classes
        crowd *= NEWCOMER_VOTES / crowd.sum()

        volume = chances.sum(axis=1) + NEWCOMER_VOTES
        accuracy = (self._by_assessor @ (seen * is_right).sum(axis=1) + np.trace(crowd)) / volume
        times_said, crowd_said = seen.sum(axis=1), crowd.sum(axis=1)
        habit = (times_said + crowd_said[self._said]) / volume[own]
        truly = (chances + crowd.sum(axis=0)) / volume[:, None]
        lucky = (self._by_assessor @ (times_said * truly[own, self._said]) + truly @ crowd_said) / volume
        knows = np.clip((accuracy - lucky) / np.maximum(1 - lucky, 1e-12), 0, 1)[own, None]
        usual: Floats = knows * is_right + (1 - knows) * habit[:, None]
        return usual


class Confusions:
    """w(i,y) is the product, over the item's votes, of P(the assessor says that | the class is y).

    `say` gives each vote an exponent, below 1 where it echoes another vote.
    """

    def __init__(self, tallies: Tallies, *, shrinkage: float, say: Floats | None = None) -> None:
        data = tallies.data
        self._tallies, self._shrinkage = tallies, shrinkage
        self._say = data.votes.weight if say is None else say
        self._matrix = tallies.matrix if say is None else tallies.weighted(say)
        self.start = pin(prior_from_counts(data.counts).T, data.trusted)

    def refit(self, posterior: Floats) -> VoteWeights:
        rates = self._tallies.cells_of_answer @ self._tallies.evidence(posterior).rates(self._shrinkage)
        log_weights = np.log(np.maximum(rates, LEAST_RATE))
        prior = _times(self._matrix, log_weights.T)

        def normalise(items: slice) -> float:
            self._rule_out(prior[:, items], items)
            return float(softmax_in_place(prior[:, items]).sum())

        log_total = sum(in_threads(normalise, item_blocks(*prior.shape[::-1])))
        return VoteWeights(prior, log_total, partial(_of_votes, log_weights, self._tallies.answer_of_vote, self._say))

    def _rule_out(self, log_weights: Floats, items: slice) -> None:
        data = self._tallies.data
        if data.layout == "candidates":
            log_weights[self.start[:, items] == 0] = -np.inf
        elif data.trusted is not None:
            log_weights[(data.trusted[items] != UNKNOWN) & (self.start[:, items] == 0)] = -np.inf


def _times(matrix: Any, by_class: Floats) -> Floats:
    """The matrix times each class's row. Shape (classes, the matrix's rows)."""
    product = np.empty((len(by_class), matrix.shape[0]))

    def multiply(classes: slice) -> None:
        product[classes] = (matrix @ by_class[classes].T).T

    in_threads(multiply, class_blocks(len(by_class), max(matrix.shape)))
    return product


def _summing(group: Ints, n_groups: int) -> sparse.csr_array:
    """The matrix that adds up rows by their group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def _of_votes(log_weights: Floats, answer_of_vote: Ints, say: Floats, votes: Ints) -> Floats:
    return log_weights[answer_of_vote[votes]] * say[votes, None]
