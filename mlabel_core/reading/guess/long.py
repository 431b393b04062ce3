"""Readings in which a row is one assessor's answers on one item. A column or the file's name says whose, or nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec.structs import replace as changed

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.evidence import CHANCE, Candidate, by_role, is_related, mean, measure
from mlabel_core.reading.guess.ids import find_key
from mlabel_core.reading.guess.sample import ROW, TABLE, Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_ROUND = re.compile(r"(?i:(?<![a-z])(?:round|runde|ronda|ronde|wave|phase|pass|iter|iteration)|Round)[ _-]?(\d+)")
_SHORT_ROUND = re.compile(r"(?<=[^\W_])[ _.-]+[rR](\d+)(?![^\W_])")
_BATCH = re.compile(r"(?<![a-z])(?:batch|part|set|week|day|session|chunk|block)[ _-]?\d+()", re.IGNORECASE)
_MOST_TRIED = 5
# A table with more columns of classes than this has them for its assessors or items, unless a name says otherwise.
_MOST_QUESTIONS = 150


def rounds_in(titles: Sequence[str]) -> list[tuple[str, str]]:
    """Returns each file's or sheet's name without its round or batch, and the round, if the names have several."""
    for pattern in (_ROUND, _SHORT_ROUND, _BATCH):
        found = [each for title in titles if (each := pattern.search(title))]
        rest = [re.sub(r"([ _.-])[ _.-]+", r"\1", pattern.sub("", title)).strip(" _.-/") for title in titles]
        is_clear = pattern is not _SHORT_ROUND or 1 < len(set(rest)) < len(rest)
        if is_clear and len(found) == len(titles) and len({each[0] for each in found}) > 1:
            return [(name or "assessor", each[1]) for name, each in zip(rest, found, strict=True)]
    return [(title, "") for title in titles]


def by_named_column(sample: Sample) -> Iterator[Candidate]:
    """Yields the readings in which a column that is stated, or has a usual name, names the assessor."""
    if stated := sample.having("assessor"):
        yield from _readings(sample, stated, 1.0)
    named = [*sample.named("assessor"), *sample.named("person")][:3]
    for column in [] if stated or sample.stated.is_complete else named:
        strength = {0: 1.0, 1: 1.0, 2: 0.6, None: 0.4}[names.rank(column, "assessor")]
        if strength == 1 or sample.profile(column).words < 4:
            is_patchy = len(sample.tables) > 1 and sample.fill(column) < 0.95
            yield from _readings(sample, [column], 0.5 if is_patchy else max(strength, people_in(sample, column)))


def by_other_column(sample: Sample) -> Iterator[Candidate]:
    """Yields the readings in which a column of any name, crossed with the item's id, names the assessor."""
    is_settled = sample.having("assessor") or sample.stated.is_complete or sample.export.tool
    if is_settled or len(sample.possible) > _MOST_QUESTIONS:
        return
    others = [c for c in sample.free[:30] if not names.says(c, "assessor", "person") and _may_name_people(sample, c)]
    others.sort(key=lambda c: (-people_in(sample, c), sample.profile(c).is_numeric, sample.distinct(c) > 30))
    for column in others[:_MOST_TRIED]:
        for candidate in _readings(sample, [column], people_in(sample, column)):
            if candidate.evidence["repeats"] < 0.2 and candidate.evidence["no_overlap"] < 0.7:
                yield replace(candidate, is_usual=False)


def by_file(sample: Sample) -> Iterator[Candidate]:
    """Yields the readings in which a file's or a sheet's name, or one word of it, names the assessor."""
    # A lone column of classes is one person's votes only if its name says so.
    is_labelled = sample.stated.layout != "auto" or sample.having("label") or sample.named("label")
    if len(sample.tables) == 1 and not is_labelled:
        return
    own, rounds = zip(*rounds_in(sample.titles), strict=True)
    words = [re.findall(r"[^\W_]+", title) for title in sample.titles]
    parts = [tuple(each[at] for each in words) for at in (0, -1, 1, -2) if min(map(len, words)) > max(1, abs(at))]
    namings = [own, tuple(sample.titles), *(each for each in parts if 1 < len(set(each)) < len(each))]
    for owners in dict.fromkeys(namings[:1] if sample.stated.is_complete else namings):
        who = sample.by_table(owners)
        strength = 0.0 if len(set(owners)) == 1 else 0.7 if owners != own else 1.0 if sample.is_by_person else 0.9
        for candidate in _readings(sample, [who], strength, owners):
            evidence, key = candidate.evidence, [*candidate.item, *candidate.having("question", "round")]
            if key:
                evidence["repeats"] += 1 - sample.distinct(*key, who, sample.by_table(rounds)) / max(
                    sample.distinct(*key, TABLE), 1
                )
            is_joined = evidence["no_overlap"] < 0.7 and (sample.is_by_person or candidate.agrees(CHANCE, unknown=True))
            is_clear = owners == own and (is_joined if len(owners) > 1 else evidence["repeats"] <= 0.1)
            candidate.is_usual &= is_clear or sample.stated.layout == "per-assessor"
            if candidate.is_usual or len(owners) > 1 or sample.stated.layout == "per-assessor":
                yield candidate


