"""Readings in which a row is an assessor, and each answer column is about one item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.evidence import MOST_COMPARED, Candidate, by_role, mean, measure
from mlabel_core.reading.guess.headings import Grid, grids, item_strength, shared_words, stem
from mlabel_core.reading.guess.long import people_in
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.mapping import Answer
from mlabel_core.support.wording import listed

_PERSONAL = re.compile(
    r"(your |total )?(age|gender|sex|score|group|class|year|major|occupation|education|language)|"
    r".*\b(consent|i agree|how old are you|your (name|age|gender|e ?mail|year|major|native|first|student|role))\b.*"
)


def survey(sample: Sample) -> Iterator[Candidate]:
    """Yields the readings in which a heading, or half of one, names an item."""
    is_stated, given, asked = sample.stated.layout == "survey", sample.having("label"), sample.stated.questions
    has_label = any(names.rank(column, "label") == 0 for column in sample.free)
    who = sample.having("assessor") or ([] if sample.stated.is_complete else _respondent(sample))
    columns = given or [column for column in sample.free_but(who) if _may_be_item(sample, column)]
    is_unlikely = sample.having("item") or sample.having("question") or has_label or len(columns) < 2
    if not columns or (not is_stated and (is_unlikely or (who and sample.repeats(who) > 0.3))):
        return
    whole = (grid for grid in grids(sample, columns) if len(grid) >= (len(given) or 0.6 * len(columns)))
    tried = [{c: (name, c) for c, name in asked.items()}] if asked else [g for g in whole if _is_by_question(sample, g)]
    for grid in tried or [{column: ("", column) for column in given} or _by_classes(sample, columns)]:
        answers = [Answer(column, question, item=item) for column, (question, item) in grid.items()]
        items, others = list({sample.heading(each.item): 0 for each in answers}), sample.free_but(who, grid)
        personal = [c for c in others if _PERSONAL.fullmatch(names.words(c)) and sample.is_filled(c)]
        unsure = [column for column in others if column in columns and sample.is_filled(column)]
        is_named = bool(who) and names.says(who[0], "assessor")
        # A text in each row, or a usual name for an item's id, says that the rows are the items.
        has_texts = any(
            sample.profile(c).words >= 4 and sample.fill(c) > 0.9 for c in others[:30] if not names.says(c, "remark")
        )
        has_ids = bool(who) and names.id_strength(who[0]) >= 0.9 and not re.match("subject|record", names.key(who[0]))
        evidence = {
            "assessor_names": max(
                is_named, *(people_in(sample, c) for c in who), 0.3 * bool(personal or sample.having("time"))
            ),
            "item_headings": item_strength(items) * (0.3 if has_texts or has_ids else 1),
            "survey": 1.0,
            "more_items": len(items) >= sample.size,
            "full_design": mean(map(sample.fill, list(grid)[:MOST_COMPARED])),
        }
        roles = by_role(ignore=others, about_assessor=[*personal, *unsure], assessor=who)
        candidate = measure(Candidate(sample, "survey", (), answers, roles, evidence))
        if evidence["item_headings"] < 0.5:  # Columns of any kind differ from each other, given rows enough.
            evidence["agreement"] *= min(1.0, 5 * len(items) / sample.size)
        candidate.is_usual = is_stated or (is_named and evidence["item_headings"] == 1)
        if unsure and not given:
            said = f"{listed(unsure)} may be items, or facts about the assessors."
            candidate.doubt("answer-or-fact", said, layout="survey", columns=by_role(label=[*grid, *unsure]))
        yield candidate


def _respondent(sample: Sample) -> list[str]:
    """Returns the column that names who answered: by its heading, or as the first, if no value of it recurs."""
    untimed = [column for column in sample.free[:2] if not sample.profile(column).is_time]
    first = [c for c in untimed[:1] if not (sample.export.tool or sample.repeats([c]) or c in sample.possible)]
    return [*sample.named("assessor"), *sample.named("person"), *first][:1]


def _may_be_item(sample: Sample, column: str) -> bool:
    """Returns whether a survey's column holds answers about an item, and not about the respondent."""
    profile = sample.profile(column)
    is_other = names.says(column, "time", "person", "private", "total", "bookkeeping") or names.is_id(column)
    is_remark = names.says(column, "remark") and (profile.variety > 0.5 or profile.has_gaps)
    is_rating = names.is_numbered_item(column) and profile.is_numeric
    return not (is_other or is_remark or _PERSONAL.fullmatch(names.words(column))) and (
        is_rating or sample.holds_classes(column)
    )


def _is_by_question(sample: Sample, grid: Grid) -> bool:
    """Returns whether one half of the headings names questions: each has its own classes, or the rest is numbered."""
    classes: dict[str, set[str]] = defaultdict(set)
    for column, (question, _) in grid.items():
        classes[question].update(sample.profile(column).seen)
    first, *others = classes.values()
    if len(first) > 1 and any(len(other) > 1 and first.isdisjoint(other) for other in others):
        return True
    items = list({item for _, item in grid.values()})
    is_numbered = None not in map(stem, items) or item_strength(items) == 1
    is_wordy = all(len(question.split()) > 2 for question in classes) and not all(map(names.is_numbered_item, items))
    return is_numbered and None in map(stem, classes) and not is_wordy


def _by_classes(sample: Sample, columns: Sequence[str]) -> Grid:
    """Returns a survey's items. Columns with unlike answers may be another question, or items on which all agreed."""
    groups = [(group, {text for c in group for text in sample.profile(c).seen}) for group in sample.alike(columns)]
    scales = [group for group, classes in groups if len(group) > max(1, len(columns) / 10) and len(classes) > 1]
    titles = [shared_words([sample.heading(column) for column in group]) or group[0] for group in scales]
    if len(scales) > 1 and (len(set(titles)) > 1 or len(scales[1]) > 2):
        titles = titles if len(set(titles)) == len(titles) else [group[0] for group in scales]
        asked = {column: title for title, group in zip(titles, scales, strict=True) for column in group}
        return {column: (asked[column], column) for column in columns if column in asked}
    (main, usual), chosen = groups[0], set(groups[0][0])
    for group, classes in groups:
        is_clear = len(usual) > 1 and len(main) >= max(3, 0.6 * len(columns))
        is_odd = item_strength([*map(sample.heading, group)]) < item_strength([*map(sample.heading, main)])
        is_apart = is_clear and (len(classes) > 1 or is_odd or classes <= {"yes", "true"})
        if sample.profile(group[0]).is_numeric == sample.profile(main[0]).is_numeric and not is_apart:
            chosen.update(group)
    # Beside face_1 to face_8, a column of another name is about the person, whatever its codes.
    series, number = Counter(stem(sample.heading(column)) for column in chosen).most_common(1)[0]
    if series and number >= max(4, 0.7 * len(chosen)) and not sample.export.wording:
        chosen = {column for column in chosen if stem(sample.heading(column)) is not None}
    return {column: ("", column) for column in columns if column in chosen}
