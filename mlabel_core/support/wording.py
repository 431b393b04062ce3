"""Small pieces of English that pages, reports and messages share."""

import re
from collections.abc import Iterable, Sequence
from os.path import commonprefix


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """Returns a text of a number with its noun, such as "1 item" or "1,204 items"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def roughly(count: float) -> str:
    """Returns a count as text to two figures, such as "1,200"."""
    return f"{float(f'{count:.2g}'):,.0f}"


def listed(names: Sequence[object], *, most: int = 5) -> str:
    """Returns one text that lists the names in quotes, such as '"a", "b" and "c"', cut short after `most` names."""
    parts = [f'"{name}"' for name in told_apart(names[:most], 60)]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return joined(parts)


def joined(parts: Sequence[str]) -> str:
    """Returns one text that joins the parts with commas and a final "and", such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def shortened(text: str, length: int) -> str:
    """Returns the text, cut to `length` with an ellipsis at its end if it is longer."""
    return text if len(text) <= length else text[: length - 1] + "…"


def abridged(name: str, length: int) -> str:
    """Returns a name cut to `length` by an ellipsis in its middle, since long names often differ only at the end."""
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"


def told_apart(names: Iterable[object], length: int) -> list[str]:
    """Returns a list of the names, each shortened to about `length` characters and still distinct from the others.
    Where names are too long, a long beginning that all of them share is dropped first.

    Names that would still look alike show where they differ, or else a number.
    """
    whole = [str(name) for name in names]
    words = re.sub(r"[^\W_]*$", "", commonprefix(whole)) if len(set(whole)) > 1 else ""  # noqa: RUF071
    is_dropped = len(words) > length // 2 and max(map(len, whole)) > length
    short = {name: abridged("…" + name[len(words) :] if is_dropped else name, length) for name in whole}
    for group in _alike(short):
        first, last = min(group), max(group)
        shared = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
        start = max(shared - length // 6, 0)
        short |= {name: ("…" if start > 0 else "") + abridged(name[start:], length - 1) for name in group}
    for group in _alike(short):
        short |= {name: f"{short[name]} ({number})" for number, name in enumerate(group, 1)}
    return [short[name] for name in whole]


def _alike(spellings: dict[str, str]) -> list[list[str]]:
    """Returns a list of the groups of names that share one short spelling."""
    groups: dict[str, list[str]] = {}
    for name, spelled in spellings.items():
        groups.setdefault(spelled, []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def tallied(counts: Sequence[tuple[str, float]], *, most: int) -> str:
    """Returns names and counts as text, such as "finch ×2, robin ×1", cut short after `most` of them."""
    text = ", ".join(f"{name} ×{round(count, 2):g}" for name, count in counts[:most])
    return f"{text}, …" if len(counts) > most else text


def natural_key(name: object) -> tuple[int, float, list[str]]:
    """Returns a sort key that puts -1 before 2, 2 before 10 and "rater 2" before "rater 10"."""
    text = str(name)
    if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", text):
        return 0, float(text), [text]
    return 1, 0.0, [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), text.casefold()), text]
