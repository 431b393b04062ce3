"""The page on which the owner starts and runs a vote, and the class's guesses in the lesson's medical test."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import segno
import streamlit as st

from mlabel_core.charts.theme import class_colours
from mlabel_core.charts.voting import guess_bars, vote_shares
from mlabel_core.data.errors import InputError
from mlabel_core.inference.settings import Settings
from mlabel_core.reading.options import Upload
from mlabel_core.support.wording import counted, listed, natural_key
from mlabel_core.teaching.bayes.figures import typed_number
from mlabel_core.teaching.bayes.medical import MedicalTest
from mlabel_core.teaching.classroom import EXERCISES, as_presented, class_scores
from mlabel_core.ui.banner import banner_line, banner_warnings, data_banner
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.navigation import address, browser_id, page
from mlabel_core.ui.player import show_player
from mlabel_core.ui.review.saved_work import download
from mlabel_core.ui.state import current_access, current_project, remembered, start_work
from mlabel_core.ui.url import tied
from mlabel_core.ui.vote.phone import work_to_vote_on
from mlabel_core.ui.widgets import literal, rendered, showing_errors
from mlabel_core.work.export import table_bytes
from mlabel_core.work.project import Project
from mlabel_core.work.voting.ballots import takes_votes
from mlabel_core.work.voting.poll import MOST_PER_ITEM, Poll, Rules, with_rules
from mlabel_core.work.voting.starting import exercise_project, items_project

STYLE = Path(__file__).with_name("presenter.css")

MOST_TILES, SIMULATED_VOTERS = 18, 10
_THIS_MACHINE = re.compile(r"localhost|::1|127(\.\d+){3}")
_BRING_WORK = "Start the vote there, or bring this work along with **Download work** on the Review page."


def show_presenter() -> None:
    """Shows the ways to start a vote or, once there is one, its code, its votes and its settings."""
    # The exercise's name leaves the address, or each reload would start another.
    if (slug := st.query_params.pop("exercise", None)) in EXERCISES:
        invite(exercise_project(slug))
    # The presenter's address holds the vote's key, and may be passed to the class in place of the link.
    with suppress(InputError):
        if work_to_vote_on(asked := st.query_params.get("work", "")).maker != browser_id():
            st.title("You are invited to vote")
            st.link_button("Join the vote", address("vote", key=asked), type="primary")
            return
    st.html(STYLE)
    access = current_access()
    key = access.links.get("vote")  # Only a visitor who may edit the work has it, so no other gets further.
    if key is None or not takes_votes(access.work.project.reading.first):
        st.title("Invite voters")
        data_banner()
        _ways_to_start()
        return
    st.session_state["has-vote"] = True
    poll = Poll(access.work)
    exercise = EXERCISES.get(poll.rules.exercise)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(exercise.question if exercise else "Invite voters", width="stretch")
        _stage_buttons(poll, is_exercise=exercise is not None)
    above = st.container()
    with above:
        banner_warnings()
    if exercise and poll.rules.stage != "open" and len(current_project().data.votes):
        _play(is_revealed=poll.rules.stage == "revealed")
    else:
        _warn_if_local(link := address("vote", key=key))
        code, votes = st.columns([2, 3], gap="large")
        image = segno.make_qr(link).svg_data_uri(border=3, light="#fff", omitsize=True)
        code.html(rendered("vote/invitation.html", code=image, link=link))
        with votes:
            _live_votes()
    # A class's screen keeps its top for the code and the votes.
    with st.container() if exercise else above:
        banner_line()
        _management(poll)
    if exercise:
        st.caption(exercise.credit)
    with st.expander("Start another vote"):
        _ways_to_start()


def _stage_buttons(poll: Poll, *, is_exercise: bool) -> None:
    """Shows the buttons that move the vote on, or back."""

    def button(label: str, stage: str, *, is_next: bool = True) -> None:
        """Draws a button that moves the vote to this stage."""
        move = partial(change_rules, stage=stage, guess="")
        st.button(label, type="primary" if is_next else "secondary", on_click=move)

    if poll.rules.guess:
        button("Stop asking for guesses", poll.rules.stage, is_next=False)
    if poll.rules.stage == "open":
        # The timer's reruns can repeat a press. A new key makes the repeat miss.
        if is_exercise and st.button(f"Add {SIMULATED_VOTERS} simulated voters", key=f"simulate-{poll.simulated}"):
            poll.simulate(SIMULATED_VOTERS)
            st.rerun()
        button("Close the vote and play EM" if is_exercise else "Close the vote", "closed", is_next=is_exercise)
    else:
        button("Open the vote again", "open", is_next=not is_exercise)
        if is_exercise and poll.rules.stage == "closed" and len(current_project().data.votes):
            button("Reveal the answers", "revealed")


def _warn_if_local(link: str) -> None:
    """Says what to do if the link works only on the presenter's own computer."""
    if _THIS_MACHINE.fullmatch(urlsplit(link).hostname or ""):
        remedy = "Open mlabel by this computer's address on the network."
        if _THIS_MACHINE.fullmatch(st.get_option("server.address") or ""):
            remedy = "Restart mlabel as `mlabel app --host ADDRESS`, with this computer's address on the network."
        st.warning(f"**Phones cannot reach this address.** {remedy} {_BRING_WORK}")


