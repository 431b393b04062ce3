"""Readings in which a row is one assessor's answers on one item. A column or the file's name says whose, or nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.hypothesis import Hypothesis, by_role, mean, with_id
from mlabel_core.reading.guess.sample import CHANCE, ROW, TABLE, Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_ROUND = re.compile(r"(?i:(?<![a-z])(?:round|runde|ronda|ronde|wave|phase|pass|iter|iteration)|Round)[ _-]?(\d+)")
_SHORT_ROUND = re.compile(r"(?<=[^\W_])[ _.-]+[rR](\d+)(?![^\W_])")
_BATCH = re.compile(r"(?<![a-z])(?:batch|part|set|week|day|session|chunk|block)[ _-]?\d+()", re.IGNORECASE)
_MOST_TRIED = 5
# A table with more columns of classes than this has them for its assessors or items, unless a name says otherwise.
_MOST_QUESTIONS = 150


def rounds_in(titles: Sequence[str]) -> list[tuple[str, str]]:
    """Returns a pair for each file's or sheet's name: the name without its round or batch, and the round.

    The round is an empty text unless the names have several rounds.
    """
    for pattern in (_ROUND, _SHORT_ROUND, _BATCH):
        found = [each for title in titles if (each := pattern.search(title))]
        rest = [re.sub(r"([ _.-])[ _.-]+", r"\1", pattern.sub("", title)).strip(" _.-/") for title in titles]
        is_clear = pattern is not _SHORT_ROUND or 1 < len(set(rest)) < len(rest)
        if is_clear and len(found) == len(titles) and len({each[0] for each in found}) > 1:
            return [(name or "assessor", each[1]) for name, each in zip(rest, found, strict=True)]
    return [(title, "") for title in titles]


def by_named_column(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a column that is stated, or has a usual name, names the assessor."""
    if stated := sample.having("assessor"):
        yield from _readings(sample, stated, 1.0)
    for column in [] if stated or sample.stated.is_complete else sample.named("assessor", "person")[:3]:
        strength = {0: 1.0, 1: 1.0, 2: 0.6, None: 0.4}[names.rank(column, "assessor")]
        if strength == 1 or sample.profile(column).words < 4:
            is_patchy = len(sample.tables) > 1 and sample.fill(column) < 0.95
            yield from _readings(sample, [column], 0.5 if is_patchy else max(strength, people_in(sample, column)))


