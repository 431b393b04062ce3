"""The dashboard as docs/hosting.md and the README tell people to serve it."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.harness import ROOT, Server, new_page, settle
from tests.work.helpers import VOTES

pytestmark = pytest.mark.browser

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
BARE_PYTHON = os.environ.get("MLABEL_BARE_PYTHON")
PAGES = ("bayes", "", "data", "disagreement", "review", "paper")


class ProxiedServer(Server):
    def command(self):
        options = ["--no-browser", "--port", str(self.port), "--base-path", "/mlabel"]
        return [sys.executable, "-u", "-c", "from mlabel_core.cli import main; main()", "app", *options]


class BareServer(Server):
    def command(self):
        return [BARE_PYTHON, *super().command()[1:]]


@contextmanager
def documented_proxy(folder, upstream):
    """nginx with the documented site, on loopback. Gives its origin."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text(), re.DOTALL)[1]
    site, moved = re.subn(r"listen 443", f"listen 127.0.0.1:{port}", site)
    assert moved == site.count("listen") == 1
    site = site.replace("/etc/nginx", str(folder)).replace(":8501", f":{upstream}")
    spools = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {spools} {site} }}"
    )
    (folder / "mlabel.passwords").write_text("team:{PLAIN}for-this-test\n")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout mlabel.key -out mlabel.crt"
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            yield f"https://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def download_report(page):
    page.get_by_test_id("stMain").get_by_text("Report", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    return download.value.path().read_text()


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")
def test_work_goes_through_a_proxy_with_a_password_and_tls_under_a_base_path(tmp_path, browser):
    server = ProxiedServer(tmp_path, {"PYTHONPATH": str(ROOT)})
    with documented_proxy(tmp_path, server.port) as origin, server:
        home = f"{origin}/mlabel"
        stranger = new_page(browser, ignore_https_errors=True)
        assert stranger.request.get(f"{home}/").status == 401
        printed = re.search(r"mlabel is at (\S+)", server.log.read_text())[1]
        assert stranger.request.get(printed).ok

        password = {"username": "team", "password": "for-this-test"}
        page = new_page(browser, ignore_https_errors=True, http_credentials=password)
        links = set()
        for path in PAGES:
            page.goto(f"{home}/{path}" if path else home)
            settle(page)
            links.update(page.locator("a[href]").evaluate_all("links => links.map(link => link.href)"))
        own = {link.partition("#")[0] for link in links if link.startswith(origin)}
        assert len(own) >= len(PAGES)
        assert [link for link in own if not page.request.get(link).ok] == []

        page.goto(f"{home}/data")
        settle(page)
        file = {"name": "ours.csv", "mimeType": "text/csv", "buffer": VOTES.encode()}
        page.locator("input[type=file]").first.set_input_files(file)
        expect(page).to_have_url(re.compile(r"/mlabel/data\?.*work=\w{32}"))
        page.goto(page.url.replace("/data?", "/disagreement?"))
        settle(page)
        assert "ours.csv" in download_report(page)
        assert [url for url in page.outside_requests if not url.startswith(origin)] == []


@pytest.mark.skipif(not BARE_PYTHON, reason="needs the environment that scripts/test-floors makes")
def test_every_page_and_the_report_work_with_only_the_requirements_installed(tmp_path, page):
    server = BareServer(tmp_path, {"PYTHONPATH": ""})
    found = subprocess.run([BARE_PYTHON, "-m", "pip", "show", "mlabel"], env=server.environment, capture_output=True)
    assert found.returncode != 0
    with server:
        for path in (*PAGES, "disagreement"):
            page.goto(f"{server.url}/{path}")
            settle(page)
        assert "Krippendorff" in download_report(page)
