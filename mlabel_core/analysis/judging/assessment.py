"""One assessment of a question's judges, which the page, the command and the report all render."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from numbers import Real
from typing import Any, overload

import numpy as np

from mlabel_core.analysis.disagreement.intervals import Coefficient, Estimate
from mlabel_core.analysis.judging import sentences
from mlabel_core.analysis.judging.comparison import Comparison, compare
from mlabel_core.analysis.judging.epsilon import DEFAULT, STEPS
from mlabel_core.analysis.judging.marking import judges_on_each, likely_judges, with_judges
from mlabel_core.analysis.judging.panel import agreement_with_judges
from mlabel_core.analysis.judging.rates import Rate, Rates
from mlabel_core.analysis.judging.sampling import find_column
from mlabel_core.analysis.judging.voices import EffectiveJudges, effective_judges
from mlabel_core.analysis.judging.votes import JudgedVotes
from mlabel_core.data.dataset import Dataset, Note
from mlabel_core.data.errors import InputError
from mlabel_core.data.scales import numbers_in, scale_for
from mlabel_core.support.arrays import Floats
from mlabel_core.support.memo import cached_property
from mlabel_core.support.wording import counted, listed

# Whoever has one of these classes asks for its rate, as in "the pass rate".
_SOUGHT = ("pass", "passed", "correct", "yes", "true", "good", "helpful", "relevant", "safe", "positive", "1")


@dataclass(frozen=True, eq=False)
class Judge:
    """One judge's results. A figure is None where it cannot be computed, and `reason` or `rate.reason` says why.

    `alpha` is that of the people and this judge together, and `parts` the rate within each value of a column.
    """

    name: str
    epsilon: float
    comparison: Comparison = field(repr=False)
    alpha: Coefficient = field(repr=False)
    parts: Mapping[str, Rate] = field(default_factory=dict, repr=False)

    @property
    def winning_rate(self) -> float | None:
        return test.winning_rate(self.epsilon) if (test := self.comparison.test) else None

    @property
    def advantage(self) -> float | None:
        return test.advantage if (test := self.comparison.test) else None

    @property
    def passed(self) -> bool | None:
        return test.passes(self.epsilon) if (test := self.comparison.test) else None

    @property
    def reason(self) -> str | None:
        return self.comparison.reason

    @property
    def rate(self) -> Rate:
        return self.comparison.rate

    @property
    def shares(self) -> dict[str, Estimate] | None:
        return {name: found.corrected for name, found in self.rate.shares.items()} or None

    @property
    def verdict(self) -> str:
        return sentences.verdict(self.name, self.comparison, self.epsilon)

    @property
    def test_notes(self) -> tuple[Note, ...]:
        return tuple(sentences.test_notes(self.comparison, self.epsilon))

    @property
    def notes(self) -> tuple[Note, ...]:
        return *self.comparison.notes, *self.test_notes, *self.rate.notes


@dataclass(frozen=True, eq=False)
class Assessment:
    """`judges` are ranked by advantage. `alpha` and `percent_agreement` are the people's alone."""

    judges: dict[str, Judge]
    epsilon: float
    level: str
    alpha: Coefficient = field(repr=False)
    percent_agreement: Coefficient = field(repr=False)
    rates: Rates = field(repr=False)
    voices: EffectiveJudges | None = field(repr=False)
    column: str | None = None

    @classmethod
    def of(
        cls, data: Dataset, level: str = "nominal", order: Sequence[object] | None = None, *, audit_only: bool = False
    ) -> "Assessment":
        """`data` has at least one judge marked."""
        answers, (class_order, ratings) = JudgedVotes.of(data), _scale(data, level, order)
        rates = Rates(answers, class_order, ratings, audit_only)
        panel = agreement_with_judges(data, level, order)
        assert panel is not None
        alphas = {name: each.krippendorff_alpha for name, each in panel.with_each.items()}
        judges = [Judge(name, DEFAULT, compare(rates, name), alpha) for name, alpha in alphas.items()]
        judges.sort(key=_rank_key, reverse=True)
        alpha = percent = Coefficient(reason="No person has voted.")
        if panel.people:
            alpha, percent = panel.people.krippendorff_alpha, panel.people.percent_agreement
        return cls({each.name: each for each in judges}, DEFAULT, level, alpha, percent, rates, effective_judges(data))

    def at_epsilon(self, epsilon: float) -> "Assessment":
        if not (isinstance(epsilon, Real) and 0 <= epsilon < 1):
            raise InputError(f"Epsilon must be at least 0 and below 1, not {epsilon!r}. It is usually 0.1 to 0.2.")
        judges = {name: replace(each, epsilon=epsilon) for name, each in self.judges.items()}
        return replace(self, judges=judges, epsilon=epsilon)

    def split_by(self, column: str) -> "Assessment":
        column = find_column(self.data, column)
        judges = {name: replace(each, parts=self.rates.by(name, column)) for name, each in self.judges.items()}
        return replace(self, judges=judges, column=column)

    @property
    def data(self) -> Dataset:
        return self.rates.answers.data

    @property
    def people(self) -> list[str]:
        return self.rates.answers.people_names

    @property
    def classes(self) -> list[str]:
        return [str(name) for name in self.data.classes[self.rates.order]]

    @property
    def has_ratings(self) -> bool:
        return self.rates.ratings is not None

    @cached_property
    def focus(self) -> str | None:
        """The class whose rate the sentences give; None for the mean rating."""
        if self.has_ratings:
            return None
        named = {name.strip().casefold(): name for name in self.classes}
        sought = [named[name] for name in _SOUGHT if name in named and (name != "1" or len(named) == 2)]
        commonest = int(self.rates.answers.human.counts.sum(axis=0).argmax())
        return sought[0] if sought else str(self.data.classes[commonest])

    def position(self, name: str) -> int:
        return self.rates.order[self.classes.index(name)]

    @property
    def panel_sentences(self) -> str:
        people = sentences.people(self.people, self.alpha, self.percent_agreement)
        return f"{people} {sentences.voices(self.voices)}".rstrip()

    def rate_sentence(self, judge: Judge, focus: str | None) -> str:
        return sentences.rate(judge.name, judge.rate, focus)

    def leniency(self, judge: Judge, focus: str | None) -> Estimate | None:
        if (mistakes := judge.comparison.mistakes) is None:
            return None
        return mistakes.rating_leniency if focus is None else mistakes.leniency(self.position(focus))

    def mistakes_sentence(self, judge: Judge, focus: str | None) -> str:
        return sentences.mistakes(judge.name, judge.comparison.mistakes, self.leniency(judge, focus), focus)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """About all the judges."""
        return tuple(self._notes())

    def _notes(self) -> Iterator[Note]:
        # A lone judge is usual here: the gold or the audit then holds the human labels.
        if any(doubt.code != "one-assessor" for doubt in self.data.doubts):
            yield Note("doubts", "These figures rest on a reading of the files that is in doubt. Settle that first.")
        if likely := likely_judges(self.data):
            yield Note(
                "unmarked-models",
                f"Counted among the people, but probably a model: {listed(likely)}. Mark every model as a judge, or "
                "exclude it, so that judges are compared with people only.",
            )
        if not self.has_ratings and len(self.classes) > 2 and numbers_in(self.classes) is not None:
            yield Note("numbers", "Only exact matches count. If these numbers are ratings, choose an ordered level.")
        if self.rates.ratings is not None:
            voted = np.unique(self.data.single_votes.choice)
            if unplaced := list(self.data.classes[voted[np.isnan(self.rates.ratings[voted])]]):
                message = f"The test and the mean rating leave out votes for {listed(unplaced)}, which is not a rating."
                yield Note("classes-not-in-order", message)
        if left_out := self.rates.answers.left_out:
            yield Note(
                "votes-left-out",
                f"Left out {counted(left_out, 'vote')} naming several classes or repeated by the same assessor.",
            )

    def to_json(self) -> dict[str, Any]:
        return {
            "judges": {name: self._judge_json(each) for name, each in self.judges.items()},
            "epsilon": self.epsilon,
            "level": self.level,
            "people": {
                "assessors": self.people,
                "krippendorff_alpha": self.alpha.to_json(),
                "percent_agreement": self.percent_agreement.to_json(),
            },
            "voices": self.voices and asdict(self.voices),
            "notes": [asdict(note) for note in self.notes],
        }

    def _judge_json(self, judge: Judge) -> dict[str, Any]:
        test, mistakes = judge.comparison.test, judge.comparison.mistakes
        parts = {name: part.to_json() for name, part in judge.parts.items()}
        return {
            "winning_rate": judge.winning_rate,
            "advantage": judge.advantage,
            "passed": judge.passed,
            "reason": judge.reason,
            "verdict": judge.verdict,
            "least_epsilon": test and test.least_epsilon,
            "winning_rates": test and {f"{step:g}": test.winning_rate(step) for step in STEPS[::5]},
            "people": test and test.to_json(self.data, self.epsilon),
            **judge.rate.to_json(),
            "rate": self.rate_sentence(judge, self.focus),
            "split": self.column and {"column": self.column, "parts": parts},
            "krippendorff_alpha": judge.alpha.to_json(),
            "mistakes": mistakes and mistakes.to_json(self.data, self.rates.order),
            "notes": [asdict(note) for note in judge.notes],
        }


