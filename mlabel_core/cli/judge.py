"""`mlabel judge`: whether each judge may replace a person, and the rates as the people would label them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mlabel_core.cli.inputs import project_options
from mlabel_core.cli.measuring import JudgingCommand, epsilon_option, measuring_options, print_table
from mlabel_core.cli.terminal import json_option, print_json, print_notes, say
from mlabel_core.support.wording import listed

if TYPE_CHECKING:
    from mlabel_core.analysis.judging.assessment import Assessment
    from mlabel_core.work.summary import WorkSummary


@click.command("judge", cls=JudgingCommand)
@project_options
@measuring_options
@epsilon_option
@click.option("--audit-only", is_flag=True, default=None, help="Rest the rates on the audit in saved work alone.")
@json_option
def command(measure: Callable[[], "WorkSummary"], as_json: bool) -> None:
    """Test whether a model may replace a person, and estimate the true rate."""
    from mlabel_core.analysis.judging.marking import judges_on_each

    work = measure().without_likely_split()
    project = work.project
    judges_on_each({name: each.undecided for name, each in project.by_question.items()}, None)  # Refuses if none is.
    found = {name: each.assessment for name, each in work.by_question.items()}
    ranking = None
    if project.data.comparisons is not None:
        from mlabel_core.analysis.ranking import findings, leaderboard

        ranking = leaderboard.rank(project.data)
    if as_json:
        unanswered = {"judges": {}, "reason": "No judge answered this question."}
        questions = {name: each.to_json() if each else unanswered for name, each in found.items()}
        main = questions.get(project.reading.default or "", {})
        top: dict[str, Any] = {**main, "questions": questions} if project.has_several else questions[project.question]
        top |= {"ranking": ranking.judges_json()} if ranking else {}
        print_json({**top, "doubts": []})
        return
    for question, each in found.items():
        if each:
            say(f"{question if project.has_several else project.name}: {each.data.describe()}.")
            _print_assessment(each)
    if ranking:
        print_table("Each judge's ranking", findings.judges_table(ranking))
    if missing := [name for name, each in found.items() if each is None]:
        say(f"No judge answered {listed(missing, most=20)}.")


def _print_assessment(found: "Assessment") -> None:
    """Prints the ranking of one question's judges, then each judge's verdict, rate and mistakes."""
    say(found.panel_sentences)
    print_notes(found.notes)
    print_table(f"With an allowance of ε = {found.epsilon:g} for a judge being cheaper", found.ranking_table())
    for judge in found.judges.values():
        say(f"\n{judge.verdict} {judge.test.turning_point if judge.test else ''}".rstrip())
        say(f"{judge.rate.sentence(found.focus)} {judge.rate.precision(found.focus)}".rstrip())
        say(found.mistakes_sentence(judge))
        print_notes(note for note in judge.notes if note.message != judge.reason)
        print_table("The rates", judge.rate.table())
        print_table(f"By {found.column}", judge.parts_table(found.focus))
    say()
