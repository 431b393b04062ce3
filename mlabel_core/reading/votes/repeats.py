"""One vote per item and assessor: an exact repeat counts once, and a changed answer keeps the latest."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Names, Note
from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading.cells import Factor, as_text
from mlabel_core.reading.options import ReadOptions
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted

_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.]\d{2,4}\b"
# Mechanical Turk writes Pacific time by name, and Google Forms "GMT+1" for an hour east.
_ZONES = (
    (r" PST (\d{4})$", r" \1 -08:00"),
    (r" PDT (\d{4})$", r" \1 -07:00"),
    (r" (?:GMT|UTC)([-+])(\d)$", r" \g<1>0\2:00"),
    (r" (?:GMT|UTC)([-+]\d\d)$", r" \1:00"),
    (r"( [AP]M) [A-Z]{3,4}$", r"\1"),
)


@dataclass(frozen=True)
class Repeats:
    """Of so many `answers`, those left out as `exact` repeats or as `changed` later. `within` repeat their own file."""

    answers: int = 0
    exact: int = 0
    changed: int = 0
    within: int = 0
    notes: tuple[Note, ...] = ()


def pair_numbers(item: Ints, assessor: Factor) -> Ints:
    return item.astype(np.int64) * len(assessor.values) + assessor.codes


def count_repeats(pairs: Ints) -> int:
    fits = not len(pairs) or (pairs.min() > -(2**31) and pairs.max() < 2**31)
    ordered = np.sort(pairs.astype(np.int32) if fits else pairs)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def settle_repeats(answers: Answers, options: ReadOptions, file: str) -> tuple[Answers, Repeats]:
    if answers.assessor is None:
        return answers, Repeats()
    pairs = pair_numbers(answers.item.codes, answers.assessor)
    if (anonymous := answers.assessor.codes < 0).any():
        pairs[anonymous] = -1 - np.arange(anonymous.sum())
    if not (repeats := count_repeats(pairs)):
        return answers, Repeats()
    if options.repeats == "all":
        return answers, Repeats(
            notes=(Note("repeats-counted", f"Counted {counted(repeats, 'repeated vote')}, as asked."),)
        )
    rows = np.flatnonzero(pd.Series(pairs).duplicated(keep=False))
    pairs, labels = pairs[rows], answers.label.codes[rows]
    exact = int(pd.DataFrame({"pair": pairs, "label": labels}).duplicated().sum())
    readings = _times(answers.time.take(rows), answers.time.values, options) if answers.time and exact < repeats else []
    latest, *other = (_latest(pairs, times) for times in readings or [np.zeros(len(rows))])
    if other and (labels[latest] != labels[other[0]]).any():
        assert answers.time is not None
        example = answers.time.values[answers.time.codes[rows[latest[labels[latest] != labels[other[0]]][0]]]]
        raise AmbiguousInput(
            f'{file}: which of two changed answers is the later depends on how "{example}" is read. Say whether the '
            "day or the month comes first (--dates day-first or --dates month-first).",
            option="dates",
            choices={"day-first": "The day comes first", "month-first": "The month comes first"},
        )
    keep = np.ones(len(answers.item.codes), bool)
    keep[rows] = False
    keep[rows[latest]] = True
    notes = []
    if exact:
        notes.append(Note("repeated-votes", f"Left out {counted(exact, 'exact repeat')} of a vote (--repeats all)."))
    if exact < repeats:
        untimed = int(np.isnan(readings[0]).sum()) if readings else len(rows)
        by = "row" if untimed == len(rows) else "time" + (", or by row where a time is unreadable" if untimed else "")
        changed = counted(repeats - exact, "answer")
        notes.append(Note("changed-answers", f"Left out {changed} changed later, going by {by} (--repeats all)."))
    within = repeats if answers.file is None else count_repeats(pairs * (answers.file.max() + 1) + answers.file[rows])
    return answers.take(keep), Repeats(len(answers), exact, repeats - exact, within, tuple(notes))


def _latest(pairs: Ints, times: Floats) -> Ints:
    """The last entry of each pair: by time where all of its entries have one, and then by row."""
    times = np.where(np.isin(pairs, pairs[np.isnan(times)]), 0, times)
    order = np.lexsort((times, pairs))
    return np.compress(np.append(np.diff(pairs[order]) != 0, True), order)


def _times(time: Factor, every: Names, options: ReadOptions) -> list[Floats]:
    """Each entry's time in seconds. There are two readings where nothing tells the day from the month."""
    time = time.used()
    texts = as_text(time.values).to_series()
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    if numbers.notna().all():
        return [np.append(numbers.to_numpy(float), np.nan)[time.codes]]
    for pattern, replacement in _ZONES:
        texts = texts.str.replace(pattern, replacement, regex=True)
    orders = [options.dates == "day-first"]
    if options.dates == "auto" and texts.str.match(_DAY_AND_MONTH).any():
        parts = as_text(every).to_series().str.extract(_DAY_AND_MONTH).dropna()
        is_day_first = (parts[0].astype(int) > 12).any() or (parts[1] == ".").all()
        orders = [True] if is_day_first else [False] if (parts[2].astype(int) > 12).any() else [True, False]
    return [np.append(_seconds(texts, day_first), np.nan)[time.codes] for day_first in orders]


def _seconds(texts: "pd.Series[str]", day_first: bool) -> Floats:
    if day_first:  # pandas' own `dayfirst` would also swap the day and month of 2025-03-04.
        texts = texts.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{2,4})\b", r"\2/\1/\3", regex=True)
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy(float)
