"""Tables in, a few mappings out, best first, each with the doubts that keep it from being certain.

A reading is certain if it is a tool's, is stated, or stands under usual names, and leaves nothing unexplained.
"""

from collections.abc import Callable, Iterator, Sequence

from mlabel_core.data.dataset import Doubt
from mlabel_core.data.errors import InputError, NoVotes
from mlabel_core.reading.columns import names
from mlabel_core.reading.guess import counts, long, survey, wide
from mlabel_core.reading.guess.checks import check
from mlabel_core.reading.guess.columns import doubt_left_out, feature_kind, labelled_columns, name_usual_roles
from mlabel_core.reading.guess.evidence import CLOSE, Candidate
from mlabel_core.reading.guess.files import (
    is_named_otherwise,
    named_role,
    names_voters,
    samples,
    side_mapping,
    side_role,
)
from mlabel_core.reading.guess.long import rounds_in
from mlabel_core.reading.guess.mappings import Guess
from mlabel_core.reading.guess.rows import tidied
from mlabel_core.reading.guess.sample import Sample, Stated
from mlabel_core.reading.options import ALL_SHEETS, LAYOUTS, ONE_QUESTION, ReadOptions
from mlabel_core.reading.table import Table
from mlabel_core.support.wording import listed

__all__ = ["Guess", "Stated", "check", "feature_kind", "guess", "labelled_columns", "named_role", "rounds_in", "tidied"]

# Each way to find readings, with its layout. The search stops at the first reading that leaves no room for another.
_FINDERS: list[tuple[str, Callable[[Sample], Iterator[Candidate]]]] = [
    ("candidates", long.candidates),
    ("cross-table", counts.cross_table),
    ("wide", wide.pairs),
    ("long", long.by_named_column),
    ("wide", wide.wide),
    ("counts", counts.counts),
    ("per-assessor", long.by_file),
    ("long", long.by_other_column),
    ("survey", survey.survey),
    ("long", long.by_nobody),
]
_MOST_GUESSES = 7
# A reading with no usual name and a lower score than this, or this far behind the best, is not worth offering.
_LEAST_SCORE, _FAR_BEHIND = 2.5, 12.0


def guess(stated: dict[Table, Stated], known: Sequence[Table], options: ReadOptions) -> Iterator[Guess]:
    """Yields mappings for the `stated` tables, best first. The `known` tables are read by a given mapping."""
    offered = _chosen_sheet([table for table in stated if table.role == "votes"], options.sheet)
    voting = [table for table in known if table.role == "votes"]
    insisted = [t for t in offered if len(offered) + len(voting) == 1 or "role" in options.files.get(t.name, {})]
    tried = [t for t in offered if t in insisted or not (t.export.fault or is_named_otherwise(t))]
    tidy = {table: tidied(table, options) for table in tried or ([] if voting else offered)}
    original = {own: table for table, (own, _) in tidy.items()}
    found = [
        ranked for each in samples({o: stated[t] for o, t in original.items()}) if (ranked := _ranked(each, options))
    ]
    if not (found or voting or options.classes or any("classes" in own for own in options.per_question.values())):
        raise _no_votes(offered, options)
    best = {original[table]: ranked[0] for ranked in found for table in ranked[0].sample.tables}
    sure = [best[table].sample for table in insisted if table in best]
    leads = [ranked for ranked in found if not voting or ranked[0].sample in sure or names_voters(ranked[0])]
    # Gold that the user has turned into votes does not put the other votes in doubt.
    leads.sort(key=lambda ranked: (ranked[0].sample.export.origin.role != "votes", -ranked[0].score))
    guesses = (_with_others(each, found, sure, options) for each in leads[0][:_MOST_GUESSES]) if leads else [Guess()]
    for result in guesses:
        result.doubts += [doubt for own in result.mappings for doubt in tidy[original[own]][1]]
        result.mappings = {original[own]: mapping for own, mapping in result.mappings.items()}
        result.name_questions(voting)
        votes = [*voting, *(Table(t.export, own) for t, own in result.mappings.items() if own.role == "votes")]
        for table in [table for table in stated if table not in result.mappings]:
            role = "ignore" if table.role == "votes" else table.mapping.role
            role = side_role(table, stated[table], best.get(table), votes, result.doubts) if table in offered else role
            result.mappings[table] = side_mapping(table, role, stated[table], votes)
        yield result


