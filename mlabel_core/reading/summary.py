"""What was read, in the sentences, tables and JSON that `inspect` and the Data page show.

None of it needs a dense array of items × classes.

None of it needs a dense array of items × classes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.content import input_names
from mlabel_core.data.dataset import UNKNOWN, Dataset
from mlabel_core.data.names import folded
from mlabel_core.reading.cells import text_cells, text_of
from mlabel_core.reading.mapping import TableMapping
from mlabel_core.reading.options import DEFAULT_OPTIONS, LAYOUTS, OTHER_LAYOUTS, ReadOptions
from mlabel_core.reading.result import UNNAMED, ColumnView, ExampleVote, Offer, RawRow, Reading, TableView
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Floats, Ints
from mlabel_core.support.wording import counted, listed, natural_key, tallied, told_apart

_FIRST_ROWS, _LAST_ROWS, _MOST_SKIPPED = 8, 4, 12
_PREVIEW_COLUMNS = 30
_PREVIEW_CLASSES = 12
# In characters.
_LONGEST_LIST, _LONGEST_NAMES = 70, 40
_LONGEST_CELL = 200

# The clause for each column's role, table's role or option that can set one reading apart from another.
_COLUMNS = {"question": "{} names the question", "round": "{} names the round", "settled": "{} is set aside"}
_TABLES = {"ignore": "without {}", "gold": "{} as gold", "items": "{} as facts about the items"}
_LISTS = {"without": "without {}", "no_vote": "{} taken as no vote", "rename": "{} is renamed"}
_VALUES = {
    ("ticks", "each"): "each class is a yes/no question",
    ("ticks", "candidates"): "ticks list candidates",
    ("ticks", "whole"): "each combination of ticks is a class",
    ("repeats", "all"): "every repeated vote counts",
    ("empty", "no"): "giving no answer means no",
    ("empty", "no-vote"): "giving no answer is no vote",
}


def sentence(questions: Mapping[str, Dataset]) -> str:
    """Returns the sentence that says what was read, such as '24 items, each coded by A and B as 1, 2 or 3.'"""
    first = next(iter(questions.values()))
    names = _assessors_in(questions)
    if first.comparisons is not None:
        return f"{first.describe()}."
    if (marks := first.marks) is not None:
        who = _by_whom(names, np.unique(marks.seen[:, 0], return_counts=True)[1])
        kinds = _in_prose(first.classes.tolist(), "or")
        return f"{counted(_voted_items(first), 'item')}, seen {who} and marked with {marks.plural} of {kinds}."
    votes = np.array([data.votes_per_item for data in questions.values()])
    voted = int(votes.any(axis=0).sum())
    words = [f"{counted(voted, 'item')},", "each coded" if voted > 1 else "coded"]
    if voted and (names or not first.is_candidates):
        words.append(_by_whom(names, votes[votes > 0]))
    if len(questions) > 1:
        words.append(f"on {len(questions):,} questions: {_in_prose(list(questions), 'and')}.")
    else:
        classes = [first.classes[position] for position in first.display_order if position not in first.gold_only]
        words.append(f"as {_in_prose(classes, 'or')}.")
    if unvoted := len(first.items) - voted:
        words.append(f"{counted(unvoted, 'more item has', 'more items have')} no vote.")
    return " ".join(words)


def _assessors_in(questions: Mapping[str, Dataset]) -> set[object]:
    """Returns the set of the names of all who voted on any of the questions."""
    return {name for data in questions.values() if data.assessors is not None for name in data.assessors}


def _by_whom(names: set[object], votes_per_item: Floats | Ints) -> str:
    """Returns a phrase that says how often and by whom an item was coded, such as "by 2 or 3 of 5 assessors"."""
    fewest = votes_per_item.min()
    most = votes_per_item.max()
    number = f"{most:,.0f}" if fewest == most else f"{fewest:,.0f} {'or' if most - fewest == 1 else 'to'} {most:,.0f}"
    if not names:
        return "once" if most == 1 else f"{number} times"
    has_letters = all(any(map(str.isalpha, str(name))) for name in names)
    is_brief = has_letters and sum(len(str(name)) + 2 for name in names) <= _LONGEST_NAMES
    people = _in_prose(sorted(names, key=natural_key), "and") if is_brief else counted(len(names), "assessor")
    if most > len(names):
        return f"{number} times by {people}"
    return f"by {people}" if fewest == len(names) else f"by {number} of {people}"


def _in_prose(names: Sequence[object], word: str) -> str:
    """Returns a short list in words, such as "a, b or 7 others", with `word` before the last part."""
    parts = [f'"{name}"' if "," in name or f" {word} " in name else name for name in told_apart(names[:30], 40)]
    fitting = max(2, sum(length <= _LONGEST_LIST for length in accumulate(len(part) + 2 for part in parts)))
    if len(names) > fitting + 1:
        parts = [*parts[:fitting], f"{len(names) - fitting:,} others"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def how_read(data: Dataset) -> str:
    """Returns a phrase that names the tool or the layout, such as 'Label Studio export' or 'Long layout: a row…'."""
    tool = data.origin.tool
    layout = data.origin.layout
    return f"{tool} export" if tool else f"{layout.capitalize()} layout: {(LAYOUTS | OTHER_LAYOUTS)[layout]}"


def _feature_kinds(data: Dataset) -> dict[str, str]:
    """Returns a dict from each feature's name to "number", "category" or "text"."""
    return {
        str(name): "number" if dtype.kind == "f" else "category" if dtype.name == "category" else "text"
        for name, dtype in data.features.dtypes.items()
    }


