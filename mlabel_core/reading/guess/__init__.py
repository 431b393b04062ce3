"""Tables in, a few mappings out, best first, each with the doubts that keep it from being certain.

A reading is certain if it is a tool's, is stated, or stands under usual names, and leaves nothing unexplained.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace as changed

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.data.names import class_key
from mlabel_core.reading.apply.classes import split_ticks
from mlabel_core.reading.cells import NO_TICKS, text_of
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.profile import Profile, is_mark
from mlabel_core.reading.guess import counts, long, wide
from mlabel_core.reading.guess.checks import check as check
from mlabel_core.reading.guess.columns import feature_kind as feature_kind
from mlabel_core.reading.guess.columns import labelled_columns as labelled_columns
from mlabel_core.reading.guess.columns import left_out, other_roles, possible_answers
from mlabel_core.reading.guess.evidence import CLOSE, RELATED, Candidate
from mlabel_core.reading.guess.files import assessors_of, items_of, matches, samples, side_mapping
from mlabel_core.reading.guess.files import named_role as named_role
from mlabel_core.reading.guess.long import rounds_in as rounds_in
from mlabel_core.reading.guess.rows import tidied as tidied
from mlabel_core.reading.guess.sample import TABLE, Sample
from mlabel_core.reading.guess.sample import Stated as Stated
from mlabel_core.reading.mapping import TableMapping, TableRole
from mlabel_core.reading.options import ALL_SHEETS, LAYOUTS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import listed

# Each way to find readings, with its layout. The search stops at the first reading that is certain and has overlap.
_FINDERS: list[tuple[str, Callable[[Sample, Sequence[str]], Iterator[Candidate]]]] = [
    ("candidates", long.candidates),
    ("cross-table", counts.cross_table),
    ("wide", wide.pairs),
    ("long", long.by_column),
    ("counts", counts.counts),
    ("wide", wide.wide),
    ("per-assessor", long.by_file),
    ("survey", wide.survey),
    ("long", long.by_nobody),
]
_OPPOSITES = {"1": "0", "true": "false", "y": "n"}
_MOST_GUESSES, _MOST_COMPARED = 7, 60
# A reading with no usual name and a lower score than this, or this far behind the best, is not worth offering.
_LEAST_SCORE, _FAR_BEHIND = 3.0, 12.0


@dataclass(eq=False)
class Guess:
    """A mapping for each table.

    Attributes:
        main: the question that the names single out.
        options: the reading options that go with these mappings.
        others: the options for further readings, besides those in the doubts.
    """

    mappings: dict[Table, TableMapping] = field(default_factory=dict)
    main: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    others: list[dict[str, Any]] = field(default_factory=list)


def guess(stated: dict[Table, Stated], known: Sequence[Table], options: ReadOptions) -> Iterator[Guess]:
    """Yields mappings for the `stated` tables, best first. The `known` tables are read by a given mapping."""
    offered = _chosen_sheet([table for table in stated if table.role == "votes"], options.sheet)
    voting = [table for table in known if table.role == "votes"]
    insisted = [t for t in offered if len(offered) + len(voting) == 1 or "role" in options.files.get(t.name, {})]
    tried = [t for t in offered if t in insisted or not (t.export.sheet.fault or _is_not_votes(t))]
    tidy = {table: tidied(table, options) for table in tried or ([] if voting else offered)}
    original = {own: table for table, (own, _) in tidy.items()}
    found = {
        each: _ranked(each, options) for each in samples(list(original), {o: stated[t] for o, t in original.items()})
    }
    found = {sample: candidates for sample, candidates in found.items() if candidates}
    if not (found or voting or options.classes or any("classes" in own for own in options.per_question.values())):
        raise _no_votes(offered, options)
    best = {original[table]: candidates[0] for sample, candidates in found.items() for table in sample.tables}
    sure = [s for s in found if any(original[table] in insisted for table in s.tables)]
    leads = [s for s in found if not voting or s in sure or _names_voters(found[s][0])]
    # Gold that the user has turned into votes does not put the other votes in doubt.
    leads.sort(key=lambda sample: (sample.export.origin.role != "votes", -found[sample][0].score))
    for result in _readings(found, leads[0], sure, options) if leads else [Guess()]:
        result.doubts += [doubt for own in result.mappings for doubt in tidy[original[own]][1]]
        result.mappings = {original[own]: mapping for own, mapping in result.mappings.items()}
        _name_questions(result, voting)
        votes = [*voting, *(Table(t.export, own) for t, own in result.mappings.items() if own.role == "votes")]
        for table in [table for table in stated if table not in result.mappings]:
            role = "ignore" if table.role == "votes" else table.mapping.role
            role = _side_role(table, stated[table], best.get(table), votes, result) if table in offered else role
            result.mappings[table] = side_mapping(table, role, stated[table], votes)
        yield result


def _readings(
    found: dict[Sample, list[Candidate]], lead: Sample, sure: Sequence[Sample], options: ReadOptions
) -> Iterator[Guess]:
    """Yields the mappings of the tables of votes, for each reading of the likeliest tables."""
    for candidate in found[lead][:_MOST_GUESSES]:
        result = Guess()
        for sample, candidates in found.items():
            own = candidate if sample is lead else candidates[0]
            if sample is lead or sample in sure or _joins(sample, own, lead, candidate, options):
                _add(result, sample, own, options)
                result.doubts += _layout_doubts(sample, own, candidates)
                if not (sample is lead or sample in sure or _names_voters(own)):
                    said = f"{sample.name}: took it as more votes, though its columns differ."
                    left_out = {table.name: {"role": "ignore"} for table in sample.tables}
                    result.doubts.append(Doubt("other-tables", said, {"files": left_out}))
        yield result


def _chosen_sheet(offered: list[Table], wanted: str | None) -> list[Table]:
    if wanted in (None, ALL_SHEETS) or not offered:
        return offered
    sheets = [table.export.origin.sheet for table in offered if table.export.origin.sheet]
    if (chosen := wanted if wanted in sheets else names.spelled(sheets, str(wanted))) is None:
        held = (
            f"The sheets are {listed(sheets, most=12)}." if sheets else "No file is a workbook, so leave --sheet out."
        )
        raise InputError(f'{offered[0].name.partition(", sheet")[0]} has no sheet "{wanted}". {held}')
    return [table for table in offered if table.export.origin.sheet in (None, chosen) or named_role(table)]


def _is_not_votes(table: Table) -> bool:
    """Returns whether a table's name says that it holds something else, and its columns name no assessor."""
    columns = table.export.columns
    has_people = names.find(columns, "assessor") and names.find(columns, "label") and names.find(columns, "item")
    is_named = named_role(table) or _is_settled(table.export.origin.owner)
    return bool(
        is_named and not (table.export.tool or has_people or sum(names.voter_question(c) == "" for c in columns) > 1)
    )


