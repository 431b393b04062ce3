"""The one summary of a ranking, which the pages, the report, the command and the library all show."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr
from scipy.special import bdtrc, expit

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.data.comparisons import FIRST, TIE, Comparisons
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.inference import ranking as fitting
from mlabel_core.reading.nested import records
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.progress import Progress, silently

# Features score an option that nobody compared once they can be tried on this many that were.
LEAST_TO_LEARN_FROM = 8
# Once this share of the votes comes from assessors who oppose the rest, that is a difference of taste and no mistake.
MOST_CONTRARY = 0.25
# An assessor is flagged at this chance of being inattentive, and "always" gives an answer that has this share.
SURE, ALWAYS, LEAST_VOTES = 0.95, 0.9, 10
CONTRARY = "votes against the others"


@dataclass(frozen=True)
class Cycles:
    """The triples of options whose majorities go round in a circle, and how many the fitted scores expect."""

    observed: int
    expected: float
    beyond_chance: bool


def rank(data: Dataset, *, on_progress: Progress = silently) -> "Ranking":
    """Returns a Ranking: the options' scores and ranks with 95% intervals, and why the assessors disagree.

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
    reason = _why_no_position(people, data.comparisons)
    votes = replace(people.votes, side=None) if reason else people.votes
    model = fitting.BradleyTerry(votes, data.comparisons, alike=False).fit(on_progress)
    found = Ranking(people, data.comparisons, model, reason, data)
    if (found.flags == CONTRARY)[model.assessor].mean() < MOST_CONTRARY:
        return found
    return replace(found, model=fitting.BradleyTerry(votes, data.comparisons, alike=True).fit(on_progress))


