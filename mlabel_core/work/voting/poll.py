"""A vote on one piece of work: its rules, which items each voter is dealt, and the replies to voters' browsers."""

import hashlib
import random
import re
import secrets
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, islice
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from mlabel_core.analysis.allocation.advice import next_votes
from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.data.picture import thumbnail
from mlabel_core.support.memo import Memo, kept_with
from mlabel_core.support.wording import shortened
from mlabel_core.teaching.bayes.figures import decimal, typed_number
from mlabel_core.teaching.classroom import EXERCISES, own_result, simulated_choices
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.review.queue import content_of
from mlabel_core.work.voting.ballots import Ballots
from mlabel_core.work.work import Work

MOST_VOTERS, MOST_NAME_CHARACTERS, MOST_PER_ITEM = 500, 30, 500
MOST_CHARACTERS, MOST_COLUMNS, PICTURE_SIDE = 20_000, 20, 640
# Taps beyond these wait in the voter's browser, which sends them again.
TAPS_A_SECOND, MOST_TAPS_AT_ONCE = 10, 50
ADVICE_SECONDS, ADVICE_VOTES = 15, 500
# A browser holds this many items, so that a tap shows the next one without waiting for the server.
HAND = 3
# After this long without a word from a voter, the items that they hold go to others.
HOLD_SECONDS = 60

_TELLING = "gold|truth|correct|label|class|target|pred|model|judge|score|conf|prob|vote|explan|reason"
_PROSE = r"[^\W\d]{2}\s|[^\x00-\x7f]"


class Rules(Struct, frozen=True):
    """What the owner has chosen, which the work keeps among its extras.

    Attributes:
        per_item: the most votes to collect on an item. Those in the files do not count towards it.
        per_voter: how many items each voter gets; None if they may go on until every item is full.
        columns: those that voters see; None for `blind_columns`.
        prompt: what voters are asked, where the work has a single question.
        exercise: the slug of the ready exercise that the work holds, if any.
        guess: the medical test in words, while voters are asked to guess its answer.
    """

    stage: Literal["open", "closed", "revealed"] = "open"
    per_item: Annotated[int, Meta(ge=1, le=MOST_PER_ITEM)] = 3
    per_voter: Annotated[int, Meta(ge=1)] | None = None
    by_gain: bool = False
    columns: list[str] | None = None
    prompt: str = ""
    exercise: str = ""
    guess: str = ""

    @classmethod
    def of(cls, project: Project) -> "Rules":
        """Returns the `Rules` that the owner chose for voting in the app, such as the most votes on an item. If the
        stored rules are damaged, it returns rules by which voting is closed.
        """
        try:
            return msgspec.convert(project.extras.get("voting", {}), cls)
        except msgspec.ValidationError:
            return cls("closed")


def with_rules(project: Project, **changes: object) -> Project:
    """Returns a `Project` with these fields of its `Rules` for voting in the app replaced."""
    return replace(project, extras={**project.extras, "voting": msgspec.structs.asdict(Rules.of(project)) | changes})


class Tap(Struct):
    """A vote, a skip (with no value) or, with no item, a guess. Its id lets a browser send it until it is heard."""

    id: Annotated[str, Meta(pattern=r"^\w{8,32}$")]
    item: str = ""
    question: str = ""
    value: str = ""


class Message(Struct):
    """All that a browser has to say, so that a message which is lost, merged or repeated does no harm.

    Attributes:
        secret: made and kept by the browser. The voter's id is its hash.
        name: the nickname under which to join.
        taps: those that the server has not yet said that it heard.
        hand, need: the handles of the unanswered items that the browser holds, and of those whose cards it lacks.
        have: the handles whose cards it has.
    """

    secret: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")]
    name: str | None = None
    taps: list[Tap] = []
    hand: list[str] = []
    need: list[str] = []
    have: list[str] = []

    @property
    def voter(self) -> str:
        """Returns the sender's id, a hash of their browser's secret, which is therefore safe to store."""
        return hashlib.sha256(self.secret.encode()).hexdigest()[:24]