def _ranked(sample: Sample, options: ReadOptions) -> list[Candidate]:
    """Returns the readings of a sample, best first."""
    name_usual_roles(sample)
    found, layout, is_tool = [], sample.stated.layout, bool(sample.export.tool)
    for candidate in (each for own, finder in _FINDERS if layout in ("auto", own) for each in finder(sample)):
        evidence, is_grid = candidate.evidence, len(candidate.answers) > len(candidate.questions) > 1
        doubt_left_out(candidate)
        if evidence.get("misplaced_people", 0) >= 0.8 and layout == "auto" and not sample.having("label"):
            candidate.is_usual = False
        if is_tool or sample.stated.is_complete:  # Only which half of the headings is the assessor can still be open.
            candidate.is_usual |= (
                is_tool or candidate.layout != "wide" or not (is_grid or evidence.get("pooled_questions"))
            )
            candidate.doubts = []
        if is_grid and any(names.spelled(candidate.questions, name) for name in options.questions):
            candidate.is_usual, evidence["usual_table"] = True, 1.0
        if not (is_grid and ONE_QUESTION in options.questions):
            found.append(candidate)
        is_crowd = len(candidate.answers) > 100 and evidence.get("full_design", 1) < 0.5 < evidence.get("item_names", 0)
        is_named = evidence.get("assessor_names") == 1 or is_crowd
        is_whole = candidate.layout == "wide" and is_named and len(sample.tables) == len(found) == 1
        is_clear = evidence.get("usual_table") or candidate.layout in ("candidates", "cross-table")
        is_clear = is_clear or (is_whole and evidence["coverage"] == 1)
        if is_clear and candidate in found and candidate.is_usual and not candidate.doubts:
            return [candidate]
    found.sort(key=lambda candidate: -candidate.score)
    if not found or not (found[0].score >= _LEAST_SCORE or found[0].is_usual or sample.roles or layout != "auto"):
        return []
    # The readings that are offered should differ in what matters, so each further one of a layout counts for less.
    place = {each: [other.layout for other in found[:n]].count(each.layout) for n, each in enumerate(found)}
    kept = [each for each in found if each.score >= found[0].score - _FAR_BEHIND]
    return sorted(kept, key=lambda each: CLOSE * place[each] - each.score)


def _with_others(
    lead: Candidate, found: Sequence[list[Candidate]], sure: Sequence[Sample], options: ReadOptions
) -> Guess:
    """Returns the mappings for one reading of the likeliest tables, and for the other tables that hold votes."""
    result = Guess()
    for ranked in found:
        own = lead if lead in ranked else ranked[0]
        sample = own.sample
        if own is lead or sample in sure or _joins(own, lead, options):
            result.add(own, options)
            is_open = (
                sample.stated.layout == "auto" and not sample.export.tool and own.evidence.get("assessor_names", 0) < 1
            )
            if not own.is_usual:
                said = f"{sample.name}: its headings do not say for sure how it is laid out."
                result.doubts.append(Doubt("two-readings", said))
            elif is_open and any(each.score > own.score - CLOSE and _differ(each, own) for each in ranked):
                result.doubts.append(Doubt("two-readings", f"{sample.name} can be read in more than one way."))
            result.doubts += own.doubts
            if sample.is_renamed or not (own is lead or sample in sure or sample.export.tool or names_voters(own)):
                said = f"{sample.name}: took tables with different columns for one set of votes."
                result.doubts.append(
                    Doubt("other-tables", said, {"files": {sample.tables[-1].name: {"role": "ignore"}}})
                )
    return result


def _joins(own: Candidate, lead: Candidate, options: ReadOptions) -> bool:
    """Returns whether tables with other columns than the likeliest votes' hold more votes."""
    origin, profile = own.sample.export.origin, own.sample.profile(own.columns[0])
    is_alike = own.layout == lead.layout and profile.is_like(lead.sample.profile(lead.columns[0]))
    if origin.sheet and options.sheet is None and origin.file == lead.sample.export.origin.file:
        return is_alike and own.layout == "per-assessor"
    is_stated = own.sample.export.tool or options.layout != "auto" or options.sheet == ALL_SHEETS
    return bool(is_stated and own.is_usual) or names_voters(own) or is_alike


def _differ(one: Candidate, other: Candidate) -> bool:
    """Returns whether two readings differ in more than where they take the same assessors' names from."""
    if {one.layout, other.layout} == {"long", "per-assessor"} and one.columns == other.columns:
        return False
    return one.layout != other.layout or not set(one.answers) <= set(other.answers) or one.owners != other.owners


def _chosen_sheet(offered: list[Table], wanted: str | None) -> list[Table]:
    """Returns the tables that may hold votes once the user has named a sheet. An unknown name is refused."""
    if wanted in (None, ALL_SHEETS) or not offered:
        return offered
    sheets = [table.export.origin.sheet for table in offered if table.export.origin.sheet]
    if (chosen := wanted if wanted in sheets else names.spelled(sheets, str(wanted))) is None:
        held = f"The sheets are {listed(sheets, most=12)}." if sheets else "No file is a workbook: leave --sheet out."
        raise InputError(f'{offered[0].name.partition(", sheet")[0]} has no sheet "{wanted}". {held}')
    return [table for table in offered if table.export.origin.sheet in (None, chosen) or named_role(table)]


def _no_votes(tables: Sequence[Table], options: ReadOptions) -> InputError:
    """Returns the error for tables in which no votes were found."""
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
