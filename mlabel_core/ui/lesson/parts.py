"""What every step is made of: controls that live in the address, an answer, tables, formulas and pictures."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlabel_core.charts.ledger import ledger_figure
from mlabel_core.charts.theme import PALETTE, class_colours
from mlabel_core.support.ledger import LedgerLine
from mlabel_core.teaching.bayes.figures import UNDEFINED, decimal, percent, typed_number
from mlabel_core.teaching.bayes.table import BayesTable
from mlabel_core.ui import url
from mlabel_core.ui.widgets import chart, rendered

BLUE, ORANGE = PALETTE[:2]

T = TypeVar("T")

SCOPE = "bayes"
HUNDREDTHS = tuple(step / 100 for step in range(101))

_letter_buttons = st.components.v2.component("lesson_buttons", js=rendered("lesson/templates/buttons.js"))


def probability(name: str, default: float, low: float = 0.0, high: float = 1.0) -> url.Parameter[float]:
    """Returns a `url.Parameter` that keeps a probability in the lesson's URL under this name."""
    return url.number(SCOPE, name, default, low, high)


def choice(name: str, options: Collection[T], default: T) -> url.Parameter[T]:
    """Returns a `url.Parameter` that keeps one of the options in the lesson's URL under this name."""
    return url.choice(SCOPE, name, options, default)


def slider(label: str, name: str, default: url.Number, low: url.Number, high: url.Number, **look: Any) -> url.Number:
    """Shows a slider whose value lives in the address under `name`, and returns that value."""
    return cast(url.Number, st.slider(label, **url.ranged(SCOPE, name, default, low, high), **look))


def stops_slider(label: str, name: str, default: T, stops: Sequence[T], spelling: str = "{:,g}") -> T:
    """Shows a slider that takes only the values in `stops`, and returns the chosen value, which is kept in the URL
    under `name`.
    """
    return cast(T, st.select_slider(label, stops, format_func=spelling.format, **choice(name, stops, default).widget()))


def chance_slider(label: str, parameter: url.Parameter[float], stops: Sequence[float] = HUNDREDTHS) -> float:
    """Shows a slider of percentages, and returns the chosen probability, from 0 to 1. A link may give a value between
    the slider's stops, which then is a stop too.
    """
    options = sorted({*stops, parameter.value})
    st.select_slider(label, options, format_func=lambda at: f"{decimal(100 * at, 10)}%", **parameter.widget())
    return parameter.value


def switch(label: str, parameter: url.Parameter[T], titles: Mapping[T, str], *, hide_label: bool = False) -> T:
    """Shows a row of buttons, one for each value in the dict `titles`, and returns the chosen title's key."""
    options: dict[str, Any] = parameter.widget() | {"label_visibility": "collapsed" if hide_label else "visible"}
    st.segmented_control(label, list(titles), format_func=titles.__getitem__, required=True, **options)
    return parameter.value


def setter(parameter: url.Parameter[T], value: T) -> Callable[[], None]:
    """Returns a button's callback, which gives the parameter this value."""
    return lambda: parameter.set(value)


def letters(name: str, default: str, alphabet: str, most: int) -> url.Parameter[str]:
    """Returns a `url.Parameter` that keeps a series of test results or votes in the lesson's URL as a letter each, such
    as "ppn", or as "none" if the series is empty.
    """

    def parse(text: str) -> str:
        """Returns the text in lower case, and raises ValueError unless it is such letters or "none"."""
        if match := re.fullmatch(f"none|[{alphabet}]{{1,{most}}}", text.strip().lower()):
            return match[0]
        raise ValueError(text)

    return url.Parameter(SCOPE, name, default, parse)


def letter_buttons(parameter: url.Parameter[str], most: int, *rows: Mapping[str, str | int], queue: str = "") -> str:
    """Shows buttons that edit a parameter made by `letters`, and returns the string of its letters.

    A row gives each button's label and effect: a letter to add, how many to add from `queue`, or minus how many to
    remove. The browser makes the edit, since Streamlit merges quick presses of its own buttons into one.
    """
    key = f"{SCOPE}-{parameter.name}-buttons"
    heard = (st.session_state.get(key, {}).get("tap") or {}).get("number")
    held = parameter.value.removeprefix("none")
    data = {"letters": held, "most": most, "rows": rows, "queue": queue, "heard": heard}
    _letter_buttons(key=key, data=data, on_tap_change=lambda: parameter.set(st.session_state[key].tap["letters"]))
    return held


