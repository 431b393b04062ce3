import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.analysis.judging.panels import long_table, panel
from tests.browser.harness import settle

pytestmark = pytest.mark.browser

NAME = "llm ![x](http://example.invalid/x.png) <b>4</b>"


def test_from_an_upload_to_a_verdict_a_rate_and_an_item_in_review(page, server):
    answers = panel(np.random.default_rng(0), ["fail", "pass"], items=300, judge_skill=0.85, presence=0.4)
    answers[NAME] = answers.pop("llm")
    file = {"name": "graded.csv", "mimeType": "text/csv", "buffer": long_table(answers).to_csv(index=False).encode()}
    page.goto(f"{server.url}/data")
    page.locator("input[type=file]").first.set_input_files([file])
    page.wait_for_url(re.compile("work="))
    page.get_by_test_id("stTopNavLink").filter(has_text="Judges").last.click()
    page.get_by_role("button", name="Mark it as a judge").click()
    expect(page.locator(".st-key-answer-test")).to_contain_text("may replace a person")
    expect(page.locator(".st-key-answer-test")).to_contain_text("<b>4</b>")
    expect(page.locator(".st-key-answer-rate")).to_contain_text(re.compile(r'People would label \d+\.\d% of .* "pass"'))

    page.get_by_text("Its mistakes").click()
    table = page.locator(".st-key-judges-dissents")
    table.scroll_into_view_if_needed()
    settle(page)
    table.click(position={"x": 60, "y": 55})
    expect(page.get_by_test_id("review-item")).to_be_visible()
    item = int(page.get_by_test_id("review-item").inner_text().removeprefix("Item "))
    assert answers.pop(NAME)[item] not in {own[item] for own in answers.values() if item in own}
