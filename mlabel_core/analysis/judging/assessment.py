"""One assessment of a question's judges, which the page, the command and the report all render."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict
from functools import partial
from numbers import Real
from typing import Any, overload

import numpy as np
import pandas as pd

from mlabel_core.analysis.disagreement.coefficients.overall import ScaledVotes
from mlabel_core.analysis.disagreement.coefficients.splits import find_column
from mlabel_core.analysis.disagreement.intervals import Coefficient
from mlabel_core.analysis.judging.marking import judges_on_each, likely_judges, marked_judges
from mlabel_core.analysis.judging.mistakes import Mistakes
from mlabel_core.analysis.judging.rates import Rate, true_rate
from mlabel_core.analysis.judging.replacement import DEFAULT_EPSILON, EPSILON_STEPS, AltTest
from mlabel_core.analysis.judging.votes import JudgedVotes, PanelAgreement
from mlabel_core.data.dataset import UNKNOWN, Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.data.scales import numbers_in
from mlabel_core.inference.dependence import dependent_pairs, independent_weights
from mlabel_core.support.display import Plotted
from mlabel_core.support.memo import cached_property, kept_with
from mlabel_core.support.wording import counted, listed

# Whoever has one of these classes asks for its rate, as in "the pass rate".
_SOUGHT = ("pass", "passed", "correct", "yes", "true", "good", "helpful", "relevant", "safe", "positive", "1")
# The share of a judge's answers that may be classes which no person used, before that looks like another spelling.
_STRAY_SHARE = 0.1
_NO_PEOPLE = Coefficient(reason="No person has voted.")


class Judge:
    """One judge's results at the allowance `epsilon`. A figure is None where `reason` or `rate.reason` says why.

    Attributes:
        alpha: that of the people and this judge together.
        advantage: how often the judge does at least as well as a person.
        shares: each class's share as the people would have labelled all the judge's items.
        answer_notes: warnings about the judge's answers themselves.
        parts: the rate within each value of a column.
    """

    def __init__(self, votes: JudgedVotes, name: str, alpha: Coefficient, audit_only: bool) -> None:
        """Tests the judge of this name, estimates its rate and finds its mistakes."""
        said = votes.judges[name]
        self.name = name
        self.alpha = alpha
        self.epsilon = DEFAULT_EPSILON
        test = AltTest(votes, said)
        shared = votes.human.among(np.flatnonzero(said != UNKNOWN))
        self.mistakes = Mistakes(votes, said, shared) if len(shared) > 1 else None
        self.reason = test.why_untested
        self.answer_notes = []
        if self.mistakes and votes.ratings is None:
            stray = np.where(votes.human.counts.sum(axis=0) == 0, self.mistakes.said, 0) / len(shared)
            if stray.sum() > _STRAY_SHARE:
                message = (
                    f"On {stray.sum():.0%} of the labelled items the judge says "
                    f"{listed(list(votes.data.classes[stray > 0]))}, which no person does. If that is another spelling "
                    "of the people's class, merge the two on the Data page or with --rename."
                )
                self.answer_notes.append(Note("other-classes", message))
                self.reason = self.reason or (message if np.isclose(stray.sum(), 1) else None)
        if unanswered := int(np.count_nonzero(votes.human.per_item)) - len(shared):
            message = f"The judge has no answer for {counted(unanswered, 'labelled item')}"
            self.answer_notes.append(Note("unanswered-items", f"{message}, which its figures leave out."))
        self.test = None if self.reason else test
        self.advantage = None if self.reason else float(test.judge_wins.mean())
        self.rate = true_rate(votes, name, audit_only=audit_only)
        self.shares = {name: found.corrected for name, found in self.rate.shares.items()} or None
        self.parts: dict[str, Rate] = {}

    def __repr__(self) -> str:
        """Returns a line of text with the judge's verdict, for a console to show."""
        return f"<Judge: {self.verdict}>"

    @property
    def winning_rate(self) -> float | None:
        """Returns the share of the people whom the judge beats in the alternative annotator test, or None if it could
        not be tested.
        """
        return self.test.winning_rate(self.epsilon) if self.test else None

    @property
    def passed(self) -> bool | None:
        """Returns whether the judge beats at least half of the people, or None if it could not be tested."""
        return self.test.passes(self.epsilon) if self.test else None

    @property
    def verdict(self) -> str:
        """Returns a sentence that says whether the judge may replace a person, or why that cannot be tested."""
        if self.test:
            return self.test.verdict(listed([self.name]), self.epsilon)
        return f"Whether {listed([self.name])} may replace the people cannot be tested yet. {self.reason}"

    @property
    def test_notes(self) -> tuple[Note, ...]:
        """Returns a tuple of `Note`s that warn about the verdict on whether the judge may replace a person. It is empty
        if that could not be tested.
        """
        return tuple(self.test.notes(self.epsilon)) if self.test else ()

    @property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of the `Note`s that warn about the judge's answers, the test of whether it may replace a
        person, and the class shares that are estimated from it.
        """
        return *self.answer_notes, *self.test_notes, *self.rate.notes

    def parts_table(self, focus: str | None) -> pd.DataFrame:
        """Returns a DataFrame with a row for each value of the column that the items are split by. A row has its
        numbers of items and, as text, the estimates of the `focus` class's share or of the mean rating.
        """
        rows = []
        for name, rate in self.parts.items():
            found = rate.of(focus)
            figures = found.cells(percent=focus is not None) if found else {"Corrected": "too few labels"}
            remark = {} if rate.looks_random else {"Sample": "not random"}
            rows.append({"Part": name, "Items": rate.items, "Labelled": rate.labelled, **figures, **remark})
        return pd.DataFrame(rows).fillna("")

    def to_json(self, focus: str | None, column: str | None) -> dict[str, Any]:
        """Returns a dictionary of the judge's test, rate, mistakes and notes, as the command prints them."""
        test, parts = self.test, {name: part.to_json() for name, part in self.parts.items()}
        return {
            **{key: getattr(self, key) for key in ("winning_rate", "advantage", "passed", "reason", "verdict")},
            "least_epsilon": test and test.least_epsilon,
            "winning_rates": test and {f"{step:g}": test.winning_rate(step) for step in EPSILON_STEPS[::5]},
            "people": test and test.results(self.epsilon).to_dict("index"),
            **self.rate.to_json(),
            "rate": self.rate.sentence(focus),
            "split": column and {"column": column, "parts": parts},
            "krippendorff_alpha": self.alpha.to_json(),
            "mistakes": self.mistakes and self.mistakes.to_json(),
            "notes": [asdict(note) for note in self.notes],
        }


