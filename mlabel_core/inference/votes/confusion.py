"""The vote models that learn how each assessor errs: Dawid and Skene's (1979), and those that `auto` averages."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.data.dataset import Dataset
from mlabel_core.inference import hyperpriors
from mlabel_core.inference.blocks import BlockedMatrix, blockwise, softmax_in_place
from mlabel_core.inference.em import LEAST_PRIOR, VoteWeights
from mlabel_core.inference.votes.priors import crowd_of, pinned_prior
from mlabel_core.support.arrays import Bools, Floats, Ints

LEAST_RATE = 1e-30
# An assessor's accuracy and guesses are themselves pulled towards the crowd's by this many votes.
CROWD_PSEUDO_VOTES = 5.0


class AssessorModel:
    """What the vote models that learn about each assessor share: the votes as sparse matrices.

    An answer is an assessor with a choice, which may be a set of classes. A cell is an assessor with a class said.
    Only those that somebody used are stored, so that many assessors with many classes cost no more than their votes.
    Votes with no assessor count as one assessor's.

    Attributes:
        weights: each vote's exponent in w(i,y). `votes` holds the same as a matrix of items × answers.
        assessor, said: each cell's assessor and class.
        cells_of_answer: a matrix of answers × cells. `cell_of_single_answer` leaves out the answers that are sets.
    """

    def __init__(self, data: Dataset, weights: Floats) -> None:
        self.data = data
        self.weights = weights
        self.start = pinned_prior(data)
        votes, n_classes, n_choices = data.votes, len(data.classes), data.membership.shape[0]
        assessor = np.zeros(len(votes), np.int64) if votes.assessor is None else votes.assessor.astype(np.int64)
        self.answer_of_vote, answers = pd.factorize(assessor * n_choices + votes.choice, size_hint=1024)
        self.answer_assessor, self.answer_choice = np.divmod(answers, n_choices)
        self.votes = self._by_item_and_answer(weights)

        members = data.membership[self.answer_choice].tocoo()
        cell_of_member, cells = pd.factorize(self.answer_assessor[members.row] * n_classes + members.col)
        self.assessor, self.said = np.divmod(cells, n_classes)
        self.cells_of_answer = sparse.csr_array((members.data, (members.row, cell_of_member)))
        self.cell_of_single_answer = sparse.csr_array(self.cells_of_answer * (self.answer_choice < n_classes)[:, None])

        # A trusted answer or a file of candidates rules classes out.
        is_closed = (data.pinned | data.is_candidates)[:, None]
        self._ruled_out = (self.start == 0) & is_closed if is_closed.any() else np.broadcast_to(False, self.start.shape)

    def normalise(self, log_weights: Floats) -> float:
        """Turns the log weights w(i,y) that the votes give each item and class into the prior, in place, and returns
        the number Σ_i log Σ_y w(i,y).
        """
        return sum(_normalise(log_weights, self._ruled_out))

    def _by_item_and_answer(self, weights: Floats) -> BlockedMatrix:
        """Returns the votes' weights as a `BlockedMatrix`, a sparse matrix of items × answers that is cut up for
        threads. An answer is an assessor with a choice.
        """
        positions = self.data.votes.item.astype(np.int32), self.answer_of_vote.astype(np.int32)
        matrix = sparse.coo_array((weights, positions), (len(self.data.items), len(self.answer_choice)))
        matrix.has_canonical_format = True  # Products need the entries neither sorted nor merged.
        return BlockedMatrix(matrix.tocsr(), len(self.data.classes))


class Confusions(AssessorModel):
    """w(i,y) is the product, over the item's votes, of P(the assessor says that | the class is y).

    `counted` is like `votes`, but holds each vote whole, whatever its weight in w.
    """

    def __init__(self, data: Dataset, weights: Floats, shrinkage: float) -> None:
        super().__init__(data, weights)
        # Unshrunk, a row with no votes behind it is still needed for the assessor's votes on sets.
        self._shrinkage = max(shrinkage, LEAST_RATE)
        self.counted = self.votes if weights is data.votes.weight else self._by_item_and_answer(data.votes.weight)
        self._by_assessor = summing(self.assessor, int(self.assessor.max()) + 1)
        self._by_said = summing(self.said, len(data.classes))

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its votes, under confusion matrices that are
        estimated on these soft labels.
        """
        seen, met = self._count(posterior)
        n_classes = posterior.shape[1]
        crowd = self._by_said @ seen + np.eye(n_classes) + 1 / n_classes
        centre = self._one_coin_rates(seen, CROWD_PSEUDO_VOTES * crowd / crowd.sum())
        rates = (seen + self._shrinkage * centre) / (met + self._shrinkage)
        return self.weigh(np.log(np.maximum(self.cells_of_answer @ rates, LEAST_RATE)))

    def weigh(self, log_rates: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its votes, given the log likelihood of each
        assessor's choices under each class.
        """
        prior = self.votes.times(log_rates)
        of_votes = partial(log_weights_of_votes, log_rates, self.answer_of_vote, self.weights)
        return VoteWeights(prior, self.normalise(prior), of_votes)

    def _count(self, posterior: Floats) -> tuple[Floats, Floats]:
        """Returns two arrays with a row for each assessor and class said, and a column for each true class: how often
        the assessor said that class of such items, and how many such items they voted on.
        """
        seen = self.cell_of_single_answer.T @ self.counted.sums(posterior)
        return seen, (self._by_assessor @ seen)[self.assessor]

    def _one_coin_rates(self, seen: Floats, crowd: Floats) -> Floats:
        """Returns P(said | true) for assessors as accurate as these who know the class or guess, with a row for each
        assessor and class said, and a column for each true class.

        `crowd` holds the pseudo-votes with which everyone starts: a row a class said, and a column a true class.
        """
        own, met = self.assessor, self._by_assessor @ seen
        is_right = self.said[:, None] == np.arange(len(crowd))
        volume = met.sum(axis=1) + crowd.sum()
        accuracy = (self._by_assessor @ (seen * is_right).sum(axis=1) + np.trace(crowd)) / volume
        times_said, crowd_said = seen.sum(axis=1), crowd.sum(axis=1)
        guesses = (times_said + crowd_said[self.said]) / volume[own]
        prevalence = (met + crowd.sum(axis=0)) / volume[:, None]
        chance = (self._by_assessor @ (times_said * prevalence[own, self.said]) + prevalence @ crowd_said) / volume
        competence = np.clip((accuracy - chance) / np.maximum(1 - chance, 1e-12), 0, 1)[own, None]
        rates: Floats = competence * is_right + (1 - competence) * guesses[:, None]
        return rates


class CrowdConfusions(Confusions):
    """Dawid and Skene's weights, from matrices centred on the crowd's and counted without the item that they weigh.

    `feature_votes` is how many votes an item's features are worth.
    """

    def __init__(self, data: Dataset, weights: Floats, shrinkage: float, feature_votes: float) -> None:
        super().__init__(data, weights, shrinkage)
        crowd = crowd_of(data)
        # The confusion matrix that agreement implies counts for as many votes as it rests on.
        guessed = (1 - crowd.competence) * np.outer(crowd.shares, crowd.shares)
        confusion = guessed + crowd.competence * np.diag(crowd.shares)
        self._agreed = (hyperpriors.COMPETENCE.weight + 2 * crowd.pairs) * confusion
        # A weak crowd's posteriors are a poor standard to judge its members by, so their priors count for more.
        self.weakness = max(hyperpriors.COMPETENCE.mean / crowd.competence, 1)
        self.item_weights = checked_share(data, feature_votes)[:, None]

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its votes, under confusion matrices that are
        estimated on the other items' soft labels.
        """
        seen, met = self._count(counted := posterior * self.item_weights)
        crowd = self._by_said @ seen + self._agreed
        pseudo_votes = self.weakness**2 * (self._shrinkage + hyperpriors.SHRINKAGE_PER_VOTE * met)
        typical = self.weakness * hyperpriors.ASSESSOR_PSEUDO_VOTES * crowd / crowd.sum()
        pseudo_seen = pseudo_votes * self._one_coin_rates(seen, typical) + LEAST_RATE

        # Taking an item's own count out of a cell lowers its log rate. The line through the exact values for none and
        # for one whole vote, or all that the cell holds, does that for every item in one product.
        rates, own = (seen + pseudo_seen) / (met + pseudo_votes), seen.clip(1e-12, 1)
        without = (np.maximum(seen - own, 0) + pseudo_seen) / (np.maximum(met - own, 0) + pseudo_votes)
        log_rates = np.log(self.cells_of_answer @ rates)
        slopes = self.cell_of_single_answer @ (np.log(rates / without) / own)

        prior = self.votes.times(log_rates)
        _subtract_product(prior, counted, self.votes.times(slopes))
        return VoteWeights(prior, self.normalise(prior), partial(self._of_votes, log_rates, slopes, posterior))

    def normalise(self, log_weights: Floats) -> float:
        """Turns the log weights w(i,y) of each item and class into the prior, in place, and returns the number Σ_i log
        Σ_y w(i,y). No class is ruled out unless the item has a trusted answer.
        """
        log_total = super().normalise(log_weights)
        np.maximum(log_weights, np.where(self.data.pinned, 0, LEAST_PRIOR)[:, None], out=log_weights)
        return log_total

    def _of_votes(self, log_rates: Floats, slopes: Floats, posterior: Floats, votes: Ints) -> Floats:
        """Returns these votes' log weights, votes × classes, each counted without the vote's own item."""
        answers, items = self.answer_of_vote[votes], self.data.votes.item[votes]
        own = posterior[items] * self.item_weights[items]
        return (log_rates[answers] - own * slopes[answers]) * self.weights[votes, None]


class OneCoin:
    """Each assessor recognises the class with a competence κ of their own, and otherwise guesses by the shares g.

    So a vote for v multiplies the weight of v by 1 + κ / ((1 − κ)·g_v). The votes are those that `matrices` weighs.
    """

    def __init__(self, matrices: CrowdConfusions, guesses: Floats) -> None:
        self.start = matrices.start
        self._matrices = matrices
        self._named = matrices.data.membership[matrices.answer_choice].toarray()
        self._chance = self._named @ guesses
        crowd = crowd_of(matrices.data)
        pseudo_votes = matrices.weakness * hyperpriors.ASSESSOR_PSEUDO_VOTES
        self._pseudo_gain = pseudo_votes * (crowd.accuracy - crowd.shares @ guesses)
        self._pseudo_room = pseudo_votes * (1 - crowd.shares @ guesses)

    def refit(self, posterior: Floats) -> VoteWeights:
        """Returns a `VoteWeights`, which holds each item's prior from its votes, after estimating from these soft
        labels how often each assessor knows the class rather than guesses.
        """
        matrices = self._matrices
        seen = matrices.counted.sums(posterior * matrices.item_weights)
        # κ is how far an assessor is right beyond chance, as a share of how far they could be.
        gain = np.bincount(matrices.answer_assessor, (seen * (self._named - self._chance[:, None])).sum(axis=1))
        room = np.bincount(matrices.answer_assessor, seen.sum(axis=1) * (1 - self._chance))
        competence = ((gain + self._pseudo_gain) / (room + self._pseudo_room)).clip(0.01, 0.99)
        odds = (competence / (1 - competence))[matrices.answer_assessor]
        return matrices.weigh(self._named * np.log1p(odds / self._chance)[:, None])


def checked_share(data: Dataset, feature_votes: float) -> Floats:
    """Returns an array with, for each item, the share of its evidence that is not one voter's own vote, and so can show
    whether that voter is right.

    A lone vote agrees with its own posterior, which shows nothing, and a trusted answer checks a vote fully.
    """
    return np.where(data.pinned, 1, 1 - 1 / np.maximum(data.votes_per_item + feature_votes, 1))


def log_weights_of_votes(log_rates: Floats, answer: Ints, weights: Floats, votes: Ints) -> Floats:
    """Returns an array, votes × classes, of these votes' log likelihoods under each class, each times its vote's
    weight. `answer` gives each vote's row of `log_rates`.
    """
    return log_rates[answer[votes]] * weights[votes, None]


def summing(group: Ints, n_groups: int) -> sparse.csr_array:
    """Returns the sparse matrix of groups × rows whose product with a table adds up the table's rows by group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))


@blockwise
def _normalise(log_weights: Floats, ruled_out: Bools) -> float:
    """Turns a block of items' log weights w(i,y) into their prior, in place, and returns the number Σ_i log Σ_y w(i,y)
    for the block.
    """
    if ruled_out.any():
        log_weights[ruled_out] = -np.inf
    return float(softmax_in_place(log_weights).sum())


@blockwise
def _subtract_product(total: Floats, first: Floats, second: Floats) -> None:
    """Subtracts `first * second` from `total`, in place."""
    total -= first * second
