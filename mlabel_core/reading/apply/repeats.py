"""One vote per item, assessor and round: an exact repeat counts once, and a changed answer keeps the latest."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mlabel_core.data.dataset import Note
from mlabel_core.data.errors import AmbiguousInput
from mlabel_core.reading.apply.answers import Answers
from mlabel_core.reading.cells import Factor, as_text, count_repeats, encode
from mlabel_core.reading.features import plain_numbers
from mlabel_core.reading.options import ReadOptions
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted

_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{2,4})\b"
# Mechanical Turk writes Pacific time by name, and Google Forms "GMT+1" for an hour east.
_ZONES = (
    (r" PST (\d{4})$", r" \1 -08:00"),
    (r" PDT (\d{4})$", r" \1 -07:00"),
    (r" (?:GMT|UTC)([-+])(\d)$", r" \g<1>0\2:00"),
    (r" (?:GMT|UTC)([-+]\d\d)$", r" \1:00"),
    (r"( [AP]M) [A-Z]{3,4}$", r"\1"),
)
# A count of seconds is larger than this only in the year 5000, so a larger one is in milliseconds.
_MOST_SECONDS = 1e11


@dataclass(frozen=True)
class Repeats:
    """The numbers of answers left out as `exact` repeats or as `changed` later. `within` repeat their own file."""

    exact: int = 0
    changed: int = 0
    within: int = 0


def counted_answers(answers: Answers, options: ReadOptions, file: str, notes: list[Note]) -> tuple[Answers, Repeats]:
    """Returns a pair: the `Answers` that count under the option `repeats`, and a `Repeats` that counts those left out.

    By default each assessor's latest answer on each item in each round counts. It adds to `notes`.
    """
    pairs = answers.pairs(answers.round.codes if answers.round else None)
    if pairs is not None and options.repeats == "ticks":
        return _join_ticks(answers, pairs), Repeats()
    if pairs is None or not (repeats := count_repeats(pairs)):
        return answers, Repeats()
    if options.repeats == "all":
        notes.append(Note("repeats-counted", f"Counted {counted(repeats, 'repeated vote')}."))
        return answers, Repeats()
    keep = ~pd.Index(pairs).duplicated(keep=False)
    untimed = np.full(len(pairs), np.nan)
    rows = np.flatnonzero(~keep)
    pairs, labels = pairs[rows], answers.label.codes[rows]
    exact = int(pd.DataFrame({"pair": pairs, "label": labels}).duplicated().sum())
    if exact:
        notes.append(Note("repeated-votes", f"Left out {counted(exact, 'exact repeat')} of a vote."))
    readings = seconds(answers.time, options.dates) if answers.time and exact < repeats else [untimed]
    latest, *other = (_last(pairs, times[rows]) for times in readings)
    if answers.time and other and (differ := labels[latest] != labels[other[0]]).any():
        example = answers.time.values[answers.time.codes[rows[latest[differ][0]]]]
        raise AmbiguousInput(
            f'{file}: which of two changed answers is the later depends on how "{example}" is read. Say whether the '
            "day or the month comes first (--dates day-first or --dates month-first).",
            option="dates",
            choices={"day-first": "The day comes first", "month-first": "The month comes first"},
        )
    keep[rows[latest]] = True
    if exact < repeats:
        is_untimed = np.isnan(readings[0][rows])
        changed = counted(repeats - exact, "answer")
        by = "row" if is_untimed.all() else "time, or by row where a time is unreadable" if is_untimed.any() else "time"
        notes.append(Note("changed-answers", f"Left out {changed} changed later, going by {by}."))
    within = repeats if answers.file is None else count_repeats(pairs * (answers.file.max() + 1) + answers.file[rows])
    return answers.take(keep), Repeats(exact, repeats - exact, within)


def _join_ticks(answers: Answers, pairs: Ints) -> Answers:
    """Returns `Answers` with one entry for each item and assessor, which joins the classes of all their rows.

    This is for tables in which each ticked class has its own row.
    """
    _, firsts, groups = np.unique(pairs, return_index=True, return_inverse=True)
    ticks = [set[str]() for _ in firsts]
    classes = answers.label.values.tolist()
    for group, code in zip(groups.tolist(), answers.label.codes.tolist(), strict=True):
        ticks[group].update(classes[code])
    label = encode(pd.Series([tuple(sorted(each)) for each in ticks])).take(groups)
    return replace(answers, label=label, is_ticked=True).take(np.sort(firsts))


def seconds(time: Factor, dates: str) -> list[Floats]:
    """Returns a list with one array of each entry's time in seconds, or two if nothing tells the day from the month."""
    if time.values.dtype.kind == "M":
        found = [np.where(time.values.isna(), np.nan, time.values.as_unit("us").asi8 / 1e6)]  # type: ignore[attr-defined]
    else:
        found = _written_times(as_text(time.values).to_series(), dates)
    return [np.append(each, np.nan)[time.codes] for each in found]


def _last(pairs: Ints, times: Floats) -> Ints:
    """Returns an array with the position of the last entry for each number in `pairs`, such as an item and assessor.

    The last is found by time where all of those entries have one, and then by row.
    """
    times = np.where(np.isin(pairs, pairs[np.isnan(times)]), 0, times)
    order = np.lexsort((times, pairs))
    return np.compress(np.append(np.diff(pairs[order]) != 0, True), order)


def _written_times(texts: "pd.Series[str]", dates: str) -> list[Floats]:
    """Returns a list with an array of the times in seconds for each order of day and month that is possible."""
    for zone in (None, "UTC"):  # Arrow reads the standard form a hundred times as fast.
        with suppress(pa.ArrowInvalid):
            return [np.asarray(pa.array(texts).cast(pa.timestamp("us", zone)).cast(pa.int64())) / 1e6]
    if (numbers := plain_numbers(texts.str.replace(",", "."))) is not None:
        return [np.where(numbers > _MOST_SECONDS, numbers / 1000, numbers)]
    for pattern, replacement in _ZONES:
        texts = texts.str.replace(pattern, replacement, regex=True)
    # pandas' own `dayfirst` would also swap the day and month of 2025-03-04.
    orders = {"day-first": texts.str.replace(_DAY_AND_MONTH, r"\3/\1/\4", regex=True), "month-first": texts}
    is_month_first = texts.str.match(r"\d\d?[-/](1[3-9]|[23]\d)[-/]").any()
    if dates == "auto" and texts.str.match(r"(1[3-9]|[23]\d)[-/]\d\d?[-/]|\d\d?\.\d\d?\.").any():
        dates = "day-first"
    elif dates == "auto" and (is_month_first or texts.equals(orders["day-first"])):
        dates = "month-first"
    return [_dates_in_seconds(each) for name, each in orders.items() if dates in ("auto", name)]


def _dates_in_seconds(texts: "pd.Series[str]") -> Floats:
    """Returns written dates as seconds since 1970, with NaN for any that cannot be read."""
    found = np.full(len(texts), np.nan)
    for form in (None, "mixed"):  # Most share the first one's form, which is far quicker to read.
        rest = np.isnan(found) & texts.notna().to_numpy()
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(texts[rest], format=form, errors="coerce", utc=True)
        found[rest] = (moments - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy(float)
    return found
