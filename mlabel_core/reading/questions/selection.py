"""The questions that are read: those that the user asked for, or else all that have classes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from mlabel_core.data.dataset import Doubt, Note
from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading.columns import names
from mlabel_core.reading.columns.headings import shared_words
from mlabel_core.reading.columns.profile import Profile
from mlabel_core.reading.options import ONE_QUESTION, ReadOptions
from mlabel_core.reading.settled import Settled
from mlabel_core.reading.votes.answers import Answers
from mlabel_core.reading.votes.classes import Vocabulary
from mlabel_core.reading.votes.collecting import Collected
from mlabel_core.reading.votes.tallying import Tally, tally
from mlabel_core.reading.votes.ticks import split_ticks
from mlabel_core.support.wording import listed


@dataclass(frozen=True, eq=False)
class Selection:
    """The questions that are read, those that could be, and what there is to say about the rest."""

    read: Mapping[str, Tally]
    offered: tuple[str, ...]
    remarks: tuple[Note | Doubt, ...]
    main: str | None


def select(
    answers: Mapping[str, Answers], main: str | None, options: ReadOptions, settled: Settled, file: str
) -> Selection:
    """A question that cannot be read is left out, unless it was asked for or there is no other."""
    offered = [name for name, own in answers.items() if len(own) and not is_remark(name, own)] or list(answers)
    wanted = [name for name in options.questions if name != ONE_QUESTION]
    if options.ticks == "each" and not all(names.spelled(answers, name) for name in wanted):
        wanted = []  # They may name the classes' own questions.
    wanted = chosen(wanted, list(answers), file)
    trusted = any("label" in each.get("columns", {}).values() for each in (vars(options), *options.files.values()))
    read, errors = {}, {}
    for name in wanted or offered:
        own = options.updated(options.per_question[name]) if name in options.per_question else options
        where = file if len(offered) == 1 else f'{file}, question "{name}",'
        try:
            read[name] = tally(answers[name], Vocabulary(own, where, settled.classes.get(name, ())), trusted=trusted)
        except InputError as error:
            if wanted or name == main or (isinstance(error, AmbiguousInput) and main is None and not settled.is_saved):
                raise
            errors[name] = error
    if not read:
        raise next(iter(errors.values()))
    remarks: list[Note | Doubt] = [_left_out(name, error, file) for name, error in errors.items()]
    if wanted and (others := [name for name in offered if name not in wanted]):
        said = f"read the {'question' if len(wanted) == 1 else 'questions'} {listed(wanted)}"
        remarks.append(Note("question", f"{file}: {said} and left out {listed(others)} (--question)."))
    elif unread := [name for name in answers if name not in (*offered, *wanted)]:
        remarks.append(Note("question", f"{file}: left out {listed(unread)}, whose answers are remarks or empty."))
    main = next(iter(read)) if len(read) == 1 else main if main in read else None
    return Selection(read, tuple(name for name in answers if name in (*offered, *wanted)), tuple(remarks), main)


def _left_out(name: str, error: InputError, file: str) -> Note | Doubt:
    if isinstance(error, AmbiguousInput) and error.option == "ticks":
        said = f'{file}: left out the question "{name}", some of whose answers name several classes.'
        return Doubt("ticks", said, {"ticks": "each"}, "Make a yes/no question of each class")
    return Note("question", f'Left out the question "{name}". {error}')


def as_named(wanted: Sequence[str], parts: Sequence[Collected]) -> list[str]:
    """A question may also be asked for by the words that its columns share, such as "photo urgency"."""
    headings = defaultdict(list)
    for part in parts if wanted else ():
        for vote in part.table.plan.votes:
            heading = part.table.export.wording.get(vote.column, str(part.table.heading(vote.column)))
            headings[part.renamed.get(vote.question)].append(heading)
    called = {names.key(shared_words(each)): name for name, each in headings.items() if name}
    known = [name for part in parts for name in part.answers]
    return [name if names.spelled(known, name) else called.get(names.key(name), name) for name in wanted]


def chosen(wanted: Sequence[str], offered: Sequence[str], file: str) -> list[str]:
    """The wanted questions as the files spell them."""
    found = {name: name if name in offered else names.spelled(offered, name) for name in wanted}
    if missing := [name for name, own in found.items() if own is None]:
        several = f"It has {len(offered):,} questions, {listed(offered, most=12)}."
        held = several if len(offered) > 1 else "It has only one, so leave --question out."
        choices = {name: name for name in offered[:200]}
        raise AmbiguousInput(f'{file} has no question "{missing[0]}". {held}', option="question", choices=choices)
    return [name for name in offered if name in found.values()]


def is_remark(name: str, answers: Answers) -> bool:
    """Whether the answers are comments in people's own words."""
    label = answers.label.take(slice(None, None, max(1, len(answers) // 1000)))
    if len(label.values) <= len(label.codes) / 2 or answers.is_ticked or answers.lists_candidates:
        return False
    profile = Profile.of(pd.Series(label.values.take(label.codes)))
    is_listed = any(len(each) > 1 for each in split_ticks(list(profile.seen), expected=False))
    return (profile.is_prose and not is_listed) or (names.says(name, "remark") and profile.variety > 0.5)
