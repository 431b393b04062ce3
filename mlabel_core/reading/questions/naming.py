"""Each question's Dataset under its name, with a tick-all-that-apply question's classes as questions of their own."""

from collections.abc import Mapping
from dataclasses import replace

from mlabel_core.reading.columns import names
from mlabel_core.reading.options import ONE_QUESTION, ReadOptions
from mlabel_core.reading.questions.selection import Selection, chosen
from mlabel_core.reading.result import UNNAMED, Reading
from mlabel_core.reading.votes.tallying import Question


def named(questions: Mapping[str, Question], selection: Selection, options: ReadOptions, file: str) -> Reading:
    datasets, ticked = {}, {}
    for name, question in questions.items():
        if question.by_class is None:
            datasets[name] = question.data
        else:
            ticked[name] = {own: f"{name}: {own}" if len(questions) > 1 else own for own in question.by_class}
            datasets |= {ticked[name][own]: data for own, data in question.by_class.items()}

    def spread(name: str) -> list[str]:
        return list(ticked[name].values()) if name in ticked else [name]

    wanted = [name for name in options.questions if name != ONE_QUESTION]
    if not all(names.spelled(questions, name) for name in wanted):  # Some may be classes.
        kept = {each for name in chosen(wanted, list({**questions, **datasets}), file) for each in spread(name)}
        datasets = {name: data for name, data in datasets.items() if name in kept}
    offered = tuple(each for name in selection.offered for each in spread(name))
    if offered != (UNNAMED,):
        datasets = {name: replace(data, question=name) for name, data in datasets.items()}
    main = next(iter(datasets)) if len(datasets) == 1 else selection.main
    whole = {name: each for name, each in ticked.items() if datasets.keys() >= set(each.values())}
    return Reading(datasets, main if main in datasets else None, offered, ticked=whole)
