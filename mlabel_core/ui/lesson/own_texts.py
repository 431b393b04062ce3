"""Step 8 with the learner's own labelled texts, which stay in their session."""

import streamlit as st

from mlabel_core.data.errors import InputError
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import counted, shortened
from mlabel_core.teaching.bayes.figures import percent, percent_from_log_odds
from mlabel_core.teaching.bayes.own_texts import FOLDS, OwnTexts, read_texts, typed_table
from mlabel_core.teaching.bayes.spam import Verdict
from mlabel_core.ui.lesson import parts
from mlabel_core.ui.lesson.spam import CHECK, SMOOTHING, judged, show_words
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import keeping_upload, literal, show_error

MOST_MEGABYTES = 25
MOST_CLASSES_LISTED = 6

STARTER = """\
sport, Late goal wins cup match
sport, Team loses match without a goal
sport, Cup team hires new coach
food, Bake bread in a hot oven
food, Hot soup with fresh bread
food, Fresh pie from my oven
weather, Heavy rain, cold wind
weather, Hot sun, no rain
weather, Cold wind, little sun"""

_KEPT = "bayes-own-texts"
_FILE = "bayes-own-file"


def show_own_texts() -> None:
    """Shows the learner's own texts, and what a filter trained on them makes of a message."""
    try:
        with st.container(border=True):
            st.session_state[_KEPT] = learned = _training_texts()
            st.caption(f"**Classes:** {literal(learned.tally)}")
            if learned.doubt:
                st.warning(literal(learned.doubt), icon=":material/warning:")
    except InputError as error:
        show_error(error)
        if _KEPT in st.session_state:
            st.caption("The filter below is still the one that you trained before.")
    if _KEPT not in st.session_state:
        return
    own: OwnTexts = st.session_state[_KEPT]
    controls, picture = parts.controls_and_picture()
    with controls:
        example = "Cold rain delays cup match"
        message = st.text_area("Type or paste a message", example, key="bayes-own-message", persist_state="session")
        st.button("Check", key=CHECK)
        verdict = judged(own.trained, message)
    with picture:
        _verdict(own, verdict)
        _accuracy(own)


def _training_texts() -> OwnTexts:
    """Returns an `OwnTexts`, which holds the learner's labelled texts and the naive Bayes filter trained on them. The
    texts come from the uploaded file, or else from a text box that this draws.
    """
    if _FILE in st.session_state:
        return _from_file(*st.session_state[_FILE])
    typing, uploading = st.columns(2, gap="medium")
    label = "One example a line: its class, a comma, then its text"
    typed = typing.text_area(label, STARTER, height=150, key="bayes-own-typed", persist_state="session")
    label = "Or upload a table with a column of texts and a column of classes"
    uploading.file_uploader(label, max_upload_size=MOST_MEGABYTES, **keeping_upload(_FILE))
    return remembered("bayes-own-filter", typed, lambda: OwnTexts(typed_table(typed), "text", "class", "your examples"))


def _from_file(file_id: str, upload: Upload) -> OwnTexts:
    """Draws menus for an uploaded table's column of texts and column of classes. Returns an `OwnTexts`, which holds
    those texts and the naive Bayes filter trained on them.
    """
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button(f"Remove {literal(shortened(upload.name, 30))}", on_click=lambda: st.session_state.pop(_FILE, None))
        table, guesses = remembered("bayes-own-table", file_id, lambda: read_texts(upload))
        columns = list(table.columns)
        text, label = (
            st.selectbox(title, columns, columns.index(guess), key=f"{title}-{file_id}", persist_state="session")
            for title, guess in zip(("Column of texts", "Column of classes"), guesses, strict=True)
        )
    return remembered("bayes-own-filter", (file_id, text, label), lambda: OwnTexts(table, text, label, upload.name))


def _verdict(own: OwnTexts, verdict: Verdict) -> None:
    """Shows the most probable class, each word's push, and the likeliest classes' posteriors."""
    classes, (first, second, *others) = own.trained.classes, verdict.ranking
    if verdict.posterior is None:
        parts.answer("Every class is ruled out by some word, so there is no verdict. Add smoothing.")
    else:
        chance = percent_from_log_odds(verdict.log_odds_of(first))
        if abs(verdict.log_odds(first, second)) < 1e-9:
            parts.answer("It is a tie between ", f"{classes[first]} and {classes[second]}", f", at {chance} each.")
        else:
            parts.answer("The most probable class is ", f"{shortened(classes[first], 60)}: {chance}", ".")
    show_words(own.trained, verdict, first, second)
    if others and verdict.posterior is not None:
        chances = {at: percent_from_log_odds(verdict.log_odds_of(at)) for at in verdict.ranking[:MOST_CLASSES_LISTED]}
        rows = [(shortened(classes[at], 40), percent(own.trained.prior[at]), each) for at, each in chances.items()]
        parts.numbers(["Likeliest classes", "Prior", "Posterior"], rows, marked=0)


def _accuracy(own: OwnTexts) -> None:
    """Says how often the learner's filter is right on held-out texts, or that there are too few to tell."""
    with st.spinner("Cross-validating"):
        accuracy = remembered("bayes-own-accuracy", (own, SMOOTHING.value), lambda: own.accuracy(SMOOTHING.value))
    score = f"On texts that it did not learn from, it is **{percent(accuracy)} right** (cross-validation)."
    if accuracy is None:
        score = f"That is too few to tell how often it is right: give each class {FOLDS} texts, and better 20."
    skipped = f" It skipped {counted(own.skipped, 'row')} with no usable class or no words." if own.skipped else ""
    size = f"{counted(len(own.labels), 'text')} in {len(own.trained.classes):,} classes"
    st.caption(f"Trained on {size}. {score}{skipped}")
