"""The paper's tables: recorded at first, and rerun on request on its data or the visitor's own."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
import streamlit as st

from mlabel_core.charts.paper import comparison_figure, distractors_figure
from mlabel_core.reading.reader import labelled_columns, read_table
from mlabel_core.support.wording import listed, shortened
from mlabel_core.teaching.experiments.labelled import Labelled, named_class_column, own_labelled, paper_set
from mlabel_core.teaching.experiments.paper import MODELS, PAPER_SETS, Outcome, Protocol, recorded
from mlabel_core.teaching.experiments.reproduction import reproduce
from mlabel_core.ui import url
from mlabel_core.ui.background import discard, in_background
from mlabel_core.ui.state import remembered
from mlabel_core.ui.widgets import chart, keeping_upload, literal, showing_errors
from mlabel_core.work.export import table_bytes

_OWN = "own"
_SETS = {name: name.capitalize() for name in PAPER_SETS} | {"glass-leak": "Glass + row number", _OWN: "Your table"}
_SET = url.choice("paper", "set", _SETS, "ecoli")
_PENALTIES: dict[float | Literal["auto"], str] = {0.1: "0.1", 1.0: "1", 10.0: "10", "auto": "Auto"}
_SLOT = "reproduction"
_REQUEST = "paper/request"
_OUTCOMES = "paper/outcomes"
_FILE = "paper-own-file"

_INTRODUCTION = (
    "Jin and Ghahramani (NIPS 2002) gave each training item several **candidate** classes: the true one, and wrong "
    "ones called **distractors**. Can a good classifier still be learned? The **naive** model believes every "
    "candidate, while **EM** chooses among them. Here mlabel reruns their experiments."
)
_MODELS_EXPLAINED = """
- **Supervised** sees the true classes, so it is the mark to aim for.
- **Naive** treats all of an item's candidates as equally true.
- **EM** lets the classifier choose among them, and learns again from its choices.
- **Perfect prior** is EM+Prior, told that the true class is twice as likely as each distractor.
- **Noisy prior** is the same, but on some items the doubled class is a distractor.
- A **naive Bayes distractor** is the mistake that such a classifier makes, or a random class where it makes none. \
Its errors are systematic, which makes them harder to see through.
"""


@showing_errors()
def show_reproduction() -> None:
    """Draws the choice of data set and its recorded or rerun figures."""
    st.html(Path(__file__).with_name("reproduction.css"))
    st.markdown(_INTRODUCTION)
    tie = _SET.widget()
    name = st.pills(
        "Data set", _SETS, format_func=_SETS.__getitem__, required=True, label_visibility="collapsed", **tie
    )
    subject = _own_table() if name == _OWN else name
    if subject is None:
        return

    row = st.container(horizontal=True, vertical_alignment="center")
    wants_run = row.button("Run it now", type="primary", icon=":material/play_arrow:")
    with row.popover("Settings", icon=":material/tune:"):
        protocol = _protocol_controls()
    if wants_run:
        discard(_SLOT)
        st.session_state.get(_OUTCOMES, {}).pop(name, None)
        st.session_state[_REQUEST] = subject, protocol

    if isinstance(subject, Labelled):
        st.caption(literal(" ".join(subject.notes)))
    if fresh := _fresh_outcome(name, subject):
        row.markdown(f":green-badge[:material/check: Run on this server] {fresh.size}", width="content")
        if fresh.protocol != replace(protocol, repeats=fresh.protocol.repeats):
            st.info("These figures are from the earlier settings. Run it again for the new ones.")
        _show_outcome(fresh)
    elif isinstance(subject, Labelled):
        row.markdown(subject.describe(), width="content")
    else:
        outcome = recorded()[name]
        row.markdown(f":orange-badge[:material/history: Recorded, not run now] {outcome.size}", width="content")
        _show_outcome(outcome)


def _protocol_controls() -> Protocol:
    """Draws the controls for rerunning the paper's experiments, and returns a `Protocol` that holds their settings: the
    repeats, the seed, C and how often the noisy prior is right.
    """
    hint = "Each repeat draws new folds and new distractors."
    repeats = st.slider("Repeats", help=hint, **url.ranged("paper", "repeats", Protocol.repeats, 1, 20))
    seed = st.number_input("Seed", **url.ranged("paper", "run-seed", Protocol.seed, 0, 999_999))
    hint = "A higher C is a weaker penalty on the classifier's weights. Auto chooses it inside each fold."
    tie = url.choice("paper", "C", _PENALTIES, Protocol.C).widget()
    penalty = st.segmented_control("C", _PENALTIES, format_func=_PENALTIES.__getitem__, required=True, help=hint, **tie)
    hint = "The default is our assumption, not the paper's figure."
    tie = url.ranged("paper", "prior-right", Protocol.prior_right, 0.0, 1.0)
    prior_right = st.slider("The noisy prior is right on", step=0.05, format="percent", help=hint, **tie)
    return Protocol(repeats=repeats, seed=seed, C=penalty, prior_right=prior_right)


def _fresh_outcome(name: str, subject: str | Labelled) -> Outcome | None:
    """Returns an `Outcome` with the error rates from this visitor's latest rerun of the paper's experiments on this
    data set or uploaded table, or None if there was no such run.

    It first waits for a run that is under way.
    """
    kept: dict[str, tuple[str | Labelled, Outcome]] = st.session_state.setdefault(_OUTCOMES, {})
    asked, protocol = request = st.session_state.get(_REQUEST, (None, None))
    if asked == subject:
        run = partial(reproduce, [paper_set(subject) if isinstance(subject, str) else subject], protocol)
        outcomes = in_background(_SLOT, request, lambda report: run(on_progress=report), text="Starting")
        if not outcomes:
            st.info("The run was stopped before its first repeat ended, so it has no figures.")
        else:
            kept[name] = subject, outcomes[0]
            if (whole := outcomes[0].protocol.repeats) < protocol.repeats:
                st.info(f"The run was stopped after {whole} of its {protocol.repeats} repeats.")
    return kept[name][1] if name in kept and kept[name][0] == subject else None


def _show_outcome(outcome: Outcome) -> None:
    """Draws an outcome's findings, charts, table and download."""
    remark = literal(outcome.remark)
    if outcome.paper and outcome.dataset == "glass":
        leaky = recorded()["glass-leak"].cell("clean", "supervised")
        remark += f" With the row number, the recorded error on clean labels is {leaky.error:.1f}%,"
        remark += f" near the paper's {leaky.published}%."
    if outcome.paper and outcome.paper.differs:
        st.info(remark)
    st.markdown(" ".join(outcome.findings()))

    key = "Filled is ours, hollow is published. " if outcome.paper else ""
    key += "Whiskers: ± one standard deviation." if outcome.protocol.repeats > 1 else ""
    left, right = st.columns([3, 2], border=True)
    with left:
        st.markdown(f"**Error by condition.** {key}")
        chart(comparison_figure(outcome), alt="Each model's test error under each condition")
    with right:
        st.markdown(f"**As distractors are added.** {'Dotted lines are published.' if outcome.paper else ''}")
        chart(distractors_figure(outcome), alt="Each model's test error against the number of random distractors")

    _show_table(outcome)
    st.caption(f"{outcome.legend()} {literal(outcome.protocol.describe())}")
    if outcome.paper:
        credit = f"Data: {outcome.paper.credit}, UCI Machine Learning Repository, CC BY 4.0."
        st.caption(credit if outcome.paper.differs else f"{credit} {remark}")

    st.subheader("What the names mean")
    st.markdown(_MODELS_EXPLAINED)
    st.subheader("Check it yourself")
    row = st.container(horizontal=True, vertical_alignment="center")
    row.code(outcome.command_line(), language=None, wrap_lines=True)
    figures = partial(table_bytes, pd.DataFrame(outcome.cells()).drop(columns="errors"), "csv")
    row.download_button("Download the figures", figures, "paper.csv", "text/csv", icon=":material/download:")


