"""Tables in, a few mappings out, best first, each with the doubts that keep it from being certain.

A reading is certain if it is a tool's, is stated, or stands under usual names, and leaves nothing unexplained.
"""

from collections.abc import Callable, Iterator, Sequence

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess import counts, files, long, wide
from mlabel_core.reading.guess.checks import check, doubt_left_out
from mlabel_core.reading.guess.files import named_role
from mlabel_core.reading.guess.hypothesis import CLOSE, Hypothesis, by_role
from mlabel_core.reading.guess.long import rounds_in
from mlabel_core.reading.guess.mappings import Guess, feature_kind, labelled_columns
from mlabel_core.reading.guess.rows import tidied
from mlabel_core.reading.guess.sample import Sample, Stated, is_renamed, sample_by_template
from mlabel_core.reading.options import ALL_SHEETS, LAYOUTS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import listed

__all__ = ["Guess", "Stated", "check", "feature_kind", "guess", "labelled_columns", "named_role", "rounds_in", "tidied"]

# Each way to find readings, with its layout. The search stops at the first reading that leaves no room for another.
_FINDERS: list[tuple[str, Callable[[Sample], Iterator[Hypothesis]]]] = [
    ("candidates", long.candidates),
    ("cross-table", counts.cross_table),
    ("wide", wide.pairs),
    ("long", long.by_named_column),
    ("wide", wide.wide),
    ("counts", counts.counts),
    ("per-assessor", long.by_file),
    ("long", long.by_other_column),
    ("survey", wide.survey),
    ("long", long.by_nobody),
]
_MOST_GUESSES = 7
# A reading with no usual name and a lower score than this, or this far behind the best, is not worth offering.
_LEAST_SCORE, _FAR_BEHIND = 2.5, 12.0


def guess(stated: dict[Table, Stated], known: Sequence[Table], options: ReadOptions) -> Iterator[Guess]:
    """Yields `Guess`es, best first, each with a mapping for every `stated` table. The `known` tables have theirs."""
    offered = _chosen_sheet([table for table in stated if table.role == "votes"], options.sheet)
    voting = [table for table in known if table.role == "votes"]
    insisted = [t for t in offered if len(offered) + len(voting) == 1 or "role" in options.files.get(t.name, {})]
    tried = [t for t in offered if t in insisted or not (t.export.fault or files.is_named_otherwise(t))]
    tidy = {table: tidied(table, options) for table in tried or ([] if voting else offered)}
    original = {own: table for table, (own, _) in tidy.items()}
    samples = sample_by_template({own: stated[table] for own, table in original.items()})
    found = list(filter(None, (_ranked(sample, options) for sample in samples)))
    if not (found or voting or options.classes or any("classes" in own for own in options.per_question.values())):
        raise _no_votes(offered, options)
    best = {original[table]: ranked[0] for ranked in found for table in ranked[0].sample.tables}
    sure = [best[table].sample for table in insisted if table in best]
    leads = [ranked for ranked in found if not voting or ranked[0].sample in sure or files.names_voters(ranked[0])]
    # Gold that the user has turned into votes does not put the other votes in doubt.
    leads.sort(key=lambda ranked: (ranked[0].sample.export.origin.role != "votes", -ranked[0].score))
    for lead in leads[0][:_MOST_GUESSES] if leads else [None]:
        result = _with_others(lead, found, sure, options) if lead else Guess()
        result.doubts += [doubt for own in result.mappings for doubt in tidy[original[own]][1]]
        result.mappings = {original[own]: mapping for own, mapping in result.mappings.items()}
        result.name_questions(voting)
        votes = [*voting, *(Table(t.export, own) for t, own in result.mappings.items() if own.role == "votes")]
        for table in [table for table in stated if table not in result.mappings]:
            role = "ignore" if table.role == "votes" else table.mapping.role
            if table in offered:
                role = files.side_role(table, stated[table], best.get(table), votes, result.doubts)
            result.mappings[table] = files.side_mapping(table, role, stated[table], votes)
        yield result


