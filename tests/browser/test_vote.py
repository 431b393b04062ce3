import csv
import io
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.harness import ROOT, new_page, settle
from tests.browser.test_hosting import NGINX, ProxiedServer, documented_proxy

pytestmark = pytest.mark.browser

MARKUP = "<img src=//a.test/x>![](b)"


def joined(browser, link, name, **options):
    phone = new_page(browser, width=400, height=800, has_touch=True, **options)
    phone.goto(link)
    phone.get_by_label("Your nickname").fill(name)
    phone.get_by_role("button", name="Join").tap()
    expect(phone.get_by_role("button", name="Skip")).to_be_visible()
    return phone


def shown(phone):
    return phone.locator("[data-item]").get_attribute("data-item")


def vote(phone, digit):
    item = shown(phone)
    phone.get_by_role("button", name=digit, exact=True).tap()
    expect(phone.locator("[data-item]")).not_to_have_attribute("data-item", item)


def test_a_presenter_and_three_phones_reach_the_answers_across_a_restart(cold_server, browser, page):
    page.goto(cold_server.url)
    page.get_by_role("link", name="Class vote").click()
    link = page.locator(".invitation a").get_attribute("href")
    assert page.locator(".invitation img").bounding_box()["width"] > 400
    expect(page.get_by_text("Phones cannot reach this address")).to_be_visible()
    # The address on the big screen holds no key that the class lacks.
    expect(page).to_have_url(re.compile(f"work={link.partition('key=')[2]}"))
    phones = ann, bo, cy = [joined(browser, link, name) for name in ("Ann", "Bo", MARKUP)]
    expect(page.locator(".names bdi")).to_have_text([MARKUP, "Ann", "Bo"])
    assert ann.get_by_role("link", name="Review").count() == 0

    for phone in phones:
        vote(phone, "3")
    # Both taps of a double tap go to the item that was on show.
    ann.get_by_role("button", name="8", exact=True).evaluate("button => { button.click(); button.click(); }")
    expect(page.locator(".summary")).to_have_text("3 voters · 4 votes on 2 items")
    place = shown(bo)
    bo.reload()
    expect(bo.locator("[data-item]")).to_have_attribute("data-item", place)
    bo.get_by_role("button", name="Back").tap()
    expect(bo.get_by_role("button", name="3", exact=True)).to_have_attribute("aria-pressed", "true")
    vote(bo, "9")
    expect(bo.get_by_role("img", name="The item to vote on")).to_be_visible()
    expect(page.locator(".tiles")).to_contain_text("9 ×1")

    cold_server.kill()
    vote(cy, "8")
    cold_server.start()
    expect(page.locator(".summary")).to_have_text("3 voters · 5 votes on 2 items")
    for phone in phones:
        vote(phone, "9")
    expect(page.locator(".summary")).to_contain_text("8 votes on 3 items")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the votes").click()
    labels = {}
    for row in csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))):
        labels.setdefault(row["assessor"], []).append(row["label"])
    assert {name: sorted(own) for name, own in labels.items()} == {"Ann": [*"389"], "Bo": [*"99"], MARKUP: [*"389"]}

    page.get_by_role("button", name="Close the vote and play EM").click()
    expect(page.locator(".player[data-run]")).to_be_visible()
    expect(ann.get_by_text("The vote is closed")).to_be_visible()
    page.get_by_role("button", name="Reveal the answers").click()
    expect(page.locator(".scores span")).to_have_text(["The average person", "The majority", "EM+Prior"])
    for phone, voted in zip(phones, (3, 2, 3), strict=True):
        expect(phone.get_by_role("heading", name=re.compile(rf"You got \d of {voted} right"))).to_be_visible()
    settle(page)
    assert "Ann" not in page.get_by_test_id("stMain").inner_text()

    page.get_by_role("link", name="Guess the medical test").click()
    page.get_by_role("button", name="Ask the class").click()
    for phone, guess in zip(phones, ("97", "96", "4,6"), strict=True):
        phone.get_by_label("Your guess").fill(guess)
        phone.get_by_role("button", name="Send").tap()
    expect(page.locator(".guesses")).to_contain_text(re.compile(r"3 guesses.*2\s+90–100%\s+reversed the", re.S))
    expect(page.locator(".answer")).not_to_be_in_viewport()
    for phone in phones:
        assert phone.outside_requests == []
        phone.context.close()


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")
def test_a_team_votes_on_new_items_through_the_proxy_with_nothing_saved(tmp_path, browser):
    server = ProxiedServer(tmp_path, {"PYTHONPATH": str(ROOT), "MLABEL_NO_SAVE": "1"})
    through = {"ignore_https_errors": True, "http_credentials": {"username": "team", "password": "for-this-test"}}
    with documented_proxy(tmp_path, server.port) as origin, server:
        page = new_page(browser, **through)
        page.goto(f"{origin}/mlabel/vote")
        page.get_by_role("textbox", name="Or type").fill(f"{MARKUP} one\n{MARKUP} two")
        page.get_by_role("textbox", name="Classes").fill("Topic: <b>sport</b>, food\nTaste: 1, 2, 3")
        page.get_by_role("button", name="Invite voters to these").click()
        phone = joined(browser, page.locator(".invitation a").get_attribute("href"), MARKUP, **through)
        expect(phone.locator(".card")).to_contain_text(MARKUP)
        phone.get_by_role("button", name="<b>sport</b>").tap()
        vote(phone, "2")
        phone.get_by_role("button", name="Skip").tap()
        expect(phone.get_by_text("No item needs your vote")).to_be_visible()
        expect(page.locator(".summary")).to_have_text("1 voter · 1 vote on 1 item")

        page.get_by_role("link", name="See the disagreement").click()
        expect(page.get_by_role("heading", name="Where the assessors disagree")).to_be_visible()
        settle(page)
        page.get_by_role("link", name="Vote", exact=True).click()
        page.get_by_role("button", name="Remove a voter").click()
        page.get_by_role("combobox", name="Voter").click()
        page.get_by_role("option", name=MARKUP).click()
        page.get_by_role("button", name="Remove them").click()
        expect(page.locator(".summary")).to_have_text("0 voters · 0 votes on 0 items")
        expect(phone.get_by_text("You have been removed")).to_be_visible()
        assert [url for url in page.outside_requests + phone.outside_requests if not url.startswith(origin)] == []
    assert not list(tmp_path.glob("*.sqlite3"))
