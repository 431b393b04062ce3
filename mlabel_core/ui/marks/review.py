"""The Review page for spans and boxes: one doubtful mark at a time, and the download of the merged set."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mlabel_core.charts.marks.item import item_html, spelled_extent
from mlabel_core.data.errors import InputError
from mlabel_core.inference.marks.merging import MergedMarks
from mlabel_core.support.arrays import Ints
from mlabel_core.support.wording import abridged, counted
from mlabel_core.ui.marks import current_marks
from mlabel_core.ui.review.deciding import Turn, settle_conflict, undo_button
from mlabel_core.ui.review.saved_work import dialog_is_open
from mlabel_core.ui.state import current_access, current_project, latest_decisions, remembered
from mlabel_core.ui.widgets import literal, show_error
from mlabel_core.work import export as tables
from mlabel_core.work.marks.export import FORMATS, marks_bytes
from mlabel_core.work.marks.review import FinalMarks, candidates, decision, final_marks, members
from mlabel_core.work.project import Project

# Streamlit keeps C and R for itself, and K, S, U and X keep, skip, undo and reject.
_CLASS_KEYS = "ABDEFGHIJLMNOPQTVWY"


def marks_review() -> None:
    """Draws the most doubtful undecided mark with the keys that decide it, and the export beneath."""
    project, (merged, final) = current_project(), current_marks()
    if settle_conflict(project):
        return
    ids = project.data.items.astype(str)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        only = st.selectbox("Item", ids, None, placeholder="All, the most doubtful first", width=340)
        st.caption(f"{final.decided:,} decided, {len(final.queue):,} to go.", width="content")
    if final.stranded:
        st.warning(f"{counted(final.stranded, 'decision')} kept for an item or class that this reading lacks.")
    skipped = remembered("marks/skipped", merged, lambda: np.zeros(len(merged.best), int))
    queue = final.queue[np.argsort(skipped[final.queue], kind="stable")]
    queue = queue if only is None else queue[merged.best.item[queue] == ids.get_loc(only)]
    names = ids[merged.best.item[queue[:50]]].tolist()
    if names:
        _card(project, merged, int(queue[names.index(current_access().unclaimed(names))]), skipped)
    else:
        st.success("Every mark here is decided.")
        undo_button(project, audit=False)
    _export(project, merged, final)


def _card(project: Project, merged: MergedMarks, cluster: int, skipped: Ints) -> None:
    """Draws a cluster and its keys. `skipped` counts each cluster's skips, which send it to the back of the queue."""
    data, best, marks = project.data, merged.best, members(merged, cluster)
    turn, extents = Turn(project, int(best.item[cluster]), audit=False), candidates(merged, cluster)[:9]
    choice = remembered("marks/choice", (merged, cluster), lambda: {"extent": 0, "label": int(best.label[cluster])})
    extent, label = extents[choice["extent"]], choice["label"]
    assessors, is_locked = np.asarray(data.assessors), dialog_is_open() or not current_access().may("review")

    def button(text: str, key: str | None, action: "partial[None]", *, is_on: bool = False) -> None:
        name = f"mark-{turn.key}-{cluster}-{key or text}"
        kind: Any = "primary" if is_on else "secondary"
        st.button(text, key=name, shortcut=key, on_click=action, type=kind, disabled=is_locked)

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
            undo_button(project, audit=False)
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


def _export(project: Project, merged: MergedMarks, final: FinalMarks) -> None:
    """Draws the choice of a format and the download, which takes in everyone's latest decisions."""
    st.subheader(f"Export {counted(len(final.marks), final.marks.noun, final.marks.plural)}")
    titles = {name: f"Table, {title}" for name, title in tables.FORMATS.items()}
    titles |= {name: title for name, (title, kinds) in FORMATS.items() if final.marks.kind in kinds}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format, decided = st.selectbox("Format", titles, format_func=titles.__getitem__, width=240), latest_decisions()
        try:
            # A download cannot show a message, so the format is tried first.
            remembered("marks/export", (merged, format), lambda: len(marks_bytes(final, format)))
        except InputError as error:
            show_error(error)
            return
        content = lambda: marks_bytes(final_marks(decided(project), merged), format)  # noqa: E731
        st.download_button("Download", content, f"merged.{format}", on_click="ignore", icon=":material/download:")
