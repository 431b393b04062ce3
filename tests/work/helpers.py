from mlabel_core.reading.options import ReadOptions, Upload
from mlabel_core.work.log import Entry
from mlabel_core.work.project import Project

# By majority: a and f are unanimous, b is 2 to 1, c is tied three ways, d is tied two ways, and e has one vote.
VOTES = """item,assessor,label
a,ann,cat
a,bob,cat
a,cy,cat
b,ann,cat
b,bob,dog
b,cy,dog
c,ann,cat
c,bob,dog
c,cy,fox
d,ann,dog
d,bob,fox
e,cy,fox
f,ann,dog
f,bob,dog
"""
ITEMS = "item,text\n" + "".join(f"{item},the story of animal {item}\n" for item in "abcdef")


def upload(text, name="votes.csv", role="votes"):
    return Upload(name, text.encode(), role)


def project_of(votes=VOTES, items=ITEMS, **options):
    uploads = [upload(votes), *([upload(items, "items.csv", "items")] if items else [])]
    return Project.read(uploads, ReadOptions(**options))


def after(project, *entries):
    return project.plus(*entries)


def label(item, name, audit=False):
    return Entry("label", item, name, audit)


def trusted(data):
    return {data.items[item]: data.classes[data.trusted[item]] for item in data.pinned.nonzero()[0]}


# Item a is contested on both questions, b on the tone alone, and c on neither. Nobody gave d a tone.
SHEET = """item,assessor,question,label
a,ann,topic,sport
a,bob,topic,politics
a,cy,topic,politics
b,ann,topic,sport
b,bob,topic,sport
c,ann,topic,arts
c,bob,topic,arts
d,ann,topic,arts
a,ann,tone,good
a,bob,tone,bad
a,cy,tone,bad
b,ann,tone,good
b,bob,tone,bad
c,ann,tone,good
c,bob,tone,good
d,ann,tone,
"""


def answer(item, question, name):
    return Entry("label", item, name, question=question)


TICKS = "item,assessor,label\n" + "".join(
    f"{item},{who},{ticks}\n"
    for item, answers in {"a": ("cat|dog", "cat|dog", "cat"), "b": ("fox", "fox", "dog|fox")}.items()
    for who, ticks in zip(("ann", "bob", "cy"), answers, strict=True)
)
