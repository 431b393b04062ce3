import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import mlabel_core as ml
from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.browser.harness import Server, new_page, settle
from tests.work.helpers import ITEMS, VOTES, project_of, trusted

pytestmark = pytest.mark.browser

HAS_KEY = re.compile(r"work=[0-9a-f]{32}")


def visit(page, url):
    page.goto(url)
    settle(page)


def choose_files(place, **texts):
    files = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]
    place.locator("input[type=file]").first.set_input_files(files)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
    expect(page).to_have_title(f"{title} · mlabel")
    settle(page)


def review_saved(page, server, project, query=""):
    key = Store(server.log.parent).create(record_of(project))
    visit(page, f"{server.url}/review?work={key}{query}")


def upload_and_review(page, server):
    visit(page, f"{server.url}/data")
    assert "work=" not in page.url
    choose_files(page, votes=VOTES, items=ITEMS)
    expect(page).to_have_url(HAS_KEY)
    settle(page)
    go_to(page, "Review")


def shown_item(page):
    return page.get_by_test_id("review-item").inner_text().removeprefix("Item ")


def press(page, key):
    """Presses a key that moves on to another item, and returns the item that it was pressed on."""
    item = shown_item(page)
    page.keyboard.press(key)
    expect(page.get_by_test_id("review-item")).not_to_have_text(f"Item {item}")
    settle(page)
    return item


def open_view(page, name):
    page.get_by_role("radio", name=name).click()
    expect(page).to_have_url(re.compile(f"view={name.lower()}"))
    settle(page)


def choose(page, box, option):
    page.get_by_role("combobox", name=box).click()
    page.get_by_role("option", name=option).click()
    settle(page)


def restart(server, page):
    """Kills the server and starts it again, with the page left open."""
    app = page.get_by_test_id("stApp")
    server.kill()
    expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    server.start()
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED")
    settle(page)


def download(page, button):
    with page.expect_download() as arriving:
        page.get_by_role("button", name=button).first.click()
    return io.BytesIO(arriving.value.path().read_bytes())


def exported_decisions(page):
    open_view(page, "Export")
    return downloaded_decisions(page)


def downloaded_decisions(page):
    table = pd.read_csv(download(page, "Download labels"), keep_default_na=False)
    return {row.item: (row.label, row.note) for row in table[table["source"] == "reviewer"].itertuples()}


def test_two_of_three_decisions_outlast_a_killed_server(cold_server, page):
    upload_and_review(page, cold_server)
    page.get_by_label("Note", exact=True).fill("a red tail")
    page.keyboard.press("Enter")
    expect(page.locator("input:focus")).to_have_count(0)
    settle(page)
    first, second, third = (press(page, key) for key in "321")
    press(page, "u")
    assert shown_item(page) == third

    restart(cold_server, page)
    assert press(page, "1") == third
    press(page, "u")
    open_view(page, "Export")
    restart(cold_server, page)
    expect(page.get_by_text("anyone who has it can open and change the work")).to_be_visible()
    assert downloaded_decisions(page) == {first: ("fox", "a red tail"), second: ("dog", "")}


def test_back_goes_to_the_earlier_state_at_each_press(server, page):
    visit(page, f"{server.url}/?sample=pets")
    smoothing = page.get_by_role("slider", name="Smoothing").first
    smoothing.press("ArrowRight")
    expect(page).to_have_url(re.compile("smoothing=0.05"))
    settle(page)
    go_to(page, "Review")
    open_view(page, "Export")

    page.go_back()
    expect(page.get_by_test_id("review-item")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page).to_have_title("EM, live · mlabel")
    expect(smoothing).to_have_value("0.05")
    settle(page)
    page.go_back()
    expect(smoothing).to_have_value("0")
    expect(page).to_have_url(f"{server.url}/?sample=pets")
    settle(page)
    page.go_forward()
    expect(smoothing).to_have_value("0.05")


def test_a_key_decides_straight_after_a_filter_or_an_id(server, page):
    review_saved(page, server, project_of())
    page.get_by_label("Item id").fill("a")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("review-item")).to_have_text("Item a")
    settle(page)
    press(page, "3")
    choose(page, "Assessor", "Voted on by cy")
    second = press(page, "3")
    assert exported_decisions(page) == {"a": ("fox", ""), second: ("fox", "")}


def test_the_items_box_is_no_taller_than_its_numbers(server, page):
    visit(page, f"{server.url}/review?sample=pets")
    title, first_key = page.get_by_test_id("review-item"), page.locator('[class*="st-key-class-0"] button')
    assert first_key.bounding_box()["y"] - title.bounding_box()["y"] < 130


def test_two_reviewers_decide_twenty_items_at_once_and_keep_all_twenty(server, browser, page):
    visit(page, f"{server.url}/data")
    choose_files(page, votes="item,assessor,label\n" + "".join(f"i{n},ann,cat\ni{n},bob,dog\n" for n in range(24)))
    expect(page).to_have_url(HAS_KEY)
    visit(page, f"{server.url}/review?{HAS_KEY.search(page.url)[0]}")
    expect(page.get_by_label("What is your name?")).to_have_count(0)
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a link").nth(1).click()
    link = page.get_by_role("dialog").locator("code").inner_text()
    page.keyboard.press("Escape")
    settle(page)

    colleague = new_page(browser)
    visit(colleague, link)
    colleague.get_by_label("What is your name?").fill("Bo")
    colleague.keyboard.press("Enter")
    expect(colleague.get_by_label("What is your name?")).to_have_count(0)
    settle(colleague)
    made = {}
    for _ in range(10):
        mine, theirs = shown_item(page), shown_item(colleague)
        page.keyboard.press("1")
        press(colleague, "2")
        expect(page.get_by_test_id("review-item")).not_to_have_text(f"Item {mine}")
        settle(page)
        made |= {mine: ["cat", "reviewer 2"], theirs: ["dog", "Bo"]}
    open_view(page, "Decisions")
    made[press(colleague, "2")] = ["dog", "Bo"]
    table = pd.read_csv(download(page, re.compile("Download$")), index_col="item")
    assert len(made) == 21 and table[["decision", "decided by"]].T.to_dict("list") == made

    visit(colleague, page.url)
    expect(colleague.get_by_role("button", name="Share")).to_be_visible()
    expect(colleague.get_by_role("button", name="Delete")).to_have_count(0)
    expect(page.get_by_role("button", name="Delete")).to_be_visible()
    colleague.context.close()


