"""The views that show a table to download: the decisions, the next votes, and the labels, sheet or opinions."""

import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from mlabel_core.analysis.allocation.advice import COLUMNS, MOST_BUDGET, Advice, small_round
from mlabel_core.analysis.allocation.gain import ASSUMPTIONS
from mlabel_core.analysis.opinion.estimate import opinions_table
from mlabel_core.charts.fit import forecast_figure
from mlabel_core.data.content import CARRIED_ID
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS
from mlabel_core.support.wording import counted, listed, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.cautions import fit_notes, notes_on_questions
from mlabel_core.ui.fitting import method_title, opinions_of, results_of
from mlabel_core.ui.review.deciding import open_item, record, step_button, undo_button
from mlabel_core.ui.review.saved_work import download, slug
from mlabel_core.ui.scale import offer_scale
from mlabel_core.ui.state import current_access, current_project, latest_decisions, remembered
from mlabel_core.ui.widgets import chart, literal, show_notes, showing_errors
from mlabel_core.work.export import FORMATS, check_fits_excel, table_bytes
from mlabel_core.work.log import withdrawing
from mlabel_core.work.next_votes import LIST_FORMATS, advise_on, list_file, on_auto
from mlabel_core.work.project import Project
from mlabel_core.work.review import labels

T = TypeVar("T")

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 60
_ORIGINS = {"reviewer": "decided in review", "gold": "from trusted gold", "unanimous": "unanimous"}
_SCOPES = {"sheet": "Every question", "question": "This question in full", "opinions": "Opinions"}
_LONE_SCOPES = {"sheet": "Labels", "opinions": "Opinions"}
_HINTS = {
    "votes": "How many more votes the item should get.",
    "suggested_assessors": "The most reliable people who have not voted on it, with the work shared out.",
    "expected_gain": "How many wrong labels a vote here is expected to put right. 0.1 is one for every ten such votes.",
}

_format = url.choice("review", "format", FORMATS, "csv")
_cut_off = url.number("review", "cutoff", 0.0, 0.0, 1.0)
_scope = url.choice("review", "export", _SCOPES, "sheet")
_max_votes = url.number("review", "max-votes", 0, 0, MOST_BUDGET)


def decisions_view(project: Project, view: url.Parameter[str]) -> None:
    """Draws the list of everyone's decisions, with the buttons that reopen, take back and download them."""
    access = current_access()
    step = project.history.last_step(access.browser, audit=False)
    with st.container(horizontal=True):
        if step and step.action == "withdraw":
            undo_button(project, audit=False)
    if not (lines := list(labels.listed_decisions(project).items())):
        st.info("Your decisions and notes will be listed here.", icon=":material/info:")
        return
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    table = labels.decisions_table(project)
    short = table.assign(**{name: told_apart(table[name], 48) for name in table.columns.drop("note")})
    # A new key for each change, or the selection would slide onto other rows.
    shown = st.dataframe(short, hide_index=True, on_select="rerun", key=f"decisions-{len(project.history.entries)}")
    chosen = dict(lines[row] for row in shown.selection.rows)
    decisions = [entry for entries in chosen.values() for entry in entries]

    def reopen() -> None:
        """Shows the chosen row's item and question in the queue."""
        open_item(*next(iter(chosen)))
        view.set("queue")

    take_back = partial(record, access, withdrawing(decisions), project) if decisions else None
    with actions:
        st.button("Open in the queue", disabled=len(chosen) != 1, on_click=reopen)
        step_button("Take back", take_back, icon=":material/undo:")
        _download_table("Download", labels.decisions_table, "decisions", "csv")
        st.caption("Tick the rows to change. An item that is taken back returns to the queue, and keeps its note.")


def export_view(project: Project, result: Result) -> None:
    """Draws the choice of table and format, and that table's preview and download."""
    left, right = st.columns(2, gap="medium")
    with left, st.container(horizontal=True):
        scopes = _SCOPES if project.has_several else _LONE_SCOPES
        _scope.set(_scope.value if _scope.value in scopes else "sheet")
        st.segmented_control("Export", scopes, format_func=scopes.__getitem__, required=True, **_scope.widget())
        st.segmented_control("Format", FORMATS, format_func=FORMATS.__getitem__, required=True, **_format.widget())
    if _scope.value == "opinions":
        _export_opinions(project)
        return
    effect = "Leaves out the labels whose posterior is below this, and the unusable items. Decisions stay."
    right.slider("Confidence cut-off", 0.0, 1.0, step=0.01, help=effect, **_cut_off.widget())
    if project.has_several and _scope.value == "sheet":
        _export_sheet(project, _cut_off.value)
    else:
        _export_labels(project, result, _cut_off.value)


def _export_opinions(project: Project) -> None:
    """Draws the export of every question's opinions, if any question has some."""
    if estimates := _unrefused(opinions_of({name: each.undecided for name, each in project.by_question.items()})):
        table = opinions_table(estimates)
        show_notes(dict.fromkeys(note for estimate in estimates.values() for note in estimate.notes))
        summary = (
            "**How people would divide** on each item if many more were asked: soft labels for training. They come "
            "from the votes, and your decisions play no part."
        )
        _offer("opinions", table, lambda _: table, "opinions", summary)


