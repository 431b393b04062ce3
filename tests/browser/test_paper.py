import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_iris

from mlabel_core.teaching.experiments.paper import recorded
from tests.browser.harness import settle

pytestmark = pytest.mark.browser


def visit(page, server, query=""):
    page.goto(f"{server.url}/paper{query}")
    settle(page)


def button(page, name):
    return page.get_by_test_id("stMain").locator("button:visible").filter(has_text=name)


def test_a_scene_opens_by_link_on_a_cold_server_plays_and_travels_to_other_pages(page, cold_server):
    visit(page, cold_server, "?scene=rings")
    expect(page.get_by_text("EM fails, confidently")).to_be_visible()
    player = page.locator(".player[data-run]")
    expect(player).to_contain_text("curved boundary")
    last_step = player.get_attribute("data-step")
    player.locator(".play").click()
    expect(player).not_to_have_attribute("data-step", last_step)
    assert page.url == f"{cold_server.url}/paper?scene=rings"

    button(page, "Disagreement").click()
    expect(page.get_by_text(re.compile("Scene: EM fails.*300 items")).first).to_be_visible()
    page.get_by_role("link", name="The paper").click()
    expect(page.get_by_text("EM fails, confidently")).to_be_visible()
    expect(page).to_have_url(f"{cold_server.url}/paper?scene=rings")


def test_a_variation_lives_in_the_address_and_ends_with_its_scene(page, server):
    visit(page, server, "?scene=candidates&shape=stripes&skill=lots")
    expect(page.get_by_text("Your own variation")).to_be_visible()
    page.get_by_test_id("stSidebar").locator("button").filter(has_text="EM+Prior").click()
    expect(page.locator(".player [data-panel^=map]")).to_have_count(3)
    expect(page).to_have_url(f"{server.url}/paper?scene=candidates&shape=stripes&methods=naive%2Cem%2Cem-prior")
    expect(page.get_by_test_id("stCode")).to_contain_text("--scene candidates --shape stripes")

    button(page, "Few votes").click()
    expect(page.get_by_text("Few items have votes")).to_be_visible()
    expect(page).to_have_url(f"{server.url}/paper?scene=few-votes")

    button(page, "Reproduction").click()
    expect(page.get_by_text("Recorded, not run now")).to_be_visible()
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()


def test_after_a_click_on_a_scene_the_arrows_step_and_the_lesson_leads_to_the_bayesian_one(page, server):
    page.goto(f"{server.url}/bayes?step=5")
    page.get_by_role("link", name="See MAP beside Bayesian learning").click()
    player = page.locator(".player[data-run]")
    expect(player).to_contain_text("EM+Prior, Bayesian")
    button(page, "Regression").click()
    page.keyboard.press("ArrowRight")  # Before the new run has arrived.
    expect(player).to_contain_text("naive average")
    settle(page)
    expect(player).to_have_attribute("data-step", "0", timeout=10_000)
    page.keyboard.press("Space")
    settle(page)
    expect(page).to_have_url(f"{server.url}/paper?scene=regression")

    run = player.get_attribute("data-run")
    page.keyboard.press("Tab")
    page.locator(".st-key-scene button").first.press("Enter")
    page.keyboard.press("ArrowRight")
    expect(player).not_to_have_attribute("data-run", run)
    expect(player).to_have_attribute("data-step", "0", timeout=10_000)


def test_recorded_figures_say_so_and_an_uploaded_table_runs(page, server):
    visit(page, server, "?set=glass&repeats=1")
    expect(page.get_by_text("Recorded, not run now")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_contain_text("row number")
    glass, errors = recorded()["glass"], page.get_by_test_id("stTable")
    expect(page.get_by_text("Supervised, on clean")).to_contain_text(
        f"{glass.cell('clean', 'supervised').measured} (9.7)"
    )
    expect(errors).to_contain_text(f"{glass.cell('random-1', 'naive').measured} (24.9)")
    page.set_viewport_size({"width": 360, "height": 800})
    expect(errors.get_by_text("(19.0)")).to_be_visible()
    page.wait_for_function("document.querySelector('[data-testid=stTable] table').getBoundingClientRect().right <= 344")

    button(page, "Your table").click()
    iris = load_iris()
    table = pd.DataFrame(iris.data, columns=list("abcd")).assign(species=iris.target_names[iris.target])
    file = {"name": "flowers.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("150 items, 3 classes, 4 features")).to_be_visible()
    button(page, "Run it now").click()
    expect(page.get_by_text("EM beats the naive model in both conditions")).to_be_visible()
    expect(page.get_by_text("Recorded, not run now")).to_have_count(0)
    with page.expect_download() as download:
        button(page, "Download the figures").click()
    assert pd.read_csv(download.value.path())["dataset"].tolist() == ["flowers.csv"] * 9