@st.fragment(run_every=1)
def _live_votes() -> None:
    """Shows who has joined, in no order of merit, and the counts and π of the items with the most votes."""
    if not current_access().may("edit"):
        st.rerun()
    data, poll = current_project().undecided, Poll(current_access().work)
    names, cast = sorted(poll.ballots.names.copy().values(), key=natural_key), poll.dealer.votes.copy()
    dealer, columns = poll.dealer, tuple(poll.columns)
    tiles = [(dealer.card(at, columns, 128), vote_shares(data, dealer.rows[at])) for at in dealer.fullest(MOST_TILES)]
    summary = f"{counted(len(names), 'voter')} · {counted(cast.sum(), 'vote')} on {counted((cast > 0).sum(), 'item')}"
    key = list(zip(data.classes, class_colours(data.classes, data.origin.later_classes), strict=True))
    st.html(rendered("vote/live.html", summary=summary, names=names, tiles=tiles, key=key, stage=poll.rules.stage))


def _play(*, is_revealed: bool) -> None:
    """Plays EM+Prior on the class's votes. Until the reveal, the player has no gold that it could give away."""
    voted = current_project().undecided
    data = remembered("vote-data", (voted, is_revealed), lambda: as_presented(voted, with_gold=is_revealed))
    result = fitted(data, Settings(method="em-prior"), slot="vote")
    with st.container():
        if is_revealed:
            st.html(rendered("vote/scores.html", scores=class_scores(result), items=len(data.items)))
        else:
            st.markdown(
                "Each item starts at **π**, its share of your votes. EM learns what each class looks like from those "
                "shares, uses that to relabel every item, and repeats. It has not seen the answers."
            )
    show_player([result], key="player")


def _management(poll: Poll) -> None:
    """Shows the vote's settings, the removal of a voter, the download, and links to what comes next."""
    work, rules = current_access().work, poll.rules

    def rule(name: str, value: object) -> dict[str, Any]:
        """Returns the arguments of a widget that shows this rule and saves a change to it."""
        return tied(f"vote-{name}", value, lambda chosen: change_rules(**{name: chosen}))

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Settings"):
            if not current_project().has_several:
                st.text_input("Question that voters are asked", max_chars=300, **rule("prompt", rules.prompt))
            st.number_input("Votes to collect on each item", 1, MOST_PER_ITEM, **rule("per_item", rules.per_item))
            st.toggle("Start where Next votes expects the most gain", **rule("by_gain", rules.by_gain))
            data = current_project().reading.first
            columns = [str(name) for name in data.content if name not in data.picture_columns]
            shown = [name for name in poll.columns if name in columns]
            st.multiselect("Columns that voters see", columns, **rule("columns", shown))
        with st.popover("Remove a voter", key="vote-removal", on_change="rerun"):
            names = dict(poll.ballots.names)
            voter = st.selectbox("Voter", names, index=None, format_func=names.__getitem__)
            if st.button("Remove them and their votes", disabled=voter is None) and voter:
                poll.remove(voter)
                st.rerun()
        download("Download the votes", lambda: table_bytes(Poll(work).table(), "csv"), "-votes.csv")
        seen = filter(None, ["the picture" if data.pictures else "", listed(shown)])
        st.caption(f"Voters see {literal(' and '.join(seen) or 'the id')}.", width="content")
        st.page_link(page("disagreement"), label="See the disagreement")
        st.page_link(page("bayes"), label="Guess the medical test", query_params={"step": "3"})