def _is_settled(title: str) -> bool:
    """Returns whether a file's or sheet's name says nothing but that it holds the settled answers."""
    word = names.verdict_word(title)
    return bool(word) and not any(
        names.person_strength(part) >= 0.8 for part in (title, *title.replace("_", " ").split())
    )


def _no_votes(tables: Sequence[Table], options: ReadOptions) -> InputError:
    if not tables:
        return InputError("There is no file of votes. Items, gold and a hierarchy only add to one.")
    if faults := [table.export.sheet.fault for table in tables if table.export.sheet.fault]:
        return InputError(faults[0])
    as_asked = f" with {LAYOUTS[options.layout]}" if options.layout in LAYOUTS else ""
    return NoVotes(
        f"{tables[0].name} has no label column or other votes{as_asked}. Its columns are "
        f"{listed(tables[0].export.columns, most=8)}. Name them item, assessor and label, or say which holds the votes "
        "(--column NAME=label)."
    )


def _ranked(sample: Sample, options: ReadOptions) -> list[Candidate]:
    """Returns the readings of a sample, best first."""
    _usual_roles(sample)
    possible, found, layout = possible_answers(sample), [], sample.stated.layout
    for own, finder in _FINDERS:
        for candidate in finder(sample, possible) if layout in ("auto", own) else ():
            candidate.doubts += left_out(sample, candidate, possible)
            if sample.export.tool or sample.stated.is_complete:
                candidate.is_usual, candidate.doubts = (
                    len(candidate.answers) < 4 or own != "wide" or candidate.is_usual or bool(sample.export.tool),
                    [],
                )
            asked = [name for name in options.questions if names.spelled([a.question for a in candidate.answers], name)]
            if asked and own in ("wide", "survey"):
                candidate.is_usual, candidate.evidence["assessor_names"] = True, 2.0
            if not (ONE_QUESTION in options.questions and own in ("wide", "survey") and candidate.answers[0].question):
                found.append(candidate)
            if (
                candidate.evidence.get("misplaced_people", 0) >= 0.8
                and layout == "auto"
                and not (sample.export.tool or sample.having("label"))
            ):
                candidate.is_usual = False
            is_clear = candidate.evidence.get("usual_table") or own in ("candidates", "cross-table")
            if is_clear and candidate.is_usual and not candidate.doubts:
                return [candidate]
    # A lone column of classes is one person's votes only if its name says so.
    found = [c for c in found if c.is_usual or c.layout != "per-assessor" or len(sample.tables) > 1 or layout != "auto"]
    found.sort(key=lambda candidate: -candidate.score)
    least = max(_LEAST_SCORE, found[0].score - _FAR_BEHIND) if found and layout == "auto" else -100
    return [c for c in found if c.score >= least or (c is found[0] and (c.is_usual or sample.roles))]