def by_nobody(sample: Sample) -> Iterator[Candidate]:
    """Yields the reading in which an item has a row for each vote, and nothing says who gave it."""
    if sample.having("assessor") or len(sample.possible) > _MOST_QUESTIONS:
        return
    for candidate in _readings(sample, [], 0.0):
        if sample.stated.layout == "long" or sample.repeats(candidate.item) > 0.1 or candidate.having("count"):
            yield candidate


def candidates(sample: Sample) -> Iterator[Candidate]:
    """Yields the reading in which a cell lists the classes that its item may have."""
    columns = names.find_all([*sample.having("label"), *sample.free], "candidates")
    if sample.stated.layout == "candidates":
        columns = [*sample.having("label"), *columns, *sample.named("label"), *sample.possible[-1:]]
    if columns and (not sample.having("label") or columns[0] in sample.having("label")):
        who = sample.having("assessor") or sample.people[:1]
        key = find_key(sample, who, columns[:1], per_row=not who)
        yield Candidate(
            sample, "candidates", key.columns, [Answer(columns[0])], by_role(assessor=who), {"totals": 1}, True
        )


def people_in(sample: Sample, column: str) -> float:
    """Returns how much a column's heading or values look like people's names, from 0 to 1."""
    values = list(dict.fromkeys(str(cell) for cell in sample.cells(column)[:500] if cell is not None))[:30]
    hint = 0.6 if names.mentions_people(column) else 0.3 if "subject" in names.key(column) else 0.0
    return max(0.7 * mean(map(names.person_strength, values)), hint)


def with_question(candidate: Candidate) -> Iterator[Candidate]:
    """Yields the reading and, if a column of its id holds a few words, the reading with those as questions."""
    yield candidate
    sample = candidate.sample
    parts = [c for c in candidate.item if c != ROW and sample.distinct(c) <= 30 and not sample.profile(c).is_numeric]
    if not parts or len(candidate.item) < 2 or len(candidate.questions) > 1 or candidate.having("question", "item"):
        return
    column = min(parts[::-1], key=lambda each: (not names.says(each, "question"), sample.distinct(each)))
    is_likely = sample.has_own_classes(candidate.columns[0], column) or (
        len(candidate.item) == 2 and sample.distinct(column) <= 6
    )
    item = [each for each in candidate.item if each != column]
    answers = [changed(each, question="") for each in candidate.answers]
    evidence, roles = dict(candidate.evidence), candidate.roles | {column: "question"}
    evidence["id_parts"] += -1 if is_likely and not names.says(column, "item") else 1
    yield Candidate(
        sample, candidate.layout, item, answers, roles, evidence, False, candidate.owners, [], candidate.alphas
    )


def _may_name_people(sample: Sample, column: str) -> bool:
    """Returns whether a column has a few short values that recur, as assessors' names do."""
    profile = sample.profile(column)
    is_other = profile.is_measured or profile.is_time or profile.words > 3 or names.rank(column, "label") == 0
    return not is_other and 1 < sample.distinct(column) <= sample.size / 2 and sample.fill(column) > 0.9


