"""The button that computes features from pictures."""

import weakref

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.pictures import model
from mlabel_core.support.progress import Stopped
from mlabel_core.support.wording import counted
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.data.attempt import without_flags
from mlabel_core.ui.state import change_reading, current_access, current_project, remembered
from mlabel_core.ui.widgets import literal
from mlabel_core.work.embedding import embedded, pictures_to_embed
from mlabel_core.work.project import Project

_SLOT = "embedding"
_ASKED = "embedding/asked"


def offer_features() -> None:
    """Offers to compute features, for as long as some pictures have none."""
    project = current_project()
    waiting = remembered("to-embed", project.reading, lambda: pictures_to_embed(project))
    if not waiting or project.as_read.marks is not None or not current_access().may("edit"):
        return
    found = next(note.message for note in project.as_read.notes if note.code == "pictures")
    with st.container(border=True, gap="xsmall"):
        st.markdown(literal(found))
        outcome, offer = st.container(), st.empty()
        if st.session_state.get(_ASKED) == weakref.ref(project.reading):
            with outcome:
                _compute(project)
        with offer.container(gap="xsmall"):
            st.caption(
                f"A small pretrained model can turn {counted(waiting, 'picture')} into features for the fit, which "
                f"helps most where items have few votes. {_needs()}"
            )
            st.button(
                "Compute features",
                icon=":material/image_search:",
                disabled=not model.is_installed(),
                on_click=st.session_state.update,
                args=({_ASKED: weakref.ref(project.reading)},),
            )


def _needs() -> str:
    """Returns a sentence on what computing features needs: the extra, a download, or only time."""
    if not model.is_installed():
        return f"It needs the extra `mlabel[embed]`: in mlabel's folder, run `{model.INSTALL}` and start it again."
    download = "" if model.folder_at_hand() else f" The first time, it downloads {model.DOWNLOAD}."
    return f"It runs on this server, at roughly 1,000 pictures a minute.{download}"


def _compute(project: Project) -> None:
    """Adds the pictures' features to the work. A click elsewhere interrupts the waiting, but not the computing."""
    key = weakref.ref(project.reading)
    try:
        done = in_background(_SLOT, key, lambda report: embedded(project, on_progress=report), text="Loading the model")
    except Stopped:
        st.info("Stopped, with no features added.")
    except InputError as error:
        st.error(literal(without_flags(error)), icon=":material/error:")
    else:
        change_reading(done)
        st.toast("The fit now has features from the pictures.", icon=":material/check:")
    del st.session_state[_ASKED]
    discard(_SLOT)
    if current_project().reading is not project.reading:
        st.rerun()
