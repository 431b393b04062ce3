"""Where data comes from: an upload, pasted text, a sample or a template, and files that are added later."""

from dataclasses import replace

import streamlit as st

from mlabel_core.reading.options import FILE_ROLES, LAYOUTS, FileRole, Upload
from mlabel_core.reading.sources import BESIDE_VOTES
from mlabel_core.reading.templates import TEMPLATES, template
from mlabel_core.support.wording import told_apart
from mlabel_core.teaching.samples import SAMPLES
from mlabel_core.ui.data.attempt import Attempt, fresh_key, pending
from mlabel_core.ui.state import current_project, open_sample
from mlabel_core.ui.url import tied

_WIDTH = 240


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


def choose_file_role(label: str, key: str) -> FileRole:
    """Draws a menu of what a new file holds, and returns the chosen role's name, such as "gold". The role "votes"
    stands for "Decide for me", and leaves the role to be guessed when the file is read.
    """
    titles = FILE_ROLES | {"votes": "Decide for me", "pictures": "Pictures, in a zip"}
    return st.selectbox(label, ("votes", *BESIDE_VOTES), format_func=titles.__getitem__, key=key, width=_WIDTH)


def edit_files(attempt: Attempt, scope: str) -> None:
    """Shows the controls that remove a file, and that add a file or a saved mapping."""
    uploads = attempt.uploads
    adding = fresh_key(f"{scope}-add")

    def remove(position: int) -> None:
        """Asks to read without the file at this position, and without the choices that were made for it."""
        chosen = {key: own for key, own in attempt.options.files.items() if not key.startswith(uploads[position].name)}
        replace(attempt, uploads=(*uploads[:position], *uploads[position + 1 :])).request(files=chosen)

    def add() -> None:
        """Asks to read the file in the box too."""
        if file := st.session_state[adding]:
            attempt.add([Upload(file.name, file.getvalue(), role)])

    if len(uploads) > 1:
        names = told_apart([upload.name for upload in uploads], 40)
        row = st.container(horizontal=True, vertical_alignment="bottom")
        at = row.selectbox("File", range(len(names)), 0, names.__getitem__, fresh_key(f"{scope}-file"), width=_WIDTH)
        row.button("Remove it", key=f"data-{scope}-remove", on_click=remove, args=(at,))
    role = choose_file_role("Add a file or mapping. It holds", f"data-{scope}-adds")
    st.file_uploader("File to add", key=adding, on_change=add, label_visibility="collapsed")
