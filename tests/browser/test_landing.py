"""The landing page and its player, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from mlabel_core.inference.fitting import fit
from mlabel_core.support.paths import SAMPLE_DATA
from tests.browser.harness import new_page, settle
from tests.charts.odd_data import CASES, HOSTILE, dataset

pytestmark = pytest.mark.browser

POINTS = '[data-panel="map"] .trace:has(.point:nth-child(60)) .point'
# Each plot fills its frame, and is clipped to its own area.
FITTED = """() => document.fullscreenElement && [...document.querySelectorAll(".player .plot")].every(
    ({_fullLayout: {height, _size}, parentElement: frame}) => height == frame.clientHeight
        && Math.abs(_size.h - frame.querySelector(".plotclip rect").getAttribute("height")) < 2)"""
ENDLESS = "/?method=em&classifier=forest&tol=0&max_iter=10000"


def player_on(page):
    player = page.locator(".player[data-run]")
    player.wait_for()
    settle(page)
    return player


def upload(page, server, case):
    page.goto(f"{server.url}/data")
    files = [{"name": file.name, "mimeType": "text/csv", "buffer": file.content} for file in CASES[case]]
    page.locator("input[type=file]").first.set_input_files(files)
    page.get_by_text("60 items").first.wait_for()
    settle(page)
    page.get_by_role("link", name="EM, live").first.click()
    return player_on(page)


def go_to(player, step):
    player.locator(".scrub").fill(str(step))
    expect(player).to_have_attribute("data-step", str(step))


def colours(page):
    return page.locator(POINTS).evaluate_all("points => points.map(point => point.style.fill)")


def test_upload_on_a_cold_server_then_play_and_download(cold_server, page):
    player = upload(page, cold_server, "many features")
    last, converged = player.get_attribute("data-step"), colours(page)
    go_to(player, 0)
    assert len(converged) == 60
    assert colours(page) != converged

    player.get_by_role("button", name="Play").click()
    expect(player).not_to_have_attribute("data-step", "0")
    player.get_by_role("button", name="Fast").click()
    expect(player).to_have_attribute("data-step", last)
    expect(player.locator(".caption")).to_contain_text("Converged")
    expect(player.get_by_role("button", name="Play")).to_be_visible()
    assert colours(page) == converged

    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    assert download.value.suggested_filename == "labels-em-prior.csv"
    labels = pd.read_csv(download.value.path(), index_col="item")
    expected = fit(dataset("many features"), "em-prior", prior="agreement")
    assert labels["label"].to_dict() == expected.labels.to_dict()
    assert labels[["p_c0", "p_c1", "p_c2"]].to_numpy() == pytest.approx(expected.probabilities, abs=1e-6)


def test_a_speaker_steps_follows_an_item_and_changes_the_method(server, page):
    page.goto(f"{server.url}/?method=em")
    player = player_on(page)
    box = player.bounding_box()
    assert box["y"] + box["height"] <= 720

    page.keyboard.press("PageDown")  # A clicker needs no click first.
    expect(player).to_have_attribute("data-step", "0")
    player.get_by_role("button", name="Step forward").click()
    expect(player.locator(".caption")).to_contain_text("Iteration 1 · M-step The boundary moves")
    page.keyboard.press("ArrowRight")
    expect(player).to_have_attribute("data-step", "2")
    expect(player.locator(".fading")).to_have_count(0)

    # The leftmost point has no neighbour to take the click.
    boxes = page.locator(POINTS).evaluate_all("points => points.map(point => point.getBoundingClientRect().toJSON())")
    leftmost = min(boxes, key=lambda box: box["x"])
    place = leftmost["x"] + leftmost["width"] / 2, leftmost["y"] + leftmost["height"] / 2
    page.mouse.move(*place)
    page.locator(".over-item").wait_for()
    page.mouse.click(*place)
    followed = pd.read_csv(SAMPLE_DATA / "birds" / "items.csv", index_col="item").iloc[:, 0].idxmin()
    expect(page).to_have_url(re.compile(f"item={followed}"))
    expect(player.locator('[data-panel="followed"]')).to_contain_text(f"Following {followed}")
    expect(player).to_have_attribute("data-step", "2")
    page.get_by_role("combobox", name="Method").focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("PageDown")
    expect(player).to_have_attribute("data-step", "3")

    page.get_by_role("link", name="Review").first.click()
    expect(page.get_by_text("Labels from EM.")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Use Auto").click()
    expect(page.get_by_text("Labels from EM.")).to_have_count(0)
    page.get_by_role("link", name="EM, live").first.click()
    expect(page).to_have_url(re.compile("method=auto"))
    expect(player.locator(".caption strong")).to_have_text("Calibration")
    go_to(player, 1)
    player.get_by_role("button", name="Full screen").click()
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    expect(player.locator(".caption strong")).to_have_text("Calibration")
    page.wait_for_function(FITTED)
    expect(player.locator('[data-panel="ledger"]')).to_contain_text("Features")
    expect(player.locator('[data-panel="followed"]')).to_contain_text(f"Following {followed}")


def test_a_long_fit_leaves_others_be_and_can_be_stopped(server, page, browser):
    page.goto(server.url + ENDLESS)
    expect(page.get_by_test_id("stProgress")).to_contain_text("Iteration")

    other = new_page(browser, width=400, dark=True)
    other.goto(f"{server.url}/?sample=wine&method=em")
    box = player_on(other).bounding_box()
    assert box["x"] + box["width"] <= 400
    expect(other.get_by_text("What EM found")).to_be_visible()
    other.context.close()

    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("You stopped this fit")).to_be_visible()
    expect(player_on(page).locator(".caption")).to_contain_text("stopped")


def test_names_stay_text(server, page):
    player = upload(page, server, "markup in names")
    page.get_by_role("button", name="Use Auto").click()
    expect(player.locator('[data-panel="ledger"]')).to_contain_text(HOSTILE[:12])
    expect(player.locator('[data-panel="map"] .keys')).to_contain_text("<b>2![x](")
    expect(page.locator("table.priors")).to_contain_text("<b>2![x](http")
    assert page.get_by_test_id("stMain").locator("img[src]").count() == 0


def test_a_slider_that_is_moved_while_the_page_runs_keeps_its_last_value(server, page):
    page.goto(f"{server.url}/?sample=digits&sharpness=2")
    player_on(page)
    slider = page.locator(".st-key-controls-smoothing").get_by_role("slider")
    for _ in range(4):
        slider.press("ArrowRight")
        page.wait_for_timeout(400)
    settle(page)
    expect(page).to_have_url(re.compile(r"smoothing=0\.2(&|$)"))
    expect(page.locator(".st-key-controls-smoothing").get_by_test_id("stSliderThumbValue")).to_have_text("0.2")
    page.get_by_role("button", name="More settings").click()
    expect(page.locator(".st-key-controls-sharpness").get_by_test_id("stSliderThumbValue")).to_have_text("2")
