"""A row per item and a column per assessor, or per assessor and question."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.computed import MOST_ASSESSORS, compared_by, picks_a_vote
from mlabel_core.reading.columns.headings import are_repeated
from mlabel_core.reading.layouts.grids import Grid, grids
from mlabel_core.reading.layouts.keys import Key, row_key
from mlabel_core.reading.layouts.plan import Plan, Rival, VoteColumn
from mlabel_core.reading.layouts.shape import NOT_ANSWERS, Shape
from mlabel_core.reading.layouts.voters import Voters, by_cells, by_name, less_verdicts
from mlabel_core.reading.options import ONE_QUESTION
from mlabel_core.support.wording import listed


def wide(shape: Shape, forced: bool) -> Iterator[Plan]:
    given = shape.having("label")
    if len(given) == 1 and not forced:
        return
    free = [column for column in shape.free if column not in shape.row_id]
    crossed = grids(shape, given or [column for column in free if _may_vote(shape, column)], names.is_assessor)
    crossed = [grid for each in crossed if (grid := _of_votes(shape, each, given))]
    if given and crossed and len(crossed[0].votes) < len(given):
        crossed = []
    if ONE_QUESTION in shape.asked and crossed:
        yield _plan(shape, Voters(tuple(VoteColumn(vote.column) for vote in crossed[0].votes), 9.0))
        return
    for grid in crossed:
        yield _crossed(shape, grid, crossed[0], free)
    if given:
        plain = Voters(tuple(map(VoteColumn, given)), 8.0 - 6.0 * bool(crossed))
    elif found := by_name(shape, free) or by_cells(shape, free, forced):
        is_covered = crossed and {vote.column for vote in found.votes} & {vote.column for vote in crossed[0].votes}
        if is_covered:
            return
        is_outnumbered = crossed and len(crossed[0].votes) > len(found.votes)
        plain = less_verdicts(shape, replace(found, weight=found.weight - 2.0 * bool(is_outnumbered and found.guessed)))
    else:
        return
    yield _plan(shape, _with_names_beside(shape, plain))


def _may_vote(shape: Shape, column: str) -> bool:
    if names.is_feature(column) or names.says(column, "gold", "time"):
        return False
    profile = shape.profile(column)
    return not profile.size or profile.is_numeric or shape.holds_classes(column)


def _of_votes(shape: Shape, grid: Grid, given: Sequence[str]) -> Grid | None:
    """Less the questions whose columns are not votes: remarks, durations and measurements."""
    if given:
        return grid
    by_question = defaultdict(list)
    for vote in grid.votes:
        # A join of two coders' tables ends their columns in x and y.
        is_other = len(vote.name) > 1 and names.says(vote.name, "derived", "remark", "total", "text")
        if shape.profile(vote.column).size and not is_other and (vote.name != "y" or shape.holds_classes(vote.column)):
            by_question[vote.question].append(vote.column)
    kept = {q: columns for q, columns in by_question.items() if _is_question(shape, q, columns, grid.is_named)}
    votes = [vote for vote in grid.votes if vote.column in kept.get(vote.question, ())]
    last = votes[-1].name if votes else ""
    if _compares_the_others(shape, [vote.column for vote in votes if vote.name == last], list(kept.values())):
        votes = [vote for vote in votes if vote.name != last]
    return replace(grid, votes=tuple(votes)) if len(kept) > 1 else None


def _compares_the_others(shape: Shape, own: list[str], questions: list[list[str]]) -> bool:
    """Whether one name's columns say, for each question, if the other columns agree."""
    found = []
    for *others, column in (each for each in questions[:8] if len(each) > 2 and each[-1] in own):
        is_foreign = not any(shape.profile(column).share_in(shape.profile(other)) > 0.5 for other in others)
        voters = [others, others[:-1]]
        found.append(is_foreign or any(compared_by(shape.cells, column, each) for each in voters))
    return 2 * sum(found) > len(found)