def _ranked(sample: Sample, options: ReadOptions) -> list[Hypothesis]:
    """Returns a list with a `Hypothesis` for each likely way to read a sample of tables, best first.

    The list is empty if the sample seems to hold no votes.
    """
    _name_usual_roles(sample)
    found = []
    layout = sample.stated.layout
    for reading in (each for own, finder in _FINDERS if layout in ("auto", own) for each in finder(sample)):
        evidence, is_grid = reading.evidence, len(reading.answers) > len(reading.questions) > 1
        doubt_left_out(reading)
        if evidence.get("misplaced_people", 0) >= 0.8 and layout == "auto" and not sample.having("label"):
            reading.is_usual = False
        if sample.export.tool or sample.stated.is_complete:
            # Only which half of the headings is the assessor can still be open.
            is_open = reading.layout == "wide" and (is_grid or evidence.get("pooled_questions"))
            reading.is_usual = reading.is_usual or bool(sample.export.tool) or not is_open
            reading.doubts = []
        if is_grid and any(names.spelled(reading.questions, name) for name in options.questions):
            reading.is_usual = True
            evidence["usual_table"] = 1.0
        if is_grid and ONE_QUESTION in options.questions:
            continue
        found.append(reading)
        is_crowd = len(reading.answers) > 100 and evidence.get("full_design", 1) < 0.5 < evidence.get("item_names", 0)
        is_named = reading.layout == "wide" and (evidence["assessor_names"] == 1 or is_crowd)
        is_whole = is_named and len(sample.tables) == len(found) == 1 and evidence["coverage"] == 1
        is_clear = is_whole or evidence.get("usual_table") or reading.layout in ("candidates", "cross-table")
        if is_clear and reading.is_usual and not reading.doubts:
            return [reading]
    found.sort(key=lambda reading: -reading.score)
    if not found or not (found[0].score >= _LEAST_SCORE or found[0].is_usual or sample.roles or layout != "auto"):
        return []
    # The readings that are offered should differ in what matters, so each further one of a layout counts for less.
    place = {each: [other.layout for other in found[:n]].count(each.layout) for n, each in enumerate(found)}
    kept = [each for each in found if each.score >= found[0].score - _FAR_BEHIND]
    return sorted(kept, key=lambda each: CLOSE * place[each] - each.score)


def _name_usual_roles(sample: Sample) -> None:
    """Gives their roles to the sample's columns of gold, times, rounds and questions that stand under usual names."""
    free = [column for column in sample.columns if column not in sample.roles]
    times = [column for column in names.find_all(free, "time") if _holds_times(sample, column)]
    gold = [] if sample.stated.layout == "survey" or sample.export.tool else names.find_all(free, "gold")
    found = by_role(gold=gold, time=times[:1])
    if not (sample.export.tool or sample.stated.is_complete):
        rounds = [c for c in names.find_all(free, "round") if 1 < sample.distinct(c) <= max(2, sample.size / 3)]
        asked = [column for column in names.find_all(free, "question") if _names_questions(sample, column)]
        found |= by_role(round=rounds[:1], question=asked[:1])
    sample.roles |= {column: role for column, role in found.items() if role not in sample.roles.values()}


def _holds_times(sample: Sample, column: str) -> bool:
    """Returns whether a column holds dates or timestamps, and not durations."""
    profile = sample.profile(column)
    return profile.is_time or (profile.is_numeric and ("stamp" in names.key(column) or min(map(len, profile.seen)) > 8))


def _names_questions(sample: Sample, column: str) -> bool:
    """Returns whether a column says what each row asks of an id. Alone, or as the id's text, it is the item itself."""
    ids = sample.having("item") or [c for c in sample.columns if c != column and names.id_strength(c)]
    ids = [each for each in ids if sample.distinct(column) <= min(60, 2 * sample.distinct(each))]
    return any(sample.variation(column, [each]) > 0.5 for each in ids)


