"""The reliability table: a row for each question, which the page, the command, the report and the exports render.

A tick-all-that-apply question also gets alpha over whole answers, so that a partial overlap earns part of a match.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients import chance
from mlabel_core.analysis.disagreement.coefficients.overall import RELIABLE, TENTATIVE, Agreement
from mlabel_core.analysis.disagreement.findings import Finding
from mlabel_core.analysis.disagreement.intervals import Coefficient, span
from mlabel_core.analysis.disagreement.summary import Summary, assessor_phrases
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.tally import Distance, Tally, ratio
from mlabel_core.support.arrays import Bools, Floats, Ints
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, joined, listed, natural_key

MOST_LEFT_OUT = 20
ALPHA_HEADING = "Alpha (95% CI)"
_MOST_COLUMNS = 8
_MOST_TICKS_NAMED = 12
MOST_SETS_COMPARED = 3000
_CELLS_AT_ONCE = 1_000_000

_HEADINGS = {
    "percent_agreement": "Agreement",
    "all_agree": "All agree",
    "krippendorff_alpha": ALPHA_HEADING,
    "cohen_kappa": "Cohen's κ",
    "fleiss_kappa": "Fleiss's κ",
    "gwet_ac1": "Gwet's AC1",
    "kappa_quadratic": "Weighted κ",
    "icc_single": "ICC",
}
MEANINGS = {
    "Items": "Those with two votes or more, on which the figures rest.",
    "Agreement": "The share of pairs of votes on an item that match, which is Holsti's coefficient when everyone "
    "codes every item.",
    "All agree": "The share of items on which every vote is the same.",
    ALPHA_HEADING: "Agreement beyond chance at the question's level, by Krippendorff.",
    "Weighted κ": "Kappa with quadratic weights, Cohen's for two assessors and Fleiss's for more.",
    "ICC": "The intraclass correlation of absolute agreement, for a single rating.",
}
SETS_EXPLAINED = (
    "Each answer counts as one set, so that a partial overlap earns part of a match. Jaccard's distance goes by the "
    "share of ticks in common, and MASI is stricter."
)


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Plotted):
    """The reliability table. `ticked` gives the yes/no questions that each tick-all-that-apply question became."""

    summaries: Mapping[str, Summary]
    ticked: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        """Returns plain text with a heading and a line of agreement coefficients for each question."""
        return self.spelled().to_string(index=False)

    @cached_property
    def weakest_first(self) -> dict[str, Coefficient]:
        """Returns a dict from each question's name to its alpha as a `Coefficient`, from the lowest up.

        Undefined ones come last.
        """
        alphas = [(name, each.agreement.krippendorff_alpha) for name, each in self.summaries.items()]
        return dict(sorted(alphas, key=lambda pair: np.inf if pair[1].value is None else pair[1].value))

    @cached_property
    def _rows(self) -> list[tuple[dict[str, Any], dict[str, Coefficient]]]:
        """Returns a list with a pair of dicts for each question. The first has its name, level and numbers of items,
        assessors and classes, and the second its `Coefficient`s by key.
        """
        rows = []
        for name, each in self.summaries.items():
            sizes = {"question": name, "level": each.agreement.level, "items": each.agreement.paired_items}
            sizes |= {"assessors": each.n_people, "classes": len(each.scaled.voted_classes)}
            found = each.agreement.coefficients | {"all_agree": chance.unanimity(each.scaled.tally)}
            rows.append((sizes, {key: found[key] for key in _HEADINGS if key in found}))
        return rows

    @cached_property
    def sets(self) -> dict[str, "SetAgreement"]:
        """Returns a dict from the name of each tick-all-that-apply question to a `SetAgreement`, which measures
        agreement on whole sets of ticks.
        """
        return {
            name: SetAgreement([self.summaries[each].scaled.data for each in questions.values()])
            for name, questions in self.ticked.items()
            if len(questions) > 1 and set(questions.values()) <= self.summaries.keys()
        }

    @cached_property
    def without_each(self) -> pd.DataFrame:
        """Returns a table of what alpha would be without one assessor, with a row for each question and a column for
        each of the 20 busiest assessors at most.

        It has no columns unless some question has three assessors. An undefined alpha is NaN.
        """
        volume: Counter[Hashable] = Counter()
        for each in self.summaries.values():
            data = each.scaled.data
            if data.assessors is not None and data.votes.assessor is not None and (each.n_people or 0) > 2:
                volume.update(dict(zip(data.assessors, np.bincount(data.votes.assessor).tolist(), strict=False)))
        names = sorted((name for name, _ in volume.most_common(MOST_LEFT_OUT)), key=natural_key)
        alphas = [[each.scaled.alpha_without(name) for name in names] for each in self.summaries.values()]
        return pd.DataFrame(alphas, index=list(self.summaries), columns=[*map(str, names)], dtype=float)

    @cached_property
    def finding(self) -> Finding:
        """Returns a `Finding` whose headline says on how many questions alpha is high, and whose detail says where it
        is lowest.
        """
        measured = [(name, alpha.value) for name, alpha in self.weakest_first.items() if alpha.value is not None]
        if not measured:
            reason = next(iter(self.weakest_first.values())).reason
            return Finding("questions", "Alpha is undefined for every question", str(reason))
        reliable, weak = sum(a >= RELIABLE for _, a in measured), sum(a < TENTATIVE for _, a in measured)
        headline = f"Alpha reaches {RELIABLE} on {reliable or 'none'} of {counted(len(self.summaries), 'question')}"
        (weakest, lowest), (strongest, highest) = measured[0], measured[-1]
        detail = f"It is lowest on {listed([weakest])}, at {lowest:z.2f}"
        detail += f", and highest on {listed([strongest])}, at {highest:z.2f}." if highest > lowest else "."
        if weak:
            detail += f" On {counted(weak, 'question')} it is below the {TENTATIVE} asked for tentative conclusions."
        return Finding("questions", headline, detail)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of `Note`s with the caveats on the questions' coefficients, each once. A note that does not
        concern every question begins with the names of those that it does.
        """
        said: dict[Note, list[str]] = {}
        for name, each in self.summaries.items():
            notes = [note for note in each.agreement.notes if note.code != "single-vote-items"]
            if reason := each.agreement.krippendorff_alpha.reason:
                notes.append(Note("undefined", f"Alpha is undefined. {reason}"))
            if each.leaves_out_judges:
                notes.append(Note("people-alone", "The figures are for the people alone, without the judges."))
            for note in notes:
                said.setdefault(note, []).append(name)
        for name in (name for name, found in self.sets.items() if found.is_sampled):
            message = f"Chance agreement on whole sets is estimated from {MOST_SETS_COMPARED:,} of the answers."
            said.setdefault(Note("sets-sampled", message), []).append(name)
        if (most := max(each.n_people or 0 for each in self.summaries.values())) > MOST_LEFT_OUT:
            message = f"Alpha without each assessor covers the {MOST_LEFT_OUT} busiest of {most:,}."
            said[Note("busiest-left-out", message)] = list(self.summaries)
        return tuple(
            note if len(names) == len(self.summaries) else Note(note.code, f"{listed(names)}: {note.message}")
            for note, names in said.items()
        )

    @cached_property
    def likely_scales(self) -> dict[str, list[str]]:
        """Returns a dict with the classes from lowest to highest, by the name of each nominal question that looks like
        a scale.
        """
        return {
            name: [str(step) for step in each.data.classes[steps]]
            for name, each in self.summaries.items()
            if each.scaled.scale.level == "nominal" and (steps := each.scaled.likely_scale) is not None
        }

    @cached_property
    def methods_sentence(self) -> str:
        """Returns a paragraph on the agreement on all the questions, for a paper's methods section, or "" if no
        agreement was measured.
        """
        summaries = self.summaries.values()
        measured = {name: each.agreement for name, each in self.summaries.items() if each.agreement.paired_items}
        if not measured:
            return ""
        who, left_out = assessor_phrases(summaries)
        sizes = [each.scaled.data.votes_per_item for each in summaries]
        items = int(np.count_nonzero(sum(sizes)))
        ticks = {tick for name in self.sets for tick in self.ticked[name].values()}
        variables = counted(len(summaries) - len(ticks) + len(self.sets), "variable")
        sentences = [f"{who} coded {counted(items, 'item')} on {variables}{left_out}."]
        if (paired := {found.paired_items for found in measured.values()}) != {items}:
            sentences.append(f"Reliability rests on the {span(paired, ',')} items that were coded at least twice.")
        if single := {name: found for name, found in measured.items() if name not in ticks}:
            sentences.append(f"Krippendorff's alpha {_alphas(single)}.")
        for name, whole in self.sets.items():
            classes = {tick: measured[tick] for tick in self.ticked[name].values() if tick in measured}
            sentences.append(_set_sentence(name, classes, whole))
        is_full = all((size[size > 0] == each.n_people).all() for size, each in zip(sizes, summaries, strict=True))
        shares = span([found.percent_agreement.value or 0 for found in measured.values()], ".1%")
        holsti = " (Holsti's coefficient)" if is_full else ""
        sentences.append(f"Pairwise agreement{holsti} was {shares}.")
        for name, each in self.summaries.items():
            sentences += [f'For "{name}": {said}' for said in each.sentences_on_time]
        return " ".join(sentences)

    def to_frame(self) -> pd.DataFrame:
        """Returns a DataFrame with a row of unrounded agreement coefficients for each question. Each has its interval
        in columns that end in `_low` and `_high`.
        """
        records = [sizes | figure_columns({key: found.get(key) for key in self._keys}) for sizes, found in self._rows]
        frame = pd.DataFrame(records).astype({"assessors": "Int64"})
        without = self.without_each.add_prefix("alpha_without_").reset_index(drop=True)
        by_round = self._by_round.map(lambda alpha: alpha.value, na_action="ignore").astype(float)
        return pd.concat([frame, without, by_round.add_prefix("alpha_round_")], axis=1)

    @cached_property
    def _by_round(self) -> pd.DataFrame:
        """Returns a DataFrame of alphas as `Coefficient`s, with a row for each question and a column for each round."""
        rounds = (each.rounds.agreements if each.rounds else {} for each in self.summaries.values())
        return pd.DataFrame([{name: found.krippendorff_alpha for name, found in each.items()} for each in rounds])

    def spelled(self) -> pd.DataFrame:
        """Returns a DataFrame for printing, with a row for each question and its agreement coefficients as text. A
        column that no question has is left out.
        """
        frame = pd.DataFrame([sizes for sizes, _ in self._rows]).dropna(axis=1).rename(columns=str.capitalize)
        for key in self._keys:
            frame[_HEADINGS[key]] = [_spelled(key, found[key]) if key in found else "" for _, found in self._rows]
        by_round = self._by_round.map(Coefficient.spelled, na_action="ignore").fillna("")
        return frame.join(by_round.add_prefix("Alpha, round "))

    def spelled_sets(self) -> pd.DataFrame:
        """Returns a table of text with the agreement on whole sets, for each tick-all-that-apply question."""
        columns = ["Question", "Items", "Classes", "Same set", "Alpha, Jaccard", "Alpha, MASI"]
        rows = [
            (name, s.items, s.classes, _spelled("all_agree", s.exact), s.jaccard.spelled(), s.masi.spelled())
            for name, s in self.sets.items()
        ]
        return pd.DataFrame(rows, columns=columns)

    def spelled_without_each(self) -> pd.DataFrame:
        """Returns a table of text with a row for each question: alpha with everyone, and without each assessor in turn.
        With more than eight assessors it has only the lowest and highest of those.
        """
        without = self.without_each
        if without.empty:
            return pd.DataFrame()
        table = without.add_prefix("Without ")
        if len(without.columns) > _MOST_COLUMNS:
            table = pd.DataFrame({"At the lowest": without.min(axis=1), "At the highest": without.max(axis=1)})
        table.insert(0, "Everyone", np.array([self.weakest_first[name].value for name in table.index], dtype=float))
        spelled = table.map(lambda alpha: "" if np.isnan(alpha) else f"{alpha:z.2f}")
        if len(without.columns) > _MOST_COLUMNS:
            spelled["Highest without"] = without.fillna(-np.inf).idxmax(axis=1).where(without.notna().any(axis=1), "")
        return spelled.rename_axis("Question").reset_index()

    @property
    def legend(self) -> str:
        """Returns text that explains the columns of the printed table of coefficients, such as "Items" and "Alpha"."""
        headings = ["Items", *map(_HEADINGS.get, self._keys)]
        shown = {heading.partition(" (")[0]: meaning for heading, meaning in MEANINGS.items() if heading in headings}
        return " ".join(f"{heading}: {meaning[0].lower()}{meaning[1:]}" for heading, meaning in shown.items())

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of `rows`, with each question's coefficients, `sets`, with the agreement on whole sets of
        ticks, and the `methods_sentence`.
        """
        without = self.without_each.astype(object).where(self.without_each.notna(), None)
        rows = [
            sizes | {key: each.to_json() for key, each in found.items()} | {"alpha_without": dict(alphas)}
            for (sizes, found), (_, alphas) in zip(self._rows, without.iterrows(), strict=True)
        ]
        sets = {name: found.to_json() for name, found in self.sets.items()}
        return {"rows": rows, "sets": sets, "methods_sentence": self.methods_sentence}

    @cached_property
    def _keys(self) -> list[str]:
        """Returns a list of the keys, such as "cohen_kappa", of the coefficients that at least one question has, in the
        columns' order.
        """
        return [key for key in _HEADINGS if any(key in found for _, found in self._rows)]


def figure_columns(figures: Mapping[str, Coefficient | None]) -> dict[str, float]:
    """Returns a flat dict of numbers for a spreadsheet's row: each coefficient's value under its key, and its interval
    under `<key>_low` and `<key>_high`. They are NaN where undefined.
    """
    cells: dict[str, float] = {}
    for key, found in figures.items():
        ends = np.array([found.value, found.low, found.high] if found else [None] * 3, dtype=float)
        cells |= dict(zip((key, f"{key}_low", f"{key}_high"), ends, strict=True))
    return cells


def _spelled(key: str, found: Coefficient) -> str:
    """Returns a coefficient as text for a table's cell: alpha with its interval, and any other without."""
    if key == "krippendorff_alpha" or found.value is None:
        return found.spelled()
    return format(found.value, "z.1%" if key in ("percent_agreement", "all_agree") else "z.2f")


