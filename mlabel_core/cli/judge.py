"""`mlabel judge`: whether each judge may replace a person, and the rates as the people would label them."""

from collections.abc import Callable
from dataclasses import replace
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import project_options
from mlabel_core.cli.marking import JudgingCommand, epsilon_option, judge_option
from mlabel_core.cli.scales import scale_options
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, say
from mlabel_core.support.wording import listed

if TYPE_CHECKING:
    import pandas as pd

    from mlabel_core.analysis.judging.assessment import Assessment
    from mlabel_core.work.project import Project


@click.command("judge", cls=JudgingCommand)
@project_options
@judge_option
@epsilon_option
@scale_options
@click.option("--by", metavar="COLUMN", help="Also give the rate within each value of this column, such as a system.")
@click.option("--exclude", metavar="ASSESSOR", multiple=True, help="Leave out this assessor's votes.")
@click.option("--audit-only", is_flag=True, help="Rest the rates on the audit in saved work alone.")
@json_option
def command(load: Callable[[], "Project"], exclude: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Test whether a model may replace a person, and estimate the true rate."""
    project = load()
    found = _assess(project, exclude, options)
    if as_json:
        print_json({**_as_json(project, found), "doubts": doubts_json(project.doubts)})
        return
    for question, each in found.items():
        say(f"{question if project.has_several else project.name}: {each.data.describe()}.")
        _describe(each)
        say()
    if unanswered := [name for name in project.datasets if name not in found]:
        say(f"No judge answered {listed(unanswered, most=20)}.")


def _assess(project: "Project", exclude: tuple[str, ...], options: dict[str, Any]) -> dict[str, "Assessment"]:
    from mlabel_core.analysis.judging.assessment import judge
    from mlabel_core.analysis.judging.marking import everyone_in, find_assessors, judges_on_each

    project = replace(project, excluded=project.excluded | set(find_assessors(exclude, everyone_in(project.datasets))))
    asked = project.by_question
    marked = judges_on_each({name: each.data for name, each in asked.items()}, None)
    return {
        name: judge(data, level=asked[name].scale[0], order=asked[name].scale[1], **options)
        for name, data in marked.items()
    }


def _as_json(project: "Project", found: dict[str, "Assessment"]) -> dict[str, Any]:
    unanswered = {"judges": {}, "reason": "No judge answered this question."}
    questions = {name: found[name].to_json() if name in found else unanswered for name in project.datasets}
    if not project.has_several:
        return questions[project.question]
    return {**questions.get(project.primary or "", {}), "questions": questions}


def _describe(found: "Assessment") -> None:
    from mlabel_core.analysis.judging import sentences, tables

    say(found.panel_sentences)
    print_notes(found.notes)
    say(f"\nWith an allowance of ε = {found.epsilon:g} for a judge being cheaper:")
    _print_table(tables.ranking(found))
    for judge in found.judges.values():
        say(f"\n{judge.verdict} {sentences.turning_point(judge.comparison)}".rstrip())
        say(f"{found.rate_sentence(judge, found.focus)} {sentences.precision(judge.rate, found.focus)}".rstrip())
        _print_table(tables.shares(judge.rate))
        if judge.parts:
            say(f"By {found.column}:")
            _print_table(tables.parts(judge.parts, found.focus))
        say(found.mistakes_sentence(judge, found.focus))
        print_notes(note for note in judge.notes if note.message != judge.reason)


def _print_table(table: "pd.DataFrame") -> None:
    if not table.empty:
        say(indent(table.to_string(index=False), "  "))
