"""`mlabel agreement`: the findings and the coefficients, or with several questions the reliability table."""

from dataclasses import asdict
from typing import Any

from mlabel_core.analysis.disagreement.assessors.records import KINDS
from mlabel_core.analysis.disagreement.coefficients.splits import find_column, split_columns
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, print_questions_json, print_table, say
from mlabel_core.data.marks import refuse_marks
from mlabel_core.report.reliability import FORMATS, reliability_bytes
from mlabel_core.support.wording import counted, listed
from mlabel_core.work.export import table_format, write_atomically
from mlabel_core.work.summary import WorkSummary

_MOST_FLAGS_PRINTED = 10


def run(request: Request) -> None:
    """Prints how much the assessors agree, and writes the reliability table if --out names a file."""
    if out := request.out:  # Refused before the wait, not after it.
        format = table_format(out, FORMATS)
    work = summarise(request).without_likely_split()
    project = work.project
    if project.data.marks is not None:
        from mlabel_core.cli.marks import measure_marks

        measure_marks(project.data, request)
        return
    if out:
        write_atomically(out, reliability_bytes(work.table, format))
    if request.as_json:
        further: dict[str, Any] = {"reliability": work.table.to_json()} if project.has_several else {}
        if project.has_several and not project.reading.default:
            further["methods_sentence"] = work.table.methods_sentence
        questions = {name: _question_json(each) for name, each in work.by_question.items()}
        print_questions_json(questions, project.reading.default, **further)
        return
    (_print_reliability if project.has_several else _print_question)(work)
    if out:
        say(f"Wrote {out}.")


def summarise(request: Request) -> WorkSummary:
    """Returns a `WorkSummary`, which computes the agreement figures of the files that the command names. The command's
    flags are laid over every question's saved choices.
    """
    project = request.project()
    by = request.flags["by"]
    compare = request.flags.get("compare", ())
    if by or compare or project.assessors.judges:
        refuse_marks(project.as_read, "--by" if by else "--compare" if compare else "Comparing judges")
    for name, data in project.datasets.items():
        split = {"split": find_column(by, split_columns(data))} if by else {}
        project = project.choosing(name, **request.given("epsilon", "audit_only"), **split)
    return WorkSummary(project, compare)


def _question_json(work: WorkSummary) -> dict[str, Any]:
    """Returns the dict that --json prints for one question, with its coefficients, findings, flags and groups."""
    summary = work.disagreement
    comparisons = {column: each.to_json() for column, each in summary.groups.comparisons.items()}
    return {
        **summary.agreement.to_json(),
        "notes": [asdict(note) for note in summary.notes],
        "findings": [finding.to_json() for finding in summary.findings],
        "flags": summary.assessors.flags_json() if summary.assessors else [],
        "split": work.split and work.split.to_json(),
        "judges": summary.judges and summary.judges.to_json(),
        "cause": summary.cause and summary.cause.kind,
        "comparison": next(iter(comparisons.values()), None),
        "comparisons": comparisons,
        "camps": summary.groups.camps and summary.groups.camps.to_json() | {"members": summary.groups.camps.members},
        "methods_sentence": summary.methods_sentence,
        "fingerprint": summary.fingerprint,
        "more_items": summary.sample_size and summary.sample_size.to_json(),
        **(summary.rounds.to_json() if summary.rounds else {}),
        **({} if summary.data.votes.time is None else {"drift": [each.to_json() for each in summary.drift]}),
    }


def _print_question(work: WorkSummary) -> None:
    """Prints one question's findings, coefficients, parts, flags, methods sentence and notes."""
    summary = work.disagreement
    say(f"{summary.data.name}: {summary.data.describe()}.\n")
    for finding in summary.findings:
        say(f"{finding.headline}.\n  {finding.detail} {finding.advice}".rstrip())
    say()
    for reading in summary.agreement.readings:
        say(f"{reading.title:<32}{reading.value:>9}  {reading.interval}".rstrip() + f"\n  {reading.meaning}")
    if summary.paradox:
        say(f"\n{summary.paradox}")
    _print_parts(work)
    if summary.assessors and len(flags := summary.assessors.flags_json()) > 1:
        say("\nFlagged:")
        for flag in flags[:_MOST_FLAGS_PRINTED]:
            say(f"  {flag['assessor']} ({KINDS[flag['kind']].lower()}): {flag['evidence']}")
        if len(flags) > _MOST_FLAGS_PRINTED:
            say(f"  And {len(flags) - _MOST_FLAGS_PRINTED:,} more, which --json and mlabel report list.")
    if summary.sample_size:
        say(f"\n{summary.sample_size.sentences()}")
    _print_methods(summary.methods_sentence)
    print_notes(summary.notes)


def _print_methods(sentence: str) -> None:
    """Prints the methods sentence under its heading, or an empty line if there is none."""
    say(f"\nFor a paper's methods:\n  {sentence}\n" if sentence else "")


def _print_parts(work: WorkSummary, prefix: str = "") -> None:
    """Prints the judges, the split and the groups. Groups that neither differ nor were asked for get one line."""
    summary = work.disagreement
    if summary.judges:
        print_table(f"{prefix}The people, and each judge with them", summary.judges.table())
    if summary.rounds:
        say(f"\n{prefix}{summary.rounds.detail}")
        for title, table in summary.rounds.tables().items():
            print_table(f"{prefix}{title}", table)
    for drift in summary.drift[0 if prefix else 1 :]:  # Alone, a question's findings have the first.
        say(f"\n{prefix}{drift.message}")
    if split := work.split:
        print_table(f"{prefix}By {split.column}", split.table())
        say(split.note)
    for each in summary.groups.reported:
        if not (summary.compare or each.is_significant or each is summary.groups.dividing):
            if not prefix:
                say(f"\n{each.title}: {each.verdict}")
            continue
        print_table(f"{prefix}{each.title}", each.table())
        members = (f"{name}: {listed(members, most=30)}" for name, members in each.members.items())
        say("\n".join(members) if each is summary.groups.camps else each.verdict)
        print_table("Each group's share of votes for a class", each.shares_table())
        print_table("The items that divide them most", each.items_table(5))


def _print_reliability(work: WorkSummary) -> None:
    """Prints the reliability table of several questions, with each question's parts and the notes."""
    project, table = work.project, work.table
    say(f"{project.name}: {counted(len(project.as_read.items), 'item')}, {len(project.datasets):,} questions.\n")
    say(f"{table.finding.headline}.\n  {table.finding.detail}")
    print_table("Reliability", table.spelled())
    say(f"\n{table.legend}")
    print_table("Whole sets of ticks", table.spelled_sets())
    print_table("Alpha without each assessor", table.spelled_without_each())
    for name, each in work.by_question.items():
        if each.disagreement.is_divided and (cause := each.disagreement.cause):
            say(f"\n{listed([name])}: {cause.headline}.\n  {cause.detail}")
        _print_parts(each, f"{listed([name])}. ")
    _print_methods(table.methods_sentence)
    print_notes([*(note for each in table.summaries.values() for note in each.data.notes), *table.notes])
    if scales := list(table.likely_scales):
        say(f"Note: The classes of {listed(scales)} look like a scale. To treat them so: --level NAME=ordinal.")
    say("Add --question NAME for one question's findings, or --out table.xlsx to save this table.")
