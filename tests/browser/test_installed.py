"""The product as users get it: installed away from the checkout."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.harness import ROOT, Server, settle

pytestmark = pytest.mark.browser


class InstalledServer(Server):
    def command(self):
        return [self.script, "app", "--no-browser", "--host", "127.0.0.1", "--port", str(self.port)]


def test_the_command_and_every_page_work_from_a_wheel(tmp_path, page):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*install, "--target", site, ROOT], check=True)
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"bin", "mlabel_core"}

    server = InstalledServer(tmp_path, {"PYTHONPATH": str(site)})
    server.script = site / "bin" / "mlabel"

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=server.environment, text=True)

    assert run(sys.executable, "-c", "import mlabel_core.support.paths as p; print(p.APP_ROOT)").startswith(str(site))
    run(server.script, "simulate", "--out", "crowd")
    assert json.loads(run(server.script, "fit", "crowd/votes.csv", "--json"))["chosen"] == "dawid-skene"
    run(server.script, "report", "crowd/votes.csv", "--out", "report.html")
    assert "Krippendorff" in (tmp_path / "report.html").read_text()

    with server:
        for path in ("bayes?step=8", "", "data", "disagreement", "judges", "review", "paper"):
            page.goto(f"{server.url}/{path}")
            settle(page)
            expect(page.get_by_role("link", name="Bayes lesson").first).to_be_visible()
