"""Where data comes from: an upload, pasted text or a sample, and the templates for a file of one's own."""

import streamlit as st

from mlabel_core.reading.options import LAYOUTS, Upload
from mlabel_core.reading.templates import TEMPLATES, template
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.data.attempt import Attempt, pending
from mlabel_core.ui.state import current_project, open_sample
from mlabel_core.ui.url import tied


def show_sources() -> None:
    """Shows a tab for each way to bring data."""
    sources = {"Upload": _show_upload, "Paste": _show_paste, "Samples": _show_samples, "Templates": _show_templates}
    for tab, show in zip(st.tabs(list(sources)), sources.values(), strict=True):
        with tab:
            show()


def _show_upload() -> None:
    """Shows the box whose files start new work."""
    # A new key empties the box, so that the next files start new work and are not pooled with these.
    key = f"data-upload-{st.session_state.setdefault('data/uploads', 0)}"

    def read() -> None:
        """Asks to read the files in the box, and empties the box."""
        if files := st.session_state[key]:
            Attempt(()).add([Upload(file.name, file.getvalue()) for file in files])
            st.session_state["data/uploads"] += 1

    hint = (
        "CSV, Excel, Parquet, JSON, SPSS, Stata, a labelling tool's export or a zip of them. Choose several files at "
        "once for one per assessor, or for votes with their items, gold, pictures or a saved mapping."
    )
    st.file_uploader("Your votes, as they are", accept_multiple_files=True, key=key, on_change=read, help=hint)


def _show_paste() -> None:
    """Shows the form whose pasted text starts new work."""

    def read() -> None:
        """Asks to read the pasted text."""
        text = st.session_state["data-paste"]
        Attempt((Upload("The pasted text", f"{text}\n".encode()),), name="Pasted data").request()

    with st.form("data-paste-form", border=False):
        example = "item,Ana,Ben,Chi\nphoto 1,cat,cat,cat\nphoto 2,dog,dog,cat"
        st.text_area("Cells copied from a spreadsheet, CSV or JSON", key="data-paste", height=220, placeholder=example)
        st.form_submit_button("Read", type="primary", on_click=read)


def _show_samples() -> None:
    """Shows the list from which a sample is opened."""
    titles = {slug: sample.title for slug, sample in SAMPLES.items()}
    captions = [sample.description.partition(". ")[0].removesuffix(".") + "." for sample in SAMPLES.values()]
    chosen = tied("data-sample", None if pending() else current_project().sample, open_sample)
    st.radio("Sample", titles, format_func=titles.get, captions=captions, label_visibility="collapsed", **chosen)


def _show_templates() -> None:
    """Shows an example file of the chosen layout, with a button that downloads it."""
    layout = st.selectbox("Layout", LAYOUTS, format_func=str.capitalize, key="data-template")
    st.caption(f"{LAYOUTS[layout].capitalize()}. Text, features and gold are optional.")
    file = template(layout)
    st.download_button("Download template", file.content, file.name, on_click="ignore", icon=":material/download:")
    for name, text in TEMPLATES[layout].items():
        if len(TEMPLATES[layout]) > 1:
            st.caption(name)
        st.code(text, language=None)