class EffectiveJudges:
    """How many `independent` assessors the `judges` are worth, given the `pairs` of them that share mistakes."""

    def __init__(self, data: Dataset) -> None:
        """Sums the weights that a fit gives the votes of the dataset's marked judges for their dependence."""
        who = data.votes.assessor
        assert data.assessors is not None and who is not None
        names = data.assessors.astype("str")
        is_judge = names.isin(marked_judges(data))
        pairs = [pair for pair in dependent_pairs(data) if is_judge[pair.first] and is_judge[pair.second]]
        kept = np.bincount(who, independent_weights(data)) / np.bincount(who, data.votes.weight)
        self.judges = int(is_judge.sum())
        self.independent = float(kept[is_judge].sum()) if pairs else self.judges
        self.pairs = [(names[pair.first], names[pair.second]) for pair in pairs]


class Assessment(Plotted):
    """The results of a question's `judges`, ranked by advantage.

    Attributes:
        alpha, percent_agreement: the people's own.
        classes: each class's position by its name, in order. Continuous ratings have none.
        voices: how many independent assessors the judges are worth, or None if there is one judge.
        focus: the name of the class whose rate is shown, chosen or else guessed, or None for the mean rating.
        column: the column of the items that the rates are split by, if any.
    """

    def __init__(self, scaled: ScaledVotes, *, audit_only: bool = False) -> None:
        """Assesses votes in which at least one judge is marked, at the default allowance."""
        self.data = scaled.data
        self.level = scaled.level
        self.votes = votes = JudgedVotes(scaled)
        self.classes = votes.classes
        panel = PanelAgreement(scaled)
        judges = [Judge(votes, name, each.krippendorff_alpha, audit_only) for name, each in panel.with_each.items()]
        judges.sort(key=lambda each: (-(each.advantage or 0), -each.mistakes.matches if each.mistakes else 1))
        self.judges = {each.name: each for each in judges}
        self.alpha = panel.people.krippendorff_alpha if panel.people else _NO_PEOPLE
        self.percent_agreement = panel.people.percent_agreement if panel.people else _NO_PEOPLE
        self.voices = EffectiveJudges(scaled.banded.data) if len(judges) > 1 else None
        self.focus = _likely_focus(votes) if votes.ratings is None else None
        self.epsilon = DEFAULT_EPSILON
        self.column: str | None = None

    def __repr__(self) -> str:
        """Returns text with each judge's verdict on a line of its own."""
        return "\n".join(each.verdict for each in self.judges.values())

    def choosing(self, epsilon: float, column: str | None = None, rate_of: str | None = None) -> "Assessment":
        """Returns a copy of the `Assessment` with other choices: `epsilon` as a judge's head start for being cheaper,
        `column` of the items to split the estimated shares by, and `rate_of` as the class whose share is shown.
        """
        if not (isinstance(epsilon, Real) and 0 <= epsilon < 1):
            raise InputError(f"Epsilon must be at least 0 and below 1, not {epsilon!r}. It is usually 0.1 to 0.2.")
        chosen = copy(self)
        chosen.epsilon = epsilon
        chosen.column = column = column and find_column(column, list(map(str, self.data.content.columns)))
        chosen.focus = rate_of if rate_of in self.classes else self.focus
        chosen.judges = {name: copy(each) for name, each in self.judges.items()}
        for each in chosen.judges.values():
            each.epsilon = epsilon
            each.parts = kept_with(each.rate, column, partial(each.rate.by, column)) if column else {}
        return chosen

    @property
    def panel_sentences(self) -> str:
        """Returns sentences on who the people are, how well they agree, and whether the judges share mistakes."""
        names = self.votes.people_names
        text = f"The people are {listed(names, most=4)}." if len(names) > 1 else f"The one person is {listed(names)}."
        text = text if names else "No person has voted."
        if self.percent_agreement.value is not None and self.classes:
            text += f" Two of them give the same answer {self.percent_agreement.value:.0%} of the time."
        if self.alpha.value is not None:
            text += f" Their alpha alone is {self.alpha.spelled()}."
        if (voices := self.voices) and voices.independent <= voices.judges - 0.25:
            text += (
                f" The {voices.judges} judges count as only about {voices.independent:.1f} independent voices, because "
                f"{listed(voices.pairs[0])}{', among others,' if len(voices.pairs) > 1 else ''} share mistakes. So "
                "their agreeing with each other proves less than it seems to."
            )
        return text

    def mistakes_sentence(self, judge: Judge) -> str:
        """Returns a sentence on how often the judge matches a person, and whether it gives the shown class, or high
        ratings, more or less than people do.
        """
        name, focus = listed([judge.name]), self.focus
        if (found := judge.mistakes) is None:
            return f"{name} and the people share too few items to compare."
        sentence = f"{name} gives the same answer as a person {found.matches:.0%} of the time"
        if not self.classes:
            sentence = f"{name} is {found.mean_distance:,.3g} away from the people's rating on average"
        lean = found.rating_leniency if focus is None else found.leniency(self.classes[focus])
        if lean is None or self.data.comparisons is not None:
            return f"{sentence}."
        if lean.low <= 0 <= lean.high:
            way = "rating higher or lower" if focus is None else f"or away from {listed([focus])}"
            return f"{sentence}, with no clear lean towards {way}."
        if focus is None:
            return f"{sentence}, and rates {abs(lean.value):.2f} {'higher' if lean.value > 0 else 'lower'} on average."
        way = "more" if lean.value > 0 else "fewer"
        return f"{sentence}, and says {listed([focus])} on {100 * abs(lean.value):.0f} {way} items in 100."

    def ranking_table(self) -> pd.DataFrame:
        """Returns a table of text with a row for each judge, the best first, and no column that is empty for all."""
        table = pd.DataFrame(
            {
                "Judge": judge.name,
                "Verdict": {True: "Passes", False: "Fails", None: "Not tested"}[judge.passed],
                "Winning rate": _or_blank(judge.winning_rate),
                "Advantage": _or_blank(judge.advantage),
                "Passes from ε": (_or_blank(judge.test.least_epsilon) or "above 0.30") if judge.test else "",
                "Matches a person": f"{judge.mistakes.matches:.0%}" if judge.mistakes and self.classes else "",
                "Alpha with people": _or_blank(judge.alpha.value),
            }
            for judge in self.judges.values()
        )
        return table.loc[:, (table != "").any()]

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """Returns a tuple of the `Note`s that concern all the judges: on models that are counted as people, on whether
        the classes are ratings, and on votes left out.
        """
        notes = {}
        if likely := likely_judges(self.data):
            notes["unmarked-models"] = (
                f"Counted among the people, but probably a model: {listed(likely)}. Mark every model as a judge, or "
                "exclude it, so that judges are compared with people only."
            )
        if (ratings := self.votes.ratings) is not None:
            voted = np.unique(self.data.single_votes.choice)
            if unplaced := list(self.data.classes[voted[np.isnan(ratings[voted])]]):
                message = f"The test and the mean rating leave out votes for {listed(unplaced)}, which is not a rating."
                notes["classes-not-in-order"] = message
        elif len(self.classes) > 2 and numbers_in(list(self.classes)) is not None:
            notes["numbers"] = "Only exact matches count. If these numbers are ratings, choose an ordered level."
        if self.votes.left_out:
            votes = counted(self.votes.left_out, "vote")
            notes["votes-left-out"] = f"Left out {votes} naming several classes or repeated by the same assessor."
        return tuple(Note(code, message) for code, message in notes.items())

    def to_json(self) -> dict[str, Any]:
        """Returns a dictionary of the whole assessment, as the command prints it."""
        return {
            "judges": {name: each.to_json(self.focus, self.column) for name, each in self.judges.items()},
            "epsilon": self.epsilon,
            "level": self.level,
            "people": {
                "assessors": self.votes.people_names,
                "krippendorff_alpha": self.alpha.to_json(),
                "percent_agreement": self.percent_agreement.to_json(),
            },
            "voices": self.voices and vars(self.voices),
            "notes": [asdict(note) for note in self.notes],
        }


