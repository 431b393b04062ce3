"""Tables of numbers of votes: a column per class, or one assessor's classes against another's."""

import re
from collections.abc import Iterator

import numpy as np

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.cells import text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import NUMBER, spelling
from mlabel_core.reading.layouts.keys import row_key
from mlabel_core.reading.layouts.plan import Plan, VoteColumn
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.support.arrays import Floats
from mlabel_core.support.wording import listed

_WHOLE = re.compile(r"\d{1,9}")
# Things that are counted in an item, not classes.
_MEASURES = re.compile(r"(words?|char(acter)?s?|tokens?|sentences?|lines?|likes?|views?|links?|votes|raters|total)")


def counts(shape: Shape, forced: bool) -> Iterator[Plan]:
    if not forced and (shape.voters or shape.having("label")):
        return
    free = [column for column in shape.free if column not in shape.row_id]
    totals = names.find_all(free, "total")
    numeric = [c for c in free if c not in totals and shape.profile(c).is_numeric and not names.is_feature(c)]
    whole = [column for column in numeric if shape.profile(column).share(_WHOLE) == 1]
    if not totals and _summed(shape, whole[:-1], whole[-1:]):
        totals, whole, numeric = whole[-1:], whole[:-1], [column for column in numeric if column != whole[-1]]
    has_words = not forced and any(
        len(group) > 1 or names.says(group[0], "label")
        for group in shape.cells.alike([c for c in free if c not in numeric + totals and shape.holds_classes(c)])
        if shape.may_answer(group[0])
    )
    columns, why, weight = shape.having("label"), "", 0.0
    if not columns and len(whole) > 1 and not has_words:
        columns, why, weight = _counted(shape, whole, totals)
    if not (forced or shape.has_header or (weight >= 7 and shape.size >= 8)):
        return
    if weight < 7 and any(names.rank(column, "label") == 0 for column in numeric):
        weight = -1.0
    if forced and weight < 3 and not shape.having("label"):
        columns = numeric
    if not columns:
        return
    said = f"took {listed(columns)} as counts of votes, not class codes, as {why} (--layout wide)."
    key = row_key(shape, columns)
    is_named = all(map(names.counted_class, columns))
    is_guessed = weight < 7 and not forced
    yield Plan(
        "counts",
        shape.roles(ignore=totals, item=key.item, question=key.question, label=columns),
        tuple(VoteColumn(column, name=(names.counted_class(column) or "") * is_named) for column in columns),
        weight=weight + key.weight,
        guessed=is_guessed,
        notes=(shape.note("counts", said),) * (not forced),
        doubts=tuple(_other_counts(shape, whole, columns)) if is_guessed else (),
        description=f"{listed(columns)} are classes, and the cells count their votes",
        choices={"layout": "counts"},
    )


def _counted(shape: Shape, whole: list[str], totals: list[str]) -> tuple[list[str], str, float]:
    """The columns that may be counts, why, and the weight of that evidence."""
    named = [c for c in whole if (of := names.counted_class(c)) and not _MEASURES.fullmatch(names.key(of))]
    if len(named) > 1:
        return named, "their names say so", 8.0
    values = _filled_rows(shape.cells.numbers(whole))
    is_whole = ~np.isnan(values).any(axis=1)
    if len(run := _with_even_total(values[is_whole] if is_whole.sum() >= max(6, 0.85 * len(values)) else values)) > 1:
        return whole[run.start : run.stop], "every row has the same total", 7.0
    if (summed := _summed(shape, whole, totals)) and (len(values) < 8 or _overlap(values[:, -len(summed) :]) < 1.3):
        return summed, "they add up to each row's total", 7.0 if names.says(totals[0], "total") else 5.0
    scores = [column for column in whole if NUMBER.fullmatch(column)]
    columns = scores if len(scores) > 2 else [c for c in whole if shape.may_answer(c) or c in whole[1:-1]]
    runs = [columns[start : len(columns) - end] for start, end in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1))]
    weighed = [(_exclusion(shape, run) - 0.8 * (len(columns) - len(run)), run) for run in runs if len(run) > 1]
    weight, best = max(weighed, key=lambda each: each[0], default=(0.0, []))
    return best, "a row's large numbers stand beside zeros", weight


def _other_counts(shape: Shape, whole: list[str], taken: list[str]) -> Iterator[Doubt]:
    """With no total to go by, zeros tell a class's counts from the other numbers."""
    has_zeros = (shape.cells.numbers(whole) == 0).any(axis=0)
    likely = [column for column, found in zip(whole, has_zeros, strict=True) if found]
    if len(likely) > 1 and likely != taken and not all(map(NUMBER.fullmatch, taken)):
        said = f"took {listed(taken)} as the classes, but the columns with zeros are {listed(likely)}."
        roles = dict.fromkeys(likely, "label")
        yield shape.doubt("counted-columns", said, "Take those as the classes", layout="counts", columns=roles)


def _filled_rows(values: Floats) -> Floats:
    rows: Floats = values[~np.isnan(values).all(axis=1)]
    return rows