def _why_no_position(data: Dataset, comparisons: Comparisons) -> str | None:
    """Returns a sentence on why position bias, a lean to the option shown on the left or right, cannot be told from
    merit in these votes, or None if it can.
    """
    votes, whole = data.votes, (data.before_exclusion or data).votes
    if votes.side is None or whole.side is None or not votes.side.any():
        return "The files do not say on which side each option was shown."
    left_won = ((whole.choice == FIRST) == (whole.side > 0))[(whole.choice != TIE) & (whole.side != 0)]
    if left_won.all() or not left_won.any():
        return "The winner always stands on the same side, so that is taken as the file's order and not as shown."
    n, sided = len(comparisons.options), votes.side != 0
    first, second = comparisons.first[votes.item[sided]], comparisons.second[votes.item[sided]]
    shown = pd.unique(np.where(votes.side[sided] > 0, first * n + second, second * n + first))
    # Position is confounded with merit if some scores give every left option the same lead.
    misfit = lsqr(fitting.contrasts(shown // n, shown % n, n), np.ones(len(shown)))[3] ** 2 / len(shown)
    return "The options hardly change sides, so position cannot be told from merit." if misfit < 0.01 else None


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Plotted):
    """A fitted ranking. `data` has the votes that it rests on, and `everyone` also those of any judges."""

    data: Dataset
    comparisons: Comparisons
    model: fitting.BradleyTerry
    why_no_position: str | None
    everyone: Dataset

    def __repr__(self) -> str:
        """Returns text with the data's name and a table of the ten best options."""
        return f"<Ranking of {self.data.name}>\n{self.to_frame().head(10).round(2).to_string(index=False)}"

    @cached_property
    def options(self) -> pd.DataFrame:
        """Returns a table of each option's score and rank with their intervals, indexed by its position. A `group` is a
        set of options that comparisons connect, and group 1 is the largest.
        """
        model, names, compared = self.model, self.comparisons.options, (self.wins + self.wins.T).sum(axis=1)
        sizes = np.bincount(part := connected_components(self.wins, directed=False)[1])
        group = np.argsort(np.argsort(-sizes, kind="stable"))[part] + 1
        root, scores = fitting.model_root(model, group), fitting.centred(model.scores[-1], group)
        half = fitting.half_widths(model, root, group, self.clusters)
        scores[compared == 0], features = np.nan, self.comparisons.features
        if features is not None and (known := group == 1).sum() >= LEAST_TO_LEARN_FROM and not compared.all():
            new = (compared == 0) & features.notna().any(axis=1).to_numpy()
            scores[new], half[new] = (each[new] for each in fitting.predicted_scores(features, scores, half, known))
            group[new & ~np.isnan(scores)] = 1
            scores = fitting.centred(scores, group)
        ranks = np.full((3, len(names)), np.nan)
        for members in pd.Series(group).groupby(scored := np.where(np.isnan(scores), np.nan, group)).indices.values():
            ranks[:, members] = fitting.ranks(scores[members], half[members], root[members])
        table = pd.DataFrame({"option": names, "score": scores, "score_low": scores - half})
        table["score_high"] = scores + half
        table[["rank", "rank_low", "rank_high", "comparisons", "group"]] = np.column_stack([*ranks, compared, scored])
        return table.astype(dict.fromkeys(table.columns[4:], "Int64")).sort_values(["group", "rank"])

    @property
    def leaders(self) -> pd.DataFrame:
        """Returns a table of the scores and ranks of all the options in the largest group that comparisons connect,
        best first.
        """
        return self.options[self.options["group"].isin([1])]

    @cached_property
    def wins(self) -> sparse.csr_array:
        """Returns a sparse option × option matrix of how often the row beat the column, with a tie as half a win."""
        model = self.model
        return model.by_options(*(np.bincount(model.pair, 0.5 + sign * model.won).astype(float) for sign in (1, -1)))

    @cached_property
    def clusters(self) -> Ints | None:
        """Returns an array of each vote's cluster number, for intervals that take a cluster's votes as dependent, or
        None if there are no clusters. A cluster is a prompt, or else the votes given on one screen.

        Without prompts, each pair of texts counts as one if the options' texts change from item to item. Where tastes
        divide the assessors, the assessors are the clusters.
        """
        votes, prompts = self.data.votes, self.comparisons.prompt
        if self.model.alike:
            return votes.assessor
        if prompts is None and len(self.data.items) > 2 * self.model.contrasts.shape[0]:
            prompts = np.arange(len(self.data.items))
        return prompts[votes.item] if prompts is not None and np.ptp(prompts[votes.item]) else votes.screen

    @cached_property
    def position_bias(self) -> Coefficient:
        """Returns a `Coefficient` for the chance that the left of two equal options wins a vote that is no tie."""
        if self.why_no_position:
            return Coefficient(reason=self.why_no_position)
        return self._overall_preference(self.model.side, self.model.lead)

    @cached_property
    def length_bias(self) -> Coefficient:
        """Returns a `Coefficient` for how often the longer of two texts wins a vote that is no tie."""
        if self.comparisons.lengths is None:
            return Coefficient(reason="The files hold no texts.")
        longer = np.sign(self.comparisons.lengths @ [1, -1])[self.data.votes.item]
        return self._overall_preference(longer, np.zeros(len(longer)))

    @cached_property
    def cycles(self) -> Cycles:
        """Returns a `Cycles`, with the number of triples of options in which A beats B, B beats C and C beats A, and
        the number that noise would give.

        They are beyond chance if separate clusters of votes, such as prompts, also miss the model alike.
        """
        cluster = np.arange(len(self.data.votes)) if self.clusters is None else self.clusters
        model = self.model
        games = np.bincount(model.pair, model.won != 0).astype(np.int64)
        margin = np.bincount(model.pair, model.won)
        chance = np.bincount(model.pair, np.where(model.won, expit(model.lead), 0)) / np.maximum(games, 1)

        def triads(forward: Floats, backward: Floats) -> float:
            """Returns the expected number of circular triads, from each pair's chance of going either way."""
            beats = model.by_options(forward, backward)
            blocks = [slice(at, at + 500) for at in range(0, beats.shape[0], 500)]
            return float(sum((beats[rows] @ beats).multiply(beats.T[rows]).sum() for rows in blocks) / 3)

        observed = round(triads(np.maximum(np.sign(margin), 0), np.maximum(-np.sign(margin), 0)))
        expected = triads(bdtrc(games // 2, games, chance), bdtrc(games // 2, games, 1 - chance))
        # Under the model, the products of different clusters' residuals on one pair have mean zero.
        residuals = sparse.csr_array((model.influence * model.residual, (model.pair, cluster)))
        squares = residuals.power(2).sum(axis=1)
        excess, variance = residuals.sum(axis=1) ** 2 - squares, 2 * (squares**2 - residuals.power(4).sum(axis=1))
        is_misfit = excess.sum() > 3 * np.sqrt(max(variance.sum(), 1e-9))
        return Cycles(observed, expected, bool(is_misfit and observed > expected))

    @cached_property
    def agreement(self) -> dict[str, Coefficient]:
        """Returns a dict with the `Coefficient`s "percent_agreement" and "krippendorff_alpha", between votes on the
        same pair of options and prompt.
        """
        found = ScaledVotes(self.data).measure()
        return {"percent_agreement": found.percent_agreement, "krippendorff_alpha": found.krippendorff_alpha}

    @cached_property
    def assessors(self) -> pd.DataFrame:
        """Returns a table of each assessor's number of comparisons, reliability, share of ties, position bias and flag,
        the flagged first. A `reliability` of 0 is guessing.
        """
        model = self.model
        lean = self._preference(model.side, model.lead, model.assessor)
        table = pd.DataFrame({"assessor": self.data.assessors, "comparisons": np.bincount(model.assessor)})
        table["reliability"] = model.reliabilities[-1]
        table["ties"] = model.answers[:, 2] / model.answers.sum(axis=1)
        table[["position_bias", "position_bias_low", "position_bias_high"]] = lean
        table = table.assign(flag=self.flags).dropna(subset="assessor")
        return table.iloc[np.lexsort((-table["comparisons"], table["flag"] == ""))].reset_index(drop=True)

    @cached_property
    def flags(self) -> "np.ndarray[Any, Any]":
        """Returns an array with a phrase for each assessor on what is amiss, such as "always picks the left", or "".
        Too few votes earn no flag.
        """
        model = self.model
        item = self.data.votes.item
        answers = model.answers
        is_inattentive = model.attentive < 1 - SURE

        def z_score(expected: Floats) -> Floats:
            """Returns how far each assessor's votes go with `expected`, in standard errors."""
            spread: Floats = np.sqrt(model.by_assessor((model.won * expected) ** 2) + 1e-9)
            return model.by_assessor(model.won * expected) / spread

        # Somebody may miss the scores only because their prompts are unusual. Other votes on the same pairs show that.
        with_others = z_score(np.bincount(item, model.won)[item] - model.won)
        always = (answers >= ALWAYS * answers.sum(axis=1)[:, None]) & (answers.sum(axis=0) < ALWAYS * answers.sum())
        found = {
            "always picks the left": always[:, 0] & is_inattentive & model.side.any(),
            "always picks the right": always[:, 1] & is_inattentive & model.side.any(),
            "always calls a tie": always[:, 2],
            CONTRARY: (z_score(np.tanh(model.difference / 2)) < -3) & ((with_others < -2) | (with_others == 0)),
            "votes at random": is_inattentive & (with_others < 2),
        }
        return np.select([answers.sum(axis=1) < LEAST_VOTES, *found.values()], ["", *found], "")

    @cached_property
    def judges(self) -> dict[Hashable, "Ranking"]:
        """Returns a dict from each judge's name to a `Ranking` from that judge's votes alone. It is empty without
        people to compare them with.
        """
        everyone, judges = self.everyone.assessors, self.everyone.judges
        if everyone is None or self.data is self.everyone:
            return {}
        return {name: rank(self.everyone.without(list(everyone.drop(name)))) for name in everyone if name in judges}

    def tau(self, other: "Ranking | Floats") -> float | None:
        """Returns Kendall's tau-b between these scores and those of `other`, which is a `Ranking` or an array with a
        score for each option.

        Only the largest group of options that comparisons connect counts. It is None if either's scores do not vary.
        """
        theirs = other.leaders["score"] if isinstance(other, Ranking) else pd.Series(other)
        both = pd.concat([self.leaders["score"], theirs], axis=1).dropna().round(6)
        return float(both.iloc[:, 0].corr(both.iloc[:, 1], "kendall")) if (both.nunique() > 1).all() else None

    @property
    def gold_tau(self) -> float | None:
        """Returns Kendall's tau-b between the options' fitted scores and their gold ones, or None without gold or where
        tau is undefined.
        """
        return None if self.comparisons.gold is None else self.tau(self.comparisons.gold)

    def judges_json(self) -> dict[str, Any]:
        """Returns a dict for JSON with each judge's Kendall's tau against the people's ranking, and its own biases."""
        return {str(name): {"kendall_tau": self.tau(own), **own._biases()} for name, own in self.judges.items()}

    def to_frame(self) -> pd.DataFrame:
        """Returns a table of each option's score and rank with their intervals, best first. It has a `group` column
        where comparisons do not connect all the options.
        """
        table = self.options.reset_index(drop=True)
        return table if table["group"].nunique() > 1 else table.drop(columns="group")

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of plain values: the options' scores and ranks, the position and length biases, the agreement,
        the cycles, tau with the gold, the assessors and the judges.
        """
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
        """Returns a dict for JSON with the position bias and the length bias."""
        return {"position_bias": self.position_bias.to_json(), "length_bias": self.length_bias.to_json()}

    def _preference(self, sign: Floats, lead: Floats, group: Ints) -> Floats:
        """Returns an array with a row (value, low, high) for each group of votes: the chance that a marked option, such
        as the left or the longer one, beats an option of equal merit.

        `sign` is 1 where the pair's first option is the marked one, −1 where its second is, and 0 or NaN for neither.
        `lead` is the log odds of the first option on merit alone. Ties do not count, and a group without votes has NaN.
        The interval is clustered by item where that makes it wider.
        """
        model = self.model
        item = self.data.votes.item
        n, used = int(group.max()) + 1, np.abs(won := model.won * sign) > 0
        won, lead, weight, group = won[used] + 0.5, (lead * sign)[used], model.weight[used], group[used]
        bias = np.zeros(n)
        for _ in range(30):
            chance = expit(lead + bias[group])
            # Half a win and half a loss keep the log odds finite.
            information = np.bincount(group, weight * chance * (1 - chance), n) + expit(bias) * expit(-bias)
            step = (np.bincount(group, weight * (won - chance), n) + 0.5 - expit(bias)) / information
            bias += np.clip(step, -1, 1)
            if np.abs(step).max() < 1e-4:
                break
        gradients = sparse.csr_array((weight * (won - chance), (group, item[used])), shape=(n, item.max() + 1))
        error = np.sqrt(np.maximum(information, gradients.power(2).sum(axis=1))) / information
        ends: Floats = expit(bias[:, None] + np.outer(fitting.NORMAL_QUANTILE * error, [0, -1, 1]))
        ends[np.bincount(group, minlength=n) == 0] = np.nan
        return ends

    def _overall_preference(self, sign: Floats, lead: Floats) -> Coefficient:
        """Returns a `Coefficient` for the chance, over all votes, that the option which `sign` marks, such as the left
        or the longer one, beats an option of equal merit.
        """
        found = self._preference(sign, lead, np.zeros(len(sign), int))[0]
        return Coefficient(reason="Every such vote is a tie.") if np.isnan(found[0]) else Coefficient(*found.tolist())