def controls_and_picture(introduction: str = "") -> tuple[DeltaGenerator, DeltaGenerator]:
    """Shows any introduction, and returns a pair of columns: a box for controls, and a wider one for the picture."""
    if introduction:
        st.markdown(introduction)
    controls, picture = st.columns([1, 2], gap="medium")
    return controls.container(border=True), picture


def answer(before: str, figure: str = "", after: str = "") -> None:
    """Shows a step's one result, as plain text around a bold figure. A screen reader speaks it when it changes."""
    st.html(rendered("lesson/templates/answer.html", before=before, figure=figure, after=after))


def number_box(label: str, key: str, *, is_percentage: bool = True) -> float | None:
    """Shows a text box, and returns the number typed in it, or None if it holds no valid one. A browser's own number
    box would read "4,6" as 46.
    """
    typed = st.text_input(label, placeholder="Type it, then press Enter", key=key, autocomplete="off", width=320)
    number = typed_number(typed, is_percentage=is_percentage)
    if number is None and typed.strip():
        st.warning("Type a number from 0 to 100, such as 12.5." if is_percentage else "Type a whole number.")
    return number


def formula(latex: str) -> None:
    """Shows an equation, which the style sheet lets wrap after an equals sign."""
    st.latex(re.sub(rf"{UNDEFINED}|under |over ", r"\\text{\g<0>}", latex.replace("%", r"\%")))


def quotient(above: str, below: str, chance: float | None) -> str:
    """Returns LaTeX for a fraction and its value, which stay on one line."""
    return rf"{{\frac{{{above}}}{{{below}}} = \mathbf{{{percent(chance)}}}}}"


def numbers(headings: Sequence[str], rows: Sequence[Sequence[str]], *, marked: int | None = None) -> None:
    """Shows a small table of plain text. A row's first cell names it, and what follows a line break is a hint."""
    st.html(rendered("lesson/templates/numbers.html", headings=headings, rows=rows, marked=marked))


def bayes_table(table: BayesTable, *, prior: str, likelihood: str, marked: int | None = 0) -> None:
    """Shows a BayesTable with its sums. `prior` and `likelihood` are the headings of those two columns."""
    posterior = table.posterior or [None] * len(table.hypotheses)
    columns = zip(table.hypotheses, table.prior, table.likelihood, table.product, posterior, strict=True)
    rows = [[name, *map(_brief, factors), _brief(chance, percent)] for name, *factors, chance in columns]
    total = ["Sum", "1", "", f"{_brief(table.evidence)}\nthe evidence", percent(1.0 if table.posterior else None)]
    numbers(["", prior, likelihood, "Product\nof the two", "Posterior\nproduct ÷ sum"], [*rows, total], marked=marked)


def _brief(value: float | None, spell: Callable[[float], str] = decimal) -> str:
    """Returns a number as text for a table: as `spell` writes it, or "≈ 0" if it is tiny, or "undefined" for None."""
    return UNDEFINED if value is None else "≈ 0" if 0 < value < 1e-8 else spell(value)


def ledger(lines: Sequence[LedgerLine], classes: Sequence[str], favoured: int, other: int, *, evidence: str) -> None:
    """Draws how each piece of `evidence` pushes the odds between the classes at these two positions."""
    names, colours = {"favoured": classes[favoured], "rival": classes[other]}, class_colours(classes)
    figure = ledger_figure(lines, **names, colours=(colours[favoured], colours[other]))
    chart(figure, alt=f"How each {evidence} pushes the odds of {classes[favoured]}")


def draw(name: str, description: str, **values: Any) -> None:
    """Draws a picture from its template. HTML redraws faster than a plot, and its text reflows."""
    st.html(rendered(f"lesson/templates/{name}.html", description=description, diamond=ORANGE, dot=BLUE, **values))
