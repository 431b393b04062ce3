"""Readings in which each answer column is one assessor's, as in a wide table, or one item's, as in a survey."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.headings import Grid, grids, item_strength, shared_words, stem
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role, mean, with_id
from mlabel_core.reading.guess.long import people_in, with_question
from mlabel_core.reading.guess.sample import CHANCE, MOST_COMPARED, RELATED, Sample, differs_from_first
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_PERSONAL = re.compile(
    r"(your |total )?(age|gender|sex|score|group|class|year|major|occupation|education|language)|"
    r".*\b(consent|i agree|how old are you|your (name|age|gender|e ?mail|year|major|native|first|student|role))\b.*"
)


def pairs(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a row holds several pairs of a name and that person's answers."""
    people, labels = sample.having("assessor"), sample.having("label")
    if not (people or sample.stated.is_complete or len(sample.columns) < 4):
        tried = [c for place, c in enumerate(sample.free) if place < 40 or names.mentions_people(c)][:80]
        tried = [c for c in tried if not names.says(c, "label", "item") and sample.profile(c).is_class_like]
        groups = [list(filter(names.mentions_people, tried)), *sample.alike(tried)]
        people = next((group for group in groups if len(group) > 1 and _are_names(sample, group)), [])
    if len(people) < 2:
        return
    groups = sample.alike([c for c in labels or sample.class_columns if c not in people])
    groups = [group[len(group) % len(people) :] for group in groups if len(group) >= len(people)]
    if labels:
        groups = groups if len(people) < len(labels) == sum(map(len, groups)) else [labels]
    else:
        groups = [g for g in groups if sample.is_related(g) or names.says(g[0], "label")] or groups[-1:]
    answers = []
    for group in groups:
        each = len(group) // len(people)
        for place, column in enumerate(group[: each * len(people)]):
            title = shared_words([sample.heading(c) for c in group[place % each :: each]]) or group[place % each]
            question = sample.stated.questions.get(column, title if each * len(groups) > 1 else "")
            answers.append(Answer(column, question, assessor_column=people[place // each]))
    for reading in _readings(sample, answers, by_role(paired=people)):
        reading.evidence["assessor_names"] = 1.0 if reading.agrees(unknown=True) else 0.4
        is_named = bool(labels) or all(names.says(stem(c) or c, "label") for c in reading.columns)
        reading.is_usual = is_named and "question" not in reading.roles.values()
        yield reading


def _are_names(sample: Sample, columns: Sequence[str]) -> bool:
    """Returns whether these columns name people: two assessors of an item differ, while their votes often do not."""
    codes = np.column_stack([sample.codes(c) for c in columns])
    profiles = [sample.profile(c) for c in columns]
    both = np.sort(codes[(codes >= 0).sum(axis=1) > 1], axis=1)
    is_named = any(names.mentions_people(column) or names.says(column, "person") for column in columns)
    is_likely = is_named or (len(both) > 15 and not profiles[0].is_numeric)
    are_short = all(len(each.seen) >= (1 if is_named else 2) and each.words <= 3 for each in profiles)
    is_twice = (np.diff(both) == 0) & (both[:, 1:] >= 0)
    return len(both) > 2 and is_likely and are_short and is_twice.mean() < (0.3 if is_named else 0.01)


def wide(sample: Sample) -> Iterator[Hypothesis]:
    """Yields a `Hypothesis` for each reading in which headings, or halves of headings, name the assessors."""
    stated = sample.having("label")
    asked = sample.stated.questions
    is_stated = sample.stated.layout == "wide"
    if sample.having("assessor") and not is_stated:
        return
    if asked:
        rest = {c: re.sub(re.escape(asked.get(c, "")), "", c, count=1, flags=re.IGNORECASE) for c in stated}
        yield from _readings(sample, [Answer(c, asked.get(c, ""), rest[c].strip(" _.:-()[]") or c) for c in stated], {})
        return
    stems = set(map(stem, sample.free[10:]))
    crossed = []
    is_series = len(sample.free) > 100 and len(stems) == 1 and None not in stems  # Nothing is crossed.
    for whole in grids(sample, stated or sample.free[: 20 if is_series else None]):
        grid = whole if stated else _answered(sample, whole)
        answers = [Answer(column, name, who if name else column) for column, (name, who) in grid.items()]
        for reading in _readings(sample, answers, {}) if len(grid) >= max(len(stated), 2) else ():
            if len(reading.questions) > 1 and reading.evidence["unlike_classes"] < 0.5:
                crossed.append(grid)
            yield reading
    panels = dict.fromkeys([tuple(stated)] if stated else _panels(sample))
    if is_stated and all(len(panel) < 2 for panel in panels):  # No two columns are alike.
        panels = {tuple(column for column in sample.columns if (column,) in panels): None}
    for panel in (panel for panel in panels if len(panel) > 1 or is_stated):
        is_pooled = any(len(grid.keys() & panel) > 1 for grid in crossed)
        for reading in _readings(sample, [Answer(column, "", column) for column in panel], {}):
            reading.evidence["pooled_questions"] = is_pooled
            reading.is_usual &= not is_pooled
            yield reading


def _answered(sample: Sample, grid: Grid) -> Grid:
    """Returns the dict of each column's question and assessor, less the questions that hold remarks or measurements.

    A lone question loses its name.
    """
    possible = set(sample.class_columns)
    by_question = defaultdict(list)
    for column, (question, _) in grid.items():
        if column in possible or sample.profile(column).is_numeric or not sample.profile(column).size:
            by_question[question].append(column)
    people = {grid[column][1] for own in by_question.values() for column in own}
    asked = [q for q in by_question if not (names.says(q, "remark", "time") or names.rank(q, "bookkeeping") == 0)]
    asked = [q for q in asked if not names.is_verdict(q)]
    kept = {q for q in asked if possible.intersection(by_question[q]) or sample.is_related(by_question[q])}
    return {c: (q if len(kept) > 1 else "", who) for c, (q, who) in grid.items() if q in kept and who in people}


def _panels(sample: Sample) -> Iterator[tuple[str, ...]]:
    """Yields tuples of columns that may be one question's assessors, by their classes, headings and agreement."""
    named = [c for c in sample.free if names.voter_question(c) is not None or names.is_model(c)]
    voters = [c for c in named if sample.holds_classes(c) or sample.profile(c).is_numeric or not sample.profile(c).size]
    plain = [column for column in voters if not names.voter_question(column)]
    rated = [c for c in sample.free if names.person_strength(c) and sample.profile(c).is_numeric]
    held = {*sample.class_columns, *voters, *rated}
    columns = [c for c in sample.free if c in held and sample.profile(c).size and not names.is_verdict(c)]
    for group in filter(None, [*sample.alike(columns)[:4], plain]):
        stems = {column: re.sub(r"\d+", "", names.key(sample.heading(column))) for column in group}
        commonest = Counter(stems.values()).most_common(1)[0][0]
        subsets = [{c for c in [*group, *plain] if names.person_strength(c) >= 0.4}, set(group)]
        subsets.append({column for column in group if stems[column] == commonest})
        if 2 < len(group) <= MOST_COMPARED and sample.stated.layout == "auto" and subsets[0] != subsets[1]:
            subsets += _agreeing(sample, group)
        yield from (tuple(column for column in sample.columns if column in subset) for subset in subsets)


def _agreeing(sample: Sample, columns: Sequence[str]) -> list[set[str]]:
    """Returns a list of one or two sets of columns that may be one question's assessors.

    The first has the columns that agree with the two that agree most. The second has those two, if they stand out.
    """
    alphas = {(a, b): sample.alpha([a, b]) or 0.0 for n, a in enumerate(columns) for b in columns[n + 1 : n + 7]}
    best = max(alphas, key=alphas.__getitem__)
    related = {c for pair, alpha in alphas.items() if alpha > 2 * CHANCE and set(pair) & set(best) for c in pair}
    return [related, set(best)] if alphas[best] > sorted(alphas.values())[-2] + RELATED else [related]


def _readings(sample: Sample, every: Sequence[Answer], roles: dict[str, str]) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` for a wide table with these answer columns, less any column made from the others."""
    settled = [] if sample.having("label") or not every else _settled(sample, every)
    if not (answers := [answer for answer in every if answer.column not in settled]):
        return
    columns, people = [each.column for each in answers], list(dict.fromkeys(each.assessor for each in answers))
    reading = with_id(sample, [], {*columns, *settled, *roles}, per_row=True)
    strengths = _person_strengths(sample, people, columns)
    is_typed = sample.export.origin.typed
    # Beside "coder 1" and "coder 2" another heading is seldom a person's, while beside "Ann" it may be a rare name.
    strength = mean(strengths) if max(strengths) == 1 else (mean(strengths) + max(strengths)) / 2
    reading.evidence["assessor_names"] = strength if len(people) > 1 else 0.0
    reading.evidence["label_name"] = max(names.label_strength(each.question) for each in answers)
    if not (sample.export.has_header or is_typed or roles):
        answers = [Answer(each.column, each.question, f"assessor {n}") for n, each in enumerate(answers, 1)]
    more_items = is_typed or sample.size >= len(people)
    reading.set_answers("wide", answers, roles | by_role(settled=settled), more_items=more_items)
    is_named = min(strengths) >= 0.8 or (min(strengths) >= 0.5 and reading.agrees(unknown=True))
    is_stated = len(reading.questions) == 1 and (sample.having("label") or sample.stated.layout == "wide")
    reading.is_usual = bool(is_named or is_stated or sample.stated.questions)
    if unnamed := [column for column in settled if not names.is_verdict(column)]:
        said = f"set aside {listed(unnamed)}, which may have been worked out from the votes."
        reading.doubt("settled-answer", said, columns=by_role(label=[*columns, *unnamed]))
    yield from with_question(reading)


def _person_strengths(sample: Sample, people: Sequence[str], columns: Sequence[str]) -> list[float]:
    """Returns a number from 0 to 1 for how surely each of the names in these columns' headings is a person's."""
    shared = set(shared_words(people).split())
    first = stem(people[0])
    is_series = first is not None and set(map(stem, people)) == {first}
    is_series = is_series and first not in map(stem, sample.free_but(columns))
    is_array = sample.export.origin.typed and not sample.export.has_header and columns == sample.columns
    is_lettered = is_series and not people[0][-1].isdigit()  # Repeated measures get numbers, and only people letters.
    least = 0.5 if is_array or is_lettered else 0.4 if is_series and not item_strength(people) else 0.0
    bare = [" ".join(w for w in names.words(p).split() if w not in shared or names.mentions_people(w)) for p in people]
    plain = (names.person_strength(own) if names.mentions_people(own) else 0.0 for own in bare)
    return [max(names.person_strength(name), own, least) for name, own in zip(people, plain, strict=True)]


def _settled(sample: Sample, answers: Sequence[Answer]) -> list[str]:
    """Returns the columns that were made from the votes: by their name, or because they add nothing to the others."""
    people = {each.assessor for each in answers if names.person_strength(each.assessor) >= 0.5}
    kinds = ("gold", "label") if len(people) > 1 else ("gold",)
    everyone = {each.assessor for each in answers}
    made = {name for name in everyone if names.is_verdict(name) or (names.says(name, *kinds) and name not in people)}
    alone: Counter[str] = Counter()
    for question in list(dict.fromkeys(each.question for each in answers))[:MOST_COMPARED]:
        own = {a.column: a.assessor for a in answers if a.question == question and a.assessor not in made}
        if 2 < len(own) <= MOST_COMPARED and not people.issuperset(own.values()):
            votes = np.column_stack([sample.codes(column) for column in own])
            (*others, last) = own
            is_alone = ((votes[:, :, None] == votes[:, None, :]).sum(axis=2) == 1) & (votes >= 0)
            alone.update(dict(zip(own.values(), is_alone[(votes >= 0).sum(axis=1) > 2].sum(axis=0), strict=True)))
            if own[last] not in people and len(set(votes[:, -1])) == 2 and sample.follows_from(last, others):
                made.add(own[last])  # It says whether the others agree.
    # A settled answer sides with somebody on every item, while each assessor stands alone now and then.
    never = {name for name, times in alone.items() if times <= 0.02 * alone.total()}
    if len(never) == 1 and alone.total() >= 3 * len(alone) - 4:
        made |= (never - people) & {answers[0].assessor, answers[-1].assessor}
    columns = [each.column for each in answers[:MOST_COMPARED]]
    beside = [column for column in sample.free if names.is_verdict(column) and sample.is_like_any(column, columns)]
    return list(dict.fromkeys([*(each.column for each in answers if each.assessor in made), *beside]))


def survey(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a row is an assessor, and a heading or half of one names an item."""
    is_stated, given, asked = sample.stated.layout == "survey", sample.having("label"), sample.stated.questions
    has_label = any(names.rank(column, "label") == 0 for column in sample.free)
    who = sample.having("assessor") or ([] if sample.stated.is_complete else _respondent(sample))
    columns = given or [column for column in sample.free_but(who) if _may_be_item(sample, column)]
    is_unlikely = sample.having("item") or sample.having("question") or has_label or len(columns) < 2
    if not columns or (not is_stated and (is_unlikely or (who and sample.repeats(who) > 0.3))):
        return
    is_named = any(names.says(column, "assessor") for column in who[:1])
    has_ids = any(names.id_strength(c) >= 0.9 and not re.match("subject|record", names.key(c)) for c in who[:1])
    whole = (grid for grid in grids(sample, columns) if len(grid) >= (len(given) or 0.6 * len(columns)))
    tried = [{c: (name, c) for c, name in asked.items()}] if asked else [g for g in whole if _is_by_question(sample, g)]
    for grid in tried or [{column: ("", column) for column in given} or _by_classes(sample, columns)]:
        answers = [Answer(column, question, item=item) for column, (question, item) in grid.items()]
        items, others = [*dict.fromkeys(sample.heading(each.item) for each in answers)], sample.free_but(who, grid)
        personal = [c for c in others if _PERSONAL.fullmatch(names.words(c)) and sample.is_filled(c)]
        unsure = [column for column in others if column in columns and sample.is_filled(column)]
        # A text in each row, or a usual name for an item's id, says that the rows are the items.
        texts = [c for c in others if not names.says(c, "remark") and sample.profile(c).words >= 4]
        headed = item_strength(items) * (0.3 if has_ids or any(sample.fill(c) > 0.9 for c in texts) else 1)
        named = max(is_named, *(people_in(sample, c) for c in who), 0.3 if personal or sample.having("time") else 0)
        reading = Hypothesis(sample, (), {"survey": 1.0, "assessor_names": named, "item_headings": headed})
        roles = by_role(ignore=others, about_assessor=[*personal, *unsure], assessor=who)
        reading.set_answers("survey", answers, roles, more_items=len(items) >= sample.size)
        if headed < 0.5:  # Columns of any kind differ from each other, given rows enough.
            reading.evidence["agreement"] *= min(1.0, 5 * len(items) / sample.size)
        reading.is_usual = is_stated or (is_named and headed == 1)
        if unsure and not given:
            said = f"{listed(unsure)} may be items, or facts about the assessors."
            reading.doubt("answer-or-fact", said, layout="survey", columns=by_role(label=[*grid, *unsure]))
        yield reading


def _respondent(sample: Sample) -> list[str]:
    """Returns a list of the one column, if any, that names who answered a survey: by its heading, or as the first."""
    untimed = [column for column in sample.free[:2] if not sample.profile(column).is_time]
    first = [c for c in untimed[:1] if not (sample.export.tool or sample.repeats([c]) or c in sample.class_columns)]
    return sample.named("assessor", "person")[:1] or first


def _may_be_item(sample: Sample, column: str) -> bool:
    """Returns whether a survey's column holds answers about an item, and not about the respondent."""
    profile = sample.profile(column)
    is_other = names.says(column, "time", "person", "private", "total", "bookkeeping") or names.is_id(column)
    is_remark = names.says(column, "remark") and (profile.variety > 0.5 or profile.has_gaps)
    holds_answers = (names.is_numbered_item(column) and profile.is_numeric) or sample.holds_classes(column)
    return holds_answers and not (is_other or is_remark or _PERSONAL.fullmatch(names.words(column)))


def _is_by_question(sample: Sample, grid: Grid) -> bool:
    """Returns whether one half of the headings names questions: each has its own classes, or the rest is numbered."""
    classes: dict[str, set[str]] = defaultdict(set)
    for column, (question, _) in grid.items():
        classes[question].update(sample.profile(column).seen)
    items = list({item for _, item in grid.values()})
    is_numbered = None not in map(stem, items) or item_strength(items) == 1
    is_wordy = all(len(question.split()) > 2 for question in classes) and not all(map(names.is_numbered_item, items))
    return differs_from_first(classes.values()) or (is_numbered and None in map(stem, classes) and not is_wordy)


def _by_classes(sample: Sample, columns: Sequence[str]) -> Grid:
    """Returns a dict from each of a survey's answer columns to its question and item, as far as their classes tell.

    Columns with unlike answers may be another question, or items on which all agreed.
    """
    groups = [(group, {text for c in group for text in sample.profile(c).seen}) for group in sample.alike(columns)]
    scales = [group for group, classes in groups if len(group) > max(1, len(columns) / 10) and len(classes) > 1]
    titles = [shared_words([sample.heading(column) for column in group]) or group[0] for group in scales]
    if len(scales) > 1 and (len(set(titles)) > 1 or len(scales[1]) > 2):
        titles = titles if len(set(titles)) == len(titles) else [group[0] for group in scales]
        asked = {column: title for title, group in zip(titles, scales, strict=True) for column in group}
        return {column: (asked[column], column) for column in columns if column in asked}
    (main, usual), chosen = groups[0], set(groups[0][0])
    is_clear = len(usual) > 1 and len(main) >= max(3, 0.6 * len(columns))
    for group, classes in groups[1:]:
        is_odd = item_strength([*map(sample.heading, group)]) < item_strength([*map(sample.heading, main)])
        is_apart = is_clear and (len(classes) > 1 or is_odd or classes <= {"yes", "true"})
        if sample.profile(group[0]).is_numeric == sample.profile(main[0]).is_numeric and not is_apart:
            chosen.update(group)
    # Beside face_1 to face_8, a column of another name is about the person, whatever its codes.
    series, number = Counter(stem(sample.heading(column)) for column in chosen).most_common(1)[0]
    if series and number >= max(4, 0.7 * len(chosen)) and not sample.export.wording:
        chosen = {column for column in chosen if stem(sample.heading(column)) is not None}
    return {column: ("", column) for column in columns if column in chosen}