def test_a_number_is_shown_once_on_its_button_and_the_buttons_fit_a_phones_first_screen(server, browser):
    phone = new_page(browser, width=400, height=720)
    review_saved(phone, server, project_of(VOTES.replace("cat", "1").replace("dog", "2").replace("fox", "3")))
    buttons = phone.locator('[class*="st-key-class-"] button:visible')
    assert [text.strip() for text in buttons.all_inner_texts()] == ["1", "2", "3"]
    expect(buttons.last).to_be_in_viewport(ratio=1)
    phone.context.close()


def test_a_browser_without_the_key_sees_none_of_the_work(server, browser, page):
    review_saved(page, server, project_of())
    stranger = new_page(browser)
    for address in ("/review", "/review?work=" + "0" * 32):
        visit(stranger, server.url + address)
        expect(stranger.get_by_text("Garden birds")).to_be_visible()
        assert "animal" not in stranger.content() and "work=" not in stranger.url
    expect(stranger.get_by_text("No work is saved under this key")).to_be_visible()
    stranger.context.close()


def test_the_key_follows_a_decision_to_the_data_pages_only_and_a_sample_link_leaves_a_way_back(server, page):
    visit(page, f"{server.url}/review?sample=pets")
    press(page, "s")
    assert page.url.endswith("?sample=pets")
    press(page, "1")
    key = HAS_KEY.search(page.url)[0]
    for title in ("Bayes lesson", "Data", "The paper", "Disagreement", "EM, live", "Review"):
        go_to(page, title)
        assert (key in page.url) == (title not in ("Bayes lesson", "The paper")), title

    visit(page, f"{server.url}/review?{key}&sample=tickets")
    expect(page.get_by_text("Support tickets")).to_be_visible()
    page.get_by_role("button", name="Back to A dozen pets").click()
    expect(page.get_by_text("1 decided")).to_be_visible()
    expect(page).to_have_url(f"{server.url}/review?{key}")


def test_a_reload_on_a_page_without_the_key_leaves_a_way_back(server, page):
    review_saved(page, server, project_of())
    address = page.url
    go_to(page, "Bayes lesson")
    page.reload()
    settle(page)
    go_to(page, "Review")
    page.get_by_role("link", name="Back to your saved work").click()
    expect(page.get_by_text("the story of animal")).to_be_visible()
    assert page.url == address


def test_the_audit_is_blind_and_users_text_stays_text(server, page):
    names = {"ann": "![x](http://127.0.0.1:1/a.png)", "fox": "<img src=x>", "animal": "</dd><b>animal</b>"}
    votes, items = (re.sub("ann|fox|animal", lambda found: names[found[0]], text) for text in (VOTES, ITEMS))
    review_saved(page, server, project_of(votes, items), "&item=c")
    main = page.get_by_test_id("stMain")
    for text in names.values():
        expect(main).to_contain_text(text)
    expect(main.locator("img")).to_have_count(0)

    press(page, "2")
    open_view(page, "Audit")
    expect(main).to_contain_text("Decide some items to get an estimate")
    expect(main).not_to_contain_text("bob")
    expect(main.locator(".js-plotly-plot, .review-support")).to_have_count(0)
    press(page, "2")
    expect(main).to_contain_text("of 1 audited item")


def test_refit_add_a_batch_and_delete(server, page):
    upload_and_review(page, server)
    decided, address = press(page, "3"), page.url
    page.get_by_role("button", name="Refit with 1 new decision").click()
    expect(page.get_by_text(re.compile(r"1 decision changed \d+ other label"))).to_be_visible()

    page.get_by_role("button", name="Add a batch").click()
    dialog = page.get_by_role("dialog")
    expect(page.locator('[class*="st-key-unusable-"] button:enabled')).to_have_count(0)
    choose_files(dialog, more="item,assessor,label\ng,ann,cat\na,ann,cat\n", items=f"item,text\n{decided},new words\n")
    expect(dialog).to_contain_text("1 new vote and 1 new item")
    expect(dialog).to_contain_text("The content of 1 item has changed")
    settle(page)
    dialog.get_by_role("button", name="Add to this work").click()
    expect(page.get_by_text("· 7 items")).to_be_visible()
    settle(page)
    assert trusted(ml.read(download(page, "Download work"))) == {decided: "fox"}

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page).not_to_have_url(HAS_KEY)
    visit(page, address)
    expect(page.get_by_text("No work is saved under this key")).to_be_visible()


def test_an_unwritable_folder_gives_a_warning_and_the_download_still_works(tmp_path, page):
    (tmp_path / "file").touch()
    with Server(tmp_path, {"MLABEL_DATA_DIR": str(tmp_path / "file" / "data")}) as server:
        visit(page, f"{server.url}/review?sample=pets")
        decided = press(page, "2")
        expect(page.get_by_text("This work is not being saved.")).to_be_visible()
        assert "work=" not in page.url
        assert trusted(ml.read(download(page, "Download work"))) == {decided: "dog"}
