"""A reading as it is offered to the user: in one sentence, with a few of its votes and the numbers kept and dropped."""

from collections.abc import Hashable, Iterator

import numpy as np

from mlabel_core.data.dataset import Dataset
from mlabel_core.reading.mapping import Mapping, TableMapping
from mlabel_core.reading.options import LAYOUTS, OTHER_LAYOUTS
from mlabel_core.reading.result import ExampleVote, Offer, Reading
from mlabel_core.reading.sentence import sentence
from mlabel_core.support.wording import counted, listed

_EXAMPLES = 4


def offer_of(reading: Reading, dropped: int) -> Offer:
    """Returns the offer of a reading that has its mapping and its tables."""
    datasets, first = reading.questions.values(), reading.first
    voting = [table for table in reading.mapping.tables if table.role == "votes"]
    result = (
        f"{first.describe()}."
        if first.marks is not None or first.comparisons is not None
        else sentence(reading.questions)
    )
    said = "; ".join([_structure(voting), *_choices(reading.mapping, voting)]) if voting else "The table lists items"
    people = {name for data in datasets if data.assessors is not None for name in data.assessors}
    return Offer(
        sentence=f"{said}: {result}",
        mapping=reading.mapping,
        examples=_examples(first, first.question if len(datasets) > 1 else ""),
        items=int(np.any([data.votes_per_item for data in datasets], axis=0).sum()) or len(first.items),
        assessors=len(people) or None,
        votes=round(sum(data.votes.weight.sum() if data.marks is None else len(data.marks) for data in datasets)),
        dropped=dropped,
        tables=reading.tables,
    )


def outline(reading: Reading) -> Hashable:
    """Returns what two readings share if they differ in nothing that matters, such as the spelling of the ids."""
    return tuple(
        (
            len(data.rounds),
            0 if data.assessors is None else len(data.assessors),
            *data.classes,
            data.has_gold,
            0 if data.marks is None else len(data.marks.seen),
            *tuple(np.bincount(data.votes.choice, data.votes.weight)),
            *tuple(np.unique(data.votes.item * (len(data.classes) + 1) + data.votes.choice).shape),
            *tuple(np.bincount(np.bincount(data.votes.item))[1:]),
        )
        for data in reading.questions.values()
    )


def _structure(voting: list[TableMapping]) -> str:
    """Returns the clause that says what is taken for the items, the assessors and the answers."""
    table = voting[0]
    columns, who = listed([answer.column for answer in table.answers], most=3), table.having("assessor")
    item = f"{listed(table.having('item'))} names the item" if table.having("item") else "each row is an item"
    if table.layout == "survey":
        return f"Each row is an assessor, and {columns} are about an item each"
    if table.layout == "counts":
        return f"{columns} count the votes for each class, and {item}"
    if table.layout == "wide":
        named_in = list(dict.fromkeys(answer.assessor_column for answer in table.answers if answer.assessor_column))
        whose = f"the answers of those named in {listed(named_in)}" if named_in else "an assessor's answers each"
        return f"{columns} hold {whose}, and {item}"
    if table.layout not in ("long", "per-assessor"):
        return f"The table has {(LAYOUTS | OTHER_LAYOUTS)[table.layout]}"
    by = (
        f"{listed(who)} names the assessor"
        if who
        else "The file's or sheet's name is the assessor"
        if table.assessor
        else "Nobody is named"
    )
    return f"{by}, {item}, and the answers are in {columns}"


def _choices(mapping: Mapping, voting: list[TableMapping]) -> Iterator[str]:
    """Yields a clause for each further choice that sets one reading apart from another."""
    table, options = voting[0], mapping.options
    for role, verb in (("question", "names the question"), ("round", "names the round"), ("settled", "is set aside")):
        if table.having(role):
            yield f"{listed(table.having(role), most=2)} {verb}"
    if any(each.round for each in voting):
        yield "the files' names give the rounds"
    if skipped := sum(len(each.skip_rows) for each in voting):
        yield f"{counted(skipped, 'kind')} of row {'is' if skipped == 1 else 'are'} skipped"
    if table.layout == "marks" and (empty := options.get("empty")) in ("no", "no-vote"):
        yield f"an assessor with no marks on an item {'saw it' if empty == 'no' else 'never saw it'}"
    if table.blanks:
        yield "an empty cell is a no"
    if left_out := [each.name for each in mapping.tables if each.role == "ignore"]:
        yield f"without {listed(left_out, most=2)}"
    for kind, said in (("gold", "gold"), ("items", "facts about the items")):
        if beside := [each.name for each in mapping.tables if each.role == kind]:
            yield f"{listed(beside, most=2)} as {said}"
    for name, said in (("without", "without {}"), ("no_vote", "{} is no vote"), ("rename", "{} is renamed")):
        if options.get(name):
            yield said.format(listed(list(options[name]), most=3))
    if options.get("ticks") in (ticks := {"each": "a yes/no question", "candidates": "a candidate", "whole": ""}):
        yield (
            f"each tick is {ticks[options['ticks']]}"
            if ticks[options["ticks"]]
            else "each combination of ticks is a class"
        )
    if options.get("repeats") == "all":
        yield "every repeated vote counts"


def _examples(data: Dataset, question: str) -> tuple[ExampleVote, ...]:
    votes = data.votes.where(np.flatnonzero(data.votes.item <= data.votes.item[:1].sum() + 1)[:200])
    rows = np.argsort(votes.item, kind="stable")[:_EXAMPLES]
    people = (
        [""] * len(rows) if data.assessors is None or votes.assessor is None else data.assessors[votes.assessor[rows]]
    )
    return tuple(
        ExampleVote(str(data.items[votes.item[row]]), str(who), question, data.choice_name(votes.choice[row]))
        for row, who in zip(rows, people, strict=True)
    )
