"""How reliable each assessor is, what it is worth to know that better, and who should cast each vote."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.judging.marking import likely_judges
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.confusion import checked_share
from mlabel_core.inference.votes.priors import crowd_of
from mlabel_core.support.arrays import Floats, Ints

# Unseen, an assessor's accuracy is known as well as from this many checked votes: real ones spread by about 0.15.
PSEUDO_VOTES = 6.0
# Nobody with less than this share of the crowd's competence is suggested.
LEAST_RELATIVE_COMPETENCE = 0.5
# Nobody is asked for more than so many times their share of the votes so far, while someone else is free.
MOST_LOAD = 2
# Agreement with the posteriors cannot show that anyone is better than this.
MOST_COMPETENCE = 0.97


class Assessors:
    """Everyone who voted on any question, from fits whose data says who voted. The arrays have shape (assessors,).

    Attributes:
        competence: their agreement with the posteriors beyond chance, pulled towards the crowd's.
        checked: how many of their votes had something to be checked against.
        voted: shape (items, assessors), whether each has voted on each item.
        shares: each one's share of the votes so far.
        is_person: false for a judge or a model.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        records = []
        models = set[Hashable]()
        for result in results:
            data, posterior, votes = result.data, result.history[-1].posterior, result.data.single_votes
            assert data.assessors is not None and votes.assessor is not None
            weight = checked_share(data, result.calibration.feature_votes if result.calibration else 0)[votes.item]
            chance = posterior[data.informed].mean(axis=0)[votes.choice]
            terms = posterior[votes.item, votes.choice] - chance, 1 - chance, 1
            sums = [np.bincount(votes.assessor, weight * term, len(data.assessors)) for term in terms]
            records.append(pd.DataFrame(np.transpose(sums), index=data.assessors.astype("str")))
            models |= {*data.judges, *data.models, *likely_judges(data)}
        totals = pd.concat(records).groupby(level=0).sum() / len(results)
        beyond_chance, possible, self.checked = totals.to_numpy().T
        pseudo = PSEUDO_VOTES * (possible.sum() + 1) / (self.checked.sum() + 1)
        typical = (beyond_chance.sum() + 1) / (possible.sum() + 1)
        self.competence: Floats = (beyond_chance + pseudo * typical) / (possible + pseudo)

        self.names = list(totals.index)
        self.is_person = ~totals.index.isin([*map(str, models)])
        self.voted = sparse.csr_array((len(results[0].data.items), len(totals)), dtype=bool)
        for result, record in zip(results, records, strict=True):
            votes, position = result.data.votes, totals.index.get_indexer(record.index)
            cells = votes.item, position[votes.assessor]
            self.voted = self.voted + sparse.csr_array((votes.weight > 0, cells), self.voted.shape)
        self.shares = self.voted.sum(axis=0) / self.voted.nnz
        self._crowd = crowd_of(results[0].data)

    def learning(self, errors: Floats, order: Ints, budget: int) -> Floats:
        """Returns an array by item of the gain in other items' labels when one more vote on this item shows how
        reliable its earlier voters are.

        Each assessor has a stake: the `errors` in the labels that rest on them, and their share of those that the
        budget could meet among the unvoted. A check gains that stake times the fall in the margin of error on their
        accuracy, and less after each check that comes before it in `order`. It takes at most half the budget.
        """
        size, ranked = self.voted.sum(axis=1), self.voted[order].tocoo()
        item, who, size_of = order[ranked.row], ranked.col, size[order][ranked.row]
        unvoted = errors[size == 0]
        stake = np.bincount(who, errors[item] / size_of, len(self.names))
        stake += self.shares * unvoted.sum() * min(budget / max(len(unvoted), 1), 1)
        # Each of n votes is 1 − 1/n checked. What one more adds to that counts twice, as the new voter is checked too.
        check = 2 / (size_of * (size_of + 1))
        checked = self.checked[who] + pd.Series(check).groupby(who).cumsum().to_numpy() - check
        fall = self._margin(checked) - self._margin(checked + check)
        gain = np.bincount(item, stake[who] * fall, len(errors)).astype(float)
        gain[order[np.argsort(-gain[order], kind="stable")[(budget + 1) // 2 :]]] = 0
        return gain

    def _margin(self, checked: Floats) -> Floats:
        """Returns an array of margins of error on an assessor's accuracy, each two standard errors: one for each of
        these numbers of checked votes.
        """
        accuracy = min(self._crowd.accuracy, 0.95)
        return 2 * np.sqrt(accuracy * (1 - accuracy) / (PSEUDO_VOTES + 2 * self._crowd.competence**2 * checked))

    def spread(self, competence: float) -> Floats:
        """Returns an array of each assessor's competence, which is accuracy beyond chance, scaled so that its mean over
        the votes is the given `competence`.
        """
        own = self.competence.clip(0.01)
        scaled: Floats = own * competence / (own @ self.shares)
        return scaled.clip(max=max(competence, MOST_COMPETENCE))

    def suggest(self, items: Ints, votes: Ints) -> Iterator[list[str]]:
        """Yields, for each item, a list of the names of up to `votes` competent people who have not voted on it."""
        ranked = np.argsort(-self.competence, kind="stable")
        people = ranked[self.is_person[ranked]]
        typical = np.average(self.competence[people], weights=self.shares[people]) if len(people) else 0
        competent = people[self.competence[people] >= LEAST_RELATIVE_COMPETENCE * typical].tolist()
        room = np.ceil(MOST_LOAD * votes.sum() * np.maximum(self.shares, 1 / len(self.names))).tolist()
        free, starts = list(competent), self.voted.indptr
        for item, wanted in zip(items, votes, strict=True):
            taken, chosen = set(self.voted.indices[starts[item] : starts[item + 1]].tolist()), []
            for _ in range(wanted):
                person = next((each for pool in (free, competent) for each in pool if each not in taken), None)
                if person is None:
                    break
                taken.add(person)
                chosen.append(self.names[person])
                room[person] -= 1
                if room[person] == 0:
                    free.remove(person)
            yield chosen