def _is_question(shape: Shape, question: str, columns: list[str], is_named: bool) -> bool:
    if len(columns) < 2 or names.rank(question, "bookkeeping") == 0 or names.says(question, "time"):
        return False
    if all(shape.holds_classes(column) for column in columns):
        return is_named or len(shape.cells.alike(columns)[0]) > 1 or _never_the_same(shape, columns)
    is_rating = shape.cells.on_one_scale(columns) or names.says(question, "label", "assessor")
    return is_rating and not names.says(question, "bookkeeping")


def _crossed(shape: Shape, grid: Grid, likeliest: Grid, free: Sequence[str]) -> Plan:
    """Whether the headings cross at all weighs the same for both ways round."""
    questions, people = grid.questions, grid.names
    is_named = likeliest.is_named or bool(shape.having("label"))
    weight = 5.5 if is_named else 4.0
    weight += min(0.0, grid.weight - likeliest.weight) / 1.5
    if not (is_named or are_repeated([shape.heading(vote.column) for vote in grid.votes])):
        weight -= 4.0 * any(all(map(names.is_numbered_item, side)) for side in (questions, people))
    # Such as expert_1, expert_2, student_1 and student_2.
    if all(map(names.mentions_people, questions)) and not any(names.spelled(questions, each) for each in shape.asked):
        found = Voters(tuple(VoteColumn(vote.column) for vote in grid.votes), weight)
        return _plan(shape, less_verdicts(shape, found))
    found = _with_names_beside(shape, Voters(grid.votes, weight, guessed=not is_named))
    found = found if shape.having("label") else less_verdicts(shape, found)
    taken = {vote.column for vote in grid.votes}
    # A column of the same grid, such as tone_agree, was made from the votes.
    made = [
        c for c in free if c not in taken and any(f" {names.words(q)} " in f" {names.words(c)} " for q in questions)
    ]
    plan = _plan(shape, replace(found, made=(*found.made, *(c for c in made if not shape.profile(c).is_prose))))
    main = [question for question in plan.questions if not names.says(question, *NOT_ANSWERS, "person", "item")]
    if len(main) == 1:  # Beside r1_confidence, the assessor is still called r1_label.
        called = {vote.name: shape.heading(vote.column) for vote in plan.votes if vote.question == main[0]}
        plan = replace(plan, votes=tuple(replace(vote, name=called.get(vote.name, vote.name)) for vote in plan.votes))
    pooled = Rival("questions", "there is one question, and each column is an assessor", {"question": ONE_QUESTION})
    return replace(
        plan,
        default=main[0] if len(main) == 1 else None,
        rivals=(pooled,) * (not is_named),
        description=f"the questions are {listed(questions)}, and the assessors {listed(people)}",
        choices={"layout": "wide", "question": questions},
    )


def _with_names_beside(shape: Shape, found: Voters) -> Voters:
    """A row may hold several pairs of a name and a decision. Nobody is named twice in one row."""
    by_question: dict[str, list[str]] = defaultdict(list)
    for vote in found.votes:
        by_question[vote.question].append(vote.column)
    first, place = next(iter(by_question.values())), shape.columns.index
    if not 1 < len(first) <= 12:
        return found
    beside = [[shape.columns[(place(column) + step) % len(shape.columns)] for column in first] for step in (-1, 1)]
    voting = {vote.column for vote in found.votes}
    options = [(question, columns) for question, columns in by_question.items() if len(by_question) > 1]
    options += [("", columns) for columns in beside if voting.isdisjoint(columns)]
    for question, people in options:
        others = [columns for columns in by_question.values() if columns != people]
        if all(len(columns) == len(people) for columns in others) and _name_people(shape, question, people, others[0]):
            by = {column: who for columns in others for column, who in zip(columns, people, strict=True)}
            votes = (
                VoteColumn(vote.column, vote.question * (len(others) > 1), by=by[vote.column])
                for vote in found.votes
                if vote.column in by
            )
            return Voters(tuple(votes), 7.0, guessed=found.guessed)
    return found