def _with_others(lead: Hypothesis, found: list[list[Hypothesis]], sure: list[Sample], options: ReadOptions) -> Guess:
    """Returns a `Guess` that maps the likeliest tables as `lead` says, and other tables of votes as fits best."""
    result = Guess()
    for ranked in found:
        own = lead if lead in ranked else ranked[0]
        sample = ranked[0].sample
        is_wanted = own is lead or sample in sure
        if not (is_wanted or _joins(own, lead, options)):
            continue
        result.add(own, options)
        is_open = sample.stated.layout == "auto" and not sample.export.tool and own.evidence.get("assessor_names") != 1
        if not own.is_usual:
            result.doubts.append(sample.doubt("two-readings", "its headings do not say for sure how it is laid out."))
        elif is_open and any(each.score > own.score - CLOSE and _differ(each, own) for each in ranked):
            result.doubts.append(Doubt("two-readings", f"{sample.name} can be read in more than one way."))
        result.doubts += own.doubts
        if is_renamed(sample) or not (is_wanted or sample.export.tool or files.names_voters(own)):
            said = "took tables with different columns for one set of votes."
            result.doubts.append(sample.doubt("other-tables", said, files={sample.tables[-1].name: {"role": "ignore"}}))
    return result


def _joins(own: Hypothesis, lead: Hypothesis, options: ReadOptions) -> bool:
    """Returns whether the tables of the hypothesis `own` hold further votes, to be read along with those of `lead`.

    The two have different columns, and `lead` reads the likeliest tables of votes.
    """
    origin, profile = own.sample.export.origin, own.sample.profile(own.columns[0])
    is_alike = own.layout == lead.layout and profile.is_like(lead.sample.profile(lead.columns[0]))
    if origin.sheet and options.sheet is None and origin.file == lead.sample.export.origin.file:
        return is_alike and own.layout == "per-assessor"
    is_stated = own.sample.export.tool or options.layout != "auto" or options.sheet == ALL_SHEETS
    return bool(is_stated and own.is_usual) or files.names_voters(own) or is_alike


def _differ(one: Hypothesis, other: Hypothesis) -> bool:
    """Returns whether two readings differ in more than where they take the same assessors' names from."""
    if {one.layout, other.layout} == {"long", "per-assessor"} and one.columns == other.columns:
        return False
    return one.layout != other.layout or not set(one.answers) <= set(other.answers) or one.owners != other.owners


def _chosen_sheet(offered: list[Table], wanted: str | None) -> list[Table]:
    """Returns the tables that may hold votes once the user has named a sheet. An unknown name is refused."""
    if wanted in (None, ALL_SHEETS) or not offered:
        return offered
    sheets = [table.origin.sheet for table in offered if table.origin.sheet]
    if (chosen := wanted if wanted in sheets else names.spelled(sheets, str(wanted))) is None:
        held = f"The sheets are {listed(sheets, most=12)}." if sheets else "No file is a workbook: leave --sheet out."
        raise InputError(f'{offered[0].name.partition(", sheet")[0]} has no sheet "{wanted}". {held}')
    return [table for table in offered if table.origin.sheet in (None, chosen) or named_role(table)]


def _no_votes(tables: Sequence[Table], options: ReadOptions) -> InputError:
    """Returns the InputError to raise for tables in which no votes were found."""
    if not tables:
        return InputError("There is no file of votes. Items, gold and a hierarchy only add to one.")
    if faults := [table.export.fault for table in tables if table.export.fault]:
        return InputError(faults[0])
    as_asked = f" with {LAYOUTS[options.layout]}" if options.layout in LAYOUTS else ""
    return NoVotes(
        f"{tables[0].name} has no label column or other votes{as_asked}. Its columns are "
        f"{listed(tables[0].export.columns, most=8)}. Name them item, assessor and label, or say which holds the votes "
        "(--column NAME=label)."
    )
