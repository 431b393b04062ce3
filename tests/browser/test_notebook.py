"""The example notebook runs in a kernel, and what it shows draws in Chromium with no server."""

import re
import subprocess
import sys

import nbformat
import plotly.io
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import mlabel_core as ml
from tests.browser.harness import ROOT
from tests.charts.odd_data import HOSTILE, dataset

pytestmark = pytest.mark.browser


def show(page, folder, html):
    (folder / "shown.html").write_text(f'<meta charset="utf-8">{html}', "utf-8")
    page.goto((folder / "shown.html").as_uri())


def test_the_example_runs_and_its_plot_and_player_draw(page, tmp_path):
    notebook = NotebookClient(nbformat.read(ROOT / "docs" / "example.ipynb", 4), timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    learned, constant = map(float, re.findall(r"\d\.\d\d", "".join(output.get("text", "") for output in outputs)))
    assert learned < constant - 0.2

    shown = [output["data"] for output in outputs if "data" in output]
    (figure,) = (each[kind] for each in shown if (kind := "application/vnd.plotly.v1+json") in each)
    tables = "".join(each["text/html"] for each in shown if "text/html" in each)
    show(page, tmp_path, tables + plotly.io.to_html(figure, full_html=False))
    expect(page.locator(".mlabel table")).to_have_count(3)
    expect(page.locator(".scatterlayer .point").first).to_be_visible()
    player = page.frame_locator("iframe").locator(".player[data-run]")
    player.get_by_role("button", name="Step forward").click()
    expect(player).to_have_attribute("data-step", "0")
    expect(player.locator(".scatterlayer .point").first).to_be_visible()


def test_users_text_stays_text(page, tmp_path):
    data = dataset("markup in names")
    result, agreement = ml.fit(data), ml.agreement(data)
    results = [result, agreement, ml.reliability({HOSTILE: data}), ml.next_votes(data, 5)]
    plots = (each.plot().to_html(full_html=False, include_plotlyjs=not at) for at, each in enumerate(results))
    show(page, tmp_path, "".join([*(each._repr_html_() for each in (data, *results, result.play())), *plots]))
    expect(page.frame_locator("iframe").locator(".player[data-run]")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(len(results))
    expect(page.locator(".mlabel").first).to_contain_text(HOSTILE)
    assert [frame.locator("img[src], .mlabel :is(script, a, b)").count() for frame in page.frames] == [0, 0]


def test_importing_the_library_loads_nothing_heavy():
    check = "import sys, mlabel_core; sys.exit(any(name in sys.modules for name in ('numpy', 'plotly', 'streamlit')))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
