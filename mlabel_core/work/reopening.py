"""Reads the files of saved work again. A later reader may see them otherwise, but never keeps the work shut."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mlabel_core.data.errors import AmbiguousInput, InputError
from mlabel_core.reading import read_files
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.result import Reading
from mlabel_core.support.progress import Progress

_MOST_ATTEMPTS = 12


@dataclass(frozen=True)
class Reopened:
    """`refusal` is why the work's own options gave no reading, if `options` had to be other ones."""

    reading: Reading
    options: ReadOptions
    refusal: InputError | None


def read_somehow(
    uploads: Sequence[Upload], options: ReadOptions, settled: Mapping[str, Any], on_progress: Progress | None
) -> Reopened:
    """With the work's own options or, if those are refused, the nearest that are not."""
    waiting, refusal = [options], None
    tried: list[ReadOptions] = []
    while waiting and len(tried) < _MOST_ATTEMPTS:
        tried.append(attempt := waiting.pop(0))
        try:
            return Reopened(read_files(uploads, attempt, settled=settled, on_progress=on_progress), attempt, refusal)
        except InputError as error:
            refusal = refusal or error
            waiting = [each for each in (*_nearest(attempt, error), *waiting) if each not in tried]
    raise InputError(
        f"The files of this work can no longer be read. {refusal} Nothing is lost: the work file, which "
        '"mlabel saved export" writes, is a zip of those files and the decisions.'
    )


def _nearest(options: ReadOptions, error: InputError) -> Iterator[ReadOptions]:
    if isinstance(error, AmbiguousInput) and error.option == "question":
        alike = [name for name in error.choices if any(_is_alike(name, asked) for asked in options.questions)]
        yield replace(options, question=alike[0] if len(alike) == 1 else None)
    elif isinstance(error, AmbiguousInput) and error.choices:
        yield options.updated({error.option: next(iter(error.choices))})
    given = options.to_json()
    for dropped in given:
        yield ReadOptions.from_json({name: value for name, value in given.items() if name != dropped})
    yield ReadOptions(repeats=options.repeats, rename=options.rename, no_vote=options.no_vote)


def _is_alike(one: str, other: str) -> bool:
    """As "quality" and "picture quality" are."""
    first, second = (set(re.findall(r"[^\W_]+", name.casefold())) for name in (one, other))
    return bool(first and second) and (first <= second or second <= first)
