"""Every use of what Streamlit does not document. Each raises an error, and fails a test, once its hook is gone."""

from streamlit import config, net_util, runtime
from streamlit.delta_generator_singletons import context_dg_stack
from streamlit.runtime.scriptrunner import get_script_run_ctx


def forbid_address_lookups() -> None:
    """Stops Streamlit from asking an outside host for this machine's address, which none of its options does.

    It asks before it refuses a connection from an unknown origin, and when it starts on every network.
    """
    for lookup in ("get_external_ip", "get_internal_ip"):
        if not hasattr(net_util, lookup):
            raise RuntimeError(f"This Streamlit has no {lookup}, so mlabel cannot keep it off the network.")
        setattr(net_util, lookup, lambda: None)


def refuse_foreign_names() -> None:
    """Makes a server on loopback answer only to its own names, unless it was given some.

    Otherwise a web site that points its name at this machine could use it. Community Cloud's names are not anyone's
    to point.
    """
    if config.get_option("server.address") == "127.0.0.1" and not config.get_option("server.allowedHosts"):
        config.set_option("server.allowedHosts", ["localhost", "127.0.0.1", "*.streamlit.app"])


def is_history_navigation() -> bool:
    """Returns whether the browser's Back or Forward button started this run of the page."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def is_folded_away() -> bool:
    """Returns whether the page is writing inside a popover, expander or tab, which the browser draws only once open."""
    blocks = {kind for container in context_dg_stack.get() for kind in container._ancestor_block_types}
    return not blocks.isdisjoint({"popover", "expandable", "tab"})


def drop_expired_sessions() -> int:
    """Frees departed visitors' sessions, and returns their number.

    Streamlit keeps them until the next visitor leaves. This must be called on the server's event loop.
    """
    return len(runtime.get_instance()._session_mgr._session_storage._cache.expire())  # type: ignore[attr-defined]
