"""A row per assessor and a column per item, or per item and question."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import are_repeated, is_series, shared_words, stem
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.columns.structure import FILE
from mlabel_core.reading.layouts.grids import grids
from mlabel_core.reading.layouts.plan import Plan, VoteColumn
from mlabel_core.reading.layouts.shape import Shape
from mlabel_core.reading.layouts.voters import as_questions
from mlabel_core.reading.options import ONE_QUESTION
from mlabel_core.support.wording import counted, listed

_ABOUT_THE_PERSON = re.compile(
    r"(your |total )?(age|gender|sex|score|group|class|year|major|occupation|education|language)|"
    r".*\b(consent|i agree|how old are you|your (name|age|gender|e ?mail|year|major|native|first|student|role))\b.*"
)


def survey(shape: Shape, forced: bool) -> Iterator[Plan]:
    if not forced and (shape.having("item") or shape.named("label") or shape.voters):
        return
    assessor = _assessor(shape)
    possible = [column for column in shape.free if column != assessor and _may_be_item(shape, column)]
    if not forced and (len(possible) < 2 or (assessor and shape.cells.repetition(assessor, FILE) > 1.5)):
        return
    votes = _votes(shape, possible)
    if not votes or (not forced and len(votes) < 2):
        return
    columns = [vote.column for vote in votes]
    time = shape.named("time")[:1]
    others = [c for c in shape.free if c not in {*columns, assessor, *time} and shape.profile(c).size]
    about = [column for column in others if _is_about_person(shape, column)]
    skipped = f"skipped {counted(len(others), 'column')} whose answers are unlike the items': {listed(others)}."
    guess = "took each row as an assessor and each column as an item (--layout wide)."
    yield Plan(
        "survey",
        shape.roles(ignore=shape.free, about_assessor=about, time=time, assessor=[assessor], label=columns),
        votes,
        weight=0.0 if forced else _weight(shape, assessor, votes, others),
        guessed=not forced and not names.says(assessor or "", "assessor"),
        notes=(shape.note("skipped", skipped),) * bool(others) + (shape.note("guessed-layout", guess),) * (not forced),
        description="each row is an assessor, and each column an item",
        choices={"layout": "survey"},
    )


def _assessor(shape: Shape) -> str | None:
    named = [column for column in shape.named("assessor") + shape.named("person") if shape.profile(column).size]
    if named or shape.tool:
        return next(iter(named), None)
    return next((column for column in shape.row_id if not shape.profile(column).is_time), None)


def _may_be_item(shape: Shape, column: str) -> bool:
    # A heading of many words is the item's own text, whatever it mentions.
    title = shape.wording.get(column, column)
    is_about_row = len(title.split()) < 4 and names.says(column, "time", "private", "person", "bookkeeping", "remark")
    profile = shape.profile(column)
    is_answer = profile.is_class_like or profile.is_numeric
    return is_answer and not is_about_row and not _ABOUT_THE_PERSON.fullmatch(names.words(title))


def _is_about_person(shape: Shape, column: str) -> bool:
    profile = shape.profile(column)
    is_answer = (profile.is_class_like or profile.is_numeric) and not shape.is_remark(column)
    return is_answer and not (names.says(column, "person", "assessor", "bookkeeping", "time") or names.is_id(column))


def _names_item(heading: str) -> bool:
    is_file = Profile(Counter([heading.lower()])).is_address and "@" not in heading
    return names.is_numbered_item(heading) or len(heading.split()) > 3 or is_file


def _weight(shape: Shape, assessor: str | None, votes: Sequence[VoteColumn], others: Sequence[str]) -> float:
    """A survey is a wide table turned on its side, so only the names and the other columns can tell them apart."""
    columns = [vote.column for vote in votes]
    items = list(dict.fromkeys(vote.name or shape.heading(vote.column) for vote in votes))
    if not all(shape.profile(column).is_class_like for column in columns[:50]):
        weight = -3.0 if assessor is None or not names.says(assessor, "assessor") else 0.0
    elif votes[0].name:
        weight = 4.0
    elif len(shape.cells.alike(columns[:200])[0]) < 2:
        weight = -4.0
    else:
        weight = 1.5 if shape.profile(columns[0]).is_numeric else 3.0
    headings = [shape.heading(column) for column in columns]
    if are_repeated(headings) and names.is_numbered_item(headings[0]):
        weight -= 1.0  # A form has each number once, and a coding sheet once for each coder.
    elif 2 * sum(map(_names_item, items)) > len(items):
        weight += 6.5
    elif is_series(items) and len((stem(items[0]) or "").encode()) > 2 and not names.mentions_people(items[0]):
        # Assessors are seldom many, or numbered with a leading zero.
        weight += 2.5 * (len(items) > 6) + 1.5 * bool(re.search(r"\D0\d+$", items[0])) + 0.8 * (len(items) > 11)
        weight += 2.0 * any(_ABOUT_THE_PERSON.fullmatch(names.words(column)) for column in others)
    weight += 1.0 * (len(items) > max(5, shape.size)) - 2.0 * (not shape.has_header)
    weight += 1.5 * any(shape.profile(column).is_time for column in shape.columns[:2])
    weight -= 2.5 * any(
        shape.profile(c).words >= 4 and shape.cells.fill(c) > 0.9 and not names.says(c, "remark") for c in others[:5]
    )
    if assessor and len(shape.owners) > 1 and shape.cells.repetition(assessor) > 1.5:
        return weight - 8.0
    named_items = [column for column in shape.named("item") if column != assessor and column not in columns]
    if named_items or names.rank(assessor or "", "item") in (0, 1):
        return weight - 8.0
    # Rows that nothing shows to be people, and that far outnumber the columns, are more often items.
    is_stamped = any(shape.profile(column).is_time for column in shape.columns[:2])
    tall = (
        min(6.5, 2.0 * max(0.0, math.log2(shape.size / len(items) / 2)))
        * (not is_stamped)
        / math.sqrt(max(1, len(items) - 2))
    )
    if assessor is None:
        return weight - 1.0 - tall
    own = shape.profile(assessor)
    if own.variety < 1 and any(own.share_in(shape.profile(column)) > 0.7 for column in columns[:20]):
        return weight - 6.0
    if names.says(assessor, "assessor") or (names.says(assessor, "person") and names.key(assessor) != "name"):
        return weight + 5.0
    if 2 * sum(map(names.is_assessor, shape.values(assessor))) > len(shape.values(assessor)):
        return weight + 5.0
    weight -= tall + 4.0 * own.is_address
    # A study's subjects are those who judge as often as those who are judged.
    return weight + 1.5 * names.key(assessor).startswith("subject") * (len(items) > 5)


def _votes(shape: Shape, possible: list[str]) -> tuple[VoteColumn, ...]:
    if shape.questions and not shape.having("label"):
        return tuple(VoteColumn(column, name) for name, columns in shape.questions.items() for column in columns)
    given = shape.having("label")
    if ONE_QUESTION not in shape.asked:
        for grid in grids(shape, given or possible, _names_item, of_items=True)[:1]:
            is_whole = len(grid.votes) == len(given) if given else len(grid.votes) >= 0.6 * len(possible)
            # Sentences that share their openings and endings are items, and Q1_1 may be any item of any block.
            is_coded = all(len(name) > 30 or len(name.split()) > 2 for name in grid.questions) and not grid.is_named
            if is_whole and (
                _have_own_classes(shape, grid.votes)
                or (
                    # Where one half of the headings is numbered and the other is words, the numbered half is the item.
                    (grid.weight > 1 or (is_series(grid.names) and len(grid.names) > len(grid.questions)))
                    and not is_coded
                    and not is_series(grid.questions)
                    and not all(map(str.isdigit, grid.questions))
                )
            ):
                return grid.votes
    return tuple(map(VoteColumn, given)) or _by_classes(shape, possible)


def _have_own_classes(shape: Shape, votes: Sequence[VoteColumn]) -> bool:
    classes: dict[str, set[str]] = {}
    for vote in votes:
        classes.setdefault(vote.question, set()).update(shape.profile(vote.column).seen)
    first, *others = classes.values()
    return len(first) > 1 and any(len(other) > 1 and first.isdisjoint(other) for other in others)


def _by_classes(shape: Shape, possible: list[str]) -> tuple[VoteColumn, ...]:
    """Columns with unlike answers may be another question, or just items on which everyone agreed."""
    if not possible:
        return ()
    groups = shape.cells.alike(possible)
    classes = [{text for column in group for text in shape.profile(column).seen} for group in groups]
    scales = [group for group, held in zip(groups, classes, strict=True) if len(group) > 1 and len(held) > 1]
    stems = {shared_words([shape.wording.get(column, column) for column in group]) or group[0] for group in scales}
    if len(scales) > 1 and (len(stems) > 1 or len(scales[1]) > 2) and ONE_QUESTION not in shape.asked:
        return as_questions(shape, scales)
    main, is_numeric = groups[0], shape.profile(groups[0][0]).is_numeric
    is_settled = len(classes[0]) > 1 and len(main) >= max(3, 0.6 * len(possible))
    chosen = set()
    for group, held in zip(groups, classes, strict=True):
        is_apart = is_settled and (len(held) > 1 or held <= {"yes", "true"})
        if group is main or (shape.profile(group[0]).is_numeric == is_numeric and not is_apart):
            chosen.update(group)
    columns = [column for column in possible if column in chosen]
    # Beside face_1 to face_8, a column of another name is about the person, whatever its codes.
    series = Counter(stem(shape.heading(column)) for column in columns)
    usual, number = series.most_common(1)[0]
    if usual and number >= max(4, 0.7 * len(columns)) and not shape.wording:
        columns = [column for column in columns if stem(shape.heading(column)) is not None]
    return tuple(map(VoteColumn, columns))