def _alphas(questions: Mapping[str, Agreement]) -> str:
    """Returns the part of a sentence that gives each question's alpha, as in '(nominal) was 0.71 (…) for "tone"'."""
    levels = {found.level for found in questions.values()}
    parts = []
    for name, found in questions.items():
        level = f" ({found.level})" if len(levels) > 1 else ""
        parts.append(f'{found.krippendorff_alpha.spelled(interval="95% CI ")} for "{name}"{level}')
    return f"({levels.pop()}) was {joined(parts)}" if len(levels) == 1 else f"was {joined(parts)}"


def _set_sentence(name: str, classes: Mapping[str, Agreement], whole: "SetAgreement") -> str:
    """Returns text for a paper's methods on one tick-all-that-apply question: alpha over whole sets of ticks, then
    class by class.
    """
    masi, jaccard = (alpha.spelled(interval="95% CI ") for alpha in (whole.masi, whole.jaccard))
    sentence = f'For "{name}", where any of {whole.classes:,} classes could be ticked, Krippendorff\'s alpha over '
    sentence += f"whole sets was {masi} with the MASI distance and {jaccard} with Jaccard's."
    if 0 < len(classes) <= _MOST_TICKS_NAMED:
        return f"{sentence} Class by class, alpha {_alphas(classes)}."
    alphas = {alpha for found in classes.values() if (alpha := found.krippendorff_alpha.value) is not None}
    return f"{sentence} Class by class, it was {span(alphas, 'z.2f')}." if alphas else sentence