def _decoded(sent: bytes) -> Message | None:
    """Returns the voter's `Message` in these bytes, or None if they hold none."""
    try:
        return msgspec.json.decode(sent, type=Message)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def blind_columns(data: Dataset) -> list[str]:
    """Returns the names of the columns that voters see by default: the texts, or failing those the numbers.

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
        self._place_of_handle = dict(zip(self.handles, count()))
        self.place_of_item = dict(zip(self.items, count()))
        self.votes = np.zeros(len(ids), np.int32)
        self.wanted: dict[int, int] = {}
        self.blind_columns = blind_columns(data)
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

    def places_of(self, handles: Sequence[str]) -> list[int]:
        """Returns a list of the positions, in the shuffled order of dealing, of the items that these handles name. A
        handle is what a browser knows an item by, and unknown ones are left out.
        """
        return [self._place_of_handle[handle] for handle in handles if handle in self._place_of_handle]

    def gold(self, item: str) -> str:
        """Returns the name of an item's true class. Only for an exercise, in which every item has one."""
        return str(self._data.classes[self._data.gold[self.rows[self.place_of_item[item]]]])

    def deal(
        self, voter: str, kept: Sequence[int], seen: Collection[str], per_item: int, left: int | None
    ) -> list[int]:
        """Hands a voter their next items, and returns a list of those items' positions in the shuffled order of
        dealing, the `kept` ones first.

        No item is one that they have `seen`, and none goes past `per_item` votes, counting those that others hold. A
        voter with a set number `left` gets that many all the same: the items then take `per_item` more votes each.
        """
        now, size = time.monotonic(), HAND if left is None else max(0, min(HAND, left))
        self._hands = {who: hand for who, hand in self._hands.items() if who != voter and hand[0] > now - HOLD_SECONDS}
        places = self.open_places(kept, per_item, is_endless=left is not None)
        hand = list(islice((place for place in places if self.items[place] not in seen), size))
        self._hands[voter] = now, hand
        return hand

    def open_places(self, kept: Sequence[int], per_item: int, *, is_endless: bool) -> Iterator[int]:
        """Returns an iterator over the positions, in the order of dealing, of the items with room for a vote.

        Each comes once: first those `kept`, then those `wanted`, then the rest.
        """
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
        """Returns the sorted positions, in the order of dealing, of up to `most` items that have the most votes."""
        voted = np.flatnonzero(self.votes)
        return sorted(voted[np.argsort(self.votes[voted], kind="stable")[-most:]].tolist())

    def _card(self, place: int, columns: tuple[str, ...], side: int = PICTURE_SIDE) -> dict[str, Any]:
        """Returns a dict of what a voter is shown of an item: its picture and these columns, or else its id."""
        data, row = self._data, self.rows[place]
        picture = thumbnail(data.pictures.get(data.items[row]), side) if data.pictures else None
        cells = content_of(data, row).items() if columns else ()
        shown = [(name, shortened(text, MOST_CHARACTERS)) for name, text in cells if name in columns]
        return {"picture": picture, "cells": shown if columns or picture else [("", self.items[place])]}