def _usual_roles(sample: Sample) -> None:
    """Gives their roles to the columns of gold, times, rounds and questions that stand under usual names."""
    free, roles = [column for column in sample.columns if column not in sample.roles], dict[str, str]()
    taken = set(sample.roles.values())
    if sample.stated.layout != "survey" and not sample.export.tool and "gold" not in taken:
        roles |= dict.fromkeys(names.find_all(free, "gold"), "gold")
    for column in [] if "time" in taken else names.find_all(free, "time"):
        profile = sample.profile(column)
        if profile.is_time or (
            profile.is_numeric and ("stamp" in names.key(column) or min(map(len, profile.seen)) > 8)
        ):
            roles[column] = "time"
            break
    if not (sample.export.tool or sample.stated.is_complete):
        rounds = [c for c in names.find_all(free, "round") if 1 < sample.distinct(c) <= max(2, sample.size / 3)]
        roles |= dict.fromkeys([] if "round" in taken else rounds[:1], "round")
        has_item = "item" in taken or any(names.says(c, "item", "text") and not names.says(c, "question") for c in free)
        for column in names.find_all(free, "question")[:1] if "question" not in taken else ():
            # Beside an id that repeats, it says what each row is about. Alone, or as that id's text, it is the item.
            ids = sample.having("item") or [
                c for c in free if c != column and (names.says(c, "item", "text") or names.is_id(c))
            ]
            ids = ids if has_item or names.rank(column, "item") is None else []
            if sample.distinct(column) <= 60 and any(
                (sample.variation([column], [each]) or 0) > 0.5 and sample.distinct(each) >= sample.distinct(column) / 2
                for each in ids
            ):
                roles[column] = "question"
    sample.roles |= roles


def _names_voters(candidate: Candidate) -> bool:
    """Returns whether a table holds several assessors' votes beyond doubt."""
    return (
        candidate.is_usual
        and (candidate.layout != "per-assessor" or len(set(candidate.owners)) > 1)
        and (candidate.layout != "long" or bool(candidate.having("assessor")))
        and candidate.evidence.get("no_overlap", 0) - candidate.evidence.get("label_name", 0) < 0.9
    )


def _joins(sample: Sample, own: Candidate, lead: Sample, best: Candidate, options: ReadOptions) -> bool:
    """Returns whether tables with other columns than the likeliest votes' hold more votes."""
    origin, is_alike = sample.export.origin, sample.profile(own.columns[0]).is_like(lead.profile(best.columns[0]))
    if origin.sheet and options.sheet is None and origin.file == lead.export.origin.file:
        return best.layout == own.layout == "per-assessor" and is_alike
    is_stated = sample.export.tool or options.layout != "auto" or options.sheet == ALL_SHEETS
    return bool((is_stated and own.is_usual) or _names_voters(own) or (own.layout == best.layout and is_alike))


