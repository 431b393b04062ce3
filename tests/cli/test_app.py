import io
import json
import shutil
import socket
import subprocess

import pytest
import segno
from click.testing import CliRunner
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from mlabel_core.cli import main
from mlabel_core.support.paths import APP_ROOT


@pytest.fixture
def started(monkeypatch):
    """The arguments that Streamlit would be started with."""
    arguments = []
    monkeypatch.setattr("streamlit.web.cli.main.main", lambda given, **_: arguments.extend(given))
    monkeypatch.setattr("mlabel_core.cli.app._open_when_ready", lambda *_: None)
    return arguments


@pytest.fixture
def no_listening(monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: io.BytesIO())


def answers_to(arguments, host):
    """Streamlit's own verdict on a visitor who calls the server this."""
    allowed = [each.partition("=")[2] for each in arguments if each.startswith("--server.allowedHosts=")]
    with patch_config_options({"server.allowedHosts": allowed}):
        return is_host_allowed(host)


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


def test_the_code_holds_the_address_and_a_shared_one_is_warned_of(started, no_listening, capsys):
    url = "http://192.0.2.17:8501/"
    segno.make_qr(url).terminal(compact=True)
    text = CliRunner().invoke(main, ["app", "--host", "192.0.2.17", "--no-browser"]).stdout
    assert capsys.readouterr().out in text
    assert "Warning: anyone on that network can open" in text


def test_a_container_may_listen_everywhere_and_is_warned(started, no_listening):
    ran = CliRunner().invoke(main, ["app", "--host", "0.0.0.0", "--port", "8501"])
    assert {"--server.address=0.0.0.0", "--logger.hideWelcomeMessage=true"} <= set(started)
    assert ran.stdout.startswith("mlabel is at http://127.0.0.1:8501/\nWarning: it listens on every network")
    hosts = ["localhost:80", "192.0.2.17:8501", "labels.example.org", "192.0.2.17.example.org"]
    assert [answers_to(started, host) for host in hosts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("arguments", "environment"),
    [
        (["--allow-host", "labels.example.org"], {}),
        (["--allow-host", "https://Labels.example.org:8443/mlabel"], {}),
        ([], {"MLABEL_ALLOW_HOST": "a.example.org labels.example.org"}),
    ],
)
def test_it_answers_to_its_own_names_and_to_those_given(started, arguments, environment):
    CliRunner().invoke(main, ["app", *arguments], env=environment)
    hosts = ["localhost:8501", "127.0.0.1:8501", "labels.example.org", "other.example.org"]
    assert [answers_to(started, host) for host in hosts] == [True, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "environment"), [(["--base-path", "/team/"], {}), ([], {"STREAMLIT_SERVER_BASE_URL_PATH": "team"})]
)
def test_the_printed_link_holds_the_base_path(started, arguments, environment):
    ran = CliRunner().invoke(main, ["app", "--page", "bayes", *arguments], env=environment)
    assert ran.stdout.splitlines()[0].endswith("/team/bayes")
    assert "--server.baseUrlPath=team" in started


def test_the_dockerfile_starts_a_command_that_works(started, no_listening):
    lines = dict(line.split(" ", 1) for line in (APP_ROOT / "Dockerfile").read_text().splitlines() if " " in line)
    program, *arguments = json.loads(lines["ENTRYPOINT"])
    assert (program, CliRunner().invoke(main, arguments).exit_code) == ("mlabel", 0)
    assert {"--server.address=0.0.0.0", f"--server.port={lines['EXPOSE']}"} <= set(started)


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
