"""The one summary of a ranking, which the pages, the report, the command and the library all show."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.ranking import causes
from mlabel_core.data.comparisons import Comparisons
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference.ranking import intervals
from mlabel_core.inference.ranking.bradley_terry import Fit, fit_scores
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.progress import Progress, silently

# Features score an option that nobody compared once they can be tried on this many that were.
LEAST_TO_LEARN_FROM = 8
# Once this share of the votes comes from assessors who oppose the rest, that is a difference of taste and no mistake.
MOST_CONTRARY = 0.25


def rank(data: Dataset, *, on_progress: Progress = silently) -> "Ranking":
    """Returns the options' scores and ranks with 95% intervals, and why the assessors disagree.

    `data` is what `read` returns for comparisons. Assessors who are marked as judges are left out, and each judge's
    own ranking is compared with the people's.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"rank needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    if data.comparisons is None:
        raise InputError(f'{data.name} holds no comparisons. A ranking needs the columns "left", "right" and "winner".')
    if not len(data.votes):
        raise InputError(f"{data.name} has no votes left to rank by. Exclude fewer assessors.")
    people = data.without(data.judges) if len(data.without(data.judges).votes) else data
    reason = causes.why_no_position(people, data.comparisons)
    votes = replace(people.votes, side=None) if reason else people.votes
    fit = fit_scores(votes, data.comparisons, on_progress)
    if (np.array(causes.flags(fit, votes.item)) == causes.CONTRARY)[fit.model.assessor].mean() >= MOST_CONTRARY:
        fit = fit_scores(votes, data.comparisons, on_progress, alike=True)
    return Ranking(people, data.comparisons, fit, reason, data)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Plotted):
    """A fitted ranking. `data` has the votes that it rests on, and `everyone` also those of any judges."""

    data: Dataset
    comparisons: Comparisons
    fit: Fit
    why_no_position: str | None
    everyone: Dataset

    def __repr__(self) -> str:
        return f"<Ranking of {self.data.name}>\n{self.to_frame().head(10).round(2).to_string(index=False)}"

    @cached_property
    def options(self) -> pd.DataFrame:
        """Returns the leaderboard, indexed by position in `comparisons.options`. Group 1 is the largest."""
        model, names, compared = self.fit.model, self.comparisons.options, (self.wins + self.wins.T).sum(axis=1)
        sizes = np.bincount(part := connected_components(self.wins, directed=False)[1])
        group = np.argsort(np.argsort(-sizes, kind="stable"))[part] + 1
        root, scores = intervals.model_root(model, group), intervals.centred(self.fit.scores[-1], group)
        half = intervals.half_widths(model, root, group, self.clusters)
        scores[compared == 0], features = np.nan, self.comparisons.features
        if features is not None and (known := group == 1).sum() >= LEAST_TO_LEARN_FROM and not compared.all():
            new = (compared == 0) & features.notna().any(axis=1).to_numpy()
            scores[new], half[new] = (each[new] for each in intervals.predicted_scores(features, scores, half, known))
            group[new & ~np.isnan(scores)] = 1
            scores = intervals.centred(scores, group)
        ranks = np.full((3, len(names)), np.nan)
        for members in pd.Series(group).groupby(scored := np.where(np.isnan(scores), np.nan, group)).indices.values():
            ranks[:, members] = intervals.ranks(scores[members], half[members], root[members])
        table = pd.DataFrame({"option": names, "score": scores, "score_low": scores - half})
        table["score_high"] = scores + half
        table[["rank", "rank_low", "rank_high", "comparisons", "group"]] = np.column_stack([*ranks, compared, scored])
        return table.astype(dict.fromkeys(table.columns[4:], "Int64")).sort_values(["group", "rank"])

    @property
    def leaders(self) -> pd.DataFrame:
        """Returns the rows of `options` for the largest group that comparisons connect."""
        return self.options[self.options["group"].isin([1])]

    @cached_property
    def wins(self) -> sparse.csr_array:
        """Returns how often each row's option beat each column's, with a tie as half a win for both."""
        model = self.fit.model
        return model.by_options(*(np.bincount(model.pair, 0.5 + sign * model.won).astype(float) for sign in (1, -1)))

    @cached_property
    def clusters(self) -> Ints | None:
        """Returns each vote's prompt where there are several, or else its screen, or None.

        Without prompts, each pair of texts counts as one if the options' texts change from item to item. Where tastes
        divide the assessors, the assessors are the clusters.
        """
        votes, prompts = self.data.votes, self.comparisons.prompt
        if self.fit.model.alike:
            return votes.assessor
        if prompts is None and len(self.data.items) > 2 * self.fit.model.contrasts.shape[0]:
            prompts = np.arange(len(self.data.items))
        return prompts[votes.item] if prompts is not None and np.ptp(prompts[votes.item]) else votes.screen

    @cached_property
    def position_bias(self) -> Coefficient:
        """Returns the chance that the left of two equal options wins, in a vote that is no tie."""
        if self.why_no_position:
            return Coefficient(reason=self.why_no_position)
        return causes.overall_preference(self.fit, self.data.votes.item, self.fit.model.side, self.fit.lead)

    @cached_property
    def length_bias(self) -> Coefficient:
        """Returns how often the longer of two texts wins, in a vote that is no tie."""
        if self.comparisons.lengths is None:
            return Coefficient(reason="The files hold no texts.")
        longer = np.sign(self.comparisons.lengths @ [1, -1])[self.data.votes.item]
        return causes.overall_preference(self.fit, self.data.votes.item, longer, np.zeros(len(longer)))

    @cached_property
    def cycles(self) -> causes.Cycles:
        """Returns the number of circular triads, beside the number that noise would give."""
        return causes.cycles(self.fit, np.arange(len(self.data.votes)) if self.clusters is None else self.clusters)

    @cached_property
    def agreement(self) -> dict[str, Coefficient]:
        """Returns the agreement between votes on the same pair and prompt, whichever way round it was shown."""
        found = ScaledVotes(self.data).measure()
        return {"percent_agreement": found.percent_agreement, "krippendorff_alpha": found.krippendorff_alpha}

    @cached_property
    def assessors(self) -> pd.DataFrame:
        """Returns a row for each assessor, the flagged first. A `reliability` of 1 is usual, and 0 is guessing."""
        model = self.fit.model
        lean = causes.preference(self.fit, self.data.votes.item, model.side, self.fit.lead, model.assessor)
        table = pd.DataFrame({"assessor": self.data.assessors, "comparisons": np.bincount(model.assessor)})
        table["reliability"] = self.fit.reliabilities[-1]
        table["ties"] = model.answers[:, 2] / model.answers.sum(axis=1)
        table[["position_bias", "position_bias_low", "position_bias_high"]] = lean
        table = table.assign(flag=causes.flags(self.fit, self.data.votes.item)).dropna(subset="assessor")
        return table.iloc[np.lexsort((-table["comparisons"], table["flag"] == ""))].reset_index(drop=True)

    @cached_property
    def judges(self) -> dict[Hashable, "Ranking"]:
        """Returns each marked judge's own ranking, if there are people to compare it with."""
        everyone, judges = self.everyone.assessors, self.everyone.judges
        if everyone is None or self.data is self.everyone:
            return {}
        return {name: rank(self.everyone.without(list(everyone.drop(name)))) for name in everyone if name in judges}

    def tau(self, other: "Ranking | Floats") -> float | None:
        """Returns Kendall's tau-b between the leaders' scores and another ranking's, or a score for each option."""
        theirs = other.leaders["score"] if isinstance(other, Ranking) else pd.Series(other)
        both = pd.concat([self.leaders["score"], theirs], axis=1).dropna().round(6)
        return float(both.iloc[:, 0].corr(both.iloc[:, 1], "kendall")) if (both.nunique() > 1).all() else None

    @property
    def gold_tau(self) -> float | None:
        """Returns Kendall's tau-b between the scores and the gold, if there is any."""
        return None if self.comparisons.gold is None else self.tau(self.comparisons.gold)

    def judges_json(self) -> dict[str, Any]:
        """Returns, by judge, how its ranking matches the people's, and its own biases."""
        return {str(name): {"kendall_tau": self.tau(own), **own._biases()} for name, own in self.judges.items()}

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each option, best first. The column `group` appears where not all can be compared."""
        table = self.options.reset_index(drop=True)
        return table if table["group"].nunique() > 1 else table.drop(columns="group")

    def to_json(self) -> dict[str, Any]:
        """Returns the leaderboard and every cause of disagreement, as plain dicts and lists."""

        def records(table: pd.DataFrame) -> Any:
            """Returns the table's rows as dicts, with None for a missing value."""
            return table.astype(object).where(table.notna(), None).to_dict("records")

        return {
            "comparisons": len(self.data.votes),
            "options": records(self.to_frame()),
            **self._biases(),
            **{name: each.to_json() for name, each in self.agreement.items()},
            "cycles": asdict(self.cycles),
            "gold_tau": self.gold_tau,
            "assessors": records(self.assessors),
            "judges": self.judges_json(),
        }

    def _biases(self) -> dict[str, Any]:
        """Returns the position and length biases as JSON."""
        return {"position_bias": self.position_bias.to_json(), "length_bias": self.length_bias.to_json()}