def _or_blank(value: float | None) -> str:
    """Returns a number as text to two places, or "" for None."""
    return "" if value is None else f"{value:z.2f}"


def _likely_focus(votes: JudgedVotes) -> str:
    """Returns the name of the class whose rate is probably wanted: one like "pass", or else the people's commonest."""
    named = {folded(name): name for name in votes.classes}
    sought = [named[name] for name in _SOUGHT if name in named and (name != "1" or len(named) == 2)]
    return sought[0] if sought else str(votes.data.classes[int(votes.human.counts.sum(axis=0).argmax())])


@overload
def judge(data: Dataset, judges: Iterable[object] | None = None, **options: Any) -> Assessment: ...
@overload
def judge(
    data: Mapping[str, Dataset], judges: Iterable[object] | None = None, **options: Any
) -> dict[str, Assessment]: ...
def judge(  # type: ignore[misc]
    data: Dataset | Mapping[str, Dataset],
    judges: Iterable[object] | None = None,
    *,
    epsilon: float = DEFAULT_EPSILON,
    level: str = "nominal",
    order: Sequence[object] | None = None,
    by: str | None = None,
    audit_only: bool = False,
) -> Assessment | dict[str, Assessment]:
    """Returns an Assessment of whether each judge may replace a person, and of each class's share as the people would
    label it. Several questions give a dictionary of them.

    Args:
        data: what `read` returns, or `read_questions`, which gives a result for each question that a judge answered.
        judges: the assessors who are judges; by default those marked in saved work. All others count as people.
        epsilon: the allowance for a judge being cheaper: 0.1 for crowd workers, 0.15 if skilled, 0.2 for experts.
        level, order: as for `agreement`. At any level but "nominal", answers are scored by their distance.
        by: a column of the items, to estimate the shares within each of its values too.
        audit_only: rest the shares on the blind audit alone, where the people's items were not drawn at random.
    """
    questions = {"": data} if isinstance(data, Dataset) else data
    if not (isinstance(questions, Mapping) and questions and all(isinstance(q, Dataset) for q in questions.values())):
        raise InputError(f"judge needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    found = {
        name: Assessment(ScaledVotes(marked, level, order), audit_only=audit_only).choosing(epsilon, by)
        for name, marked in judges_on_each(questions, judges).items()
    }
    return found[""] if isinstance(data, Dataset) else found
