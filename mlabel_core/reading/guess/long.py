"""Readings in which a row is one assessor's answers on one item. A column or the file's name says whose, or nothing."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from mlabel_core.data.dataset import Doubt
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.evidence import CHANCE, RELATED, Candidate, agreement, find_key, measure
from mlabel_core.reading.guess.sample import TABLE, Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_ROUND = re.compile(r"(?i:(?<![a-z])(?:round|runde|ronda|ronde|wave|phase|pass|iter|iteration)|Round)[ _-]?(\d+)")
_SHORT_ROUND = re.compile(r"(?<=[^\W_])[ _.-]+[rR](\d+)(?![^\W_])")
_BATCH = re.compile(r"(?<![a-z])(?:batch|part|set|week|day|session|chunk|block)[ _-]?\d+", re.IGNORECASE)
_MOST_TRIED = 5


def rounds_in(titles: Sequence[str]) -> list[tuple[str, str]]:
    """Returns each file's or sheet's name without its round or batch, and the round, if the names have several."""
    for pattern in (_ROUND, _SHORT_ROUND, _BATCH):
        found = [pattern.search(title) for title in titles]
        rest = [
            re.sub(r"([ _.-])[ _.-]+", r"\1", pattern.sub("", title)).strip(" _.-/") or "assessor" for title in titles
        ]
        is_clear = pattern is not _SHORT_ROUND or 1 < len(set(rest)) < len(rest)
        if is_clear and all(found) and len({each[0] for each in found if each}) > 1:
            return list(zip(rest, (each[1] if each and each.groups() else "" for each in found), strict=True))
    return [(title, "") for title in titles]


def by_column(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the readings in which a column names the assessor, those under a usual name first."""
    if stated := sample.having("assessor"):
        yield from _readings(sample, possible, "long", stated, 1.0)
    if stated or sample.stated.is_complete:
        return
    named = [*sample.named("assessor"), *sample.named("person")][:3]
    for column in named:
        strength = {0: 1.0, 1: 1.0, 2: 0.6, None: 0.4}[names.rank(column, "assessor")]
        if sample.profile(column).words < 4:
            yield from _readings(sample, possible, "long", [column], max(strength, _people_in(sample, column)))
    others = [c for c in sample.free[:30] if c not in named and not sample.export.tool and _may_name_people(sample, c)]
    for column in sorted(
        others, key=lambda c: (-_people_in(sample, c), sample.profile(c).is_numeric, sample.distinct(c) > 30)
    )[:_MOST_TRIED]:
        yield from _readings(sample, possible, "long", [column], _people_in(sample, column), is_named=False)


