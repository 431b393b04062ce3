"""Which items a voter is shown next, and the little that their browser is told about each."""

import hashlib
import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.names import folded
from mlabel_core.reading.pictures.thumbnails import thumbnail
from mlabel_core.support.wording import shortened
from mlabel_core.work.log import Entry
from mlabel_core.work.review.evidence import content_of
from mlabel_core.work.voting.ballots import Ballots

# A browser holds this many items, so that a tap shows the next one without waiting for the server.
HAND = 3
# After this long without a word from a voter, the items that they hold go to others.
HOLD_SECONDS = 60
MOST_CHARACTERS, MOST_COLUMNS, PICTURE_SIDE = 20_000, 20, 640

_TELLING = "gold|truth|correct|label|class|target|pred|model|judge|score|conf|prob|vote|explan|reason"
_PROSE = r"[^\W\d]{2}\s|[^\x00-\x7f]"


def blind_columns(data: Dataset) -> list[str]:
    """Returns the columns that voters see unless the owner chooses others: the texts, or failing those the numbers.

    An item with a picture shows only that. A column is left out if it might give an answer away, by its name or by
    having hardly more values than there are classes.
    """
    sample = data.content.iloc[:2000].astype("str")
    few = min(2 * len(data.classes), len(sample) - 1)
    varied = [name for name in sample if not re.search(_TELLING, folded(name)) and sample[name].nunique() > few]
    texts = [name for name in varied if sample[name].str.contains(_PROSE).mean() > 0.5]
    words = [name for name in varied if name in data.features and not pd.api.types.is_float_dtype(data.features[name])]
    measures = [name for name in varied if name in data.features]
    return [] if data.pictures else [str(name) for name in (texts or words or measures)[:MOST_COLUMNS]]


class Dealer:
    """Deals items in one shuffled order, filling each before it starts the next, so that votes overlap from the start.

    A browser knows an item only by a handle, since an id such as "cats/7.jpg" or its row may give the answer away.

    Attributes:
        handles, items, rows: each item's handle, id and position in the data, in the order of dealing.
        votes: how many voters have voted on each item, in that order.
        wanted: by an item's place in that order, the votes that it should reach before any other item is dealt.
        advice_due: when `wanted` should next be worked out, on the clock of `time.monotonic`.
        rate_clocks: by voter, the time up to which their allowance of taps is used.
    """

    def __init__(self, data: Dataset, seed: int) -> None:
        self._data, ids = data, [str(item) for item in data.items.tolist()]
        handles = [hashlib.blake2s(f"{seed} {item}".encode(), digest_size=8).hexdigest() for item in ids]
        self.rows = sorted(range(len(ids)), key=handles.__getitem__)
        self.handles, self.items = [handles[row] for row in self.rows], [ids[row] for row in self.rows]
        self.place_of_handle = dict(zip(self.handles, count()))
        self.place_of_item = dict(zip(self.items, count()))
        self.votes = np.zeros(len(ids), np.int32)
        self.wanted: Mapping[int, int] = {}
        self.ballots, self._entries_read, self.advice_due = Ballots(), 0, 0.0
        self.rate_clocks: dict[str, float] = {}
        self._hands: dict[str, tuple[float, list[int]]] = {}
        # Several voters get an item at about the same time, and decoding its picture is the slow part.
        self.card = lru_cache(128)(self._card)

    def catch_up(self, entries: Sequence[Entry]) -> None:
        """Takes in those of the work's entries that are new since the last call."""
        for entry in entries[self._entries_read :]:
            for item in self.place_of_item.keys() & self.ballots.add(entry):
                self.votes[self.place_of_item[item]] = len(self.ballots.voters[item] - self.ballots.removed)
        self._entries_read = len(entries)

    def gold(self, item: str) -> str:
        """Returns the name of an item's true class. Only for an exercise, in which every item has one."""
        return str(self._data.classes[self._data.gold[self.rows[self.place_of_item[item]]]])

    def deal(
        self, voter: str, kept: Sequence[int], seen: Collection[str], per_item: int, left: int | None
    ) -> list[int]:
        """Returns the places of the items that the voter now holds, starting with those that their browser `kept`.

        None is an item that they have `seen`, and none goes past `per_item` votes, counting those that others hold. A
        voter with a set number `left` gets that many all the same: the items then take `per_item` more votes each.
        """
        now, size = time.monotonic(), HAND if left is None else max(0, min(HAND, left))
        self._hands = {who: hand for who, hand in self._hands.items() if who != voter and hand[0] > now - HOLD_SECONDS}
        places = self.open_places(kept, per_item, is_endless=left is not None)
        hand = list(islice((place for place in places if self.items[place] not in seen), size))
        self._hands[voter] = now, hand
        return hand

    def open_places(self, kept: Sequence[int], per_item: int, *, is_endless: bool) -> Iterator[int]:
        """Returns the place of each item with room for a vote, once: those `kept`, those `wanted`, then the rest."""
        taken = self.votes.copy()
        np.add.at(taken, np.fromiter(chain.from_iterable(hand for _, hand in self._hands.values()), int), 1)
        limits = range(per_item, 1 + per_item + (int(taken.max()) if is_endless else 0), per_item)
        places = chain(
            # The first is on the voter's screen already.
            (place for place in kept if place == kept[0] or is_endless or taken[place] < per_item),
            (place for place, votes in self.wanted.items() if taken[place] < min(votes, per_item)),
            (int(place) for most in limits for place in np.flatnonzero(taken < most)),
        )
        yielded: dict[int, int] = {}
        return (place for turn, place in enumerate(places) if yielded.setdefault(place, turn) == turn)

    def fullest(self, most: int) -> list[int]:
        """Returns the places of the items that have the most votes, the latest among equals, in order."""
        voted = np.flatnonzero(self.votes)
        return sorted(voted[np.argsort(self.votes[voted], kind="stable")[-most:]].tolist())

    def _card(self, place: int, columns: tuple[str, ...], side: int = PICTURE_SIDE) -> dict[str, Any]:
        """Returns all that a voter is shown of an item: its picture and these columns, or failing both its id."""
        data, row = self._data, self.rows[place]
        picture = thumbnail(data.pictures.get(data.items[row]), side) if data.pictures else None
        cells = content_of(data, row).items() if columns else ()
        shown = [(name, shortened(text, MOST_CHARACTERS)) for name, text in cells if name in columns]
        return {"picture": picture, "cells": shown if columns or picture else [("", self.items[place])]}
