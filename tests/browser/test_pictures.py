import pytest
from playwright.sync_api import expect

from tests.browser.harness import settle

pytestmark = pytest.mark.browser


def test_a_digit_in_the_gallery_leads_to_its_picture_in_the_player(server, page):
    page.goto(f"{server.url}/disagreement?sample=digits&view=items")
    settle(page)
    tile = page.locator('[class*="st-key-tile-"]').nth(2)
    expect(tile.locator("img")).to_have_js_property("naturalWidth", 8)
    source, name = tile.locator("img").get_attribute("src"), tile.get_by_role("button").inner_text()
    tile.get_by_role("button").click()
    expect(page.locator(".player figcaption", has_text=f"Following {name}").locator("img")).to_have_attribute(
        "src", source
    )
