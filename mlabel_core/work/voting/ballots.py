"""What voters have sent, as entries that are only ever added, and how their votes join the data.

An entry's `author` is the voter's id, and its `action` is one of these. Of several alike, the latest counts.

    name    `value` is the voter's nickname.
    vote    `value` is the class chosen for `item` and `question`, or empty where the voter skipped the item.
    guess   `value` is a percentage, guessed in answer to the medical test that `question` spells out.
    remove  The owner has removed the voter whose id is `value`, so nothing that they sent counts.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mlabel_core.data.dataset import UNKNOWN, Dataset, Votes
from mlabel_core.work.choices import positions_in
from mlabel_core.work.log import Entry


class Ballots:
    """The entries that count so far. `add` takes in one more without going over the earlier ones.

    Attributes:
        ids: those of all the entries taken in, by which a tap that comes twice is known.
        names: each voter's nickname by their id, in the order in which they joined.
        votes: by voter, then item, then question, the latest "vote" entry.
        voters: by item, those who have a vote on it. A skip is none.
        guesses: by voter, then question, the latest guess as it was sent.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.ids: set[str] = set()
        self.names: dict[str, str] = {}
        self.removed: set[str] = set()
        self.votes: defaultdict[str, dict[str, dict[str, Entry]]] = defaultdict(dict)
        self.voters: defaultdict[str, set[str]] = defaultdict(set)
        self.guesses: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> Collection[str]:
        """Takes in one entry, and returns the ids of the items whose voters may have changed."""
        self.ids.add(entry.id)
        if entry.action == "remove":
            self.removed.add(entry.value)
            self.names.pop(entry.value, None)
            return self.votes[entry.value]
        if entry.action == "name" and entry.author not in self.removed:
            self.names[entry.author] = entry.value
        elif entry.action == "guess":
            self.guesses[entry.author][entry.question] = entry.value
        elif entry.action == "vote":
            answers = self.votes[entry.author].setdefault(entry.item, {})
            answers[entry.question] = entry
            self.voters[entry.item].discard(entry.author)
            self.voters[entry.item].update(each.author for each in answers.values() if each.value)
        return [entry.item]

    def table(self) -> pd.DataFrame:
        """Returns a table with a row for each vote that counts, the oldest first, in a form that mlabel reads."""
        rows = [
            (entry.item, name, entry.question, entry.value, entry.time)
            for voter, name in self.names.items()
            for answers in self.votes[voter].values()
            for entry in answers.values()
            if entry.value
        ]
        table = pd.DataFrame(rows, columns=["item", "assessor", "question", "label", "time"], dtype="str")
        return table.sort_values("time", kind="stable")


def takes_votes(data: Dataset) -> bool:
    """Returns whether people can vote on the data in the app, which they cannot on marks or comparisons."""
    return data.marks is None and data.comparisons is None


def with_ballots(
    datasets: Mapping[str, Dataset], ballots: Iterable[Entry], renamed_in: Callable[[str], Mapping[str, str]]
) -> dict[str, Dataset]:
    """Returns each question's Dataset by name, with the votes that were cast on it and each voter as an assessor.

    `renamed_in` gives a question's new names for classes. A vote whose item or class the data lacks is left out.
    """
    table = Ballots(ballots).table()
    if len(datasets) == 1 == table["question"].nunique():  # A lone question is the same one under any name.
        table["question"] = next(iter(datasets))
    return {name: _joined(data, table[table["question"] == name], renamed_in(name)) for name, data in datasets.items()}


def _joined(data: Dataset, table: pd.DataFrame, renamed: Mapping[str, str]) -> Dataset:
    """Returns a Dataset with the table's votes, which were cast in the app, added to its own and to its last round."""
    item, choice = positions_in(data.items, table["item"]), positions_in(data.classes, table["label"], renamed)
    table = table.assign(item=item, label=choice)[(item != UNKNOWN) & (choice != UNKNOWN)]
    table = table.drop_duplicates(["item", "assessor"], keep="last")
    if table.empty or not takes_votes(data):
        return data
    assessors, assessor = data.assessors, None
    if assessors is not None:
        newcomers = table["assessor"][positions_in(assessors, table["assessor"]) == UNKNOWN]
        assessors = assessors.append(pd.Index(newcomers.unique())).rename(assessors.name)
        assessor = positions_in(assessors, table["assessor"])
    since_1970 = pd.to_datetime(table["time"], utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    seconds = since_1970.dt.total_seconds().to_numpy()
    cast = Votes(table["item"].to_numpy(), assessor, table["label"].to_numpy(), np.ones(len(table)), time=seconds)
    rounds = {name: replace(each, assessors=assessors) for name, each in data.rounds.items()}
    if (last := next(reversed(rounds), None)) is not None:
        rounds[last] = replace(rounds[last], votes=_followed_by(rounds[last].votes, cast, len(data.items)))
    return replace(data, assessors=assessors, votes=_followed_by(data.votes, cast, len(data.items)), rounds=rounds)


def _followed_by(votes: Votes, cast: Votes, n_items: int) -> Votes:
    """Returns `Votes` that hold the files' votes and then those cast in the app. A vote that is in both counts once."""
    assessor = None
    if votes.assessor is not None and cast.assessor is not None:
        pairs = votes.assessor.astype(np.int64) * n_items + votes.item
        votes = votes.where(~np.isin(pairs, cast.assessor * n_items + cast.item))
        assessor = np.concatenate([np.asarray(votes.assessor), cast.assessor])
    times = np.full(len(votes), np.nan) if votes.time is None else votes.time
    item, choice = np.append(votes.item, cast.item), np.append(votes.choice, cast.choice)
    weight, time = np.append(votes.weight, cast.weight), np.append(times, np.asarray(cast.time))
    return Votes(item, assessor, choice, weight, votes.class_sets, time)