class Poll:
    """The vote on a work as it stands. Make a new one for each batch of messages, and for each run of a page."""

    def __init__(self, work: Work) -> None:
        self._work, memo = work, kept_with(work, "voting", Memo)
        with work.lock:
            self._project, self.rules, reading = work.project, Rules.of(work.project), work.project.reading
            self.dealer = memo.get("dealer", reading, lambda: Dealer(reading.first, self._project.seed))
            self.dealer.catch_up(work.project.ballots)
            self.questions = memo.get("questions", (reading, self._project.choices), self._questions)
        self.ballots = self.dealer.ballots
        self.columns = self.dealer.blind_columns if self.rules.columns is None else self.rules.columns

    @property
    def simulated(self) -> int:
        """Returns how many of the voters are simulated."""
        return sum(name.startswith("Simulated ") for name in list(self.ballots.names.values()))

    def table(self) -> pd.DataFrame:
        """Returns a table of the votes cast, with the columns that voters saw, since an id may be a mere number."""
        data = self._project.reading.first
        shown = data.content.filter(self.columns).drop(columns=list(data.picture_columns), errors="ignore")
        shown = shown.reset_index(drop=True).assign(item=data.items.astype(str))
        return Ballots(self._project.ballots).table().merge(shown, "left", "item", suffixes=("", " of item"))

    def replies(self, sent: Sequence[bytes]) -> list[dict[str, Any]]:
        """Records the votes, skips and guesses in these browsers' messages with one write, and returns a list with a
        dict to send back for each message.
        """
        messages = [_decoded(each) for each in sent]
        with self._work.lock:
            problems = [self._join(each.voter, each.name) if each else "" for each in messages]
            heard = [self._within_rate(each) if each else [] for each in messages]
            taps = ((each.voter, tap) for each, own in zip(messages, heard, strict=True) if each for tap in own)
            self._cast(*(entry for voter, tap in taps for entry in self._entries(voter, tap)))
        self._advise_if_due()
        return list(map(self._reply, messages, problems, heard))

    def _reply(self, message: Message | None, problem: str, heard: list[Tap]) -> dict[str, Any]:
        """Returns the reply to a browser's message, as a dict: the voter's items and progress, or a refusal.

        `problem` says why the voter could not join, and `heard` holds the taps that were taken.
        """
        if message is None:
            return {"refusal": "This page sent something that the server cannot read. Reload it."}
        voter, dealer, rules = message.voter, self.dealer, self.rules
        if voter in self.ballots.removed:
            return {"refusal": "You have been removed from this vote."}
        if voter not in self.ballots.names:
            return {"problem": problem}
        with self._work.lock:
            # Taps that must wait still take their items out of the hand, and count towards the voter's number.
            waiting = dealer.places_of([tap.item for tap in message.taps[len(heard) :]])
            seen = self.ballots.votes[voter].keys() | {dealer.items[place] for place in waiting}
            left = (rules.per_voter and rules.per_voter - len(seen)) if rules.stage == "open" else 0
            hand = dealer.deal(voter, dealer.places_of(message.hand[:HAND]), seen, rules.per_item, left)
        known = [place for place in dealer.places_of(message.need[:HAND]) if dealer.items[place] in seen]
        lacking = (place for place in hand + known if dealer.handles[place] not in message.have)
        return {
            "name": self.ballots.names.get(voter),
            "heard": [tap.id for tap in heard],
            "stage": rules.stage,
            "questions": list(self.questions.items()),
            "prompt": rules.prompt,
            "hand": [dealer.handles[place] for place in hand],
            "cards": {dealer.handles[place]: dealer.card(place, tuple(self.columns)) for place in lacking},
            "done": len(seen),
            "goal": rules.per_voter,
            "guess": rules.guess,
            "guessed": self.ballots.guesses[voter].get(rules.guess),
            "result": self._result(voter) if rules.stage == "revealed" and rules.exercise in EXERCISES else None,
        }

    def remove(self, voter: str) -> None:
        """Ends a voter's part in the vote. Their votes no longer count, and their items are dealt again."""
        self._cast(Entry("remove", value=voter))

    def simulate(self, people: int) -> None:
        """Adds simulated voters, named so, who each go through the whole exercise."""
        dealer, (question, classes) = self.dealer, next(iter(self.questions.items()))
        with self._work.lock:
            free = (name for number in count(1) if not self._is_taken(name := f"Simulated {number}"))
            for name in islice(free, min(people, MOST_VOTERS - len(self.ballots.names))):
                voter, dice = secrets.token_hex(12), random.Random(f"{self._project.seed} {name}")
                places = islice(dealer.open_places((), self.rules.per_item, is_endless=True), self.rules.per_voter)
                items = [dealer.items[place] for place in places]
                votes = zip(items, simulated_choices(dice, map(dealer.gold, items), classes), strict=True)
                cast = (Entry("vote", item, value, question=question, author=voter) for item, value in votes)
                self._cast(Entry("name", value=name, author=voter), *cast)

    def _questions(self) -> dict[str, list[str]]:
        """Returns a dict, by question, of the names of the classes that voters are offered. They are in the owner's
        order, and a class that only the gold names is left out.
        """
        questions = {}
        for name, each in self._project.by_question.items():
            data, order = each.as_read, each.positions.of_known_classes(each.chosen.order or ())
            questions[name] = [str(data.classes[at]) for at in data.order_with(order) if at not in data.gold_only]
        return questions

    def _is_taken(self, name: str) -> bool:
        """Returns whether a voter, or an assessor in the files, has this name in any spelling."""
        in_files = (data.assessors for data in self._project.reading.questions.values() if data.assessors is not None)
        return any(folded(name) in map(folded, names) for names in (self.ballots.names.values(), *in_files))

    def _join(self, voter: str, typed: str | None) -> str:
        """Adds a new voter who has typed a nickname. Returns the reason if that cannot be done, else an empty text."""
        if typed is None or voter in self.ballots.names or voter in self.ballots.removed:
            return ""
        name = " ".join("".join(letter for letter in typed if letter.isprintable() or letter.isspace()).split())
        if self.rules.stage != "open" and not self.rules.guess:
            return "This vote is closed."
        if not 0 < len(name) <= MOST_NAME_CHARACTERS:
            return f"Choose a nickname of 1 to {MOST_NAME_CHARACTERS} characters."
        if self._is_taken(name):
            return "That nickname is taken. Choose another."
        if len(self.ballots.names) >= MOST_VOTERS:
            return f"This vote is full: it takes {MOST_VOTERS} voters."
        self._cast(Entry("name", value=name, author=voter))
        return ""

    def _within_rate(self, message: Message) -> list[Tap]:
        """Returns a list of the message's `Tap`s (votes, skips and guesses) that the limit on a voter's rate lets
        through now, and counts them against that limit.
        """
        now, clocks, voter = time.monotonic(), self.dealer.rate_clocks, message.voter
        if voter not in self.ballots.names:
            return []
        clock = max(clocks.get(voter, -float("inf")), now - MOST_TAPS_AT_ONCE / TAPS_A_SECOND)
        taps = message.taps[: max(0, round((now - clock) * TAPS_A_SECOND))]
        clocks[voter] = clock + len(taps) / TAPS_A_SECOND
        return taps

    def _entries(self, voter: str, tap: Tap) -> Iterator[Entry]:
        """Yields the log `Entry` for a voter's vote, skip or guess, unless it is late or answers nothing that was
        asked.
        """
        made: dict[str, Any] = {"question": tap.question, "author": voter, "id": f"{voter}-{tap.id}"}
        if tap.question == self.rules.guess != "" and not tap.item:
            if (guess := typed_number(tap.value[:20], is_percentage=True)) is not None:
                yield Entry("guess", value=decimal(guess), **made)
        elif self.rules.stage == "open" and tap.question in self.questions:
            for place in self.dealer.places_of([tap.item]) if tap.value in ("", *self.questions[tap.question]) else ():
                yield Entry("vote", self.dealer.items[place], tap.value, **made)

    def _cast(self, *entries: Entry) -> None:
        """Saves the entries with the work, and has the dealer count them. One that came before is dropped."""
        with self._work.lock:
            if new := {entry.id: entry for entry in entries if entry.id not in self.ballots.ids}:
                ballots = (*self._work.project.ballots, *new.values())
                self._work.edit(lambda project: replace(project, ballots=ballots), needs_saving=True)
                self.dealer.catch_up(ballots)

    def _advise_if_due(self) -> None:
        """Asks Next votes anew where votes gain most, on a thread of its own, so that no tap waits for a fit."""
        if not self.rules.by_gain:
            self.dealer.wanted = {}
        elif time.monotonic() > self.dealer.advice_due:
            self.dealer.advice_due = float("inf")
            threading.Thread(target=self.follow_advice, daemon=True).start()

    def follow_advice(self) -> None:
        """Fits each question that has votes, and has the dealer start with the items on which more would gain most."""
        started, dealer = time.monotonic(), self.dealer
        with self._work.lock:
            project, cast = self._work.project, dealer.votes.copy()
        try:
            advised = next_votes({name: each.data for name, each in project.by_question.items()}, ADVICE_VOTES).votes
            places = ((dealer.place_of_item[str(item)], votes) for item, votes in advised.items())
            dealer.wanted = {place: int(cast[place] + votes) for place, votes in places}
        except InputError:  # Data that cannot be fitted yet is dealt in the usual order.
            dealer.wanted = {}
        finally:  # Fitting takes at most a fifth of the server's time.
            self.dealer.advice_due = time.monotonic() + max(ADVICE_SECONDS, 4 * (time.monotonic() - started))

    def _result(self, voter: str) -> dict[str, Any]:
        """Returns a dict for the voter's phone, with their score and confusion matrix in the exercise."""
        entries = [entry for answers in list(self.ballots.votes[voter].values()) for entry in answers.values()]
        known = (entry for entry in entries if entry.value and entry.item in self.dealer.place_of_item)
        return own_result(EXERCISES[self.rules.exercise], [(self.dealer.gold(e.item), e.value) for e in known])
