import re

import pytest
from playwright.sync_api import expect

from tests.browser.harness import new_page, settle

pytestmark = pytest.mark.browser

# Each step's control, the key that moves it, and its answer before and after.
MOVES = {
    3: ("slider", "Prevalence", "ArrowRight", "4.63%", "6.8%"),
    1: ("spinbutton", "Rain, cloudy", "ArrowUp", "42.9%", "44.2%"),
    2: ("slider", "days with rain", "ArrowRight", "42.9%", "44.4%"),
    4: ("button", "Positive", "Enter", "54.1%", "96.6%"),
    5: ("slider", "Cost of missing", "ArrowRight", "56.9", "53.5"),
    6: ("slider", "temperature", "ArrowLeft", "warm", "normal"),
    7: ("slider", "Features", "ArrowRight", "625 cells", "3,125 cells"),
    8: ("button", "congratulations", "Space", "99.7%", "97.3%"),
    10: ("button", "Yes", "Enter", "60%", "66.7%"),
    9: ("button", "Take an M-step", "Enter", "61.3% cat", "M-step 2"),
}


def answer(page):
    return page.locator(".answer").first


def visit(page, server, query):
    page.goto(f"{server.url}/bayes?{query}")
    answer(page).wait_for()
    settle(page)


def test_every_step_opens_by_its_link_on_a_cold_server_and_answers_the_keyboard(cold_server, page):
    for step, (role, name, key, before, after) in MOVES.items():
        visit(page, cold_server, f"step={step}")
        expect(page.get_by_role("link", name="Bayes lesson")).to_be_visible()
        expect(answer(page)).to_contain_text(before)
        page.get_by_role(role, name=name).press(key)
        expect(answer(page)).to_contain_text(after)
        settle(page)
        assert page.locator(".katex-error").count() == 0
        assert re.fullmatch(rf"step={step}&[a-z-]+=[\w.]+", page.url.partition("?")[2])
    page.get_by_role("link", name="Watch EM run live").click()
    expect(page).not_to_have_url(re.compile("/bayes"))


def test_a_student_follows_the_main_route_on_a_phone(server, browser):
    page = new_page(browser, width=400, height=800, has_touch=True)
    visit(page, server, "")
    for title in ("3. The medical test", "4. Evidence accumulates", "8. The spam filter", "9. From Bayes to EM"):
        page.get_by_role("button", name="Next: ").tap()
        heading = page.get_by_role("heading", name=title)
        expect(heading).to_be_in_viewport()
        expect(heading).to_be_focused()
        settle(page)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    plot = page.locator(".js-plotly-plot")
    plot.scroll_into_view_if_needed()
    top, box = page.get_by_test_id("stMain").evaluate("main => main.scrollTop"), plot.bounding_box()
    touch = page.context.new_cdp_session(page)
    for kind, rise in (("touchStart", 0), ("touchMove", 40), ("touchMove", 80), ("touchMove", 120)):
        finger = {"x": 220, "y": box["y"] + 200 - rise}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"document.querySelector('[data-testid=stMain]').scrollTop > {top}")

    page.get_by_role("button", name="Back").tap()
    page.get_by_role("textbox").fill("Click here now for your free money and cash, then check the notes of the meeting")
    page.get_by_role("button", name="Check", exact=True).tap()
    expect(page.get_by_role("button", name="cash")).to_be_visible()
    settle(page)
    expect(answer(page)).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Contents").click()
    page.get_by_role("button", name="5. Deciding").click()
    expect(page.get_by_role("heading", name="5. Deciding")).to_be_visible()
    expect(page.get_by_role("button", name="7. Many features")).to_be_hidden()
    assert page.outside_requests == []
    page.context.close()


def test_a_guess_is_diagnosed_and_practice_is_marked(server, page):
    visit(page, server, "step=3&practice=yes&seed=7")
    expect(page.get_by_role("textbox", name="Guess")).to_be_in_viewport()
    for telling in (answer(page), page.locator(".picture")):
        expect(telling).not_to_be_in_viewport()
    for label, typed, reply in (("Guess", "97", "reversed the conditional"), ("Your answer", "99", "Not yet")):
        page.get_by_role("textbox", name=label).fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text(reply)).to_be_visible()
    page.get_by_role("button", name="Another question").click()
    expect(page).to_have_url(re.compile("seed=8"))
    expect(page.get_by_text("Not yet")).to_be_hidden()


def test_what_a_student_types_stays_text_and_out_of_the_address(server, page):
    visit(page, server, "step=8")
    page.get_by_role("textbox").fill("secret money zzqx")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("so ignored")).to_contain_text("zzqx")
    settle(page)
    before = answer(page).text_content()
    page.get_by_role("button", name="secret").click()
    expect(answer(page)).not_to_have_text(before)
    assert page.url.endswith("/bayes?step=8")

    page.get_by_text("Your own texts").click()
    texts = "text,label\n冷雨,<i>天气</i>\n大雨,<i>天气</i>\n米饭,![food](x.png)\n"
    page.locator("input[type=file]").set_input_files(
        {"name": "mine.csv", "mimeType": "text/csv", "buffer": texts.encode()}
    )
    expect(page.get_by_text("Trained on 3 texts")).to_be_visible()
    expect(answer(page)).to_contain_text("<i>天气</i>: 66.7%")
    assert page.url.endswith("/bayes?step=8&corpus=own")

    page.get_by_role("button", name="Next", exact=True).click()
    expect(answer(page)).to_contain_text("E-step 1")
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_text("Trained on 3 texts")).to_be_visible()
    page.get_by_role("button", name="Remove mine.csv").click()
    expect(page.get_by_text("Trained on 9 texts")).to_be_visible()


def test_quick_taps_all_count_and_ruled_out_days_leave_the_picture(server, page):
    visit(page, server, "step=10&votes=none")
    for _ in range(5):
        page.get_by_role("button", name="Yes").click()
    expect(answer(page)).to_contain_text("After 5 votes")
    expect(page).to_have_url(re.compile("votes=yyyyy$"))

    page.set_viewport_size({"width": 400, "height": 800})
    visit(page, server, "step=2")
    assert page.locator(".area").bounding_box()["y"] < page.get_by_role("slider").first.bounding_box()["y"]
    page.get_by_text("Rule out the clear days").click()
    page.locator(".area.given").evaluate(
        "area => Promise.all(area.getAnimations({subtree: true}).map(a => a.finished))"
    )
    area, rain = (page.locator(part).first.bounding_box() for part in (".area", ".area div div:not(.unseen)"))
    assert (rain["width"] / area["width"], rain["height"] / area["height"]) == pytest.approx((0.429, 1), abs=0.01)