def reliability(
    questions: Mapping[str, Dataset],
    level: str | Mapping[str, str] = "nominal",
    order: Mapping[str, Sequence[object]] | None = None,
    *,
    sets: Mapping[str, Sequence[str]] | None = None,
) -> Reliability:
    """Returns a `Reliability`, which holds a row of agreement coefficients for each question.

    Its `to_frame` gives them as a DataFrame, and its `methods_sentence` as text for a paper.

    Args:
        questions: what `read_questions` returns.
        level: one level for all, or a level for each question that is not nominal.
        order: by question, the classes from lowest to highest.
        sets: for each tick-all-that-apply question, the yes/no questions that it became, to measure whole sets too.
    """
    if not (isinstance(questions, Mapping) and questions and all(isinstance(q, Dataset) for q in questions.values())):
        raise InputError("reliability needs a Dataset for each question, as read_questions() returns.")
    levels = dict.fromkeys(questions, level) if isinstance(level, str) else level
    orders, sets = order or {}, sets or {}
    named = [*levels, *orders, *(name for members in sets.values() for name in members)]
    if unknown := [name for name in named if name not in questions]:
        raise InputError(f"There is no question {listed(unknown)}. Choose from {listed(list(questions), most=12)}.")
    summaries = {}
    for name, data in questions.items():
        refuse_marks(data, "The reliability table")
        try:
            summaries[name] = Summary.of(data, levels.get(name, "nominal"), orders.get(name))
        except InputError as error:
            raise InputError(f"Question {listed([name])}: {error}") from error
    return Reliability(summaries, {name: {each: each for each in members} for name, members in sets.items()})


