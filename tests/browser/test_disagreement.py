import re
from dataclasses import replace
from itertools import combinations
from urllib.parse import parse_qs, urlparse

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mlabel_core.data.errors import InputError
from mlabel_core.report.page import report_html, work_on
from tests.analysis.disagreement.tables import from_table, honest
from tests.browser.harness import settle

pytestmark = pytest.mark.browser

ASSESSORS = ["</script>", "<img src=http://example.invalid/a>", "**Bo** :smile:", "![x](y)"]
CLASSES = ["</script>", "<b>bold</b>", "[a](b) $x$"]


@pytest.fixture
def table():
    """The last assessor always votes for the first class, and the others confuse the last two."""
    rng = np.random.default_rng(0)
    table = honest(rng, np.arange(90) % 3, [0.97] * 4, 3)
    table = np.where((table > 0) & (rng.random(table.shape) < 0.2), 3 - table, table)
    table[:, 3] = 0
    return table


@pytest.fixture
def uploaded(page, server, table):
    rows = [(f"item &{i}", ASSESSORS[a], CLASSES[vote]) for (i, a), vote in np.ndenumerate(table)]
    content = pd.DataFrame(rows, columns=["item", "assessor", "label"]).to_csv(index=False).encode()
    page.set_viewport_size({"width": 1280, "height": 1400})
    page.goto(f"{server.url}/data")
    settle(page)
    page.locator("input[type=file]").first.set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page).to_have_url(re.compile("work="))
    settle(page)
    page.get_by_test_id("stTopNavLink").filter(has_text="Disagreement").last.click()
    expect(page.get_by_role("button", name="See the evidence").first).to_be_visible()
    settle(page)
    return page


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def click_middle(page, element):
    box = element.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x - 2, y - 2)
    expect(page.locator(".hovertext")).to_be_visible()
    page.mouse.click(x, y)


def test_from_a_file_to_a_confused_pair_an_exclusion_and_the_offline_report(uploaded, table, tmp_path):
    page = uploaded
    expect(page.get_by_text('"![x](y)" seems to be always voting the same')).to_be_visible()

    press(page, "See these items")
    matrix = page.locator('[class*="st-key-class-matrix"]')
    expect(matrix.locator(".ytick text")).to_have_text(CLASSES)
    click_middle(page, matrix.locator(".scatterlayer .trace").last.locator(".point").nth(1 * 3 + 2))
    both = ((table == 1).any(axis=1) & (table == 2).any(axis=1)).sum()
    expect(page.get_by_text(f'{both} items with votes for both "<b>bold</b>" and "[a](b) $x$"')).to_be_visible()
    expect(page.locator(".st-key-cell-items table")).to_have_attribute("aria-rowcount", str(both + 1))

    press(page, "See the evidence")
    expect(page.get_by_text('Voted "</script>" on')).to_have_count(2)
    page.locator(".st-key-one-assessor").get_by_role("button", name="Exclude").click()
    expect(page.get_by_text('Without "![x](y)"')).to_be_visible()
    expect(page.get_by_text("1 assessor excluded")).to_be_visible()
    settle(page)
    assert page.get_by_test_id("stMain").locator("img").count() == 0

    press(page, "Report")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")

    page.context.set_offline(True)
    report, troubles = page.context.new_page(), []
    report.on("pageerror", lambda error: troubles.append(error))
    report.on("request", lambda request: request.url.startswith(("blob:", "data:")) or troubles.append(request.url))
    report.goto(address := (tmp_path / "report.html").as_uri())
    expect(report.locator(".chart.js-plotly-plot")).to_have_count(report.locator(".chart").count())
    expect(report.get_by_text('leaves out "![x](y)"')).to_be_visible()
    expect(report.locator("#classes .chart").first.locator(".ytick text")).to_have_text(CLASSES)
    assert set(report.locator("td[data-name=Assessor]").all_inner_texts()) == set(ASSESSORS[:3])
    report.locator(".player[data-run]").wait_for()
    caption = report.locator(".player .caption")
    ending = caption.text_content()
    report.get_by_role("button", name="Play").click()
    expect(caption).not_to_have_text(ending)
    report.get_by_role("button", name="Fast").click()

    report.set_viewport_size({"width": 400, "height": 800})
    report.wait_for_function("() => document.querySelector('.player .main-svg').getBoundingClientRect().right <= 400")
    assert report.locator("td").evaluate_all("cells => cells.every(td => td.getBoundingClientRect().right <= 400)")
    expect(caption).to_have_text(ending)
    report.get_by_role("button", name="Step forward").click()
    expect(caption).not_to_have_text(ending)
    assert caption.bounding_box()["width"] <= 400
    assert troubles == [address]


def test_a_row_opens_its_item_and_an_exclusion_follows(uploaded, table):
    page = uploaded
    press(page, "See the evidence")
    page.locator(".st-key-one-assessor").get_by_role("button", name="Exclude").click()
    expect(page.get_by_text("1 assessor excluded")).to_be_visible()
    press(page, "See the most contested")
    page.get_by_role("textbox", name="Search").fill("&47")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 item. Label, prior and posterior")).to_be_visible()
    settle(page)
    page.locator(".dvn-scroller").click(position={"x": 60, "y": 52}, delay=100)
    expect(page).to_have_url(re.compile(r"/\?.*item="))
    assert parse_qs(urlparse(page.url).query)["item"] == ["item &47"]
    expect(page.get_by_text("1 assessor excluded")).to_be_visible()
    expect(page.get_by_text("Following item &47").first).to_be_visible()


def test_no_numbers_in_the_reports_matrices_overlap_on_a_phone(page, tmp_path):
    rng = np.random.default_rng(0)
    data = from_table(honest(rng, rng.integers(7, size=200), [0.85] * 8, 7))
    data = replace(data, assessors=data.assessors + ".with.a.long.name@example.org")
    report = report_html(work_on(data, "nominal", None), InputError("No fit."))
    (tmp_path / "report.html").write_text(report, encoding="utf-8")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    for title, least in (("Who agrees with whom", 56), ("Which classes get confused", 30)):
        numbers = page.locator("figure", has_text=title).locator(".textpoint text")
        expect(numbers.nth(least - 1)).to_be_visible()
        boxes = numbers.evaluate_all("all => all.map(text => text.getBoundingClientRect().toJSON())")
        for one, other in combinations(boxes, 2):
            assert abs(one["x"] - other["x"]) > one["width"] + 2 or abs(one["y"] - other["y"]) > one["height"]
