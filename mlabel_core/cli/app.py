"""`mlabel app`: the dashboard."""

import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from typing import TypeAlias
from urllib.parse import urlsplit

import click

from mlabel_core.data.errors import InputError
from mlabel_core.support.paths import APP_ROOT

Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
OTHER_PAGES = sorted({script.stem for script in (APP_ROOT / "pages").glob("*.py")} - {"convergence"})

_EVERY_NETWORK = (
    "Warning: it listens on every network of this machine, with no password and no encryption. Anyone who can reach "
    "the port can use it, so keep it behind a proxy that asks for a password.\n"
    "It answers at this machine's numeric addresses. Under another name the page stays blank, unless --allow-host "
    "gives that name."
)
_ONE_NETWORK = "Warning: anyone on that network can open this address. It has no password and no encryption."
_THIS_MACHINE = "Only this machine can open it. Give --host its network address, and anyone on that network can."


@click.command("app")
@click.option(
    "--host", help="This machine's address on a network, to share it, or 0.0.0.0 for all of them. Default: 127.0.0.1."
)
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the first free one from 8501.")
@click.option(
    "--allow-host",
    "names",
    metavar="NAME",
    multiple=True,
    envvar=["MLABEL_ALLOW_HOST", "STREAMLIT_SERVER_ALLOWED_HOSTS"],
    help="A name by which visitors reach it, such as a proxy's; may be repeated.",
)
@click.option("--base-path", metavar="PATH", help="Serve it under a path, such as /mlabel.")
@click.option("--page", type=click.Choice(OTHER_PAGES, case_sensitive=False), help="The page to open and link to.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--no-save", is_flag=True, help="Store nothing on this machine.")
def command(
    host: str | None,
    port: int | None,
    names: tuple[str, ...],
    base_path: str | None,
    page: str | None,
    no_browser: bool,
    no_save: bool,
) -> None:
    """Open the dashboard."""
    import segno
    from streamlit.web import cli as streamlit

    if no_save:
        os.environ["MLABEL_NO_SAVE"] = "1"
    address = host or LOOPBACK
    bound, port = _free_port(address, port)
    base = (base_path or os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "")).strip("/")
    opened = (LOOPBACK if bound.version == 4 else "::1") if bound.is_unspecified else address
    url = f"http://{f'[{opened}]' if ':' in opened else opened}:{port}{base and '/'}{base}/{page or ''}"
    allowed = [*_own_names(opened, bound), *map(_host_name, names or ())]
    click.echo(f"mlabel is at {url}")
    if bound.is_unspecified:
        click.echo(_EVERY_NETWORK)
    elif host is not None:
        segno.make_qr(url).terminal(compact=sys.stdout.encoding.lower().startswith("utf"))
        click.echo(_THIS_MACHINE if bound.is_loopback else _ONE_NETWORK)
    click.echo("Press Ctrl+C to stop.")
    if not no_browser:
        threading.Thread(target=_open_when_ready, args=(opened, port, url), daemon=True).start()
    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": "true",
        "browser.serverAddress": opened,
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
        "server.baseUrlPath": base,
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    arguments += [f"--server.allowedHosts={name}" for name in dict.fromkeys(allowed)]
    streamlit.main(["run", str(APP_ROOT / "app.py"), *arguments], prog_name="streamlit", standalone_mode=False)


def _own_names(host: str, bound: Address) -> list[str]:
    """Returns the names that a browser may call this server. Any other could be a stranger's site pointed at it."""
    machine = socket.gethostname()
    names = ["localhost", LOOPBACK, "::1", host, str(bound), machine, f"{machine.partition('.')[0]}.local"]
    # A container cannot know its host's address. These match every IPv4 address, and no domain ends in a number.
    return names + [f"*.{last}" for last in range(256) if bound.is_unspecified]


def _host_name(given: str) -> str:
    """Returns the host's name alone from what the user gave, which may be a whole address."""
    try:
        name = urlsplit(given if "//" in given else f"//{given}").hostname
    except ValueError:
        name = None
    if not name or "," in name:
        raise InputError(f'"{given}" is not a host\'s name. Give each --allow-host one, such as labels.example.org.')
    return name


def _free_port(host: str, port: int | None) -> tuple[Address, int]:
    """Returns a pair: the IP address object of `host`, and `port` or else the first of USUAL_PORTS that is free."""
    try:
        family, _, _, _, (address, *_) = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f'"{host}" is not an address. Give --host this machine\'s address on the network.') from None
    for candidate in [port] if port else USUAL_PORTS:
        try:
            socket.create_server((address, candidate), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
        else:
            return ipaddress.ip_address(address), candidate
    raise InputError(f"Cannot listen at {host}, port {candidate}: {cause}. Choose another --port, or check --host.")


def _open_when_ready(host: str, port: int, url: str) -> None:
    """Opens the address in a browser once the server accepts connections."""
    for _ in range(300):
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            webbrowser.open(url)
            return
