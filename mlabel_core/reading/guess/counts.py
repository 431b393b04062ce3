"""Readings in which the cells are numbers of votes: a column per class, or one assessor's classes against another's."""

import re
from collections.abc import Iterator

import numpy as np

from mlabel_core.data.names import class_key
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import NUMBER
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role, with_id
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.arrays import Floats

_WHOLE = re.compile(r"\d{1,9}")
# Things that are counted in an item, and so are not classes.
_MEASURES = re.compile(r"(words?|char(acter)?s?|tokens?|sentences?|lines?|likes?|views?|links?|votes|raters|total)")


def counts(sample: Sample) -> Iterator[Hypothesis]:
    """Yields a `Hypothesis` for each likely reading in which several columns each count one class's votes."""
    is_stated, given = sample.stated.layout == "counts", sample.having("label")
    if not is_stated and (given or sample.having("assessor")):
        return
    totals = sample.named("total")
    free = [c for c in sample.free if c not in totals and not names.is_feature(c) and not names.is_id(c)]
    numeric = [c for c in free if (is_stated or names.voter_question(c) is None) and sample.profile(c).is_numeric]
    numeric = [c for c in numeric if names.id_strength(c) <= (0 if c == sample.columns[0] else 0.7)]
    numeric = [c for n, c in enumerate(numeric) if n > 2 or sample.size <= 5 or not sample.counts_rows(c)]
    whole = [column for column in numeric if sample.profile(column).share(_WHOLE) == 1]
    named = [c for c in whole if (of := names.counted_class(c)) and not _MEASURES.fullmatch(names.key(of))]
    found = [(given or named, {"totals": 1.0})] if given or len(named) > 1 else list(_runs(sample, whole, totals))
    found.sort(key=lambda each: -sum(each[1].values()) - each[1]["totals"] - 0.08 * len(each[0]))
    if is_stated and not (found and found[0][1]["totals"]):
        found.insert(0, (numeric, {"totals": 1.0}))
    for columns, evidence in (each for each in found[:2] if each[0]):
        after = whole[whole.index(columns[-1]) + 1 :][:1] if columns[-1] in whole else []
        row_sums = np.nansum(sample.numbers(columns), axis=1, keepdims=True)
        sums = totals or [column for column in after if (sample.numbers([column]) == row_sums).all()]
        is_named = all(map(names.counted_class, columns))
        answers = [Answer(column, label=(is_named and names.counted_class(column)) or column) for column in columns]
        reading = with_id(sample, [], [*columns, *sums], per_row=True)
        reading.set_answers("counts", answers, by_role(ignore=sums), **evidence)
        reading.is_usual = is_stated or evidence["totals"] == 1
        reading.doubts = []
        yield reading
        if reading.is_usual:
            return


def _runs(sample: Sample, whole: list[str], totals: list[str]) -> Iterator[tuple[list[str], dict[str, float]]]:
    """Yields pairs: a list of neighbouring columns of whole numbers, and a dict of evidence that they hold counts."""
    if len(whole) < 2:
        return
    values, total = sample.numbers(whole), sample.numbers(totals[:1])[:, 0] if totals else None
    for start, end in ((start, len(whole) - end) for start in range(5) for end in range(5)):
        if end - start < 2:
            continue
        run = np.nan_to_num(values[:, start:end])
        sums, varies = run.sum(axis=1), np.ptp(run, axis=0) > 0
        beside = values[:, end] if total is None and end < len(whole) and end - start > 2 else total
        # Few rows have equal totals by chance, so there any other numbers must be on another scale.
        others = np.delete(values, np.s_[start:end], axis=1)
        is_apart = len(run) > 5 or (np.nanmax(others, axis=0, initial=0) > sums[0]).all()
        is_tight = not others.size or (is_apart and varies[[0, -1]].all())
        has_total = end - start > 2 and (2 * run[:, -1] == sums).all()
        is_even = is_tight and not has_total and sums[0] >= 2 and not np.ptp(sums) and (run == 0).any()
        is_summed = beside is not None and bool((sums == beside).all()) and (len(run) < 8 or _variance_ratio(run) < 1.3)
        if is_even or is_summed:
            # Shares of 100 are no counts, and a sum may as well be that of ratings.
            is_clear = sums[0] != 100 if is_even else total is not None and bool((run == 0).any() or len(run) < 8)
            yield whole[start:end], {"totals": 1.0 if is_clear else 0.7}
        elif strength := _exclusion(values[:, start:end], all(map(NUMBER.fullmatch, whole[start:end]))):
            yield whole[start:end], {"totals": 0.0, "exclusion": strength}