def _layout_doubts(sample: Sample, own: Candidate, found: Sequence[Candidate]) -> list[Doubt]:
    rivals = [each for each in found if each is not own and each.score > own.score - CLOSE and _differ(each, own)]
    if not own.is_usual:
        said = f"{sample.name}: no usual names bear out that it has {LAYOUTS[own.layout]}."
    elif (
        rivals
        and not (sample.export.tool or sample.stated.is_complete or sample.stated.layout != "auto")
        and own.evidence.get("assessor_names", 0) < 1
    ):
        said = f"{sample.name} can be read in more than one way."
    else:
        return own.doubts
    return [Doubt("two-readings", said), *own.doubts]


def _differ(one: Candidate, other: Candidate) -> bool:
    """Returns whether two readings differ in more than where they take the same assessors' names from."""
    if {one.layout, other.layout} == {"long", "per-assessor"} and one.columns == other.columns:
        return False
    return one.layout != other.layout or not set(one.answers) <= set(other.answers) or one.owners != other.owners


def _add(result: Guess, sample: Sample, candidate: Candidate, options: ReadOptions) -> None:
    """Adds a mapping for each of the sample's tables, with its own names for the columns."""
    item, answered = candidate.having("item"), set(candidate.columns)
    has_rows = (
        candidate.layout in ("long", "per-assessor")
        or bool(candidate.having("question"))
        or bool(sample.having("round"))
    )
    roles = other_roles(sample, [*candidate.roles, *answered], item, has_rows=has_rows) | sample.roles | candidate.roles
    if candidate.layout == "wide" and len(answered) <= _MOST_COMPARED:
        asked = [
            [a.column for a in candidate.answers if a.question == each]
            for each in {a.question for a in candidate.answers}
        ]
        features = [c for c in sample.free[:100] if roles.get(c) in ("number", "category")]
        roles |= {c: "settled" for c in features if any(sample.follows_from(c, each) for each in asked)}
    roles = {c: roles[c] for c in sample.columns if c not in answered and roles[c] != "paired"}
    blanks = _blanks(result, sample, candidate, options)
    titles = [table.export.origin.owner for table in sample.tables]
    rounds = [name for _, name in long.rounds_in(titles)]
    owners = candidate.owners or [
        titles[0]
        if sample.export.origin.role == "gold" and not candidate.having("assessor") and candidate.layout == "long"
        else ""
    ] * len(titles)
    for table, new, owner, round_name in zip(sample.tables, sample.renames, owners, rounds, strict=True):
        back = {new.get(column, column): column for column in table.export.columns}
        answers = tuple(
            changed(a, column=back[a.column], assessor_column=back.get(a.assessor_column, ""))
            for a in candidate.answers
            if a.column in back
        )
        skipped = table.mapping.skip_rows
        if candidate.layout == "cross-table" and (side := candidate.having("label")) and sample.stated.layout == "auto":
            texts = (text_of(cell) or "" for cell in sample.cells(side[0]))
            skipped += tuple({side[0]: text} for text in texts if class_key(text) not in map(class_key, answered))
        result.mappings[table] = changed(
            table.mapping,
            role="votes" if answers else "ignore",
            layout=candidate.layout,
            columns={back[column]: role for column, role in roles.items() if column in back},
            answers=answers,
            assessor=owner,
            round=table.mapping.round or round_name,
            skip_rows=skipped,
            blanks=blanks,
        )
    result.main = result.main or sample.export.default or candidate.main
    if any(
        names.key(old) != names.key(name) and names.words(name) not in names.words(old)
        for new in sample.renames
        for old, name in new.items()
    ) and not all(names.says(c, "label") or names.voter_question(c) == "" for c in answered):
        result.doubts.append(Doubt("other-tables", f"{sample.name}: took differently headed columns as one question."))
    if len(sample.tables) > 1 and candidate.layout != "per-assessor" and not (any(rounds) or sample.export.tool):
        _several_tables(result, sample, candidate, options)
    key = [*item, *candidate.having("assessor", "question", "round")]
    if (
        options.ticks != "ask"
        and options.repeats == "latest"
        and has_rows
        and len(answered) == 1
        and not sample.export.tool
    ):
        is_joined = any(
            len(each) > 1 for each in split_ticks(list(sample.profile(candidate.columns[0]).seen), expected=False)
        )
        if (
            item
            and sample.repeats(key) > sample.repeats([*key, *answered]) + 0.02
            and (not is_joined and not sample.having("time"))
        ):
            result.options["repeats"] = "ticks"
    elif (
        options.ticks == "ask"
        and has_rows
        and len(answered) == 1
        and item
        and sample.repeats(key) > 0.05 > sample.repeats([*key, *answered]) == 0
    ):
        result.others.append({"ticks": "each"})


