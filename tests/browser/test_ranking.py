import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.analysis.ranking.simulation import leaderboard, simulate
from tests.browser.harness import settle

pytestmark = pytest.mark.browser


def test_uploaded_comparisons_are_played_downloaded_and_reviewed(server, page):
    table = simulate(options=5, votes=300, assessors=4)[1].replace("option 1", "![x](http://example.org/x.png)")
    table = table.assign(response_a="Answer of " + table["left"], response_b="Answer of " + table["right"])
    page.goto(f"{server.url}/data")
    settle(page)
    upload = {"name": "votes.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").first.set_input_files(upload)
    expect(page.get_by_role("heading", name="votes.csv")).to_be_visible()
    settle(page)

    page.get_by_role("link", name="EM, live").click()
    expect(page.get_by_role("heading", name="Leaderboard")).to_be_visible()
    page.locator(".player .scrub").fill("0")
    expect(page.locator(".player .caption")).to_contain_text("All options are equal")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the ranking").click()
    assert pd.read_csv(download.value.path())["option"].tolist() == leaderboard(table).index.tolist()

    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("Answer of")).to_have_count(2)
    settle(page)
    assert not page.outside_requests
