"""What each kind of link can do on /vote."""

import asyncio
import gc
import json

import pytest
from streamlit.testing.v1 import AppTest

from mlabel_core.support.paths import APP_ROOT
from mlabel_core.ui.vote.phone import MOST_MESSAGE_BYTES, VoteLinks
from mlabel_core.work.store import Store
from mlabel_core.work.voting.poll import Rules
from mlabel_core.work.work import Work
from tests.work.test_access import owner_of
from tests.work.voting.phones import Phone

MARKUP = "![a](//a.test/x) <img src=x>"


async def posted(links, key, body):
    """Returns the status and the body with which the middleware answers."""
    sent = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(event):
        sent.append(event)

    await links(
        {"type": "http", "method": "POST", "path": "/vote", "query_string": f"key={key}".encode()}, receive, send
    )
    return sent[0]["status"], sent[1]["body"]


def replies(key, *names, links=None):
    async def at_once():
        bodies = (json.dumps({"secret": f"{at:032x}", "name": name}).encode() for at, name in enumerate(names))
        return await asyncio.gather(*(posted(middleware, key, body) for body in bodies))

    middleware = links or VoteLinks(None)
    return [json.loads(body) for _, body in asyncio.run(at_once())]


def presenter(key, page="vote"):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
    app.query_params["work"] = key
    assert not app.run().exception
    return app


def sent_by(app):
    return " ".join(str(getattr(element, "proto", "")) for element in app.main)


def test_only_a_vote_link_votes_and_only_until_it_is_revoked():
    owner = owner_of()
    key = owner.share("vote")
    for other in (owner.key, owner.share("look"), owner.share("review"), "", "0" * 32):
        assert list(replies(other, "Dee")[0]) == ["refusal"]
    assert owner.work.project.ballots == ()
    assert replies(key, "Dee")[0]["name"] == "Dee"
    owner.revoke("vote")
    assert list(replies(key, "Dee")[0]) == ["refusal"]


def test_messages_that_come_at_once_each_get_their_own_reply():
    owner = owner_of()
    names = [f"voter {number}" for number in range(20)]
    answers = replies(owner.share("vote"), *names, "Voter 19")
    assert [reply.get("name") for reply in answers] == [*names, None]
    assert len(Work.open(Store(), owner.key).project.ballots) == 20


def test_an_oversized_message_is_refused():
    key = owner_of().share("vote")
    assert asyncio.run(posted(VoteLinks(None), key, b" " * (MOST_MESSAGE_BYTES + 1)))[0] == 413


def test_with_nothing_saved_a_vote_ends_with_its_owners_visit(monkeypatch):
    monkeypatch.setenv("MLABEL_NO_SAVE", "1")
    owner, links = owner_of(store=None), VoteLinks(None)
    key = owner.share("vote")
    assert replies(key, "Dee", links=links)[0]["name"] == "Dee"
    del owner
    gc.collect()
    assert list(replies(key, "Dee", links=links)[0]) == ["refusal"]


@pytest.mark.parametrize("role", ["vote", "look", "review"])
def test_a_shared_link_neither_sees_nor_runs_the_vote(role):
    owner = owner_of()
    key = owner.share("vote")
    Phone(owner.work, "Dee")
    app = presenter(owner.share(role))
    assert "Dee" not in sent_by(app)
    # The presenter's own address holds the vote's key, so whoever is given that address is led to the vote.
    assert [f"vote?key={key}" in link.proto.url for link in app.get("link_button")] == [True] * (role == "vote")
    assert role == "vote" or key not in sent_by(app)
    assert "Close the vote" not in [button.label for button in app.button]


@pytest.mark.parametrize("page", ["vote", "convergence", "disagreement", "review"])
def test_a_projected_address_can_only_vote(page, monkeypatch):
    for module in ("state", "vote.presenter"):
        monkeypatch.setattr(f"mlabel_core.ui.{module}.browser_id", lambda: "ann's browser")
    owner = owner_of()
    key = owner.share("vote")
    assert presenter(owner.key, page).query_params["work"] == (owner.key if page == "review" else key)
    assert presenter(key, page).session_state["visit"].access.role == "owner"


def test_the_owner_closes_the_vote_and_sees_a_nickname_as_text():
    owner = owner_of()
    owner.share("vote")
    Phone(owner.work, MARKUP).vote("cat")
    app = presenter(owner.key)
    assert "<bdi>![a](//a.test/x) &lt;img src=x&gt;</bdi>" in sent_by(app)
    next(button for button in app.button if button.label == "Close the vote").click().run()
    assert Rules.of(Work.open(Store(), owner.key).project).stage == "closed"


@pytest.mark.parametrize("page", ["disagreement", "review", "data"])
def test_a_nickname_is_no_markup_on_other_pages(page):
    owner = owner_of()
    phone = Phone(owner.work, MARKUP)
    while phone.hand:
        phone.vote("fox")
    app = presenter(owner.key, page)
    rendering = ("markdown", "caption", "html", "info", "warning", "success", "button", "expander", "plotly_chart")
    shown = " ".join(str(element.proto) for kind in rendering for element in app.get(kind))
    assert "<img src=x>" not in shown
    assert not [element for kind in ("markdown", "caption") for element in app.get(kind) if "![a](" in element.value]
    assert MARKUP in app.session_state["visit"].access.work.project.data.assessors
