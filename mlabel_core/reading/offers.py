"""A reading as it is offered to the user: in one sentence, with a few of its votes and the numbers kept and dropped."""

from collections.abc import Iterator

import numpy as np

from mlabel_core.reading.mapping import Mapping, TableMapping
from mlabel_core.reading.options import LAYOUTS, OTHER_LAYOUTS
from mlabel_core.reading.result import ExampleVote, Offer, Reading
from mlabel_core.reading.summary import assessors_in, first_votes, sentence
from mlabel_core.support.wording import listed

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


def offer_of(reading: Reading, dropped: int) -> Offer:
    """Returns the Offer that describes a reading to the user. `dropped` counts the answers that it leaves out."""
    datasets, first, mapping = reading.questions.values(), reading.first, reading.mapping
    table = next((each for each in mapping.tables if each.role == "votes"), mapping.tables[0])
    question = first.question if len(datasets) > 1 else ""
    return Offer(
        sentence=f"{'; '.join([_structure(table), *_choices(mapping, table)])}: {sentence(reading.questions)}",
        mapping=mapping,
        examples=tuple(ExampleVote(item, who, question, label) for item, who, label, _ in first_votes(first, 4)),
        items=int(np.any([data.votes_per_item for data in datasets], axis=0).sum()) or len(first.items),
        assessors=len(assessors_in(reading.questions)) or None,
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
    """Returns the clause that says what is taken for the items, the assessors and the answers."""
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


def _choices(mapping: Mapping, table: TableMapping) -> Iterator[str]:
    """Yields a clause for each further choice that sets one reading apart from another."""
    named = [(said, table.having(role)) for role, said in _COLUMNS.items()]
    named += [(said, [each.name for each in mapping.tables if each.role == role]) for role, said in _TABLES.items()]
    named += [(said, list(mapping.options.get(name, ()))) for name, said in _LISTS.items()]
    named.append(("the files are the rounds {}", [each.round for each in mapping.tables if each.round]))
    named.append(("rows such as {} are skipped", [text for cells in table.skip_rows for text in cells.values()][:1]))
    named.append(("an empty cell is {}", [label for label in table.blanks.values() if label != "[]"]))
    yield from (said.format(listed(list(dict.fromkeys(own)), most=2)) for said, own in named if own)
    yield from (said for (name, value), said in _VALUES.items() if mapping.options.get(name) == value)