def _blanks(result: Guess, sample: Sample, candidate: Candidate, options: ReadOptions) -> dict[str, str]:
    """Returns the class that an empty cell stands for in each question whose only label is a mark such as x."""
    blanks, unsure = {}, []
    if options.empty == "no-vote" or candidate.layout in ("counts", "cross-table", "candidates"):
        return {}
    written: dict[str, set[str]] = {}
    for answer in candidate.answers:
        written.setdefault("*" if candidate.having("question") else answer.question, set()).update(
            sample.profile(answer.column).seen
        )
    has_gaps = any(sample.profile(column).has_gaps for column in candidate.columns)
    for question, labels in written.items():
        opposite = next((_OPPOSITES[each] for each in labels if each in _OPPOSITES and len(labels) <= 2), "no")
        if options.empty == "no":
            blanks[question] = opposite
        elif sample.export.tool or sample.export.origin.typed or not has_gaps:
            continue
        elif (
            options.ticks == "each"
            and candidate.layout in ("long", "per-assessor")
            and any(len(each) > 1 for each in split_ticks(list(labels), expected=False, stated=True))
        ):
            blanks[question] = NO_TICKS
        elif (
            len(labels) == 1
            and is_mark(mark := min(labels))
            and any(sample.profile(a.column).has_gaps for a in candidate.answers if a.question in (question, ""))
        ):
            blanks[question] = opposite
            unsure += [mark] if mark.isalnum() and mark != "x" else []
    if unsure:
        said = (
            f"{sample.name}: the only label is {listed(sorted(set(unsure)))}, so an empty cell may be a no or no vote."
        )
        result.doubts.append(Doubt("empty-cells", said, {"empty": "no-vote"}))
    return blanks


def _several_tables(result: Guess, sample: Sample, candidate: Candidate, options: ReadOptions) -> None:
    """Settles whether tables that each name their own assessors are one set of votes, or a question or round each."""
    who, titles = candidate.having("assessor"), [table.export.origin.owner for table in sample.tables]
    if options.sheet == ALL_SHEETS or ONE_QUESTION in options.questions or any(t.mapping.round for t in sample.tables):
        return
    if who and sample.distinct(*who) == sample.distinct(*who, TABLE):  # Each has other people's votes.
        return
    key, column = [*candidate.having("item"), *who], candidate.columns[0]
    is_repeated = (
        bool(key) and sample.distinct(*key) < 0.7 * sample.distinct(*key, TABLE) and len(set(titles)) == len(titles)
    )
    classes = [set(sample.codes(column)[sample.codes(TABLE) == n].tolist()) - {-1} for n in range(len(titles))]
    is_apart = any(len(each) > 1 < len(classes[0]) and each.isdisjoint(classes[0]) for each in classes)
    is_asked = any(names.spelled(titles, name) for name in options.questions)
    sheets = [table.export.origin.sheet for table in sample.tables if table.export.origin.sheet]
    is_book = len(sheets) > len({table.export.origin.file for table in sample.tables})
    if is_asked or (is_repeated and (is_apart or is_book)):
        for table, title in zip(sample.tables, titles, strict=True):
            own = result.mappings[table]
            answers = tuple(
                changed(a, question=f"{title}: {a.question}" if len(own.questions) > 1 else title) for a in own.answers
            )
            result.mappings[table] = changed(
                own, answers=answers, blanks=dict(zip("*", own.blanks.values(), strict=False))
            )
    if is_repeated:
        result.others.append(
            {"files": {table.name: {"round": title} for table, title in zip(sample.tables, titles, strict=True)}}
        )
    if is_book and not (is_asked or (is_repeated and is_apart)):
        said = f"{sample.name}: the sheets {listed(sheets)} may be one set of votes, questions, rounds or copies."
        result.doubts.append(Doubt("several-sheets", said, {"sheet": ALL_SHEETS if is_repeated else sheets[0]}))
        result.others.append({"sheet": sheets[-1]})


