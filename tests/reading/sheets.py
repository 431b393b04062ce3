"""Seeded coding sheets whose right reading is known.

A seed picks a language, a layout, the kinds of id, name and class, the other columns, and the rows that dress a sheet.
Each assessor is right with a probability between 0.6 and 0.95.
"""

import csv
import io
import random
from collections import Counter
from dataclasses import dataclass

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.reading.reader import read_files
from tests.reading.files import workbook
from tests.reading.languages import LANGUAGES

# Right with no question, right by the first reading, by a later one, by none, and misread with no question.
OUTCOMES = ("right", "first", "offered", "stuck", "silent")
# Each layout, and whether it has several questions.
LAYOUTS = [
    *((name, several) for name in ("long", "wide", "per_assessor", "survey") for several in (False, True)),
    ("wide", False), ("wide", True), ("long", False), ("long_by_question", True), ("wide_by_question", True),
    ("two_row_header", True), ("counts", False), ("pairs", False),
]  # fmt: skip


@dataclass(frozen=True)
class Case:
    """`votes` has, for each question and each item, who voted for which class, all in a sorted order."""

    layout: str
    uploads: list[Upload]
    people: list[str]
    votes: list


def outcome(case: Case, **options) -> str:
    """Returns one of OUTCOMES."""
    try:
        reading = read_files(case.uploads, ReadOptions(**options))
    except InputError:
        return "stuck"
    if is_right(reading, case):
        return "first" if reading.doubts else "right"
    if not reading.doubts:
        return "silent"
    others = (read_files(case.uploads, ReadOptions(mapping=offer.mapping)) for offer in reading.readings[1:])
    return "offered" if any(is_right(other, case) for other in others) else "stuck"


def is_right(reading, case: Case) -> bool:
    return sorted(_votes_in(data, case.people) for data in reading.questions.values()) == case.votes


def _votes_in(data, people):
    """An assessor's name as read may have other words around it, as in a file's name or a heading."""
    known = [
        max((p for p in people if p in str(name)), key=len, default="?")
        for name in getattr(data.assessors, "array", ())
    ]
    by_item = {}
    for place, (item, choice) in enumerate(zip(data.votes.item, data.votes.choice, strict=True)):
        who = known[data.votes.assessor[place]] if known else ""
        by_item.setdefault(item, []).extend([(who, data.choice_name(choice))] * min(int(data.votes.weight[place]), 100))
    return sorted(map(sorted, by_item.values()))


def case(seed: int) -> Case:
    return _Study(seed).case()