class SetAgreement:
    """Agreement on whole sets of ticks, by `jaccard` and `masi`. `exact` is how often two answers on an item are equal.

    The chance term `is_sampled` where there are too many distinct sets to compare all.
    """

    def __init__(self, questions: Sequence[Dataset]) -> None:
        """Measures the whole answers, given the yes/no questions that the ticked classes became."""
        item, ticks = _answers(questions)
        paired = np.bincount(item)[item] >= 2
        packed, which = np.unique(np.packbits(ticks[paired], axis=1), axis=0, return_inverse=True)
        sets = np.unpackbits(packed, axis=1, count=len(questions)).astype(np.float32)
        tally = Tally.of(item[paired], which, None, (len(questions[0].items), len(sets))).paired
        self.classes = len(questions)
        self.items = len(tally.size)
        self.is_sampled = len(sets) > MOST_SETS_COMPARED
        if any(not data.classes.isin(["no", "yes"]).all() for data in questions):
            self.exact = self.jaccard = self.masi = Coefficient(reason='The classes "no" and "yes" have been renamed.')
        elif len(sets) < 2:
            same = Coefficient(reason="Every answer compared is the same set.")
            self.exact = self.jaccard = self.masi = same if self.items else chance.NO_PAIRS
        else:
            self.exact = chance.percent_agreement(tally)
            self.jaccard, self.masi = (chance.alpha_with(tally, _SetDistance(sets, by))[0] for by in (jaccard, masi))

    def to_json(self) -> dict[str, Any]:
        """Returns a dict of the numbers of `items` and `classes`, the `exact` agreement on whole sets of ticks, and
        alpha by the `jaccard` and `masi` distances.
        """
        figures = {key: getattr(self, key).to_json() for key in ("exact", "jaccard", "masi")}
        return {"items": self.items, "classes": self.classes, **figures}


