"""An item's contested questions, side by side, each with a button for every class that has a vote."""

import streamlit as st

from mlabel_core.support.wording import abridged, counted, listed, told_apart
from mlabel_core.ui.review.deciding import Turn, open_item
from mlabel_core.ui.widgets import literal
from mlabel_core.work.project import Project
from mlabel_core.work.review.evidence import voters_for
from mlabel_core.work.review.queue import agreed_answers, contested_questions

_MOST_IN_VIEW = 5
_MOST_AGREED = 12
_MOST_BUTTONS = 8


def questions_together(turn: Turn) -> None:
    """Draws the item's contested questions, and beneath them the answers that nobody contests."""
    project = turn.project
    contested = contested_questions(project, turn.item)
    with st.container(border=True, gap="xsmall", key="review-together"):
        st.caption(f"The assessors differ on {len(contested):,} of {counted(len(project.datasets), 'question')}")
        with st.container(height=220 if len(contested) > _MOST_IN_VIEW else "content", border=False, gap="xxsmall"):
            for place, (name, title) in enumerate(zip(contested, told_apart(contested, 36), strict=True)):
                _row(turn, project.on(name), place, literal(title))
        if agreed := list(agreed_answers(project, turn.item).items()):
            shown = [f"{literal(abridged(name, 30))}: **{literal(abridged(said, 30))}**" for name, said in agreed]
            more = [f"{len(shown) - _MOST_AGREED:,} more"] * (len(shown) > _MOST_AGREED)
            st.caption(" · ".join(["Not contested", *shown[:_MOST_AGREED], *more]))


def _row(turn: Turn, project: Project, place: int, name: str) -> None:
    data, question = project.undecided, project.question
    counts, voters = data.counts[turn.item], voters_for(data, turn.item)
    decision = project.log.labels.get(turn.name)
    chosen = None if decision is None else project.class_positions([decision])[0]
    offered = [position for position in project.class_order if counts[position] or position == chosen]
    classes = told_apart(data.classes, 30)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button(
            f"**{name}**" if question == turn.project.question else name,
            key=f"ask-{place}-{turn.key}",
            type="tertiary",
            icon=":material/check:" if decision else ":material/chevron_right:",
            help="Put the keys on this question, and show all its classes.",
            on_click=open_item,
            args=(turn.name, question),
            width=150,
        )
        for position in offered[:_MOST_BUTTONS]:
            st.button(
                f"**{literal(classes[position])}** ×{counts[position]:,.10g}",
                key=f"answer-{place}-{position}-{turn.key}",
                type="primary" if position == chosen else "secondary",
                size="small",
                help=literal(f"Chosen by {listed(voters[position], most=12)}.") if voters[position] else None,
                disabled=not turn.access.may("review"),
                on_click=turn.choose,
                args=(question, position),
            )
