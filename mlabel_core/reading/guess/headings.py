"""Headings that cross two things, as tone_A, tone_B, topic_A and topic_B cross questions and assessors."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.sample import Sample
from mlabel_core.reading.result import UNNAMED

# Each column's question, and its assessor or, in a survey, its item.
Grid: TypeAlias = dict[str, tuple[str, str]]

_EDGES = " \t\n_.,:;/|-–—"
_SEPARATOR = re.compile(r"(?<=[^\W_])(?=[\W_]+[^\W_])")
_JOINT = re.compile(r"(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])|(?<=[^\W\dA-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PAIRS_TRIED, _PAIRED = 6, 6


def grids(sample: Sample, columns: Sequence[str]) -> Iterator[Grid]:
    """Yields a dict for each likely way to cut the headings in two, from each column to a pair of its halves.

    The first half is taken for the question, and the second for the assessor or, in a survey, the item.
    """
    levels = {column: sample.export.levels[column] for column in columns if column in sample.export.levels}
    headings = {column: sample.heading(column) for column in columns if not names.is_feature(column)}
    for halves in [levels] if len({upper for upper, _ in levels.values()}) > 1 else _cuts(headings):
        for what, who in ((0, 1), (1, 0)):
            first = "0" if any(pair[who] == "1" for pair in halves.values()) else "1"
            yield {column: (pair[what] or UNNAMED, pair[who] or first) for column, pair in halves.items()}


def shared_words(headings: Sequence[str]) -> str:
    """Returns one text made of the words that all the headings have."""
    first, *others = (names.words(heading).split() for heading in headings)
    shared = set(first).intersection(*others)
    return " ".join(word for word in first if word in shared)


def stem(heading: str) -> str | None:
    """Returns a heading without its closing number or lone letter, as 'face' for 'face_01', or None if it has none."""
    found = re.fullmatch(r"(.*?) ?\d+|(.+) \w", names.words(heading))
    return None if found is None else found[1] or found[2] or ""


def item_strength(headings: Sequence[str]) -> float:
    """Returns a number from 0 to 1 for how much these headings look like the names of items."""
    is_item = [names.is_numbered_item(h) or len(h.split()) > 4 or re.search(r"\.(jpe?g|png|wav)$", h) for h in headings]
    if 2 * sum(map(bool, is_item)) > len(headings):
        return 1.0
    is_series = len(headings) > 6 and len(set(map(stem, headings))) == 1 and len(stem(headings[0]) or "") > 2
    return 0.5 if is_series and not names.person_strength(headings[0]) else 0.0


def _cuts(headings: dict[str, str]) -> list[Grid]:
    """Returns a list of up to two ways to cut the headings in half, each a dict from a column to its pair of halves.

    The one that covers more columns comes first.

    Each starts from two parts that often stand together.
    """
    times, seen, cuts = Counter(headings.values()), Counter[str](), list[tuple[str, tuple[str, str]]]()
    for column, heading in headings.items():
        seen[heading] += 1
        numbered = [(heading, str(seen[heading]))]
        cuts += [(column, pair) for pair in (numbered if times[heading] > 1 else _halves(heading))]
    # A half is spelled as in the first cut whose halves both recur, since other cuts are made by chance.
    uses = Counter(rest.casefold() for _, (rest, _) in cuts)
    likeliest = sorted((pair for _, pair in cuts), key=lambda pair: min(uses[half.casefold()] for half in pair) < 2)
    spelled = {half.casefold(): half for pair in reversed(likeliest) for half in pair}
    parts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column, (rest, part) in cuts:
        parts[spelled[rest.casefold()]].setdefault(spelled[part.casefold()], column)
    together = Counter(pair for own in parts.values() for pair in combinations(sorted(list(own)[:_PAIRED]), 2))
    found: dict[frozenset[frozenset[str]], Grid] = {}
    for (one, other), number in together.most_common(_PAIRS_TRIED * 3):
        rests = [rest for rest, own in parts.items() if one in own or other in own]
        beside = Counter(part for rest in rests if len(parts[rest]) > 1 for part in parts[rest])
        kept = {part for part, count in beside.items() if count >= max(2, number / 2) and (part or "" in (one, other))}
        rows = {rest: {part: c for part, c in parts[rest].items() if part in kept} for rest in rests}
        grid = {column: (rest, part) for rest, own in rows.items() if len(own) > 1 for part, column in own.items()}
        if number > 1 and len(grid) >= 0.8 * sum(len(own) for own in rows.values() if len(own) > 1):
            halves = {half for pair in grid.values() for half in enumerate(pair)}
            sets = (frozenset(column for column in grid if grid[column][side] == name) for side, name in halves)
            shape = frozenset(sets) if len(grid) < 200 else frozenset([frozenset(grid)])
            found[shape] = max(found.get(shape, grid), grid, key=lambda each: _cut_key(each, headings))
    return sorted(found.values(), key=lambda each: (len(each), _cut_key(each, headings)), reverse=True)[:2]


def _halves(heading: str) -> Iterator[tuple[str, str]]:
    """Yields pairs of a heading less one part, and that part: its first or last words, or a name like "coder 2"."""
    yield heading, ""
    is_sentence = heading.count(" ") > 4
    places = [found.start() for found in _SEPARATOR.finditer(heading)]
    # Sentences share their openings and endings by chance, so only punctuation cuts them.
    places = [at for at in places if not (is_sentence and heading[at - 1 : at + 2].replace(" ", "").isalpha())]
    places = sorted({*places, *(found.start() for found in _JOINT.finditer(heading))})
    if not places and heading.isalpha() and len(heading) > 3:
        places = [len(heading) - 1]
    for at in dict.fromkeys([*places[::-1][:4], *places[:4]]):
        yield (left := _bare(heading[:at])), (right := _bare(heading[at:]))
        yield right, left
    if (found := names.cut_at_voter(heading)) and found[1] and len(places) > 2:
        yield found[1], found[0]


def _cut_key(grid: Grid, headings: dict[str, str]) -> tuple[bool, int, int]:
    """Returns a sort key that favours cuts that name people, leave a number with its word and are at separators."""
    sides = [{pair[side] for pair in grid.values()} for side in (0, 1)]
    is_named = any(all(names.person_strength(name) >= 0.8 for name in side) for side in sides)
    separated = sum(len(headings[column]) > len(rest) + len(part) for column, (rest, part) in grid.items())
    return is_named, -sum(all(map(str.isdigit, side)) for side in sides), separated


def _bare(half: str) -> str:
    """Returns half a heading without the punctuation and brackets around it."""
    half = half.strip(_EDGES)
    for opening, closing in ("()", "[]"):
        if half.count(opening) != half.count(closing) or (half[:1], half[-1:]) == (opening, closing):
            half = half.strip(opening + closing + _EDGES)
    return half