def _rank_key(judge: Judge) -> tuple[float, float]:
    mistakes = judge.comparison.mistakes
    return -1 if judge.advantage is None else judge.advantage, mistakes.matches if mistakes else -1


def _scale(data: Dataset, level: str, order: Sequence[object] | None) -> tuple[list[int], Floats | None]:
    """The classes' order and, at an ordered level, their numbers: those that they spell, or else one step apart."""
    scale = scale_for(data.classes, np.unique(data.single_votes.choice), level, order)
    if level == "nominal":
        return data.display_order, None
    numbers = numbers_in(list(data.classes[scale.classes]))
    in_order = numbers is not None and len(set(np.sign(np.diff(numbers)))) < 2
    ratings = np.full(len(data.classes), np.nan)
    ratings[scale.classes] = numbers if in_order else scale.values + 1
    return data.order_with(scale.classes), ratings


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
    epsilon: float = DEFAULT,
    level: str = "nominal",
    order: Sequence[object] | None = None,
    by: str | None = None,
    audit_only: bool = False,
) -> Assessment | dict[str, Assessment]:
    """Tests whether each judge may replace the people, and estimates each class's share as the people would label it.

    Args:
        data: what `read` returns, or `read_questions`, which gives a result for each question that a judge answered.
        judges: the assessors who are judges; by default those marked in saved work. All others count as people.
        epsilon: the allowance for a judge being cheaper: 0.1 for crowd workers, 0.15 if skilled, 0.2 for experts.
        level, order: as for `agreement`. At any level but "nominal", answers are scored by their distance.
        by: a column of the items, to estimate the shares within each of its values too.
        audit_only: rest the shares on the blind audit alone, where the people's items were not drawn at random.
    """

    def assess(marked: Dataset) -> Assessment:
        found = Assessment.of(marked, level, order, audit_only=audit_only).at_epsilon(epsilon)
        return found if by is None else found.split_by(by)

    if isinstance(data, Dataset):
        return assess(with_judges(data, judges))
    if not (isinstance(data, Mapping) and data and all(isinstance(each, Dataset) for each in data.values())):
        raise InputError(f"judge needs a Dataset, not a {type(data).__name__}. Pass it through read() first.")
    return {name: assess(marked) for name, marked in judges_on_each(data, judges).items()}
