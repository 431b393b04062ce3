"""`mlabel judge`: whether each judge may replace a person, and the rates as the people would label them."""

from mlabel_core.analysis.judging.assessment import Assessment
from mlabel_core.analysis.judging.marking import judges_on_each
from mlabel_core.cli.agreement import summarise
from mlabel_core.cli.request import Request
from mlabel_core.cli.terminal import print_notes, print_questions_json, print_table, say
from mlabel_core.support.wording import listed


def run(request: Request) -> None:
    """Prints each judge's verdict, rate and mistakes on each question, and for comparisons its ranking."""
    work = summarise(request).without_likely_split()
    project = work.project
    judges_on_each({name: each.undecided for name, each in project.by_question.items()}, None)  # Refuses if none is.
    found = {name: each.assessment for name, each in work.by_question.items()}
    ranking = None
    if project.data.comparisons is not None:
        from mlabel_core.analysis.ranking import findings, leaderboard

        ranking = leaderboard.rank(project.data)
    if request.as_json:
        unanswered = {"judges": {}, "reason": "No judge answered this question."}
        questions = {name: each.to_json() if each else unanswered for name, each in found.items()}
        further = {"ranking": ranking.judges_json()} if ranking else {}
        print_questions_json(questions, project.reading.default, **further)
        return
    for question, each in found.items():
        if each:
            say(f"{question if project.has_several else project.name}: {each.data.describe()}.")
            _print_assessment(each)
    if ranking:
        print_table("Each judge's ranking", findings.judges_table(ranking))
    if missing := [name for name, each in found.items() if each is None]:
        say(f"No judge answered {listed(missing, most=20)}.")


def _print_assessment(found: Assessment) -> None:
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
