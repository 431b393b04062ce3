"""The owner's page of a vote, which is also the big screen of a class exercise."""

import ipaddress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import segno
import streamlit as st

from mlabel_core.charts.theme import class_colours
from mlabel_core.charts.voting import vote_tiles
from mlabel_core.inference.settings import Settings
from mlabel_core.support.wording import counted, listed, natural_key
from mlabel_core.teaching.classroom import EXERCISES, as_presented, class_scores
from mlabel_core.ui.access import address
from mlabel_core.ui.banner import banner_line, banner_warnings, data_banner
from mlabel_core.ui.fitting import fitted
from mlabel_core.ui.navigation import page
from mlabel_core.ui.player import show_player
from mlabel_core.ui.state import current_access, current_project, remembered
from mlabel_core.ui.templating import rendered
from mlabel_core.ui.url import tied
from mlabel_core.ui.vote.start import STYLE, change_rules, follow_exercise_link, show_start
from mlabel_core.ui.widgets import literal
from mlabel_core.work.export import table_bytes
from mlabel_core.work.voting.ballots import Ballots, takes_votes
from mlabel_core.work.voting.poll import MOST_PER_ITEM, Poll

MOST_TILES, SIMULATED_VOTERS = 18, 10
_BRING_WORK = "Start the vote there, or bring this work along with **Download work** on the Review page."


def show_presenter() -> None:
    follow_exercise_link()
    st.html(STYLE)
    access = current_access()
    key = access.links.get("vote")  # Only a visitor who may edit the work has it, so no other gets further.
    if key is None or not takes_votes(access.work.project.reading.first):
        st.title("Invite voters")
        data_banner()
        show_start()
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
        show_start()


def _stage_buttons(poll: Poll, *, is_exercise: bool) -> None:
    def button(label: str, stage: str, *, is_next: bool = True) -> None:
        st.button(
            label, type="primary" if is_next else "secondary", on_click=partial(change_rules, stage=stage, guess="")
        )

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
        if is_exercise and poll.rules.stage == "closed":
            button("Reveal the answers", "revealed")


def _warn_if_local(link: str) -> None:
    if _is_local(urlsplit(link).hostname or ""):
        remedy = "Open mlabel by this computer's address on the network."
        if _is_local(st.get_option("server.address") or ""):
            remedy = "Restart mlabel as `mlabel app --host ADDRESS`, with this computer's address on the network."
        st.warning(f"**Phones cannot reach this address.** {remedy} {_BRING_WORK}")


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@st.fragment(run_every=1)
def _live_votes() -> None:
    """Shows who has joined, in no order of merit, and the counts and π of the items with the most votes."""
    if not current_access().may("edit"):
        st.rerun()
    work, data = current_access().work, current_project().undecided
    poll = Poll(work)
    with work.lock:
        names = sorted(poll.ballots.names.values(), key=natural_key)
        rows = [poll.dealer.rows[place] for place in poll.dealer.fullest(MOST_TILES)]
        voted, cast = int((poll.dealer.votes > 0).sum()), int(poll.dealer.votes.sum())
    tiles = remembered("vote-tiles", (data, rows, poll.columns), lambda: vote_tiles(data, rows, poll.columns))
    summary = f"{counted(len(names), 'voter')} · {counted(cast, 'vote')} on {counted(voted, 'item')}"
    key = list(zip(data.classes, class_colours(data.classes, data.origin.later_classes), strict=True))
    is_open = poll.rules.stage == "open"
    st.html(rendered("vote/live.html", summary=summary, names=names, tiles=tiles, key=key, is_open=is_open))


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
    work, rules = current_access().work, poll.rules

    def rule(name: str, value: object) -> dict[str, Any]:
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
        st.download_button(
            "Download the votes",
            lambda: table_bytes(Ballots(work.project.ballots).table(), "csv"),
            "votes.csv",
            on_click="ignore",
        )
        seen = ["the picture"] * bool(data.pictures) + ([listed(shown)] if shown else [])
        st.caption(f"Voters see {literal(' and '.join(seen) or 'the id')}.", width="content")
        st.page_link(page("disagreement"), label="See the disagreement")
        st.page_link(page("bayes"), label="Guess the medical test", query_params={"step": "3"})