def change_rules(**changes: object) -> None:
    """Changes the vote's rules. Raises Forbidden if the visitor's link does not let them."""
    current_access().edit(lambda project: with_rules(project, **changes), needs_saving=True)


def invite(project: Project | None = None) -> None:
    """Opens a vote on the current work, or on this new work."""
    if project:
        start_work(project)
    change_rules(stage="open")
    current_access().share("vote")


def _ways_to_start() -> None:
    """Shows the three ways to start a vote."""
    data = current_project().reading.first
    this, new, ready = st.columns(3, border=True)
    with this:
        st.subheader("On this data")
        st.markdown(f"People vote on the items of **{literal(current_project().name)}**, beside any votes that it has.")
        if not takes_votes(data):
            st.caption("Voters choose a class for each item, so they cannot draw marks or compare options here.")
        elif not current_access().may("edit"):
            st.caption("Your link does not let you invite voters to this work.")
        else:
            st.button("Invite voters", type="primary", on_click=invite, disabled="vote" in current_access().links)
    with new:
        _new_items()
    with ready:
        st.subheader("As a class exercise")
        st.markdown("In three minutes a class votes on its phones, watches EM combine the votes, and sees the answers.")
        for slug, exercise in EXERCISES.items():
            st.button(exercise.title, on_click=lambda slug=slug: invite(exercise_project(slug)))


def _new_items() -> None:
    """Shows the form that starts a vote on items with no votes yet."""
    st.subheader("On new items")
    with st.form("new-items", border=False):
        files = st.file_uploader("A table of items, a zip of pictures, or both", accept_multiple_files=True)
        typed = st.text_area("Or type the items, one a line")
        example = "Topic: sport, food, weather\nQuality: 1, 2, 3, 4, 5"
        classes = st.text_area("Classes, parted by commas, with a line for each question", placeholder=example)
        if st.form_submit_button("Invite voters to these"):
            with showing_errors():
                invite(items_project([Upload(file.name, file.getvalue()) for file in files], typed, classes))
                st.rerun()


def class_guesses(test: MedicalTest, positive: bool) -> None:
    """Shows the button that puts the question on every voter's phone, and the histogram of their guesses."""
    if "vote" not in current_access().links:
        return
    question = test.question(positive)
    is_asking = Rules.of(current_access().work.project).guess == question
    label = "Stop asking the class" if is_asking else "Ask the class on their phones"
    st.html(STYLE)
    st.fragment(_histogram, run_every=1 if is_asking else None)(test, positive, is_asking=is_asking)
    st.button(label, on_click=lambda: change_rules(guess="" if is_asking else question))


def _histogram(test: MedicalTest, positive: bool, *, is_asking: bool) -> None:
    """Draws the guesses that have come in for this test."""
    work, question = current_access().work, test.question(positive)
    ballots = Poll(work).ballots
    typed = [typed_number(ballots.guesses[voter].get(question, ""), is_percentage=True) for voter in [*ballots.names]]
    guesses = [guess for guess in typed if guess is not None]
    if guesses or is_asking:
        summary = counted(len(guesses), "guess", "guesses")
        st.html(rendered("vote/guesses.html", summary=summary, bars=guess_bars(guesses, test, positive)))
