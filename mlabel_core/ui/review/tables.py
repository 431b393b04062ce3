"""The views that show a table to download: the decisions, and the export of labels, coding sheet or opinions."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from mlabel_core.analysis.opinion.result import Opinions
from mlabel_core.analysis.opinion.tables import opinions_table
from mlabel_core.data.errors import InputError
from mlabel_core.inference.result import Result
from mlabel_core.inference.settings import METHODS
from mlabel_core.support.wording import counted, shortened, told_apart
from mlabel_core.ui import url
from mlabel_core.ui.cautions import fit_notes, notes_on_questions
from mlabel_core.ui.fitting import method_title, results_of
from mlabel_core.ui.opinions import opinions_of
from mlabel_core.ui.review.deciding import open_item, recording, undo_button
from mlabel_core.ui.review.saved_work import download, slug
from mlabel_core.ui.scale import offer_scale
from mlabel_core.ui.state import current_access, latest_decisions, remembered
from mlabel_core.ui.url import Parameter
from mlabel_core.ui.widgets import literal, show_error, show_notes
from mlabel_core.work.export import FORMATS, check_fits_excel, table_bytes
from mlabel_core.work.log import withdrawing
from mlabel_core.work.project import Project
from mlabel_core.work.review.labels import NO_VOTE, confident, decisions_table, exported_labels, listed_decisions
from mlabel_core.work.review.sheet import SEPARATOR, coding_sheet

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 60
_ORIGINS = {"reviewer": "decided in review", "gold": "from trusted gold", "unanimous": "unanimous"}
_SCOPES = {"sheet": "Every question", "question": "This question in full", "opinions": "Opinions"}
_LONE_SCOPES = {"sheet": "Labels", "opinions": "Opinions"}

_format = url.choice("review", "format", FORMATS, "csv")
_cut_off = url.number("review", "cutoff", 0.0, 0.0, 1.0)
_scope = url.choice("review", "export", _SCOPES, "sheet")


def decisions_view(project: Project, view: Parameter[str]) -> None:
    """Draws the list of everyone's decisions, with the buttons that reopen, take back and download them."""
    step = project.history.last_step(current_access().browser, audit=False)
    with st.container(horizontal=True):
        if step and step.action == "withdraw":
            undo_button(project, audit=False)
    lines = listed_decisions(project)
    if not lines:
        st.info("Your decisions and notes will be listed here.", icon=":material/info:")
        return
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    # A new key for each change, or the selection would slide onto other rows.
    key = f"decisions-{len(project.history.entries)}"
    table = decisions_table(project)
    short = table.assign(**{name: told_apart(table[name], 48) for name in table.columns.drop("note")})
    shown = st.dataframe(short, hide_index=True, on_select="rerun", key=key)
    chosen = [lines[row] for row in shown.selection.rows]
    decisions = [entry for line in chosen for entry in line.entries]

    def reopen() -> None:
        open_item(chosen[0].item, chosen[0].question)
        view.set("queue")

    with_latest, take_back = latest_decisions(), recording(withdrawing(decisions))
    may_take_back = bool(decisions) and current_access().may("review")
    actions.button("Open in the queue", disabled=len(chosen) != 1, on_click=reopen)
    actions.button("Take back", icon=":material/undo:", disabled=not may_take_back, on_click=take_back)

    def content() -> bytes:
        return table_bytes(decisions_table(with_latest(project)), "csv")

    with actions:
        download("Download", content, project, "-decisions.csv")
    actions.caption("Tick the rows to change. An item that is taken back returns to the queue, and keeps its note.")


@dataclass(frozen=True)
class _Export:
    """A table to download. `build` makes it again, since a colleague may have decided more by then."""

    table: pd.DataFrame
    build: Callable[[Project], pd.DataFrame]
    name: str
    summary: str
    what: str = "labels"


def export_view(project: Project, result: Result) -> None:
    """Draws the choice of table and format, and that table's preview and download."""
    is_sheet = project.has_several and _scope.value == "sheet"
    left, right = st.columns(2, gap="medium")
    with left, st.container(horizontal=True):
        scopes = _SCOPES if project.has_several else _LONE_SCOPES
        _scope.set(_scope.value if _scope.value in scopes else "sheet")
        st.segmented_control("Export", scopes, format_func=scopes.__getitem__, required=True, **_scope.widget())
        st.segmented_control("Format", FORMATS, format_func=FORMATS.__getitem__, required=True, **_format.widget())
    if _scope.value == "opinions":
        if opinions := _opinions(project):
            _offer(opinions, project)
        return
    with right:
        effect = "Leaves out the labels whose posterior is below this, and the unusable items. Decisions stay."
        st.slider("Confidence cut-off", 0.0, 1.0, step=0.01, help=effect, **_cut_off.widget())
    _offer(_sheet(project, _cut_off.value) if is_sheet else _labels(project, result, _cut_off.value), project)