def _export_labels(project: Project, result: Result, cut_off: float) -> None:
    """Draws the fit's notes, and the export of this question's labels."""
    build = partial(labels.exported_labels, result=result, cut_off=cut_off)
    table = remembered("review-export", (weakref.ref(result), project.log, cut_off), lambda: build(project))
    with st.container(gap="xxsmall"):
        fit_notes(result)
        offer_scale(project)
    counts, origins = table["source"].value_counts(), {**_ORIGINS, "model": f"from {method_title(result)}"}
    parts = [f"**Keeps {len(table):,} of {counted(len(result.data.items), 'item')}**"]
    parts += [f"{counts[source]:,} {origin}" for source, origin in origins.items() if source in counts]
    if labels.NO_VOTE in counts:
        parts.append(f":orange[{counted(counts[labels.NO_VOTE], 'has', 'have')} no vote]")
    if result.data.judges:
        parts.append("the judges' votes count here")
    name = f"{slug(project.question)}-labels-{result.method}" if project.has_several else f"labels-{result.method}"
    _offer("labels", table, build, name, " · ".join(parts))


def _export_sheet(project: Project, cut_off: float) -> None:
    """Draws the notes on every question's fit, and the export of the coding sheet."""
    results = _unrefused(results_of(project, project.datasets))
    build = partial(labels.coding_sheet, results=results, cut_off=cut_off)
    table = remembered("review-export", (results, project.history, project.moved, cut_off), lambda: build(project))
    with st.container(gap="xxsmall"):
        notes_on_questions(results)
    methods = list(dict.fromkeys(result.method for result in results.values()))
    parts = [f"**{counted(len(table), 'item')} × {counted(len(results), 'question')}**"]
    parts.append(f"{project.history.decision_count:,} decided in review")
    parts.append(f"the rest from {' and '.join(METHODS[method].title for method in methods)}")
    if tied := sum(names.count(labels.SEPARATOR) + 1 for names in table["tied_questions"] if names):
        parts.append(f":orange[{counted(tied, 'answer is', 'answers are')} still tied]")
    _offer("labels", table, build, "-".join(["sheet", *methods]), " · ".join(parts))


@showing_errors()
def _offer(what: str, table: pd.DataFrame, build: Callable[[Project], pd.DataFrame], name: str, summary: str) -> None:
    """Draws a table's download and preview. `build` makes the same table from a project."""
    if (format := _format.value) == "xlsx":
        check_fits_excel(table)
    with st.container(horizontal=True, vertical_alignment="center"):
        _download_table(f"Download {what}", build, name, format, type="primary", disabled=table.empty)
        st.markdown(summary)
    _preview(table)


def _download_table(label: str, build: Callable[[Project], pd.DataFrame], name: str, format: str, **look: Any) -> None:
    """Draws a button that builds a table when it is pressed, with all that anyone has decided by then."""
    project, with_latest = current_project(), latest_decisions()
    download(label, lambda: table_bytes(build(with_latest(project)), format), f"-{name}.{format}", **look)


def _preview(table: pd.DataFrame, **options: Any) -> None:
    """Draws the table's first rows and columns, with long ids and classes shortened."""
    start = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    posteriors = [name for name in start.columns if str(name).startswith("p_")]
    start = start.rename(columns=dict(zip(posteriors, told_apart(posteriors, 28), strict=True)))
    start = start.assign(item=told_apart(start["item"], 48))
    st.dataframe(start, hide_index=True, height=300 if len(start) > 7 else "content", placeholder="", **options)
    if start.shape != table.shape:
        columns = f" and {_PREVIEW_COLUMNS} columns" if start.shape[1] < table.shape[1] else ""
        st.caption(f"The first {len(start)} rows{columns}. The download has them all.")


def _unrefused(outcomes: Mapping[str, T | InputError]) -> dict[str, T]:
    """Returns the dict of results by question without the entries that are an `InputError`, and draws a warning about
    those questions.
    """
    if refused := {name: str(error) for name, error in outcomes.items() if isinstance(error, InputError)}:
        which = f"This leaves out {listed(list(refused))}. " if len(outcomes) > 1 else ""
        st.warning(literal(which + " ".join(list(dict.fromkeys(refused.values()))[:3])), icon=":material/warning:")
    return {name: outcome for name, outcome in outcomes.items() if not isinstance(outcome, InputError)}


def next_view(project: Project, result: Result) -> None:
    """Draws the Next votes view: the budget, the advice, the forecast and the list."""
    results = {project.question: result}
    if result.method != "auto" or project.has_several:
        results = _unrefused(results_of(on_auto(project), project.datasets))
    if not results:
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
            _offer_list(project, advice)
        table = advice.table.drop(columns=CARRIED_ID)
        columns = {name: st.column_config.Column(help=hint) for name, hint in _HINTS.items()}
        columns["expected_gain"] = st.column_config.NumberColumn(help=_HINTS["expected_gain"], format="%.3f")
        _preview(table[list(dict.fromkeys([*table.filter(COLUMNS), *table]))], column_config=columns)


def _offer_list(project: Project, advice: Advice) -> None:
    """Draws the menu that downloads the list of next votes in each format that can hold it."""
    # Opening it runs the page, so a budget that was typed without Enter is in the list before any file is offered.
    menu = st.popover("Download the list", type="primary", icon=":material/download:", key="next", on_change="rerun")
    if menu.open:
        menu.caption(f"{counted(advice.votes.sum(), 'vote')} on {counted(len(advice.table), 'item')}, as:")
        for format, title in LIST_FORMATS.items():
            with menu, suppress(InputError):
                if format == "xlsx":
                    check_fits_excel(advice.table)
                download(title, partial(list_file, project, advice, format), f"-next-votes.{format}", width="stretch")
    st.caption(
        "Import it into your labelling tool with all its columns. Bring the new votes back with **Add a batch**."
    )