def _name_people(shape: Shape, question: str, people: list[str], decisions: list[str]) -> bool:
    if any(column in shape.row_id or shape.given.get(column, "assessor") != "assessor" for column in people):
        return False
    profiles = [shape.profile(column) for column in people]
    if any(not each.size or each.words >= 4 or each.is_time or each.is_measured for each in profiles):
        return False
    if any(shape.is_remark(column) and shape.profile(column).variety > 0.5 for column in people):
        return False
    if len(shape.cells.alike(decisions)[0]) < len(decisions):
        return False
    filled = shape.cells.frame[[*people, *decisions]].iloc[:2000].notna().to_numpy()
    if (filled[:, len(people) :] & ~filled[:, : len(people)]).mean() > 0.05:
        return False
    is_named = names.says(question, "assessor", "person") or any(names.says(c, "assessor") for c in people)
    is_named = is_named or all(names.voter_question(c) == "" and names.mentions_people(c) for c in people)
    is_apart = not profiles[0].is_numeric and not any(each.share_in(shape.profile(decisions[0])) for each in profiles)
    is_apart = is_apart and len(set().union(*(each.seen for each in profiles))) >= len(people)
    return _never_the_same(shape, people, proven=not is_named) and (is_named or is_apart)


def _never_the_same(shape: Shape, columns: list[str], *, proven: bool = True) -> bool:
    cells = shape.cells.classes(columns)
    pairs = [
        (one[both], other[both]) for one, other in combinations(cells.T, 2) if (both := (one >= 0) & (other >= 0)).any()
    ]
    compared, same = sum(len(one) for one, _ in pairs), sum(int((one == other).sum()) for one, other in pairs)
    is_shared = any(np.isin(one, other).any() for one, other in pairs)
    return same <= 0.02 * compared and (not proven or (compared >= 8 and (is_shared or cells.max() < 6)))


def _settled(shape: Shape, voters: list[str], taken: list[str]) -> list[str]:
    """Columns that are not votes but repeat them, and so as features would give the answer away."""
    if len(voters) > 3:  # Among many votes, any value is somebody's.
        return []
    others = [c for c in shape.free if c not in (*voters, *taken) and not names.says(c, "gold")][:MOST_ASSESSORS]
    return [c for c in others if shape.holds_classes(c) and picks_a_vote(shape.cells, c, voters)]


def _files_repeat(shape: Shape, key: Key, voters: list[str]) -> bool:
    """Whether several files hold much the same items, as they would if each were one assessor's."""
    is_repeated = len(shape.owners) > 1 and bool(key.item) and shape.cells.repetition(*key.columns) > 1.5
    return is_repeated and not shape.files_are_questions(voters)


def _plan(shape: Shape, found: Voters) -> Plan:
    columns, people = [vote.column for vote in found.votes], [vote.by for vote in found.votes]
    key = row_key(shape, [*found.made, *filter(None, people), *columns])
    made = [*found.made, *_settled(shape, columns, [*people, *key.item, *key.question])]
    roles = shape.roles(content=made, item=key.item, question=key.question, assessor=people, label=columns)
    votes, notes = found.votes, found.notes
    if not shape.has_header:
        votes = tuple(replace(vote, name=f"assessor {number}") for number, vote in enumerate(votes, 1))
    if all(shape.profile(column).is_numeric or not shape.profile(column).size for column in columns[:20]):
        said = "took the numbers as class codes or ratings, not as counts of votes (--layout counts)."
        notes = (*notes, shape.note("codes", said))
    if len(key.item) > 1 and not shape.having("item"):
        notes = (*notes, shape.note("guessed-role", f"took {listed(key.item)} together as the item."))
    return Plan(
        "wide",
        roles,
        votes,
        weight=found.weight + key.weight - 6.0 * (found.guessed and _files_repeat(shape, key, columns)),
        guessed=found.guessed,
        notes=notes,
        doubts=(*found.doubts, *key.doubts(shape)),
        description=f"each row is an item, and {listed(columns)} are assessors",
        choices={"layout": "wide"},
    )
