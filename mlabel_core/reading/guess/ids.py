"""The search for the columns that name an item."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from mlabel_core.reading.columns import names
from mlabel_core.reading.guess.evidence import CLOSE, weighed
from mlabel_core.reading.guess.sample import ROW, Sample

_MOST_TRIED, _MOST_PARTS = 9, 4
# The share of rows that may break an id, as a few changed answers or mistyped texts do.
_FEW = 0.02
# From this strength, a heading is a usual one for an id.
_USUAL = 0.7


@dataclass(frozen=True)
class Key:
    """The columns that name an item. With `is_usual`, their names or the lack of any rival put that beyond doubt.

    `rival` is the next best id that groups the rows into other items, if there is one.
    """

    columns: tuple[str, ...]
    evidence: dict[str, float]
    is_usual: bool = True
    rival: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        """Returns the weighted evidence that these columns are the id."""
        # Between two single columns, even a few repeats speak for the other one.
        return weighed(self.evidence) - min(1.0, 200 * self.evidence["repeats"])


def find_key(sample: Sample, who: Sequence[str], taken: Collection[str], *, per_row: bool = False) -> Key:
    """Returns the columns that best name an item, given those that name the assessor and those that are `taken`.

    With `per_row`, a row holds all of an item's votes, so no two rows should share an id.
    """
    is_stated = bool(sample.having("item")) or sample.stated.is_complete
    free = [] if is_stated else sample.free_but(who, taken)
    pool = [c for c in [*free[:60], *names.find_all(free[60:], "item")[:3]] if _may_name_item(sample, c)]
    pool = sorted(pool, key=lambda column: -names.id_strength(column))[:_MOST_TRIED]
    witnesses = [column for column in pool if who and _describes_item(sample, column, who)]

    def key(columns: Sequence[str]) -> Key:
        apart = [*columns, *who, *sample.having("round"), *sample.having("question")]
        repeats = sample.repeats(apart) if columns and (who or per_row) else 0.0
        evidence = {
            "item_names": max(map(names.id_strength, columns), default=0.0),
            "id_parts": max(len(columns) - 1, 0),
            "repeats": repeats + float((sample.groups(columns) < 0).mean()) / 2,
            "no_overlap": 0.0 if per_row else 1 - sample.overlap(columns, who),
            "mixed_items": min(
                (sample.variation([c], columns) or 0.0 for c in witnesses if c not in columns), default=0
            ),
        }
        return Key(tuple(c for c in (*sample.columns, ROW) if c in columns), evidence)

    by_order = [ROW] if who and who[0] not in sample.columns and sample.is_aligned else []
    if is_stated:
        return key(sample.having("item") or by_order)
    if not (who or per_row):  # With nobody named, only a usual name or many different values tell an id.
        pool = [c for c in pool if names.id_strength(c) or sample.distinct(c) > max(12, sample.size / 12)]
    tried, best = list[Key](), key(())
    for parts in range(1, min(len(pool), _MOST_PARTS) + 1):
        tried += map(key, combinations(pool[: _MOST_TRIED - parts + 1], parts))
        best = max(tried, key=lambda each: each.score)
        if best.evidence["repeats"] < _FEW and best.evidence["no_overlap"] + best.evidence["mixed_items"] < 0.5:
            break
    is_broken = best.evidence["repeats"] > (0 if per_row else _FEW)
    strengths = [names.id_strength(column) for column in best.columns]
    is_named = max(strengths, default=0) >= _USUAL
    is_weak = len(best.columns) != 1 or best.evidence["no_overlap"] > 0.9
    if by_order and (is_broken or (is_weak and not is_named)) and (ordered := key(by_order)).score > best.score + 0.01:
        return replace(ordered, is_usual=bool(witnesses) and not ordered.evidence["mixed_items"])
    if not best.columns or (per_row and is_broken and (len(best.columns) > 1 or not is_named)):
        return replace(key(()), is_usual=per_row or len(sample.tables) == 1)
    others = [] if per_row else [each for each in tried if _differ(sample, best, each)]
    rival = max(
        others, key=lambda each: each.score, default=Key((), {"repeats": 1.0, "no_overlap": 1.0, "item_names": 0})
    )
    if len(best.columns) > 1:
        is_usual = min(strengths) > _USUAL
    elif per_row:  # Any id that tells the rows apart gives the same votes, unless a usual one says otherwise.
        is_usual = is_named or not any(names.id_strength(c) >= _USUAL and sample.repeats([c]) > 0.3 for c in pool)
    else:  # An id that leaves each vote alone may only number the rows.
        is_alone = best.evidence["no_overlap"] > 0.9 and rival.evidence["no_overlap"] < 0.5
        is_named &= not (is_alone and rival.evidence["item_names"] >= _USUAL)
        is_usual = is_named or (rival.score < best.score - CLOSE and rival.evidence["item_names"] < _USUAL)
    is_usual &= best.evidence["mixed_items"] < (_FEW if best.evidence["repeats"] else 0.25)
    return replace(best, is_usual=is_usual, rival=rival.columns)


def _differ(sample: Sample, one: Key, other: Key) -> bool:
    """Returns whether two ids group the rows into different items."""
    fewer = min(sample.distinct(*one.columns), sample.distinct(*other.columns))
    return sample.distinct(*one.columns, *other.columns) > fewer


def _may_name_item(sample: Sample, column: str) -> bool:
    """Returns whether a column could be an id or a part of one."""
    if names.id_strength(column):
        return sample.is_filled(column) and (
            sample.distinct(column) > 1 or names.rank(column, "item") == 0 or sample.size < 6
        )
    is_other = names.rank(column, "label") == 0 or names.says(column, "time", "derived", "round")
    is_other |= sample.profile(column).is_measured
    return not is_other and sample.fill(column) > 0.9 and sample.distinct(column) > 1


def _describes_item(sample: Sample, column: str, who: Sequence[str]) -> bool:
    """Returns whether a column describes the item so closely that an item's rows must agree on it."""
    profile = sample.profile(column)
    is_varied = len(profile.seen) > 12 and not profile.is_numeric and not profile.is_time
    return is_varied and sample.repeats([column, *who]) < 0.2 and sample.overlap([column], who) > 0.5
