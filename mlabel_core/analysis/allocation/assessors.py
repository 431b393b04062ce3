"""How reliable each assessor is, what it is worth to know that better, and who should cast each vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mlabel_core.analysis.judging.marking import likely_judges
from mlabel_core.inference.result import Result
from mlabel_core.inference.votes.agreement import Crowd
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.memo import cached_property

# Unseen, an assessor's accuracy is known as well as from this many checked votes: real ones spread by about 0.15.
PSEUDO_VOTES = 6.0
# Nobody with less than this share of the crowd's competence is suggested.
LEAST_RELATIVE_COMPETENCE = 0.5
# Nobody is asked for more than so many times their share of the votes so far, while someone else is free.
MOST_LOAD = 2
# Agreement with the posteriors cannot show that anyone is better than this.
MOST_COMPETENCE = 0.97


@dataclass(frozen=True, eq=False)
class Assessors:
    """Everyone who voted on any question. `voted` has shape (items, assessors), and the arrays (assessors,).

    Attributes:
        competence: their agreement with the posteriors beyond chance, pulled towards the crowd's.
        checked: how many of their votes had something to be checked against.
        is_person: false for a judge or a model.
    """

    names: list[str]
    voted: sparse.csr_array
    competence: Floats
    checked: Floats
    is_person: Bools
    crowd: Crowd

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Assessors | None":
        """Returns the assessors' records over all these fits, or None where the data does not say who voted."""
        named = [(each, each.data.assessors.astype("str")) for each in results if each.data.assessors is not None]
        if not named:
            return None
        names = pd.Index(sorted({name for _, own in named for name in own}))
        sums, voted = np.zeros((3, len(names))), sparse.csr_array((len(results[0].data.items), len(names)), dtype=bool)
        for result, own in named:
            votes, position = result.data.votes, names.get_indexer(own)
            voted = voted + sparse.csr_array((votes.weight > 0, (votes.item, position[votes.assessor])), voted.shape)
            np.add.at(sums.T, position, _record(result).T / len(named))
        beyond_chance, possible, checked = sums
        pseudo = PSEUDO_VOTES * (possible.sum() + 1) / (checked.sum() + 1)
        typical = (beyond_chance.sum() + 1) / (possible.sum() + 1)
        competence = (beyond_chance + pseudo * typical) / (possible + pseudo)
        models = {
            str(name) for each, _ in named for name in (*each.data.judges, *each.data.models, *likely_judges(each.data))
        }
        return cls(list(names), voted, competence, checked, ~names.isin(models), Crowd.of(named[0][0].data))

    def learning(self, errors: Floats, order: Ints, budget: int) -> Floats:
        """Returns, for each item, what other items gain when one more vote checks those who have voted on it.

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
        """Returns two standard errors of an assessor's accuracy, after so many of their votes were checked."""
        accuracy = min(self.crowd.accuracy, 0.95)
        return 2 * np.sqrt(accuracy * (1 - accuracy) / (PSEUDO_VOTES + 2 * self.crowd.competence**2 * checked))

    @cached_property
    def shares(self) -> Floats:
        """Returns each assessor's share of the votes so far."""
        shares: Floats = self.voted.sum(axis=0) / self.voted.nnz
        return shares

    def spread(self, competence: float) -> Floats:
        """Returns the assessors' competences, scaled to have this mean over the votes."""
        own = self.competence.clip(0.01)
        scaled: Floats = own * competence / (own @ self.shares)
        return scaled.clip(max=max(competence, MOST_COMPETENCE))

    def suggest(self, items: Ints, votes: Ints) -> Iterator[list[str]]:
        """Yields, for each item, the names of up to `votes` competent people who have not voted on it."""
        if not self.is_person.any():
            yield from ([] for _ in items)
            return
        least = LEAST_RELATIVE_COMPETENCE * np.average(self.competence, weights=self.shares * self.is_person)
        fit = [
            int(at)
            for at in np.argsort(-self.competence, kind="stable")
            if self.is_person[at] and self.competence[at] >= least
        ]
        room = np.ceil(MOST_LOAD * votes.sum() * np.maximum(self.shares, 1 / len(self.names))).tolist()
        free, starts = list(fit), self.voted.indptr
        for item, wanted in zip(items, votes, strict=True):
            taken, chosen = set(self.voted.indices[starts[item] : starts[item + 1]].tolist()), []
            for _ in range(wanted):
                person = next((each for pool in (free, fit) for each in pool if each not in taken), None)
                if person is None:
                    break
                taken.add(person)
                chosen.append(self.names[person])
                room[person] -= 1
                if room[person] == 0:
                    free.remove(person)
            yield chosen


def _record(result: Result) -> Floats:
    """Returns three rows by assessor: agreement with the posteriors beyond chance, its most, and votes checked."""
    data, posterior, votes = result.data, result.history[-1].posterior, result.data.single_votes
    assert data.assessors is not None and votes.assessor is not None
    evidence = data.votes_per_item + (result.calibration.feature_votes if result.calibration else 0)
    # A lone vote agrees with its own posterior, which shows nothing.
    weight = np.where(data.pinned, 1, 1 - 1 / np.maximum(evidence, 1))[votes.item]
    chance = posterior[data.informed].mean(axis=0)[votes.choice]
    terms = posterior[votes.item, votes.choice] - chance, 1 - chance, 1
    return np.array([np.bincount(votes.assessor, weight * term, len(data.assessors)) for term in terms])
