"""Settings that live in the page's address, as slugs and numbers that a link can rely on.

Streamlit's own binding stores display labels, so rewording an option would break old links.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st

from mlabel_core.ui.internals import is_folded_away, is_history_navigation

T = TypeVar("T")
Number = TypeVar("Number", int, float)

_HELD, _WENT_BACK = "url/held", "url/went-back"


@dataclass(frozen=True)
class _Held:
    """A parameter's last value, with the page on which it was set."""

    value: Any
    page: str | None
    names_data: bool


@dataclass(frozen=True)
class Parameter(Generic[T]):
    """One value in the address. It outlasts a visit to another page, and a bad value falls back to the default.

    `scope` keeps apart parameters of the same name on different pages. `parse` raises ValueError on a bad value.
    One that `names_data`, as an item's id does, is dropped when the visitor turns to other work. `accepts` is a phrase
    that tells a visitor which values are good.
    """

    scope: str
    name: str
    default: T
    parse: Callable[[str], T]
    names_data: bool = False
    accepts: str = ""

    @property
    def value(self) -> T:
        """Returns the parameter's value: the one in the page's URL, or else its last one, or else the default. A bad
        value in the URL gives the default.
        """
        held = _held().get((self.scope, self.name))
        value: T = held.value if held else self.default
        if self.name in st.query_params:
            try:
                value = self.parse(st.query_params[self.name])
            except ValueError:
                value = self.default
        self.set(value)
        return value

    def set(self, value: T) -> None:
        """Holds this value, and writes it in the address unless it is the default."""
        _held()[self.scope, self.name] = _Held(value, st.session_state.get("page"), self.names_data)
        if value == self.default:
            st.query_params.pop(self.name, None)
        elif st.query_params.get(self.name) != _spelled(value):
            st.query_params[self.name] = _spelled(value)

    def widget(self) -> dict[str, Any]:
        """Returns a dict of keyword arguments that tie a widget to this parameter, as in `st.slider("Prior", 0, 9,
        **prior.widget())`.
        """
        return tied(f"{self.scope}-{self.name}", self.value, lambda new: self.set(self.default if new is None else new))


def tied(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Returns the arguments that make a widget show `value`, and pass what the user chooses to `on_change`.

    A value that the widget has already is not sent again: it would undo what the user did while the page ran. A widget
    that is folded away may never have received it.
    """
    if key not in st.session_state or st.session_state[key] != value or is_folded_away():
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def follow_history(page: str, *, is_new_page: bool) -> None:
    """Forgets a page's held parameters after Back or Forward, so that what its address leaves out is the default."""
    went = is_history_navigation() and not is_new_page
    st.session_state[_WENT_BACK] = went
    if went:
        st.session_state[_HELD] = {name: held for name, held in _held().items() if held.page != page}


def went_back() -> bool:
    """Returns whether the browser's Back or Forward button led to this URL from another URL of the same page. The URL
    is then the whole state of that page.
    """
    return bool(st.session_state.get(_WENT_BACK))


def forget_names() -> None:
    """Drops the parameters that name something in the data. Those that a new link has changed stay."""
    for (scope, name), held in list(_held().items()):
        if held.names_data:
            del _held()[scope, name]
            if st.query_params.get(name) == _spelled(held.value):
                del st.query_params[name]


def restore(scope: str) -> None:
    """Puts every parameter of this scope back to its default, which also clears it from the address."""
    for name in [name for held_scope, name in _held() if held_scope == scope]:
        del _held()[scope, name]
        st.query_params.pop(name, None)


def _held() -> dict[tuple[str, str], _Held]:
    """Returns this visitor's dict from each URL parameter's (scope, name) to a `_Held`, which has its last value and
    the page that set it.
    """
    held: dict[tuple[str, str], _Held] = st.session_state.setdefault(_HELD, {})
    return held


def choice(scope: str, name: str, options: Collection[T], default: T) -> Parameter[T]:
    """Returns a URL parameter that takes one of a few slugs, numbers or booleans."""

    def parse(text: str) -> T:
        """Returns the option that this text spells, and raises ValueError if it spells none."""
        typed = text.strip().casefold()
        for option in options:
            if typed in (_spelled(option).casefold(), str(option).casefold()):
                return option
        raise ValueError(text)

    return Parameter(scope, name, default, parse, accepts=f"one of {', '.join(map(_spelled, options))}")


def number(scope: str, name: str, default: Number, low: Number, high: Number) -> Parameter[Number]:
    """Returns a URL parameter that takes a number in a range, and a whole one if the default is."""

    def parse(text: str) -> Number:
        """Returns the number in this text, and raises ValueError if there is none or it is out of range."""
        value = type(default)(text)
        if not low <= value <= high:
            raise ValueError(text)
        return value

    kind = "a whole number" if isinstance(default, int) else "a number"
    return Parameter(scope, name, default, parse, accepts=f"{kind} from {low:,g} to {high:,g}")


def ranged(scope: str, name: str, default: Number, low: Number, high: Number) -> dict[str, Any]:
    """Returns keyword arguments that give a slider or a number box this range, and keep its value in the address."""
    return {"min_value": low, "max_value": high, **number(scope, name, default, low, high).widget()}


def _spelled(value: object) -> str:
    """Returns a value as the text that stands for it in the page's address, such as "yes" for True."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.12g}" if isinstance(value, float) else str(value)
