"""A coding team's workbook, from the upload to the finished sheet."""

import io
import re

import krippendorff
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import new_page, settle
from tests.browser.test_review import HAS_KEY, choose, download, go_to, open_view, restart, shown_item, visit

pytestmark = pytest.mark.browser

VARIABLES = {
    "topic": ["arts", "politics", "sport"],
    "target": ["group", "person"],
    "genre": ["column", "letter", "report"],
    "sourced": ["no", "yes"],
    "scope": ["foreign", "local"],
}
STORIES = [f"story-{number}" for number in range(30)]


def coders_sheets():
    rng = np.random.default_rng(1)
    truth = {name: rng.choice(classes, len(STORIES)) for name, classes in VARIABLES.items()}
    sheets = {}
    for coder in ("Ana", "Ben", "Chi"):
        slips = {name: rng.choice(classes, len(STORIES)) for name, classes in VARIABLES.items()}
        codes = {name: np.where(rng.random(len(STORIES)) < 0.75, truth[name], slips[name]) for name in VARIABLES}
        sheets[coder] = pd.DataFrame(codes, index=pd.Index(STORIES, name="id"))
    return sheets


def decide(page, key, question, count):
    """Presses a class's key on the question that has the keys, and returns the decision."""
    item = shown_item(page)
    expect(page.locator(".st-key-review-asked")).to_have_text(question)
    page.keyboard.press(str(key))
    expect(page.get_by_text(f"· {count} decided")).to_be_visible()
    settle(page)
    return {(item, question): VARIABLES[question][key - 1]}


def test_a_workbook_becomes_a_table_and_a_sheet_across_a_restart_and_two_browsers(cold_server, browser, page):
    sheets, workbook = coders_sheets(), io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        for coder, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=coder)
    visit(page, f"{cold_server.url}/data")
    file = {"name": "coding.xlsx", "mimeType": "application/octet-stream", "buffer": workbook.getvalue()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page).to_have_url(HAS_KEY)
    settle(page)

    go_to(page, "Disagreement")
    page.get_by_role("button", name="Download the table").click()
    table = pd.read_csv(download(page, re.compile("^CSV"))).set_index("question")
    page.keyboard.press("Escape")
    assert list(table.index) == list(VARIABLES)
    for name, classes in VARIABLES.items():
        codes = [sheet[name].map(classes.index) for sheet in sheets.values()]
        assert table.loc[name, "krippendorff_alpha"] == pytest.approx(
            krippendorff.alpha(codes, level_of_measurement="nominal")
        )

    go_to(page, "Review")
    decisions = decide(page, 3, "topic", 1)
    colleague = new_page(browser)
    visit(colleague, re.sub(r"&(question|item)=[^&]*", "", page.url))
    choose(colleague, "Question", "Question: genre")
    expect(colleague).to_have_url(re.compile("question=genre"))
    decisions |= decide(colleague, 2, "genre", 2)
    colleague.context.close()

    restart(cold_server, page)
    choose(page, "Question", "Question: scope")
    decisions |= decide(page, 1, "scope", 3)
    open_view(page, "Export")
    sheet = pd.read_csv(download(page, "Download labels"), index_col="item")
    assert list(sheet.index) == STORIES and list(sheet.columns[:5]) == list(VARIABLES)
    assert {place: sheet.loc[place] for place in decisions} == decisions
    assert sheet["decided_questions"].str.split(" | ", regex=False).explode().count() == 3
    for name in VARIABLES:
        agreed = pd.concat([each[name] for each in sheets.values()], axis=1).nunique(axis=1) == 1
        agreed &= ~sheet["decided_questions"].str.contains(name, na=False)
        assert sheet.loc[agreed, name].tolist() == sheets["Ana"].loc[agreed, name].tolist()