def _readings(sample: Sample, who: list[str], strength: float, owners: Sequence[str] = ()) -> Iterator[Candidate]:
    """Yields the readings with these columns for the assessor, whose name is this `strength` of evidence."""
    counts = sample.having("count") or ([] if who else sample.named("count")[:1])
    key = find_key(sample, who, counts)
    columns, about, unsure = _answers(sample, key.columns, who, counts)
    if not columns:
        return
    items, people = sample.distinct(*key.columns), sample.distinct(*who) if who else 0
    label = max(map(names.label_strength, columns))
    evidence = key.evidence | {
        "usual_table": strength == label == 1 and key.is_usual and not owners,
        "assessor_names": strength,
        "label_name": label,
        "more_items": items >= people,
        "full_design": min(1.0, sample.size / max(items * people, 1)) if people > 1 else 0.0,
    }
    texts = [c for c in sample.free_but(key.columns)[:30] if sample.profile(c).is_prose and sample.fill(c) > 0.95]
    texts = [column for column in texts if not (label or names.says(column, "remark"))]
    if any((sample.variation([column], key.columns) or 0) > 0.9 for column in texts):
        evidence["mixed_items"] = 1.0  # Each row has a text of its own, and so is more likely an item of its own.
    is_unnamed = len(columns) == 1 and (label == 1 or sample.having("question") or not sample.export.has_header)
    answers = [Answer(column, sample.stated.questions.get(column, "" if is_unnamed else column)) for column in columns]
    roles = by_role(about_assessor=about, count=counts, assessor=[] if owners else who)
    layout = "per-assessor" if owners else "long"
    candidate = measure(Candidate(sample, layout, key.columns, answers, roles, evidence, owners=owners))
    is_labelled = bool(label or sample.having("label"))
    is_people = strength >= 0.9 or (strength >= 0.6 and candidate.agrees(CHANCE, unknown=True))
    is_borne_out = evidence["no_overlap"] < 0.7 and (
        evidence["item_names"] > 0 or candidate.agrees(CHANCE, unknown=False)
    )
    candidate.is_usual = (is_people or people < 2 or sample.stated.layout == layout) and (
        is_labelled or (people > 1 and is_borne_out)
    )
    if not key.is_usual:
        said = "matched the rows in order" if key.columns in ((), (ROW,)) else f"took {listed(key.columns)} as the id"
        rival = {"columns": by_role(item=key.rival)} if key.rival else {}
        candidate.doubt("item-id", f"{said}, but the headings do not say for sure.", **rival)
    if len(columns) > 1 and not (candidate.main or sample.having("label")):
        unsure += [
            c for c in columns if candidate.alphas.get(c, 1) < CHANCE and not names.says(c, "label") and not unsure
        ]
    if unsure:
        other = by_role(label=[column for column in sample.free if (column in columns) != (column in unsure)])
        said = f"{listed(unsure)} may be answers, or facts about the items or the study."
        candidate.doubt("answer-or-fact", said, **({"columns": other} if other else {}))
    yield from with_question(candidate)


def _answers(
    sample: Sample, item: Sequence[str], who: list[str], counts: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """Returns the columns of answers, those of facts about the assessors, and those that may or may not be answers.

    An answer differs between an item's rows. A fact about the assessor is the same in all of a person's rows.
    """
    free = [column for column in sample.free_but(item, who, counts) if not names.is_feature(column)]
    varies = {c: sample.variation([c], item, gaps_count=sample.profile(c).is_mark) for c in free if sample.is_filled(c)}
    about = [column for column, share in varies.items() if who and _is_about_assessor(sample, column, who, bool(share))]
    if stated := sample.having("label"):
        return stated, about, []
    possible = [column for column in sample.possible if column in varies and column not in about]
    named = names.find_all(varies, "label")
    named = [c for c in named if c in possible or not (names.is_id(c) or sample.profile(c).words >= 8)]
    # A fact that is mistyped in a few rows differs there too, but far more seldom than answers do.
    most = max(8, sample.distinct(*item) / 2)
    usual_share = max((varies[column] or 0 for column in possible), default=0)
    differing = [
        c for c, share in varies.items() if share and c not in about and (share > usual_share / 50 or c in named)
    ]
    differing = [c for c in differing if (varies[c] or 0) > 0.15 or sample.distinct(c) <= most]
    answers = [column for column in differing if column in named or _may_answer(sample, column, item)]
    usual = [column for column in named if names.rank(column, "label") == 0]
    if usual:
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
    alike = [c for c in constant if any(sample.profile(c).is_like(sample.profile(each)) for each in answers[:20])]
    sparse = [c for c in constant if sample.fill(c) < 0.9 and not sample.profile(c).is_numeric]
    unsure = [column for column in constant if place[column] > first or (column in alike and len(answers) > 2)]
    agreed = [column for column in unsure if place[column] < last or column in sparse]
    return [column for column in varies if column in {*answers, *agreed}], about, unsure


def _is_about_assessor(sample: Sample, column: str, who: Sequence[str], varies: bool) -> bool:
    """Returns whether a column is the same in all of each assessor's rows, and not by chance."""
    if names.says(column, "label", "time", "bookkeeping") or sample.distinct(column) < 2:
        return False
    is_clear = varies and sample.size >= 3 * sample.distinct(*who) and sample.fill(column) > 0.5
    return (is_clear or names.is_personal(column)) and sample.variation([column], who) == 0


def _may_answer(sample: Sample, column: str, item: Sequence[str]) -> bool:
    """Returns whether a column that differs between an item's rows holds answers, and not remarks or bookkeeping."""
    profile = sample.profile(column)
    is_kept = names.rank(column, "bookkeeping") == 0 and names.key(column) not in ("status", "agreement")
    is_other = (
        names.is_id(column) or names.says(column, "time", "assessor", "person", "gold") or sample.is_unheaded(column)
    )
    if is_kept or is_other or sample.counts_rows(column):
        return False
    if names.says(column, "remark", "text"):
        return (
            profile.variety < 0.3 and profile.words < 4 and sample.fill(column) > 0.5 and sample.holds_classes(column)
        )
    if profile.is_numeric and not profile.is_class_like:
        return not names.says(column, "bookkeeping") and is_related(sample, [column], sample.groups(item))
    return sample.holds_classes(column) and (profile.variety < 0.8 or profile.size < 8 or not profile.has_gaps)
