"""One question's answers as votes for classes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlabel_core.data.dataset import Dataset, Doubt, Names, Note, Votes
from mlabel_core.data.errors import InputError
from mlabel_core.reading import limits
from mlabel_core.reading.apply.answers import Answers
from mlabel_core.reading.apply.classes import Vocabulary
from mlabel_core.reading.apply.gold import Gold, GoldCells
from mlabel_core.reading.apply.hierarchy import leaves_of, refuse_unknown
from mlabel_core.reading.apply.repeats import Repeats, is_latest, join_ticks, seconds, settle_repeats
from mlabel_core.reading.cells import Factor, as_text, index_of, lookup, text_of
from mlabel_core.reading.columns.profile import NUMBER
from mlabel_core.reading.table import Table
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import counted, listed, natural_key, shortened


@dataclass(frozen=True, eq=False)
class CodedAnswers:
    """A question's answers with their classes settled, as tuples of keys, and one for each item and assessor."""

    answers: Answers
    vocabulary: Vocabulary
    repeats: Repeats

    @property
    def has_ticks(self) -> bool:
        """Returns whether an answer may name several classes, or none."""
        return self.answers.is_ticked or any(len(keys) != 1 for keys in self.answers.label.values)

    def is_in(self, hierarchies: Sequence[Table]) -> bool:
        """Returns whether the hierarchies name any of this question's classes."""
        known = {self.vocabulary.key(cell) for table in hierarchies for cell in table.frame.to_numpy(object).ravel()}
        return any(key in known for keys in self.answers.label.values for key in keys)


@dataclass(frozen=True, eq=False)
class Question:
    """A question's Dataset and, if it is tick-all-that-apply, a yes/no Dataset for each class, by its name."""

    data: Dataset
    doubts: tuple[Doubt, ...] = ()
    by_class: Mapping[str, Dataset] | None = None


def tally(answers: Answers, vocabulary: Vocabulary, *, trusted: bool) -> CodedAnswers:
    """Returns the answers with their classes and repeats settled. `trusted` labels are never free text."""
    label, options = answers.label.used(), vocabulary.options
    if len(label.codes):
        label = vocabulary.read(
            label, answers.file, lists_candidates=answers.lists_candidates, is_ticked=answers.is_ticked, trusted=trusted
        )
    if not any(label.values) and not options.classes:
        raise InputError(
            f"{vocabulary.file} has no votes: every label is empty or skipped. Export it again once items are "
            "labelled, or say which column holds the votes (--column NAME=label)."
        )
    answers, voted = replace(answers, label=label), label.codes >= 0
    answers = answers if voted.all() else answers.take(voted)
    answers, repeats = settle_repeats(
        join_ticks(answers) if options.repeats == "ticks" else answers, options, vocabulary.file
    )
    return CodedAnswers(replace(answers, label=answers.label.used()), vocabulary, repeats)


def question_of(
    tallied: CodedAnswers, shared: Dataset, golds: Sequence[GoldCells], hierarchies: Sequence[Table], *, each: bool
) -> Question:
    """Returns the question's votes added to the `shared` data. With `each`, every class is a yes/no question."""
    answers, vocabulary, size = tallied.answers, tallied.vocabulary, len(shared.items)
    choices: list[tuple[str, ...]] = answers.label.values.tolist()
    voted = {key for choice in choices for key in choice}
    declared = {key for name in (*answers.classes, *vocabulary.options.classes) if (key := vocabulary.learn(name))}
    is_tree = bool(hierarchies or vocabulary.options.class_separator)
    gold = Gold(golds, size, vocabulary, voted | declared, lenient=is_tree, ticked=each)
    leaves = {key: frozenset([key]) for key in voted.union(declared, gold.keys)}
    if is_tree:
        leaves = leaves_of(leaves, hierarchies, vocabulary)
        refuse_unknown(voted | declared, leaves, hierarchies[0].name if hierarchies else "", vocabulary)
    named = {key: vocabulary.name(key) for key in frozenset().union(*leaves.values())}
    keys = sorted(named, key=lambda key: _sort_key(named[key]))
    classes, position = index_of(named[key] for key in keys), {key: place for place, key in enumerate(keys)}
    _check_size(classes, size, vocabulary.file)

    def members(choice: Iterable[str]) -> tuple[int, ...]:
        return tuple(sorted({position[leaf] for key in choice for leaf in leaves.get(key, ())}))

    people = answers.assessor.used() if answers.assessor and answers.assessor.codes.min(initial=0) >= 0 else None
    votes = _votes(answers, [members(choice) for choice in choices], len(keys), people)
    if answers.time and len(times := seconds(answers.time, vocabulary.options)) == 1:
        votes = replace(votes, time=None if np.isnan(times[0]).all() else times[0])
    known = gold.positions({key: position[next(iter(held))] for key, held in leaves.items() if len(held) == 1})
    notes = [*vocabulary.notes, *tallied.repeats.notes, *([] if each else _sets(votes, len(keys))), *gold.notes]
    data = replace(
        shared,
        classes=classes,
        assessors=people.values if people else None,
        votes=votes,
        gold=known,
        gold_only=tuple(sorted(position[key] for key in gold.new_keys - declared)),
    ).with_origin(notes=(*notes, *_unusual(votes, classes, people, size)))
    data = _in_rounds(data, answers, keeps_all=vocabulary.options.repeats == "all")
    by_class = _yes_or_no(data, Factor(gold.coded.codes, index_of(map(members, gold.coded.values)))) if each else None
    return Question(data, tuple(gold.doubts), by_class)