def describe_features(data: Dataset) -> str:
    """Returns a phrase that counts the features of each kind, such as "2 numbers, 1 text", or else "none"."""
    kinds = list(_feature_kinds(data).values())
    plurals = {"number": None, "category": "categories", "text": None}
    parts = [counted(kinds.count(kind), kind, plural) for kind, plural in plurals.items() if kind in kinds]
    return ", ".join(parts) or "none"


def gold_items(data: Dataset) -> int:
    """Returns the number of items that have gold."""
    if data.marks is not None:
        return 0 if data.marks.gold is None else len(data.marks.gold.seen)
    return int(np.count_nonzero(data.gold != UNKNOWN))


def _voted_items(data: Dataset) -> int:
    """Returns the number of items that have a vote or, if the data holds marks, that an assessor saw."""
    return int(np.count_nonzero(np.bincount(data.votes.item if data.marks is None else data.marks.seen[:, 0])))


def votes_per_class(data: Dataset) -> dict[str, float]:
    """Returns a dict from each class to its number of votes or marks, in display order. A set counts for each class."""
    totals = np.bincount(data.votes.choice, data.votes.weight, data.membership.shape[0]) @ data.membership
    if data.marks is not None:
        totals = np.bincount(data.marks.label, minlength=len(data.classes))
    names = data.classes.tolist()
    return {str(names[position]): _plain(totals[position]) for position in data.display_order}


def as_json(data: Dataset) -> dict[str, Any]:
    """Returns the dict that `inspect --json` prints for one question, with its counts, gold, features and notes."""
    items, classes = [str(item) for item in data.items], [str(name) for name in data.classes]
    counts = data.sparse_counts().tocoo()
    by_item = dict[str, dict[str, float]]()
    for row, column, number in sorted(zip(counts.row.tolist(), counts.col.tolist(), counts.data.tolist(), strict=True)):
        by_item.setdefault(items[row], {})[classes[column]] = _plain(number)
    voted = _voted_items(data)
    return {
        "items": voted,
        "unvoted_items": len(items) - voted,
        **({} if data.marks is None else {"marks": len(data.marks)}),
        "assessors": None if data.assessors is None else len(data.assessors),
        "votes": _plain(data.votes.weight.sum()),
        "classes": classes,
        "layout": data.origin.layout,
        "tool": data.origin.tool or None,
        "features": _feature_kinds(data),
        "notes": [asdict(note) for note in data.notes],
        "counts": by_item,
        "gold": {item: classes[gold] for item, gold in zip(items, data.gold.tolist(), strict=True) if gold != UNKNOWN},
    }


