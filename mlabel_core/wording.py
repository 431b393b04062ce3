"""Small pieces of English that pages, reports and messages share."""

import re
from collections.abc import Sequence


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """'1 item', '1,204 items'."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[object], *, most: int = 5) -> str:
    """'"a", "b" and "c"', cut short after `most` names."""
    parts = [f'"{shortened(str(name), 60)}"' for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def abridged(name: str, length: int) -> str:
    """Keeps both ends, since long names often differ only in their last few characters."""
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"


def tallied(counts: Sequence[tuple[str, float]], *, most: int) -> str:
    """'finch ×2, robin ×1', cut short after `most` of these names and counts."""
    return ", ".join([*(f"{name} ×{round(count, 2):g}" for name, count in counts[:most]), *"…" * (len(counts) > most)])


def natural_key(name: object) -> tuple[int, float, list[str]]:
    """A sort key that puts -1 before 2, 2 before 10 and "rater 2" before "rater 10"."""
    text = str(name)
    if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", text):
        return 0, float(text), [text]
    return 1, 0.0, [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), text.casefold()), text]
