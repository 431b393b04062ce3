import pytest
from playwright.sync_api import expect

from tests.browser.harness import settle

pytestmark = pytest.mark.browser

CLASSES = ["cat", "dog", "fox"] * 8
VOTES = "id,rater,final,label\n" + "".join(
    f"t{n},{who},{CLASSES[n - (n % 5 == at)]},{CLASSES[(n - (n % 7 == at)) // 2]}\n"
    for n in range(24)
    for at, who in enumerate(("Ana", "Ben"))
)
GOLD = "id,label\n" + "".join(f"t{n},{name}\n" for n, name in enumerate(CLASSES))


def upload(page, name, text):
    settle(page)
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def figure(page, name):
    return page.get_by_test_id("stMetric").filter(has_text=name).get_by_test_id("stMetricValue")


def test_gold_is_added_and_stays_while_the_votes_roles_change(server, page):
    page.goto(f"{server.url}/data")
    upload(page, "votes.csv", VOTES)
    expect(figure(page, "Items")).to_have_text("24")
    upload(page, "gold.csv", GOLD)
    page.get_by_role("button", name="Add to this work").click()
    expect(page.get_by_text("File, of 2")).to_be_visible()

    settle(page)
    page.get_by_label("Role of final").select_option("label")
    page.get_by_label("Role of label").select_option("ignore")
    expect(page.get_by_role("button", name="Apply")).to_be_in_viewport()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Guess again")).to_be_visible()
    expect(page.get_by_text("24 items, each coded by Ana and Ben as cat, dog or fox.")).to_be_visible()
    expect(figure(page, "Gold")).to_have_text("24")

    upload(page, "nothing.csv", "\n")
    expect(page.get_by_test_id("stAlert")).to_contain_text("is empty")
    expect(page.get_by_role("heading", name="votes.csv")).to_be_visible()


def test_pasted_cells_are_read_and_a_guessed_role_is_changed(server, page):
    page.goto(f"{server.url}/data")
    settle(page)
    page.get_by_role("tab", name="Paste").click()
    page.get_by_role("textbox").fill("id\tAna\tBen\t<i>Cy</i>\n1\tcat\tcat\tcat\n2\tdog\tcat\tdog\n3\tdog\tdog\tdog")
    page.get_by_role("button", name="Read", exact=True).click()
    expect(figure(page, "Assessors")).to_have_text("3")

    settle(page)
    page.get_by_label("Role of <i>Cy</i>").select_option("gold")
    page.get_by_role("button", name="Apply").click()
    expect(figure(page, "Assessors")).to_have_text("2")
    expect(figure(page, "Gold")).to_have_text("3")
    expect(page.locator("td[data-role=gold]")).to_have_text(["<i>Cy</i>", "cat", "dog", "dog"])