def _in_rounds(data: Dataset, answers: Answers, *, keeps_all: bool) -> Dataset:
    """Returns the data with each round's votes as a Dataset, and each assessor's latest vote as its own."""
    if answers.round is None or len(np.unique((coded := answers.round.used()).codes)) < 2:
        return data
    names = as_text(coded.values).tolist()
    is_numbered = all(any(map(str.isdigit, name)) for name in names)
    order = sorted(range(len(names)), key=lambda code: natural_key(names[code]) if is_numbered else code)
    if coded.codes.min() < 0:  # Votes that name no round came before the first that does.
        names, order = [*names, "earlier" if "1" in names else "1"], [len(names), *order]
    place = np.argsort(order)[coded.codes]
    rounds = {names[code]: replace(data, votes=data.votes.where(place == n)) for n, code in enumerate(order)}
    latest = np.ones(len(place), bool) if keeps_all else is_latest(answers, place)
    said = f"Read {len(rounds):,} rounds, {listed(list(rounds))}."
    if not latest.all():
        said += f" Figures that are not by round use each assessor's latest vote, and so leave out {(~latest).sum():,}."
    return replace(data, votes=data.votes.where(latest), rounds=rounds).noting(Note("rounds", said))


def _check_size(classes: Names, items: int, file: str) -> None:
    """Raises an InputError if there are too many classes, unless all of them are numbers."""
    if not all(NUMBER.fullmatch(text_of(name) or "") for name in classes):
        limits.check(len(classes), limits.CLASSES, file, "classes", "If they are free text, name another column.")
        limits.check(items * len(classes), limits.ITEMS_BY_CLASSES, file, "items × classes", "Split the items.")


def _votes(answers: Answers, members: list[tuple[int, ...]], classes: int, people: Factor | None) -> Votes:
    """Returns the answers as votes, given the positions of the classes that each distinct label names."""
    sets = {each: classes + n for n, each in enumerate(sorted({each for each in members if len(each) != 1}))}
    choice = np.array([sets[each] if each in sets else each[0] for each in members], np.intp)[answers.label.codes]
    weight = np.ones(len(choice)) if answers.weight is None else answers.weight
    return Votes(answers.item.codes, people.codes if people else None, choice, weight, tuple(sets))


def _yes_or_no(data: Dataset, gold: Factor) -> dict[str, Dataset]:
    """Returns a yes/no Dataset for each class. `gold` has the positions of each item's true classes."""
    limits.check(len(data.classes), limits.QUESTIONS, data.name, "questions", "Ticks that differ so much may be text.")
    limits.check(len(data.classes) * len(data.votes), limits.CELLS, data.name, "yes/no votes", "Merge rare classes.")
    ticked, classes, questions = data.membership.tocsc(), index_of(["no", "yes"]), {}
    notes = tuple(note for note in data.notes if note.code not in ("one-class", "gold-only-class"))
    for position in sorted(range(len(data.classes)), key=lambda place: natural_key(data.classes[place])):
        said: Ints = ticked[:, [position]].toarray()[:, 0].astype(np.intp)
        known = lookup(np.array([position in each for each in gold.values], np.intp), gold.codes)
        base = replace(data, classes=classes, gold=known, gold_only=(), rounds={})
        cast = (each.votes for each in (data, *data.rounds.values()))
        own, *rounds = (replace(base, votes=replace(each, choice=said[each.choice], class_sets=())) for each in cast)
        own = replace(own, rounds=dict(zip(data.rounds, rounds, strict=True)))
        questions[str(data.classes[position])] = own.with_origin(notes=notes)
    return questions


def _sort_key(name: Hashable) -> tuple[bool, float, str]:
    """Returns a key that sorts numbers by value, before texts."""
    return (False, name, "") if isinstance(name, int | float) else (True, 0, str(name))


def _sets(votes: Votes, classes: int) -> list[Note]:
    """Returns a note on the votes that name several classes, if there are any."""
    if not votes.class_sets:
        return []
    several = counted(votes.weight[votes.choice >= classes].sum(), "vote")
    return [Note("class-sets", f'Read {several} for a superclass or several classes as "one of these".')]


def _unusual(votes: Votes, classes: Names, assessors: Factor | None, items: int) -> list[Note]:
    """Returns notes on items with no vote, and on data with one class, one assessor or no overlap."""
    notes = []
    if unvoted := items - int(np.count_nonzero(np.bincount(votes.item))):
        notes.append(Note("unvoted-items", f"Kept {counted(unvoted, 'item')} with no vote."))
    if len(classes) == 1:
        said = f'Every vote is for "{shortened(str(classes[0]), 60)}": there is only one class.'
        notes.append(Note("one-class", said))
    if assessors and len(assessors.values) > 1 and items - unvoted == len(votes):
        notes.append(Note("no-overlap", "No item has two votes, so the assessors cannot be compared."))
    if assessors and len(assessors.values) == 1:
        notes.append(Note("one-assessor", "There is only one assessor. Add the others' files to compare them."))
    return notes
