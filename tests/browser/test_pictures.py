import pytest
from playwright.sync_api import expect

from mlabel_core.work.record import record_of
from mlabel_core.work.store import Store
from tests.browser.harness import settle
from tests.reading.pictures.made import work

pytestmark = pytest.mark.browser


def test_a_picture_in_the_gallery_leads_to_the_same_one_in_the_player(server, page):
    key = Store(server.log.parent).create(record_of(work()))
    page.goto(f"{server.url}/disagreement?work={key}&view=items")
    settle(page)
    tile = page.locator('[class*="st-key-tile-"]').nth(5)
    expect(tile.locator("img")).to_have_js_property("naturalWidth", 40)
    source, name = tile.locator("img").get_attribute("src"), tile.get_by_role("button").inner_text()
    tile.get_by_role("button").click()
    followed = page.locator(".player figcaption", has_text=f"Following {name}")
    expect(followed.locator("img")).to_have_attribute("src", source)