def preview_items(data: Dataset, rows: int) -> pd.DataFrame:
    """Returns a DataFrame with a row for each of the first items: its id, counts in words, gold and content."""
    table = pd.DataFrame({"item": data.items[:rows].map(str)})
    votes = data.votes.where(data.votes.item < rows)
    counts = pd.Series(votes.weight).groupby([votes.item, votes.choice]).sum().reset_index(name="votes")
    said: list[list[tuple[str, float]]] = [[] for _ in table.index]
    for item, choice, number in counts.sort_values("votes", ascending=False, kind="stable").itertuples(index=False):
        said[item].append((data.choice_name(choice), number))
    table["votes"] = [tallied(each, most=_PREVIEW_CLASSES) for each in said]
    if data.has_gold:
        table["gold"] = ["" if gold == UNKNOWN else str(data.classes[gold]) for gold in data.gold[:rows]]
    content = data.content.iloc[:rows, :_PREVIEW_COLUMNS]
    if len(data.picture_columns) == 1:  # A picture's file as text.
        content = content.drop(columns=data.picture_columns, errors="ignore")
    # A number is shown as it was understood, which its spelling may leave open.
    numbers = data.features.iloc[:rows].select_dtypes(float)
    for name, (column, cells) in zip(input_names(content, table.columns), content.items(), strict=True):
        table[name] = text_cells(numbers.get(column, cells)).fillna("").array
    return table


def preview_questions(questions: Mapping[str, Dataset]) -> pd.DataFrame:
    """Returns a DataFrame with a row for each question: its name, numbers of items and assessors, and its votes."""
    rows = []
    for name, data in questions.items():
        votes = tallied(list(votes_per_class(data).items()), most=8)
        rows.append((name, _voted_items(data), None if data.assessors is None else len(data.assessors), votes))
    return pd.DataFrame(rows, columns=["question", "items", "assessors", "votes"]).dropna(axis=1, how="all")


def _first_votes(data: Dataset, most: int) -> Iterator[tuple[str, str, str, float]]:
    """Yields the item, the assessor or "", the label and the count of each of the first votes, item by item."""
    votes = data.votes.where(data.votes.item < data.votes.item[:1].sum() + most)
    for row in np.argsort(votes.item, kind="stable")[:most]:
        who = "" if data.assessors is None or votes.assessor is None else str(data.assessors[votes.assessor[row]])
        yield str(data.items[votes.item[row]]), who, data.choice_name(votes.choice[row]), votes.weight[row]


def preview_votes(data: Dataset, rows: int) -> pd.DataFrame:
    """Returns a DataFrame with a row for each of the first votes, without the columns that the data has no use for."""
    table = pd.DataFrame(_first_votes(data, rows), columns=["item", "assessor", "label", "count"])
    return table.loc[:, [True, data.assessors is not None, True, (table["count"] != 1).any()]]


def _plain(number: float) -> float:
    """Returns a whole number as an int, and any other as a float."""
    return int(number) if number % 1 == 0 else float(number)


def offer_of(reading: Reading, dropped: int) -> Offer:
    """Returns an `Offer`, which describes a reading for the user to choose by a sentence, example votes and counts.

    `dropped` counts the answers that the reading leaves out.
    """
    datasets = reading.questions.values()
    first = reading.first
    table = min(reading.mapping.tables, key=lambda each: each.role != "votes")
    question = first.question if len(datasets) > 1 else ""
    return Offer(
        sentence=f"{'; '.join([_structure(table), *_choices(reading, table)])}: {sentence(reading.questions)}",
        mapping=reading.mapping,
        examples=tuple(ExampleVote(item, who, question, label) for item, who, label, _ in _first_votes(first, 4)),
        items=int(np.any([data.votes_per_item for data in datasets], axis=0).sum()) or len(first.items),
        assessors=len(_assessors_in(reading.questions)) or None,
        votes=round(sum(data.votes.weight.sum() if data.marks is None else len(data.marks) for data in datasets)),
        dropped=dropped,
        tables=reading.tables,
    )


def fingerprint(reading: Reading) -> tuple[object, ...]:
    """Returns a tuple of counts and classes that two readings share if only such things as ids' spellings differ."""
    found: list[object] = [reading.readings[0].assessors]
    for data in reading.questions.values():
        found += [len(data.rounds), *data.classes, data.has_gold, len(data.marks.seen) if data.marks else 0]
        found.extend(data.votes.weight @ data.membership[data.votes.choice])
        found.extend(np.bincount(np.bincount(data.votes.item))[1:])
        found.append(len(np.unique(data.votes.item * data.membership.shape[0] + data.votes.choice)))
    return tuple(found)


