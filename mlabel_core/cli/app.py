"""`mlabel app`: the dashboard."""

import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser

import click

from mlabel_core.errors import InputError
from mlabel_core.paths import APP_ROOT

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
OTHER_PAGES = sorted({script.stem for script in (APP_ROOT / "pages").glob("*.py")} - {"convergence"})


@click.command("app")
@click.option("--host", help="This machine's address on a network, to share it with a class. Default: 127.0.0.1.")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the first free one from 8501.")
@click.option("--page", type=click.Choice(OTHER_PAGES, case_sensitive=False), help="The page to open and link to.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--no-save", is_flag=True, help="Store nothing on this machine.")
def command(host: str | None, port: int | None, page: str | None, no_browser: bool, no_save: bool) -> None:
    """Open the dashboard."""
    serve(host=host, port=port, browser=not no_browser, save=not no_save, path=f"/{page or ''}")


def serve(
    *, host: str | None = None, port: int | None = None, browser: bool = True, save: bool = True, path: str = "/"
) -> None:
    """Runs the dashboard until it is interrupted. Naming a host also prints the address as a QR code."""
    from streamlit.web import cli as streamlit

    address = host or LOOPBACK
    bound, port = _free_port(address, port)
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}{path}"
    click.echo(announcement(url, with_code=host is not None, shared=not ipaddress.ip_address(bound).is_loopback))
    if not save:
        os.environ["MLABEL_NO_SAVE"] = "1"
    if browser:
        threading.Thread(target=_open_when_ready, args=(address, port, url), daemon=True).start()
    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": "true",
        "browser.serverAddress": address,
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    streamlit.main(["run", str(APP_ROOT / "app.py"), *arguments], prog_name="streamlit", standalone_mode=False)


def announcement(url: str, *, with_code: bool, shared: bool) -> str:
    import io

    import segno

    text = io.StringIO()
    text.write(f"mlabel is at {url}\n")
    if with_code:
        segno.make_qr(url).terminal(text, compact=sys.stdout.encoding.lower().startswith("utf"))
        text.write(
            "Warning: anyone on that network can open this address. It has no password and no encryption.\n"
            if shared
            else "Only this machine can open it. Give --host its network address, and anyone on that network can.\n"
        )
    return text.getvalue() + "Press Ctrl+C to stop."


def _free_port(host: str, port: int | None) -> tuple[str, int]:
    """The numeric address of `host`, and `port` or the first usual one that is free there."""
    try:
        family, _, _, _, (address, *_) = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f'"{host}" is not an address. Give --host this machine\'s address on the network.') from None
    # Given a wildcard, Streamlit asks the internet for the machine's address; and nobody could type it in anyway.
    if ipaddress.ip_address(address).is_unspecified:
        raise InputError(f"{host} is not an address that others can open. Give --host this machine's own address.")
    for candidate in [port] if port else USUAL_PORTS:
        try:
            socket.create_server((address, candidate), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
        else:
            return str(address), candidate
    raise InputError(f"Cannot listen at {host}, port {candidate}: {cause}. Choose another --port, or check --host.")


def _open_when_ready(host: str, port: int, url: str) -> None:
    for _ in range(300):
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            webbrowser.open(url)
            return
