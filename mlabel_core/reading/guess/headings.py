"""Headings that cross two things, as tone_A, tone_B, topic_A and topic_B cross questions and assessors."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from mlabel_core.reading.columns import names

Halves: TypeAlias = dict[str, tuple[str, str]]

_EDGES = " \t\n_.,:;/|-–—"
_BOUNDARY = re.compile(r"(?<=[^\W_])(?=[\W_]+[^\W_])|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")
_SEPARATORS = (" - ", ": ", "[", "(", "_", ".", "|", "/")


def crossings(headings: Mapping[str, str]) -> list[Halves]:
    """Returns the ways to cut the headings in two so that both halves recur and most columns are covered."""
    if len(headings) < 4:
        return []
    headings = _counted_off(headings)
    for cuts in (_word_cuts(), _letter_cuts()):
        found = [halves for cut in cuts if (halves := recurring(_halved(headings, cut)))]
        if found:
            best = max(map(_coverage, found))
            return list({tuple(halves.items()): halves for halves in found if _coverage(halves) == best}.values())
    return []


def shared_words(headings: Sequence[str]) -> str:
    """Returns the words that all the headings have."""
    first, *others = (names.words(heading).split() for heading in headings)
    shared = set(first).intersection(*others)
    return " ".join(word for word in first if word in shared)


def stem(heading: str) -> str | None:
    """Returns 'face' for 'face_01' and 'r' for 'R B', or None if no number or lone letter ends it."""
    found = re.fullmatch(r"(.*?) ?\d+|(.+) \w", names.words(heading))
    return None if found is None else found[1] or found[2] or ""


def _counted_off(headings: Mapping[str, str]) -> dict[str, str]:
    """Returns the headings, with a number after each one that is repeated."""
    times, seen = Counter(headings.values()), Counter[str]()
    numbered = {}
    for column, heading in headings.items():
        seen[heading] += 1
        numbered[column] = f"{heading} - {seen[heading]}" if times[heading] > 1 else heading
    return numbered


def _ends_word(letter: str) -> bool:
    return letter.isalpha() and not letter.isupper()


def _boundaries(heading: str) -> list[int]:
    cases = (at for at in range(1, len(heading)) if _ends_word(heading[at - 1]) and heading[at].isupper())
    initials = (found.start() for found in re.finditer(r"(?<=[A-Z])[A-Z][a-z]", heading))
    return sorted({*cases, *initials, *(found.start() for found in _BOUNDARY.finditer(heading))})


def _word_cuts() -> Iterator[Callable[[str], int]]:
    boundaries: dict[str, list[int]] = {}

    def nth(heading: str, place: int) -> int:
        if heading not in boundaries:
            boundaries[heading] = _boundaries(heading)
        found = boundaries[heading]
        at = found[place] if -len(found) <= place < len(found) else -1
        # Sentences share their openings and endings by chance.
        return -1 if heading.count(" ") > 4 and heading[at - 1 : at + 2].replace(" ", "").isalpha() else at

    for separator in _SEPARATORS:
        yield lambda heading, mark=separator: heading.rfind(mark)  # type: ignore[misc]
        yield lambda heading, mark=separator: heading.find(mark)  # type: ignore[misc]
    for place in (-1, 0, -2, 1, -3, 2):
        yield lambda heading, place=place: nth(heading, place)  # type: ignore[misc]


def _letter_cuts() -> Iterator[Callable[[str], int]]:
    """Yields cuts for headings with no separator, such as tonea. A number is never cut."""

    def cut(heading: str, at: int) -> int:
        return at % len(heading) if len(heading) > abs(at) + 2 and heading.isalpha() else -1

    for at in (-1, 1, -2, 2, -3, 3):
        yield lambda heading, at=at: cut(heading, at)  # type: ignore[misc]


def _halved(headings: Mapping[str, str], cut: Callable[[str], int]) -> Halves:
    places = {column: cut(heading) for column, heading in headings.items()}
    halves = {c: (_bare(headings[c][:at]), _bare(headings[c][at:])) for c, at in places.items() if at > 0}
    lefts, rights = ({pair[side].casefold() for pair in halves.values()} for side in (0, 1))
    for column, heading in headings.items():  # As in tone and tone_2, one assessor may go unnamed.
        if heading.casefold() in lefts:
            halves[column] = (heading, "")
        elif heading.casefold() in rights:
            halves[column] = ("", heading)
    spelled: dict[str, str] = {}
    return {
        column: (spelled.setdefault(pair[0].casefold(), pair[0]), spelled.setdefault(pair[1].casefold(), pair[1]))
        for column in headings
        if (pair := halves.get(column))
    }


def _bare(half: str) -> str:
    half = half.strip(_EDGES)
    for opening, closing in ("()", "[]"):
        if half.count(opening) != half.count(closing) or (half[:1], half[-1:]) == (opening, closing):
            half = half.strip(opening + closing + _EDGES)
    return half


def recurring(halves: Halves) -> Halves:
    """Returns the columns both of whose halves are shared with others, or none unless each side has two names."""
    while True:
        lefts, rights = (Counter(pair[side] for pair in halves.values()) for side in (0, 1))
        kept = {column: pair for column, pair in halves.items() if lefts[pair[0]] > 1 and rights[pair[1]] > 1}
        if len(kept) == len(halves):
            return kept if min(len(lefts), len(rights)) > 1 and len(set(kept.values())) == len(kept) else {}
        halves = kept


def _coverage(halves: Halves) -> tuple[int, int, bool]:
    """Returns a key by which the cut that covers most, and then leaves a number with its word, is the best."""
    lefts, rights = zip(*halves.values(), strict=True)
    return (
        len(halves),
        -len(set(lefts)) * len(set(rights)),
        not any(all(map(str.isdigit, side)) for side in (lefts, rights)),
    )