def by_file(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the readings in which a file's or a sheet's name, or a part of it, names the assessor."""
    titles = [table.export.origin.owner for table in sample.tables]
    parts = [[part for part in re.split(r"[ _./-]+", title) if part] or [title] for title in titles]
    halves = [
        [each[end] for each in parts] for end in (0, -1, 1, -2) if all(len(each) > max(1, abs(end)) for each in parts)
    ]
    namings = [
        [title for title, _ in rounds_in(titles)],
        titles,
        *(each for each in halves if 1 < len(set(each)) < len(titles)),
    ]
    is_stated = sample.stated.layout == "per-assessor"
    for place, owners in enumerate(dict.fromkeys(map(tuple, namings[:1] if sample.stated.is_complete else namings))):
        strength = 0.0 if len(set(owners)) == 1 else 0.7 if place else 0.9
        for candidate in _readings(sample, possible, "per-assessor", [sample.by_table(owners)], strength):
            rounds = [sample.by_table([name for _, name in rounds_in(titles)])]
            key = candidate.having("item", "question", "round")
            if key and len(set(owners)) < len(owners):
                merged = sample.distinct(*key, sample.by_table(owners), *rounds) / max(sample.distinct(*key, TABLE), 1)
                candidate.evidence["repeats"] += 1 - merged
            if not candidate.having("item") and len(owners) > 1:  # The rows are matched in order.
                candidate.evidence["no_overlap"] = 0.3
                measure(sample, candidate, possible)
            is_joined = candidate.evidence["no_overlap"] < 0.7 and (candidate.alpha is None or candidate.alpha > CHANCE)
            candidate.is_usual &= is_stated or (
                not place
                and (is_joined or len(owners) == 1)
                and not (len(owners) == 1 and candidate.evidence["repeats"] > 0.1)
            )
            candidate.owners = owners
            yield candidate


def by_nobody(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the reading in which an item has a row for each vote, and nothing says who gave it."""
    if not sample.having("assessor"):
        for candidate in _readings(sample, possible, "long", [], 0.0):
            if (
                sample.stated.layout == "long"
                or sample.repeats(candidate.having("item")) > 0.1
                or candidate.having("count")
            ):
                yield candidate


def candidates(sample: Sample, possible: Sequence[str]) -> Iterator[Candidate]:
    """Yields the reading in which a cell lists the classes that its item may have."""
    is_stated = sample.stated.layout == "candidates"
    columns = [c for c in sample.having("label") if is_stated or names.says(c, "candidates")] or sample.named(
        "candidates"
    )
    if columns := columns or ([*sample.named("label"), *possible[-1:]] if is_stated else []):
        who = sample.having("assessor") or [c for c in sample.named("assessor") if names.rank(c, "assessor") == 0][:1]
        key = find_key(sample, who, columns[:1], per_row=not who)
        roles = dict.fromkeys(key.columns, "item") | dict.fromkeys(who, "assessor")
        yield Candidate("candidates", roles, [Answer(columns[0])], {"totals": 1.0}, is_usual=True)


def _people_in(sample: Sample, column: str) -> float:
    """Returns how much a column's heading or values look like people's names, from 0 to 1."""
    values = list(dict.fromkeys(str(cell) for cell in sample.cells(column)[:500] if cell is not None))[:30]
    return max(0.7 * fmean(map(names.person_strength, values or [""])), 0.6 * names.mentions_people(column))


def _may_name_people(sample: Sample, column: str) -> bool:
    profile = sample.profile(column)
    if profile.is_measured or profile.is_time or profile.words > 3 or names.rank(column, "label") == 0:
        return False
    return 1 < sample.distinct(column) <= sample.size / 2 and sample.fill(column) > 0.9


def _readings(
    sample: Sample, possible: Sequence[str], layout: str, who: Sequence[str], strength: float, *, is_named: bool = True
) -> Iterator[Candidate]:
    """Yields the reading with these columns for the assessor, if any column is then left for the answers."""
    counts = sample.having("count") or ([] if who else sample.named("count")[:1])
    key = find_key(sample, who, counts)
    item = list(key.columns)
    answers, about, unsure = _answers(
        sample, [c for c in possible if c not in {*item, *who, *counts}], item, who, counts
    )
    if not answers or (not is_named and (key.evidence["repeats"] > 0.2 or key.evidence["no_overlap"] > 0.7)):
        return
    roles = dict.fromkeys(about, "about-assessor") | dict.fromkeys(item, "item") | dict.fromkeys(counts, "count")
    roles |= {column: "assessor" for column in who if column in sample.columns}
    items, people = sample.distinct(*item), sample.distinct(*who) if who else 0
    labels = [column for column in answers if names.rank(column, "label") == 0]
    evidence = key.evidence | {
        "assessor_names": strength if people > 1 or layout == "long" else 0.0,
        "label_name": max(names.label_strength(column) for column in answers),
        "more_items": float(items >= people),
        "full_design": min(1.0, sample.size / max(items * people, 1)) if people > 1 else 0.0,
    }
    asked = sample.stated.questions
    is_lone = len(answers) == 1 and bool(labels or sample.having("question") or not sample.export.sheet.has_header)
    candidate = Candidate(layout, roles, [Answer(c, asked.get(c, "" if is_lone else c)) for c in answers], evidence)
    candidate.roles |= {column: role for column, role in sample.roles.items() if role == "question"}
    candidate.main = labels[0] if len(labels) == 1 < len(answers) else ""
    measure(sample, candidate, possible)
    is_labelled = bool(sample.having("label")) or evidence["label_name"] > 0
    is_borne_out = evidence["item_names"] > 0 or (candidate.alpha or 0) > CHANCE
    is_people = strength >= 0.9 or (
        is_named and strength >= 0.6 and (candidate.alpha is None or candidate.alpha > CHANCE)
    )
    is_people |= (people < 2 and is_labelled) or (sample.stated.layout == layout and (is_named or not who))
    candidate.evidence["usual_table"] = strength == evidence["label_name"] == 1 and layout == "long" and key.is_usual
    candidate.is_usual = is_people and (is_labelled or (is_borne_out and evidence["no_overlap"] < 0.7))
    if not key.is_usual and (item or len(sample.tables) > 1):
        said = f"took {listed(item)} as the item's id." if item else "matched the rows in order, for want of an id."
        candidate.doubts.append(Doubt("item-id", f"{sample.name}: {said}"))
    if not (candidate.main or sample.having("label")) and len(answers) > 1:
        unsure += [c for c in answers if candidate.alphas.get(c, 1.0) < CHANCE and not names.says(c, "label")]
    if unsure := list(dict.fromkeys(unsure)):
        said = f"{sample.name}: {listed(unsure)} may be answers, or facts about the items or the study."
        other = {"columns": dict.fromkeys([c for c in sample.free if (c in answers) != (c in unsure)], "label")}
        candidate.doubts.append(Doubt("answer-or-fact", said, other if other["columns"] else {}))
    yield candidate
    parts = [c for c in item if len(item) > 1 and sample.distinct(c) <= 30 and not sample.profile(c).is_numeric]
    if parts and len(answers) == 1 and not (sample.having("question") or sample.having("item")):
        yield as_question(
            sample, candidate, min(parts[::-1], key=lambda c: c not in sample.named("question")), possible
        )


def as_question(sample: Sample, candidate: Candidate, column: str, possible: Sequence[str]) -> Candidate:
    """Returns the reading in which one column of the id names the question instead."""
    answers = [Answer(a.column, "", a.assessor) for a in candidate.answers]
    evidence = {**candidate.evidence, "id_parts": candidate.evidence["id_parts"] - 1}
    other = Candidate(
        candidate.layout, {**candidate.roles, column: "question"}, answers, evidence, owners=candidate.owners
    )
    label, asked = sample.codes(answers[0].column), sample.codes(column)
    classes = [set(label[asked == code].tolist()) - {-1} for code in set(asked.tolist())]
    has_own_classes = any(len(each) > 1 < len(classes[0]) and each.isdisjoint(classes[0]) for each in classes)
    if not (has_own_classes or (column == candidate.having("item")[-1] and not names.says(column, "item"))):
        evidence["id_parts"] += 2
    measure(sample, other, possible).evidence["agreement"] = candidate.evidence["agreement"]
    return other


def _answers(
    sample: Sample, possible: Sequence[str], item: list[str], who: Sequence[str], counts: Sequence[str]
) -> tuple[list[str], list[str], list[str]]:
    """Returns the columns of answers, those of facts about the assessors, and those that may or may not be answers.

    An answer differs between an item's rows. A fact about the assessor is the same in all of a person's rows.
    """
    free = [c for c in sample.free[:400] if c not in {*item, *who, *counts} and not names.is_feature(c)]
    varies = {c: sample.variation([c], item, gaps_count=sample.profile(c).is_mark) for c in free if sample.is_filled(c)}
    about = [c for c in varies if _is_about_assessor(sample, c, who, varies[c])]
    if stated := sample.having("label"):
        return stated, about, []
    named = [
        c
        for c in sample.named("label")
        if c in varies and (names.rank(c, "label") == 0 or not sample.profile(c).is_prose)
    ]
    # A fact that is mistyped in a few rows differs there too, but it has a value of its own for most items.
    varies |= {
        c: 0.0 for c in varies if (varies[c] or 0) < 0.15 and sample.distinct(c) > max(8, sample.distinct(*item) / 2)
    }
    varying = [c for c in varies if varies[c] and c not in about and (c in named or _may_answer(sample, c, item))]
    answers = [c for c in varies if c in varying or (c in named and names.rank(c, "label") == 0)]
    if not answers:
        others, label = [c for c in possible if c not in about], names.find_all(named or free, "label")[:1]
        return label or others[-1:], about, [] if label else others[:-1]
    if any(names.rank(column, "label") == 0 for column in answers):
        return [c for c in answers if c in varying or not any(each in varying for each in named)], about, []
    # Everyone may have agreed on a question, which then looks like a fact. Only its place and classes can tell.
    later = [
        c
        for c in possible
        if sample.columns.index(c) > sample.columns.index(answers[0]) and c not in {*answers, *about}
    ]
    agreed = [
        c for c in later if sample.fill(c) < 0.9 or any(sample.profile(c).is_like(sample.profile(a)) for a in answers)
    ]
    return [c for c in varies if c in {*answers, *agreed}], about, later


def _is_about_assessor(sample: Sample, column: str, who: Sequence[str], varies: float | None) -> bool:
    if not who or names.says(column, "label", "time", "bookkeeping") or sample.distinct(column) < 2:
        return False
    is_personal = names.is_personal(column)
    is_clear = is_personal or (bool(varies) and sample.size >= 3 * sample.distinct(*who) and sample.fill(column) > 0.5)
    return is_clear and sample.variation([column], who) == 0


def _may_answer(sample: Sample, column: str, item: list[str]) -> bool:
    """Returns whether a column that differs between an item's rows holds answers, and not remarks or bookkeeping."""
    profile = sample.profile(column)
    is_bookkeeping = names.rank(column, "bookkeeping") == 0 and names.key(column) not in ("status", "agreement")
    if (
        is_bookkeeping
        or names.is_id(column)
        or names.says(column, "time", "assessor", "person", "gold")
        or sample.counts_rows(column)
    ):
        return False
    if names.says(column, "remark", "text") or (
        column.startswith(("column ", "Unnamed: ")) and sample.export.sheet.has_header
    ):
        return (
            profile.variety < 0.3 and profile.words < 4 and sample.fill(column) > 0.5 and sample.holds_classes(column)
        )
    if profile.is_numeric and not profile.is_class_like:
        return (
            not names.says(column, "bookkeeping") and (agreement(sample, [column], sample.groups(item)) or 0) > RELATED
        )
    return sample.holds_classes(column) and (profile.variety < 0.8 or profile.size < 8 or not profile.has_gaps)