def _offer(export: _Export, project: Project) -> None:
    """Draws the export's download and a preview of its first rows."""
    table, format, with_latest = export.table, _format.value, latest_decisions()
    ending = f"-{export.name}.{format}"

    def content() -> bytes:
        return table_bytes(export.build(with_latest(project)), format)

    try:
        if format == "xlsx":
            check_fits_excel(table)
    except InputError as error:
        show_error(error)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        download(f"Download {export.what}", content, project, ending, type="primary", disabled=table.empty)
        st.markdown(export.summary)
    preview = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    preview = preview.assign(item=told_apart(preview["item"], 48))
    posteriors = [name for name in preview.columns if name.startswith("p_")]
    preview = preview.rename(columns=dict(zip(posteriors, told_apart(posteriors, 28), strict=True)))
    st.dataframe(preview, hide_index=True, height=300 if len(preview) > 7 else "content", placeholder="")
    if preview.shape != table.shape:
        columns = f" and {_PREVIEW_COLUMNS} columns" * (preview.shape[1] < table.shape[1])
        st.caption(f"The first {len(preview)} rows{columns}.")


def _opinions(project: Project) -> _Export | None:
    """Returns the export of every question's opinions, or None if no question has any."""
    outcomes = opinions_of({name: each.undecided for name, each in project.by_question.items()})
    for refusal in [outcome for outcome in outcomes.values() if isinstance(outcome, InputError)][:3]:
        show_error(refusal)
    if not (estimates := {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Opinions)}):
        return None
    table = opinions_table(estimates)
    show_notes(dict.fromkeys(note for estimate in estimates.values() for note in estimate.notes))
    summary = (
        "**How people would divide** on each item if many more were asked: soft labels for training. They come from "
        "the votes, and your decisions play no part."
    )
    return _Export(table, lambda _: table, "opinions", summary, "opinions")


def _labels(project: Project, result: Result, cut_off: float) -> _Export:
    """Returns the export of this question's labels, and draws the fit's notes."""

    def build(latest: Project) -> pd.DataFrame:
        table = exported_labels(latest, result)
        return table[confident(table, cut_off)]

    table = remembered("review-export", (weakref.ref(result), project.log, cut_off), lambda: build(project))
    with st.container(gap="xxsmall"):
        fit_notes(result)
        offer_scale(project)
    counts, origins = table["source"].value_counts(), {**_ORIGINS, "model": f"from {method_title(result)}"}
    by_source = [f" · {counts[source]:,} {origin}" for source, origin in origins.items() if source in counts]
    if NO_VOTE in counts:
        by_source.append(f" · :orange[{counted(counts[NO_VOTE], 'has', 'have')} no vote]")
    by_source += [" · the judges' votes count here"] * bool(result.data.judges)
    name = "-".join([*[slug(project.question)] * project.has_several, "labels", result.method])
    summary = f"**Keeps {len(table):,} of {counted(len(result.data.items), 'item')}**" + "".join(by_source)
    return _Export(table, build, name, summary)


def _sheet(project: Project, cut_off: float) -> _Export:
    """Returns the export of the coding sheet, and draws the notes on its questions' fits."""
    outcomes = results_of(project, project.datasets)
    results = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Result)}
    for name in [name for name in outcomes if name not in results][:3]:
        st.warning(
            literal(f'The sheet leaves out "{shortened(name, 60)}". {outcomes[name]}'), icon=":material/warning:"
        )

    def build(latest: Project) -> pd.DataFrame:
        return coding_sheet(latest, results, cut_off=cut_off)

    table = remembered("review-export", (results, project.history, project.moved, cut_off), lambda: build(project))
    with st.container(gap="xxsmall"):
        notes_on_questions(results)
    methods = list(dict.fromkeys(result.method for result in results.values()))
    parts = [f"**{counted(len(table), 'item')} × {counted(len(results), 'question')}**"]
    parts.append(f"{project.history.decision_count:,} decided in review")
    parts.append(f"the rest from {' and '.join(METHODS[method].title for method in methods)}")
    if tied := sum(names.count(SEPARATOR) + 1 for names in table["tied_questions"] if names):
        parts.append(f":orange[{counted(tied, 'answer is', 'answers are')} still tied]")
    return _Export(table, build, "-".join(["sheet", *methods]), " · ".join(parts))
