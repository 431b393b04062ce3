"""The next votes: a budget, the forecast, and the list to give to a labelling tool."""

import weakref
from functools import partial

import pandas as pd
import streamlit as st

from mlabel_core.analysis.allocation.advice import COLUMNS, MOST_BUDGET, Advice, small_round
from mlabel_core.analysis.allocation.forecast import ASSUMPTIONS
from mlabel_core.charts.fit import forecast_figure
from mlabel_core.data.content import CARRIED_ID
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.support.wording import counted, listed
from mlabel_core.ui import url
from mlabel_core.ui.fitting import results_of
from mlabel_core.ui.review.saved_work import download
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import chart, literal
from mlabel_core.work.export import check_fits_excel
from mlabel_core.work.next_votes import LIST_FORMATS, advise_on, list_file, on_auto
from mlabel_core.work.project import Project

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 200, 12
_HINTS = {
    "votes": "How many more votes the item should get.",
    "suggested_assessors": "The most reliable people who have not voted on it, with the work shared out.",
    "expected_gain": "How many wrong labels a vote here is expected to put right. 0.1 is one for every ten such votes.",
}

_max_votes = url.number("review", "max-votes", 0, 0, MOST_BUDGET)


def next_view(project: Project, result: Result) -> None:
    """Draws the Next votes view: the budget, the advice, the forecast and the list."""
    if not (results := _calibrated(project, result)):
        return
    budget = url.number("review", "budget", small_round(len(result.data.items)), 1, MOST_BUDGET)
    left, right = st.columns([2, 3], gap="large")
    with left, st.container(horizontal=True):
        st.number_input("Votes to buy now", 1, MOST_BUDGET, step=10, width=170, **budget.widget())
        most = _max_votes.value or None
        tied = url.tied("review-max-votes", most, lambda typed: _max_votes.set(typed or 0))
        hint = "With those that it has."
        st.number_input(
            "Most votes on an item", 1, MOST_BUDGET, None, width=170, placeholder="No limit", help=hint, **tied
        )
    key = [weakref.ref(each) for each in results.values()], project.history, budget.value, most
    with st.spinner("Choosing the items…"):
        advice = remembered("next-votes", key, lambda: advise_on(project, results, budget.value, most))
    with left:
        st.markdown(f"**{advice.summary}**")
        st.markdown(advice.outlook)
        if len(results) > 1:
            st.caption(f"A vote answers all {len(results):,} questions, and the figures are their average.")
        for note in advice.notes:
            if note not in result.notes:
                st.caption(f":material/info: {literal(note.message)}")
    with right, st.container(gap="xxsmall"):
        chart(forecast_figure(advice), alt="The share of labels expected to be right, against the votes bought")
        st.caption(
            "**A rough forecast, whose level may be several points off. It assumes:**\n"
            + "".join(f"\n- {each}" for each in ASSUMPTIONS)
        )
    if len(advice.table):
        with left:
            _offer_download(project, advice)
        _preview(advice.table)


def _calibrated(project: Project, result: Result) -> dict[str, Result]:
    """Returns each question's fit by Auto, and warns of the questions that could not be fitted."""
    if result.method == "auto" and not project.has_several:
        return {project.question: result}
    outcomes = results_of(on_auto(project), project.datasets)
    if refused := [name for name, outcome in outcomes.items() if isinstance(outcome, InputError)]:
        st.warning(literal(f"This leaves out {listed(refused)}. {outcomes[refused[0]]}"), icon=":material/warning:")
    return {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Result)}


def _offer_download(project: Project, advice: Advice) -> None:
    """Draws the menu that downloads the list in each format."""
    # Opening it runs the page, so a budget that was typed without Enter is in the list before any file is offered.
    menu = st.popover("Download the list", type="primary", icon=":material/download:", key="next", on_change="rerun")
    if menu.open:
        menu.caption(f"{counted(advice.votes.sum(), 'vote')} on {counted(len(advice.table), 'item')}, as:")
        for format, title in LIST_FORMATS.items():
            try:
                if format == "xlsx":
                    check_fits_excel(advice.table)
            except InputError:
                continue
            with menu:
                content = partial(list_file, project, advice, format)
                download(title, content, project, f"-next-votes.{format}", width="stretch")
    st.caption(
        "Import it into your labelling tool with all its columns. Bring the new votes back with **Add a batch**."
    )


def _preview(table: pd.DataFrame) -> None:
    """Draws the first rows and columns of the list."""
    table = table.drop(columns=CARRIED_ID)
    shown = list(dict.fromkeys([*table.filter(COLUMNS), *table]))[:_PREVIEW_COLUMNS]
    columns = {name: st.column_config.Column(help=hint) for name, hint in _HINTS.items()}
    columns["expected_gain"] = st.column_config.NumberColumn(help=_HINTS["expected_gain"], format="%.3f")
    st.dataframe(table[shown][:_PREVIEW_ROWS], hide_index=True, column_config=columns, placeholder="")
    if len(table) > _PREVIEW_ROWS or len(shown) < table.shape[1]:
        st.caption("This is the start of the list. **Download the list** gives every row and column.")