def _summed(shape: Shape, columns: list[str], totals: list[str]) -> list[str]:
    """The last columns, if they add up to the first of `totals`."""
    for start in range(min(len(columns) - 1, 5) if totals else 0):
        if (np.nansum(shape.cells.numbers(columns[start:]), axis=1) == shape.cells.numbers(totals[:1])[:, 0]).all():
            return columns[start:]
    return []


def _overlap(values: Floats) -> float:
    """The variance of the rows' totals, over what it would be if the columns were unrelated."""
    values = np.nan_to_num(values)
    return float(values.sum(axis=1).var() / max(values.var(axis=0).sum(), 1e-9))


def _exclusion(shape: Shape, columns: list[str]) -> float:
    """The evidence that columns share out each row's votes, so that what one has the others lack."""
    cells = _filled_rows(shape.cells.numbers(columns))
    values = np.nan_to_num(cells)
    if len(values) < 8 or (values.sum(axis=1) == 0).mean() > 0.1:
        return -1.0
    tops = np.sort(values.max(axis=0))
    is_histogram = all(map(NUMBER.fullmatch, columns)) and len(columns) > 2 and values.max() > 2 * len(columns)
    if tops[-1] > 4 * max(tops[-2], 3) or not ((values == 0).any(axis=0).mean() > 0.6 or is_histogram):
        return -1.0
    if values.max() <= 1:
        return 1.0 * bool((values.sum(axis=1) == 1).all())
    # Ratings of one item lie close together, and its counts far apart.
    is_spread = values.var(axis=1, ddof=1).mean() > (0.75 - 0.25 * is_histogram) * values.var() and values.max() >= 6
    has_gaps = np.isnan(cells).sum() > max(1, 0.03 * cells.size)
    is_sparse = np.bincount(np.minimum(values, 99).astype(int).ravel()).argmax() == 0 and not has_gaps
    overlap = _overlap(values)
    excludes = 3.0 if overlap < 0.5 else 1.3 * (overlap < 0.75)
    return float(
        excludes + is_spread * (1.3 + 1.3 * is_sparse + 2.5 * is_histogram) - 3.0 * has_gaps * (cells == 0).any()
    )


def _with_even_total(values: Floats) -> range:
    """The longest run of columns that has some zeros, no gaps and the same total of 2 or more in every row."""
    width = values.shape[1]
    for left_out in range(min(width - 2, 12) + 1 if len(values) else 0):
        for start in range(left_out + 1):
            end = width - left_out + start
            run, others = values[:, start:end], np.delete(values, np.s_[start:end], axis=1)
            sums = run.sum(axis=1)
            # Few rows have equal totals by chance, so there the other columns must be on another scale.
            is_apart = len(run) > 5 or (np.nanmax(others, axis=0, initial=0) > sums[0]).all()
            is_tight = not left_out or (run != run[0]).any(axis=0)[[0, -1]].all()
            if sums[0] >= 2 and (sums == sums[0]).all() and (run == 0).any() and is_apart and is_tight:
                return range(start, end)
    return range(0)


def cross_table(shape: Shape, forced: bool) -> Iterator[Plan]:
    """The classes down the side are those along the top. Totals and figures are in only one of the two, or add up."""
    if shape.size > 2_000 and not forced:
        return
    free = [column for column in shape.free if not names.says(column, "total")]
    side, columns = ([], free) if shape.has_index else (free[:1], free[1:])
    if not columns:
        return
    cells = shape.cells.frame.index if shape.has_index else shape.cells.frame[side[0]]
    down = [spelling(text_of(name) or "") for name in cells]
    shared = [column for column in columns if spelling(column) in down]
    if len(shared) > 2 and _is_margin(shape, shared, down):
        shared.pop()
    is_square = len(shared) >= max(2, len(columns) - 2) and len(shared) >= len(down) - 6
    is_square = is_square and all(down.count(spelling(column)) == 1 for column in shared)
    if is_square and not names.find(side, "item"):
        values = shape.cells.numbers(shared)[[down.index(spelling(column)) for column in shared]]
        # A wide table may number its items and its assessors alike.
        is_exact = len(shared) == len(down) == len(columns) or not all(map(NUMBER.fullmatch, shared))
        is_square = bool(is_exact or 2 * np.nansum(np.diag(values)) > np.nansum(values)) and not (values % 1 > 0).any()
        is_square = is_square and bool(np.isfinite(np.diag(values)).any())
    elif not forced:
        return
    if not (is_square or forced):
        return
    columns = shared if is_square else columns
    classes = set(map(spelling, columns))
    said = "took it as two assessors' classes against each other, and numbered the items counted."
    yield Plan(
        "cross-table",
        shape.roles(ignore=shape.free, label=side, count=columns),
        tuple(map(VoteColumn, columns)),
        weight=14.0,
        notes=(shape.note("cross-table", said),),
        margins=tuple(row for row, name in enumerate(down) if is_square and name not in classes),
    )


def _is_margin(shape: Shape, shared: list[str], down: list[str]) -> bool:
    """Whether the last class is the total of the others, along the top and down the side."""
    values = np.nan_to_num(shape.cells.numbers(shared)[[down.index(spelling(column)) for column in shared]])
    return bool(
        (values[:, :-1].sum(axis=1) == values[:, -1])[:-1].all() and (values[:-1].sum(axis=0) == values[-1])[:-1].all()
    )