def _structure(table: TableMapping) -> str:
    """Returns a clause in English that says which columns are taken for the items, the assessors and the answers."""
    columns, ids = listed([answer.column for answer in table.answers], most=3), table.having("item")
    paired = dict.fromkeys(answer.assessor_column for answer in table.answers if answer.assessor_column)
    who = listed(table.having("assessor") or list(paired))
    item = f"the item is named by {listed(ids)}" if ids else "each row is an item"
    if table.layout == "wide":
        whose = f"the answers of those in {who}" if who else "an assessor's answers each"
        return f"{columns} hold {whose}, and {item}"
    return {
        "survey": f"Each row is an assessor, and {columns} are about an item each",
        "counts": f"{columns} count the votes for each class, and {item}",
        "long": f"{who or 'Nothing'} names the assessor, {item}, and the answers are in {columns}",
        "per-assessor": f"The file's or sheet's name is the assessor, {item}, and the answers are in {columns}",
    }.get(table.layout) or f"The table has {(LAYOUTS | OTHER_LAYOUTS).get(table.layout, 'a row per item')}"


def _choices(reading: Reading, table: TableMapping) -> Iterator[str]:
    """Yields a phrase for each further choice that sets a reading apart, such as "every repeated vote counts"."""
    tables = reading.mapping.tables
    options = reading.mapping.options
    named = [(said, table.having(role)) for role, said in _COLUMNS.items()]
    named += [(said, [each.name for each in tables if each.role == role]) for role, said in _TABLES.items()]
    named += [(said, list(options.get(name, ()))) for name, said in _LISTS.items()]
    named.append(("the files are the rounds {}", [each.round for each in tables if each.round]))
    named.append(("rows such as {} are skipped", [text for cells in table.skip_rows for text in cells.values()][:1]))
    named.append(("an empty cell is {}", [label for label in table.blanks.values() if label != "[]"]))
    yield from (said.format(listed(list(dict.fromkeys(own)), most=2)) for said, own in named if own)
    yield from (said for (name, value), said in _VALUES.items() if options.get(name) == value)


def view_of(table: Table, reading: Reading | None = None, options: ReadOptions = DEFAULT_OPTIONS) -> TableView:
    """Returns a TableView of the table's first and last rows. A nested export is shown as the table that it became."""
    export = table.export
    saved = export.cells
    if saved is not None and saved.columns.equals(export.frame.columns) and export.frame.index.is_unique:
        cells = saved
        is_data = saved.index.isin(table.frame.index)
    else:
        cells = table.frame.set_axis(range(1, len(table.frame) + 1))
        is_data = np.ones(len(table.frame), bool)
    data, others = np.flatnonzero(is_data), np.flatnonzero(~is_data)
    shown = np.unique(np.r_[data[:_FIRST_ROWS], data[-_LAST_ROWS:], others[:_MOST_SKIPPED], others[-_MOST_SKIPPED:]])
    top = cells.to_numpy(object)[shown] if len(cells) < 1_000 else cells.iloc[shown].to_numpy(object)
    rows = []
    for place, number, row in zip(shown, cells.index[shown].tolist(), top.tolist(), strict=True):
        kind: Any = "data" if is_data[place] else "header" if number in export.header_rows else "skipped"
        rows.append(RawRow(number, kind, tuple((text_of(cell) or "")[:_LONGEST_CELL] for cell in row)))
    columns = _column_views(table, reading, options)
    return TableView(table.name, table.role, table.mapping.layout or "auto", columns, tuple(rows), len(data))


def _column_views(table: Table, reading: Reading | None, options: ReadOptions) -> tuple[ColumnView, ...]:
    """Returns a ColumnView of each column. An answer column that the options leave out has the role "ignore"."""
    mapping = table.mapping
    without = options.unwanted(answer.assessor for answer in mapping.answers)
    views = {column: ColumnView(column, mapping.columns.get(column, "ignore")) for column in table.export.columns}
    read = {folded(name) for name in (*reading.questions, *reading.ticked)} if reading else set()
    reads_all = table.having("question") or len(mapping.questions) == 1
    for answer in mapping.answers:
        is_read = (reads_all or folded(answer.question or UNNAMED) in read) and answer.assessor not in without
        role = "count" if mapping.layout == "cross-table" else "label" if is_read else "ignore"
        views[answer.column] = ColumnView(answer.column, role, answer.question if len(read) > 1 else "")
        if answer.assessor_column:
            views[answer.assessor_column] = ColumnView(answer.assessor_column, "assessor")
    return tuple(views.values())
