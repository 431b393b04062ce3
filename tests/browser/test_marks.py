import json

import pandas as pd
import pytest
from playwright.sync_api import expect

import mlabel_core as ml
from mlabel_core.support.paths import SAMPLE_DATA
from tests.browser.harness import Server, new_page, settle
from tests.browser.test_review import HAS_KEY, go_to, visit

pytestmark = pytest.mark.browser


def label_studio_export(sample):
    """Returns a sample's marks as Label Studio exports them."""
    votes, items = (pd.read_csv(SAMPLE_DATA / sample / f"{name}.csv") for name in ("votes", "items"))

    def result(mark):
        if sample == "spans":
            return {"type": "labels", "value": {"start": int(mark.start), "end": int(mark.end), "labels": [mark.label]}}
        value = {"x": mark.x / 6.4, "y": mark.y / 4.8, "width": mark.width / 6.4, "height": mark.height / 4.8}
        size = {"original_width": 640, "original_height": 480}
        return {"type": "rectanglelabels", **size, "value": value | {"rectanglelabels": [mark.label]}}

    tasks = []
    for number, item in enumerate(items.itertuples(), 1):
        people = votes[votes["item"] == item.item].groupby("assessor")
        made = [{"completed_by": who, "result": [*map(result, own.dropna().itertuples())]} for who, own in people]
        data = {"text": item.text} if sample == "spans" else {"image": f"/data/upload/1/{item.item}.jpg"}
        tasks.append({"id": number, "data": data, "annotations": made})
    return json.dumps(tasks).encode()


def download(page, format, folder):
    page.get_by_role("combobox", name="Format").click()
    page.get_by_role("option", name=format).click()
    settle(page)
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").last.get_by_role("button").last.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


@pytest.mark.parametrize(("sample", "format"), [("spans", "Label Studio"), ("boxes", "COCO")])
def test_an_export_goes_to_a_finding_decisions_and_a_merged_file(browser, tmp_path, sample, format):
    page = new_page(browser, height=1000)
    with Server(tmp_path) as server:
        visit(page, f"{server.url}/data")
        file = {"name": "export.json", "mimeType": "application/json", "buffer": label_studio_export(sample)}
        page.locator("input[type=file]").first.set_input_files([file])
        expect(page).to_have_url(HAS_KEY)
        settle(page)
        go_to(page, "Disagreement")
        expect(page.get_by_text(f"of an assessor's {sample} are matched")).to_be_visible()
        go_to(page, "Review")
        for keys, decided in (("dk", 1), ("x", 2), ("k", 3), ("u", 2)):
            for key in keys:
                page.keyboard.press(key)
                settle(page)
            expect(page.get_by_text(f"{decided} decided")).to_be_visible()
        address = page.url
        server.kill()
        server.start()
        visit(page, address)
        expect(page.get_by_text("2 decided")).to_be_visible()
        data = ml.read(download(page, format, tmp_path))
        table = pd.read_csv(download(page, "Table, CSV", tmp_path), dtype={"item": str})
    assert table.loc[table["confidence"] == 1, "label"].tolist() == [data.classes[2]]
    pd.testing.assert_frame_equal(data.marks.to_frame(data), table.drop(columns="confidence"), atol=1e-5)
    assert not page.outside_requests
    page.context.close()