class _Study:
    """A table here is a list of (heading, cells) pairs."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.words = LANGUAGES[rng.choice(["English", "English", *LANGUAGES])]
        self.layout, several = LAYOUTS[seed % len(LAYOUTS)]
        is_crowd = self.layout in ("survey", "counts")
        self.size = rng.randint(6, 14) if self.layout == "survey" else rng.choice([16, 20, 24, 30, 48, 60, 120])
        self.people = self._names(
            rng.randint(6, 25) if is_crowd else 5 if self.layout == "pairs" else rng.choice([2, 2, 3, 3, 4, 6])
        )
        self.questions = rng.sample(self.words.questions, rng.randint(2, 5)) if several else [self.word("label")]
        shared = self._classes() if self.chance(0.4) else None
        self.classes = [shared or self._classes() for _ in self.questions]
        self.truth = [[rng.choice(classes + classes[:1]) for _ in range(self.size)] for classes in self.classes]
        gaps, skill = rng.choice([0, 0, 0.05, 0.2]), [rng.uniform(0.6, 0.95) for _ in self.people]
        self.votes = {}
        for item in range(self.size):
            seen = [person for person in range(len(self.people)) if not self.chance(gaps)] or [0]
            for person in rng.sample(range(5), 2) if self.layout == "pairs" else seen:
                self.votes[item, person] = [
                    truth[item] if self.chance(skill[person]) else rng.choice(classes)
                    for truth, classes in zip(self.truth, self.classes, strict=True)
                ]

    def chance(self, probability):
        return self.random.random() < probability

    def word(self, kind):
        return self.random.choice(getattr(self.words, kind))

    def sentence(self, least=5):
        return " ".join(self.random.choices(self.words.words, k=least + self.random.randint(0, 5)))

    def _names(self, number):
        rng, role = self.random, self.word("assessor")
        styles = [[f"{role}{gap}{n + 1}" for n in range(number)] for gap in ("_", " ", "")]
        styles += [[f"{role[0].upper()}{n + 1}" for n in range(number)]]
        if number <= 8:
            initials = [
                a + b for a, b in zip(rng.sample("ABCDJKLM", number), rng.choices("HPRSTW", k=number), strict=True)
            ]
            styles += [rng.sample(self.words.people, number)] * 3 + [list("ABCDEFGH"[:number]), initials]
        if self.layout.startswith("long") or self.layout == "survey":
            styles += [[str(n + 1) for n in range(number)]]
        return rng.choice(styles)

    def _classes(self):
        codes = [["0", "1"], ["1", "2", "3"], ["1", "2", "3", "4", "5"], ["0", "1", "2"]]
        return self.random.choice(self.words.classes if self.layout == "counts" or self.chance(0.55) else codes)

    def _about_items(self, *, may_lack_id=False):
        """The id, and then any text and facts."""
        rng, size = self.random, self.size
        numbers = rng.choice([range(1, size + 1), range(101, size + 101), rng.sample(range(10**4, 10**7), size)])
        form = rng.choice(["{}", "{}", "T{:03}", "img_{}.jpg", "s-{}"])
        columns = [(self.word("item"), [form.format(n) for n in numbers])]
        if self.chance(0.12):
            form = rng.choice(["{}", "doc{}"])
            columns = [(self.word("item"), [form.format(n // 4 + 1) for n in range(size)])]
            columns.append((self.word("part"), [str(n % 4 + 1) for n in range(size)]))
        elif may_lack_id and self.chance(0.1):
            columns = []
        if self.chance(0.45):
            columns.append((self.word("text"), [self.sentence() for _ in range(size)]))
        if self.chance(0.35):
            values = rng.choice(
                [["north", "south", "east"], ["BBC", "CNN", "RTL", "TVE"], ["1", "2"], ["1", "2", "3", "4"]]
            )
            cells = rng.choices(values, k=size)
            columns.append((self.word("facts"), sorted(cells) if self.chance(0.5) else cells))
        if self.chance(0.3):
            low, high = rng.choice([(2018, 2023), (20, 900)])
            columns.append((self.word("measures"), [str(rng.randint(low, high)) for _ in range(size)]))
        return columns

    def _remarks(self, size):
        cells = [self.sentence(2) if self.chance(0.15) else "" for _ in range(size)]
        return [(self.word("remark"), cells)] * self.chance(0.3)

    def _times(self, size, probability):
        return [
            (self.word("time"), [f"2025-03-{1 + n // 60 % 28:02} 10:{n % 60:02}:00" for n in range(size)])
        ] * self.chance(probability)

    def _column(self, person, question):
        return [self.votes[item, person][question] if (item, person) in self.votes else "" for item in range(self.size)]

    def _final(self, question):
        """The majority's class, and the true one where there is no majority."""
        columns = [self._column(person, question) for person in range(len(self.people))]
        tallies = [Counter(filter(None, row)) for row in zip(*columns, strict=True)]
        tops = [tally.most_common(1)[0] for tally in tallies]
        known = zip(tops, tallies, self.truth[question], strict=True)
        return [top if 2 * number > tally.total() else truth for (top, number), tally, truth in known]

    def _agreed(self, question):
        said = self.random.choice([("1", "0"), ("TRUE", "FALSE"), ("", "x")])
        rows = zip(*(self._column(person, question) for person in range(len(self.people))), strict=True)
        return [said[len(set(row)) > 1] for row in rows]

    def long(self, by_question=False):
        rng, pairs = self.random, list(self.votes)
        rng.choice([rng.shuffle, list.sort, lambda each: each.sort(key=lambda pair: pair[::-1])])(pairs)
        rows = [(*pair, q) for pair in pairs for q in range(len(self.questions) if by_question else 1)]
        columns = [(name, [cells[item] for item, _, _ in rows]) for name, cells in self._about_items()]
        who = [(self.word("assessor"), [self.people[person] for _, person, _ in rows])]
        if len(self.people) > 2 and self.chance(0.2):
            who.append((self.word("about_person"), ["fm"[person % 2] for _, person, _ in rows]))
        columns = who + columns if self.chance(0.3) else columns + who
        if by_question:
            columns.append((self.word("question"), [self.questions[q] for _, _, q in rows]))
            columns.append((self.word("label"), [self.votes[item, person][q] for item, person, q in rows]))
        else:
            columns += [(name, [self.votes[row[:2]][q] for row in rows]) for q, name in enumerate(self.questions)]
        numbering = [("", [str(n) for n in range(len(rows))])] * self.chance(0.15)
        return {
            "votes": self._dressed(numbering + columns + self._times(len(rows), 0.25) + self._remarks(len(rows)), [])
        }

    def long_by_question(self):
        return self.long(by_question=True)

    def wide(self):
        rng, several = self.random, len(self.questions) > 1
        form = rng.choice(["{q}_{p}", "{p}_{q}", "{q} ({p})", "{p}: {q}", "{q}.{p}", "{q} {p}", "{p} - {q}"])
        form = form if several or self.chance(0.2) else "{p}"
        form = "{q}{p}" if several and len(self.people[0]) == 1 and self.chance(0.5) else form
        has_final, has_agreed, votes = self.chance(0.25), self.chance(0.2), []
        final, agree = self.word("final"), self.word("agree")
        for q, name in enumerate(self.questions):
            own = [(who, self._column(person, q)) for person, who in enumerate(self.people)]
            own += [(final, self._final(q))] * has_final + [(agree, self._agreed(q))] * has_agreed
            votes += [(place, form.format(q=name, p=who), cells) for place, (who, cells) in enumerate(own)]
        votes = [each[1:] for each in (sorted(votes, key=lambda each: each[0]) if self.chance(0.4) else votes)]
        return {"votes": self._dressed(self._about_items(may_lack_id=True) + votes + self._remarks(self.size), votes)}

    def wide_by_question(self):
        asked = range(len(self.questions))
        columns = [(name, [cell for cell in cells for _ in asked]) for name, cells in self._about_items()]
        columns.append((self.word("question"), self.questions * self.size))
        for person, who in enumerate(self.people):
            columns.append(
                (who, [c for row in zip(*(self._column(person, q) for q in asked), strict=True) for c in row])
            )
        return {"votes": self._dressed(columns, [])}

    def two_row_header(self):
        cells = [(p, q) for p in range(len(self.people)) for q in range(len(self.questions))]
        by_question, about = self.chance(0.5), self._about_items()
        cells.sort(key=lambda pair: pair[::-1] if by_question else pair)
        pairs = [(self.people[p], self.questions[q])[:: -1 if by_question else 1] for p, q in cells]
        upper = [top if not n or pairs[n - 1][0] != top else "" for n, (top, _) in enumerate(pairs)]
        corner = [[name for name, _ in about], [""] * len(about)][:: self.random.choice([1, -1])]
        body = zip(*(each for _, each in about), *(self._column(p, q) for p, q in cells), strict=True)
        return {"votes": [corner[0] + upper, corner[1] + [lower for _, lower in pairs], *map(list, body)]}

    def per_assessor(self):
        about, tables, is_shuffled = self._about_items(), {}, self.chance(0.3)
        is_numbered, remark = is_shuffled and self.chance(0.4), self.word("remark")
        for person, who in enumerate(self.people):
            items = [item for item in range(self.size) if (item, person) in self.votes or not is_shuffled]
            items = self.random.sample(items, len(items)) if is_shuffled else items
            votes = [(name, self._column(person, q)) for q, name in enumerate(self.questions)]
            columns = [(name, [cells[item] for item in items]) for name, cells in about + votes]
            numbering = [("#", [str(n + 1) for n in range(len(items))])] * is_numbered
            remarks = [(remark, cells) for _, cells in self._remarks(len(items))]
            tables[who] = _rows(numbering + columns + remarks)
        if not is_shuffled and self.chance(0.2):
            tables[self.word("final")] = _rows(
                about + [(name, self._final(q)) for q, name in enumerate(self.questions)]
            )
        return tables

    def survey(self):
        rng, people = self.random, range(len(self.people))
        stem = self.word("item").removesuffix("_id")
        forms = [f"{stem}_{{:02}}", f"{stem} {{}}", "Q{}", "img{}.png"]
        items = [rng.choice(forms).format for _ in range(1)] * self.size
        items = [
            self.sentence() if len(self.questions) == 1 and self.size % 3 == 0 else name(n + 1)
            for n, name in enumerate(items)
        ]
        form = rng.choice(["{i} - {q}", "{q} [{i}]", "{i}_{q}"]) if len(self.questions) > 1 else "{i}"
        columns = [*self._times(len(people), 0.5), (self.word("assessor"), self.people)]
        columns += [(self.word("about_person"), rng.choices("fm", k=len(people)))] * self.chance(0.4)
        for item, title in enumerate(items):
            for q, name in enumerate(self.questions):
                cells = [self.votes[item, person][q] if (item, person) in self.votes else "" for person in people]
                columns.append((form.format(i=title, q=name), cells))
        return {"votes": _rows(columns + self._remarks(len(people)))}

    def counts(self):
        tallies = [Counter(row) for row in zip(*(self._column(p, 0) for p in range(len(self.people))), strict=True)]
        votes = [(name, [str(tally[name]) for tally in tallies]) for name in self.classes[0]]
        total = [(self.words.figures[0], [str(tally.total() - tally[""]) for tally in tallies])] * self.chance(0.3)
        return {"votes": _rows(self._about_items() + votes + total)}

    def pairs(self):
        who, what, columns = self.word("assessor"), self.word("label"), self._about_items()
        chosen = [[person for item, person in self.votes if item == own] for own in range(self.size)]
        for place in (0, 1):
            columns.append((f"{who} {place + 1}", [self.people[each[place]] for each in chosen]))
            columns.append((f"{what} {place + 1}", [self.votes[n, each[place]][0] for n, each in enumerate(chosen)]))
        return {"votes": self._dressed(columns, [])}

    def _dressed(self, columns, votes):
        """With any title, instructions and figures."""
        header, *rows = _rows(columns)
        is_vote = [column in votes for column in columns]
        if votes and not is_vote[0] and self.chance(0.15):
            rows.insert(0, [self.sentence(4) if own else "" for own in is_vote])
        if votes and not is_vote[0] and self.chance(0.3):
            total, agreement, kappa = self.words.figures
            sums = [
                sum(map(int, filter(None, c))) if all(x.isdigit() for x in c if x) else sum(map(bool, c))
                for _, c in columns
            ]
            figures = [[total, *(str(n) if own else "" for n, own in zip(sums[1:], is_vote[1:], strict=True))]]
            figures += [[agreement, *[""] * (is_vote.index(True) - 1), self.random.choice(["83%", "0.79", "71.5"])]]
            figures += [[kappa, f"{self.random.uniform(0.3, 0.9):.2f}"]]
            rows += [[]] * self.chance(0.5) + self.random.sample(figures, self.random.randint(1, 3))
        return [[self.sentence(3)], []] * self.chance(0.1) + [header, *rows]

    def case(self):
        tables = getattr(self, self.layout)()
        if self.chance(0.2):
            uploads = [workbook(**tables)]
        else:
            separator = self.random.choice(",,;\t")
            uploads = [Upload(f"{name}.csv", _text(rows, separator)) for name, rows in tables.items()]
        names = [""] * len(self.people) if self.layout == "counts" else self.people
        by_item = [[(names[p], cast) for (own, p), cast in self.votes.items() if own == n] for n in range(self.size)]
        votes = [
            sorted(sorted((who, cast[q]) for who, cast in each) for each in by_item) for q in range(len(self.questions))
        ]
        return Case(self.layout + " (several questions)" * (len(self.questions) > 1), uploads, names, sorted(votes))


def _rows(columns):
    return [[name for name, _ in columns], *map(list, zip(*(cells for _, cells in columns), strict=True))]


def _text(rows, separator):
    stream, width = io.StringIO(), max(map(len, rows))
    csv.writer(stream, delimiter=separator).writerows([*row, *[""] * (width - len(row))] for row in rows)
    return stream.getvalue().encode()