def _show_table(outcome: Outcome) -> None:
    """Draws the table of errors, with the supervised model's one figure apart so that the rest fit a phone."""
    heading, *rows = outcome.rows()
    table = pd.DataFrame(rows, columns=heading).replace(" ± ", "\u00a0±\u00a0", regex=True)
    supervised = table.pop(MODELS["supervised"])[0]
    st.markdown(f"**Test error.** Supervised, on clean labels, it is {supervised}. With distractors:")
    st.table(table[1:], hide_index=True, border="horizontal", alt="Test errors")


def _own_table() -> Labelled | None:
    """Asks for a table and its class column. Returns a `Labelled`, which holds the table's features and each row's true
    class, or None while there is no file.
    """
    if _FILE not in st.session_state:
        st.file_uploader("A table with a row an item: its features, and its true class", **keeping_upload(_FILE))
        st.caption("Distractors are added to your classes, as in the paper. The table is not saved.")
        return None

    file_id, file = st.session_state[_FILE]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    removal = f"Remove {literal(shortened(file.name, 30))}"
    row.button(removal, icon=":material/close:", on_click=st.session_state.pop, args=(_FILE, None))
    table = remembered("paper-upload", file_id, lambda: read_table(file))
    for doubt in table.attrs["doubts"]:
        st.warning(literal(doubt), icon=":material/warning:")
    columns = list(table.columns)
    named = named_class_column(table)
    key = f"paper-label-{file_id}"
    likely = [named] if named else remembered("paper-likely", file_id, lambda: labelled_columns(table)[1])
    guess, *others = likely or columns[-1:]
    label = row.selectbox(
        "The class column", columns, columns.index(guess), key=key, persist_state="session", width=320
    )
    if not named and label == guess:
        also = f" It could also be {listed(others[:3])}." if others else ""
        guessed = f"No column is named as the class, so {listed([guess])} is a guess.{also}"
        st.info(literal(guessed), icon=":material/help:")
    found = remembered("paper-labelled", (file_id, label), lambda: own_labelled(table, file.name, label))
    hint = "These columns give the class away, so they are left out unless you choose them."
    if found.leaks and (keep := row.multiselect("Learn from these too", found.leaks, help=hint, width=320)):
        return remembered("paper-kept", (found, keep), lambda: own_labelled(table, file.name, label, keep))
    return found