def by_other_column(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a column of any name, crossed with the item's id, names the assessor."""
    is_settled = sample.having("assessor") or sample.stated.is_complete or sample.export.tool
    if is_settled or len(sample.class_columns) > _MOST_QUESTIONS:
        return
    others = [column for column in sample.free[:30] if _may_name_people(sample, column)]
    others.sort(key=lambda c: (-people_in(sample, c), sample.profile(c).is_numeric, sample.distinct(c) > 30))
    for column in others[:_MOST_TRIED]:
        for reading in _readings(sample, [column], people_in(sample, column)):
            if reading.evidence["repeats"] < 0.2 and reading.evidence["no_overlap"] < 0.7:
                yield replace(reading, is_usual=False)


def by_file(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a file's or a sheet's name, or one word of it, names the assessor."""
    is_stated = sample.stated.layout == "per-assessor"
    # A lone column of classes is one person's votes only if its name says so.
    if len(sample.tables) == 1 and not (is_stated or sample.having("label") or sample.named("label")):
        return
    own, rounds = zip(*rounds_in(sample.titles), strict=True)
    words = [re.findall(r"[^\W_]+", title) for title in sample.titles]
    parts = [tuple(each[at] for each in words) for at in (0, -1, 1, -2) if min(map(len, words)) > max(1, abs(at))]
    namings = [own, tuple(sample.titles), *(each for each in parts if 1 < len(set(each)) < len(each))]
    for owners in dict.fromkeys(namings[:1] if sample.stated.is_complete else namings):
        who = sample.by_table(owners)
        when = sample.by_table(rounds)
        strength = 0.0 if len(set(owners)) == 1 else 0.7 if owners != own else 1.0 if sample.is_by_person else 0.9
        for reading in _readings(sample, [who], strength, owners):
            evidence, key = reading.evidence, [*reading.item, *reading.having("question", "round")]
            evidence["repeats"] += 1 - sample.distinct(*key, who, when) / sample.distinct(*key, TABLE) if key else 0
            is_joined = evidence["no_overlap"] < 0.7 and (sample.is_by_person or reading.agrees(unknown=True))
            is_clear = owners == own and (is_joined if len(owners) > 1 else evidence["repeats"] <= 0.1)
            reading.is_usual &= is_clear or is_stated
            if reading.is_usual or len(owners) > 1 or is_stated:
                yield reading


def by_nobody(sample: Sample) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which an item has a row for each vote, and nothing says who gave it."""
    is_possible = not sample.having("assessor") and len(sample.class_columns) <= _MOST_QUESTIONS
    for reading in _readings(sample, [], 0.0) if is_possible else ():
        if sample.stated.layout == "long" or sample.repeats(reading.item or [TABLE]) > 0.1 or reading.having("count"):
            yield reading


def candidates(sample: Sample) -> Iterator[Hypothesis]:
    """Yields a `Hypothesis` in which a cell lists the classes that its item may have, if a column could be such."""
    columns = names.find_all(sample.having("label") or sample.free, "candidates")
    if sample.stated.layout == "candidates":
        columns = [*sample.having("label"), *columns, *sample.named("label"), *sample.class_columns[-1:]]
    if columns:
        who = sample.having("assessor") or sample.assessor_columns[:1]
        item = with_id(sample, who, columns[:1], per_row=not who).item
        yield Hypothesis(sample, item, {"totals": 1}, "candidates", [Answer(columns[0])], by_role(assessor=who), True)


def people_in(sample: Sample, column: str) -> float:
    """Returns a number from 0 to 1 for how much a column's heading or values look like people's names."""
    values = list(dict.fromkeys(str(cell) for cell in sample.cells[column][:500] if cell is not None))[:30]
    hint = 0.6 if names.mentions_people(column) else 0.3 if "subject" in names.key(column) else 0.0
    return max(0.7 * mean(map(names.person_strength, values)), hint)


def with_question(reading: Hypothesis) -> Iterator[Hypothesis]:
    """Yields the given `Hypothesis`, and perhaps a second one in which a column of its id names the question.

    That column has a few words as its values, or a usual heading for a question.
    """
    yield reading
    sample = reading.sample
    parts = [c for c in reading.item if c != ROW and sample.distinct(c) <= 30 and not sample.profile(c).is_numeric]
    parts = parts or names.find_all(reading.item, "question")
    if not parts or len(reading.item) < 2 or len(reading.questions) > 1 or reading.having("question", "item"):
        return
    column = min(parts[::-1], key=lambda each: (not names.says(each, "question"), sample.distinct(each)))
    is_few = len(reading.item) == 2 and sample.distinct(column) <= 6
    is_likely = (is_few or sample.has_own_classes(reading.columns[0], column)) and not names.says(column, "item")
    evidence = reading.evidence | {"id_parts": reading.evidence["id_parts"] + (-1 if is_likely else 1)}
    item = [each for each in reading.item if each != column]
    roles = reading.roles | {column: "question"}
    answers = [Answer(each.column, "", each.assessor, each.assessor_column) for each in reading.answers]
    yield replace(reading, item=item, evidence=evidence, answers=answers, roles=roles, is_usual=False, doubts=[])


def _may_name_people(sample: Sample, column: str) -> bool:
    """Returns whether a column of no usual name has a few short values that recur, as assessors' names do."""
    profile = sample.profile(column)
    is_named = names.says(column, "assessor", "person")
    is_other = profile.is_measured or profile.is_time or profile.words > 3 or names.rank(column, "label") == 0
    return not (is_named or is_other) and 1 < sample.distinct(column) <= sample.size / 2 and sample.fill(column) > 0.9


def _readings(sample: Sample, who: list[str], strength: float, owners: Sequence[str] = ()) -> Iterator[Hypothesis]:
    """Yields each `Hypothesis` in which a row holds one assessor's answers, and the columns `who` name the assessor.

    `strength` says, from 0 to 1, how surely those columns name people.
    """
    counts = sample.having("count") or ([] if who else sample.named("count")[:1])
    reading = replace(with_id(sample, who, counts), owners=owners)
    layout = "per-assessor" if owners else "long"
    columns, about, unsure = _answer_columns(sample, reading.item, who, counts)
    if not columns:
        return
    items, people = sample.distinct(*reading.item), sample.distinct(*who) if who else 0
    label = max(map(names.label_strength, columns))
    evidence = reading.evidence
    evidence["usual_table"] = strength == label == 1 and not (reading.doubts or owners)
    evidence["full_design"] = min(1.0, sample.size / max(items * people, 1)) if people > 1 else 0.0
    texts = [c for c in sample.free_but(reading.item)[:30] if sample.profile(c).is_prose and sample.fill(c) > 0.95]
    if not label and any(sample.variation(c, reading.item) > 0.9 for c in texts if not names.says(c, "remark")):
        evidence["mixed_items"] = 1.0  # Each row has a text of its own, and so is more likely an item of its own.
    is_unnamed = len(columns) == 1 and (label == 1 or sample.having("question") or not sample.export.has_header)
    answers = [Answer(column, sample.stated.questions.get(column, "" if is_unnamed else column)) for column in columns]
    roles = by_role(about_assessor=about, count=counts, assessor=[] if owners else who)
    reading.set_answers(layout, answers, roles, assessor_names=strength, label_name=label, more_items=items >= people)
    is_people = strength >= 0.9 or (strength >= 0.6 and reading.agrees(unknown=True))
    is_borne_out = evidence["no_overlap"] < 0.7 and (evidence["item_names"] > 0 or reading.agrees(unknown=False))
    are_answers = bool(label or sample.having("label") or (people > 1 and is_borne_out))
    reading.is_usual = are_answers and (is_people or people < 2 or sample.stated.layout == layout)
    if len(columns) > 1 and not (unsure or reading.main or sample.having("label")):
        unsure = [c for c in columns if reading.alphas.get(c, 1) < CHANCE and not names.says(c, "label")]
    if unsure:
        other = by_role(label=[column for column in sample.free if (column in columns) != (column in unsure)])
        said = f"{listed(unsure)} may be answers, or facts about the items or the study."
        reading.doubt("answer-or-fact", said, columns=other)
    yield from with_question(reading)


def _answer_columns(sample: Sample, item: Sequence[str], who: list[str], counts: list[str]) -> tuple[list[str], ...]:
    """Returns three lists of columns: the answers, the facts about the assessors, and those that may be answers.

    An answer differs between an item's rows. A fact about the assessor is the same in all of a person's rows.
    """
    free = [column for column in sample.free_but(item, who, counts) if not names.is_feature(column)]
    varies = {c: sample.variation(c, item, gaps_count=sample.profile(c).is_mark) for c in free if sample.is_filled(c)}
    about = [column for column, share in varies.items() if who and _is_about_assessor(sample, column, who, share > 0)]
    if stated := sample.having("label"):
        return stated, about, []
    possible = [column for column in sample.class_columns if column in varies and column not in about]
    named = names.find_all(varies, "label")
    named = [c for c in named if c in possible or not (names.is_id(c) or sample.profile(c).words >= 8)]
    # A fact that is mistyped in a few rows differs there too, but far more seldom than answers do.
    least = max((varies[column] for column in possible), default=0) / 50
    most = max(8, sample.distinct(*item) / 2)
    differing = [c for c, share in varies.items() if c not in about and share > (0 if c in named else least)]
    differing = [column for column in differing if varies[column] > 0.15 or sample.distinct(column) <= most]
    answers = [column for column in differing if column in named or _may_answer(sample, column, item)]
    if usual := [column for column in named if names.rank(column, "label") == 0]:
        return [c for c in varies if c in answers or (c in usual and not set(answers) & set(named))], about, []
    if not answers:
        label, alike = named[:1] or names.find_all(free, "label")[:1], next(iter(sample.alike(possible)), [])
        chosen = label or (alike if len(alike) > 2 else possible[-1:])
        return chosen, about, [] if label else [column for column in possible if column not in chosen]
    # Everyone may have agreed on a question, which then looks like a fact. Only its place and classes can tell.
    place = {column: position for position, column in enumerate(sample.columns)}
    first, last = place[answers[0]], place[answers[-1]]
    start = max((place[c] for c in (*item, *who) if c in place and place[c] < first), default=-1)
    constant = [c for c in possible if c not in answers and place[c] > start and not sample.export.tool]
    unsure = [c for c in constant if place[c] > first or (len(answers) > 2 and sample.is_like_any(c, answers[:20]))]
    agreed = [c for c in unsure if place[c] < last or (sample.fill(c) < 0.9 and not sample.profile(c).is_numeric)]
    return [column for column in varies if column in {*answers, *agreed}], about, unsure


def _is_about_assessor(sample: Sample, column: str, who: Sequence[str], varies: bool) -> bool:
    """Returns whether a column is the same in all of each assessor's rows, and not by chance."""
    if names.says(column, "label", "time", "bookkeeping") or sample.distinct(column) < 2:
        return False
    is_clear = varies and sample.size >= 3 * sample.distinct(*who) and sample.fill(column) > 0.5
    return (is_clear or names.is_personal(column)) and sample.variation(column, who, unknown=1.0) == 0


def _may_answer(sample: Sample, column: str, item: Sequence[str]) -> bool:
    """Returns whether a column that differs between an item's rows holds answers, and not remarks or bookkeeping."""
    profile = sample.profile(column)
    is_kept = names.rank(column, "bookkeeping") == 0 and names.key(column) not in ("status", "agreement")
    is_other = names.is_id(column) or names.says(column, "time", "assessor", "person", "gold")
    if is_kept or is_other or sample.is_unheaded(column) or sample.counts_rows(column):
        return False
    if names.says(column, "remark", "text"):
        is_coded = profile.variety < 0.3 and profile.words < 4
        return is_coded and sample.fill(column) > 0.5 and sample.holds_classes(column)
    if profile.is_numeric and not profile.is_class_like:
        return not names.says(column, "bookkeeping") and sample.is_related([column], sample.groups(item))
    return sample.holds_classes(column) and (profile.variety < 0.8 or profile.size < 8 or not profile.has_gaps)
