"""What the landing, Disagreement and Review pages show for spans and boxes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.column_config import NumberColumn

from mlabel_core.analysis.marks import ASSESSORS_EXPLAINED, REMEDIES, MarkAgreement, f1_against_gold
from mlabel_core.charts.marks import STYLE, course_figure, f1_figure, item_html, spelled_extent
from mlabel_core.data.marks import marks_of
from mlabel_core.inference.marks import MergedMarks, merge
from mlabel_core.report.page import marks_report
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import abridged, counted
from mlabel_core.ui import url
from mlabel_core.ui.navigation import page
from mlabel_core.ui.review.deciding import Turn, next_turn, nothing_left, settle_conflict, step_button, undo_button
from mlabel_core.ui.review.saved_work import download
from mlabel_core.ui.state import current_access, current_project, latest_decisions, remembered, update_project
from mlabel_core.ui.widgets import chart, literal, show_notes, showing_errors
from mlabel_core.work import export as tables
from mlabel_core.work.marks import FORMATS, FinalMarks, candidates, decision, marks_bytes, members

_DECIMALS = dict.fromkeys(("F1", "Low", "High", "Missed", "Extra", "Disputed"), NumberColumn(format="%.2f"))
# Streamlit keeps C and R for itself, and K, S, U and X keep, skip, undo and reject.
_CLASS_KEYS = "ABDEFGHIJLMNOPQTVWY"


def _current_marks() -> FinalMarks:
    """Returns a `FinalMarks`, which holds the assessors' spans or boxes merged, with the reviewers' decisions applied.
    If the marks cannot be merged, it shows the reason and ends the page.
    """
    project = current_project()
    st.html(STYLE)
    with showing_errors(ends_page=True), st.spinner("Merging the marks…"):
        merged = remembered("marks/merged", project.data, lambda: merge(project.data))
    return remembered("marks/final", (merged, project.history), lambda: FinalMarks(project, merged))


def marks_convergence() -> None:
    """Draws the outcome of the merge, and one disputed mark beside the course of its posterior."""
    merged = _current_marks().merged
    data, best, gold = merged.data, merged.best, marks_of(merged.data).gold
    kept, said = best.where(merged.kept), f"**{merged.describe()}.**"
    if gold is not None:
        score = remembered("marks/gold", merged, lambda: f1_against_gold(kept, gold))
        said += f" F1 against the gold: {score.spelled()}."
    st.markdown(said)
    show_notes(merged.notes)
    places = {at: spelled_extent(best, best.item[at], best.extent[at]) for at in merged.courses}
    names = {at: f"{data.items[best.item[at]]}: {place}" for at, place in places.items()}
    cluster = st.selectbox(f"Follow a disputed {best.noun}", names, format_func=names.__getitem__, width=480)
    left, right = st.columns([3, 2], gap="medium")
    with left.container(border=True):
        st.html(item_html(data, best.item[cluster], kept, focus=best.extent[cluster]))
    with right:
        chart(course_figure(merged, cluster))
        verdict = f"Kept as **{literal(data.classes[best.label[cluster]])}**" if merged.kept[cluster] else "Dropped"
        st.markdown(f"{verdict}. {merged.spelled_confidence(cluster)}")
    mean = "" if best.kind == "text" else " The merged extent is a weighted mean of the candidates."
    st.caption(
        f"Overlapping {best.plural} are a set of candidates, of which at most one is right. The bars give the chance "
        "of each class and of each extent, and start as the share of the assessors behind each. EM then learns who "
        "misses things, who marks what is not there and whose extents are exact, and weighs each assessor by that."
        f"{mean} The final chance is more cautious than the bars, since assessors share mistakes."
    )
    st.page_link(page("review"), label=f"Review and export the merged {best.plural}", icon=":material/arrow_forward:")


def marks_disagreement() -> None:
    """Draws the findings, and then the most disputed items and the figures behind the findings."""
    project = current_project()
    final = _current_marks()
    found = remembered("marks/agreement", project.data, lambda: MarkAgreement(project.data))
    for column, finding in zip(st.columns(len(found.findings)), found.findings, strict=True):
        card = column.container(border=True, height="stretch")
        card.markdown(f"**{literal(finding.headline)}**\n\n:small[{literal(finding.detail)}]")
    items, overall, classes, assessors = st.tabs(["Items", "Overall", "Classes", "Assessors"])
    with items:
        names = dict(found.items["Item"].astype(str).items())
        item: Any = st.selectbox("Item, the most disputed first", names, format_func=names.__getitem__, width=340)
        st.container(border=True).html(item_html(project.data, item, final.marks))
        st.caption("Disputed is the number of marks on which two of an item's assessors differ, on average.")
        st.dataframe(found.items, hide_index=True, column_config=_DECIMALS, height=250)
    for column, (title, figure, meaning) in zip(overall.columns(len(found.readings)), found.readings, strict=True):
        value, _, interval = figure.spelled(interval="95% interval ").partition(" ")
        column.metric(title, value)
        column.caption(f"{figure.reason or meaning} {interval}")
    for kind, share in found.split.items():
        overall.progress(share, f"**{kind.capitalize()}: {share:.0%} of the disagreement.** {REMEDIES[kind]}")
    for tab, table in ((classes, found.classes), (assessors, found.assessors)):
        left, right = tab.columns([2, 3], gap="medium")
        with left:
            chart(f1_figure(table), key=f"marks/{table.columns[0]}")
        right.dataframe(table, hide_index=True, column_config=_DECIMALS)
    right.caption(ASSESSORS_EXPLAINED)
    everyone = sorted([*map(str, found.assessors["Assessor"]), *project.present_excluded])
    if len(everyone) > 1 and current_access().may("edit"):
        tie = url.tied("marks/excluded", sorted(project.present_excluded), lambda now: update_project(excluded=now))
        right.multiselect("Excluded on every page", everyone, select_all=False, max_selections=len(everyone) - 1, **tie)
    show_notes(project.data.notes)
    st.download_button("Download the report", lambda: marks_report(found, final), "mlabel-report.html")


def marks_review() -> None:
    """Draws the most doubtful undecided mark with the keys that decide it, and the export beneath."""
    project = current_project()
    final = _current_marks()
    if settle_conflict(project):
        return
    ids = project.data.items.astype(str)
    merged = final.merged
    with st.container(horizontal=True, vertical_alignment="bottom"):
        only = st.selectbox("Item", ids, None, placeholder="All, the most doubtful first", width=340)
        st.caption(f"{final.decided:,} decided, {len(final.queue):,} to go.", width="content")
    if final.stranded:
        st.warning(f"{counted(final.stranded, 'decision')} kept for an item or class that this reading lacks.")
    skipped = remembered("marks/skipped", merged, lambda: np.zeros(len(merged.best), int))
    queue = final.queue[np.argsort(skipped[final.queue], kind="stable")]
    queue = queue if only is None else queue[merged.best.item[queue] == ids.get_loc(only)]
    items = merged.best.item[queue[:50]]
    if turn := next_turn(project, items, audit=False):
        _card(turn, merged, int(queue[np.argmax(items == turn.item)]), skipped)
    else:
        nothing_left(project, "Every mark here is decided.")
    _export(final)


def _card(turn: Turn, merged: MergedMarks, cluster: int, skipped: Ints) -> None:
    """Draws a cluster and its keys. `skipped` counts each cluster's skips, which send it to the back of the queue."""
    data = merged.data
    best = merged.best
    marks = members(merged, cluster)
    extents = candidates(merged, cluster)[:9]
    choice = remembered("marks/choice", (merged, cluster), lambda: {"extent": 0, "label": int(best.label[cluster])})
    extent, label = extents[choice["extent"]], choice["label"]
    assessors = np.asarray(data.assessors)

    def button(text: str, key: str | None, action: "partial[None]", *, is_on: bool = False) -> None:
        """Draws one of the card's buttons, with `key` as its keyboard shortcut."""
        kind = "primary" if is_on else "secondary"
        step_button(text, action, f"mark-{turn.key}-{cluster}-{key or text}", shortcut=key, type=kind)

    left, right = st.columns([3, 2], gap="medium")
    with left.container(border=True, gap="xsmall"):
        verdict = "keeps" if merged.kept[cluster] else "drops"
        st.markdown(
            f"**{literal(abridged(turn.name, 60))}** · marked by {len(marks)} of {merged.aligned.n_seen[cluster]}. "
            f"The merge {verdict} it. {merged.spelled_confidence(cluster)}"
        )
        chosen = replace(best.where(np.array([cluster])), extent=extent[None], label=np.array([label]))
        low, high = np.split(extents, 2, axis=1)
        st.html(item_html(data, turn.item, chosen, focus=np.r_[low.min(axis=0), high.max(axis=0)], title="Chosen"))
    with right, st.container(key="review-keys-marks", gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            button("Keep", "K", partial(turn.act, decision(merged, cluster, extent, label)), is_on=True)
            button("Reject", "X", partial(turn.act, decision(merged, cluster, extents[0], None)))
            button("Skip", "S", partial(skipped.put, cluster, skipped[cluster] + 1))
            undo_button(turn.project, audit=False)
        st.caption("Extent")
        with st.container(horizontal=True, gap="xsmall"):
            for at, each in enumerate(extents):
                who = marks.assessor[np.isclose(marks.extent, each, rtol=0, atol=1e-5).all(axis=1)]
                by = counted(len(who), "assessor") if len(who) > 1 else next(iter(assessors[who]), "merged")
                text = f"{literal(abridged(spelled_extent(best, turn.item, each), 50))} :small[· {literal(by)}]"
                button(text, str(at + 1), partial(choice.update, extent=at), is_on=at == choice["extent"])
        st.caption("Class")
        with st.container(horizontal=True, gap="xsmall", height=240 if len(data.classes) > 20 else "content"):
            for place, at in enumerate(data.display_order):
                key = _CLASS_KEYS[place : place + 1] or None
                button(literal(data.classes[at]), key, partial(choice.update, label=at), is_on=at == label)


def _export(final: FinalMarks) -> None:
    """Draws the choice of a format and the download, which takes in everyone's latest decisions."""
    project, with_latest = current_project(), latest_decisions()
    merged = final.merged
    st.subheader(f"Export {counted(len(final.marks), final.marks.noun, final.marks.plural)}")
    titles = {name: f"Table, {title}" for name, title in tables.FORMATS.items()}
    titles |= {name: title for name, (title, kinds, _) in FORMATS.items() if final.marks.kind in kinds}
    with st.container(horizontal=True, vertical_alignment="bottom"), showing_errors():
        format = st.selectbox("Format", titles, format_func=titles.__getitem__, width=240)
        # A download cannot show a message, so the format is tried first.
        remembered("marks/export", (merged, format), lambda: len(marks_bytes(final, format)))
        download("Download", lambda: marks_bytes(FinalMarks(with_latest(project), merged), format), f"-merged.{format}")
