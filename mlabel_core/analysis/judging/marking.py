"""Which assessors are judges. Only the user marks one; a name or an export can suggest it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.marks import refuse_marks
from mlabel_core.data.names import find_name
from mlabel_core.support.wording import listed, natural_key

_MODEL_NAME = re.compile(
    r"gpt|claude[\W_]*(\d|opus|sonnet|haiku)|gemini|gemma[\W_]*\d|llama|mi[sx]tral|qwen|deepseek|grok|prometheus"
    r"|(?<![a-z])(llm|ai[\W_]judge|model|bot|sonnet|opus|haiku|autorater)(?![a-z])|judge(?![a-z]|[\W_]*(\d+|[a-z])$)",
    re.IGNORECASE,
)


def assessor_names(data: Dataset) -> list[str]:
    """Returns a list of the names of the dataset's assessors in natural order, which is empty if it names none."""
    return [] if data.assessors is None else sorted(map(str, data.assessors), key=natural_key)


def everyone_in(questions: Mapping[str, Dataset]) -> list[str]:
    """Returns a sorted list of the names of all questions' assessors, and raises InputError if the data names none."""
    if names := {name for data in questions.values() for name in assessor_names(data)}:
        return sorted(names, key=natural_key)
    name = next(iter(questions.values())).name
    raise InputError(f"{name} does not say who gave each vote, so no assessor can be marked or excluded.")


def marked_judges(data: Dataset) -> list[str]:
    """Returns a list of the names of the assessors whom the user marked as judges and who vote in this dataset."""
    marked = set(map(str, data.judges))
    return [name for name in assessor_names(data) if name in marked]


def likely_judges(data: Dataset) -> list[str]:
    """Returns a list of the names of the assessors who seem to be models but are not marked as judges. Names alone
    never suggest everyone.
    """
    marked, names = set(marked_judges(data)), assessor_names(data)
    likely = [name for name in names if name not in marked and (name in data.models or _MODEL_NAME.search(name))]
    if len(likely) + len(marked) < len(names) or len(names) == 1:
        return likely
    return [name for name in likely if name in data.models]


def unread_models(questions: Mapping[str, Dataset]) -> list[str]:
    """Returns a list of the names of the models whose predictions are in the files, but were not read as votes."""
    read = {name for data in questions.values() for name in assessor_names(data)}
    return list(dict.fromkeys(name for data in questions.values() for name in data.models if name not in read))


def find_assessors(wanted: Iterable[object], known: list[str]) -> list[str]:
    """Returns a list of the wanted assessors' names as the data spells them, and raises InputError for an unknown name.
    Commas may join several names.
    """
    spelled = partial(find_name, names=known)
    names = [part for name in map(str, wanted) for part in ([name] if spelled(name) else name.split(","))]
    if unknown := [name for name in names if not spelled(name)]:
        raise InputError(f"There is no assessor {listed(unknown)}. Choose from {listed(known, most=20)}.")
    return list(dict.fromkeys(filter(None, map(spelled, names))))


def judges_on_each(questions: Mapping[str, Dataset], names: Iterable[object] | None) -> dict[str, Dataset]:
    """Returns a dictionary from each question that a judge answered to its Dataset, with the assessors in `names`
    marked as judges if any are given.
    """
    for data in questions.values():
        refuse_marks(data, "Comparing judges")
    first, everyone, unread = next(iter(questions.values())), everyone_in(questions), unread_models(questions)
    if wanted := [names] if isinstance(names, str) else list(() if names is None else names):
        judges = frozenset(find_assessors(wanted, [*everyone, *unread]))
        if missing := [name for name in unread if name in judges]:
            raise InputError(
                f'The reading has no votes by {listed(missing)}. Read predictions as votes: predictions="votes".'
            )
        # A DataFrame's assessors may be numbers, which a fit would not find by their text.
        own = (each for data in questions.values() if data.assessors is not None for each in data.assessors)
        marked = frozenset(each for each in own if str(each) in judges)
        questions = {name: replace(data, judges=marked) for name, data in questions.items()}
    if answered := {name: data for name, data in questions.items() if marked_judges(data)}:
        return answered
    choices = listed([*likely_judges(first), *unread] or everyone, most=20)
    raise InputError(f"Name the assessors that are judges, as in --judge NAME. Choose from {choices}.")
