"""`mlabel inspect`: how files were read."""

from mlabel_core.cli.reading_flags import as_arguments
from mlabel_core.cli.request import Request, describe_doubts
from mlabel_core.cli.terminal import print_notes, print_questions_json, say
from mlabel_core.reading import summary
from mlabel_core.support.wording import counted, listed, shortened
from mlabel_core.work.export import write_atomically

_MOST_CLASSES = 20


def run(request: Request) -> None:
    """Prints how the files are read, and writes that as a mapping if --save-mapping names a file."""
    save_mapping = request.flags["save_mapping"]
    project = request.read(may_doubt=save_mapping is None)
    if save_mapping:
        write_atomically(save_mapping, project.reading.mapping.to_bytes())
    questions = {name: each.data for name, each in project.by_question.items()}
    tables = [table for table in project.reading.tables if table.role != "ignore"]
    columns = [{"file": table.name, "name": each.name, "role": each.role} for table in tables for each in table.columns]
    if request.as_json:
        described = {name: summary.as_json(data) | {"columns": columns} for name, data in questions.items()}
        readings = [{"sentence": each.sentence, "mapping": each.mapping.to_json()} for each in project.reading.readings]
        doubts = [vars(doubt) | {"options": as_arguments(doubt.options)} for doubt in project.doubts]
        print_questions_json(described, project.reading.default, doubts=doubts, readings=readings)
        return
    if project.doubts:
        say(f"{describe_doubts(project)}\n\nThe first reading:")
    first = next(iter(questions.values()))
    say(f"{summary.sentence(questions)}\n")
    say(f"{first.name}: {counted(len(questions), 'question') if project.has_several else first.describe()}")
    say(f"Read as:  {summary.how_read(first)}")
    gold = []
    for name, data in questions.items():
        classes = [f"{shortened(each, 40)} ({n:,})" for each, n in summary.votes_per_class(data).items()]
        more = f" and {len(classes) - _MOST_CLASSES:,} more" if len(classes) > _MOST_CLASSES else ""
        heading = f"Question: {name}: {data.describe()}\n         " if project.has_several else "Classes: "
        say(f"{heading} {', '.join(classes[:_MOST_CLASSES])}{more}")
        if known := summary.gold_items(data):
            gold.append(counted(known, "item") + (f" for {name}" if project.has_several else ""))
    say(f"Features: {summary.describe_features(first)}")
    say(f"Gold:     {', '.join(gold) or 'none'}")
    if first.assessor_facts is not None:
        say(f"About the assessors: {listed(list(first.assessor_facts.columns), most=8)}")
    say("Columns:")
    for role in dict.fromkeys(each["role"] for each in columns):
        say(f"  {role:<9} {listed(list({each['name']: 0 for each in columns if each['role'] == role}), most=8)}")
    print_notes(note for data in questions.values() for note in data.notes)
