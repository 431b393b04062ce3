"""Readings in which a row is an item, and each answer column is one assessor's."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.evidence import (
    CHANCE,
    MOST_COMPARED,
    RELATED,
    Candidate,
    agreement,
    by_role,
    is_related,
    mean,
    measure,
)
from mlabel_core.reading.guess.headings import Grid, grids, item_strength, shared_words, stem
from mlabel_core.reading.guess.ids import find_key
from mlabel_core.reading.guess.long import with_question
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_NO_VOTES = re.compile(r"\b(comments?|notes?|reasons?|rationale|explanation|time|id|name|confidence)\b")


def pairs(sample: Sample) -> Iterator[Candidate]:
    """Yields the reading in which a row holds several pairs of a name and that person's answers."""
    people, labels = sample.having("assessor"), sample.having("label")
    if not (people or sample.stated.is_complete or len(sample.columns) < 4):
        columns = [
            c for c in sample.free[:40] if not names.says(c, "label", "item") and sample.profile(c).is_class_like
        ]
        named = [column for column in columns if names.mentions_people(column)]
        people = next(
            (group for group in (named, *sample.alike(columns)) if len(group) > 1 and _are_names(sample, group)), []
        )
    if len(people) < 2:
        return
    groups = list(sample.alike([c for c in labels or sample.possible if c not in people]))
    groups = [group[len(group) % len(people) :] for group in groups if len(group) >= len(people)]
    if labels:
        groups = groups if len(people) < len(labels) == sum(map(len, groups)) else [labels]
    else:
        groups = [g for g in groups if is_related(sample, g) or names.says(g[0], "label")] or groups[-1:]
    answers = []
    for group in groups:
        each = len(group) // len(people)
        for place, column in enumerate(group[: each * len(people)]):
            title = shared_words([sample.heading(c) for c in group[place % each :: each]]) or group[place % each]
            question = sample.stated.questions.get(column, title if each * len(groups) > 1 else "")
            answers.append(Answer(column, question, assessor_column=people[place // each]))
    for candidate in _readings(sample, answers, by_role(paired=people)):
        candidate.evidence["assessor_names"] = 1.0 if candidate.agrees(CHANCE, unknown=True) else 0.4
        candidate.is_usual = bool(labels) or all(names.says(stem(c) or c, "label") for c in candidate.columns)
        candidate.is_usual &= "question" not in candidate.roles.values()
        yield candidate


def wide(sample: Sample) -> Iterator[Candidate]:
    """Yields the readings in which headings, or halves of headings, name the assessors."""
    stated, asked = sample.having("label"), sample.stated.questions
    if sample.having("assessor") and sample.stated.layout != "wide":
        return
    if asked:
        rest = {c: re.sub(re.escape(asked.get(c, "")), "", c, count=1, flags=re.IGNORECASE) for c in stated}
        yield from _readings(sample, [Answer(c, asked.get(c, ""), rest[c].strip(" _.:-()[]") or c) for c in stated], {})
        return
    voters = [c for c in sample.free if names.voter_question(c) is not None or names.is_model(c)]
    voters = [c for c in voters if not _NO_VOTES.search(names.words(c)) and _may_hold_votes(sample, c)]
    stems = set(map(stem, sample.free[10:]))
    is_series = len(sample.free) > 100 and len(stems) == 1 and None not in stems  # Nothing is crossed.
    found = (_answered(sample, grid) for grid in grids(sample, stated or sample.free[: 20 if is_series else None]))
    crossed = [grid for grid in found if len(grid) >= max(len(stated), 2)]
    whole = []
    for grid in crossed:
        answers = [Answer(column, name, who if name else column) for column, (name, who) in grid.items()]
        for candidate in _readings(sample, answers, {}):
            whole += [grid] if len(candidate.questions) > 1 and candidate.evidence["unlike_classes"] < 0.5 else []
            yield candidate
    families = dict.fromkeys([tuple(stated)] if stated else _families(sample, voters))
    is_stated = sample.stated.layout == "wide"
    if is_stated and all(len(family) < 2 for family in families):  # No two columns are alike.
        families = {tuple(column for column in sample.columns if (column,) in families): None}
    for family in families:
        is_pooled = any(len(grid.keys() & family) > 1 for grid in whole)
        if len(family) > 1 or (family and is_stated):
            for candidate in _readings(sample, [Answer(column, "", column) for column in family], {}):
                candidate.evidence["pooled_questions"] = is_pooled
                candidate.is_usual &= not is_pooled
                yield candidate


def _are_names(sample: Sample, columns: Sequence[str]) -> bool:
    """Returns whether these columns name people: two assessors of an item differ, while their votes often do not."""
    codes = np.column_stack([sample.codes(column) for column in columns])
    both = np.sort(codes[(codes >= 0).sum(axis=1) > 1], axis=1)
    is_named = any(names.mentions_people(column) or names.says(column, "person") for column in columns)
    is_likely = is_named or (len(both) > 15 and not sample.profile(columns[0]).is_numeric)
    is_settled = any(
        len(sample.profile(c).seen) < (1 if is_named else 2) or sample.profile(c).words > 3 for c in columns
    )
    is_twice = (np.diff(both) == 0) & (both[:, 1:] >= 0)
    return len(both) > 2 and is_likely and not is_settled and is_twice.mean() < (0.3 if is_named else 0.01)


def _may_hold_votes(sample: Sample, column: str) -> bool:
    """Returns whether a column holds classes, numbers or nothing at all."""
    return sample.holds_classes(column) or sample.profile(column).is_numeric or not sample.profile(column).size


def _readings(sample: Sample, every: Sequence[Answer], roles: dict[str, str]) -> Iterator[Candidate]:
    """Yields the reading that has these answers, less any that were made from the others."""
    is_stated, has_header = bool(sample.having("label")), sample.export.has_header
    settled = [] if is_stated else _settled(sample, every)
    if not (answers := [answer for answer in every if answer.column not in settled]):
        return
    columns, people = [each.column for each in answers], list(dict.fromkeys(each.assessor for each in answers))
    key = find_key(sample, [], {*columns, *settled, *roles}, per_row=True)
    series = {column for column in sample.free[:200] if stem(column) == stem(people[0])}
    is_series = stem(people[0]) is not None and len(set(map(stem, people))) == 1 and series <= set(columns)
    is_array = sample.export.origin.typed and not has_header and columns == sample.columns
    is_lettered = (
        is_series and not people[0][-1].isdigit()
    )  # Assessors get letters, while repeated measures get numbers.
    least = 0.5 if is_array or is_lettered else 0.4 if is_series and not item_strength(people) else 0.0
    shared = set(shared_words(people).split())
    bare = (
        " ".join(w for w in names.words(name).split() if w not in shared or names.mentions_people(w)) for name in people
    )
    plain = (names.person_strength(own) if names.mentions_people(own) else 0.0 for own in bare)
    strengths = [max(names.person_strength(name), own, least) for name, own in zip(people, plain, strict=True)]
    # Beside "coder 1" and "coder 2" another heading is seldom a person's, while beside "Ann" it may be a rare name.
    strength = mean(strengths) if max(strengths) == 1 else (mean(strengths) + max(strengths)) / 2
    evidence = key.evidence | {
        "assessor_names": strength if len(people) > 1 else 0.0,
        "label_name": max(names.label_strength(each.question) for each in answers),
        "more_items": sample.size >= len(people) or sample.export.origin.typed,
        "full_design": mean(map(sample.fill, columns[:MOST_COMPARED])),
    }
    if not (has_header or sample.export.origin.typed or roles):
        answers = [Answer(each.column, each.question, f"assessor {n}") for n, each in enumerate(answers, 1)]
    candidate = measure(Candidate(sample, "wide", key.columns, answers, roles | by_role(settled=settled), evidence))
    is_one = len(candidate.questions) == 1
    candidate.is_usual = (
        min(strengths) >= 0.8
        or (min(strengths) >= 0.5 and candidate.agrees(CHANCE, unknown=True))
        or (is_one and (is_stated or sample.stated.layout == "wide"))
        or bool(sample.stated.questions)
    )
    if not key.is_usual:
        candidate.doubt("item-id", f"took {listed(key.columns)} as the id, but the headings do not say for sure.")
    if unnamed := [column for column in settled if not names.is_verdict(column)]:
        said = f"set aside {listed(unnamed)}, which may have been worked out from the votes."
        candidate.doubt("settled-answer", said, columns=by_role(label=[*columns, *unnamed]))
    yield from with_question(candidate)


def _families(sample: Sample, voters: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yields sets of columns that may be one question's assessors, by their classes, headings and agreement."""
    plain = [column for column in voters if not names.voter_question(column)]
    rated = [c for c in sample.free_but(voters)[:60] if names.person_strength(c) and sample.profile(c).is_numeric]
    held = {*sample.possible, *voters, *rated}
    columns = [c for c in sample.free if c in held and sample.profile(c).size and not names.is_verdict(c)]
    for group in filter(None, [*sample.alike(columns)[:4], plain]):
        stems = {column: re.sub(r"\d+", "", names.key(sample.heading(column))) for column in group}
        commonest = Counter(stems.values()).most_common(1)[0][0]
        subsets = [{c for c in [*group, *plain] if names.person_strength(c) >= 0.4}, set(group)]
        subsets.append({column for column in group if stems[column] == commonest})
        if 2 < len(group) <= MOST_COMPARED and sample.stated.layout == "auto" and subsets[0] != subsets[1]:
            subsets += _related(sample, group)
        yield from (tuple(column for column in sample.columns if column in subset) for subset in subsets)


def _related(sample: Sample, columns: Sequence[str]) -> list[set[str]]:
    """Returns the columns that agree with the pair that agrees most, and that pair alone if it stands out."""
    alphas = {(a, b): agreement(sample, [a, b]) or 0.0 for n, a in enumerate(columns) for b in columns[n + 1 : n + 7]}
    best = max(alphas, key=alphas.__getitem__)
    related = {c for pair, alpha in alphas.items() if alpha > 2 * CHANCE and set(pair) & set(best) for c in pair}
    return [related, set(best)] if alphas[best] > sorted(alphas.values())[-2] + RELATED else [related]


def _settled(sample: Sample, answers: Sequence[Answer]) -> list[str]:
    """Returns the columns that were made from the votes: by their name, or because they add nothing to the others."""
    people = {each.assessor: names.person_strength(each.assessor) >= 0.5 for each in answers}
    kinds = ("gold", "label") if sum(people.values()) > 1 else ("gold",)
    made = {name for name in people if names.is_verdict(name) or (names.says(name, *kinds) and not people[name])}
    alone: Counter[str] = Counter()
    for question in list(dict.fromkeys(each.question for each in answers))[:MOST_COMPARED]:
        own = [each for each in answers if each.question == question and each.assessor not in made]
        if 2 < len(own) <= MOST_COMPARED and not all(people[each.assessor] for each in own):
            votes = np.column_stack([sample.codes(each.column) for each in own])
            is_alone = ((votes[:, :, None] == votes[:, None, :]).sum(axis=2) == 1) & (votes >= 0)
            numbers = is_alone[(votes >= 0).sum(axis=1) > 2].sum(axis=0).tolist()
            alone.update(dict(zip((each.assessor for each in own), numbers, strict=True)))
            says_agreed = len(set(votes[:, -1])) == 2 and sample.follows_from(
                own[-1].column, [a.column for a in own[:-1]]
            )
            made |= {own[-1].assessor} if says_agreed and not people[own[-1].assessor] else set()
    # A settled answer sides with somebody on every item, while each assessor stands alone now and then.
    never = [name for name, times in alone.items() if times <= 0.02 * alone.total()]
    if len(never) == 1 and alone.total() >= 3 * len(alone) - 4 and not people[never[0]]:
        made |= set(never) & {answers[0].assessor, answers[-1].assessor}
    profiles = [sample.profile(each.column) for each in answers[:MOST_COMPARED]]
    beside = [c for c in sample.free if names.is_verdict(c) and any(map(sample.profile(c).is_like, profiles))]
    return list(dict.fromkeys([*(each.column for each in answers if each.assessor in made), *beside]))


def _answered(sample: Sample, grid: Grid) -> Grid:
    """Returns the grid without the questions that hold remarks or measurements. A lone question loses its name."""
    if sample.having("label"):
        return grid
    possible = set(sample.possible)
    holds = [c for c in grid if c in possible or sample.profile(c).is_numeric or not sample.profile(c).size]
    people, kept = {grid[column][1] for column in holds}, set()
    for question in {grid[column][0] for column in holds}:
        own = [column for column in holds if grid[column][0] == question]
        is_other = names.says(question, "remark", "time") or names.rank(question, "bookkeeping") == 0
        if not (is_other or names.is_verdict(question)) and (possible.intersection(own) or is_related(sample, own)):
            kept.add(question)
    return {
        c: (name if len(kept) > 1 else "", who) for c, (name, who) in grid.items() if name in kept and who in people
    }
