import shutil
import socket
import subprocess

import pytest
import segno
from click.testing import CliRunner

from mlabel_core.cli import main
from mlabel_core.cli.app import announcement
from mlabel_core.paths import APP_ROOT


@pytest.fixture
def started(monkeypatch):
    """The arguments that Streamlit would be started with."""
    arguments = []
    monkeypatch.setattr("streamlit.web.cli.main.main", lambda given, **_: arguments.extend(given))
    monkeypatch.setattr("mlabel_core.cli.app._open_when_ready", lambda *_: None)
    return arguments


@pytest.mark.parametrize("arguments", [[], ["app"]])
def test_the_dashboard_listens_on_loopback_and_sends_no_statistics(started, arguments):
    ran = CliRunner().invoke(main, arguments)
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(started)
    assert ran.stdout.startswith("mlabel is at http://127.0.0.1:")


def test_naming_a_host_prints_its_code(started):
    ran = CliRunner().invoke(main, ["app", "--host", "127.0.0.1", "--no-browser"])
    assert "█" in ran.stdout
    assert "anyone on that network" in ran.stdout


def test_the_link_can_lead_straight_to_the_lesson(started):
    ran = CliRunner().invoke(main, ["app", "--host", "127.0.0.1", "--page", "Bayes", "--no-browser"])
    assert ran.stdout.splitlines()[0].endswith("/bayes")


def test_the_code_holds_the_address_and_a_shared_one_is_warned_of(capsys):
    url = "http://127.0.0.1:8501/"
    segno.make_qr(url).terminal(compact=True)
    text = announcement(url, with_code=True, shared=True)
    assert capsys.readouterr().out in text
    assert "Warning: anyone on that network can open" in text


def test_a_busy_port_is_named(started):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        ran = CliRunner().invoke(main, ["app", "--port", port])
    assert (ran.exit_code, started) == (2, [])
    assert port in ran.stderr


def test_setup_mends_a_venv_without_pip_and_installs_again_only_after_a_move(tmp_path):
    clone, log = tmp_path / "clone", tmp_path / "log"
    shutil.copytree(APP_ROOT / "scripts", clone / "scripts")
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(APP_ROOT / name, clone)
    python = clone / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    # A stand-in that notes each call, and has pip only after ensurepip.
    python.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\ngrep -q ensurepip "{log}"\n')
    python.chmod(0o755)

    def installs(folder):
        subprocess.run([folder / "scripts" / "setup"], check=True, capture_output=True)
        return log.read_text().count("pip install")

    assert [installs(clone), installs(clone), installs(clone.rename(tmp_path / "moved"))] == [1, 1, 2]
