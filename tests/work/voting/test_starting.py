import io
import zipfile

import pytest
from PIL import Image

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.work.store import Store
from mlabel_core.work.voting.poll import Poll
from mlabel_core.work.voting.starting import items_project
from mlabel_core.work.work import Work
from tests.work.voting.phones import Phone, work_on


def pictures(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            with archive.open(name, "w") as file:
                Image.new("RGB", (40, 40)).save(file, "png")
    return Upload("photos.zip", stream.getvalue())


def cards(project):
    return list(Phone(work_on(project), "Ann").cards.values())


def test_typed_items_and_questions():
    project = items_project([], "apple\n\n Apple\ntomato\n", "Kind: fruit; vegetable, Fruit\nTaste: poor, fair, good")
    phone = Phone(Work.open(Store(), work_on(project, Store()).key), "Ann")
    assert phone.reply["questions"] == [["Kind", ["Fruit", "vegetable"]], ["Taste", ["poor", "fair", "good"]]]
    assert sorted(card["cells"][0][1] for card in phone.cards.values()) == ["Apple", "tomato"]
    assert [len(data.votes) for data in project.datasets.values()] == [0, 0]


def test_the_table_of_votes_says_what_each_typed_item_was():
    phone = Phone(work_on(items_project([], "apple\nleek", "fruit, vegetable")), "Ann")
    assert Poll(phone.work).table().empty
    while phone.hand:
        phone.vote("fruit" if phone.cards[phone.hand[0]]["cells"][0][1] == "apple" else "vegetable")
    assert Poll(phone.work).table().set_index("text")["label"].to_dict() == {"apple": "fruit", "leek": "vegetable"}


@pytest.mark.parametrize(
    "table",
    [
        "ID;Text;label\nq1;Rain all day;a\nq2;A late goal;b\nq3;Fresh bread;a\n",
        "sentence\nRain all day\nA late goal\nFresh bread\n",
        "item\nRain all day\nA late goal\nFresh bread\n",
    ],
)
def test_a_table_shows_its_texts_alone(table):
    shown = cards(items_project([Upload("items.csv", table.encode())], "", "a\nb"))
    assert sorted(text for card in shown for _, text in card["cells"]) == ["A late goal", "Fresh bread", "Rain all day"]


def test_a_column_that_could_name_the_items_is_still_shown():
    table = "question,answer\nWhat is it?,A cat here\nWho is he?,A man there\nWhy so?,No idea at all\n"
    shown = cards(items_project([Upload("items.csv", table.encode())], "", "good, bad"))
    assert [[name for name, _ in card["cells"]] for card in shown] == [["question", "answer"]] * 3


def test_a_zip_alone_shows_pictures_and_not_their_names():
    shown = cards(items_project([pictures("cats/1.png", "dogs/1.png", "__MACOSX/._1.png")], "", "cat, dog"))
    assert [(card["picture"]["source"][:14], card["cells"]) for card in shown] == [("data:image/png", [])] * 2


@pytest.mark.parametrize(
    ("files", "items", "classes", "cause"),
    [
        ([], "a", "", "two classes"),
        ([], "a", "yes, YES", "two classes"),
        ([], " ", "yes, no", "no items"),
        ([Upload("a.zip", b"PK?")], "", "yes, no", r"a\.zip.* damaged"),
        ([Upload("a.csv", b"text\nhello\n")], "a", "yes, no", "once"),
    ],
)
def test_what_cannot_start_a_vote_names_the_cause(files, items, classes, cause):
    with pytest.raises(InputError, match=cause):
        items_project(files, items, classes)
