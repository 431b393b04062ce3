"""The current data: what it holds, how it was read, the ways to change that, and features from its pictures."""

import weakref
from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from mlabel_core.data.dataset import Dataset
from mlabel_core.data.errors import InputError
from mlabel_core.reading import embeddings, summary
from mlabel_core.support.progress import Stopped
from mlabel_core.support.wording import counted, listed, shortened
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.data import controls, sources
from mlabel_core.ui.data.asking import ask_three_questions
from mlabel_core.ui.data.attempt import Attempt
from mlabel_core.ui.navigation import page
from mlabel_core.ui.review.saved_work import saved_work_panel
from mlabel_core.ui.state import change_reading, current_access, current_project, remembered
from mlabel_core.ui.widgets import literal, show_error, show_notes
from mlabel_core.work.opening import embedded, pictures_to_embed
from mlabel_core.work.project import Project

_PREVIEW_ROWS = 200
_NOTES_IN_VIEW = 5
_SLOT = "embedding"
_ASKED = "embedding/asked"


def show_current() -> None:
    """Shows what was read in a sentence and in counts, and below them the tables, the controls and the notes."""
    project = current_project()
    data = project.as_read
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.subheader(literal(shortened(project.name, 60)), width="content")
        row.space("stretch")
        links = row.container(horizontal=True, width="content", gap="xsmall")
        links.page_link(page("convergence"), label="Watch EM", icon=":material/play_arrow:")
        links.page_link(page("disagreement"), label="See the disagreement", icon=":material/compare_arrows:")
        said = remembered("sentence", data, lambda: summary.sentence(project.datasets))
        st.container(key="sentence").markdown(literal(said))
        if project.has_several:
            st.caption(f"For the question {literal(listed([project.question]))}:")
        is_plain = data.marks is None and data.comparisons is None
        if is_plain:
            _show_counts(data)
        _show_details(project, is_plain=is_plain)
        st.markdown(f"**How it was read.** {summary.how_read(data)}.")
        show_notes(data.notes[:_NOTES_IN_VIEW])
        if rest := data.notes[_NOTES_IN_VIEW:]:
            with st.expander(counted(len(rest), "more note"), type="compact"):
                show_notes(rest)
        if sample := SAMPLES.get(project.sample or ""):
            st.write(literal(sample.description))
            st.caption(f"**Source:** {literal(sample.source)} **Licence:** {literal(sample.licence)}")
    saved_work_panel()


def _show_counts(data: Dataset) -> None:
    """Shows the numbers of items, votes, assessors, classes, features and gold labels."""
    row = st.container(horizontal=True, gap="medium")

    def show(name: str, number: float | None, hint: str | None = None) -> None:
        """Shows one number in the row, or a dash for None."""
        row.metric(name, "–" if number is None else f"{number:,.0f}", help=hint, width="content")

    show("Items", len(data.items))
    show("Votes", data.votes.weight.sum())
    show("Assessors", None if data.assessors is None else len(data.assessors))
    show("Classes", len(data.classes))
    show("Features", data.features.shape[1], f"A classifier can learn from {summary.describe_features(data)}.")
    show("Gold", summary.gold_items(data), "Items whose true class is known. Gold only scores the result.")
    if data.assessor_facts is not None:
        show("Facts about assessors", data.assessor_facts.shape[1], "The Disagreement page compares groups by them.")


def _show_details(project: Project, *, is_plain: bool) -> None:
    """Shows the tabs that the data and the visitor's rights call for, and draws only the open one."""
    attempt, reading, may_edit = Attempt.of_current(), project.reading, current_access().may("edit")
    tabs: dict[str, tuple[bool, Callable[[], None]]] = {
        "Your table": (bool(reading.tables) and may_edit, lambda: controls.edit_table(attempt, reading)),
        "Questions": (len(reading.offered) > 1 and may_edit, lambda: controls.edit_questions(attempt, project)),
        "Items": (is_plain, lambda: _show_preview(project.as_read, summary.preview_items)),
        "Votes": (is_plain, lambda: _show_preview(project.as_read, summary.preview_votes)),
        "Classes": (is_plain and may_edit, lambda: controls.edit_classes(attempt, project)),
        "Read another way": (bool(reading.tables) and may_edit, lambda: ask_three_questions(attempt, reading.tables)),
        "Options": (may_edit, lambda: controls.edit_options(attempt, "current")),
        "Files and mapping": (may_edit, lambda: _show_files(attempt, project)),
    }
    controls.show_tabs({title: show for title, (is_offered, show) in tabs.items() if is_offered}, "data-details")


def _show_preview(data: Dataset, preview: Callable[[Dataset, int], pd.DataFrame]) -> None:
    """Shows the first rows of the items or of the votes."""
    table = remembered("preview", (data, preview), lambda: preview(data, _PREVIEW_ROWS))
    # Left to itself, a long text squeezes the other columns.
    st.dataframe(table, hide_index=True, column_config={"gold": st.column_config.Column(width=100)})
    if len(table) == _PREVIEW_ROWS:
        st.caption(f"The first {_PREVIEW_ROWS} rows.")


def _show_files(attempt: Attempt, project: Project) -> None:
    """Shows the button that downloads the mapping, and the controls that add or remove files."""
    hint = "Upload it together with your next export, and that is read in the same way with no question."
    mapping = project.reading.mapping.to_bytes
    st.download_button("Download the mapping", mapping, "mapping.json", help=hint, icon=":material/download:")
    sources.edit_files(attempt, "current")


def offer_features() -> None:
    """Shows the button that computes features from the pictures, for as long as some pictures have none."""
    project = current_project()
    waiting = remembered("to-embed", project.reading, lambda: pictures_to_embed(project))
    if not waiting or project.as_read.marks is not None or not current_access().may("edit"):
        return
    box = st.container(border=True, gap="xsmall")
    key = weakref.ref(project.reading)
    box.markdown(literal(next(note.message for note in project.as_read.notes if note.code == "pictures")))
    outcome = box.container()
    place = box.empty()
    if st.session_state.get(_ASKED) == key:
        with outcome:
            _compute_features(project, key)
    needs = f"It needs the extra `mlabel[embed]`: in mlabel's folder, run `{embeddings.INSTALL}` and start it again."
    if is_installed := embeddings.is_installed():
        download = "" if embeddings.folder_at_hand() else f" The first time, it downloads {embeddings.DOWNLOAD}."
        needs = f"It runs on this server, at roughly 1,000 pictures a minute.{download}"
    offer = place.container(gap="xsmall")
    gain = f"A small pretrained model can turn {counted(waiting, 'picture')} into features for the fit"
    offer.caption(f"{gain}, which helps most where items have few votes. {needs}")
    ask = partial(st.session_state.update, {_ASKED: key})
    offer.button("Compute features", icon=":material/image_search:", disabled=not is_installed, on_click=ask)


def _compute_features(project: Project, key: object) -> None:
    """Adds the pictures' features to the work. A click elsewhere interrupts the waiting, but not the computing."""
    try:
        done = in_background(_SLOT, key, lambda report: embedded(project, on_progress=report), text="Loading the model")
    except Stopped:
        st.info("Stopped, with no features added.")
    except InputError as error:
        show_error(error)
    else:
        change_reading(done)
        st.toast("The fit now has features from the pictures.", icon=":material/check:")
    del st.session_state[_ASKED]
    discard(_SLOT)
    if current_project().reading is not project.reading:
        st.rerun()
