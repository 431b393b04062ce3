"""`mlabel agreement`: the findings and the coefficients, or with several questions the reliability table."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import project_options, spare_inputs
from mlabel_core.cli.marking import JudgingCommand
from mlabel_core.cli.measuring import Measured, measuring_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, say
from mlabel_core.support.wording import counted, listed, told_apart

if TYPE_CHECKING:
    import pandas as pd

    from mlabel_core.analysis.disagreement.coefficients.splits import Split
    from mlabel_core.analysis.disagreement.summary import Summary
    from mlabel_core.analysis.judging.panel import PanelAgreement

_MOST_FLAGS_PRINTED = 10


@click.command("agreement", cls=JudgingCommand)
@project_options
@measuring_options
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the reliability table to a .csv, .xlsx, .md or .tex file.",
)
@json_option
def command(measure: Callable[[], Measured], out: Path | None, as_json: bool) -> None:
    """Measure how much the assessors agree."""
    from mlabel_core.report.reliability import reliability_bytes, reliability_format
    from mlabel_core.work.export import write_atomically

    if out:  # Refused before the wait, not after it.
        reliability_format(out)
        spare_inputs(out)
    found = measure()
    if out:
        write_atomically(out, reliability_bytes(found.table, reliability_format(out)))
    if as_json:
        print_json(_as_json(found))
        return
    if found.project.has_several:
        _describe_table(found)
    else:
        _describe(found.table.summaries[found.project.question], found.splits.get(found.project.question))
    if out:
        say(f"Wrote {out}.")


def _as_json(found: Measured) -> dict[str, Any]:
    project, table = found.project, found.table
    each = {name: _question_json(summary, found.splits.get(name)) for name, summary in table.summaries.items()}
    top = {"methods_sentence": table.methods_sentence} if project.primary is None else each[project.primary]
    several = {"questions": each, "reliability": table.to_json()} if project.has_several else {}
    return {**top, **several, "doubts": doubts_json(project.doubts)}


def _question_json(summary: "Summary", split: "Split | None") -> dict[str, Any]:
    comparisons = {column: each.to_json() for column, each in summary.comparisons.items()}
    camps = summary.perspectives and summary.perspectives.camp_comparison
    return {
        **summary.among_people.agreement.to_json(),
        "notes": [asdict(note) for note in summary.notes],
        "findings": [asdict(finding) for finding in summary.findings],
        "flags": _flags(summary),
        "split": split and {"column": split.column, "parts": {k: part.to_json() for k, part in split.parts.items()}},
        "judges": panel.to_json() if (panel := _panel(summary)) else None,
        "cause": summary.cause and summary.cause.kind,
        "comparison": next(iter(comparisons.values()), None),
        "comparisons": comparisons,
        "camps": camps and {**camps.to_json(), "members": camps.members},
        "methods_sentence": summary.methods_sentence,
        "fingerprint": summary.fingerprint,
    }


def _panel(summary: "Summary") -> "PanelAgreement | None":
    from mlabel_core.analysis.judging.panel import agreement_with_judges

    return agreement_with_judges(summary.data, summary.scaled.scale.level, summary.scaled.order)


def _flags(summary: "Summary") -> list[dict[str, str]]:
    if (assessors := summary.assessors) is None:
        return []
    return [
        {"assessor": str(assessors.names[who]), "kind": flag.kind, "evidence": flag.evidence}
        for who, flag in assessors.flags.items()
    ]


def _describe(summary: "Summary", split: "Split | None") -> None:
    from mlabel_core.analysis.disagreement.assessors.flags import KINDS

    say(f"{summary.data.name}: {summary.data.describe()}.\n")
    for finding in summary.findings:
        say(f"{finding.headline}.\n  {finding.detail}")
    say()
    for reading in summary.among_people.agreement.readings:
        say(f"{reading.title:<32}{reading.value:>9}  {reading.interval}".rstrip() + f"\n  {reading.meaning}")
    if summary.paradox:
        say(f"\n{summary.paradox}")
    _describe_parts(summary, split)
    if len(flags := _flags(summary)) > 1:
        say("\nFlagged:")
        for flag in flags[:_MOST_FLAGS_PRINTED]:
            say(f"  {flag['assessor']} ({KINDS[flag['kind']].lower()}): {flag['evidence']}")
        if len(flags) > _MOST_FLAGS_PRINTED:
            say(f"  And {len(flags) - _MOST_FLAGS_PRINTED:,} more, which --json and mlabel report list.")
    if summary.methods_or_why_not:
        say(f"\nFor a paper's methods:\n  {summary.methods_or_why_not}")
    if summary.notes:
        say()
        print_notes(summary.notes)


def _describe_parts(summary: "Summary", split: "Split | None", prefix: str = "") -> None:
    """The judges, the split, and the groups: whole if they were asked for or differ, and otherwise in a line."""
    if (panel := _panel(summary)) and panel.people:
        _tabulate(f"{prefix}The people, and each judge with them", panel.table())
    if split:
        _tabulate(f"{prefix}By {split.column}", split.table())
        say(split.note)
    for each in filter(None, [*summary.comparisons.values(), summary.camps]):
        if not (summary.compare or each.is_significant or each is summary.dividing):
            if not prefix:
                say(f"\n{each.title}: {each.verdict}")
            continue
        _tabulate(f"{prefix}{each.title}", each.table())
        if each is summary.camps:
            say("\n".join(f"{name}: {listed(members, most=30)}" for name, members in each.members.items()))
        else:
            say(each.verdict)
        _tabulate("Each group's share of votes for a class", each.shares_table())
        if len(each.dividing):
            _tabulate("The items that divide them most", each.items_table(5))


def _describe_table(found: Measured) -> None:
    project, table = found.project, found.table
    say(f"{project.name}: {counted(len(project.as_read.items), 'item')}, {len(project.datasets):,} questions.\n")
    say(f"{table.finding.headline}.\n  {table.finding.detail}")
    _tabulate("Reliability", table.spelled())
    say(f"\n{table.legend}")
    if table.sets:
        _tabulate("Whole sets of ticks", table.spelled_sets())
    if len(table.without_each.columns):
        _tabulate("Alpha without each assessor", table.spelled_without_each())
    for name, summary in table.summaries.items():
        if summary.is_divided:
            say(f"\n{listed([name])}: {summary.findings[0].headline}.\n  {summary.findings[0].detail}")
        _describe_parts(summary, found.splits.get(name), f"{listed([name])}. ")
    if table.methods_or_why_not:
        say(f"\nFor a paper's methods:\n  {table.methods_or_why_not}")
    say()
    print_notes(dict.fromkeys([*(note for each in table.summaries.values() for note in each.data.notes), *table.notes]))
    if scales := list(table.likely_scales):
        say(f"Note: The classes of {listed(scales)} look like a scale. To treat them so: --level NAME=ordinal.")
    say("Add --question NAME for one question's findings, or --out table.xlsx to save this table.")


def _tabulate(title: str, frame: "pd.DataFrame") -> None:
    """Names stand to the left and figures to the right."""
    columns = [
        told_apart((" ".join(str(cell).split()) for cell in [name, *column]), 48) for name, column in frame.items()
    ]
    widths = [max(map(len, column)) for column in columns]
    say(f"\n{title}:")
    for first, *rest in zip(*columns, strict=True):
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())