def _variance_ratio(values: Floats) -> float:
    """Returns the variance of the rows' totals, divided by what it would be if the columns were unrelated."""
    return float(values.sum(axis=1).var() / max(values.var(axis=0).sum(), 1e-9))


def _exclusion(cells: Floats, is_histogram: bool) -> float:
    """Returns a number from 0 to 1 for how surely columns hold counts that share out each row's votes, not ratings."""
    values = np.nan_to_num(cells)
    tops = np.sort(values.max(axis=0))
    has_zeros = (values == 0).any(axis=0).mean() > 0.7 or (is_histogram and tops[-1] > 2 * len(tops))
    if not has_zeros or tops[-1] < 2 or tops[-1] > 4 * max(tops[-2], 3) or (values.sum(axis=1) == 0).mean() > 0.1:
        return 0.0
    # Ratings of one item lie close together, and its counts far apart.
    is_spread = values.var(axis=1, ddof=1).mean() > (0.5 if is_histogram else 0.75) * values.var() and tops[-1] >= 6
    excludes = float(np.clip(1.5 - 1.5 * _variance_ratio(values), 0, 1)) if len(values) >= 8 else 0.1
    return min(1.0, 0.6 * excludes + is_spread * (0.9 if is_histogram else 0.5))


def cross_table(sample: Sample) -> Iterator[Hypothesis]:
    """Yields a `Hypothesis` that the table is a cross-table, if it looks like one or is stated to be one.

    There the classes down the side are those along the top, and the cells count items.
    """
    is_stated = sample.stated.layout == "cross-table"
    free = [column for column in sample.columns if not names.says(column, "total")]
    has_index = sample.export.origin.typed and sample.whole.index.dtype.kind not in "iu"
    side, columns = ([], free) if has_index else (free[:1], free[1:])
    if not columns or (not is_stated and (sample.size > 200 or names.find(side, "item") or sample.roles)):
        return
    captions = [text_of(name) or "" for name in (sample.whole.index if has_index else sample.cells[side[0]])]
    down = list(map(class_key, captions))
    shared = [column for column in columns if down.count(class_key(column)) == 1]
    if is_square := len(shared) >= max(2, len(columns) - 2, len(down) - 6):
        values = sample.numbers(shared)[[down.index(class_key(column)) for column in shared]]
        if len(shared) > 2 and (np.nansum(values[:-1, :-1], axis=1) == values[:-1, -1]).all():
            shared, values = shared[:-1], values[:-1, :-1]
        # A wide table may number its items and its assessors alike.
        is_exact = len(shared) == len(down) == len(columns) or not all(map(NUMBER.fullmatch, shared))
        are_counts = np.isfinite(np.diag(values)).any() and not (values % 1 > 0).any()
        is_square = bool(are_counts and (is_exact or 2 * np.nansum(np.diag(values)) > np.nansum(values)))
    if is_square or is_stated:
        answers = [Answer(column, label=column) for column in (shared if is_square else columns)]
        roles = by_role(ignore=sample.columns, label=side)
        is_usual = is_stated or not all(map(NUMBER.fullmatch, shared))
        margins = [text for text in captions if not is_stated and class_key(text) not in map(class_key, shared)]
        skipped = [{column: text} for column in side for text in margins]
        evidence = {"totals": 1.0, "coverage": 1.0}
        yield Hypothesis(sample, (), evidence, "cross-table", answers, roles, is_usual, skip_rows=skipped)
