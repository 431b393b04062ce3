"""Each of Streamlit's undocumented hooks still does what mlabel relies on."""

import asyncio
import gc
import runpy
import weakref
from types import SimpleNamespace

import pytest
from streamlit import config, net_util
from streamlit.runtime import Runtime
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.app_discovery import discover_asgi_app
from streamlit.web.server.server_util import is_url_from_allowed_origins
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui import internals, server


@pytest.fixture
def lookups(monkeypatch):
    """The lookups that Streamlit would have made. No socket can be opened."""
    made = []
    for name in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(net_util, name, lambda name=name: made.append(name))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It opened a connection."))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("It looked up a name."))
    return made


def test_a_server_started_by_streamlit_run_never_looks_up_its_address(lookups, monkeypatch):
    assert not is_url_from_allowed_origins("https://other.example.org")
    assert lookups == ["get_internal_ip", "get_external_ip"]
    for harmless in (
        "_prepare_samples",
        "internals.refuse_foreign_names",
        "single_threaded_blas",
        "sys.setswitchinterval",
        "gc.set_threshold",
        "gc.freeze",
    ):
        monkeypatch.setattr(f"mlabel_core.ui.server.{harmless}", lambda *_: None)
    monkeypatch.setattr("streamlit.App", lambda _, lifespan, **__: lifespan)
    assert discover_asgi_app(APP_ROOT / "app.py").import_string == "app:app"

    async def refuse():
        async with runpy.run_path(str(APP_ROOT / "app.py"), run_name="app")["app"](None):
            return not is_url_from_allowed_origins("https://other.example.org")

    assert asyncio.run(refuse())
    assert len(lookups) == 2


@pytest.mark.parametrize(("address", "answers_to_any"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_a_server_on_loopback_answers_only_to_its_own_names(address, answers_to_any):
    before = config.get_option("server.address"), config.get_option("server.allowedHosts")
    try:
        config.set_option("server.address", address)
        config.set_option("server.allowedHosts", [])
        internals.refuse_foreign_names()
        assert [is_host_allowed(host) for host in ("localhost:8501", "other.example.org")] == [True, answers_to_any]
    finally:
        config.set_option("server.address", before[0])
        config.set_option("server.allowedHosts", before[1])


def test_a_renamed_lookup_stops_the_server(lookups, monkeypatch):
    monkeypatch.delattr(net_util, "get_external_ip")
    with pytest.raises(RuntimeError, match="off the network"):
        internals.forbid_address_lookups()


def test_a_departed_visitors_session_is_freed_without_another_visitor(monkeypatch):
    class Session:
        id = "gone"

    monkeypatch.setattr(Runtime, "_instance", None)
    monkeypatch.setattr(server, "COLLECTION_SECONDS", 0)
    monkeypatch.setattr("streamlit.config._main_script_path", None)

    async def visit():
        with patch_config_options({"server.disconnectedSessionTTL": 0}):
            runtime = runpy.run_path(str(APP_ROOT / "app.py"), run_name="app")["app"]._create_runtime()
        session = Session()
        session.cycle = session
        runtime._session_mgr._session_storage.save(SimpleNamespace(session=session))
        alive = weakref.ref(session)
        del session
        gc.collect()
        assert alive()
        collecting = asyncio.create_task(server._collect_garbage())
        for _ in range(3):
            await asyncio.sleep(0)
        collecting.cancel()
        return alive()

    assert asyncio.run(visit()) is None


def test_a_widget_in_view_is_not_sent_the_value_that_it_has_and_one_folded_away_is():
    def script():
        import streamlit as st

        from mlabel_core.ui import internals, url

        st.slider("In view", 0, 9, **url.number("test", "a", 3, 0, 9).widget())
        with st.popover("More"):
            st.columns(2)[0].slider("Folded", 0, 9, **url.number("test", "b", 4, 0, 9).widget())
        st.text(internals.is_history_navigation())

    app = AppTest.from_function(script, default_timeout=60).run()
    assert [slider.proto.set_value for slider in app.slider] == [True, True]
    app.slider[0].set_value(5).run()
    assert [(slider.value, slider.proto.set_value) for slider in app.slider] == [(5, False), (4, True)]
    assert app.text[0].value == "False"
