"""Readings in which each answer column is one assessor's or, in a survey, one item's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.guess.evidence import CHANCE, RELATED, Candidate, agreement, find_key, measure
from mlabel_core.reading.guess.headings import Halves, crossings, recurring, shared_words, stem
from mlabel_core.reading.guess.long import as_question
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.reading.result import UNNAMED
from mlabel_core.support.wording import listed

_MOST_COMPARED = 24
# Questions of any kind share these classes, so columns that have them need not be one question's assessors.
_COMMON_CLASSES = re.compile(
    r"[-+\d.,]+|.|yes|no|true|false|ja|nein|oui|non|s[ií]|low|medium|high|.*(agree|present|absent).*"
)
_ABOUT_THE_PERSON = re.compile(
    r"(your |total )?(age|gender|sex|score|group|class|year|major|occupation|education|language)|"
    r".*\b(consent|i agree|how old are you|your (name|age|gender|e ?mail|year|major|native|first|student|role))\b.*"
)


def pairs(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the reading in which a row holds several pairs of a name and that person's answers."""
    people, labels = sample.having("assessor"), sample.having("label")
    if not people and not sample.stated.is_complete:
        named = [c for c in sample.free if names.mentions_people(c) or names.says(c, "assessor", "person")]
        words = [c for c in sample.free[:100] if sample.profile(c).is_class_like and not names.says(c, "label")]
        for group in sample.alike(words):
            # Two assessors of an item are different people, while two assessors' votes are often the same.
            codes = np.column_stack([sample.codes(column) for column in group[:2]])
            both = codes[(codes >= 0).all(axis=1)]
            is_apart = len(group) > 1 and len(both) > 2 and (both[:, 0] == both[:, 1]).mean() < 0.02
            is_named = bool(set(group) & set(named)) or (len(both) > 15 and not sample.profile(group[0]).is_numeric)
            people = people or (group if is_apart and is_named else [])
    if len(people) < 2:
        return
    others = [column for column in labels or possible if column not in people]
    groups = (
        [others]
        if labels and len(others) == len(people)
        else [g for g in sample.alike(others) if len(g) % len(people) == 0]
    )
    related = [group for group in groups if (agreement(sample, group) or 0) > CHANCE or names.says(group[0], "label")]
    groups = groups if labels else related or groups[-1:]
    if labels and sum(map(len, groups)) < len(labels):
        groups = [labels]
    answers = []
    for group in groups:
        each = len(group) // len(people)
        for place, column in enumerate(group[: each * len(people)]):
            title = shared_words([sample.heading(c) for c in group[place % each :: each]]) or group[place % each]
            question = sample.stated.questions.get(column, title if each * len(groups) > 1 else "")
            answers.append(Answer(column, question, assessor_column=people[place // each]))
    if answers:
        for candidate in _wide(sample, answers, possible, dict.fromkeys(people, "paired")):
            candidate.evidence["assessor_names"] = 1.0 if candidate.alpha is None or candidate.alpha > CHANCE else 0.4
            candidate.is_usual = bool(labels) or all(
                names.says(re.sub(r"\W*\d+\W*$", "", c), "label") for c in candidate.columns
            )
            yield candidate


def wide(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the readings in which headings, or halves of headings, name the assessors."""
    stated, asked = sample.having("label"), sample.stated.questions
    if sample.having("assessor") and sample.stated.layout != "wide":
        return
    voters = [
        c for c in sample.free if names.voter_question(c) is not None and _may_hold_votes(sample, c, is_named=True)
    ]
    columns = stated or [c for c in sample.free if c in {*possible, *voters} or _is_verdict(c)]
    tried: list[list[Answer]] = []
    if asked:
        rest = {c: re.sub(re.escape(asked.get(c, "")), "", c, flags=re.IGNORECASE).strip(" _.:-()[]") for c in columns}
        tried = [[Answer(c, asked.get(c, ""), rest[c] or c) for c in columns]]
    else:
        empty = [] if stated else [c for c in sample.free if not sample.profile(c).size or sample.profile(c).is_numeric]
        for halves in _cuts(sample, [c for c in sample.columns if c in {*columns, *empty}]):
            for grid in _both_ways(halves):
                if kept := grid if len(grid) == len(stated) else [] if stated else _answered(sample, grid, columns):
                    tried.append([Answer(column, question, who) for column, question, who in kept])
        families = [stated] if stated else _families(sample, [c for c in columns if not _is_verdict(c)], voters)
        tried += [[Answer(column, "", column) for column in family] for family in families]
    for answers in dict.fromkeys(map(tuple, tried)):
        if len(answers) > 1 or sample.stated.layout == "wide":
            yield from _wide(sample, answers, possible, {})


def _wide(
    sample: Sample, answers: Sequence[Answer], possible: Sequence[str], roles: dict[str, str]
) -> Iterator[Candidate]:
    is_stated = bool(sample.having("label"))
    settled = [] if is_stated else _settled(sample, answers)
    answers = [answer for answer in answers if answer.column not in settled]
    if not answers:
        return
    columns, people = [each.column for each in answers], list(dict.fromkeys(each.assessor for each in answers))
    key = find_key(sample, [], [*columns, *settled, *roles], per_row=True)
    is_series = len({stem(name) for name in people}) == 1 and stem(people[0]) is not None and not _names_items(people)
    is_series &= all(c in columns for c in sample.free[:200] if stem(c) == stem(people[0]))
    is_array = sample.export.origin.typed and not sample.export.sheet.has_header and columns == sample.columns
    strengths = [max(names.person_strength(name), 0.4 * is_series, 0.5 * is_array) for name in people]
    evidence = key.evidence | {
        "assessor_names": (fmean(strengths) + max(strengths)) / 2 if len(people) > 1 else 0.0,
        "label_name": max(names.label_strength(each.question) for each in answers),
        "more_items": float(sample.size >= len(people) or sample.export.origin.typed),
        "full_design": fmean(map(sample.fill, columns[:_MOST_COMPARED])),
    }
    roles = roles | dict.fromkeys(settled, "settled") | dict.fromkeys(key.columns, "item")
    roles |= dict.fromkeys(sample.having("question"), "question")
    if not (sample.export.sheet.has_header or sample.export.origin.typed):
        answers = [changed(answer, assessor=f"assessor {number}") for number, answer in enumerate(answers, 1)]
    candidate = measure(sample, Candidate("wide", roles, answers, evidence), possible)
    questions = list(dict.fromkeys(each.question for each in answers))
    labels = [name for name in questions if names.rank(name, "label") == 0]
    candidate.main = labels[0] if len(labels) == 1 < len(questions) else ""
    is_borne_out = candidate.alpha is None or candidate.alpha > CHANCE
    classes = {text for column in columns[:_MOST_COMPARED] for text in sample.profile(column).seen}
    is_particular = (
        len(questions) == 1 and not any(map(_COMMON_CLASSES.fullmatch, classes)) and not _names_items(people)
    )
    candidate.is_usual = (
        min(strengths) >= 0.8
        or (len(questions) == 1 and (is_stated or sample.stated.layout == "wide"))
        or (is_borne_out and (min(strengths) >= 0.5 or (is_stated and bool(sample.stated.questions))))
        or (is_particular and max(strengths) < 0.8 and (candidate.alpha or 0) > RELATED)
    )
    if not key.is_usual:
        said = f"{sample.name}: took {listed(key.columns)} as the item's id."
        candidate.doubts.append(Doubt("item-id", said))
    if unnamed := [column for column in settled if not _is_verdict(column)]:
        said = f"{sample.name}: set aside {listed(unnamed)}, which may have been worked out from the votes."
        candidate.doubts.append(
            Doubt("settled-answer", said, {"columns": dict.fromkeys([*columns, *unnamed], "label")})
        )
    yield candidate
    parts = [c for c in key.columns[1:] if sample.distinct(c) <= 30 and not sample.profile(c).is_numeric]
    if parts and len(questions) == 1 and not (sample.having("question") or sample.having("item")):
        yield as_question(sample, candidate, parts[-1], possible)


def _is_verdict(column: str) -> bool:
    """Returns whether a heading says that its column was made from the votes."""
    is_made = names.verdict_word(column) or (names.says(column, "derived") and names.key(column) not in ("target", "y"))
    return bool(is_made) and names.voter_question(column) is None


def _may_hold_votes(sample: Sample, column: str, *, is_named: bool = False) -> bool:
    profile = sample.profile(column)
    if re.search(r"\b(comments?|notes?|reasons?|rationale|explanation|time|id|name|confidence)\b", names.words(column)):
        return False
    return sample.holds_classes(column) or (is_named and (profile.is_numeric or not profile.size))


def _families(sample: Sample, columns: Sequence[str], voters: Sequence[str]) -> Iterator[list[str]]:
    """Yields sets of columns that may be one question's assessors, by their classes, headings and agreement."""
    plain = [column for column in voters if not names.voter_question(column)]
    measured = [
        c for c in sample.free[:60] if c not in columns and sample.profile(c).is_numeric and names.person_strength(c)
    ]
    models = [c for c in sample.free if names.is_model(c) and _may_hold_votes(sample, c, is_named=True)]
    for group in [*sample.alike([c for c in columns if sample.profile(c).size])[:4], measured]:
        people = {c for c in [*group, *plain, *models] if names.person_strength(c) >= 0.4}
        stems = Counter(re.sub(r"\d+", "", names.key(sample.heading(column))) for column in group)
        subsets = [people, set(group)]
        subsets += [
            {c for c in group if re.sub(r"\d+", "", names.key(sample.heading(c))) == stems.most_common(1)[0][0]}
        ]
        if 2 < len(group) <= _MOST_COMPARED and sample.stated.layout == "auto":
            subsets += _related(sample, group)
        for subset in subsets:
            yield [column for column in sample.columns if column in subset]


def _related(sample: Sample, columns: Sequence[str]) -> list[set[str]]:
    """Returns the columns that agree with the pair that agrees most, and that pair alone if it stands out."""
    alphas = {(a, b): agreement(sample, [a, b]) or 0.0 for n, a in enumerate(columns) for b in columns[n + 1 : n + 7]}
    best = max(alphas, key=alphas.__getitem__)
    related = {c for pair, alpha in alphas.items() if alpha > RELATED * 0.6 and set(pair) & set(best) for c in pair}
    stands_out = alphas[best] > sorted(alphas.values())[-2] + RELATED
    return [related, set(best)] if stands_out else [related]


def _settled(sample: Sample, answers: Sequence[Answer]) -> list[str]:
    """Returns the answer columns that were made from the votes: by their name, or as they add nothing to the others."""
    made = {a.assessor for a in answers if _is_verdict(a.assessor) or names.says(a.assessor, "gold")}
    if sum(names.person_strength(answer.assessor) >= 0.5 for answer in answers) > 1:
        made |= {answer.assessor for answer in answers if names.says(answer.assessor, "label")}
    by_question = defaultdict(list)
    for answer in (answer for answer in answers if answer.assessor not in made):
        by_question[answer.question].append(answer)
    alone: Counter[str] = Counter()
    for own in (own for own in list(by_question.values())[:_MOST_COMPARED] if 2 < len(own) <= _MOST_COMPARED):
        votes = np.column_stack([sample.codes(answer.column) for answer in own])
        is_alone = ((votes[:, :, None] == votes[:, None, :]).sum(axis=2) == 1) & (votes >= 0)
        times = is_alone[(votes >= 0).sum(axis=1) > 2].sum(axis=0).tolist()
        alone.update(dict(zip((answer.assessor for answer in own), times, strict=True)))
        if sample.follows_from(own[-1].column, [answer.column for answer in own[:-1]]) and len(set(votes[:, -1])) == 2:
            made.add(own[-1].assessor)
    # A settled answer sides with somebody on every item, while each assessor stands alone now and then.
    never = [name for name, times in alone.items() if times <= 0.02 * alone.total()]
    if (
        len(never) == 1
        and alone.total() >= 3 * len(alone) - 4
        and never[0] in (answers[0].assessor, answers[-1].assessor)
    ):
        made.add(never[0])
    profiles = [sample.profile(answer.column) for answer in answers[:_MOST_COMPARED]]
    beside = [c for c in sample.free if _is_verdict(c) and any(map(sample.profile(c).is_like, profiles))]
    found = [
        a.column
        for a in answers
        if a.assessor in made and (_is_verdict(a.assessor) or names.person_strength(a.assessor) < 0.5)
    ]
    return list(dict.fromkeys([*found, *beside]))


def _cuts(sample: Sample, columns: Sequence[str]) -> list[Halves]:
    """Returns the ways to cut the headings in two so that both halves recur."""
    levels = {column: sample.export.levels[column] for column in columns if column in sample.export.levels}
    if cut := recurring(levels):
        return [cut]
    found = crossings({column: sample.heading(column) for column in columns if not names.is_feature(column)})
    inner = recurring({column: pair for column in columns if (pair := names.cut_at_voter(column))})
    return [inner] if len(inner) > max(map(len, found), default=0) else found[:2]


def _both_ways(halves: Halves) -> Iterator[list[tuple[str, str, str]]]:
    """Yields each column with its question and its assessor or item, taking either half for the question."""
    for what, who in ((0, 1), (1, 0)):
        first = "0" if any(pair[who] == "1" for pair in halves.values()) else "1"
        yield [(column, pair[what] or UNNAMED, pair[who] or first) for column, pair in halves.items()]


def _answered(sample: Sample, grid: list[tuple[str, str, str]], possible: Sequence[str]) -> list[tuple[str, str, str]]:
    """Returns the grid without the questions that hold remarks or measurements, if several questions are left."""
    columns = defaultdict(list)
    for column, question, _ in grid:
        columns[question].append(column)
    kept = {
        question
        for question, own in columns.items()
        if not (
            names.says(question, "remark", "time") or names.rank(question, "bookkeeping") == 0 or _is_verdict(question)
        )
        if set(own) & set(possible) or (agreement(sample, own[:_MOST_COMPARED]) or 0) > RELATED
    }
    return [(column, question if len(kept) > 1 else "", who) for column, question, who in grid if question in kept]


def _names_items(headings: Sequence[str]) -> float:
    """Returns how much these headings look like items, from 0 to 1."""
    usual = (
        names.is_numbered_item(h) or len(h.split()) > 4 or bool(re.search(r"\.(jpe?g|png|wav|mp[34])$", h))
        for h in headings
    )
    if 2 * sum(usual) > len(headings):
        return 1.0
    stems = {stem(heading) for heading in headings}
    is_long_series = len(headings) > 6 and len(stems) == 1 and len(next(iter(stems)) or "") > 2
    return 0.5 if is_long_series and not names.person_strength(headings[0]) else 0.0


def survey(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the readings in which a row is an assessor, and a heading or half of one names an item."""
    is_stated, given = sample.stated.layout == "survey", sample.having("label")
    if not is_stated and (
        sample.having("item") or sample.having("question") or any(names.rank(c, "label") == 0 for c in sample.free)
    ):
        return
    who = sample.having("assessor")
    if not (who or sample.stated.is_complete):
        who = [*sample.named("assessor"), *sample.named("person")][:1]
        first = [
            c for c in sample.free[:1] if not sample.export.tool and not sample.repeats([c]) and sample.fill(c) == 1
        ]
        who = who or [
            c for c in first if c not in possible[:1] or not sample.profile(c).is_like(sample.profile(possible[-1]))
        ]
    columns = given or [c for c in sample.free if c not in who and _may_be_item(sample, c, possible)]
    if not columns or (not is_stated and (len(columns) < 2 or (who and sample.repeats(who) > 0.3))):
        return
    asked = sample.stated.questions
    tried = [[Answer(column, question, item=column) for column, question in asked.items()]] if asked else []
    for halves in [] if asked else _cuts(sample, columns)[:1]:
        grids = [grid for grid in _both_ways(halves) if len(grid) >= (len(given) or 0.6 * len(columns))]
        tried += [
            [Answer(c, question, item=item) for c, question, item in grid]
            for grid in grids
            if _is_by_question(sample, grid)
        ]
    for answers in tried or [[Answer(c, "", item=c) for c in given] or _by_classes(sample, columns)]:
        items = [sample.heading(each.item) for each in answers]
        others = [c for c in sample.free if c not in {*who, *(each.column for each in answers)}]
        about = [
            c
            for c in others
            if sample.profile(c).size and (c in columns or _ABOUT_THE_PERSON.fullmatch(names.words(c)))
        ]
        roles = (
            dict.fromkeys(others, "ignore") | dict.fromkeys(about, "about-assessor") | dict.fromkeys(who, "assessor")
        )
        values = [str(cell) for cell in sample.cells(who[0])[:30]] if who else [""]
        is_named = bool(who) and names.says(who[0], "assessor")
        evidence = {
            "assessor_names": max(
                is_named,
                0.7 * fmean(map(names.person_strength, values)),
                0.3 * bool(sample.having("time") or (about and _ABOUT_THE_PERSON.fullmatch(names.words(about[0])))),
            ),
            "item_headings": _names_items(items)
            * (
                0.3
                if any(
                    sample.profile(c).words >= 4 and sample.fill(c) > 0.9
                    for c in others[:5]
                    if not names.says(c, "remark")
                )
                else 1
            )
            * (0.3 if who and names.rank(who[0], "item") in (0, 1, 2) and "subject" not in names.key(who[0]) else 1),
            "survey": 1.0,
            "more_items": float(len(set(items)) >= sample.size),
            "full_design": fmean(sample.fill(each.column) for each in answers[:_MOST_COMPARED]),
            "misplaced_people": fmean(map(names.person_strength, items[:_MOST_COMPARED])),
        }
        candidate = measure(sample, Candidate("survey", roles, answers, dict(evidence)), possible)
        candidate.evidence["misplaced_people"] = evidence["misplaced_people"]
        if not evidence["item_headings"]:  # Columns of any kind differ from each other, given rows enough.
            candidate.evidence["agreement"] *= min(1.0, 5 * len(items) / sample.size)
        candidate.is_usual = is_stated or (is_named and evidence["item_headings"] == 1)
        if not (given or sample.export.tool) and (
            unsure := [c for c in about if not _ABOUT_THE_PERSON.fullmatch(names.words(c))]
        ):
            said = f"{sample.name}: {listed(unsure)} may be items, or facts about the assessors."
            candidate.doubts.append(
                Doubt(
                    "answer-or-fact",
                    said,
                    {"layout": "survey", "columns": dict.fromkeys([*candidate.columns, *unsure], "label")},
                )
            )
        yield candidate


def _may_be_item(sample: Sample, column: str, possible: Sequence[str]) -> bool:
    profile = sample.profile(column)
    if _ABOUT_THE_PERSON.fullmatch(names.words(column)) or names.says(
        column, "time", "person", "private", "total", "bookkeeping"
    ):
        return False
    is_remark = names.says(column, "remark") and (profile.variety > 0.5 or profile.has_gaps)
    is_item = names.is_numbered_item(column) and profile.is_numeric
    return not is_remark and (
        column in possible or is_item or (sample.holds_classes(column) and not names.is_id(column))
    )


def _is_by_question(sample: Sample, grid: list[tuple[str, str, str]]) -> bool:
    """Returns whether one half of the headings names questions: each has its own classes, or the rest is numbered."""
    classes: dict[str, Profile] = defaultdict(lambda: Profile(Counter()))
    for column, question, _ in grid:
        classes[question] = Profile(classes[question].seen + sample.profile(column).seen)
    first, *others = classes.values()
    if len(first.seen) > 1 and any(
        len(other.seen) > 1 and first.seen.keys().isdisjoint(other.seen) for other in others
    ):
        return True
    items = list(dict.fromkeys(item for _, _, item in grid))
    is_numbered = all(stem(item) is not None for item in items) or _names_items(items) == 1
    is_coded = all(stem(question) is not None for question in classes) or (
        all(len(q.split()) > 2 for q in classes) and not all(map(names.is_numbered_item, items))
    )
    return is_numbered and not is_coded


def _by_classes(sample: Sample, possible: Sequence[str]) -> list[Answer]:
    """Returns a survey's items. Columns with unlike answers may be another question, or items on which all agreed."""
    groups = sample.alike(possible)
    classes = [{text for column in group for text in sample.profile(column).seen} for group in groups]
    scales = [group for group, held in zip(groups, classes, strict=True) if len(group) > 1 and len(held) > 1]
    titles = [shared_words([sample.heading(column) for column in group]) or group[0] for group in scales]
    if len(scales) > 1 and (len(set(titles)) > 1 or len(scales[1]) > 2):
        titles = titles if len(set(titles)) == len(titles) else [group[0] for group in scales]
        asked = {column: title for title, group in zip(titles, scales, strict=True) for column in group}
        return [Answer(column, asked[column], item=column) for column in possible if column in asked]
    is_numeric = sample.profile(groups[0][0]).is_numeric
    is_clear = len(classes[0]) > 1 and len(groups[0]) >= max(3, 0.6 * len(possible))
    chosen = set(groups[0])
    for group, held in zip(groups, classes, strict=True):
        if sample.profile(group[0]).is_numeric == is_numeric and not (
            is_clear and (len(held) > 1 or held <= {"yes", "true"})
        ):
            chosen.update(group)
    # Beside face_1 to face_8, a column of another name is about the person, whatever its codes.
    usual, number = Counter(stem(sample.heading(column)) for column in chosen).most_common(1)[0]
    if usual and number >= max(4, 0.7 * len(chosen)) and not sample.export.wording:
        chosen = {column for column in chosen if stem(sample.heading(column)) is not None}
    return [Answer(column, item=column) for column in possible if column in chosen]
