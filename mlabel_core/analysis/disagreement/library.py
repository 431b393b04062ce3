"""The library's two ways in: one question's agreement, and the reliability table of several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mlabel_core.analysis.disagreement.coefficients.overall import Agreement
from mlabel_core.analysis.disagreement.coefficients.splits import split_by
from mlabel_core.analysis.disagreement.reliability import Reliability
from mlabel_core.analysis.disagreement.summary import Summary
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.support.wording import listed

if TYPE_CHECKING:
    from mlabel_core.analysis.marks import MarkAgreement


def agreement(
    data: Dataset,
    level: str = "nominal",
    order: Sequence[object] | None = None,
    *,
    compare: str | None = None,
    by: str | None = None,
) -> "Agreement | MarkAgreement":
    """Returns Krippendorff's alpha, percent agreement, the kappas, AC1 and on a scale the ICCs, with 95% intervals.

    Assessors who are marked as judges are left out, if two people remain.

    Args:
        data: what `read` returns.
        level: the level of measurement: "nominal", "ordinal", "interval" or "ratio".
        order: the classes from lowest to highest. Labels that are numbers need none. At the interval level, other
            labels are one step apart. Votes for a class that is left out do not count towards alpha.
        compare: a fact about the assessors, whose groups are then set side by side in the result's `comparison`.
        by: a column about the items, or "round", within each of whose values the result's `split` measures again.
    """
    if not isinstance(data, Dataset):
        is_several = isinstance(data, Mapping)
        remedy = "For several questions, call reliability()" if is_several else "Pass it through read() first"
        raise InputError(f"agreement needs a Dataset, not a {type(data).__name__}. {remedy}.")
    if data.marks is not None:
        from mlabel_core.analysis.marks import MarkAgreement

        if by or compare:
            refuse_marks(data, "Splitting the agreement")
        return MarkAgreement(data)
    summary = Summary.of(data, level, order).comparing([] if compare is None else [compare])
    comparison = next(iter(summary.groups.comparisons.values()), None) if compare else None
    split = None if by is None else split_by(summary.scaled, by)
    return replace(summary.agreement, comparison=comparison, split=split, summary=summary)


def reliability(
    questions: Mapping[str, Dataset],
    level: str | Mapping[str, str] = "nominal",
    order: Mapping[str, Sequence[object]] | None = None,
    *,
    sets: Mapping[str, Sequence[str]] | None = None,
) -> Reliability:
    """Returns the reliability table, with a row for each question. See its `to_frame` and `methods_sentence`.

    Args:
        questions: what `read_questions` returns.
        level: one level for all, or a level for each question that is not nominal.
        order: by question, the classes from lowest to highest.
        sets: for each tick-all-that-apply question, the yes/no questions that it became, to measure whole sets too.
    """
    if not (isinstance(questions, Mapping) and questions and all(isinstance(q, Dataset) for q in questions.values())):
        raise InputError("reliability needs a Dataset for each question, as read_questions() returns.")
    levels, orders, sets = dict.fromkeys(questions, level) if isinstance(level, str) else level, order or {}, sets or {}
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