def _name_questions(result: Guess, known: Sequence[Table]) -> None:
    """Gives one name to a lone question that differently shaped tables call differently, if its classes are shared."""
    tables = [
        *known,
        *(Table(t.export, m) for t, m in result.mappings.items() if m.answers),
    ]
    first: dict[str, Profile] = {}
    for table in tables if len({tuple(table.mapping.questions) for table in tables}) > 1 else ():
        own, profile = table.mapping, Profile.of(table.frame[table.mapping.answers[0].column])
        if len(own.questions) > 1 or table.having("question") or own.questions[0] == table.export.origin.owner:
            continue
        name = own.questions[0]
        alike = (other for other, held in first.items() if not (name and other) or profile.is_like(held))
        name = result.main or name if not name and result.main else next(alike, name)
        first.setdefault(name, profile)
        for key in (key for key in result.mappings if key.export is table.export):
            answers = tuple(changed(answer, question=name) for answer in own.answers)
            result.mappings[key] = changed(
                own, answers=answers, blanks=dict(zip("*", own.blanks.values(), strict=False))
            )


def _side_role(table: Table, stated: Stated, own: Candidate | None, votes: Sequence[Table], result: Guess) -> TableRole:
    """Returns the role of a table that was given among the votes and is not read as votes."""
    origin = table.export.origin
    as_votes: dict[str, Any] = (
        {"sheet": origin.sheet}
        if origin.sheet and own and own.layout != "per-assessor"
        else {"files": {table.name: {"role": "votes"}}}
    )
    if table.export.sheet.fault:
        result.doubts.append(Doubt("other-tables", f"Left out {table.name}, which cannot be read."))
        return "ignore"
    if (role := named_role(table)) == "hierarchy" or not votes:
        return role or "items"
    if role and (
        not origin.sheet or matches(table, side_mapping(table, "items", stated, votes).having("item"), items_of(votes))
    ):
        return role
    if _is_settled(origin.owner):
        return "ignore"
    people = side_mapping(table, "assessors", stated, votes).having("assessor")
    known = assessors_of(votes)
    is_named = any(names.says(c, "assessor", "person") for c in people) or not all(
        str(name).isdigit() for name in known
    )
    if people and is_named and table.frame[people[0]].is_unique and matches(table, people, known) > 0.5:
        return "assessors"
    about = side_mapping(table, "items", stated, votes)
    item = about.having("item")
    is_joined = matches(table, item, items_of(votes)) > (0.5 if origin.sheet else 0) and (
        bool(item) or not (origin.sheet or votes[0].having("item"))
    )
    classes = Profile.of(votes[0].frame[votes[0].mapping.answers[0].column])
    alike = [
        c
        for c in about.having("number", "category", "content")
        if (p := Profile.of(table.frame[c])).is_class_like and p.is_like(classes)
    ]
    alike = [c for c in alike if not classes.is_numeric or names.says(c, "label") or c in votes[0].mapping.questions]
    is_votes = own is not None and (
        _names_voters(own) or ((own.alpha or 0) > RELATED and len(own.answers) > 1 and not is_joined)
    )
    if is_joined and not (is_votes or alike) and not (item and table.frame.duplicated(item).any() and origin.sheet):
        return "items"
    if (
        is_joined
        and not is_votes
        and not origin.sheet
        and (len(alike) == 1 or set(alike) <= set(votes[0].mapping.questions))
    ):
        result.doubts.append(
            Doubt("other-tables", f"{table.name}: took its labels as gold. They may be one more assessor's.", as_votes)
        )
        return "gold" if len(table.export.columns) <= len(item) + len(alike) + 1 else "items"
    if is_votes or alike or not origin.sheet:
        result.doubts.append(
            Doubt("other-tables", f"Left out {table.name}, which may hold votes or facts.", as_votes if own else {})
        )
    return "ignore"
