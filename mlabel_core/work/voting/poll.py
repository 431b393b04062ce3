"""A vote on one piece of work: its rules, and the answer to each message from a voter's browser."""

import hashlib
import random
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Annotated, Any, Literal

import msgspec
import pandas as pd
from msgspec import Meta, Struct

from mlabel_core.analysis.allocation.advice import next_votes
from mlabel_core.data.dataset import UNKNOWN
from mlabel_core.data.errors import InputError
from mlabel_core.data.names import folded
from mlabel_core.support.memo import Memo, kept_with
from mlabel_core.teaching.bayes.figures import decimal, typed_number
from mlabel_core.teaching.classroom import EXERCISES, own_result, simulated_choices
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project
from mlabel_core.work.voting.ballots import Ballots
from mlabel_core.work.voting.dealer import HAND, Dealer, blind_columns
from mlabel_core.work.work import Work

MOST_VOTERS, MOST_NAME_CHARACTERS, MOST_PER_ITEM = 500, 30, 500
# Taps beyond these wait in the voter's browser, which sends them again.
TAPS_A_SECOND, MOST_TAPS_AT_ONCE = 10, 50
ADVICE_SECONDS, ADVICE_VOTES = 15, 500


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
        """Returns the work's rules. A vote whose stored rules are damaged is closed."""
        try:
            return msgspec.convert(project.extras.get("voting", {}), cls)
        except msgspec.ValidationError:
            return cls("closed")


def with_rules(project: Project, **changes: object) -> Project:
    """Returns the project with these fields of its vote's `Rules` replaced."""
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
        """Returns the sender's id, which is safe to store since it does not give the secret away."""
        return hashlib.sha256(self.secret.encode()).hexdigest()[:24]


def _decoded(sent: bytes) -> Message | None:
    """Returns the message in these bytes, or None if they hold none."""
    try:
        return msgspec.json.decode(sent, type=Message)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


class Poll:
    """The vote on a work as it stands. Make a new one for each batch of messages, and for each run of a page."""

    def __init__(self, work: Work) -> None:
        self._work, memo = work, kept_with(work, "voting", Memo)
        with work.lock:
            self._project, self.rules, reading = work.project, Rules.of(work.project), work.project.reading
            self.dealer = memo.get("dealer", reading, lambda: Dealer(reading.first, self._project.seed))
            self.questions = memo.get("questions", (reading, self._project.choices), self._questions)
            blind = memo.get("columns", reading, lambda: blind_columns(reading.first))
            self.columns, self.ballots = (
                blind if self.rules.columns is None else self.rules.columns,
                self.dealer.ballots,
            )
            self.dealer.catch_up(work.project.ballots)

    @property
    def simulated(self) -> int:
        """Returns how many of the voters are simulated."""
        return sum(name.startswith("Simulated ") for name in list(self.ballots.names.values()))

    def table(self) -> pd.DataFrame:
        """Returns a row per vote, with the columns that voters saw, since an item's id may be a mere number."""
        data = self._project.reading.first
        shown = data.content.filter(self.columns).drop(columns=list(data.picture_columns), errors="ignore")
        shown = shown.reset_index(drop=True).assign(item=data.items.astype(str))
        return Ballots(self._project.ballots).table().merge(shown, "left", "item", suffixes=("", " of item"))

    def replies(self, sent: Sequence[bytes]) -> list[dict[str, Any]]:
        """Records the taps in these browsers' messages with one write, and returns all that each browser is told."""
        messages = [_decoded(each) for each in sent]
        with self._work.lock:
            problems = [self._join(each.voter, each.name) if each else "" for each in messages]
            heard = [self._within_rate(each) if each else [] for each in messages]
            taps = ((each.voter, tap) for each, own in zip(messages, heard, strict=True) if each for tap in own)
            self._cast(*(entry for voter, tap in taps for entry in self._entries(voter, tap)))
        self._advise_if_due()
        return list(map(self._reply, messages, problems, heard))

    def _reply(self, message: Message | None, problem: str, heard: list[Tap]) -> dict[str, Any]:
        """Returns all that a browser is told, given why its voter could not join and which of its taps were taken."""
        if message is None:
            return {"refusal": "This page sent something that the server cannot read. Reload it."}
        voter, dealer, rules = message.voter, self.dealer, self.rules
        if voter in self.ballots.removed:
            return {"refusal": "You have been removed from this vote."}
        if voter not in self.ballots.names:
            return {"problem": problem}
        with self._work.lock:
            # Taps that must wait still take their items out of the hand, and count towards the voter's number.
            waiting = self._places([tap.item for tap in message.taps[len(heard) :]])
            seen = self.ballots.votes[voter].keys() | {dealer.items[place] for place in waiting}
            left = (rules.per_voter and rules.per_voter - len(seen)) if rules.stage == "open" else 0
            hand = dealer.deal(voter, self._places(message.hand[:HAND]), seen, rules.per_item, left)
        known = [place for place in self._places(message.need[:HAND]) if dealer.items[place] in seen]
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
        with self._work.lock:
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
        """Returns each question's classes, in the owner's order if there is one, less those that only gold names."""
        questions = {}
        for name, data in self._project.reading.questions.items():
            ordered = self._project.on(name).positions.of_classes(self._project.on(name).chosen.order or ())
            order = data.order_with(ordered[ordered != UNKNOWN])
            questions[name] = [str(data.classes[at]) for at in order if at not in data.gold_only]
        return questions

    def _places(self, handles: list[str]) -> list[int]:
        """Returns the places in the order of dealing of those handles that name an item."""
        return [self.dealer.place_of_handle[handle] for handle in handles if handle in self.dealer.place_of_handle]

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
        """Returns those of a voter's taps that may be taken now. Each moves the voter's clock on, up to the present."""
        now, clocks, voter = time.monotonic(), self.dealer.rate_clocks, message.voter
        if voter not in self.ballots.names:
            return []
        clock = max(clocks.get(voter, -float("inf")), now - MOST_TAPS_AT_ONCE / TAPS_A_SECOND)
        taps = message.taps[: max(0, round((now - clock) * TAPS_A_SECOND))]
        clocks[voter] = clock + len(taps) / TAPS_A_SECOND
        return taps

    def _entries(self, voter: str, tap: Tap) -> Iterator[Entry]:
        """Yields the entry that a tap stands for, unless the tap is late or answers nothing that was asked."""
        made: dict[str, Any] = {"question": tap.question, "author": voter, "id": f"{voter}-{tap.id}"}
        if tap.question == self.rules.guess != "" and not tap.item:
            if (guess := typed_number(tap.value[:20], is_percentage=True)) is not None:
                yield Entry("guess", value=decimal(guess), **made)
        elif self.rules.stage == "open" and tap.question in self.questions:
            for place in self._places([tap.item]) if tap.value in ("", *self.questions[tap.question]) else ():
                yield Entry("vote", self.dealer.items[place], tap.value, **made)

    def _cast(self, *entries: Entry) -> None:
        """Saves the entries with the work, and has the dealer count them."""
        if entries:
            self._work.cast(*entries)
            self.dealer.catch_up(self._work.project.ballots)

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
        """Returns how the voter did in the exercise."""
        entries = [entry for answers in list(self.ballots.votes[voter].values()) for entry in answers.values()]
        known = (entry for entry in entries if entry.value and entry.item in self.dealer.place_of_item)
        return own_result(EXERCISES[self.rules.exercise], [(self.dealer.gold(e.item), e.value) for e in known])
