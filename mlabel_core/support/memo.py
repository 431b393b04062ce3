"""Caches that stay bounded: a slot holds only its latest value, and lasts only as long as its owner.

A value that lasts as long as an object is its `cached_property`, or is `kept_with` it from outside its class. A value
that lasts as long as a visit is in the visitor's `Memo`: see `remembered` and `in_background` in `ui/`. A value that
lasts as long as the process is under `functools.cache` or `lru_cache`.
"""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")


class cached_property(functools.cached_property[T]):  # noqa: TID251
    """Python 3.11's own has one lock for all instances, so one visitor's large data would hold up everyone else."""

    def __init__(self, func: Callable[[Any], T]) -> None:
        super().__init__(func)
        self.lock = nullcontext()


class Memo:
    """Named slots, each of which holds the value that was computed for its latest key."""

    def __init__(self) -> None:
        self._slots: dict[str, tuple[object, Any]] = {}

    def get(self, slot: str, key: object, compute: Callable[[], T]) -> T:
        """Returns the value cached under the name `slot` if it was computed for an equal `key`. Otherwise it calls
        `compute`, caches that value in its place and returns it.
        """
        held = self._slots.get(slot)
        if held is None or held[0] != key:
            del held
            self.forget(slot)  # Frees the old value before the new one is built.
            held = self._slots[slot] = key, compute()
        value: T = held[1]
        return value

    def forget(self, slot: str) -> None:
        """Empties the slot."""
        self._slots.pop(slot, None)


_memos: WeakKeyDictionary[Any, Memo] = WeakKeyDictionary()


def kept_with(owner: object, slot: str, compute: Callable[[], T]) -> T:
    """Returns what `compute` gives, computed only once for the object `owner` and the cache name `slot`.

    The value is freed with its owner and so must not refer to it. The owner must be immutable.
    """
    return _memos.setdefault(owner, Memo()).get(slot, None, compute)
