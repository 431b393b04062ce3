"""`mlabel inspect`: how files were read."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlabel_core.cli.inputs import describe_doubts, project_options, spare_inputs
from mlabel_core.cli.terminal import doubts_json, json_option, print_json, print_notes, say
from mlabel_core.support.wording import counted, listed, shortened

if TYPE_CHECKING:
    from mlabel_core.data.dataset import Dataset
    from mlabel_core.work.project import Project

_MOST_CLASSES = 20


@click.command("inspect")
@project_options
@json_option
@click.option(
    "--save-mapping", type=click.Path(path_type=Path), metavar="FILE", help="Write the reading as JSON, for --mapping."
)
def command(load: Callable[..., "Project"], as_json: bool, save_mapping: Path | None) -> None:
    """Show how files are read, and all that was skipped, merged or guessed."""
    from mlabel_core.reading import summary
    from mlabel_core.work.export import write_atomically

    project = load(may_doubt=save_mapping is None)
    if save_mapping:
        spare_inputs(save_mapping)
        write_atomically(save_mapping, project.reading.mapping.to_bytes())
    questions = {name: each.data for name, each in project.by_question.items()}
    if not as_json:
        if project.doubts:
            say(f"{describe_doubts(project)}\n\nThe first reading:")
        _describe(questions)
        return
    described = {name: summary.as_json(data) for name, data in questions.items()}
    several = {"questions": described} if len(described) > 1 else {}
    readings = [{"sentence": each.sentence, "mapping": each.mapping.to_json()} for each in project.reading.readings]
    own = described.get(project.primary or "", {})
    print_json({"doubts": doubts_json(project.doubts), "readings": readings, **own, **several})


def _describe(questions: Mapping[str, "Dataset"]) -> None:
    from mlabel_core.reading import summary
    from mlabel_core.reading.sentence import sentence

    say(f"{sentence(questions)}\n")
    first = next(iter(questions.values()))
    if len(questions) == 1:
        say(f"{first.name}: {first.describe()}")
        say(f"Read as:  {summary.how_read(first)}")
        say(f"Classes:  {_classes(first)}")
    else:
        say(f"{first.name}: {counted(len(questions), 'question')}")
        say(f"Read as:  {summary.how_read(first)}")
        for name, data in questions.items():
            say(f"Question: {name}: {data.describe()}")
            say(f"          {_classes(data)}")
    say(f"Features: {summary.describe_features(first)}")
    gold = [
        counted(summary.gold_items(data), "item") + f" for {name}" * (len(questions) > 1)
        for name, data in questions.items()
        if summary.gold_items(data)
    ]
    say(f"Gold:     {', '.join(gold) or 'none'}")
    if first.assessor_facts is not None:
        say(f"About the assessors: {listed(list(first.assessor_facts.columns), most=8)}")
    roles: dict[tuple[str, str], str] = {}
    for data in questions.values():
        # Each question sees the others' columns as left out.
        for column in data.origin.columns:
            if roles.get((column.file, column.name), "ignore") == "ignore":
                roles[column.file, column.name] = column.role
    by_role: dict[str, dict[str, None]] = {}
    for (_, name), role in roles.items():
        by_role.setdefault(role, {})[name] = None
    say("Columns:")
    for role, columns in by_role.items():
        say(f"  {role:<9} {listed(list(columns), most=8)}")
    print_notes(dict.fromkeys(note for data in questions.values() for note in data.notes))


def _classes(data: "Dataset") -> str:
    from mlabel_core.reading.summary import votes_per_class

    classes = [f"{shortened(name, 40)} ({number:,})" for name, number in votes_per_class(data).items()]
    more = f" and {len(classes) - _MOST_CLASSES:,} more" if len(classes) > _MOST_CLASSES else ""
    return f"{', '.join(classes[:_MOST_CLASSES])}{more}"