def jaccard(shared: Floats, one: Floats, other: Floats) -> Floats:
    """Returns an array of Jaccard's similarity for pairs of sets, from their sizes and those of their intersections.
    Two empty sets are alike.
    """
    return ratio(shared, one + other - shared, otherwise=1)


def masi(shared: Floats, one: Floats, other: Floats) -> Floats:
    """Returns an array of Passonneau's (2006) MASI similarity for pairs of sets: Jaccard's, times 2/3 for a subset and
    1/3 for any other partial overlap.
    """
    return np.asarray(jaccard(shared, one, other) * (1 + (shared == one).astype(float) + (shared == other)) / 3)


@dataclass(frozen=True, eq=False)
class _SetDistance(Distance):
    """One less a similarity between sets. `sets` is (distinct answers, classes), and its rows are a tally's columns."""

    sets: Floats
    similarity: Callable[[Floats, Floats, Floats], Floats]

    def within(self, tally: Tally) -> Floats:
        """Returns an array of each item's sum of distances over the ordered pairs of the sets of ticks that it was
        given.
        """
        cells, total = tally.counts.tocoo(), np.zeros(len(tally.size))
        sizes, first = self.sets.sum(axis=1, dtype=float), np.arange(cells.nnz)
        for step in range(1, np.diff(tally.counts.indptr).max()):
            first = first[first + step < tally.counts.indptr[cells.row[first] + 1]]
            one, other = cells.col[first], cells.col[first + step]
            shared = np.einsum("ij,ij->i", self.sets[one], self.sets[other])
            apart = 1 - self.similarity(shared, sizes[one], sizes[other])
            total += np.bincount(cells.row[first], 2 * cells.data[first] * cells.data[first + step] * apart, len(total))
        return total

    def to(self, shares: Floats) -> Floats:
        """Returns an array of each distinct set of ticks' mean distance to a set drawn with these shares."""
        drawn = np.arange(len(shares))
        if len(shares) > MOST_SETS_COMPARED:  # Every pair would take time that grows with the square of the votes.
            steps = (np.arange(MOST_SETS_COMPARED) + 0.5) / MOST_SETS_COMPARED
            drawn, times = np.unique(np.searchsorted(np.cumsum(shares), steps), return_counts=True)
            shares = times / MOST_SETS_COMPARED
        others = self.sets[drawn].T
        sizes = others.sum(axis=0, dtype=float)
        blocks = np.array_split(self.sets, len(self.sets) * len(drawn) // _CELLS_AT_ONCE + 1)
        alike = (self.similarity(block @ others, block.sum(axis=1, dtype=float)[:, None], sizes) for block in blocks)
        return 1 - np.concatenate([each @ shares for each in alike])


def _answers(questions: Sequence[Dataset]) -> tuple[Ints, Bools]:
    """Returns a pair of arrays: each whole answer's item, and its ticks in shape (answers, classes).

    A whole answer is an assessor's on one item, with a vote in every question.
    """

    def ticks(data: Dataset) -> "pd.Series[bool]":
        """Returns whether each vote is "yes", indexed by its item, its assessor and the number of the repeat."""
        who = "" if data.assessors is None or data.votes.assessor is None else data.assessors[data.votes.assessor]
        keys = pd.DataFrame({"item": data.votes.item, "assessor": who})
        index = pd.MultiIndex.from_frame(keys.assign(repeat=keys.groupby(["item", "assessor"]).cumcount()))
        return pd.Series(data.classes.isin(["yes"])[data.votes.choice], index)

    whole = pd.concat(map(ticks, questions), axis=1, join="inner")
    return whole.index.get_level_values("item").to_numpy(), whole.to_numpy(bool)
