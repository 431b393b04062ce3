import pandas as pd
import pytest
from playwright.sync_api import expect

from mlabel_core import fit, read
from tests.browser.harness import settle
from tests.browser.test_landing import go_to, player_on

pytestmark = pytest.mark.browser

CLASSES = ["cat", "dog", "fox"] * 8
VOTES = "id,rater,final,label\n" + "".join(
    f"t{n},{who},{CLASSES[n - (n % 5 == at)]},{CLASSES[(n - (n % 7 == at)) // 2]}\n"
    for n in range(24)
    for at, who in enumerate(("Ana", "Ben"))
)
GOLD = "id,gold\n" + "".join(f"t{n},{name}\n" for n, name in enumerate(CLASSES))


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
    expect(page.locator("td[data-role=label]").first).to_have_text("final")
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


def test_a_wrongly_guessed_sheet_goes_through_the_three_questions_to_the_player(server, page):
    sheet = pd.DataFrame({"tray": f"t{n // 4}", "slot": "abcd"[n % 4], "girth": n % 3 + n / 50} for n in range(24))
    # "shown" is a hint that the assessors were given, and the guesser takes it for one of them.
    for at, who in enumerate(("desk", "shown", "porch", "annex")):
        sheet[who] = [CLASSES[(n + (n % 5 == at)) % 3] for n in range(24)]
    page.goto(f"{server.url}/data")
    upload(page, "trays.csv", sheet.to_csv(index=False))
    expect(page.get_by_text("It keeps 96 votes and drops none.").first).to_be_visible()
    expect(page.get_by_test_id("stMetric")).to_have_count(0)

    page.get_by_role("button", name="None is right").click()
    settle(page)
    for question, answer in (("What is one item?", "named in a column"), ("Who answered?", "their own columns")):
        page.get_by_role("combobox", name=question).click()
        page.get_by_role("option", name=answer).click()
        settle(page)
    page.get_by_role("button", name="slot").or_(page.get_by_role("checkbox", name="slot")).first.click()
    settle(page)
    page.locator(".st-key-which-answers").get_by_text("shown", exact=True).click()
    expect(page.get_by_text("It keeps 72 votes and drops none.")).to_be_visible()
    page.get_by_role("button", name="Read it this way").click()
    expect(figure(page, "Assessors")).to_have_text("3")

    page.get_by_role("tab", name="Files and mapping").click()
    with page.expect_download() as mapping:
        page.get_by_role("button", name="Download the mapping").click()
    data = read(sheet, mapping=mapping.value.path())
    assert (len(data.items), sorted(data.assessors)) == (24, ["annex", "desk", "porch"])

    page.goto(page.url.replace("/data?", "/?method=em-prior&"))
    player = player_on(page)
    go_to(player, 0)
    player.get_by_role("button", name="Play").click()
    expect(player.locator(".caption")).to_contain_text("Converged")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    labels = pd.read_csv(download.value.path(), index_col="item")
    expected = fit(data, "em-prior").probabilities
    assert labels[["p_cat", "p_dog", "p_fox"]].to_numpy() == pytest.approx(expected, abs=1e-6)
